"""The unit of a column of intensities. Tonnes read as grams would make a zone win every job."""

import re

import numpy as np
from numpy.typing import NDArray

from lowtide.files.tables import Column, Table
from lowtide.files.tables.columns import key, without_unit

_POUND = 453.59237
_GRAMS = {"g": 1, "kg": 1e3, "kilogram": 1e3, "lb": _POUND, "pound": _POUND, "t": 1e6, "metricton": 1e6, "mt": 1e6}
_KWH = {"kwh": 1, "mwh": 1e3, "gwh": 1e6, "mj": 1 / 3.6, "gj": 1e3 / 3.6}
_UNIT = re.compile(f"({'|'.join(_GRAMS)})(?:rams?|onnes?|ons?|s)?(?:(?:of|co2|carbon|per).*?)?({'|'.join(_KWH)})")

POUNDS_PER_MWH = _GRAMS["lb"] / _KWH["mwh"]


def grams_per_kwh(table: Table, column: Column, usual: float) -> float | NDArray[np.float64]:
    """What 1 stands for: as the heading says in brackets, or else as each row's `unit` does."""
    if stated := _factor(key(column.name).removeprefix(key(without_unit(column.name)))):
        return stated
    if not (units := table.find("unit", "units")):
        return usual
    cells = table.text(units)
    factors = {cell: _factor(key(cell)) if cell else usual for cell in dict.fromkeys(cells)}
    for cell, factor in factors.items():
        if not factor:
            raise units.refuse(cells.index(cell), "is not a unit of intensity", "Write one such as g/kWh or lbs/MWh")
    return np.array([factors[cell] for cell in cells], np.float64)


def _factor(unit: str) -> float | None:
    found = _UNIT.match(unit)
    return _GRAMS[found[1]] / _KWH[found[2]] if found else None
