"""The search: a greedy schedule at once, and better ones until it is proven, stale or out of time."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

import numpy as np

from lowtide.resources import TOLERANCE
from lowtide_decision_engine.planner.model import Job, Model, Spot, cheapest, fits, open_costs
from lowtide_decision_engine.planner.schedule import Schedule
from lowtide_decision_engine.planner.search import Found, greedy, neighbourhood
from lowtide_decision_engine.planner.search.cpsat import Candidates, choose

EXACT_JOBS = 30
EXACT_SPOTS = 300
EXACT_EFFORT = 0.3
WORTHWHILE_GAIN = 1e-4
MOST_IDLE_ROUNDS = 60
HANDFUL = 12


@dataclass(frozen=True)
class _Ideal:
    """What a job would get with the regions to itself."""

    slot: int
    cost: float
    least_g: float
    """Without the price of waiting, so possibly at another spot."""
    spot_count: int


def search(model: Model, seconds: float) -> Found:
    until = time.monotonic() + seconds
    first = greedy.greedy_search(model, seconds)
    schedule, ideals = first.schedule, dict(_ideals(model, until))
    bound_g, proven = 0.0, False
    if _regrets(schedule, ideals) and time.monotonic() < until:
        schedule = _best_greedy(schedule, ideals, until)
        small = len(ideals) <= EXACT_JOBS and sum(ideal.spot_count for ideal in ideals.values()) <= EXACT_SPOTS
        if small and _regrets(schedule, ideals) and time.monotonic() < until:
            choice = choose(schedule, _every_spot(model, list(ideals)), until, EXACT_EFFORT)
            schedule, proven = choice.schedule, choice.proven
            bound_g = choice.cost_bound / (1 + model.grid.wait_per_slot * max(job.last_slot for job in ideals))
        if not proven:
            _improve(schedule, ideals, until)
        greedy.place_in_turn(schedule, list(_regrets(schedule, ideals)), until)
    alone_g = math.fsum(ideals[job].least_g for job in schedule.spots if job in ideals)
    return Found(schedule, max(bound_g, alone_g), first.untried)


def _ideals(model: Model, until: float) -> Iterator[tuple[Job, _Ideal]]:
    """One for each job that can run at all."""
    for job in model.jobs:
        if time.monotonic() > until:
            return
        starts = job.starts()
        co2_g = np.where(fits(job, model.capacity), model.grid.co2_g(job, starts), np.inf)
        grams = co2_g + job.migration_g[:, None]
        costs = co2_g * (1 + model.grid.wait_per_slot * starts) + job.migration_g[:, None]
        if spot := cheapest(job, costs):
            yield job, _Ideal(spot.slot, float(costs.min()), float(grams.min()), int(np.isfinite(costs).sum()))


def _regrets(schedule: Schedule, ideals: dict[Job, _Ideal]) -> dict[Job, float]:
    """What each job loses to the others. With none, the schedule is proven the best."""
    stranded = 1 + schedule.cost
    regrets = {}
    for job, ideal in ideals.items():
        if job not in schedule.spots:
            regrets[job] = stranded
        elif (loss := schedule.costs[job] - ideal.cost) > ideal.cost * TOLERANCE:
            regrets[job] = loss
        elif schedule.spots[job].slot > ideal.slot:
            regrets[job] = stranded * TOLERANCE
    return regrets


def _best_greedy(best: Schedule, ideals: dict[Job, _Ideal], until: float) -> Schedule:
    model = best.model
    if any(job.hint for job in model.jobs):
        greedy.place_in_turn(best, greedy.largest_first(_regrets(best, ideals)), until)
        if _regrets(best, ideals):
            fresh = greedy.in_order(model, greedy.largest_first(ideals), until)
            best = fresh if fresh.beats(best) else best
    if stranded := [job for job in ideals if job not in best.spots]:
        ahead = dict.fromkeys([*greedy.tightest_first(stranded), *greedy.largest_first(ideals)])
        rescued = greedy.in_order(model, sorted(ahead, key=lambda job: -job.priority), until)
        best = rescued if rescued.beats(best) else best
    if len(best.spots) < len(ideals):
        packed = greedy.packed_early(model, until)
        greedy.place_in_turn(packed, greedy.largest_first(ideals), until)
        best = packed if packed.beats(best) else best
    return best


def _every_spot(model: Model, jobs: list[Job]) -> Candidates:
    candidates = {}
    for job in jobs:
        costs = open_costs(job, model.grid, model.capacity)
        cells = np.argwhere(np.isfinite(costs)).tolist()
        candidates[job] = {Spot(row, job.first_slot + column): float(costs[row, column]) for row, column in cells}
    return candidates


def _improve(schedule: Schedule, ideals: dict[Job, _Ideal], until: float) -> None:
    rng = Random(0)
    patience = 2 if len(ideals) <= HANDFUL else min(len(ideals), MOST_IDLE_ROUNDS)
    idle_rounds, placed, cost = 0, len(schedule.spots), schedule.cost
    while idle_rounds < patience and time.monotonic() < until and (regrets := _regrets(schedule, ideals)):
        neighbourhood.replan_some(schedule, regrets, rng, until)
        idle_rounds += 1
        if len(schedule.spots) != placed or abs(schedule.cost - cost) > cost * WORTHWHILE_GAIN:
            idle_rounds, placed, cost = 0, len(schedule.spots), schedule.cost
