"""The hub's calls about jobs."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from lowtide.api.cancelling import MOST_CANCELLED, Cancellations
from lowtide.api.jobs import (
    LARGEST_PAGE,
    BatchResult,
    BatchResults,
    History,
    HistoryEntry,
    JobPage,
    JobRecord,
    PipelineRecord,
)
from lowtide.api.quotes import Quote
from lowtide.client.bodies import Body, body_of, with_id
from lowtide.client.hub import HubCalls
from lowtide.client.reading import M, read
from lowtide.client.service import Query
from lowtide.client.steps import Steps, call

Job = str | JobRecord
"""An id, or a record, which also says whose job it is."""


class Explanation(JobRecord):
    """A job's record, with all that has happened to it."""

    events: tuple[HistoryEntry, ...]


class JobCalls(HubCalls):
    @call
    def submit(self, /, **fields: Any) -> Steps[JobRecord]:
        """Submit a job. If no reply comes it is sent again under the same id, so it runs once.

        The fields are those of a job's file. Times may be `datetime`s with a zone, and lengths `timedelta`s.
        """
        body = with_id(body_of(fields, self.team))
        return self._submit(JobRecord, "appwrappers", body, [body.get("job_id")])

    @call
    def submit_many(self, jobs: Iterable[Mapping[str, Any]], *, dry_run: bool = False) -> Steps[list[BatchResult]]:
        """Submit up to 500 jobs as one batch, with a result for each. One that is refused holds up no other."""
        bodies = [with_id(body_of(each, self.team)) for each in jobs]
        ids = [each.get("job_id") for each in bodies]
        answer = yield from self._submit(BatchResults, "batches", {"appwrappers": bodies}, ids, dry_run=dry_run)
        return list(answer.results)

    @call
    def quote(self, /, **fields: Any) -> Steps[Quote]:
        """Where and when a job would run, and at what carbon and cost. Nothing is stored."""
        return self._record(Quote, "POST", "quote", body=body_of(fields, self.team))

    @call
    def job(self, job_id: Job) -> Steps[JobRecord]:
        """A job's record as it is now."""
        return self._of_job(JobRecord, "GET", job_id)

    @call
    def wait(self, job_id: Job, timeout: float | timedelta | None = None) -> Steps[JobRecord]:
        """Return a job's record once it has ended, in whatever phase. An outage of the hub is waited out.

        After `timeout` seconds it raises `StillUnfinished`, which is a `TimeoutError`.
        """

        def look(last: JobRecord | None, hold: float, limit: float) -> Steps[JobRecord]:
            name, whose = _named(last or job_id)  # a namesake that comes later must not take its place
            answer = yield from self._request("GET", ("appwrappers", name), None, whose | {"wait": hold}, limit)
            return read(JobRecord, self._json_in(answer))

        return self._until_over(f"Job {_named(job_id)[0]!r}", look, timeout)

    @call
    def cancel(self, job_id: Job) -> Steps[JobRecord]:
        """Cancel a job, and stop it if it runs. Its record is kept."""
        return self._of_job(JobRecord, "DELETE", job_id)

    @call
    def cancel_many(
        self,
        ids: Sequence[str] | None = None,
        *,
        project: str | None = None,
        team: str | None = None,
        phase: str | None = None,
        dry_run: bool = False,
    ) -> Steps[Cancellations]:
        """Cancel these jobs, or else all unfinished ones that match. An empty list cancels none.

        An id that is unknown or has ended stops no other, and is listed under `failed`.
        """
        wanted, done = {"project": project, "team": team, "phase": phase}, Cancellations(cancelled=())
        ids = None if ids is None else list(dict.fromkeys([ids] if isinstance(ids, str) else ids))
        pages = range(0, len(ids or ()), MOST_CANCELLED)
        bodies: list[Body] = [{}] if ids is None else [{"ids": ids[at : at + MOST_CANCELLED]} for at in pages]
        while bodies:
            body = wanted | bodies.pop(0)
            page = yield from self._record(Cancellations, "POST", "appwrappers", "cancel", body=body, dry_run=dry_run)
            done = Cancellations(cancelled=done.cancelled + page.cancelled, failed=done.failed + page.failed)
            bodies += [{"cursor": page.next}] if page.next else []
        return done

    @call
    def retry(self, job_id: Job) -> Steps[JobRecord]:
        """Run a failed or cancelled job again, and the steps that its end ended."""
        return self._of_job(JobRecord, "POST", job_id, "retry")

    @call
    def start_now(self, job_id: Job) -> Steps[JobRecord]:
        """Stop waiting for a cleaner time."""
        return self._of_job(JobRecord, "POST", job_id, "start-now")

    @call
    def set_deadline(self, job_id: Job, deadline: datetime | None) -> Steps[JobRecord]:
        """Change a waiting job's deadline. With None it starts as soon as it can."""
        return self._of_job(JobRecord, "PATCH", job_id, body={"deadline": deadline})

    @call
    def logs(self, job_id: Job, attempt: int | None = None) -> Steps[str]:
        """The last 1 MiB of an attempt's output; by default, the latest attempt's."""
        name, whose = _named(job_id)
        return (yield from self._request("GET", ("appwrappers", name, "logs"), None, whose | {"attempt": attempt})).text

    @call
    def explain(self, job_id: Job) -> Steps[Explanation]:
        """Why a job waits or ran where it did, what else was weighed, and its events."""
        record = yield from self._of_job(JobRecord, "GET", job_id)
        history = yield from self._of_job(History, "GET", record, "events")
        return Explanation.model_construct(**dict(record), events=history.events)

    @call
    def pipeline(self, job_id: Job) -> Steps[PipelineRecord]:
        """A job, and all that `after` links it to."""
        return self._of_job(PipelineRecord, "GET", job_id, "pipeline")

    @call
    def jobs(
        self,
        *,
        phase: str | None = None,
        team: str | None = None,
        cluster: str | None = None,
        ensemble: str | None = None,
        search: str | None = None,
        order: Literal["newest", "oldest"] = "newest",
        limit: int | None = None,
    ) -> Steps[list[JobRecord]]:
        """The jobs that match, and by default all. `search` is a part of an id."""
        filters = {"phase": phase, "team": team, "cluster": cluster, "ensemble": ensemble, "search": search}
        query = filters | {"order": order}
        return self._listing(JobPage, "appwrappers", limit, LARGEST_PAGE, query)

    @call
    def job_counts(self) -> Steps[dict[str, int]]:
        """The number of jobs in each phase, and their `total`."""
        return self._json("GET", ("stats",), None, {})

    def _of_job(self, model: type[M], method: str, job: Job, *path: str, body: object = None) -> Steps[M]:
        name, whose = _named(job)
        return self._record(model, method, "appwrappers", name, *path, body=body, **whose)


def _named(job: Job) -> tuple[str, dict[str, Query]]:
    return (job.job_id, {"team": job.metadata.team}) if isinstance(job, JobRecord) else (job, {})
