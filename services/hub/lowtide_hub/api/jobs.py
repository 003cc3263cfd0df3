"""Routes for jobs, which the API calls appwrappers."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BeforeValidator, PositiveInt

from lowtide.errors import Refusal
from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide.values import Text, Value
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.api.bodies import body_of
from lowtide_hub.api.records import JobRecord, job_record
from lowtide_hub.context import Context
from lowtide_hub.jobs.desk import JobDesk
from lowtide_hub.jobs.model import Phase
from lowtide_hub.store import jobs

LONGEST_WAIT_SECONDS = 3600
USUAL_PAGE, LARGEST_PAGE = 100, 1000

EmptyAsAbsent = BeforeValidator(lambda value: value or None)


class JobPage(Value):
    appwrappers: tuple[JobRecord, ...]
    next: str | None
    """The `cursor` for the next page, if there is one."""


class History(Value):
    events: tuple[jobs.HistoryEntry, ...]


def job_routes(hub: Context, desk: JobDesk) -> APIRouter:
    router = APIRouter(prefix="/appwrappers", tags=["jobs"])

    @router.post("", status_code=201, openapi_extra=documented_body(JobRequest))
    async def submit_job(
        request: Request,
        response: Response,
        dry_run: Annotated[bool, Query(description="Only check it, and answer 200")] = False,
    ) -> JobRecord:
        """201 for a new job. The same id and body again is 200, and another body is 409."""
        try:
            job, is_new = await desk.submit(parse(JobRequest, await body_of(request, hub)), dry_run=dry_run)
        except Refusal as refusal:
            for fault in refusal.faults:
                hub.metrics.refusals.labels(fault.rule).inc()
            raise
        response.status_code = 201 if is_new else 200
        return job_record(job, hub.clock())

    @router.get("")
    async def list_jobs(
        phase: Annotated[Phase | None, EmptyAsAbsent] = None,
        limit: Annotated[PositiveInt | None, EmptyAsAbsent, Query(description="100; at most 1,000")] = None,
        cursor: Annotated[str | None, Query(pattern=r"^[0-9]{0,18}$", description="The last page's `next`")] = None,
        order: Literal["oldest", "newest"] = "oldest",
    ) -> JobPage:
        async with hub.database.read() as connection:
            page = await jobs.page(
                connection,
                phase=phase,
                cursor=int(cursor) if cursor else None,
                limit=min(limit or USUAL_PAGE, LARGEST_PAGE),
                newest_first=order == "newest",
            )
        now = hub.clock()
        return JobPage(
            appwrappers=tuple(job_record(job, now) for job in page.jobs),
            next=None if page.next_cursor is None else str(page.next_cursor),
        )

    @router.get("/{job_id}")
    async def get_job(
        job_id: Text,
        wait: Annotated[float, Query(ge=0, le=LONGEST_WAIT_SECONDS, description="Seconds to wait for its end")] = 0,
    ) -> JobRecord:
        return job_record(await desk.wait_for_end(job_id, wait), hub.clock())

    @router.delete("/{job_id}")
    async def cancel_job(job_id: Text) -> JobRecord:
        """Stops its run, if it has one. The record is kept."""
        return job_record(await desk.cancel(job_id), hub.clock())

    @router.post("/{job_id}/start-now")
    async def start_job_now(job_id: Text) -> JobRecord:
        """Stop waiting for a cleaner time. It starts as soon as there is room, on the cleanest cluster."""
        return job_record(await desk.start_now(job_id), hub.clock())

    @router.get("/{job_id}/events")
    async def get_job_history(job_id: Text) -> History:
        job = await desk.get(job_id)
        async with hub.database.read() as connection:
            return History(events=tuple(await jobs.history(connection, job.id)))

    @router.get("/{job_id}/logs", response_class=PlainTextResponse)
    async def get_job_logs(job_id: Text, attempt: Annotated[int | None, Query(ge=1)] = None) -> str:
        """The last 1 MiB of an attempt's output; by default, the latest attempt's."""
        return await desk.logs(job_id, attempt)

    return router
