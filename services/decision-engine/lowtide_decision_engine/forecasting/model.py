"""The hourly model: the usual day and week, plus a ridge regression of how departures from them carry on.

The regression learns only a correction to a fixed guess, that the latest departure fades. So a short history
gets the guess, a long one gets the zone's own habits, and there is no switch between the two.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lowtide_decision_engine.forecasting.seasons import DAY, TINY, WEEK, Values, seasonal_mean
from lowtide_decision_engine.forecasting.week import weekly_pattern

_SHAPE_MEMORY_DAYS = (4, 20)
_LEVEL_MEMORY_HOURS = 200
_FADE_HOURS = (12, 60)
"""Half of a departure passes with the day, and half with the weather."""
_HALF_LIFE_HOURS = 120 * DAY
_SPAN_EDGES = np.array([0, 1, 2, 3, 5, 8, 12, 16, 20, 22, 23, 24, 25, 26, 30, 36, 48, 72, 120, WEEK])
"""Hours back. Spans are narrow where detail pays: just now, and at this time yesterday."""
_RIDGE = 30
"""As many examples as it takes to outweigh the fixed guess."""
_TAPER = np.interp(np.arange(2 * DAY), (18, 2 * DAY), (1, 0))
"""How much of the correction each hour ahead gets. Further out, one zone's history teaches mostly noise."""


def predict(logs: Values, known: NDArray[np.bool_], hours: int, first_hour: int | None) -> Values:
    """The next hours of more than a day of hourly logarithms. Where `known` is false, they are estimates.

    `first_hour` is the hour of the week in UTC at which they begin, if that is known.
    """
    ahead = np.arange(max(hours, len(_TAPER)))
    weekly = np.resize(weekly_pattern(logs, known, first_hour), len(logs) + len(ahead))
    plain = logs - weekly[: len(logs)]
    shape = _daily_shape(plain)
    unshaped = plain - np.append(shape[:DAY], shape[:-DAY])
    level = seasonal_mean(unshaped, 1, _LEVEL_MEMORY_HOURS)
    departures = unshaped - level
    fade = np.mean([np.exp(-(ahead + 1) / each) for each in _FADE_HOURS], axis=0)

    def guess(origins: NDArray[np.intp], hours: int) -> Values:
        shapes = _following(shape, origins - DAY, DAY).take(ahead[:hours] % DAY, axis=1)
        guesses: Values = shapes + level[origins, None] + np.outer(departures[origins], fade[:hours])
        return guesses

    # The first origin is now. The others are the examples: about this time of day, on every earlier day.
    ages = np.flatnonzero((np.arange(len(logs) - DAY) + 1) % DAY <= 2)
    origins = len(logs) - 1 - ages
    origins = origins[known[origins]]
    misses = _following(plain, origins, len(_TAPER)) - guess(origins, len(_TAPER))
    # An hour that is yet to come counts as guessed right, which shrinks the far hours of a short history.
    misses[np.isnan(misses)] = 0

    path: Values = guess(origins[:1], len(ahead))[0] + weekly[len(logs) :]
    path[: len(_TAPER)] += _TAPER * _ridge(_features(departures, origins), misses, _weights(origins, misses))
    return path[:hours]


def _daily_shape(logs: Values) -> Values:
    """How far each hour of the day has lately stood from the 24 hours that end with it.

    That leaves out the level, so that a windy day is not taken for a change of shape.
    """
    totals = np.append(0, np.cumsum(logs))
    day_means = (totals[DAY:] - totals[:-DAY]) / DAY
    swings = logs - np.append(np.full(DAY - 1, day_means[0]), day_means)
    shape: Values = np.mean([seasonal_mean(swings, DAY, days) for days in _SHAPE_MEMORY_DAYS], axis=0)
    return shape


def _following(hourly: Values, origins: NDArray[np.intp], hours: int) -> Values:
    """For each origin, the hours after it, with NaN past the end."""
    return sliding_window_view(np.append(hourly, np.full(hours, np.nan)), hours)[origins + 1]


def _features(departures: Values, origins: NDArray[np.intp]) -> Values:
    """For each origin, the mean departure over each span before it."""
    totals = np.append(np.zeros(WEEK), np.cumsum(departures))
    spans: Values = -np.diff(totals[WEEK + origins[:, None] - _SPAN_EDGES]) / np.diff(_SPAN_EDGES)
    # The last hours are nearly equal, so the ridge would erase their slope unless it were a large feature of its own.
    spans[:, 1:3] = -np.diff(spans[:, :3])
    spans[:, :3] *= 3
    return spans


def _weights(origins: NDArray[np.intp], misses: Values) -> Values:
    """Old examples count for less, and so do wild days, as they would in a fit of absolute errors."""
    wildness = np.sqrt(np.mean(misses[:, :DAY] ** 2, axis=1)) + TINY
    recency = 0.5 ** ((origins[0] - origins) / _HALF_LIFE_HOURS)
    weights: Values = recency / np.maximum(wildness / np.median(wildness), 0.3)
    return weights


def _ridge(features: Values, misses: Values, weights: Values) -> Values:
    """Fit every hour ahead with one solve, on all rows but the first, and predict the first."""
    examples = features[1:]
    weighted = examples.T * weights[1:]
    penalty = _RIDGE * np.average(np.mean(features**2, axis=1), weights=weights) + TINY
    gram = weighted @ examples + penalty * np.eye(features.shape[1])
    correction: Values = np.linalg.solve(gram, features[0]) @ weighted @ misses[1:]
    return correction
