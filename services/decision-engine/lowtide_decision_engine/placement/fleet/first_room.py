"""Placing jobs one at a time, and the orders in which they take their turns."""

from collections.abc import Iterable, Mapping
from datetime import datetime

import numpy as np

from lowtide.queue_order import Tier, fair_rank, rank_of
from lowtide.resources import TOLERANCE
from lowtide_decision_engine.placement.fleet.slotting import Entry, Fleet
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Spot, cheapest


def goes_first(fleet: Fleet, entry: Entry) -> bool:
    """Whether it gets room ahead of its team's turn."""
    return entry.waiting.hurried or entry.rank[0] <= (Tier.MOVING if fleet.is_overloaded else Tier.URGENT)


def in_queue_order(fleet: Fleet, entries: Iterable[Entry]) -> list[Entry]:
    if not fleet.is_shared:
        return sorted(entries, key=lambda entry: entry.rank)
    return sorted(entries, key=lambda each: fair_rank(each.rank, each.job.turn, goes_first=goes_first(fleet, each)))


def in_order_of_need(fleet: Fleet, entries: Iterable[Entry]) -> list[Entry]:
    """The queue's order for jobs of which some may have to be late: as it will be once they can wait no longer."""

    def need(entry: Entry) -> tuple[float, ...]:
        last_start: datetime = max(fleet.now, (entry.waiting.deadline or fleet.now) - entry.runtime)
        rank = rank_of(entry.waiting, last_start, fleet.rules.margin)
        return fair_rank(rank, entry.job.turn, goes_first=not fleet.is_overloaded) if fleet.is_shared else rank

    return sorted(entries, key=need)


def is_late_at(fleet: Fleet, entry: Entry, spot: Spot | None) -> bool:
    """A job with no place starts at the horizon's end at best."""
    return entry.is_late(fleet.start(entry, spot.slot if spot else fleet.timeline.slots))


def earliest_slots(entry: Entry, draft: Draft) -> dict[int, int]:
    """The first slot with room for the job, in each region that it may use and that has one."""
    job = entry.unbounded
    if not (room := draft.fits(job)).size:
        return {}
    regions = np.flatnonzero(room.any(axis=1) & np.isfinite(job.migration_g))
    return dict(zip(regions.tolist(), (job.first_slot + room.argmax(axis=1)[regions]).tolist(), strict=True))


def first_room(fleet: Fleet, draft: Draft, entry: Entry) -> Spot | None:
    """On the cleanest of the clusters that are free then, of its own kind if there is one.

    It waits for room within the carbon price as long as it can. If there is none, it takes the least dear.
    """
    if not entry.limit:
        return first_room_at_any_cost(fleet, draft, entry)
    job = entry.unbounded
    if not (room := draft.fits(job) & np.isfinite(job.migration_g)[:, None]).any():
        return None
    soonest = job.first_slot + int(room.any(axis=0).argmax())
    slots = range(soonest, max(soonest, entry.may_wait_until) + 1)
    room = room[:, slots.start - job.first_slot : slots.stop - job.first_slot]
    for some in (slots[:1], slots):  # most have such room at once, and need no look at the rest
        if (within := room[:, : len(some)] & entry.limit.allowed(some)).any():
            regions = np.flatnonzero(within.any(axis=1)).tolist()
            return _first_of(fleet, entry, {region: soonest + int(within[region].argmax()) for region in regions})
    slots = slots if entry.waiting.deadline else slots[:1]
    losses = np.where(room[:, : len(slots)], entry.limit.losses(slots), np.inf)
    is_least = losses <= losses.min() + abs(losses.min()) * TOLERANCE
    column = int(is_least.any(axis=0).argmax())
    return _first_of(fleet, entry, dict.fromkeys(np.flatnonzero(is_least[:, column]).tolist(), soonest + column))


def first_room_at_any_cost(fleet: Fleet, draft: Draft, entry: Entry) -> Spot | None:
    return _first_of(fleet, entry, earliest_slots(entry, draft))


def _first_of(fleet: Fleet, entry: Entry, slots: Mapping[int, int]) -> Spot | None:
    """`slots` has one for each of some regions."""
    if not slots:
        return None
    slot = min(slots.values())
    costs = np.full((len(fleet.offers), 1), np.inf)
    free_then = [region for region, first in slots.items() if first == slot]
    for region in [region for region in free_then if not entry.is_unlike(region)] or free_then:
        costs[region] = cost_at(fleet, entry, Spot(region, slot))
    return (best := cheapest(entry.job, costs)) and Spot(best.region, slot)


def best_room(fleet: Fleet, draft: Draft, entry: Entry) -> Spot | None:
    """The cleanest in its window if it may wait and there is any, or else the first."""
    return (entry.may_wait and cheapest(entry.job, draft.open_costs(entry.job))) or first_room(fleet, draft, entry)


def put(fleet: Fleet, draft: Draft, entry: Entry, spot: Spot | None) -> None:
    if spot:
        draft.put(entry.job, spot, cost_at(fleet, entry, spot))


def place_earliest(fleet: Fleet, draft: Draft, entries: Iterable[Entry]) -> None:
    for entry in entries:
        put(fleet, draft, entry, first_room(fleet, draft, entry))


def place_in_turn(fleet: Fleet, draft: Draft, entries: Iterable[Entry]) -> None:
    for entry in entries:
        put(fleet, draft, entry, best_room(fleet, draft, entry))


def keep_if_due(fleet: Fleet, draft: Draft, entry: Entry) -> bool:
    """A plan made just as a job's gate is about to open must not send it on to the next clean period."""
    planned, hint = entry.planned, entry.job.hint
    if not planned or not hint or entry.earliest > fleet.now:
        return False
    if not 0 <= entry.earliest.timestamp() - planned.start < fleet.rules.slot.total_seconds():
        return False
    return draft.try_put(entry.job, hint)


def cost_at(fleet: Fleet, entry: Entry, spot: Spot) -> float:
    """Its carbon and its migration, with no price on waiting."""
    job = entry.unbounded
    co2_g = fleet.carbon(entry, spot, beside=spot.region).intensity * job.kwh_per_slot[spot.region] * job.runtime
    return float(co2_g + job.migration_g[spot.region])
