from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.budgets import Budget
from lowtide.messages.runs import ListOrders, Survey
from lowtide.resources import Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.eligibility import eligibility
from lowtide_hub.runs.orders import lease
from lowtide_hub.scheduling.gates import MOST_REASONS, Decisions
from tests.hub.makers import (
    NOON,
    STATED,
    after,
    cluster,
    cluster_body,
    ended,
    fleet_of,
    gates_for,
    job,
    plan_for,
    planned,
    queue_of,
    released,
    running,
)

GB, DE = cluster("gb"), cluster("de")
DOWN = Survey(problems=("its API server does not answer",))


def decide(waiting, *, clusters=(GB,), **fields):
    return gates_for(waiting, fleet_of(*clusters), **fields)


def opened(decisions):
    return [(each.job.id, each.site.cluster) for each in decisions.opened]


def test_a_gate_opens_at_the_planned_start_and_not_before():
    waiting = [planned(job(deadline_minutes=300), "gb", after(60))]
    assert decide(waiting, now=after(59.99)) == Decisions()
    assert opened(decide(waiting, now=after(60))) == [("a", "gb")]


def test_room_is_checked_again_as_the_gate_opens():
    [(_, reason)] = decide([planned(job(cpu=4))], live=[running(job("overrunning", cpu=6), at=after(-90))]).blocked
    assert "needs 4 CPUs; gb has 2 CPUs free" in reason


@pytest.mark.parametrize(("overdue_minutes", "starts"), [(5, True), (6, False)])
def test_a_slow_plan_does_not_lose_a_job_its_turn_to_the_one_planned_after_it(overdue_minutes, starts):
    first = planned(job("first", cpu=8, runtime_minutes=10))
    second = planned(job("second", cpu=8, deadline_minutes=600), start=after(10))
    assert bool(opened(decide([first, second], now=after(overdue_minutes)))) is starts


def test_a_job_that_cannot_start_does_not_block_those_for_other_clusters():
    waiting = [planned(job("a", cpu=8, deadline_minutes=70)), planned(job("b"), "de")]
    assert opened(decide(waiting, live=[running(job("x"))], clusters=(GB, DE))) == [("b", "de")]


def test_a_gate_stays_closed_towards_an_unreachable_cluster_and_says_why():
    [(_, reason)] = decide([planned(job())], clusters=[cluster("gb", survey=DOWN)]).blocked
    assert "gb is unreachable: its API server does not answer" in reason


def test_while_the_engine_answers_an_unplanned_job_waits_for_it_unless_pressed():
    relaxed, pressed = job("relaxed", deadline_minutes=300), job("pressed", deadline_minutes=65)
    assert decide([relaxed, pressed]) == Decisions()
    assert opened(decide([relaxed, pressed], now=after(0.2))) == [("pressed", "gb")]


def test_without_the_engine_jobs_start_in_the_order_of_the_queue():
    waiting = [job("none", cpu=8), job("later", cpu=8, deadline_minutes=400), job("soon", cpu=8, deadline_minutes=200)]
    assert opened(decide(waiting, now=after(2), engine_lost_at=NOON)) == [("soon", "gb")]


def test_a_brief_loss_of_the_engine_costs_no_saving():
    waiting = [job("new", deadline_minutes=300), planned(job("old", deadline_minutes=300), "gb", after(100))]
    assert decide(waiting, now=after(0.5), engine_lost_at=NOON) == Decisions()
    assert opened(decide(waiting, now=after(1), engine_lost_at=NOON)) == [("new", "gb")]


def test_without_the_engine_the_cluster_last_heard_to_be_cleanest_wins_and_unknown_is_not_clean():
    clusters = (cluster("at"), GB, DE)
    waiting = [job(clusters=fleet_of(*clusters))]
    decisions = decide(waiting, clusters=clusters, engine_lost_at=NOON, last_intensity={"GB": 200, "DE": 400})
    assert opened(decisions) == [("a", "gb")]
    assert decisions.opened[0].plan.estimated_co2_g == 24


def test_without_the_engine_room_is_kept_for_an_earlier_deadline():
    booked = planned(job("booked", cpu=8, deadline_minutes=120), "gb", after(30))
    waiting = [booked, job("long", runtime_minutes=60), job("short", runtime_minutes=20)]
    assert opened(decide(waiting, engine_lost_at=NOON)) == [("short", "gb")]


def test_small_jobs_cannot_starve_a_large_one_with_a_deadline():
    waiting = [job("large", cpu=8, deadline_minutes=130), job("small", cpu=2, runtime_minutes=600)]
    assert opened(decide(waiting, now=after(2), live=[running(job("x"))], engine_lost_at=NOON)) == []


def test_a_job_that_waits_for_a_lost_engine_keeps_its_room():
    waiting = [job("due", cpu=8, deadline_minutes=120), job("long", cpu=8, runtime_minutes=240)]
    assert opened(decide(waiting, engine_lost_at=NOON)) == []


def test_a_job_that_waits_only_for_room_does_not_wait_for_the_next_slot():
    large = planned(job("large", cpu=8, priority=1), "gb", after(5))
    small, live = planned(job("small", cpu=1, runtime_minutes=2)), running(job("x", runtime_minutes=1))
    assert opened(decide([large, small], live=[live])) == []
    assert opened(decide([large, small], now=after(1))) == [("large", "gb")]


def test_not_before_holds_without_the_engine_until_a_user_says_start_now():
    waiting = job(not_before=after(60))
    assert decide([waiting], engine_lost_at=NOON) == Decisions()
    assert opened(decide([lifecycle.hurry(waiting, NOON).job], engine_lost_at=NOON)) == [("a", "gb")]


@settings(deadline=None, derandomize=True, suppress_health_check=[HealthCheck.too_slow])
@given(
    st.lists(st.tuples(st.floats(0.1, 8), st.sampled_from([None, 61, 500]), st.booleans()), max_size=20), st.booleans()
)
def test_open_gates_never_overfill_a_cluster(shapes, engine_lost):
    waiting = [job(str(n), cpu=cpu, mem_gb=1, deadline_minutes=minutes) for n, (cpu, minutes, _) in enumerate(shapes)]
    waiting = [planned(each) if has_plan else each for each, (*_, has_plan) in zip(waiting, shapes, strict=True)]
    decisions = decide(waiting, now=after(5), live=[released(job("x", cpu=1))], engine_lost_at=engine_lost and NOON)
    assert sum(each.job.terms.demand.cpu for each in decisions.opened) <= 7 + 1e-6


def test_nodes_lower_what_is_planned_and_a_pod_must_fit_one():
    node = Resources(cpu=3, mem_gb=32)
    few = cluster("gb", survey=Survey(capacity=node, node_shapes=(node,)))
    small = cluster("de", survey=Survey(capacity=node + node, node_shapes=(node,)))
    found = eligibility(job(cpu=4), fleet_of(few, small), NOON)
    assert found.usable == ()
    assert found.ruled_out == {
        "gb": "it needs 4 CPUs; gb has 3 CPUs",
        "de": "it needs 4 CPUs; the best node has 3 CPUs",
    }


def test_an_unreachable_cluster_is_planned_with_only_when_there_is_no_other():
    fleet = fleet_of(cluster("gb", survey=DOWN), DE)
    assert eligibility(job(), fleet, NOON).usable == ("de",)
    assert eligibility(job(affinity_clusters=["gb"]), fleet, NOON).usable == ("gb",)


def test_a_job_that_found_no_room_tries_another_cluster():
    assert eligibility(ended(released(job(), GB), NOON, "no-room"), fleet_of(GB, DE), NOON).usable == ("de",)


def asker(name, allow_local=True):
    return ListOrders(dispatcher=name, allow_local=allow_local, contexts=("gb",))


def test_a_cluster_has_one_dispatcher_until_that_one_falls_silent():
    leased = lease(GB, asker("one"), (), NOON)
    assert lease(leased, asker("two"), (), after(0.1)) is None
    assert lease(leased, asker("two"), {"gb"}, after(1)).dispatcher == "two"
    assert lease(DE, asker("one"), (), NOON) is None


def test_local_runs_never_move_to_another_host():
    local = cluster("gb", executor="local")
    assert lease(local, asker("one", allow_local=False), (), NOON) is None
    leased = lease(local, asker("one"), {"gb"}, NOON)
    assert lease(leased, asker("two"), {"gb"}, after(999)) is None
    assert lease(leased, asker("two"), (), after(999)).dispatcher == "two"


def of_red(waiting):
    return waiting.model_copy(update={"spec": replace(waiting.spec, team="red")})


def budget(limit_g):
    return {"red": Budget(limit_g=limit_g, renews_at=after(720))}


def test_a_job_over_its_budget_loses_its_place_and_is_then_left_alone():
    clusters = (cluster("gb", carbon_intensity=100),)
    waiting = [planned(of_red(job("a"))), planned(of_red(job("b"))), planned(job("c"))]
    decisions = decide(waiting, clusters=clusters, budgets=budget(23))
    [(_, plan)] = decisions.over_budget
    assert opened(decisions) == [("a", "gb"), ("c", "gb")]
    assert plan.reason == (
        "Held, because the team's carbon budget for January is 23 g; receipts have taken 0 g, "
        "started jobs will take about 12 g, and this would add about 12 g on gb."
    )
    held = lifecycle.adopt_plan(waiting[1], plan).job
    assert held.place is None
    assert decide([held], clusters=clusters, budgets=budget(1), is_released=True) == Decisions()


def test_a_job_that_was_stopped_to_move_goes_on_whatever_the_budget():
    waiting = planned(of_red(job()))
    assert opened(decide([waiting], budgets=budget(0))) == []
    assert opened(decide([waiting.model_copy(update={"move": waiting.plan})], budgets=budget(0))) == [("a", "gb")]


def test_without_the_engine_assumed_watts_decide_no_place():
    clusters = (cluster("de", watt_cpu=1), Cluster(spec=ClusterSpec(**unstated(cluster_body("fr")))))
    waiting = [job(clusters=fleet_of(*clusters))]
    decisions = decide(waiting, clusters=clusters, engine_lost_at=NOON, last_intensity={"FR": 100, "DE": 300})
    assert opened(decisions) == [("a", "fr")]


def unstated(body):
    return {name: value for name, value in body.items() if name not in STATED}


@pytest.mark.parametrize(
    ("home", "marginal", "order"), [(None, "GB", "de gb"), ("de", "DE", "de gb"), ("gb", "DE", "gb de")]
)
def test_without_the_engine_a_job_crosses_to_the_other_kind_of_zone_only_for_room(home, marginal, order):
    waiting = [job(name, clusters=fleet_of(GB, DE), cpu=8, home_cluster=home) for name in "ab"]
    intensity = dict(zip(order.upper().split(), (400, 100), strict=True))
    decisions = decide(
        waiting, clusters=(GB, DE), engine_lost_at=NOON, last_intensity=intensity, marginal_zones={marginal}
    )
    assert [name for _, name in opened(decisions)] == order.split()


def test_of_the_jobs_that_cannot_wait_the_higher_priority_goes_first_with_or_without_the_engine():
    waiting = [job("soon", cpu=8, deadline_minutes=62), job("first", cpu=8, deadline_minutes=65, priority=1)]
    assert opened(decide([planned(each) for each in waiting])) == [("first", "gb")]
    assert opened(decide(waiting, engine_lost_at=NOON)) == [("first", "gb")]


def test_a_long_line_of_jobs_that_do_not_fit_hides_none_that_does():
    waiting = [*(job(f"large-{n}", cpu=8) for n in range(500)), job("small", cpu=1, runtime_minutes=1)]
    decisions = decide(waiting, live=[running(job("x"))], engine_lost_at=NOON)
    assert opened(decisions) == [("small", "gb")]
    assert len(decisions.blocked) == MOST_REASONS


def test_the_gates_look_only_at_the_jobs_that_are_due_and_those_planned_next_to_them():
    starts = {"due": ("gb", 0), "next": ("gb", 4), "later": ("gb", 6), "elsewhere": ("de", 4)}
    waiting = [planned(job(name, deadline_minutes=600), where, after(at)) for name, (where, at) in starts.items()]
    queue = queue_of([*waiting, job("unplanned", deadline_minutes=600)], fleet_of(GB, DE))
    assert {name for line in queue.lines.due(NOON) for name in line.jobs} == {"due", "next"}
    assert {name for line in queue.lines.due(after(6)) for name in line.jobs} == starts.keys()


@pytest.mark.parametrize(
    ("deadline_minutes", "plan", "is_event"),
    [
        (600, plan_for("gb", after(120), co2_g=2), False),
        (600, plan_for("gb", after(60)), False),
        (600, plan_for("gb", after(60), co2_g=0.5), True),
        (600, plan_for("de", after(120)), True),
        (None, plan_for("de", after(60), co2_g=0.5), False),
    ],
    ids=["new estimate", "moves up", "cleaner hour", "other cluster", "waits only for room"],
)
def test_a_new_place_or_time_is_an_event_unless_the_job_only_moves_along_with_the_queue(
    deadline_minutes, plan, is_event
):
    queue = queue_of([planned(job(deadline_minutes=deadline_minutes), "gb", after(120))], fleet_of(GB, DE))
    queue.adopt(queue.jobs["a"], plan, NOON)
    assert [(each.unsaved, not each.is_announced) for each in queue.unsaved()] == [(plan, is_event)]


def test_jobs_that_a_budget_holds_hide_no_shorter_one_that_it_allows():
    waiting = [of_red(job(f"j{n}", runtime_minutes=1 if n == 300 else 600)) for n in range(301)]
    clusters = (cluster("gb", carbon_intensity=100),)
    assert opened(decide(waiting, clusters=clusters, budgets=budget(1), engine_lost_at=NOON)) == [("j300", "gb")]
