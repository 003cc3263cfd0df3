"""Each team's share of the fleet, and what it is due."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from operator import is_
from typing import NamedTuple, Protocol, Self, TypeVar

from lowtide.api.teams import TeamSpec
from lowtide.resources import TOLERANCE, Resources

HALF_LIFE = timedelta(hours=6)
"""Use counts half as much after this long."""
STEADY_HOURS = HALF_LIFE / timedelta(hours=1) / math.log(2)
"""The recent use of one CPU that has always been held."""
_FORGOTTEN_HOURS = 1e-6
_NOTHING = Resources()


@dataclass(frozen=True)
class TeamState:
    """A team as the cycle sees it."""

    weight: float = 1
    quota: Mapping[str, float] = field(default_factory=dict)
    """By resource, as in `cpu` or `gpu/a100`: the most that its jobs may hold at once, beside its ensembles' nodes."""
    recent: Resources = field(default_factory=Resources)
    """The hours of each resource that it has used, each fading by `HALF_LIFE`."""
    nodes: Resources = field(default_factory=Resources)
    """What its ensembles hold."""

    @classmethod
    def of(cls, spec: TeamSpec | None, recent: Resources, nodes: Resources) -> Self:
        """One with no spec, as the admin, has a weight of 1 and no quota."""
        return cls(spec.weight, spec.quota.left_beside(nodes), recent, nodes) if spec else cls(1, {}, recent, nodes)

    def wanted(self, jobs: Resources) -> Resources:
        """What it would hold with these jobs if room were no limit."""
        return self.nodes + within_quota(jobs, self.quota)


class _Work(Protocol):
    @property
    def team(self) -> str: ...
    @property
    def is_task(self) -> bool: ...


class LiveJob(Protocol):
    """A job that is past its gate."""

    @property
    def spec(self) -> _Work: ...
    @property
    def held_demand(self) -> Resources: ...


J = TypeVar("J", bound=LiveJob)


def faded(hours: Resources, since: datetime, now: datetime, running: Resources = _NOTHING) -> Resources:
    """What a recent use has become by now, if `running` was held all the while."""
    kept = 0.5 ** max(0.0, (now - since) / HALF_LIFE)
    return hours.times(kept) + running.times(STEADY_HOURS * (1 - kept))


def by_team(live: Iterable[J]) -> defaultdict[str, list[J]]:
    """The jobs that take from each team's quota. Tasks are left out, as their ensembles' nodes count in their place."""
    theirs = defaultdict(list)
    for job in live:
        if not job.spec.is_task:
            theirs[job.spec.team].append(job)
    return theirs


def held_by(live: Iterable[LiveJob]) -> Resources:
    return Resources.total(job.held_demand for job in live)


class _Account(NamedTuple):
    hours: Resources
    at: datetime
    running: Resources = _NOTHING
    """Since then. It is the sum of the next two."""
    live: Sequence[LiveJob] = ()
    nodes: Resources = _NOTHING


class RecentUse:
    """Adds up what each team holds over time, fading by `HALF_LIFE`. Only a team whose work has changed is summed."""

    def __init__(self) -> None:
        self._accounts: dict[str, _Account] = {}
        self._live: Sequence[LiveJob] = ()
        self._nodes: Mapping[str, Resources] = {}

    def resume(self, team: str, hours: Resources, at: datetime) -> None:
        """Go on from what `hours` gave at that time."""
        self._accounts[team] = _Account(hours, at)

    def note(self, live: Collection[LiveJob], now: datetime, nodes: Mapping[str, Resources] | None = None) -> None:
        """Say what is held from now until the next call: all jobs past their gates, and ensembles' nodes by team."""
        if (nodes := nodes or {}) == self._nodes and _are_same(live, self._live):
            return
        jobs, self._live, self._nodes = by_team(live), tuple(live), dict(nodes)
        for team in {*self._accounts, *jobs, *nodes}:
            was = self._accounts.get(team) or _Account(_NOTHING, now)
            own, its_nodes = jobs[team], nodes.get(team, _NOTHING)
            if not _are_same(own, was.live) or its_nodes != was.nodes:
                hours = faded(was.hours, was.at, now, was.running)
                self._accounts[team] = _Account(hours, max(now, was.at), held_by(own) + its_nodes, own, its_nodes)

    def hours(self, now: datetime) -> dict[str, Resources]:
        """By team, the hours of each resource. A team whose use has faded away is left out."""
        found = {team: faded(each.hours, each.at, now, each.running) for team, each in self._accounts.items()}
        return {team: hours for team, hours in found.items() if any(each > _FORGOTTEN_HOURS for _, each in hours)}


def _are_same(jobs: Collection[LiveJob], others: Collection[LiveJob]) -> bool:
    return len(jobs) == len(others) and all(map(is_, jobs, others))


def dominant_resource(use: Resources, capacity: Resources) -> str:
    """The resource of which `use` takes the largest part. One that the fleet lacks does not count."""
    return max((name for name, has in capacity if has), key=lambda name: use[name] / capacity[name], default="cpu")


def dominant_share(use: Resources, capacity: Resources) -> float:
    """The largest part that `use` takes of any one resource."""
    return max((use[name] / has for name, has in capacity if has), default=0.0)


def within_quota(wanted: Resources, quota: Mapping[str, float]) -> Resources:
    """As much of that mix of resources as the quota lets run at once."""
    return wanted.times(min([1.0, *(most / wanted[name] for name, most in quota.items() if wanted[name])]))


def dues(wanted: Mapping[str, Resources], weights: Mapping[str, float], capacity: Resources) -> dict[str, float]:
    """The dominant share that each team is due, if each could use `wanted` at once. A missing weight is 1.

    All shares rise together, in step with the weights. A team's stops when it has all that it wants, or when a resource
    that it needs is used up. So what an idle or modest team leaves is lent to the others.
    """
    full = {team: dominant_share(each, capacity) for team, each in wanted.items()}
    weight = {team: weights.get(team, 1) for team in wanted}
    rates = {  # the part of each resource that a team takes as the level rises by 1
        team: {name: each[name] / has / full[team] * weight[team] for name, has in capacity if has and each[name]}
        for team, each in wanted.items()
        if full[team]
    }
    found, left, level = dict.fromkeys(wanted, 0.0), {name: 1.0 for name, _ in capacity}, 0.0
    while rates:
        drain = {name: rate for name in left if (rate := sum(each.get(name, 0) for each in rates.values()))}
        content = min(rates, key=lambda team: full[team] / weight[team])
        rise = min(full[content] / weight[content] - level, *(left[name] / rate for name, rate in drain.items()))
        level += rise
        left = {name: part - rise * drain.get(name, 0) for name, part in left.items()}
        spent = {name for name, part in left.items() if part <= TOLERANCE}
        for team in [team for team, each in rates.items() if not spent.isdisjoint(each)] or [content]:
            found[team] = min(full[team], level * weight[team])
            del rates[team]
    return found
