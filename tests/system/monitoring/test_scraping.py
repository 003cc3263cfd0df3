"""Prometheus, with Compose's config, watches the services as Compose starts them."""

import json
import re
import sys
from contextlib import closing
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from lowtide.calls import Queues
from lowtide.service.metrics import OPEN_LABELS
from rigs.ports import LOOPBACK, free_port
from rigs.processes import Process
from rigs.prometheus import running_prometheus
from rigs.waiting import until
from tests.system.deploy.compose import IMAGE, read_config, wired_stack
from tests.system.monitoring.files import (
    ALERTS,
    COMPOSE,
    ROOT,
    dashboard_queries,
    documented_metrics,
    metrics_in,
)

pytestmark = pytest.mark.slow

WATCHED = ("hub", "decision-engine", "dispatcher", "router", "consumer", "cpu-scheduler")


@pytest.fixture
def stack(tmp_path, postgres_url, redis_url, amqp_url, rabbitmq):
    services = read_config()
    lasting = [name for name, service in services.items() if service["image"] == IMAGE and "healthcheck" in service]
    with wired_stack(services, tmp_path, postgres_url, redis_url, amqp_url, rabbitmq) as stack:
        for name in lasting:
            stack.start(name)
        until(lambda: all(map(stack.is_healthy, lasting)), timeout=180)
        stack.run("demo")
        yield stack


@pytest.fixture
def host_address(tmp_path):
    port = str(free_port())
    command = [sys.executable, "-m", "tests.system.monitoring.fake_host", port, tmp_path / "host"]
    with closing(Process("host", command, tmp_path, cwd=ROOT)) as process:
        process.start()
        yield f"{LOOPBACK}:{port}"


@pytest.fixture
def prometheus(host_address, stack, tmp_path):
    config, targets = (yaml.safe_load((COMPOSE / name).read_text()) for name in ("prometheus.yml", "targets.yml"))
    for group in (*config["scrape_configs"][0]["static_configs"], *targets):
        group["targets"] = [stack.address(target) for target in group["targets"]]
    login = config["scrape_configs"][0]["authorization"]
    login["credentials_file"] = str(tmp_path / "containers/prometheus" / login["credentials_file"].lstrip("/"))
    targets.append({"targets": [host_address], "labels": {"job": "lowtide-cpu-scheduler"}})
    (tmp_path / "targets.yml").write_text(json.dumps(targets))
    (tmp_path / "alerts.yml").symlink_to(ALERTS)
    with running_prometheus(config, tmp_path) as prometheus:
        yield prometheus


def test_every_panel_has_data_and_a_first_dead_letter_raises_its_alert(stack, prometheus, rabbitmq, amqp_url):
    def firing():
        return {each["alertname"] for each in prometheus.series('ALERTS{alertstate="firing"}')}

    def without_data(queries):
        return [query for query in queries if not prometheus.series(query)]

    with httpx.Client(timeout=30, trust_env=False) as http:
        http.post(f"{stack.published_url('router')}/avg", json={"numbers": [1, 2]}).raise_for_status()
        http.headers["Authorization"] = f"Bearer {stack.run('hub', 'lowtide', 'token').strip()}"
        ensemble = {
            "name": "naps",
            "algorithm": {"name": "workload-demand"},
            "members": [{"name": "small", "cluster": "demo-coal", "node": {"cpu": 1, "mem_gb": 1}, "max_size": 2}],
            "jobs": [{"name": "nap", "command": ["sleep", "60"], "count": 5}],
        }
        http.post(f"{stack.published_url('hub')}/hub/ensembles", json=ensemble).raise_for_status()
    until(lambda: {each["job"] for each in prometheus.series("up == 1")} == {f"lowtide-{x}" for x in WATCHED}, 60)
    until(lambda: prometheus.series('lowtide_ensemble_tasks{state="waiting"} > 0 and on () lowtide_ensembles >= 1'))
    assert not firing()
    assert prometheus.series(
        'lowtide_dispatcher_runs{cluster="demo-coal"} or lowtide_admissions_total{group="default"}'
    )
    assert not prometheus.series("lowtide_metrics_withheld > 0")
    for address in ("hub:8080", "decision-engine:8081", "dispatcher:8082", "router:8001", "consumer:8002"):
        anonymous = httpx.get(f"http://{stack.address(address)}/metrics", trust_env=False).raise_for_status().text
        assert not re.search(r'demo|"naps|"default"', anonymous), address

    junk = {"properties": {}, "payload": "junk", "payload_encoding": "string"}
    for exchange, key in (("lowtide.events", "run.observed"), ("amq.default", Queues("demo/average", 0).queue(50))):
        rabbitmq.api("POST", f"exchanges{urlsplit(amqp_url).path}/{exchange}/publish", junk | {"routing_key": key})
    until(lambda: firing() == {"LowtideEventsDeadLettered", "LowtideCallsDeadLettered"})

    queries = list(dashboard_queries())
    alerts = [rule["expr"] for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]
    named = {name for query in (*queries, *alerts) for name in metrics_in(query)}
    try:
        until(lambda: not without_data([*queries, *named]), 60)
    finally:
        print("without data:", without_data([*queries, *named]))
    assert {rule["health"] for group in prometheus.get("rules")["groups"] for rule in group["rules"]} == {"ok"}
    assert prometheus.series('router_ingress_http_requests_total{routed_service="demo/average"}')

    for name, labels in documented_metrics().items():
        for series in prometheus.series(f"{name} or {name}_count"):
            given = labels & OPEN_LABELS if series["job"] in ("lowtide-router", "lowtide-consumer") else labels
            assert given <= series.keys() <= labels | {"__name__", "job", "instance", "routed_service"}
