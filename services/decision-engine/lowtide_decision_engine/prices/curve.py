"""A zone's price of electricity over time. Unlike carbon, an unknown price is never filled in."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from lowtide.prices import PriceSeries
from lowtide_decision_engine.carbon.curve import Floats

_EDGE = 1e-6
"""A run that reaches no further than this share into a step does not touch it."""


@dataclass(frozen=True, eq=False)
class PriceCurve:
    """Each value, per MWh, holds for one step. NaN is unknown, and so is all time outside."""

    start: datetime
    step: timedelta
    values: Floats

    @classmethod
    def of(cls, series: PriceSeries) -> "PriceCurve":
        return cls(series.start, timedelta(seconds=series.step_seconds), np.array(series.values, float))

    def series(self, start: datetime, end: datetime) -> PriceSeries:
        """The steps that this time touches, or one unknown step if there is none."""
        first, stop = max(0, (start - self.start) // self.step), max(0, -((self.start - end) // self.step))
        values = tuple(None if math.isnan(each) else each for each in self.values[first:stop].tolist())
        begins = self.start + first * self.step if values else start
        return PriceSeries(start=begins, step_seconds=self.step.total_seconds(), values=values or (None,))

    def means(self, unix_starts: Floats, seconds: float) -> Floats:
        """The mean over a run of this length from each start. NaN where any of it is unknown."""
        step, count = self.step.total_seconds(), len(self.values)
        begins = (unix_starts - self.start.timestamp()) / step
        ends = begins + seconds / step
        firsts = np.floor(begins + _EDGE)
        stops = np.maximum(firsts + 1, np.ceil(ends - _EDGE))
        first, last = (each.clip(0, count - 1).astype(np.intp) for each in (firsts, stops - 1))
        values, sums, known = self._sums
        total = sums[last] - sums[first] + values[last] * (ends - last) - values[first] * (begins - first)
        means = np.where(first == last, values[first], total / max(seconds / step, _EDGE))
        is_known = (firsts >= 0) & (stops <= count) & (known[last + 1] - known[first] == stops - firsts)
        return np.where(is_known, means, np.nan)

    def mean(self, start: datetime, end: datetime) -> float | None:
        found = self.means(np.array([start.timestamp()]), (end - start).total_seconds()).item()
        return None if math.isnan(found) else round(found, 9)

    @cached_property
    def _sums(self) -> tuple[Floats, Floats, Floats]:
        """The values with 0 for unknown ones, their sum before each step, and how many before it are known."""
        values = np.nan_to_num(self.values)
        return values, values.cumsum() - values, np.append(0.0, np.cumsum(~np.isnan(self.values)))
