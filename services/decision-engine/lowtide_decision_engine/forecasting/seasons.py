"""Averages over the same hour of other days or weeks."""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

DAY = 24
WEEK = 7 * DAY


def seasonal_sum(hourly: Values, period: int, memory: float) -> Values:
    """Each value plus those a whole number of periods earlier, whose weights fade over `memory` periods."""
    sums, kept, reach = hourly.copy(), 1 - 1 / memory, period
    while reach < len(sums):  # each pass doubles how far back the sums reach
        sums[reach:] += kept * sums[:-reach]
        kept, reach = kept**2, 2 * reach
    return sums


def seasonal_mean(hourly: Values, period: int, memory: float) -> Values:
    """The weighted mean that goes with `seasonal_sum`. No value depends on a later one."""
    return seasonal_sum(hourly, period, memory) / seasonal_sum(np.ones(len(hourly)), period, memory)
