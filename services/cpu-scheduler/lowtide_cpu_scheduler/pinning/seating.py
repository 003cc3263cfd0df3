"""Where vCPUs sit, what that costs, and exactly what an exchange would gain.

A pCPU costs its load squared, and siblings also the product of theirs. Two vCPUs of one VM cost `TOGETHER` on one
pCPU, and `ASTRIDE` on two NUMA nodes. A vCPU away from where it was costs the price of a move.
"""

import numpy as np

from lowtide_cpu_scheduler.pinning.host import Prices
from lowtide_cpu_scheduler.pinning.layout import NOWHERE, Flags, Floats, Ints, Layout

TOGETHER, ASTRIDE, BARRED = 1.0, 2.0, 1e4
OTHER_NODE = 1.2
"""A move to another NUMA node costs this many moves, since the VM's memory stays behind."""
LEAST_GAIN = 1e-7
TRIFLE = 0.2
"""An exchange must gain this share of a move's price, or vCPUs that have moved already would shuffle on for long."""


class Seating:
    """Beyond the vCPUs, each pCPU has one weightless guest that stands for a free place. To swap with it is to move."""

    def __init__(self, layout: Layout, prices: Prices, usable: Flags, start: Ints) -> None:
        self.layout, self.usable, self.prices = layout, usable, prices
        self.vcpus, pcpus = len(layout.load), len(layout.index)
        self.weight = np.concatenate([layout.load, np.zeros(pcpus)])
        self.at = np.concatenate([np.where(usable[start] & (start != NOWHERE), start, NOWHERE), np.arange(pcpus)])

        self.sizes, self.nodes = np.bincount(layout.vm), int(layout.node.max()) + 1
        self.has_kin, self.has_siblings = bool(self.sizes.max() > 1), bool(layout.core.max() + 1 < pcpus)
        self.vm = np.append(layout.vm, np.full(pcpus, len(self.sizes)))
        """By guest. Free places belong to one more VM, which is never counted."""
        fits_a_node = (self.sizes > 1) & (self.sizes <= np.bincount(layout.node[usable]).max()) & (self.nodes > 1)
        self.astride = np.append(ASTRIDE * fits_a_node, 0)
        self._on_pcpu = np.zeros((len(self.astride), pcpus), np.int16)
        self.on_node = np.zeros((len(self.astride), self.nodes), np.int16)
        """These two count each VM's vCPUs, if any VM has several."""
        self._barred = np.vstack([layout.barred, np.zeros((pcpus, pcpus), bool)]) if layout.barred.any() else None
        self._count_kin(np.arange(self.vcpus), +1)
        self._add_up()
        self.price_moves_from(layout.home)
        self.least_gain = LEAST_GAIN + TRIFLE * prices.move_price

    @property
    def pins(self) -> Ints:
        return self.at[: self.vcpus]

    @property
    def has_place(self) -> Flags:
        return self.usable & (self.counts < self.layout.places)

    @property
    def movable(self) -> Ints:
        """The guests that may take part in an exchange."""
        return np.concatenate([~self.layout.resting, self.has_place]).nonzero()[0]

    def price_moves_from(self, home: Ints) -> None:
        self.home = np.append(home, np.full(len(self.counts), NOWHERE))
        self.charge(self.prices.move_price)

    def charge(self, move_price: float) -> None:
        self._price = move_price * (self.home != NOWHERE)

    def move(self, vcpus: Ints, pcpus: Ints) -> None:
        """Seat many at once, and add up the loads afresh."""
        self._count_kin(vcpus, -1)
        self.at[vcpus] = pcpus
        self._count_kin(vcpus, +1)
        self._add_up()

    def seat(self, vcpu: int, pcpu: int) -> None:
        """Seat one, which is quicker than `move` but lets rounding errors gather in the loads."""
        for place, sign in ((self.at[vcpu], -1), (pcpu, +1)):
            if place == NOWHERE:
                continue
            load, share = sign * self.weight[vcpu], self.prices.sibling_weight * self.has_siblings
            self.counts[place] += sign
            self.felt[place] += (1 - share) * load
            if share:
                self.felt[self.layout.core == self.layout.core[place]] += share * load
            if self.has_kin:
                self._on_pcpu[self.vm[vcpu], place] += sign
                self.on_node[self.vm[vcpu], self.layout.node[place]] += sign
        self.at[vcpu] = pcpu

    def arrival_costs(self, vcpu: int) -> Floats:
        """Of seating it on each pCPU, while it sits on none. What would be the same on all is left out."""
        costs: Floats = 2 * self.weight[vcpu] * self.felt
        if self.nodes > 1:
            costs += self.node_costs(vcpu, np.arange(self.nodes))[self.layout.node]
        if self.has_kin:
            costs += TOGETHER * self._on_pcpu[self.vm[vcpu]]
        if self._barred is not None:
            costs += BARRED * self._barred[vcpu]
        costs[self.home[vcpu]] -= self._price[vcpu]
        return costs

    def node_costs(self, guests: int | Ints, nodes: Ints) -> Floats:
        """The part of a guest's cost that depends on its NUMA node. Each of its VM's vCPUs there takes some off."""
        vm, is_abroad = self.vm[guests], self.layout.node[self.home[guests]] != nodes
        fare = (OTHER_NODE - 1) * self._price[guests] * is_abroad
        costs: Floats = fare - self.astride[vm] * self.on_node[vm, nodes]
        return costs

    def node_gains(self, guests: Ints, here: Ints, nodes: Ints) -> Floats:
        """What that part falls by, as each goes from the pCPU `here` to a node."""
        own = self.layout.node[here]
        itself = self.astride[self.vm[guests]] * (own != nodes)
        gains: Floats = self.node_costs(guests, own) + itself - self.node_costs(guests, nodes)
        return gains

    def leaving_gains(self, guests: Ints) -> Floats:
        """The most that each gains by leaving its pCPU, apart from loads, nodes and a return to where it was."""
        here = self.at[guests]
        gains: Floats = -self._price[guests] * (self.home[guests] == here)
        if self.has_kin:
            fewest, wide = np.zeros(len(self.astride)), np.flatnonzero(self.sizes >= self.usable.sum())
            fewest[wide] = self._on_pcpu[wide][:, self.usable].min(axis=1)
            gains += TOGETHER * np.maximum(0, self._on_pcpu[self.vm[guests], here] - 1 - fewest[self.vm[guests]])
        if self._barred is not None:
            gains += BARRED * self._barred[guests, here]
        return gains

    def kin_costs(self) -> Floats:
        """What each vCPU costs with the others of its VM."""
        vm, at = self.layout.vm, self.pins
        elsewhere = self.sizes[vm] - self.on_node[vm, self.layout.node[at]]
        costs: Floats = TOGETHER * (self._on_pcpu[vm, at] - 1) + self.astride[vm] * elsewhere
        return costs

    def cost(self) -> float:
        """Of it all, once every vCPU has a seat."""
        layout, at, home = self.layout, self.pins, self.home[: self.vcpus]
        moves = (at != home) + (OTHER_NODE - 1) * (layout.node[at] != layout.node[home])
        loads = layout.loads(at) @ (self.felt + self.prices.sibling_weight * layout.reserved_load)
        kin = self.kin_costs().sum() / 2 if self.has_kin else 0
        barred = layout.barred[np.arange(self.vcpus), at].sum()
        return float(loads + kin + moves @ self._price[: self.vcpus] + BARRED * barred)

    def doubt(self, gap: Floats) -> Floats:
        """What a move across this gap in load must gain beyond its price, since loads are known only so well."""
        return 2 * self.prices.load_tolerance * np.abs(gap)

    def gains(self, ones: Ints, here: Ints, others: Ints, there: Ints) -> Floats:
        """Of swapping `ones`, which sit `here`, with `others`, which sit `there` on other pCPUs. They broadcast."""
        layout, gap = self.layout, self.felt[here] - self.felt[there]
        one, other = self.weight[ones], self.weight[others]
        share: Floats | int = 1
        if self.has_siblings:
            share = 1 - self.prices.sibling_weight * (layout.core[here] == layout.core[there])
        # In load it gains 2 * shift * (gap - share * shift). Multiplied out, only one term needs both guests.
        gains: Floats = (4 * share * one) * other
        gains += 2 * one * (gap - share * one) + self._going_gains(ones, here, there) - self.doubt(gap)
        gains += self._going_gains(others, there, here) - 2 * other * (gap + share * other)
        if self.has_kin:  # two of one VM only trade places, so neither joins or leaves the other
            astride = self.astride[self.vm[ones]] * (layout.node[here] != layout.node[there])
            gains += (self.vm[ones] == self.vm[others]) * (2 * (TOGETHER - astride) * (ones < self.vcpus))
        return gains

    def _going_gains(self, guests: Ints, here: Ints, there: Ints) -> Floats:
        """Of going there alone, apart from loads."""
        home = self.home[guests]
        gains: Floats = self._price[guests] * np.subtract(home == there, home == here, dtype=np.int8)
        if self.nodes > 1:
            gains += self.node_gains(guests, here, self.layout.node[there])
        if self.has_kin:
            vm = self.vm[guests]
            gains += TOGETHER * (self._on_pcpu[vm, here] - (guests < self.vcpus) - self._on_pcpu[vm, there])
        if self._barred is not None:
            gains += BARRED * np.subtract(self._barred[guests, here], self._barred[guests, there], dtype=np.int8)
        return gains

    def _add_up(self) -> None:
        layout = self.layout
        loads, siblings = layout.loads(self.pins), layout.reserved_load
        if self.has_siblings:
            siblings = siblings + np.bincount(layout.core, loads)[layout.core] - loads
        self.counts = layout.counts(self.pins)
        self.felt: Floats = loads + self.prices.sibling_weight * siblings
        """Each pCPU's load, with its share of its siblings'."""

    def _count_kin(self, vcpus: Ints, sign: int) -> None:
        if self.has_kin:
            seated = vcpus[self.at[vcpus] != NOWHERE]
            vm, at = self.vm[seated], self.at[seated]
            np.add.at(self._on_pcpu, (vm, at), np.int16(sign))
            np.add.at(self.on_node, (vm, self.layout.node[at]), np.int16(sign))
