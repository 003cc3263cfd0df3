"""Schedules made one job at a time. Each function stops at `until`, a reading of `time.monotonic`."""

import time
from collections.abc import Iterable, Sequence

import numpy as np

from lowtide_decision_engine.planner.model import Job, Model, cheapest
from lowtide_decision_engine.planner.schedule import Schedule
from lowtide_decision_engine.planner.search import Found


def greedy_search(model: Model, seconds: float) -> Found:
    """Keep the hints that still hold, and give each other job, largest first, the cheapest room left."""
    until = time.monotonic() + seconds
    schedule = Schedule(model)
    jobs = largest_first(model.jobs)
    rest = [job for job in jobs if not (job.hint and time.monotonic() < until and schedule.try_put(job, job.hint))]
    return Found(schedule, untried=frozenset(place_in_turn(schedule, rest, until)))


def largest_first(jobs: Iterable[Job]) -> list[Job]:
    return sorted(jobs, key=lambda job: (-job.priority, -job.size))


def tightest_first(jobs: Iterable[Job]) -> list[Job]:
    return sorted(jobs, key=lambda job: (-job.priority, job.last_slot - job.first_slot))


def place_in_turn(schedule: Schedule, jobs: Sequence[Job], until: float) -> Sequence[Job]:
    """Move each job to the cheapest room that the others leave it. Returns those whose turn never came."""
    for turn, job in enumerate(jobs):
        if time.monotonic() > until:
            return jobs[turn:]
        schedule.lift(job)
        costs = schedule.open_costs(job)
        if spot := cheapest(job, costs):
            schedule.put(job, spot, float(costs[spot.region, spot.slot - job.first_slot]))
    return ()


def in_order(model: Model, jobs: Sequence[Job], until: float) -> Schedule:
    schedule = Schedule(model)
    place_in_turn(schedule, jobs, until)
    return schedule


def packed_early(model: Model, until: float) -> Schedule:
    """Earliest deadline first, each at its earliest room: the order most likely to place every job."""
    schedule = Schedule(model)
    for job in sorted(model.jobs, key=lambda job: (-job.priority, job.last_slot + job.runtime)):
        if time.monotonic() > until:
            break
        costs = schedule.open_costs(job)
        columns = np.flatnonzero(np.isfinite(costs).any(axis=0))
        if columns.size and (spot := cheapest(job, costs[:, : columns[0] + 1])):
            schedule.put(job, spot, float(costs[spot.region, columns[0]]))
    return schedule
