"""The gates keep to teams' turns and quotas, and to the types of GPU, with no plan to follow."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from lowtide.resources import Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.gates import decide_gates
from lowtide_hub.scheduling.timing import GateMode
from lowtide_hub.teams.shares import TeamState
from tests.hub.gpus.makers import MIXED
from tests.hub.makers import NOON, RULES, after, cluster, fleet_of, gates_for, job, planned, queue_of, running

UNTYPED = cluster("gb", cpu=12, gpu=6)
TYPED = Cluster(spec=UNTYPED.spec, survey=MIXED)


def of(team, job_id, on=UNTYPED, **fields):
    made = job(job_id, clusters=fleet_of(on), **({"cpu": 1, "mem_gb": 0.1} | fields))
    return made.model_copy(update={"spec": replace(made.spec, team=team)})


def sweep(team, count, **fields):
    return [of(team, f"{team}{n}", **fields) for n in range(count)]


def decide(waiting, on=UNTYPED, **fields):
    return gates_for(waiting, fleet_of(on), is_released=True, **fields)


def starts(decisions):
    return Counter(gate.job.job_class.team for gate in decisions.opened)


def test_room_goes_by_weight_and_recent_use():
    waiting = sweep("red", 20) + sweep("blue", 20)
    assert starts(decide(waiting, teams={"blue": TeamState(weight=3)})) == {"red": 3, "blue": 9}
    assert starts(decide(waiting, teams={"blue": TeamState(recent=Resources(cpu=4))})) == {"red": 8, "blue": 4}


def test_a_job_that_waits_for_its_quota_keeps_no_room_from_another_team():
    waiting, teams = sweep("red", 20, cpu=2) + sweep("blue", 20), {"red": TeamState(quota={"cpu": 3})}
    decisions = decide(waiting, teams=teams)
    assert starts(decisions) == {"red": 1, "blue": 10}
    assert decisions.blocked[0][1] == "Waiting for the team's quota: it needs 2 CPUs, and 1 of 3 CPUs are free."


@pytest.mark.parametrize(("quota", "first"), [({}, "blue"), ({"cpu": 0}, "red")])
def test_an_urgent_job_waits_for_its_turn_only_once_another_team_has_long_waited_for_room(quota, first):
    old, teams = after(-800), {"red": TeamState(recent=Resources(cpu=50)), "blue": TeamState(quota=quota)}
    waiting = [of("blue", "old", cpu=12, at=old), of("red", "urgent", cpu=12, deadline_minutes=65)]
    assert starts(decide([*waiting, of("grey", "new", cpu=12)], teams=teams)) == {first: 1}


def test_a_run_from_before_its_gpus_had_types_counts_against_each():
    live, waiting = [running(of("red", "old", gpu=2), on=UNTYPED)], sweep("red", 3, on=TYPED, gpu=2)
    assert [gate.site.gpu_type for gate in decide(waiting, TYPED, live=live).opened] == ["t4"]


@pytest.mark.parametrize("seed", range(20))
def test_no_quota_or_type_is_ever_exceeded(seed):
    rng, names = random.Random(seed), ("red", "blue", "grey")
    teams = {name: TeamState(quota={"cpu": rng.randint(1, 6), "gpu/t4": rng.randint(0, 3)}) for name in names}
    sizes = [{"cpu": rng.randint(1, 3), "deadline_minutes": rng.choice((None, 65, 600))} for _ in range(20)]
    for size in sizes[::2]:
        size |= {"gpu": rng.randint(1, 2), "gpu_type": rng.choice(([], ["t4"], ["a100"]))}
    waiting = [of(rng.choice(names), f"j{n}", TYPED, **size) for n, size in enumerate(sizes)]
    opened = decide(waiting, TYPED, teams=teams, now=NOON).opened
    held = [(gate.job.job_class.team, gate.job.terms.demand.with_gpu_type(gate.site.gpu_type)) for gate in opened]
    assert held
    assert Resources.total(each for _, each in held).fits(TYPED.capacity)
    assert not any(each["gpu/"] for _, each in held)
    for name, team in teams.items():
        used = Resources.total(each for whose, each in held if whose == name)
        assert all(used[resource] <= most for resource, most in team.quota.items())


def test_with_no_engine_the_gates_keep_no_room_on_a_cluster_where_nothing_could_start():
    full, fleet = running(of("red", "full", cpu=12), on=UNTYPED), fleet_of(UNTYPED)
    later = [planned(of(f"team{n}", f"later{n}", deadline_minutes=900), start=after(120)) for n in range(5)]
    queue, mode = queue_of([*later, of("blue", "due")], fleet), GateMode(engine_lost_at=NOON)
    list(queue.lines.switch_to(mode, queue.jobs.values(), NOON))
    lines = queue.lines.due(NOON)
    for line in lines:
        line.is_sorted = False  # until it is looked at

    def looked_at(live):
        decide_gates(lines, FleetState(NOON, fleet, live), mode, RULES)
        return sum(line.is_sorted for line in lines)

    assert (looked_at([full]), looked_at([])) == (1, 6)


def test_teams_share_what_is_found_of_like_jobs_until_a_cluster_changes():
    red, blue = of("red", "r", cpu=12), of("blue", "b", cpu=12)
    queue = queue_of([red, blue], fleet_of(UNTYPED))
    assert queue.jobs["r"].job_class.eligibility is queue.jobs["b"].job_class.eligibility
    queue.follow((), fleet_of(cluster("gb", cpu=12, gpu=6, cordoned=True)), NOON)
    queue.take_in(of("grey", "g", cpu=12), NOON)
    queue.take_in(red, NOON)
    assert [queue.jobs[each].job_class.eligibility.usable for each in "gr"] == [(), ()]
