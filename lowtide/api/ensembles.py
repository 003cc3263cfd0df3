"""Ensembles as the API shows them."""

from enum import StrEnum
from typing import Literal

from lowtide.api.ensemble_spec import EnsembleSpec
from lowtide.api.receipts import Costs, Totals
from lowtide.api.schema_names import published_as
from lowtide.values import Instant, Value

Pace = Literal["free", "narrow", "wide", "hurry"]
"""What a deadline asks of a member. `free` has none, and `hurry` has no time left to wait for cleaner hours."""


class Phase(StrEnum):
    RUNNING = "Running"
    PAUSED = "Paused"
    COMPLETED = "Completed"
    FAILED = "Failed"
    CANCELLED = "Cancelled"

    __get_pydantic_core_schema__ = published_as("lowtide_hub.ensembles.model.Phase")


EntryAction = Literal["scale-up", "scale-down", "terminate", "submit", "recheck", "add", "pause", "resume"]


class Entry(Value):
    """One line of an ensemble's history."""

    at: Instant
    action: EntryAction
    member: str | None = None
    size: int | None = None
    """The member's, afterwards."""
    group: str | None = None
    count: int | None = None
    reason: str


class Counts(Value):
    waiting: int
    running: int
    succeeded: int
    failed: int
    cancelled: int
    skipped: int
    """Never launched, since the ensemble reached its goal, gave up or was cancelled."""


class GroupStatus(Value):
    name: str
    counts: Counts
    runtime_seconds: float | None
    """As learned."""
    runtime_seconds_on: dict[str, float]
    """By member."""


class MemberStatus(Value):
    name: str
    gpu_type: str | None = None
    size: int
    busy: int
    pace: Pace
    message: str
    node_hours: float
    idle_node_hours: float
    cost: float


class EnsembleStatus(Value):
    phase: Phase
    message: str
    submitted_at: Instant
    deadline: Instant | None
    completion_time: Instant | None
    late: bool
    counts: Counts
    members: tuple[MemberStatus, ...]
    groups: tuple[GroupStatus, ...]
    history: tuple[Entry, ...]
    """The latest changes of size. The ensemble's events hold them all, and its launches too."""

    @property
    def is_over(self) -> bool:
        return bool(self.completion_time)


class EnsembleReceipt(Totals):
    """So far. The carbon is the sum of its tasks' receipts, and leaves out what idle nodes draw."""

    node_hours: float
    idle_node_hours: float
    cost: float
    """Of its node-hours, at its members' `price_per_node_hour`."""
    task_costs: Costs = Costs()
    """Of its tasks' receipts, at the clusters' prices."""


class EnsembleRecord(EnsembleSpec):
    user_verified: bool = False
    status: EnsembleStatus
    receipt: EnsembleReceipt


class EnsemblePage(Value):
    ensembles: tuple[EnsembleRecord, ...]
    next: str | None


class EnsembleEvents(Value):
    events: tuple[Entry, ...]
    """Oldest first."""
    next: str | None
    """The `cursor` for the page before this one, if there may be one."""
