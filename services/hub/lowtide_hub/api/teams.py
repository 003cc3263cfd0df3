"""Routes for teams, their tokens and their webhooks."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from lowtide.api.teams import ADMIN, ChangedTeam, Share, TeamList, TeamRecord, TeamSpec, TeamWithToken
from lowtide.api.webhooks import WebhookRecord
from lowtide.errors import Fault, Refusal
from lowtide.service.http import documented_body, documented_patch
from lowtide.values import Text
from lowtide_hub.actions.shares import ShareReader
from lowtide_hub.actions.teams import TeamActions, Wanted
from lowtide_hub.api import examples
from lowtide_hub.api.access import ADMIN_ONLY, Actor, Caller
from lowtide_hub.api.bodies import body_of, entry_from, merged
from lowtide_hub.context import Context
from lowtide_hub.names import named
from lowtide_hub.store import catalog
from lowtide_hub.webhooks.model import MOST_WEBHOOKS, WebhookSpec

LONGEST_OVERLAP_MINUTES = 7 * 24 * 60


class TeamRequest(TeamSpec):
    webhooks: tuple[WebhookSpec, ...] | None = Field(
        None, max_length=MOST_WEBHOOKS, description="All that it is to have. Left out, they stay as they are"
    )


def _read_team(body: object, name: str | None = None) -> tuple[TeamSpec, Wanted]:
    """What only a webhook's record adds is dropped, so that a team that was read can be sent back as it is."""
    if isinstance(body, dict) and isinstance(listed := body.get("webhooks"), list):
        added = WebhookRecord.model_fields.keys() - WebhookSpec.model_fields.keys()
        listed = [{key: x[key] for key in x.keys() - added} if isinstance(x, dict) else x for x in listed]
        body = body | {"webhooks": listed}
    try:
        fields = dict(entry_from(TeamRequest, body, ChangedTeam, name))
    except Refusal as refusal:
        raise Refusal(*map(_without_secrets, refusal.faults)) from None
    wanted = fields.pop("webhooks")
    return TeamSpec(**fields), wanted


def _without_secrets(fault: Fault) -> Fault:
    """A fault quotes its value, which may hold a secret or a URL unless it is of one of the team's own fields."""
    is_safe = fault.field.partition(".")[0].partition("[")[0] in TeamSpec.model_fields and fault.rule != "unknown-field"
    return fault if is_safe else fault.model_copy(update={"value": None})


def team_routes(hub: Context, actions: TeamActions) -> APIRouter:  # noqa: C901 - each route counts as a branch
    router, reader = APIRouter(prefix="/teams", tags=["teams"]), ShareReader(hub)

    async def seen_by(caller: TeamSpec | None) -> dict[str, TeamSpec]:
        if caller:
            return {caller.name: caller}
        async with hub.database.read() as connection:
            return await catalog.TEAMS.load_all(connection)

    async def records(specs: Collection[TeamSpec], shares: Mapping[str, Share]) -> list[TeamRecord]:
        """One that has just been removed is left out."""
        usages, tokens = await actions.standing()
        webhooks = await actions.webhooks_of([team.name for team in specs])
        return [
            TeamRecord(
                **dict(team),
                usage=usages[team.name],
                share=shares[team.name],
                tokens=tuple(each for each in tokens if each.team == team.name),
                webhooks=tuple(webhooks[team.name]),
            )
            for team in specs
            if team.name in shares
        ]

    async def record(team: TeamSpec) -> TeamRecord:
        return named("team", team.name, {each.name: each for each in await records([team], await reader.of_all())})

    @router.post(
        "", status_code=201, dependencies=ADMIN_ONLY, openapi_extra=documented_body(TeamRequest, examples.TEAM)
    )
    async def add_team(request: Request, actor: Actor) -> TeamWithToken:
        team, wanted = _read_team(await body_of(request, hub))
        token, made_secrets = await actions.add(team, wanted, actor)
        return TeamWithToken(**dict(await record(team)), token=token, made_secrets=made_secrets)

    @router.get("")
    async def list_teams(caller: Caller) -> TeamList:
        """A team sees only itself."""
        specs, shares = await seen_by(caller), await reader.of_all()
        admin = shares[ADMIN] if shares[ADMIN].has_work and not caller else None
        return TeamList(teams=tuple(await records(specs.values(), shares)), admin=admin)

    @router.get("/{name}")
    async def get_team(name: str, caller: Caller) -> TeamRecord:
        return await record(named("team", name, await seen_by(caller)))

    @router.put(
        "/{name}",
        name="replace_team",
        dependencies=ADMIN_ONLY,
        openapi_extra=documented_body(TeamRequest, examples.TEAM),
    )
    @router.patch(
        "/{name}", name="patch_team", dependencies=ADMIN_ONLY, openapi_extra=documented_patch(examples.TEAM_PATCH)
    )
    async def change_team(name: Text, request: Request, actor: Actor) -> ChangedTeam:
        """Its weight, its quota of resources and its budget apply at once. Admitted jobs keep their other terms."""
        body = await body_of(request, hub)
        if isinstance(body, dict) and body.get("webhooks", ()) is None:
            body = body | {"webhooks": []}

        def edit(stored: TeamSpec) -> tuple[TeamSpec, Wanted]:
            return _read_team(merged(stored.model_dump(), body) if request.method == "PATCH" else body, name)

        team, made_secrets = await actions.change(name, edit, actor)
        return ChangedTeam(**dict(await record(team)), made_secrets=made_secrets)

    @router.delete("/{name}", status_code=204, dependencies=ADMIN_ONLY)
    async def remove_team(name: Text, actor: Actor) -> None:
        await actions.remove(name, actor)

    @router.post("/{name}/tokens", status_code=201, dependencies=ADMIN_ONLY)
    async def rotate_token(
        name: str,
        actor: Actor,
        overlap_minutes: Annotated[
            float, Query(ge=0, le=LONGEST_OVERLAP_MINUTES, description="How long its older tokens go on working")
        ] = 0,
    ) -> TeamWithToken:
        team = named("team", name, await seen_by(None))
        token = await actions.rotate(name, timedelta(minutes=overlap_minutes), actor)
        return TeamWithToken(**dict(await record(team)), token=token)

    @router.delete("/{name}/tokens", status_code=204, dependencies=ADMIN_ONLY)
    async def revoke_tokens(
        name: Text, actor: Actor, token_id: Annotated[Text | None, Query(description="Only this one")] = None
    ) -> None:
        await actions.revoke(name, token_id, actor)

    return router
