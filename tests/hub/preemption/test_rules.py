"""Who is stopped for whom, and when."""

import random
from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest

from lowtide.api.attempts import Preemption
from lowtide.api.job_spec import TaskOf
from lowtide.budgets import Budget
from lowtide.messages.runs import NodeRoom, NodeRooms, Survey
from lowtide.resources import Resources
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.kinds import as_task
from lowtide_hub.jobs.model import State
from lowtide_hub.restores.holds import hold
from lowtide_hub.scheduling.gates import opened
from lowtide_hub.scheduling.preemption import MOST_WEIGHED
from lowtide_hub.scheduling.pressed import MOST_LOOKED_AT
from lowtide_hub.scheduling.room import holds_on
from lowtide_hub.scheduling.tenants import Tenant
from lowtide_hub.scheduling.victims import MOST_STOPS
from lowtide_hub.teams.shares import TeamState
from tests.hub.makers import NOON, after, cluster, ended, fleet_of, plan_for, queue_of, released
from tests.hub.preemption.makers import GB, UNPLACED, adopted, late, preemptions, sized, started, stopped, tenant

DE = cluster("de")
FULL = [tenant("one"), tenant("two")]


def swapped(waiting, live, now=NOON, **fields):
    """The jobs past their gates, once the one preemption that is decided has been stored."""
    [gate] = preemptions([waiting], live, now=now, **fields).opened
    changed = {stop.job.id: stop.job for stop in gate.stops}
    return [*(changed.get(job.id, job) for job in live), opened(waiting, gate, fleet_of(GB), "f" * 16, now).job]


@pytest.mark.parametrize("plan", [None, UNPLACED])
def test_a_job_that_would_be_late_or_has_no_place_stops_one_of_lower_priority(plan):
    victim, spared, urgent = swapped(late(plan=plan), FULL)
    assert (victim.state, spared.state) == (State.MOVING, State.RUNNING)
    assert urgent.awaits_room
    assert urgent.awaits == (victim.attempts[-1].run.run_id,)


def as_a_task(job):
    runs_as = as_task(job.spec.runs_as, TaskOf(ensemble="e", group="g", member="m"))
    return job.model_copy(update={"spec": replace(job.spec, runs_as=runs_as)})


@pytest.mark.parametrize(
    "untouchable",
    [
        tenant("did-not-allow-it", preemptible=False),
        tenant("only-migratable", preemptible=False, migratable=True),
        tenant("as-important", priority=5),
        tenant("too-slow-to-stop", checkpoint_seconds=3600),
        as_a_task(tenant("task")),
        started(adopted("adopted", runtime_minutes=600)),
        hold(tenant("held-after-a-restore"), NOON).job,
        released(sized("not-started", 4, preemptible=True, runtime_minutes=600)),
    ],
    ids=lambda job: job.name,
)
def test_nothing_else_is_stopped(untouchable):
    fixed = tenant("fixed", 8 if untouchable.spec.is_task else 4, preemptible=False)
    assert stopped([late()], [fixed, untouchable]) == {}


@pytest.mark.parametrize(
    "waiting",
    [
        late("no-deadline", deadline=None, plan=UNPLACED),
        late("late-anyway", deadline=after(29)),
        late("late-after-the-grace", deadline=after(30.4)),
        late("on-time", deadline=after(900), plan=plan_for(start=after(600))),
        sized("not-planned-yet", 4, priority=5, runtime_minutes=30, deadline=after(60)),
    ],
    ids=lambda job: job.name,
)
def test_only_a_job_whose_deadline_it_saves_may_ask(waiting):
    assert stopped([waiting], FULL) == {}


def test_as_few_are_stopped_as_will_do():
    live = [tenant("small", 1), tenant("tiny", 1), tenant("half", 2), tenant("large", 4, priority=3)]
    assert stopped([late(size=4)], live) == {"urgent": ["large"]}
    assert stopped([late(size=6)], live) == {"urgent": ["half", "large"]}


def test_of_equal_counts_the_lowest_priority_and_then_the_least_lost_work_gives_way():
    old, new = tenant("old", 2, at=after(-60)), tenant("new", 2, at=after(-1))
    important, saved = tenant("important", 2, priority=1), tenant("saved", 2, at=after(-90), migratable=True)
    assert stopped([late(size=2)], [important, old, new, saved]) == {"urgent": ["saved"]}
    assert stopped([late(size=4)], [important, old, new, saved]) == {"urgent": ["new", "saved"]}


def test_nothing_is_stopped_unless_that_makes_room_in_every_resource():
    live = [tenant("cpus", {"cpu": 6, "mem_gb": 1}), tenant("memory", {"cpu": 1, "mem_gb": 60}, preemptible=False)]
    assert stopped([late(size={"cpu": 4, "mem_gb": 8})], live) == {}
    assert stopped([late(size={"cpu": 4, "mem_gb": 4})], live) == {"urgent": ["cpus"]}


def test_all_victims_are_on_the_one_cluster_that_needs_the_fewest():
    live = [*FULL, tenant("whole", 8, on=DE)]
    [gate] = preemptions([late(size=8)], live, clusters=(GB, DE)).opened
    assert (gate.site.cluster, [stop.job.name for stop in gate.stops]) == ("de", ["whole"])


def test_nothing_is_stopped_while_another_cluster_has_room():
    assert stopped([late()], FULL, clusters=(GB, DE)) == {}


@pytest.mark.parametrize("closed", [cluster(cordoned=True), cluster(survey=Survey(problems=("it does not answer",)))])
def test_nothing_is_stopped_where_the_job_could_not_start(closed):
    assert stopped([late()], FULL, clusters=[closed]) == {}


def test_nothing_is_stopped_where_a_run_of_the_job_has_found_no_room():
    refused = ended(released(late()), NOON, "no-room")
    assert stopped([lifecycle.adopt_plan(refused, UNPLACED).job], FULL) == {}


def test_only_jobs_on_a_type_of_gpu_that_it_can_use_are_stopped():
    typed = cluster(gpus={"a100": {"count": 2}, "t4": {"count": 2}})
    size = {"cpu": 1, "gpu": 2}
    live = [tenant("on-t4", size, typed, gpu_type="t4"), tenant("on-a100", size, typed, gpu_type="a100", priority=1)]
    [gate] = preemptions([late(size=size, gpu_type=("a100",))], live, clusters=[typed]).opened
    assert (gate.site.gpu_type, [stop.job.name for stop in gate.stops]) == ("a100", ["on-a100"])
    assert stopped([late(size=size)], live, clusters=[typed]) == {"urgent": ["on-t4"]}


def test_any_resource_that_the_cluster_counts_is_made_room_for():
    fpgas = cluster(survey=Survey(capacity=Resources.of({"cpu": 8, "mem_gb": 64, "example.com/fpga": 1})))
    size = {"cpu": 1, "example.com/fpga": 1}
    live = [tenant("plain", 4, fpgas), tenant("has-it", size, fpgas, priority=1)]
    node = NodeRoom(free=Resources(cpu=3), runs={each.attempts[-1].run.run_id: each.spec.demand for each in live})
    rooms = NodeRooms(pod=Resources.of(size), nodes=(node,), placed=dict.fromkeys(node.runs, 1))
    assert stopped([late(size=size)], live, clusters=[fpgas], nodes=lambda _: rooms) == {"urgent": ["has-it"]}


def test_a_full_quota_is_eased_only_by_the_team_s_own_jobs():
    teams, theirs = {"red": TeamState(quota={"cpu": 4})}, tenant("theirs", team="blue")
    assert stopped([late(team="red")], [theirs, tenant("own", team="red", preemptible=False)], teams=teams) == {}
    assert stopped([late(team="red")], [theirs, tenant("own", team="red")], teams=teams) == {"urgent": ["own"]}
    assert stopped([late(team="red")], [tenant("own", team="red")], teams=teams) == {"urgent": ["own"]}


@pytest.mark.parametrize(("limit_g", "starting"), [(5, 0), (10, 1), (20, 2)])
def test_nothing_is_stopped_for_a_job_that_its_team_cannot_afford(limit_g, starting):
    fixed = cluster(carbon_intensity=100)  # each job emits 6 g there
    waiting = [late(name, team="red", plan=UNPLACED) for name in "ab"]
    budgets = {"red": Budget(limit_g=limit_g, renews_at=after(9999))}
    assert len(stopped(waiting, FULL, clusters=[fixed], budgets=budgets)) == starting


def test_nothing_is_stopped_if_the_room_comes_in_time_by_the_estimates():
    assert stopped([late()], [tenant("ends-soon", runtime_minutes=29), tenant("long")], now=after(25)) == {}


@pytest.mark.parametrize("size", [4, 8])
def test_if_a_job_may_end_early_nothing_is_stopped_until_the_deadline_needs_it(size):
    live = [tenant("may-end-early", runtime_minutes=35), tenant("long")]
    early = preemptions([late(size=size)], live, now=after(19))
    assert (early.opened, list(early.put_off.values())) == ([], [after(19.5)])
    assert len(stopped([late(size=size)], live, now=after(19.5))["urgent"]) == size // 4


def test_a_plan_that_rests_on_an_overrunning_job_is_not_trusted_to_the_end():
    live = [tenant("overruns", 8, at=after(-10), runtime_minutes=5)]
    waiting = late(plan=plan_for(start=after(25)))
    assert [stopped([waiting], live, now=after(minutes)) for minutes in (19, 20)] == [{}, {"urgent": ["overruns"]}]


def test_jobs_are_not_stopped_before_the_job_may_start():
    waiting = late(not_before=after(20))
    assert [len(stopped([waiting], FULL, now=after(minutes))) for minutes in (19, 19.5)] == [0, 1]


def test_room_that_a_more_important_job_needs_to_be_on_time_is_not_taken():
    live = [tenant("victim", 2), tenant("ends", 4, preemptible=False, runtime_minutes=4)]
    important = late("important", 6, priority=9, deadline=after(40), plan=plan_for(start=after(4)))
    asking = late(deadline=after(32))
    assert stopped([asking], live) == {"urgent": ["victim"]}
    assert stopped([asking, important], live) == {}


def test_two_jobs_that_ask_at_once_do_not_share_a_victim_and_the_more_important_goes_first():
    waiting = [late("low", priority=1), late("high", priority=9), late("middle")]
    assert stopped(waiting, FULL) == {"high": ["one"], "middle": ["two"]}


def test_what_a_stopping_job_leaves_over_is_counted_on_and_awaited():
    live = swapped(late("first", 2), [tenant("one"), tenant("two", priority=1)])
    assert stopped([late("fits", 2)], live) == {}
    [gate] = preemptions([late("larger", 6)], live).opened
    assert ([stop.job.name for stop in gate.stops], len(gate.awaits)) == (["two"], 2)


def test_a_job_stops_no_more_while_one_that_it_stopped_is_still_stopping():
    stuck, spared, _ = swapped(late(), FULL)
    assert stopped([late()], [stuck, spared], now=after(5)) == {}
    assert stopped([late("another")], [stuck, spared], now=after(5)) == {"another": ["two"]}


def reds(*sizes):
    return [tenant(f"red-{number}", size, team="red", priority=5) for number, size in enumerate(sizes)]


def test_a_team_under_its_due_stops_a_job_of_one_over_its_share_whatever_its_priority():
    [gate] = preemptions([late(team="blue", priority=0)], reds(4, 4)).opened
    [stop] = gate.stops
    assert stop.job.attempts[-1].preemption.ground == "share"
    assert "held 100% of the fleet and was due 50%" in stop.events[0].message


def test_a_swap_never_leaves_the_team_that_asked_with_more_than_the_one_that_gave_way():
    assert stopped([late(team="blue")], reds(8)) == {}
    assert stopped([late(team="blue", size=6)], reds(2, 2, 2, 2)) == {}
    heavy = {"blue": TeamState(weight=3)}
    assert len(stopped([late(team="blue", size=6)], reds(2, 2, 2, 2), teams=heavy)["urgent"]) == 3


def test_a_team_takes_no_more_than_its_due_however_many_of_its_jobs_are_late():
    assert len(stopped([late(name, 2, team="blue") for name in "abcd"], reds(2, 2, 2, 2))) == 2


def test_a_team_within_its_share_keeps_its_jobs():
    live = [*reds(2), tenant("fixed", 6, team="green", preemptible=False)]
    assert stopped([late(team="blue", size=1)], live) == {}


def test_a_team_s_ensembles_count_towards_its_share():
    shared = GB.model_copy(update={"reserved": Resources(cpu=4)})
    teams = {"blue": TeamState(nodes=Resources(cpu=4))}
    assert stopped([late(team="blue", size=2)], reds(2, 2), clusters=[shared], teams=teams) == {}


def test_jobs_that_a_turn_has_no_time_for_are_weighed_in_the_next():
    waiting, live = [late(f"late-{n}", 1) for n in range(6)], [tenant(f"low-{n}", 1) for n in range(8)]
    found = preemptions(waiting, live)
    assert (len(found.opened), list(found.put_off.values())) == (MOST_WEIGHED, [NOON] * (6 - MOST_WEIGHED))


def test_a_history_names_the_job_that_it_gave_way_to_only_within_its_team():
    def said(team):
        [gate] = preemptions([late(team=team)], [tenant("victim", 8, team="red")]).opened
        return gate.stops[0].events[0].message

    assert "'urgent'" in said("red")
    assert not {"urgent", "blue"} & set(said("blue").replace("'", " ").split())


def test_two_jobs_do_not_evict_each_other_in_turn():
    """The one has the share on its side, and the other the priority."""
    red = tenant("red-0", team="red", priority=9, runtime_minutes=50, deadline=after(70))
    other = tenant("red-1", team="red", preemptible=False)
    blue = late(team="blue", preemptible=True, deadline=after(40))
    stopping, _, _ = swapped(blue, [red, other])
    again = lifecycle.adopt_plan(ended(stopping, after(1), "stopped"), UNPLACED).job
    stranger = late("stranger", team="blue", preemptible=True)
    assert stopped([again], [other, started(stranger, at=after(1))], now=after(15)) == {"red-0": ["stranger"]}
    assert stopped([again], [other, started(blue, at=after(1))], now=after(15)) == {}


def test_a_job_is_stopped_only_so_often():
    victim = tenant("victim", 8)
    for number in range(MOST_STOPS):
        assert stopped([late()], [victim]) == {"urgent": ["victim"]}
        stopping = lifecycle.preempt(victim, Preemption(at=NOON, ground="priority"), f"other-{number}", "").job
        victim = started(ended(stopping, NOON, "stopped"))
    assert stopped([late()], [victim]) == {}


def test_a_turn_looks_at_few_of_many_late_jobs_and_each_gets_its_look():
    waiting = [*(late(f"red-{number}", team="red") for number in range(500)), late("blue", team="blue")]
    relaxed = late("relaxed", deadline=after(900), plan=plan_for(start=after(60)))
    queue = queue_of([*waiting, relaxed], fleet_of(GB))
    turns = [[job.name for job in queue.pressed.take(NOON)] for _ in range(20)]
    assert max(map(len, turns)) == MOST_LOOKED_AT
    assert "blue" in turns[0]
    assert Counter(name for turn in turns for name in turn) == Counter(job.name for job in waiting)
    queue.pressed.pause(after(1))
    assert [len(queue.pressed.take(after(minutes))) for minutes in (1, 1.1)] == [0, MOST_LOOKED_AT]
    assert (queue.pressed.take(after(31)), len(queue.pressed)) == ([], 0)


def random_fleet(draw):
    clusters, live = [cluster(name, cpu=16) for name in ("gb", "de")], []
    for on in clusters:
        free = on.capacity
        for number in range(8):
            size = {"cpu": draw.randint(1, 5), "mem_gb": draw.randint(1, 20)}
            terms = {"team": draw.choice("rgb"), "priority": draw.randint(0, 6), "preemptible": draw.random() < 0.7}
            if Resources.of(size).fits(free):
                free -= Resources.of(size)
                live.append(tenant(f"{on.name}-{number}", size, on, **terms))
    return clusters, live


def fits(job, on, live, quota):
    def total(jobs):
        return Resources.total(each.spec.demand for each in (job, *jobs))

    own = total(each for each in live if each.spec.team == job.spec.team)
    return total(each for each in live if each.cluster == on.name).fits(on.capacity) and own.cpu <= quota


def test_in_any_fleet_only_jobs_that_allowed_it_are_stopped_and_no_fewer_would_do():
    grounds = Counter()
    for seed in range(150):
        draw = random.Random(seed)
        (clusters, live), quota = random_fleet(draw), draw.choice([12, 99])
        size = {"cpu": draw.randint(2, 10), "mem_gb": draw.randint(1, 40)}
        urgent = late(size=size, team="r", priority=draw.randint(0, 6))
        gates = preemptions([urgent], live, clusters=clusters, teams={"r": TeamState(quota={"cpu": quota})}).opened

        def makes_room(victims, on, urgent=urgent, live=live, quota=quota):
            return fits(urgent, on, [each for each in live if each.id not in {x.id for x in victims}], quota)

        lower = [each for each in live if each.spec.preemptible and each.spec.priority < urgent.spec.priority]
        by_priority = [
            count
            for on in clusters
            for count in range(9)
            if any(makes_room(x, on) for x in combinations([each for each in lower if each.cluster == on.name], count))
        ]
        if not gates:
            assert not by_priority or 0 in by_priority, seed
            continue
        victims, on = [stop.job for stop in gates[0].stops], fleet_of(*clusters)[gates[0].site.cluster]
        assert makes_room(victims, on), seed
        assert len(victims) <= min(by_priority, default=99), seed
        for each in victims:
            ground = each.attempts[-1].preemption.ground
            assert (each.spec.preemptible, each.cluster) == (True, on.name), seed
            assert each.spec.priority < urgent.spec.priority if ground == "priority" else each.spec.team != "r", seed
            assert not makes_room([other for other in victims if other is not each], on), seed
            grounds[ground] += 1
    assert min(grounds["priority"], grounds["share"]) > 5


def test_a_run_from_before_the_types_were_known_is_stopped_for_the_type_that_it_may_hold():
    size, typed = {"cpu": 1, "gpu": 2}, cluster(gpus={"t4": {"count": 4}})
    live, teams = [tenant("early", size, team="red")], {"red": TeamState(quota={"gpu/t4": 2})}
    assert stopped([late(size=size, team="red")], live, clusters=[typed], teams=teams) == {"urgent": ["early"]}


def test_the_plan_and_preemption_expect_a_cancelled_job_s_room_at_the_same_time():
    leaving = lifecycle.cancel(tenant("leaving"), NOON).job
    [(_, end, *_)] = holds_on(GB, [leaving], NOON)
    assert end == Tenant.of(leaving, GB, NOON).end == after(0.5).timestamp()
