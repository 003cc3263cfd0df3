import json
import shutil
from datetime import timedelta

import httpx
import pytest
import sqlalchemy as sa
from prometheus_client import CollectorRegistry, Counter, start_http_server

from lowtide.errors import Unavailable
from lowtide.messages.traffic import RequestsServed
from lowtide.store.database import open_database
from lowtide_decision_engine.settings import EngineSettings
from lowtide_decision_engine.traffic.service.prometheus import read_series
from rigs.conda import conda_bin
from rigs.ports import LOOPBACK, free_port
from rigs.processes import Process
from rigs.server import Server
from rigs.waiting import eventually
from tests.engine.engines import engine
from tests.engine.snapshots import NOON
from tests.engine.traffic.routed import SHOP, IdleSolver, config, schedule_of, served
from tests.engine.traffic.test_engine import deliver

ONLY_BOOTS = {"source_labels": ["boot"], "regex": ".+", "action": "keep"}


@pytest.fixture
def exported():
    """A counter with no `boot`, the port on which it is exported, and a consumer's counter beside it."""
    registry = CollectorRegistry()
    counter = Counter("router_http_requests", "Served", ["routed_service", "flavour", "status"], registry=registry)
    labels = ["routed_service", "boot", "flavour", "status"]
    by_boot = Counter("router_http_requests", "Served", labels, registry=(consumers := CollectorRegistry()))
    registry.register(consumers)
    server, _ = start_http_server(0, LOOPBACK, registry)
    yield counter, server.server_port, by_boot
    server.shutdown()
    server.server_close()


@pytest.fixture
def prometheus_url(exported, tmp_path):
    job = {"job_name": "consumer", "static_configs": [{"targets": [f"{LOOPBACK}:{exported[1]}"]}]}
    jobs = [job, job | {"job_name": "again", "metric_relabel_configs": [ONLY_BOOTS]}]
    (tmp_path / "prometheus.yml").write_text(
        json.dumps({"global": {"scrape_interval": "500ms"}, "scrape_configs": jobs})
    )
    address = f"{LOOPBACK}:{free_port()}"
    program = shutil.which("prometheus") or conda_bin("prometheus") / "prometheus"
    command = [program, "--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]

    def is_ready():
        try:
            return httpx.get(f"http://{address}/-/ready").is_success
        except httpx.TransportError:
            return False

    with Server(Process("prometheus", command, tmp_path), is_ready):
        yield f"http://{address}"


async def test_prometheus_counts_are_charged_once_across_a_reset_and_a_restart(exported, prometheus_url, tmp_path):
    counter, given = exported[0], {"prometheus_url": prometheus_url, "evaluate_seconds": 0.2, "data_dir": tmp_path}
    settings = config(carbonTarget="DEMO-COAL")

    async def has_charged(total):
        return await served(http) >= total

    async def has_scraped_the_reset():
        series = await read_series(prometheus, SHOP, timedelta(minutes=5))
        return any(each.points[-1][1] == 5 for each in series.values())

    for labels, count in {(SHOP, "precision-100", 200): 30, (SHOP, "precision-50", 200): 10}.items():
        counter.labels(*labels).inc(count)
    counter.labels("shop/other", "precision-30", 200).inc(1000)
    async with engine(solver=IdleSolver(), **given) as (_, http):
        await http.put(f"/config/{SHOP}", json=settings)
        await eventually(lambda: has_charged(40))
        assert await served(http) == 40

    # While no engine runs, a series starts again and then passes its old total.
    (reset := counter.labels(SHOP, "precision-50", 200)).reset()
    reset.inc(5)
    async with httpx.AsyncClient(base_url=prometheus_url, timeout=30) as prometheus:
        await eventually(has_scraped_the_reset)
    reset.inc(45)
    counter.labels(SHOP, "precision-50", 500).inc(1000)
    counter.labels(SHOP, "precision-50", 404).inc(10)
    async with engine(solver=IdleSolver(), **given) as (_, http):
        await eventually(lambda: has_charged(100))
        assert (await schedule_of(http))["served"] == {"requests": 100, "meanPrecision": pytest.approx(0.65)}


def report(boot, by_precision):
    return RequestsServed(service=SHOP, boot=boot, by_precision=by_precision, at=NOON)


async def await_scrapes(prometheus_url, total):
    """Until both jobs have seen this many requests of consumers."""

    async def have_seen():
        query = {"query": 'sum(router_http_requests_total{boot!=""})'}
        found = (await http.get("api/v1/query", params=query)).json()["data"]["result"]
        return found and float(found[0]["value"][1]) == 2 * total

    async with httpx.AsyncClient(base_url=prometheus_url, timeout=30) as http:
        await eventually(have_seen)


async def await_served(http, total):
    async def has_reached():
        return await served(http) >= total

    await eventually(has_reached)
    assert await served(http) == total


@pytest.mark.slow
async def test_turning_prometheus_on_and_off_counts_nothing_twice_and_forgives_nothing(
    exported, prometheus_url, tmp_path
):
    bootless, _, counter = exported
    off = {"solver": IdleSolver(), "evaluate_seconds": 0.2, "data_dir": tmp_path}
    counter.labels(SHOP, "a", "precision-50", 200).inc(40)
    async with engine(**off) as (links, http):
        await http.put(f"/config/{SHOP}", json=config(carbonTarget="DEMO-COAL"))
        await deliver(links, http, report("a", {50: 40}))
        await await_served(http, 40)

    counter.labels(SHOP, "a", "precision-50", 404).inc(1)
    counter.labels(SHOP, "a", "precision-100", 500).inc(20)
    bootless.labels(SHOP, "precision-50", 200).inc(40)  # as a job that drops the label would see it
    await await_scrapes(prometheus_url, 61)
    async with engine(**off, prometheus_url=prometheus_url) as (links, http):
        await await_served(http, 41)
        await deliver(links, http, report("a", {50: 41}), report("never-scraped", {50: 5}))
        await await_served(http, 46)

    async with engine(**off) as (links, http):
        await deliver(links, http, report("a", {50: 43}))
        await await_served(http, 48)
        assert (await schedule_of(http))["served"]["meanPrecision"] == pytest.approx(0.5)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
async def test_what_an_earlier_schema_charged_by_series_is_not_charged_again(request, database, tmp_path):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else None
    place = {"data_dir": tmp_path, "database_url": url}
    async with engine(solver=IdleSolver(), **place) as (links, http):
        await http.put(f"/config/{SHOP}", json=config(carbonTarget="DEMO-COAL"))
        await deliver(links, http, report("a", {50: 3, 30: 2}))
    async with open_database(EngineSettings(**place), "engine") as opened, opened.write() as connection:
        await connection.execute(sa.text("UPDATE engine_schema_version SET version_num = '0003'"))
        for job, status, total in (("one", 200, 30), ("two", 200, 29), ("one", 500, 10)):
            labels = {"boot": "a", "flavour": "precision-50", "job": job, "status": str(status)}
            row = {"counter": f"series:{json.dumps(labels)}", "mark": json.dumps({"by_precision": {50: total}})}
            copy = "SELECT service, :counter, heard_at, :mark FROM served_counters WHERE counter = 'boot:a'"
            await connection.execute(sa.text(f"INSERT INTO served_counters {copy}"), row)

    async with engine(solver=IdleSolver(), evaluate_seconds=0.2, **place) as (links, http):
        await deliver(links, http, report("a", {50: 41, 30: 2}))
        await await_served(http, 5 + 1)


async def test_a_silent_or_mistaken_address_is_named_as_the_cause(exported):
    for port, words in ((free_port(), "did not answer: "), (exported[1], "as Prometheus would")):
        async with httpx.AsyncClient(base_url=f"http://{LOOPBACK}:{port}", timeout=30) as http:
            with pytest.raises(Unavailable, match=words):
                await read_series(http, SHOP, timedelta(minutes=1))
