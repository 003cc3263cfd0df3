"""Averages over the same hour of other days or weeks."""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

DAY = 24
WEEK = 7 * DAY
TINY = 1e-9


def seasonal_sum(hourly: Values, period: int, memory: float) -> Values:
    """Each value plus those a whole number of periods earlier, whose weights fade over `memory` periods."""
    sums, kept, reach = hourly.copy(), 1 - 1 / memory, period
    while reach < len(sums):  # each pass doubles how far back the sums reach
        sums[reach:] += kept * sums[:-reach]
        kept, reach = kept**2, 2 * reach
    return sums


def seasonal_mean(hourly: Values, period: int, memory: float) -> Values:
    """The weighted mean that goes with `seasonal_sum`. No value depends on a later one."""
    periods = np.arange(1, len(hourly) // period + 2)
    weights = memory * -np.expm1(periods * np.log(1 - 1 / memory))
    means: Values = seasonal_sum(hourly, period, memory) / weights.repeat(period)[: len(hourly)]
    return means
