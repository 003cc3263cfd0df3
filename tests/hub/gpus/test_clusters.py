"""How many GPUs of each type a cluster has, and what they draw."""

import pytest

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.errors import Refusal
from lowtide.messages.runs import Survey
from lowtide.parsing import parse
from lowtide.resources import Resources
from lowtide_hub.clusters.model import Cluster
from tests.hub.gpus.makers import MIXED, node, pool, survey_of
from tests.hub.makers import cluster, cluster_body

TWO_A100 = {"a100": {"count": 2}}
BOTH_POOLS = [pool("a100", 2), pool("t4", 4)]


@pytest.mark.parametrize(
    ("fields", "total", "types"),
    [
        ({"gpu": 6, "survey": MIXED}, 6, {"a100": 2, "t4": 4}),
        ({"gpu": 3, "survey": MIXED}, 3, {"a100": 2, "t4": 3}),
        ({"gpu": 0, "survey": MIXED}, 0, {}),
        ({"gpu": 4, "gpus": TWO_A100}, 6, {"a100": 2}),
        ({"gpus": TWO_A100, "survey": MIXED}, 2, {"a100": 2}),
        ({"gpus": {"a100": {"count": 8}}, "gpu": 3, "survey": MIXED}, 5, {"a100": 2, "t4": 3}),
        ({"gpus": {"A100": {"count": 1}}, "gpu": 9, "survey": MIXED}, 5, {"a100": 1, "t4": 4}),
        ({"gpus": TWO_A100, "gpu": 4, "survey": survey_of(node(None, 3))}, 3, {"a100": 2}),
        ({"gpus": TWO_A100, "survey": survey_of(node("t4", 4))}, 0, {}),
        ({"gpu": 6, "pools": BOTH_POOLS}, 6, {"a100": 2, "t4": 4}),
        ({"gpu": 6, "pools": BOTH_POOLS, "survey": MIXED}, 6, {"a100": 2, "t4": 4}),
        ({"gpu": 4, "pools": [pool("a100", 2)], "survey": survey_of(node("a100", 2))}, 4, {"a100": 4}),
    ],
)
def test_a_type_has_no_more_than_is_declared_and_no_more_than_nodes_and_pools_give(fields, total, types):
    capacity = cluster(**fields).capacity

    assert (capacity.gpu, capacity.gpu_types) == (total, types)


@pytest.mark.parametrize("pools", [BOTH_POOLS, [pool(None, 6)]])
def test_the_sum_of_pools_counts_no_named_gpu_twice(pools):
    summed = cluster(resources=None, pools=pools, gpus=TWO_A100)

    assert (summed.spec.resources.gpu_total, summed.declared.gpu, summed.capacity["gpu/a100"]) == (4, 6, 2)


@pytest.mark.parametrize(
    ("gpu_type", "watts", "is_assumed"),
    [
        ("a100", 300, False),
        ("t4", 70, True),
        ("h100-mig-1g.10gb", 100, True),
        ("home-made", 250, True),
        (None, 250, False),
    ],
)
def test_a_type_draws_its_stated_watts_or_else_its_typical_ones_as_a_guess(gpu_type, watts, is_assumed):
    site = cluster(gpu=4, gpus={"a100": {"count": 2, "watts": 300}}, survey=MIXED).site_for(gpu_type)

    assert (site.gpu_type, site.watt_gpu, site.has_assumed_watts(Resources(gpu=1))) == (gpu_type, watts, is_assumed)


def test_a_cluster_that_cannot_be_reached_keeps_the_types_that_were_seen():
    away = Cluster(spec=cluster(gpu=6).spec, survey=Survey(problems=["no answer"]), seen_gpu_types=["a100", "t4"])

    assert set(away.capacity.gpu_types) == {"a100", "t4"}
    assert (away.capacity.gpu, away.capacity["gpu/"]) == (6, 0)


def test_a_declared_type_that_no_node_has_is_warned_of():
    assert cluster(gpus={"a100-80gb": {"count": 2}}, survey=MIXED).gpu_warnings == [
        "gpus names a100-80gb, but its Nodes have only a100 and t4"
    ]
    assert not cluster(gpus=TWO_A100, survey=survey_of(node(None, 2), node("t4", 4))).gpu_warnings


@pytest.mark.parametrize(
    ("gpus", "field"),
    [
        ({"a100": {"count": 1.5}}, "gpus.a100.count"),
        ({"a100": {"count": -1}}, "gpus.a100.count"),
        ({"a100": {}}, "gpus.a100.count"),
        ({"a100": {"count": 1, "watts": 0}}, "gpus.a100.watts"),
        ({"a100": {"count": 1, "price": 3}}, "gpus.a100.price"),
        ({"a100": {"count": 1}, "A100": {"count": 1}}, "gpus"),
        ({"a/100": {"count": 1}}, "gpus.a/100"),
        (["a100"], "gpus"),
    ],
)
def test_gpus_that_make_no_sense_are_refused(gpus, field):
    with pytest.raises(Refusal) as refusal:
        parse(ClusterSpec, cluster_body(gpus=gpus))

    assert refusal.value.faults[0].field.startswith(field)
