"""Where a job could really have run without Lowtide."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.eligibility import emptied_for, is_suited
from lowtide_hub.jobs.gpu_types import types_on
from lowtide_hub.jobs.model import Job
from lowtide_hub.jobs.receipt import Baseline, Homes


def homes_among(clusters: Iterable[Cluster], home: str | None, now: datetime) -> Homes:
    """`clusters` are those that the job may use and fits, and `home` is one that can run it."""
    return Homes(stated=home, open=tuple(each.name for each in clusters if not each.why_closed(now)))


def outside_maintenance(homes: Homes, clusters: Mapping[str, Cluster], start: datetime, runtime: timedelta) -> Homes:
    """Without the clusters on which a run from then would have met a maintenance window."""
    kept = tuple(name for name in homes.open if not clusters[name].why_not_for(runtime, start))
    return homes if kept == homes.open else Homes(stated=homes.stated, open=kept)


def baseline_start(job: Job) -> datetime:
    """When it would have started without Lowtide, where the steps before it would have started at once too."""
    return max(filter(None, (job.submitted_at, job.spec.not_before, job.step.baseline_from if job.step else None)))


def baseline_for(job: Job, clusters: Mapping[str, Cluster], now: datetime) -> Baseline:
    """The job's home, or else every cluster that could have started it. A home that could not is one among those.

    The sites are taken as they are now, like the run's, so that editing a cluster while it waits invents no saving.
    """
    homes = _at_a_later_start(job.homes or _homes_now(job, clusters, now), job, clusters)
    home = clusters.get(homes.stated or "")
    if home and (job.spec.is_adopted or (home.name in homes.open and is_suited(job, home))):
        return _baseline_on([home], job, assumed=False)
    if any(name not in clusters for name in homes.open):
        return Baseline(sites=(), assumed=True)  # the one that was removed may have been the cleanest
    others = [clusters[name] for name in homes.open if is_suited(job, clusters[name])]
    if home and others:
        return _baseline_on([home, *others], job, assumed=False)
    return _baseline_on(others, job, assumed=True)


def _at_a_later_start(homes: Homes, job: Job, clusters: Mapping[str, Cluster]) -> Homes:
    """Without the clusters that have closed for the time at which its baseline starts, if that is after submission.

    A cordon has no known start. So it rules out only the home, which then counts if it is the cleanest.
    """
    if (start := baseline_start(job)) <= job.submitted_at or any(name not in clusters for name in homes.open):
        return homes
    clear = outside_maintenance(homes, clusters, start, job.whole_runtime).open
    return replace(homes, open=tuple(x for x in clear if x != homes.stated or not clusters[x].spec.cordoned))


def _baseline_on(clusters: Iterable[Cluster], job: Job, *, assumed: bool) -> Baseline:
    sites, gpu_sites = [], []
    for cluster in clusters:
        is_typed = job.spec.demand.gpu and cluster.gpu_types
        names = (types_on(job, emptied_for(job, cluster)) or cluster.gpu_types) if is_typed else [None]
        first, *others = map(cluster.site_for, names)
        sites.append(first)
        gpu_sites += others
    return Baseline(sites=tuple(sites), assumed=assumed, gpu_sites=tuple(gpu_sites))


def _homes_now(job: Job, clusters: Mapping[str, Cluster], now: datetime) -> Homes:
    spec = job.spec
    able = {name: each for name, each in clusters.items() if spec.may_use(each) and spec.demand.fits(each.declared)}
    homes = homes_among(able.values(), spec.home_cluster if spec.home_cluster in able else None, now)
    clear = outside_maintenance(homes, clusters, job.earliest_start, job.whole_runtime)
    return clear if clear.open and not job.step else homes
