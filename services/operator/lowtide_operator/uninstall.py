"""Lets go of all that the operator holds up, for when it is down or removed. It needs neither the hub nor the Lease."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from functools import partial

from lowtide.clock import utc_now
from lowtide.errors import Unavailable
from lowtide.kube.kinds import CRON_JOB, JOB, Kind, Manifest
from lowtide.kube.objects import Metadata
from lowtide_operator.adoption import rules
from lowtide_operator.adoption.jobs import AnnotatedJob, is_addressed_to_us
from lowtide_operator.client import KubeClient
from lowtide_operator.kueue.batches import AT_ONCE
from lowtide_operator.kueue.names import ADMISSION_CHECK, CLUSTER_QUEUE, OUR_CONTROLLER, WORKLOAD
from lowtide_operator.kueue.withdrawal import Withdrawal
from lowtide_operator.kueue.workloads import Workload
from lowtide_operator.settings import OperatorSettings

MOST_PASSES, PAUSE_SECONDS = 5, 2
"""Workloads are gone through until a pass finds nothing to do, since Kueue or a replica may act on them meanwhile."""
STILL_THE_DISPATCHER = (
    f"If Kueue's multiKueue.dispatcherName is {OUR_CONTROLLER}, unset it. "
    "Until then, MultiKueue's other Workloads wait for an operator to nominate their workers."
)


async def release_jobs(
    settings: OperatorSettings, say: Callable[[str], None], *, dry_run: bool, delete_check: bool
) -> None:
    """Release Kueue's queues and Workloads, and then adopted Jobs. One failure stops none of the others."""
    changes = _Changes(say, dry_run=dry_run)
    async with aclosing(KubeClient(settings.context)) as kube:
        with changes.noting_failure("Kueue's queues"):
            withdrawal = Withdrawal(kube, is_dispatcher=settings.multikueue_dispatcher)
            if await withdrawal.read_checks():
                await _leave_kueue(kube, withdrawal, changes, delete_check=delete_check)
                if withdrawal.may_be_the_dispatcher:
                    say(STILL_THE_DISPATCHER)
        await _release_adopted(kube, changes)
    if changes.failures:
        raise Unavailable("\n".join(dict.fromkeys(changes.failures)))


class _Changes:
    """Makes changes and tells of each, or in a dry run only tells."""

    def __init__(self, say: Callable[[str], None], *, dry_run: bool) -> None:
        self._say, self._dry_run = say, dry_run
        self.made = 0
        self.failures: list[str] = []

    @contextmanager
    def noting_failure(self, subject: str) -> Iterator[None]:
        try:
            yield
        except Unavailable as error:
            self.failures.append(f"{subject} could not be released: {error}")

    async def make(self, kind: Kind, of: Metadata, done: str, change: Callable[[], Awaitable[bool]]) -> None:
        """`change` returns False if it found that there was nothing left to do."""
        with self.noting_failure(name := f"{kind.name} {'/'.join(filter(None, (of.namespace, of.name)))}"):
            if self._dry_run:
                self._say(f"{name}: It would be {done}.")
            elif await change():
                self.made += 1
                self._say(f"{name}: It was {done}.")


async def _leave_kueue(kube: KubeClient, withdrawal: Withdrawal, changes: _Changes, *, delete_check: bool) -> None:
    """The ClusterQueues come first, so that no new Workload gets the check. It is deleted last, and only if unused."""
    with changes.noting_failure("ClusterQueues"):
        for queue in await kube.list(CLUSTER_QUEUE):
            if names := withdrawal.checks_in(queue):
                of = Metadata.model_validate(queue["metadata"])
                change = partial(kube.change, CLUSTER_QUEUE, "", of.name, withdrawal.without_our_checks)
                await changes.make(CLUSTER_QUEUE, of, f"freed of the check {', '.join(names)}", change)
    for _ in range(MOST_PASSES):
        made_before = changes.made
        await _release_workloads(withdrawal, changes)
        if changes.made == made_before:
            break
        await asyncio.sleep(PAUSE_SECONDS)

    async def delete(check: Metadata) -> bool:
        await kube.delete(ADMISSION_CHECK, check)
        return True

    if delete_check and not changes.failures:
        for check in withdrawal.the_charts_checks:
            await changes.make(ADMISSION_CHECK, check, "deleted", partial(delete, check))


async def _release_workloads(withdrawal: Withdrawal, changes: _Changes) -> None:
    async def work(left: Iterator[Workload]) -> None:
        for workload in left:
            for step in withdrawal.steps_for(workload):
                await changes.make(WORKLOAD, workload.metadata, step.done, partial(withdrawal.take, step, workload))

    waiting = iter(await withdrawal.waiting())
    await asyncio.gather(*(work(waiting) for _ in range(AT_ONCE)))


async def _release_adopted(kube: KubeClient, changes: _Changes) -> None:
    """CronJobs come before Jobs, since a CronJob could make another."""

    async def release(kind: Kind, of: Metadata, patch_for: Callable[[Manifest], Manifest | None], done: str) -> bool:
        if is_changed := await kube.change(kind, of.namespace, of.name, patch_for):
            with suppress(Unavailable):  # an Event is only a courtesy
                message = f"{rules.REMOVED} It was {done}."
                await kube.record_event(kind, of, "Released", message, utc_now(), is_warning=False)
        return is_changed

    for kind, patch_for, done in (
        (CRON_JOB, _cron_job_patch, "set to create its Jobs without `suspend`"),
        (JOB, _job_patch, "resumed"),
    ):
        with changes.noting_failure(f"{kind.name}s"):
            for body in filter(patch_for, await kube.list(kind)):
                of = Metadata.model_validate(body["metadata"])
                await changes.make(kind, of, done, partial(release, kind, of, patch_for, done))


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
