"""A placement problem as arrays: all that a search needs to know."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowtide.resources import TOLERANCE

Floats = NDArray[np.float64]

LONG_WINDOW = 32


class Spot(NamedTuple):
    region: int
    slot: int


@dataclass(frozen=True, eq=False)
class Job:
    """Times are in slots. `ready` and `runtime` may be fractions: a job takes room in every slot that it touches."""

    job_id: str
    demand: Floats
    """By resource."""
    ready: float
    runtime: float
    last_slot: int
    """The last slot in which it may start."""
    kwh_per_slot: Floats
    """By region."""
    migration_g: Floats
    """By region, and infinite where it may not run."""
    priority: int = 0
    hint: Spot | None = None
    team: str | None = None
    turn: float = 0
    """Where teams share the room, the lowest chooses first."""
    allowed: NDArray[np.bool_] | None = None
    """By region and slot of its window, if some spots are ruled out for their cost or by maintenance."""

    def allows(self, spot: Spot) -> bool:
        """For a spot in its window."""
        return self.allowed is None or bool(self.allowed[spot.region, spot.slot - self.first_slot])

    @property
    def first_slot(self) -> int:
        return int(self.ready)

    @property
    def size(self) -> float:
        """Its energy in one region: enough to tell large jobs from small."""
        return float(self.kwh_per_slot[0]) * self.runtime if self.kwh_per_slot.size else 0

    def starts(self) -> Floats:
        """When it would begin, for each slot of its window."""
        return np.maximum(np.arange(self.first_slot, self.last_slot + 1, dtype=np.float64), self.ready)

    def stops(self, slots: NDArray[np.int64]) -> NDArray[np.int64]:
        """The slot after its last, for each of these slots to start in."""
        return np.maximum(slots + 1, np.ceil(np.maximum(slots, self.ready) + self.runtime - TOLERANCE).astype(np.int64))

    def slots_from(self, slot: int) -> slice:
        return slice(slot, max(slot + 1, math.ceil(max(slot, self.ready) + self.runtime - TOLERANCE)))


@dataclass(frozen=True, eq=False)
class Grid:
    """The carbon of each region and slot, and so the price of any job anywhere."""

    intensity: Floats
    """g/kWh by region and slot."""
    wait_per_slot: float = 0
    """The share of a job's own carbon that starting one slot later is taken to cost."""

    @cached_property
    def _sum_before(self) -> Floats:
        sums = np.zeros_like(self.intensity, np.float64)
        self.intensity[:, :-1].cumsum(axis=1, out=sums[:, 1:])
        return sums

    def sum_until(self, times: Floats, region: int | slice = slice(None)) -> Floats:
        slots = np.minimum(times, self.intensity.shape[1] - 1).astype(np.intp)
        sums: Floats = self._sum_before[region, slots] + self.intensity[region, slots] * (times - slots)
        return sums

    def co2_g(self, job: Job, starts: Floats) -> Floats:
        """What the job itself emits, by region and start."""
        sums: Floats = np.maximum(self.sum_until(starts + job.runtime) - self.sum_until(starts), 0)
        return job.kwh_per_slot[:, None] * sums

    def costs(self, job: Job, starts: Floats) -> Floats:
        """What a search minimises, by region and start: carbon, the price of waiting, and migration."""
        return self.co2_g(job, starts) * (1 + self.wait_per_slot * starts) + job.migration_g[:, None]

    def window_costs(self, job: Job) -> Floats:
        """`costs` for each slot of the job's window. Slices make this several times quicker than lookups."""
        starts, whole = job.starts(), int(job.runtime)
        if len(starts) < LONG_WINDOW or job.last_slot + whole >= self.intensity.shape[1]:
            return self.costs(job, starts)
        ends = slice(job.first_slot + whole, job.last_slot + 1 + whole)
        costs: Floats = self._sum_before[:, ends] - self._sum_before[:, job.first_slot : job.last_slot + 1]
        costs += self.intensity[:, ends] * (job.runtime - whole)
        costs *= job.kwh_per_slot[:, None]
        costs *= 1 + self.wait_per_slot * starts
        if job.migration_g.any():
            costs += job.migration_g[:, None]
        if job.ready > job.first_slot:
            costs[:, :1] = self.costs(job, starts[:1])
        return costs


@dataclass(frozen=True, eq=False)
class Model:
    regions: tuple[str, ...]
    grid: Grid
    capacity: Floats
    """By resource, region and slot."""
    jobs: tuple[Job, ...]
    quotas: Mapping[str, Floats] = field(default_factory=dict)
    """By team: what its jobs may take in all regions together, by resource and slot. A search is given none."""


def fits(job: Job, free: Floats) -> NDArray[np.bool_]:
    """Whether it is allowed and its whole run has room, by region and slot of its window. Time past the end is free."""
    first = job.first_slot
    count = job.last_slot + 1 - first
    if count <= 0:
        return np.zeros((free.shape[1], 0), dtype=np.bool_)
    length = job.slots_from(first + 1).stop - first - 1
    span = free[:, :, first : job.slots_from(job.last_slot).stop]
    length = min(length, span.shape[2])
    room = np.ones((free.shape[1], max(span.shape[2], count + length - 1)), np.bool_)
    for amounts, need in zip(span, job.demand.tolist(), strict=True):
        if need:
            room[:, : span.shape[2]] &= amounts >= need - TOLERANCE
    at_first, covered = room[:, : job.slots_from(first).stop - first].all(axis=1), 1
    while (more := min(covered, length - covered)) > 0:  # each round doubles the slots that a column vouches for
        room, covered = room[:, :-more] & room[:, more:], covered + more
    room[:, 0] = at_first
    return room[:, :count] if job.allowed is None else room[:, :count] & job.allowed


def open_costs(job: Job, grid: Grid, free: Floats) -> Floats:
    """The job's cost by region and slot of its window, and infinite where it cannot run."""
    costs = grid.window_costs(job)
    np.copyto(costs, np.inf, where=~fits(job, free))
    return costs


def cheapest(job: Job, costs: Floats) -> Spot | None:
    """The best spot in `open_costs`. Of equals it is the earliest, and then the one that the job already has."""
    if not costs.size or (least := costs.min()) == np.inf:
        return None
    best = costs <= least * (1 + TOLERANCE)
    column = int(best.any(axis=0).argmax())
    stays = job.hint is not None and best[job.hint.region, column]
    region = job.hint.region if job.hint and stays else int(best[:, column].argmax())
    return Spot(region, job.first_slot + column)
