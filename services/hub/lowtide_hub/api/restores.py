"""Routes for the work that is held after a restore."""

from fastapi import APIRouter, Request

from lowtide.api.restores import Chosen, Decided, HeldWork, RestoreRecord, UnknownRun
from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide_hub.actions.restores import Held, HeldFilter, RestoreActions, held_work
from lowtide_hub.api import examples
from lowtide_hub.api.access import ADMIN_ONLY, Actor, Caller
from lowtide_hub.api.bodies import body_of
from lowtide_hub.context import Context
from lowtide_hub.store import jobs, restores


def restore_routes(hub: Context, actions: RestoreActions) -> APIRouter:
    router, body = APIRouter(tags=["restores"]), documented_body(Chosen, {"team": examples.TEAM["name"]})

    @router.get("/restore")
    async def get_last_restore(caller: Caller) -> RestoreRecord:
        """What the last restore of the database holds. A team sees only its own held work."""
        async with hub.database.read() as connection:
            if not (restore := await restores.last(connection)):
                return RestoreRecord(needs_review=False)
            held = _listed(HeldFilter(team=caller.name if caller else None).among(await held_work(connection)))
            if caller:
                return RestoreRecord(needs_review=bool(held), noticed_at=restore.noticed_at, held=held)
            tokens = await restores.tokens_from(connection, restore.cut, hub.clock())
            named = await jobs.named(connection, {each.run.job_id for each in restore.strays})
        known = {(job.name, team) for job in named for team in (job.spec.team, None)}
        unknown = (each for each in restore.strays if (each.run.job_id, each.run.team) not in known)
        return RestoreRecord(
            needs_review=bool(held) or not restore.is_reviewed,
            noticed_at=restore.noticed_at,
            evidence=restore.evidence,
            held=held,
            tokens=tuple(tokens),
            unknown_runs=tuple(UnknownRun(job_id=x.run.job_id, team=x.run.team, cluster=x.cluster) for x in unknown),
        )

    async def choice_in(request: Request) -> HeldFilter:
        chosen = parse(Chosen, await body_of(request, hub))
        return HeldFilter(dict.fromkeys(chosen.jobs), dict.fromkeys(chosen.ensembles), chosen.team)

    @router.post("/restore/confirm", dependencies=ADMIN_ONLY, openapi_extra=body)
    async def confirm_held_work(request: Request, actor: Actor) -> Decided:
        """Let it run, even if it has run since the backup. A run that is still there is followed, and not repeated."""
        return Decided(decided=_listed(await actions.confirm(await choice_in(request), actor)))

    @router.post("/restore/cancel", dependencies=ADMIN_ONLY, openapi_extra=body)
    async def cancel_held_work(request: Request, actor: Actor) -> Decided:
        """A job whose run is still followed is cancelled only if it is named."""
        return Decided(decided=_listed(await actions.cancel(await choice_in(request), actor)))

    return router


def _listed(held: Held) -> tuple[HeldWork, ...]:
    return (
        *(
            HeldWork(kind="job", name=j.name, team=j.spec.team, submitted_at=j.submitted_at, followed_on=j.cluster)
            for j in held.jobs
        ),
        *(HeldWork(kind="ensemble", name=e.name, team=e.team, submitted_at=e.submitted_at) for e in held.ensembles),
    )
