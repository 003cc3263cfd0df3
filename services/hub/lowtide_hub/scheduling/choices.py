"""The clusters and types of GPU on which a due job may start, best first, and which of them its team can afford."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from lowtide.budgets import Budget
from lowtide.carbon import UNKNOWN_INTENSITY, Series
from lowtide.resources import Resources
from lowtide.sites import Candidate, Site, compare_sites
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job
from lowtide_hub.scheduling.budgets import run_g
from lowtide_hub.scheduling.queued_jobs import QueuedJob
from lowtide_hub.teams.shares import TeamState


@dataclass(frozen=True)
class FleetState:
    """What gates are decided on."""

    now: datetime
    clusters: Mapping[str, Cluster]
    live: Sequence[Job]
    last_intensity: Mapping[str, float] = field(default_factory=dict)
    """By zone, for choosing a cluster without the engine."""
    marginal_zones: Collection[str] = ()
    """Those of `last_intensity` whose values are marginal."""
    budgets: Mapping[str, Budget] = field(default_factory=dict)
    """By team."""
    carbon: Mapping[str, Series] = field(default_factory=dict)
    """By zone, for pricing the runs that a budget must allow."""
    teams: Mapping[str, TeamState] = field(default_factory=dict)
    delays: Mapping[str, float] = field(default_factory=dict)
    """Of teams' turns, as `Leads` has them."""
    over_quota: Mapping[str, str] = field(default_factory=dict)
    """By id, why an adopted Job is one too many for its team's quota of jobs."""
    is_doubted: Callable[[QueuedJob], bool] = lambda _: False
    """Whether it must wait until its clusters have shown that they have not run it."""


class Option(NamedTuple):
    cluster: Cluster
    gpu_type: str | None
    demand: Resources
    """The job's, on that type."""

    @property
    def site(self) -> Site:
        return self.cluster.site_for(self.gpu_type)

    def is_plan_of(self, job: QueuedJob) -> bool:
        return bool(job.place and (job.place.cluster, job.place.gpu_type) == (self.cluster.name, self.gpu_type))


def choices(job: QueuedJob, fleet: FleetState, *, anywhere: bool) -> list[Option]:
    """What to try: its plan, and if it may start anywhere, each type of GPU on each reachable cluster."""
    gpu_choices, demand = job.job_class.eligibility.gpu_choices, job.terms.demand
    found = [
        Option(cluster, gpu_type, demand.with_gpu_type(gpu_type))
        for cluster in _clusters(job, fleet, anywhere=anywhere)
        for gpu_type, names in gpu_choices or [(None, (cluster.name,))]
        if cluster.name in names and (not gpu_type or gpu_type in cluster.capacity.gpu_types)
    ]
    planned = [each for each in found if each.is_plan_of(job)]
    return planned + [each for each in found if anywhere and not each.is_plan_of(job)]


def _clusters(job: QueuedJob, fleet: FleetState, *, anywhere: bool) -> list[Cluster]:
    """The planned one, then its own kind, cleanest as last heard."""
    usable, terms = job.job_class.eligibility.usable, job.terms
    planned = job.place.cluster if job.place else None
    if not anywhere:
        usable = (planned,) if planned and planned in usable else ()
    elif terms.data_on in usable or (terms.data_on and terms.data_gb):
        # Only the engine knows whether its data may move.
        usable = tuple(name for name in usable if name in (planned, terms.data_on))
    reachable = [fleet.clusters[name] for name in usable if not fleet.clusters[name].trouble(fleet.now)]
    if len(reachable) < 2:
        return reachable
    candidates, home = [candidate_of(each.site, fleet) for each in reachable], fleet.clusters.get(terms.home or "")
    standings = compare_sites(candidates, terms.demand, candidate_of(home.site, fleet) if home else None)
    ranks = {
        each.site.cluster: (standing.is_unlike, round(standing.watts * each.intensity, 9))
        for each, standing in zip(candidates, standings, strict=True)
    }
    return sorted(reachable, key=lambda cluster: (cluster.name != planned, ranks[cluster.name]))


def affordable(job: QueuedJob, among: list[Option], budget: Budget, fleet: FleetState) -> tuple[list[Option], str]:
    """The choices on which its team can afford to start it now, and why not the best of the others."""
    priced = [(each, start_g(job, each.site, fleet.now, fleet.carbon)) for each in among]
    if not (dear := [(each, grams) for each, grams in priced if not budget.allows(grams)]):
        return among, ""

    def is_marginal(option: Option) -> bool:
        return bool(candidate_of(option.site, fleet).is_marginal)

    within, (best, best_g) = [each for each, grams in priced if budget.allows(grams)], dear[0]
    if (own := is_marginal(among[0])) == is_marginal(best):  # to cross would be to choose on carbon
        within = [each for each in within if is_marginal(each) == own]
    return within, budget.why_not(best_g, best.cluster.name)


def start_g(job: QueuedJob, site: Site, now: datetime, carbon: Mapping[str, Series]) -> float:
    """What it would emit if it started there now."""
    is_planned = job.place and (job.place.cluster, job.place.gpu_type) == (site.cluster, site.gpu_type)
    watts = site.watts(job.terms.demand) * job.terms.watts_ratio
    return run_g(watts, site, now, now + job.runtime, carbon, job.planned_g if is_planned else None)


def candidate_of(site: Site, fleet: FleetState) -> Candidate:
    if site.carbon_intensity is not None:
        return Candidate(site, site.carbon_intensity, is_marginal=False)
    if site.zone not in fleet.last_intensity:
        return Candidate(site, UNKNOWN_INTENSITY, is_marginal=None)
    return Candidate(site, fleet.last_intensity[site.zone], site.zone in fleet.marginal_zones)
