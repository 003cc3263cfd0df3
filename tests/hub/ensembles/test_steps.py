"""What holds under every algorithm."""

import pytest
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from lowtide.errors import Conflict, Refusal
from lowtide.resources import Resources
from lowtide.values import Value
from lowtide_hub.ensembles import changes
from lowtide_hub.ensembles.algorithms import BUILT_IN
from lowtide_hub.ensembles.model import Task
from lowtide_hub.ensembles.rules import Algorithm, Decision, Recheck, Scale, Submit, Terminate
from tests.hub.ensembles.simulation import Simulation, body, group, member

every_algorithm = pytest.mark.parametrize("name", BUILT_IN)


def options_for(name, tasks):
    return {"successes": tasks} if name == "workload-success" else {"terminateChecks": 2}


def simulation(name, members, jobs, cpu=8, **fields):
    options = options_for(name, sum(each["count"] for each in jobs))
    return Simulation(body(name, options, members, jobs, **fields), cpu=cpu)


@every_algorithm
def test_a_higher_priority_goes_first(name):
    assert simulation(name, [member(max_size=1)], [group("a", 3), group("b", 3, priority=1)]).run().order == "bbbaaa"


@every_algorithm
def test_a_wide_task_runs_on_a_member_that_starts_empty(name):
    assert simulation(name, [member()], [group("a", 2, nodes=4), group("b", 3)]).run().ensemble.succeeded == 5


@every_algorithm
@pytest.mark.parametrize("deadline", [{}, {"deadline_minutes": 1}])
def test_members_that_share_a_cluster_make_room_for_a_wide_task(name, deadline):
    members = [member("m", size=2), member("n", size=2)]
    assert simulation(name, members, [group(count=2, nodes=3)], cpu=4, **deadline).run().ensemble.succeeded == 2


def test_a_task_that_other_members_minimums_leave_no_room_for_is_refused():
    with pytest.raises(Refusal, match="m can have 2, n can have 2"):
        Simulation(body(members=[member("m", min_size=2), member("n", min_size=2)], jobs=[group(nodes=3)]), cpu=4)


def test_narrow_tasks_do_not_starve_a_wide_one():
    jobs = [group("a"), group("b", nodes=4), group("c", 4)]
    assert Simulation(body(members=[member(min_size=4)], jobs=jobs)).run().order == "abcccc"


def test_a_member_is_held_to_its_clusters_gpus_and_says_so():
    members = [member(node={"cpu": 1, "mem_gb": 1, "gpu": 1})]
    run = simulation("select-fastest-runtime", members, [group(count=6)]).run(20)
    assert run.most_out == 2
    assert "GPU" in run.ensemble.members["m"].note


@every_algorithm
def test_it_waits_for_room_and_for_a_closed_cluster(name):
    run = simulation(name, [member(min_size=0)], [group(count=2)])
    run.taken["gb"] = Resources(cpu=8)
    run.run(100).taken.clear()
    run.closed["m"] = "it is cordoned"
    assert not run.run(200).launched
    run.closed.clear()
    assert run.run().ensemble.succeeded == 2


def own_goal():
    members = [member("m"), member("n", algorithm={"name": "workload-success", "options": {"successes": 2}})]
    jobs = [group("a", 5, members=["m"]), group("b", None, members=["n"]), group("c", None, members=["m"])]
    return Simulation(body(members=members, jobs=jobs), seconds=lambda task: 1 if task.group == "a" else 25)


def test_a_members_own_algorithm_counts_only_the_groups_that_it_can_take():
    run = own_goal()
    run.fails = lambda task: task.group == "b" and task.index < 2
    assert run.run().ensemble.groups["b"].on["n"].succeeded == 2
    assert (run.order.count("a"), run.order.count("c")) == (5, 1)
    assert "18 tasks not launched" in run.ensemble.message


def test_jobs_cannot_be_added_for_members_that_have_ended():
    run = own_goal().run(50)
    with pytest.raises(Conflict, match="are ending"):
        run.add(group("b"))
    run.add(group("a"))
    assert run.run().order.count("a") == 6


def test_jobs_added_just_before_the_end_run_and_those_just_after_are_refused():
    run = Simulation(body(options={"terminateChecks": 2})).run(39)
    run.add(group("b", command=["true"]))
    late = run.admit_more(group("c", command=["true"]))
    assert run.run().order == "ab"
    with pytest.raises(Conflict, match="already Completed"):
        changes.add_groups(run.ensemble, late, run.now)


def test_two_different_groups_added_at_once_under_one_name_are_not_merged():
    run = Simulation(body())
    slower = run.admit_more(group("b", command=["one"]))
    run.add(group("b", command=["other"]))
    with pytest.raises(Conflict, match="added meanwhile"):
        changes.add_groups(run.ensemble, slower, run.now)


@every_algorithm
def test_a_pause_outranks_a_deadline(name):
    run = simulation(name, [member()], [group(count=12)], deadline_minutes=1).run(5)
    run.change(changes.pause)
    launched = len(run.launched)
    paused = run.run(300).ensemble.members["m"]
    assert (len(run.launched), paused.size, paused.pace) == (launched, 0, "free")
    run.change(changes.resume)
    assert run.run().ensemble.succeeded == 12
    assert run.ensemble.is_late(run.now)


def test_a_goal_that_is_reached_ends_it_even_while_a_task_is_refused():
    run = Simulation(body("workload-success", {"successes": 1}, jobs=[group(count=5)])).run(5)
    refused = Task(group="a", member="m", index=1, nodes=1, launched_at=run.now)
    run.ensemble = run.ensemble.model_copy(update={"refused": refused})
    assert run.run().ensemble.phase == "Completed"


def answering(*actions):
    class Fixed(Algorithm[Value]):
        def check(self, queue, memory):
            return Decision(memory, actions)

        fill = check

    return Simulation(body("fixed", jobs=[group(count=9)]), algorithms={"fixed": Fixed})


@pytest.mark.parametrize("hook", ["model_post_init", "faults", "default_count"])
def test_an_algorithm_that_raises_over_its_options_refuses_the_ensemble(hook):
    def fail(*_arguments):
        raise RuntimeError("out of ideas")

    broken = type("Broken", (BUILT_IN["workload-demand"],), {hook: property(fail) if hook == "default_count" else fail})
    with pytest.raises(Refusal, match=r"algorithm\.name: .*out of ideas"):
        Simulation(body("broken"), algorithms={"broken": broken})


def test_an_algorithms_answers_are_held_to_the_limits():
    run = answering(Scale("m", 99, "Up"), *[Submit("a", "m", "Go")] * 9, Scale("m", 0, "Down"), Recheck(1e9, "Rest"))
    assert (run.run(0).most_out, run.sizes) == (4, [(0, 4)])
    assert [entry.action for entry in run.history].count("recheck") == 1


def test_an_answer_of_the_wrong_type_fails_the_step():
    with pytest.raises(ValidationError, match="for Crew"):
        answering(Scale("m", 1, "Up"), Submit("a", "m", "Go"), Terminate(7)).run(0)


@st.composite
def choices(draw):
    name = draw(st.sampled_from(list(BUILT_IN)))
    options = options_for(name, draw(st.integers(1, 3)))
    if name in ("workload-demand", "random-selection"):
        options["scaleThreshold"] = draw(st.sampled_from([0, 50]))
        options["scaleUpStrategy"] = draw(st.sampled_from(["nextJob", "smallestJob", "largestJob", "randomJob"]))
        options["scaleChecks"] = draw(st.integers(1, 4))
    return {"name": name, "options": options}


@st.composite
def bodies(draw):
    members, jobs = [], []
    for name in "mno"[: draw(st.integers(1, 3))]:
        least, size, most = sorted([draw(st.integers(0, 1)), draw(st.integers(0, 3)), draw(st.integers(2, 5))])
        fields = {"cluster": draw(st.sampled_from(["gb", "de"])), "algorithm": draw(st.none() | choices())}
        fields["price_per_node_hour"] = draw(st.integers(0, 3))
        members.append(member(name, min_size=least, size=size, max_size=most, **fields))
    for name in "abc"[: draw(st.integers(1, 3))]:
        only = draw(st.lists(st.sampled_from([each["name"] for each in members]), max_size=1))
        fields = {"nodes": draw(st.integers(1, 3)), "priority": draw(st.integers(0, 1)), "members": only}
        jobs.append(group(name, draw(st.integers(1, 6)), runtime_minutes=draw(st.sampled_from([None, 0.3])), **fields))
    choice, minutes = draw(choices()), draw(st.sampled_from([None, 1, 20]))
    return body(choice["name"], choice["options"], members, jobs, deadline_minutes=minutes)


@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(bodies(), st.integers(3, 6), st.sampled_from([0, 1, 2]), st.integers(1, 40))
def test_any_ensemble_that_is_admitted_keeps_the_invariants_and_ends(given, cpu, fail_every, seconds):
    try:
        run = Simulation(given, cpu=cpu, seconds=lambda task: seconds + 3 * task.index)
    except Refusal:
        reject()
    run.fails = lambda task: fail_every and task.index % fail_every == 0
    run.intensity["gb"] = (400, 100)
    ensemble = run.run().ensemble
    assert ensemble.succeeded + ensemble.failed == len(run.launched)
    assert not any(each.size for each in ensemble.members.values())
    with_goal = {name for crew in ensemble.crews if crew.algorithm.name == "workload-success" for name in crew.members}
    assert all(each.on.keys() <= with_goal for each in ensemble.groups.values() if each.waiting)
