"""Routes for clusters."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.api.clusters import Available, ClusterList, ClusterRecord
from lowtide.api.prometheus_url import checked, hides_login, shown
from lowtide.api.teams import TeamSpec
from lowtide.errors import NotFound, Refusal, split_suggestion
from lowtide.figures import stamp
from lowtide.maintenance import MaintenanceWindow, Windows
from lowtide.parsing import parse
from lowtide.prices import Prices
from lowtide.service.http import documented_body, documented_patch
from lowtide.values import Instant
from lowtide_hub.actions.clusters import ChangedMeanwhile, ClusterActions, requeued_for
from lowtide_hub.api import examples
from lowtide_hub.api.access import ADMIN_ONLY, Actor, Caller
from lowtide_hub.api.bodies import body_of, entry_from, merged
from lowtide_hub.api.records import cluster_record
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.context import Context
from lowtide_hub.names import named
from lowtide_hub.store import catalog


def cluster_routes(hub: Context, actions: ClusterActions) -> APIRouter:  # noqa: C901 - each route counts as a branch
    router = APIRouter(prefix="/clusters", tags=["clusters"])

    async def records(
        *clusters: Cluster, checked: tuple[str, ...] | None = None, caller: TeamSpec | None = None
    ) -> tuple[ClusterRecord, ...]:
        """`checked` is what the engine has just said of their zone."""
        cached = await actions.zone_warnings(cluster.spec for cluster in clusters) if checked is None else {}
        async with hub.database.read() as connection:
            live = await hub.live.all(connection)  # first, so that a job that pauses meanwhile is not missed
            is_any_cordoned = any(each.spec.cordoned for each in clusters)
            requeued = await requeued_for(connection, caller) if is_any_cordoned else []
        now = hub.clock()
        return tuple(cluster_record(x, live, requeued, now, checked or cached.get(x.name, ())) for x in clusters)

    async def seen_by(caller: TeamSpec | None) -> dict[str, Cluster]:
        async with hub.database.read() as connection:
            clusters = (await catalog.load(connection)).clusters_for(caller)
        return {name: _without_warnings(each) for name, each in clusters.items()} if caller else clusters

    async def changed(spec: ClusterSpec, actor: str, made_from: ClusterSpec | None = None) -> ClusterRecord:
        checked = await actions.check_zone(spec)
        return (await records(await actions.change(spec, actor, made_from), checked=checked))[0]

    async def patched(name: str, patch_for: Callable[[ClusterSpec], object], actor: str) -> ClusterRecord:
        """If someone else changes it meanwhile, the patch is applied to what they left."""
        while True:
            patch = patch_for(stored := named("cluster", name, await hub.clusters()).spec)
            unstated = [each for each in stored.assumed if not (isinstance(patch, dict) and each in patch)]
            spec = _spec(merged(stored.model_dump() | {"assumed": unstated}, patch), name, stored)
            if spec.prices == Prices() != stored.prices:  # its last price was removed
                spec = spec.model_copy(update={"prices": None})
            with suppress(ChangedMeanwhile):
                return await changed(spec.as_edit_of(stored), actor, stored)

    @router.post(
        "", status_code=201, dependencies=ADMIN_ONLY, openapi_extra=documented_body(ClusterSpec, examples.CLUSTER)
    )
    async def add_cluster(
        request: Request,
        response: Response,
        actor: Actor,
        dry_run: Annotated[bool, Query(description="Only test access to it")] = False,
    ) -> ClusterRecord:
        """201 for a new cluster, even one that cannot be reached yet: `status` and `message` say what is missing."""
        spec = _spec(await body_of(request, hub))
        checked = await actions.check_zone(spec)
        cluster, is_new = (await actions.survey(spec), False) if dry_run else await actions.add(spec, actor)
        response.status_code = 201 if is_new else 200
        return (await records(cluster, checked=checked))[0]

    @router.get("")
    async def list_clusters(caller: Caller) -> ClusterList:
        return ClusterList(clusters=await records(*(await seen_by(caller)).values(), caller=caller))

    @router.get("/{name}")
    async def get_cluster(name: str, caller: Caller) -> ClusterRecord:
        return (await records(named("cluster", name, await seen_by(caller)), caller=caller))[0]

    @router.put("/{name}", dependencies=ADMIN_ONLY, openapi_extra=documented_body(ClusterSpec, examples.CLUSTER))
    async def replace_cluster(name: str, request: Request, actor: Actor) -> ClusterRecord:
        body, stored = await body_of(request, hub), named("cluster", name, await hub.clusters()).spec
        return await changed(_spec(body, name, stored).as_edit_of(stored), actor)

    @router.patch("/{name}", dependencies=ADMIN_ONLY, openapi_extra=documented_patch(examples.CLUSTER_PATCH))
    async def patch_cluster(name: str, request: Request, actor: Actor) -> ClusterRecord:
        """A JSON merge patch: give only what changes."""
        patch = await body_of(request, hub)
        return await patched(name, lambda _: patch, actor)

    @router.post(
        "/{name}/maintenance",
        dependencies=ADMIN_ONLY,
        openapi_extra=documented_body(MaintenanceWindow, examples.WINDOW),
    )
    async def add_maintenance(name: str, request: Request, actor: Actor) -> ClusterRecord:
        """Add a window. It replaces one with the same start, and those that have ended are dropped."""
        new, now = parse(MaintenanceWindow, await body_of(request, hub)), hub.clock()
        if new.end <= now:
            raise Refusal.of(
                "valid-value", "end", "has passed", f"Give a time after {stamp(now)}", value=stamp(new.end)
            )

        def with_it(spec: ClusterSpec) -> object:
            kept = (each for each in spec.maintenance if each.end > now and each.start != new.start)
            return _as_patch((*kept, new))

        return await patched(name, with_it, actor)

    @router.delete("/{name}/maintenance", dependencies=ADMIN_ONLY)
    async def remove_maintenance(
        name: str, actor: Actor, start: Annotated[Instant | None, Query(description="Only the one from then")] = None
    ) -> ClusterRecord:
        """Remove one window, or all. A start is matched to the second."""

        def without_it(spec: ClusterSpec) -> object:
            kept = tuple(each for each in spec.maintenance if start and stamp(each.start) != stamp(start))
            if start and kept == spec.maintenance:
                starts = ", ".join(stamp(each.start) for each in kept) or "none"
                raise NotFound(f"Cluster {name!r} has no window from {stamp(start)}. Its windows start: {starts}.")
            return _as_patch(kept)

        return await patched(name, without_it, actor)

    @router.delete("/{name}", status_code=204, dependencies=ADMIN_ONLY)
    async def remove_cluster(
        name: str,
        actor: Actor,
        force: Annotated[bool, Query(description="Count its runs as lost, without stopping them")] = False,
    ) -> None:
        """Jobs that wait for it are planned again."""
        await actions.remove(name, actor, force=force)

    return router


def _as_patch(windows: Windows) -> object:
    return {"maintenance": sorted(windows, key=lambda each: each.start)}


def _without_warnings(cluster: Cluster) -> Cluster:
    """Hide a dispatcher's warnings from a team, since they may name another team's namespace or ensemble."""
    survey = cluster.survey and cluster.survey.model_copy(update={"warnings": ()})
    return cluster.model_copy(update={"survey": survey})


def _spec(body: Any, name: str | None = None, stored: ClusterSpec | None = None) -> ClusterSpec:
    if isinstance(body, dict) and isinstance(totals := body.get("resources"), dict):
        body = body | {"resources": {key: value for key, value in totals.items() if key not in Available.model_fields}}
    if not isinstance(body, dict) or body.get("prometheus_url") is None:
        return entry_from(ClusterSpec, body, ClusterRecord, name)
    # It is parsed apart, since a refusal quotes what it was given.
    url = _prometheus_url(body["prometheus_url"], stored.prometheus_url if stored else None)
    spec = entry_from(ClusterSpec, body | {"prometheus_url": None}, ClusterRecord, name)
    return spec.model_copy(update={"prometheus_url": url})


def _prometheus_url(given: object, stored: str | None) -> str:
    """One that is sent back as it was shown keeps its login. That never goes to another address."""
    if stored and given == shown(stored):
        return stored
    try:
        if hides_login(url := checked(given if isinstance(given, str) else "")):
            raise ValueError("has *** in place of its login; give the user and the password again")
    except ValueError as error:
        raise Refusal.of("valid-value", "prometheus_url", *split_suggestion(str(error))) from None
    return url
