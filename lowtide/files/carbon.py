"""The Carbon CSV: `datetime`, then one column of g/kWh for each zone."""

import csv
import math
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from lowtide.durations import format_duration
from lowtide.errors import Fault, Refusal
from lowtide.values import LARGEST_AMOUNT

MOST_UNKNOWN_CELLS = 20_000_000
_UNKNOWN = {"", "null"}


@dataclass(frozen=True)
class CarbonTable:
    """Evenly spaced values. NaN is unknown: a missing row, or a cell that is empty, null or negative."""

    start: datetime
    step: timedelta
    zones: Mapping[str, Sequence[float]]

    @property
    def end(self) -> datetime:
        return self.start + self.step * len(next(iter(self.zones.values())))


class _Row(NamedTuple):
    line: int
    time: datetime
    values: Sequence[float]


def read_carbon(path: Path) -> CarbonTable:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return _table(file)
    except OSError as error:
        refusal = _refusal("", f"cannot be read: {error.strerror}", "Check the path")
    except (UnicodeDecodeError, csv.Error):
        refusal = _refusal("", "is not a CSV file in UTF-8", "Save it as one")
    except Refusal as error:
        refusal = error
    raise Refusal(*refusal.faults, source=str(path))


def _table(lines: Iterable[str]) -> CarbonTable:
    reader = csv.reader(lines)
    zones = _zones(next(reader, []))
    rows = [_row(reader.line_num, cells, zones) for cells in reader if cells]
    step = _step(rows)
    start = rows[0].time
    count = (rows[-1].time - start) // step + 1
    if (count - len(rows)) * len(zones) > MOST_UNKNOWN_CELLS:
        message = f"has only {len(rows):,} rows for {count:,} steps of {format_duration(step)}"
        raise _refusal("", message, "Check the first and last times, and space the rows evenly")
    columns = [array("d", [math.nan]) * count for _ in zones]
    for row in rows:
        index, rest = divmod(row.time - start, step)
        if rest:
            message = f"is not a whole number of steps of {format_duration(step)} after the first row"
            raise _refusal(f"line {row.line}", message, "Space the rows evenly")
        for column, value in zip(columns, row.values, strict=True):
            column[index] = value
    return CarbonTable(start, step, dict(zip(zones, columns, strict=True)))


def _zones(header: list[str]) -> list[str]:
    first, *zones = [name.strip() for name in header] or [""]
    if first.lower() != "datetime" or not zones:
        raise _refusal("line 1", "must be `datetime` and then the zones", "Write a header such as datetime,GB,DE")
    seen = set()
    for number, zone in enumerate(zones, start=2):
        if not zone or zone.upper() in seen:
            message = f"repeats the zone {zone!r}" if zone else "has no name"
            raise _refusal(f"line 1, column {number}", message, "Give each column a zone of its own")
        seen.add(zone.upper())
    return zones


def _row(line: int, cells: list[str], zones: list[str]) -> _Row:
    if len(cells) != len(zones) + 1:
        message = f"has {len(cells)} cells, but the header has {len(zones) + 1}"
        raise _refusal(f"line {line}", message, "Give one for each column; an empty one means unknown")
    values = array("d", (_intensity(cell, line, zone) for zone, cell in zip(zones, cells[1:], strict=True)))
    return _Row(line, _time(cells[0], line), values)


def _time(cell: str, line: int) -> datetime:
    place, mend = f"line {line}, column datetime", "Write it as in 2030-01-31T18:00:00Z"
    try:
        time = datetime.fromisoformat(cell.strip())
    except ValueError:
        raise _refusal(place, f"{cell[:40]!r} is not a time", mend) from None
    if time.tzinfo is None:
        raise _refusal(place, f"{cell!r} has no time zone", mend)
    if not 1970 <= time.year < 3000:
        raise _refusal(place, f"{cell!r} is not between the years 1970 and 2999", mend)
    return time.astimezone(UTC)


def _intensity(cell: str, line: int, zone: str) -> float:
    try:
        value = math.nan if cell.strip().lower() in _UNKNOWN else float(cell)
    except ValueError:
        value = math.inf
    if value > LARGEST_AMOUNT:
        mend = "Write a number of g/kWh such as 212.5, or leave the cell empty"
        raise _refusal(f"line {line}, column {zone}", f"{cell[:40]!r} is not an intensity", mend)
    return value if value >= 0 else math.nan


def _step(rows: list[_Row]) -> timedelta:
    if len(rows) < 2:
        raise _refusal("", "has too few rows to tell how long a value holds", "Give at least two")
    for before, row in pairwise(rows):
        if row.time - before.time < timedelta(seconds=1):
            message = f"is not at least a second after line {before.line}"
            raise _refusal(f"line {row.line}", message, "Sort the rows by time, and remove repeats")
    return min(row.time - before.time for before, row in pairwise(rows))


def _refusal(place: str, message: str, mend: str) -> Refusal:
    return Refusal(Fault(rule="readable", field=place, message=message, suggestion=mend))
