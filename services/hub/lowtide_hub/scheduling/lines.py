"""Keeps the jobs that are due, or soon will be, in lines for the gates. All the others sleep on a timer."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import count

from lowtide.queue_order import margin_of, rank_of
from lowtide.resources import Resources
from lowtide_hub.scheduling.queued_jobs import JobClass, Line, QueuedJob
from lowtide_hub.scheduling.timing import GateMode, GateRules, planned_due_at, unplanned_due_at

_INSTANT = timedelta(milliseconds=1)
"""A rank changes just after the time at which its tier ends."""


class Lines:
    def __init__(self, rules: GateRules) -> None:
        self.mode = GateMode()
        self.waiting_for_room: dict[str, Resources] = {}
        """By team, the sum of the jobs that could start now and are late or have no deadline."""
        self._counted = Counter[str]()
        self._all_filed_for: GateMode | None = self.mode
        self._rules = rules
        self._lines: dict[tuple[str | None, JobClass | None, str], Line] = {}
        self._timers: list[tuple[datetime, int, QueuedJob]] = []
        """A heap. An entry counts only while its time is its job's `looked_at_next`."""
        self._numbers = count()
        self._most_timers = 1000

    @property
    def all(self) -> Collection[Line]:
        return self._lines.values()

    @property
    def next_change_at(self) -> datetime | None:
        while self._timers and self._timers[0][0] != self._timers[0][2].looked_at_next:
            heapq.heappop(self._timers)
        return self._timers[0][0] if self._timers else None

    def file(self, job: QueuedJob, now: datetime) -> None:
        """Put it where its plan and the time say, and set its timer for when that may change."""
        if job.waits_for:
            return
        rules, place, latest = self._rules, job.place, job.latest_start
        planned, unplanned = planned_due_at(job, rules), unplanned_due_at(job, self.mode, rules)
        due_at = min(planned, unplanned) if planned and unplanned else planned or unplanned
        # The gates keep room for the next slot's jobs. With no engine, or with its plan set aside, they do for all.
        keeps_all = (place and not self.mode.follows_plan) or (latest and self.mode.engine_lost_at)
        soon_at = now if keeps_all else place and place.start - rules.slot
        was_timed_for = job.looked_at_next
        self._leave_line(job)
        is_eager = (job.is_late or not latest) and bool(job.job_class.eligibility.usable) and not job.is_held_by_budget
        self._count(job, waits_for_room=is_eager and job.earliest_start <= now)
        moments = [due_at, soon_at, job.earliest_start if is_eager else None]
        if (is_due := bool(due_at and due_at <= now)) or (soon_at and soon_at <= now):
            key = place.cluster if place else None, job.job_class if is_due else None, job.job_class.team
            job.line = line = self._lines.get(key) or self._lines.setdefault(key, Line(*key))
            job.rank = rank_of(job.terms, now, rules.margin)
            line.is_sorted &= not line.jobs or next(reversed(line.jobs.values())).rank <= job.rank
            line.jobs[job.id] = job
            moments += [latest - margin_of(job.terms, rules.margin) + _INSTANT, latest + _INSTANT] if latest else []
        job.looked_at_next = min([each for each in moments if each and each > now], default=None)
        if job.looked_at_next and job.looked_at_next != was_timed_for:
            heapq.heappush(self._timers, (job.looked_at_next, next(self._numbers), job))

    def drop(self, job: QueuedJob) -> None:
        self._leave_line(job)
        self._count(job, waits_for_room=False)

    def _count(self, job: QueuedJob, *, waits_for_room: bool) -> None:
        if waits_for_room == job.waits_for_room:
            return
        team, demand, job.waits_for_room = job.job_class.team, job.job_class.demand, waits_for_room
        self._counted[team] += 1 if waits_for_room else -1
        before = self.waiting_for_room.pop(team, None) or Resources()
        if self._counted[team]:
            self.waiting_for_room[team] = before + demand if waits_for_room else before - demand

    def _leave_line(self, job: QueuedJob) -> None:
        if line := job.line:
            del line.jobs[job.id]
            if not line.jobs:
                del self._lines[line.cluster, line.job_class, line.team]
        job.line = job.looked_at_next = None

    def switch_to(self, mode: GateMode, jobs: Iterable[QueuedJob], now: datetime) -> Iterator[None]:
        """File them all again if the mode is new, one for each step of the iterator."""
        if mode != self._all_filed_for:
            self.mode, self._all_filed_for = mode, None
            for job in jobs:
                self.file(job, now)
                yield
            self._all_filed_for = mode

    def due(self, now: datetime) -> list[Line]:
        """The lines of due jobs, and of the jobs that are soon due where those may start."""
        while (moment := self.next_change_at) and moment <= now:
            self.file(heapq.heappop(self._timers)[2], now)
        if len(self._timers) > self._most_timers:
            self._timers = sorted(each for each in self._timers if each[0] == each[2].looked_at_next)
            self._most_timers = 1000 + 2 * len(self._timers)
        if not (clusters := {line.cluster for line in self._lines.values() if line.job_class}):
            return []
        is_anywhere = None in clusters or not self.mode.follows_plan
        return [line for line in self._lines.values() if is_anywhere or line.cluster in clusters]
