"""How long each step of a graph should wait, so that all together cost least.

Dynamic programming is exact for chains, and for trees that fan in or fan out. In other graphs it takes turns: the steps
that fork are held still while the rest are solved exactly, and then those that join.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Links = Mapping[str, Mapping[str, int]]
"""By step: its linked steps, each with how many ticks longer the earlier of the two may wait than the later."""

MOST_ROUNDS = 3


def best_delays(costs: Mapping[str, Floats], before: Links) -> dict[str, int]:
    """In ticks. `costs` are in the graph's order and of one length: a step's for each delay, and finite for none."""
    behind: dict[str, dict[str, int]] = {key: {} for key in costs}
    for key, earlier in before.items():
        for other, ticks in earlier.items():
            behind[other][key] = ticks

    def backwards(each: Mapping[str, Floats]) -> dict[str, int]:
        mirrored = _sweep({key: each[key][::-1] for key in reversed(list(each))}, behind, before)
        return {key: len(each[key]) - 1 - delay for key, delay in mirrored.items()}

    delays = backwards(costs)
    for _ in range(MOST_ROUNDS if any(len(each) > 1 for each in before.values()) else 0):
        better = _sweep(_held_still(costs, delays, behind), before, behind)
        if (better := backwards(_held_still(costs, better, before))) == delays:
            break
        delays = better
    return delays


def _sweep(costs: Mapping[str, Floats], before: Links, behind: Links) -> dict[str, int]:
    """Exact if no step that is free to move has several behind it. Otherwise those share its cost."""
    totals, least_by = dict[str, Floats](), dict[str, Floats]()
    for key, cost in costs.items():
        ticks = np.arange(len(cost))
        totals[key] = cost + sum(least_by[x].take(ticks + spare, mode="clip") for x, spare in before[key].items())
        least_by[key] = np.minimum.accumulate(totals[key]) / max(1, len(behind[key]))
    delays: dict[str, int] = {}
    for key in reversed(totals):
        stop = min((delays[x] + spare + 1 for x, spare in behind[key].items()), default=None)
        delays[key] = int(totals[key][:stop].argmin())
    return delays


def _held_still(costs: Mapping[str, Floats], delays: Mapping[str, int], links: Links) -> dict[str, Floats]:
    """The costs, with no other delay allowed to a step that has several of these links."""
    return {
        key: np.where(np.arange(len(cost)) == delays[key], cost, np.inf) if len(links[key]) > 1 else cost
        for key, cost in costs.items()
    }
