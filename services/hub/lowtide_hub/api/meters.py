"""The route that checks clusters' meters."""

from fastapi import APIRouter

from lowtide.api.meters import MeterList
from lowtide_hub.actions.meters import check_meters
from lowtide_hub.api.access import ADMIN_ONLY
from lowtide_hub.context import Context


def meter_routes(hub: Context) -> APIRouter:
    router = APIRouter(tags=["clusters"])

    @router.get("/meters", dependencies=ADMIN_ONLY)
    async def list_meters() -> MeterList:
        """Ask each cluster's Prometheus which meters it has, and set the watts measured there beside those stated."""
        return MeterList(meters=tuple(await check_meters(hub)))

    return router
