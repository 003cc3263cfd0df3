"""Routes that ask about the plan as a whole."""

from collections.abc import Callable

from fastapi import APIRouter, Request

from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.api.bodies import body_of
from lowtide_hub.context import Context
from lowtide_hub.receipts.bookkeeper import Bookkeeper
from lowtide_hub.scheduling.quotes import Quote, quote
from lowtide_hub.scheduling.replanner import Replanned, Replanner
from lowtide_hub.store import jobs


def planning_routes(
    hub: Context, replanner: Replanner, bookkeeper: Bookkeeper, wake_gates: Callable[[], None]
) -> APIRouter:
    router = APIRouter(tags=["planning"])

    @router.post("/quote", openapi_extra=documented_body(JobRequest))
    async def quote_job(request: Request) -> Quote:
        """Where and when a job would run, and at what carbon. Nothing is stored."""
        return await quote(parse(JobRequest, await body_of(request, hub)), hub, bookkeeper)

    @router.post("/schedule")
    async def replan_now() -> Replanned:
        replanned = await replanner.replan()
        wake_gates()
        return replanned

    @router.get("/stats")
    async def count_jobs() -> dict[str, int]:
        """The number of jobs in each phase, and their `total`."""
        async with hub.database.read() as connection:
            counts = await jobs.count_by_phase(connection)
        return {phase.value: count for phase, count in counts.items()} | {"total": sum(counts.values())}

    return router
