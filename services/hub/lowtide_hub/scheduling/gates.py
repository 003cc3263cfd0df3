"""Which gates open now.

With a decision engine, gates follow its plan, and room is checked again against what really runs. Without one,
deadlines outrank carbon: jobs that have no usable plan start as room allows, earliest deadline first.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from lowtide.carbon import UNKNOWN_INTENSITY
from lowtide.messages.planning import Place
from lowtide.resources import shortfall
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job, Plan
from lowtide_hub.scheduling.eligibility import eligibility
from lowtide_hub.scheduling.room import Room, live_holds, planned_hold

SHORTEST_PLAN_WAIT, LONGEST_PLAN_WAIT = timedelta(seconds=2), timedelta(seconds=10)
"""A job whose margin is gone waits for a busy engine's first plan as long as it can afford to, within these."""
MOST_BOOKINGS = 16
"""How many blocked jobs get room kept for them, so that a stream of small jobs cannot starve a large one."""

_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class GateRules:
    margin: timedelta
    engine_patience: timedelta


@dataclass(frozen=True)
class Fleet:
    """The snapshot that gates are decided on."""

    now: datetime
    clusters: Mapping[str, Cluster]
    live: Sequence[Job]
    waiting: Sequence[Job]
    """Those that are due, or all of them while the engine is lost."""
    engine_lost_at: datetime | None = None
    last_intensity: Mapping[str, float] = field(default_factory=dict)
    """By zone, for choosing a cluster without the engine."""


@dataclass(frozen=True)
class OpenGate:
    job: Job
    cluster: Cluster
    plan: Plan


@dataclass(frozen=True)
class KeepClosed:
    """The job is due, but cannot start."""

    job: Job
    reason: str


def decide_gates(fleet: Fleet, rules: GateRules) -> list[OpenGate | KeepClosed]:
    now, holds = fleet.now, live_holds(fleet.live, fleet.now)
    rooms = {name: Room(each.capacity, holds.get(name, ()), now) for name, each in fleet.clusters.items()}
    decisions: list[OpenGate | KeepClosed] = []
    bookings = 0
    for job in sorted(fleet.waiting, key=_earliest_deadline_first):
        why_unplanned = _why_go_unplanned(job, fleet, rules)
        place = job.place
        if not why_unplanned and not (place and place.start <= now):
            if place and place.cluster in rooms:
                rooms[place.cluster].take(planned_hold(job, place.start))
            continue
        choices = _choices(job, fleet, anywhere=bool(why_unplanned))
        demand, runtime = job.spec.demand, job.spec.runtime
        if cluster := next((each for each in choices if rooms[each.name].has_room_now(demand, runtime)), None):
            rooms[cluster.name].take(planned_hold(job, now))
            decisions.append(OpenGate(job, cluster, _plan_followed(job, cluster, why_unplanned, fleet)))
            continue
        decisions.append(KeepClosed(job, _why_blocked(job, choices, rooms, fleet)))
        if choices and job.spec.deadline and bookings < MOST_BOOKINGS:
            start, name = min((rooms[each.name].earliest(demand, runtime), each.name) for each in choices)
            rooms[name].take(planned_hold(job, start))
            bookings += 1
    return decisions


def _earliest_deadline_first(job: Job) -> tuple[datetime, int, datetime]:
    return job.spec.deadline or _NEVER, -job.spec.priority, job.submitted_at


def _why_go_unplanned(job: Job, fleet: Fleet, rules: GateRules) -> str:
    """Why the job may start anywhere now, whatever its plan says; or nothing."""
    now, latest = fleet.now, job.latest_start
    if now < job.earliest_start:
        return ""
    is_pressed = latest is not None and now >= latest - rules.margin
    if not fleet.engine_lost_at:
        wait = min(LONGEST_PLAN_WAIT, max(SHORTEST_PLAN_WAIT, (latest or now) - job.waiting_since))
        has_waited = now >= job.waiting_since + wait
        return "No plan came in time for its deadline" if is_pressed and has_waited and not job.plan else ""
    patient_until = (
        job.place.start if job.place else max(job.waiting_since, fleet.engine_lost_at) + rules.engine_patience
    )
    may_go = is_pressed or job.hurried or latest is None or now >= patient_until
    return "The decision engine is not answering, so jobs start earliest deadline first" if may_go else ""


def _choices(job: Job, fleet: Fleet, *, anywhere: bool) -> list[Cluster]:
    """Reachable clusters to try, best first: the planned one, then the cleanest as last heard."""
    usable = eligibility(job, fleet.clusters, fleet.now).usable
    planned = job.place.cluster if job.place else None
    if not anywhere:
        usable = tuple(name for name in usable if name == planned)
    elif job.spec.data_gb and job.spec.home_cluster in usable:
        # Only the engine knows whether its data may move.
        usable = tuple(name for name in usable if name in (planned, job.spec.home_cluster))
    reachable = [fleet.clusters[name] for name in usable if not fleet.clusters[name].trouble(fleet.now)]
    return sorted(reachable, key=lambda cluster: (cluster.name != planned, _estimate_g(job, cluster, fleet)))


def _estimate_g(job: Job, cluster: Cluster, fleet: Fleet) -> float:
    site = cluster.site
    heard = fleet.last_intensity.get(site.zone, UNKNOWN_INTENSITY)
    intensity = heard if site.carbon_intensity is None else site.carbon_intensity
    return round(site.energy_kwh(job.spec.demand, job.spec.runtime.total_seconds()) * intensity, 9)


def _plan_followed(job: Job, cluster: Cluster, why_unplanned: str, fleet: Fleet) -> Plan:
    if job.plan and job.place and job.place.cluster == cluster.name and job.place.start <= fleet.now:
        return job.plan
    return Plan(
        place=Place(cluster=cluster.name, start=fleet.now),
        made_at=fleet.now,
        estimated_co2_g=_estimate_g(job, cluster, fleet),
        reason=f"{why_unplanned}; {cluster.name} has room.",
    )


def _why_blocked(job: Job, choices: Sequence[Cluster], rooms: Mapping[str, Room], fleet: Fleet) -> str:
    if choices:
        free = {cluster.name: rooms[cluster.name].free_now for cluster in choices}
        if any(job.spec.demand.fits(room) for room in free.values()):
            return "Waiting for room: what is free is kept for a job with an earlier deadline."
        return f"Waiting for room: it {shortfall(job.spec.demand, free)} free."
    found = eligibility(job, fleet.clusters, fleet.now)
    troubles = [
        f"{name} is unreachable: {why}" for name in found.usable if (why := fleet.clusters[name].trouble(fleet.now))
    ]
    if troubles:
        return f"Waiting, because {'; '.join(troubles).rstrip('.')}."
    return "Waiting for a new plan, because its cluster can no longer take it." if found.usable else found.why_none
