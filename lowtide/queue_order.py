"""The one order in which waiting jobs get room, in the plan and at the gates.

`rank_of` orders one team's jobs. Where several teams wait, each job also has a turn: the hours of the fleet that its
team will have had before it, by dominant resource and over the team's weight, plus the team's delay for having had
more than its due. `fair_rank` then orders them all.
"""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Protocol

from lowtide.messages.planning import WaitingJob
from lowtide.resources import RESOURCE_UNITS, Resources


class Tier(IntEnum):
    MOVING = 0
    """Room was kept for it."""
    URGENT = 1
    """Its margin is gone, but it can still be on time; or a user asked for it to start now."""
    LATE = 2
    FLEXIBLE = 3
    """It has time to wait for a cleaner hour."""
    NO_DEADLINE = 4


Rank = tuple[Tier, float, float, float, int]
"""The lowest goes first."""

OVERDUE_AFTER = timedelta(hours=12)
"""Once a job has waited this long only for room, no other team's deadline or priority goes ahead of its turn."""


def margin_of(job: WaitingJob, margin: timedelta) -> timedelta:
    """The margin that all jobs keep, with the job's own."""
    return margin + timedelta(seconds=job.margin_seconds) if job.margin_seconds else margin


def rank_of(job: WaitingJob, soonest: datetime, margin: timedelta) -> Rank:
    """The job's place in the queue if it could start at `soonest`: by tier, priority, deadline and arrival.

    Among flexible jobs the deadline comes before the priority, since that keeps the most of them on time.
    """
    deadline = job.deadline.timestamp() if job.deadline else math.inf
    spare = round(deadline - max(soonest, job.not_before or soonest).timestamp() - job.runtime_seconds, 5)
    if job.is_moving:
        tier = Tier.MOVING
    elif job.hurried or 0 <= spare < margin.total_seconds() + job.margin_seconds:
        tier = Tier.URGENT
    elif spare < 0:
        tier = Tier.LATE
    elif job.deadline:
        return Tier.FLEXIBLE, deadline, -job.priority, *job.arrival
    else:
        tier = Tier.NO_DEADLINE
    return tier, -job.priority, deadline, *job.arrival


def fair_rank(rank: Rank, turn: float, *, goes_first: bool) -> tuple[float, ...]:
    """The job's place among several teams' jobs. An urgent one may go ahead of its turn, by priority."""
    return (rank[0], rank[1], turn, *rank[3:]) if goes_first else (Tier.LATE, 0, turn, *rank[3:])


def overdue_at(job: WaitingJob) -> float:
    """The Unix time after which it has waited too long, and is late or has no deadline.

    It does not count while the job's own team's quota or budget holds it.
    """
    if job.hurried or job.is_moving:
        return math.inf
    since = max(job.arrival[0], job.requeued_at, job.not_before.timestamp() if job.not_before else 0)
    late_at = job.deadline.timestamp() - job.runtime_seconds if job.deadline else 0
    return max(since + OVERDUE_AFTER.total_seconds(), late_at)


class _Cluster(Protocol):
    @property
    def capacity(self) -> Resources: ...
    @property
    def reserved(self) -> Resources: ...


def whole_fleet(clusters: Iterable[_Cluster]) -> Resources:
    """What turns, shares and dues are parts of: all clusters' CPUs, memory and GPUs, with their ensembles' nodes."""
    whole = Resources.total(each.capacity + each.reserved for each in clusters)
    return Resources.of({name: whole[name] for name in RESOURCE_UNITS})
