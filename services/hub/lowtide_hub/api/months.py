"""Routes that list and close months."""

from fastapi import APIRouter

from lowtide.api.months import ClosedMonth, CloseResult, Months
from lowtide_hub.actions.closing import MonthActions
from lowtide_hub.api.access import ADMIN_ONLY, Actor, Caller
from lowtide_hub.reports.months import month_after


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
