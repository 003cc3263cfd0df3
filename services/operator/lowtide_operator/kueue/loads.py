"""How busy each ClusterQueue is: what is left of its quota, and how long a released Workload may wait in it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from lowtide.kueue import QueueState
from lowtide.resources import Resources
from lowtide_operator.adoption.states import UNDER_WAY, State
from lowtide_operator.kueue.lapses import Amounts, Held, Running, staggered
from lowtide_operator.kueue.queues import Queues
from lowtide_operator.kueue.rules import lapse_by
from lowtide_operator.kueue.workloads import Workload

RECENT, MOST_WAITS, USUAL_SHARE = timedelta(hours=24), 20, 0.9
"""The usual wait is one that nine in ten of the last twenty admissions within a day did not exceed."""
SETTLED, SETTLED_IF_NEW = timedelta(seconds=3), timedelta(seconds=30)
"""A Workload is backlog only after this long. Until then it may just be on its way to being admitted or held."""
SAME_WAIT = 0.2
"""A wait that changes by less than this share stays as it was, since each change makes the hub plan again."""


class Loads:
    def __init__(self, queues: Queues, margin: timedelta) -> None:
        self._queues, self._margin = queues, margin
        self.states: dict[str, QueueState] = {}
        """By ClusterQueue."""
        self.has_surveyed = False
        self.ever_held_in: set[str] = set()
        self._waits = defaultdict[str, dict[str, tuple[datetime, float]]](dict)
        """By ClusterQueue and uid: when it first got quota, and after how many seconds. They outlive the Workloads."""
        self._staggered: dict[str, float] = {}

    def lapse_for(self, workload: Workload, deadline: datetime, runtime: timedelta) -> datetime:
        """The latest release of a Workload by itself."""
        state = self.states.get(self._queues.cluster_queue_of(workload))
        wait = timedelta(seconds=state.wait_seconds if state else 0)
        return (deadline - runtime - self._margin - wait).replace(microsecond=0)

    def lapse_of(self, held: Workload) -> datetime:
        """The latest release of a held Workload, beside the others that are held."""
        alone = self._alone(held)
        return datetime.fromtimestamp(min(alone, self._staggered.get(held.uid, alone)), UTC)

    def survey(self, workloads: Iterable[Workload], now: datetime) -> None:
        by_queue = defaultdict(list)
        for each in workloads:
            by_queue[self._queues.cluster_queue_of(each)].append(each)
        quotas = {name: quota for (_, name), quota in self._queues.quotas.found.items()}
        self.states = {name: self._state_of(name, quota, by_queue[name], now) for name, quota in quotas.items()}
        self._staggered, self.has_surveyed = {}, True
        for name, quota in quotas.items():
            if held := [each for each in by_queue[name] if each.state is State.HELD and not each.is_over]:
                self.ever_held_in.add(name)
                others = (each for each in _running(by_queue[name]) if not each.memory.was_held)
                running = [Running(_expected_end(each, now).timestamp(), _amounts(each, quota)) for each in others]
                self._staggered |= staggered((self._held(each, quota) for each in held), (*quota.values(),), running)

    def _alone(self, held: Workload) -> float:
        """By its queue's wait now or when its plan was written, whichever is longer. With no deadline it is overdue."""
        if not (deadline := held.deadline):
            return 0
        lapses_at = lapse_by(self.lapse_for, held, deadline, held.memory.terms, held.plan)
        return max(0, min(lapses_at, held.plan.lapses_at or lapses_at).timestamp())

    def _held(self, workload: Workload, quota: dict[str, float]) -> Held:
        runtime, latest = workload.runtime.total_seconds(), self._alone(workload)
        planned = min(latest, workload.plan.start.timestamp()) if workload.plan.start else latest
        return Held(workload.uid, _amounts(workload, quota), runtime, latest + runtime, planned + runtime)

    def _state_of(self, name: str, quota: dict[str, float], workloads: Sequence[Workload], now: datetime) -> QueueState:
        """The hub counts its own jobs, so only others' use is taken off. Room is left for any one that is held."""
        foreign = Resources.total(each.shape.takes for each in _running(workloads) if each.state not in UNDER_WAY)
        held = {each.shape.takes for each in workloads if each.state is State.HELD}
        left = {key: max([most - foreign[key], *(each[key] for each in held)]) for key, most in quota.items()}
        wait = math.ceil(max(self._usual_wait(name, workloads, now), _backlog_seconds(workloads, quota, now)))
        before = self.states[name].wait_seconds if name in self.states else 0
        return QueueState(
            quota={key: min(1e9, amount if amount > 0 else quota[key]) for key, amount in left.items()},
            wait_seconds=before if abs(wait - before) <= SAME_WAIT * before else min(1e8, wait),
        )

    def _usual_wait(self, name: str, workloads: Sequence[Workload], now: datetime) -> float:
        waits = self._waits[name]
        for each in workloads:
            first = each.memory.admissions[0] if each.memory.admissions else None
            at = each.since("QuotaReserved") if not first or not first.evicted_at else None
            if at and each.is_active and each.state is not State.NEW and not each.past_seconds:
                waits.setdefault(each.uid, (at, max(0, (at - _queued_at(each)).total_seconds())))
        latest = sorted(((found, uid) for uid, found in waits.items() if now - found[0] < RECENT), reverse=True)
        self._waits[name] = {uid: found for found, uid in latest[:MOST_WAITS]}
        seconds = sorted(wait for _, wait in self._waits[name].values())
        return seconds[math.ceil(USUAL_SHARE * len(seconds)) - 1] if seconds else 0


def _running(workloads: Iterable[Workload]) -> list[Workload]:
    return [each for each in workloads if each.reserved_in and each.is_active and not each.is_over]


def _amounts(workload: Workload, quota: dict[str, float]) -> Amounts:
    return tuple(workload.shape.takes[name] for name in quota)


def _queued_at(workload: Workload) -> datetime:
    """When it was created, released or reactivated."""
    moments = workload.metadata.creation_timestamp, workload.memory.released_at, workload.since("Requeued")
    return max(filter(None, moments))


def _expected_end(workload: Workload, now: datetime) -> datetime:
    """One that overruns is expected to need a quarter of its time so far again, as the hub expects."""
    began = workload.since("QuotaReserved") or now
    return max(began + workload.runtime, now + (now - began) / 4 if began + workload.runtime < now else now)


def _backlog_seconds(workloads: Sequence[Workload], quota: dict[str, float], now: datetime) -> float:
    """How long the quota needs for those that wait for it, and for those that run ahead of them.

    Those that Lowtide released are no backlog. They were given their turns, and would make every other hold lapse.
    """
    waiting = [
        each
        for each in workloads
        if each.is_active and not (each.reserved_in or each.is_over or each.memory.was_held)
        if now - _queued_at(each) >= (SETTLED_IF_NEW if each.state is State.NEW else SETTLED)
        if all(each.shape.takes[name] <= most for name, most in quota.items())
    ]
    if not waiting:
        return 0
    left = [(each, each.runtime) for each in waiting]
    left += [(each, _expected_end(each, now) - now) for each in _running(workloads)]
    work = Resources.total(each.shape.takes.times(time.total_seconds()) for each, time in left)
    return max((work[name] / most for name, most in quota.items()), default=0)
