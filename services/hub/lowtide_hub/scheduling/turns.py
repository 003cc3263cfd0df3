"""The order in which the gates look at due jobs, and what each team's quota has left."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from functools import cached_property
from operator import attrgetter

from lowtide.messages.planning import TeamTerms
from lowtide.queue_order import Tier, fair_rank, overdue_at, whole_fleet
from lowtide.resources import Resources, unit_of
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.engine_terms import team_terms
from lowtide_hub.scheduling.queued_jobs import Line, QueuedJob
from lowtide_hub.scheduling.room import Room
from lowtide_hub.teams.shares import TeamState, by_team, dominant_share


class TeamTurns:
    """For one walk through the lines. A team's turn grows with each job that it starts."""

    def __init__(self, fleet: FleetState) -> None:
        self._fleet, self._live = fleet, by_team(fleet.live)
        self._terms: dict[str, TeamTerms] = {}
        self._quotas: dict[str, Room] = {}
        self._started = defaultdict[str, Resources](Resources)

    def in_order(self, lines: Mapping[Line, Iterable[QueuedJob]], *, follows_plan: bool) -> Iterator[QueuedJob]:
        """The jobs of all the lines. One that a plan has fitted in before its deadline has had its turn there."""
        teams = defaultdict[str, list[Iterable[QueuedJob]]](list)
        for line, jobs in lines.items():
            teams[line.team].append(jobs)
        queues = {team: iter(heapq.merge(*each, key=attrgetter("rank"))) for team, each in teams.items()}
        if len(queues) == 1:
            yield from queues.popitem()[1]
            return
        is_overloaded = not follows_plan and any(
            self._is_overdue(next(iter(each.in_order().values()))) for each in lines
        )

        def next_of(team: str) -> list[tuple[tuple[float, ...], str, QueuedJob]]:
            if not (job := next(queues[team], None)):
                return []
            goes_first = job.terms.hurried or job.rank[0] <= (Tier.MOVING if is_overloaded else Tier.URGENT)
            if follows_plan and job.place and not job.is_late and job.rank[0] is Tier.FLEXIBLE:
                return [((Tier.URGENT + 0.5, *job.rank[1:]), team, job)]
            return [(fair_rank(job.rank, self._turn(team), goes_first=goes_first), team, job)]

        heads = sorted(head for team in queues for head in next_of(team))
        while heads:
            _, team, job = heapq.heappop(heads)
            yield job
            for head in next_of(team):
                heapq.heappush(heads, head)

    def quota(self, team: str) -> Room | None:
        if team not in self._quotas and (state := self._fleet.teams.get(team)) and state.quota:
            holds = self._terms_of(team).holds
            self._quotas[team] = Room(Resources.of(state.quota), holds, self._fleet.now, state.quota)
        return self._quotas.get(team)

    def why_no_quota(self, team: str, demand: Resources) -> str:
        limits, quota = self._terms_of(team).quota, self.quota(team)
        if not quota or not (lacking := quota.lacking_now(demand)):
            return "Waiting for the team's quota: what is free of it is kept for a job that comes before it."
        left = " and ".join(f"{free:g} of {limits[name]:g} {unit_of(name)}" for name, free in lacking.items())
        return f"Waiting for the team's quota: it needs {demand.describe(lacking)}, and {left} are free."

    def note_started(self, job: QueuedJob) -> None:
        self._started[job.job_class.team] += job.terms.demand.times(job.runtime / timedelta(hours=1))

    def _turn(self, team: str) -> float:
        terms = self._terms_of(team)
        return dominant_share(terms.used + self._started[team], self._whole) / terms.weight + terms.delay

    def _terms_of(self, team: str) -> TeamTerms:
        if team not in self._terms:
            fleet = self._fleet
            state, delay = fleet.teams.get(team) or TeamState(), fleet.delays.get(team, 0)
            self._terms[team] = team_terms(state, self._live[team], fleet.clusters, fleet.now, delay)
        return self._terms[team]

    def _is_overdue(self, job: QueuedJob) -> bool:
        if overdue_at(job.terms) >= self._fleet.now.timestamp() or job.is_held_by_budget:
            return False
        quota = self.quota(job.job_class.team)
        return not quota or quota.fits_now(job.terms.demand)

    @cached_property
    def _whole(self) -> Resources:
        return whole_fleet(self._fleet.clusters.values())
