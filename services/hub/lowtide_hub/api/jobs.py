"""Routes for jobs, which the API calls appwrappers."""

from typing import Annotated, Literal, Self

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import PlainTextResponse
from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from lowtide.api.job_spec import Minutes
from lowtide.api.jobs import LARGEST_PAGE, LONGEST_WAIT_SECONDS, USUAL_PAGE, History, JobPage, JobRecord, Phase
from lowtide.errors import Forbidden
from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide.values import Input, Instant, Text, shaped_like
from lowtide_hub.actions.jobs import JobActions
from lowtide_hub.actions.planner import explained
from lowtide_hub.actions.shares import ShareReader
from lowtide_hub.api import examples
from lowtide_hub.api.access import Actor, Caller
from lowtide_hub.api.bodies import body_of
from lowtide_hub.api.records import job_record
from lowtide_hub.api.redaction import job_shown
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job
from lowtide_hub.keys import team_meant
from lowtide_hub.store import job_history, pages

EmptyAsAbsent = BeforeValidator(lambda value: value or None)
_CursorText = Annotated[str, shaped_like(r"[0-9]{0,18}", "is not a cursor; give the last page's `next`, or none")]
Cursor = Annotated[_CursorText | None, Query(description="The last page's `next`")]


async def _whose(
    caller: Caller,
    team: Annotated[Text | None, Query(description="For the admin: whose, if teams share the name")] = None,
) -> str | None:
    return team_meant(caller, team)


Whose = Annotated[str | None, Depends(_whose)]


class NewDeadline(Input):
    deadline: Instant | None = None
    deadline_minutes: Minutes | None = Field(None, description="From submission")

    @model_validator(mode="after")
    def _gives_one(self) -> Self:
        if not self.model_fields_set or (self.deadline and self.deadline_minutes):
            raise ValueError("must set one deadline; give deadline or deadline_minutes")
        return self


def job_routes(hub: Context, actions: JobActions) -> APIRouter:
    router, shares = APIRouter(prefix="/appwrappers", tags=["jobs"]), ShareReader(hub)

    async def own_job(job_id: Text, team: Whose) -> Job:
        return await actions.named(job_id, team)

    Own = Annotated[Job, Depends(own_job)]  # noqa: N806 - a type, which needs the actions

    @router.get("")
    async def list_jobs(
        request: Request,
        caller: Caller,
        team: Annotated[Text | None, Query(description="For the admin: only this team's")] = None,
        phase: Annotated[Phase | None, EmptyAsAbsent] = None,
        limit: Annotated[PositiveInt | None, EmptyAsAbsent, Query(description="100; at most 1,000")] = None,
        cursor: Cursor = None,
        ensemble: Annotated[Text | None, Query(description="Only this ensemble's tasks")] = None,
        cluster: Annotated[Text | None, Query(description="Where it is planned, runs or ran")] = None,
        search: Annotated[Text | None, Query(max_length=253, description="A part of its id")] = None,
        order: Literal["oldest", "newest"] = "oldest",
    ) -> JobPage:
        async with hub.database.read() as connection:
            page = await pages.page(
                connection,
                team=caller.name if caller else team,
                phase=phase,
                cursor=int(cursor) if cursor else None,
                limit=min(limit or USUAL_PAGE, LARGEST_PAGE),
                newest_first=order == "newest",
                ensemble=ensemble,
                cluster=cluster,
                search=search and search.strip(),
            )
        now = hub.clock()
        return JobPage(
            appwrappers=tuple(job_shown(request, job_record(job, now)) for job in page.jobs),
            next=None if page.next_cursor is None else str(page.next_cursor),
        )

    @router.get("/{job_id}")
    async def get_job(
        request: Request,
        job: Own,
        wait: Annotated[float, Query(ge=0, le=LONGEST_WAIT_SECONDS, description="Seconds to wait for its end")] = 0,
    ) -> JobRecord:
        job = await explained(hub, await actions.wait_for_end(job, wait))
        return job_shown(request, job_record(job, hub.clock(), await shares.of_waiting(job)))

    @router.patch("/{job_id}", openapi_extra=documented_body(NewDeadline, examples.NEW_DEADLINE))
    async def change_deadline(job: Own, request: Request, actor: Actor) -> JobRecord:
        """Only while it waits. `{"deadline": null}` lets it start as soon as it can."""
        new = parse(NewDeadline, await body_of(request, hub))
        return job_record(await actions.change_deadline(job.id, new.deadline, new.deadline_minutes, actor), hub.clock())

    @router.delete("/{job_id}")
    async def cancel_job(job: Own, actor: Actor) -> JobRecord:
        """Stops its run, if it has one. The record is kept."""
        return job_record(await actions.cancel(job.id, actor), hub.clock())

    @router.post("/{job_id}/start-now")
    async def start_job_now(job: Own, caller: Caller, actor: Actor) -> JobRecord:
        """Stop waiting for a cleaner time. It starts as soon as there is room, on the cleanest cluster."""
        if caller and not caller.allow_start_now:
            raise Forbidden("A team cannot open its own gate. Bring the deadline forward, or ask an admin.")
        return job_record(await actions.start_now(job.id, actor), hub.clock())

    @router.get("/{job_id}/events")
    async def get_job_history(job: Own) -> History:
        async with hub.database.read() as connection:
            return History(events=tuple(await job_history.history(connection, job.id)))

    @router.get("/{job_id}/logs", response_class=PlainTextResponse)
    async def get_job_logs(job: Own, attempt: Annotated[int | None, Query(ge=1)] = None) -> str:
        """The last 1 MiB of an attempt's output; by default, the latest attempt's."""
        return await actions.logs(job.id, attempt)

    return router
