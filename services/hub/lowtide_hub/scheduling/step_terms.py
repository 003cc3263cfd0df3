"""What a pipeline's waiting steps would emit at each time, and how much room they take."""

import math
from collections.abc import Callable, Mapping
from functools import cache, partial

import numpy as np

from lowtide.carbon import UNKNOWN_INTENSITY, Series
from lowtide.resources import RESOURCE_UNITS, TOLERANCE, Resources
from lowtide.sites import Candidate, Site, compare_sites, kilowatt_hours
from lowtide_hub.pipelines.delays import Floats
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.queued_jobs import JobClass, QueuedJob

_FOR_EVER = 1e10


class StepPrices:
    """For one look at the fleet. Like steps share the work."""

    def __init__(self, fleet: FleetState) -> None:
        self._fleet = fleet
        self._sums = cache(lambda zone: _running_sums(fleet.carbon[zone]))
        self._watts = cache(self._watts_on_sites)
        self.load = cache(self._load)

    def grams_from(self, job: QueuedJob) -> Callable[[Floats], Floats] | None:
        """On the cleanest of its clusters at each start. None if it does not wait for a cleaner hour."""
        terms = job.terms
        if terms.hurried or terms.is_moving or not terms.deadline:
            return None
        watts = self._watts(job.job_class, terms.home, terms.data_on)
        watts = [(site, drawn * terms.watts_ratio) for site, drawn in watts]
        return partial(self._grams, watts, terms.runtime_seconds) if watts else None

    def _grams(self, watts: list[tuple[Site, float]], seconds: float, starts: Floats) -> Floats:
        each = [kilowatt_hours(drawn, seconds) * self._means(site, starts, seconds) for site, drawn in watts]
        least: Floats = np.min(each, axis=0)
        return least

    def _means(self, site: Site, starts: Floats, seconds: float) -> Floats:
        if site.carbon_intensity is not None or site.zone not in self._fleet.carbon:
            return np.full(len(starts), _candidate(site, self._fleet.carbon).intensity)
        sums, seconds = self._sums(site.zone), max(1, seconds)
        means: Floats = (np.interp(starts + seconds, *sums) - np.interp(starts, *sums)) / seconds
        return means

    def _watts_on_sites(self, of: JobClass, home: str | None, data_on: str | None) -> list[tuple[Site, float]]:
        """Those that are compared on carbon. Only the engine knows whether data may move, so it is taken to stay."""
        clusters, usable = self._fleet.clusters, of.eligibility.usable
        names = [data_on] if data_on and data_on in usable else [name for name in usable if name in clusters]
        candidates = {x: _candidate(clusters[x].site, self._fleet.carbon) for x in clusters.keys() & {*names, home}}
        among = [candidates[name] for name in names if name in candidates]
        standings = compare_sites(among, of.demand, candidates.get(home or "")) if among else []
        return [(each.site, how.watts) for each, how in zip(among, standings, strict=True) if not how.is_unlike]

    def _load(self, of: JobClass, data_on: str | None) -> float:
        """One over how many such steps could run at once, on empty clusters and within the team's quota."""
        fleet, usable = self._fleet, of.eligibility.usable
        names = [name for name in ([data_on] if data_on in usable else usable) if name in fleet.clusters]
        count = sum(
            _how_many(of.demand, {x: fleet.clusters[name].capacity[x] for x in RESOURCE_UNITS}) for name in names
        )
        quota = fleet.teams[of.team].quota if of.team in fleet.teams else {}
        return 1 / max(1, min(count, _how_many(of.demand, quota)))


def _how_many(demand: Resources, limits: Mapping[str, float]) -> float:
    return min((most // (demand[x] * (1 - TOLERANCE)) for x, most in limits.items() if demand[x]), default=math.inf)


def _candidate(site: Site, carbon: Mapping[str, Series]) -> Candidate:
    if site.carbon_intensity is not None:
        return Candidate(site, site.carbon_intensity, is_marginal=False)
    if series := carbon.get(site.zone):
        return Candidate(site, sum(series.values) / len(series.values), series.kind.is_marginal)
    return Candidate(site, UNKNOWN_INTENSITY, is_marginal=None)


def _running_sums(series: Series) -> tuple[Floats, Floats]:
    """Moments, and the intensity summed over time until each. Time outside the series counts as its dirtiest."""
    edges = series.start.timestamp() + np.arange(len(series.values) + 1.0) * series.step_seconds
    sums, outside = np.cumsum([0, *series.values]) * series.step_seconds, max(series.values) * _FOR_EVER
    return np.r_[edges[0] - _FOR_EVER, edges, edges[-1] + _FOR_EVER], np.r_[-outside, sums, sums[-1] + outside]
