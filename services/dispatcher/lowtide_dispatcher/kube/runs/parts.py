"""What a cluster holds of one run, and which container is which of its parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from lowtide.kube.evictions import Eviction
from lowtide.kube.pod_status import ContainerState, ContainerStatus, real_time, when_it_ran
from lowtide.messages.runs import Outcome, Run
from lowtide.pod_runs import PodRuns
from lowtide.stretches import Stretches, merged
from lowtide.values import Instant, Value
from lowtide_dispatcher.kube.naming import (
    CONTAINER,
    INDEX,
    MIGRATABLE,
    MODE,
    PAUSED_UNTIL,
    SIZE,
    STOPPED,
    USER_JOB,
    container_name,
)
from lowtide_dispatcher.kube.objects import Pod, RunJob

SECOND = timedelta(seconds=1)


class Stopped(Value):
    """The note left on a Job that we stop. It outlives the Pods, and the dispatcher."""

    outcome: Outcome
    message: str
    at: Instant
    started_at: Instant | None
    exit_code: int | None = None
    """Of the part whose failure caused the stop."""
    ran: Stretches = ()


@dataclass(frozen=True)
class RunPart:
    rank: int
    pod: Pod | None
    container: str = CONTAINER

    @property
    def status(self) -> ContainerStatus:
        """The status of our container, and not of a sidecar that a webhook added."""
        statuses = self.pod.status.container_statuses if self.pod else ()
        return next((each for each in statuses if each.name == self.container), ContainerStatus(name=self.container))

    @property
    def end(self) -> ContainerState:
        return self.status.terminated or ContainerState()

    @property
    def started_at(self) -> datetime | None:
        if not (pod := self.pod):
            return None
        state = self.status.running or self.status.terminated
        if state and (moment := real_time(state.started_at)):
            return moment
        if state or (pod.status.phase != "Pending" and not self.status.waiting):
            return pod.status.start_time or placed_at(pod)
        return None


@dataclass(frozen=True)
class RunObjects:
    run: Run
    job: RunJob | None
    pods: Sequence[Pod]
    complaint: str = ""
    """Why the Job controller could not create a Pod."""
    evicted: Sequence[Pod] = ()
    """Its Pods as the watch last saw them evicted. They may have gone since."""
    ran_on: Stretches = ()
    """When its deleted Pods ran, as the watch saw. A kubelet removes a Pod as soon as it has said when it exited."""
    left: PodRuns = ()
    """Those Pods themselves."""

    @property
    def evictions(self) -> dict[str, Eviction]:
        """Its Pods' evictions, by the Pod's name."""
        return {pod.name: eviction for pod in (*self.evicted, *self.pods) if (eviction := pod.eviction)}

    def eviction_of(self, part: RunPart) -> Eviction | None:
        index = str(part.rank) if part.container == CONTAINER else "0"
        pods = (pod for pod in (*self.pods, *self.evicted) if pod.metadata.annotations.get(INDEX, "0") == index)
        return next(filter(None, (pod.eviction for pod in pods)), None)

    @property
    def annotations(self) -> Mapping[str, str]:
        return next((each.metadata.annotations for each in (self.job, *self.pods) if each), {})

    @property
    def is_user_job(self) -> bool:
        return self.annotations.get(MODE) == USER_JOB

    @property
    def parts(self) -> list[RunPart]:
        """Its parts, by rank."""
        mode, size = self.annotations.get(MODE), self.annotations.get(SIZE, "")
        ranks = range(max(1, int(size)) if size.isdecimal() else 1)
        newest_first = sorted(self.pods, key=lambda pod: pod.metadata.creation_timestamp, reverse=True)
        oldest = {pod.metadata.annotations.get(INDEX, "0"): pod for pod in newest_first}
        if mode == "multi-container":
            return [RunPart(rank, oldest.get("0"), container_name(rank)) for rank in ranks]
        return [RunPart(rank, oldest.get(str(rank))) for rank in ranks]

    @property
    def started_at(self) -> datetime | None:
        return min(filter(None, (part.started_at for part in self.parts)), default=None)

    @property
    def stopped(self) -> Stopped | None:
        try:
            return Stopped.model_validate_json(self.job.metadata.annotations[STOPPED]) if self.job else None
        except (KeyError, ValueError):
            return None

    @property
    def paused_until(self) -> datetime | None:
        """A note that someone has garbled counts as one whose time has passed."""
        if not self.job or PAUSED_UNTIL not in self.job.metadata.annotations:
            return None
        try:
            return datetime.fromisoformat(self.job.metadata.annotations[PAUSED_UNTIL])
        except ValueError:
            return self.job.metadata.creation_timestamp

    def ran(self, now: datetime) -> Stretches:
        """When any of its Pods ran, as far as the cluster still shows."""
        noted = (*stopped.ran, *self.ran_on) if (stopped := self.stopped) else self.ran_on if self.paused_until else ()
        return merged(noted, *(when_it_ran(pod.spec, pod.status, now) for pod in self.pods))

    def last_exit(self, now: datetime) -> datetime | None:
        """When the last of its Pods exited, once none is live."""
        stretches = merged(self.ran_on, *(ran_within_grace(pod, now) for pod in self.pods))
        return stretches[-1][1] if stretches else None


def ran_within_grace(pod: Pod, now: datetime) -> Stretches:
    """When a Pod ran. One that is not known to have exited is taken to have been killed at the end of its grace."""
    deadline = pod.metadata.deletion_timestamp if pod.grace_seconds else None
    return merged(when_it_ran(pod.spec, pod.status, min(now, deadline or now)))


def is_live(pod: Pod, now: datetime) -> bool:
    """Whether a Pod may still run. One past its grace counts as gone, since a dead Node completes no deletion.

    Not so one that ran and is migratable: its Node may only be cut off, and its successor would be a second copy.
    """
    return not pod.has_ended and (not is_overdue(pod, now) or (is_migratable(pod) and has_run(pod)))


def is_overdue(pod: Pod, now: datetime) -> bool:
    deadline = pod.metadata.deletion_timestamp
    return deadline is not None and now >= deadline + SECOND  # Kubernetes rounds times down


def is_migratable(pod: Pod) -> bool:
    return MIGRATABLE in pod.metadata.annotations


def has_run(pod: Pod) -> bool:
    statuses = pod.status.container_statuses
    return pod.status.phase != "Pending" or any(each.running or each.terminated for each in statuses)


def placed_at(pod: Pod) -> datetime:
    placed = pod.condition("PodScheduled")
    return (placed.last_transition_time if placed else None) or pod.metadata.creation_timestamp
