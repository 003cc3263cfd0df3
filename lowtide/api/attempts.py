"""One try at a job: its run, and the times in which that ran or was paused."""

from datetime import datetime, timedelta
from itertools import pairwise
from typing import Literal

from lowtide.messages.runs import Outcome, Progress, Run
from lowtide.pod_runs import PodRuns, merged_pods
from lowtide.sites import Site
from lowtide.stretches import Stretches, merged
from lowtide.values import Instant, Value

KILLED = 137
"""The exit code after SIGKILL."""


class Pause(Value):
    start: Instant
    end: Instant | None = None


Ground = Literal["priority", "share"]


class Preemption(Value):
    """That a run was asked to stop for another job."""

    at: Instant
    ground: Ground
    """The other job had the higher priority, or this one's team was over its share."""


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
    moved: bool = False
    """A job that checkpoints was stopped in it, so the next attempt goes on from where it ended."""
    preemption: Preemption | None = None
    restored: bool = False
    """It is known from a backup, or was found after one. So it is never created, and only followed if it is there."""
    sat_out: tuple[Pause, ...] = ()
    """The pauses that Lowtide asked for. No work counts as done in them, but the time that it ran on is charged."""
    pauses: tuple[Pause, ...] = ()
    """In which its Job was suspended, as by Kueue. They count as neither running nor charged."""
    suspensions: tuple[Instant, ...] = ()
    resumptions: tuple[Instant, ...] = ()
    """Every time that was reported. Reports may come in any order, so `pauses` is worked out again from both."""
    ran: Stretches = ()
    """When it is known to have been running. Without any, it ran from its start to its end, less its pauses."""
    pods: PodRuns = ()
    """Kept only if its site has meters."""

    def pods_with(self, reported: PodRuns) -> PodRuns:
        return merged_pods(self.pods, reported) if self.site.has_meters else ()

    @property
    def was_gone(self) -> bool:
        """Its run turned out to have ended since the backup, in a way that nothing records."""
        return self.restored and self.outcome in ("lost", "stopped") and not self.moved

    @property
    def was_preempted(self) -> bool:
        """Whether it was cut short after it was asked to stop for another job, and did not end by itself."""
        return bool(self.preemption) and self.outcome in ("stopped", "evicted", "lost")

    @property
    def is_paused(self) -> bool:
        return bool(self.pauses) and not self.pauses[-1].end and not self.ended_at

    def paused_for(self, now: datetime) -> timedelta:
        """How long it has been suspended. A pause that began unseen counts from when it was last known to run."""
        spans = [(each.start, each.end or now) for each in self.pauses]
        if self.resumptions:
            gaps = ((before[1], after[0]) for before, after in pairwise(self.ran))
            spans = list(merged(spans, (gap for gap in gaps if any(gap[0] < at <= gap[1] for at in self.resumptions))))
        if self.sat_out:
            spans = list(merged(spans, ((x.start, min(now, x.end or now)) for x in self.sat_out if x.start < now)))
        return sum((end - start for start, end in spans), timedelta())

    def run_time(self, now: datetime) -> timedelta:
        """From its start to its end or to `now`, less its pauses."""
        until = self.ended_at or now
        return until - self.started_at - self.paused_for(until) if self.started_at else timedelta()

    def stretches(self, now: datetime) -> list[tuple[datetime, datetime]]:
        """The times in which it is known to have run, and for which it is charged."""
        if not (first := self.started_at):
            return []
        if self.sat_out and self.ran:  # it saves its checkpoint after its Job is suspended
            within = ((max(first, start), min(end, self.ended_at or now)) for start, end in self.ran)
            return [(start, end) for start, end in within if start < end] or [(first, first)]
        starts = [first, *(each.end for each in self.pauses)]
        last_known = self.ended_at or (now if self.ran else max(filter(None, starts)))
        ends = [*(each.start for each in self.pauses), last_known]
        last = max(first, self.ended_at or max(ends))
        spans = zip(starts, ends, strict=True)
        unpaused = [(start, max(start, min(end, last))) for start, end in spans if start and start <= last]
        if not self.ran:
            return unpaused
        both = [(max(one[0], other[0]), min(one[1], other[1])) for one in unpaused for other in self.ran]
        return [(start, end) for start, end in both if start < end] or [(first, first)]

    def saving_times(self, grace: timedelta, now: datetime) -> list[timedelta]:
        """For each pause that it was asked for, how much of its grace it ran on."""
        ran = self.stretches(now) if self.sat_out else ()
        overlaps = ([min(end, x.start + grace) - max(start, x.start) for start, end in ran] for x in self.sat_out)
        return [sum((each for each in spans if each > timedelta()), timedelta()) for spans in overlaps]

    @property
    def checkpointed(self) -> bool:
        """One that had to be killed is taken to have saved nothing."""
        return self.moved and self.exit_code != KILLED
