"""The route that cancels many jobs."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from lowtide.api.cancelling import Cancellations, CancelledJob, CancelRequest, NotCancelled
from lowtide.api.jobs import Phase
from lowtide.errors import NotFound
from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide_hub.actions.cancelling import Cancelling, Filter
from lowtide_hub.api import examples
from lowtide_hub.api.access import Actor, Caller
from lowtide_hub.api.bodies import body_of
from lowtide_hub.api.jobs import Whose
from lowtide_hub.context import Context
from lowtide_hub.keys import team_meant


def cancel_routes(hub: Context, cancelling: Cancelling) -> APIRouter:
    router = APIRouter(prefix="/appwrappers", tags=["jobs"])

    @router.post("/cancel", openapi_extra=documented_body(CancelRequest, examples.CANCEL))
    async def cancel_jobs(
        request: Request,
        caller: Caller,
        whose: Whose,
        actor: Actor,
        dry_run: Annotated[bool, Query(description="Only say which jobs it would cancel")] = False,
    ) -> Cancellations:
        """Cancel jobs by their ids, or all unfinished ones that match. One that fails does not stop the others."""
        asked = parse(CancelRequest, await body_of(request, hub))
        team = team_meant(caller, asked.team or whose)
        if asked.ids:
            done = await cancelling.by_ids(asked.ids, team, actor, dry_run=dry_run)
        else:
            wanted = Filter(team, asked.project, Phase(asked.phase) if asked.phase else None)
            done = await cancelling.matching(wanted, asked.cursor, actor, dry_run=dry_run)
        return Cancellations(
            cancelled=tuple(CancelledJob(job_id=job.name, team=job.spec.team) for job in done.cancelled),
            failed=tuple(
                NotCancelled(job_id=name, status=404 if isinstance(error, NotFound) else 409, detail=str(error))
                for name, error in done.failed.items()
            ),
            next=done.next_cursor,
        )

    return router
