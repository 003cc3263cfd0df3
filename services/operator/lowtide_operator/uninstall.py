"""Lets go of every held Job, for when the operator is removed. It needs neither the hub nor the Lease."""

from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager, suppress

from lowtide.clock import utc_now
from lowtide.errors import Unavailable
from lowtide.kube.kinds import CRON_JOB, JOB, Kind, Manifest
from lowtide.kube.objects import Metadata
from lowtide_operator.adoption import rules
from lowtide_operator.adoption.jobs import AnnotatedJob, is_addressed_to_us
from lowtide_operator.client import KubeClient


def _cron_job_patch(body: Manifest) -> Manifest | None:
    template = {"metadata": {}} | body["spec"]["jobTemplate"]
    is_ours = is_addressed_to_us(template)
    return (
        {"spec": {"jobTemplate": {"spec": {"suspend": False}}}} if is_ours and template["spec"].get("suspend") else None
    )


def _job_patch(body: Manifest) -> Manifest | None:
    if not is_addressed_to_us(body):
        return None
    job = AnnotatedJob.model_validate(body)
    return rules.patch_for(job, note) if (note := rules.on_removal(job)) else None


async def release_jobs(context: str | None, say: Callable[[str], None]) -> None:
    """Release CronJobs and then Jobs, since a CronJob could make another. One failure stops none of the others."""
    failures: list[str] = []

    @contextmanager
    def noting_failure(subject: str) -> Iterator[None]:
        try:
            yield
        except Unavailable as error:
            failures.append(f"{subject} could not be released: {error}")

    async def release(kind: Kind, of: Metadata, patch_for: Callable[[Manifest], Manifest | None], said: str) -> None:
        with noting_failure(name := f"{kind.name} {of.namespace}/{of.name}"):
            if await kube.change(kind, of.namespace, of.name, patch_for):
                say(f"{name}: {said}")
                with suppress(Unavailable):  # an Event is only a courtesy
                    message = f"{rules.REMOVED} {said}"
                    await kube.record_event(kind, of, "Released", message, utc_now(), is_warning=False)

    async with aclosing(KubeClient(context)) as kube:
        for kind, patch_for, said in (
            (CRON_JOB, _cron_job_patch, "Its Jobs are no longer created suspended."),
            (JOB, _job_patch, "It was resumed."),
        ):
            with noting_failure(f"{kind.name}s"):
                for body in filter(patch_for, await kube.list(kind)):
                    await release(kind, Metadata.model_validate(body["metadata"]), patch_for, said)
    if failures:
        raise Unavailable("\n".join(failures))
