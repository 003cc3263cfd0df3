"""What a cluster shows of a run, in the same words for a Job and for a process."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from lowtide.durations import format_duration
from lowtide.messages.runs import Outcome, Progress, Run
from lowtide.pod_runs import PodRuns
from lowtide.stretches import Stretches


@dataclass(frozen=True)
class Limit:
    """The time at which a run that is still as it is now is given up, and how it then ends."""

    at: datetime
    outcome: Outcome
    message: str

    @classmethod
    def of_waiting(cls, since: datetime, patience: timedelta, outcome: Outcome, cause: str) -> "Limit":
        return cls(since + patience, outcome, f"did not start within {format_duration(patience)}: {cause}")


@dataclass(frozen=True)
class Sighting:
    """A run at one moment. It is reported as a `RunObserved`, by the names of its fields."""

    run: Run
    progress: Progress
    """A run that is held and still `ordered` was only partly made."""
    message: str = ""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    outcome: Outcome | None = None
    exit_code: int | None = None
    limit: Limit | None = None
    paused_at: datetime | None = None
    resumed_at: datetime | None = None
    paused_until: datetime | None = None
    """Set while we have suspended it, so that it sits out dirty hours."""
    is_deleted: bool = False
    """Only a finalizer keeps it."""
    ran: Stretches = ()
    """When it is known to have been running. A run that was lost may have stopped long before `ended_at`."""
    pods: PodRuns = ()


def ran_too_long(max_runtime_seconds: float) -> str:
    return f"stopped at its maximum runtime of {format_duration(timedelta(seconds=max_runtime_seconds))}"
