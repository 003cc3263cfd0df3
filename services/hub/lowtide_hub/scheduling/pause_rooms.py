"""The room and quota that running and paused jobs hold, as pauses move it from one time to another."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache

from lowtide.messages.planning import Hold, Offer, TeamTerms, counted_in, hold
from lowtide.resources import Resources
from lowtide_hub.jobs.eligibility import with_tolerated
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.engine_terms import offer_of, team_terms
from lowtide_hub.scheduling.levels import Levels
from lowtide_hub.scheduling.room import by_cluster, holds_on
from lowtide_hub.teams.shares import TeamState, by_team


class PauseRooms:
    """For one look at the fleet. Each cluster's and each team's holds are added up once."""

    def __init__(self, fleet: FleetState, paused: Iterable[Job]) -> None:
        self.holders = {job.id: job for job in (*fleet.live, *paused)}
        """As they were before any swap."""
        self._fleet, self._clusters = fleet, with_tolerated(fleet.clusters, self.holders.values())
        self._there, self._of_team = by_cluster(self.holders.values()), by_team(self.holders.values())
        self._room, self._quota = cache(self._room_on), cache(self._quota_of)

    def offers(self) -> tuple[Offer, ...]:
        bare = ((name, offer_of(cluster, (), self._fleet.now)) for name, cluster in self._clusters.items())
        return tuple(x.model_copy(update={"holds": self._holds_on(name, self._there[name])}) for name, x in bare)

    def terms(self, team: str) -> TeamTerms:
        return self._terms(team, self._of_team[team])

    def swap(self, changed: Job, since: datetime, until: datetime) -> bool:
        """Let it hold what it now would in place of what it did, if the others leave room and quota in that time."""
        before, name, team = self.holders[changed.id], changed.attempts[-1].site.cluster, changed.spec.team
        room, quota = self._room(name), self._quota(team)
        room.give_back(self._holds_on(name, [before]))
        quota.give_back(self._terms(team, [before]).holds)
        fits = all(each.has_room_between(changed.held_demand, since, until) for each in (room, quota))
        room.take(self._holds_on(name, [changed if fits else before]))
        quota.take(self._terms(team, [changed if fits else before]).holds)
        return fits

    def _room_on(self, name: str) -> Levels:
        capacity = self._clusters[name].capacity
        return Levels(capacity, self._holds_on(name, self._there[name]), counted_in(capacity))

    def _quota_of(self, team: str) -> Levels:
        terms = self.terms(team)
        return Levels(Resources.of(terms.quota), terms.holds, terms.quota)

    def _holds_on(self, name: str, jobs: Sequence[Job]) -> tuple[Hold, ...]:
        cluster, now = self._clusters[name], self._fleet.now
        its_own = (job for job in jobs if job.attempts[-1].site.cluster == name)
        return holds_on(cluster, _live(jobs), now) + _kept(its_own, counted_in(cluster.capacity), now)

    def _terms(self, team: str, jobs: Sequence[Job]) -> TeamTerms:
        fleet = self._fleet
        if not (state := fleet.teams.get(team) or TeamState()).quota:
            return TeamTerms()
        terms = team_terms(state, _live(jobs), fleet.clusters, fleet.now)
        return terms.model_copy(update={"holds": terms.holds + _kept(jobs, state.quota, fleet.now)})


def _live(jobs: Iterable[Job]) -> list[Job]:
    return [job for job in jobs if job.state is not State.WAITING]


def _kept(jobs: Iterable[Job], names: Iterable[str], now: datetime) -> tuple[Hold, ...]:
    """For the rest of each of these that waits to resume."""
    starts = ((job, max(now, job.earliest_start)) for job in jobs if job.state is State.WAITING)
    return tuple(hold(job.held_demand, start, start + job.runtime, names) for job, start in starts)
