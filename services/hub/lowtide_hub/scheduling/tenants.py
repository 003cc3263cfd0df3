"""Who holds room and until when, as preemption weighs it, and how that compares with each team's due."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from lowtide.queue_order import whole_fleet
from lowtide.resources import TOLERANCE, Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job
from lowtide_hub.jobs.work import Work
from lowtide_hub.runs.kept_room import is_stuck
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.room import by_cluster, due_end, is_leaving, quota_taken, room_taken
from lowtide_hub.teams.shares import TeamState, dominant_share, dues

EARLY_SHARE = 0.5
"""A runtime is only an estimate, so a job may well end once it has run this share of it."""


@dataclass(eq=False, slots=True)
class Tenant:
    """A job that holds room on one cluster, or is planned to. Times are Unix times."""

    cluster: str
    team: str
    demand: Resources
    start: float
    end: float
    """By its estimate or its grace. Never, if it has outlasted that."""
    early_end: float
    work: Work
    job: Job | None = None
    """Set if its run is there."""
    is_leaving: bool = False
    """It has been asked to stop."""
    awaits: tuple[str, ...] = ()
    """The runs whose room it is to have."""

    @classmethod
    def of(cls, job: Job, cluster: Cluster, now: datetime) -> "Tenant":
        name, unix_now, leaving = cluster.name, now.timestamp(), is_leaving(job, cluster.name)
        due = due_end(job, now, name).timestamp()
        if leaving:
            ends = (math.inf if is_stuck(job, now) else max(unix_now, due),) * 2
        else:
            ends = due if due > unix_now else math.inf, due - job.runtime.total_seconds() * (1 - EARLY_SHARE)
        if name != job.cluster and job.move and (target := job.move.place):
            return cls(name, job.spec.team, job.spec.demand.with_gpu_type(target.gpu_type), unix_now, *ends, job.spec)
        demand, awaits = room_taken(job, cluster.capacity), job.awaits if job.awaits_room else ()
        return cls(name, job.spec.team, demand, unix_now, *ends, job.spec, job, leaving, awaits)

    @property
    def run_id(self) -> str:
        """Empty if it has no run there yet."""
        return self.job.attempts[-1].run.run_id if self.job else ""


class Tenants:
    def __init__(self, fleet: FleetState, waiting: Callable[[], Mapping[str, Resources]]) -> None:
        """`waiting` gives all that waits, by team. It is called only if a due is needed."""
        self._fleet, self._waiting = fleet, waiting
        self.on, self.of_team = defaultdict[str, list[Tenant]](list), defaultdict[str, list[Tenant]](list)
        self._held: dict[str, Resources] = {}
        self._excess: dict[str, float] = {}
        live = by_cluster(fleet.live)
        for name, cluster in fleet.clusters.items():
            for job in live[name]:
                self.on[name].append(tenant := Tenant.of(job, cluster, fleet.now))
                if tenant.job:  # one that moves counts against its team only once
                    self.of_team[tenant.team].append(tenant)

    def swap(self, new: Tenant, leaving: Iterable[tuple[Tenant, datetime]]) -> None:
        """Let one in, and have the others gone by their times."""
        self.on[new.cluster].append(new)
        self.of_team[new.team].append(new)
        for tenant, gone_at in leaving:
            tenant.is_leaving, tenant.end, tenant.early_end = True, gone_at.timestamp(), gone_at.timestamp()
        self._held.clear()
        self._excess.clear()

    def quota_taken(self, tenant: Tenant) -> Resources:
        return quota_taken(tenant.job, self._fleet.clusters) if tenant.job else tenant.demand

    def state_of(self, team: str) -> TeamState:
        return self._fleet.teams.get(team) or TeamState()

    def share(self, team: str) -> float:
        return dominant_share(self._held_by(team), self._capacity)

    def due(self, team: str) -> float:
        return self._dues.get(team, 0)

    def is_owed_by(self, team: str, other: str) -> bool:
        """Whether it is under its due while the other is over."""
        for each in (team, other):
            if each not in self._excess:
                self._excess[each] = self.share(each) - self.due(each)
        return self._excess[team] < -TOLERANCE and self._excess[other] > TOLERANCE

    def stays_behind(self, team: str, gains: Resources, other: str, loses: Resources) -> bool:
        """Whether it would then hold no more than the other, by weight."""
        own = dominant_share(self._held_by(team) + gains, self._capacity) / self.state_of(team).weight
        theirs = dominant_share(self._held_by(other) - loses, self._capacity) / self.state_of(other).weight
        return own <= theirs + TOLERANCE

    def _held_by(self, team: str) -> Resources:
        """With its ensembles' nodes, and less what it is about to give up."""
        if team not in self._held:
            staying = (each.demand for each in self.of_team[team] if not each.is_leaving)
            self._held[team] = Resources.total(staying) + self.state_of(team).nodes
        return self._held[team]

    @cached_property
    def _capacity(self) -> Resources:
        return whole_fleet(self._fleet.clusters.values())

    @cached_property
    def _dues(self) -> dict[str, float]:
        waiting, wanted = self._waiting(), {}
        for team in {*waiting, *self.of_team, *self._fleet.teams}:
            state, held = self.state_of(team), Resources.total(each.demand for each in self.of_team[team] if each.job)
            wanted[team] = state.wanted(held + waiting.get(team, Resources()))
        return dues(wanted, {team: self.state_of(team).weight for team in wanted}, self._capacity)
