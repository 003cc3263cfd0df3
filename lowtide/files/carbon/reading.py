"""From carbon files to one history for each zone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lowtide.files.carbon.grid import Grid, Integers, find_grid
from lowtide.files.carbon.history import MOST_UNKNOWN_CELLS, ZoneHistory, merge
from lowtide.files.carbon.shapes import TIME_NAMES, Measure, shape_of
from lowtide.files.carbon.units import grams_per_kwh
from lowtide.files.tables import Column, Table, TableOptions, read_table
from lowtide.files.tables.columns import SEPARATOR
from lowtide.files.tables.table import NO_OPTIONS
from lowtide.files.text import unreadable
from lowtide.values import LARGEST_AMOUNT

Floats = NDArray[np.float64]


def read_carbon(paths: Sequence[Path], options: TableOptions = NO_OPTIONS) -> dict[str, ZoneHistory]:
    """Keyed by zone as it is first spelled: `gb` and `GB` are one zone."""
    parts = defaultdict[str, list[ZoneHistory]](list)
    for path in paths:
        for history in _histories(read_table(path, options, header_has=TIME_NAMES), path.name):
            parts[history.zone.upper()].append(history)
    return {each[0].zone: merge(each, MOST_UNKNOWN_CELLS // len(parts)) for each in parts.values()}


def _histories(table: Table, file_name: str) -> Iterator[ZoneHistory]:
    if not len(table):
        raise unreadable(table.source, "", "has a header but no rows", "Check that the export or download finished")
    time = _time_column(table)
    shape = shape_of(table, time, file_name)
    zone_column = shape.measures[0].zone
    labels = table.text(zone_column, required=True) if isinstance(zone_column, Column) else [""] * len(table)
    micros = table.times(time, required=True, series=labels).view(np.int64)
    groups = _rows_by_zone(labels)
    if len(groups) > 1 and len(groups) == len(table):
        message = "has one row for each zone, as a yearly summary does, and is no time series"
        raise unreadable(table.source, "", message, "Download the hourly file of each zone instead")
    step, most_missing = _stated_step(table, micros, labels), MOST_UNKNOWN_CELLS // len(groups) // len(shape.measures)
    grids = {label: find_grid(time, rows, micros[rows], step, most_missing) for label, rows in groups.items()}
    option = table.options.name("timezone")
    for measure in shape.measures:
        columns = [(column, _intensities(table, column, measure)) for column in (measure.actual, measure.forecast)]
        for label, grid in grids.items():
            actual, forecast = (_on_grid(column, values, groups[label], grid, option) for column, values in columns)
            is_forecast = np.isnan(actual) & ~np.isnan(forecast)
            yield ZoneHistory(
                zone=measure.zone if isinstance(measure.zone, str) else label,
                start=grid.start - shape.stamped_late_by,
                step=grid.step,
                values=np.where(is_forecast, forecast, actual),
                is_forecast=is_forecast,
                kind=shape.kind,
                source=file_name,
                notes=(*table.notes, *shape.notes, *grid.notes),
            )


def _time_column(table: Table) -> Column:
    """A date and a time of day in columns of their own are read as one."""
    date, clock = table.find("date"), table.find("time")
    if not date or not clock or table.find("datetime", "timestamp"):
        return table.require(*TIME_NAMES)
    joined = SEPARATOR.join(map(" ".join, zip(table.text(date), table.text(clock), strict=True)))
    return Column(table.source, f"{date.name} and {clock.name}", date.number, table.lines, joined)


def _rows_by_zone(labels: Sequence[str]) -> dict[str, Integers]:
    spellings: dict[str, str] = {}
    zone_of = {label: spellings.setdefault(label.upper(), label) for label in dict.fromkeys(labels)}
    if len(spellings) == 1:
        return {labels[0]: np.arange(len(labels))}
    rows = defaultdict[str, list[int]](list)
    for row, label in enumerate(labels):
        rows[zone_of[label]].append(row)
    return {zone: np.array(each) for zone, each in rows.items()}


def _stated_step(table: Table, micros: Integers, labels: Sequence[str]) -> int | None:
    if not table.find("from") or not (to := table.find("to")):
        return None
    lengths = table.times(to, series=labels).view(np.int64) - micros
    return int(lengths[0]) if (lengths == lengths[0]).all() else None


def _intensities(table: Table, column: Column | None, measure: Measure) -> Floats:
    if not column:
        return np.empty(0)
    values = table.numbers(column) * grams_per_kwh(table, column, measure.usual_unit)
    if (huge := values > LARGEST_AMOUNT).any():
        raise column.refuse(int(huge.argmax()), "is too large for an intensity", "Give g/kWh, or leave the cell empty")
    return np.where(values >= 0, values, np.nan)


def _on_grid(column: Column | None, values: Floats, rows: Integers, grid: Grid, timezone_option: str) -> Floats:
    """A row may be repeated, but not contradicted."""
    placed = np.full(grid.count, np.nan)
    if not column:
        return placed
    known = ~np.isnan(values[rows])
    rows, slots = rows[known], grid.slots[known]
    placed[slots] = values[rows]
    if (differs := placed[slots] != values[rows]).any():
        row, slot = int(rows[differs.argmax()]), slots[differs.argmax()]
        other = rows[(slots == slot) & (values[rows] != values[row])][0]
        problem = f"is contradicted by line {column.lines[other]}, which has the same time"
        raise column.refuse(row, problem, f"Remove one of them or, if the times are local, use {timezone_option}")
    return placed
