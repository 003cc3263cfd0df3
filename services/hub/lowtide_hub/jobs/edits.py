"""Which fields of a job and of an attempt a step may change. mypy checks their types, and `edited` their names."""

from collections.abc import Mapping
from datetime import datetime
from typing import TypedDict, TypeVar

from lowtide.api.attempts import Attempt, Pause, Preemption
from lowtide.api.jobs import Phase
from lowtide.api.receipts import Receipt
from lowtide.messages.runs import Outcome, Progress, Run
from lowtide.pod_runs import PodRuns
from lowtide.sites import Site
from lowtide.stretches import Stretches
from lowtide.values import Value
from lowtide_hub.jobs.expectation import Expectation
from lowtide_hub.jobs.model import Plan, Step
from lowtide_hub.jobs.receipt import Baseline
from lowtide_hub.jobs.work import Work

V = TypeVar("V", bound=Value)


class JobEdit(TypedDict, total=False):
    """It has no `state`, which only the table of moves changes."""

    spec: Work
    expected: Expectation
    first_estimate_g: float
    version: int
    result: Phase | None
    hurried: bool
    restored: bool
    held: bool
    plan: Plan | None
    move: Plan | None
    resumes_at: datetime | None
    preempted_by: tuple[str, ...]
    awaits: tuple[str, ...]
    keeps_to_gpu_type: bool
    step: Step | None
    retried_at: datetime
    attempts_before_retry: int
    earlier_receipt: Receipt | None
    blocked: str
    attempts: tuple[Attempt, ...]
    baseline: Baseline
    message: str
    ended_at: datetime | None
    receipt: Receipt | None
    settle_at: datetime | None


class AttemptEdit(TypedDict, total=False):
    run: Run
    site: Site
    opened_at: datetime
    progress: Progress
    message: str
    started_at: datetime
    ended_at: datetime
    outcome: Outcome | None
    exit_code: int | None
    overran: bool
    moved: bool
    preemption: Preemption
    restored: bool
    sat_out: tuple[Pause, ...]
    pauses: tuple[Pause, ...]
    suspensions: tuple[datetime, ...]
    resumptions: tuple[datetime, ...]
    ran: Stretches
    pods: PodRuns


def edited(value: V, allowed: type, fields: Mapping[str, object]) -> V:
    """Copy a value with some fields changed, refusing any that the TypedDict `allowed` does not list."""
    if unknown := fields.keys() - allowed.__annotations__.keys():
        raise TypeError(f"{allowed.__name__} cannot change {', '.join(sorted(unknown))}.")
    return value.model_copy(update=fields)
