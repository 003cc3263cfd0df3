"""`balance`: even out the load, with few moves.

It moves and swaps vCPUs, and then whole VMs and the loads of the hottest pCPUs. It ends when none of these is worth
its price, which is why deciding again moves nothing.
"""

import numpy as np

from lowtide_cpu_scheduler.pinning.exchanges import exchange_fully, exchange_roughly
from lowtide_cpu_scheduler.pinning.host import Prices
from lowtide_cpu_scheduler.pinning.layout import NOWHERE, Flags, Floats, Ints, Layout
from lowtide_cpu_scheduler.pinning.seating import ASTRIDE, BARRED, LEAST_GAIN, OTHER_NODE, Seating

CROWD = 16
STANDS_OUT = 1.2
_PER_VCPU = LEAST_GAIN / 1e4
"""Too little to do more than break ties."""


def balance(layout: Layout, prices: Prices, usable: Flags | None = None, start: Ints | None = None) -> Ints:
    """`start` are pins to search on from. Moves still count from the layout's own."""
    usable = np.ones(len(layout.index), bool) if usable is None else usable
    seating = Seating(layout, prices, usable, layout.home if start is None else start)
    _spill(seating)
    _gather(seating)
    exchange_roughly(seating)
    settled = None
    while True:
        exchange_fully(seating, settled)
        # Priced as the next decision will price them, so that it finds nothing which this one missed.
        seating.price_moves_from(settled := seating.pins.copy())
        if not (_gather(seating) or _move_whole_vms(seating) or _repack_extremes(seating)):
            return settled


def _spill(seating: Seating) -> None:
    """Seat those with no place, and thin out crowds, which would take a round for each vCPU. Heaviest first."""
    layout = seating.layout
    crowd = min(layout.places, CROWD, 2 * -(-seating.vcpus // int(seating.usable.sum())) + 1)
    vcpus = np.flatnonzero((seating.pins == NOWHERE) | ((seating.counts[seating.pins] > crowd) & ~layout.resting))
    entry = _entry_costs(seating, seating.usable)
    for vcpu in _heaviest_first(seating, vcpus).tolist():
        if (was := seating.at[vcpu]) == NOWHERE:
            _seat(seating, vcpu, int((seating.arrival_costs(vcpu) + entry).argmin()), entry)
        elif seating.counts[was] > crowd:
            doubt = seating.doubt(seating.felt[was] - seating.felt) if seating.prices.load_tolerance else 0
            _seat(seating, vcpu, NOWHERE, entry)
            costs = seating.arrival_costs(vcpu) + doubt + entry
            best = int(costs.argmin())
            _seat(seating, vcpu, was if costs[was] <= costs[best] + seating.least_gain else best, entry)
    seating.move(vcpus, seating.at[vcpus])


def _entry_costs(seating: Seating, among: Flags) -> Floats:
    """They keep a vCPU off the pCPUs that have no place, and send it to the emptiest of those that are equal."""
    return np.where(among & seating.has_place, seating.counts * _PER_VCPU, np.inf)


def _seat(seating: Seating, vcpu: int, pcpu: int, entry: Floats) -> None:
    """Seat a vCPU that has no seat, or unseat one, and keep the entry costs up to date."""
    changed = seating.at[vcpu] if pcpu == NOWHERE else pcpu
    seating.seat(vcpu, pcpu)
    held = int(seating.counts[changed])
    entry[changed] = held * _PER_VCPU if held < seating.layout.places else np.inf


def _heaviest_first(seating: Seating, vcpus: Ints) -> Ints:
    return vcpus[np.argsort(-seating.weight[vcpus], kind="stable")]


def _gather(seating: Seating) -> bool:
    """Whether it paid to put all VMs that are astride on one NUMA node each. Exchanges take a round for each vCPU."""
    layout = seating.layout
    is_astride = ((seating.astride > 0) & (np.count_nonzero(seating.on_node, axis=1) > 1))[:-1]
    vms = np.flatnonzero(is_astride & (np.bincount(layout.vm, layout.resting) == 0))
    if not len(vms):
        return False
    nodes = _nodes_for(seating, vms)[layout.vm]
    strays = np.flatnonzero((nodes != NOWHERE) & (nodes != layout.node[seating.pins]))
    strays = _heaviest_first(seating, strays)
    were, cost = seating.at[strays], seating.cost()
    seating.move(strays, np.full(len(strays), NOWHERE))
    entry = _entry_costs(seating, seating.usable)
    detour = np.where(np.arange(seating.nodes)[:, None] == layout.node, 0, BARRED / 2)
    for vcpu in strays.tolist():
        _seat(seating, vcpu, int((seating.arrival_costs(vcpu) + entry + detour[nodes[vcpu]]).argmin()), entry)
    seating.move(strays, seating.at[strays])
    has_gained = seating.cost() < cost - ASTRIDE / 2  # a gain in load alone might be noise
    if not has_gained:
        seating.move(strays, were)
    return has_gained


def _nodes_for(seating: Seating, vms: Ints) -> Ints:
    """By VM, the node for each of these, or `NOWHERE`. Widest first, each takes the cheapest node that has room.

    A node costs the moves to it, and the load that it would have. Load counts for less while many VMs are still to
    choose, since they can even it out.
    """
    layout, node = seating.layout, seating.layout.node[seating.pins]
    vms = vms[np.lexsort((-seating.on_node[vms].max(axis=1), -seating.sizes[vms]))]
    pcpus = np.bincount(layout.node, seating.usable)
    room = pcpus * layout.places - np.bincount(node, minlength=seating.nodes) + seating.on_node[vms].sum(axis=0)
    loads = np.bincount(layout.node, layout.loads(seating.pins) * seating.usable)
    shares = np.zeros(seating.on_node.shape)
    np.add.at(shares, (layout.vm, node), layout.load)
    fares = -OTHER_NODE * seating.prices.move_price * seating.on_node
    chosen, per_pcpu, wholes = np.full(len(seating.sizes), NOWHERE), 1 / np.maximum(1, pcpus), shares.sum(axis=1)
    for done, vm in enumerate(vms.tolist()):
        size, load, rest = seating.sizes[vm], wholes[vm], loads - shares[vm]
        costs = fares[vm] + (2 * rest + load) * per_pcpu * (load / (1 + (len(vms) - 1 - done) / seating.nodes))
        costs[np.minimum(room, pcpus) < size] = np.inf
        if costs[best := costs.argmin()] < np.inf:
            chosen[vm], loads = best, rest
            loads[best] += load
            room[best] -= size
    return chosen


def _move_whole_vms(seating: Seating) -> bool:
    """Whether a VM went to a cooler NUMA node. Its vCPUs cannot go one by one, as the first would leave it astride."""
    if seating.nodes == 1 or not seating.has_kin:
        return False
    layout, has_moved = seating.layout, False
    untried = (seating.sizes > 1) & (np.bincount(layout.vm, layout.resting) == 0)
    by_vm = np.lexsort((-layout.load, layout.vm))
    rank = np.argsort(by_vm) - (seating.sizes.cumsum() - seating.sizes)[layout.vm]
    while True:
        node = _coolest_node(seating)
        if (hopes := np.where(untried, _hopes(seating, node, rank), 0)).max() <= LEAST_GAIN:
            return has_moved
        for vm in np.argsort(-hopes, kind="stable")[: np.count_nonzero(hopes > LEAST_GAIN)]:
            untried[vm] = False
            if _try_reseating(seating, np.flatnonzero(layout.vm == vm), node):
                has_moved = True
                break


def _coolest_node(seating: Seating) -> Flags:
    """Its pCPUs."""
    node = seating.layout.node
    usable, loads = np.bincount(node, seating.usable), np.bincount(node, seating.felt * seating.usable)
    pcpus: Flags = node == np.argmin(np.where(usable, loads / np.maximum(1, usable), np.inf))
    return pcpus


def _hopes(seating: Seating, node: Flags, rank: Ints) -> Floats:
    """About what each VM would gain on that node, with its vCPUs, by their `rank` in load, on the coolest pCPUs."""
    layout, at = seating.layout, seating.pins
    coolest, comes = np.sort(seating.felt[node & seating.has_place]), ~node[at]
    if not len(coolest):
        return np.zeros(len(seating.sizes))
    gap = seating.felt[at] - coolest[rank % len(coolest)]
    gains = 2 * layout.load * (gap - layout.load) - OTHER_NODE * seating.prices.move_price - seating.doubt(gap)
    gains += seating.kin_costs()
    room = (layout.places - seating.counts)[node & seating.usable].sum()
    return np.where(np.bincount(layout.vm, comes) <= room, np.bincount(layout.vm, gains * comes), 0)


def _repack_extremes(seating: Seating) -> bool:
    """Whether dealing out the hottest and coolest pCPUs afresh paid. Exchanges stall where two must go for one."""
    layout, felt = seating.layout, seating.felt
    ranked = np.flatnonzero(seating.usable)[np.argsort(felt[seating.usable], kind="stable")]
    hottest = ranked[-1]
    if seating.counts[hottest] < 2 or felt[hottest] <= STANDS_OUT * felt[ranked].mean():
        return False
    among = np.bincount([*ranked[:2], *ranked[-2:]], minlength=len(felt)) > 0
    return _try_reseating(seating, np.flatnonzero(among[seating.pins] & ~layout.resting), among)


def _try_reseating(seating: Seating, vcpus: Ints, among: Flags) -> bool:
    """Heaviest first, and undone unless it gains."""
    vcpus = _heaviest_first(seating, vcpus)
    were, felt, gain = seating.at[vcpus], seating.felt.copy(), 0.0
    for vcpu, was in zip(vcpus.tolist(), were.tolist(), strict=True):
        seating.seat(vcpu, NOWHERE)
        gain += seating.arrival_costs(vcpu)[was]
    entry = _entry_costs(seating, among)
    for vcpu in vcpus.tolist():
        costs = seating.arrival_costs(vcpu) + entry
        _seat(seating, vcpu, best := int(costs.argmin()), entry)
        gain -= costs[best]
    has_gained = bool(gain - seating.doubt(felt[were] - felt[seating.at[vcpus]]).sum() > LEAST_GAIN)
    seating.move(vcpus, seating.at[vcpus] if has_gained else were)
    return has_gained
