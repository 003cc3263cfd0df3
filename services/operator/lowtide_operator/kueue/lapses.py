"""When the holds in one ClusterQueue must lapse, so that its quota can still admit each Workload in time."""

import heapq
from collections.abc import Iterable, Sequence
from operator import add, attrgetter, le, sub
from typing import NamedTuple

from lowtide.resources import TOLERANCE

Amounts = tuple[float, ...]
"""Of the resources that the quota limits, in one order."""


class Held(NamedTuple):
    """Times are Unix times."""

    uid: str
    takes: Amounts
    runtime: float
    latest_end: float
    planned_end: float


class Running(NamedTuple):
    ends_at: float
    takes: Amounts


def staggered(held: Iterable[Held], quota: Amounts, running: Sequence[Running] = ()) -> dict[str, float]:
    """The latest start of each, by uid, such that they never need more than the quota together.

    They are packed backwards from their deadlines, in the order of their plans, so that no hold lapses before a plan
    that fits the quota. One that does not fit even alone runs alone.
    """
    starts, others = dict[str, float](), sorted(running)
    free, moment = tuple(each + TOLERANCE for each in quota), float("inf")
    later: list[tuple[float, Amounts]] = []
    """Those that are placed and run at `moment`, by their starts, the latest first."""
    for each in sorted(held, key=attrgetter("planned_end", "uid"), reverse=True):
        moment = min(moment, each.latest_end)
        while True:
            while others and others[-1].ends_at > moment - each.runtime:
                free = tuple(map(sub, free, others.pop().takes))
            if not later or (-later[0][0] < moment and all(map(le, each.takes, (max(0, left) for left in free)))):
                break
            start, takes = heapq.heappop(later)
            moment, free = min(moment, -start), tuple(map(add, free, takes))
        starts[each.uid] = moment - each.runtime
        heapq.heappush(later, (-starts[each.uid], each.takes))
        free = tuple(map(sub, free, each.takes))
    return starts
