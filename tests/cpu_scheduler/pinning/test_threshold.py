import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lowtide_cpu_scheduler.pinning.decide import decide
from lowtide_cpu_scheduler.pinning.host import Prices
from lowtide_cpu_scheduler.pinning.replay import dealt, replay
from lowtide_cpu_scheduler.settings import CpuSchedulerSettings
from tests.cpu_scheduler.pinning.hosts import host_of, hosts, loads_on, pins_for, with_vcpus

HOT_COSTS = pytest.mark.parametrize("hot_cost", [5, 6, 1000])


@HOT_COSTS
@pytest.mark.parametrize("load", [0.25, 0.6, 1])
def test_one_of_two_leaves_a_hot_pcpu_for_a_cool_one(load, hot_cost):
    assert sorted(pins_for(host_of(2, [load] * 2, [0, 0]), "threshold", Prices(hot_cost=hot_cost))) == [0, 1]


@pytest.mark.parametrize("prices", [{"hot_cost": 4}, {"move_cost": 6}, {"cool_cost": 1}, {"hot_from": 0.51}])
def test_none_leaves_a_pcpu_that_is_cool_or_cheaper_than_a_move(prices):
    assert pins_for(host_of(2, [0.25, 0.25], [0, 0]), "threshold", Prices(**prices)) == [0, 0]


@HOT_COSTS
def test_a_vcpu_that_would_only_take_the_heat_along_stays(hot_cost):
    assert pins_for(host_of(3, [0.9, 0], [0, 0]), "threshold", Prices(hot_cost=hot_cost)) == [0, 0]


@HOT_COSTS
def test_a_cool_pcpu_takes_no_more_once_it_is_hot(hot_cost):
    host = host_of(4, [0.3] * 12, [0, 1, 2] * 4, limit=8)
    assert pins_for(host, "threshold", Prices(hot_cost=hot_cost)).count(3) == 2


def test_a_vcpu_passes_over_cool_pcpus_that_are_full_or_refused_it():
    host = host_of(4, [0.4, 0.4, 0, 0, 0.2], [0, 0, 1, 1, 3])
    host = with_vcpus(host, "barred", [(2,), (2,), (), (), ()])
    assert sorted(pins_for(host, "threshold", Prices())[:2]) == [0, 3]


def test_a_new_vcpu_goes_to_a_cool_pcpu():
    assert pins_for(host_of([{"load": 0.6}, {}], [0.1, 0], [1, None]), "threshold", Prices()) == [1, 1]


@settings(max_examples=100, deadline=None)
@given(hosts(), st.integers(5, 1000))
def test_it_never_heats_the_hottest_and_leaves_no_move_that_would_cool_a_hot_pcpu(host, hot_cost):
    host = dealt(with_vcpus(host, "resting", [False] * len(host.vcpus))).model_copy(update={"max_vcpus_per_pcpu": 99})
    before = loads_on(host, [each.pcpu for each in host.vcpus])
    after = loads_on(host, pins := pins_for(host, "threshold", Prices(hot_cost=hot_cost)))
    assert max(after) <= max(before) + 1e-9
    coolest = min(after[each.index] for each in host.pcpus if not each.reserved)
    for vcpu, pin in zip(host.vcpus, pins, strict=True):
        assert not (vcpu.load and round(coolest, 9) < 0.5 <= after[pin] and coolest + vcpu.load < after[pin] - 1e-9)


@HOT_COSTS
def test_it_overloads_less_than_no_repinning_as_loads_come_and_go(hot_cost):
    agent, host = CpuSchedulerSettings(hot_cost=hot_cost), host_of(8, [0] * 24, [None] * 24, limit=6)
    loads = np.repeat(np.random.default_rng(1).random((5, 24)) ** 4, 12, axis=0)
    how = {"smoothing": agent.smoothing, "rest_cycles": agent.rest_cycles}
    moved, still = (replay(host, loads, policy, agent, **how) for policy in ("threshold", None))
    assert moved.unserved_percent < still.unserved_percent
    assert moved.overloaded_percent < still.overloaded_percent


def test_a_vms_own_load_adds_to_the_cost():
    host = host_of(3, [0.4, 0.5, 0.8], [0, 1, 2])
    assert decide(host, "threshold", Prices(hot_cost=0, vm_load_costs={0.5: 3, 0.75: 5})).cost == 8
