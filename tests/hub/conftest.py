"""A real hub on each store, with a clock that the test moves and hand-written neighbours on its bus."""

from contextlib import AsyncExitStack, asynccontextmanager

import httpx
import pytest

from lowtide.bus.memory import MemoryBroker, MemoryTransport
from lowtide.cache.connect import open_cache
from lowtide.carbon import Series
from lowtide.errors import Unavailable
from lowtide.messages.carbon import CarbonRead, ReadCarbon
from lowtide.messages.planning import (
    ImprovePlan,
    MovesPriced,
    Place,
    PlanImproved,
    PlanUpdated,
    PriceMoves,
    Proposal,
    QuoteJob,
    UpdatePlan,
)
from lowtide.messages.runs import ClusterState, ListOrders, RunObserved
from lowtide.service.links import Links
from lowtide_hub.bootstrap import running
from lowtide_hub.settings import HubSettings
from rigs.waiting import eventually
from tests.hub.makers import NOON, cluster_body
from tests.hub.new_stores import spare_the_migrations
from tests.hub.patience import PatientBus, lengthen_time_limits

TOKEN = "a-test-token"

on_sqlite = pytest.mark.parametrize("hub_settings", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("hub_settings", ["postgresql"], indirect=True)


def refused(reply):
    """The rule and field of each fault."""
    assert reply.status_code == 422, reply.text
    return [(fault["rule"], fault["field"]) for fault in reply.json()["errors"]]


class FakeEngine:
    """Plans every job for its first cluster at `start`, and knows one intensity."""

    def __init__(self):
        self.start, self.intensity, self.basis, self.is_up = None, 100.0, "actual", True
        self.filled, self.requests, self.reason = (), [], "It is clean then"
        self.jobs, self.offers, self._told = {}, {}, {}

    def _propose(self, job, now):
        if not self.is_up:
            raise Unavailable("The engine is down.")
        start = self.start if self.start and job.deadline and not job.hurried else now
        place = Place(cluster=job.clusters[0], start=max(start, now))
        return Proposal(job_id=job.job_id, place=place, estimated_co2_g=12, reason=self.reason)

    async def plan(self, request):
        if not self.is_up:
            raise Unavailable("The engine is down.")
        self.requests.append(request)
        if not request.cursor:
            self.jobs, self.offers = {}, {}
        self.offers |= {offer.site.cluster: offer for offer in request.offers}
        self.jobs = {key: job for key, job in self.jobs.items() if key not in request.gone}
        self.jobs |= {job.job_id: job for job in request.jobs}
        before, self._told = self._told, {key: self._propose(job, request.now) for key, job in self.jobs.items()}
        named = {job.job_id for job in request.jobs}
        news = [each for key, each in self._told.items() if key in named or each != before.get(key)]
        return PlanUpdated(cursor="next", proposals=news)

    async def improve(self, request):
        if not self.is_up:
            raise Unavailable("The engine is down.")
        return PlanImproved()

    async def quote(self, request):
        self.requests.append(request)
        return self._propose(request.job, request.now)

    async def price_moves(self, request):
        return MovesPriced(co2_g=[100] * len(request.moves))

    async def read(self, request):
        if not self.is_up:
            raise Unavailable("The engine is down.")
        known = {"step_seconds": 1e6, "values": [self.intensity], "basis": self.basis, "source": "test"}
        series = [Series(zone=span.zone, start=span.start, filled=self.filled, **known) for span in request.spans]
        return CarbonRead(series=series)


class Hub:
    def __init__(self, settings):
        self.settings, self.now, self.engine = settings, NOON, FakeEngine()
        self.restored_at = 0

    @asynccontextmanager
    async def started(self):
        spare_the_migrations(self.settings)
        async with AsyncExitStack() as stack:
            # The engine has a bus of its own, or a stopping hub would take it down, and start jobs as if it were lost.
            broker = MemoryBroker()
            self.bus, engines = (PatientBus(MemoryTransport(broker)) for _ in range(2))
            for bus in (engines, self.bus):
                stack.push_async_callback(bus.stop_consuming)
            await engines.serve(UpdatePlan, self.engine.plan)
            await engines.serve(ImprovePlan, self.engine.improve)
            await engines.serve(QuoteJob, self.engine.quote)
            await engines.serve(PriceMoves, self.engine.price_moves)
            await engines.serve(ReadCarbon, self.engine.read)
            cache = await stack.enter_async_context(open_cache(None))
            self.app = app = await stack.enter_async_context(
                running(self.settings, Links(self.bus, cache, lambda: self.now))
            )
            self.http = await stack.enter_async_context(
                httpx.AsyncClient(
                    transport=httpx.ASGITransport(app),
                    base_url="http://hub",
                    headers={"Authorization": f"Bearer {TOKEN}"},
                )
            )
            yield self

    async def get(self, path, **query):
        return (await self.http.get(f"/hub/{path}", params=query)).raise_for_status().json()

    async def submit(self, job_id="a", **fields):
        return await self.http.post("/hub/appwrappers", json={"job_id": job_id, "cpu": 4, "mem_gb": 8, **fields})

    async def call(self, method, path, body=None, token=TOKEN):
        return await self.http.request(method, f"/hub/{path}", json=body, headers={"Authorization": f"Bearer {token}"})

    async def add(self, kind, name, **fields):
        return (await self.call("POST", kind, {"name": name, **fields})).raise_for_status().json()

    async def add_team(self, name="red", **fields):
        return (await self.add("teams", name, **fields))["token"]

    async def submit_as(self, token, job_id="a", **fields):
        return await self.call("POST", "appwrappers", {"job_id": job_id, "cpu": 4, "mem_gb": 8, **fields}, token)

    async def record_once(self, condition, job_id="a"):
        async def matching():
            record = await self.get(f"appwrappers/{job_id}")
            return record if condition(record) else None

        return await eventually(matching)

    async def catch_up(self):
        """Return once the cycle has taken in all that is stored, and has told the engine if that is up."""
        await self.call("POST", "schedule")

    async def orders(self, holding=()):
        return await self.orders_for(("gb", "de"), holding)

    async def orders_for(self, contexts, holding=(), counters=None):
        """As a dispatcher that has looked at each cluster, and has heard of any restore."""
        names = [each["name"] for each in (await self.get("clusters"))["clusters"]]
        state = ClusterState(counters=counters or {}, holding=holding, restored_at=self.restored_at)
        question = ListOrders(
            dispatcher="one", allow_local=True, contexts=contexts, holding=holding, clusters=dict.fromkeys(names, state)
        )
        orders = await self.bus.call(question, seconds=10)
        self.restored_at = orders.restored_at
        return orders

    async def order(self, job_id="a", attempt=1):
        async def found():
            orders = (order for each in (await self.orders()).assignments for order in each.orders)
            return next((o for o in orders if (o.run.job_id, o.run.attempt) == (job_id, attempt)), None)

        return await eventually(found)

    async def report(self, order, progress, **fields):
        await self.bus.publish(RunObserved(run=order.run, progress=progress, **fields))


@pytest.fixture(autouse=True)
def _patient_hubs(monkeypatch):
    lengthen_time_limits(monkeypatch)


@pytest.fixture(params=["sqlite", "postgresql"])
def hub_settings(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    return HubSettings(data_dir=tmp_path, database_url=url, amqp_url=None, redis_url=None, token=TOKEN, slot_seconds=1)


@pytest.fixture
async def hub(hub_settings):
    async with Hub(hub_settings).started() as started:
        (await started.http.post("/hub/clusters", json=cluster_body("gb"))).raise_for_status()
        yield started
