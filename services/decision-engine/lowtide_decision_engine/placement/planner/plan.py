"""The answer to a placement problem."""

from pydantic import Field

from lowtide.values import Value


class Placement(Value):
    job_id: str
    region: str
    start_slot: int
    co2_g: float = Field(description="What the job itself emits")
    migration_g: float


class Unplaced(Value):
    job_id: str
    reason: str


class Plan(Value):
    placements: tuple[Placement, ...]
    unplaced: tuple[Unplaced, ...]
    objective_g: float = Field(description="Carbon plus migration cost")
    lower_bound_g: float = Field(description="No plan for exactly the jobs that were placed has a lower objective")
    solve_seconds: float


def without_noise(grams: float) -> float:
    """38.4, where the arithmetic gave 38.400000000000006."""
    return float(f"{grams:.10g}")
