"""Configs in the shapes that k8s-carbonrouter takes."""

from datetime import timedelta

import pytest

from lowtide.errors import Refusal
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.traffic.changes import configured
from lowtide_decision_engine.traffic.config import Scheduler
from lowtide_decision_engine.traffic.reading import read_config
from lowtide_decision_engine.traffic.schedule import make_schedule
from tests.engine.snapshots import NOON
from tests.engine.traffic.routed import SHOP, config


def named(warnings):
    return {each.split()[0] for each in warnings}


def bounds(read):
    return {name: (each.min_replicas, each.max_replicas) for name, each in read.components.items()}


def test_settings_may_stand_at_the_top_and_a_component_may_give_one_bound():
    components = {"router": {"minReplicas": 2}, "consumer": {"minReplicas": 30}, "target": {"maxReplicas": 0}}
    read, warnings = read_config({"targetError": 0.3, "evaluator": "router", "components": components})
    assert (read.scheduler.target_error, named(warnings)) == (0.3, {"scheduler.evaluator"})
    assert bounds(read) == {"router": (2, 10), "consumer": (30, 30), "target": (0, 0)}


def test_a_blank_setting_keeps_its_default():
    read, warnings = read_config(config(policy="", targetError=" ", carbonTarget="", validFor=None, evaluator=None))
    assert (read.scheduler, warnings) == (Scheduler(), [])


def test_a_schedules_spec_gives_its_bounds_and_the_rest_is_named():
    router = {"debug": True, "autoscaling": {"maxReplicaCount": 4, "cooldownPeriod": 9}, "resources": {"claims": []}}
    read, warnings = read_config({"router": router, "scheduler": {"carbonCacheTTL": 300, "carbonTimeout": -1}})
    assert bounds(read) == {"router": (1, 4)}
    assert named(warnings) == {
        *("router.debug", "router.autoscaling.cooldownPeriod", "router.resources.claims"),
        *("scheduler.carbonCacheTTL", "scheduler.carbonTimeout"),
    }


def test_strategies_are_flavours_and_a_name_of_ones_own_is_warned_of():
    flavours = [{"precision": 1, "name": "precision-100"}, {"precision": 0.4, "name": "rough"}]
    read, warnings = read_config({"strategies": flavours})
    assert (list(read.energies), named(warnings)) == ([100, 40], {"flavours[1].name"})


@pytest.mark.parametrize(
    ("document", "field"),
    [
        ({"targetErorr": 0.1}, "targetErorr"),
        ({"scheduler": {"polcy": ""}}, "scheduler.polcy"),
        ({"scheduler": {}, "policy": "p100"}, "policy"),
        ({"scheduler": 3}, "scheduler"),
        ({"router": {"autoscaling": {"maxReplicas": 3}}}, "router"),
        ({"router": {"autoscalng": {}}}, "router"),
        ({"router": {}, "components": {}}, "router"),
    ],
)
def test_a_misspelt_or_doubled_field_is_refused(document, field):
    with pytest.raises(Refusal) as refusal:
        read_config(document)
    assert [each.field for each in refusal.value.faults] == [field]


def weights(now=NOON, **scheduler):
    service = configured(None, SHOP, read_config(config(**scheduler))[0])
    return make_schedule(service, Curve.unknown(), now, 15).weights.by_precision


def test_round_robin_shares_evenly_as_far_as_the_floor_allows():
    assert weights(policy="round-robin") == {100: 34, 50: 33, 30: 33}
    assert weights(policy="round-robin", targetError=0) == {100: 100, 50: 0, 30: 0}


def test_random_draws_new_weights_for_each_schedule():
    first, again, later = (weights(NOON + timedelta(seconds=each), policy="random") for each in (0, 0, 15))
    assert first == again != later
    assert sum(later.values()) == 100
