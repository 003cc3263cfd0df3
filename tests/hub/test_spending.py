from dataclasses import replace

import pytest

from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.gates import decide_gates
from lowtide_hub.scheduling.timing import GateMode
from tests.hub.makers import NOON, RULES, after, cluster, fleet_of, job, queue_of, running

HOME = {"cpu_hour": 0.04, "mem_gb_hour": 0}


def opened_on(away, minutes=2, live=(), **fields):
    """With the engine down, for a job whose home emits 400 g/kWh more than the other cluster."""
    fleet = fleet_of(cluster("gb", carbon_intensity=500, prices=HOME), cluster("de", carbon_intensity=100, prices=away))
    return opened_in(fleet, minutes, live, **fields)


def opened_in(fleet, minutes=2, live=(), **fields):
    mode, now = GateMode(engine_lost_at=NOON), after(minutes)
    queue = queue_of([job(clusters=fleet, runtime_minutes=60, home_cluster="gb", **fields)], fleet, now)
    list(queue.lines.switch_to(mode, queue.jobs.values(), now))
    decided = decide_gates(queue.lines.due(now), FleetState(now, fleet, live), mode, replace(RULES, carbon_price=100))
    return [gate.site.cluster for gate in decided.opened]


@pytest.mark.parametrize(
    ("away", "name"),
    [
        (HOME | {"cpu_hour": 0.041}, "de"),
        (HOME | {"cpu_hour": 0.043}, "gb"),
        (None, "gb"),
        ({"electricity": True}, "gb"),
    ],
)
def test_with_the_engine_down_a_job_goes_to_the_cleanest_cluster_within_the_carbon_price(away, name):
    assert opened_on(away, deadline_minutes=300) == [name]


@pytest.mark.parametrize(("minutes", "names"), [(2, []), (231, ["de"])])
def test_with_the_engine_down_a_job_leaves_its_full_home_for_a_dear_cluster_only_for_its_deadline(minutes, names):
    full = [running(job("big", cpu=8, runtime_minutes=600))]

    assert opened_on(HOME | {"cpu_hour": 1}, minutes, full, deadline_minutes=300) == names


@pytest.mark.parametrize(("price_hour", "name"), [(3, "de"), (4, "gb"), (None, "gb")])
def test_with_the_engine_down_the_price_of_a_type_of_gpu_counts_where_clusters_have_no_other(price_hour, name):
    home, away = ({"t4": {"count": 1, "watts": 70, "price_hour": each}} for each in (3, price_hour))
    fleet = fleet_of(cluster("gb", carbon_intensity=500, gpus=home), cluster("de", carbon_intensity=100, gpus=away))

    assert opened_in(fleet, gpu=1, deadline_minutes=300) == [name]
