"""Unbooks jobs from room or quota that is overbooked."""

import numpy as np

from lowtide.resources import TOLERANCE
from lowtide_decision_engine.placement.incremental.backlog import Backlog, Mask
from lowtide_decision_engine.placement.incremental.turns import in_queue_order
from lowtide_decision_engine.placement.planner.model import Floats


def evict_overbooked(backlog: Backlog) -> None:
    """Make pending the jobs whose room or quota has been lost."""
    _evict_for_maintenance(backlog)
    for region in np.flatnonzero(backlog.free.min(axis=(0, 2), initial=0) < -TOLERANCE).tolist():
        backlog.is_pending[evict_from(backlog, region, backlog.is_used)] = True
    for team, quota in backlog.quotas.items():
        if quota.left.min() < -TOLERANCE:
            backlog.is_pending[evict_from_quota(backlog, team, backlog.is_used)] = True


def _evict_for_maintenance(backlog: Backlog) -> None:
    for region, windows in enumerate(backlog.fleet.maintenance):
        for window in windows:
            starts = np.maximum(backlog.start, backlog.fleet.now.timestamp())
            meets = (starts < window.end.timestamp()) & (starts + backlog.longest > window.start.timestamp() + 1e-3)
            for row in np.flatnonzero(meets & backlog.is_booked & (backlog.region == region)).tolist():
                backlog.unbook(row)
                backlog.is_pending[row] = True


def evict_from(backlog: Backlog, region: int, among: Mask) -> list[int]:
    return _evict(backlog, backlog.free[:, region], backlog.fleet.spill[:, region], among & (backlog.region == region))


def evict_from_quota(backlog: Backlog, team: str | None, among: Mask) -> list[int]:
    quota = backlog.quotas.get(team)
    return _evict(backlog, quota.left, quota.spill, among & backlog.of_team(team)) if quota else []


def _evict(backlog: Backlog, free: Floats, spill: Floats, among: Mask) -> list[int]:
    """Unbook jobs until that room is no longer overbooked, the last in the queue first, and return them."""
    least = -spill - TOLERANCE
    over_before = np.append(0, (free < least).any(axis=0).cumsum())
    if not over_before[-1]:
        return []
    there = np.flatnonzero(among & backlog.is_booked)
    firsts, stops = (edges[there].clip(max=free.shape[1]) for edges in (backlog.first, backlog.stop))
    evicted = []
    for row in in_queue_order(backlog, there[over_before[stops] > over_before[firsts]])[::-1].tolist():
        needed = backlog.demand[row] > 0, slice(backlog.first[row], backlog.stop[row])
        if (free[needed] < least[needed]).any():
            backlog.unbook(row)
            evicted.append(row)
    return evicted
