"""The columns and the unit of a file of electricity prices. Its times and zones are read as a carbon file's are."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lowtide.files.carbon.units import has_unit_of_intensity
from lowtide.files.tables import Column, Table
from lowtide.files.tables.columns import key, plain, without_unit
from lowtide.files.text import unreadable
from lowtide.values import LARGEST_AMOUNT

_HUNDREDTH = (
    r"(?:euro?|us)?(?:c|cts?|cents?|centimes?)(?:€|eur)?|cents? (?:of )?(?:€|eur|usd)"
    r"|p|pence|(?-i:GBp)|gbx|[oöø]re|rp|rappen|snt|senti|paise|(?-i:gr)(?=/)"
)
_MONEY = rf"(?P<money>(?P<hundredth>¢|(?<![^\W\d_])(?:{_HUNDREDTH}))|[^\W\d_]+|[$£¥\u20a0-\u20c0])\.?"
_UNIT = re.compile(
    rf"(?:{_MONEY} ?(?:/|[ _](?:per|pro|par|je)[ _]) ?|per[ _]?)(?P<energy>[kmg])wh",
    re.IGNORECASE,
)
_NOT_PER_MWH = re.compile(r"kw[ -]?h|/ ?wh(?![a-z])", re.IGNORECASE)
_PER_MWH = {"k": 1e3, "m": 1, "g": 1e-3}
_IN_DOUBT = "does not give one known unit of price"
_SUGGESTION = "State the unit in the column's heading, as in (EUR/MWh) or (ct/kWh)"


def zone_in(heading: str) -> str:
    """`DE (EUR/MWh)` and `DE_eur_per_mwh` are both `DE`."""
    name = without_unit(heading)
    if not (found := _UNIT.search(name)):
        return name
    is_money = found.start() or not found["money"]
    return name[: found.start()].rstrip(" _-,:") if is_money else found["money"]


def price_column(table: Table, *, of_forecasts: bool = False) -> Column | None:
    """In a file that names each row's zone. Of several, only one that has the plainest name is taken."""
    names = {each.name: key(zone_in(each.name)) for each in table.columns}
    pattern = r".*forecast.*price(mwh)?|.*priceforecast" if of_forecasts else r"(?!.*forecast).*price(mwh)?|lmp"
    plainest = [name for name, bare in names.items() if bare == ("forecast" if of_forecasts else "price")]
    found = plainest or [name for name, bare in names.items() if re.fullmatch(pattern, bare)]
    if len(found) > 1:
        message = f"has prices in both `{found[0][:60]}` and `{found[1][:60]}`"
        raise table.refuse_header(message, "Remove the column that does not apply")
    return table.find(*found)


def prices_per_mwh(
    table: Table, column: Column | None, file_name: str, of_its_zone: Sequence[Column | None]
) -> NDArray[np.float64]:
    """The unit is that of its heading, or of each row, or else the one that is stated for its zone or its file."""
    if not column:
        return np.empty(0)
    factors: float | NDArray[np.float64] | None = _in_heading(table, column)
    if factors is None:
        units = table.find("unit", "units")
        cells = table.text(units) if units else [""]
        by_cell = {cell: _in_cell(units, cells, cell) if units else None for cell in dict.fromkeys(cells)}
        stated = 1 if all(by_cell.values()) else _stated_elsewhere(table, of_its_zone, file_name)
        factors = np.array([by_cell[cell] or stated for cell in cells])
    values = table.numbers(column) * factors
    if (huge := np.abs(values) > LARGEST_AMOUNT).any():
        raise column.refuse(int(huge.argmax()), "is too large for a price", "Give it per MWh, or leave the cell empty")
    return values


def _in_heading(table: Table, column: Column) -> float | None:
    if has_unit_of_intensity(column.name):
        raise table.refuse_header(f"has carbon in `{column.name[:60]}`, not prices", "Give a file of prices per MWh")
    if _is_in_doubt(column.name):
        raise table.refuse_header(f"`{column.name[:60]}` {_IN_DOUBT}", _SUGGESTION)
    return _factor(column.name)


def _in_cell(units: Column, cells: list[str], cell: str) -> float | None:
    if has_unit_of_intensity(cell) or _is_in_doubt(cell):
        raise units.refuse(cells.index(cell), _IN_DOUBT, _SUGGESTION)
    return _factor(cell)


def _stated_elsewhere(table: Table, of_its_zone: Sequence[Column | None], file_name: str) -> float:
    """In the heading of the zone's other column, in a remark, or in the file's name; or else it is per MWh."""
    for column in of_its_zone:
        if column and (factor := _in_heading(table, column)):
            return factor
    for place, text in (*((f"line {line}", text) for line, text in table.remarks.items()), ("", file_name)):
        if _is_in_doubt(text):
            raise unreadable(table.source, place, f"{text[:60]!r} {_IN_DOUBT}", _SUGGESTION)
        if factor := _factor(text):
            return factor
    return 1


def _is_in_doubt(text: str) -> bool:
    """Whether it states several units, or one that is not known and cannot be the usual one."""
    factors = _factors(text)
    return len(factors) > 1 or (not factors and bool(_NOT_PER_MWH.search(plain(text[:1000]))))


def _factor(text: str) -> float | None:
    return min(_factors(text), default=None)


def _factors(text: str) -> set[float]:
    units = _UNIT.finditer(plain(text[:1000]))
    return {_PER_MWH[each["energy"].lower()] / (100 if each["hundredth"] else 1) for each in units}
