"""What each hour of the week adds to the usual day.

Weather hides a weekend for months, but weekends look alike in most grids. So a zone starts from the common weekend,
and its own history then corrects the depth, the timing and at last the shape.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lowtide_decision_engine.forecasting.seasons import DAY, TINY, WEEK, Values, seasonal_mean

_MEMORY_DAYS = 7
_MEMORY_HOURS = 26 * WEEK
_MOST_PERSISTENCE = 0.96
_USUAL_DEPTHS, _DEPTH_DOUBT = np.array([-0.45, -0.3]), 0.3
"""Of the weekend's two parts, in units of the zone's usual departure from its daily shape."""
_HOURS_PER_EXAMPLE = 2
"""Neighbouring hours partly repeat each other's evidence."""
_UTC_OFFSETS = np.arange(-10, 13)
_ODD_TIMING = 0.01
"""The odds of a weekend that no time zone puts on Saturday and Sunday."""
_FEWEST_WEEKS = 2.8
"""Three, of which the older count for a little less."""
_HOURS = np.arange(WEEK)


def _less_usual_day(week: Values) -> Values:
    days = week.reshape(-1, DAY)
    rest: Values = (days - days.mean(axis=0)).ravel()
    return rest


def _common_weekend() -> Values:
    """By local hour from Monday 00:00: a lull from Friday night to Monday morning, and a further one by day."""
    lull = np.interp(_HOURS, (0, 5, 10, 116, 122, 128, 144, 152, 167), (0.45, 0.25, 0, 0, 0.3, 0.7, 0.8, 1, 0.55))
    daylight = np.maximum(np.cos(2 * np.pi * (_HOURS - 12.5) / DAY), 0)
    by_day = daylight * np.repeat([0, 0, 0, 0, 0, 0.7, 1], DAY)
    return np.array([_less_usual_day(lull), _less_usual_day(by_day)])


_WEEKEND = _common_weekend()
_HOUR_LATER = np.exp(-2j * np.pi * np.fft.rfftfreq(WEEK))


def weekly_pattern(logs: Values, known: NDArray[np.bool_], first_hour: int | None) -> Values:
    """The pattern of more than a day of hourly logarithms, as a week that begins with them.

    `first_hour` is the hour of the week in UTC at which they begin, if that is known.
    """
    surprise = logs[DAY:] - seasonal_mean(logs, DAY, _MEMORY_DAYS)[:-DAY]
    weights = known[DAY:] * np.exp((np.arange(len(surprise)) - len(surprise)) / _MEMORY_HOURS)
    before, total = np.append(surprise[0], surprise[:-1]), weights.sum()
    lasting: float = max(0, weights @ (surprise * before) / total) + TINY
    persistence = min(lasting / (weights @ surprise**2 / total + TINY), _MOST_PERSISTENCE)

    # Weather lasts for days, so it is in the changes from hour to hour that a pattern stands out.
    changes, hours = surprise - persistence * before, np.arange(DAY, len(logs)) % WEEK
    counts, sums = np.bincount(hours, weights, WEEK), np.bincount(hours, weights * changes, WEEK)
    squares = weights @ changes**2
    spread, trust = math.sqrt(lasting), lasting / (_HOURS_PER_EXAMPLE * squares / total + TINY)
    weekend = spread * _weekend(trust * sums / spread, trust * counts, persistence, first_hour)
    if (weeks_seen := total / np.count_nonzero(counts)) < _FEWEST_WEEKS:
        return weekend

    # What is left is believed as far as it is larger than chance would make it.
    means = sums / (counts + TINY)
    rest = _less_usual_day(np.where(counts > 0, means - _changes(weekend, persistence), 0))
    by_chance = (squares - sums @ means) / (weeks_seen - 1)
    share: float = np.clip(1 - by_chance / (counts @ rest**2 + TINY), 0, 1) ** 2
    return weekend + share * _from_changes(rest, persistence)


def _weekend(sums: Values, counts: Values, persistence: float, first_hour: int | None) -> Values:
    """A Bayesian fit of the two depths at every timing, averaged by how likely each timing is.

    A timing is the local hour of the week at which the history begins. Fourier transforms try them all at once.
    """
    parts, prior = _changes(_WEEKEND, persistence), 1 / _DEPTH_DOUBT**2
    evidence = _at_each_timing(parts, sums) + prior * _USUAL_DEPTHS[:, None]
    first, both, second = _at_each_timing(parts[[0, 0, 1]] * parts[[0, 1, 1]], counts)
    first, second = first + prior, second + prior
    determinant = first * second - both**2
    depths = (np.array([second, first]) * evidence - both * evidence[::-1]) / determinant
    log_odds = (np.sum(depths * evidence, axis=0) - np.log(determinant)) / 2
    if first_hour is not None:
        log_odds[(first_hour + _UTC_OFFSETS) % WEEK] -= np.log(_ODD_TIMING)
    odds = np.exp(log_odds - log_odds.max())
    weekend: Values = _at_each_timing(_WEEKEND, depths * odds / odds.sum()).sum(axis=0)
    return weekend


def _at_each_timing(weeks: Values, weights: Values) -> Values:
    """Each week's weighted sum, were it to begin 0, 1, 2 and more hours on."""
    return np.fft.irfft(np.fft.rfft(weeks) * np.fft.rfft(weights).conj())


def _changes(week: Values, persistence: float) -> Values:
    """Each hour, less what persists of the one before."""
    return week - persistence * week[..., _HOURS - 1]


def _from_changes(changes: Values, persistence: float) -> Values:
    """The week whose `_changes` these are."""
    return np.fft.irfft(np.fft.rfft(changes) / (1 - persistence * _HOUR_LATER))
