"""The scheduling cycle. The hub's leader runs it at every change and tick, and a replay runs it on a virtual clock."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from lowtide.errors import Unavailable
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.gates import Decisions, decide_gates
from lowtide_hub.scheduling.nodes import NodeAnswers
from lowtide_hub.scheduling.ports import AskNodes, Changes, Engine, Store
from lowtide_hub.scheduling.preemption import Preemptions, decide_preemptions
from lowtide_hub.scheduling.queue import Queue
from lowtide_hub.scheduling.queued_jobs import Line
from lowtide_hub.scheduling.relearning import Relearning
from lowtide_hub.scheduling.timing import GateMode, GateRules
from lowtide_hub.scheduling.updates import Updates
from lowtide_hub.scheduling.victims import may_be_stopped

T = TypeVar("T")

JOBS_AT_ONCE = 50


class Cycle:
    def __init__(
        self,
        store: Store,
        engine: Engine,
        rules: GateRules,
        clock: Callable[[], datetime],
        pause: Callable[[], Awaitable[None]] | None = None,
        ask_nodes: AskNodes | None = None,
        *,
        preempts: bool = True,
    ) -> None:
        """`pause` is awaited after every few jobs, so that a long turn lets requests be served.

        `preempts` must be false for a store that does not stop the jobs which a gate names.
        """
        self._store, self._engine, self._clock, self._pause = store, engine, clock, pause
        self._ask_nodes, self._preempts = ask_nodes, preempts
        self.queue = Queue(rules)
        self.engine_lost_at: datetime | None = None
        """Kept until the engine has been told everything, so that one that keeps failing at that holds no job."""
        self._is_engine_answering = False
        self._updates, self._relearning = Updates(self.queue), Relearning(self.queue)

    async def run(self) -> bool:
        """One turn, whose cost follows what has changed. Returns whether there is more to do at once."""
        # 1 and 2. Take in what has changed, and put it in its place in the queue.
        changes = await self._store.changes(self.queue)
        self.queue.follow(changes.gone, changes.clusters, now := self._clock())
        async for job in self._with_pauses(changes.jobs):
            self.queue.take_in(job, now)
        fleet = FleetState(now, changes.clusters, changes.live, teams=changes.teams)
        self.queue.leads.note(fleet, self.queue.lines.waiting_for_room)
        await self._time_steps(fleet)
        # 3. Plan only that. Every other job keeps its plan.
        is_planning = await self._plan(changes)
        # 4. Release what is due. With no engine, that is whatever cannot wait for one.
        mode = GateMode(None if self._is_engine_answering else self.engine_lost_at, changes.is_released)
        is_releasing = await self._release(mode)
        # 5. Preempt for the jobs that would be late.
        is_releasing |= self._preempts and await self._preempt(changes, mode)
        # 6. Commit the plans that really changed.
        await self._store.commit(unsaved := self.queue.unsaved())
        self.queue.note_saved(unsaved)
        # 7. Let waiting jobs hear of the runs that have ended. They come back as changes.
        is_relearning = not changes.has_more and await self._relearn()
        return changes.has_more or is_planning or is_releasing or is_relearning or self.queue.has_more

    async def _time_steps(self, fleet: FleetState) -> None:
        """Share out the slack of the pipelines that have changed."""
        steps = self.queue.steps
        steps.follow(fleet.live, fleet.now)
        if steps.has_more:
            zones = {zone for each in fleet.clusters.values() if (zone := each.spec.followed_zone)}
            carbon = await self._store.forecasts(zones, ask_engine=not self.engine_lost_at)
            async for _ in self._with_pauses(steps.retime(replace(fleet, carbon=carbon))):
                pass

    async def _plan(self, changes: Changes) -> bool:
        """Tell the engine of the changes, and adopt its proposals. A slow engine is heard in a later turn."""
        if not self._engine.is_busy:
            budgets = await self._store.budgets(self.queue.teams, ask_engine=not self.engine_lost_at)
            inflows = await self._store.inflows(changes.clusters) if self.queue.teams else None
            if update := self._updates.next(changes, budgets, inflows, self._clock()):
                self._engine.send(update)
        try:
            reply = await self._engine.reply()
        except Unavailable:
            self._updates.start_again()
            self._is_engine_answering = False
            self.engine_lost_at = (self.engine_lost_at or self._clock()) if self.queue.needs_engine else None
            return False
        if reply and reply.cursor:
            self._is_engine_answering = True
            self.engine_lost_at = self.engine_lost_at if self._updates.is_repeating else None
        now = self._clock()
        async for proposal in self._with_pauses(reply.proposals if reply else ()):
            self._updates.adopt(proposal, now)
        return bool(reply and self._updates.hear(reply))

    async def _release(self, mode: GateMode) -> bool:
        """Open gates under the fleet's lock, against the room that is really free."""
        async for _ in self._with_pauses(self.queue.lines.switch_to(mode, self.queue.jobs.values(), self._clock())):
            pass
        if not (due := self.queue.lines.due(self._clock())):
            return False
        async with self._store.gates(due, mode) as (fleet, open_gates):
            if self.queue.is_outdated_by(fleet.clusters, fleet.now):
                return True
            decisions = decide_gates(due, replace(fleet, delays=self.queue.leads.delays), mode, self.queue.rules)
            await open_gates(decisions.opened)
        self.queue.note(decisions, fleet.now)
        return bool(decisions.opened)

    async def _preempt(self, changes: Changes, mode: GateMode) -> bool:
        """Stop jobs under the fleet's lock, which is taken only if a look without it finds any to stop."""
        queue, fleet = self.queue, FleetState(self._clock(), changes.clusters, changes.live, teams=changes.teams)
        if not (queue.jobs and any(map(may_be_stopped, fleet.live)) and (jobs := queue.pressed.take(fleet.now))):
            return False
        nodes: NodeAnswers = {}

        def decide(fleet: FleetState) -> Preemptions:
            return decide_preemptions(queue.askers(jobs, fleet.clusters, fleet.now), fleet, queue.rules, nodes)

        found = decide(fleet)
        if found.questions and self._ask_nodes and (nodes := await self._ask_nodes(found.questions, fleet.clusters)):
            found = decide(fleet)
        if found.opened:
            lines = [Line(None, job.job_class, job.job_class.team, {job.id: job}) for job in jobs]
            async with self._store.gates(lines, mode) as (fleet, open_gates):
                found = decide(fleet)
                await open_gates(found.opened)
        queue.note(Decisions(found.opened), fleet.now)
        queue.pressed.rest_until(found.put_off)
        if not found.opened:
            queue.pressed.pause(fleet.now)
        return bool(found.opened)

    async def _relearn(self) -> bool:
        if not (since := self._relearning.news_since(self._clock())):
            return False
        job_ids = self._relearning.next_jobs(await self._store.histories_changed(since))
        self._relearning.note(added := await self._store.relearn(job_ids) if job_ids else {})
        return bool(added)

    async def _with_pauses(self, items: Iterable[T]) -> AsyncIterator[T]:
        for number, item in enumerate(items, 1):
            yield item
            if self._pause and not number % JOBS_AT_ONCE:
                await self._pause()
