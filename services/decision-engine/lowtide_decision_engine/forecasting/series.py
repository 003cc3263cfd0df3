"""Between a history of any step and the hourly logarithms that the model works on."""

import math
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from lowtide_decision_engine.forecasting.model import predict

Values = NDArray[np.float64]


def forecast(history: Values, step: timedelta, steps: int) -> Values:
    """The next `steps` values of an evenly spaced history, oldest first, with NaN for unknown."""
    filled = fill_gaps(history, step)
    offset = 0.05 * filled.mean()
    if not offset:
        return np.zeros(steps)
    step_hours = step / timedelta(hours=1)
    times = np.arange(1 - len(filled), 1) * step_hours
    hourly = np.interp(np.arange(math.ceil(times[0]), 1), times, np.log(filled + offset))
    hours = math.ceil(steps * step_hours)
    path = np.concatenate([hourly[-1:], predict(hourly, hours)])
    ahead = np.interp(np.arange(1, steps + 1) * step_hours, np.arange(hours + 1), path)
    return np.clip(np.exp(ahead) - offset, filled.min(), filled.max())


def fill_gaps(history: Values, step: timedelta) -> Values:
    """The history with an estimate in place of each unknown value."""
    known = np.flatnonzero(np.isfinite(history) & (history >= 0))
    if not len(known):
        raise ValueError("the history holds no known value")
    return np.interp(np.arange(len(history)), known, history[known])
