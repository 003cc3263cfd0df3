"""A real hub and a real engine on one broker, with carbon from files. The test plays the dispatcher."""

import os
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from lowtide.bus.memory import MemoryBroker, MemoryTransport
from lowtide.cache.connect import open_cache
from lowtide.errors import Unavailable
from lowtide.service.links import Links
from lowtide_decision_engine import bootstrap as engine_bootstrap
from lowtide_decision_engine.placement.solver.process import Solver
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub import bootstrap as hub_bootstrap
from lowtide_hub.settings import HubSettings
from rigs.offline import offline_settings
from tests.engine.engines import UNSET, client_of
from tests.hub.conftest import TOKEN, Hub
from tests.hub.makers import NOON
from tests.hub.new_stores import spare_the_migrations
from tests.hub.patience import PatientBus

HOURS = [NOON + timedelta(hours=hour) for hour in range(-48, 49)]
FILES = {
    "average.csv": ["datetime,FR,DE,DK", *(f"{at.isoformat()},60,300,{400 if at <= NOON else 100}" for at in HOURS)],
    "stale.csv": ["datetime,OLD", *(f"{(at - timedelta(days=32)).isoformat()},200" for at in HOURS)],
    "CAISO_NORTH_co2_moer_2030.csv": ["point_time,value", *(f"{at.isoformat()},950" for at in HOURS)],
    "direct.csv": [
        "Datetime (UTC),Zone id,Carbon intensity gCO2eq/kWh (direct)",
        *(f"{at.isoformat()},ES,100" for at in HOURS),
    ],
    "life-cycle.csv": [
        "Datetime (UTC),Zone id,Carbon intensity gCO2eq/kWh (Life cycle)",
        *(f"{at.isoformat()},PL,700" for at in HOURS),
    ],
}
ROUTES = {"coal": {"hydro": 0}}


class Fleet(Hub):
    async def cluster(self, name, carbon, cpu=8, gpu=0, **fields):
        """`carbon` is a zone or a fixed intensity."""
        where = {"geolocation" if isinstance(carbon, str) else "carbon_intensity": carbon}
        resources = {"cpu_total": cpu, "mem_total_gb": 64, "gpu_total": gpu}
        return await self.add("clusters", name, resources=resources, **where, **fields)

    async def orders(self, holding=()):
        names = tuple(each["name"] for each in (await self.get("clusters"))["clusters"])
        return await self.orders_for(names, holding)

    async def quote(self, token=TOKEN, **fields):
        return (await self.call("POST", "quote", {"cpu": 4, "mem_gb": 8, **fields}, token)).raise_for_status().json()

    async def run(self, job_id="a", token=TOKEN, **fields):
        (await self.submit_as(token, job_id, **fields)).raise_for_status()
        return await self.finish(job_id)

    async def finish(self, job_id="a"):
        """The receipt of a run of an hour."""
        order = await self.order(job_id)
        opened = (await self.get(f"appwrappers/{job_id}"))["status"]["attempts"][-1]["opened_at"]
        start = datetime.fromisoformat(opened)
        await self.report(order, "ended", started_at=start, ended_at=start + timedelta(hours=1), outcome="succeeded")
        return (await self.record_once(lambda record: record["receipt"], job_id))["receipt"]


@pytest.fixture(scope="session")
def carbon_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("carbon")
    for name, lines in FILES.items():
        (folder / name).write_text("\n".join(lines))
        os.utime(folder / name, (HOURS[-1].timestamp(),) * 2)
    return [folder / name for name in FILES]


@pytest.fixture(scope="session")
def solver():
    """One worker for all tests, since it takes seconds to start."""
    with closing(Solver(on_restart=lambda: None)) as shared:
        yield shared


@pytest.fixture
async def fleet(tmp_path, carbon_files, solver):
    async with started_fleet(tmp_path, carbon_files, solver) as started:
        yield started


class Cuttable:
    """The hub's end of the bus, on which the engine can be put out of reach."""

    def __init__(self, bus):
        self._bus, self.is_cut, self.calls = bus, False, []

    def __getattr__(self, name):
        return getattr(self._bus, name)

    async def call(self, question, **options):
        self.calls.append(question)
        if self.is_cut and question.topic.startswith("engine."):
            raise Unavailable("The engine is down.")
        return await self._bus.call(question, **options)


@asynccontextmanager
async def started_fleet(tmp_path, carbon_files, solver, **hub_settings):
    usual = {"token": TOKEN, "data_dir": tmp_path, "amqp_url": None, "redis_url": None, "database_url": None}
    fleet = Fleet(HubSettings(**usual | hub_settings))
    spare_the_migrations(fleet.settings)
    engine = EngineSettings(**dict.fromkeys(UNSET) | offline_settings() | usual, carbon=carbon_files)
    engine = engine.model_copy(update={"network_g_per_gb": ROUTES})
    async with AsyncExitStack() as stack:
        # Each has a bus of its own, or a stopping hub would take the engine down, and start jobs as if it were lost.
        broker = MemoryBroker()
        fleet.bus, engines = (PatientBus(MemoryTransport(broker)) for _ in range(2))
        for bus in (engines, fleet.bus):
            stack.push_async_callback(bus.stop_consuming)
        fleet.line, fleet.cache = Cuttable(fleet.bus), await stack.enter_async_context(open_cache(None))
        links = Links(engines, fleet.cache, lambda: fleet.now)
        await stack.enter_async_context(engine_bootstrap.running(engine, links, solver))
        app = await stack.enter_async_context(hub_bootstrap.running(fleet.settings, replace(links, bus=fleet.line)))
        fleet.http = await stack.enter_async_context(client_of(app))
        fleet.http.headers["Authorization"] = f"Bearer {TOKEN}"
        yield fleet
