"""What a replayed hub knows of runtimes: each job's estimate, and the runs that have ended."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from itertools import takewhile

from lowtide.messages.runs import RunObserved
from lowtide.runtimes import ASSUMED_MINUTES
from lowtide_cli.replay.results import TraceJob
from lowtide_hub.jobs.lifecycle import observe
from lowtide_hub.jobs.model import Job
from lowtide_hub.runtimes.history import History
from lowtide_hub.runtimes.learning import Histories, Key, expect, lessons, runs_kept


class Estimates:
    def __init__(self, trace: Iterable[TraceJob] = ()) -> None:
        self.histories: dict[Key, History] = {}
        self._estimated = {job.job_id: job for job in trace if not job.is_runtime_known}
        self._changed_at: dict[Key, datetime] = {}
        """The latest last."""

    def as_seen(self, job: Job) -> Job:
        """The job with its estimate in place of its true runtime, unless that is taken as known."""
        if not (row := self._estimated.get(job.id)):
            return job
        spec = replace(job.spec, runtime_minutes=row.estimated_minutes or ASSUMED_MINUTES, series=row.series)
        expected = expect(self.histories, spec.team, row.series or "", row.estimated_minutes)
        return job.model_copy(update={"spec": spec, "expected": expected})

    def learn(self, running: Job, ended_at: datetime) -> None:
        if not running.expected:
            return
        end = RunObserved(run=running.attempts[-1].run, progress="ended", outcome="succeeded", ended_at=ended_at)
        for key, run in lessons([observe(running, end, ended_at).job]):
            self.histories[key] = History((run, *self.histories.get(key, History()).runs)[: runs_kept(key)])
            self._changed_at.pop(key, None)
            self._changed_at[key] = ended_at

    def changed_since(self, since: datetime) -> Histories:
        latest = takewhile(lambda key: self._changed_at[key] >= since, reversed(self._changed_at))
        return {key: self.histories[key] for key in latest}
