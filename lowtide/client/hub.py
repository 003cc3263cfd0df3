"""The hub's calls, for the plain and the async client alike."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, Self, TypeVar

import httpx
from pydantic import BaseModel

from lowtide.api.cancelling import MOST_CANCELLED, Cancellations
from lowtide.api.clusters import ClusterList, ClusterRecord
from lowtide.api.ensembles import EnsembleEvents, EnsemblePage, EnsembleRecord, Entry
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
from lowtide.api.teams import ChangedTeam, Identity, TeamList, TeamRecord, TeamWithToken
from lowtide.client.bodies import Body, body_of, with_id
from lowtide.client.finding import hub_url
from lowtide.client.logins import Login, find_login
from lowtide.client.reading import read
from lowtide.client.service import ANSWER_SECONDS, HUB, NoAnswer, Query, ReplyLost, ServiceCalls, bearer
from lowtide.client.steps import Pause, Steps, call
from lowtide.errors import LowtideError, QueueFull, Unavailable
from lowtide.figures import some_names
from lowtide.service.token import find_token
from lowtide.settings import Settings

log = logging.getLogger("lowtide.client")

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

HOLD_SECONDS = 20.0
"""How long the hub holds each request of a wait. Proxies cut off one that is silent for much longer."""
POLL_SECONDS = 1.0
LAST_ANSWER_SECONDS = 2.0
"""How long past its timeout a wait listens for the hub's last word."""
RESEND_AFTER_SECONDS = (0.1, 0.5, 1, 2, 4, 8, 8, 8)
LARGEST_PAGE_OF_ENSEMBLES = 100

Job = str | JobRecord
"""An id, or a record, which also says whose job it is."""


class StillUnfinished(LowtideError, TimeoutError):
    """A wait's time is up. The work goes on."""


class Explanation(JobRecord):
    """A job's record, with all that has happened to it."""

    events: tuple[HistoryEntry, ...]


class HubCalls(ServiceCalls):
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        team: str | None = None,
        timeout: float = ANSWER_SECONDS,
        direct: bool = False,
    ) -> None:
        """Left out, `url` and `token` are found as the `lowtide` command finds them. `token=""` sends none.

        The admin gives `team` to act for that team. `timeout` is for each request, in seconds.
        With `direct`, the proxies that the environment names are not used.
        """
        self.team = team
        self.login: Login | None = None
        settings = Settings.load() if url is None or token is None else None
        url = hub_url(settings) if settings and url is None else url or ""
        kept = find_token(settings) if settings and token is None else None
        super().__init__(HUB, url, token or kept, timeout=timeout, direct=direct)
        if settings and token is None and not settings.token and (login := find_login(settings.data_dir, self.url)):
            self.signed_in(login)

    def signed_in(self, login: Login) -> Self:
        """Use a login from now on, in place of the token."""
        self.login, self._headers = login, bearer(login.token) | {b"Lowtide-Team": (login.team or "").encode()}
        return self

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
    def clusters(self) -> Steps[list[ClusterRecord]]:
        """The clusters that the caller may use."""
        return list((yield from self._record(ClusterList, "GET", "clusters")).clusters)

    @call
    def cluster(self, name: str) -> Steps[ClusterRecord]:
        return self._record(ClusterRecord, "GET", "clusters", name)

    @call
    def add_cluster(self, /, *, dry_run: bool = False, **fields: Any) -> Steps[ClusterRecord]:
        """For the admin. With `dry_run`, only test access to it."""
        return self._record(ClusterRecord, "POST", "clusters", body=fields, dry_run=dry_run)

    @call
    def change_cluster(self, name: str, /, **changes: Any) -> Steps[ClusterRecord]:
        """For the admin: give only what changes. None takes a field back to its default."""
        return self._record(ClusterRecord, "PATCH", "clusters", name, body=changes)

    @call
    def add_maintenance(self, cluster: str, start: datetime, end: datetime, reason: str = "") -> Steps[ClusterRecord]:
        """For the admin: a window in which no job is to run there."""
        body = {"start": start, "end": end, "reason": reason}
        return self._record(ClusterRecord, "POST", "clusters", cluster, "maintenance", body=body)

    @call
    def remove_maintenance(self, cluster: str, start: datetime | None) -> Steps[ClusterRecord]:
        """For the admin: remove the window that starts then, or with None all of them."""
        since = start.isoformat() if start else None
        return self._record(ClusterRecord, "DELETE", "clusters", cluster, "maintenance", start=since)

    @call
    def remove_cluster(self, name: str, *, force: bool = False) -> Steps[None]:
        """For the admin. With `force`, its runs count as lost."""
        yield from self._request("DELETE", ("clusters", name), None, {"force": force})

    @call
    def whoami(self) -> Steps[Identity]:
        """Whose token or login this is."""
        return self._record(Identity, "GET", "whoami")

    @call
    def teams(self) -> Steps[list[TeamRecord]]:
        """Every team, with its limits and its use. A team sees only itself."""
        return list((yield from self._record(TeamList, "GET", "teams")).teams)

    @call
    def team_named(self, name: str) -> Steps[TeamRecord]:
        return self._record(TeamRecord, "GET", "teams", name)

    @call
    def add_team(self, /, **fields: Any) -> Steps[TeamWithToken]:
        """For the admin. Its token is shown this once."""
        return self._record(TeamWithToken, "POST", "teams", body=fields)

    @call
    def change_team(self, name: str, /, **changes: Any) -> Steps[ChangedTeam]:
        """For the admin: give only what changes. None takes a field back to its default."""
        return self._record(ChangedTeam, "PATCH", "teams", name, body=changes)

    @call
    def rotate_token(self, team: str, overlap_minutes: float = 0) -> Steps[TeamWithToken]:
        """For the admin: a new token for a team. Its older ones stop working after the overlap."""
        return self._record(TeamWithToken, "POST", "teams", team, "tokens", overlap_minutes=overlap_minutes)

    @call
    def remove_team(self, name: str) -> Steps[None]:
        yield from self._request("DELETE", ("teams", name), None, {})

    @call
    def submit_ensemble(self, /, **fields: Any) -> Steps[EnsembleRecord]:
        """Submit an ensemble. The fields are those of its file, and its `name` makes it safe to send again."""
        return self._submit(EnsembleRecord, "ensembles", body_of(fields, self.team), [fields.get("name")])

    @call
    def ensemble(self, name: str) -> Steps[EnsembleRecord]:
        return self._record(EnsembleRecord, "GET", "ensembles", name)

    @call
    def ensembles(self, *, limit: int | None = None, ended: bool | None = None) -> Steps[list[EnsembleRecord]]:
        """Newest first, and by default all. `ended` keeps only those that have ended, or only those that have not."""
        query = {"ended": ended}
        return self._listing(EnsemblePage, "ensembles", limit, LARGEST_PAGE_OF_ENSEMBLES, query)

    @call
    def ensemble_events(self, name: str) -> Steps[list[Entry]]:
        """All of an ensemble's decisions, oldest first."""
        events, cursor = list[Entry](), None
        while True:
            page = yield from self._record(EnsembleEvents, "GET", "ensembles", name, "events", cursor=cursor)
            events[:0] = page.events
            if not (cursor := page.next):
                return events

    @call
    def wait_for_ensemble(self, name: str, timeout: float | timedelta | None = None) -> Steps[EnsembleRecord]:
        """As `wait`, for an ensemble."""

        def look(last: EnsembleRecord | None, _hold: float, limit: float) -> Steps[EnsembleRecord]:
            whose = {"team": last.team if last else None}
            answer = yield from self._request("GET", ("ensembles", name), None, whose, limit)
            return read(EnsembleRecord, self._json_in(answer))

        return self._until_over(f"Ensemble {name!r}", look, timeout)

    @call
    def add_to_ensemble(self, name: str, jobs: Sequence[Mapping[str, Any]]) -> Steps[EnsembleRecord]:
        """Add groups of tasks. One that the ensemble has already needs only its `name` and a `count`."""
        return self._record(EnsembleRecord, "POST", "ensembles", name, "jobs", body={"jobs": jobs})

    @call
    def pause_ensemble(self, name: str) -> Steps[EnsembleRecord]:
        """Launch nothing more. Running tasks go on."""
        return self._record(EnsembleRecord, "POST", "ensembles", name, "pause")

    @call
    def resume_ensemble(self, name: str) -> Steps[EnsembleRecord]:
        return self._record(EnsembleRecord, "POST", "ensembles", name, "resume")

    @call
    def cancel_ensemble(self, name: str) -> Steps[EnsembleRecord]:
        """Stop its tasks, and give up its nodes. Its record is kept."""
        return self._record(EnsembleRecord, "DELETE", "ensembles", name)

    def _request(
        self, method: str, path: Sequence[str], body: object, query: Mapping[str, Query], timeout: float | None = None
    ) -> Steps[httpx.Response]:
        return super()._request(method, path, body, {**query, "team": query.get("team") or self.team}, timeout)

    def _why_not_let_in(self, response: httpx.Response) -> str:
        if self.login:
            return f"Your login at {self.url} has ended. Run `lowtide login`, or `lowtide logout`."
        return super()._why_not_let_in(response)

    def _record(self, model: type[M], method: str, *path: str, body: object = None, **query: Query) -> Steps[M]:
        return read(model, (yield from self._json(method, path, body, query)))

    def _of_job(self, model: type[M], method: str, job: Job, *path: str, body: object = None) -> Steps[M]:
        name, whose = _named(job)
        return self._record(model, method, "appwrappers", name, *path, body=body, **whose)

    def _listing(
        self, page: type[M], key: str, limit: int | None, most: int, query: Mapping[str, Query]
    ) -> Steps[list[Any]]:
        found, cursor = list[Any](), None
        while (left := most if limit is None else min(most, limit - len(found))) > 0:
            answer = yield from self._json("GET", (key,), None, {**query, "limit": left, "cursor": cursor})
            found += getattr(read(page, answer), key)
            if not (cursor := answer["next"]):
                break
        return found

    def _submit(self, model: type[M], route: str, body: Body, ids: Sequence[object], **query: Query) -> Steps[M]:
        """Send work until it is answered, if all of it has ids by which the hub knows a repeat."""
        pauses, may_be_stored = iter(RESEND_AFTER_SECONDS), False
        while True:
            try:
                return (yield from self._record(model, "POST", route, body=body, **query))
            except Unavailable as error:
                if not all(ids) or isinstance(error, QueueFull) or (isinstance(error, NoAnswer) and not may_be_stored):
                    raise
                if (pause := next(pauses, None)) is None:
                    stored = f"It may be stored as {some_names(map(str, ids))}. An id never runs twice."
                    raise ReplyLost(f"{error} {stored}") from None
                may_be_stored = True
            yield Pause(pause)

    def _until_over(
        self, what: str, look: Callable[[Any, float, float], Steps[T]], timeout: float | timedelta | None
    ) -> Steps[T]:
        """`look` gets the last record, how long the hub may hold the request, and how long to listen."""
        seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
        ends = time.monotonic() + (math.inf if seconds is None else seconds)
        record: Any = None
        outage = ""
        while True:
            left = max(0, ends - (began := time.monotonic()))
            hold = min(HOLD_SECONDS, left) if record else 0
            try:
                found = record = yield from look(record, hold, min(hold + self._timeout, left + LAST_ANSWER_SECONDS))
                if record.status.is_over:
                    return found
                outage = ""
            except Unavailable as error:
                if not outage:
                    log.warning("%s Trying again.", error)
                outage = str(error)
            if not (now := time.monotonic()) < ends:
                state = outage or f"It is {record.status.phase}."
                raise StillUnfinished(f"{what} was not seen to end within {seconds:g} s. {state}")
            if (outage or hold) and (pause := min(began + POLL_SECONDS, ends) - now) > 0:
                yield Pause(pause)


def _named(job: Job) -> tuple[str, dict[str, Query]]:
    return (job.job_id, {"team": job.metadata.team}) if isinstance(job, JobRecord) else (job, {})
