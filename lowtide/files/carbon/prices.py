"""The columns and the unit of a file of electricity prices. Its times and zones are read as a carbon file's are."""

import re

import numpy as np
from numpy.typing import NDArray

from lowtide.files.carbon.units import has_unit_of_intensity
from lowtide.files.tables import Column, Table
from lowtide.files.tables.columns import key, plain, without_unit
from lowtide.values import LARGEST_AMOUNT

_UNIT = re.compile(r"(?:(?P<money>[^\W\d_]+|[$€£¥₩¢]) ?(?:/|[ _]per[ _]) ?|per[ _]?)(?P<energy>[kmg])wh", re.IGNORECASE)
_HUNDREDTHS = re.compile(r"c|¢|p|ct|cents?|pence|[oöø]re|rp", re.IGNORECASE)
_PER_MWH = {"k": 1e3, "m": 1, "g": 1e-3}


def zone_in(heading: str) -> str:
    """`DE (EUR/MWh)` and `DE_eur_per_mwh` are both `DE`."""
    name = without_unit(heading)
    if not (found := _UNIT.search(name)):
        return name
    is_money = found.start() or not found["money"]
    return name[: found.start()].rstrip(" _-,:") if is_money else found["money"]


def price_column(table: Table) -> Column | None:
    """In a file that names each row's zone."""
    names = (each.name for each in table.columns if re.fullmatch(r".*price(mwh)?|lmp", key(zone_in(each.name))))
    return table.find(name) if (name := next(names, None)) else None


def prices_per_mwh(table: Table, column: Column | None, file_name: str) -> NDArray[np.float64]:
    """The unit is that of its heading, or of each row, or of a remark, or of the file's name; or else per MWh."""
    if not column:
        return np.empty(0)
    if has_unit_of_intensity(column.name):
        raise table.refuse_header(f"has carbon in `{column.name[:60]}`, not prices", "Give a file of prices per MWh")
    stated = _factor(column.name) or next(filter(None, map(_factor, (*table.remarks.values(), file_name))), 1)
    factors: float | NDArray[np.float64] = stated
    if not _factor(column.name) and (units := table.find("unit", "units")):
        cells = table.text(units)
        by_cell = {cell: _factor(cell) or stated for cell in set(cells)}
        factors = np.array([by_cell[cell] for cell in cells])
    values = table.numbers(column) * factors
    if (huge := np.abs(values) > LARGEST_AMOUNT).any():
        raise column.refuse(int(huge.argmax()), "is too large for a price", "Give it per MWh, or leave the cell empty")
    return values


def _factor(text: str) -> float | None:
    if not (found := _UNIT.search(plain(text[:1000]))):
        return None
    return _PER_MWH[found["energy"].lower()] / (100 if _HUNDREDTHS.fullmatch(found["money"] or "") else 1)
