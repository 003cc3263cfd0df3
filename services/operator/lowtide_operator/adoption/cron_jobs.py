"""The CronJobs that own adopted Jobs."""

from lowtide.kube.kinds import CRON_JOB, Manifest
from lowtide.kube.objects import Metadata
from lowtide_operator.adoption.jobs import AnnotatedJob, CronJob, cron_job_of
from lowtide_operator.client import KubeClient


class CronJobs:
    """A cache of CronJobs. Each is read when first needed, and a watch then keeps it current."""

    def __init__(self, kube: KubeClient) -> None:
        self._kube = kube
        self._known: dict[str, CronJob | None] = {}
        """By uid. None for one that is gone."""

    async def added_to(self, job: AnnotatedJob) -> AnnotatedJob:
        """The Job with its CronJob, if it has one and is still suspended."""
        found = await self.of(job.metadata) if job.is_suspended else None
        return job.model_copy(update={"cron_job": found}) if found else job

    async def of(self, job: Metadata) -> CronJob | None:
        if not (owner := cron_job_of(job)):
            return None
        if owner.uid not in self._known:
            found = await self._kube.get(CRON_JOB, job.namespace, owner.name)
            is_it = found and found["metadata"]["uid"] == owner.uid
            self._known[owner.uid] = CronJob.model_validate(found["spec"]) if found and is_it else None
        return self._known.get(owner.uid)

    def see(self, body: Manifest, is_deleted: bool) -> None:
        if (uid := body["metadata"]["uid"]) in self._known:
            self._known[uid] = None if is_deleted else CronJob.model_validate(body["spec"])

    def forget(self) -> None:
        self._known.clear()
