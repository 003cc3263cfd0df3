"""The operator as a real process, on a real API server. KEDA's and Istio's kinds are there, but no controllers."""

import re
import signal

import pytest

from rigs.control_plane import client_for
from rigs.waiting import until
from tests.operator.manifests import PRECISIONS, flavour, schedule, service
from tests.operator.site import KINDS

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("with_add_ons")]

WORKLOADS = {f"{kind}/shop-{part}" for kind in ("Deployment", "Service") for part in ("router", "consumer")}
MESH = {f"{kind}/shop-flavours" for kind in ("DestinationRule", "VirtualService", "Service")}
FLAVOUR_SERVICES = {f"Service/shop-precision-{each}" for each in PRECISIONS}
EVERYTHING = {
    *WORKLOADS,
    *MESH,
    *FLAVOUR_SERVICES,
    *(f"ScaledObject/shop-{part}" for part in ("router", "consumer", *(f"precision-{each}" for each in PRECISIONS))),
    "TriggerAuthentication/shop-broker",
    "ServiceMonitor/shop-metrics",
}
FULL, LEAST = (8, 10, 20), (8, 1, 2)
LIFT = "lowtide.dev/lift-ceilings"


def test_a_labelled_service_gets_every_object_and_its_ceilings_follow_the_grid(site, kubectl, new_namespace):
    new_namespace().apply(flavour(70))
    kubectl.open_shop()
    site.start(carbon=100)
    kubectl.await_reasons(Ready="Reconciled", CeilingsLifted="FollowingCarbon", Autoscaling="KEDA")
    made, status = kubectl.made(), kubectl.status()
    assert made.keys() == EVERYTHING
    assert {each["metadata"]["ownerReferences"][0]["name"] for each in made.values()} == {"plan"}
    assert [each["precision"] for each in status["flavours"]] == list(PRECISIONS)
    assert sum(each["weight"] for each in status["flavours"]) == 100
    assert (status["activePolicy"], status["carbonForecastNow"]) == ("forecast-aware", 100)
    routes = made["VirtualService/shop-flavours"]["spec"]["http"]
    assert routes[1]["match"] == [{"headers": {"x-carbonrouter": {"exact": "50"}}}]
    assert routes[1]["route"][0]["destination"]["subset"] == "precision-50"
    triggers = made["ScaledObject/shop-precision-50"]["spec"]["triggers"]
    assert [each["type"] for each in triggers] == ["rabbitmq", "rabbitmq", "cpu", "prometheus"]
    assert triggers[0]["metadata"]["queueName"] == f"{kubectl.namespace}.shop.queue.precision-50"
    assert "amqp://" not in str(made)
    assert kubectl.ceilings() == FULL

    for carbon, ceilings in ((900, LEAST), (300, (8, 2, 5)), (100, FULL), (900, LEAST)):
        site.set_carbon(carbon)
        until(lambda ceilings=ceilings: kubectl.ceilings() == ceilings)

    kubectl.patch("TrafficSchedule", "plan", {"metadata": {"annotations": {LIFT: "10s"}}})
    until(lambda: kubectl.ceilings() == FULL)
    kubectl.await_reasons(CeilingsLifted="Annotation")
    until(lambda: kubectl.ceilings() == LEAST)


def test_routers_consumers_and_keda_use_the_namespaces_login_and_follow_a_new_one(site, kubectl):
    def pods():
        return [kubectl.get("Deployment", f"shop-{part}")["spec"]["template"] for part in ("router", "consumer")]

    kubectl.open_shop()
    site.start()
    kubectl.await_reasons(Ready="Reconciled")
    before, login = pods(), {"name": "lowtide-broker", "key": "url"}
    assert [pod["spec"]["containers"][0]["env"][0]["valueFrom"]["secretKeyRef"] for pod in before] == [login] * 2
    keda = kubectl.get("TriggerAuthentication", "shop-broker")["spec"]
    assert keda == {"secretTargetRef": [{"parameter": "host", **login}]}
    assert not kubectl.get("ServiceMonitor", "shop-metrics")["spec"]["endpoints"][0].get("honorLabels")

    kubectl.patch("Secret", "lowtide-broker", {"stringData": {"url": "amqp://own:login@broker.invalid/own"}})
    until(lambda: all(now != then for now, then in zip(pods(), before, strict=True)))


def test_consumers_use_istio_only_while_each_of_their_pods_has_its_sidecar(site, kubectl, operator_plane):
    def hosts():
        [consumer] = kubectl.get("Deployment", "shop-consumer")["spec"]["template"]["spec"]["containers"]
        return set(re.findall(r"=http://([^.]+)", str(consumer["command"])))

    def add_pod(name, *containers):
        labels = kubectl.get("Deployment", "shop-consumer")["spec"]["template"]["metadata"]["labels"]
        spec = {"containers": [{"name": each, "image": each} for each in containers]}
        pod = {"metadata": {"name": name, "labels": labels}, "spec": spec}
        operator_plane.core.create_namespaced_pod(kubectl.namespace, pod)

    site.start(resync_seconds=3600, evaluate_seconds=3600)
    kubectl.open_shop()
    kubectl.await_reasons(Ready="Reconciled", MeshRouting="NoSidecar")
    assert hosts() == {f"shop-precision-{each}" for each in PRECISIONS}

    kubectl.patch("Deployment", "shop-consumer", {"spec": {"replicas": 0}})  # no injector runs here
    add_pod("injected", "consumer", "istio-proxy")
    kubectl.await_reasons(MeshRouting="Istio")
    assert hosts() == {"shop-flavours"}

    add_pod("missed", "consumer")
    kubectl.await_reasons(MeshRouting="SidecarLost")
    assert hosts() == {f"shop-precision-{each}" for each in PRECISIONS}
    assert kubectl.made().keys() == EVERYTHING


def test_the_ceilings_lift_once_the_engine_is_silent_past_the_schedules_end(site, kubectl):
    kubectl.open_shop(scheduler={"validFor": "12"})
    site.start(carbon=900)
    kubectl.await_reasons(Ready="Reconciled", CeilingsLifted="FollowingCarbon")
    site.fleet.stop("up", signal.SIGKILL)
    kubectl.await_reasons(EngineReachable="Unreachable", CeilingsLifted="FollowingCarbon")
    assert kubectl.ceilings() == LEAST
    kubectl.await_reasons(CeilingsLifted="ScheduleExpired")
    assert kubectl.ceilings() == FULL
    del site.fleet.servers["up"]
    site.fleet.start()
    until(lambda: kubectl.ceilings() == LEAST)


def test_watches_alone_build_repair_and_remove_everything(site, kubectl):
    site.start(resync_seconds=3600, evaluate_seconds=3600)
    kubectl.open_shop()
    until(lambda: kubectl.made().keys() == EVERYTHING)

    kubectl.patch("Deployment", "shop-router", {"metadata": {"labels": {"theirs": "yes"}}, "spec": {"replicas": 3}})
    kubectl.patch("Service", "shop-router", {"spec": {"selector": {"stray": "yes"}}})
    kubectl.patch("ScaledObject", "shop-consumer", {"spec": {"maxReplicaCount": 99, "pollingInterval": 7}})
    kubectl.delete("VirtualService", "shop-flavours")
    until(lambda: kubectl.made().keys() == EVERYTHING and kubectl.ceilings() == FULL)
    until(lambda: "stray" not in kubectl.get("Service", "shop-router")["spec"]["selector"])
    kubectl.apply(schedule(router={"resources": {"limits": {"memory": "1Gi"}}}))
    until(lambda: "1Gi" in str(kubectl.get("Deployment", "shop-router")["spec"]))
    router = kubectl.get("Deployment", "shop-router")
    assert (router["spec"]["replicas"], router["metadata"]["labels"]["theirs"]) == (3, "yes")
    assert kubectl.get("ScaledObject", "shop-consumer")["spec"]["pollingInterval"] == 7

    kubectl.patch("Deployment", "shop-30", {"metadata": {"labels": {"carbonstat.precision": None}}})
    until(lambda: kubectl.made().keys() == EVERYTHING - {"ScaledObject/shop-precision-30", "Service/shop-precision-30"})
    until(lambda: "precision-30" not in str([each["spec"] for each in kubectl.made().values()]))
    assert len(site.call("decision-engine", "GET", f"/config/{kubectl.namespace}/shop")["flavours"]) == 2
    for remove in (
        lambda: kubectl.patch("Service", "shop", {"metadata": {"labels": {"carbonrouter/enabled": None}}}),
        lambda: kubectl.delete("Service", "shop"),
        lambda: kubectl.delete("TrafficSchedule", "plan"),
    ):
        kubectl.open_shop()
        until(lambda: kubectl.made().keys() == EVERYTHING and site.routed())
        remove()
        until(lambda: not kubectl.made() and not site.routed())
    assert kubectl.get("Deployment", "shop-100")

    outcome = site.fleet.stop("operator")
    assert outcome.code == 0
    assert not any(word in outcome.err for word in ("Traceback", "forbidden", "Unclosed", "watch failed"))


def test_nothing_is_written_when_nothing_changed_even_after_a_restart(site, kubectl):
    kubectl.open_shop(router={"resources": {"requests": {"cpu": "0.5", "memory": "1024Mi"}, "limits": {"cpu": 1}}})
    site.start(evaluate_seconds=3600)
    kubectl.await_reasons(Ready="Reconciled")
    site.await_passes()
    before = site.count("writes")
    site.await_passes()
    assert site.count("writes") == before > 0
    site.fleet.stop("operator")
    site.fleet.start()
    site.await_passes()
    assert site.count("writes") == 0

    path = f"/config/{kubectl.namespace}/shop"
    site.call("decision-engine", "PUT", path, {})
    until(lambda: len(site.call("decision-engine", "GET", path)["flavours"]) == 3)


def test_an_operator_killed_midway_converges_and_clears_what_went_meanwhile(site, kubectl, new_namespace):
    site.start()
    (gone := new_namespace()).open_shop()
    gone.await_reasons(Ready="Reconciled")
    kubectl.open_shop()
    path = KINDS["DestinationRule"].path(kubectl.namespace)
    with kubectl.http.stream("GET", path, params={"watch": "true"}) as events:
        next(events.iter_lines())
        site.fleet.stop("operator", signal.SIGKILL)
    gone.delete("Service", "shop")
    site.fleet.start()
    until(lambda: kubectl.made().keys() == EVERYTHING and not gone.made())
    until(lambda: site.routed() == [f"{kubectl.namespace}/shop"])


def test_one_bad_object_never_stops_the_others(site, kubectl, new_namespace):
    refused, squatted, garbled = new_namespace(), new_namespace(), new_namespace()
    refused.open_shop(scheduler={"throttleIntensityFloor": 500})
    refused.apply(flavour("high"))
    squatted.apply(service("shop-router") | {"metadata": {"name": "shop-router"}})
    for each in (squatted, garbled, kubectl):
        each.open_shop()
    garbled.patch("TrafficSchedule", "plan", {"metadata": {"annotations": {LIFT: "9999-12-31T23:59:59-10:00"}}})
    site.start()
    refused.await_reasons(ConfigAccepted="Refused", FlavoursFound="BadFlavours", CeilingsLifted="NoSchedule")
    squatted.await_reasons(Ready="ApplyFailed")
    garbled.await_reasons(CeilingsLifted="InvalidAnnotation")
    assert squatted.get("Service", "shop-router")["spec"]["selector"] == {"app": "shop-router"}

    site.fleet.stop("up")
    garbled.await_reasons(EngineReachable="Unreachable")
    garbled.patch("TrafficSchedule", "plan/status", {"status": {"services": [{"name": "shop", "validUntil": "soon"}]}})
    kubectl.delete("Service", "shop")
    until(lambda: not kubectl.made())
    site.await_passes()
    assert garbled.made().keys() == EVERYTHING


def test_its_account_reads_only_its_two_secrets(operator_kubeconfig):
    with client_for(operator_kubeconfig) as http:
        names = ("", "other", "lowtide-broker", "lowtide-team")
        assert [http.get(KINDS["Secret"].path("default", name)).status_code for name in names] == [403, 403, 404, 404]


def test_without_an_add_on_it_does_the_rest_and_says_so(site, kubectl, cluster, add_ons):
    kubectl.open_shop()
    site.start()
    kubectl.await_reasons(Ready="Reconciled")
    for condition, absent in (
        ("MeshRouting", ("VirtualService", "DestinationRule")),
        ("Autoscaling", ("ScaledObject", "TriggerAuthentication")),
        ("Monitoring", ("ServiceMonitor",)),
    ):
        for kind in map(KINDS.get, absent):
            cluster.delete("CustomResourceDefinition", f"{kind.plural}.{kind.api_version.partition('/')[0]}")
        kubectl.await_reasons(Ready="Reconciled", **{condition: "NotInstalled"})
    until(lambda: kubectl.made().keys() == WORKLOADS | FLAVOUR_SERVICES)
    [consumer] = kubectl.get("Deployment", "shop-consumer")["spec"]["template"]["spec"]["containers"]
    assert f"50=http://shop-precision-50.{kubectl.namespace}.svc:80" in consumer["command"]
    cluster.install(*add_ons)
    until(lambda: kubectl.made().keys() == EVERYTHING)
