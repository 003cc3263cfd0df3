"""`pack`: `balance`, over the fewest cores that keep their headroom, so that the rest can sleep."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from lowtide_cpu_scheduler.pinning.balance import balance
from lowtide_cpu_scheduler.pinning.host import Prices
from lowtide_cpu_scheduler.pinning.layout import NOWHERE, Ints, Layout

SETTLING = 3
"""A core is emptied only if the others stay this many tolerances under the limit, or noise would wake it again."""
NEAR = 1.25
"""A host on fewer than this many times the least cores that could do is searched from where it is."""


def pack(layout: Layout, prices: Prices) -> Ints:
    limit, cores = 1 - prices.pack_headroom, int(layout.core.max()) + 1
    target, at, is_balanced = limit - SETTLING * prices.load_tolerance, layout.home, False
    while True:  # it ends on the very search that the next decision will start with, so that one moves nothing
        is_within = _is_within(layout, at, limit)
        most_cores = cores - layout.idle_cores(at) - 1 if is_within else cores
        if (found := _on_fewest(replace(layout, home=at), prices, target, most_cores)) is not None:
            at = found
        elif is_within or is_balanced:
            return at
        else:
            at, is_balanced = balance(layout, prices), True


def _on_fewest(layout: Layout, prices: Prices, limit: float, most_cores: int) -> Ints | None:
    """The cores that are kept are those that hold the most already, which takes the fewest moves."""
    pinned, cores = layout.home != NOWHERE, int(layout.core.max()) + 1
    homes = layout.core[layout.home[pinned]]
    resting, held = (np.bincount(homes, weights[pinned], cores) for weights in (layout.resting, layout.load + 1e-6))
    order = np.lexsort((np.bincount(layout.core, layout.own_load), -held, resting == 0))
    threads = max(np.bincount(layout.vm).max(), -(-len(layout.load) // layout.places))
    threads = min(len(layout.index), max(threads, np.minimum(layout.load, limit).sum() / max(limit, 1e-9) - 1e-9))
    least = max(int((resting > 0).sum()), int(np.searchsorted(np.bincount(layout.core)[order].cumsum(), threads)) + 1)

    at = layout.home

    @cache
    def attempt(count: int) -> Ints | None:
        """Each goes on from the pins of the one before, which leaves it little to do."""
        nonlocal at
        at = balance(layout, prices, np.argsort(order)[layout.core] < count, at)
        return at if _is_within(layout, at, limit) else None

    is_within = most_cores < cores  # so it is often packed already, which one try shows
    if least > most_cores or (is_within and attempt(most_cores) is None):
        return None
    if is_within and most_cores < NEAR * least:
        return attempt(_search_down(lambda count: attempt(count) is not None, least, most_cores))
    fewest = _search_up(lambda count: attempt(count) is not None, least, most_cores)
    return None if fewest is None else attempt(fewest)


def _search_up(is_enough: Callable[[int], bool], least: int, most: int) -> int | None:
    """The first count that is enough, in steps that double from the least, which is nearly always close."""
    failed, count, step = least - 1, least, 2 + least // 200
    while not is_enough(count):
        if count == most:
            return None
        failed, count, step = count, min(most, count + step), 2 * step
    return bisect_left(range(count), True, failed + 1, key=is_enough)


def _search_down(is_enough: Callable[[int], bool], least: int, enough: int) -> int:
    """The same, in steps that double from a count that is known to be enough."""
    step = 1
    while enough - step >= least and is_enough(enough - step):
        enough, step = enough - step, 2 * step
    return bisect_left(range(enough), True, max(least, enough - step + 1), key=is_enough)


def _is_within(layout: Layout, at: Ints, limit: float) -> bool:
    """A vCPU that is over the limit by itself is as well off as it can be, once it shares with no other load."""
    if (at == NOWHERE).any() or layout.counts(at).max() > layout.places:
        return False
    if (layout.barred[np.arange(len(at)), at] & ~layout.barred.all(axis=1)).any():
        return False
    heaviest = np.zeros(len(layout.index))
    np.maximum.at(heaviest, at, layout.load)
    return bool((layout.loads(at) <= np.maximum(limit, heaviest + layout.own_load) + 1e-9).all())
