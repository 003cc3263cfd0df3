"""What each spot would cost a job beyond its baseline, and whether the carbon saved there is worth that."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowtide.carbon_price import (
    baseline_clusters,
    cleanest_of,
    costed_beside,
    egress_cost,
    is_worth,
    loss,
    priced_part,
)
from lowtide.messages.planning import Offer, WaitingJob
from lowtide.prices import spot_cost
from lowtide.resources import Resources
from lowtide.sites import Candidate, Site, kilowatt_hours
from lowtide_decision_engine.carbon.curve import NO_SOURCE, Curve
from lowtide_decision_engine.placement.fleet.rules import Rules
from lowtide_decision_engine.placement.planner.model import Floats, Grid, Spot
from lowtide_decision_engine.prices.curve import PriceCurve

UNKNOWN_LOSS = 1e30
"""More than any known cost, so that a spot of unknown price is a job's last resort."""
MOST_KEPT = 1000


@dataclass(frozen=True, eq=False)
class Spending:
    """The prices of a fleet in which some cluster has any. All sequences are by region."""

    offers: Sequence[Offer]
    curves: Sequence[Curve]
    prices: Sequence[PriceCurve | None]
    grid: Grid
    origin: datetime
    rules: Rules
    _limits: dict[Hashable, "Limit | None"] = field(default_factory=dict)

    def __reduce__(self) -> tuple[object, ...]:
        """For the solver's process, without the limits that another thread may be adding to."""
        return Spending, (self.offers, self.curves, self.prices, self.grid, self.origin, self.rules)

    def limit_for(
        self, job: WaitingJob, gpu_type: str | None, earliest: datetime, runtime: timedelta
    ) -> "Limit | None":
        """None if neither its baseline nor any of its clusters has prices. Like jobs share one."""
        since = job.baseline_at or max(job.arrival[0], job.not_before.timestamp() if job.not_before else 0)
        since, homes = min(since or math.inf, earliest.timestamp()), baseline_clusters(job)
        places = homes, job.clusters, gpu_type, job.gpu_choices, job.data_on, job.data_gb
        if (
            key := (job.demand, job.watts_ratio, runtime, since, earliest, bool(job.deadline), places)
        ) not in self._limits:
            if len(self._limits) >= MOST_KEPT:
                self._limits.clear()
            self._limits[key] = self._limit(job, gpu_type, datetime.fromtimestamp(since, UTC), earliest, runtime)
        return self._limits[key]

    def costs(self, region: int, site: Site, demand: Resources, starts: Floats, seconds: float, watts: float) -> Floats:
        """Of a run from each of these Unix times. NaN is unknown."""
        cost = spot_cost(site.prices, demand, seconds / 3600, kilowatt_hours(watts, seconds), price_mwh=1)
        if cost is not None and site.prices and site.prices.electricity:
            curve = self.prices[region]
            return cost * curve.means(starts, seconds).round(6) if curve else np.full(len(starts), np.nan)
        return np.full(len(starts), np.nan if cost is None else cost)

    def intensities(self, region: int, starts: Floats, seconds: float) -> Floats:
        """The mean of a run from each of these Unix times. NaN where some of it was filled in."""
        curve, slot_seconds = self.curves[region], self.rules.slot.total_seconds()
        begins, length = (starts - self.origin.timestamp()) / slot_seconds, max(seconds / slot_seconds, 1e-3)
        means = (self.grid.sum_until(begins + length, region) - self.grid.sum_until(begins, region)) / length
        first, last = (datetime.fromtimestamp(each, UTC) for each in (starts.min(), starts.max() + seconds))
        if not curve.unknown_share(first, last):
            return means
        return means + 0 * PriceCurve(curve.start, curve.step, curve.values).means(starts, seconds)

    def _limit(
        self, job: WaitingJob, gpu_type: str | None, since: datetime, earliest: datetime, runtime: timedelta
    ) -> "Limit | None":
        regions = {offer.site.cluster: region for region, offer in enumerate(self.offers)}
        usable = [regions[name] for name in job.clusters if name in regions]
        homes = [regions[name] for name in baseline_clusters(job) if name in regions] or usable
        offers = (self.offers[region] for region in (*usable, *homes))
        if not any(offer.has_prices if job.gpu_choices else offer.site.prices for offer in offers):
            return None
        candidates = [self._candidate(region, job, gpu_type, since, runtime) for region in homes]
        best = cleanest_of(candidates, job.demand) if len(homes) > 1 else 0
        (site, intensity, _), region = candidates[best], homes[best]
        is_filled = self.curves[region].unknown_share(since, since + runtime)
        baseline = Baseline(region, site, since, math.nan if is_filled else intensity)
        data_on = self.offers[regions[job.data_on]].site if job.data_on in regions else None
        return Limit(self, job, gpu_type, earliest, runtime.total_seconds(), baseline, usable, data_on)

    def _candidate(
        self, region: int, job: WaitingJob, gpu_type: str | None, since: datetime, runtime: timedelta
    ) -> Candidate:
        """On the job's type of GPU, or else on the first that it could have had there."""
        offer, curve = self.offers[region], self.curves[region]
        types = [name for name, clusters in job.gpu_choices if offer.site.cluster in clusters]
        site = offer.site_for(gpu_type if gpu_type in types or not types else types[0])
        is_marginal = None if curve.source == NO_SOURCE else curve.kind.is_marginal
        return Candidate(site, curve.mean(since, since + runtime), is_marginal)


class Baseline(NamedTuple):
    """Where and when the job would have run. It stays there as the job waits, as a receipt's does."""

    region: int
    site: Site
    start: datetime
    intensity: float
    """NaN if it was filled in."""


class Trade(NamedTuple):
    """By region and start, against the baseline. NaN is unknown."""

    extra_cost: Floats
    saved_g: Floats
    is_allowed: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Limit:
    """The carbon price, as it bears on one job on one type of GPU."""

    spending: Spending
    job: WaitingJob
    gpu_type: str | None
    earliest: datetime
    seconds: float
    baseline: Baseline
    regions: Sequence[int]
    data_on: Site | None
    _allowed: dict[range, NDArray[np.bool_]] = field(default_factory=dict)

    def allowed(self, slots: range) -> NDArray[np.bool_]:
        """By region and each of these slots to start in."""
        if slots not in self._allowed:
            self._allowed[slots] = self.trade(slots).is_allowed
        return self._allowed[slots]

    def allows(self, spot: Spot) -> bool:
        for slots, allowed in self._allowed.items():
            if spot.slot in slots:
                return bool(allowed[spot.region, spot.slot - slots.start])
        return bool(self.allowed(range(spot.slot, spot.slot + 1))[spot.region, 0])

    def losses(self, slots: range) -> Floats:
        """What each spot costs beyond the worth of its saving. Of unknown ones, the baseline's cluster is least."""
        extra_cost, saved_g, _ = self.trade(slots)
        losses: Floats = loss(extra_cost, np.nan_to_num(saved_g), self.spending.rules.carbon_price)
        is_elsewhere = np.arange(len(losses))[:, None] != self.baseline.region
        return np.where(np.isnan(losses), UNKNOWN_LOSS * (1 + is_elsewhere), losses)

    def trade(self, slots: range) -> Trade:
        spending, baseline, slot = self.spending, self.baseline, self.spending.rules.slot
        edges = spending.origin.timestamp() + slot.total_seconds() * np.arange(slots.start, slots.stop)
        starts = np.maximum(edges, self.earliest.timestamp())
        extra_cost, saved_g = np.full((2, len(spending.offers), len(slots)), np.nan)
        for region in self.regions if slots else ():
            site = spending.offers[region].site_for(self.gpu_type)
            watts = site.watts(self.job.demand) * self.job.watts_ratio
            baseline_watts = baseline.site.on_gpus_of(site).watts_beside(site, self.job.demand) * self.job.watts_ratio
            extra_cost[region] = self._extra_cost(region, site, starts, watts, baseline_watts)
            if spending.curves[region].kind.is_marginal == spending.curves[baseline.region].kind.is_marginal:
                rates = baseline_watts * baseline.intensity - watts * spending.intensities(region, starts, self.seconds)
                move_g = spending.rules.migration.cost_g(self.job.data_on, site.cluster, self.job.data_gb)
                saved_g[region] = kilowatt_hours(1, self.seconds) * rates - move_g if move_g < math.inf else np.nan
        is_allowed = is_worth(extra_cost, saved_g, spending.rules.carbon_price)
        if not self.job.deadline:  # it waits there only for room
            is_allowed[baseline.region] = True
        elif self.earliest - baseline.start < slot:  # the baseline itself, since a plan takes a moment to make
            is_allowed[baseline.region] |= starts == self.earliest.timestamp()
        return Trade(extra_cost, saved_g, is_allowed)

    def _extra_cost(self, region: int, site: Site, starts: Floats, watts: float, baseline_watts: float) -> Floats:
        """It is 0 where neither has prices, and at another hour of the same list prices, even if they lack one."""
        spending, baseline = self.spending, self.baseline
        clusters = spending.offers[region].site, spending.offers[baseline.region].site
        demand = priced_part(self.job.demand, *clusters)
        has_prices = any(each and each.prices for each in (*clusters, self.data_on))
        egress = egress_cost(self.data_on, site, self.job.data_gb) if has_prices else 0.0
        if not site.prices and not baseline.site.prices:
            return np.full(len(starts), egress)
        if region == baseline.region and site.prices and not site.prices.electricity:
            return np.zeros(len(starts))
        since = np.array([baseline.start.timestamp()])
        before = spending.costs(
            baseline.region, costed_beside(baseline.site, site), demand, since, self.seconds, baseline_watts
        )
        extra = spending.costs(region, site, demand, starts, self.seconds, watts) + egress - before
        return np.where(np.abs(extra) <= 1e-9 * np.abs(before), 0, extra)
