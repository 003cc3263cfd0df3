import base64
import json

import pytest
import yaml
from prometheus_client import CollectorRegistry, Gauge, start_http_server

from rigs.helm import CHART, HelmError, helm, rendered
from rigs.ports import LOOPBACK
from rigs.prometheus import promtool, running_prometheus
from rigs.waiting import until
from tests.system.monitoring.files import ALERTS, DASHBOARDS, GROUPS

BUNDLED = ("--set", "monitoring.enabled=true")
FOR_THE_OPERATOR = ("--set", "monitoring.prometheusOperator.enabled=true")


def objects(*arguments):
    return {(each["kind"], each["metadata"]["name"]): each for each in rendered(*arguments)}


def with_token(config, folder):
    """In the chart, the token is a Secret's volume."""
    (folder / "token").write_text("drawn")
    return yaml.safe_load(config.replace("/etc/lowtide/metrics", str(folder)))


def test_the_bundled_servers_get_a_valid_config_and_the_shared_files(tmp_path):
    made = objects(*BUNDLED, "--set", "monitoring.prometheus.alertmanagers={alertmanager:9093}")
    for name, text in made["ConfigMap", "lowtide-prometheus"]["data"].items():
        (tmp_path / name).write_text(text)
    files = made["ConfigMap", "lowtide-grafana"]["data"]
    volumes = made["Deployment", "lowtide-grafana"]["spec"]["template"]["spec"]["volumes"]

    config = with_token((tmp_path / "prometheus.yml").read_text(), tmp_path)
    for job in config["scrape_configs"]:
        del job["kubernetes_sd_configs"]  # Debian builds promtool without it; a slow test runs it
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))

    promtool("check", "config", tmp_path / "prometheus.yml")
    assert yaml.safe_load((tmp_path / "alerts.yml").read_text()) == {"groups": GROUPS}
    assert {name: json.loads(files[name]) for name in DASHBOARDS} == DASHBOARDS
    assert {item["key"] for each in volumes if "configMap" in each for item in each["configMap"]["items"]} == set(files)


def test_with_no_operator_no_alert_misses_it():
    rule = objects(*FOR_THE_OPERATOR, "--set=operator.enabled=false")["PrometheusRule", "lowtide"]
    assert rule["spec"] == yaml.safe_load(ALERTS.read_text())


def test_a_prometheus_operator_gets_the_same_alerts_and_dashboards_under_its_labels():
    made = objects(
        *FOR_THE_OPERATOR, "--set", "monitoring.prometheusOperator.labels.release=watch,cpuScheduler.enabled=true"
    )
    rule, monitor = made["PrometheusRule", "lowtide"], made["ServiceMonitor", "lowtide"]
    maps = [each for each in made.values() if "grafana_dashboard" in each["metadata"].get("labels", {})]

    assert rule["spec"] == {"groups": GROUPS}
    assert rule["metadata"]["labels"]["release"] == monitor["metadata"]["labels"]["release"] == "watch"
    for component in monitor["spec"]["selector"]["matchExpressions"][0]["values"]:
        service = made["Service", f"lowtide-{component}"]
        assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
        assert monitor["spec"]["endpoints"][0]["port"] in {port["name"] for port in service["spec"]["ports"]}
    assert {name: json.loads(text) for each in maps for name, text in each["data"].items()} == {
        f"lowtide-{name}": dashboard for name, dashboard in DASHBOARDS.items()
    }
    assert ("Deployment", "lowtide-prometheus") not in made


def test_both_ways_at_once_are_refused():
    with pytest.raises(HelmError, match="Set only one"):
        rendered(*BUNDLED, *FOR_THE_OPERATOR)


@pytest.fixture
def exporter_port():
    registry = CollectorRegistry()
    Gauge("plain", "With no labels", registry=registry)
    Gauge("named", "With its own", ["routed_service"], registry=registry).labels("its/own")
    server, _ = start_http_server(0, LOOPBACK, registry)
    yield server.server_port
    server.shutdown()
    server.server_close()


@pytest.fixture
def plane(control_planes):
    return control_planes["c1"]


@pytest.fixture
def upgrade(plane, kube_namespace):
    where = ("--namespace", kube_namespace, "--kube-context", plane.context)

    def install_or_upgrade():
        flags = ("--install", "--skip-crds", "--set", "operator.enabled=false", *BUNDLED)
        helm("upgrade", "watch", CHART, *flags, *where, kubeconfig=plane.kubeconfig)

    install_or_upgrade()
    yield install_or_upgrade
    helm("uninstall", "watch", *where, "--no-hooks", kubeconfig=plane.kubeconfig)


@pytest.mark.slow
def test_grafanas_password_survives_an_upgrade(plane, kube_namespace, upgrade):
    def password():
        return base64.b64decode(plane.core.read_namespaced_secret("watch-grafana", kube_namespace).data["password"])

    first = password()
    upgrade()

    assert len(first) == 48
    assert password() == first


def kubeconfig_of(plane, namespace, account):
    config = yaml.safe_load(plane.kubeconfig.read_text())
    token = plane.core.create_namespaced_service_account_token(account, namespace, {"spec": {"audiences": []}})
    users = [{"name": user["name"], "user": {"token": token.status.token}} for user in config["users"]]
    return json.dumps(config | {"users": users, "current-context": plane.context})


@pytest.mark.slow
@pytest.mark.usefixtures("upgrade")
def test_the_bundled_prometheus_finds_and_labels_pods_under_its_own_account(
    plane, kube_namespace, exporter_port, tmp_path
):
    ours = {"app.kubernetes.io/name": "lowtide", "app.kubernetes.io/instance": "watch"}
    routed = {"lowtide.dev/routed-service": "search"}
    for component, labels, ports in (
        ("hub", ours, ["http"]),
        ("grafana", ours, ["http"]),
        ("router", routed, ["http", "metrics"]),
        ("consumer", routed, ["metrics"]),
    ):
        for port in ports:
            name = f"{component}-{port}"
            container = {"name": "c", "image": "c", "ports": [{"name": port, "containerPort": exporter_port}]}
            metadata = {"name": name, "labels": labels | {"app.kubernetes.io/component": component}}
            plane.core.create_namespaced_pod(
                kube_namespace, {"metadata": metadata, "spec": {"containers": [container]}}
            )
            plane.core.patch_namespaced_pod_status(name, kube_namespace, {"status": {"podIP": LOOPBACK}})

    (tmp_path / "kubeconfig").write_text(kubeconfig_of(plane, kube_namespace, "watch-prometheus"))
    files = plane.core.read_namespaced_config_map("watch-prometheus", kube_namespace).data
    (tmp_path / "alerts.yml").write_text(files["alerts.yml"])
    config = with_token(files["prometheus.yml"], tmp_path)
    for job in config["scrape_configs"]:
        job["kubernetes_sd_configs"][0]["kubeconfig_file"] = str(tmp_path / "kubeconfig")

    with running_prometheus(config, tmp_path) as prometheus:
        until(lambda: len(prometheus.series("plain")) >= 3, 60)

        assert len(prometheus.get("targets")["activeTargets"]) == 3
        assert {(each["job"], each["instance"], each.get("routed_service")) for each in prometheus.series("plain")} == {
            ("lowtide-hub", "hub-http", None),
            ("lowtide-router", "router-metrics", f"{kube_namespace}/search"),
            ("lowtide-consumer", "consumer-metrics", f"{kube_namespace}/search"),
        }
        named = {each["job"]: each["routed_service"] for each in prometheus.series("named")}
        assert (named["lowtide-hub"], named["lowtide-consumer"]) == ("its/own", f"{kube_namespace}/search")
