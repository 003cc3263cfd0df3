"""From carbon files to one history for each zone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lowtide.files.carbon.currencies import check_one_currency, currencies_of
from lowtide.files.carbon.grid import Grid, find_grid
from lowtide.files.carbon.history import MOST_UNKNOWN_CELLS, ZoneHistory, merge
from lowtide.files.carbon.prices import prices_per_mwh
from lowtide.files.carbon.shapes import TIME_NAMES, shape_of, shape_of_prices
from lowtide.files.carbon.steps import Integers
from lowtide.files.carbon.units import StatedUnits, Unit
from lowtide.files.tables import Column, Table, TableOptions, read_table
from lowtide.files.tables.columns import SEPARATOR
from lowtide.files.tables.table import NO_OPTIONS
from lowtide.files.text import unreadable
from lowtide.values import LARGEST_AMOUNT

Floats = NDArray[np.float64]

_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?", re.IGNORECASE)
_DAY = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}")
_DAY_AND_CLOCK = re.compile(rf"{_DAY.pattern}[T ]\d\d?:\d\d.*")
_LATER = re.compile(r"(?<![a-z])(to|end|until|fin|bis)(?![a-z])|updated|created|published", re.IGNORECASE)


def read_carbon(paths: Sequence[Path], options: TableOptions = NO_OPTIONS) -> dict[str, ZoneHistory]:
    """Keyed by zone as it is first spelled: `gb` and `GB` are one zone."""
    return _read(paths, options, of_prices=False)


def read_prices(paths: Sequence[Path], options: TableOptions = NO_OPTIONS) -> dict[str, ZoneHistory]:
    """The same for electricity prices per MWh, of which negative ones are real."""
    return _read(paths, options, of_prices=True)


def _read(paths: Sequence[Path], options: TableOptions, *, of_prices: bool) -> dict[str, ZoneHistory]:
    parts = defaultdict[str, list[ZoneHistory]](list)
    for path in paths:
        for history in _histories(read_table(path, options, header_has=TIME_NAMES), path.name, of_prices=of_prices):
            parts[history.zone.upper()].append(history)
    check_one_currency(history for each in parts.values() for history in each)
    return {each[0].zone: merge(each, MOST_UNKNOWN_CELLS // len(parts)) for each in parts.values()}


def _histories(table: Table, file_name: str, *, of_prices: bool) -> Iterator[ZoneHistory]:
    if not len(table):
        raise unreadable(table.source, "", "has a header but no rows", "Check that the export or download finished")
    time = _time_column(table)
    shape = shape_of_prices(table, time) if of_prices else shape_of(table, time, file_name)
    zone_column = shape.measures[0].zone
    labels = table.text(zone_column, required=True) if isinstance(zone_column, Column) else [""] * len(table)
    micros = table.times(time, required=True, series=labels, timezone=shape.timezone).view(np.int64)
    groups = _rows_by_zone(labels)
    if len(groups) > 1 and len(groups) == len(table):
        message = "has one row for each zone, as a yearly summary does, and is no time series"
        raise unreadable(table.source, "", message, "Download the hourly file of each zone instead")
    if _DAY.fullmatch(_first(time)) and any(len(rows) > 2 * len(np.unique(micros[rows])) for rows in groups.values()):
        message = f"has only days in `{time.name[:60]}`, and several rows for each"
        raise table.refuse_header(message, "Add a column `time` with the time of day at which each row begins")
    if shape.has_spare_rows and (column := shape.measures[0].actual):
        known = ~np.isnan(table.numbers(column))
        groups = {label: rows[known[rows]] if known[rows].any() else rows for label, rows in groups.items()}
    lengths = _stated_lengths(table, micros, labels)
    most_missing = MOST_UNKNOWN_CELLS // len(groups) // len(shape.measures)
    grids = {
        label: find_grid(time, rows, micros[rows], None if lengths is None else lengths[rows], most_missing)
        for label, rows in groups.items()
    }
    suggestion = f"Remove one of them or, if the times are local, use {table.options.name('timezone')}"
    units = StatedUnits(table, file_name)
    priced = (column for each in shape.measures for column in (each.actual, each.forecast))
    currencies = currencies_of(table, priced, file_name) if of_prices else frozenset()
    for measure in shape.measures:
        conversions = list[str]()
        columns = [
            (column, prices_per_mwh(table, column, file_name, (measure.actual, measure.forecast)))
            if of_prices
            else (column, _intensities(table, column, units, measure.usual_unit, conversions))
            for column in (measure.actual, measure.forecast)
        ]
        for label, grid in grids.items():
            actual, forecast = (_on_grid(column, values, grid, suggestion) for column, values in columns)
            is_forecast = np.isnan(actual) & ~np.isnan(forecast)
            yield ZoneHistory(
                zone=measure.zone if isinstance(measure.zone, str) else label,
                start=grid.start - shape.stamped_late_by,
                step=grid.step,
                values=np.where(is_forecast, forecast, actual),
                is_forecast=is_forecast,
                kind=shape.kind,
                source=file_name,
                notes=(*table.notes, *shape.notes, *dict.fromkeys(conversions), *grid.notes),
                unit="per MWh" if of_prices else "g/kWh",
                currencies=currencies,
            )


def _time_column(table: Table) -> Column:
    """Where the date has no time of day, a column that has both is read instead, or else one with the time is added."""
    date, clock = table.find("date"), table.find("time")
    if not date or not clock or table.find("datetime", "timestamp") or _DAY_AND_CLOCK.fullmatch(_first(clock)):
        if not _DAY.fullmatch(_first(date := table.require(*TIME_NAMES))):
            return date
        others = [column for column in table.columns if not _LATER.search(column.name)]
        if whole := next((column for column in others if _is_on_days(column, date)), None):
            return whole
        if not (clock := next((column for column in others if _CLOCK.fullmatch(_first(column))), None)):
            return date
    joined = SEPARATOR.join(map(" ".join, zip(table.text(date), table.text(clock), strict=True)))
    return Column(table.source, f"{date.name} and {clock.name}", date.number, table.lines, joined)


def _first(column: Column) -> str:
    return column.joined[:100].partition(SEPARATOR)[0].strip()


def _is_on_days(column: Column, date: Column) -> bool:
    """Whether it holds whole times that fall on the date column's days, as the time of an export does not."""
    if not _DAY_AND_CLOCK.fullmatch(_first(column)):
        return False
    return all(cell.strip().startswith(day.strip()) for cell, day in zip(column.cells(), date.cells(), strict=True))


def _rows_by_zone(labels: Sequence[str]) -> dict[str, Integers]:
    spellings: dict[str, str] = {}
    zone_of = {label: spellings.setdefault(label.upper(), label) for label in dict.fromkeys(labels)}
    if len(spellings) == 1:
        return {labels[0]: np.arange(len(labels))}
    rows = defaultdict[str, list[int]](list)
    for row, label in enumerate(labels):
        rows[zone_of[label]].append(row)
    return {zone: np.array(each) for zone, each in rows.items()}


def _stated_lengths(table: Table, micros: Integers, labels: Sequence[str]) -> Integers | None:
    if not table.find("from") or not (to := table.find("to")):
        return None
    ends = table.times(to, series=labels)
    lengths = ends.view(np.int64) - micros
    return None if np.isnat(ends).any() or lengths.min() <= 0 or (lengths % lengths.min()).any() else lengths


def _intensities(table: Table, column: Column | None, units: StatedUnits, usual: Unit, notes: list[str]) -> Floats:
    if not column:
        return np.empty(0)
    factor, conversions = units.grams_per_kwh(column, usual)
    notes += conversions
    values = table.numbers(column) * factor
    if (huge := values > LARGEST_AMOUNT).any():
        raise column.refuse(int(huge.argmax()), "is too large for an intensity", "Give g/kWh, or leave the cell empty")
    return np.where(values >= 0, values, np.nan)


def _on_grid(column: Column | None, values: Floats, grid: Grid, suggestion: str) -> Floats:
    """A row may be repeated, but not contradicted."""
    placed = np.full(grid.count, np.nan)
    if not column:
        return placed
    known = ~np.isnan(values[grid.rows])
    rows, slots = grid.rows[known], grid.slots[known]
    placed[slots] = values[rows]
    if (differs := placed[slots] != values[rows]).any():
        row, slot = int(rows[differs.argmax()]), slots[differs.argmax()]
        other = rows[(slots == slot) & (values[rows] != values[row])][0]
        problem = f"is contradicted by line {column.lines[other]}, which has the same time"
        raise column.refuse(row, problem, suggestion)
    return placed
