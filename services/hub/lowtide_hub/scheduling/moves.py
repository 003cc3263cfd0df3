"""Whether a running job should be stopped, and resumed on another cluster."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from lowtide.figures import plain
from lowtide.messages.planning import Offer, Proposal, QuoteJob, WaitingJob, counted_in
from lowtide.resources import RESOURCE_UNITS, TOLERANCE, Resources
from lowtide.values import LARGEST_AMOUNT
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.eligibility import sound_clusters
from lowtide_hub.jobs.gpu_types import types_on
from lowtide_hub.jobs.model import Job, Plan, State
from lowtide_hub.scheduling.engine_terms import offers
from lowtide_hub.scheduling.room import by_cluster, rest_of
from lowtide_hub.scheduling.timing import GateRules

MOST_MOVES = 10


def as_if_moved(job: Job, clusters: Mapping[str, Cluster], now: datetime, rules: GateRules) -> WaitingJob | None:
    """The rest of the job, as one that starts now and whose data lies where it runs. None if it may not move."""
    attempt = job.live_attempt
    if job.state is not State.RUNNING or not job.spec.migratable or not attempt or attempt.is_paused:
        return None
    here, ran = attempt.site.cluster, attempt.run_time(now)
    left, pause = job.runtime - ran, timedelta(seconds=job.spec.checkpoint_seconds)
    if here not in clusters or clusters[here].trouble(now):
        return None  # nobody could confirm that it had stopped
    stops = [each for each in job.attempts if each.moved]
    if ran < rules.slot or left <= max(rules.slot, pause):
        return None
    if sum(not each.sat_out for each in stops) >= MOST_MOVES or not all(each.checkpointed for each in stops):
        return None
    if job.deadline and now + pause + left + rules.margin + job.runtime_margin > job.deadline:
        return None
    if not (targets := [name for name in _targets(job, clusters, now) if name != here]):
        return None
    is_typed = job.spec.demand.gpu and any(clusters[name].gpu_types for name in (here, *targets))
    return WaitingJob(
        job_id=job.id,
        demand=job.spec.demand,
        watts_ratio=job.watts_ratio,
        runtime_seconds=left.total_seconds(),
        overrun_seconds=(pause + job.overrun_margin + rules.margin).total_seconds(),
        clusters=(here, *targets),
        gpu_choices=((attempt.site.gpu_type, (here, *targets)),) if is_typed else (),
        home=here,
        data_on=here,
        data_gb=job.spec.data_gb,
    )


def _targets(job: Job, clusters: Mapping[str, Cluster], now: datetime) -> list[str]:
    """A job moves only to its own type of GPU, since its runtime on another is not known."""
    site = job.attempts[-1].site
    found = [name for name in sound_clusters(job, clusters, now) if site.gpu_type in types_on(job, clusters[name])]
    if not job.spec.demand.gpu or not (here := clusters.get(site.cluster)):
        return found
    is_special = site.gpu_type in here.special_gpus  # GPUs of no type may still differ in their vendor
    return [name for name in found if (site.gpu_type in clusters[name].special_gpus) == is_special]


def question_for(
    job: Job, rest: WaitingJob, clusters: Mapping[str, Cluster], live: Iterable[Job], now: datetime
) -> QuoteJob:
    """Staying always has room, whatever is planned there, or the engine would name a dirtier cluster that has."""
    endless = Resources.of(dict.fromkeys(RESOURCE_UNITS, LARGEST_AMOUNT))
    site = job.attempts[-1].site
    cluster, gpu_type = clusters[site.cluster], site.gpu_type
    gpu_sites = {gpu_type: cluster.site_for(gpu_type)} if gpu_type else {}
    here = Offer(site=cluster.site, capacity=endless.with_gpu_type(gpu_type), gpu_sites=gpu_sites)
    elsewhere = offers({name: clusters[name] for name in rest.clusters if name != job.cluster}, live, now)
    return QuoteJob(now=now, offers=(here, *elsewhere), job=rest)


def can_take(target: Cluster, job: Job, live: Iterable[Job], now: datetime) -> bool:
    capacity, needed = target.capacity, job.held_demand
    taken = Resources.total(each.held_demand for each in by_cluster(live)[target.name])
    lacks = (name for name in counted_in(capacity) if needed[name] > max(0, capacity[name] - taken[name]) + TOLERANCE)
    length = job.spec.grace + rest_of(job, now) + job.overrun_margin
    return not any(lacks) and not target.why_not_for(length, now) and bool(_targets(job, {target.name: target}, now))


def move_in(proposal: Proposal, job: Job, now: datetime) -> Plan | None:
    """The engine counts the penalty and the transfer, so it names another cluster only if the saving beats them."""
    place = proposal.place
    if not place or place.cluster == job.cluster or place.start > now:
        return None
    staying_g = next((each.co2_g for each in proposal.alternatives if each.cluster == job.cluster), None)
    rest_g = plain(proposal.estimated_co2_g or 0, 4)
    against = "" if staying_g is None else f", against {plain(staying_g, 4)} g on {job.cluster}"
    return Plan(
        place=place,
        made_at=now,
        estimated_co2_g=proposal.estimated_co2_g,
        reason=f"Moves to {place.cluster}, where the rest will emit about {rest_g} g{against}.",
        alternatives=proposal.alternatives,
    )
