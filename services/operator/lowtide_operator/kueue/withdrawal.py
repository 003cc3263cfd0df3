"""Takes Lowtide out of Kueue's way with no operator: out of the ClusterQueues, and off the Workloads that wait for it.

Each write is to the version that was read, and leaves a Workload such that a replica which still runs does not hold it.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from lowtide.clock import utc_now
from lowtide.errors import Unavailable
from lowtide.kube.api import CHANGE_TRIES
from lowtide.kube.kinds import Manifest
from lowtide.kube.objects import Metadata
from lowtide_operator.adoption.cron_jobs import CronJobs
from lowtide_operator.adoption.rules import REMOVED
from lowtide_operator.adoption.states import State
from lowtide_operator.client import KubeClient
from lowtide_operator.kueue import rules
from lowtide_operator.kueue.cache import WorkloadCache
from lowtide_operator.kueue.dispatch import LONGEST_TURN, Dispatcher
from lowtide_operator.kueue.names import (
    ADMISSION_CHECK,
    MULTIKUEUE_CONFIG,
    MULTIKUEUE_CONTROLLER,
    OUR_CONTROLLER,
    WORKLOAD,
)
from lowtide_operator.kueue.owners import Owners
from lowtide_operator.kueue.queues import Queues
from lowtide_operator.kueue.workloads import Workload
from lowtide_operator.kueue.writer import Outdated, WorkloadWriter


class Step(NamedTuple):
    """One thing that a Workload may be waiting for Lowtide to do."""

    done: str
    is_due: Callable[[Workload], bool]
    act: Callable[[Workload], Awaitable[object]]


class Withdrawal:
    def __init__(self, kube: KubeClient, *, is_dispatcher: bool) -> None:
        self._kube, self._queues, self._is_dispatcher = kube, Queues(kube), is_dispatcher
        owners = Owners(kube, self._queues, CronJobs(kube))
        self._writer = WorkloadWriter(kube, WorkloadCache(utc_now), self._queues, owners, utc_now)
        self._dispatcher = Dispatcher(kube, self._queues, self._writer, LONGEST_TURN)
        self._steps = (
            Step("reactivated", _is_held, self._reactivate),
            Step("let through the check", self._awaits_the_check, self._writer.answer_check),
            Step("offered to all workers", self._awaits_workers, self._dispatcher.nominate_all),
        )

    async def read_checks(self) -> bool:
        """False where Kueue is not installed."""
        checks = await self._kube.list_if_installed(ADMISSION_CHECK)
        for each in checks or ():
            self._queues.checks.see(each)
        for each in await self._kube.list(MULTIKUEUE_CONFIG) if self.may_be_the_dispatcher else ():
            self._queues.workers.see(each)
        return checks is not None

    @property
    def may_be_the_dispatcher(self) -> bool:
        """Only Kueue's own configuration says whether it is."""
        return self._is_dispatcher and bool(self._checks_by(MULTIKUEUE_CONTROLLER))

    @property
    def the_charts_checks(self) -> list[Metadata]:
        ours = self._checks_by(OUR_CONTROLLER).values()
        return [each for each in ours if each.labels.get("app.kubernetes.io/name") == "lowtide"]

    def checks_in(self, cluster_queue: Manifest) -> list[str]:
        """The names of our checks in a ClusterQueue."""
        ours = self._checks_by(OUR_CONTROLLER)
        return [each["name"] for each in _checks_of(cluster_queue) if each["name"] in ours]

    def without_our_checks(self, cluster_queue: Manifest) -> Manifest | None:
        """The patch that keeps only its other checks. Kueue refuses an empty list of them."""
        if not (ours := self.checks_in(cluster_queue)):
            return None
        others = [each for each in _checks_of(cluster_queue) if each["name"] not in ours]
        return {"spec": {"admissionChecksStrategy": {"admissionChecks": others} if others else None}}

    async def waiting(self) -> list[Workload]:
        """The Workloads that wait for Lowtide."""
        pages = self._kube.pages(WORKLOAD.path(), {})
        found = (Workload.of(each) async for page in pages for each in page["items"] or ())
        return [each async for each in found if self.steps_for(each)]

    def steps_for(self, workload: Workload) -> list[Step]:
        return [step for step in self._steps if step.is_due(workload)]

    async def take(self, step: Step, listed: Workload) -> bool:
        """Take a step on the Workload as it is now. False if that is no longer due."""
        for _ in range(CHANGE_TRIES):
            body = await self._kube.get(WORKLOAD, listed.namespace, listed.metadata.name)
            if not body or not step.is_due(workload := Workload.of(body)):
                return False
            with suppress(Outdated):
                await step.act(workload)
                return True
        raise Unavailable("it keeps changing")

    async def _reactivate(self, workload: Workload) -> None:
        """Its state becomes `resumed`, so an operator that comes later still gives it a receipt."""
        note = rules.on_all_workers(workload, rules.released("Released", REMOVED))
        if patch := rules.patch_for(workload, note, utc_now()):
            await self._writer.sent(workload, self._kube.patch(WORKLOAD, workload.metadata, patch))
            with suppress(Unavailable):  # an Event is only a courtesy
                await self._writer.tell(workload, note.reason, f"{REMOVED} It was reactivated.")

    def _awaits_the_check(self, workload: Workload) -> bool:
        ours = self._queues.checks_by(OUR_CONTROLLER, workload)
        return workload.is_active and not workload.is_over and any(each["state"] == "Pending" for each in ours)

    def _awaits_workers(self, workload: Workload) -> bool:
        """One that Lowtide never took on is left to any dispatcher that has begun on it."""
        is_anothers = workload.state is State.NEW and workload.nominated
        if not self._is_dispatcher or is_anothers or not self._dispatcher.is_asked_about(workload):
            return False
        workers = self._queues.workers.found.get(("", self._queues.config_for(workload)), ())
        return not set(workers) <= set(workload.nominated)

    def _checks_by(self, controller: str) -> dict[str, Metadata]:
        return {
            name: Metadata.model_validate(each["metadata"])
            for (_, name), each in self._queues.checks.found.items()
            if each.get("spec", {}).get("controllerName") == controller
        }


def _is_held(workload: Workload) -> bool:
    return workload.is_ours_to_reactivate and not workload.is_over


def _checks_of(cluster_queue: Manifest) -> list[Manifest]:
    return list(cluster_queue.get("spec", {}).get("admissionChecksStrategy", {}).get("admissionChecks", ()))
