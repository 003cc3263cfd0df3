import json
import shutil
from datetime import timedelta

import httpx
import pytest
from prometheus_client import CollectorRegistry, Counter, start_http_server

from lowtide.errors import Unavailable
from lowtide.messages.traffic import RequestsServed
from lowtide_decision_engine.routed.prometheus import read_series
from tests.engine.engines import engine
from tests.engine.snapshots import NOON
from tests.rigs.conda import conda_bin
from tests.rigs.ports import LOOPBACK, free_port
from tests.rigs.processes import Process
from tests.rigs.server import Server
from tests.rigs.waiting import eventually
from tests.traffic.routed import SHOP, IdleSolver, config, schedule_of, served


@pytest.fixture
def exported():
    """A consumer's counter, and the port on which it is exported."""
    registry = CollectorRegistry()
    counter = Counter("router_http_requests", "Served", ["routed_service", "flavour", "status"], registry=registry)
    server, _ = start_http_server(0, LOOPBACK, registry)
    yield counter, server.server_port
    server.shutdown()
    server.server_close()


@pytest.fixture
def prometheus_url(exported, tmp_path):
    job = {"job_name": "consumer", "static_configs": [{"targets": [f"{LOOPBACK}:{exported[1]}"]}]}
    (tmp_path / "prometheus.yml").write_text(
        json.dumps({"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]})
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

    async def is_lifted():
        return (await schedule_of(http))["diagnostics"]["throttleLifted"]

    async def has_scraped_the_reset():
        series = await read_series(prometheus, SHOP, timedelta(minutes=5))
        return any(each.points[-1][1] == 5 for each in series.values())

    for labels, count in {(SHOP, "precision-100", 200): 30, (SHOP, "precision-50", 200): 10}.items():
        counter.labels(*labels).inc(count)
    counter.labels("shop/other", "precision-30", 200).inc(1000)
    async with engine(solver=IdleSolver(), **given) as (links, http):
        await http.put(f"/config/{SHOP}", json=settings)
        await links.bus.publish(
            RequestsServed(service=SHOP, boot="a", by_precision={30: 999}, longest_wait_seconds=9, at=NOON)
        )
        await eventually(is_lifted)
        await eventually(lambda: has_charged(40))
        assert await served(http) == 40

    # While no engine runs, a series starts again and then passes its old total.
    (reset := counter.labels(SHOP, "precision-50", 200)).reset()
    reset.inc(5)
    async with httpx.AsyncClient(base_url=prometheus_url) as prometheus:
        await eventually(has_scraped_the_reset)
    reset.inc(45)
    counter.labels(SHOP, "precision-50", 500).inc(10)
    async with engine(solver=IdleSolver(), **given) as (_, http):
        await eventually(lambda: has_charged(100))
        assert (await schedule_of(http))["served"] == {"requests": 100, "meanPrecision": pytest.approx(0.65)}


async def test_a_silent_or_mistaken_address_is_named_as_the_cause(exported):
    for port, words in ((free_port(), "did not answer: "), (exported[1], "as Prometheus would")):
        async with httpx.AsyncClient(base_url=f"http://{LOOPBACK}:{port}") as http:
            with pytest.raises(Unavailable, match=words):
                await read_series(http, SHOP, timedelta(minutes=1))
