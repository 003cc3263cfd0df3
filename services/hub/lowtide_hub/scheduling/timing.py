"""When a waiting job is due at its gate."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from lowtide.queue_order import margin_of
from lowtide_hub.scheduling.queued_jobs import QueuedJob

SHORTEST_PLAN_WAIT, LONGEST_PLAN_WAIT = timedelta(seconds=2), timedelta(seconds=10)
"""A job whose margin is gone waits for a busy engine's first plan as long as it can afford to, within these."""


@dataclass(frozen=True)
class GateRules:
    slot: timedelta
    margin: timedelta
    engine_patience: timedelta
    wait_percent_per_hour: float
    carbon_price: float = math.inf
    """The most that a tonne saved may cost."""


@dataclass(frozen=True)
class GateMode:
    engine_lost_at: datetime | None = None
    is_released: bool = False
    """The emergency switch is on."""

    @property
    def follows_plan(self) -> bool:
        return not (self.engine_lost_at or self.is_released)


def no_delay_from(job: QueuedJob, rules: GateRules) -> datetime | None:
    """The time from which it waits only for room. None if it always has."""
    latest = None if job.terms.hurried or job.terms.is_moving else job.latest_start
    return latest and min(latest - margin_of(job.terms, rules.margin), job.terms.start_by or latest)


def planned_due_at(job: QueuedJob, rules: GateRules) -> datetime | None:
    """Plans count in whole slots. A job that waits only for room need not wait for the next slot as well."""
    if not job.place:
        return None
    early = job.place.start - rules.slot
    return max(job.earliest_start, min(job.place.start, max(early, no_delay_from(job, rules) or early)))


def unplanned_due_at(job: QueuedJob, mode: GateMode, rules: GateRules) -> datetime | None:
    """The time from which it may start on any cluster, whatever its plan says."""
    earliest, latest = job.earliest_start, job.latest_start
    if mode.is_released:
        return job.waiting_since if job.terms.is_moving else earliest  # a pause is a hold too
    if lost_at := mode.engine_lost_at:
        patient_until = job.place.start if job.place else max(job.waiting_since, lost_at) + rules.engine_patience
        return max(earliest, min(patient_until, no_delay_from(job, rules) or earliest))
    if job.has_plan or not latest:
        return None
    wait = min(LONGEST_PLAN_WAIT, max(SHORTEST_PLAN_WAIT, latest - job.waiting_since))
    return max(earliest, latest - margin_of(job.terms, rules.margin), job.waiting_since + wait)


def why_unplanned(mode: GateMode) -> str:
    if mode.is_released:
        return "An admin has released every hold"
    if mode.engine_lost_at:
        return "The decision engine is not answering, so jobs start in the queue's order"
    return "No plan came in time for its deadline"


def has_come(moment: datetime | None, now: datetime) -> bool:
    return moment is not None and moment <= now
