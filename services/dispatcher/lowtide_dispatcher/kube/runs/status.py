"""What a Job and its Pods say about their run."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from lowtide.errors import one_line
from lowtide.kube.pod_status import ContainerState, after, real_time
from lowtide.messages.runs import Outcome, Run
from lowtide_dispatcher.kube.naming import CONTAINER, INCOMPLETE, MAX_RUNTIME, STARTUP, noted_seconds
from lowtide_dispatcher.kube.objects import Pod, RunJob, lists_index
from lowtide_dispatcher.kube.runs.parts import (
    SECOND,
    RunObjects,
    RunPart,
    Stopped,
    is_live,
    is_migratable,
    is_overdue,
    placed_at,
)
from lowtide_dispatcher.sightings import Limit, Sighting, ran_too_long

SETTLE = timedelta(seconds=3)
"""The time that the Job controller is given to make a Pod, or to notice that it must not."""

_ON_ITS_WAY = ("", "ContainerCreating", "PodInitializing")
_POD_GONE = "its Pod was deleted or evicted"


@dataclass(frozen=True)
class Patience:
    stuck: timedelta
    start: timedelta


def sight(objects: RunObjects, now: datetime, patience: Patience) -> Sighting | None:
    job = objects.job
    if job and (stopped := objects.stopped) and not _finished_untouched(objects):
        return sight_stopping(objects, job, stopped, now)
    # Kueue may admit a Job, and so give it Pods, before its companions exist.
    if job and INCOMPLETE in job.metadata.annotations and (not objects.pods or (job.queue and not objects.stopped)):
        return Sighting(objects.run, "ordered")
    parts = [_sight_part(objects, part, now, patience) for part in objects.parts]
    if len(parts) == 1 or not any(parts):
        return parts[0]
    gone = Sighting(objects.run, "ended", _POD_GONE, ended_at=now, outcome="lost")
    return _together(objects, [_of_rank(rank, part or gone) for rank, part in enumerate(parts)], now)


def _finished_untouched(objects: RunObjects) -> bool:
    """Whether all Pods succeeded undeleted. They got no TERM, so that is the work's end and no checkpoint."""
    pods = [part.pod for part in objects.parts]
    is_done = all(pod and pod.status.phase == "Succeeded" and not pod.metadata.deletion_timestamp for pod in pods)
    return is_done and not objects.evictions


def _together(objects: RunObjects, parts: list[Sighting], now: datetime) -> Sighting:
    """Combine the parts: a run has started when all of them have, and has failed when one has."""
    ended = sorted((part for part in parts if part.progress == "ended"), key=lambda part: part.ended_at or now)
    failure = next((part for part in ended if part.outcome != "succeeded"), None)
    began = objects.started_at or min(filter(None, (part.started_at for part in parts)), default=None)
    if len(ended) == len(parts) and not any(is_live(pod, now) for pod in objects.pods):
        return replace(failure or ended[-1], started_at=began, ended_at=ended[-1].ended_at)
    if failure:
        limit = Limit(now, failure.outcome or "failed", failure.message)
        return Sighting(
            objects.run, "running" if began else "created", started_at=began, exit_code=failure.exit_code, limit=limit
        )
    limit_first = sorted(parts, key=lambda part: (not part.limit, part.limit.at if part.limit else now))
    if waiting := [part for part in limit_first if part.progress == "created"]:
        return replace(waiting[0], message=next(filter(None, (part.message for part in waiting)), ""))
    return Sighting(objects.run, "running", started_at=began, limit=limit_first[0].limit)


def _of_rank(rank: int, part: Sighting) -> Sighting:
    limit = part.limit and replace(part.limit, message=f"rank {rank}: {part.limit.message}")
    return replace(part, message=part.message and f"rank {rank}: {part.message}", limit=limit)


def _sight_part(objects: RunObjects, part: RunPart, now: datetime, patience: Patience) -> Sighting | None:
    """Judge one part. An evicted one is stopped at once, which saves its logs and notes the cause on its Job."""
    seen, eviction = _as_it_appears(objects, part, now, patience), objects.eviction_of(part)
    if not seen or not eviction:
        return seen
    if seen.progress == "ended":
        return replace(seen, outcome="evicted", message=eviction.message)
    return replace(seen, limit=Limit(now, "evicted", eviction.message))


def _as_it_appears(objects: RunObjects, part: RunPart, now: datetime, patience: Patience) -> Sighting | None:
    run, job, pod = objects.run, objects.job, part.pod
    left_early = part.container != CONTAINER and part.status.terminated  # the Pod runs on with its other parts
    if pod and (pod.has_ended or left_early) and (job or not pod.metadata.deletion_timestamp):
        return _ended(run, job, part, pod, now)
    if pod and is_live(pod, now) and not (job and job.condition("Complete")):
        return _running(run, pod, part.started_at) if part.started_at else sight_waiting(run, pod, patience)
    return _without_pod(objects, job, part, now, patience) if job else None


def sight_stopping(objects: RunObjects, job: RunJob, stopped: Stopped, now: datetime) -> Sighting:
    began, parts = stopped.started_at or objects.started_at, objects.parts
    settled = any(map(job.condition, ("Suspended", "Failed", "Complete"))) or now >= stopped.at + SETTLE
    live = [pod for pod in objects.pods if is_live(pod, now)]
    if live or not settled:
        message = _lingering(live[0]) if live and all(is_overdue(pod, now) for pod in live) else ""
        # A limit that has passed has the stop repeated, in case a crash cut it short.
        limit = None if message else Limit(stopped.at, stopped.outcome, stopped.message)
        return Sighting(objects.run, "running" if began else "created", message, began, limit=limit)
    exits = (objects.last_exit(now), *(real_time(part.end.finished_at) for part in parts))
    ended_at = max(filter(None, (stopped.at, *exits)))
    exit_code = parts[0].end.exit_code if stopped.exit_code is None else stopped.exit_code
    return Sighting(objects.run, "ended", stopped.message, began, after(began, ended_at), stopped.outcome, exit_code)


def _lingering(pod: Pod) -> str:
    name, node = pod.metadata.name, pod.spec.node_name
    return (
        f"its Pod is past its grace and may still be running on {node}; once you know that it is not, "
        f"run `kubectl -n {pod.metadata.namespace} delete pod {name} --force`"
    )


def _ended(run: Run, job: RunJob | None, part: RunPart, pod: Pod, now: datetime) -> Sighting:
    status, end, began = pod.status, part.end, part.started_at
    verdict = job and job.verdict
    ended_at = real_time(end.finished_at) or (verdict.last_transition_time if verdict else None) or now
    ended = Sighting(run, "ended", "", began, after(began, ended_at), "failed", end.exit_code)
    if status.phase == "Succeeded" or (part.container != CONTAINER and end.exit_code == 0 and not status.reason):
        if _was_cut_short(job, part, pod):
            return replace(ended, outcome="lost", message=_POD_GONE)
        return replace(ended, outcome="succeeded", exit_code=0)
    if status.reason == "DeadlineExceeded" and (seconds := noted_seconds(pod.metadata, MAX_RUNTIME)):
        if not began:
            return replace(ended, outcome="stuck", message="its Pod did not start in time")
        return replace(ended, outcome="timed-out", message=ran_too_long(seconds))
    if status.reason.startswith("OutOf"):
        message = one_line(f"its Node had no room: {status.message or status.reason}")
        return replace(ended, outcome="no-room", started_at=None, message=message)
    return replace(ended, message=why_failed(pod, end))


def _was_cut_short(job: RunJob | None, part: RunPart, pod: Pod) -> bool:
    """Whether it exited with 0 only because it was deleted. A Pod that has ended is deleted with no grace."""
    if not pod.metadata.deletion_timestamp:
        return False
    if pod.grace_seconds or not job:
        return True
    return not _has_completed(job, part) and (is_migratable(pod) or _has_failed(job, part))


def why_failed(pod: Pod, end: ContainerState) -> str:
    status = pod.status
    causes = (
        "its Pod failed" if end.exit_code is None else f"exited with code {end.exit_code}",
        {"Error": "", "OOMKilled": "it ran out of memory (OOMKilled)"}.get(end.reason, end.reason),
        end.message,
        status.reason,
        status.message,
    )
    return one_line(": ".join(filter(None, causes)))


def _running(run: Run, pod: Pod, began: datetime) -> Sighting:
    limit = None
    if seconds := noted_seconds(pod.metadata, MAX_RUNTIME):
        # The extra second is the one that rounding may have taken from the start.
        limit = Limit(began + timedelta(seconds=seconds) + SECOND, "timed-out", ran_too_long(seconds))
    return Sighting(run, "running", started_at=began, limit=limit)


def sight_waiting(run: Run, pod: Pod, patience: Patience, since: datetime | None = None) -> Sighting:
    """Judge a Pod that has not started. A wait for a Node counts from `since`, if the Pod is older."""
    startup = timedelta(seconds=0 if pod.spec.node_name else noted_seconds(pod.metadata, STARTUP))
    made_at = pod.metadata.creation_timestamp
    if not pod.spec.node_name and (unplaced := pod.condition("PodScheduled", "False")):
        cause = f"no Node has room for its Pod ({unplaced.reason}): {unplaced.message}"
        return _stalled(run, max(made_at, since or made_at), patience.stuck + startup, "no-room", cause)
    for status in (*pod.status.init_container_statuses, *pod.status.container_statuses):
        if status.waiting and status.waiting.reason not in _ON_ITS_WAY:
            cause = f"its Pod cannot start ({status.waiting.reason}): {status.waiting.message}".removesuffix(": ")
            return _stalled(run, placed_at(pod), patience.stuck, "stuck", cause)
    cause = f"its Pod stayed Pending on {pod.spec.node_name or 'no Node'}"
    return Sighting(run, "created", limit=Limit.of_waiting(placed_at(pod), patience.start + startup, "stuck", cause))


def _without_pod(objects: RunObjects, job: RunJob, part: RunPart, now: datetime, patience: Patience) -> Sighting:
    run, began = objects.run, part.started_at
    if _has_completed(job, part):
        complete = job.condition("Complete")
        ended_at = (complete.last_transition_time if complete else None) or now
        began = began or ended_at  # its Pod may have been Pending for all the time before
        return Sighting(run, "ended", "", began, after(began, ended_at), "succeeded", 0)
    failed = job.condition("Failed") or job.condition("FailureTarget")
    if part.pod or _has_failed(job, part):
        ended_at = after(began, (failed.last_transition_time if failed else None) or now)
        return Sighting(run, "ended", _POD_GONE, began, ended_at, "lost")
    if job.is_suspended:
        return Sighting(run, "created")
    return awaiting_pod(objects, job, job.let_go_at(now), now, patience)


def awaiting_pod(objects: RunObjects, job: RunJob, since: datetime, now: datetime, patience: Patience) -> Sighting:
    run = objects.run
    if objects.complaint:
        outcome: Outcome = "no-room" if "exceeded quota" in objects.complaint else "stuck"
        return _stalled(run, since, patience.stuck, outcome, f"its Pod cannot be created: {objects.complaint}")
    cause = f"Kubernetes has made no Pod for it; see `kubectl describe job {job.metadata.name}`"
    silent = _stalled(run, since, patience.stuck, "stuck", cause)
    return silent if now >= since + 5 * SETTLE else replace(silent, message="")


def _stalled(run: Run, since: datetime, patience: timedelta, outcome: Outcome, cause: str) -> Sighting:
    cause = one_line(cause)
    return Sighting(run, "created", cause, limit=Limit.of_waiting(since + SECOND, patience, outcome, cause))


def _has_completed(job: RunJob, part: RunPart) -> bool:
    return bool(job.condition("Complete")) or lists_index(job.completed_indexes, part.rank)


def _has_failed(job: RunJob, part: RunPart) -> bool:
    return bool(job.condition("Failed") or job.condition("FailureTarget")) or lists_index(job.failed_indexes, part.rank)
