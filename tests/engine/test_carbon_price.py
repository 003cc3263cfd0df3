import math
import random
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from lowtide.messages.planning import PlanParts, QuoteJob, StartedJob
from lowtide.prices import Prices
from lowtide.resources import Resources
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.placement.fleet.solving import solve
from lowtide_decision_engine.placement.incremental.planner import FleetPlanner
from lowtide_decision_engine.placement.planner.search.anytime import repeatable_search
from lowtide_decision_engine.placement.service import rules_from
from lowtide_decision_engine.prices.curve import PriceCurve
from lowtide_decision_engine.settings import EngineSettings
from tests.engine.snapshots import NOON, at, job, offer, update

HOUR = timedelta(hours=1)
ENERGY = Prices(electricity=True)


def listed(cpu_hour, **more):
    return Prices(cpu_hour=cpu_hour, mem_gb_hour=0, **more)


def hourly(*values):
    return Curve("test", NOON, HOUR, np.array(values, dtype=float))


def market(*values):
    return PriceCurve(NOON, HOUR, np.array(values, dtype=float))


def planner_for(**settings):
    return FleetPlanner(rules_from(EngineSettings(**settings)), NOON)


def an_hour(job_id="j", **more):
    """0.12 kWh, at home on `a`."""
    return job(job_id, **{"minutes": 60, "home": "a", "arrival": (NOON.timestamp(), 0)} | more)


def quote(offers, waiting, carbon=None, prices=None, now=NOON, **settings):
    request = QuoteJob(now=now, offers=tuple(offers), job=waiting)
    return planner_for(**settings).quote(request, carbon or {}, prices or {})


def where(proposal):
    return proposal.place.cluster, (proposal.place.start - NOON) / HOUR


def make_a_pass(planner):
    for part in planner.pass_parts():
        planner.adopt(part, solve(part.problem, repeatable_search, 0.02))


@pytest.mark.parametrize("due", [None, 60, 300])
@pytest.mark.parametrize(("carbon_price", "cluster"), [(0, "a"), (249, "a"), (250, "b")])
def test_a_job_moves_only_if_a_tonne_saved_costs_no_more_than_the_carbon_price(due, carbon_price, cluster):
    offers = offer("a", 500, prices=listed(0.04)), offer("b", 100, prices=listed(0.043))

    assert where(quote(offers, an_hour(due=due), carbon_price=carbon_price)) == (cluster, 0)


@pytest.mark.parametrize(("price_hour", "cluster"), [(3, "b"), (3.005, "b"), (4, "a"), (None, "a")])
def test_the_price_of_a_type_of_gpu_counts_where_clusters_have_no_other(price_hour, cluster):
    def with_gpus(plain, gpu_hour):
        site = plain.site.with_gpus("t4", 70, is_assumed=False)
        site = site.model_copy(update={"prices": gpu_hour and Prices(gpu_hour=gpu_hour)})
        return plain.model_copy(
            update={"gpu_sites": {"t4": site}, "capacity": plain.capacity + gpu.with_gpu_type("t4")}
        )

    gpu = Resources(gpu=1)
    offers = with_gpus(offer("a", 500), 3), with_gpus(offer("b", 100), price_hour)
    waiting = an_hour(clusters=("a", "b"), gpu_choices=(("t4", ("a", "b")),))

    assert where(quote(offers, replace(waiting, demand=waiting.demand + gpu))) == (cluster, 0)
    assert where(quote(offers, an_hour())) == ("b", 0)


def test_a_job_that_was_measured_to_draw_less_saves_less_for_its_money():
    offers = offer("a", 500, prices=listed(0.04)), offer("b", 100, prices=listed(0.043))

    found = [quote(offers, an_hour(watts_ratio=0.5), carbon_price=each).place.cluster for each in (499, 500)]
    assert found == ["a", "b"]


@pytest.mark.parametrize("due", [None, 300])
def test_the_reason_gives_the_figures_of_what_was_ruled_out(due):
    found = quote([offer("a", 500, prices=listed(0.04)), offer("b", 100, prices=listed(0.043))], an_hour(due=due))

    for words in (found.reason, found.alternatives[0].reason):
        assert "Starting now on b is ruled out by the carbon price of 100 per tonne" in words
        assert "0.012 more than its baseline (a at 2030-01-01T12:00:00Z) to save 48 g, which is 250.00 per" in words


@pytest.mark.parametrize(
    ("home", "away", "cluster"),
    [
        (listed(0.04), listed(0.03), "b"),
        (listed(0.04), listed(0.04), "b"),
        (None, None, "b"),
        (listed(0.04), None, "a"),
        (None, listed(0), "a"),
        (listed(0.04), Prices(cpu_hour=0.01), "a"),
        (listed(0.04), ENERGY, "a"),
    ],
)
def test_a_move_that_costs_no_more_is_always_made_and_one_of_unknown_cost_never(home, away, cluster):
    offers = offer("a", 500, prices=home), offer("b", 100, prices=away), offer("c", 900, prices=listed(1))

    assert where(quote(offers, an_hour(due=300), carbon_price=0)) == (cluster, 0)


@pytest.mark.parametrize(("egress_gb", "cluster"), [(0.0001, "b"), (0.09, "a"), (None, "a")])
def test_egress_is_part_of_what_a_move_costs(egress_gb, cluster):
    offers = offer("a", 500, prices=listed(0.04, egress_gb=egress_gb)), offer("b", 100, prices=listed(0.04))
    moving = {"migration_penalty_g": 0, "network_g_per_gb": {"a": {"b": 0}}}

    assert where(quote(offers, an_hour(data_on="a", data_gb=10), **moving)) == (cluster, 0)


@pytest.mark.parametrize(("due", "place"), [(None, ("a", 2)), (300, ("a", 2)), (150, ("b", 0))])
def test_a_job_waits_for_its_full_home_unless_its_deadline_needs_the_least_dear_room(due, place):
    home = offer("a", 500, busy=[(0, 120)], prices=listed(0.04))
    found = quote([home, offer("b", 600, prices=listed(0.05)), offer("c", 100, prices=listed(1))], an_hour(due=due))

    assert where(found) == place
    assert ("but its deadline leaves no other room" in found.reason) == (place[0] == "b")


def test_with_no_home_the_baseline_is_the_cleanest_cluster_whatever_it_costs():
    offers = offer("a", 500, prices=listed(0.04)), offer("b", 100, prices=listed(1))

    assert where(quote(offers, an_hour(due=300, home=None))) == ("b", 0)


@pytest.mark.parametrize(("prices", "hour"), [((50, 50, -20), 2), ((50, 60, 200), 1), ((50, math.nan, math.nan), 0)])
def test_a_job_waits_for_the_cleanest_hour_whose_electricity_is_worth_it(prices, hour):
    found = quote(
        [offer("a", prices=ENERGY)],
        an_hour(due=180),
        {"A": hourly(500, 300, 100)},
        {"A": market(*prices)},
        slot_seconds=3600,
        margin_slots=0,
    )

    assert where(found) == ("a", hour)


def test_the_baseline_stays_at_submission_while_the_job_waits():
    carbon, prices = {"A": hourly(500, 100, 400, 400)}, {"A": market(50, 500, 50, 50)}
    found = quote([offer("a", prices=ENERGY)], an_hour(due=240), carbon, prices, now=at(60))

    assert where(found) == ("a", 2)


def test_a_plan_that_new_prices_make_too_dear_is_changed_before_it_starts_even_with_no_pass():
    planner, offers, carbon = planner_for(), [offer("a", prices=ENERGY)], {"A": hourly(500, 100, 400, 400)}
    planner.update(update(offers, [an_hour(due=240)]), carbon, {"A": market(50, 50, 50, 50)})
    assert where(planner.explain("j")) == ("a", 1)

    dearer = {"A": market(50, 500, 50, 50)}
    told = [each for now in (at(10), at(56)) for each in planner.update(update(offers, now=now), carbon, dearer)]

    assert [where(each) for each in told] == [("a", 2)]


def test_a_job_leaves_a_dear_plan_for_room_that_comes_free_at_home():
    planner, away = planner_for(), offer("b", 100, busy=[(0, 30)], prices=listed(1))
    planner.update(update([offer("a", 500, busy=[(0, 600)], prices=listed(0.04)), away], [an_hour(due=300)]), {})
    assert where(planner.explain("j")) == ("b", 0.5)

    planner.update(update([offer("a", 500, prices=listed(0.04)), away]), {})

    assert where(planner.explain("j")) == ("a", 0)


def test_freed_room_is_not_left_idle_behind_jobs_for_which_it_is_too_dear():
    planner, cheap = planner_for(), offer("a", 500, busy=[(0, 600)], prices=listed(0.04))
    jobs = [*(an_hour(str(n), priority=1) for n in range(70)), an_hour(home="b", clusters=("b",))]
    planner.update(update([cheap, offer("b", 100, busy=[(0, 600)], prices=listed(1))], jobs), {})
    assert where(planner.explain("j")) == ("b", 10)

    planner.update(update([cheap, offer("b", 100, prices=listed(1))]), {})

    assert where(planner.explain("j")) == ("b", 0)


@pytest.mark.parametrize(("later", "first_hour"), [(50, 1), (500, 0)])
def test_a_running_job_pauses_only_if_the_later_hours_are_worth_their_price(later, first_hour):
    rest = an_hour(due=300, clusters=("a",), checkpoint_seconds=1)
    request = PlanParts(now=NOON, offers=(offer("a", prices=ENERGY),), jobs=(StartedJob(rest=rest, pauses_left=4),))
    carbon, prices = {"A": hourly(500, *[100] * 9)}, {"A": market(50, *[later] * 9)}

    assert planner_for().plan_parts(request, carbon, prices).parts["j"][0].start == NOON + first_hour * HOUR


@pytest.mark.parametrize("seed", range(25))
def test_no_plan_breaks_the_limit_unless_its_deadline_needs_it(seed):
    draw, hours, names = random.Random(seed), 40, ("a", "b", "c")
    carbon_price = draw.choice((0, 100, 400))
    grams = {name: [draw.uniform(50, 600) for _ in range(hours)] for name in names}
    per_mwh = {n: [math.nan if draw.random() < 0.05 else draw.uniform(-30, 150) for _ in range(hours)] for n in names}
    kinds = {name: draw.choice((ENERGY, ENERGY, listed(draw.uniform(0.001, 0.003)))) for name in names}
    jobs = [
        an_hour(str(n), minutes=60 * length, due=60 * (length + draw.randrange(8)), cpu=draw.choice((1, 2, 4)))
        for n, length in enumerate(draw.choices((1, 2, 3), k=draw.randrange(4, 45)))
    ]
    jobs = [replace(each, home=draw.choice(names), team=draw.choice("xy"[: 1 + seed % 2])) for each in jobs]
    planner = planner_for(carbon_price=carbon_price, slot_seconds=3600, margin_slots=0)

    def hours_of(each, start):
        return range(start, start + int(each.runtime_seconds // 3600))

    def cost_and_grams(each, name, start):
        kwh, span = each.demand.cpu * 0.03, hours_of(each, start)
        rates = (
            per_mwh[name][h] * kwh / 1000 if kinds[name] is ENERGY else kinds[name].per_hour(each.demand) for h in span
        )
        return sum(rates), sum(kwh * grams[name][hour] for hour in span)

    def is_within(each, name, start):
        (cost, co2_g), (before, before_g) = cost_and_grams(each, name, start), cost_and_grams(each, each.home, 0)
        return (name, start) == (each.home, 0) or cost - before <= carbon_price * max(0, before_g - co2_g) / 1e6 + 1e-9

    def over_the_limit():
        """Each with the spots within it that would be on time."""
        places = {each.job_id: where(planner.explain(each.job_id)) for each in jobs}
        used = {name: np.zeros(400) for name in names}
        for each in jobs:
            used[places[each.job_id][0]][hours_of(each, int(places[each.job_id][1]))] += each.demand.cpu
        for each in jobs:
            name, start = places[each.job_id][0], int(places[each.job_id][1])
            last = (each.deadline - NOON) // HOUR - len(hours_of(each, 0))
            if start <= last and not is_within(each, name, start):
                used[name][hours_of(each, start)] -= each.demand.cpu
                spots = [(n, s) for n in names for s in range(last + 1) if is_within(each, n, s)]
                yield each.job_id, [(n, s) for n, s in spots if used[n][hours_of(each, s)].max() + each.demand.cpu <= 4]
                used[name][hours_of(each, start)] += each.demand.cpu

    offers = [offer(name, prices=kinds[name]) for name in names]
    curves = {n.upper(): hourly(*grams[n]) for n in names}, {n.upper(): market(*per_mwh[n]) for n in names}
    planner.update(update(offers, jobs), *curves)
    for _ in range(2):  # the first plans, and those of a pass
        while planner.has_more:
            planner.update(update(offers), *curves)
        assert [each for each in over_the_limit() if each[1]] == []
        make_a_pass(planner)
