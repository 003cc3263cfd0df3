"""Estimates for the holes in a history: the usual day, joined to the values on either side."""

import numpy as np

from lowtide_decision_engine.forecasting.seasons import DAY, Values, seasonal_sum

_MEMORY_DAYS = 7
_FADE_HOURS = 12


def usual_around(hourly: Values) -> Values:
    """Each hour's mean over the days before and after it. An hour of the day that was never seen is interpolated."""

    def both_ways(values: Values) -> Values:
        return seasonal_sum(values, DAY, _MEMORY_DAYS) + seasonal_sum(values[::-1], DAY, _MEMORY_DAYS)[::-1] - values

    known = ~np.isnan(hourly)
    sums, weights = both_ways(np.where(known, hourly, 0)), both_ways(known.astype(np.float64))
    seen = np.flatnonzero(weights)
    return np.interp(np.arange(len(hourly)), seen, sums[seen] / weights[seen])


def bridge(values: Values, usual: Values, step_hours: float) -> Values:
    """Fill each hole with what is usual, plus the departure from it at the hole's edges, which fades inwards."""
    known, holes = np.flatnonzero(~np.isnan(values)), np.flatnonzero(np.isnan(values))
    after = np.searchsorted(known, holes)
    edges = known[np.clip([after - 1, after], 0, len(known) - 1)]
    hours_from_edge = np.abs(edges - holes).min(axis=0) * step_hours
    departure = np.interp(holes, known, (values - usual)[known])
    filled = values.copy()
    filled[holes] = usual[holes] + departure * np.exp(-hours_from_edge / _FADE_HOURS)
    return filled
