"""Pricing, taking and finding one job's spot. Those that search return the steps they took, for the limit."""

import math

import numpy as np

from lowtide.resources import TOLERANCE
from lowtide_decision_engine.placement.planner.model import Floats
from lowtide_decision_engine.placement.planner.search.compiled import compiled, inner
from lowtide_decision_engine.placement.planner.search.solution import NOWHERE, Instance, Ints, Solution

TIE = 1e-10
"""Costs that differ by less than this share are equal."""
STEPS_PER_CALL = 20


@inner
def end_of(instance: Instance, j: int, slot: int) -> int:
    """The slot after the last that the job would take. Time past the horizon is free."""
    job = instance.jobs[j]
    end: int = min(slot + (job.first_length if slot == job.first else job.length), instance.intensity.shape[1])
    return end


@inner
def _carbon_until(instance: Instance, region: int, time: float) -> float:
    slot = min(int(time), instance.intensity.shape[1] - 1)
    total: float = instance.intensity_before[region, slot] + instance.intensity[region, slot] * (time - slot)
    return total


@inner
def own_cost(instance: Instance, j: int, region: int, slot: int) -> float:
    """Carbon, the price of waiting, and migration."""
    job = instance.jobs[j]
    start = max(float(slot), job.ready)
    carbon = max(0.0, _carbon_until(instance, region, start + job.runtime) - _carbon_until(instance, region, start))
    cost: float = (
        instance.kwh_per_slot[j, region] * carbon * (1 + instance.wait_per_slot * start)
        + instance.migration_g[j, region]
    )
    return cost


@inner
def is_allowed(instance: Instance, j: int, region: int, slot: int) -> bool:
    """For a slot in the job's window."""
    job = instance.jobs[j]
    if job.allowed_at == NOWHERE:
        return True
    return bool(instance.allowed[job.allowed_at + region * (job.last + 1 - job.first) + slot - job.first])


@inner
def last_full_slot(instance: Instance, room: Floats, j: int, region: int, start: int, end: int) -> int:
    """The last of these slots in which `room` is too little for the job, or NOWHERE."""
    full = NOWHERE
    for resource in range(instance.demand.shape[1]):
        need = instance.demand[j, resource] - TOLERANCE
        if need > 0:
            slot = end - 1
            while slot >= start and room[region, resource, np.uint64(slot)] >= need:
                slot -= 1
            if slot >= start:
                full, start = slot, slot + 1
    return full


@inner
def can_take(instance: Instance, room: Floats, j: int, region: int, slot: int) -> bool:
    job = instance.jobs[j]
    if region == NOWHERE or not job.first <= slot <= job.last or instance.migration_g[j, region] == math.inf:
        return False
    if not is_allowed(instance, j, region, slot):
        return False
    return last_full_slot(instance, room, j, region, slot, end_of(instance, j, slot)) == NOWHERE


@inner
def change_room(instance: Instance, room: Floats, j: int, region: int, slot: int, sign: float) -> None:
    for resource in range(instance.demand.shape[1]):
        amount = sign * instance.demand[j, resource]
        if amount:
            run = room[region, resource, slot : end_of(instance, j, slot)]
            for at in range(len(run)):
                run[at] += amount


@inner
def put(instance: Instance, solution: Solution, j: int, region: int, slot: int) -> None:
    spot = solution.spots[j]
    spot.region, spot.slot, spot.cost = region, slot, own_cost(instance, j, region, slot)
    spot.member = solution.member_counts[region]
    solution.members[region, spot.member] = j
    solution.member_counts[region] += 1
    change_room(instance, solution.free, j, region, slot, -1.0)


@inner
def lift(instance: Instance, solution: Solution, j: int) -> None:
    spot = solution.spots[j]
    if spot.region != NOWHERE:
        change_room(instance, solution.free, j, spot.region, spot.slot, 1.0)
        solution.member_counts[spot.region] -= 1
        last = solution.members[spot.region, solution.member_counts[spot.region]]
        solution.members[spot.region, spot.member] = last
        solution.spots[last].member = spot.member
        spot.region = NOWHERE


@inner
def _cheapest_in(instance: Instance, room: Floats, j: int, region: int, under: float) -> tuple[int, float]:
    """The job's earliest cheapest slot in one region, if any costs less than `under`, and that cost."""
    job, best = instance.jobs[j], NOWHERE
    slot = clear_until = job.first
    while slot <= job.last:
        cost = own_cost(instance, j, region, slot)
        if cost < under * (1 - TIE) and is_allowed(instance, j, region, slot):
            # Looking backwards from the run's end lets one full slot rule out every start before it.
            end = end_of(instance, j, slot)
            full, clear_until = last_full_slot(instance, room, j, region, max(slot, clear_until), end), end
            if full == NOWHERE:
                best, under = slot, cost
            slot = max(slot, full)
        slot += 1
    return best, under


@inner
def place(instance: Instance, solution: Solution, j: int, under: float) -> int:
    """Put a lifted job in the cheapest room, if that costs less than `under`. Of equals, the earliest wins."""
    job, steps = instance.jobs[j], STEPS_PER_CALL
    best_region, best_slot, best_cost = NOWHERE, NOWHERE, under
    region, floor = NOWHERE, -1.0
    while True:
        region, floor = _next_region(instance, j, region, floor)
        if region == NOWHERE or floor > best_cost * (1 + TIE):
            break
        slot, cost = _cheapest_in(instance, solution.free, j, region, best_cost * (1 + 2 * TIE) + TIE * TIE)
        steps += STEPS_PER_CALL + job.last - job.first
        is_cheaper = best_region == NOWHERE or cost < best_cost * (1 - TIE)
        if slot != NOWHERE and (is_cheaper or slot < best_slot or (slot == best_slot and region == job.hint_region)):
            best_region, best_slot, best_cost = region, slot, cost
    if best_region != NOWHERE:
        put(instance, solution, j, best_region, best_slot)
    return steps


@inner
def _next_region(instance: Instance, j: int, after_region: int, after_floor: float) -> tuple[int, float]:
    """Regions in the order of the job's floors, so that a search can stop at the first that cannot win."""
    best, least = NOWHERE, math.inf
    for region in range(instance.floors.shape[1]):
        floor = instance.floors[j, region]
        if floor < least and (floor > after_floor or (floor == after_floor and region > after_region)):
            best, least = region, floor
    return best, least


@compiled
def place_in_turn(instance: Instance, solution: Solution, jobs: Ints) -> int:
    """Move each job to the cheapest room that the others leave it."""
    steps = 0
    for j in jobs:
        lift(instance, solution, j)
        steps += place(instance, solution, j, math.inf)
    return steps


@compiled
def move_all(instance: Instance, solution: Solution, jobs: Ints, regions: Ints, slots: Ints) -> None:
    """Put these jobs in these spots. One whose spot breaks a rule stays unplaced."""
    for j in jobs:
        lift(instance, solution, j)
    for index, j in enumerate(jobs):
        if can_take(instance, solution.free, j, regions[index], slots[index]):
            put(instance, solution, j, regions[index], slots[index])
