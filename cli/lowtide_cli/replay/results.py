"""What goes into a replay, and what comes out."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from lowtide.resources import Resources

RUN_NOW = "run-now"
CLEANEST_NOW = "cleanest-now"
GREEDY = "greedy"
LOWTIDE = "lowtide"
STRATEGIES = (RUN_NOW, CLEANEST_NOW, GREEDY, LOWTIDE)

Parts = tuple[tuple[datetime, datetime], ...]
"""The starts and ends of the times in which a job ran."""


@dataclass(frozen=True)
class TraceJob:
    """One job of the past. It is due `deadline_minutes` after it was submitted, or never if that is infinite."""

    job_id: str
    submitted_at: datetime
    runtime_minutes: float
    deadline_minutes: float
    cpu: float
    mem_gb: float
    gpu: int = 0
    home_cluster: str | None = None
    team: str | None = None
    priority: int = 0
    affinity_clusters: tuple[str, ...] = ()
    data_gb: float = 0
    gpu_type: tuple[str, ...] = ()
    pausable: bool = False
    after: tuple[str, ...] = ()
    series: str | None = None
    estimated_minutes: float | None = None
    is_runtime_known: bool = True
    """False in a trace with estimates. The cycle then sees only `estimated_minutes`, and None is no estimate."""
    project: str | None = None

    @property
    def demand(self) -> Resources:
        return Resources(cpu=self.cpu, mem_gb=self.mem_gb, gpu=self.gpu)


@dataclass(frozen=True)
class SettledJob:
    """Where and when a strategy ran a job, settled at the actual intensity."""

    job_id: str
    team: str
    cluster: str
    gpu_type: str | None
    start: datetime
    end: datetime
    watts: float
    co2_g: float
    """With `move_g`."""
    move_g: float
    """The price of running away from its data."""
    baseline_co2_g: float | None
    """None where its receipt would have no saving."""
    saved_by_place_g: float
    """What a start at once on the same cluster is known to save."""
    is_marginal: bool
    watts_assumed: bool
    delay_minutes: float
    late: bool
    late_through_waiting: bool
    """It would have been on time if it had started at once."""
    parts: Parts = ()
    """When it ran, if it was paused."""
    project: str | None = None
    cost: float | None = None
    """With its egress. None, like `baseline_cost`, where its receipt would have none."""
    baseline_cost: float | None = None
    part_costs: tuple[float | None, ...] = (None,)
    """Of each of its stretches. The first has the egress."""

    @property
    def stretches(self) -> Parts:
        return self.parts or ((self.start, self.end),)


@dataclass(frozen=True)
class RunTotals:
    """Runs on one kind of intensity, added up. The baseline and savings are None if no job has a saving."""

    co2_g: float
    move_g: float
    """The part of `co2_g` that is the price of moving data."""
    baseline_co2_g: float | None
    """Of the jobs that have a saving."""
    saved_g: float | None
    saved_percent: float | None
    saved_by_place_g: float | None
    saved_by_time_g: float | None
    jobs_without_saving: int
    co2_without_saving_g: float
    """Their part of `co2_g`."""


@dataclass(frozen=True)
class Score(RunTotals):
    """How one strategy did. The savings by place and by time add up to the whole saving."""

    strategy: str
    runs: tuple[SettledJob, ...]
    """One for each job, in the order of the trace."""
    late: int
    late_through_waiting: int
    delay_minutes: dict[str, float]
    """The wait before the start, under the keys p50, p90, p99 and max."""
    marginal: RunTotals | None
    """In a fleet of both kinds, the runs on marginal values. They are in no other total."""
    cost: float | None
    """Of the jobs whose cost is known. None, like the next two, if there is none."""
    baseline_cost: float | None
    """Of the jobs whose baseline's cost is known too."""
    saved_cost: float | None
    jobs_without_cost: int
    teams: dict[str, "Score"]
    """The same for each team's jobs, by name. Empty if no job names a team."""
    projects: dict[str, "Score"]
    """Likewise. The jobs that name none are under the empty name."""


@dataclass(frozen=True)
class Comparison:
    """Every strategy on the same jobs, by name, in the order of `STRATEGIES`."""

    outcomes: dict[str, Score]
    hindsight_bound_g: float | None
    forecast: Literal["built-in", "perfect"]
    stay_home: bool
    signal: Literal["average", "marginal"]
    """What the strategies' main totals rest on."""
    notes: tuple[str, ...]
    carbon_price: float
    curve: tuple[tuple[float, Score], ...] = ()
    """How Lowtide did at each of some carbon prices, the lowest first."""
