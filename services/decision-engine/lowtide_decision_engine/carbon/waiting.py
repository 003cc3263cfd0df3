"""The price that a plan puts on a later start."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from lowtide_decision_engine.carbon.curve import Curve, Origin

WORTH_OF_CHOOSING_AGAIN = 0.5
"""The share of the price that waiting pays back, because a job that waits chooses again with a better forecast.

It was measured for Lowtide's own forecast only. A discount of far-off gains was measured too, and loses carbon.
"""
NEAR = timedelta(days=1)


def price_of_waiting(percent_per_hour: float, step: timedelta, curves: Sequence[Curve], now: datetime) -> float:
    """The share of a job's carbon that a start one step later costs. It is less where the next day is our own guess."""
    guessed = sum(curve.share_of(Origin.OWN_FORECAST, now, now + NEAR) for curve in curves) / max(1, len(curves))
    return percent_per_hour / 100 * (step / timedelta(hours=1)) * (1 - WORTH_OF_CHOOSING_AGAIN * guessed)
