"""The loop that tells the hub how Jobs go on, and writes its plans and receipts on them."""

from datetime import datetime, timedelta
from time import monotonic

from lowtide.errors import Conflict, Forbidden, Refusal
from lowtide.kube.kinds import JOB
from lowtide_operator.adoption import rules
from lowtide_operator.adoption.cron_jobs import CronJobs
from lowtide_operator.adoption.hub import ClusterNames, HubAdoptions
from lowtide_operator.adoption.job_cache import JobCache
from lowtide_operator.adoption.job_writer import JobWriter
from lowtide_operator.adoption.jobs import AnnotatedJob, JobReport
from lowtide_operator.adoption.observed import ObservedSavings
from lowtide_operator.adoption.records import HubRecord
from lowtide_operator.adoption.run_times import RunTimes
from lowtide_operator.adoption.states import UNDER_WAY, State
from lowtide_operator.client import KubeClient
from lowtide_operator.failures import FailureLog

LONGEST_SWEEP_SECONDS = 600.0
"""A sweep asks for settled receipts, and finds the hub's strays even when no Job is under way."""
HANDOVER = timedelta(hours=1)
REFUSALS = (Refusal, Conflict, Forbidden)


class HubSync:
    def __init__(
        self,
        kube: KubeClient,
        hub: HubAdoptions,
        jobs: JobCache,
        run_times: RunTimes,
        cron_jobs: CronJobs,
        writer: JobWriter,
        slot_seconds: float,
        savings: ObservedSavings,
    ) -> None:
        self._kube, self._hub, self._jobs, self._writer = kube, hub, jobs, writer
        self._run_times, self._cron_jobs = run_times, cron_jobs
        self._sweep_seconds, self._sweep_at = min(LONGEST_SWEEP_SECONDS, 2 * slot_seconds), 0.0
        self._has_open_records = False
        self._failures = FailureLog()
        self._savings = savings

    async def reconcile(self) -> None:
        is_sweep = monotonic() >= self._sweep_at
        if not self._jobs.is_complete or not (is_sweep or self._has_work()):
            return
        here = await self._hub.cluster_names()
        records = await self._hub.open_records(here.names)
        self._has_open_records = bool(records)
        for job in (*self._jobs.present, *self._jobs.gone):
            with self._failures.contained(f"Job {job.id}"):
                await self._reconcile_one(job, records.pop(job.id, None), here, is_sweep=is_sweep)
        for stray in records.values():
            with self._failures.contained(f"Job {stray.job_id}"):
                await self._report_stray(stray)
        self._run_times.forget_ended()
        if is_sweep:
            self._sweep_at = monotonic() + self._sweep_seconds

    def stand_by(self, now: datetime) -> None:
        """While another replica leads, keep only what it may not have told the hub yet."""
        self._jobs.forget_gone_before(now - HANDOVER)
        self._run_times.forget_ended()
        self._sweep_at = 0.0

    def _has_work(self) -> bool:
        states = {job.state for job in (*self._jobs.present, *self._jobs.gone)}
        return self._has_open_records or not states.isdisjoint({*UNDER_WAY, State.WATCHED})

    async def _reconcile_one(
        self, job: AnnotatedJob, record: HubRecord | None, here: ClusterNames, *, is_sweep: bool
    ) -> None:
        if job.state in UNDER_WAY:
            await self._follow(await self._cron_jobs.added_to(job), record, here)
            if job.gone_at and here.name:
                self._jobs.forget(job)
        elif job.state is State.WATCHED:
            await self._quote(job, here.name)
        elif record and job.state is not State.NEW:
            await self._report(job, record)
        elif is_sweep and job.state in (State.ENDED, State.CANCELLED) and job.has_provisional_receipt:
            await self._settle(job)

    async def _follow(self, job: AnnotatedJob, record: HubRecord | None, here: ClusterNames) -> None:
        if not (record := record or await self._hub.find(job)):
            if not here.name:
                await self._writer.write(job, rules.on_an_unknown_cluster(job.state))
                return
            if job.gone_at and not job.start_time:
                return
            try:
                record = await self._hub.submit(job, here.name)
            except REFUSALS as error:
                await self._writer.write(job, rules.refused(str(error)))
                return
        record = await self._report(job, record)
        await self._writer.write(job, rules.by_the_record(job, record, is_cordoned=here.is_cordoned_for(record)))

    async def _report(self, job: AnnotatedJob, record: HubRecord) -> HubRecord:
        return await self._hub.report(record, await self._run_times.added_to(rules.to_report(job), job))

    async def _quote(self, job: AnnotatedJob, cluster: str | None) -> None:
        if not cluster:
            await self._writer.write(job, rules.refused(rules.UNKNOWN_CLUSTER))
            return
        try:
            quote = await self._hub.quote(job, cluster)
        except REFUSALS as error:
            await self._writer.write(job, rules.refused(str(error)))
        else:
            if await self._writer.write(job, rules.by_the_quote(quote)):
                self._savings.count(quote)

    async def _settle(self, job: AnnotatedJob) -> None:
        if record := await self._hub.find(job):
            await self._writer.write(job, rules.by_the_record(job, record))

    async def _report_stray(self, stray: HubRecord) -> None:
        """Report on a record whose Job was deleted while we were away, or has lost its annotations."""
        live = await self._kube.get(JOB, stray.namespace, stray.name)
        if live and live["metadata"]["uid"] == stray.uid:
            await self._report(AnnotatedJob.model_validate(live), stray)
        else:
            await self._hub.report(stray, JobReport(outcome="lost", message="its Job was deleted"))
