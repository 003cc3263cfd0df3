"""The plan follows changes one at a time. A job fills a cluster of four CPUs, unless it says otherwise."""

import random
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from lowtide.messages.planning import Place, QuoteJob
from lowtide.resources import Resources
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.placement.fleet import solving
from lowtide_decision_engine.placement.fleet.crowding import running_sums
from lowtide_decision_engine.placement.fleet.slotting import advanced, empty_fleet
from lowtide_decision_engine.placement.fleet.solving import solve
from lowtide_decision_engine.placement.incremental import planner as planning
from lowtide_decision_engine.placement.incremental.planner import FleetPlanner
from lowtide_decision_engine.placement.planner.search.anytime import prepare, repeatable_search
from lowtide_decision_engine.placement.service import rules_from
from lowtide_decision_engine.settings import EngineSettings
from tests.engine.hubs import CLEAN_AT_TWO, RULES, Hub
from tests.engine.snapshots import NOON, at, job, offer, update


def queue(count, **fields):
    return [job(f"j{n}", minutes=60, **fields) for n in range(count)]


def test_a_new_job_changes_no_other_plan():
    hub = Hub(offer("a"), offer("b", 300))
    hub.tell(*queue(30, due=5000))
    assert hub.tell(job("new", due=5000)) == ["new"]
    assert hub.tell() == []
    assert not hub.planner.has_more


def test_jobs_of_a_higher_priority_that_will_be_late_get_the_first_room_and_say_so():
    hub = Hub(offer("a", 100, busy=[(0, 60)]))
    hub.tell(*queue(200, cpu=1))
    hub.tell(*(job(f"first-{n}", minutes=5, due=20, cpu=0.8, priority=10) for n in range(5)))
    for _ in range(2):
        assert {(hub.start(f"first-{n}"), hub.plans[f"first-{n}"].is_late) for n in range(5)} == {(60, True)}
        hub.improve()


def test_an_urgent_job_takes_the_room_of_one_that_can_wait():
    hub = Hub(offer("a", 100, busy=[(0, 10)]))
    hub.tell(job("patient", minutes=60, due=600))
    hub.tell(job("urgent", minutes=30, due=45))
    assert (hub.start("urgent"), hub.start("patient")) == (10, 40)


@pytest.mark.parametrize(("priority", "late"), [(0, "new"), (1, "old")])
def test_a_job_is_made_late_only_for_one_of_a_higher_priority(priority, late):
    hub = Hub(offer("a", 100, busy=[(0, 10)]))
    hub.tell(job("old", minutes=60, due=85))
    hub.tell(job("new", minutes=60, due=80, priority=priority))
    assert [name for name, plan in hub.plans.items() if plan.is_late] == [late]


@pytest.mark.parametrize("due", [None, 50_000])
def test_freed_room_goes_to_the_head_of_the_queue_and_wakes_no_other(due):
    hub = Hub(offer("a", 100, busy=[(0, 60)]), offer("b", 100, busy=[(0, 60)]))
    hub.tell(*queue(20, due=due, clusters=("a",)), job("elsewhere", due=due, clusters=("b",)))
    hub.now = at(1)
    assert hub.tell(offers=(offer("a", 100), hub.offers[1])) == ["j0"]
    assert hub.start("j0") == 1


def test_freed_room_that_is_dirtier_draws_no_job_that_can_wait():
    hub = Hub(offer("a", busy=[(0, 60)]))
    hub.tell(job(minutes=60, due=600))
    assert hub.tell(offers=(offer("a"),)) == []
    assert hub.start("j") == 120


@pytest.mark.parametrize(("runs_until", "start"), [(60.2, 60), (61, 65)])
def test_a_run_that_lasts_longer_moves_the_next_job_unless_it_is_by_a_moment(runs_until, start):
    hub = Hub(offer("a", 100, busy=[(0, 60)]))
    hub.tell(job())
    hub.tell(offers=(offer("a", 100, busy=[(0, runs_until)]),))
    assert hub.planner.explain("j").place.start == at(start)


def test_a_far_start_that_moves_a_little_is_told_only_as_it_nears():
    hub = Hub(offer("a", 100, busy=[(0, 1000)]))
    hub.tell(job())
    assert hub.tell(offers=(offer("a", 100, busy=[(0, 1020)]),)) == []
    hub.now = at(900)
    assert (hub.tell(), hub.start("j")) == (["j"], 1020)


def test_after_a_restart_every_job_keeps_the_plan_that_it_comes_with():
    hub, planned = Hub(offer("a", 100)), Place(cluster="a", start=at(600))
    assert hub.tell(job("kept", due=700, planned=planned), job("gone", planned=Place(cluster="x", start=NOON))) == [
        "gone"
    ]
    assert hub.planner.explain("kept").place == planned


def test_of_many_plans_most_are_brief_until_someone_asks():
    hub = Hub(offer("a"), offer("b", 450))
    hub.tell(*queue(40, due=9000))
    brief = [name for name, plan in hub.plans.items() if plan.is_brief]
    assert len(brief) > 20
    assert not hub.plans[brief[0]].alternatives
    explained = hub.planner.explain(brief[0])
    assert (explained.place, bool(explained.alternatives)) == (hub.plans[brief[0]].place, True)


@pytest.mark.parametrize("is_priced", [False, True])
def test_many_jobs_at_once_get_the_plans_that_they_would_get_in_a_small_batch(is_priced, monkeypatch):
    prepare()
    rng, grid = random.Random(1), np.random.default_rng(1)
    carbon = {zone: Curve("test", NOON, timedelta(hours=1), grid.uniform(50, 500, 200)) for zone in "AB"}
    fleet = empty_fleet(at(2), [offer("a", busy=[(0, 90)]), offer("b")], carbon, RULES)
    jobs = [job(f"j{n}", rng.randint(1, 99), rng.randint(200, 3000), rng.randint(1, 4)) for n in range(60)]
    prices = running_sums(grid.uniform(0, 0.2, (2, fleet.timeline.slots, 3))) if is_priced else None
    problem = solving.Subproblem(fleet, jobs, fleet.model.capacity, {})
    in_numpy = solving.solve_at_prices(problem, prices)
    monkeypatch.setattr(solving, "MANY_JOBS", 1)
    assert solving.solve_at_prices(problem, prices) == in_numpy


def test_a_pass_is_due_after_a_new_forecast_or_many_changes_but_not_after_one():
    hub = Hub(offer("a"))
    hub.tell(*queue(20, due=9000))
    assert hub.planner.wants_pass
    hub.improve()
    hub.tell(job("one", due=9000))
    assert not hub.planner.wants_pass
    hub.carbon = {"A": replace(CLEAN_AT_TWO["A"], values=np.roll(CLEAN_AT_TWO["A"].values, 50))}
    hub.tell()
    assert hub.planner.wants_pass
    hub.improve()
    assert 52 * 60 in {hub.start(name) for name in hub.plans}


def test_a_pass_leaves_alone_a_job_that_changed_while_it_ran():
    hub = Hub(offer("a"))
    hub.tell(job(minutes=60, due=600))
    part = next(hub.planner.pass_parts())
    hub.tell(job(minutes=60, due=600, hurried=True))
    hub.planner.adopt(part, solve(part.problem, repeatable_search, 0.05))
    assert (hub.tell(), hub.start("j")) == ([], 0)


def test_a_quote_sees_the_room_that_is_booked():
    hub = Hub(offer("a", 100))
    hub.tell(job(minutes=45))
    quote = hub.planner.quote(QuoteJob(now=at(7), offers=hub.offers, job=job("next")), {})
    assert quote.place.start == at(45)


@pytest.mark.parametrize("seed", range(6))
def test_whatever_changes_every_job_has_a_place_and_no_cluster_is_overbooked(seed, monkeypatch):
    monkeypatch.setattr(planning, "PART_SIZE", 7)
    rng, hub, waiting = random.Random(seed), Hub(offer("a"), offer("b", 300)), {}
    for step in range(40):
        hub.now += timedelta(minutes=rng.choice((0, 1, 7)))
        minute = (hub.now - NOON) / timedelta(minutes=1)
        dues = (None, minute + 50, minute + 300)
        new = [job(f"j{step}-{n}", rng.randint(1, 45), rng.choice(dues), rng.randint(1, 4)) for n in range(2)]
        gone = tuple(rng.sample(sorted(waiting), min(len(waiting), rng.randint(0, 2))))
        gone += tuple(name for name in waiting if hub.plans[name].place.start < hub.now)  # they have started
        waiting = {name: each for name, each in waiting.items() if name not in gone} | {j.job_id: j for j in new}
        busy_until = (minute // 5 + rng.choice((0, 1, 6))) * 5
        hub.tell(*new, gone=gone, offers=(offer("a", busy=[(minute, busy_until)]), hub.offers[1]))
        if step % 9 == 0:
            hub.improve()
        places = {name: hub.planner.explain(name).place for name in waiting}
        runs = [("a", hub.now, at(busy_until), 4)] + [
            (place.cluster, place.start, place.start + timedelta(seconds=each.runtime_seconds), each.demand.cpu)
            for place, each in zip(places.values(), waiting.values(), strict=True)
        ]
        for cluster, moment, _, _ in runs[1:]:
            assert sum(cpu for where, start, end, cpu in runs if where == cluster and start <= moment < end) <= 4
        for name, place in places.items():
            if place.start <= hub.now + RULES.slot:
                told = hub.plans[name].place
                assert (told.cluster, max(hub.now, told.start)) == (place.cluster, place.start)


@pytest.mark.parametrize("minutes", [0, 3, 5, 62, 1500, -7])
def test_a_fleet_that_is_moved_on_in_time_is_the_same_as_one_made_then(minutes):
    rules = rules_from(EngineSettings(horizon_days=1))
    carbon = {"A": Curve("test", NOON, timedelta(hours=1), np.arange(100.0, 140))}
    offers = [offer("a", busy=[(-10, 90.1)]), offer("b", fixed=50, busy=[(-10, 1460)]), offer("c", busy=[(1450, 1470)])]
    moved = advanced(empty_fleet(NOON, offers, carbon, rules), at(minutes), offers, carbon)
    made = empty_fleet(at(minutes), offers, carbon, rules)
    assert moved.timeline == made.timeline
    assert moved.model.grid.intensity == pytest.approx(made.model.grid.intensity)
    assert np.array_equal([moved.model.capacity, moved.spill], [made.model.capacity, made.spill])


@pytest.mark.parametrize("change", ["another cluster opens", "the job ahead is cancelled"])
def test_a_late_job_is_planned_again_once_its_obstacle_has_gone(change):
    hub, soon = Hub(offer("a", 100), offer("b", 100), offer("c", 100)), {"not_before": at(10), "clusters": ("a",)}
    late = job("late", minutes=30, due=55, **soon)
    hub.tell(job("ahead", minutes=40, due=60, priority=1, **soon), late, *queue(20, clusters=("c",)))
    hub.improve()
    assert hub.plans["late"].is_late
    if change == "another cluster opens":
        hub.tell(replace(late, clusters=("a", "b"), planned=hub.plans["late"].place))
    else:
        hub.tell(gone=("ahead",))
    assert hub.planner.wants_pass
    hub.improve()
    assert not hub.plans["late"].is_late


def test_jobs_that_fit_now_but_have_no_place_leave_the_planner_at_rest():
    wide = offer("a", 100, busy=[(0, 60)]).model_copy(update={"capacity": Resources(cpu=100, mem_gb=999)})
    planner, jobs = FleetPlanner(RULES, NOON), [job("all", 20_000, cpu=100, priority=1), *queue(64, cpu=1)]
    planner.update(update([wide], [replace(each, runtime_seconds=each.runtime_seconds * 2) for each in jobs]), {})
    assert not planner.has_more


@pytest.mark.parametrize(("margin_minutes", "waits"), [(0, True), (180, False)])
def test_a_job_does_not_wait_for_a_cleaner_hour_into_its_own_margin(margin_minutes, waits):
    hub = Hub(offer("a"))
    hub.tell(replace(job("j", minutes=30, due=240), margin_seconds=margin_minutes * 60))
    assert (hub.start("j") > 0, hub.plans["j"].is_late) == (waits, False)


def test_nothing_is_planned_in_room_that_only_looks_free_while_the_queue_is_told_again():
    hub = Hub(offer("a", 100))
    assert hub.tell(job("new", minutes=60), is_partial=True, has_more=True) == []
    assert not hub.planner.wants_pass
    assert hub.tell(job("urgent", minutes=60, due=65, planned=Place(cluster="a", start=NOON))) == ["new"]
    assert hub.start("new") == 60
