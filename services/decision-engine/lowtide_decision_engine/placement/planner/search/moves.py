"""Ruin and recreate: a job claims a spot, those in its way are taken out with a few more, and all are placed again."""

import math
from typing import NamedTuple

import numpy as np

from lowtide.resources import TOLERANCE
from lowtide_decision_engine.placement.planner.model import Floats
from lowtide_decision_engine.placement.planner.search.compiled import compiled, inner
from lowtide_decision_engine.placement.planner.search.solution import NOWHERE, Instance, Ints, Records, Solution
from lowtide_decision_engine.placement.planner.search.spots import (
    end_of,
    is_allowed,
    last_full_slot,
    lift,
    own_cost,
    place,
    put,
)

MOST_TAKEN = 96
MOST_BYSTANDERS = 4
MOST_HEIRS = 5
STEPS_PER_MOVE = 250

_TAKEN = np.dtype([("job", "i8"), ("region", "i8"), ("slot", "i8"), ("cost", "f8"), ("rank", "f8")])


class Scratch(NamedTuple):
    """Scratch space, since compiled loops do not allocate."""

    taken: Records
    """The jobs of the move under way, and where each was. The first is the one that claims a spot."""
    turns: Ints
    nearby: Ints
    random_state: Ints
    costs: Floats
    """Of one job in one region, by start. `charges` is what it would pay for room, by slot."""
    charges: Floats


def new_scratch(instance: Instance, seed: int) -> Scratch:
    slots = max(instance.intensity.shape[1], instance.jobs["last"].max(initial=0) + 1)
    return Scratch(
        taken=np.zeros(MOST_TAKEN, dtype=_TAKEN),
        turns=np.zeros(MOST_TAKEN, dtype=np.int64),
        nearby=np.zeros(len(instance.jobs), dtype=np.int64),
        random_state=np.array([seed], dtype=np.int64),
        costs=np.zeros(slots),
        charges=np.zeros(2 * slots),
    )


@compiled
def anneal(
    instance: Instance,
    solution: Solution,
    scratch: Scratch,
    draws: Ints,
    stranded: Ints,
    moves: int,
    temperature: float,
) -> int:
    """Try moves for jobs picked from `draws`. One may lose about `temperature` times its job's cost, and stand."""
    steps = 0
    for move in range(moves):
        j = _pick(scratch, stranded if len(stranded) and move % 4 == 0 else draws)
        region, slot = _spot_to_claim(instance, solution, scratch, j)
        if region == NOWHERE:
            continue
        count = _clear(instance, solution, scratch, j, region, slot)
        count = _take_heirs(instance, solution, scratch, count, draws, stranded)
        allowed_loss = -temperature * scratch.taken[0].cost * math.log(1 - _chance(scratch))
        steps += (
            STEPS_PER_MOVE
            + solution.member_counts[region]
            + _recreate(instance, solution, scratch, count, region, slot, allowed_loss)
        )
    return steps


@inner
def _chance(scratch: Scratch) -> float:
    """From 0 up to 1, by Knuth's linear congruential generator: one word of state, and the same on every machine."""
    scratch.random_state[0] = scratch.random_state[0] * 6364136223846793005 + 1442695040888963407
    chance: float = ((scratch.random_state[0] >> 24) & (2**40 - 1)) / 2**40
    return chance


@inner
def below(scratch: Scratch, limit: int) -> int:
    return int(_chance(scratch) * limit)


@inner
def _pick(scratch: Scratch, jobs: Ints) -> int:
    j: int = jobs[below(scratch, len(jobs))]
    return j


@inner
def _spot_to_claim(instance: Instance, solution: Solution, scratch: Scratch, j: int) -> tuple[int, int]:
    """The cheapest of a few random spots, whoever holds it, in regions that could be about as good as its own."""
    job, spot = instance.jobs[j], solution.spots[j]
    ceiling = math.inf if spot.region == NOWHERE else spot.cost * (1 + _chance(scratch) ** 4) + TOLERANCE
    best_region, best_slot, best_cost = NOWHERE, NOWHERE, math.inf
    wanted = 1 + below(scratch, 3)
    for _ in range(8 * instance.floors.shape[1]):
        region = below(scratch, instance.floors.shape[1])
        if not instance.floors[j, region] < ceiling:
            continue
        # Overshooting the window makes its two ends likely, where tight packings tend to begin.
        width = job.last - job.first + 1
        slot = min(job.last, max(job.first, job.first - width // 8 + below(scratch, width + 2 * (width // 8))))
        if job.first <= slot and not is_allowed(instance, j, region, slot):
            continue
        if last_full_slot(instance, instance.capacity, j, region, slot, end_of(instance, j, slot)) != NOWHERE:
            continue
        cost = own_cost(instance, j, region, slot)
        if cost < best_cost:
            best_region, best_slot, best_cost = region, slot, cost
        wanted -= 1
        if not wanted:
            break
    return best_region, best_slot


@inner
def _take(instance: Instance, solution: Solution, scratch: Scratch, count: int, j: int) -> int:
    if count == MOST_TAKEN:
        return count
    for index in range(count):
        if scratch.taken[index].job == j:
            return count
    spot, entry = solution.spots[j], scratch.taken[count]
    entry.job, entry.region, entry.slot = j, spot.region, spot.slot
    entry.cost = 0.0 if spot.region == NOWHERE else spot.cost
    entry.rank = instance.jobs[j].size * _chance(scratch)
    lift(instance, solution, j)
    return count + 1


@inner
def _gather(instance: Instance, solution: Solution, scratch: Scratch, region: int, start: int, end: int) -> int:
    """List in `scratch.nearby` the jobs that run in or just beside these slots."""
    found = 0
    for index in range(solution.member_counts[region]):
        other = solution.members[region, index]
        slot = solution.spots[other].slot
        if slot <= end and start <= slot + instance.jobs[other].length + 1:
            scratch.nearby[found] = other
            found += 1
    return found


@inner
def _draw_nearby(instance: Instance, scratch: Scratch, found: int) -> int:
    """Remove one of the `found` from `scratch.nearby`: the larger of two, as fewer large jobs make the same room."""
    one, other = below(scratch, found), below(scratch, found)
    index = one if instance.jobs[scratch.nearby[one]].size > instance.jobs[scratch.nearby[other]].size else other
    j: int = scratch.nearby[index]
    scratch.nearby[index] = scratch.nearby[found - 1]
    return j


@inner
def _clear(instance: Instance, solution: Solution, scratch: Scratch, j: int, region: int, slot: int) -> int:
    """Take the job, others until there is room for it at this spot, and a few bystanders."""
    count, end = _take(instance, solution, scratch, 0, j), end_of(instance, j, slot)
    found = _gather(instance, solution, scratch, region, slot, end)
    while count < MOST_TAKEN - MOST_BYSTANDERS - MOST_HEIRS:
        full = last_full_slot(instance, solution.free, j, region, slot, end)
        index = NOWHERE if full == NOWHERE else _one_in_the_way(instance, solution, scratch, found, j, region, full)
        if index == NOWHERE:
            break
        count = _take(instance, solution, scratch, count, scratch.nearby[index])
        found -= 1
        scratch.nearby[index] = scratch.nearby[found]
    for left in range(found, max(0, found - below(scratch, MOST_BYSTANDERS + 1)), -1):
        count = _take(instance, solution, scratch, count, _draw_nearby(instance, scratch, left))
    return count


@inner
def _one_in_the_way(
    instance: Instance, solution: Solution, scratch: Scratch, found: int, j: int, region: int, slot: int
) -> int:
    """The index in `scratch.nearby` of a job that holds what is short in this slot; the more of it, the likelier."""
    demand, short = instance.demand, 0
    for resource in range(demand.shape[1]):
        if demand[j, resource] - TOLERANCE > max(0.0, solution.free[region, resource, slot]):
            short = resource
    best, best_score = NOWHERE, 0.0
    for index in range(found):
        k = scratch.nearby[index]
        start = solution.spots[k].slot
        if not start <= slot < end_of(instance, k, start):
            continue
        score = math.sqrt(min(demand[k, short] / demand[j, short], 1.0)) * _chance(scratch)
        if score > best_score:
            best, best_score = index, score
    return best


@inner
def _take_heirs(
    instance: Instance, solution: Solution, scratch: Scratch, count: int, draws: Ints, stranded: Ints
) -> int:
    """Take a few jobs that might gain from the room that the first has left: its neighbours, or others that lose."""
    left = scratch.taken[0]
    if len(stranded) and _chance(scratch) < 0.25:
        for _ in range(1 + below(scratch, 3)):
            count = _take(instance, solution, scratch, count, _pick(scratch, stranded))
    if left.region == NOWHERE:
        return count
    end, wanted = end_of(instance, left.job, left.slot), below(scratch, MOST_HEIRS + 1)
    if _chance(scratch) < 0.4:
        found = _gather(instance, solution, scratch, left.region, left.slot, end)
        for remaining in range(found, max(0, found - wanted), -1):
            count = _take(instance, solution, scratch, count, _draw_nearby(instance, scratch, remaining))
        return count
    wanted += count
    for _ in range(8 * MOST_HEIRS):
        k = _pick(scratch, draws)
        other, spot = instance.jobs[k], solution.spots[k]
        is_near = other.first < end and left.slot < other.last + other.length
        if (
            count < wanted
            and is_near
            and spot.region != NOWHERE
            and instance.floors[k, left.region] < spot.cost * 0.999
        ):
            count = _take(instance, solution, scratch, count, k)
    return count


@inner
def _recreate(
    instance: Instance, solution: Solution, scratch: Scratch, count: int, region: int, slot: int, allowed_loss: float
) -> int:
    """Place the taken jobs again, roughly largest first, and undo it all if that is worse."""
    spare, may_gain_jobs, steps = allowed_loss, False, 0
    for index in range(count):
        entry = scratch.taken[index]
        spare += entry.cost - instance.least[entry.job]
        may_gain_jobs |= entry.region == NOWHERE
    _set_turns(scratch, count)
    for turn in range(count):
        j = scratch.taken[scratch.turns[turn]].job
        spot, steps = solution.spots[j], steps + instance.jobs[j].length
        is_claiming = turn == 0 and _chance(scratch) < 0.7
        if (
            is_claiming
            and last_full_slot(instance, solution.free, j, region, slot, end_of(instance, j, slot)) == NOWHERE
        ):
            put(instance, solution, j, region, slot)
        else:
            steps += place(instance, solution, j, math.inf if may_gain_jobs else instance.least[j] + spare)
        spare += instance.least[j] - (0.0 if spot.region == NOWHERE else spot.cost)
        if not may_gain_jobs and (spot.region == NOWHERE or spare < -TOLERANCE):
            break
    lead = _lead_in_jobs(instance, solution, scratch, count)
    if lead < 0 or (lead == 0 and spare < -TOLERANCE):
        _undo(instance, solution, scratch, count)
    return steps


@inner
def _set_turns(scratch: Scratch, count: int) -> None:
    for index in range(count):
        turn = index
        while turn > 1 and scratch.taken[scratch.turns[turn - 1]].rank < scratch.taken[index].rank:
            scratch.turns[turn] = scratch.turns[turn - 1]
            turn -= 1
        scratch.turns[turn] = index


@inner
def _lead_in_jobs(instance: Instance, solution: Solution, scratch: Scratch, count: int) -> int:
    """How many more of the taken jobs are placed than before, at the highest priority at which that is not 0."""
    best_lead, best_priority = 0, -(2**62)
    for index in range(count):
        priority = instance.jobs[scratch.taken[index].job].priority
        if priority > best_priority:
            lead = 0
            for other in range(count):
                entry = scratch.taken[other]
                if instance.jobs[entry.job].priority == priority:
                    lead += int(solution.spots[entry.job].region != NOWHERE) - int(entry.region != NOWHERE)
            if lead:
                best_lead, best_priority = lead, priority
    return best_lead


@inner
def _undo(instance: Instance, solution: Solution, scratch: Scratch, count: int) -> None:
    for index in range(count):
        lift(instance, solution, scratch.taken[index].job)
    for index in range(count):
        entry = scratch.taken[index]
        if entry.region != NOWHERE:
            put(instance, solution, entry.job, entry.region, entry.slot)
