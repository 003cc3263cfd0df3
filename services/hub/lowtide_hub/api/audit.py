"""The route that reads the audit log."""

from typing import Annotated

from fastapi import APIRouter, Query

from lowtide.api.audit import AuditPage
from lowtide.api.jobs import LARGEST_PAGE, USUAL_PAGE
from lowtide.errors import Refusal
from lowtide.values import Instant, Text
from lowtide_hub.api.access import Caller
from lowtide_hub.api.jobs import Cursor
from lowtide_hub.context import Context
from lowtide_hub.store import audit


def audit_routes(hub: Context) -> APIRouter:
    router = APIRouter(tags=["audit"])

    @router.get("/audit")
    async def list_changes(
        caller: Caller,
        since: Annotated[Instant | None, Query(alias="from", description="Made at or after this")] = None,
        until: Annotated[Instant | None, Query(alias="to", description="Made before this")] = None,
        actor: Text | None = None,
        action: Annotated[Text | None, Query(description="As in `cluster.changed`, or `cluster` for any")] = None,
        subject: Text | None = None,
        team: Annotated[Text | None, Query(description="For the admin: only what concerns this team")] = None,
        limit: Annotated[int, Query(ge=1, description="More than 1,000 count as 1,000")] = USUAL_PAGE,
        cursor: Cursor = None,
    ) -> AuditPage:
        """Who changed what, newest first. A team gets only the changes to itself and to its own work."""
        if since and until and since >= until:
            raise Refusal.of("period", "from", "is not before `to`", "Swap them")
        whose, reader = (None, caller.name) if caller else (team, None)
        wanted = audit.Filter(since, until, actor, action, subject, whose, reader)
        async with hub.database.read() as connection:
            found, last = await audit.page(
                connection, wanted, int(cursor) if cursor else None, min(limit, LARGEST_PAGE)
            )
        return AuditPage(entries=tuple(found), next=None if last is None else str(last))

    return router
