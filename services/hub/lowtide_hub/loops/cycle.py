"""Runs the scheduling cycle on the hub's leader, against the database and the decision engine."""

import asyncio
import math
import time
from collections.abc import Callable, Collection
from functools import partial

import structlog

from lowtide.errors import Unavailable
from lowtide.messages.jobs import QueueChanged
from lowtide.messages.planning import ImprovePlan, PlanUpdated, UpdatePlan
from lowtide.service.loops import Loop
from lowtide_hub.actions.fits import FitChecker
from lowtide_hub.actions.node_rooms import NodeRoomReader
from lowtide_hub.actions.planner import ask_planner, note_planner
from lowtide_hub.context import Context
from lowtide_hub.loops.cycle_store import CycleStore, Restored
from lowtide_hub.scheduling.cycle import Cycle
from lowtide_hub.store import jobs

log = structlog.get_logger()

PATIENCE_SECONDS, ANSWER_SECONDS = 0.5, 10.0
"""How long the gates wait for the engine's reply, and how long it may take before the engine counts as lost."""
PASS_SECONDS, CATCH_UP_SECONDS = 120.0, 10.0
RECHECK_SECONDS = 30.0


class EngineLink:
    def __init__(self, hub: Context, on_late_reply: Callable[[], None]) -> None:
        self._hub, self._on_late_reply = hub, on_late_reply
        self._call: asyncio.Task[PlanUpdated | str] | None = None
        self._address: str | None = None
        self._failed_over_at = -math.inf
        self._is_late = False
        self._last_failure = ""

    @property
    def is_busy(self) -> bool:
        return self._call is not None

    def send(self, update: UpdatePlan) -> None:
        self._call, self._is_late = asyncio.create_task(self._ask(update)), False

    async def answered(self) -> bool:
        """Wait for the reply that is still to come, if there is one."""
        return bool(self._call and await asyncio.wait([self._call]))

    async def reply(self) -> PlanUpdated | None:
        if self._call and not self._is_late:
            await asyncio.wait([self._call], timeout=PATIENCE_SECONDS)
            self._is_late = True
        if not self._call or not self._call.done():
            return None
        reply, self._call = self._call.result(), None
        failure = reply if isinstance(reply, str) else ""
        if failure and failure != self._last_failure:
            log.warning("no plan could be made", reason=failure)
        self._last_failure = failure
        if isinstance(reply, str):
            raise Unavailable(reply)
        return reply

    async def _ask(self, update: UpdatePlan) -> PlanUpdated | str:
        """The reply, or why there is none."""
        address = self._address if update.cursor else None
        try:
            reply = await self._hub.bus.call(update, seconds=ANSWER_SECONDS, address=address)
            if reply.address and reply.address != address:
                self._address = reply.address
                await note_planner(self._hub, reply.address)
            return reply
        except Exception as error:
            if address and not self._is_late and time.monotonic() > self._failed_over_at + ANSWER_SECONDS:
                self._failed_over_at = time.monotonic()
                return PlanUpdated(cursor=None)  # another replica may be there
            return str(error) or repr(error)
        finally:
            if self._is_late:
                self._on_late_reply()


class CycleLoop:
    def __init__(self, hub: Context, is_leading: Callable[[], bool]) -> None:
        self._hub, self._is_leading = hub, is_leading
        self._fit_checker = FitChecker(hub)
        self._checked_all_at, self._is_woken = 0.0, False
        self._one_at_a_time = asyncio.Lock()
        self._cycle: Cycle | None = None
        tick = hub.settings.tick_seconds
        self.turns = Loop("cycle", self._turn_and_go_on, tick, rest_seconds=0.005)
        self.checks = Loop("fit-checks", self._check_fits, tick)
        self._engine = EngineLink(hub, self.turns.nudge)

    @property
    def is_engine_lost(self) -> bool:
        return bool(self._cycle and self._cycle.engine_lost_at)

    def waiting_to_resume(self) -> Collection[str]:
        return self._cycle.queue.resuming.keys() if self._cycle else ()

    def wake(self) -> None:
        """Take a turn soon, here or on the leader."""
        self._is_woken = True
        self.turns.nudge()

    async def replan(self) -> None:
        """Have the engine improve the whole plan now. A follower leaves it to the leader to commit the result."""
        self._checked_all_at = 0
        await self._turn()
        await self._check_fits()
        await self._catch_up()
        if not self._cycle or self._cycle.queue.needs_engine:
            try:
                await ask_planner(self._hub, ImprovePlan(), PASS_SECONDS)
            except Unavailable as error:
                raise Unavailable(f"No plan could be made. {error}") from error
            await self._catch_up()

    async def _catch_up(self) -> None:
        give_up_at = time.monotonic() + CATCH_UP_SECONDS
        while await self._turn() or (self._cycle and await self._engine.answered()):
            if time.monotonic() > give_up_at:
                return

    async def _turn_and_go_on(self) -> None:
        if await self._turn():
            self.turns.nudge()

    async def _turn(self) -> bool:
        """What a cycle remembers is dropped whenever another replica or a restore may have made it untrue."""
        hub = self._hub
        async with self._one_at_a_time:
            was_woken, self._is_woken = self._is_woken, False
            if not self._is_leading():
                self._cycle = None
                if was_woken:
                    await hub.bus.publish(QueueChanged())
                return False
            if not (cycle := self._cycle):
                self._engine = EngineLink(hub, self.turns.nudge)
                rules, pause = hub.settings.gate_rules, partial(asyncio.sleep, 0)
                ask_nodes = NodeRoomReader(hub).answers
                cycle = self._cycle = Cycle(CycleStore(hub), self._engine, rules, hub.clock, pause, ask_nodes)
            try:
                with hub.metrics.replan.time():
                    has_more = await cycle.run()
            except Restored:
                self._cycle = None
                return True
            if cycle.queue.unchecked:
                self.checks.nudge()
            return has_more

    async def _check_fits(self) -> None:
        """Ask the dispatchers about one job of each class that needs it. New answers are stored with all its jobs."""
        if not self._cycle:
            return
        queue, hub = self._cycle.queue, self._hub
        classes = list(queue.unchecked)
        if time.monotonic() > self._checked_all_at + min(RECHECK_SECONDS, hub.settings.slot_seconds):
            classes = [each for each in queue.classes.values() if each.needs_checks]
            self._checked_all_at = time.monotonic()
        if not (asked_for := {next(iter(each.members)): each for each in classes}):
            return
        async with hub.database.read() as connection:
            samples = await jobs.find_all(connection, asked_for)
        for before, after in zip(samples, await self._fit_checker.checked(samples, await hub.clusters()), strict=True):
            # Answers that are stored but not yet taken in must also reach the jobs that have joined its class since.
            is_ahead_of_its_class = before.fits and not asked_for[before.id].is_checked
            if after is before and not is_ahead_of_its_class:
                async with self._one_at_a_time:
                    queue.note_checked(asked_for[before.id], hub.clock())
                self.turns.nudge()
            else:
                await self._fit_checker.store(list(asked_for[before.id].members), after.fits)
