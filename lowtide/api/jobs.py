"""Jobs as the API shows them."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from lowtide.api.attempts import Attempt
from lowtide.api.job_spec import JobSpec
from lowtide.api.receipts import Receipt
from lowtide.api.schema_names import published_as
from lowtide.api.teams import Share
from lowtide.errors import Fault
from lowtide.messages.planning import Alternative, Part
from lowtide.messages.runs import SshKeys
from lowtide.values import Instant, Value

LONGEST_WAIT_SECONDS = 3600

USUAL_PAGE, LARGEST_PAGE = 100, 1000

LARGEST_BATCH = 500


class Phase(StrEnum):
    PENDING = "Pending"
    RUNNING = "Running"
    COMPLETED = "Completed"
    FAILED = "Failed"
    CANCELLED = "Cancelled"

    __get_pydantic_core_schema__ = published_as("lowtide_hub.jobs.model.Phase")


class Gate(Value):
    name: str = "sustainability-gate"
    status: Literal["open", "closed"]
    reason: str


class RecordMetadata(Value):
    submitted_at: Instant
    team: str
    scheduled_at: Instant | None
    planned_start: Instant | None
    planned_gpu_type: str | None = None
    planned_parts: tuple[Part, ...] = Field((), description="When it is still to run, if it is expected to pause")
    estimated_co2_g: float | None
    expected_runtime_minutes: float = Field(description="What the plan allows for; never less than a stated runtime")
    usual_runtime_minutes: float = Field(description="What its carbon and its room are planned on")
    runtime_basis: str = Field(description="What was assumed of its runtime, and from how many runs")
    alternatives: tuple[Alternative, ...]
    needed_by: Instant | None = Field(None, description="When it must have ended for later steps to be on time")
    share: Share | None = Field(None, description="Its team's, if this one job was asked for, and waits among others'")


class RecordSpec(JobSpec):
    ssh_keys: SshKeys | None = Field(None, exclude=True)
    target_cluster: str | None
    dispatching_gates: tuple[Gate, ...]


class RecordStatus(Value):
    phase: Phase
    dispatched: bool
    cluster: str | None
    gpu_type: str | None = Field(None, description="The type of GPU that it got")
    start_time: Instant | None
    completion_time: Instant | None
    exit_code: int | None
    late: bool
    overrun: bool
    held: bool = Field(False, description="After a restore, until the admin confirms it")
    paused_until: Instant | None = Field(None, description="While it sits out dirtier hours")
    waits_for: tuple[str, ...] = Field((), description="Those in its `after` that have not completed")
    message: str
    attempts: tuple[Attempt, ...]

    @property
    def is_over(self) -> bool:
        """Whether it and its runs have ended. A cancelled job's run ends only once it is seen to stop."""
        return bool(self.completion_time) and all(each.ended_at for each in self.attempts)


class JobRecord(Value):
    job_id: str
    metadata: RecordMetadata
    spec: RecordSpec
    status: RecordStatus
    receipt: Receipt | None


class JobPage(Value):
    appwrappers: tuple[JobRecord, ...]
    next: str | None
    """The `cursor` for the next page, if there is one."""


class HistoryEntry(Value):
    at: Instant
    type: str
    message: str


class History(Value):
    events: tuple[HistoryEntry, ...]


class BatchResult(Value):
    status: int
    """What submitting it alone would have answered."""
    record: JobRecord | None = None
    errors: tuple[Fault, ...] = ()


class BatchResults(Value):
    results: tuple[BatchResult, ...]


class StepRecord(Value):
    job_id: str
    after: tuple[str, ...]
    phase: Phase
    start: Instant | None = Field(description="Its last attempt's, or the planned one")
    end: Instant | None = Field(description="As expected, until it has ended")
    late: bool


class PipelineRecord(Value):
    steps: tuple[StepRecord, ...] = Field(description="Each behind those that it runs after")
    is_whole: bool = Field(description="False if the farthest steps of a very long one are left out")
