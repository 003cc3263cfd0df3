"""Between a history of any step and the hourly logarithms that the model works on."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np

from lowtide_decision_engine.forecasting.gaps import bridge, usual_around
from lowtide_decision_engine.forecasting.glitches import without_glitches
from lowtide_decision_engine.forecasting.model import predict
from lowtide_decision_engine.forecasting.seasons import DAY, WEEK, Values

LOOK_BACK = timedelta(days=365)
_HOUR = timedelta(hours=1)
_A_MONDAY = datetime(2001, 1, 1, tzinfo=UTC)


def forecast(
    history: Values, step: timedelta, steps: int, *, start: datetime | None = None, zeros_are_real: bool = False
) -> Values:
    """The next `steps` values of an evenly spaced history, oldest first, with NaN for unknown.

    They stay between the lowest and the highest believable value of the last year that is known.
    Raises ValueError if no value is. A caller that has judged the zeros itself says that they are real.
    With `start`, the time of the first value, weekends are foreseen before the history has shown them.
    """
    if steps < 0:
        raise ValueError(f"cannot forecast {steps} steps")
    history = _checked(history, step)
    end = np.flatnonzero(~np.isnan(history))[-1] + 1
    skipped = max(0, end - math.ceil(LOOK_BACK / step))
    believed = without_glitches(history[skipped:end], zeros_are_real=zeros_are_real)
    first, last = np.flatnonzero(~np.isnan(believed))[[0, -1]]
    scale = _Scale.of(believed)
    logs = scale.to_logs(believed[first : last + 1])

    # Times are in hours after the last believed value, so an unknown end is simply more to forecast.
    step_hours = step / _HOUR
    silent_steps = len(history) - 1 - (skipped + last)
    times = (silent_steps + np.arange(1, steps + 1)) * step_hours
    hourly, lag_hours = _hourly(logs, step_hours)
    filled = _completed(hourly)
    known = np.pad(~np.isnan(hourly), (len(filled) - len(hourly), 0))
    first_middle = (skipped + last + 0.5) * step_hours - lag_hours - (len(filled) - 1)
    first_hour = math.floor((start - _A_MONDAY) / _HOUR + first_middle) % WEEK if start else None
    path = np.append(filled[-1], predict(filled, known, math.ceil(times.max(initial=0)) + 1, first_hour))
    path_times = np.arange(len(path)) - lag_hours

    # The latest value is fresher than the mean of its hour, so the forecast sets out from there.
    head_start = logs[-1] - np.interp(0, path_times, path)
    return scale.from_logs(np.interp(times, path_times, path) + head_start * np.exp(-times))


def fill_gaps(history: Values, step: timedelta, *, zeros_are_real: bool = False) -> Values:
    """The history with an estimate for each unknown value, never below the lowest believable one.

    Known values are returned as they are. Raises ValueError if there is none.
    """
    history = _checked(history, step)
    believed = without_glitches(history, zeros_are_real=zeros_are_real)
    scale = _Scale.of(believed)
    logs, step_hours = scale.to_logs(believed), step / _HOUR
    hourly, lag_hours = _hourly(logs, step_hours)
    times = np.arange(1 - len(logs), 1) * step_hours
    usual = np.interp(times, np.arange(1 - len(hourly), 1) - lag_hours, usual_around(hourly))
    return np.where(np.isnan(history), scale.from_logs(bridge(logs, usual, step_hours)), history)


@dataclass(frozen=True)
class _Scale:
    """Logarithms make errors relative. The offset keeps values near zero from outweighing all others."""

    offset: float
    lowest: float
    highest: float

    @classmethod
    def of(cls, values: Values) -> Self:
        return cls(0.05 * float(np.nanmean(values)) or 1.0, np.nanmin(values), np.nanmax(values))

    def to_logs(self, values: Values) -> Values:
        return np.log(values + self.offset)

    def from_logs(self, logs: Values) -> Values:
        return np.clip(np.exp(logs) - self.offset, self.lowest, self.highest)


def _checked(history: Values, step: timedelta) -> Values:
    if step <= timedelta(0):
        raise ValueError(f"the step must be longer than zero, not {step}")
    values = np.asarray(history, dtype=np.float64)
    known = np.isfinite(values) & (values >= 0)
    if not known.any():
        raise ValueError("the history holds no known value")
    return np.where(known, values, np.nan)


def _hourly(logs: Values, step_hours: float) -> tuple[Values, float]:
    """Each hour's mean, counting hours back from the last value, and how far the last hour's middle lags that value."""
    lag_hours = max(0.0, (1 - step_hours) / 2)
    hours_back = np.floor(np.arange(len(logs))[::-1] * step_hours - lag_hours + 0.5).astype(np.intp)
    known = ~np.isnan(logs)
    sums, counts = np.bincount(hours_back, np.where(known, logs, 0)), np.bincount(hours_back, known)
    return (sums / np.where(counts, counts, np.nan))[::-1], lag_hours


def _completed(hourly: Values) -> Values:
    """With no holes, and reaching back to this time yesterday. Before a short history lies its mean, not its trend."""
    if len(hourly) > DAY:
        return bridge(hourly, usual_around(hourly), step_hours=1) if np.isnan(hourly).any() else hourly
    padded = np.append(np.full(DAY + 1 - len(hourly), np.nan), hourly)
    return bridge(padded, np.full(DAY + 1, np.nanmean(hourly)), step_hours=1)
