"""Routes for scaling groups and folders, which are alike in all but their fields."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from types import GenericAlias
from typing import Generic, TypeVar

from fastapi import APIRouter, Request, Response

from lowtide.api.catalog import Folder, ScalingGroup
from lowtide.api.teams import TeamSpec
from lowtide.service.http import documented_body, documented_patch
from lowtide_hub.actions.catalog import CatalogActions
from lowtide_hub.api import examples
from lowtide_hub.api.access import ADMIN_ONLY, Actor, Caller
from lowtide_hub.api.bodies import body_of, entry_from, merged
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.context import Context
from lowtide_hub.names import named
from lowtide_hub.store import catalog

E = TypeVar("E", ScalingGroup, Folder)


@dataclass(frozen=True)
class _Kind(Generic[E]):
    noun: str
    model: type[E]
    within: Callable[[Catalog, TeamSpec | None], Mapping[str, E]]
    add: Callable[[E, str], Awaitable[bool]]
    change: Callable[[str, Callable[[E], E], str], Awaitable[E]]
    remove: Callable[[str, str], Awaitable[None]]
    """The last argument of each of these three is the actor."""


def catalog_routes(hub: Context, actions: CatalogActions) -> tuple[APIRouter, APIRouter]:
    groups = _Kind(
        "scaling group", ScalingGroup, Catalog.groups_for, actions.add_group, actions.change_group, actions.remove_group
    )
    folders = _Kind(
        "folder", Folder, Catalog.folders_for, actions.add_folder, actions.change_folder, actions.remove_folder
    )
    return _routes(hub, groups), _routes(hub, folders)


def _routes(hub: Context, kind: _Kind[E]) -> APIRouter:
    model, word = kind.model, kind.noun.replace(" ", "_")
    router = APIRouter(prefix=f"/{word.replace('_', '-')}s", tags=[f"{kind.noun}s"])
    whole = documented_body(model, examples.ENTRIES[kind.noun])
    listing = GenericAlias(dict, (str, GenericAlias(list, model)))

    async def seen_by(caller: TeamSpec | None) -> Mapping[str, E]:
        async with hub.database.read() as connection:
            return kind.within(await catalog.load(connection), caller)

    @router.post(
        "", name=f"add_{word}", status_code=201, response_model=model, dependencies=ADMIN_ONLY, openapi_extra=whole
    )
    async def add(request: Request, response: Response, actor: Actor) -> object:
        entry = entry_from(model, await body_of(request, hub), model)
        response.status_code = 201 if await kind.add(entry, actor) else 200
        return entry

    @router.get("", name=f"list_{word}s", response_model=listing)
    async def list_all(caller: Caller) -> object:
        return {f"{word}s": list((await seen_by(caller)).values())}

    @router.get("/{name}", name=f"get_{word}", response_model=model)
    async def get(name: str, caller: Caller) -> object:
        return named(kind.noun, name, await seen_by(caller))

    @router.put("/{name}", name=f"replace_{word}", response_model=model, dependencies=ADMIN_ONLY, openapi_extra=whole)
    @router.patch(
        "/{name}",
        name=f"patch_{word}",
        response_model=model,
        dependencies=ADMIN_ONLY,
        openapi_extra=documented_patch(examples.ENTRY_PATCH),
    )
    async def change(name: str, request: Request, actor: Actor) -> object:
        body, is_patch = await body_of(request, hub), request.method == "PATCH"
        return await kind.change(
            name,
            lambda stored: entry_from(model, merged(stored.model_dump(), body) if is_patch else body, model, name),
            actor,
        )

    @router.delete("/{name}", name=f"remove_{word}", status_code=204, dependencies=ADMIN_ONLY)
    async def remove(name: str, actor: Actor) -> None:
        await kind.remove(name, actor)

    return router
