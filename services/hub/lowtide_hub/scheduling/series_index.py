"""Finds the waiting jobs that a history concerns, without a look at any other."""

from collections.abc import Iterator

from lowtide_hub.runtimes.learning import WHOLE_TEAM, Key
from lowtide_hub.scheduling.queued_jobs import QueuedJob


class SeriesIndex:
    def __init__(self) -> None:
        self._teams: dict[str, dict[str, QueuedJob | dict[str, QueuedJob]]] = {}
        """By team and series. A series' only job is kept bare, since each job may be in a series of its own."""

    def add(self, job: QueuedJob) -> None:
        if job.series is None:
            return
        of_team = self._teams.setdefault(job.job_class.team, {})
        if isinstance(kept := of_team.get(job.series), dict):
            kept[job.id] = job
        else:
            of_team[job.series] = {kept.id: kept, job.id: job} if kept else job

    def drop(self, job: QueuedJob) -> None:
        if job.series is None:
            return
        of_team = self._teams[job.job_class.team]
        if isinstance(kept := of_team[job.series], dict) and len(kept) > 1:
            del kept[job.id]
            return
        del of_team[job.series]
        if not of_team:
            del self._teams[job.job_class.team]

    def jobs_of(self, key: Key) -> Iterator[QueuedJob]:
        team, series = key
        of_team = self._teams.get(team, {})
        for kept in of_team.values() if series == WHOLE_TEAM else [of_team.get(series, {})]:
            yield from kept.values() if isinstance(kept, dict) else [kept]
