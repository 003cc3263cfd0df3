"""The loop that tells the hub how Workloads go on, and writes its plans and receipts on them."""

import asyncio
from dataclasses import dataclass
from datetime import datetime, timedelta
from heapq import nsmallest

from lowtide.clock import Clock
from lowtide.errors import Unavailable
from lowtide.kube.kinds import Manifest
from lowtide.kueue import QueueState
from lowtide.stretches import is_report_due
from lowtide_operator.adoption import rules as of_jobs
from lowtide_operator.adoption.hub import ClusterNames
from lowtide_operator.adoption.hub_sync import HANDOVER, LONGEST_SWEEP_SECONDS, REFUSALS
from lowtide_operator.adoption.observed import ObservedSavings
from lowtide_operator.adoption.records import HubRecord
from lowtide_operator.adoption.states import UNDER_WAY, State
from lowtide_operator.client import KubeClient
from lowtide_operator.failures import FailureLog
from lowtide_operator.kueue import rules
from lowtide_operator.kueue.batches import BATCH, work_through
from lowtide_operator.kueue.cache import WorkloadCache
from lowtide_operator.kueue.hub import HubWorkloads
from lowtide_operator.kueue.loads import Loads
from lowtide_operator.kueue.pods import PodTimes
from lowtide_operator.kueue.queues import Queues
from lowtide_operator.kueue.records import Place, WorkloadReport, to_report
from lowtide_operator.kueue.workloads import Workload
from lowtide_operator.kueue.writer import Outdated, WorkloadWriter
from lowtide_operator.settings import OperatorSettings

LIST_PAUSE_EACH = timedelta(milliseconds=2)
"""The more Workloads the hub has, the less often it is asked which of them have changed."""
FIRST_PLAN = timedelta(seconds=1)
"""How soon after a submission it is asked."""


@dataclass
class _Followed:
    job_id: str
    record: HubRecord | None = None
    """None once the hub's mark for it has changed."""
    told: WorkloadReport | None = None
    """The last report, without its times."""
    told_at: datetime | None = None
    has_started: bool = False


class WorkloadSync:
    def __init__(
        self,
        kube: KubeClient,
        hub: HubWorkloads,
        cache: WorkloadCache,
        queues: Queues,
        loads: Loads,
        pods: PodTimes,
        writer: WorkloadWriter,
        savings: ObservedSavings,
        settings: OperatorSettings,
        clock: Clock,
    ) -> None:
        self._kube, self._hub, self._cache, self._queues, self._loads = kube, hub, cache, queues, loads
        self._pods, self._writer, self._savings, self._clock = pods, writer, savings, clock
        self._pause = timedelta(seconds=settings.adoption_seconds)
        self._sweep_pause = timedelta(seconds=min(LONGEST_SWEEP_SECONDS, 2 * settings.slot_seconds))
        self._list_at = self._sweep_at = clock()
        self._followed: dict[str, _Followed] = {}
        """By uid."""
        self._marks: dict[str, str] = {}
        self._to_retry: set[str] = set()
        self._told_queues: dict[str, QueueState] | None = None
        self._here, self._source = ClusterNames((), ()), ""
        self._teams: dict[str, asyncio.Future[Manifest]] = {}
        """By namespace, for one pass."""
        self._failures = FailureLog()
        self.is_hub_up = False

    def stand_by(self, now: datetime) -> None:
        """While another replica leads, keep only what it may not have told the hub yet."""
        self._cache.forget_gone_before(now - HANDOVER)
        self._cache.for_hub = {*self._cache.present, *self._cache.gone}
        self._pods.forget_ended()
        self._followed, self._marks, self._told_queues, self._sweep_at = {}, {}, None, now
        self.is_hub_up = False

    async def reconcile(self) -> bool:
        """Returns whether more is left to do."""
        now, changed = self._clock(), self._cache.for_hub
        if not self._loads.has_surveyed:  # until then, not all Workloads and queues are known
            return False
        self._drop_unfollowed()
        is_sweep = now >= self._sweep_at
        is_list_due = is_sweep or (now >= self._list_at and bool(self._followed or self._marks or self._to_retry))
        if not (is_list_due or changed):
            return False
        try:
            self._here, self._source = await self._hub.cluster_names(), await self._kube.cluster_uid()
            await self._report_queues(is_sweep=is_sweep)
            if is_list_due:
                await self._list(is_sweep=is_sweep)
        except (Unavailable, PermissionError):
            self.is_hub_up = False
            await work_through(self._unplanned_multikueues(), self._release_unplanned, self._failures)
            raise
        self.is_hub_up, self._teams = True, {}
        self._drop_unfollowed()
        batch = nsmallest(BATCH, filter(None, map(self._cache.get, changed)), key=self._is_routine)
        changed.difference_update(uids := {each.uid for each in batch})
        self._to_retry |= uids  # in case the pass is cut short
        unfinished = await work_through(batch, self._reconcile_one, self._failures)
        self._to_retry -= uids - {each.uid for each in unfinished}
        return bool(changed)

    def _drop_unfollowed(self) -> None:
        for uid in list(self._cache.for_hub):
            workload = self._cache.get(uid)
            is_ended = workload and workload.state in (State.ENDED, State.CANCELLED)
            if workload and (workload.state in (*UNDER_WAY, State.WATCHED) or (is_ended and uid in self._followed)):
                continue
            self._cache.for_hub.discard(uid)
            self._followed.pop(uid, None)

    def _is_routine(self, workload: Workload) -> bool:
        """False for one whose gate may have opened, or that has been released."""
        start = workload.plan.start
        return workload.state is State.HELD and not (start and start <= self._clock() + self._sweep_pause)

    async def _list(self, *, is_sweep: bool) -> None:
        """Find the Workloads that have news in the hub or for it, and the hub's jobs that have no Workload."""
        marks, now, cache = await self._hub.marks(self._source), self._clock(), self._cache
        for uid, followed in self._followed.items():
            if marks.get(followed.job_id) != self._marks.get(followed.job_id) or followed.job_id not in marks:
                followed.record = None
                cache.for_hub.add(uid)
            elif _is_report_due(followed, now):
                cache.for_hub.add(uid)
        cache.for_hub |= self._to_retry
        self._marks, self._to_retry = marks, set()
        self._list_at = now + max(self._pause, len(marks) * LIST_PAUSE_EACH)
        known = (*cache.present.values(), *cache.gone.values())
        for job_id in marks.keys() - {each.id for each in known if each.state in (*UNDER_WAY, State.NEW)}:
            with self._failures.contained(f"Workload {job_id}"):
                await self._hub.report_lost(job_id)
        self._pods.forget_ended()
        if is_sweep:
            self._sweep_at = now + self._sweep_pause
            for each in known:
                if each.state in (State.ENDED, State.CANCELLED) and each.has_provisional_receipt:
                    self._followed[each.uid] = _Followed(each.id)
                    cache.for_hub.add(each.uid)

    async def _report_queues(self, *, is_sweep: bool) -> None:
        """Before the Workloads, so that their first plans are within the quota."""
        loads, present = self._loads, self._cache.present
        held = (each for uid in self._cache.for_hub if (each := present.get(uid)) and each.state is State.HELD)
        loads.ever_held_in.update(map(self._queues.cluster_queue_of, held))
        states = {name: each for name, each in loads.states.items() if name in loads.ever_held_in}
        if self._here.name and (states != self._told_queues or (is_sweep and states)):
            await self._hub.report_queues(self._here.name, states)
            self._told_queues = states

    def _unplanned_multikueues(self) -> list[Workload]:
        held = (each for each in self._cache.present.values() if each.state is State.HELD and not each.plan.start)
        return [each for each in held if self._queues.is_multikueues(each)]

    async def _release_unplanned(self, workload: Workload) -> None:
        note = rules.released("Resumed", "The hub does not answer, so any worker may run it.")
        await self._writer.write(workload, rules.on_all_workers(workload, note))

    async def _reconcile_one(self, workload: Workload) -> None:
        if workload.state is State.WATCHED:
            await self._quote(workload)
        elif workload.state in UNDER_WAY:
            await self._follow(workload)
        else:  # its receipt may have been settled
            self._followed.pop(workload.uid, None)
            if workload.has_provisional_receipt and (record := await self._hub.find(workload)) and record.is_over:
                await self._writer.write(workload, of_jobs.closing(workload.state, record))

    async def _follow(self, workload: Workload) -> None:
        followed = self._followed.get(workload.uid)
        if not followed or followed.job_id != workload.id:
            followed = self._followed[workload.uid] = _Followed(workload.id)
        if not (record := followed.record or await self._hub.find(workload)):
            followed.told = None
            if not (record := await self._submit(workload)):
                return
        followed.record = record = await self._report(workload, record, followed)
        workers = await self._workers(workload, record)
        if self._cache.get(workload.uid) is not workload:
            raise Outdated
        written = await self._writer.write(
            workload, rules.by_the_record(workload, record, self._loads.lapse_for, workers)
        )
        if written.gone_at or written.state not in UNDER_WAY:
            self._forget(written)

    def _forget(self, workload: Workload) -> None:
        self._cache.forget(workload.uid)
        self._followed.pop(workload.uid, None)

    async def _submit(self, workload: Workload) -> HubRecord | None:
        if workload.gone_at and not to_report(workload, self._clock()).admissions:
            self._forget(workload)
        elif not (place := await self._place_of(workload)):
            await self._writer.write(workload, of_jobs.on_an_unknown_cluster(workload.state))
        else:
            try:
                record = await self._hub.submit(workload, place, self._team_of(workload))
            except REFUSALS as error:
                self._forget(await self._writer.write(workload, of_jobs.refused(str(error))))
            else:
                self._list_at = min(self._list_at, self._clock() + max(FIRST_PLAN, len(self._marks) * LIST_PAUSE_EACH))
                return record
        return None

    async def _report(self, workload: Workload, record: HubRecord, followed: _Followed) -> HubRecord:
        """Tell the hub how it has gone on, if that is news."""
        now = self._clock()
        seen = to_report(workload, now)
        if record.is_over or (seen.deadline and not record.lacks(seen)):
            return record
        is_news = seen != followed.told or _is_report_due(followed, now)
        if is_news and seen.admissions and not self._queues.is_multikueues(workload):
            await self._pods.look_for(workload, has_ended=bool(seen.outcome or seen.admissions[-1].evicted_at))
        timed = self._pods.added_to(seen, workload)
        has_started = any(each.started_at for each in timed.admissions[-1:])
        is_stopping = any(each.evicted_at and each.ran for each in timed.admissions[-1:])
        if is_news or is_stopping or has_started != followed.has_started:
            record = await self._hub.report(record, timed)
            followed.told, followed.told_at, followed.has_started = seen, now, has_started
        return record

    async def _workers(self, workload: Workload, record: HubRecord) -> tuple[str, ...]:
        """Under MultiKueue, its planned worker, and once its gate is open the next best too."""
        if workload.state is not State.HELD or record.cluster or not record.planned_on:
            return ()
        place = await self._place_of(workload) if record.gate == "open" else None
        return tuple(await self._hub.ranked(workload, place, record.planned_on)) if place else (record.planned_on,)

    async def _quote(self, workload: Workload) -> None:
        if not (place := await self._place_of(workload)):
            await self._writer.write(workload, of_jobs.refused(of_jobs.UNKNOWN_CLUSTER))
            return
        try:
            quote = await self._hub.quote(workload, place, await self._team_of(workload))
        except REFUSALS as error:
            await self._writer.write(workload, of_jobs.refused(str(error)))
        else:
            await self._writer.write(workload, of_jobs.by_the_quote(quote))
            self._savings.count(quote)

    async def _place_of(self, workload: Workload) -> Place | None:
        """None if the hub knows neither this cluster nor, under MultiKueue, any of the workers."""
        if self._queues.is_multikueues(workload):
            known = tuple(name for name in await self._queues.workers_for(workload) if name in self._here.fleet)
            return Place(source=self._source, clusters=known) if known else None
        home, queue = self._here.name, self._queues.cluster_queue_of(workload)
        return Place(source=self._source, clusters=(home,), home=home, queue=queue) if home else None

    def _team_of(self, workload: Workload) -> asyncio.Future[Manifest]:
        if workload.namespace not in self._teams:
            self._teams[workload.namespace] = asyncio.ensure_future(self._hub.team_field(workload.namespace))
        return self._teams[workload.namespace]


def _is_report_due(followed: _Followed, now: datetime) -> bool:
    """Whether it runs, and the hub should hear that it still does."""
    last = followed.told.admissions[-1] if followed.told and followed.told.admissions else None
    return bool(last and not last.evicted_at and followed.told_at and is_report_due(last.at, followed.told_at, now))
