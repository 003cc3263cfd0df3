"""The engine against loopback carbon services, on a clock that the test moves."""

import asyncio
import re
from contextlib import closing
from datetime import timedelta

import pytest

from lowtide.carbon import Series, forecast_key
from lowtide.errors import Refusal
from lowtide.messages.carbon import CheckZone, ForecastChanged, ReadCarbon, Span
from lowtide.messages.planning import QuoteJob
from lowtide_decision_engine.carbon.live.reports import Round
from lowtide_decision_engine.placement.solver.process import Solver
from lowtide_hub.bootstrap import running as running_hub
from lowtide_hub.settings import HubSettings
from rigs.carbon_services import carbon_services
from rigs.ports import LOOPBACK, free_port
from rigs.waiting import block_on, eventually
from tests.engine.engines import client_of, engine, has_metric
from tests.engine.snapshots import NOON, at, job, offer, update

BOTH = {"GB": ["neso", "electricity-maps"]}
NESO_ALONE = {"GB": ["neso"]}


class FleetSnapshot:
    def __init__(self, solver):
        self.solver = solver
        self.now = at(1)

    def clock(self):
        return self.now

    def skip(self, **length):
        self.now += timedelta(**length)

    def engine(self, sources=NESO_ALONE, **given):
        settings = self.services.settings | {"carbon_sources": sources} | given
        return engine(clock=self.clock, solver=self.solver, **settings)

    async def reason(self, links, *zones):
        offers = tuple(offer(name, zone=zone) for name, zone in zip("abc", zones, strict=False))
        return (await links.bus.call(QuoteJob(now=self.now, offers=offers, job=job()), seconds=30)).reason


@pytest.fixture(scope="module")
def solver():
    """One for all these engines, since starting it takes longer than most of the tests."""
    with closing(Solver(on_restart=lambda: None)) as shared:
        block_on(shared.keep_alive())
        yield shared


@pytest.fixture
def world(solver):
    world = FleetSnapshot(solver)
    with carbon_services(clock=world.clock) as world.services:
        world.neso, world.maps = world.services.neso, world.services.electricity_maps
        yield world


async def forecast(http, zone="GB", **query):
    return (await http.get(f"/forecast/{zone}", params=query)).raise_for_status().json()


async def forecast_once(http, **wanted):
    async def matching():
        answer = await forecast(http)
        return answer if wanted.items() <= answer.items() else None

    return await eventually(matching)


async def read(links, start, end, zone="GB"):
    return (await links.bus.call(ReadCarbon(spans=(Span(zone=zone, start=start, end=end),)), seconds=30)).series[0]


async def test_gb_comes_from_neso_with_its_kind_its_past_and_our_forecast_beyond(world):
    async with world.engine({}) as (links, http):
        answer = await forecast(http, "national", hours=96)
        past = await read(links, at(-13 * 24 * 60), NOON)
        assert (await forecast(http, "region:13"))["source"] == "neso"
    assert (answer["source"], answer["unit"], answer["fallback"]) == ("neso", "g/kWh", None)
    assert answer["kind"] == {"signal": "average", "scope": "direct"}
    assert "Lowtide's own forecast" in answer["note"]
    values = [point["value"] for point in answer["zones"]["national"]]
    assert (values[0], values[24], values[3 * 48]) == (100, 300, pytest.approx(100, abs=30))
    assert (past.basis, past.source, past.kind.scope) == ("actual", "neso", "direct")
    assert world.maps.count() == 0


async def test_bad_data_gives_way_to_the_next_source_and_everyone_is_told(world):
    causes = {"500": "server", "nulls": "empty", "negatives": "empty", "all-zeros": "zeros", "stale": "(stale|empty)"}
    zones = {f"region:{number}": fault for number, fault in enumerate(causes, start=1)}
    world.maps.intensity = lambda *_: 444
    async with world.engine(dict.fromkeys(zones, ("neso", "electricity-maps:GB"))) as (links, http):
        for zone, fault in zones.items():
            world.neso.fault = fault
            answer, reason = await forecast(http, zone), await world.reason(links, zone)
            assert (answer["source"], answer["fallback"]) == ("electricity-maps:GB", "next-source")
            assert answer["warnings"][0].startswith("neso: ")
            assert re.search(f"444 g/kWh .from electricity-maps:GB, since neso failed: {causes[fault]}", reason)
            assert await has_metric(http, f'lowtide_carbon_fallback{{to="next-source",zone="{zone}"}} 1.0')


async def test_with_every_source_down_the_last_answer_serves_then_our_forecast_then_coal(world):
    async with world.engine() as (links, http):
        await forecast(http)
        world.neso.fault = "500"
        world.skip(minutes=6)
        await forecast_once(http, fallback="last-answer", age_seconds=360)
        world.skip(hours=12)
        answer = await forecast_once(http, fallback="own-forecast")
        assert answer["zones"]["GB"][0]["value"] == pytest.approx(300, abs=30)
        assert "neso failed: server; 100% Lowtide's own forecast" in await world.reason(links, "GB")
        world.skip(days=20)
        assert (await forecast_once(http, fallback="unknown"))["zones"]["GB"][0]["value"] == 1000

        async def has_asked():
            """A round that failed after the next skip would pause the source until a time that never comes."""
            return (await links.cache.get("carbon:round:GB:neso", Round)).report.at == world.now

        await eventually(has_asked)
        world.neso.fault = None
        world.skip(hours=1)
        await forecast_once(http, fallback=None)
        assert (await read(links, NOON, world.now - timedelta(hours=1))).basis == "actual"


async def test_histories_of_two_sources_are_never_spliced(world):
    world.maps.intensity, world.maps.fault = lambda *_: 444, "no-history"
    async with world.engine(BOTH) as (links, http):
        await forecast(http)
        world.neso.fault = "500"
        world.skip(minutes=6)
        await forecast_once(http, source="electricity-maps")
        past = await read(links, at(-600), at(-60))
    assert (set(past.values), past.basis) == ({444}, "forecast")


async def test_days_at_zero_are_believed_while_the_mix_bears_them_out(world):
    world.neso.intensity = lambda _, moment: 191 if moment < at(-24 * 60) else 0
    async with world.engine() as (links, http):
        for _ in range(2):  # the second fetch goes back only a few hours, and so holds nothing but zeros
            await eventually(lambda: is_fresh(http, "region:1"))
            past, ahead = await read(links, at(-600), NOON, "region:1"), await read(links, NOON, at(600), "region:1")
            assert (set(past.values + ahead.values), past.basis, past.filled + ahead.filled) == ({0}, "actual", ())
            world.skip(minutes=6)


async def is_fresh(http, zone):
    answer = await forecast(http, zone)
    return (answer["age_seconds"], answer["fallback"]) == (0, None)


async def test_zeros_that_the_mix_belies_are_turned_down(world):
    async with world.engine() as (links, http):
        await links.bus.call(CheckZone(zone="region:1"), seconds=30)
        world.neso.fault = "all-zeros"
        world.skip(minutes=6)
        await eventually(lambda: has_metric(http, 'lowtide_carbon_fallback{to="last-answer",zone="region:1"} 1.0'))
        assert min(point["value"] for point in (await forecast(http, "region:1"))["zones"]["region:1"]) >= 100


async def test_zeros_that_end_a_forecast_are_replaced_and_marked_as_filled(world):
    world.maps.intensity = lambda _, moment: 200 if moment < at(600) else 0
    async with world.engine() as (links, _):
        series = await read(links, at(480), at(720), "DE")
    assert (series.values, series.filled) == ((200,) * 4, ((2, 4),))


async def test_a_sandbox_key_gives_synthetic_values_that_never_join_the_real_history(world):
    world.maps.fault, world.maps.intensity = "sandbox", lambda *_: 5
    async with world.engine({"GB": ["electricity-maps"]}) as (links, http):
        assert "made up" in (await forecast_once(http, synthetic=True))["warnings"][0]
        assert (await read(links, at(-3000), NOON)).synthetic
        assert "(synthetic)" in await world.reason(links, "GB")
        await links.bus.call(CheckZone(zone="GB"), seconds=30)
        assert (await eventually(lambda: links.cache.get(forecast_key("GB"), Series))).synthetic
        world.maps.fault, world.maps.intensity = "no-past-range", lambda *_: 300
        world.skip(minutes=6)
        await forecast_once(http, synthetic=False)
        assert 5 not in (await read(links, at(-3000), NOON)).values


async def test_a_frozen_forecast_is_caught_although_its_stamp_moves(world):
    async with world.engine({"GB": ["electricity-maps", "neso"]}) as (_, http):
        await forecast(http)
        world.skip(hours=4)
        await forecast_once(http, source="electricity-maps", age_seconds=0)
        world.maps.fault, world.maps.frozen_at = "frozen", world.now
        asked = world.maps.count("forecast")
        world.skip(hours=2)
        await eventually(lambda: world.maps.count("forecast") > asked)
        await forecast_once(http, source="electricity-maps", age_seconds=7200)
        world.skip(hours=2)
        assert "its values date from" in (await forecast_once(http, source="neso"))["warnings"][0]
        world.maps.fault = None
        world.skip(minutes=6)
        await forecast_once(http, source="electricity-maps", fallback=None)


async def test_a_zone_has_the_kind_of_its_source_before_that_answers(world):
    world.services.watttime.fault = "500"
    async with world.engine({"CAL": ["watttime:CAISO_NORTH"]}) as (links, _):
        await links.bus.call(CheckZone(zone="CAL"), seconds=30)
        cached = await eventually(lambda: links.cache.get(forecast_key("CAL"), Series))
        assert {(await read(links, NOON, at(60), "CAL")).kind.signal, cached.kind.signal} == {"marginal"}


@pytest.mark.usefixtures("short_limits")
async def test_a_silent_service_holds_up_neither_quotes_nor_other_zones(world):
    world.neso.fault = "hang"
    async with world.engine(carbon_timeout_seconds=300) as (links, http):
        assert "1000 g/kWh (filled in: no source has answered yet)" in await world.reason(links, "GB")
        await eventually(lambda: is_fresh(http, "DE"))
        assert (await forecast(http, "DE"))["source"] == "electricity-maps"
        world.neso.fault = None


async def test_only_a_real_change_is_announced(world):
    async with world.engine() as (links, http):
        heard = asyncio.Queue()
        await links.bus.subscribe("test", [ForecastChanged], heard.put)
        await forecast(http)
        assert (await asyncio.wait_for(heard.get(), 30)).zones == ("GB",)
        world.skip(minutes=6)
        await forecast_once(http, age_seconds=0)
        await forecast(http, "DE")
        assert (await asyncio.wait_for(heard.get(), 30)).zones == ("DE",)


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
async def test_zones_and_their_history_outlive_a_restart(world, store, tmp_path, request):
    kept = {
        "data_dir": tmp_path,
        "database_url": request.getfixturevalue("postgres_url") if store != "sqlite" else None,
    }
    async with world.engine(**kept) as (_, http):
        await forecast(http)
    world.neso.fault = "500"
    world.skip(hours=5)
    async with world.engine(**kept) as (links, http):
        await eventually(lambda: has_metric(http, 'lowtide_carbon_fetches_total{outcome="server",service="neso"} 1.0'))
        assert (await forecast(http))["fallback"] == "own-forecast"
        assert (await read(links, at(-600), NOON)).basis == "actual"


async def test_two_engines_make_one_fetch_a_period_and_both_honour_retry_after(world, redis_url, postgres_url):
    shared = {"redis_url": redis_url, "database_url": postgres_url}
    async with world.engine(**shared) as (_, one), world.engine(**shared) as (_, other):

        async def both(**wanted):
            return await asyncio.gather(forecast_once(one, **wanted), forecast_once(other, **wanted))

        first, second = await both(source="neso")
        assert (first, world.neso.count("fw48h")) == (second, 1)
        world.skip(minutes=6)
        await both(age_seconds=0)
        assert world.neso.count("fw48h") == 2

        world.neso.fault, world.neso.retry_after = "429", 3600
        world.skip(minutes=6)
        await both(fallback="last-answer")
        asked, world.neso.fault = world.neso.count(), None
        world.skip(minutes=50)
        for http, region in ((one, "region:1"), (other, "region:2")):
            assert "neso failed: rate-limit" in (await forecast(http, region))["note"]
        assert world.neso.count() == asked
        world.skip(minutes=11)
        await both(fallback=None)


async def test_without_redis_an_engine_keeps_its_own_period(world):
    async with world.engine(redis_url=f"redis://{LOOPBACK}:{free_port()}") as (_, http):
        await forecast(http)
        world.skip(minutes=4)
        await forecast(http, "DE")
        assert ((await forecast(http))["age_seconds"], world.neso.count("fw48h")) == (240, 1)
        world.skip(minutes=2)
        await forecast_once(http, age_seconds=0)
        assert world.neso.count("fw48h") == 2


async def test_without_its_database_an_engine_still_follows_the_service(world, postgres, postgres_url):
    async with world.engine(database_url=postgres_url) as (_, http):
        await forecast(http)
        await asyncio.to_thread(postgres.stop)
        try:
            world.neso.intensity = lambda *_: 77
            world.skip(minutes=6)
            assert (await forecast_once(http, age_seconds=0))["zones"]["GB"][0]["value"] == 77
        finally:
            await asyncio.to_thread(postgres.start)


async def test_zones_of_different_kinds_do_not_compete(world):
    async with world.engine({"CAL": ["watttime:CAISO_NORTH"]}) as (links, http):
        await asyncio.gather(forecast(http), forecast(http, "CAL"))
        offers = offer("a", zone="GB"), offer("b", zone="CAL")
        request = update(now=world.now, offers=offers, jobs=(job("free"), job("tied", clusters=("a",))))
        free, tied = (await links.bus.call(request, seconds=30)).proposals
        assert await has_metric(http, "lowtide_carbon_mixed_kinds 1.0")
    assert (free.place.cluster, tied.place.cluster) == ("a", "a")
    assert free.reason.startswith("Starts now on a")


@pytest.mark.parametrize(
    ("sources", "words"),
    [(["nesso"], "Use 'neso'"), ([], "lists no source"), (["watttime:UK"], "LOWTIDE_WATTTIME_USERNAME")],
)
async def test_a_bad_list_of_sources_stops_the_engine_from_starting(sources, words):
    with pytest.raises(Refusal, match=rf"LOWTIDE_CARBON_SOURCES\.GB.*{words}"):
        async with engine(carbon_sources={"GB": sources}):
            pass


async def test_with_a_file_no_service_is_called(world, tmp_path):
    (path := tmp_path / "gb.csv").write_text(f"datetime,GB\n{at(0).isoformat()},123\n{at(60).isoformat()},456\n")
    async with world.engine(BOTH, carbon=path) as (links, http):
        assert (await forecast(http, "national"))["zones"]["national"][0]["value"] == 123
        with pytest.raises(Refusal, match="No file in LOWTIDE_CARBON has the zone 'DE'"):
            await links.bus.call(CheckZone(zone="DE"), seconds=30)
    assert [service.count() for service in vars(world.services).values()] == [0] * 4


async def test_a_cluster_is_refused_for_a_zone_that_nobody_knows_but_not_for_an_outage(world, tmp_path):
    world.maps.fault, world.neso.fault = "unknown-zone", "500"
    settings = HubSettings(token="secret", data_dir=tmp_path, database_url=None)
    alone = {"watttime_username": None, "carbon_aware_sdk_url": None}
    async with world.engine(**alone) as (links, _), running_hub(settings, links) as app, client_of(app) as hub:

        async def add(zone, **more):
            resources = {"cpu_total": 1, "mem_total_gb": 1}
            return await hub.post(
                "/hub/clusters", json={"name": "c", "geolocation": zone, "resources": resources, **more}
            )

        async def warnings():
            return (await hub.get("/hub/clusters/c")).json()["warnings"]

        async def is_mended():
            return not await warnings()

        for zone in ("XX", "region:99"):
            [fault] = (refused := await add(zone)).json()["errors"]
            assert (refused.status_code, fault["field"], fault["rule"]) == (422, "geolocation", "carbon-source")
        assert "taken as 1000 g/kWh" in (await add("GB")).json()["warnings"][0]
        assert "neso: " in (await eventually(warnings))[1]
        world.neso.fault = None
        world.skip(minutes=6)
        await eventually(is_mended)

        assert (await hub.patch("/hub/clusters/c", json={"geolocation": "XX"})).status_code == 422
        assert (await hub.patch("/hub/clusters/c", json={"geolocation": "XX", "carbon_intensity": 9})).is_success
