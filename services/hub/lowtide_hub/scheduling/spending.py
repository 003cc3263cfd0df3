"""Keeps a job that starts with no plan, or preempts others, within the carbon price, as far as the hub alone can tell.

It knows list prices and each zone's last intensity. Only the engine knows what electricity costs.
"""

import math
from collections.abc import Sequence

from lowtide.carbon_price import (
    baseline_clusters,
    cleanest_of,
    costed_beside,
    egress_cost,
    is_worth,
    loss,
    priced_part,
)
from lowtide.prices import spot_cost
from lowtide.sites import Candidate, Site, kilowatt_hours
from lowtide_hub.scheduling.choices import FleetState, Option, candidate_of
from lowtide_hub.scheduling.queued_jobs import QueuedJob
from lowtide_hub.scheduling.timing import GateMode, GateRules, has_come, no_delay_from


def within_carbon_price(
    job: QueuedJob, among: list[Option], fleet: FleetState, mode: GateMode, rules: GateRules
) -> list[Option]:
    """Those that are worth their cost, in their order. The rest follow, the least dear first, if it cannot wait."""
    terms = job.terms
    if terms.is_moving or not among or (len(among) == 1 and among[0].is_plan_of(job)):
        return among
    is_plan_due = job.place and job.place.start - rules.slot <= fleet.now
    worth, dear = [], []
    for option, lost in zip(among, losses(job, among, fleet, rules), strict=True):
        if not lost or (is_plan_due and option.is_plan_of(job)):
            worth.append(option)
        else:
            dear.append((lost, option))
    is_pressed = terms.hurried or mode.is_released or has_come(no_delay_from(job, rules), fleet.now)
    if not is_pressed and (worth or terms.deadline):
        return worth
    return worth + [option for _, option in sorted(dear, key=lambda each: each[0])]


def does_price_bind(fleet: FleetState, rules: GateRules) -> bool:
    return math.isfinite(rules.carbon_price) and any(each.spec.has_prices for each in fleet.clusters.values())


def losses(job: QueuedJob, among: Sequence[Option], fleet: FleetState, rules: GateRules) -> list[float]:
    """What each costs beyond the worth of its saving: 0 within the carbon price, and infinity if that is unknown."""
    names = [name for name in baseline_clusters(job.terms) if name in fleet.clusters]
    homes = [candidate_of(fleet.clusters[name].site, fleet) for name in names or job.job_class.eligibility.usable]
    home = homes[cleanest_of(homes, job.terms.demand)]

    def loss_on(site: Site) -> float:
        extra, saved_g = _extra_cost(job, site, home.site, fleet), _saved_g(job, site, home, fleet)
        if is_worth(extra, saved_g, rules.carbon_price):
            return 0
        return math.inf if math.isnan(extra) else loss(extra, 0 if math.isnan(saved_g) else saved_g, rules.carbon_price)

    return [loss_on(each.site) for each in among]


def _extra_cost(job: QueuedJob, site: Site, home: Site, fleet: FleetState) -> float:
    """NaN is unknown."""
    terms, hours = job.terms, job.runtime.total_seconds() / 3600
    origin = fleet.clusters[terms.data_on].site if terms.data_on and terms.data_on in fleet.clusters else None
    if site.cluster == home.cluster:
        return 0
    clusters = fleet.clusters[site.cluster].site, home
    demand, has_prices = priced_part(terms.demand, *clusters), any(x and x.prices for x in (*clusters, origin))
    egress = egress_cost(origin, site, terms.data_gb) if has_prices else 0
    types = [name for name, clusters in job.job_class.eligibility.gpu_choices if home.cluster in clusters]
    home = fleet.clusters[home.cluster].site_for(site.gpu_type if site.gpu_type in types else next(iter(types), None))
    if not site.prices and not home.prices:
        return egress
    there, before = (spot_cost(each.prices, demand, hours, 0, None) for each in (site, costed_beside(home, site)))
    if there is None or before is None:
        return math.nan
    return 0 if math.isclose(there + egress, before) else there + egress - before


def _saved_g(job: QueuedJob, site: Site, home: Candidate, fleet: FleetState) -> float:
    """NaN is unknown, as for a job that leaves its data: only the engine knows what that emits."""
    there, demand = candidate_of(site, fleet), job.terms.demand
    if (
        home.is_marginal is None
        or home.is_marginal != there.is_marginal
        or job.terms.data_on not in (None, site.cluster)
    ):
        return math.nan
    rate = home.site.on_gpus_of(site).watts_beside(site, demand) * home.intensity - site.watts(demand) * there.intensity
    return kilowatt_hours(rate * job.terms.watts_ratio, job.runtime.total_seconds())
