"""Where a job could really have run without Lowtide."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.eligibility import emptied_for, is_suited
from lowtide_hub.jobs.gpu_types import types_on
from lowtide_hub.jobs.model import Job
from lowtide_hub.jobs.receipt import Baseline, Homes

_UNKNOWN = Baseline(sites=(), assumed=True)


def homes_among(clusters: Iterable[Cluster], home: str | None, now: datetime) -> Homes:
    """`clusters` are those that the job may use and fits, and `home` is one that can run it."""
    reachable = [each for each in clusters if not each.trouble(now)]
    return Homes(
        stated=home,
        open=tuple(each.name for each in reachable if not each.spec.cordoned),
        closed=tuple(each.name for each in reachable if each.spec.cordoned),
    )


def outside_maintenance(homes: Homes, clusters: Mapping[str, Cluster], start: datetime, runtime: timedelta) -> Homes:
    """Without the clusters on which a run from then would have met a maintenance window."""
    if not (met := [name for name in homes.open if clusters[name].why_not_for(runtime, start)]):
        return homes
    return replace(homes, open=tuple(name for name in homes.open if name not in met), closed=(*homes.closed, *met))


def baseline_start(job: Job) -> datetime:
    """When it would have started without Lowtide, where the steps before it would have started at once too."""
    return max(filter(None, (job.submitted_at, job.spec.not_before, job.step.baseline_from if job.step else None)))


def baseline_for(job: Job, clusters: Mapping[str, Cluster], now: datetime) -> Baseline:
    """The job's home, or else every cluster that could have started it. A home that could not is one among those.

    The sites are taken as they are now, like the run's, so that editing a cluster while it waits invents no saving.
    """
    homes, start = job.homes or _homes_now(job, clusters, now), baseline_start(job)
    baseline = _as_submitted(job, homes, clusters)
    if start <= job.submitted_at:
        return baseline
    return after_closures(baseline, job.model_copy(update={"homes": homes}), clusters, start, start + job.whole_runtime)


def after_closures(
    baseline: Baseline, job: Job, clusters: Mapping[str, Cluster], start: datetime, end: datetime
) -> Baseline:
    """A baseline from `start` to `end`, in view of the windows and drains that have come or gone since admission.

    It only ever gains sites, of which the cleanest counts, so no closure can raise a saving. With no site left open,
    there is no baseline.
    """
    names = [site.cluster for site in baseline.sites]
    homes = job.homes or Homes(open=tuple(names))
    is_judged = start <= job.submitted_at and not job.spec.is_task  # a task is admitted only as it is launched

    def was_closed(name: str) -> bool:
        if not (cluster := clusters.get(name)):
            return name in homes.closed
        minds_cordons = name in homes.closed or not (is_judged or job.spec.is_adopted)
        is_cordoned = minds_cordons and cluster.closures.was_cordoned(cluster.spec, start)
        return is_cordoned or cluster.closures.had_maintenance(cluster.spec, start, end)

    if job.spec.is_adopted and (own := clusters.get(baseline.home or "")):
        return _UNKNOWN if own.closures.had_maintenance(own.spec, start, end) else baseline
    if not names or (baseline.home in homes.open and not was_closed(names[0])):
        return baseline
    reopened = [name for name in homes.closed if not was_closed(name)]
    if not reopened and not any(map(was_closed, names)):
        return baseline
    others = [name for name in (*homes.open, *reopened) if name not in names]
    if any(name not in clusters for name in others):
        return _UNKNOWN
    more = _baseline_on((clusters[x] for x in others if is_suited(job, clusters[x])), job, assumed=True)
    sites = (*baseline.sites, *more.sites)
    if all(was_closed(site.cluster) for site in sites if site.cluster in (*homes.open, *reopened)):
        return _UNKNOWN
    return Baseline(sites=sites, assumed=baseline.assumed, gpu_sites=(*baseline.gpu_sites, *more.gpu_sites))


def _as_submitted(job: Job, homes: Homes, clusters: Mapping[str, Cluster]) -> Baseline:
    home = clusters.get(homes.stated or "")
    if home and (job.spec.is_adopted or (home.name in homes.open and is_suited(job, home))):
        return _baseline_on([home], job, assumed=False)
    if any(name not in clusters for name in homes.open):
        return _UNKNOWN  # the one that was removed may have been the cleanest
    others = [clusters[name] for name in homes.open if is_suited(job, clusters[name])]
    if home and others:
        return _baseline_on([home, *others], job, assumed=False)
    return _baseline_on(others, job, assumed=True)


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
    return homes if job.step else outside_maintenance(homes, clusters, job.earliest_start, job.whole_runtime)
