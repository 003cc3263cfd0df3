"""What becomes of a job that holds room which preempted jobs have yet to leave."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.lifecycle import Change, recall, take_kept_room
from lowtide_hub.jobs.model import Job

STOP_PATIENCE = timedelta(minutes=2)
"""A run that outlasts its grace by this much is stuck, as on a dead Node. Nothing waits for its room any more."""


def is_stuck(job: Job, now: datetime) -> bool:
    return bool(job.stops_by and now > job.stops_by + STOP_PATIENCE)


def follow_kept_room(live: Sequence[Job], clusters: Mapping[str, Cluster], now: datetime) -> list[Change]:
    """Let each such job start once the runs that it awaits are gone. If it cannot start there, it is planned again."""
    by_run, changes = {job.attempts[-1].run.run_id: job for job in live}, []
    for job in live:
        if not job.awaits_room:
            continue
        stopping, cluster = [by_run[run] for run in job.awaits if run in by_run], clusters.get(job.cluster or "")
        if why := _why_not_there(job, cluster, now) if cluster else "it was removed":
            changes.append(recall(job, why, now))
        elif any(is_stuck(each, now) for each in stopping):
            changes.append(recall(job, "a job that was to make room for it has not stopped", now))
        elif not stopping and job.earliest_start <= now:
            changes.append(take_kept_room(job, now))
    return changes


def _why_not_there(job: Job, cluster: Cluster, now: datetime) -> str:
    return cluster.why_closed(now) or cluster.why_not_for(job.longest_runtime, max(now, job.earliest_start))
