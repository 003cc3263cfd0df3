"""Routes for clusters."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from lowtide.errors import Fault, Refusal
from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide.values import Value
from lowtide_hub.api.bodies import body_of
from lowtide_hub.api.records import Available, ClusterRecord, cluster_record
from lowtide_hub.clusters.desk import ClusterDesk, named
from lowtide_hub.clusters.model import Cluster, ClusterSpec
from lowtide_hub.context import Context
from lowtide_hub.store import jobs

_READ_ONLY = ClusterRecord.model_fields.keys() - ClusterSpec.model_fields.keys()


class ClusterList(Value):
    clusters: tuple[ClusterRecord, ...]


def cluster_routes(hub: Context, desk: ClusterDesk) -> APIRouter:
    router = APIRouter(prefix="/clusters", tags=["clusters"])

    async def records(*clusters: Cluster, checked: tuple[str, ...] | None = None) -> tuple[ClusterRecord, ...]:
        """`checked` is what the engine has just said of their zone."""
        cached = await desk.zone_warnings(cluster.spec for cluster in clusters) if checked is None else {}
        async with hub.database.read() as connection:
            live = await jobs.live(connection)
        return tuple(cluster_record(each, live, hub.clock(), checked or cached.get(each.name, ())) for each in clusters)

    async def changed(spec: ClusterSpec) -> ClusterRecord:
        checked = await desk.check_zone(spec)
        return (await records(await desk.change(spec), checked=checked))[0]

    @router.post("", status_code=201, openapi_extra=documented_body(ClusterSpec))
    async def add_cluster(
        request: Request,
        response: Response,
        dry_run: Annotated[bool, Query(description="Only test access to it")] = False,
    ) -> ClusterRecord:
        """201 for a new cluster, even one that cannot be reached yet: `status` and `message` say what is missing."""
        spec = _spec(await body_of(request, hub))
        checked = await desk.check_zone(spec)
        cluster, is_new = (await desk.survey(spec), False) if dry_run else await desk.add(spec)
        response.status_code = 201 if is_new else 200
        return (await records(cluster, checked=checked))[0]

    @router.get("")
    async def list_clusters() -> ClusterList:
        return ClusterList(clusters=await records(*(await hub.clusters()).values()))

    @router.get("/{name}")
    async def get_cluster(name: str) -> ClusterRecord:
        return (await records(named(name, await hub.clusters())))[0]

    @router.put("/{name}", openapi_extra=documented_body(ClusterSpec))
    async def replace_cluster(name: str, request: Request) -> ClusterRecord:
        spec = _spec(_merged({"name": name}, await body_of(request, hub)), name)
        return await changed(spec)

    @router.patch("/{name}", openapi_extra={"requestBody": {"content": {"application/json": {"schema": {}}}}})
    async def patch_cluster(name: str, request: Request) -> ClusterRecord:
        """A JSON merge patch: give only what changes."""
        stored = named(name, await hub.clusters()).spec.model_dump()
        spec = _spec(_merged(stored, await body_of(request, hub)), name)
        return await changed(spec)

    @router.delete("/{name}", status_code=204)
    async def remove_cluster(
        name: str, force: Annotated[bool, Query(description="Count its runs as lost, without stopping them")] = False
    ) -> None:
        """Jobs that wait for it are planned again."""
        await desk.remove(name, force=force)

    return router


def _spec(body: Any, name: str | None = None) -> ClusterSpec:
    """A record that was read from the API can be sent back as it is."""
    if isinstance(body, dict):
        body = {key: value for key, value in body.items() if key not in _READ_ONLY}
        if isinstance(totals := body.get("resources"), dict):
            body["resources"] = {key: value for key, value in totals.items() if key not in Available.model_fields}
    spec = parse(ClusterSpec, body)
    if name not in (None, spec.name):
        message, mend = "cannot be changed", "Add a cluster with the new name, and remove this one"
        raise Refusal(Fault(rule="same-name", field="name", value=spec.name, message=message, suggestion=mend))
    return spec


def _merged(stored: object, patch: object) -> object:
    """RFC 7386."""
    if not isinstance(patch, dict) or not isinstance(stored, dict):
        return patch
    merged = stored | {key: _merged(stored.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in merged.items() if value is not None}
