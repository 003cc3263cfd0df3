"""The least that the jobs could have emitted, had every arrival and all carbon been known from the start."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import chain, groupby, permutations

from lowtide.resources import Resources
from lowtide_cli.replay.grids import as_settled
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.placement.fleet.rules import Rules
from lowtide_decision_engine.placement.fleet.slotting import empty_fleet
from lowtide_decision_engine.placement.fleet.solving import Subproblem
from lowtide_decision_engine.placement.planner.search.anytime import repeatable_search
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.eligibility import eligibility
from lowtide_hub.jobs.model import Job
from lowtide_hub.scheduling.engine_terms import offers, waiting_on

BATCH = timedelta(days=8)
"""Each batch of arrivals is bounded as if it had the fleet to itself, which can only lower the sum."""
MOST_SLOTS = 20_000
WORK_SECONDS_PER_JOB, LEAST_WORK_SECONDS = 0.001, 0.5


def why_no_bound(arrivals: Sequence[Job], clusters: Mapping[str, Cluster], actual: Mapping[str, Curve]) -> str:
    """Why one sum over all the places that the jobs could take would rest on a guess or on unlike values, if so."""
    if any(job.spec.pausable for job in arrivals):
        return "some jobs may pause"
    usable = [each for each in clusters.values() if not each.spec.cordoned]
    zones = [each.spec.followed_zone for each in clusters.values()]
    if len({bool(zone and actual[zone].kind.is_marginal) for zone in zones}) > 1:
        return "marginal and average values cannot be added up"
    start, end = arrivals[0].submitted_at, max(job.spec.deadline or job.submitted_at for job in arrivals)
    if unknown := [zone for zone, curve in actual.items() if as_settled(curve, zone, start, end).is_filled(start, end)]:
        return f"some of the carbon of {', '.join(unknown)} before the last deadline is unknown"
    choices = [eligibility(job, clusters, start).gpu_choices for job in arrivals if job.spec.demand.gpu]
    if any(len(each) > 1 for each in choices):
        return "some jobs may have more than one type of GPU"
    gpu_types = dict.fromkeys((None, *(gpu_type for each in choices for gpu_type, _ in each)))
    demands = {Resources(cpu=1, gpu=min(1, job.spec.demand.gpu)) for job in arrivals}
    sites = ([each.site_for(name) for each in usable if not name or name in each.gpu_types] for name in gpu_types)
    for one, other in chain.from_iterable(permutations(each, 2) for each in sites):
        if any(one.watts_beside(other, demand) != one.watts(demand) for demand in demands):
            return f"the watts of {one.cluster} and {other.cluster} differ, and some are assumed or of unnamed GPUs"
    return ""


def hindsight_bound_g(
    arrivals: Sequence[Job], clusters: Mapping[str, Cluster], actual: Mapping[str, Curve], rules: Rules
) -> float | None:
    """None if no plan was found that keeps every deadline, or if they lie too far ahead. `arrivals` are in order."""
    total_g = 0.0
    for _, batch in groupby(arrivals, key=lambda job: (job.submitted_at - arrivals[0].submitted_at) // BATCH):
        if (bound_g := _bound_g(list(batch), clusters, actual, rules)) is None:
            return None
        total_g += bound_g
    return total_g


def _bound_g(
    jobs: Sequence[Job], clusters: Mapping[str, Cluster], actual: Mapping[str, Curve], rules: Rules
) -> float | None:
    now = jobs[0].submitted_at
    slots = math.ceil((max(job.spec.deadline or now for job in jobs) - now) / rules.slot) + 1
    if slots > MOST_SLOTS or any(job.is_late(job.submitted_at) for job in jobs):
        return None
    known = [replace(waiting_on(j, eligibility(j, clusters, now), clusters), not_before=j.submitted_at) for j in jobs]
    unhindered = replace(rules, margin=timedelta(), wait_percent_per_hour=0, horizon_slots=slots)
    fleet = empty_fleet(now, offers(clusters, (), now), actual, unhindered)
    model = Subproblem(fleet, known, fleet.model.capacity, {}).slotted().model
    found = repeatable_search(model, max(LEAST_WORK_SECONDS, WORK_SECONDS_PER_JOB * len(jobs)))
    return None if found.draft.unplaced else found.lower_bound_g
