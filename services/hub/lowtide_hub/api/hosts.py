"""The routes that show each host's last report."""

from fastapi import APIRouter

from lowtide.api.hosts import HostList, HostRecord
from lowtide.values import Text
from lowtide_hub.api.access import ADMIN_ONLY, Actor
from lowtide_hub.audit.model import Difference
from lowtide_hub.context import Context
from lowtide_hub.names import named
from lowtide_hub.store.catalog import HOSTS


def host_routes(hub: Context) -> APIRouter:
    router = APIRouter(prefix="/hosts", tags=["hosts"], dependencies=ADMIN_ONLY)

    async def records() -> dict[str, HostRecord]:
        async with hub.database.read() as connection:
            reports, now = await HOSTS.load_all(connection), hub.clock()
        return {
            name: HostRecord.model_construct(**dict(each), stale=each.is_stale(now)) for name, each in reports.items()
        }

    @router.get("")
    async def list_hosts() -> HostList:
        return HostList(hosts=tuple((await records()).values()))

    @router.get("/{name}")
    async def get_host(name: Text) -> HostRecord:
        return named("host", name, await records())

    @router.delete("/{name}", status_code=204)
    async def forget_host(name: Text, actor: Actor) -> None:
        """It is listed again if its agent still reports."""
        async with hub.transaction() as connection:
            named("host", name, await HOSTS.load_all(connection))
            await HOSTS.remove(connection, name)
            await hub.record(connection, actor, Difference("host.removed", name, {"name": name}, {}))

    return router
