"""Routes for ensembles."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from lowtide.api.ensemble_spec import EnsembleSpec, MoreJobs
from lowtide.api.ensembles import EnsembleEvents, EnsemblePage, EnsembleRecord
from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide.values import Text
from lowtide_hub.actions.ensembles import EnsembleActions
from lowtide_hub.api import examples
from lowtide_hub.api.access import Actor, Caller, verified_user
from lowtide_hub.api.bodies import body_of, entry_from
from lowtide_hub.api.ensemble_records import ensemble_record
from lowtide_hub.api.jobs import Cursor, Whose
from lowtide_hub.api.redaction import ensemble_shown
from lowtide_hub.api.submitting import DryRun
from lowtide_hub.context import Context
from lowtide_hub.ensembles import changes
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.store import ensembles, overview

HISTORY_SHOWN = 200


def ensemble_routes(hub: Context, actions: EnsembleActions) -> APIRouter:
    router = APIRouter(prefix="/ensembles", tags=["ensembles"])

    async def own_ensemble(name: Text, team: Whose) -> Ensemble:
        return await actions.get(name, team)

    Own = Annotated[Ensemble, Depends(own_ensemble)]  # noqa: N806 - a type, which needs the actions

    @router.post("", status_code=201, openapi_extra=documented_body(EnsembleSpec))
    async def submit_ensemble(
        request: Request, response: Response, caller: Caller, dry_run: DryRun = False
    ) -> EnsembleRecord:
        """201 for a new ensemble. The same name and body again is 200, and another body is 409."""
        spec = entry_from(EnsembleSpec, await body_of(request, hub), EnsembleRecord)
        ensemble, is_new = await actions.submit(spec, caller, verified_user(request), dry_run=dry_run)
        response.status_code = 201 if is_new else 200
        return await _record(hub, ensemble)

    @router.get("")
    async def list_ensembles(
        request: Request,
        team: Whose,
        limit: Annotated[int, Query(ge=1, le=100)] = 20,
        cursor: Cursor = None,
        ended: Annotated[
            bool | None, Query(description="Only those that have ended, or only those that have not")
        ] = None,
    ) -> EnsemblePage:
        """Newest first."""
        async with hub.database.read() as connection:
            found, last = await ensembles.page(connection, team, int(cursor) if cursor else None, limit, ended=ended)
        return EnsemblePage(
            ensembles=tuple([ensemble_shown(request, await _record(hub, each)) for each in found]),
            next=str(last) if last else None,
        )

    @router.get("/{name}")
    async def get_ensemble(ensemble: Own, request: Request) -> EnsembleRecord:
        return ensemble_shown(request, await _record(hub, ensemble))

    @router.get("/{name}/events")
    async def get_ensemble_events(
        ensemble: Own, limit: Annotated[int, Query(ge=1, le=1000)] = 1000, cursor: Cursor = None
    ) -> EnsembleEvents:
        """Its latest decisions, each with its reason: sizes, launches, check intervals, and what users did."""
        async with hub.database.read() as connection:
            found = await ensembles.history(
                connection, ensemble.id, limit=limit, before=int(cursor) if cursor else None
            )
        earlier = str(found[0][0]) if len(found) == limit else None
        return EnsembleEvents(events=tuple(entry for _, entry in found), next=earlier)

    @router.post("/{name}/jobs", openapi_extra=documented_body(MoreJobs, examples.MORE_JOBS))
    async def add_jobs(ensemble: Own, request: Request, actor: Actor) -> EnsembleRecord:
        """Each call adds its counts again."""
        more = parse(MoreJobs, await body_of(request, hub))
        return await _record(hub, await actions.add(ensemble, more, actor, verified_user(request)))

    @router.post("/{name}/pause")
    async def pause_ensemble(ensemble: Own, actor: Actor) -> EnsembleRecord:
        """Nothing more is launched. Running tasks go on, and members shrink to their minimum as those end."""
        return await _record(hub, await actions.change(ensemble, changes.pause, actor, "paused"))

    @router.post("/{name}/resume")
    async def resume_ensemble(ensemble: Own, actor: Actor) -> EnsembleRecord:
        return await _record(hub, await actions.change(ensemble, changes.resume, actor, "resumed"))

    @router.delete("/{name}")
    async def cancel_ensemble(ensemble: Own, actor: Actor) -> EnsembleRecord:
        """Stops its running tasks, and gives up its nodes. The record is kept."""
        return await _record(hub, await actions.change(ensemble, changes.cancel, actor, "cancelled"))

    return router


async def _record(hub: Context, ensemble: Ensemble) -> EnsembleRecord:
    async with hub.database.read() as connection:
        totals = await overview.totals(connection, ensemble=ensemble.id)
        costs = await overview.costs(connection, ensemble=ensemble.id)
        history = await ensembles.history(connection, ensemble.id, limit=HISTORY_SHOWN, sizing_only=True)
    return ensemble_record(ensemble, totals, costs, [entry for _, entry in history], hub.clock())
