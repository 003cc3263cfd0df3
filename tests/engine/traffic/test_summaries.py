# ruff: noqa: F811
"""What the dashboard is told of a routed service. Each config that is put makes a schedule at the test's time."""

from datetime import timedelta

from lowtide.messages.traffic import ReadTraffic, RequestsServed, TrafficPoint
from lowtide.store.database import open_database
from lowtide_decision_engine.settings import EngineSettings
from lowtide_decision_engine.traffic.store import history, traffic_history
from rigs.waiting import eventually
from tests.engine.engines import engine
from tests.engine.traffic.routed import SHOP, IdleSolver, config
from tests.hub.conftest import hub_settings, on_sqlite  # noqa: F401
from tests.hub.makers import NOON, after


def kept_in(hub_settings):
    return {"data_dir": hub_settings.data_dir, "database_url": hub_settings.database_url}


@on_sqlite
async def test_a_period_counts_its_own_requests_and_downtime_is_a_gap(hub_settings):
    now = NOON
    async with engine(clock=lambda: now, solver=IdleSolver(), **kept_in(hub_settings)) as (links, http):

        async def since(minute):
            return (await links.bus.call(ReadTraffic(since=after(minute)), seconds=30)).services[0]

        async def serve(totals):
            (await http.put(f"/config/{SHOP}", json=config())).raise_for_status()
            await links.bus.publish(RequestsServed(service=SHOP, boot="one", by_precision=totals, at=now))

            async def is_charged():
                return (await since(0)).requests == sum(totals.values())

            await eventually(is_charged)

        await serve({100: 90})
        now = after(60)
        await serve({100: 95, 50: 5})
        lately, whole = await since(50), await since(0)
        assert (lately.requests, lately.mean_precision) == (10, 0.75)
        assert (lately.counted_since, whole.counted_since) == (now, NOON)
        assert whole.history[0].at < whole.history[0].until < after(1)
        assert whole.history[-1].until is None


async def test_thinning_keeps_both_ends_of_a_gap_and_makes_none(hub_settings):
    minutes = [*range(201), *range(303, 500)]
    point = {"weights": {100: 100}, "precision": 1, "balance": 0, "throttle": 1, "intensity": 100}
    async with (
        engine(solver=IdleSolver(), **kept_in(hub_settings)) as (_, http),
        open_database(EngineSettings(**kept_in(hub_settings)), "engine") as database,
    ):
        (await http.put(f"/config/{SHOP}", json=config())).raise_for_status()  # so that its tables are there
        async with database.write() as connection:
            rows = [{"service": "a/b", "at": after(at), "point": TrafficPoint(at=after(at), **point)} for at in minutes]
            await connection.execute(traffic_history.insert(), rows)
            points = await history.since(connection, "a/b", NOON, timedelta(seconds=90))
    assert len(points) <= history.MOST_POINTS
    assert {NOON, after(200), after(303), after(499)} <= {each.at for each in points}
    assert [each.at for each in points if each.until] == [after(200)]
