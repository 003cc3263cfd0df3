"""Jobs are stopped only if that makes room on Nodes that can take the waiting job's Pods."""

import random
from dataclasses import replace
from itertools import combinations

import pytest

from lowtide.messages.runs import Fit, Survey
from lowtide.resources import Resources
from lowtide_dispatcher.kube.capacity.node_rooms import SPARE_NODES, node_rooms
from lowtide_dispatcher.kube.naming import run_labels
from lowtide_dispatcher.kube.objects import Pod
from lowtide_hub.jobs.work import PodSet
from tests.dispatcher.test_gpu_types import METADATA, PRODUCT, node, pod_on
from tests.hub.makers import cluster, released
from tests.hub.preemption.makers import late, preemptions, sized, stopped, tenant


def pod_of(job, on):
    run, size = job.attempts[-1].run, job.spec.largest_pod
    notes = {"lowtide/job-id": run.job_id, "lowtide/attempt": str(run.attempt)}
    metadata = METADATA | {"name": job.name, "labels": run_labels("gb", run), "annotations": notes}
    limits = {"cpu": size.cpu} | ({"nvidia.com/gpu": size.gpu} if size.gpu else {})
    spec = {"nodeName": on, "containers": [{"resources": {"limits": limits}}]}
    return Pod.model_validate({"metadata": metadata, "spec": spec})


def scene(on, nodes=None, others=(), cpu=None, **fields):
    """The jobs `on` each Node of 8 CPUs, and a dispatcher that sees them. The cluster has room for no more."""
    nodes = nodes or [node(name, {"pool": name}, {}) for name in on]
    live = list({job.id: job for jobs in on.values() for job in jobs}.values())
    ours = [pod_of(job, name) for name, jobs in on.items() for job in jobs]
    survey = Survey(capacity=Resources(cpu=999, mem_gb=64))
    gb = cluster(cpu=cpu or sum(job.spec.demand.cpu for job in live), **{"survey": survey} | fields)
    return {"live": live, "clusters": [gb], "nodes": lambda call: node_rooms(call, nodes, (), ours, others)}


def fixed(name, size=4):
    return tenant(name, size, preemptible=False)


def selecting(waiting, **labels):
    spec = replace(waiting.spec, runs_as=replace(waiting.spec.runs_as, node_selector=labels))
    return waiting.model_copy(update={"spec": spec, "fits": {"gb": Fit(has_nodes=True)}})


def of_pods(job, count):
    return job.model_copy(update={"spec": replace(job.spec, pod_sets=(PodSet(job.spec.demand, count),))})


SPLIT = {"a": [tenant("a1"), fixed("a2")], "b": [tenant("b1"), fixed("b2")]}
WHOLE = {"c": [tenant("c1", priority=1), tenant("c2", priority=1)]}


def test_room_that_would_be_split_over_two_nodes_is_not_made():
    assert stopped([late(size=8)], **scene(SPLIT)) == {}
    assert stopped([late(size=8)], **scene(SPLIT | WHOLE)) == {"urgent": ["c1", "c2"]}


def test_more_are_stopped_than_the_cluster_lacks_if_its_free_room_is_on_another_node():
    assert stopped([late(size=8)], **scene({"a": [fixed("a2")]} | WHOLE, cpu=16)) == {"urgent": ["c1", "c2"]}


def test_a_job_that_happens_to_be_on_a_node_that_the_selector_rules_out_is_spared():
    assert stopped([selecting(late(), pool="c")], **scene(SPLIT | WHOLE)) == {"urgent": ["c1"]}


@pytest.mark.parametrize(
    "closed", [node("a", {}, {}, "kept"), node("a", {}, {}).model_copy(update={"unschedulable": True})]
)
def test_a_job_on_a_tainted_or_cordoned_node_is_spared(closed):
    on = {"a": SPLIT["a"]} | WHOLE
    assert stopped([late()], **scene(on, [closed, node("c", {}, {})])) == {"urgent": ["c1"]}


def test_other_people_s_pods_keep_their_part_of_a_node():
    on = {"a": [tenant("a1")]} | WHOLE
    assert stopped([late(size=8)], **scene(on, cpu=16)) == {"urgent": ["a1"]}
    assert stopped([late(size=8)], **scene(on, others=[pod_on("a", {"cpu": 1})], cpu=16)) == {"urgent": ["c1", "c2"]}


def test_a_job_on_any_node_will_do_where_only_the_declared_total_is_short():
    assert stopped([selecting(late(), pool="b")], **scene({"a": SPLIT["a"], "b": []})) == {"urgent": ["a1"]}


def test_gpus_are_freed_on_one_node_of_the_type():
    size, types = {"cpu": 1, "gpu": 1}, {"t4": {"count": 4}}
    typed = cluster(gpus=types)
    a1, a2, b1, b2 = (tenant(name, size, typed, gpu_type="t4", priority=n % 2) for n, name in enumerate("wxyz"))
    nodes = [node(name, {PRODUCT: "Tesla-T4"}, {"nvidia.com/gpu": 2}) for name in "ab"]
    survey = Survey(capacity=Resources(cpu=16, mem_gb=64, gpu=4).with_gpu_type("t4"))
    given = scene({"a": [a1, a2], "b": [b1, b2]}, nodes, cpu=16, gpus=types, survey=survey)
    assert stopped([late(size={"cpu": 1, "gpu": 2})], **given) == {"urgent": ["w", "x"]}


def test_each_pod_of_a_job_needs_a_node():
    assert stopped([of_pods(late(), 2)], **scene(SPLIT)) == {"urgent": ["a1", "b1"]}
    assert stopped([of_pods(late(size=6), 2)], **scene(SPLIT | WHOLE)) == {}


def test_one_job_on_two_nodes_is_stopped_rather_than_two():
    wide = of_pods(tenant("wide", priority=1), 2)
    on = {"a": [tenant("a1"), wide], "b": [tenant("b1"), wide]}
    assert stopped([of_pods(late(), 2)], **scene(on)) == {"urgent": ["wide"]}


def test_two_waiting_jobs_do_not_count_on_the_same_free_room():
    on = {"a": [tenant("a1", 2), tenant("a2", 2), fixed("a3", 2)], "b": [tenant("b1", 2), fixed("b2", 6)]}
    assert stopped([late("one"), late("two")], **scene(on, cpu=16)) == {"one": ["a1"]}


def test_nothing_is_stopped_while_a_pod_that_has_no_node_would_take_the_room():
    given = scene(WHOLE, cpu=12)
    given["live"].append(released(sized("pending", 4)))
    assert stopped([late()], **given) == {}


def test_nothing_is_stopped_before_the_dispatcher_has_answered_or_if_it_does_not():
    asking = preemptions([late()], **scene(WHOLE) | {"nodes": None})
    assert (asking.opened, len(asking.questions), len(asking.put_off)) == ([], 1, 1)
    assert stopped([late()], **scene(WHOLE) | {"nodes": lambda _: None}) == {}


def test_where_nodes_cannot_be_seen_only_a_pod_as_large_and_no_freer_is_stopped():
    unseen = scene({"a": [tenant("small", 2), tenant("other", 2), tenant("large", priority=1)]}, survey=Survey())
    assert stopped([late()], **unseen) == {"urgent": ["large"]}
    assert stopped([late(size=6)], **unseen) == {}
    assert stopped([selecting(late(), pool="a")], **unseen) == {}


def test_a_local_cluster_is_one_pool():
    local = scene(SPLIT, executor="local", survey=Survey())
    assert stopped([late(size=8)], **local) == {"urgent": ["a1", "b1"]}


def test_an_answer_lists_few_of_thousands_of_idle_nodes():
    given, asked = scene(WHOLE | {f"idle-{number}": [] for number in range(2000)}), []
    stopped([late()], **given | {"nodes": asked.append})
    assert len(given["nodes"](asked[0]).nodes) == 2 + SPARE_NODES


def test_what_is_stopped_always_makes_room_and_for_one_pod_is_the_fewest_that_would():
    stops = 0
    for seed in range(150):
        rng, on = random.Random(seed), {}
        for name in "abc":
            sizes = rng.choice([(2, 2, 4), (4, 4), (1, 3, 3), (6, 1), (2, 2, 2)])
            on[name] = [tenant(f"{name}{n}", size, preemptible=rng.random() < 0.7) for n, size in enumerate(sizes)]
        size, pods, given = rng.choice([3, 4, 6]), rng.choice([1, 1, 2, 3]), scene(on)

        def makes_room(names, on=on, size=size, pods=pods):
            free = [8 - sum(job.spec.demand.cpu for job in jobs if job.name not in names) for jobs in on.values()]
            freed = sum(job.spec.demand.cpu for jobs in on.values() for job in jobs if job.name in names)
            return sum(each // size for each in free) >= pods and freed >= size * pods

        allowed = [job.name for job in given["live"] if job.spec.preemptible]
        least = next((n for n in range(1, 10) if any(map(makes_room, combinations(allowed, n)))), 0)
        victims = stopped([of_pods(late(size=size), pods)], **given).get("urgent", [])
        assert makes_room(victims) if least else not victims, seed
        assert pods > 1 or len(victims) == least, seed
        stops += bool(victims)
    assert stops > 75
