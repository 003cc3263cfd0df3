"""What the operator decides, with no cluster."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from lowtide.api.ensemble_spec import EnsembleSpec, GroupSpec
from lowtide.api.ensembles import EnsembleRecord
from lowtide_consumer.targets import parse_targets
from lowtide_decision_engine.traffic.config import Scheduler, TrafficConfig
from lowtide_operator.drift import holds, is_ours, may_adopt, sealed
from lowtide_operator.ensembles.resource import Ensemble
from lowtide_operator.kinds import OURS
from lowtide_operator.traffic.ceilings import LIFT, Lift, in_force, why_lifted
from lowtide_operator.traffic.discovery import discover
from lowtide_operator.traffic.mesh import ROUTING, choose_routing, mesh_condition
from lowtide_operator.traffic.naming import ROUTED_SERVICE
from lowtide_operator.traffic.objects import Platform, objects_for
from lowtide_operator.traffic.resources import Deployment, Service, TrafficSchedule
from lowtide_operator.traffic.workloads import Image
from rigs.helm import CHART
from tests.operator.manifests import ensemble, flavour, schedule, service

NOW = datetime(2030, 1, 1, tzinfo=UTC)
PLATFORM = Platform(Image("lowtide"), True, True, True, "http://prometheus:9090", {})


def stored(model, manifest, **metadata):
    given = {"namespace": "ns", "uid": "0123-4567-89ab-cdef", "creationTimestamp": NOW} | metadata
    return model.model_validate(manifest | {"metadata": manifest["metadata"] | given})


def discovered(schedules, services, flavours):
    kinds = ((TrafficSchedule, schedules), (Service, services), (Deployment, flavours))
    return discover(*([stored(model, each) for each in manifests] for model, manifests in kinds))


def objects(plan, flavours, name="shop", scheduled=(), routing="NoSidecar"):
    [routed] = discovered([plan], [service(name)], flavours)["plan"]
    made = objects_for(replace(routed, routing=routing), in_force(routed.schedule, {}), PLATFORM, None, scheduled)
    return {f"{each['kind']}/{each['metadata']['name']}": each["spec"] for each in made}


def queues_of(scaled):
    names = (each["metadata"]["queueName"] for each in scaled["triggers"] if each["type"] == "rabbitmq")
    return {name.removeprefix("ns.shop.") for name in names}


def targets_of(made):
    [consumer] = made["Deployment/shop-consumer"]["template"]["spec"]["containers"]
    return parse_targets([word for word in consumer["command"] if "http://" in word])


def consumer_pod(*others, first=(), phase="Running", of="shop"):
    spec = {"containers": [{"name": name} for name in ("consumer", *others)], "initContainers": list(first)}
    return {"metadata": {"labels": {ROUTED_SERVICE: of}}, "spec": spec, "status": {"phase": phase}}


BARE, INJECTED = consumer_pod(), consumer_pod("istio-proxy")


def crd_spec(name):
    [version] = yaml.safe_load((CHART / "crds" / f"{name}.yaml").read_text())["spec"]["versions"]
    return version["schema"]["openAPIV3Schema"]["properties"]["spec"]


def test_a_service_gets_its_own_flavours_and_the_schedule_that_lists_it():
    plans = [schedule("all"), schedule("special", services=["cart"])]
    found = discovered(plans, [service(), service("cart")], [flavour(100), flavour(50, "cart"), flavour(30, None)])
    assert {
        plan: [(each.name, [f.precision for f in each.flavours]) for each in routed] for plan, routed in found.items()
    } == {"all": [("shop", [100])], "special": [("cart", [50])]}


def test_with_no_service_only_flavours_that_name_no_parent_are_scheduled():
    assert discovered([schedule()], [], [flavour(100)]) == {"plan": []}
    [routed] = discovered([schedule()], [], [flavour(100, None), flavour(50)])["plan"]
    assert (routed.key, len(routed.flavours)) == ("ns/plan", 1)


@pytest.mark.parametrize("precision", ["high", "0", "101", "nan", "50.5", "", "0.5"])
def test_a_deployment_with_a_bad_or_repeated_precision_is_passed_over(precision):
    [routed] = discovered([schedule()], [service()], [flavour(100), flavour(50), flavour(precision)])["plan"]
    assert len(routed.flaws) == 1
    assert list(TrafficConfig.model_validate(routed.config).energies) == [100, 50]


def test_a_ceiling_stays_within_its_bounds_and_spares_the_router():
    asked = {"router": 1, "consumer": 99, "target": 0}
    assert in_force(stored(TrafficSchedule, schedule()), asked) == {"router": 8, "consumer": 10, "target": 2}


def test_a_lift_counts_from_when_it_was_first_seen():
    first = Lift.of(stored(TrafficSchedule, schedule(), annotations={LIFT: "30m"}), NOW)
    plan = stored(TrafficSchedule, schedule() | {"status": {"lift": first.record}}, annotations={LIFT: "30m"})
    for minutes, is_lifted in ((29, True), (30, False)):
        now = NOW + timedelta(minutes=minutes)
        assert why_lifted(now + timedelta(minutes=1), Lift.of(plan, now), now).holds is is_lifted


@pytest.mark.parametrize("asked", ["", "true", "2030-01-02T00:00:00", "0001-01-01T00:00:00Z", "1m" * 51])
def test_an_annotation_that_states_no_time_lifts_nothing(asked):
    lift = Lift.of(stored(TrafficSchedule, schedule(), annotations={LIFT: asked}), NOW)
    assert why_lifted(NOW + timedelta(minutes=1), lift, NOW)[1:3] == (False, "InvalidAnnotation")


def test_a_cpu_trigger_is_set_only_where_every_container_asks_for_cpu():
    with_sidecar = flavour(100)
    with_sidecar["spec"]["template"]["spec"]["containers"].append({"name": "logs"})
    made = objects(schedule(router={"resources": {"limits": {"memory": "1Gi"}}}), [with_sidecar])
    assert "cpu" not in [each["type"] for each in made["ScaledObject/shop-precision-100"]["triggers"]]
    [router] = made["Deployment/shop-router"]["template"]["spec"]["containers"]
    assert router["resources"] == {"limits": {"memory": "1Gi"}, "requests": {"cpu": "100m"}}


@pytest.mark.parametrize("routing", ["NoSidecar", "Istio"])
def test_every_waiting_call_wakes_the_consumer_and_only_the_flavour_that_will_serve_it(routing):
    present, scheduled = (80, 50, 30), (90, 80, 60, 50, 10)
    made = objects(schedule(), [flavour(each) for each in present], scheduled=scheduled, routing=routing)
    wanted = {each: {f"under-way.precision-{each}"} for each in present}
    wanted[80].add("queue.urgent")
    for asked in {100, *present, *scheduled}:
        wanted[targets_of(made).choose(asked)[0]].add(f"queue.precision-{asked}")
    assert {each: queues_of(made[f"ScaledObject/shop-precision-{each}"]) for each in present} == wanted
    consumer = made["ScaledObject/shop-consumer"]
    assert queues_of(consumer) == set().union(*wanted.values())
    assert len({each["name"] for each in consumer["triggers"]}) == len(consumer["triggers"])


def test_what_may_be_at_zero_is_polled_often_and_needs_prometheus_only_for_a_stated_rate():
    none = {"minReplicaCount": 0}
    rated = {"autoscaling": none | {"requestsPerSecond": 9}}
    made = objects(schedule(router={"autoscaling": none}, consumer=rated, target={"autoscaling": none}), [flavour(100)])
    scaled = [made[f"ScaledObject/shop-{part}"] for part in ("router", "consumer", "precision-100")]
    assert [(each["minReplicaCount"], each.get("pollingInterval")) for each in scaled] == [(1, None), (0, 2), (0, 2)]
    assert ["prometheus" in {t["type"] for t in each["triggers"]} for each in scaled] == [True, True, False]


def test_carbon_leaves_waiting_calls_one_replica_where_the_minimum_is_none():
    none = {"autoscaling": {"minReplicaCount": 0}}
    plan = stored(TrafficSchedule, schedule(consumer=none, target=none))
    assert in_force(plan, {"consumer": 0, "target": 0}) == {"router": 8, "consumer": 1, "target": 1}


@pytest.mark.parametrize(
    ("last", "pods", "wanted"),
    [
        (None, [], "NoSidecar"),
        (None, [INJECTED], "Istio"),
        ("NoSidecar", [INJECTED, BARE], "NoSidecar"),
        ("NoSidecar", [consumer_pod(first=[{"name": "istio-proxy", "restartPolicy": "Always"}])], "Istio"),
        ("NoSidecar", [consumer_pod("logs", first=[{"name": "istio-proxy"}])], "NoSidecar"),
        ("NoSidecar", [consumer_pod("istio-proxy", of="cart")], "NoSidecar"),
        ("Istio", [], "Istio"),
        ("Istio", [INJECTED, consumer_pod(phase="Failed"), consumer_pod(of="cart")], "Istio"),
        ("Istio", [INJECTED, BARE], "SidecarLost"),
        ("SidecarLost", [INJECTED], "SidecarLost"),
        ("Disabled", [INJECTED], "Istio"),
    ],
)
def test_istio_routes_once_every_consumer_has_a_sidecar_and_never_after_one_came_without(last, pods, wanted):
    [routed] = discovered([schedule()], [service()], [flavour(100)])["plan"]
    consumer = {"metadata": {"labels": {ROUTING: last} if last else {}}}
    assert choose_routing(routed, consumer, pods, has_istio=True, has_routes=True) == wanted
    assert mesh_condition([replace(routed, routing=each) for each in ("Istio", wanted)]).reason == wanted


@pytest.mark.parametrize(("use_istio", "has_routes", "wanted"), [(False, True, "Disabled"), (True, False, "NoSidecar")])
def test_a_sidecar_is_not_used_against_the_schedule_or_without_its_routes(use_istio, has_routes, wanted):
    [routed] = discovered([schedule(useIstio=use_istio)], [service()], [flavour(100)])["plan"]
    assert choose_routing(routed, None, [INJECTED], has_istio=True, has_routes=has_routes) == wanted


def test_a_consumer_that_expects_a_sidecar_and_has_none_reaches_no_flavour():
    made = objects(schedule(), [flavour(100), flavour(50)], routing="Istio")
    [name] = {targets_of(made).choose(each)[1].host.partition(".")[0] for each in (100, 50)}
    assert name in made["VirtualService/shop-flavours"]["hosts"]
    templates = [each["template"] for each in (*made.values(), flavour(100)["spec"]) if "template" in each]
    assert not any(made[f"Service/{name}"]["selector"].items() <= t["metadata"]["labels"].items() for t in templates)


def test_long_names_leave_room_for_kedas_prefix_and_stay_apart():
    one, other = (objects(schedule(), [flavour(100, name)], name) for name in ("a" * 62 + "x", "a" * 62 + "y"))
    assert not one.keys() & other.keys()
    assert max(len("keda-hpa-" + each.partition("/")[2]) for each in one) <= 63


@pytest.mark.parametrize(
    ("live", "wanted", "is_as_wanted"),
    [
        ({"a": 1, "theirs": 2}, {"a": 1}, True),
        ({"a": 2}, {"a": 1}, False),
        ({"env": [{"name": "theirs"}, {"name": "a"}]}, {"env": [{"name": "a"}]}, True),
        ({"http": [{"name": "a", "fault": {}}]}, {"http": [{"name": "a"}]}, False),
        ({"selector": {"a": "1", "b": "2"}}, {"selector": {"a": "1"}}, False),
        ({"limits": {"cpu": "500m", "memory": "1Gi"}}, {"limits": {"cpu": "0.5", "memory": "1024Mi"}}, True),
        ({"limits": {"memory": "1G"}}, {"limits": {"memory": "1Gi"}}, False),
    ],
)
def test_drift_is_a_change_to_our_own_fields(live, wanted, is_as_wanted):
    assert holds(live, wanted) is is_as_wanted


def test_a_field_that_is_no_longer_wanted_is_noticed():
    assert not holds(sealed({"metadata": {}, "replicas": 1}), sealed({"metadata": {}}))


def test_an_object_restored_from_a_backup_may_be_adopted_but_not_deleted():
    restored = {"metadata": {"labels": OURS}}
    assert (may_adopt(restored), is_ours(restored), may_adopt({"metadata": {}})) == (True, False, False)


def test_only_what_an_ensembles_spec_has_gained_is_added():
    resource = stored(Ensemble, ensemble(jobs=[{"name": "a", "count": 5}, {"name": "b"}]))

    def record_with(**counts):
        return EnsembleRecord.model_construct(jobs=[GroupSpec(name=name, count=n) for name, n in counts.items()])

    assert resource.more_jobs(record_with(a=2)) == [{"name": "a", "count": 3}, {"name": "b"}]
    assert resource.more_jobs(record_with(a=5, b=1)) == []


def test_the_hub_takes_the_name_of_any_ensemble_resource():
    EnsembleSpec.model_validate(stored(Ensemble, ensemble("a" * 49 + ".b" * 90, paused=True)).body({}))


def test_the_schedule_resource_has_the_engines_settings():
    assert (
        crd_spec("trafficschedule")["properties"]["scheduler"]["properties"].keys() == Scheduler().model_dump().keys()
    )


def test_the_ensemble_resource_has_the_hubs_fields():
    hubs = EnsembleSpec.model_json_schema()

    def fields(schema, path=""):
        if "$ref" in schema:
            return fields(hubs["$defs"][schema["$ref"].rpartition("/")[2]], path)
        inner = [(path, each) for each in (*schema.get("anyOf", ()), schema.get("items")) if each]
        inner += [(f"{path}.{name}", each) for name, each in schema.get("properties", {}).items()]
        return {path}.union(*(fields(each, where) for where, each in inner))

    assert fields(crd_spec("ensemble")) - {".paused"} == fields(hubs) - {".name", ".team"}
