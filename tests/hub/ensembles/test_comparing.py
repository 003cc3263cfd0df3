from datetime import timedelta

import pytest

from lowtide.carbon import Kind
from lowtide.resources import Resources
from lowtide.sites import Site
from lowtide_hub.ensembles.comparing import watts_per_node
from tests.hub.ensembles.simulation import Simulation, body, group, member
from tests.hub.makers import NOON


def with_de_cleaner(given, signal):
    run = Simulation(given, seconds=lambda _task: 60)
    run.intensity = {"gb": (400,) * 12, "de": (50,) * 12}
    run.kinds["de"] = Kind(signal=signal)
    return run.run()


def paced(count):
    members = [member("gb"), member("de", cluster="de")]
    return body(members=members, jobs=[group(count=count, runtime_minutes=1)], deadline_minutes=30)


@pytest.mark.parametrize(("signal", "chosen"), [("average", "de"), ("marginal", "gb")])
def test_pacing_does_not_take_a_marginal_zone_for_a_cleaner_one(signal, chosen):
    assert with_de_cleaner(paced(12), signal).on(chosen) == 12


def test_a_marginal_member_still_widens_for_the_deadline():
    run = with_de_cleaner(paced(150), "marginal")
    assert run.on("de") > 0
    assert run.ensemble.ended_at <= NOON + timedelta(minutes=30)


@pytest.mark.parametrize(("signal", "chosen"), [("average", "de"), ("marginal", "gb")])
def test_price_alone_chooses_between_a_marginal_and_an_average_member(signal, chosen):
    members = [member("gb", price_per_node_hour=1), member("de", cluster="de", price_per_node_hour=2)]
    given = body("cost-based", {"carbonPricePerKg": 1000}, members, [group(count=20)])
    assert with_de_cleaner(given, signal).on(chosen) == 18


@pytest.mark.parametrize(("assumed", "watts"), [(("watt_cpu",), 60), ((), 8)])
def test_assumed_watts_do_not_make_a_member_the_frugal_one(assumed, watts):
    sites = {
        "stated": Site(cluster="a", zone="A", watt_cpu=30, pue=1),
        "other": Site(cluster="b", zone="B", watt_cpu=4, pue=1, assumed=assumed),
    }
    nodes = {"stated": Resources(cpu=1), "other": Resources(cpu=2)}
    assert watts_per_node(sites, nodes, {}) == {"stated": 30, "other": watts}


@pytest.mark.parametrize(("types", "watts"), [(("a100", "t4"), 70), ((None, None), 70), (("t4", "t4"), 400)])
def test_a_gpu_that_may_be_slower_does_not_make_a_member_the_frugal_one(types, watts):
    sites = {
        name: Site(cluster=name, zone="A", watt_gpu=figure, pue=1, gpu_type=gpu_type)
        for name, figure, gpu_type in zip("ab", (400, 70), types, strict=True)
    }
    assert watts_per_node(sites, dict.fromkeys(sites, Resources(gpu=1)), {}) == {"a": watts, "b": 70}
