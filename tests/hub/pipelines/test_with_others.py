"""Steps and retries beside restores and pauses."""

import pytest

from lowtide.api.attempts import Preemption
from lowtide.messages.planning import Part
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.eligibility import eligibility
from lowtide_hub.jobs.expectation import Expectation
from lowtide_hub.jobs.pauses import end_pause, pause
from lowtide_hub.pipelines.graph import Graph
from lowtide_hub.pipelines.joining import join, linked, why_too_large
from lowtide_hub.receipts.bills import bill_for
from lowtide_hub.restores.holds import hold
from tests.hub.makers import NOON, after, cluster, ended, fleet_of, job, queue_of, report, running
from tests.hub.manifests.makers import admit, k8s_job
from tests.hub.pausing.test_rules import GB, TERMS, paused, reviewed, started
from tests.hub.pipelines.test_windows import chain, timed


def test_a_step_behind_a_held_job_books_no_room_until_that_is_confirmed():
    first, second = chain({}, {})
    queue = timed(queue_of([hold(first, NOON).job, second], GB))
    assert queue.jobs["b"].waits_for_place_of == "a"
    queue.take_in(first.model_copy(update={"version": 9}), NOON)
    assert not timed(queue).jobs["b"].waits_for_place_of


def test_a_job_that_is_retried_long_after_it_ran_claims_no_saving():
    failed = ended(running(job(runtime_minutes=300)), after(290), "failed", exit_code=1)
    done = ended(running(lifecycle.retry(failed, after(1000), "").job, at=after(1000)), after(1010))
    bill = bill_for(done, after(1010))
    assert (len(bill.runs), bill.homes) == (2, ())


def test_a_running_job_does_not_pause_into_the_margin_of_a_step_that_came_later():
    graph = Graph([first := started(deadline_minutes=None)])
    later = job("b", clusters=GB, at=after(30), runtime_minutes=60, deadline_minutes=342)
    join(graph, [lifecycle.submitted(linked(later, [first]))], after(30))
    assert not any(reviewed(graph.jobs[first.id], minute).resumes_at for minute in (60, 65, 90))


@pytest.mark.parametrize(("usual", "high", "is_ended"), [(200, 200, True), (60, 200, True), (30, 30, False)])
def test_a_pause_ends_once_a_later_step_is_known_to_need_more_time(usual, high, is_ended):
    first, second = paused(deadline_minutes=900), job("b", clusters=GB)
    second, third = linked(second, [first]), linked(job("c", runtime_minutes=60, deadline_minutes=1100), [second])
    join(joined := Graph([first]), [lifecycle.submitted(each) for each in (second, third)], after(61))
    graph = Graph([*joined.jobs.values(), first.model_copy(update={"step": joined.jobs["a"].step})])
    learned = Expectation(usual_minutes=usual, least_minutes=high, high_minutes=high)

    graph.take_runtimes([lifecycle.Change(graph.jobs["c"]).amend(expected=learned)], after(90))

    assert graph.jobs["a"].step.needed_by == after(1100 - usual - 60)
    assert graph.jobs["a"].resumes_at == (after(90) if is_ended else first.resumes_at)


@pytest.mark.parametrize(("deadline_minutes", "is_ended"), [(940, True), (1240, False)])
def test_a_pause_ends_if_it_takes_the_margin_of_a_step_that_came_later(deadline_minutes, is_ended):
    later = job("b", clusters=GB, runtime_minutes=600, deadline_minutes=deadline_minutes)
    later = later.model_copy(update={"expected": Expectation(least_minutes=900, high_minutes=900)})

    join(graph := Graph([first := paused()]), [lifecycle.submitted(linked(later, [first]))], after(65))

    assert graph.jobs["a"].resumes_at == (after(65) if is_ended else first.resumes_at)


def test_a_pipeline_that_would_run_off_the_calendar_is_refused():
    assert "100 years" in why_too_large([job(name, runtime_minutes=30_000_000) for name in "ab"]).message


def test_a_preempted_job_of_several_waves_is_planned_to_run_them_all_again():
    live = running(admit(k8s_job(spec={"completions": 10, "parallelism": 1}), home_cluster="gb", **TERMS))
    stopping = lifecycle.preempt(live, Preemption(at=after(150), ground="priority"), "other", "").job
    assert ended(stopping, after(150), "stopped").runtime == live.runtime


def test_a_checkpoint_binds_a_job_only_to_a_cluster_that_is_still_there():
    assert eligibility(paused(), fleet_of(cluster("gb"), cluster("de")), after(100)).usable == ("gb",)
    assert eligibility(paused(), fleet_of(cluster("de")), after(100)).usable == ("de",)


def test_a_pause_that_outlasts_the_estimate_is_no_overrun():
    live = running(admit(k8s_job(), home_cluster="gb", **TERMS | {"deadline_minutes": 2000}))
    live = pause(live, (Part(start=after(480), end=after(600), co2_g=1),), after(60)).job
    live = lifecycle.observe(live, report(live, "running", started_at=NOON, ran=((NOON, after(60.2)),)), after(61)).job
    assert end_pause(live, after(480)).job.overruns_at >= after(599)
