"""Where a late job preempts, under the carbon price."""

from dataclasses import replace

import pytest

from lowtide_hub.jobs import lifecycle
from tests.hub.makers import NOON, RULES, after, cluster, fleet_of, job
from tests.hub.preemption.makers import UNPLACED, preemptions, tenant

HOME = {"cpu_hour": 0.04, "mem_gb_hour": 0}
DEAR = HOME | {"cpu_hour": 0.042}


def preempts_on(away, *, home=HOME, at_home=(8,), home_fields=None, **fields):
    """The plans of a job that would emit 400 g/kWh less away, which is worth 0.0012 for a CPU-hour."""
    gb = cluster("gb", carbon_intensity=500, prices=home, **home_fields or {})
    de = cluster("de", carbon_intensity=100, prices=away)
    live = [tenant("away", 8, de), *(tenant(f"home-{at}", size, gb, **fields) for at, size in enumerate(at_home))]
    urgent = job(
        clusters=fleet_of(gb, de), cpu=8, priority=5, runtime_minutes=30, deadline_minutes=60, home_cluster="gb"
    )
    decided = preemptions(
        [lifecycle.adopt_plan(urgent, UNPLACED).job], live, (gb, de), NOON, rules=replace(RULES, carbon_price=100)
    )
    return [(gate.site.cluster, "carbon price" in gate.plan.reason) for gate in decided.opened]


@pytest.mark.parametrize(("away", "name"), [(HOME | {"cpu_hour": 0.041}, "de"), (DEAR, "gb"), (None, "gb")])
def test_a_job_preempts_on_a_cleaner_cluster_only_within_the_carbon_price(away, name):
    assert preempts_on(away) == [(name, False)]


def test_with_no_prices_a_job_preempts_on_the_cleaner_cluster():
    assert preempts_on(None, home=None) == [("de", False)]


def test_a_job_stops_two_at_home_rather_than_one_beyond_the_carbon_price():
    assert preempts_on(DEAR, at_home=(4, 4)) == [("gb", False)]


def test_a_job_preempts_beyond_the_carbon_price_for_its_deadline_and_says_so():
    assert preempts_on(DEAR, preemptible=False) == [("de", True)]


def test_maintenance_at_home_during_the_victims_grace_sends_a_job_beyond_the_carbon_price():
    window = {"maintenance": [{"start": after(35), "end": after(90)}]}

    assert preempts_on(DEAR, home_fields=window, checkpoint_seconds=600) == [("de", True)]
