"""What to do about a run, given the hub's order and what the cluster shows."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from lowtide.messages.runs import ORDERS_VALID_SECONDS, Order, Outcome, Workload
from lowtide_dispatcher.sightings import Limit, Sighting

SAFE_SECONDS = 3 * ORDERS_VALID_SECONDS
"""This long after the hub recorded a run's end, no order to create it can still be in force anywhere."""

_STOPPED_BY_US = ("stopped", "stuck", "no-room")


@dataclass(frozen=True)
class Case:
    """Everything known of one run."""

    order: Order | None = None
    order_is_fresh: bool = True
    sighting: Sighting | None = None
    existed: bool = False
    """This dispatcher has made or seen it, whether or not the hub has heard."""
    refused: Sighting | None = None
    """Why the cluster last declined to create it."""
    recorded_seconds: float | None = None
    """How long ago the hub said that it had stored the run's end."""
    is_in_the_way: bool = False
    """A later run waits for its name."""
    is_report_due: bool = False
    """It has run on since the hub was last told."""


@dataclass(frozen=True)
class Create:
    workload: Workload


@dataclass(frozen=True)
class Report:
    sighting: Sighting
    is_routine: bool = False
    """It only says that the run goes on."""


@dataclass(frozen=True)
class Stop:
    outcome: Outcome
    message: str


@dataclass(frozen=True)
class Remove:
    pass


@dataclass(frozen=True)
class Suspend:
    until: datetime | None
    """None resumes it."""


Action = Create | Report | Stop | Suspend | Remove


def next_action(case: Case, now: datetime, keep_ended: timedelta) -> Action | None:
    if case.sighting and case.recorded_seconds is not None:
        keep = timedelta(0) if case.is_in_the_way or case.sighting.is_deleted else keep_ended
        return _clean_up(case.sighting, case.recorded_seconds, now, keep)
    if not case.order:
        return None  # it may be another hub's
    if case.sighting and case.sighting.progress == "ordered" and not case.order.stop:
        return _complete(case.order, case, now)
    if case.sighting:
        routine = Report(case.sighting, is_routine=True) if case.is_report_due else None
        return _follow(case.order, case.sighting, now) or routine
    return _when_absent(case.order, case, now)


def is_final(action: Action) -> bool:
    """Whether it cannot be taken back, and so must rest on a direct read and not on a cache."""
    return isinstance(action, Stop | Remove) or (isinstance(action, Report) and action.sighting.progress == "ended")


def _clean_up(sighting: Sighting, recorded_seconds: float, now: datetime, keep_ended: timedelta) -> Action | None:
    if sighting.progress != "ended":
        return Stop("stopped", "the hub had already recorded its end")
    kept = recorded_seconds >= SAFE_SECONDS and now - (sighting.ended_at or now) >= keep_ended
    cut_short = sighting.is_deleted and sighting.outcome in ("lost", "timed-out")  # it may hold quota in its queue
    return Remove() if kept or cut_short or sighting.outcome in _STOPPED_BY_US else None


def _follow(order: Order, sighting: Sighting, now: datetime) -> Action | None:
    if sighting.progress == "ended":
        return Report(sighting)
    if order.stop:
        slow_to_die = sighting.progress == "running" and sighting.message
        return (_news(order, sighting) if slow_to_die else None) or Stop("stopped", "stopped on request")
    if limit := _passed(sighting, now):
        return Stop(limit.outcome, limit.message)
    change = _pause_or_resume(order, sighting, now)
    if change == Suspend(None):
        return change  # ahead of any news, which an absent hub would never hear
    return _news(order, sighting) or change


def _pause_or_resume(order: Order, sighting: Sighting, now: datetime) -> Action | None:
    """Our own clock ends a pause, so the last order that was heard will do while the hub is away."""
    until = order.paused_until if order.paused_until and order.paused_until > now else None
    return None if until == sighting.paused_until else Suspend(until)


def _when_absent(order: Order, case: Case, now: datetime) -> Action | None:
    def ended(outcome: Outcome, message: str) -> Report:
        return Report(Sighting(order.run, "ended", message, outcome=outcome))

    if order.progress != "ordered" or case.existed:
        return ended("lost", "it vanished from its cluster")
    if order.stop:
        return ended("stopped", "stopped before it started")
    if case.refused and (limit := _passed(case.refused, now)):
        return ended(limit.outcome, limit.message)
    return _create(order, case)


def _complete(order: Order, case: Case, now: datetime) -> Action | None:
    """Finish a run that a crash or a refusal left partly made. The hub has not heard, so its order stands."""
    if order.progress != "ordered":
        return Stop("lost", "it was only partly made")
    if case.refused and (limit := _passed(case.refused, now)):
        return Stop(limit.outcome, limit.message)
    return _create(order, case)


def _create(order: Order, case: Case) -> Action | None:
    if case.refused and (news := _news(order, case.refused)):
        return news
    return Create(order.workload) if order.workload and case.order_is_fresh else None


def _passed(sighting: Sighting, now: datetime) -> Limit | None:
    return sighting.limit if sighting.limit and sighting.limit.at <= now else None


def _news(order: Order, sighting: Sighting) -> Report | None:
    heard = (order.progress, order.message) == (sighting.progress, sighting.message)
    return None if heard else Report(sighting)
