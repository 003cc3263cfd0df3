import random
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings

from lowtide_cpu_scheduler.pinning.host import Prices
from lowtide_cpu_scheduler.pinning.layout import Layout
from lowtide_cpu_scheduler.pinning.replay import dealt, replay
from lowtide_cpu_scheduler.pinning.seating import ASTRIDE, OTHER_NODE, TOGETHER, Seating
from lowtide_cpu_scheduler.settings import CpuSchedulerSettings
from tests.cpu_scheduler.pinning.hosts import host_of, hosts, loads_on, pins_for, with_vcpus

EIGHT = pytest.mark.parametrize("loads", [[0.1] * 8, [0.45] * 8, [1] * 8, [0.8] * 4 + [0.1] * 4, [0.3, 0.2] * 4])
TWO_NODES = [{"numa": 0}, {"numa": 0}, {"numa": 1}, {"numa": 1}]
TWO_CORES = [{"core": 0}, {"core": 0}, {"core": 1}, {"core": 1}]


def balanced(host):
    return pins_for(host, "balance", Prices())


def cost(host, pins, prices):
    loads, pcpus = loads_on(host, pins), host.pcpus
    total = sum(load**2 for load in loads)
    for one, other in combinations(pcpus, 2):
        if one.core is not None and (one.numa, one.core) == (other.numa, other.core):
            total += 2 * prices.sibling_weight * loads[one.index] * loads[other.index]
    widest = max(sum(each.numa == node and not each.reserved for each in pcpus) for node in (0, 1))
    for (one, here), (other, there) in combinations(zip(host.vcpus, pins, strict=True), 2):
        if one.vm == other.vm:
            fits = sum(each.vm == one.vm for each in host.vcpus) <= widest
            total += TOGETHER * (here == there) + ASTRIDE * (fits and pcpus[here].numa != pcpus[there].numa)
    for vcpu, pin in zip(host.vcpus, pins, strict=True):
        if pin != vcpu.pcpu:
            total += prices.move_price * (1 if pcpus[pin].numa == pcpus[vcpu.pcpu].numa else OTHER_NODE)
    return total


@settings(max_examples=60, deadline=None)
@given(hosts(most_vcpus=7))
def test_an_exchange_gains_what_the_whole_cost_falls_by(host):
    host, prices = dealt(host), Prices(move_price=0.01)
    layout, count = Layout.of(host, len(host.vcpus)), len(host.vcpus)
    seating = Seating(layout, prices, np.ones(len(layout.index), bool), layout.home)
    unmoved = seating.cost() - cost(host, layout.index[layout.home].tolist(), prices)
    seating.seat(0, len(layout.index) - 1)
    seating.move(np.array([count - 1]), np.array([0]))
    guests, seats = np.arange(len(seating.at)), layout.index[seating.at].tolist()
    before = cost(host, seats[:count], prices)
    assert seating.cost() - before == pytest.approx(unmoved, abs=1e-9)
    gains = seating.gains(guests[:, None], seating.at[:, None], guests, seating.at)
    for one, other in combinations(guests, 2):
        after = seats.copy()
        after[one], after[other] = seats[other], seats[one]
        if after != seats:
            assert gains[one, other] == pytest.approx(before - cost(host, after[:count], prices), abs=1e-9)


@pytest.mark.parametrize("tolerance", [0, 0.05])
@pytest.mark.parametrize(
    ("pcpus", "nodes", "threads", "width"), [(96, 1, 1, 1), (96, 1, 2, 4), (96, 4, 2, 6), (80, 2, 1, 100), (6, 2, 1, 2)]
)
def test_no_exchange_that_gains_is_left_on_a_large_host(pcpus, nodes, threads, width, tolerance):
    chance, count, prices = random.Random(1), 300, Prices(load_tolerance=tolerance)
    host = host_of(
        [{"numa": n * nodes // pcpus, "core": n // threads, "load": chance.random() / 4} for n in range(pcpus)],
        [chance.random() ** 3 for _ in range(count)],
        chance.choices(range(pcpus), k=count),
        vms=[f"vm{n // width}" for n in range(count)],
    )
    host = with_vcpus(host, "barred", [tuple(chance.sample(range(pcpus), 2)) for _ in range(count)])
    layout = Layout.of(with_vcpus(host, "pcpu", pins_for(host, "balance", prices)), count)
    seating = Seating(layout, prices, np.ones(pcpus, bool), layout.home)
    guests, at = np.arange(len(seating.at)), seating.at
    assert seating.gains(guests[:, None], at[:, None], guests, at)[at[:, None] != at].max() <= seating.least_gain


def test_wide_vms_are_gathered_even_when_no_place_is_free():
    pins = random.Random(1).sample(list(range(32)) * 2, 64)
    host = host_of([{"numa": n // 8} for n in range(32)], [0.3] * 64, pins, limit=2, vms=sorted("abcdefgh" * 8))
    for vm in np.reshape(balanced(host), (8, 8)):
        assert (len(set(vm)), len(set(vm // 8))) == (8, 1)


@EIGHT
@pytest.mark.parametrize("limit", [None, 2])
def test_eight_vms_on_four_pcpus_end_within_five_points(loads, limit):
    chance = random.Random(1)
    starts = [[0] * 8, [0, 0, 1, 1, 2, 2, 3, 3], *(chance.choices([None, 0, 1, 2, 3], k=8) for _ in range(40))]
    for start in starts:
        host = host_of(4, loads, start, limit=limit)
        ends = loads_on(host, balanced(host))
        assert max(ends) - min(ends) <= 0.05, start


@EIGHT
def test_a_balanced_start_has_no_move(loads):
    start = [0, 1, 2, 3, 3, 2, 1, 0]
    assert balanced(host_of(4, loads, start)) == start


def test_a_vm_is_gathered_on_one_node_with_its_vcpus_apart():
    pins = balanced(host_of(TWO_NODES, [0.3] * 4, [0, 2, 3, 3], vms="aabb"))
    assert sorted([sorted(pins[:2]), sorted(pins[2:])]) == [[0, 1], [2, 3]]


def test_a_whole_vm_goes_to_an_idle_node():
    assert sorted(balanced(host_of(TWO_NODES, [0.6] * 4, [0, 1, 0, 1], vms="aabb"))) == [0, 1, 2, 3]


def test_a_vm_wider_than_a_node_spreads_over_both():
    assert sorted(balanced(host_of(TWO_NODES, [0.6] * 4, [0] * 4, vms="aaaa"))) == [0, 1, 2, 3]


def test_busy_vcpus_do_not_share_a_core_while_another_is_idle():
    assert sorted(pin // 2 for pin in balanced(host_of(TWO_CORES, [0.9, 0.9], [0, 1]))) == [0, 1]


def test_a_vcpu_leaves_the_hosts_own_load():
    assert balanced(host_of([{"load": 0.7}, {}], [0.5], [0])) == [1]


@pytest.mark.parametrize("policy", ["balance", "threshold", "pack"])
def test_noise_moves_nothing_once_the_agent_has_settled(policy):
    agent, means = CpuSchedulerSettings(), [0.4] * 4 + [0.1] * 4
    loads = means + np.random.default_rng(1).uniform(-0.05, 0.05, (100, 8))
    host, how = host_of(6, means, [0] * 8), {"smoothing": agent.smoothing, "rest_cycles": agent.rest_cycles}
    assert 0 < replay(host, loads[:20], policy, agent, **how).moves == replay(host, loads, policy, agent, **how).moves
