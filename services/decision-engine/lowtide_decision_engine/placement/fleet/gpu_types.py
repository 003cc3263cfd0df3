"""Chooses a type of GPU for each job that allows several. The plan is then made within those types.

Nobody knows how much longer a job runs on a slower type, so its lower watts count for nothing here. Types are compared
on room and on the grid's carbon alone.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lowtide_decision_engine.placement.fleet.entries import entry_of
from lowtide_decision_engine.placement.fleet.first_room import best_room, in_queue_order, is_late_at, keep_if_due, put
from lowtide_decision_engine.placement.fleet.slotting import Entry, Fleet, with_entries
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Spot

STEADY_SHARE = 0.99
"""A job keeps its type unless another is cleaner than this share of it."""


def with_gpu_types(fleet: Fleet) -> Fleet:
    """Jobs choose in the queue's order. If that leaves one late, those with no choice go first if fewer then are."""
    if not any(map(_has_choice, fleet.entries)):
        return fleet
    queue = in_queue_order(fleet, (entry for entry in fleet.entries if entry.waiting.demand.gpu))
    late, chosen = _choose(fleet, queue)
    if late and not all(map(_has_choice, queue)):
        late, chosen = min((late, chosen), _choose(fleet, sorted(queue, key=_has_choice)), key=lambda each: each[0])
    entries = [chosen.get(entry, entry) for entry in fleet.entries]
    return with_entries(fleet, entries, fleet.model.capacity, fleet.model.quotas)


def _has_choice(entry: Entry) -> bool:
    return len(entry.waiting.gpu_choices) > 1


def _choose(fleet: Fleet, queue: Sequence[Entry]) -> tuple[int, dict[Entry, Entry]]:
    """How many would be late, and each job on its type. Of equals, it takes the one that fewest others depend on."""
    draft, chosen = Draft(fleet.model), {}
    wanted = Counter(entry.gpu_type for entry in queue if not _has_choice(entry))
    for entry in queue:
        chosen[entry], waiting = entry, entry.waiting
        if keep_if_due(fleet, draft, entry):
            continue
        choices = (each for each in waiting.gpu_choices if each[0] != entry.gpu_type)
        others = [entry_of(fleet, waiting, entry.planned, entry.job.turn, choice) for choice in choices]
        spots = {each: best_room(fleet, draft, each) for each in (entry, *others)}
        best = chosen[entry] = min(spots, key=lambda each: (*_merit(fleet, each, spots[each]), wanted[each.gpu_type]))
        put(fleet, draft, best, spots[best])
    return sum(is_late_at(fleet, each, draft.spots.get(each.job)) for each in chosen.values()), chosen


def _merit(fleet: Fleet, entry: Entry, spot: Spot | None) -> tuple[float, ...]:
    """The lowest is best: by the carbon price, the wait for room, whether its carbon compares, and that carbon."""
    if not spot:
        return (np.inf,)
    standing = (spot.slot > entry.may_wait_until, entry.is_dear(spot)) if entry.limit else (False, False)
    standing = (True, False) if standing[0] else standing  # once it must be late, only the wait counts
    waiting = entry.waiting
    of_any_type = fleet.comparisons.of(waiting, (None, waiting.clusters))
    is_unlike = bool(np.isinf(of_any_type.migration_among_alike_g[spot.region]))
    kwh = of_any_type.kwh_per_slot.mean() * entry.job.runtime
    co2_g = kwh * fleet.carbon(entry, spot, spot.region).intensity * (1 + fleet.model.grid.wait_per_slot * spot.slot)
    cost = (co2_g + entry.unbounded.migration_g[spot.region]) * (STEADY_SHARE if entry.job.hint else 1)
    return *standing, -1 if entry.is_for_carbon(spot) else spot.slot, is_unlike, round(cost, 9)
