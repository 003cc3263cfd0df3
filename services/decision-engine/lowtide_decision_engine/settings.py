"""The decision engine's settings."""

from datetime import date
from pathlib import Path

from pydantic import Field

from lowtide.settings import MIB, Settings
from lowtide.values import Amount
from lowtide_decision_engine.planner.problem import Limits


class EngineSettings(Settings):
    carbon: Path | None = Field(None, description="A Carbon CSV that serves every zone; later rows are the forecast")
    carbon_from: date | None = Field(None, description="A date in that file to treat as today")
    wait_percent_per_hour: Amount = Field(0.1, description="The price of waiting, as a share of a job's own carbon")
    plan_seconds: float = Field(10, gt=0, le=3600, description="The time limit of one solve")
    migration_allowed: bool = Field(True, description="Whether a job may run away from its data")
    migration_penalty_g: Amount = Field(100, description="What any such move costs")
    network_g_per_gb: dict[str, dict[str, Amount]] = Field(
        {}, description='What moving data costs, from cluster to cluster, as in {"kr": {"jp": 2}}'
    )
    horizon_days: float = Field(7, ge=1, le=366, description="The furthest that a plan looks ahead")
    horizon_slots: int = Field(4032, ge=1, le=100_000, description="The same in slots; the lesser one holds")
    max_problem_bytes: int = Field(64 * MIB, gt=0, description="The largest placement problem")
    max_problem_jobs: int = Field(100_000, gt=0, description="The most jobs in a placement problem")
    max_problem_regions: int = Field(100, gt=0, description="The most regions in a placement problem")
    max_problem_slots: int = Field(4032, gt=0, description="The most slots in a placement problem")

    @property
    def problem_limits(self) -> Limits:
        return Limits(jobs=self.max_problem_jobs, regions=self.max_problem_regions, slots=self.max_problem_slots)
