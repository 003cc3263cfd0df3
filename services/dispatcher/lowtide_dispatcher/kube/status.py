"""What a Job and its Pod say about their run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from lowtide.messages.runs import Outcome, Run
from lowtide.values import Instant, Value
from lowtide_dispatcher.kube.manifest import CONTAINER, MAX_RUNTIME, STOPPED
from lowtide_dispatcher.kube.objects import ContainerStatus, Job, Pod, State
from lowtide_dispatcher.sightings import Limit, Sighting, one_line, ran_too_long

SECOND = timedelta(seconds=1)
SETTLE = timedelta(seconds=3)
"""The time that the Job controller is given to make a Pod, or to notice that it must not."""

_ON_ITS_WAY = ("", "ContainerCreating", "PodInitializing")


class Stopped(Value):
    """The note left on a Job that we stop. It outlives the Pod, and the dispatcher."""

    outcome: Outcome
    message: str
    at: Instant
    started_at: Instant | None


@dataclass(frozen=True)
class Patience:
    stuck: timedelta
    start: timedelta


@dataclass(frozen=True)
class Traces:
    """What a cluster holds of one run."""

    run: Run
    job: Job | None
    pods: Sequence[Pod]
    complaint: str = ""
    """Why the Job controller could not create the Pod."""

    @property
    def pod(self) -> Pod | None:
        return min(self.pods, key=lambda pod: pod.metadata.creation_timestamp, default=None)

    @property
    def stopped(self) -> Stopped | None:
        try:
            return Stopped.model_validate_json(self.job.metadata.annotations[STOPPED]) if self.job else None
        except (KeyError, ValueError):
            return None


def sight(traces: Traces, now: datetime, patience: Patience) -> Sighting | None:
    run, job, pod = traces.run, traces.job, traces.pod
    if job and (stopped := traces.stopped):
        return _stopping(traces, job, stopped, now)
    if pod and pod.has_ended and (job or not pod.metadata.deletion_timestamp):
        return _ended(run, job, pod, now)
    if pod and is_live(pod, now) and not (job and job.condition("Complete")):
        return _running(run, pod) if started_at(pod) else _waiting(run, pod, patience)
    return _without_pod(traces, job, now, patience) if job else None


def is_live(pod: Pod, now: datetime) -> bool:
    """Only a kubelet completes a deletion, so on a dead Node a Pod past its grace has to count as gone."""
    deadline = pod.metadata.deletion_timestamp
    return not pod.has_ended and (not deadline or now < deadline + SECOND)  # Kubernetes rounds times down


def started_at(pod: Pod) -> datetime | None:
    status = _main(pod)
    state = status.running or status.terminated
    if state and (moment := _real(state.started_at)):
        return moment
    if state or (pod.status.phase != "Pending" and not status.waiting):
        return pod.status.start_time or _placed_at(pod)
    return None


def _stopping(traces: Traces, job: Job, stopped: Stopped, now: datetime) -> Sighting:
    began = stopped.started_at or (started_at(traces.pod) if traces.pod else None)
    settled = any(map(job.condition, ("Suspended", "Failed", "Complete"))) or now >= stopped.at + SETTLE
    if not settled or any(is_live(pod, now) for pod in traces.pods):
        # A limit that has passed has the stop repeated, in case a crash cut it short.
        limit = Limit(stopped.at, stopped.outcome, stopped.message)
        return Sighting(traces.run, "running" if began else "created", started_at=began, limit=limit)
    end = (_main(traces.pod).terminated if traces.pod else None) or State()
    ended_at = _after(began, max(stopped.at, _real(end.finished_at) or stopped.at))
    return Sighting(traces.run, "ended", stopped.message, began, ended_at, stopped.outcome, end.exit_code)


def _ended(run: Run, job: Job | None, pod: Pod, now: datetime) -> Sighting:
    status, end, began = pod.status, _main(pod).terminated or State(), started_at(pod)
    verdict = job and (job.condition("Complete") or job.condition("Failed"))
    ended_at = _real(end.finished_at) or (verdict.last_transition_time if verdict else None) or now
    ended = Sighting(run, "ended", "", began, _after(began, ended_at), "failed", end.exit_code)
    if status.phase == "Succeeded":
        return replace(ended, outcome="succeeded", exit_code=0)
    if status.reason == "DeadlineExceeded" and (seconds := _max_runtime_seconds(pod)):
        if not began:
            return replace(ended, outcome="stuck", message="its Pod did not start in time")
        return replace(ended, outcome="timed-out", message=ran_too_long(seconds))
    if status.reason.startswith("OutOf"):
        message = one_line(f"its Node had no room: {status.message or status.reason}")
        return replace(ended, outcome="no-room", started_at=None, message=message)
    disruption = pod.condition("DisruptionTarget")
    causes = (
        "its Pod failed" if end.exit_code is None else f"exited with code {end.exit_code}",
        {"Error": "", "OOMKilled": "it ran out of memory (OOMKilled)"}.get(end.reason, end.reason),
        end.message,
        status.reason,
        status.message or (disruption.message if disruption else ""),
    )
    return replace(ended, message=one_line(": ".join(filter(None, causes))))


def _running(run: Run, pod: Pod) -> Sighting:
    began, seconds = started_at(pod), _max_runtime_seconds(pod)
    limit = None
    if began and seconds:  # the extra second is the one that rounding may have taken from the start
        limit = Limit(began + timedelta(seconds=seconds) + SECOND, "timed-out", ran_too_long(seconds))
    return Sighting(run, "running", started_at=began, limit=limit)


def _waiting(run: Run, pod: Pod, patience: Patience) -> Sighting:
    if not pod.spec.node_name and (unplaced := pod.condition("PodScheduled", "False")):
        cause = f"no Node has room for its Pod ({unplaced.reason}): {unplaced.message}"
        return _stalled(run, pod.metadata.creation_timestamp, patience.stuck, "no-room", cause)
    for status in (*pod.status.init_container_statuses, *pod.status.container_statuses):
        if status.waiting and status.waiting.reason not in _ON_ITS_WAY:
            cause = f"its Pod cannot start ({status.waiting.reason}): {status.waiting.message}".removesuffix(": ")
            return _stalled(run, _placed_at(pod), patience.stuck, "stuck", cause)
    cause = f"its Pod stayed Pending on {pod.spec.node_name or 'no Node'}"
    return Sighting(run, "created", limit=Limit.of_waiting(_placed_at(pod), patience.start, "stuck", cause))


def _without_pod(traces: Traces, job: Job, now: datetime, patience: Patience) -> Sighting:
    run, made_at = traces.run, job.metadata.creation_timestamp
    began = started_at(traces.pod) if traces.pod else None
    if complete := job.condition("Complete"):
        began = began or made_at
        return Sighting(run, "ended", "", began, _after(began, complete.last_transition_time or now), "succeeded", 0)
    if (failed := job.condition("Failed") or job.condition("FailureTarget")) or traces.pod:
        ended_at = _after(began, (failed.last_transition_time if failed else None) or now)
        return Sighting(run, "ended", "its Pod was deleted or evicted", began, ended_at, "lost")
    if traces.complaint:
        outcome: Outcome = "no-room" if "exceeded quota" in traces.complaint else "stuck"
        return _stalled(run, made_at, patience.stuck, outcome, f"its Pod cannot be created: {traces.complaint}")
    cause = f"Kubernetes has made no Pod for it; see `kubectl describe job {job.metadata.name}`"
    silent = _stalled(run, made_at, patience.stuck, "stuck", cause)
    return silent if now >= made_at + 5 * SETTLE else replace(silent, message="")


def _stalled(run: Run, since: datetime, patience: timedelta, outcome: Outcome, cause: str) -> Sighting:
    cause = one_line(cause)
    return Sighting(run, "created", cause, limit=Limit.of_waiting(since + SECOND, patience, outcome, cause))


def _main(pod: Pod) -> ContainerStatus:
    """Our container, and not a sidecar that a webhook added."""
    ours = (status for status in pod.status.container_statuses if status.name == CONTAINER)
    return next(ours, None) or next(iter(pod.status.container_statuses), ContainerStatus(name=CONTAINER))


def _placed_at(pod: Pod) -> datetime:
    placed = pod.condition("PodScheduled")
    return (placed.last_transition_time if placed else None) or pod.metadata.creation_timestamp


def _max_runtime_seconds(pod: Pod) -> float | None:
    try:
        return float(pod.metadata.annotations[MAX_RUNTIME])
    except (KeyError, ValueError):
        return None


def _real(moment: datetime | None) -> datetime | None:
    """A container that could not be started is said to have started in 1970."""
    return moment if moment and moment.year > 1970 else None


def _after(began: datetime | None, ended_at: datetime) -> datetime:
    """A run that began and ended within one whole second is taken to have lasted half of it."""
    return max(ended_at, began + SECOND / 2) if began else ended_at
