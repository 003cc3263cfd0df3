"""What is learned from completed runs, and what a job is then allowed."""

import random
from datetime import timedelta

import pytest

from lowtide.errors import Refusal
from lowtide.runtimes import allowed_unlearned
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import read_request
from lowtide_hub.admission.submission import Submission
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.jobs import lifecycle
from lowtide_hub.runtimes.history import CompletedRun, History
from lowtide_hub.runtimes.learning import WHOLE_TEAM, expect, lessons, predictions_of, relearned
from lowtide_hub.runtimes.wording import runtime_basis
from lowtide_hub.scheduling.relearning import JOBS_PER_LOOK, Relearning
from lowtide_hub.scheduling.room import expected_end
from lowtide_hub.scheduling.timing import no_delay_from
from tests.hub.makers import (
    NOON,
    RULES,
    after,
    calls_in,
    cluster,
    copies_of,
    ended,
    fleet_of,
    planned,
    queue_of,
    report,
    running,
)

FLEET = fleet_of(cluster("gb", cpu=999))
SERIES, TEAM = ("admin", "nightly"), ("admin", WHOLE_TEAM)


def history(*runs, stated=None):
    """Each run is its minutes, or a pair of those and its estimate."""
    return History(
        tuple(CompletedRun(*each) if isinstance(each, tuple) else CompletedRun(each, stated) for each in runs)
    )


def admitted(histories=None, job_id="a", pipeline=None, **fields):
    read = read_request({"cpu": 1, "mem_gb": 1, "series": "nightly", "deadline_minutes": 600} | fields)
    submission = Submission(read.request, job_id, Catalog(FLEET), NOON, histories=histories or {}, series=read.series)
    return (pipeline or Pipeline()).admit(submission, read.faults)


def waits_until(job):
    return no_delay_from(queue_of([job], FLEET).jobs[job.id], RULES) + RULES.margin


def test_a_job_with_no_estimate_and_no_history_spends_half_of_its_slack():
    assert waits_until(admitted()) == after(270)
    assert waits_until(lifecycle.change_deadline(admitted(), after(260), NOON).job) == after(100)
    assert waits_until(admitted(runtime_minutes=60)) == after(510)


def test_a_short_deadline_refuses_only_a_runtime_that_was_stated():
    job = admitted(deadline_minutes=20)
    assert waits_until(job) == NOON
    assert not job.is_late(after(1))
    for fields in ({"runtime_minutes": 60}, {"not_before": after(20)}):
        with pytest.raises(Refusal, match="deadline_minutes"):
            admitted(deadline_minutes=20, **fields)


def test_a_preparers_change_makes_no_estimate_of_the_default():
    larger = {"larger": lambda spec, _: spec.model_copy(update={"cpu": 2})}
    job = admitted(pipeline=Pipeline(preparers={**Pipeline().preparers, **larger}), deadline_minutes=20)
    assert (job.spec.demand.cpu, job.stated_minutes) == (2, None)


@pytest.mark.parametrize("stated", [None, 10, 60])
@pytest.mark.parametrize("window", [60, 70, 600])
def test_the_operator_allows_what_the_hub_does_before_any_run(stated, window):
    job = admitted(deadline_minutes=window, **({"runtime_minutes": stated} if stated else {}))
    assert job.allowed_minutes == pytest.approx(allowed_unlearned(stated, window))


def test_carbon_goes_by_the_usual_runtime_and_the_latest_start_by_no_less_than_the_stated_one():
    known = {SERIES: history(*[10] * 8, stated=60)}
    job = admitted(known, runtime_minutes=60)
    assert job.runtime == timedelta(minutes=10)
    assert job.first_estimate_g == pytest.approx(admitted(runtime_minutes=10).first_estimate_g)
    assert waits_until(job) == after(540)
    assert runtime_basis(job) == "States 1h, and usually takes 10m, by 8 runs of its series. The plan allows for 1h."


def test_a_series_that_varies_gets_a_wider_margin_and_a_limit_bounds_it():
    steady, erratic = ({SERIES: history(*runs * 4)} for runs in ((19, 20, 21), (8, 20, 50)))
    assert 21 < admitted(steady).allowed_minutes < 30
    assert admitted(erratic).allowed_minutes > 100
    assert admitted(erratic, max_runtime_minutes=70).allowed_minutes == 70


def test_a_margin_that_would_take_much_of_the_slack_gives_way_but_only_so_far():
    erratic = {SERIES: history(*(8, 20, 50) * 4)}
    ample, less, tight = (admitted(erratic, deadline_minutes=each) for each in (2000, 340, 100))
    assert ample.allowed_minutes > less.allowed_minutes == 100 > tight.allowed_minutes > 50


def test_estimates_count_as_far_as_they_have_told_long_runs_from_short():
    telling = {SERIES: history(*[(20, 10), (200, 100)] * 5)}
    noise = {SERIES: history(*[(60, 10), (60, 100)] * 5)}
    assert admitted(telling, runtime_minutes=100).usual_minutes == pytest.approx(200, rel=0.01)
    assert admitted(noise, runtime_minutes=100).usual_minutes == pytest.approx(60, rel=0.05)


def test_a_first_run_counts_for_more_the_noisier_its_teams_estimates_are():
    def usual(*team):
        return admitted({SERIES: history((30, 60)), TEAM: history(*team * 10, stated=10)}, runtime_minutes=60).runtime

    assert usual(5, 20) < timedelta(minutes=33) < timedelta(minutes=55) < usual(10, 10)


def test_only_a_job_with_no_estimate_is_said_to_keep_half_of_its_slack():
    known = {SERIES: history(30)}
    assert "half of its slack" in runtime_basis(admitted(known))
    assert "half of its slack" not in runtime_basis(admitted(known, runtime_minutes=30))


def test_a_changed_estimate_is_believed_if_its_series_had_always_stated_the_same():
    def usual(*estimates):
        known = {SERIES: history(*[(60, each) for each in estimates]), TEAM: history(*(5, 20) * 10, stated=10)}
        return admitted(known, runtime_minutes=90).usual_minutes

    assert usual(30, 30, 30, 30) == pytest.approx(180)
    assert usual(20, 45, 20, 45) < 65


def test_a_new_series_is_presumed_as_steady_as_its_teams_others():
    def high(*runs):
        known = {SERIES: history(100, 100), predictions_of("admin"): history(*runs * 20, stated=100)}
        return expect(known, *SERIES, None).high_minutes

    assert 110 < high(100, 100) < high(95, 105) < 150 < high() < high(60, 160)


def test_a_run_that_its_series_predicted_teaches_how_steady_its_team_is():
    live = running(admitted({SERIES: history(20, 20, 20)}))
    assert dict(lessons([ended(live, after(22))]))[predictions_of("admin")] == (22, 20)


def test_a_teams_bias_corrects_the_usual_runtime_only_if_most_of_its_runs_share_it():
    def job(*runs, minutes=60):
        return admitted({TEAM: history(*runs, stated=60)}, runtime_minutes=minutes)

    padded = job(*(10, 20) * 5)
    assert padded.allowed_minutes >= 60
    assert "and likely takes 20m, by how far estimates were off in 10 runs of its team." in runtime_basis(padded)
    assert job(*(10, 20, 60) * 5).usual_minutes == job(10, 20).usual_minutes == 60
    assert job(*(10, 20) * 5, minutes=300).usual_minutes == 300


def test_the_highest_of_a_teams_noisy_estimates_are_discounted_but_still_allowed_for():
    def job(*factors):
        runs = [(minutes, minutes * each) for minutes in (10, 30, 90) for each in factors] * 20
        return admitted({TEAM: history(*runs)}, runtime_minutes=180)

    noisy = job(0.5, 1, 2)
    assert noisy.usual_minutes < 150 < job(1).usual_minutes == 180 < noisy.allowed_minutes


def test_an_estimate_far_from_all_of_its_series_is_believed():
    assert admitted({SERIES: history(*[1] * 9, stated=2)}, runtime_minutes=120).usual_minutes == 120


def test_the_margin_grows_with_the_runtime_and_with_the_teams_overruns():
    def margin(minutes, *runs):
        return admitted({TEAM: history(*runs * 10, stated=10)}, runtime_minutes=minutes).allowed_minutes - minutes

    assert margin(30, 1, 5) == margin(30, 10, 10) < margin(30) < margin(30, 10, 20) < margin(60, 10, 20)
    assert 60 < margin(30, 30, 30) < 90


def test_a_job_with_no_estimate_allows_for_its_teams_long_runs():
    assert admitted({TEAM: history(*[400] * 50)}).allowed_minutes == pytest.approx(460, rel=0.02)


def test_a_team_whose_runs_vary_is_presumed_to_have_longer_ones_that_have_not_ended():
    assert waits_until(admitted({TEAM: history(5, 30, 120)})) == after(120)


@pytest.mark.parametrize("runs", [5, 30])
@pytest.mark.parametrize("sigma", [0.1, 0.4])
def test_few_runs_pass_what_is_allowed(runs, sigma):
    draw, passed = random.Random(7), 0
    for _ in range(500):
        minutes = [30 * draw.lognormvariate(0, sigma) for _ in range(runs + 1)]
        last, *earlier = ((each, each * draw.lognormvariate(0, 0.5)) for each in minutes)
        passed += last[0] > expect(dict.fromkeys((SERIES, TEAM), history(*earlier)), *SERIES, last[1]).high_minutes
    assert passed <= 25


def test_only_the_time_that_a_completed_job_ran_is_learned():
    failed = ended(running(admitted(retries=1, runtime_minutes=5), at=after(60)), after(70), "failed")
    live = running(failed, at=after(100))
    for seen in ({"paused_at": after(110)}, {"resumed_at": after(150)}):
        live = lifecycle.observe(live, report(live, "running", **seen), after(150)).job
    assert dict(lessons([ended(live, after(160))])) == {SERIES: (20, 5), TEAM: (20, 5)}
    assert not list(lessons([ended(live, after(160), "failed"), ended(lifecycle.cancel(live, NOON).job, after(160))]))


@pytest.mark.parametrize(("keeps_progress", "lesson"), [(False, (15, None)), (True, None)])
def test_a_retry_that_may_have_begun_from_a_checkpoint_teaches_nothing(keeps_progress, lesson):
    failed = ended(running(admitted(migratable=keeps_progress)), after(30), "failed")
    again = running(lifecycle.retry(failed, after(40), "Retried.").job, at=after(50))
    assert dict(lessons([ended(again, after(65))])).get(SERIES) == lesson


def test_the_parts_of_a_moved_job_are_added_up():
    live = running(admitted(migratable=True))
    moved = ended(lifecycle.begin_move(live, live.plan).job, after(30), "stopped")
    assert dict(lessons([ended(running(moved, at=after(50)), after(65))]))[SERIES] == (45, None)


def test_a_run_is_flagged_past_its_own_estimate_or_else_past_a_long_run():
    known = {SERIES: history(18, 20, 22, 20)}
    stated, unstated = (running(admitted(known, **each)) for each in ({"runtime_minutes": 15}, {}))
    assert lifecycle.notice_overrun(stated, after(16)).job.message.startswith("Running past its estimate of 15m")
    assert not lifecycle.notice_overrun(unstated, after(24)).events
    assert expected_end(unstated, after(24)) == after(30)
    assert "that was expected of it" in lifecycle.notice_overrun(unstated, after(45)).job.message


def test_a_waiting_job_is_planned_again_only_for_a_noticeable_change():
    job = planned(admitted({SERIES: history(*[20] * 20)}))
    assert relearned(job, {SERIES: history(21, *[20] * 20)}) is None
    again = relearned(job, {SERIES: history(*[40] * 20)}).job
    assert (again.plan, again.usual_minutes) == (None, 40)
    assert again.first_estimate_g == pytest.approx(2 * job.first_estimate_g)


def test_waiting_jobs_hear_of_ends_a_page_at_a_time_and_the_tightest_first():
    copies = copies_of(admitted(runtime_minutes=10), 250)
    queue = queue_of([planned(job, start=after(2 * n)) for n, job in enumerate(copies)], FLEET)
    relearning, known = Relearning(queue), {SERIES: history(*[20] * 20, stated=10)}
    assert relearning.news_since(NOON)
    assert not relearning.next_jobs({("other", "nightly"): known[SERIES]})
    assert relearning.next_jobs(known) == [f"j{249 - n}" for n in range(JOBS_PER_LOOK)]
    relearning.note({"j249": 10})
    assert not relearning.news_since(NOON)
    relearning.note({"j249": 200})
    assert relearning.news_since(NOON)
    one_more = {SERIES: history(*[20] * 21, stated=10)}
    assert [len(relearning.next_jobs(one_more)) for _ in range(3)] == [100, 50, 0]


def test_news_of_a_series_costs_nothing_for_the_jobs_of_others():
    news = {("admin", "weekly"): history(20, 20, 20)}

    def cost(others):
        waiting = [*copies_of(admitted(), others), admitted(series="weekly")]
        relearning = Relearning(queue_of(waiting, FLEET))
        relearning.next_jobs({SERIES: news["admin", "weekly"]})
        return calls_in(lambda: relearning.next_jobs(news))

    assert cost(600) < 1.1 * cost(200)


def test_a_history_concerns_the_jobs_of_its_series_or_team_for_as_long_as_they_wait():
    queue = queue_of([*copies_of(admitted(), 3), admitted(series="weekly")], FLEET)

    def concerned_without(*gone):
        queue.follow(gone, FLEET, NOON)
        return [Relearning(queue).next_jobs({key: history(20)}) for key in (SERIES, TEAM)]

    assert concerned_without("j1") == [["j0", "j2"], ["a", "j0", "j2"]]
    assert concerned_without("j0", "a") == [["j2"], ["j2"]]
    assert concerned_without("j2") == [[], []]
