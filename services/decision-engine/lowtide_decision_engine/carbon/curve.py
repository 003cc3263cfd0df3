"""A zone's intensity at every instant, past or future, known or not."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lowtide.carbon import UNKNOWN_INTENSITY, Series

Floats = NDArray[np.float64]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NO_SOURCE = "none"
FIXED = "fixed"


@dataclass(frozen=True, eq=False)
class Curve:
    """Each value, in g/kWh, holds for one step. NaN is unknown, and so is all time outside, unless they repeat."""

    source: str
    start: datetime
    step: timedelta
    values: Floats
    repeats: bool = False
    synthetic: bool = False
    updated_at: datetime | None = None

    @classmethod
    def fixed(cls, intensity: float) -> "Curve":
        return cls(FIXED, EPOCH, timedelta(hours=1), np.array([float(intensity)]), repeats=True)

    @classmethod
    def unknown(cls) -> "Curve":
        return cls(NO_SOURCE, EPOCH, timedelta(hours=1), np.array([np.nan]))

    @cached_property
    def fill(self) -> float:
        """What unknown time is taken to emit: never less than any time that is known."""
        return float(np.nanmax(self.values, initial=0)) or UNKNOWN_INTENSITY

    def means(self, origin: datetime, edges_seconds: Floats) -> Floats:
        """The mean between each pair of neighbouring edges, which count from `origin` and rise."""
        first, offset = divmod(origin - self.start, self.step)
        edges = (edges_seconds + offset.total_seconds()) / self.step.total_seconds()
        if self.repeats:
            values = self.values
            laps, rest = np.divmod(edges + first % len(values), len(values))
            sums = laps * values.sum() + _sum_until(values, rest)
        else:
            # Summing only the steps asked for keeps the floats small, and so the means exact.
            skipped = min(max(first, 0), len(self.values) - 1)
            edges_within = edges + (first - skipped)
            values = np.nan_to_num(self.values[skipped : skipped + max(1, math.ceil(edges_within[-1]))], nan=self.fill)
            inside = np.clip(edges_within, 0, len(values))
            outside = edges - edges[0] - (inside - inside[0])
            sums = _sum_until(values, inside) + outside * self.fill
        means: Floats = np.diff(sums) / np.diff(edges)
        return means.round(6)

    def mean(self, start: datetime, length: timedelta) -> float:
        return float(self.means(start, np.array([0, max(length.total_seconds(), 1e-3)]))[0])

    def unknown_share(self, start: datetime, end: datetime) -> float:
        """How much of the steps that this time touches is filled in, from 0 to 1."""
        if self.repeats:
            return 0
        first, stop = self._steps(start, end)
        known = np.count_nonzero(~np.isnan(self.values[max(first, 0) : max(stop, 0)]))
        return 1 - int(known) / (stop - first)

    def series(self, zone: str, start: datetime, end: datetime, *, now: datetime, most_values: int) -> Series:
        """The steps that cover this time, merged into longer ones if there are more than `most_values`."""
        first, stop = self._steps(start, end)
        merged = math.ceil((stop - first) / most_values)
        origin, step_seconds = self.start + first * self.step, merged * self.step.total_seconds()
        count = math.ceil((stop - first) / merged)
        unknown = self.unknown_share(start, end)
        past = self.start + (stop - 1) * self.step <= now
        return Series(
            zone=zone,
            start=origin,
            step_seconds=step_seconds,
            values=tuple(self.means(origin, np.arange(count + 1.0) * step_seconds).tolist()),
            basis="actual" if past and not unknown else "forecast",
            source=self.source,
            synthetic=self.synthetic,
            note=self._note(zone, unknown),
        )

    def _steps(self, start: datetime, end: datetime) -> tuple[int, int]:
        first = (start - self.start) // self.step
        return first, max(first + 1, -((self.start - end) // self.step))

    def _note(self, zone: str, unknown: float) -> str:
        if self.source == NO_SOURCE:
            return f"No source covers {zone}, so it is taken as {self.fill:g} g/kWh"
        if unknown:
            return f"{math.ceil(unknown * 100)}% of this time is unknown, and filled in with {self.fill:g} g/kWh"
        return "A synthetic grid, for demonstration only" if self.synthetic else ""


def _sum_until(values: Floats, positions: Floats) -> Floats:
    steps = np.minimum(positions, len(values) - 1).astype(np.intp)
    sums: Floats = (values.cumsum() - values)[steps] + values[steps] * (positions - steps)
    return sums
