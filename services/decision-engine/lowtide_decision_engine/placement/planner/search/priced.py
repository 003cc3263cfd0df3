"""Finding a job's cheapest spot when it pays for its room. The loops over slots are written so that they vectorise."""

import math
from typing import NamedTuple

import numpy as np

from lowtide_decision_engine.placement.planner.model import Floats
from lowtide_decision_engine.placement.planner.search.compiled import compiled, inner
from lowtide_decision_engine.placement.planner.search.moves import Scratch, below
from lowtide_decision_engine.placement.planner.search.solution import NOWHERE, Instance, Ints
from lowtide_decision_engine.placement.planner.search.spots import (
    STEPS_PER_CALL,
    TIE,
    change_room,
    end_of,
    is_allowed,
    last_full_slot,
    own_cost,
)

SLOTS_PER_STEP = 4
"""How many slots these loops get through in one step of the time limit."""


class Tariff(NamedTuple):
    """What room costs: for each unit, the `level` of its region, resource and slot, or nothing if that is negative."""

    level: Floats
    slope: Floats
    """By resource: how much each unit that is booked raises the level."""
    own_share: float
    """The share of its own rise that a job pays."""


@inner
def _fill_own_costs(instance: Instance, costs: Floats, j: int, region: int) -> None:
    """`own_cost` for each start. Only the first, and those that run to the horizon, need its care."""
    job = instance.jobs[j]
    whole, second = int(job.runtime), job.first + 1
    plain = max(0, min(job.last, instance.intensity.shape[1] - 1 - whole) - job.first)
    starts, ends = instance.intensity_before[region, second:], instance.intensity_before[region, second + whole :]
    tails, later = instance.intensity[region, second + whole :], costs[1:]
    kwh, migration_g, part = instance.kwh_per_slot[j, region], instance.migration_g[j, region], job.runtime - whole
    for at in range(plain):
        waiting = 1 + instance.wait_per_slot * (second + np.int32(at))
        later[at] = kwh * (ends[at] + tails[at] * part - starts[at]) * waiting + migration_g
    costs[0] = own_cost(instance, j, region, job.first)
    for slot in range(second + plain, job.last + 1):
        costs[slot - job.first] = own_cost(instance, j, region, slot)


@inner
def _fill_charges(instance: Instance, tariff: Tariff, charges: Floats, j: int, region: int) -> None:
    """What the job would pay for each slot, from its first."""
    first = instance.jobs[j].first
    for at in range(len(charges)):
        charges[at] = 0.0
    for resource in range(instance.demand.shape[1]):
        amount = instance.demand[j, resource]
        if amount:
            levels = tariff.level[region, resource, first : first + len(charges)]
            rise = tariff.own_share * tariff.slope[resource] * amount
            for at in range(len(levels)):
                charges[at] += amount * max(levels[at] + rise, 0.0)


@inner
def _cheapest_in(
    instance: Instance, tariff: Tariff, room: Floats, scratch: Scratch, j: int, region: int, under: float
) -> tuple[int, float]:
    """The job's earliest cheapest slot with `room` in one region, if any costs less than `under`, and that cost."""
    job = instance.jobs[j]
    count, length = job.last + 1 - job.first, min(job.length, instance.intensity.shape[1])
    if count <= 0:
        return NOWHERE, under
    costs, charges, entering = scratch.costs, scratch.charges[: count + length], scratch.charges[length:]
    _fill_own_costs(instance, costs, j, region)
    _fill_charges(instance, tariff, charges, j, region)
    costs[0] += entering[0] * (job.first_length - job.length)
    paid, best, full, clear_until, to_beat = 0.0, NOWHERE, NOWHERE, 0, under * (1 - TIE)
    for at in range(length):
        paid += charges[at]
    for at in range(count):
        slot = job.first + at
        if costs[at] + paid < to_beat and slot > full and is_allowed(instance, j, region, slot):
            end = end_of(instance, j, slot)
            full, clear_until = last_full_slot(instance, room, j, region, max(slot, clear_until), end), end
            if full == NOWHERE:
                best, under = slot, max(0.0, costs[at] + paid)
                to_beat = under * (1 - TIE) if under else -math.inf
        paid += entering[at] - charges[at]
    return best, under


@inner
def _steps_to_scan(instance: Instance, j: int) -> int:
    job = instance.jobs[j]
    steps: int = STEPS_PER_CALL // 2 + max(0, end_of(instance, j, job.last) - job.first) // SLOTS_PER_STEP
    return steps


@inner
def _book(instance: Instance, tariff: Tariff, j: int, region: int, slot: int, sign: float) -> None:
    for resource in range(instance.demand.shape[1]):
        rise = sign * tariff.slope[resource] * instance.demand[j, resource]
        if rise:
            levels = tariff.level[region, resource, slot : end_of(instance, j, slot)]
            for at in range(len(levels)):
                levels[at] += rise


@compiled
def survey(instance: Instance, tariff: Tariff, scratch: Scratch, least: Floats, jobs: Ints, sets_floors: bool) -> int:
    """Fill in the `least` that each job would pay alone. To set its floors too, it must look at every region."""
    steps = 0
    for j in jobs:
        least[j] = math.inf
        for region in range(len(instance.capacity)):
            under = math.inf if sets_floors else least[j]
            if instance.floors[j, region] < under:
                _, cost = _cheapest_in(instance, tariff, instance.capacity, scratch, j, region, under)
                least[j], steps = min(least[j], cost), steps + _steps_to_scan(instance, j)
                if sets_floors:
                    instance.floors[j, region] = cost
    return steps


@compiled
def rebook(
    instance: Instance,
    tariff: Tariff,
    room: Floats,
    scratch: Scratch,
    bookings: Ints,
    ceilings: Floats,
    jobs: Ints,
    tries: int,
    takes_room: bool,
) -> int:
    """Move each job's booking, a region and a slot, to its cheapest spot with `room` that is under its ceiling.

    It looks at its own region and at `tries` others, from a random one on, or at more if it has found nothing.
    """
    regions, steps = len(room), 0
    for j in jobs:
        home, best_region, best_slot, best_cost = bookings[j, 0], NOWHERE, 0, ceilings[j]
        if home != NOWHERE:
            _book(instance, tariff, j, home, bookings[j, 1], -1.0)
        offset, tried = below(scratch, regions), 0
        for turn in range(regions + 1):
            region = (offset + turn) % regions if turn else home
            if region == NOWHERE or (turn and region == home) or instance.floors[j, region] >= best_cost:
                continue
            slot, best_cost = _cheapest_in(instance, tariff, room, scratch, j, region, best_cost)
            if slot != NOWHERE:
                best_region, best_slot = region, slot
            tried += 1
            if tried > tries and best_region != NOWHERE:
                break
        steps += STEPS_PER_CALL + tried * _steps_to_scan(instance, j)
        bookings[j, 0], bookings[j, 1] = best_region, best_slot
        if best_region != NOWHERE:
            _book(instance, tariff, j, best_region, best_slot, 1.0)
            if takes_room:
                change_room(instance, room, j, best_region, best_slot, -1.0)
    return steps
