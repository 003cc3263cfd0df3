"""A zero can be real. Nothing but zeros, or hours of them, is how a broken feed looks, and would win every job."""

from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from lowtide_decision_engine.carbon.curve import Floats

LONGEST_ZERO_RUN = timedelta(hours=6)


def are_all_zero(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return len(known) > 1 and not known.any()


def false_zeros(values: Floats, step: timedelta, longest_run: timedelta) -> NDArray[np.bool_]:
    """Which of these values are zeros that cannot be believed. A gap does not end a run."""
    if are_all_zero(values):
        return np.equal(values, 0)
    runs = np.cumsum(values > 0)
    zeros_in_run = np.bincount(runs, weights=values == 0)[runs]
    suspect: NDArray[np.bool_] = (values == 0) & (zeros_in_run > max(1, longest_run / step))
    return suspect
