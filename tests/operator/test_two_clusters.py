"""Two operators with default settings, on two real control planes, beside one hub and one engine."""

import signal
from contextlib import ExitStack
from datetime import timedelta
from types import SimpleNamespace

import pytest
import yaml

from rigs.control_plane import client_for
from rigs.fleet import open_fleet
from rigs.helm import CHART
from rigs.kubernetes import running_control_planes
from rigs.processes import scratch_folder
from rigs.waiting import until
from tests.operator.batch import Batch, job, now
from tests.operator.manifests import ensemble, flavour, secret
from tests.operator.site import Kubectl, Site

pytestmark = pytest.mark.slow


def as_its_pod_would_see(plane):
    """A kubeconfig whose one context has the same name on every cluster."""
    config = yaml.safe_load(plane.kubeconfig.read_text())
    [context] = [each for each in config["contexts"] if each["name"] == plane.context]
    clusters = [each for each in config["clusters"] if each["name"] == context["context"]["cluster"]]
    own = {"clusters": clusters, "contexts": [context | {"name": "default"}], "current-context": "default"}
    return yaml.safe_dump(config | own)


@pytest.fixture(scope="module")
def two():
    with ExitStack() as stack:
        planes = stack.enter_context(running_control_planes(stack.enter_context(scratch_folder("two")), "c1", "c2"))
        fleet = stack.enter_context(open_fleet())
        site, batches = Site(fleet, planes.kubeconfig), []
        for name, plane in planes.items():
            kubeconfig = fleet.write(f"{name}.kubeconfig", as_its_pod_would_see(plane))
            http = stack.enter_context(client_for(kubeconfig))
            Kubectl(http).install(*(CHART / "crds").iterdir())
            plane.add_node("big", cpu=64, mem_gb=64)
            plane.add_namespace("shop")
            batches.append(Batch(site, plane, Kubectl(http, "shop")))
            fleet.define_service("operator", name=name, KUBECONFIG=kubeconfig)
        fleet.env |= {
            "KUBECONFIG": planes.kubeconfig,
            "LOWTIDE_TOKEN": "the-admin-token-of-this-test",
            "LOWTIDE_CARBON": batches[0].turn_clean_at(now().replace(second=0) + timedelta(minutes=9)),
            "LOWTIDE_ENGINE_URL": fleet.url("decision-engine"),
        }
        fleet.define_up().start()
        add_cluster(batches[0], "c1", geolocation="GB")
        yield SimpleNamespace(site=site, fleet=fleet, first=batches[0], second=batches[1])


def add_cluster(batch, name, **carbon):
    batch.hub("POST", "clusters", {"name": name, "resources": {"cpu_total": 64, "mem_total_gb": 64}} | carbon)


def await_passes(two, loop):
    for server in ("c1", "c2"):
        before = two.site.count("passes", loop, server)
        until(lambda server=server, before=before: two.site.count("passes", loop, server) >= before + 3)


def test_each_keeps_to_its_own_jobs_and_books_them_on_its_own_cluster(two):
    first, second = two.first, two.second
    [held] = first.hold(job("report"))
    second.kubectl.apply(job("report"))
    assert "does not know this cluster" in second.await_event("report", "Refused")["message"]
    await_passes(two, "adopted")
    assert [each["job_id"] for each in first.hub("GET", "clusters/c1/adopted")["appwrappers"]] == [held]

    add_cluster(second, "c2", carbon_intensity=900)
    second.finish("report")
    receipt = second.figures("report", "receipt")
    assert receipt["co2_g"] == pytest.approx(receipt["energy_kwh"] * 900, rel=0.01)
    assert first.mark("report", "state") == "held"
    assert first.hub("GET", f"appwrappers/{held}")["status"]["completion_time"] is None


def test_ensembles_of_one_name_and_team_stay_apart(two):
    token, names = two.first.hub("POST", "teams", {"name": "red"})["token"], []
    manifest = ensemble()
    manifest["spec"]["members"][0]["cluster"] = "c1"
    for batch in (two.first, two.second):
        batch.kubectl.apply(secret("lowtide-team", token=token), manifest)
        names.append(until(lambda batch=batch: batch.kubectl.status("Ensemble", "sweep").get("name")))
    two.second.kubectl.delete("Ensemble")
    until(lambda: not two.second.kubectl.get("Ensemble", "sweep"))
    assert [two.first.hub("GET", f"ensembles/{name}")["status"]["phase"] for name in names] == ["Running", "Cancelled"]


def test_routed_services_of_one_name_each_keep_a_config_and_an_earlier_releases_is_taken_over(two):
    first, second, site = two.first.kubectl, two.second.kubectl, two.site

    def flavours(key):
        return len(site.call("decision-engine", "GET", f"/config/{key}")["flavours"])

    def served(kubectl):
        router = kubectl.get("Deployment", "shop-router")
        command = router["spec"]["template"]["spec"]["containers"][0]["command"]
        return command[command.index("--service") + 1]

    for key in ("shop/shop", "elsewhere/cart"):
        site.call("decision-engine", "PUT", f"/config/{key}?owner=operator/local", {})
    first.open_shop()
    first.await_reasons(Ready="Reconciled")
    second.apply(flavour(70))
    second.open_shop()
    second.await_reasons(Ready="Reconciled")
    await_passes(two, "traffic")
    apart = served(second)
    assert (served(first), flavours("shop/shop"), flavours(apart)) == ("shop/shop", 3, 4)
    assert apart in str(second.status()["conditions"])

    two.fleet.stop("up", signal.SIGKILL)
    second.await_reasons(EngineReachable="Unreachable")
    assert served(second) == apart
    two.fleet.start()

    first.delete("TrafficSchedule")
    until(lambda: site.routed() == ["elsewhere/cart", apart])
    await_passes(two, "traffic")
    assert served(second) == apart
    second.delete("TrafficSchedule")
    until(lambda: site.routed() == ["elsewhere/cart"])
