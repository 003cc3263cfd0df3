"""Mixes of flavours. A policy says only how much error to spend; the cheapest mix with that error is found here."""

import math
from collections.abc import Mapping
from itertools import pairwise

Mix = dict[int, int]
"""Whole weights that add up to 100, by percent of precision."""


def error_of(mix: Mapping[int, float]) -> float:
    return sum(weight * (100 - percent) for percent, weight in mix.items()) / 100 / sum(mix.values())


def frontier(energies: Mapping[int, float]) -> list[tuple[int, float]]:
    """The flavours that no mix of others beats, most precise first: the falling part of the lower convex hull."""
    hull: list[tuple[int, float]] = []
    for percent, energy in sorted(energies.items(), reverse=True):
        if hull and energy >= hull[-1][1]:
            continue
        while len(hull) > 1 and _saving(hull[-2], hull[-1]) < _saving(hull[-1], (percent, energy)) - 1e-12:
            hull.pop()
        hull.append((percent, energy))
    return hull


def _saving(finer: tuple[int, float], coarser: tuple[int, float]) -> float:
    return (finer[1] - coarser[1]) / (finer[0] - coarser[0])


def cheapest_mix(energies: Mapping[int, float], error: float) -> Mix:
    """Rounded towards precision, so its error is at most the one asked for, if any flavour's is."""
    corners = [percent for percent, _ in frontier(energies)]
    mix, wanted = dict.fromkeys(energies, 0), 100 * (1 - error)
    for finer, coarser in pairwise(corners):
        if wanted > coarser:
            share = max(0, math.floor(100 * (finer - wanted) / (finer - coarser) + 1e-9))
            return mix | {finer: 100 - share, coarser: share}
    return mix | {corners[-1]: 100}


def whole_weights(weights: Mapping[int, float]) -> Mix:
    """In the same proportions, by largest remainder."""
    exact = {percent: 100 * weight / sum(weights.values()) for percent, weight in weights.items()}
    mix = {percent: math.floor(share + 1e-9) for percent, share in exact.items()}
    for percent in sorted(exact, key=lambda each: (mix[each] - exact[each], -each))[: 100 - sum(mix.values())]:
        mix[percent] += 1
    return mix
