"""A team pays back what it has had beyond its due while others waited for room."""

from dataclasses import replace

import pytest

from lowtide.budgets import BECAUSE_OF_BUDGET
from lowtide.resources import Resources
from lowtide_hub.jobs.model import Plan
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.leads import GAIN, MOST_HOURS, Leads
from lowtide_hub.teams.shares import TeamState
from tests.hub.makers import NOON, after, fleet_of, plan_for, queue_of, running
from tests.hub.test_turns import UNTYPED, decide, of, starts, sweep

FLEET, PLENTY = fleet_of(UNTYPED), Resources(cpu=99)
BOTH = {"red": PLENTY, "blue": PLENTY}


def delays_after(hours, held, waiting=BOTH, leads=None, since=0, **teams):
    """`held` is in CPUs, of which the fleet has 12."""
    leads, live = leads or Leads(), [running(of(team, team, cpu=cpu), on=UNTYPED) for team, cpu in held.items()]
    for hour in range(since, since + hours + 1):
        leads.note(FleetState(after(60 * hour), FLEET, live, teams=teams), waiting)
    return leads.delays


def test_a_team_that_has_held_more_than_its_due_has_its_turns_put_back():
    assert delays_after(1, {"red": 9, "blue": 3}) == {"red": pytest.approx(GAIN / 2), "blue": 0}


def test_a_delay_holds_at_the_gates_too():
    assert starts(decide(sweep("red", 20) + sweep("blue", 20), delays={"red": 0.3})) == {"red": 4, "blue": 8}


@pytest.mark.parametrize(
    ("held", "waiting", "teams"),
    [
        pytest.param({"red": 9, "blue": 3}, BOTH, {"red": TeamState(weight=3)}, id="by weight"),
        pytest.param({"red": 3, "blue": 1}, BOTH, {"red": TeamState(weight=3)}, id="both short alike"),
        pytest.param({"red": 12}, {"red": PLENTY}, {}, id="lent by an idle team"),
        pytest.param({"red": 12}, {"red": PLENTY, "blue": Resources(cpu=1)}, {}, id="lent by a modest team"),
        pytest.param({"red": 9, "blue": 3}, BOTH, {"blue": TeamState(quota={"cpu": 3})}, id="lent for a quota"),
        pytest.param({"red": 6}, BOTH, {"blue": TeamState(nodes=Resources(cpu=6))}, id="held as ensembles' nodes"),
    ],
)
def test_nothing_is_owed_for_room_that_is_due_or_lent(held, waiting, teams):
    delays_after(10, held, waiting, leads := Leads(), **teams)
    assert delays_after(0, held, BOTH, leads, since=11) == pytest.approx({"red": 0, "blue": 0}, abs=1e-6)


def test_a_lead_however_long_is_soon_repaid():
    delays_after(200, {"red": 12}, leads=(leads := Leads()))
    assert delays_after(MOST_HOURS, {"blue": 12}, leads=leads, since=201)["red"] == 0


def test_a_team_that_wants_no_more_than_its_due_is_never_put_back():
    delays_after(10, {"red": 12}, leads=(leads := Leads()))
    assert "red" not in delays_after(0, {"blue": 12}, BOTH | {"red": Resources(cpu=2)}, leads, since=11)


def test_time_in_which_nothing_waits_adds_to_no_lead():
    leads = Leads()
    delays_after(0, {"red": 12}, leads=leads)
    leads.note(FleetState(after(0.001), FLEET, []), {})
    assert delays_after(0, {"red": 12}, leads=leads, since=10) == pytest.approx({"red": 0, "blue": 0}, abs=1e-3)


def test_only_jobs_that_wait_for_room_make_a_team_backlogged():
    later = of("red", "later", cpu=8)
    later = later.model_copy(update={"spec": replace(later.spec, not_before=after(60))})
    waiting = [of("red", "plain"), of("red", "late", cpu=2, deadline_minutes=600), later, of("red", "dear", cpu=4)]
    queue = queue_of([*waiting, of("blue", "flexible", deadline_minutes=600)], FLEET)
    jobs, sums = {job.name: job for job in queue.jobs.values()}, queue.lines.waiting_for_room
    queue.adopt(jobs["late"], plan_for(start=after(900)).model_copy(update={"is_late": True}), NOON)
    queue.adopt(jobs["dear"], Plan(place=None, made_at=NOON, reason=f"Held, {BECAUSE_OF_BUDGET}."), NOON)
    assert {team: each.cpu for team, each in sums.items()} == {"red": 3}
    queue.lines.due(after(60))
    assert sums["red"].cpu == 11
    queue.follow(list(queue.jobs), FLEET, after(60))
    assert not sums
