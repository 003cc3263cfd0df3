"""What an annotated Job asks of the operator, and what it shows of its run. Its annotations are our only memory."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, ValidationError

from lowtide import annotations
from lowtide.errors import Refusal
from lowtide.kube.kinds import CRON_JOB, Manifest
from lowtide.kube.objects import BatchJob, Metadata, Owner
from lowtide.kube.pod_status import after
from lowtide.pod_runs import PodRuns
from lowtide.pods import KUEUE_QUEUE, Fragment
from lowtide.runtimes import LONGEST_MINUTES, series_of_pods
from lowtide.stretches import Stretches
from lowtide.values import Instant, Value
from lowtide_operator.adoption.allowances import Allowance
from lowtide_operator.adoption.cron import next_tick
from lowtide_operator.adoption.states import State

HOLD, OBSERVE = "hold", "observe"
LONGEST_MESSAGE = 1000
SCHEDULED_AT = "batch.kubernetes.io/cronjob-scheduled-timestamp"
PASSED_ON = ("runtime_minutes", "series", "priority", "project", "scaling_group")
_OF_A_WORKLOAD = (annotations.JOB_ID, annotations.RECEIPT, annotations.WOULD_SAVE)
"""The operator puts these on a Workload's owner, so they alone ask for no adoption."""


@dataclass(frozen=True)
class Terms:
    deadline: datetime
    """As its annotation has it. `AnnotatedJob.deadline` gives the one in force."""
    is_observed: bool
    fields: Manifest
    """Those of the hub's job that the annotations set."""


class CronJob(Fragment):
    schedule: str
    time_zone: str | None = None
    concurrency_policy: str = "Allow"

    def next_run_after(self, job: Metadata) -> datetime | None:
        """When it would replace that Job of its own, or skip a run because of it."""
        if self.concurrency_policy == "Allow":
            return None
        due_at = job.creation_timestamp
        with suppress(KeyError, ValueError):
            due_at = min(due_at, datetime.fromisoformat(job.annotations[SCHEDULED_AT]).astimezone(UTC))
        return next_tick(self.schedule, self.time_zone, due_at)


class HoldPlan(Value):
    """What the hub last said of a held Job, as its `plan` annotation keeps it for when the hub is away."""

    start: Instant | None = None
    deadline: Instant | None = None
    """Set if `lowtide deadline` has moved it. That stands while the Job's own is still `instead_of`."""
    instead_of: Instant | None = None
    cordoned: bool = False
    paused_until: Instant | None = None
    """The end of its latest pause."""
    allowed_minutes: Annotated[float, Field(gt=0, le=LONGEST_MINUTES)] | None = None
    """The runtime that the hub allows for, once it has learned something."""

    def in_place_of(self, own: datetime) -> datetime:
        """The deadline in force, given the one in the annotation."""
        return self.deadline if self.deadline and self.instead_of == own else own


class JobReport(Value):
    """How far a Job has come, as the hub is told."""

    deadline: Instant | None = None
    """With `next_run_at`, the terms of a Job that is held."""
    next_run_at: Instant | None = None
    resumed_at: Instant | None = None
    started_at: Instant | None = None
    ran: Stretches = ()
    pods: PodRuns = ()
    ended_at: Instant | None = None
    outcome: Literal["succeeded", "failed", "stopped", "lost", "evicted"] | None = None
    message: str = ""

    def or_else(self, outcome: Literal["stopped", "lost"], message: str, at: datetime | None = None) -> "JobReport":
        """An end for a Job that did not reach its own."""
        if self.outcome:
            return self
        return self.model_copy(update={"ended_at": at, "outcome": outcome, "message": message})

    def having_run(self, ran: Stretches) -> "JobReport":
        """Add when it ran. It started with its first Pod, or, if it succeeded unseen, as it ended."""
        started_at = ran[0][0] if ran else self.ended_at if self.outcome == "succeeded" else None
        ended_at = self.ended_at and after(started_at, self.ended_at)
        return self.model_copy(update={"started_at": started_at, "ran": ran, "ended_at": ended_at})


class AnnotatedJob(BatchJob):
    spec: Manifest
    gone_at: AwareDatetime | None = None
    """When it was found deleted. The rest is then as last seen."""
    cron_job: CronJob | None = None

    @property
    def id(self) -> str:
        return f"{self.namespace}.{self.name}.{self.metadata.uid[:8]}"

    @property
    def state(self) -> State:
        """Its state. A copy of an adopted Job has its annotations, but is new."""
        found = self.metadata.annotations
        written = found.get(annotations.STATE) if found.get(annotations.JOB_ID) == self.id else None
        return next((each for each in State if each == written), State.NEW)

    @property
    def has_provisional_receipt(self) -> bool:
        return annotations.has_provisional_receipt(self.metadata.annotations)

    @property
    def plan(self) -> HoldPlan:
        """Its plan, which is empty for a copy, and if someone has garbled it."""
        with suppress(ValidationError):
            if self.state in (State.HELD, State.RESUMED, State.PAUSED):
                return HoldPlan.model_validate_json(self.metadata.annotations.get(annotations.PLAN, "{}"))
        return HoldPlan()

    @property
    def next_run_at(self) -> datetime | None:
        return self.cron_job.next_run_after(self.metadata) if self.cron_job else None

    def capped(self, deadline: datetime) -> datetime:
        return min(deadline, self.next_run_at or deadline)

    def deadline(self, terms: Terms) -> datetime:
        """When it must have ended: by its annotation or `lowtide deadline`, and before its CronJob's next run."""
        return self.capped(self.plan.in_place_of(terms.deadline))

    def allowance(self, terms: Terms, plan: HoldPlan) -> Allowance:
        deadline, stated = self.capped(plan.in_place_of(terms.deadline)), terms.fields.get("runtime_minutes")
        return Allowance(self.metadata.creation_timestamp, deadline, stated, plan.allowed_minutes)

    @property
    def series(self) -> str:
        """Unless it names one."""
        return series_of_cron_job(self.metadata) or series_of_pods([self.spec["template"]["spec"]])

    @cached_property
    def terms(self) -> Terms | Refusal:
        try:
            return self._read_terms()
        except Refusal as refusal:
            return refusal

    @property
    def sighting(self) -> JobReport:
        if not (end := self.verdict):
            seen = JobReport(resumed_at=None if self.is_suspended else self.start_time)
            return seen.or_else("lost", "its Job was deleted", self.gone_at) if self.gone_at else seen
        has_failed = end.type == "Failed"
        return JobReport(
            resumed_at=self.start_time,
            ended_at=end.last_transition_time,
            outcome="failed" if has_failed else "succeeded",
            message=end.message[:LONGEST_MESSAGE] if has_failed else "",
        )

    def _read_terms(self) -> Terms:
        """Parse the annotations. A deadline that is a duration counts from the Job's creation."""
        found = self.metadata.annotations
        _, waves = annotations.pods_and_waves(self.spec.get("parallelism"), self.spec.get("completions"))
        fields: Manifest = annotations.read_annotations(found, waves)
        refuse_steps(found)
        if annotations.DEADLINE not in found:
            raise _refusal(annotations.DEADLINE, "is missing", "Say when it must have ended, as in 8h")
        return Terms(
            is_observed=is_observed(found),
            deadline=deadline_in(fields, self.metadata.creation_timestamp),
            fields={name: fields[name] for name in (*PASSED_ON, "pausable") if name in fields},
        )


def refuse_steps(found: Mapping[str, str]) -> None:
    if annotations.AFTER in found:
        raise _refusal(annotations.AFTER, "cannot be kept, since a hold can lapse", "Use `lowtide submit` for a step")


def is_observed(found: Mapping[str, str]) -> bool:
    if (mode := found.get(annotations.MODE, HOLD)) not in (HOLD, OBSERVE):
        raise _refusal(annotations.MODE, "is not a mode", f"Write {HOLD} or {OBSERVE}")
    return mode == OBSERVE


def deadline_in(fields: Manifest, created_at: datetime) -> datetime:
    """The deadline among the fields that annotations set. It and the runtime must lie within the calendar."""
    with suppress(OverflowError):
        deadline: datetime = fields.get("deadline") or created_at + timedelta(minutes=fields["deadline_minutes"])
        latest_start = deadline - timedelta(minutes=fields.get("runtime_minutes", 0))
        if all(each.astimezone(UTC).year in range(1970, 3000) for each in (deadline, latest_start)):
            return deadline.replace(microsecond=0)
    raise _refusal(annotations.DEADLINE, "or the runtime is out of range", "Write durations such as 8h")


def cron_job_of(job: Metadata) -> Owner | None:
    kind = (CRON_JOB.api_version, CRON_JOB.name)
    return next((each for each in job.owner_references if (each.api_version, each.kind) == kind), None)


def series_of_cron_job(job: Metadata) -> str | None:
    return f"cronjob/{job.namespace}/{owner.name}" if (owner := cron_job_of(job)) else None


def is_addressed_to_us(body: Manifest) -> bool:
    """Whether it has any of our annotations, so that a Job with a misspelt one is not left suspended.

    One that Kueue manages is taken on as a Workload instead.
    """
    metadata = body["metadata"]
    keys = metadata.get("annotations", {}).keys() - _OF_A_WORKLOAD
    is_annotated = any(key.startswith(annotations.PREFIX) for key in keys)
    return is_annotated and {annotations.RUN_ID, KUEUE_QUEUE}.isdisjoint(metadata.get("labels", ()))


def _refusal(key: str, message: str, fix: str) -> Refusal:
    return Refusal.of("annotation", key, message, fix)
