"""Chooses the waiting jobs that should hear of the runs that have ended since they came.

Most ends change a history too little to concern any. Where one does, its jobs are looked at a few at a time, first
those whose plans have the least to spare. More follow at once only while some of those would have been late.
"""

import heapq
import math
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from lowtide_hub.jobs.expectation import ENOUGH_RUNS
from lowtide_hub.runtimes.history import History
from lowtide_hub.runtimes.learning import WHOLE_TEAM, Histories, Key, differ
from lowtide_hub.scheduling.queue import Queue
from lowtide_hub.scheduling.queued_jobs import QueuedJob

LOOK_EVERY = timedelta(seconds=10)
OVERLAP = timedelta(seconds=30)
"""An end is stamped before it is committed, and by any replica's clock."""
JOBS_PER_LOOK = 100
MOST_REMEMBERED = 20_000


class Relearning:
    def __init__(self, queue: Queue) -> None:
        self._queue, self._every = queue, min(LOOK_EVERY, queue.rules.slot)
        self._looked_at: datetime | None = None
        self._acted_on: dict[Key, tuple[float, ...]] = {}
        """The gist of each history, as it was when its jobs were last chosen."""
        self._chosen: list[tuple[float, str]] = []
        """A heap of ids, by the seconds that their plans had to spare."""
        self._chosen_ids: set[str] = set()
        self.is_pressing = False

    def news_since(self, now: datetime) -> datetime | None:
        """If it is time for a look, from when on to read the histories that have changed."""
        if not (jobs := self._queue.jobs):
            self._looked_at, self._acted_on, self._chosen, self.is_pressing = None, {}, [], False
            self._chosen_ids.clear()
            return None
        if (last := self._looked_at) and abs(now - last) < self._every and not self.is_pressing:
            return None
        self._looked_at = now
        return (last or min(job.submitted_at for job in jobs.values())) - OVERLAP

    def next_jobs(self, changed: Histories) -> list[str]:
        """The ids of the jobs to look at now."""
        if len(self._acted_on) > MOST_REMEMBERED:
            self._acted_on.clear()
        for job in (job for key in self._noticeable(changed) for job in self._queue.series.jobs_of(key)):
            if job.id not in self._chosen_ids:
                self._chosen_ids.add(job.id)
                heapq.heappush(self._chosen, (_spare_seconds(job), job.id))
        ids, self.is_pressing = list[str](), False
        while self._chosen and len(ids) < JOBS_PER_LOOK:
            self._chosen_ids.remove(job_id := heapq.heappop(self._chosen)[1])
            if job_id in self._queue.jobs:
                ids.append(job_id)
        return ids

    def note(self, added_minutes: Mapping[str, float]) -> None:
        """Hear what was added to these jobs' allowances. Go on at once if any plan had less than that to spare."""
        jobs, margin = self._queue.jobs, self._queue.rules.margin.total_seconds()
        self.is_pressing = bool(self._chosen) and any(
            60 * minutes > max(0, _spare_seconds(jobs[job_id]) - margin)
            for job_id, minutes in added_minutes.items()
            if job_id in jobs
        )

    def _noticeable(self, changed: Histories) -> Iterator[Key]:
        for key, history in changed.items():
            gist = _gist(key, history)
            if key not in self._acted_on or differ(self._acted_on[key], gist):
                self._acted_on[key] = gist
                yield key


def _gist(key: Key, history: History) -> tuple[float, ...]:
    if key[1] == WHOLE_TEAM:
        return history.errors.p99, history.errors.have_held, history.long_minutes
    stated = [each.stated_minutes for each in history.runs if each.stated_minutes]
    by_estimate = history.predict(max(stated, default=None))
    return min(len(history.runs), ENOUGH_RUNS), *history.predict(None), *by_estimate


def _spare_seconds(job: QueuedJob) -> float:
    """From its planned start to the last one that leaves its own margin."""
    if not (latest := job.latest_start):
        return math.inf
    return (latest - (job.place.start if job.place else latest)).total_seconds() - job.terms.margin_seconds
