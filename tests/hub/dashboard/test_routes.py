# ruff: noqa: F811
from datetime import timedelta

import numpy as np
import pytest

from lowtide.messages.traffic import ReadTraffic
from lowtide.store.database import open_database
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.settings import EngineSettings
from lowtide_decision_engine.traffic.store import history
from lowtide_hub.dashboard.landscape import intensity_at, landscape
from rigs.waiting import eventually
from tests.compatibility.site import tables_are_ready
from tests.engine.engines import engine
from tests.engine.traffic.routed import SHOP, IdleSolver, config
from tests.hub.conftest import TOKEN, hub, hub_settings, on_sqlite  # noqa: F401
from tests.hub.makers import NOON, after


@on_sqlite
async def test_the_page_and_its_assets_carry_a_strict_policy(hub):
    for path in ("/", "/assets/app.js", "/assets/index.html"):
        policy = (await hub.http.get(path)).raise_for_status().headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


async def test_a_job_that_is_being_cancelled_is_drawn_once(hub):
    await hub.submit()
    await hub.report(await hub.order(), "running", started_at=NOON)
    await hub.record_once(lambda record: record["status"]["phase"] == "Running")
    await hub.call("DELETE", "appwrappers/a")
    [lane] = (await hub.get("fleet"))["clusters"]
    assert ([bar["job_id"] for bar in lane["jobs"]], lane["used"]["cpu"]) == (["a"], 4)


@pytest.mark.parametrize(
    ("hourly", "drawn"),
    [
        (None, [None] * 6),
        ([100, 300, 200], [None, 100, 300, 200, None, None]),
        ([100, np.nan, 300, 200, 50], [None, 100, None, 300, 200, 50]),
    ],
)
def test_what_the_engine_filled_in_is_not_drawn(hourly, drawn):
    curve = Curve("file", NOON, timedelta(hours=1), np.array(hourly, float)) if hourly else Curve.unknown()
    series = curve.series("GB", after(-60), after(300), now=NOON, most_values=99)
    assert list(landscape(series).values) == drawn
    assert [intensity_at(series, after(minutes)) for minutes in (-30, 30, 999)] == [None, drawn[1], None]


async def test_a_retired_service_is_not_shown_and_its_history_ages_out(hub_settings):
    given, now = {"data_dir": hub_settings.data_dir, "database_url": hub_settings.database_url}, NOON
    async with engine(clock=lambda: now, solver=IdleSolver(), **given) as (links, http):

        async def told():
            services = (await links.bus.call(ReadTraffic(since=NOON), seconds=10)).services
            return [each.name for each in services if each.history]

        await tables_are_ready(http)
        await http.put(f"/config/{SHOP}", json=config())
        assert await eventually(told) == [SHOP]
        (await http.delete(f"/config/{SHOP}")).raise_for_status()
        async with open_database(EngineSettings(**given), "engine") as database:

            async def kept():
                async with database.read() as connection:
                    return await history.since(connection, SHOP, NOON, timedelta(minutes=1))

            assert await kept()
            now += timedelta(days=8)
            await http.put("/config/shop/other", json=config())
            assert await eventually(told) == ["shop/other"]
            assert not await kept()
