"""`cost-based` under the fleet's carbon price. A node-hour in `de` saves 35 g, which is worth 0.0035."""

from math import nan

import pytest

from tests.hub.ensembles.simulation import Simulation, body, group, member


def simulated(costs, *, home=None, per_kg=1000, de_seconds=60, count=12, **fields):
    members = [member("gb", price_per_node_hour=1), member("de", cluster="de", price_per_node_hour=2)]
    given = body("cost-based", {"carbonPricePerKg": per_kg}, members, [group(count=count)], **fields)
    run = Simulation(given, seconds=lambda task: de_seconds if task.member == "de" else 60)
    run.money = {"cost_per_node_hour": costs, "carbon_price": 100, "home_member": home}
    return run.run()


@pytest.mark.parametrize("home", [None, "gb"])
@pytest.mark.parametrize(
    ("costs", "chosen"),
    [
        ({"gb": 1, "de": 1.003}, "de"),
        ({"gb": 1, "de": 1.004}, "gb"),
        ({"gb": 1, "de": nan}, "gb"),
        ({"gb": 1}, "gb"),
        ({}, "de"),
    ],
)
def test_carbon_wins_work_for_a_member_only_within_the_carbon_price(costs, chosen, home):
    assert simulated(costs, home=home).on(chosen) == 10


def test_the_history_says_what_the_carbon_price_ruled_out():
    reason = [entry.reason for entry in simulated({"gb": 1, "de": 1.007}).history if entry.action == "submit"][-1]

    assert "A task on de is ruled out by the carbon price of 100 per tonne" in reason
    assert reason.endswith("which is 200.00 per tonne")


@pytest.mark.parametrize("why", [{"home": "de"}, {"de_seconds": 20}, {"de_seconds": 20, "per_kg": 0}])
def test_a_dear_member_may_win_as_the_home_or_on_price_alone(why):
    assert simulated({"gb": 1, "de": 9}, **why).on("de") == 10


def test_a_deadline_still_gets_the_member_that_is_ruled_out():
    assert simulated({"gb": 1, "de": 9}, count=40, deadline_minutes=6).on("de") > 10
