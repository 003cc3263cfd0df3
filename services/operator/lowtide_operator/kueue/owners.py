"""The objects that own Workloads. They may be of any kind, and the operator may have no right to read them."""

from datetime import datetime
from http import HTTPStatus

from lowtide import annotations
from lowtide.errors import Unavailable, one_line
from lowtide.figures import stamp
from lowtide.kube.api import Rejected, ignoring
from lowtide.kube.kinds import JOB, Kind, Manifest
from lowtide.kube.objects import BatchJob, Metadata, Owner
from lowtide_operator.adoption.cron_jobs import CronJobs
from lowtide_operator.adoption.jobs import series_of_cron_job
from lowtide_operator.client import KubeClient
from lowtide_operator.kueue.memory import Terms
from lowtide_operator.kueue.queues import Queues
from lowtide_operator.kueue.terms import Source, terms_from
from lowtide_operator.kueue.workloads import Workload, ours_among


class Owners:
    def __init__(self, kube: KubeClient, queues: Queues, cron_jobs: CronJobs) -> None:
        self._kube, self._queues, self._cron_jobs = kube, queues, cron_jobs
        self._kinds: dict[tuple[str, str], Kind] = {}

    async def terms_of(self, workload: Workload, *, is_patient: bool) -> Terms:
        """Read its terms. What cannot be read is left out, unless `is_patient` and another try may work."""
        owner, queue, next_run_at, series, unread = None, None, None, None, ""
        try:
            queue = await self._queues.local_queue_of(workload)
            if (owner := await self._read(workload)) and is_a_job(workload.owner):
                job = Metadata.model_validate(owner["metadata"])
                series, cron_job = series_of_cron_job(job), await self._cron_jobs.of(job)
                next_run_at = cron_job.next_run_after(job) if cron_job else None
        except Unavailable as error:
            if is_patient and not (isinstance(error, Rejected) and error.status == HTTPStatus.FORBIDDEN):
                raise
            unread = one_line(str(error))
        sources = [Source("its Pod template", workload.template_annotations)]
        sources += [Source(f"the LocalQueue {workload.local_queue}", queue.annotations)] if queue else []
        created_at, waves, is_dispatched = workload.metadata.creation_timestamp, 1, workload.has_run_id
        if owner:
            of, spec = Metadata.model_validate(owner["metadata"]), owner.get("spec", {})
            sources.insert(0, Source(f"the {owner['kind']} {of.name}", ours_among(of.annotations)))
            created_at, is_dispatched = of.creation_timestamp, is_dispatched or annotations.RUN_ID in of.labels
            if is_a_job(workload.owner):
                _, waves = annotations.pods_and_waves(spec.get("parallelism"), spec.get("completions"))
        known = {"next_run_at": next_run_at, "is_dispatched": is_dispatched, "unread": unread}
        terms = terms_from(sources, created_at, waves)
        return terms.model_copy(update=known | {"fields": ({"series": series} if series else {}) | terms.fields})

    async def annotate(self, workload: Workload, marks: dict[str, str]) -> None:
        """Put annotations on its owner, if that is there and the operator may."""
        if (owner := workload.owner) and (kind := await self._kind_of(owner)):
            with ignoring(
                HTTPStatus.BAD_REQUEST,
                HTTPStatus.FORBIDDEN,
                HTTPStatus.NOT_FOUND,
                HTTPStatus.CONFLICT,
                HTTPStatus.UNPROCESSABLE_ENTITY,
            ):
                await self._kube.annotate(kind, metadata_of(owner, workload), marks)

    async def end_if_in_the_way(self, cancelled: Workload, now: datetime) -> bool:
        """Fail a cancelled Workload's Job, once it has no Pods, if it keeps its CronJob from making the next.

        It is done in the Job's status, since Kueue suspends the Job again and a suspended Job's time never runs out.
        """
        if not is_a_job(cancelled.owner) or not (body := await self._read(cancelled)):
            return False
        job, status = BatchJob.model_validate(body), body.get("status", {})
        cron_job = await self._cron_jobs.of(job.metadata)
        has_pods = any(status.get(key) for key in ("active", "terminating", "uncountedTerminatedPods"))
        is_ending = job.verdict or job.condition("FailureTarget") or job.condition("SuccessCriteriaMet")
        if not cron_job or cron_job.concurrency_policy != "Forbid" or is_ending or has_pods or not job.is_suspended:
            return False
        why = {"reason": "Cancelled", "message": "It was cancelled in Lowtide.", "lastTransitionTime": stamp(now)}
        failed = ({"type": kind, "status": "True"} | why for kind in ("FailureTarget", "Failed"))
        ended = {"conditions": [*status.get("conditions", ()), *failed], "startTime": stamp(job.start_time or now)}
        await self._kube.patch_status(JOB, job.metadata, ended)
        return True

    async def _read(self, workload: Workload) -> Manifest | None:
        if not (owner := workload.owner) or not (kind := await self._kind_of(owner)):
            return None
        found = await self._kube.get(kind, workload.namespace, owner.name)
        return found if found and found["metadata"]["uid"] == owner.uid else None

    async def _kind_of(self, owner: Owner) -> Kind | None:
        """Ask the API server for the plural of its kind. None if it does not serve that kind."""
        if (key := (owner.api_version, owner.kind)) not in self._kinds:
            with ignoring(HTTPStatus.NOT_FOUND):
                served = await self._kube.send("GET", Kind(owner.kind, owner.api_version, "").path())
                for each in served.get("resources", ()):
                    if each["kind"] == owner.kind and "/" not in each["name"]:
                        self._kinds[key] = Kind(owner.kind, owner.api_version, each["name"])
        return self._kinds.get(key)


def is_a_job(owner: Owner | None) -> bool:
    return owner is not None and (owner.api_version, owner.kind) == (JOB.api_version, JOB.name)


def metadata_of(owner: Owner, workload: Workload) -> Metadata:
    """Enough of the owner's metadata to name it, without reading it."""
    own = workload.metadata
    return Metadata(name=owner.name, uid=owner.uid, namespace=own.namespace, creation_timestamp=own.creation_timestamp)
