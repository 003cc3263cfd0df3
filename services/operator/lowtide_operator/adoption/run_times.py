"""When the adopted Jobs' Pods ran, and which were evicted. A Job's own `startTime` only says when it was let go."""

from dataclasses import dataclass, field
from datetime import datetime

from lowtide.clock import Clock
from lowtide.kube.evictions import EvictablePod, Eviction, deciding_eviction
from lowtide.kube.kinds import POD, Manifest
from lowtide.kube.pod_status import when_it_ran
from lowtide.kube.started_pods import started_pods
from lowtide.pod_runs import PodRuns, merged_pods
from lowtide.stretches import Stretches, is_report_due, merged
from lowtide_operator.adoption.job_cache import JobCache
from lowtide_operator.adoption.jobs import LONGEST_MESSAGE, AnnotatedJob, JobReport
from lowtide_operator.client import KubeClient
from lowtide_operator.kinds import JOB_UID


@dataclass
class _Known:
    ran: Stretches = ()
    pods: PodRuns = ()
    listed_at: datetime | None = None
    evictions: dict[str, Eviction] = field(default_factory=dict)
    """By the Pod's name."""
    failed_at: datetime | None = None
    """When a Pod last failed by itself."""


class RunTimes:
    """Adds up what Pods show, since they may be deleted before the hub can be told. The hub keeps the sum."""

    def __init__(self, kube: KubeClient, jobs: JobCache, clock: Clock) -> None:
        self._kube, self._jobs, self._clock = kube, jobs, clock
        self._known: dict[str, _Known] = {}
        """By the Job's uid."""

    def see_pod(self, body: Manifest, _is_deleted: bool) -> None:
        if (uid := body["metadata"].get("labels", {}).get(JOB_UID)) and self._jobs.may_be_running(uid):
            self._add(self._known.setdefault(uid, _Known()), body)

    async def added_to(self, seen: JobReport, job: AnnotatedJob) -> JobReport:
        """The sighting, with the times that the Job ran.

        Its Pods are listed as it ends, since their watch may lag the Job's, and now and then to see that they go on.
        """
        known, now = self._known.setdefault(job.metadata.uid, _Known()), self._clock()
        is_due = job.start_time and (not known.listed_at or is_report_due(job.start_time, known.listed_at, now))
        if is_due or seen.outcome:
            for pod in await self._kube.list(POD, f"{JOB_UID}={job.metadata.uid}", job.namespace):
                self._add(known, pod)
            known.listed_at = now
        if eviction := deciding_eviction(job, known.evictions.values(), known.failed_at):
            seen = seen.model_copy(update={"outcome": "evicted", "message": eviction.message[:LONGEST_MESSAGE]})
        return seen.having_run(known.ran).model_copy(update={"pods": known.pods})

    def forget_ended(self) -> None:
        self._known = {uid: known for uid, known in self._known.items() if self._jobs.may_be_running(uid)}

    def _add(self, known: _Known, pod: Manifest) -> None:
        found = EvictablePod.model_validate(pod)
        known.ran = merged(known.ran, when_it_ran(found.spec, found.status, self._clock()))
        known.pods = merged_pods(known.pods, started_pods([found], self._clock()))
        if eviction := found.eviction:
            known.evictions[found.name] = eviction
        elif found.status.phase == "Failed" and found.grace_seconds is None:
            known.failed_at = max(filter(None, (known.failed_at, found.finished_at)), default=None)
