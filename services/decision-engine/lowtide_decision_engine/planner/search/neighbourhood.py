"""Improve a schedule by taking out a few jobs that are in each other's way, and placing them again together."""

from collections.abc import Mapping
from dataclasses import replace
from random import Random

import numpy as np

from lowtide_decision_engine.planner.model import Job, Model, Spot, open_costs
from lowtide_decision_engine.planner.schedule import Schedule
from lowtide_decision_engine.planner.search.cpsat import choose
from lowtide_decision_engine.planner.search.greedy import in_order

JOBS = 24
TRIAL_ORDERS = 4
SPOTS_PER_JOB = 6
EFFORT = 0.02


def replan_some(schedule: Schedule, regrets: Mapping[Job, float], rng: Random, until: float) -> None:
    """`regrets` weighs the jobs that would be better off alone. The schedule never gets worse."""
    jobs = _neighbours(schedule, rng.choices(list(regrets), list(regrets.values()))[0], rng)
    before = {job: (schedule.spots[job], schedule.costs[job]) for job in jobs if job in schedule.spots}
    for job in jobs:
        schedule.lift(job)
    part = replace(schedule.model, capacity=schedule.free, jobs=tuple(jobs))
    best = Schedule(part)
    candidates = {job: _spread_spots(part, job) for job in jobs}
    for job, (spot, cost) in before.items():
        best.put(job, spot, cost)
        candidates[job][spot] = cost
    for _ in range(TRIAL_ORDERS):  # these find the spots that open up just beside another job
        trial = in_order(part, _roughly_largest_first(jobs, rng), until)
        for job, spot in trial.spots.items():
            candidates[job][spot] = trial.costs[job]
        best = trial if trial.beats(best) else best
    schedule.adopt(choose(best, candidates, until, EFFORT).schedule, jobs)


def _roughly_largest_first(jobs: list[Job], rng: Random) -> list[Job]:
    return sorted(jobs, key=lambda job: (-job.priority, -job.size * rng.lognormvariate(0, 1)))


def _neighbours(schedule: Schedule, seed: Job, rng: Random) -> list[Job]:
    """The seed, the jobs that hold a spot it would rather have, and others that could use the room it leaves."""
    model = schedule.model
    costs = open_costs(seed, model.grid, model.capacity)
    better = np.argwhere((costs <= schedule.costs.get(seed, np.inf)) & np.isfinite(costs))
    drawn = [tuple(better[rng.randrange(len(better))]) for _ in range(3)] if len(better) else [(0, 0)]
    region, column = map(int, min(drawn, key=lambda cell: costs[cell]))
    wanted = seed.slots_from(seed.first_slot + column)

    def distance(job: Job) -> float:
        if not (spot := schedule.spots.get(job)):
            return 1 + 2 * rng.random()
        overlaps = spot.slot < wanted.stop and wanted.start < job.slots_from(spot.slot).stop
        return (spot.region != region) + (not overlaps) + 1.5 * rng.random()

    return [seed, *sorted((job for job in model.jobs if job is not seed), key=distance)[: JOBS - 1]]


def _spread_spots(model: Model, job: Job) -> dict[Spot, float]:
    """The cheapest spots that do not overlap each other, since those that do would be lost to the same rival."""
    costs = open_costs(job, model.grid, model.capacity)
    reach = int(np.ceil(job.runtime))
    spots: dict[Spot, float] = {}
    while len(spots) < SPOTS_PER_JOB and np.isfinite(costs).any():
        region, column = divmod(int(costs.argmin()), costs.shape[1])
        spots[Spot(region, job.first_slot + column)] = float(costs[region, column])
        costs[region, max(0, column - reach + 1) : column + reach] = np.inf
    return spots
