"""Which of a job's clusters can be compared on carbon, at what watts, and what its move to each costs."""

from collections.abc import Hashable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from lowtide.messages.planning import GpuChoice, Offer, WaitingJob
from lowtide.sites import Candidate, compare_sites, kilowatt_hours
from lowtide_decision_engine.carbon.curve import NO_SOURCE, Curve
from lowtide_decision_engine.placement.fleet.rules import Rules
from lowtide_decision_engine.placement.planner.model import Floats


class Comparison(NamedTuple):
    """By region."""

    kwh_per_slot: Floats
    migration_g: Floats
    """Infinite where it may not run."""
    migration_among_alike_g: Floats
    """Infinite also where carbon is marginal and the job's own is average, or the other way round."""


class Comparisons:
    """Like jobs share an answer."""

    def __init__(self, offers: Sequence[Offer], curves: Sequence[Curve], intensity: Floats, rules: Rules) -> None:
        self._offers, self._rules = offers, rules
        self._candidates = [
            Candidate(offer.site, usual, None if curve.source == NO_SOURCE else curve.kind.is_marginal)
            for offer, curve, usual in zip(offers, curves, intensity.mean(axis=1).tolist(), strict=True)
        ]
        self._found: dict[Hashable, Comparison] = {}

    def of(self, job: WaitingJob, choice: GpuChoice) -> Comparison:
        """On one type of GPU."""
        likeness = job.demand.cpu, job.demand.gpu, job.home, choice, job.data_on, job.data_on and job.data_gb
        if likeness not in self._found:
            self._found[likeness] = self._compare(job, *choice)
        found = self._found[likeness]
        return found if job.watts_ratio == 1 else found._replace(kwh_per_slot=found.kwh_per_slot * job.watts_ratio)

    def _compare(self, job: WaitingJob, gpu_type: str | None, clusters: tuple[str, ...]) -> Comparison:
        sites = [offer.site_for(gpu_type) for offer in self._offers]
        candidates = [each._replace(site=site) for each, site in zip(self._candidates, sites, strict=True)]
        names, cost_g = [site.cluster for site in sites], self._rules.migration.cost_g
        moves = np.array([cost_g(job.data_on, name, job.data_gb) if name in clusters else np.inf for name in names])
        is_usable, home = np.isfinite(moves), candidates[names.index(job.home)] if job.home in names else None
        standings = compare_sites(list(compress(candidates, is_usable)), job.demand, home)
        watts, is_unlike = np.zeros(len(names)), np.zeros_like(is_usable)
        watts[~is_usable] = [site.watts(job.demand) for site in compress(sites, ~is_usable)]
        watts[is_usable] = [each.watts for each in standings]
        is_unlike[is_usable] = [each.is_unlike for each in standings]
        kwh_per_slot = watts * kilowatt_hours(1, self._rules.slot.total_seconds())
        return Comparison(kwh_per_slot, moves.astype(np.float64), np.where(is_unlike, np.inf, moves))
