"""The last step of a plan: a job that would be late takes the room of others, if they can all afford it."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from lowtide_decision_engine.placement.fleet.first_room import (
    earliest_slots,
    in_order_of_need,
    is_late_at,
    place_in_turn,
    put,
)
from lowtide_decision_engine.placement.fleet.slotting import Entry, Fleet
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Spot

MOST_TRIES = 32
"""Each looks at every job. A fleet with more late jobs than this is short of room, which no order mends."""
MOST_FAILURES, MOST_LIFTED_IN_VAIN = 4, 256
"""The tries end once both are reached. So among many jobs, where each try is dear, only a few may fail."""


def is_late(fleet: Fleet, draft: Draft, entry: Entry) -> bool:
    return is_late_at(fleet, entry, draft.spots.get(entry.job))


def late_for_room(fleet: Fleet, draft: Draft) -> list[Entry]:
    """The late jobs that would be on time if they had room at once."""
    return [each for each in fleet.entries if is_late(fleet, draft, each) and not each.is_late(each.earliest)]


def rescue_late(fleet: Fleet, draft: Draft, *, in_turn: bool = False) -> Draft:
    """With `in_turn`, no job takes the room of another team's that waits only for room and has an earlier turn."""
    late = in_order_of_need(fleet, late_for_room(fleet, draft))
    tries = ((each, region) for each in late for region in _regions_of(each))
    failures = lifted_in_vain = 0
    for entry, region in islice(tries, MOST_TRIES):
        if not (is_late(fleet, draft, entry) and (others := _in_the_way(fleet, draft, entry, region, in_turn))):
            continue
        spot = _on_time_without(fleet, draft, entry, region, others)
        if spot and _put_first(fleet, trial := draft.copy(), entry, spot, others):
            draft = trial
            continue
        failures, lifted_in_vain = failures + 1, lifted_in_vain + len(others)
        if failures >= MOST_FAILURES and lifted_in_vain >= MOST_LIFTED_IN_VAIN:
            break
    return draft


def _regions_of(entry: Entry) -> list[int]:
    regions = np.flatnonzero(np.isfinite(entry.unbounded.migration_g)).tolist()
    return sorted(regions, key=lambda each: (entry.is_dear(Spot(each, entry.job.first_slot)), entry.is_unlike(each)))


def _in_the_way(fleet: Fleet, draft: Draft, entry: Entry, region: int, in_turn: bool) -> list[Entry]:
    """Those that take its room there or its team's quota. Those that were told to start now are never moved."""
    job = entry.job

    def has_right_of_way(other: Entry) -> bool:
        is_ahead = other.job.team != job.team and other.job.turn < job.turn and not other.may_wait
        return other.waiting.hurried or other.waiting.is_moving or (is_ahead and (in_turn or fleet.is_overdue(other)))

    first, stop = fleet.timeline.touched(entry.earliest, entry.waiting.deadline or fleet.timeline.end)
    return [
        other
        for other in fleet.entries
        if (spot := draft.spots.get(other.job))
        and (spot.region == region or (other.job.team == job.team and job.team in draft.quotas))
        and _overlaps(other, spot, first, stop)
        and other is not entry
        and not has_right_of_way(other)
    ]


def _overlaps(entry: Entry, spot: Spot, first: int, stop: int) -> bool:
    return spot.slot < stop and entry.job.slots_from(spot.slot).stop > first


def _on_time_without(fleet: Fleet, draft: Draft, entry: Entry, region: int, others: Sequence[Entry]) -> Spot | None:
    """Its first spot there if they were gone, unless it would be late even so."""
    emptied = draft.copy()
    for each in (entry, *others):
        emptied.lift(each.job)
    slot = earliest_slots(entry, emptied).get(region)
    return None if slot is None or entry.is_late(fleet.start(entry, slot)) else Spot(region, slot)


def _put_first(fleet: Fleet, draft: Draft, entry: Entry, wanted: Spot, others: Sequence[Entry]) -> bool:
    """Give it that spot. Returns whether the others still have a place, and are on time if they were."""
    span = entry.job.slots_from(wanted.slot)
    there = (other for other in others if _overlaps(other, draft.spots[other.job], span.start, span.stop))
    were = {other: (draft.spots[other.job], draft.costs[other.job]) for other in in_order_of_need(fleet, there)}
    on_time = {other for other in were if not is_late(fleet, draft, other)}
    for each in (entry, *were):
        draft.lift(each.job)
    put(fleet, draft, entry, wanted)
    displaced = []
    for other, (spot, cost) in were.items():
        if draft.has_room(other.job, spot):
            draft.put(other.job, spot, cost)
        else:
            displaced.append(other)
    for other in displaced:
        place_in_turn(fleet, draft, [other])
        if other.job not in draft.spots or (other in on_time and is_late(fleet, draft, other)):
            return False
    return True
