"""A job as the hub keeps it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Self

from pydantic import Field

from lowtide.api.attempts import Attempt
from lowtide.api.jobs import Phase
from lowtide.api.receipts import Receipt
from lowtide.api.teams import ADMIN
from lowtide.budgets import BECAUSE_OF_BUDGET, next_month
from lowtide.messages.planning import MOST_PAUSES, Alternative, Part, Place
from lowtide.messages.runs import Fit
from lowtide.resources import Resources
from lowtide.values import Instant, Value
from lowtide_hub.jobs.expectation import Expectation, window_minutes
from lowtide_hub.jobs.receipt import Baseline, Homes
from lowtide_hub.jobs.work import Work

OVERRUN_GRACE = timedelta(seconds=1)
"""The report of a punctual end takes a moment to arrive."""
HELD = (
    "Held, because the database was restored and it may have run since the backup. "
    "The admin confirms or cancels it with `lowtide held`."
)


class State(StrEnum):
    WAITING = "waiting"
    RELEASED = "released"
    """Its gate is open, and its run has not started yet."""
    RUNNING = "running"
    MOVING = "moving"
    """Asked to stop and run again: for a move, a pause or a preemption. It holds its room until it has stopped.

    In a move it holds room on its target too, and in a pause at the time that it resumes.
    """
    STOPPING = "stopping"
    """Cancelled, but its run keeps its room until the dispatcher says that it is gone."""
    ENDED = "ended"


HOLDING_ROOM = (State.RELEASED, State.RUNNING, State.MOVING, State.STOPPING)
UNFINISHED = (State.WAITING, *HOLDING_ROOM)


class Plan(Value):
    place: Place | None
    made_at: Instant
    estimated_co2_g: float | None = None
    is_late: bool = False
    """Whether the job would miss its deadline by it."""
    reason: str
    alternatives: tuple[Alternative, ...] = ()
    is_brief: bool = False
    """Its full reason and its alternatives are worked out when someone asks."""
    parts: tuple[Part, ...] = ()
    """Those that lie ahead, if it is expected to pause. Room and budget are kept for one unbroken run."""

    def counted_g(self, first_estimate_g: float) -> float:
        """What a waiting job with this plan counts against its team's budget."""
        if self.is_over_budget:
            return 0  # or it would shut out smaller jobs that do fit
        return first_estimate_g if self.estimated_co2_g is None else self.estimated_co2_g

    @property
    def is_over_budget(self) -> bool:
        """Whether its team's budget keeps the job from starting in the month in which this was made."""
        return BECAUSE_OF_BUDGET in self.reason and (not self.place or self.place.start >= next_month(self.made_at))


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    """A job's place in a pipeline. Other jobs are named by their keys."""

    after: tuple[str, ...] = ()
    waits_for: tuple[str, ...] = ()
    """Those of `after` that have not completed. Its gate stays closed while there are any."""
    followers: tuple[str, ...] = ()
    ready_at: Instant | None = None
    """When it heard that the last had."""
    baseline_from: Instant | None = None
    """When those that have completed would have ended without Lowtide."""
    needed_by: Instant | None = None
    """When it must have ended for its followers to meet their deadlines."""
    left_to_others_seconds: float = 0
    """How much of the time before its deadline was its followers' as its gate opened. It pauses into none of that."""
    ended_because: str = ""
    """What became of an earlier step, if that ended this one. Retrying that step takes this one up again."""


class Job(Value):
    spec: Work
    key: str = ""
    """Read it as `id`."""
    run_of: str | None = None
    """Its manifest's name, if it was given no id. A team has at most one unfinished run of a name."""
    digest: str = ""
    submitted_at: Instant
    first_estimate_g: float = 0
    """What it counts against its team's budget until it has a plan."""
    expected: Expectation | None = None
    """Without it, the stated runtime is taken as it is, and nothing is learned from the job."""
    watts_ratio: float = 1
    """What its series was measured to draw as it was admitted, over what clusters state. Estimates go by it."""
    version: int = 0
    state: State = State.WAITING
    result: Phase | None = None
    hurried: bool = False
    restored: bool = False
    """It was unfinished in a backup that was put back, so a cluster may have a run of it that it does not list."""
    held: bool = False
    """Since then, until the admin confirms it. It is not planned, and no gate opens for it."""
    plan: Plan | None = None
    move: Plan | None = None
    """Set from when a move is decided until the gate opens again. It becomes the plan once the run has stopped."""
    resumes_at: Instant | None = None
    """Set from when a pause is decided until it is over. Room is kept for all of its rest from then."""
    preempted_by: tuple[str, ...] = ()
    """The keys of the jobs that it was asked to stop for, in order. They may be other teams', so they are not shown."""
    awaits: tuple[str, ...] = ()
    """The ids of the runs that must be gone before its own is ordered. Read it through `awaits_room`."""
    keeps_to_gpu_type: bool = False
    """Its cluster's types of GPU were known as its last gate opened, so its run is kept to what its site says."""
    step: Step | None = None
    retried_at: Instant | None = None
    """When it was last asked to run again after its end."""
    attempts_before_retry: int = 0
    earlier_receipt: Receipt | None = None
    """The one that it had then. Its next covers the same attempts, so counters must add only the difference."""
    blocked: str = ""
    """Why its gate stays closed although it is due."""
    fits: dict[str, Fit] = Field(default_factory=dict)
    """For a manifest, what was last heard of each cluster."""
    attempts: tuple[Attempt, ...] = ()
    homes: Homes | None = None
    """Fixed as it is admitted. Without them, the clusters count as they are when its gate opens."""
    baseline: Baseline | None = None
    """Fixed as its gate first opens, like its attempts' sites, so that editing a cluster invents no saving."""
    message: str = ""
    ended_at: Instant | None = None
    receipt: Receipt | None = None
    settle_at: Instant | None = None
    """When to ask again for the actual values that its receipt lacks."""

    def as_stored(self) -> str:
        """Leave defaults out until its gate first opens. A test pins those, and sites and receipts are kept whole."""
        return self.model_dump_json(exclude_defaults=not (self.attempts or self.baseline or self.receipt))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        if update and "state" in update:
            raise TypeError("Only the table of moves changes a job's state. Use Change.move.")
        return super().model_copy(update=update, deep=deep)

    @property
    def id(self) -> str:
        """Its key in the store, the plan and the loops, which no other team's job has."""
        return self.key or self.spec.job_id

    @property
    def name(self) -> str:
        """The id that users see, which is its team's own."""
        return self.spec.job_id

    @property
    def label(self) -> str:
        """For a message to the admin."""
        return repr(self.name) + ("" if self.spec.team == ADMIN else f" of the team {self.spec.team}")

    @property
    def phase(self) -> Phase:
        is_running = self.state in (State.RUNNING, State.MOVING) and not self.attempts[-1].is_paused
        is_running &= not (self.resumes_at and self.state is State.RUNNING)
        return self.result or (Phase.RUNNING if is_running else Phase.PENDING)

    @property
    def stated_minutes(self) -> float | None:
        return self.spec.runtime_minutes if not self.expected or self.expected.is_stated else None

    @property
    def usual_minutes(self) -> float:
        """How long all of its work is thought to take."""
        known, minutes = self.expected, self.spec.runtime_minutes
        if not known or known.is_stated:
            return (known and known.usual_minutes) or minutes
        return known.usual(minutes, self._window_minutes)

    @property
    def allowed_minutes(self) -> float:
        """How long all of its work may take, by its latest start. It is never less than its stated runtime."""
        spec = self.spec
        if not self.expected:
            return spec.runtime_minutes
        return self.expected.allowed(spec.runtime_minutes, self._window_minutes, self._most_minutes)

    @property
    def _most_minutes(self) -> float:
        """When all of its work is stopped. The limit of a job that keeps checkpoints bounds only each part."""
        return math.inf if self.spec.checkpoints else self.spec.max_runtime_minutes or math.inf

    @property
    def _window_minutes(self) -> float:
        return window_minutes(self.submitted_at, self.spec.not_before, self.deadline)

    @property
    def whole_runtime(self) -> timedelta:
        return timedelta(minutes=self.usual_minutes)

    @property
    def runtime_margin(self) -> timedelta:
        """How much longer than `runtime` is allowed for before its deadline."""
        return timedelta(minutes=self.allowed_minutes - self.usual_minutes)

    @property
    def overrun_margin(self) -> timedelta:
        """As much of that as it may really take. The slack that is kept for want of an estimate is not a runtime."""
        known, margin = self.expected, self.runtime_margin
        if not known or known.is_stated or known.is_learned:
            return margin
        high = min(known.high_minutes, self._most_minutes)
        return min(margin, timedelta(minutes=max(0, high - self.usual_minutes)))

    @property
    def longest_runtime(self) -> timedelta:
        return self.runtime + self.overrun_margin

    @property
    def overruns_after(self) -> timedelta:
        """How long its present or next attempt may run unflagged: its owner's estimate, or else a long run's time."""
        known, minutes = self.expected, self.spec.runtime_minutes
        if known and not known.is_stated:
            minutes = known.high_minutes if known.is_learned else max(minutes, known.high_minutes * bool(known.runs))
        return self._left_of(timedelta(minutes=minutes))

    @property
    def stated_runtime(self) -> timedelta:
        """What is left of its owner's estimate. No other runtime can get a deadline refused."""
        return self.overruns_after if self.stated_minutes else timedelta()

    @property
    def runtime(self) -> timedelta:
        """The estimate for its present or next attempt: less what it had done when it was moved."""
        return self._left_of(self.whole_runtime)

    def _left_of(self, whole: timedelta) -> timedelta:
        left = whole
        if not self.attempts:
            return left
        for attempt in self.attempts:
            left += self.spec.grace * len(attempt.sat_out)  # to load its checkpoint
            if attempt.checkpointed and attempt.ended_at:
                left -= attempt.run_time(attempt.ended_at)
        return max(left, whole / 100)

    @property
    def times_paused(self) -> int:
        return sum(len(each.sat_out) for each in self.attempts)

    @property
    def may_pause(self) -> bool:
        """Whether it allows it and has time that it may spend. One that did not stop within its grace is left alone."""
        spec = self.spec
        if (
            not (spec.pausable and (deadline := self.deadline) and spec.grace)
            or self.hurried
            or self.times_paused >= MOST_PAUSES
        ):
            return False
        if spec.pauses_in_place:
            saving = (each for x in self.attempts for each in x.saving_times(spec.grace, deadline))
            return all(each < spec.grace for each in saving)
        stopped = (each for each in self.attempts if each.ended_at and (each.moved or each.sat_out))
        return all(each.checkpointed for each in stopped)

    @property
    def checkpoint_on(self) -> str | None:
        """The only cluster that can read its checkpoint, once it has saved one."""
        if self.spec.migratable or not self.spec.pausable:
            return None
        saved = [each for each in self.attempts if each.checkpointed and each.started_at]
        return saved[-1].site.cluster if saved else None

    @property
    def estimate_g(self) -> float:
        """What it is expected to add to its team's carbon."""
        if self.result:
            return 0
        if self.plan and self.state is State.WAITING:
            return self.spent_g + self.plan.counted_g(self.first_estimate_g)
        planned_g = self.plan.estimated_co2_g if self.plan else None
        return self.spent_g + (self.first_estimate_g if planned_g is None else planned_g)

    @property
    def spent_g(self) -> float:
        """An estimate for its earlier attempts. A plan covers only the one ahead, and the receipt will cover all."""
        stretches = (each for a in self.attempts if a.ended_at for each in a.stretches(a.ended_at))
        ran = sum((end - start for start, end in stretches), timedelta())
        return self.first_estimate_g * (ran / self.whole_runtime) if ran and self.whole_runtime else 0

    @property
    def home(self) -> str | None:
        """The cluster that its owner or its team named as its baseline."""
        return self.homes.stated if self.homes else self.spec.home_cluster

    @property
    def data_home(self) -> str | None:
        """Where its data lies as it is submitted, if it has any. A saving against that home must pay for the move."""
        return (self.spec.home_cluster or self.home) if self.spec.data_gb else None

    @property
    def moving_to(self) -> str | None:
        return self.move.place.cluster if self.move and self.move.place else None

    @property
    def data_on(self) -> str | None:
        """The cluster that it costs something to run away from: where it last ran, once it has been moved."""
        if any(attempt.moved for attempt in self.attempts):
            return next(each.site.cluster for each in reversed(self.attempts) if each.started_at)
        return self.data_home

    @property
    def place(self) -> Place | None:
        return self.plan.place if self.plan else None

    @property
    def live_attempt(self) -> Attempt | None:
        return self.attempts[-1] if self.state in HOLDING_ROOM else None

    @property
    def awaits_room(self) -> bool:
        """Whether it holds room that preempted jobs have yet to leave. Nobody has been told to start it."""
        return self.state is State.RELEASED and bool(self.awaits) and not self.attempts[-1].restored

    @property
    def stops_by(self) -> datetime | None:
        """When its grace ends, if its run has been asked to stop."""
        if self.state not in (State.MOVING, State.STOPPING):
            return None
        cause, sat_out = self.attempts[-1].preemption, self.attempts[-1].sat_out
        asked_at = cause.at if cause else self.move.made_at if self.move else self.ended_at
        asked_at = asked_at or (sat_out[-1].start if sat_out else None)
        return asked_at and asked_at + self.spec.grace

    @property
    def held_demand(self) -> Resources:
        """Its demand on the type of GPU that its last attempt got."""
        return self.spec.demand.with_gpu_type(self.attempts[-1].site.gpu_type)

    @property
    def cluster(self) -> str | None:
        """Where it is, or last was. A job that waits is nowhere."""
        return self.attempts[-1].site.cluster if self.attempts and self.state is not State.WAITING else None

    @property
    def waiting_since(self) -> datetime:
        since = (self.attempts[-1].ended_at if self.attempts else None) or self.submitted_at
        return max(since, self.retried_at or since, (self.step and self.step.ready_at) or since)

    @property
    def waits_for(self) -> tuple[str, ...]:
        return self.step.waits_for if self.step else ()

    @property
    def deadline(self) -> datetime | None:
        """Its own, or the earlier one that the steps after it need."""
        own, needed_by = self.spec.deadline, self.step.needed_by if self.step else None
        return min(own, needed_by) if own and needed_by else own or needed_by

    @property
    def earliest_start(self) -> datetime:
        not_before = None if self.hurried else self.resumes_at or self.spec.not_before
        return max(self.submitted_at, not_before or self.submitted_at)

    @property
    def latest_start(self) -> datetime | None:
        """The last moment at which it can start and end in time."""
        return (deadline := self.deadline) and deadline - self.runtime

    @property
    def overruns_at(self) -> datetime | None:
        """When to flag it, if it is running and not yet flagged."""
        attempt = self.live_attempt
        if self.state is not State.RUNNING or not attempt or not attempt.started_at or attempt.overran:
            return None
        due = attempt.started_at + self.overruns_after + OVERRUN_GRACE
        resumed_at = (attempt.sat_out[-1].end if attempt.sat_out else None) or due
        return None if attempt.is_paused or self.resumes_at else due + attempt.paused_for(max(due, resumed_at))

    @property
    def due_at(self) -> datetime | None:
        """When to flag its overrun, or to settle its receipt again."""
        return self.settle_at if self.state is State.ENDED else self.overruns_at

    @property
    def is_planned_late(self) -> bool:
        """Whether its plan misses its own deadline, and not only the one that later steps need."""
        is_met = self.place and self.spec.deadline and self.place.start + self.runtime <= self.spec.deadline
        return bool(self.plan and self.plan.is_late and not (self.step and is_met))

    def run_ends_at(self, now: datetime) -> datetime:
        """When its last attempt ends by its estimate, with all of any pause that it is in. That may have passed."""
        attempt = self.attempts[-1]
        return (attempt.started_at or now) + attempt.paused_for(max(now, self.resumes_at or now)) + self.runtime

    def planned_end(self, now: datetime) -> datetime | None:
        """When all of its work should be done, with the pauses that are planned. None if it waits with no place."""
        if self.live_attempt:
            unbroken = max(now, self.run_ends_at(now))
        elif self.place:
            unbroken = max(now, self.place.start) + self.runtime
        else:
            return None
        parts = self.plan.parts if self.plan and (self.resumes_at or self.may_pause) else ()
        return max(unbroken, parts[-1].end) if parts else unbroken

    def is_late(self, now: datetime) -> bool:
        """Whether it missed its deadline, or will by its own estimate and its plan."""
        if self.spec.deadline is None:
            return False
        if self.ended_at:
            return self.ended_at > self.spec.deadline
        if self.state is State.WAITING and self.is_planned_late:
            return True
        return max(now, self.run_ends_at(now) if self.live_attempt else now + self.runtime) > self.spec.deadline
