"""Finds the moves and swaps that gain, and makes them in rounds, as many at once as do not affect each other."""

from collections.abc import Iterator

import numpy as np

from lowtide_cpu_scheduler.pinning.layout import NOWHERE, Flags, Floats, Ints
from lowtide_cpu_scheduler.pinning.seating import Seating

PARTNERS, GUESTS_EACH = 6, 12
"""A rough round tries a pCPU with this many others, and this many of the guests of each."""
BUSY = 0.2
"""A price holds while rough rounds make this many exchanges for each pCPU."""
LEAST_PRICE = 1e-4
"""Where moves are cheaper still, rough rounds end at this price."""
PAIRS_AT_ONCE = 60_000
"""An array of this many stays in the cache, and BLAS fills it without starting threads."""


def exchange_roughly(seating: Seating) -> None:
    """Exchange between hot pCPUs and about equally cool ones. That makes most of the gain, from few of the pairs.

    Moves start dear, by how uneven the host is, and halve in price as the exchanges run out. So the few that gain
    most are made first, and the fine work falls to vCPUs that have moved already.
    """
    price, turn = seating.prices.move_price, 0
    asked = float(seating.felt[seating.usable].var()) / 2
    while True:
        seating.charge(max(price, asked))
        if _rough_round(seating, turn) <= BUSY * seating.usable.sum():
            asked /= 2
            if asked < 2 * max(price, LEAST_PRICE):
                break
        turn += 1
    seating.charge(price)


def _rough_round(seating: Seating, turn: int) -> int:
    guests = seating.movable
    guests = guests[np.argsort(seating.at[guests].astype(np.int16), kind="stable")]
    held = np.bincount(seating.at[guests])
    here, there = _opposites(seating, held.nonzero()[0], turn)
    if not len(here):
        return 0
    # A column of guests for each pCPU. A short one repeats them, and a long one shows others in each turn.
    width = min(GUESTS_EACH, held.max())
    table = guests[held.cumsum() - 1 - (turn * width + np.arange(width))[:, None] % np.maximum(1, held)]
    ones, others = table.take(here, axis=1), table.take(there, axis=1)
    gains = seating.gains(ones[:, None], here, others, there).reshape(-1, len(here))
    pairs = (gains.max(axis=0) > seating.least_gain).nonzero()[0]
    best = gains[:, pairs].argmax(axis=0)
    return _make_best(seating, ones[best // width, pairs], others[best % width, pairs], gains[best, pairs])


def _opposites(seating: Seating, pcpus: Ints, turn: int) -> tuple[Ints, Ints]:
    """Pairs of pCPUs at about opposite ranks of load: in the host, and in every other turn within each NUMA node."""
    group = seating.layout.node[pcpus] * (turn % 2)
    ranked = np.lexsort((seating.felt[pcpus], group))
    pcpus, group = pcpus[ranked], group[ranked]
    first, end = np.searchsorted(group, group), np.searchsorted(group, group, "right")
    half, from_top = (end - first) // 2, end - 1 - np.arange(len(pcpus))
    hot = (from_top < end - first - half) & (half > 0)
    steps = (np.arange(PARTNERS)[:, None] - PARTNERS // 2) * (1 + turn)
    cool = first[hot] + np.abs(from_top[hot] + steps) % half[hot]
    return np.tile(pcpus[hot], PARTNERS), pcpus[cool.ravel()]


def exchange_fully(seating: Seating, settled: Ints | None = None) -> None:
    """Exchange until none gains. `settled` are earlier pins at which none did, so only what differs is looked at."""
    while True:
        stale = np.ones(len(seating.at), bool) if settled is None else _affected(seating, settled)
        settled = seating.pins.copy()
        ones, others = np.concatenate([*_promising(seating, stale), _homecomings(seating, stale)], axis=1)
        if not _make_best(seating, ones, others, seating.gains(ones, seating.at[ones], others, seating.at[others])):
            return


def _affected(seating: Seating, before: Ints) -> Flags:
    """The guests whose gains have changed: those on a core that a vCPU left or joined, and kin of one that moved."""
    layout, moved = seating.layout, (seating.pins != before).nonzero()[0]
    were, now = before[moved], seating.at[moved]
    cores, vms = np.zeros(len(layout.core), bool), np.zeros(len(seating.astride), bool)
    cores[layout.core[were]] = cores[layout.core[now]] = True
    vms[seating.vm[moved[layout.node[were] != layout.node[now]]]] = True
    affected: Flags = cores[layout.core][seating.at] | (vms & (seating.astride > 0))[seating.vm]
    return affected


def _promising(seating: Seating, stale: Flags) -> Iterator[Ints]:
    """Batches of pairs of guests, one of them stale, whose swap may gain. It goes by a bound that is quick to find.

    In load, a swap gains twice the difference in the guests' weights times that in the rest of their pCPUs' loads.
    Multiplied out, that is a matrix product.
    """
    layout, guests = seating.layout, seating.movable
    is_stale = stale[guests]
    guests, todo = np.concatenate([guests[is_stale], guests[~is_stale]]), int(is_stale.sum())
    at, weight, unit = seating.at[guests], seating.weight[guests], np.ones(len(guests))
    felt, node, core = seating.felt[at], layout.node[at], layout.core[at].astype(np.int16)
    rest = felt - weight
    own = 2 * weight * rest + seating.leaving_gains(guests)
    left, right = np.array([own, unit, -2 * weight, -2 * rest]).T, np.array([unit, own, rest, weight])
    by_node = seating.node_gains(guests, at, np.arange(seating.nodes)[:, None]) if seating.nodes > 1 else None
    first, scratch = 0, np.empty(PAIRS_AT_ONCE)  # fresh memory for each batch would cost more than filling it
    while first < todo:
        rows = slice(first, min(todo, first + PAIRS_AT_ONCE // (len(guests) - first)))
        shape = rows.stop - first, len(guests) - first
        bound = np.matmul(left[rows], right[:, first:], out=scratch[: shape[0] * shape[1]].reshape(shape))
        if by_node is not None:
            bound += by_node[node[rows], first:]
            bound += by_node[:, rows].T.take(node[first:], axis=1)
        if seating.prices.load_tolerance:
            bound -= seating.doubt(felt[rows, None] - felt[first:])
        if seating.has_siblings:
            row, column = _where(core[rows, None] == core[first:])
            bound[row, column] += 2 * seating.prices.sibling_weight * (weight[rows][row] - weight[first:][column]) ** 2
        pairs = first + _where(bound > seating.least_gain)
        yield guests[pairs.compress((pairs[0] < pairs[1]) & (at[pairs[0]] != at[pairs[1]]), axis=1)]
        first = rows.stop


def _homecomings(seating: Seating, stale: Flags) -> Ints:
    """Pairs of guests, one of them stale, whose swap would undo a move. The bound above leaves that refund out."""
    guests = seating.movable
    at, home = seating.at[guests].astype(np.int16), seating.home[guests].astype(np.int16)
    away = (home != at) & (home != NOWHERE)
    away &= seating.counts[home] * away.sum() <= PAIRS_AT_ONCE  # or a crowd that was thinned out gives too many
    rows, columns = _where(home[away, None] == at)
    pairs = np.array([guests[away][rows], guests[columns]])
    return pairs.compress(stale[pairs[0]] | stale[pairs[1]], axis=1)


def _where(flags: Flags) -> Ints:
    """The rows and columns of those that are set, several times sooner than `np.nonzero` finds them."""
    return np.array(np.divmod(flags.ravel().nonzero()[0], flags.shape[1]))


def _make_best(seating: Seating, ones: Ints, others: Ints, gains: Floats) -> int:
    """Make the swaps that gain, best first, but none whose gain an earlier one has changed. Returns how many."""
    layout, pcpus = seating.layout, len(seating.counts)
    order = (gains > seating.least_gain).nonzero()[0]
    order = order[np.argsort(-gains[order], kind="stable")]
    guests = np.array([ones[order], others[order]])
    seats = seating.at[guests]
    # A swap claims its pCPUs, and also its cores if it changes their loads, and its VMs if it changes their nodes.
    claims = [seats]
    if seating.has_siblings:
        cores = layout.core[seats]
        claims.append(np.where(cores[0] != cores[1], pcpus + cores, seats))
    if seating.astride.any():
        nodes, vms = layout.node[seats], seating.vm[guests]
        claims.append(np.where((nodes[0] != nodes[1]) & (seating.astride[vms] > 0), 2 * pcpus + vms, seats))
    taken, chosen = set[int](), []
    for number, claim in enumerate(zip(*np.concatenate(claims).tolist(), strict=True)):
        if taken.isdisjoint(claim):
            taken.update(claim)
            chosen.append(number)
    movers, targets = guests[:, chosen], seats[::-1, chosen]
    seating.move(movers[movers < seating.vcpus], targets[movers < seating.vcpus])
    return len(chosen)
