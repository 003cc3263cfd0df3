"""A zone's intensity at even steps, and how the parts from several files become one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from lowtide.carbon import Kind
from lowtide.durations import format_duration
from lowtide.errors import Refusal
from lowtide.figures import stamp
from lowtide.files.text import unreadable

MOST_UNKNOWN_CELLS = 20_000_000
_MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True, eq=False)
class ZoneHistory:
    zone: str
    start: datetime
    step: timedelta
    values: NDArray[np.float64]
    """NaN is unknown: a missing row, a cell that is empty or null, or a negative intensity."""
    is_forecast: NDArray[np.bool_]
    """Where the file has a forecast and no actual value."""
    kind: Kind
    source: str
    """The name of the file, or of each of the files."""
    notes: tuple[str, ...] = ()
    unit: str = "g/kWh"
    currencies: frozenset[str] = frozenset()
    """Those that a file of prices names."""

    @property
    def end(self) -> datetime:
        return self.start + self.step * len(self.values)


def merge(parts: Sequence[ZoneHistory], most_unknown: int) -> ZoneHistory:
    """An actual value replaces a forecast. Two of the same sort must agree. The finest step is kept."""
    if len(parts) == 1:
        return parts[0]
    step = _MICROSECOND * math.gcd(*(part.step // _MICROSECOND for part in parts))
    first, last = min(parts, key=lambda part: part.start), max(parts, key=lambda part: part.end)
    count = (last.end - first.start) // step
    if count - sum(len(part.values) for part in parts) > most_unknown:
        raise _refusal(first, last, f"lie too far apart for steps of {format_duration(step)}", "Check the years")
    parts = [_in_steps_of(step, part) for part in parts]
    for one, other in combinations(parts, 2):
        _check_pair(one, other)
    values, is_forecast = np.full(count, np.nan), np.zeros(count, dtype=bool)
    for part in parts:
        offset = (part.start - first.start) // step
        span = slice(offset, offset + len(part.values))
        better = ~np.isnan(part.values) & (np.isnan(values[span]) | is_forecast[span])
        values[span][better], is_forecast[span][better] = part.values[better], part.is_forecast[better]
    notes = [f"{part.source}: {note}" for part in parts for note in part.notes]
    if len(kinds := {part.kind for part in parts}) > 1:
        notes.append("Only some of the files say what kind of intensity they hold")
    # They agree wherever they say. Dropping that would let marginal values pass for average ones.
    kind = Kind(**{name: said for each in kinds for name, said in each if said})
    source = ", ".join(dict.fromkeys(part.source for part in parts))
    stated = tuple(notes), first.unit, frozenset(name for part in parts for name in part.currencies)
    return ZoneHistory(parts[0].zone, first.start, step, values, is_forecast, kind, source, *stated)


def _in_steps_of(step: timedelta, part: ZoneHistory) -> ZoneHistory:
    times = part.step // step
    return replace(part, step=step, values=part.values.repeat(times), is_forecast=part.is_forecast.repeat(times))


def _check_pair(one: ZoneHistory, other: ZoneHistory) -> None:
    for ours, theirs in ((one.kind.signal, other.kind.signal), (one.kind.scope, other.kind.scope)):
        if ours and theirs and ours != theirs:
            raise _refusal(one, other, f"hold different kinds of intensity, {ours} and {theirs}")
    if (one.start - other.start) % one.step:
        raise _refusal(one, other, f"are out of step: they begin at {stamp(one.start)} and {stamp(other.start)}")
    start, end = max(one.start, other.start), min(one.end, other.end)
    if start >= end:
        return
    a, b = (slice((start - part.start) // part.step, (end - part.start) // part.step) for part in (one, other))
    differs = (np.abs(one.values[a] - other.values[b]) > 1e-6) & (one.is_forecast[a] == other.is_forecast[b])
    if differs.any():
        index = int(differs.argmax())
        values = f"{one.values[a][index]:g} and {other.values[b][index]:g} {one.unit}"
        raise _refusal(one, other, f"disagree at {stamp(start + one.step * index)}, with {values}")


def _refusal(one: ZoneHistory, other: ZoneHistory, problem: str, suggestion: str = "Leave one of them out") -> Refusal:
    return unreadable("", f"zone {one.zone}", f"{one.source} and {other.source} {problem}", suggestion)
