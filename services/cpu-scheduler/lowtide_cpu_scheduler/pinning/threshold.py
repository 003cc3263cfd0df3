"""`threshold`: a pCPU is hot or cool, and vCPUs leave a hot one for a cool one if that costs no more than staying."""

from heapq import heapify, heappop, heappush

import numpy as np

from lowtide_cpu_scheduler.pinning.flow import Network
from lowtide_cpu_scheduler.pinning.host import Prices
from lowtide_cpu_scheduler.pinning.layout import NOWHERE, Flags, Floats, Ints, Layout

_SOURCE, _SINK, _ELSEWHERE, _FIRST = range(4)
_ROUNDING = 1e-9


def threshold(layout: Layout, prices: Prices) -> tuple[Ints, int]:
    """The pins, and what they cost by the heat that each pCPU had before."""
    pcpu_costs = np.where(_is_hot(layout.loads(layout.home), prices), prices.hot_cost, prices.cool_cost)
    at = _seated(layout, pcpu_costs > pcpu_costs.min())
    if prices.move_cost + prices.cool_cost <= prices.stay_cost + prices.hot_cost:
        while _relieve(layout, prices, at):
            pass
    cost = _vm_costs(layout, prices) + np.where(at == layout.home, prices.stay_cost, prices.move_cost) + pcpu_costs[at]
    return at, int(cost.sum())


def _is_hot(loads: Floats, prices: Prices) -> Flags:
    return loads >= prices.hot_from - _ROUNDING


def _seated(layout: Layout, is_dear: Flags) -> Ints:
    """A place for every vCPU by a min-cost flow, which moves only those that cannot stay.

    Every move costs the same, so all go through one node in place of an arc from each vCPU to each pCPU. Only a vCPU
    that is barred from some pCPU has arcs of its own.
    """
    count, home = len(layout.load), layout.home
    vcpus, pcpus = _FIRST + np.arange(count), _FIRST + count + np.arange(len(layout.index))
    # Each outweighs the one before: sharing a pCPU costs 1, then come a dear pCPU, a move, and a barred pCPU.
    dear, move, barred = 2, 4, 4 * (count + 1)
    pinned, choosy, network = np.flatnonzero(home != NOWHERE), layout.barred.any(axis=1), Network()
    network.add(_SOURCE, vcpus, 1, 0)
    stays = network.add(vcpus[pinned], pcpus[home[pinned]], 1, 0)
    network.add(vcpus, _ELSEWHERE, ~layout.resting & ~choosy, move)
    movers, targets = np.nonzero((choosy & ~layout.resting)[:, None] & (home[:, None] != np.arange(len(pcpus))))
    direct = network.add(vcpus[movers], pcpus[targets], 1, move + layout.barred[movers, targets] * barred)
    arrivals = network.add(_ELSEWHERE, pcpus, layout.places, 0)
    network.add(pcpus, _SINK, 1, is_dear * dear)
    network.add(pcpus, _SINK, layout.places - 1, is_dear * dear + 1)
    network.send(count, _SOURCE, _SINK)

    at, staying = np.full(count, NOWHERE), pinned[network.flows(stays) > 0]
    at[staying] = home[staying]
    taken = network.flows(direct) > 0
    at[movers[taken]] = targets[taken]
    at[at == NOWHERE] = np.repeat(np.arange(len(pcpus)), network.flows(arrivals))
    return at


def _relieve(layout: Layout, prices: Prices, at: Ints) -> bool:
    """Move vCPUs off hot pCPUs, one by one from the hottest, and say whether any went. It changes `at`.

    Loads are added up after each move, so a cool pCPU takes no more once it is hot itself.
    """
    loads, counts, has_moved = layout.loads(at), layout.counts(at), False
    hottest = [(-loads[pcpu], pcpu) for pcpu in np.flatnonzero(_is_hot(loads, prices)).tolist()]
    heapify(hottest)
    while hottest:
        _, hot = heappop(hottest)
        vcpus = np.flatnonzero((at == hot) & ~layout.resting)
        offers = np.where(_is_hot(loads, prices) | (counts >= layout.places), np.inf, loads)
        if move := _best_move(layout, prices, vcpus, loads[hot] - offers):
            vcpu, cool = move
            at[vcpu], has_moved = cool, True
            for pcpu, sign in ((hot, -1), (cool, +1)):
                counts[pcpu] += sign
                loads[pcpu] += sign * layout.load[vcpu]
                if _is_hot(loads[pcpu], prices):
                    heappush(hottest, (-loads[pcpu], pcpu))
    return has_moved


def _best_move(layout: Layout, prices: Prices, vcpus: Ints, gaps: Floats) -> tuple[int, int] | None:
    """The vCPU that best evens its pCPU out with the coolest that it may go to, and that pCPU.

    That one must end cooler than this one is now, even if both loads are off by the tolerance. Or the heat would
    only have moved, and the vCPU would come back.
    """
    targets = np.full(len(vcpus), gaps.argmax())
    gap = gaps[targets]
    for row in np.flatnonzero(layout.barred[vcpus, targets]):
        allowed = np.where(layout.barred[vcpus[row]], -np.inf, gaps)
        targets[row], gap[row] = allowed.argmax(), allowed.max()
    load = layout.load[vcpus]
    helps = np.flatnonzero((load > _ROUNDING) & (gap - load > 2 * prices.load_tolerance + _ROUNDING))
    if not len(helps):
        return None
    best = helps[np.argmax(load[helps] * (gap[helps] - load[helps]))]
    return int(vcpus[best]), int(targets[best])


def _vm_costs(layout: Layout, prices: Prices) -> Ints:
    """Every vCPU gets a pin, so these add to the cost and change no pin."""
    mean_load = (np.bincount(layout.vm, layout.load) / np.bincount(layout.vm))[layout.vm]
    costs = np.zeros(len(layout.vm), np.intp)
    for from_load, cost in sorted(prices.vm_load_costs.items()):
        costs[mean_load.round(9) >= from_load] = cost
    return costs
