"""The hub's jobs and clusters in the decision engine's terms, and its proposals in the hub's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.messages.planning import Alternative, Offer, Proposal, TeamTerms, WaitingJob, hold
from lowtide.resources import Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.baselines import baseline_start
from lowtide_hub.jobs.eligibility import Eligibility
from lowtide_hub.jobs.kinds import AsWorkload
from lowtide_hub.jobs.model import Job, Plan
from lowtide_hub.scheduling.maintenance import before_maintenance, windows_on
from lowtide_hub.scheduling.room import by_cluster, expected_end, holds_on, quota_taken, spans_held
from lowtide_hub.teams.shares import TeamState, faded

MOST_RULED_OUT = 10


def offer_of(cluster: Cluster, live_there: Iterable[Job], now: datetime) -> Offer:
    holds = holds_on(cluster, live_there, now)
    return Offer(
        site=cluster.site,
        capacity=cluster.capacity,
        holds=holds,
        gpu_sites=cluster.gpu_sites,
        reserved=cluster.reserved,
        maintenance=cluster.spec.maintenance,
    )


def team_terms(
    state: TeamState, its_live: Sequence[Job], clusters: Mapping[str, Cluster], now: datetime, delay: float = 0
) -> TeamTerms:
    """What its runs will still use fades as past use does, so that one long run does not cost it a day of turns."""
    to_come = (faded(Resources(), now, expected_end(job, now), job.spec.demand) for job in its_live)
    limited = its_live if state.quota else ()
    holds = tuple(
        hold(quota_taken(job, clusters), *span, state.quota) for job in limited for span in spans_held(job, now)
    )
    used = Resources.total((state.recent, *to_come))
    return TeamTerms(weight=state.weight, used=used, delay=delay, quota=dict(state.quota), holds=holds)


def offers(clusters: Mapping[str, Cluster], live: Iterable[Job], now: datetime) -> tuple[Offer, ...]:
    there = by_cluster(live)
    return tuple(offer_of(cluster, there[name], now) for name, cluster in clusters.items())


def waiting_job(job: Job, demand: Resources, found: Eligibility, number: int = 0) -> WaitingJob:
    """`number` orders the jobs that were submitted together."""
    spec, is_under_way = job.spec, bool(job.move or job.resumes_at)
    return WaitingJob(
        job_id=job.id,
        demand=demand,
        watts_ratio=job.watts_ratio,
        runtime_seconds=job.runtime.total_seconds(),
        not_before=None if job.hurried else job.resumes_at or spec.not_before,
        deadline=job.deadline,
        checkpoint_seconds=spec.grace.total_seconds() if spec.pausable and job.may_pause else 0,
        margin_seconds=job.runtime_margin.total_seconds() if job.deadline else 0,
        overrun_seconds=job.overrun_margin.total_seconds(),
        hurried=job.hurried,
        is_moving=is_under_way,
        priority=spec.priority,
        arrival=(job.submitted_at.timestamp(), number),
        requeued_at=job.waiting_since.timestamp() if job.attempts or job.step or job.retried_at else 0,
        clusters=found.usable,
        gpu_choices=found.gpu_choices,
        home=job.home,
        baselines=_baselines(job, found.usable),
        baseline_at=baseline_start(job).timestamp() if job.step and job.step.baseline_from else 0,
        data_on=job.data_on,
        data_gb=spec.data_gb,
        team=None if is_under_way else spec.team,  # between two parts it is running work, which no budget holds
    )


def _baselines(job: Job, usable: tuple[str, ...]) -> tuple[str, ...]:
    """The clusters that could have started it, where `WaitingJob` does not say that already."""
    homes = job.homes
    if not homes or job.spec.is_adopted or (homes.stated in homes.open if homes.stated else homes.open == usable):
        return ()
    return (*filter(None, [homes.stated]), *(name for name in homes.open if name in usable))


def waiting_on(job: Job, found: Eligibility, clusters: Mapping[str, Cluster]) -> WaitingJob:
    """`waiting_job`, with time allowed for a Node to come, and for maintenance."""
    terms = before_maintenance(waiting_job(job, job.spec.demand, found), windows_on(found.usable, clusters))
    return allowing_for(startup_of(job, found, clusters), terms, job.waiting_since)


def startup_of(job: Job, found: Eligibility, clusters: Mapping[str, Cluster]) -> timedelta:
    """How long it may take to start once its gate is open: for a Node to come, and in Kueue's queue."""
    startups = (clusters[name].startup(job.spec.placement) for name in found.usable if clusters[name].spec.pools)
    queue = job.spec.runs_as.terms.queue if isinstance(job.spec.runs_as, AsWorkload) else ""
    waits = (state.wait_seconds for name in found.usable if queue and (state := clusters[name].queues.get(queue)))
    return max(startups, default=timedelta()) + timedelta(seconds=max(waits, default=0))


def allowing_for(startup: timedelta, job: WaitingJob, waiting_since: datetime) -> WaitingJob:
    """Plan it to end early by as long as it may take to start, as far as its slack allows."""
    if not startup or not job.deadline:
        return job
    soonest_end = max(waiting_since, job.not_before or waiting_since) + timedelta(seconds=job.runtime_seconds)
    return replace(job, deadline=job.deadline - min(startup, max(timedelta(), job.deadline - soonest_end)))


def plan_from(proposal: Proposal, found: Eligibility, now: datetime, *, is_hurried: bool) -> Plan:
    """The engine's proposal, with the clusters that the hub ruled out."""
    ruled_out = () if proposal.is_brief else tuple(found.ruled_out.items())[:MOST_RULED_OUT]
    return Plan(
        place=proposal.place,
        made_at=now,
        estimated_co2_g=proposal.estimated_co2_g,
        is_late=proposal.is_late,
        reason=("Asked to start now. " if is_hurried else "") + f"{proposal.reason}.",
        alternatives=(*proposal.alternatives, *(Alternative(cluster=name, reason=why) for name, why in ruled_out)),
        is_brief=proposal.is_brief,
        parts=proposal.parts,
    )
