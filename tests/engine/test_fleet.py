import math
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lowtide.messages.planning import Place, QuoteJob
from lowtide_decision_engine.carbon.curve import Curve, Origin
from lowtide_decision_engine.placement.planner.search.anytime import search
from lowtide_decision_engine.placement.service import rules_from
from lowtide_decision_engine.settings import EngineSettings
from tests.engine.snapshots import NOON, at, job, offer, plan_fleet, quote_job, update

DAY = 24 * 60


def curve(*values):
    return Curve("test", NOON, timedelta(minutes=5), np.array(values, dtype=float))


CLEAN_AT_HALF_PAST = {"A": curve(*[400] * 6, 100, 100, *[400] * 40)}


def plan(offers, jobs, carbon=CLEAN_AT_HALF_PAST, now=NOON, seconds=30, **settings):
    request = update(now=now, offers=tuple(offers), jobs=tuple(jobs))
    return plan_fleet(request, carbon, rules_from(EngineSettings(**settings)), search, seconds)


def starts(proposals):
    return [(each.place.start - NOON) / timedelta(minutes=1) for each in proposals]


@pytest.mark.parametrize("due", [None, 180])
def test_an_hour_on_four_cpus_starts_exactly_now_on_the_cleanest_cluster(due):
    now = at(2.345)
    [proposal] = plan([offer("b", 450), offer("a", 320), offer("c", 620)], [job(minutes=60, due=due)], now=now)
    assert (proposal.place, proposal.estimated_co2_g) == (Place(cluster="a", start=now), 38.4)
    assert "Starts now on a at 320 g/kWh (fixed), against 450 g/kWh (fixed) on b" in proposal.reason
    assert [(each.cluster, each.co2_g) for each in proposal.alternatives] == [("b", 54), ("c", 74.4)]


def test_the_estimate_covers_the_real_run_and_not_whole_slots():
    carbon = {"A": curve(350, 340, 330, 320, 310, 300)}
    assert plan([offer("a")], [job(minutes=30, cpu=2)], carbon)[0].estimated_co2_g == 9.75
    assert plan([offer("a")], [job(minutes=2, cpu=2)], carbon, now=at(4))[0].estimated_co2_g == 0.69


def test_a_job_waits_for_the_cleaner_period_and_says_against_what():
    [proposal] = plan([offer("a")], [job(due=120)])
    assert proposal.reason == "Waits until 2030-01-01T12:30:00Z to run on a at 100 g/kWh, against 400 g/kWh on a now"
    assert [(each.start, each.co2_g) for each in proposal.alternatives] == [(NOON, 8)]


@pytest.mark.parametrize(("due", "start"), [(50, 30), (49, 25), (44, 0)])
def test_a_job_keeps_its_margin_whatever_the_carbon(due, start):
    assert starts(plan([offer("a")], [job(due=due)])) == [start]


def test_a_tiny_saving_is_not_worth_a_long_wait():
    carbon = {"A": curve(*[400] * 100, *[399] * 10)}
    assert starts(plan([offer("a")], [job(due=540)], carbon)) == [0]
    assert starts(plan([offer("a")], [job(due=540)], carbon, wait_percent_per_hour=0)) == [500]


@pytest.mark.parametrize(("origin", "start"), [(Origin.ACTUAL, 0), (Origin.FORECAST, 0), (Origin.OWN_FORECAST, 500)])
def test_waiting_costs_less_on_our_own_forecast_and_the_estimate_is_not_bent(origin, start):
    slightly_cleaner = replace(curve(*[400] * 100, *[397.5] * 200), origins=np.full(300, origin, np.int8))
    [proposal] = plan([offer("a")], [job(due=540)], {"A": slightly_cleaner})
    assert (starts([proposal]), proposal.estimated_co2_g) == ([start], 7.95 if start else 8)


def test_a_job_starts_at_its_not_before_even_within_a_slot():
    assert starts(plan([offer("a", 100)], [job(due=120, not_before=at(7))])) == [7]


def test_a_hold_takes_every_slot_it_touches_unless_it_is_over():
    assert starts(plan([offer("a", 100, busy=[(-9, 1), (14, 16)])], [job()])) == [20]
    assert starts(plan([offer("a", 100, busy=[(-9, 1)])], [job()], now=at(2))) == [2]


def test_an_urgent_job_goes_ahead_of_an_older_one_without_a_deadline():
    eager, urgent = plan([offer("a")], [job("eager"), job("urgent", due=15)])
    assert starts([urgent, eager]) == [0, 10]
    assert "eats into its 10m margin and ends 5m before its deadline" in urgent.reason


def test_a_hurried_job_goes_ahead_of_the_queue_with_or_without_a_deadline():
    jobs = [job("eager"), job("open", hurried=True), job("due", due=500, hurried=True)]
    assert starts(plan([offer("a")], jobs)) == [20, 10, 0]


def test_a_job_without_a_deadline_takes_dirty_room_now_over_clean_room_later():
    [proposal] = plan([offer("a", 50, busy=[(0, 5)]), offer("b", 900), offer("c", 700)], [job()])
    assert proposal.place == Place(cluster="c", start=NOON)
    assert "first room there, 5m later" in proposal.alternatives[-1].reason


def test_a_job_without_a_deadline_yields_only_if_it_would_make_another_late():
    assert starts(plan([offer("a", 100)], [job("eager", minutes=60), job("due", due=30)])) == [10, 0]
    assert starts(plan([offer("a", 100)], [job("eager", minutes=60), job("due", due=90)])) == [0, 60]


@pytest.mark.parametrize(("free_at", "words"), [(15, "eats into its 10m margin"), (40, "will be 20m late")])
def test_a_job_with_no_room_in_its_window_takes_the_first_room_and_warns(free_at, words):
    [proposal] = plan([offer("a", busy=[(0, free_at)])], [job(due=30)])
    assert starts([proposal]) == [free_at]
    assert words in proposal.reason


def test_a_late_job_does_not_wait_for_carbon():
    assert starts(plan([offer("a")], [job(due=-5)])) == [0]


@pytest.mark.parametrize("due", [None, 120])
def test_migration_is_weighed_but_left_out_of_the_estimate(due):
    offers, jobs = [offer("a", 900), offer("b", 100)], [job(due=due, data_on="a", data_gb=5)]

    def outcome(**settings):
        [proposal] = plan(offers, jobs, **settings)
        return proposal.place.cluster, proposal.estimated_co2_g

    assert outcome(migration_penalty_g=10, network_g_per_gb={"a": {"b": 0}}) == ("b", 2)
    assert outcome(migration_penalty_g=0) == ("a", 18)
    assert outcome(migration_penalty_g=0, network_g_per_gb={"b": {"a": 0}, "a": {"c": 0}}) == ("a", 18)
    assert outcome(migration_penalty_g=10, network_g_per_gb={"a": {"b": 2}}) == ("a", 18)
    assert outcome(migration_penalty_g=0, network_g_per_gb={"a": {"b": 0}}, migration_allowed=False) == ("a", 18)


@pytest.mark.parametrize("due", [None, 120])
def test_a_planned_job_is_not_moved_for_no_gain(due):
    planned = Place(cluster="b", start=at(10))
    assert plan([offer("a", 9), offer("b", 9)], [job(due=due, not_before=at(10), planned=planned)])[0].place == planned


def test_a_job_whose_start_has_just_come_is_not_put_off_again():
    def start(planned_at):
        return starts(plan([offer("a")], [job(due=120, planned=Place(cluster="a", start=at(planned_at)))], now=at(1)))

    assert (start(0), start(5), start(-60)) == ([1], [30], [30])


def test_a_search_with_no_time_still_gives_each_job_its_cleanest_room():
    assert starts(plan([offer("a")], [job(due=120)], seconds=-1)) == [30]


FALLING = {"A": curve(*np.repeat([400, 300, 200, 100], [6, 6, 6, 300]))}


def test_no_job_waits_for_carbon_where_that_makes_another_late():
    jobs = [job(name, minutes=60, due=125) for name in "xy"]
    assert sorted(starts(plan([offer("a")], jobs, FALLING))) == [0, 60]


@pytest.mark.parametrize("due", [68, 100])
def test_an_urgent_job_leaves_the_cleanest_cluster_to_one_that_has_no_other(due):
    jobs = [job("any", minutes=60, due=65), job("only-a", minutes=60, due=due, clusters=("a",))]
    proposals = plan([offer("a", 100), offer("b", 110)], jobs)
    assert [each.place for each in proposals] == [Place(cluster="b", start=NOON), Place(cluster="a", start=NOON)]


@pytest.mark.parametrize(("hurried", "expected"), [(False, [60, 0]), (True, [0, 240])])
def test_a_due_job_with_time_to_spare_gives_way_unless_it_was_told_to_start(hurried, expected):
    loose = job("loose", minutes=240, due=DAY, planned=Place(cluster="a", start=NOON), hurried=hurried)
    assert starts(plan([offer("a", 100)], [loose, job("tight", minutes=60, due=120)])) == expected


def test_no_job_is_made_late_to_save_another():
    jobs = [job("first", minutes=60, due=65), job("second", minutes=60, due=68)]
    assert starts(plan([offer("a", 100)], jobs)) == [0, 60]


def test_no_saving_is_claimed_against_unknown_carbon():
    [proposal] = plan([offer("a", zone="NOWHERE"), offer("b", 200, busy=[(0, 30)])], [job(due=300)])
    assert proposal.reason.endswith("(filled in: no source covers NOWHERE) on a now")
    assert proposal.alternatives[0].reason.endswith("is not known to emit less")


def test_jobs_that_reach_past_the_horizon_are_still_planned():
    long, far = plan(
        [offer("a"), offer("b", 500)], [job("long", 30 * DAY, 90 * DAY, cpu=1), job("far", 10, 90 * DAY, 1)]
    )
    assert starts([long, far]) == [0, 30]
    assert "longer than the 7d" in long.reason


@pytest.mark.parametrize(
    ("stuck", "words"),
    [
        (job("stuck", cpu=8), "needs 8 CPUs; a has 4 CPUs, b has 4 CPUs"),
        (job("stuck", due=9 * DAY, not_before=at(8 * DAY)), "before 2030-01-09T12:00:00Z, and plans look 7d ahead"),
        (job("stuck", due=60, clusters=("b",)), "4 CPUs and 1 GiB of memory over 10m on b in the next 7d"),
        (job("stuck", clusters=("gone",)), "0 of its clusters (gone)"),
    ],
)
def test_a_job_with_no_place_has_a_reason_and_blocks_nobody(stuck, words):
    nowhere, placed = plan([offer("a"), offer("b", busy=[(0, 30 * DAY)])], [stuck, job(due=120)])
    assert (nowhere.place, starts([placed])) == (None, [30])
    assert words in nowhere.reason


def test_an_empty_fleet_is_no_error():
    assert plan([offer("a")], []) == ()
    assert [each.place for each in plan([], [job("x"), job("y", due=60)])] == [None, None]


def test_unknown_carbon_never_attracts_a_job_and_is_owned_up_to():
    carbon = {"A": curve(300, 300, math.nan, math.nan, 500)}
    assert plan([offer("a"), offer("b")], [job(due=120)], carbon)[0].place == Place(cluster="a", start=NOON)
    assert "400 g/kWh (50% unknown, filled in with 500)" in plan([offer("a")], [job(minutes=20)], carbon)[0].reason
    assert "1000 g/kWh (filled in: no source covers B)" in plan([offer("b")], [job()], carbon)[0].reason


def test_a_quote_agrees_with_the_plan_and_can_look_past_the_horizon():
    offers, rules = (offer("a"), offer("b", 300)), rules_from(EngineSettings())

    def quote(one):
        return quote_job(QuoteJob(now=NOON, offers=offers, job=one), CLEAN_AT_HALF_PAST, rules)

    assert quote(job(due=120)) == plan(offers, [job(due=120)])[0]
    assert quote(job(not_before=at(30 * DAY + 1))).place == Place(cluster="b", start=at(30 * DAY + 1))


minutes = st.integers(1, 600).map(lambda tenths: tenths / 10)
jobs = st.fixed_dictionaries(
    {"minutes": minutes, "cpu": st.integers(1, 4)},
    optional={"due": st.integers(-10, 200), "not_before": minutes.map(at), "priority": st.integers(0, 1)},
)


@settings(max_examples=80, deadline=None, database=None)
@given(st.lists(jobs, min_size=1, max_size=6), minutes, minutes)
def test_every_job_is_placed_and_no_cluster_is_ever_overfull_in_real_time(specs, now, busy_until):
    offers = [offer("a", busy=[(0, busy_until)]), offer("b", 300)]
    waiting = [job(f"j{n}", **spec) for n, spec in enumerate(specs)]
    runs = [("a", NOON, at(busy_until), 4)]
    for each, proposal in zip(waiting, plan(offers, waiting, now=at(now)), strict=True):
        start = proposal.place.start
        end = start + timedelta(seconds=each.runtime_seconds)
        assert start >= max(at(now), each.not_before or NOON)
        assert ("late for its deadline" in proposal.reason) == bool(each.deadline and end > each.deadline)
        runs.append((proposal.place.cluster, start, end, each.demand.cpu))
    for cluster, moment, _, _ in runs:
        assert sum(cpu for where, start, end, cpu in runs if where == cluster and start <= moment < end) <= 4
