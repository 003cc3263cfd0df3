"""When a Job ran. Kubernetes deletes its Pods on suspending it, so what they showed is noted on the Job."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from lowtide.figures import stamp
from lowtide.kube.evictions import Eviction
from lowtide.kube.pod_status import after, real_time, sidecars
from lowtide.values import Instant, Value
from lowtide_dispatcher.kube.naming import HISTORY
from lowtide_dispatcher.kube.objects import Pod, RunJob
from lowtide_dispatcher.kube.runs.parts import RunObjects, placed_at
from lowtide_dispatcher.kube.runs.status import why_failed

MOST_EVICTIONS = 32


class Failure(Value):
    at: Instant
    exit_code: int | None
    message: str


class RunHistory(Value):
    started_at: Instant | None = None
    paused_at: Instant | None = None
    resumed_at: Instant | None = None
    paused_seconds: float = 0
    """Of the pauses that are over, and of the time in which one may have begun unseen."""
    idle_since: Instant | None = None
    """Set while a Job that has started, and is not suspended, has no Pod at work."""
    failure: Failure | None = None
    """The latest."""
    evictions: dict[str, Eviction] = {}
    """The latest few, by the Pod's name."""


def needs_history(objects: RunObjects) -> bool:
    """Whether to keep one. A command's Pods say everything, unless someone else may suspend its Job."""
    if not (job := objects.job):
        return False
    is_suspended_by_others = job.is_suspended and not objects.stopped
    return bool(objects.is_user_job or job.queue or is_suspended_by_others or HISTORY in job.metadata.annotations)


def noted_history(job: RunJob | None) -> RunHistory:
    try:
        return RunHistory.model_validate_json(job.metadata.annotations[HISTORY]) if job else RunHistory()
    except (KeyError, ValueError):
        return RunHistory()


def history_of(objects: RunObjects, now: datetime) -> RunHistory:
    """The history that is noted on the Job, brought up to date."""
    job, pods, history = objects.job, objects.pods, noted_history(objects.job)
    began = history.started_at or min(filter(None, map(_started_at, pods)), default=None)
    failures = [
        *filter(None, [history.failure]),
        *(each for pod in pods if not pod.eviction for each in _failures(pod)),
    ]
    failure = max(failures, key=lambda each: each.at, default=None)
    evictions = sorted((history.evictions | objects.evictions).items(), key=lambda each: (each[1].at, each[0]))
    latest = dict(evictions[-MOST_EVICTIONS:])
    history = history.model_copy(update={"started_at": began, "failure": failure, "evictions": latest})
    if not job or not began:
        return history
    history = _resumed(history, job, pods)
    # Of a suspension that came and went unseen, the Job shows only the end. From then on it waited for Pods.
    turn = job.condition("Suspended") or job.condition("Suspended", "False")
    if turn and (turned_at := turn.last_transition_time) and not history.paused_at:
        running_since = history.resumed_at or began
        is_our_stop = objects.stopped and turned_at >= objects.stopped.at.replace(microsecond=0)
        is_halted = turn.status == "True" and not _has_gone_on(history, pods, turned_at)
        if not is_our_stop and (is_halted or turned_at > running_since):
            paused_at = after(running_since, turned_at)
            in_doubt = (paused_at - running_since).total_seconds() if turn.status == "False" else 0
            paused = {"paused_at": paused_at, "paused_seconds": history.paused_seconds + in_doubt}
            history = _resumed(history.model_copy(update=paused), job, pods)
    is_idle = not job.is_suspended and not any(map(is_at_work, pods))
    return history.model_copy(update={"idle_since": (history.idle_since or now) if is_idle else None})


def why_held(job: RunJob, history: RunHistory) -> str:
    """What a suspension has the run wait for, if anything."""
    since = history.paused_at and stamp(history.paused_at)
    if not job.is_suspended:
        return f"resumed after its suspension at {since}, and waiting for a Pod to run" if since else ""
    if not history.started_at:
        return f"waiting in Kueue's queue {job.queue}" if job.queue else "its Job is suspended"
    if not since:
        return ""  # the Job controller has yet to act
    return f"back in Kueue's queue {job.queue} since {since}" if job.queue else f"its Job is suspended since {since}"


def is_at_work(pod: Pod) -> bool:
    """Whether a Pod runs. Restarts count, since the Job's own limit decides when they have been too many."""
    helpers, status = sidecars(pod.spec), pod.status
    if pod.has_ended:
        return False
    initialising = any(
        each.previous or (each.running and each.name not in helpers)
        for each in status.init_container_statuses
        if not (each.terminated and each.terminated.exit_code == 0)
    )
    return initialising or status.phase == "Running"


def _has_gone_on(history: RunHistory, pods: Sequence[Pod], suspended_at: datetime) -> bool:
    """Whether a Pod has run since. One can start, and even end, while the Job still shows the suspension."""
    return any(
        is_at_work(pod) or (history.resumed_at and pod.has_ended and pod.metadata.creation_timestamp >= suspended_at)
        for pod in pods
        if not pod.metadata.deletion_timestamp
    )


def _resumed(history: RunHistory, job: RunJob, pods: Sequence[Pod]) -> RunHistory:
    if not (paused_at := history.paused_at):
        return history
    since = paused_at.replace(microsecond=0)
    # The Job controller makes Pods just before it notes a resumption, so one may be older than a pause dated by that.
    starts = [
        start
        for pod in pods
        if (start := _started_at(pod)) and not pod.metadata.deletion_timestamp
        if pod.metadata.creation_timestamp >= since or (start >= since and not job.is_held)
    ]
    if not starts:
        return history
    resumed_at = after(paused_at, min(starts))
    seconds = history.paused_seconds + (resumed_at - paused_at).total_seconds()
    return history.model_copy(update={"paused_at": None, "resumed_at": resumed_at, "paused_seconds": seconds})


def _started_at(pod: Pod) -> datetime | None:
    statuses = (*pod.status.init_container_statuses, *pod.status.container_statuses)
    moments = [moment for each in statuses for life in each.lives if (moment := real_time(life.started_at))]
    if not moments and pod.status.phase in ("Running", "Succeeded"):
        return pod.status.start_time or placed_at(pod)
    return min(moments, default=None)


def _failures(pod: Pod) -> Iterator[Failure]:
    """A Pod's failures, without sidecars' exits and containers killed by the Pod's deletion."""
    status, helpers, name = pod.status, sidecars(pod.spec), pod.metadata.name
    for each in (*status.init_container_statuses, *status.container_statuses):
        end = (None if pod.metadata.deletion_timestamp else each.terminated) or each.previous
        if end and end.exit_code and each.name not in helpers:
            at = real_time(end.finished_at) or placed_at(pod)
            yield Failure(at=at, exit_code=end.exit_code, message=f"{name}/{each.name}: {why_failed(pod, end)}")
    if status.phase == "Failed" and status.reason:
        yield Failure(at=placed_at(pod), exit_code=None, message=f"{name}: {status.reason}: {status.message}")
