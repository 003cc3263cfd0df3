"""The unit of a column of intensities, wherever the file states it. Tonnes read as grams would win every job."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lowtide.files.tables import Column, Table
from lowtide.files.tables.columns import BLANKS, SEPARATOR, key, plain, without_unit
from lowtide.files.text import unreadable

_POUND = 453.59237
_GRAMS = {"g": 1, "kg": 1e3, "kilog": 1e3, "lb": _POUND, "pound": _POUND, "t": 1e6, "metrict": 1e6, "mt": 1e6}
_KWH = {"kwh": 1, "mwh": 1e3, "gwh": 1e6, "mj": 1 / 3.6, "gj": 1e3 / 3.6}
_KWH |= {"kilowatthour": 1, "megawatthour": 1e3, "gigawatthour": 1e6}
_WORD_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z]{2})(?=[A-Z]))|(?<=co2e)|(?<=co2eq))"
_ENERGY = r"(?:[kmgt]?wh|[mg]j|(?:mm)?btu|(?:kilo|mega|giga)?watt[\W_]?hour)"
_UNIT = re.compile(
    rf"{_WORD_START}(?P<scale>(?:short|long|imperial|(?-i:US(?= ton))|thousand|million|milli|kilo|1[0,]+)[ _]?)??"
    rf"(?P<mass>{'|'.join(_GRAMS)})(?:ram(?:me)?s?|onnes?|ons?|s)?"
    r"(?:[\W_]|of|co2|carbon|dioxide|equivalents?|equiv|[eé]q?|emissions|emitted|ghg|per|par|pro){0,20}?"
    rf"(?P<energy>{_ENERGY})",
    re.IGNORECASE,
)
_PER_ENERGY = re.compile(rf"[kmg]wh|(?:/|per)[\W_\d]*{_ENERGY}(?![a-rt-z])|[(\[]{_ENERGY}[)\]]", re.IGNORECASE)
_MASS_ALONE = re.compile(r"[\W_](?:(?:kg|lbs?|tonnes?|tons)(?![a-z])|(?i:(?:kg|lbs?|t) ?co2))")
_LABEL = re.compile(r"(?:^|[#,;])\W*(?:\w+[ _])?(?:units?|unité|einheit|uom)\"?\s*[:=,;\t]\W*\w", re.IGNORECASE)
_FORMER = re.compile(r"\b(?:converted|original(?:ly)?|formerly|was|were|not)\b", re.IGNORECASE)
_UNIT_HEADING = re.compile(r"(.*?)(?:units?(?:ofmeasure(?:ment)?)?|unité|einheit|uom)")
_SUGGESTION = "Write it as in g/kWh, kg/kWh or lbs/MWh"


@dataclass(frozen=True)
class Unit:
    grams_per_kwh: float
    spelling: str


GRAMS_PER_KWH = Unit(1.0, "g/kWh")
POUNDS_PER_MWH = Unit(_POUND / 1e3, "lbs/MWh")


def bare_name(heading: str) -> str:
    """`GB (g/kWh)` and `GB_kg_per_kwh` are both `GB`."""
    name = without_unit(heading)
    return name[: found.start()].rstrip(" _-,:").removesuffix(" in") if (found := _UNIT.search(name)) else name


def has_unit_of_intensity(heading: str) -> bool:
    return bool(re.search(r"co2|(?<![a-z])(g|kg|lbs?)(/|_per_)[km]wh", plain(heading), re.IGNORECASE))


class StatedUnits:
    """Every place in which one file states a unit."""

    def __init__(self, table: Table, file_name: str) -> None:
        self._table = table
        self._in_file_name = next(_known(file_name), None)
        self._by_name = {
            bare_name(column.name): column for column in table.columns[1:] if not _heading_of_units(column)
        }
        self._unit_columns = _unit_columns(table)

    def grams_per_kwh(self, column: Column, usual: Unit) -> tuple[float | NDArray[np.float64], list[str]]:
        """What 1 stands for in each row, and a note of any conversion. Statements that disagree are refused."""
        stated, by_row = _in_heading(self._table, column), self._unit_column(column)
        stated = self._in_remarks(column, stated, usual, is_needed=not stated and not by_row)
        if by_row:
            cells = self._table.text(by_row)
            units = _in_cells(by_row, cells, column, stated, usual)
            return np.array([units[cell].grams_per_kwh for cell in cells]), _notes(*units.values())
        unit = stated or self._in_file_name or usual
        return unit.grams_per_kwh, _notes(unit)

    def _unit_column(self, column: Column) -> Column | None:
        """The one named for this column, as `forecast_unit` is, else one that is named for no other."""
        name = bare_name(column.name)
        found = self._unit_columns.get(key(name)) or self._unit_columns.get("", [])
        if other := next((each for each in found if each.joined != found[0].joined), None):
            message = f"has units in both `{found[0].name[:60]}` and `{other.name[:60]}`"
            raise self._table.refuse_header(message, f"Name only the one that applies `{name[:60]}_unit`")
        return found[0] if found else None

    def _is_for_others(self, column: Column, remark: str) -> bool:
        """Whether it names another column of values and not this one, as `# DE is in kg/kWh` does."""
        named = [self._by_name[word] for word in re.findall(r"[\w-]+", remark) if word in self._by_name]
        return bool(named) and column not in named

    def _in_remarks(self, column: Column, stated: Unit | None, usual: Unit, *, is_needed: bool) -> Unit | None:
        """A line such as `# Unit: kg/kWh` always counts. A passing mention does where the table itself says nothing."""
        for line, remark in self._table.remarks.items():
            text, place = plain(remark[:1000]), f"line {line}"
            if not (_LABEL.search(text) or (is_needed and (_PER_ENERGY.search(text) or _MASS_ALONE.search(text)))):
                continue
            suggestion = f"State the unit in the heading alone, as in `{bare_name(column.name)[:60]} (g/kWh)`"
            if not (unit := _only(text)) and stated and len(list(_known(text))) > 1:
                continue  # it lists the units of several columns
            is_doubtful = _FORMER.search(text) or (not stated and self._is_for_others(column, text))
            if unit and is_doubtful and (stated or unit.grams_per_kwh == usual.grams_per_kwh):
                continue
            if not unit or is_doubtful:
                message = f"{remark[:60]!r} does not give one known unit for column {column.name[:60]}"
                raise unreadable(self._table.source, place, message, suggestion)
            if stated and stated.grams_per_kwh != unit.grams_per_kwh:
                message = f"says {unit.spelling}, but column {column.name[:60]} is also said to be in {stated.spelling}"
                raise unreadable(self._table.source, place, message, suggestion)
            stated = unit
        return stated


def _notes(*units: Unit) -> list[str]:
    return [f"Converted from {unit.spelling}" for unit in units if unit.grams_per_kwh != 1]


def _known(text: str) -> Iterator[Unit]:
    for found in _UNIT.finditer(plain(text)):
        if not found["scale"] and (kwh := _KWH.get(key(found["energy"]))):
            yield Unit(_GRAMS[key(found["mass"])] / kwh, found[0])


def _only(text: str) -> Unit | None:
    """The unit that a text states, unless it states none, several, or one that is not known."""
    units = list(_known(text))
    return units[0] if len({unit.grams_per_kwh for unit in units}) == 1 else None


def _in_heading(table: Table, column: Column) -> Unit | None:
    name = plain(column.name)
    if not (unit := _only(name)) and (_PER_ENERGY.search(name) or _MASS_ALONE.search(name)):
        raise table.refuse_header(f"has a unit in `{column.name[:60]}` that is not known", _SUGGESTION)
    return unit


def _heading_of_units(column: Column) -> re.Match[str] | None:
    return _UNIT_HEADING.fullmatch(key(column.name))


def _unit_columns(table: Table) -> dict[str, list[Column]]:
    """By the key of the column that each is for, which is empty if it is for any."""
    names = {key(bare_name(column.name)) for column in table.columns}
    found = defaultdict[str, list[Column]](list)
    for column in table.columns:
        heading = _heading_of_units(column)
        first = column.joined[:200].lstrip(SEPARATOR).partition(SEPARATOR)[0]
        if heading and heading[1] in names:
            found[heading[1]].append(column)
        elif (heading and re.search("^$|carbon|co2|intensity|value|emission", heading[1])) or _UNIT.match(plain(first)):
            found[""].append(column)
    return found


def _in_cells(units: Column, cells: list[str], column: Column, stated: Unit | None, usual: Unit) -> dict[str, Unit]:
    found = {}
    for cell in dict.fromkeys(cells):
        if cell.lower() in BLANKS:
            continue
        if not (unit := _only(cell)):
            raise units.refuse(cells.index(cell), "is not a unit of intensity", _SUGGESTION)
        if stated and stated.grams_per_kwh != unit.grams_per_kwh:
            problem = f"is not {stated.spelling}, which column {column.name[:60]} is also said to be in"
            raise units.refuse(cells.index(cell), problem, "State the unit in one place")
        found[cell] = unit
    if not stated and any(unit.grams_per_kwh != usual.grams_per_kwh for unit in found.values()):
        for row, (cell, value) in enumerate(zip(cells, column.cells(), strict=True)):
            if cell not in found and value.strip().lower() not in BLANKS:
                raise units.refuse(row, "is not a unit of intensity", "Give every value its unit")
    return dict.fromkeys(cells, stated or usual) | found
