"""A job of an hour is 0.12 kWh."""

from datetime import timedelta
from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lowtide.budgets import Budget
from lowtide.carbon import Kind
from lowtide.messages.planning import Place
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.placement.planner.search.greedy import greedy_search
from lowtide_decision_engine.placement.service import rules_from
from lowtide_decision_engine.settings import EngineSettings
from tests.engine.snapshots import NOON, at, job, offer, plan_fleet, update

RULES = rules_from(EngineSettings())
CLEAN_AND_DIRTY = (offer("a", 50), offer("b", 800))


def plan(jobs, offers=CLEAN_AND_DIRTY, carbon=None, **limits):
    budgets = {team: Budget(limit_g=limit_g, renews_at=at(99_999)) for team, limit_g in limits.items()}
    request = update(now=NOON, offers=offers, jobs=tuple(jobs), budgets=budgets)
    return plan_fleet(request, carbon or {}, RULES, greedy_search, 30)


def places(proposals):
    return [each.place and (each.place.cluster, (each.place.start - NOON) / timedelta(minutes=1)) for each in proposals]


def test_an_ample_budget_changes_no_plan():
    jobs = [job(name, 60, due=90, team="red") for name in "xyz"]
    assert plan(jobs, red=1000) == plan(jobs)


def test_a_job_spills_only_on_what_the_jobs_behind_it_can_spare():
    jobs = [job(name, 60, due=90, team="red") for name in "xyz"]
    assert places(plan(jobs, red=108)) == [("a", 0), ("b", 0), ("a", 60)]
    assert places(plan(jobs, red=107)) == [("a", 0), ("a", 60), ("a", 120)]


def test_a_job_is_planned_and_budgeted_at_the_watts_measured_for_its_series():
    held, frugal = plan([job("x", 60, team="red"), job("y", 60, team="red", watts_ratio=0.25)], red=2)
    assert (held.place, frugal.place.cluster, frugal.estimated_co2_g) == (None, "a", 1.5)


def test_the_room_of_a_held_job_goes_to_another_team():
    held, other = plan([job("x", 60, team="red", priority=9), job("y", 60)], red=5)
    assert (held.place, other.place) == (None, Place(cluster="a", start=NOON))
    assert "Held, because the team's carbon budget" in held.reason
    assert "this would add about 6 g on a" in held.reason


def test_a_job_that_can_never_fit_holds_back_no_smaller_one():
    assert places(plan([job("x", 600, team="red"), job("y", 60, team="red")], red=7)) == [None, ("a", 0)]


def test_a_budget_sends_no_job_to_the_other_kind_of_zone():
    carbon = {"B": Curve("test", NOON, timedelta(days=9), np.array([10.0]), kind=Kind(signal="marginal"))}
    assert places(plan([job("x", 60, team="red")], (offer("a", 500), offer("b")), carbon, red=7)) == [None]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(5, 200), st.none() | st.integers(30, 600), st.sampled_from("rst")), max_size=8),
    st.lists(st.integers(0, 900), min_size=12, max_size=12),
    st.integers(0, 150),
    st.integers(0, 150),
)
def test_no_plan_passes_a_budget_or_a_clusters_room(asked, hourly, r, s):
    jobs = [job(str(n), minutes, due, team=team) for n, (minutes, due, team) in enumerate(asked)]
    carbon = {"A": Curve("test", NOON, timedelta(minutes=47), np.array(hourly, dtype=float))}
    proposals = plan(jobs, (offer("a"), offer("b", 300)), carbon, r=r, s=s)
    placed = [(each, proposal) for each, proposal in zip(jobs, proposals, strict=True) if proposal.place]
    for team, limit_g in (("r", r), ("s", s)):
        assert sum(proposal.estimated_co2_g for each, proposal in placed if each.team == team) <= limit_g + 1e-6
    assert all(proposal.place for each, proposal in zip(jobs, proposals, strict=True) if each.team == "t")
    runs = sorted((p.place.cluster, p.place.start, timedelta(seconds=each.runtime_seconds)) for each, p in placed)
    assert all(one[0] != two[0] or one[1] + one[2] <= two[1] for one, two in pairwise(runs))
