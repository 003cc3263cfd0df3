"""The hourly model."""

import numpy as np
from numpy.typing import NDArray


def predict(logs: NDArray[np.float64], hours: int) -> NDArray[np.float64]:
    """The usual day, plus the latest departure from it, fading."""
    days = min(len(logs) // 24, 10)
    usual = logs[-24 * days :].reshape(days, 24).mean(axis=0) if days else np.full(24, logs.mean())
    return np.resize(usual, hours) + (logs[-1] - usual[-1]) * np.exp(-np.arange(1, hours + 1) / 20)
