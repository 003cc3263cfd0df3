"""What one source says, with our own forecast in its gaps and past its end, as far as that can be believed."""

import math
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from lowtide.carbon import Kind
from lowtide.durations import format_duration
from lowtide_decision_engine.carbon.curve import Curve, Floats, Origin
from lowtide_decision_engine.carbon.zeros import LONGEST_ZERO_RUN, false_zeros, long_zero_runs
from lowtide_decision_engine.forecasting import fill_gaps, forecast

LEAST_HISTORY = timedelta(hours=1)
ENOUGH_HISTORY = timedelta(days=1)
ENOUGH_VALUES = 24
LONGEST_REACH = timedelta(days=7)
MOST_FORECAST_STEPS = 100_000


@dataclass(frozen=True, eq=False)
class Figures:
    """Evenly spaced values in g/kWh, all from one source and of one kind. NaN is unknown."""

    source: str
    start: datetime
    step: timedelta
    values: Floats
    is_forecast: NDArray[np.bool_] | None = None
    """Which values the source itself calls a forecast."""
    kind: Kind = field(default_factory=Kind)
    updated_at: datetime | None = None
    notes: tuple[str, ...] = ()
    synthetic: bool = False
    signs_of_life: Floats | None = None
    """What the rest of the feed says of each step, for `false_zeros`."""

    def part(self, first: int, stop: int | None = None) -> "Figures":
        steps = slice(first, stop)
        return replace(
            self,
            start=self.start + first * self.step,
            values=self.values[steps],
            is_forecast=None if self.is_forecast is None else self.is_forecast[steps],
            signs_of_life=None if self.signs_of_life is None else self.signs_of_life[steps],
        )


def curve_from_past(figures: Figures, now: datetime, longest_zero_run: timedelta = LONGEST_ZERO_RUN) -> Curve:
    """The curve of someone who has seen only the steps that have begun by `now`, as a replay must."""
    begun = max(0, (now - figures.start) // figures.step + 1)
    return compose(figures.part(0, begun), longest_zero_run).as_of(now)


def compose(figures: Figures, longest_zero_run: timedelta = LONGEST_ZERO_RUN) -> Curve:
    """The curve of figures whose zeros nobody has judged yet."""
    return compose_without(figures, false_zeros(figures.values, figures.step, longest_zero_run, figures.signs_of_life))


def compose_without(figures: Figures, suspect: NDArray[np.bool_]) -> Curve:
    """The curve in which the `suspect` zeros are replaced, and all other values believed."""
    step = figures.step
    usable = np.flatnonzero((figures.values >= 0) & ~suspect)
    dropped = f"{format_duration(step * int(suspect.sum()))} of zeros in {figures.source} are taken as unknown"
    curve = Curve(
        figures.source,
        figures.start,
        step,
        np.array([np.nan]),
        updated_at=figures.updated_at,
        kind=figures.kind,
        synthetic=figures.synthetic,
        notes=(*figures.notes, dropped) if suspect.any() else figures.notes,
    )
    if not len(usable):
        return curve
    known = np.full(usable[-1] - usable[0] + 1, np.nan)
    known[usable - usable[0]] = figures.values[usable]
    reach = min(step * len(usable), LONGEST_REACH)
    start = figures.start + step * int(usable[0])
    values = _with_own_forecast(known, start, step, reach)
    origins = np.full(len(values), Origin.OWN_FORECAST, np.int8)
    is_forecast = False if figures.is_forecast is None else figures.is_forecast[usable]
    origins[usable - usable[0]] = np.where(is_forecast, Origin.FORECAST, Origin.ACTUAL)
    replaced = np.flatnonzero(suspect[usable[0] : usable[0] + len(values)])
    margin = 2 * max(reach, LEAST_HISTORY)
    believed = (start - margin, start + step * len(known) + margin)
    return replace(curve, start=start, values=values, origins=origins, replaced=replaced, believed=believed)


def _with_own_forecast(known: Floats, start: datetime, step: timedelta, reach: timedelta) -> Floats:
    """A guess holds for `reach` from a known value, and gives way to the dirtiest one over as long again."""
    if reach < LEAST_HISTORY or not (known > 0).any():
        return known
    ahead = min(math.ceil(2 * reach / step), MOST_FORECAST_STEPS)
    reaches_zero = bool(long_zero_runs(known, step, LONGEST_ZERO_RUN))
    filled = fill_gaps(known, step, zeros_are_real=reaches_zero) if np.isnan(known).any() else known
    guesses = np.concatenate([filled, forecast(known, step, ahead, start=start, zeros_are_real=reaches_zero)])
    guesses = np.maximum(guesses, 0 if reaches_zero else known[known > 0].min())
    values = np.concatenate([known, np.full(ahead, np.nan)])
    if reach < ENOUGH_HISTORY or np.count_nonzero(~np.isnan(known)) < ENOUGH_VALUES:
        # So little shows no daily shape, so a guess must not give a job a reason to wait for it.
        guesses = np.maximum(guesses, _last_known(values))
    trust = min(1, reach / ENOUGH_HISTORY) * np.clip(2 - _steps_from_known(values) * (step / reach), 0, 1)
    leaning = trust * guesses + (1 - trust) * np.nanmax(known)
    return np.where(np.isnan(values) & (trust > 0), leaning.round(3), values)


def _last_known(values: Floats) -> Floats:
    return values[np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))]


def _steps_from_known(values: Floats) -> Floats:
    places, is_known = np.arange(len(values), dtype=np.float64), ~np.isnan(values)
    before = np.maximum.accumulate(np.where(is_known, places, -np.inf))
    after = np.minimum.accumulate(np.where(is_known, places, np.inf)[::-1])[::-1]
    distances: Floats = np.minimum(places - before, after - places)
    return distances
