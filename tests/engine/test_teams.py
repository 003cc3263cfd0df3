"""Teams share room by their turns, and keep to their quotas and to the types of GPU that there are."""

import random
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import product

import pytest

from lowtide.messages.planning import Offer, QuoteJob, TeamTerms, counted_in, hold
from lowtide.resources import Resources
from tests.engine.hubs import Hub
from tests.engine.snapshots import NOON, at, job, offer

ALWAYS = pytest.mark.parametrize("after_a_pass", [False, True])


def wide(name="a", fixed=100, cpu=12, busy_until=0, **more):
    capacity = Resources.of({"cpu": cpu, "mem_gb": 999, **more})
    holds = (hold(Resources(cpu=cpu), NOON, at(busy_until), counted_in(capacity)),) if busy_until else ()
    return Offer(site=offer(name, fixed).site, capacity=capacity, holds=holds)


def typed(name, fixed, **counts):
    plain = wide(name, fixed, gpu=sum(counts.values()), **{f"gpu/{each}": count for each, count in counts.items()})
    watts = {"a100": 400, "t4": 70}
    sites = {each: plain.site.model_copy(update={"gpu_type": each, "watt_gpu": watts[each]}) for each in counts}
    return plain.model_copy(update={"gpu_sites": sites})


def on_gpus(job_id, gpus=2, due=None, team=None, **choices):
    clusters = tuple(sorted({name for names in choices.values() for name in names}))
    plain = job(job_id, 60, due, clusters=clusters, team=team, gpu_choices=tuple(choices.items()))
    return replace(plain, demand=Resources(cpu=1, gpu=gpus))


def sweep(team, count, **fields):
    return [job(f"{team}{n}", minutes=60, cpu=1, team=team, **fields) for n in range(count)]


def starting(hub, minute):
    """How many of each team's jobs start then."""
    places = {name: hub.planner.explain(name).place for name in hub.planner.backlog.rows}
    return Counter(name.rstrip("0123456789") for name, place in places.items() if place and place.start == at(minute))


@ALWAYS
@pytest.mark.parametrize(
    ("sweeps_due", "own_due"), [*product([None, 30, 65, 3000], [None, 2000]), (480, None), (480, 480)]
)
def test_one_job_does_not_wait_behind_another_teams_sweep(sweeps_due, own_due, after_a_pass):
    hub = Hub(wide(busy_until=60))
    hub.tell(*sweep("red", 100, due=sweeps_due), teams={"red": TeamTerms(used=Resources(cpu=12))})
    if after_a_pass:
        hub.improve()
    [own] = sweep("blue", 1, due=own_due)
    assert hub.planner.quote(QuoteJob(now=NOON, offers=hub.offers, job=own), {}).place.start == at(60)
    hub.tell(own)
    if after_a_pass:
        hub.improve()
    assert hub.start("blue0") == 60


def test_a_job_that_can_wait_gives_way_to_another_teams_deadlines_and_stays_on_time():
    hub = Hub(wide(cpu=1))
    hub.tell(*sweep("blue", 1, due=2000), *sweep("red", 3, due=135))
    hub.improve()
    assert starting(hub, 0) == starting(hub, 60) == {"red": 1}
    assert not hub.plans["blue0"].is_late


def test_contended_room_goes_by_weight():
    hub = Hub(wide())
    hub.tell(*sweep("red", 60), *sweep("blue", 60), teams={"blue": TeamTerms(weight=3)})
    assert [starting(hub, minute) for minute in (0, 60, 120)] == [{"red": 3, "blue": 9}] * 3


def test_a_share_is_that_of_the_dominant_resource():
    hub = Hub(wide(mem_gb=24))
    hungry = [replace(each, demand=Resources(cpu=0.1, mem_gb=4)) for each in sweep("blue", 20)]
    hub.tell(*(replace(each, demand=Resources(cpu=1, mem_gb=1)) for each in sweep("red", 40)), *hungry)
    assert starting(hub, 0) == {"red": 8, "blue": 4}


def test_recent_use_counts_and_an_idle_teams_share_is_lent():
    hub = Hub(wide())
    hub.tell(*sweep("red", 40), *sweep("blue", 10), teams={"red": TeamTerms(used=Resources(cpu=6))})
    assert [starting(hub, minute) for minute in (0, 120)] == [{"red": 3, "blue": 9}, {"red": 12}]


def test_priority_orders_a_teams_own_jobs_and_takes_no_other_teams_turn():
    hub = Hub(wide(cpu=2))
    hub.tell(*sweep("blue", 5), *sweep("red", 5, priority=5), job("first", 60, cpu=1, team="red", priority=9))
    assert starting(hub, 0) == {"first": 1, "blue": 1}


@pytest.mark.parametrize("winner", ["red", "blue"])
def test_priority_decides_between_jobs_that_would_otherwise_be_late(winner):
    hub = Hub(wide(cpu=1))
    hub.tell(*(each for team in ("red", "blue") for each in sweep(team, 1, due=100, priority=int(team == winner))))
    hub.improve()
    assert [name for name, plan in hub.plans.items() if not plan.is_late] == [f"{winner}0"]


@pytest.mark.parametrize(("delay", "is_at_once"), [(0, True), (9, False)])
def test_a_teams_delay_puts_back_its_plans_and_its_quotes(delay, is_at_once):
    hub = Hub(wide(busy_until=60))
    hub.tell(*sweep("red", 1), *sweep("blue", 30), teams={"red": TeamTerms(delay=delay)})
    asked = QuoteJob(now=NOON, offers=hub.offers, job=job("more", minutes=60, cpu=1, team="red"))
    assert (hub.start("red0") == 60) is is_at_once
    assert (hub.planner.quote(asked, hub.carbon).place.start == at(60)) is is_at_once


def test_a_team_goes_out_of_turn_to_keep_all_its_deadlines_until_another_is_overdue():
    hub = Hub(wide(cpu=1, busy_until=800))
    hub.tell(*sweep("blue", 1), *sweep("red", 1, due=875), teams={"red": TeamTerms(used=Resources(cpu=9))})
    hub.improve()
    assert starting(hub, 800) == {"red": 1}
    hub.now = at(725)
    hub.tell()
    hub.improve()
    assert starting(hub, 800) == {"blue": 1}


def test_an_urgent_job_gets_room_that_comes_free_in_time_whatever_its_teams_turn():
    hub = Hub(wide(cpu=1, busy_until=60))
    hub.tell(*sweep("blue", 80), *sweep("red", 2, due=65), teams={"red": TeamTerms(used=Resources(cpu=9))})
    assert hub.plans["red0"].is_late
    hub.now = at(1)
    hub.tell(offers=(wide(cpu=1),))
    assert (hub.start("red0"), hub.plans["red0"].is_late) == (1, False)


def test_jobs_that_may_not_start_yet_do_not_push_back_their_teams_others():
    hub, next_week = Hub(wide(cpu=2)), sweep("blue", 30, due=9900, not_before=at(9000))
    hub.tell(*sweep("red", 20), *next_week, job("ready", 60, cpu=1, team="blue"))
    assert hub.start("ready") == 0


def test_a_job_that_its_own_quota_has_long_held_costs_no_other_team_a_deadline():
    hub = Hub(wide(cpu=2, busy_until=785))
    hub.tell(*sweep("green", 1), teams={"green": TeamTerms(quota={"cpu": 0}), "red": TeamTerms(used=Resources(cpu=9))})
    hub.now = at(780)
    hub.tell(*sweep("blue", 2), *sweep("red", 3, due=847))
    hub.improve()
    assert starting(hub, 785) == {"red": 2}


def test_teams_that_cannot_all_be_on_time_are_late_by_their_shares():
    hub = Hub(wide())
    hub.tell(*sweep("red", 90, due=135), *sweep("blue", 30, due=135))
    hub.improve()
    on_time = Counter(name.rstrip("0123456789") for name, plan in hub.plans.items() if not plan.is_late)
    assert on_time == {"red": 12, "blue": 12}


def test_one_team_does_not_take_all_of_the_clean_hour():
    hub = Hub(wide(fixed=None))
    hub.tell(*sweep("red", 100, due=2000))
    hub.improve()
    assert starting(hub, 120) == {"red": 12}
    hub.tell(*sweep("blue", 20, due=2000))
    assert hub.planner.wants_pass
    hub.improve()
    assert starting(hub, 120) == {"red": 6, "blue": 6}


@pytest.mark.parametrize("count", [1, 5, 40])
def test_new_jobs_get_their_share_of_the_clean_hour_before_they_start_in_a_dirty_one(count):
    hub = Hub(wide(fixed=None, cpu=80))
    hub.tell(*sweep("red", 80, due=2000))
    hub.tell(*sweep("blue", count, due=2000))
    assert starting(hub, 120) == {"red": 80 - count, "blue": count}


def test_a_small_gain_does_not_cost_another_team_a_large_one():
    hub = Hub(wide(fixed=None))
    hub.tell(job("large", 60, 2000, cpu=12, team="red"), teams={"red": TeamTerms(used=Resources(cpu=9))})
    hub.tell(*sweep("blue", 1, due=2000))
    assert starting(hub, 120) == {"large": 1}


@ALWAYS
@pytest.mark.parametrize("due", [None, 320, 2000])
def test_a_sweep_runs_as_fast_as_its_quota_allows_and_leaves_the_rest_to_others(due, after_a_pass):
    hub = Hub(wide(fixed=None), wide("b", 500))
    hub.tell(*sweep("red", 20, due=due), *sweep("blue", 8, due=2000), teams={"red": TeamTerms(quota={"cpu": 4})})
    if after_a_pass:
        hub.improve()
    assert [starting(hub, 60 * hour)["red"] for hour in range(5)] == [4] * 5
    assert starting(hub, 120)["blue"] == 8
    assert not any(plan.is_late for plan in hub.plans.values())


def test_a_job_that_waits_for_its_quota_says_so_and_starts_when_a_run_ends_early():
    hub, running = Hub(wide()), (hold(Resources(cpu=4), NOON, at(60), ["cpu"]),)
    hub.tell(job(team="red"), teams={"red": TeamTerms(quota={"cpu": 6}, holds=running)})
    assert hub.start("j") == 60
    assert "leave it 2 of its quota of 6 CPUs" in hub.plans["j"].reason
    hub.now = at(10)
    hub.tell(teams={"red": TeamTerms(quota={"cpu": 6})})
    assert hub.start("j") == 10


def test_quota_comes_free_when_one_of_two_like_runs_ends():
    hub, run = Hub(wide()), hold(Resources(cpu=1), NOON, at(600), ["cpu"])
    hub.tell(job(cpu=1, team="red"), teams={"red": TeamTerms(quota={"cpu": 2}, holds=(run, run))})
    hub.tell(teams={"red": TeamTerms(quota={"cpu": 2}, holds=(run,))})
    assert hub.start("j") == 0


def test_a_job_that_a_lowered_quota_can_never_fit_has_no_place_until_it_is_raised():
    hub = Hub(wide())
    hub.tell(job(team="red", not_before=at(60)), teams={"red": TeamTerms(quota={"cpu": 4})})
    hub.tell(teams={"red": TeamTerms(quota={"cpu": 3})})
    assert hub.plans["j"].reason == "Has no place: it needs 4 CPUs, and the team's quota allows 3 CPUs at once"
    hub.tell(teams={"red": TeamTerms()})
    assert hub.planner.wants_pass
    hub.improve()
    assert hub.start("j") == 60


@ALWAYS
def test_jobs_that_need_one_type_go_where_that_type_is_free(after_a_pass):
    hub = Hub(typed("a", 100, a100=2, t4=4), typed("b", 300, a100=4))
    hub.tell(*(on_gpus(f"j{n}", due=80, a100=("a", "b")) for n in range(3)))
    if after_a_pass:
        hub.improve()
    places = Counter((plan.place.cluster, plan.place.gpu_type, plan.is_late) for plan in hub.plans.values())
    assert places == {("a", "a100", False): 1, ("b", "a100", False): 2}


@pytest.mark.parametrize(("a100s_grid", "chosen"), [(100, "a100"), (120, "t4")])
def test_a_type_is_chosen_by_its_grid_and_never_by_its_watts(a100s_grid, chosen):
    hub = Hub(typed("a", a100s_grid, a100=2), typed("b", 110, t4=2))
    hub.tell(on_gpus("j", due=600, t4=("b",), a100=("a",)))
    hub.improve()
    assert hub.plans["j"].place.gpu_type == chosen
    assert hub.plans["j"].estimated_co2_g == pytest.approx({"a100": 83, "t4": 18.7}[chosen])


def test_a_job_that_allows_any_type_leaves_the_scarce_one_to_a_job_that_needs_it():
    hub = Hub(typed("a", 100, a100=2), typed("b", 300, t4=2))
    hub.tell(on_gpus("any", due=75, a100=("a",), t4=("b",)), on_gpus("choosy", due=80, a100=("a",)))
    assert {name: plan.place.gpu_type for name, plan in hub.plans.items()} == {"any": "t4", "choosy": "a100"}


def test_a_job_changes_its_type_when_another_comes_free():
    def cluster(**busy_until):
        plain = typed("a", 100, a100=2, t4=2)
        names, two = counted_in(plain.capacity), Resources(gpu=2)
        holds = tuple(hold(two.with_gpu_type(each), NOON, at(end), names) for each, end in busy_until.items())
        return plain.model_copy(update={"holds": holds})

    hub = Hub(cluster(a100=60, t4=120))
    hub.tell(on_gpus("j", a100=("a",), t4=("a",)))
    assert (hub.start("j"), hub.plans["j"].place.gpu_type) == (60, "a100")
    hub.tell(offers=(cluster(a100=60),))
    assert (hub.start("j"), hub.plans["j"].place.gpu_type) == (0, "t4")


def test_any_other_resource_is_counted_where_a_cluster_names_it():
    hub, scratch = Hub(wide()), Resources.of({"cpu": 1, "ephemeral-storage": 60})
    hub.tell(*(replace(each, demand=scratch) for each in sweep("red", 2, not_before=at(60))))
    assert starting(hub, 60) == {"red": 2}
    hub.tell(offers=(wide(**{"ephemeral-storage": 100}),))
    assert starting(hub, 60) == starting(hub, 120) == {"red": 1}


@pytest.mark.parametrize("seed", range(5))
def test_whatever_changes_no_quota_or_type_is_ever_exceeded(seed):
    rng, hub, waiting = random.Random(seed), Hub(typed("a", None, a100=2, t4=3), typed("b", 300, a100=2)), {}
    kinds, quotas = {"a100": ("a", "b"), "t4": ("a",)}, {}
    for step in range(20):
        hub.now += timedelta(minutes=rng.choice((0, 1, 7)))
        changed = rng.choice(("red", "blue"))
        quotas[changed] = {"cpu": rng.randint(4, 8), "gpu/a100": rng.randint(2, 3)}
        new = []
        for number in range(3):
            due, team = rng.choice((None, 7 * step + 90, 7 * step + 400)), rng.choice(("red", "blue", "grey"))
            choices = {each: kinds[each] for each in rng.sample(sorted(kinds), rng.randint(1, 2))}
            plain = job(f"j{step}-{number}", rng.randint(1, 90), due, rng.randint(1, 4), ("a", "b"), team=team)
            new.append(rng.choice((plain, on_gpus(plain.job_id, rng.randint(1, 2), due, team, **choices))))
        gone = tuple(name for name in waiting if hub.plans[name].place.start < hub.now)
        waiting = {name: each for name, each in waiting.items() if name not in gone} | {j.job_id: j for j in new}
        hub.tell(*new, gone=gone, teams={changed: TeamTerms(weight=rng.randint(1, 3), quota=quotas[changed])})
        if step % 7 == 0:
            hub.improve()
        places = {name: hub.planner.explain(name).place for name in waiting}
        for moment in {place.start for place in places.values()}:
            running = [
                (place.cluster, each.team, each.demand.with_gpu_type(place.gpu_type))
                for name, each in waiting.items()
                if 0 <= (moment - (place := places[name]).start).total_seconds() < each.runtime_seconds
            ]
            for each in hub.offers:
                assert Resources.total(has for at_, _, has in running if at_ == each.site.cluster).fits(each.capacity)
            for team, quota in quotas.items():
                used = Resources.total(has for _, whose, has in running if whose == team)
                assert all(used[name] <= most for name, most in quota.items())
        assert all(places[name].gpu_type in dict(each.gpu_choices or {None: ()}) for name, each in waiting.items())
