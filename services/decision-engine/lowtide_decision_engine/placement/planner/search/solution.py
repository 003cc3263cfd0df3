"""A model and a plan under construction, as flat arrays that compiled loops can read. Jobs are numbers here."""

from itertools import accumulate
from operator import attrgetter
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from lowtide.resources import TOLERANCE
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Floats, Model, Spot

Ints = NDArray[np.int64]
Records = NDArray[Any]

NOWHERE = cast(int, np.int64(-1))
"""Not a plain -1, for which Numba would compile a second copy of each function that it is passed to."""

_JOB = np.dtype(
    [(name, "f8") for name in ("ready", "runtime", "size")]
    + [(name, "i8") for name in ("first", "last", "length", "first_length", "priority", "hint_region", "hint_slot")]
    + [("allowed_at", "i8")]
)
_SPOT = np.dtype([("region", "i8"), ("slot", "i8"), ("cost", "f8"), ("member", "i8")])


class Instance(NamedTuple):
    """What a search cannot change."""

    jobs: Records
    """A job takes `length` slots, or `first_length` from its first slot, in which it may begin part way."""
    demand: Floats
    """By job and resource."""
    kwh_per_slot: Floats
    """By job and region, as are `migration_g` and `floors`."""
    migration_g: Floats
    floors: Floats
    """The least that a job would cost alone in a region. They are rough, unless a survey has raised them."""
    least: Floats
    """The least that each job would cost alone anywhere, which is rough until it is surveyed."""
    capacity: Floats
    """By region, resource and slot, as are all rooms and prices in the search."""
    intensity: Floats
    """By region and slot, as is `intensity_before`, its running sum."""
    intensity_before: Floats
    wait_per_slot: float
    allowed: NDArray[np.bool_]
    """Each `Job.allowed`, flat, from the job's `allowed_at`. That is NOWHERE if it has none."""


class Solution(NamedTuple):
    spots: Records
    """For each job: where it is, its cost there, and its index in `members`."""
    free: Floats
    members: NDArray[np.int32]
    """The jobs in each region: the first `member_counts` of each row."""
    member_counts: Ints


def instance_of(model: Model) -> Instance:
    def column(name: str, *width: int) -> Floats:
        return np.array(list(map(attrgetter(name), model.jobs)), dtype=np.float64).reshape(len(model.jobs), *width)

    resources, regions, _ = model.capacity.shape
    kwh_per_slot, migration_g = column("kwh_per_slot", regions), column("migration_g", regions)
    jobs = np.zeros(len(model.jobs), dtype=_JOB)
    jobs["ready"], jobs["runtime"] = column("ready"), column("runtime")
    jobs["first"], jobs["last"], jobs["priority"] = jobs["ready"], column("last_slot"), column("priority")
    jobs["length"] = np.maximum(1, np.ceil(jobs["runtime"] - TOLERANCE))
    jobs["first_length"] = np.maximum(1, np.ceil(jobs["ready"] + jobs["runtime"] - TOLERANCE) - jobs["first"])
    jobs["size"] = np.maximum(kwh_per_slot[:, :1].sum(axis=1) * jobs["runtime"], TOLERANCE)
    jobs["hint_region"] = [job.hint.region if job.hint else NOWHERE for job in model.jobs]
    jobs["hint_slot"] = [job.hint.slot if job.hint else 0 for job in model.jobs]
    intensity = np.ascontiguousarray(model.grid.intensity, dtype=np.float64)
    floors = (kwh_per_slot * jobs["runtime"][:, None] * intensity.min(axis=1) + migration_g) * (1 - TOLERANCE)
    return Instance(
        jobs=jobs,
        demand=column("demand", resources),
        kwh_per_slot=kwh_per_slot,
        migration_g=migration_g,
        floors=floors,
        least=floors.min(axis=1, initial=np.inf),
        capacity=np.array(model.capacity.transpose(1, 0, 2), dtype=np.float64, order="C"),
        intensity=intensity,
        intensity_before=intensity.cumsum(axis=1) - intensity,
        wait_per_slot=float(model.grid.wait_per_slot),
        allowed=_pack_allowed(model, jobs),
    )


def _pack_allowed(model: Model, jobs: Records) -> NDArray[np.bool_]:
    """Set each job's `allowed_at`. Jobs that share an array share its place."""
    masks = {id(job.allowed): job.allowed.ravel() for job in model.jobs if job.allowed is not None}
    places = dict(zip(masks, accumulate(map(len, masks.values()), initial=0), strict=False))
    jobs["allowed_at"] = [places.get(id(job.allowed), NOWHERE) for job in model.jobs] if masks else NOWHERE
    return np.concatenate([np.zeros(0, np.bool_), *masks.values()])


def empty_solution(instance: Instance) -> Solution:
    regions, spots = len(instance.capacity), np.zeros(len(instance.jobs), dtype=_SPOT)
    spots["region"] = NOWHERE
    members = np.zeros((regions, len(spots)), dtype=np.int32)
    return Solution(spots, instance.capacity.copy(), members, member_counts=np.zeros(regions, dtype=np.int64))


def copy_of(solution: Solution) -> Solution:
    return Solution._make(array.copy() for array in solution)


def has_hints(instance: Instance) -> bool:
    return bool((instance.jobs["hint_region"] != NOWHERE).any())


def is_placed(solution: Solution) -> NDArray[np.bool_]:
    placed: NDArray[np.bool_] = solution.spots["region"] != NOWHERE
    return placed


def total_cost(solution: Solution) -> float:
    return float(solution.spots["cost"][is_placed(solution)].sum())


def beats(instance: Instance, solution: Solution, other: Solution, by: float = TOLERANCE) -> bool:
    """More jobs placed, by priority; or as many, for less by that share."""
    gained = is_placed(solution).astype(float) - is_placed(other)
    _, levels = np.unique(instance.jobs["priority"][gained != 0], return_inverse=True)
    lead = np.bincount(levels, gained[gained != 0])
    if (differing := np.flatnonzero(lead)).size:
        return bool(lead[differing[-1]] > 0)
    return total_cost(solution) < total_cost(other) * (1 - by)


def draft_of(model: Model, solution: Solution) -> Draft:
    draft = Draft(model)
    draft.free = solution.free.transpose(1, 0, 2).copy()
    for job, (region, slot, cost, _) in zip(model.jobs, solution.spots.tolist(), strict=True):
        if region != NOWHERE:
            draft.spots[job], draft.costs[job] = Spot(region, slot), cost
    return draft
