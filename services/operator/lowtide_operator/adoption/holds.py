"""The loop that takes Jobs on and lets their holds lapse. It never waits for the hub."""

from time import monotonic

from lowtide.clock import Clock
from lowtide.kube.kinds import JOB
from lowtide_operator.adoption.cron_jobs import CronJobs
from lowtide_operator.adoption.job_cache import JobCache
from lowtide_operator.adoption.job_writer import JobWriter
from lowtide_operator.adoption.rules import without_the_hub
from lowtide_operator.client import KubeClient
from lowtide_operator.failures import FailureLog
from lowtide_operator.settings import OperatorSettings

RELIST_SECONDS = 60.0


class HoldReconciler:
    def __init__(
        self,
        kube: KubeClient,
        jobs: JobCache,
        cron_jobs: CronJobs,
        writer: JobWriter,
        settings: OperatorSettings,
        clock: Clock,
    ) -> None:
        self._cron_jobs = cron_jobs
        self._kube, self._jobs, self._writer, self._clock = kube, jobs, writer, clock
        self._margin = settings.lapse_margin
        self._observe_only = settings.observe_only
        self._relist_at = 0.0
        self._failures = FailureLog()

    async def reconcile(self) -> None:
        if monotonic() >= self._relist_at:
            with self._failures.contained("the list of Jobs"):
                await self._relist()
        for seen in self._jobs.present:
            job = seen
            with self._failures.contained(f"the CronJob of {job.id}"):  # its own deadline must be met all the same
                job = await self._cron_jobs.added_to(seen)
            with self._failures.contained(f"Job {job.id}"):
                note = without_the_hub(job, self._clock(), self._margin, observe_only=self._observe_only)
                await self._writer.write(job, note)

    async def _relist(self) -> None:
        """List the Jobs afresh, in case the watch has missed something."""
        self._cron_jobs.forget()
        known_before = self._jobs.present
        self._jobs.see_all(await self._kube.list(JOB), known_before)
        self._relist_at = monotonic() + RELIST_SECONDS
