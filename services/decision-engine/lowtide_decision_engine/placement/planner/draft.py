"""A plan under construction: where each job is, and the room that is left."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lowtide.resources import TOLERANCE
from lowtide_decision_engine.placement.planner.model import Floats, Job, Model, Spot, fits, open_costs


class Draft:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.free = model.capacity.copy()
        self.quotas = {team: left.copy() for team, left in model.quotas.items()}
        self.spots: dict[Job, Spot] = {}
        self.costs: dict[Job, float] = {}

    @property
    def cost(self) -> float:
        return math.fsum(self.costs.values())

    @property
    def unplaced(self) -> list[Job]:
        return [job for job in self.model.jobs if job not in self.spots]

    def fits(self, job: Job) -> NDArray[np.bool_]:
        """Whether there is room and quota for the whole run, by region and slot of the job's window."""
        room = fits(job, self.free)
        return room & fits(job, self.quotas[job.team][:, None]) if job.team in self.quotas else room

    def open_costs(self, job: Job) -> Floats:
        costs = open_costs(job, self.model.grid, self.free)
        if job.team in self.quotas:
            np.copyto(costs, np.inf, where=~fits(job, self.quotas[job.team][:, None]))
        return costs

    def copy(self) -> "Draft":
        other = Draft(replace(self.model, capacity=self.free, quotas=self.quotas))
        other.model, other.spots, other.costs = self.model, self.spots.copy(), self.costs.copy()
        return other

    def has_room(self, job: Job, spot: Spot) -> bool:
        least = job.demand - TOLERANCE
        return all((each.min(axis=1, initial=np.inf).clip(min=0) >= least).all() for each in self._taken(job, spot))

    def put(self, job: Job, spot: Spot, cost: float) -> None:
        for room in self._taken(job, spot):
            room -= job.demand[:, None]
        self.spots[job] = spot
        self.costs[job] = cost

    def try_put(self, job: Job, spot: Spot) -> bool:
        """Place the job, unless the spot breaks a rule."""
        if not job.first_slot <= spot.slot <= job.last_slot or math.isinf(job.migration_g[spot.region]):
            return False
        if not job.allows(spot) or not self.has_room(job, spot):
            return False
        start = np.array([max(float(spot.slot), job.ready)])
        self.put(job, spot, float(self.model.grid.costs(job, start)[spot.region, 0]))
        return True

    def lift(self, job: Job) -> None:
        if spot := self.spots.pop(job, None):
            for room in self._taken(job, spot):
                room += job.demand[:, None]
            del self.costs[job]

    def adopt(self, other: "Draft", jobs: Iterable[Job]) -> None:
        for job in jobs:
            if job in other.spots:
                self.put(job, other.spots[job], other.costs[job])

    def beats(self, other: "Draft") -> bool:
        """More jobs placed, by priority; then a lower cost; then earlier starts. An equal plan does not win."""
        lead = Counter(job.priority for job in self.spots)
        lead.subtract(job.priority for job in other.spots)
        if differing := [priority for priority, count in lead.items() if count]:
            return lead[max(differing)] > 0
        if not math.isclose(self.cost, other.cost, rel_tol=TOLERANCE):
            return self.cost < other.cost
        return sum(spot.slot for spot in self.spots.values()) < sum(spot.slot for spot in other.spots.values())

    def _taken(self, job: Job, spot: Spot) -> list[Floats]:
        """Views of the room and the quota that the job takes from."""
        span = job.slots_from(spot.slot)
        room = self.free[:, spot.region, span]
        return [room, self.quotas[job.team][:, span]] if job.team in self.quotas else [room]
