"""The order of the backlog's jobs, as `lowtide.queue_order` defines it, with their teams' turns."""

from bisect import bisect
from collections.abc import Iterable

import numpy as np

from lowtide.messages.planning import TeamTerms, WaitingJob, amounts_of
from lowtide.queue_order import Tier, rank_of, whole_fleet
from lowtide.resources import RESOURCE_UNITS, TOLERANCE
from lowtide_decision_engine.placement.fleet.slotting import Ints
from lowtide_decision_engine.placement.incremental.backlog import Backlog, Mask
from lowtide_decision_engine.placement.planner.model import Floats

MOST_INSERTED = 200
"""With more changes than this, a team's jobs are sorted afresh."""
_SHARED = len(RESOURCE_UNITS)
"""A share is that of the fleet's CPUs, memory or GPUs, whichever is the largest."""


def in_queue_order(backlog: Backlog, rows: Ints, most: int | None = None) -> Ints:
    """The first `most` of them, which costs far less than sorting them all."""
    ranks = _fair_ranks(backlog, rows) if backlog.is_shared and rows.size else backlog.rank[rows]
    ahead, rest = rows[:0], np.arange(len(rows))
    for column in ranks.T:
        if most is None or len(ahead) + len(rest) <= most:
            break
        values = column[rest]
        last = np.partition(values, most - len(ahead) - 1)[most - len(ahead) - 1]
        ahead, rest = np.append(ahead, rest[values < last]), rest[values == last]
    kept = np.append(ahead, rest)
    return rows[kept[np.lexsort(ranks[kept].T[::-1])][:most]]


def _fair_ranks(backlog: Backlog, rows: Ints) -> Floats:
    """`fair_rank` for many."""
    ranks = backlog.rank[rows]
    is_urgent = ranks[:, 0] == Tier.URGENT
    is_urgent &= is_urgent.any() and not backlog.is_overdue.any()
    ranks[~(is_urgent | backlog.is_hurried[rows] | (ranks[:, 0] == Tier.MOVING)), :2] = Tier.LATE, 0
    ranks[:, 2] = backlog.turn[rows]
    return ranks


def behind(backlog: Backlog, rank: Iterable[float]) -> Mask:
    """The jobs that would come after one of this rank, were they of its team."""
    found, tied = np.zeros_like(backlog.is_used), backlog.is_used.copy()
    for column, value in zip(backlog.rank.T, rank, strict=True):
        found |= tied & (column > value)
        tied &= column == value
    return found


def update_turns(backlog: Backlog, *, even_alone: bool = False) -> None:
    """For the teams whose jobs or use have changed. One that waits alone needs none, but for a quote."""
    if not (backlog.reordered and (backlog.is_shared or even_alone)):
        return
    whole = _whole_fleet(backlog)
    for team, changed in backlog.reordered.items():
        rows = backlog.in_order[team] = _in_own_order(backlog, team, changed)
        rows = np.concatenate([rows[may_start := _may_start(backlog, team, rows)], rows[~may_start]])
        hours = backlog.demand[rows, :_SHARED] * backlog.runtime[rows, None] / 3600
        backlog.turn[rows] = _turns(hours.cumsum(axis=0) - hours, backlog.teams.get(team or "", TeamTerms()), whole)
    backlog.reordered.clear()


def _in_own_order(backlog: Backlog, team: str | None, changed: set[int]) -> Ints:
    is_theirs, rows = backlog.of_team(team), backlog.in_order.get(team)
    if rows is None or len(changed) > MOST_INSERTED:
        rows = np.flatnonzero(is_theirs)
        return rows[np.lexsort(backlog.rank[rows].T[::-1])]

    def rank(row: int) -> tuple[float, ...]:
        return tuple(backlog.rank[row].tolist())

    new = sorted((row for row in changed if is_theirs[row]), key=rank)
    is_theirs[new] = False
    rows = rows[is_theirs[rows]]
    return np.insert(rows, np.array([bisect(rows, rank(row), key=rank) for row in new], np.intp), new)


def _may_start(backlog: Backlog, team: str | None, rows: Ints) -> Mask:
    """Those that may not start yet, or that a budget or quota rules out, must not push back the team's other jobs."""
    found: Mask = (backlog.ready[rows] <= backlog.fleet.timeline.start_of(1).timestamp()) & ~backlog.is_denied[rows]
    for name, most in quota.limits.items() if (quota := backlog.quotas.get(team)) else ():
        if name in backlog.fleet.resources:
            found &= backlog.demand[rows, backlog.fleet.resources.index(name)] <= most + TOLERANCE
    return found


def turn_of(backlog: Backlog, job: WaitingJob, terms: TeamTerms) -> float:
    """The turn that one more job would get. Only the cycle knows a team's delay, so that is as it last said."""
    if job.team in backlog.counts and (told := backlog.teams.get(job.team or "")):
        terms = terms.model_copy(update={"delay": told.delay})
    rank = rank_of(job, backlog.fleet.now, backlog.fleet.rules.margin)
    rows = backlog.in_order.get(job.team, np.zeros(0, np.intp))
    rows = rows[: bisect(rows, rank, key=lambda row: tuple(backlog.rank[row].tolist()))]
    ahead = rows[_may_start(backlog, job.team, rows)]
    hours = backlog.runtime[ahead] @ backlog.demand[ahead, :_SHARED] / 3600
    return float(_turns(hours[None], terms, _whole_fleet(backlog))[0])


def with_later_turns(backlog: Backlog, team: str | None, turn: float) -> Mask:
    """The booked jobs of other teams whose room a job with this turn has a right to."""
    keeps_its_room = (backlog.tier == Tier.MOVING) | backlog.is_hurried
    if not backlog.is_overdue.any():
        keeps_its_room |= (backlog.tier == Tier.URGENT) & ~backlog.is_late()
    found: Mask = backlog.is_booked & ~backlog.of_team(team) & (backlog.turn > turn) & ~keeps_its_room
    return found


def is_behind_already(backlog: Backlog, but_for: int) -> Mask:
    """The jobs of teams that have another job late for lack of room. Those teams take no room out of their turn."""
    is_late = backlog.is_used & ~backlog.is_pending & (backlog.tier != Tier.LATE) & backlog.is_late()
    is_late[but_for] = False
    return np.isin(backlog.team, backlog.team[is_late])


def _turns(hours_ahead: Floats, terms: TeamTerms, whole: Floats) -> Floats:
    turns: Floats = ((hours_ahead + amounts_of(terms.used)) / whole).max(axis=1) / terms.weight + terms.delay
    return turns.round(12)


def _whole_fleet(backlog: Backlog) -> Floats:
    amounts = np.array(amounts_of(whole_fleet(backlog.fleet.offers)))
    return np.where(amounts > 0, amounts, np.inf)
