"""Carries out the orders for one cluster. Each cluster has its own, so that a slow one delays no other."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import structlog

from lowtide.errors import Unavailable, one_line
from lowtide.messages.runs import Order, Run, RunObserved, Workload
from lowtide.pod_runs import PodRuns, merged_pods
from lowtide.service.links import Links
from lowtide.stretches import Stretches, is_report_due, merged
from lowtide_dispatcher.executor import Barred, Declined, Executor
from lowtide_dispatcher.loops.counters import CounterSync
from lowtide_dispatcher.metrics import Metrics
from lowtide_dispatcher.reconcile import Action, Case, Create, Remove, Report, Stop, Suspend, is_final, next_action
from lowtide_dispatcher.settings import DispatcherSettings
from lowtide_dispatcher.sightings import Limit, Sighting

log = structlog.get_logger()

ACTIONS_AT_ONCE = 16
FIRST_REPEAT_SECONDS = 2.0
LAST_REPEAT_SECONDS = 16.0


@dataclass
class _RunState:
    """What is remembered of a run. Losing it in a restart costs a repeat, or some patience."""

    run: Run
    existed: bool = False
    judged: Sighting | None = None
    """What the last decision rested on."""
    started_at: datetime | None = None
    ran: Stretches = ()
    pods: PodRuns = ()
    reported_at: datetime | None = None
    refused: Sighting | None = None
    first_refused_at: datetime | None = None
    recorded_at: float | None = None
    task: asyncio.Task[None] | None = None
    last_action: object = None
    pause_seconds: float = 0
    repeat_at: float = 0

    def is_report_due(self, now: datetime) -> bool:
        """Whether it has run on for long enough to say so. Were this dispatcher to go, the hub would know no more."""
        if not self.ran or (self.reported_at and self.ran[-1][1] <= self.reported_at):
            return False
        return is_report_due(self.ran[0][0], self.reported_at or self.ran[0][0], now)

    def is_due(self, action: Action) -> bool:
        """Whether to take the action now: a new one at once, and the same one again after ever longer pauses."""
        gist: object = action
        if isinstance(action, Report):
            gist = self.reported_at if action.is_routine else (action.sighting.progress, action.sighting.message)
        if gist != self.last_action:
            self.last_action, self.pause_seconds = gist, FIRST_REPEAT_SECONDS
        elif time.monotonic() >= self.repeat_at:
            self.pause_seconds = min(2 * self.pause_seconds, LAST_REPEAT_SECONDS)
        else:
            return False
        return True


class RunReconciler:
    def __init__(
        self,
        cluster: str,
        executor: Executor,
        counters: CounterSync,
        settings: DispatcherSettings,
        links: Links,
        metrics: Metrics,
    ) -> None:
        self._cluster = cluster
        self._executor = executor
        self._counters = counters
        self._links = links
        self._metrics = metrics
        self._tick_seconds = settings.tick_seconds
        self._keep_ended = timedelta(minutes=settings.keep_ended_minutes)
        self._patience = timedelta(minutes=settings.stuck_minutes)
        self._orders: dict[str, Order] = {}
        self._wanted_names: set[tuple[str | None, str | None]] = set()
        self._valid_until = 0.0
        self._states: dict[str, _RunState] = {}
        self._turns = asyncio.Semaphore(ACTIONS_AT_ONCE)
        self.has_looked = False
        self._review_at = 0.0
        self.is_compared = False
        """The hub saw the cluster's counter before its last orders, so it knows if they come from a backup."""

    def take(self, orders: Iterable[Order], recorded: frozenset[str], valid_until: float) -> None:
        self._orders = {order.run.run_id: order for order in orders if order.progress != "ended"}
        self._wanted_names = {(each.run.namespace, each.run.name) for each in self._orders.values() if each.run.name}
        self._valid_until, self._review_at = valid_until, 0
        for run_id in recorded & self._states.keys():
            state = self._states[run_id]
            state.recorded_at = state.recorded_at or time.monotonic()

    def forget_recorded(self) -> None:
        """Ask the hub about every run again, as is needed after a restore."""
        for state in self._states.values():
            state.recorded_at = None

    def unaccounted(self) -> list[Run]:
        """The runs to ask the hub about: held, under no order, and not known to be recorded."""
        return [n.run for run_id, n in self._states.items() if run_id not in self._orders and n.recorded_at is None]

    async def step(self) -> None:
        """Judge the runs whose sightings have changed, and all of them after new orders and once a tick."""
        try:
            held = await self._executor.held([order.run for order in self._orders.values()])
        except Unavailable as error:
            self._say_why_they_wait(_out_of_reach(error))
            raise
        self._metrics.count_runs(self._cluster, held.values())
        runs = {run_id: sighting.run for run_id, sighting in held.items()}
        runs |= {run_id: order.run for run_id, order in self._orders.items()}
        self._states = {run_id: state for run_id, state in self._states.items() if run_id in runs or state.task}
        if is_review := time.monotonic() >= self._review_at:
            self._review_at = time.monotonic() + self._tick_seconds
        for run_id, run in runs.items():
            state, sighting = self._state_of(run), held.get(run_id)
            if not state.task and (is_review or sighting is not state.judged):
                state.judged = sighting
                self._start(state, self._decide(state, sighting))
        self.has_looked = True

    async def aclose(self) -> None:
        tasks = [state.task for state in self._states.values() if state.task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _state_of(self, run: Run) -> _RunState:
        return self._states.get(run.run_id) or self._states.setdefault(run.run_id, _RunState(run))

    def _start(self, state: _RunState, action: Action | None) -> None:
        if action and not state.task and state.is_due(action):
            state.task = asyncio.create_task(self._attempt(state, action))

    def _say_why_they_wait(self, message: str) -> None:
        """Report to the runs that have not started why their cluster shows nothing."""
        for order in self._orders.values():
            if order.progress != "running" and order.message != message:
                self._start(self._state_of(order.run), Report(Sighting(order.run, order.progress, message)))

    def _decide(self, state: _RunState, sighting: Sighting | None) -> Action | None:
        if sighting:
            state.existed = True
            state.started_at = state.started_at or sighting.started_at
            state.ran = merged(state.ran, sighting.ran)
            state.pods = merged_pods(state.pods, sighting.pods)
        now = self._links.clock()
        case = Case(
            order=self._orders.get(state.run.run_id),
            order_is_fresh=time.monotonic() < self._valid_until,
            sighting=sighting,
            existed=state.existed,
            refused=state.refused,
            recorded_seconds=None if state.recorded_at is None else time.monotonic() - state.recorded_at,
            is_in_the_way=(state.run.namespace, state.run.name) in self._wanted_names,
            is_report_due=state.is_report_due(now),
        )
        action = next_action(case, now, self._keep_ended)
        is_lost = isinstance(action, Report) and action.sighting.outcome == "lost"
        return None if is_lost and not self.is_compared else action

    async def _attempt(self, state: _RunState, action: Action) -> None:
        kind, result = type(action).__name__.lower(), "error"
        with structlog.contextvars.bound_contextvars(
            cluster=self._cluster, job_id=state.run.job_id, team=state.run.team, run_id=state.run.run_id
        ):
            try:
                async with self._turns:
                    with self._metrics.action_seconds.labels(kind).time():
                        await self._act(state, action)
                result = "ok"
            except Unavailable as error:
                log.warning("action will be tried again", action=kind, reason=str(error))
            except Exception:
                log.exception("action failed", action=kind)
            finally:
                state.task, state.repeat_at = None, time.monotonic() + state.pause_seconds
                self._metrics.actions.labels(self._cluster, kind, result).inc()

    async def _act(self, state: _RunState, action: Action) -> None:
        confirmed = await self._confirm(state, action) if is_final(action) else action
        match confirmed:
            case Create(workload):
                await self._create(state, workload)
            case Report(sighting):
                await self._report(state, sighting)
            case Stop(outcome, message):
                await self._executor.stop(state.run, outcome, message)
                log.info("stopping run", outcome=outcome, reason=message)
            case Suspend(until):
                await self._executor.suspend(state.run, until)
                log.info("pausing run" if until else "resuming run")
            case Remove():
                await self._counters.store()
                await self._executor.remove(state.run)
                log.debug("run removed")

    async def _confirm(self, state: _RunState, action: Action) -> Action | None:
        try:
            return self._decide(state, await self._executor.read(state.run))
        except Barred as barred:
            if not (order := self._orders.get(state.run.run_id)):
                raise
            if order.progress == "ordered" and not state.existed:
                return action  # nothing was made there, so nothing can be running
            message = one_line(str(barred))
            stalled = Sighting(state.run, order.progress, message, state.started_at)
            return None if message == order.message else Report(stalled)

    async def _create(self, state: _RunState, workload: Workload) -> None:
        order = self._orders.get(state.run.run_id)
        if not order or not order.workload:
            return  # newer orders came while this waited for its turn
        try:
            await self._counters.store()
            if await self._executor.create(state.run, workload, self._valid_until):
                state.existed = True
                log.debug("run created")
        except Declined as declined:
            message = one_line(str(declined))
            since = state.first_refused_at = state.first_refused_at or self._links.clock()
            limit = (
                Limit(since, "failed", message)
                if declined.outcome == "failed"
                else Limit.of_waiting(since, self._patience, declined.outcome, message)
            )
            state.refused = Sighting(state.run, "ordered", message, limit=limit)
            log.warning("run was declined", reason=message)
        except Unavailable as error:
            state.refused = Sighting(state.run, "ordered", _out_of_reach(error))
            raise

    async def _report(self, state: _RunState, sighting: Sighting) -> None:
        logs = ""
        if sighting.progress == "ended":
            # A run that vanished took its times with it.
            sighting = replace(sighting, started_at=state.started_at or sighting.started_at)
            logs = await self._executor.logs(state.run) if state.existed else ""
        pods = merged_pods(state.pods, sighting.pods)
        report = RunObserved.model_validate(vars(sighting) | {"ran": state.ran, "pods": pods, "logs": logs})
        await self._links.bus.publish(report)
        state.reported_at = self._links.clock()
        log.debug("run reported", progress=report.progress, outcome=report.outcome)


def _out_of_reach(error: Unavailable) -> str:
    return one_line(f"waiting for its cluster, where its Job may already exist: {error}")
