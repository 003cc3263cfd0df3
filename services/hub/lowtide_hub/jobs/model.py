"""A job as the hub keeps it."""

import re
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from lowtide.messages.planning import Alternative, Place
from lowtide.messages.runs import Outcome, Progress, Run
from lowtide.resources import Resources
from lowtide.sites import Site
from lowtide.values import Amount, Count, Input, Instant, Integer, Positive, Text, Value
from lowtide_hub.names import Name
from lowtide_hub.receipts.model import Baseline, Receipt

DEFAULT_IMAGE = "busybox:latest"
DEFAULT_GROUP = "default"
OVERRUN_GRACE = timedelta(seconds=1)
"""The report of a punctual end takes a moment to arrive."""


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]*", name):
        raise ValueError("is not a variable's name; use letters, digits and '_', and start with no digit")
    return name


def _image_name(name: str) -> str:
    if not re.fullmatch(r"[!-~]{1,512}", name):
        raise ValueError("is not an image's name; write it as in busybox:latest, with no spaces")
    return name


def _not_one_string(command: object) -> object:
    if isinstance(command, str):
        raise ValueError('must be a list, as no shell reads it; write ["sh", "-c", "..."] if you need one')
    return command


Minutes = Annotated[Positive, Field(le=100 * 365 * 24 * 60)]


class Mount(Input):
    path: Text
    vfolder: Text
    mode: Literal["ro", "rw"] = "ro"


class JobOptions(Value):
    """What admission passes on as the user wrote it."""

    runtime_minutes: Minutes = Field(60, description="An estimate. A job that overruns it is flagged, not stopped")
    max_runtime_minutes: Minutes | None = Field(None, description="Stops an attempt that runs longer")
    not_before: Instant | None = None
    image: Annotated[str, AfterValidator(_image_name)] | None = None
    command: Annotated[tuple[Text, ...], BeforeValidator(_not_one_string)] = ()
    env: dict[Annotated[str, AfterValidator(_variable_name)], Text] = {}
    affinity_clusters: tuple[Name, ...] = Field((), description="The clusters it may run on. Empty means all")
    home_cluster: Name | None = Field(None, description="Where it would have run without Lowtide, and its data lies")
    data_gb: Amount = Field(0, description="What must be copied if it runs away from its home cluster")
    priority: Integer = Field(0, description="Who gets room first when there is too little")
    retries: Annotated[Count, Field(le=100)] = 0
    migratable: bool = False
    scaling_group: Name = DEFAULT_GROUP
    cluster_size: Annotated[Count, Field(ge=1)] = 1
    cluster_mode: Literal["single-node", "multi-node", "multi-container"] = "single-node"
    mounts: tuple[Mount, ...] = ()


class JobSpec(JobOptions):
    """An admitted job."""

    job_id: str
    cpu: float
    mem_gb: float
    gpu: int
    deadline: Instant | None
    deadline_minutes: float | None

    @property
    def demand(self) -> Resources:
        return Resources(cpu=self.cpu, mem_gb=self.mem_gb, gpu=self.gpu)

    @property
    def runtime(self) -> timedelta:
        return timedelta(minutes=self.runtime_minutes)


class State(StrEnum):
    WAITING = "waiting"
    RELEASED = "released"
    """Its gate is open, and its run has not started yet."""
    RUNNING = "running"
    STOPPING = "stopping"
    """Cancelled, but its run keeps its room until the dispatcher says that it is gone."""
    ENDED = "ended"


HOLDING_ROOM = (State.RELEASED, State.RUNNING, State.STOPPING)


class Phase(StrEnum):
    PENDING = "Pending"
    RUNNING = "Running"
    COMPLETED = "Completed"
    FAILED = "Failed"
    CANCELLED = "Cancelled"


class Plan(Value):
    place: Place | None
    made_at: Instant
    estimated_co2_g: float | None = None
    reason: str
    alternatives: tuple[Alternative, ...] = ()


class Attempt(Value):
    run: Run
    site: Site
    """The cluster as it was then, so that a later change to it changes no receipt."""
    opened_at: Instant
    progress: Progress = "ordered"
    message: str = ""
    started_at: Instant | None = None
    ended_at: Instant | None = None
    outcome: Outcome | None = None
    exit_code: int | None = None
    overran: bool = False


class Job(Value):
    spec: JobSpec
    digest: str
    submitted_at: Instant
    version: int = 0
    state: State = State.WAITING
    result: Phase | None = None
    hurried: bool = False
    plan: Plan | None = None
    blocked: str = ""
    """Why its gate stays closed although it is due."""
    attempts: tuple[Attempt, ...] = ()
    baseline: Baseline | None = None
    """Fixed as its gate first opens, like its attempts' sites, so that editing a cluster invents no saving."""
    message: str = ""
    ended_at: Instant | None = None
    receipt: Receipt | None = None
    settle_at: Instant | None = None
    """When to ask again for the actual values that its receipt lacks."""

    @property
    def id(self) -> str:
        return self.spec.job_id

    @property
    def phase(self) -> Phase:
        return self.result or (Phase.RUNNING if self.state is State.RUNNING else Phase.PENDING)

    @property
    def place(self) -> Place | None:
        return self.plan.place if self.plan else None

    @property
    def live_attempt(self) -> Attempt | None:
        return self.attempts[-1] if self.state in HOLDING_ROOM else None

    @property
    def cluster(self) -> str | None:
        """Where it is, or last was. A job that waits is nowhere."""
        return self.attempts[-1].site.cluster if self.attempts and self.state is not State.WAITING else None

    @property
    def waiting_since(self) -> datetime:
        return (self.attempts[-1].ended_at if self.attempts else None) or self.submitted_at

    @property
    def earliest_start(self) -> datetime:
        not_before = None if self.hurried else self.spec.not_before
        return max(self.submitted_at, not_before or self.submitted_at)

    @property
    def latest_start(self) -> datetime | None:
        """The last moment at which it can start and end in time."""
        return self.spec.deadline and self.spec.deadline - self.spec.runtime

    @property
    def overruns_at(self) -> datetime | None:
        """When to flag it, if it is running and not yet flagged."""
        attempt = self.live_attempt
        if self.state is not State.RUNNING or not attempt or not attempt.started_at or attempt.overran:
            return None
        return attempt.started_at + self.spec.runtime + OVERRUN_GRACE

    @property
    def due_at(self) -> datetime | None:
        """When time alone next gives the hub something to do about it."""
        if self.state is not State.WAITING:
            return self.settle_at if self.state is State.ENDED else self.overruns_at
        if not self.plan:
            return self.earliest_start
        return self.place.start if self.place else None

    def is_late(self, now: datetime) -> bool:
        """Whether it missed its deadline, or by its own estimate must."""
        if self.spec.deadline is None:
            return False
        if self.ended_at:
            return self.ended_at > self.spec.deadline
        started_at = self.live_attempt and self.live_attempt.started_at
        return max(now, (started_at or now) + self.spec.runtime) > self.spec.deadline
