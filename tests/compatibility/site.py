"""A hub and an engine on one store, as an installation has them, with a clock that stands still."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx

from lowtide.service.links import Links
from lowtide_hub.settings import HubSettings
from rigs.waiting import eventually
from tests.engine.engines import engine
from tests.engine.traffic.routed import SHOP, IdleSolver
from tests.hub.conftest import TOKEN, Hub
from tests.hub.makers import NOON
from tests.hub.reports.books import billed, moved_back, of_every_kind, store

_DECEMBER = "from=2029-12-01T00:00:00Z&to=2030-01-01T00:00:00Z"
CLOSED_PATHS = tuple(f"/hub/report?{_DECEMBER}&format={form}" for form in ("json", "csv", "html"))


@dataclass(frozen=True)
class Site:
    hub: Hub
    engine: httpx.AsyncClient
    engine_links: Links

    async def reply(self, path):
        """As JSON, or as text where it is none."""
        reply = (await (self.hub.http if path.startswith("/hub/") else self.engine).get(path)).raise_for_status()
        return reply.json() if "json" in reply.headers["content-type"] else reply.text


async def close_a_month(hub):
    """December, with two jobs. A third is learned of too late, and so is an adjustment in January.

    Their carbon is from another source than the site's engine, which would otherwise revise it.
    """
    finished = (billed(each, source="archive", team=each.spec.team) for each in of_every_kind())
    retried, moved, _, late, _ = (moved_back(each, days=40, prefix="december-") for each in finished)
    await store(hub, [retried, moved])
    (await hub.call("POST", "report/months/2029-12/close")).raise_for_status()
    await store(hub, [late])


async def tables_are_ready(engine_http):
    """An engine migrates in the background, and until then answers 503 for what it keeps."""

    async def can_look_up():
        return (await engine_http.get(f"/config/{SHOP}")).status_code != 503

    await eventually(can_look_up)


@asynccontextmanager
async def open_site(folder, database_url=None, now=NOON, plans_start=None, **engine_settings):
    store = {"data_dir": folder, "database_url": database_url}
    hub = Hub(HubSettings(**store, amqp_url=None, redis_url=None, token=TOKEN, slot_seconds=1))
    hub.now, hub.engine.start = now, plans_start
    async with (
        hub.started(),
        engine(clock=lambda: hub.now, solver=IdleSolver(), **store, **engine_settings) as (links, http),
    ):
        await tables_are_ready(http)
        yield Site(hub, http, links)
