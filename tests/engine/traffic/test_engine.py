import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

import pytest
from prometheus_client import CollectorRegistry

from lowtide.messages.traffic import RequestsServed, SchedulePublished, Weights, schedule_key
from lowtide.store.database import open_database
from lowtide_decision_engine.settings import EngineSettings
from rigs.ports import LOOPBACK, free_port
from rigs.waiting import eventually
from tests.engine.engines import engine, has_metric
from tests.engine.snapshots import NOON
from tests.engine.traffic.routed import SHOP, IdleSolver, config, schedule_of, served

CHEAPEST = {"flavourWeights": {"precision-30": 100}}


class Site:
    """Engines that share a database and a clock."""

    def __init__(self, folder, database_url=None):
        self.now = NOON
        carbon = folder / "carbon.csv"
        rows = (f"{(NOON + timedelta(hours=hour)).isoformat()},{300 + hour % 5}\n" for hour in range(-30, 60))
        carbon.write_text("datetime,GB\n" + "".join(rows))
        self.settings = {"carbon": carbon, "data_dir": folder, "database_url": database_url}

    @asynccontextmanager
    async def engine(self, **given):
        async with engine(clock=lambda: self.now, solver=IdleSolver(), **self.settings | given) as running:
            yield running

    def report(self, boot, by_precision, wait=0):
        return RequestsServed(
            service=SHOP, boot=boot, by_precision=by_precision, longest_wait_seconds=wait, at=self.now
        )


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture(params=["sqlite", "postgresql"])
def any_site(request, tmp_path):
    return Site(tmp_path, request.getfixturevalue("postgres_url") if request.param == "postgresql" else None)


async def deliver(links, http, *reports):
    """Returns when each has been handled."""
    links.bus.register_metrics(registry := CollectorRegistry())
    labels = {"queue": "engine.requests-served", "verdict": "handled"}
    handled = partial(registry.get_sample_value, "lowtide_bus_events_total", labels)
    before = handled()
    for report in reports:
        await links.bus.publish(report)
    await eventually(lambda: handled() == before + len(reports))
    return await schedule_of(http)


async def test_a_new_config_is_scheduled_published_cached_and_measured_at_once(site):
    async with site.engine(evaluate_seconds=3600) as (links, http):
        heard = asyncio.Queue()
        await links.bus.subscribe("test", [SchedulePublished], heard.put)
        assert (await http.get(f"/schedule/{SHOP}")).status_code == 404
        put = await http.put(f"/config/{SHOP}", json=config(targetError="0.2"))
        assert (put.status_code, put.json()["warnings"]) == (202, [])

        schedule, event = await schedule_of(http), await asyncio.wait_for(heard.get(), 30)
        assert sum(schedule["flavourWeights"].values()) == 100
        assert {f"precision-{key}": each for key, each in event.weights.by_precision.items()} == schedule[
            "flavourWeights"
        ]
        assert await eventually(lambda: links.cache.get(schedule_key(SHOP), Weights)) == event.weights
        assert (await http.get(f"/config/{SHOP}")).json()["scheduler"]["targetError"] == 0.2
        assert (await http.get("/services")).json() == {"services": [SHOP]}
        assert (await http.get("/openapi.json")).status_code == 200
        for line in (
            f'scheduler_credit_balance{{routed_service="{SHOP}"}} 0.0',
            f'scheduler_processing_throttle{{routed_service="{SHOP}"}} 0.25',
            f'scheduler_effective_replica_ceiling{{component="target",routed_service="{SHOP}"}} 5.0',
            f'scheduler_forecast_intensity{{horizon="now",routed_service="{SHOP}"}} 300.0',
            f'schedule_flavour_weight{{flavour="precision-30",routed_service="{SHOP}"}}',
        ):
            assert await has_metric(http, line), line


async def test_bad_input_is_refused_with_its_field_and_an_unknown_zone_is_warned_of(site):
    async with site.engine(max_body_bytes=2000) as (_, http):
        refused = await http.put(f"/config/{SHOP}", json=config(polcy="p100"))
        assert (refused.status_code, refused.json()["errors"][0]["field"]) == (422, "scheduler.polcy")
        assert (await http.put("/config/shop/a.b", json=config())).status_code == 422
        assert (await http.put(f"/config/{SHOP}", content=b" " * 2001)).status_code == 413
        assert (await http.post(f"/schedule/{SHOP}/manual", json=CHEAPEST)).status_code == 404

        assert "'XX'" in (await http.put(f"/config/{SHOP}", json=config(carbonTarget="XX"))).json()["warnings"][0]
        assert (await schedule_of(http))["processing"]["throttle"] == 1
        for weights in ({"precision-70": 100}, {"precision-30": 0}, {"precision-30": -1}):
            assert (await http.post(f"/schedule/{SHOP}/manual", json={"flavourWeights": weights})).status_code == 422

        del http.headers["Authorization"]
        answers = [await http.get(path) for path in ("/services", f"/config/{SHOP}", f"/schedule/{SHOP}")]
        answers += [await http.put(f"/config/{SHOP}"), await http.post(f"/schedule/{SHOP}/manual")]
        assert {each.status_code for each in answers} == {401}


async def test_debt_is_charged_once_through_repeats_a_restart_and_a_new_config(any_site):
    early, late = any_site.report("a", {30: 10}), any_site.report("a", {30: 60, 100: 20})
    async with any_site.engine() as (links, http):
        await http.put(f"/config/{SHOP}", json=config())
        await deliver(links, http, late, early, late, any_site.report("b", {50: 20}))
    async with any_site.engine() as (links, http):
        await eventually(lambda: links.cache.get(schedule_key(SHOP), Weights))
        await deliver(links, http, early, late)
        await http.put(f"/config/{SHOP}", json=config(policy="p100", creditWindow=1))
        schedule = await schedule_of(http)
        assert schedule["served"] == {"requests": 100, "meanPrecision": pytest.approx(0.48)}
        assert schedule["credits"]["balance"] == pytest.approx(-37 * 0.33 / (0.15 * 100))


async def test_two_engines_charge_each_request_once(any_site):
    async with any_site.engine() as one, any_site.engine() as other:
        await one[1].put(f"/config/{SHOP}", json=config())
        reports = [any_site.report(boot, {100: total}) for boot in "ab" for total in range(1, 6)]
        await asyncio.gather(deliver(*one, *reports), deliver(*other, *reversed(reports)))
        await other[1].put(f"/config/{SHOP}", json=config())
        assert await served(one[1]) == 10


async def test_a_boot_is_remembered_for_a_month_of_silence(site):
    async with site.engine() as (links, http):
        await http.put(f"/config/{SHOP}", json=config())
        await deliver(links, http, first := site.report("a", {100: 7}))
        for days, boot, total in ((29, "b", 7), (31, "c", 14)):
            site.now += timedelta(days=days)
            await deliver(links, http, site.report(boot, {}))
            await deliver(links, http, first)
            await http.put(f"/config/{SHOP}", json=config())
            assert await served(http) == total


async def test_the_floor_cuts_an_override_short_as_soon_as_the_credit_runs_out(site):
    async with site.engine(evaluate_seconds=100) as (links, http):
        await http.put(f"/config/{SHOP}", json=config(creditWindow=300, validFor=3600))
        assert (await http.post(f"/schedule/{SHOP}/manual", json=CHEAPEST)).status_code == 202
        assert (await deliver(links, http, site.report("a", {30: 1})))["avgPrecision"] == 0.3
        site.now += timedelta(seconds=600)
        schedule = await deliver(links, http, site.report("a", {30: 1000}))
        assert schedule["credits"]["balance"] < -1
        assert (schedule["policy"]["name"], schedule["diagnostics"]["heldByFloor"]) == ("manual", True)
        assert 0.85 <= schedule["avgPrecision"] < 0.86


async def test_an_override_ends_on_time_between_the_timers_turns(site):
    async with site.engine(evaluate_seconds=3600) as (_, http):
        await http.put(f"/config/{SHOP}", json=config(policy="p100", validFor=1))
        await http.post(f"/schedule/{SHOP}/manual", json=CHEAPEST)
        assert (await schedule_of(http))["policy"]["name"] == "manual"
        site.now += timedelta(seconds=1)

        async def has_ended():
            return (await schedule_of(http))["avgPrecision"] == 1

        await eventually(has_ended)


async def test_long_waits_lift_the_throttle_for_five_minutes(site):
    async with site.engine(evaluate_seconds=3600) as (links, http):
        await http.put(f"/config/{SHOP}", json=config())
        assert (await deliver(links, http, site.report("a", {}, wait=4.9)))["processing"]["throttle"] == 0.25
        slow = site.report("a", {}, wait=5)
        assert (await deliver(links, http, slow))["processing"]["ceilings"] == {"target": 20}
        for seconds, is_lifted in ((299, True), (1, False)):
            site.now += timedelta(seconds=seconds)
            await deliver(links, http, slow)
            await http.put(f"/config/{SHOP}", json=config())
            assert ((await schedule_of(http))["processing"]["throttle"] == 1) == is_lifted


async def test_an_unreadable_service_does_not_hold_up_the_rest(site):
    async with site.engine() as (_, http):
        for name in ("a/broken", SHOP):
            await http.put(f"/config/{name}", json=config())
    async with open_database(EngineSettings(**site.settings), "engine") as database, database.write() as connection:
        await connection.exec_driver_sql("UPDATE routed_services SET state = '{}' WHERE name = 'a/broken'")
    async with site.engine(evaluate_seconds=0.1) as (links, http):
        await deliver(links, http, site.report("a", {100: 3}))
        assert await eventually(lambda: served(http)) == 3


@pytest.mark.usefixtures("short_limits")
async def test_with_carbon_files_the_engine_runs_without_its_database(site):
    async with site.engine(database_url=f"postgresql://nobody@{LOOPBACK}:{free_port()}/none") as (_, http):
        assert [(await http.get(path)).status_code for path in ("/readyz", "/forecast/GB")] == [503, 200]
        assert (await http.put(f"/config/{SHOP}", json=config())).status_code == 503


async def test_a_deleted_config_leaves_only_its_debt(any_site):
    async with any_site.engine(evaluate_seconds=3600) as (links, http):

        async def names(**query):
            return (await http.get("/services", params=query)).json()["services"]

        await http.put(f"/config/{SHOP}", json=config(), params={"owner": "ours"})
        await http.put("/config/shop/other", json=config())
        assert (await names(owner="ours"), await names(owner="theirs")) == ([SHOP], [])
        await deliver(links, http, any_site.report("a", {30: 1000}))
        await http.put(f"/config/{SHOP}", json=config())
        debt = (await schedule_of(http))["credits"]["balance"]
        assert debt < 0

        assert [(await http.delete(f"/config/{SHOP}")).status_code for _ in range(2)] == [204, 404]
        assert [(await http.get(f"/{what}/{SHOP}")).status_code for what in ("config", "schedule")] == [404, 404]
        assert (await names(), await names(owner="ours")) == (["shop/other"], [])
        assert f'routed_service="{SHOP}"' not in (await http.get("/metrics")).text

        any_site.now += timedelta(days=20)
        await http.put(f"/config/{SHOP}", json=config())
        assert (await schedule_of(http))["credits"]["balance"] == debt
