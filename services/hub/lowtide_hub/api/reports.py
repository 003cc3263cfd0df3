"""Routes for carbon reports."""

from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BeforeValidator

from lowtide.api.reports import CUT_SHORT, USUAL_SPLIT, Dimension, Period
from lowtide.errors import Refusal
from lowtide.values import Instant, Text
from lowtide_hub.actions.reports import Reporting
from lowtide_hub.api.access import Caller
from lowtide_hub.context import Context
from lowtide_hub.reports.model import Report
from lowtide_hub.reports.page import report_page
from lowtide_hub.reports.tables import as_csv, report_csv
from lowtide_hub.store.postings import Scope

_MEDIA_TYPES = {"json": "application/json", "csv": "text/csv", "html": "text/html"}
Split = Annotated[
    list[Dimension] | None,
    BeforeValidator(lambda given: given and [name.strip() for each in given for name in each.split(",")]),
    Query(description="What rows are split by, as in `team,zone`"),
]


async def _scope(
    caller: Caller,
    team: Annotated[Text | None, Query(description="For the admin: only this team's")] = None,
    since: Annotated[Instant | None, Query(alias="from", description="Jobs that ended at or after this")] = None,
    until: Annotated[Instant | None, Query(alias="to", description="Jobs that ended before this")] = None,
) -> Scope:
    if since and until and since >= until:
        raise Refusal.of("period", "from", "is not before `to`", "Swap them")
    return Scope(team=caller.name if caller else team or None, since=since, until=until)


def report_routes(hub: Context) -> APIRouter:
    router = APIRouter(prefix="/report", tags=["reports"])

    @router.get("", response_model=Report, responses={200: {"content": {"text/csv": {}, "text/html": {}}}})
    async def get_report(
        scope: Annotated[Scope, Depends(_scope)],
        by: Split = None,
        period: Period = "month",
        form: Annotated[Literal["json", "csv", "html"], Query(alias="format")] = "json",
    ) -> Report | Response:
        """The sum of the receipts of the jobs that ended in a period. A team gets its own."""
        reporting, split = await Reporting.of(hub, scope), tuple(by or USUAL_SPLIT)
        if (split, period) == (USUAL_SPLIT, "month") and (issued := await reporting.issued(form)):
            return Response(issued, media_type=_MEDIA_TYPES[form])
        report = await reporting.report(split, period)
        if form == "csv":
            return Response(report_csv(report), media_type="text/csv")
        return HTMLResponse(report_page(report)) if form == "html" else report

    @router.get("/runs", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}})
    async def export_runs(scope: Annotated[Scope, Depends(_scope)]) -> StreamingResponse:
        """Every line of those receipts, with its interval, watts and intensity, for an auditor to recompute."""
        rest = (await Reporting.of(hub, scope)).export()
        first = await anext(rest)  # while a failure can still be told by the status

        async def chunks() -> AsyncIterator[bytes]:
            yield first
            try:
                async for part in rest:
                    yield part
            except Exception:
                # Breaking the connection is not enough: a proxy may hide that, and a saved file forgets it.
                yield as_csv([[CUT_SHORT]]).encode()
                raise

        return StreamingResponse(chunks(), media_type="text/csv")

    return router
