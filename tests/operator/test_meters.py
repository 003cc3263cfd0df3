"""From real Pods' names to a metered receipt: a real Prometheus scrapes a made-up exporter while they run."""

import json
import time
from contextlib import contextmanager
from datetime import timedelta

import pytest
from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily

from rigs.ports import LOOPBACK
from rigs.prometheus import running_prometheus
from rigs.waiting import until
from tests.operator.batch import job, now

pytestmark = pytest.mark.slow

WATTS = 90


class Kepler:
    """Each Pod that it is told of draws the same."""

    def __init__(self):
        self.pods = []

    def collect(self):
        counter = CounterMetricFamily("kepler_pod_cpu_joules", "", labels=("pod_namespace", "pod_name", "zone"))
        for pod in self.pods:
            seconds = time.time() - pod.status.container_statuses[0].state.running.started_at.timestamp()
            counter.add_metric((pod.metadata.namespace, pod.metadata.name, "package"), WATTS * seconds)
        yield counter


@contextmanager
def scraped(exporter, folder):
    (registry := CollectorRegistry()).register(exporter)
    server, _ = start_http_server(0, LOOPBACK, registry)
    target = {"job_name": "kepler", "static_configs": [{"targets": [f"{LOOPBACK}:{server.server_port}"]}]}
    try:
        with running_prometheus({"scrape_configs": [target]}, folder) as prometheus:
            until(lambda: prometheus.series("up == 1"))
            yield prometheus.url
    finally:
        server.shutdown()
        server.server_close()


def test_a_dispatched_and_an_adopted_job_are_metered_and_their_export_verifies(batch, kubectl, tmp_path):
    with scraped(kepler := Kepler(), tmp_path) as url:
        batch.fleet.run("clusters", "meters", "site", url)
        try:
            batch.hub("POST", "teams", {"name": "metered", "namespace": kubectl.namespace})
            body = {"job_id": "ranks", "team": "metered", "cpu": 1, "mem_gb": 1, "image": "busybox"}
            batch.hub("POST", "appwrappers", body | {"cluster_size": 2, "cluster_mode": "multi-node"})
            [adopted] = batch.hold(job("adopted"))
            batch.resume("adopted")
            pods = until(lambda: len(found := batch.plane.pods(kubectl.namespace)) == 3 and found)
            kepler.pods = [batch.plane.start_pod(each) for each in pods]
            end = now() + timedelta(seconds=6)
            until(lambda: now() >= end)
            for each in kepler.pods:
                batch.plane.finish_pod(each)
            until(lambda: json.loads(batch.mark("adopted", "receipt") or "{}").get("energy_basis") == "metered", 90)
            until(lambda: batch.hub("GET", "appwrappers/ranks")["receipt"]["energy_basis"] == "metered")
            assert "stated watts are far off" in " ".join(batch.fleet.run("doctor").out.split())
        finally:
            batch.fleet.run("clusters", "meters", "site", "none")
    for job_id, count in {"ranks": 2, adopted: 1}.items():
        receipt = batch.hub("GET", f"appwrappers/{job_id}")["receipt"]
        assert receipt["runs"][1]["watts"] == pytest.approx(count * WATTS * 1.2, rel=0.1)
    batch.fleet.run("report", "--runs", "--out", export := tmp_path / "runs.csv")
    assert batch.fleet.run("report", "verify", export).code == 0
