"""Keeps the waiting jobs that may miss their deadlines, and hands a few at a time to the preemption step."""

import heapq
from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import count

from lowtide_hub.scheduling.queued_jobs import QueuedJob

MOST_LOOKED_AT = 32
"""In one turn of the cycle."""
SHORTEST_REST, MOST_DOUBLINGS = timedelta(seconds=1), 4
PAUSE = timedelta(seconds=0.5)


class Pressed:
    """A job that has been looked at rests: longer each time, and longer the more there are, but never past its chance.

    So a turn costs the same however many jobs are late. Nothing is kept until it is first asked for some.
    """

    def __init__(self, waiting: Mapping[str, QueuedJob], margin: timedelta) -> None:
        self._waiting, self._margin, self._is_in_use = waiting, margin, False
        self._entries: dict[QueuedJob, tuple[int, int]] = {}
        """The number of its one valid entry in the heaps, and how often it has been looked at."""
        self._awake: list[tuple[int, int, int, QueuedJob]] = []
        """By priority, and then each team in turn."""
        self._resting: list[tuple[datetime, int, QueuedJob]] = []
        self._awake_by_team = Counter[str]()
        self._numbers = count()
        self._paused_at: datetime | None = None

    def __len__(self) -> int:
        return len(self._entries)

    def note(self, job: QueuedJob, now: datetime) -> None:
        """Keep it if it can still be on time, but is blocked, or its plan has no place or no margin."""
        if not self._is_in_use or job.waits_for or not (latest := job.latest_start):
            return
        is_tight = job.place.start > latest - self._margin if job.place else job.has_plan
        if latest < now or not (is_tight or job.is_late or job.blocked):
            self.drop(job)
        elif job not in self._entries:
            self._entries[job] = next(self._numbers), 0
            self._wake(job)

    def drop(self, job: QueuedJob) -> None:
        if self._entries.pop(job, None) and len(self._awake) + len(self._resting) > 1000 + 2 * len(self._entries):
            self._awake = sorted(each for each in self._awake if self._is_valid(*each[-2:]))
            self._resting = sorted(each for each in self._resting if self._is_valid(*each[-2:]))
            self._awake_by_team = Counter(each[-1].job_class.team for each in self._awake)

    def take(self, now: datetime) -> list[QueuedJob]:
        """The next few to look at, which then rest."""
        if not self._is_in_use:
            self._is_in_use = True
            for job in self._waiting.values():
                self.note(job, now)
        if self._paused_at and timedelta() <= now - self._paused_at < PAUSE:
            return []
        while self._resting and self._resting[0][0] <= now:
            _, number, job = heapq.heappop(self._resting)
            if self._is_valid(number, job):
                self._wake(job)
        taken = list[QueuedJob]()
        while self._awake and len(taken) < MOST_LOOKED_AT:
            *_, number, job = heapq.heappop(self._awake)
            self._awake_by_team[job.job_class.team] -= 1
            if not self._is_valid(number, job):
                continue
            if not (latest := job.latest_start) or latest < now:
                del self._entries[job]
                continue
            looks = self._entries[job][1]
            rest = SHORTEST_REST * max(2 ** min(looks, MOST_DOUBLINGS), len(self) // MOST_LOOKED_AT)
            self._rest(job, now + max(SHORTEST_REST, min(rest, (latest - now) / 4)), looks + 1)
            taken.append(job)
        return taken

    def pause(self, now: datetime) -> None:
        """Hand out none for a moment. A look that stops nothing still costs by the jobs that run."""
        self._paused_at = now

    def rest_until(self, moments: Mapping[QueuedJob, datetime]) -> None:
        for job, moment in moments.items():
            if job in self._entries:
                self._rest(job, moment, 0)

    def _is_valid(self, number: int, job: QueuedJob) -> bool:
        return job in self._entries and self._entries[job][0] == number

    def _wake(self, job: QueuedJob) -> None:
        self._awake_by_team[team := job.job_class.team] += 1
        heapq.heappush(self._awake, (-job.terms.priority, self._awake_by_team[team], self._entries[job][0], job))

    def _rest(self, job: QueuedJob, until: datetime, looks: int) -> None:
        self._entries[job] = (number := next(self._numbers)), looks
        heapq.heappush(self._resting, (until, number, job))
