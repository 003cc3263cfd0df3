"""Schedules that were written for k8s-carbonrouter."""

from dataclasses import replace

import pytest

from lowtide_decision_engine.traffic.reading import read_config
from lowtide_operator.traffic.unused import unused_fields
from rigs.waiting import until
from tests.operator.manifests import flavour, schedule, service
from tests.operator.test_rules import PLATFORM, discovered

AUTOSCALING = {"minReplicaCount": 0, "maxReplicaCount": 6, "cooldownPeriod": 45, "cpuUtilization": 65}
RESOURCES = {
    "requests": {"cpu": "250000u", "memory": "2e8"},
    "limits": {"cpu": 2, "ephemeral-storage": "1Pi"},
    "claims": [{"name": "card", "request": "one"}],
}
SCHEDULER = {
    "policy": "round-robin",
    "targetError": "2e-1",
    "creditMin": " -3. ",
    "creditMax": "+3",
    "creditWindow": 900,
    "validFor": 40,
    "carbonTarget": "ATLANTIS",
    "throttleMin": "",
    "throttleIntensityFloor": "1E2",
    "throttleIntensityCeiling": "420.",
    "evaluator": "consumer",
    "discoveryInterval": 0,
    "carbonTimeout": 2**31 - 1,
    "carbonCacheTTL": -1,
}
EVERY_FIELD = {
    "scheduler": SCHEDULER,
    "router": {"debug": True, "autoscaling": AUTOSCALING, "resources": RESOURCES},
    "consumer": {"debug": False, "autoscaling": AUTOSCALING, "resources": {"claims": RESOURCES["claims"]}},
    "target": {"autoscaling": AUTOSCALING},
}
OLD_STATUS = {
    "activePolicy": "random",
    "validUntil": "2020-01-01T00:00:00Z",
    "flavours": [{"precision": 100, "weight": 100, "emissions": "1.5"}],
    **dict.fromkeys(("creditBalance", "creditVelocity", "creditTarget", "creditMin", "creditMax"), "0.5"),
    **dict.fromkeys(("processingThrottle", "carbonForecastNow", "carbonForecastNext"), "1"),
    "effectiveReplicaCeilings": {"target": 3},
    "carbonIndex": "low",
    "diagnostics": {"allowance": "0.2"},
    "forecastSchedule": [{"from": "noon", "to": "one", "forecast": "90", "index": "low"}],
    "routingEvaluator": "consumer",
}


def unused(platform=PLATFORM, deployment=None, **spec):
    plan = schedule() | {"spec": spec}
    [routed] = discovered([plan], [service()], [deployment or flavour(100)])["plan"]
    read_config(routed.config)
    return {each.split()[0] for each in unused_fields(routed.schedule.spec, routed.flavours, platform)}


def test_without_keda_each_scaling_rule_that_was_set_is_named():
    rules = {"autoscaling": {"minReplicaCount": 2, "cooldownPeriod": 5}}
    assert unused(consumer=rules, target=rules) == set()
    assert unused(replace(PLATFORM, has_keda=False), consumer=rules, target=rules) == {
        "spec.consumer.autoscaling.cooldownPeriod",
        "spec.target.autoscaling.cooldownPeriod",
        "spec.target.autoscaling.minReplicaCount",
    }


def test_a_rule_that_keda_cannot_follow_is_named():
    bare = flavour(100)
    del bare["spec"]["template"]["spec"]["containers"][0]["resources"]
    assert unused(deployment=bare) == set()
    assert unused(
        replace(PLATFORM, prometheus_url=None),
        bare,
        router={"autoscaling": {"queueLength": 3, "requestsPerSecond": 9}},
        consumer={"autoscaling": {"minReplicaCount": 0, "maxReplicaCount": 0, "cpuUtilization": 0}},
        target={"autoscaling": {"cpuUtilization": 50}},
    ) == {
        *("spec.router.autoscaling.queueLength", "spec.router.autoscaling.requestsPerSecond"),
        *("spec.consumer.autoscaling.maxReplicaCount", "spec.consumer.autoscaling.cpuUtilization"),
        "spec.target.autoscaling.cpuUtilization",
    }


@pytest.mark.slow
@pytest.mark.usefixtures("with_add_ons")
def test_a_schedule_is_taken_over_with_each_field_honoured_or_named(site, kubectl):
    def container(part):
        return kubectl.get("Deployment", f"shop-{part}")["spec"]["template"]["spec"]["containers"][0]

    kubectl.open_shop(**EVERY_FIELD)
    kubectl.apply(schedule(**EVERY_FIELD) | {"status": OLD_STATUS})  # as `kubectl get` saved it
    kubectl.patch("TrafficSchedule", "plan", {"status": OLD_STATUS}, "/status")
    assert kubectl.status() == OLD_STATUS
    site.start()
    kubectl.await_reasons(Ready="Reconciled", CarbonKnown="NoCarbon", FieldsHonoured="NoEffect")
    status = kubectl.status()
    assert not status.keys() & {"carbonIndex", "diagnostics", "forecastSchedule", "carbonForecastNow"}
    shown = [status[key] for key in ("activePolicy", "creditTarget", "creditMin", "creditMax", "routingEvaluator")]
    assert shown == ["round-robin", 0.2, -3, 3, "router"]
    unknown_zone, *fields = status["warnings"]
    assert "No source covers ATLANTIS" in unknown_zone
    assert unknown_zone in str(status["conditions"])
    assert {each.split()[0] for each in fields} == {
        *(f"spec.scheduler.{key}" for key in ("evaluator", "discoveryInterval", "carbonTimeout", "carbonCacheTTL")),
        *(f"spec.{part}.resources.claims" for part in ("router", "consumer")),
        "spec.router.autoscaling.minReplicaCount",
    }
    assert container("router")["env"][-1] == {"name": "LOWTIDE_LOG_LEVEL", "value": "debug"}
    assert container("router")["resources"]["requests"] == {"cpu": "250m", "memory": "200e6"}
    assert "LOWTIDE_LOG_LEVEL" not in str(container("consumer"))
    assert "memory" in container("consumer")["resources"]["limits"]
    reply = site.call("decision-engine", "PUT", "/config/by/hand", EVERY_FIELD)
    assert {"carbonTarget:", "scheduler.carbonCacheTTL", "router.debug"} <= {w.split()[0] for w in reply["warnings"]}

    kubectl.apply(schedule() | {"spec": None})
    kubectl.await_reasons(CarbonKnown="CarbonKnown", FieldsHonoured="FieldsHonoured")
    assert not any("ATLANTIS" in each or "no effect" in each for each in kubectl.status()["warnings"])
    until(lambda: "LOWTIDE_LOG_LEVEL" not in str(container("router")))
