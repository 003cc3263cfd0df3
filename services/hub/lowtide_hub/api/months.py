"""Routes that list and close months."""

from fastapi import APIRouter
from pydantic import Field

from lowtide.values import Value
from lowtide_hub.actions.closing import MonthActions
from lowtide_hub.api.access import ADMIN_ONLY, Actor, Caller
from lowtide_hub.reports.months import ClosedMonth, month_after


class Months(Value):
    closed: list[ClosedMonth]
    open: list[str] = Field(description="Those that have had receipts, or take a closed month's adjustments")


class CloseResult(ClosedMonth):
    already_closed: bool = Field(description="Then nothing was changed")
    open_before: list[str] = Field(description="Earlier months, which stay open")
    adjusted_in: str = Field(description="The open month in which corrections to it appear")


def month_routes(actions: MonthActions) -> APIRouter:
    router = APIRouter(prefix="/report/months", tags=["reports"])

    @router.get("")
    async def list_months(caller: Caller) -> Months:
        """Which months are closed, and which are open."""
        closed, still_open = await actions.months(caller.name if caller else None)
        return Months(closed=[ClosedMonth(**dict(each.public)) if caller else each for each in closed], open=still_open)

    @router.post("/{month}/close", dependencies=ADMIN_ONLY)
    async def close_month(month: str, actor: Actor) -> CloseResult:
        """Freeze a month that has ended, as in `2030-01`. It cannot be opened again."""
        record, is_new = await actions.close(month, actor)
        _, still_open = await actions.months(None)
        return CloseResult(
            **dict(record),
            already_closed=not is_new,
            open_before=[each for each in still_open if each < month],
            adjusted_in=min((each for each in still_open if each > month), default=month_after(month)),
        )

    return router
