"""What clusters' maintenance windows mean for a waiting job's deadline."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from lowtide.maintenance import Windows, last_clear_start
from lowtide.messages.planning import WaitingJob
from lowtide_hub.clusters.model import Cluster


def windows_on(names: tuple[str, ...], clusters: Mapping[str, Cluster]) -> dict[str, Windows]:
    """By each of those clusters. Empty if none of them has any."""
    found = {name: clusters[name].spec.maintenance for name in names}
    return found if any(found.values()) else {}


def windows_for(job: WaitingJob, windows: Mapping[str, Windows]) -> list[Windows]:
    """Those of each cluster that it can count on. Only the engine knows whether its data may move."""
    kept_on = (job.data_gb and job.data_on) or ""
    return [windows[kept_on]] if kept_on in windows else list(windows.values())


def before_maintenance(job: WaitingJob, windows: Mapping[str, Windows]) -> WaitingJob:
    """The job with the last end that windows leave it before its deadline, as its deadline.

    So all that hurries a job for its deadline hurries it for the window, with the engine or without.
    """
    if not (windows or job.maintenance_seconds) or not (deadline := job.own_deadline):
        return job
    latest = deadline - timedelta(seconds=job.runtime_seconds)
    starts = (last_clear_start(each, latest, job.longest_runtime) for each in windows_for(job, windows))
    lost = latest - max(starts, default=latest)
    return replace(job, deadline=deadline - lost, maintenance_seconds=lost.total_seconds())
