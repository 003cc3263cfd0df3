"""When a job is paused, decided with the real engine, and what a pause does to its life, its room and its receipt."""

from datetime import timedelta

import numpy as np
import pytest

from lowtide.api.attempts import KILLED, Preemption
from lowtide.budgets import Budget, next_month
from lowtide.errors import Refusal
from lowtide.messages.planning import QuoteJob
from lowtide.pods import KUEUE_QUEUE
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.placement.incremental.planner import FleetPlanner
from lowtide_decision_engine.placement.service import rules_from
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.api.records import job_record
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.eligibility import eligibility
from lowtide_hub.jobs.lateness import danger_of
from lowtide_hub.jobs.model import State
from lowtide_hub.receipts.bills import bill_for
from lowtide_hub.runs.orders import order_for
from lowtide_hub.scheduling.budgets import budgets_of
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.engine_terms import offers, waiting_on
from lowtide_hub.scheduling.pauses import Reviews, without_the_engine
from lowtide_hub.scheduling.ports import Changes
from lowtide_hub.scheduling.room import spans_held
from lowtide_hub.scheduling.updates import Updates
from lowtide_hub.scheduling.victims import may_be_stopped
from lowtide_hub.teams.shares import TeamState
from tests.hub.makers import (
    NOON,
    RULES,
    after,
    cluster,
    ended,
    fleet_of,
    gates_for,
    job,
    planned,
    queue_of,
    report,
    running,
)
from tests.hub.manifests.makers import admit, k8s_job

GB = fleet_of(cluster("gb"))
HOURS = [100, 500, 500, 100, 100] + [500] * 200
"""From noon. A job of three hours is best off pausing from 13:00 until 15:00."""
TERMS = {"pausable": True, "runtime_minutes": 180, "deadline_minutes": 330}
GRACE = timedelta(seconds=30)


def carbon(hours=HOURS):
    return {"GB": Curve("test", NOON, timedelta(hours=1), np.array(hours, float))}


def engine(waiting=(), live=(), now=NOON, teams=None):
    planner, changes = FleetPlanner(rules_from(EngineSettings()), now), Changes(GB, live, teams=teams or {})
    planner.update(Updates(queue_of(waiting, GB, now)).next(changes, {}, None, now), carbon())
    return planner


def reviewed(subject, minute=60, hours=HOURS, waiting=(), fleet=GB, teams=None, meanwhile=()):
    """The job after one look. `meanwhile` are jobs that start while the engine is being asked."""
    now, reviews = after(minute), Reviews(RULES)
    live, paused = ([], [subject]) if subject.state is State.WAITING else ([subject], [])
    due = reviews.due([subject], now)
    if not (question := reviews.question(due, FleetState(now, fleet, live, teams=teams or {}), paused)):
        return subject
    parts = engine([*waiting, *paused], live, now, teams).plan_parts(question, carbon(hours)).parts
    changes = reviews.decide(due, parts, FleetState(now, fleet, [*live, *meanwhile], teams=teams or {}), paused)
    return changes[0].job if changes else subject


def started(**fields):
    return running(job(clusters=GB, **TERMS | fields))


def paused(**fields):
    return ended(reviewed(started(**fields)), after(60) + timedelta(seconds=10), "stopped", exit_code=0)


def suspended():
    return reviewed(running(admit(k8s_job(), home_cluster="gb", **TERMS)))


def quoted(waiting, hours=HOURS, **fields):
    terms = waiting_on(waiting, eligibility(waiting, GB, NOON), GB)
    return engine().quote(QuoteJob(now=NOON, offers=offers(GB, (), NOON), job=terms, **fields), carbon(hours))


def test_the_first_start_knows_that_the_job_can_pause():
    unbroken, found = (quoted(job(clusters=GB, **TERMS | {"pausable": each})) for each in (False, True))

    assert (unbroken.place.start, unbroken.parts) == (after(120), ())
    assert [(x.start, x.end) for x in found.parts] == [(NOON, after(60)), (after(180), after(300) + GRACE)]
    assert (found.place.start, "in 2 parts" in found.reason) == (NOON, True)


def test_a_first_start_that_only_pauses_would_make_affordable_is_not_taken():
    budget = Budget(limit_g=90, renews_at=next_month(NOON), receipts_g=0, started_g=0)

    assert quoted(job(clusters=GB, **TERMS), budgets={"admin": budget}).place.start == after(120)


def test_a_job_runs_until_the_dirty_hours_and_then_says_until_when_it_is_paused():
    early, asked, stopped = reviewed(started(), 30), reviewed(started()), paused()
    record = job_record(stopped, after(61))

    assert (early.state, [each.end for each in early.plan.parts]) == (State.RUNNING, [after(60), after(300) + GRACE])
    assert order_for(asked, asked.attempts[-1]).stop
    assert (record.status.phase, record.status.paused_until) == ("Pending", after(180))
    assert "paused until 2030-01-31T15:00:00Z" in record.status.message
    assert stopped.runtime == timedelta(hours=2) + GRACE


@pytest.mark.parametrize(
    "fields", [{"pausable": False}, {"deadline_minutes": None}, {"deadline_minutes": 195}, {"checkpoint_seconds": 3600}]
)
def test_a_job_goes_on_without_leave_a_deadline_time_to_spare_or_a_gain(fields):
    assert reviewed(started(**fields)).state is State.RUNNING


@pytest.mark.parametrize("deadline_minutes", [250, 277, 310, 311])
def test_a_pause_leaves_time_for_the_restart_and_the_margin(deadline_minutes):
    looks = ((minute, reviewed(started(deadline_minutes=deadline_minutes), minute)) for minute in range(60, 180, 5))
    minute, asked = next(each for each in looks if each[1].resumes_at)
    stopped = ended(asked, after(minute) + GRACE, "stopped")

    assert stopped.resumes_at + stopped.runtime + RULES.margin <= stopped.spec.deadline


def test_a_job_is_not_paused_on_a_cluster_that_might_not_take_it_back():
    assert reviewed(started(), fleet=fleet_of(cluster("gb", cordoned=True))).state is State.RUNNING


def test_a_pause_takes_no_room_or_quota_that_a_plan_has_booked():
    def behind(cpu):
        return planned(job("next", GB, cpu=cpu, not_before=after(180), runtime_minutes=600), "gb", after(180))

    assert reviewed(started(), waiting=[behind(4)]).state is State.MOVING
    assert reviewed(started(), waiting=[behind(5)]).state is State.RUNNING
    assert reviewed(started(), waiting=[behind(4)], teams={"admin": TeamState(1, {"cpu": 6})}).state is State.RUNNING


def test_room_is_checked_again_as_the_pause_is_stored():
    rival = running(job("rival", GB, cpu=5, runtime_minutes=600), at=after(60))

    assert reviewed(started(), meanwhile=[rival]).state is State.RUNNING


def test_room_and_quota_are_kept_for_its_rest_and_free_until_then():
    asked, stopped, quota = reviewed(started()), paused(), {"admin": TeamState(1, {"cpu": 6})}

    def start_of(minutes, cpu, teams=None):
        urgent = job("urgent", GB, after(61), cpu=cpu, runtime_minutes=minutes, deadline_minutes=minutes, priority=9)
        return engine([stopped, urgent], now=after(61), teams=teams).explain("urgent").place.start

    assert spans_held(asked, after(60), "gb") == ((after(60), after(60) + GRACE), (after(180), after(300) + GRACE))
    assert [start_of(100, 8), start_of(200, 4)] == [after(61)] * 2
    assert [start_of(200, 8), start_of(200, 4, quota)] == [after(305)] * 2


@pytest.mark.parametrize("mode", [{}, {"engine_lost_at": after(61)}])
def test_it_resumes_on_time_with_or_without_the_engine_and_whatever_is_left_of_the_budget(mode):
    spent = {"budgets": {"admin": Budget(limit_g=1, renews_at=next_month(NOON), receipts_g=1, started_g=0)}}

    assert not gates_for([paused()], GB, after(179.9), **mode).opened
    assert gates_for([paused()], GB, after(180), **mode, **spent).opened


def test_its_team_s_budget_counts_the_parts_that_are_still_to_come():
    series = {"GB": carbon()["GB"].series("GB", NOON, after(600), now=NOON, most_values=99)}

    [budget] = budgets_of({"admin": 999}, {"admin": 0}, [paused()], series, after(90)).values()

    assert budget.started_g == pytest.approx(0.12 * 3 * 100, rel=0.03)


def test_a_user_or_the_emergency_switch_ends_a_pause_at_once():
    hurried = lifecycle.hurry(paused(), after(90)).job

    assert gates_for([planned(hurried, start=after(90))], GB, after(90)).opened
    assert reviewed(running(hurried, at=after(90)), 100).state is State.RUNNING
    assert gates_for([paused()], GB, after(90), is_released=True).opened
    assert not without_the_engine([suspended()], GB, after(90), is_released=True)[0].job.resumes_at


def test_its_time_follows_a_forecast_that_changes_and_not_one_that_wavers():
    assert reviewed(paused(), 90, [100, 500, 99, 100, 100, *HOURS[5:]]).resumes_at == after(180)
    assert reviewed(paused(), 90, [100, 500, 20, 100, 100, *HOURS[5:]]).resumes_at == after(120)


def test_one_that_had_to_be_killed_starts_that_part_again_at_once_and_is_not_paused_again():
    killed = ended(reviewed(started(deadline_minutes=400)), after(61), "stopped", exit_code=KILLED)
    again = running(killed, at=after(61))

    assert killed.runtime >= timedelta(hours=3)
    assert gates_for([killed], GB, after(61), engine_lost_at=after(1)).opened
    assert reviewed(again, 70).state is State.RUNNING
    assert bill_for(ended(again, after(241)), after(241)).homes[0].seconds == 180 * 60


def test_it_resumes_where_its_checkpoint_is_unless_it_is_migratable():
    closed = fleet_of(cluster("gb", cordoned=True), cluster("de"))

    assert eligibility(paused(), closed, NOON).usable == ()
    assert eligibility(paused(migratable=True), closed, NOON).usable == ("de",)


def test_a_pause_costs_no_retry():
    failed = ended(running(paused(retries=1), at=after(180)), after(181), "failed")

    assert failed.state is State.WAITING


def test_a_pausable_job_is_preemptible_and_keeps_its_progress():
    asked = lifecycle.preempt(started(), Preemption(at=after(30), ground="priority"), "other", "for another").job

    assert may_be_stopped(started())
    assert ended(asked, after(30), "stopped").runtime == timedelta(minutes=150)


@pytest.mark.parametrize(("last_minutes", "work_seconds"), [(100, 9600), (120.25, 10800), (150, 12570)])
def test_every_part_is_charged_and_the_baseline_has_neither_saving_nor_loading(last_minutes, work_seconds):
    end = after(180 + last_minutes)

    bill = bill_for(ended(running(paused(), at=after(180)), end), end)

    assert [each.seconds for each in bill.runs] == [3610, last_minutes * 60]
    assert [(each.start, each.seconds) for each in bill.homes] == [(NOON, work_seconds)]


def test_a_user_s_own_job_is_suspended_in_its_one_attempt_and_keeps_its_room():
    own = suspended()
    order = order_for(own, own.attempts[-1])

    assert (order.stop, order.paused_until, own.phase) == (False, after(180), "Pending")
    assert spans_held(own, after(90), "gb") == ((after(90), after(300) + GRACE),)
    assert not without_the_engine([own], GB, after(179), is_released=False)
    assert without_the_engine([own], GB, after(180), is_released=False)[0].job.phase == "Running"


@pytest.mark.parametrize(("saved_after", "may_pause"), [(10, True), (30, False)])
def test_a_suspended_job_is_charged_while_its_pods_run_and_left_alone_if_they_outlast_their_grace(
    saved_after, may_pause
):
    [resumed] = without_the_engine([suspended()], GB, after(180), is_released=False)
    ran = ((NOON, after(60) + timedelta(seconds=saved_after)), (after(180), after(190)))
    seen = report(resumed.job, "running", paused_at=after(60), resumed_at=after(180), ran=ran)

    own = lifecycle.observe(resumed.job, seen, after(190)).job
    bill = bill_for(ended(own, after(300)), after(300))

    assert own.may_pause == may_pause
    assert [each.seconds for each in (*bill.runs, *bill.homes)] == [3600 + saved_after, 7200, 10800]


def test_a_pause_is_not_taken_for_an_overrun_that_will_make_it_late():
    assert all(danger_of(each).since > after(300) for each in (suspended(), reviewed(started())))


def test_a_job_that_kueue_manages_cannot_be_pausable():
    metadata = {"labels": {KUEUE_QUEUE: "main"}, "annotations": {"lowtide.dev/pausable": "true"}}

    with pytest.raises(Refusal, match="only Kueue may suspend"):
        admit(k8s_job(metadata))
