"""What a user's own Job says about its run. Its conditions decide, since retries and completions are its own."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.errors import one_line
from lowtide.kube.evictions import deciding_eviction
from lowtide.kube.pod_status import Condition, after
from lowtide.messages.runs import Outcome
from lowtide_dispatcher.kube.naming import INCOMPLETE, MAX_RUNTIME, noted_seconds
from lowtide_dispatcher.kube.objects import Pod, RunJob
from lowtide_dispatcher.kube.runs.history import RunHistory, history_of, is_at_work, why_held
from lowtide_dispatcher.kube.runs.parts import SECOND, RunObjects, is_live
from lowtide_dispatcher.kube.runs.status import Patience, awaiting_pod, sight_stopping, sight_waiting
from lowtide_dispatcher.sightings import Limit, Sighting, ran_too_long

MOST_LOGS = 32

_DELETED = "its Job was deleted"


def sight_user_job(objects: RunObjects, now: datetime, patience: Patience) -> Sighting | None:
    if not (job := objects.job) and not objects.pods:
        return None
    history = history_of(objects, now)
    seen = _sight(objects, history, now, patience)
    is_deleted = bool(job and job.metadata.deletion_timestamp)
    seen = replace(seen, paused_until=objects.paused_until)
    return replace(seen, paused_at=history.paused_at, resumed_at=history.resumed_at, is_deleted=is_deleted)


def containers_with_logs(pods: Sequence[Pod]) -> list[tuple[Pod, str]]:
    """The main containers that have run, and any init container that failed. Of too many, the failed and the latest."""
    found = []
    for pod in sorted(pods, key=lambda pod: (pod.status.phase == "Failed", pod.metadata.creation_timestamp)):
        mains = [each.name for each in pod.status.container_statuses if each.lives]
        failed = [each.name for each in pod.status.init_container_statuses if any(a.exit_code for a in each.lives)]
        found += [(pod, name) for name in mains or failed]
    return sorted(found[-MOST_LOGS:], key=lambda each: (each[0].metadata.creation_timestamp, each[0].metadata.name))


def _sight(objects: RunObjects, history: RunHistory, now: datetime, patience: Patience) -> Sighting:
    job, began = objects.job, history.started_at
    live = Sighting(objects.run, "running" if began else "created", started_at=began)
    if job and (stopped := objects.stopped):
        seen = sight_stopping(objects, job, stopped, now)
        progress = "ended" if seen.progress == "ended" else live.progress
        return replace(seen, progress=progress, started_at=began or stopped.started_at)
    is_deleted = not job or job.metadata.deletion_timestamp
    if job and not is_deleted and INCOMPLETE in job.metadata.annotations:
        return Sighting(objects.run, "ordered")
    if job and (verdict := _verdict(job)):
        return _ended(objects, job, verdict, history, now)
    if not job or is_deleted:
        if any(is_live(pod, now) for pod in objects.pods):  # Kubernetes leaves them while a finalizer holds their Job
            return replace(live, limit=Limit(now, "lost", _DELETED))
        deleted_at = job.metadata.deletion_timestamp if job else None
        return replace(
            live, progress="ended", message=_DELETED, ended_at=after(began, deleted_at or now), outcome="lost"
        )
    if job.condition("FailureTarget") or job.condition("SuccessCriteriaMet"):
        return live
    if job.is_suspended:
        return replace(live, message=why_held(job, history))
    waits = _waits(objects, job, history, now, patience)
    message = next(filter(None, (each.message for each in waits)), "") or why_held(job, history)
    limits = filter(None, (_runtime_limit(job, history), *(each.limit for each in waits)))
    return replace(live, message=message, limit=min(limits, key=lambda limit: limit.at, default=None))


def _verdict(job: RunJob) -> Condition | None:
    """The Job's final condition. One that came after its deletion only says that its Pods were killed."""
    verdict, deleted_at = job.verdict, job.metadata.deletion_timestamp
    return None if verdict and deleted_at and (verdict.last_transition_time or deleted_at) > deleted_at else verdict


def _waits(objects: RunObjects, job: RunJob, history: RunHistory, now: datetime, patience: Patience) -> list[Sighting]:
    """Judge the Pods that wait. While one is at work, the others may take turns for its room."""
    pods = [pod for pod in objects.pods if is_live(pod, now)]
    has_work = any(map(is_at_work, pods))
    since = max(filter(None, (history.idle_since, job.let_go_at(now))))
    if not pods:
        is_backing_off = (history.started_at or objects.pods) and not objects.complaint
        return [] if is_backing_off else [awaiting_pod(objects, job, since, now, patience)]
    waiting = (pod for pod in pods if not is_at_work(pod) and not pod.metadata.deletion_timestamp)
    return [
        sight_waiting(objects.run, pod, patience, since)
        for pod in sorted(waiting, key=lambda pod: pod.metadata.name)
        if pod.spec.node_name or not has_work
    ]


def _runtime_limit(job: RunJob, history: RunHistory) -> Limit | None:
    seconds = noted_seconds(job.metadata, MAX_RUNTIME)
    if not seconds or not history.started_at or history.paused_at:
        return None
    at = history.started_at + timedelta(seconds=seconds + history.paused_seconds) + SECOND
    return Limit(at, "timed-out", ran_too_long(seconds))


def _ended(objects: RunObjects, job: RunJob, verdict: Condition, history: RunHistory, now: datetime) -> Sighting:
    began, failure, ended_at = history.started_at, history.failure, verdict.last_transition_time or now
    if eviction := deciding_eviction(job, history.evictions.values(), failure.at if failure else None):
        return Sighting(objects.run, "ended", eviction.message, began, after(began, ended_at), "evicted")
    if verdict.type == "Complete":
        began = began or ended_at  # its Pods may have been Pending for all the time before
        return Sighting(objects.run, "ended", "", began, after(began, ended_at), "succeeded", 0)
    outcome: Outcome = "timed-out" if verdict.reason == "DeadlineExceeded" else "failed"
    exit_code = failure.exit_code if failure else None
    if (named := re.search(r"exit code (\d+)", verdict.message)) and int(named[1]) != exit_code:
        exit_code, failure = int(named[1]), None  # that Pod went unseen, as when a short TTL removes it
    message = f"{verdict.message or 'its Job failed'} ({verdict.reason})" + (f"; {failure.message}" if failure else "")
    return Sighting(objects.run, "ended", one_line(message), began, after(began, ended_at), outcome, exit_code)
