"""What a command's Job says about its run, where Kueue or someone else may suspend it.

A suspension deletes the Pods without failing the Job. So the run pauses, and goes on with the Pods that replace them.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from lowtide_dispatcher.kube.objects import Pod, RunJob
from lowtide_dispatcher.kube.runs.history import history_of, needs_history, why_held
from lowtide_dispatcher.kube.runs.parts import RunObjects
from lowtide_dispatcher.kube.runs.status import Patience, sight
from lowtide_dispatcher.sightings import Sighting


def sight_command(objects: RunObjects, now: datetime, patience: Patience) -> Sighting | None:
    if not (job := objects.job) or not needs_history(objects):
        return sight(objects, now, patience)
    # A run that we stop keeps its room until every Pod has gone.
    pods = [pod for pod in objects.pods if objects.stopped or not _is_displaced(pod, job, now)]
    if not (seen := sight(replace(objects, pods=pods), now, patience)) or seen.progress == "ordered":
        return seen
    history = history_of(objects, now)
    if seen.progress == "created" and not objects.stopped:
        seen = replace(seen, message=seen.message or why_held(job, history))
    if history.paused_at or history.resumed_at:
        progress = "running" if seen.progress == "created" else seen.progress
        seen = replace(seen, progress=progress, started_at=history.started_at)
    is_deleted = bool(job.metadata.deletion_timestamp)
    return replace(seen, paused_at=history.paused_at, resumed_at=history.resumed_at, is_deleted=is_deleted)


def _is_displaced(pod: Pod, job: RunJob, now: datetime) -> bool:
    """Whether a suspension deleted it, so that its exit says nothing of the work."""
    if not (gone_by := pod.metadata.deletion_timestamp) or pod.eviction:
        return False
    deleted_at = gone_by - timedelta(seconds=pod.grace_seconds or 0)
    return job.is_held or deleted_at <= job.let_go_at(now)
