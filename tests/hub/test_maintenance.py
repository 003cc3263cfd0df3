"""Maintenance windows at the gates, in pauses, pipelines, ensembles and baselines, and over the API."""

import asyncio
from dataclasses import replace

import pytest

from lowtide.figures import stamp
from lowtide.maintenance import MaintenanceWindow
from lowtide.messages.planning import QuoteJob
from lowtide.messages.runs import Survey
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.jobs.eligibility import eligibility
from lowtide_hub.jobs.expectation import Expectation
from lowtide_hub.jobs.model import Step
from lowtide_hub.pipelines.graph import Graph
from lowtide_hub.pipelines.joining import join, linked
from lowtide_hub.pipelines.windows import StepTerms, windows_of
from lowtide_hub.scheduling.engine_terms import offers, waiting_on
from lowtide_hub.scheduling.later_steps import leave_time_for_later_steps
from lowtide_hub.scheduling.moves import can_take
from lowtide_hub.scheduling.pauses import around_maintenance, without_the_engine
from tests.hub.conftest import on_sqlite, refused
from tests.hub.ensembles.simulation import Simulation, body, group
from tests.hub.makers import NOON, RULES, after, cluster, fleet_of, gates_for, job, planned, queue_of, running
from tests.hub.pausing.test_hub import store
from tests.hub.pausing.test_rules import carbon, engine, paused, reviewed, started, suspended


def window(start, end):
    return {"start": after(start).isoformat(), "end": after(end).isoformat()}


def closed(start, end, name="gb"):
    return cluster(name, maintenance=[window(start, end)])


def opened(decisions):
    return [(each.job.id, each.site.cluster) for each in decisions.opened]


def test_no_gate_opens_into_a_window_even_for_a_plan_or_the_emergency_switch():
    fleet, waiting = (
        fleet_of(closed(30, 90)),
        [planned(job("long", runtime_minutes=31)), job("short", runtime_minutes=29)],
    )
    decisions = gates_for(waiting, fleet, is_released=True)
    assert opened(decisions) == [("short", "gb")]
    assert "would run into the maintenance from 2030-01-31T12:30:00Z" in decisions.blocked[0][1]
    assert not gates_for(waiting[:1], fleet, after(89)).opened
    assert opened(gates_for(waiting[:1], fleet, after(90))) == [("long", "gb")]


def test_without_the_engine_a_job_goes_to_a_cluster_that_stays_open():
    fleet = fleet_of(closed(30, 90), cluster("de"))
    assert opened(gates_for([planned(job(runtime_minutes=60))], fleet, engine_lost_at=NOON)) == [("a", "de")]


def test_without_the_engine_a_job_leaves_its_clean_hour_in_time_to_end_before_a_window():
    waiting, fleet = (
        [planned(job(runtime_minutes=60, deadline_minutes=400), start=after(300))],
        fleet_of(closed(200, 390)),
    )
    assert not gates_for(waiting, fleet, after(129), engine_lost_at=NOON).opened
    assert gates_for(waiting, fleet, after(130), engine_lost_at=NOON).opened


def test_waiting_jobs_follow_a_window_as_it_is_set_and_removed():
    waiting = job(runtime_minutes=60, deadline_minutes=400)
    queue = queue_of([waiting], fleet_of(cluster("gb")))
    for clusters, latest in (([closed(200, 390)], 140), ([closed(200, 390), cluster("de")], 340), ([cluster()], 340)):
        queue.untold.clear()
        queue.follow((), fleet_of(*clusters), NOON)
        queue.take_in(waiting, NOON)
        assert (queue.jobs["a"].latest_start, list(queue.untold)) == (after(latest), ["a"])


def test_a_step_leaves_the_next_one_time_to_end_before_a_window():
    first = StepTerms((), ready=0, runtime=10, deadline=1000, margin=5, load=0, grams_from=None)
    second = first._replace(after=["a"], last_end=lambda end: min(end, 100))
    assert windows_of({"a": first, "b": second}, 1, 0, 0)["a"].safe_end == 80


def test_a_job_is_not_paused_or_moved_into_a_window():
    assert reviewed(started()).resumes_at == after(180)
    assert not reviewed(started(), fleet=fleet_of(closed(200, 320))).resumes_at
    live = running(job(runtime_minutes=60))
    assert [can_take(closed(start, 200, "de"), live, [], after(30)) for start in (50, 70)] == [False, True]


def test_a_paused_job_resumes_at_once_if_a_new_window_would_cut_off_its_rest():
    [change] = around_maintenance([paused()], fleet_of(closed(200, 320)), after(65))
    assert change.job.resumes_at == after(65)
    assert not around_maintenance([paused()], fleet_of(closed(400, 420)), after(65))


def test_a_paused_job_does_not_wait_out_a_window_that_was_shortened_or_removed():
    [put_off] = around_maintenance([paused()], fleet_of(closed(100, 900)), after(65))
    assert (put_off.job.resumes_at, "because of maintenance" in put_off.job.message) == (after(900), True)
    for gb, times in ((closed(100, 900), []), (closed(100, 300), [after(300)]), (cluster(), [after(250)])):
        assert [x.job.resumes_at for x in around_maintenance([put_off.job], fleet_of(gb), after(250))] == times


def test_a_paused_job_that_may_move_does_not_wait_out_a_window_while_another_cluster_is_open():
    def ends_in_time_on(*clusters):
        fleet, now = fleet_of(*clusters), after(65)
        [change] = around_maintenance([paused(migratable=True)], fleet, now)
        terms = waiting_on(change.job, eligibility(change.job, fleet, now), fleet)
        question = QuoteJob(now=now, offers=offers(fleet, (), now), job=terms)
        place = engine(now=now).quote(question, carbon() | {"DE": carbon()["GB"]}).place
        return place.start + change.job.runtime <= change.job.deadline and place.cluster

    assert ends_in_time_on(closed(100, 900), cluster("de")) == "de"
    assert ends_in_time_on(cluster(cordoned=True), closed(250, 900, "de")) == "de"
    assert ends_in_time_on(cluster(survey=Survey(problems=("it is down",))), closed(250, 900, "de")) == "de"
    assert ends_in_time_on(closed(250, 900), cluster("de")) == "gb"


def test_a_paused_job_that_has_nowhere_else_to_go_keeps_its_room_after_a_window():
    for waiting, other in ((paused(), cluster("de")), (paused(migratable=True), cluster("de", cordoned=True))):
        [change] = around_maintenance([waiting], fleet_of(closed(100, 900), other), after(65))
        assert change.job.resumes_at == after(900)


def followed(first, *later):
    """The graph once these steps, each after the last, have joined it."""
    steps = [first]
    for name, fields in zip("bc", later, strict=False):
        steps.append(linked(job(name, runtime_minutes=60, **fields), steps[-1:]))
    join(graph := Graph([first]), list(map(lifecycle.submitted, steps[1:])), after(65))
    return graph


def test_nothing_brings_a_suspended_job_forward_into_a_window():
    [put_off] = around_maintenance([suspended()], fleet_of(closed(100, 900)), after(65))
    own, now = put_off.job, after(200)
    hurried, needed = lifecycle.hurry(own, now).job, followed(own, {"deadline_minutes": 380}).jobs[own.id]

    assert needed.resumes_at == after(900)
    for gb, times in ((closed(100, 900), []), (closed(100, 300), [after(300)]), (cluster(), [None])):
        for changes in (
            without_the_engine([own], fleet_of(gb), now, is_released=True),
            without_the_engine([hurried], fleet_of(gb), now, is_released=False),
            around_maintenance([needed], fleet_of(gb), now),
        ):
            assert [each.job.resumes_at for each in changes] == times


@on_sqlite
@pytest.mark.parametrize(("end", "until"), [(900, after(900)), (150, None)])
async def test_start_now_tells_no_dispatcher_or_operator_to_resume_a_job_in_a_window(hub, end, until):
    (await hub.call("PATCH", "clusters/gb", {"maintenance": [window(100, end)]})).raise_for_status()
    [put_off] = around_maintenance([suspended()], fleet_of(closed(100, 900)), after(65))
    await store(hub, own := put_off.job, 200)

    record = (await hub.call("POST", f"appwrappers/{own.name}/start-now")).raise_for_status().json()

    assert record["status"]["paused_until"] == (until and stamp(until))
    assert (await hub.order(own.name)).paused_until == until


def test_a_suspended_job_resumes_once_a_later_step_needs_its_time():
    needed = followed(own := suspended(), {"deadline_minutes": 380}).jobs[own.id]
    [change] = around_maintenance([needed], fleet_of(cluster()), after(65))
    assert change.job.phase == "Running"


def minding_later_steps(graph, fleet):
    for change in leave_time_for_later_steps(graph, fleet, after(65), RULES.margin):
        graph.apply(change)
    assert not leave_time_for_later_steps(graph, fleet, after(65), RULES.margin)
    return graph.jobs["a"]


def test_a_pause_ends_if_a_new_window_leaves_a_later_step_no_time_after_it():
    def resumes_at(later, *clusters):
        fleet = fleet_of(*clusters)
        first = minding_later_steps(followed(paused(), *later), fleet)
        return next((each.job for each in around_maintenance([first], fleet, after(65))), first).resumes_at

    one, two = [{"deadline_minutes": 500}], [{"deadline_minutes": 440}, {"deadline_minutes": 500}]
    assert resumes_at(one, closed(340, 600)) == resumes_at(two, closed(400, 600)) == after(65)
    assert resumes_at(one, closed(400, 600)) == resumes_at(two, closed(600, 700)) == after(180)
    assert resumes_at(one, closed(340, 600), cluster("de")) == after(180)


def test_a_pause_that_ends_for_a_later_step_blames_no_window_on_its_own_cluster():
    fleet = fleet_of(cluster(), closed(340, 600, "de"))
    first = minding_later_steps(followed(paused(), {"deadline_minutes": 500, "affinity_clusters": ["de"]}), fleet)
    [change] = around_maintenance([first], fleet, after(65))
    assert (change.job.resumes_at, "maintenance on gb" in change.job.message) == (after(65), False)


def test_a_step_is_not_paused_if_a_new_window_would_leave_a_later_one_no_time():
    for start, is_paused in ((340, False), (400, True)):
        fleet = fleet_of(closed(start, 600))
        first = minding_later_steps(followed(started(), {"deadline_minutes": 500}), fleet)
        assert bool(reviewed(first, fleet=fleet).resumes_at) == is_paused


@on_sqlite
async def test_the_hub_ends_a_pause_for_a_later_step_that_a_new_window_cuts_off(hub):
    own = suspended()
    for each in followed(own, {"deadline_minutes": 500}).jobs.values():
        await store(hub, each, 65)

    (await hub.call("PATCH", "clusters/gb", {"maintenance": [window(340, 600)]})).raise_for_status()

    await hub.record_once(lambda record: record["status"]["phase"] == "Running", own.name)


def test_the_slack_that_a_job_with_no_estimate_keeps_is_not_taken_for_its_runtime():
    def opens(fleet, **expected):
        known = Expectation(is_stated=False, **expected)
        waiting = job(deadline_minutes=1440).model_copy(update={"expected": known})
        return bool(gates_for([planned(waiting)], fleet).opened)

    assert opens(fleet_of(closed(600, 1500)))
    assert not opens(fleet_of(closed(59, 1500)))
    assert [opens(fleet_of(closed(600, 1500)), high_minutes=each) for each in (590, 610)] == [True, False]


def test_a_job_with_no_estimate_needs_no_more_time_before_a_window_than_it_is_let_run():
    def opens(start, **fields):
        known = Expectation(is_stated=False, high_minutes=700)
        waiting = job(deadline_minutes=1440, max_runtime_minutes=90, **fields).model_copy(update={"expected": known})
        return bool(gates_for([planned(waiting)], fleet_of(closed(start, 1500))).opened)

    assert (opens(89), opens(90)) == (False, True)
    assert not opens(90, pausable=True)  # the limit bounds only each of its parts


def baseline_on(waiting, *clusters):
    return [site.cluster for site in baseline_for(waiting, fleet_of(*clusters), after(600)).sites]


def test_a_steps_baseline_minds_the_windows_at_its_own_start():
    def step(start, **fields):
        link = Step(after=("first",), baseline_from=after(start))
        return job(runtime_minutes=60, **fields).model_copy(update={"step": link})

    fleet = closed(100, 200), cluster("de")
    assert baseline_on(step(41), *fleet) == ["gb", "de"]
    assert [baseline_on(step(start, home_cluster="gb"), *fleet) for start in (40, 41)] == [["gb"], ["gb", "de"]]
    assert baseline_on(step(41), closed(100, 200), closed(0, 50, "de")) == []


def test_no_saving_is_claimed_against_a_home_that_was_drained_before_the_job_could_start():
    fleet = cluster(cordoned=True), cluster("de")
    assert baseline_on(job(home_cluster="gb", not_before=after(300)), *fleet) == ["gb", "de"]
    assert baseline_on(job(home_cluster="gb"), *fleet) == ["gb"]


def test_the_baseline_is_not_on_a_cluster_that_could_not_have_run_the_job():
    fleet = fleet_of(closed(30, 90), cluster("de"))
    assert job(clusters=fleet, runtime_minutes=60).homes.open == ("de",)
    assert job(clusters=fleet, runtime_minutes=20).homes.open == ("gb", "de")
    assert job(clusters=fleet, runtime_minutes=60, not_before=after(90)).homes.open == ("gb", "de")


class Maintained(Simulation):
    def __init__(self, given, start, end, **more):
        self.window = MaintenanceWindow(**window(start, end))
        super().__init__(given, **more)

    def _fleet(self):
        return replace(super()._fleet(), maintenance={"m": (self.window,)})


def test_an_ensemble_launches_only_the_tasks_that_end_before_a_window():
    jobs = [group("long", 2, runtime_minutes=10), group("short", 2, runtime_minutes=1)]
    run = Maintained(body(jobs=jobs), 5, 20, seconds=lambda task: 600 if task.group == "long" else 60).run()
    assert {task.group for task in run.launched.values() if task.launched_at < after(20)} == {"short"}
    assert run.ensemble.succeeded == 4


def test_an_ensemble_does_not_wait_for_a_clean_hour_that_a_window_takes():
    given = body(jobs=[group("a", 40, runtime_minutes=1, max_runtime_minutes=2)], deadline_minutes=150)
    run = Maintained(given, 30, 150, seconds=lambda _: 60)
    run.intensity["gb"] = (*[500] * 6, *[50] * 20)
    assert run.run().ensemble.ended_at < after(30)


def test_a_cluster_that_was_stored_with_no_windows_opens():
    assert Cluster.model_validate_json(cluster().model_dump_json(exclude={"spec": {"maintenance"}})) == cluster()


async def test_changes_to_one_cluster_at_once_are_all_kept(hub):
    added = (hub.call("POST", "clusters/gb/maintenance", window(start, start + 10)) for start in (100, 50))
    replies = await asyncio.gather(
        *added, *(hub.call("PATCH", "clusters/gb", x) for x in ({"pue": 2}, {"watt_cpu": 7}))
    )
    assert {each.status_code for each in replies} == {200}
    record = await hub.get("clusters/gb")
    assert (record["pue"], record["watt_cpu"]) == (2, 7)
    assert [each["start"] for each in record["maintenance"]] == ["2030-01-31T12:50:00Z", "2030-01-31T13:40:00Z"]


@on_sqlite
async def test_a_window_holds_new_jobs_until_it_is_removed_and_warns_of_those_that_run(hub):
    await hub.submit("runs", cpu=1, runtime_minutes=60)
    await hub.order("runs")
    assert refused(await hub.call("POST", "clusters/gb/maintenance", window(-9, -1))) == [("valid-value", "end")]
    assert refused(await hub.call("POST", "clusters/gb/maintenance", window(9, 1)))
    record = (await hub.call("POST", "clusters/gb/maintenance", window(30, 90))).json()
    assert (record["runs"], record["warnings"][-1][:34]) == (1, "1 of its runs may go on into its m")
    assert (await hub.get("fleet"))["clusters"][0]["maintenance"] == record["maintenance"]

    await hub.submit(runtime_minutes=60)
    await hub.record_once(lambda record: "maintenance" in record["status"]["message"])
    assert (await hub.call("DELETE", "clusters/gb/maintenance?start=2030-01-31T12:31:00Z")).status_code == 404
    (await hub.call("DELETE", "clusters/gb/maintenance?start=2030-01-31T12:30:00Z")).raise_for_status()
    assert await hub.order()
