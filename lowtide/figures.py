"""Formats amounts of carbon, energy, money and times for people."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Self, TypeVar

Cell = TypeVar("Cell")


def plain(value: float, digits: int = 3) -> str:
    """To so many significant digits, with every whole digit and never an exponent: `0.0000683`, `12345`."""
    if not value or not math.isfinite(value):
        return f"{value:z.0f}"
    whole, _, part = f"{value:.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}".partition(".")
    return f"{whole}.{part}".rstrip("0").removesuffix(".")


class Carbon(str):
    """Text with amounts of carbon, as in `Carbon("{} of {}", used_g, budget_g)`.

    It remembers them, so that `in_one_unit` can write it again in the unit of a table's column.
    """

    __slots__ = ("amounts_g", "template")
    template: str
    amounts_g: tuple[float, ...]

    def __new__(cls, template: str, *amounts_g: float) -> Self:
        amounts_g = tuple(round(each, 9) for each in amounts_g)
        made = super().__new__(cls, template.format(*(_in_unit(each, _unit_for([each])) for each in amounts_g)))
        made.template, made.amounts_g = template, amounts_g
        return made

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.template, *self.amounts_g

    def in_unit(self, unit: str) -> str:
        return self.template.format(*(_in_unit(each, unit) for each in self.amounts_g))


def grams(co2_g: float) -> str:
    return Carbon("{}", co2_g)


def in_one_unit(rows: Iterable[Iterable[Cell]]) -> list[list[Cell | str]]:
    """A table's rows, with all the `Carbon` of each column in one unit."""
    table, amounts = [list(row) for row in rows], defaultdict[int, list[float]](list)
    for row in table:
        for column, cell in enumerate(row):
            amounts[column] += cell.amounts_g if isinstance(cell, Carbon) else ()
    units = {column: _unit_for(each) for column, each in amounts.items()}
    return [[x.in_unit(units[column]) if isinstance(x, Carbon) else x for column, x in enumerate(row)] for row in table]


def _unit_for(amounts_g: Iterable[float]) -> str:
    """That of the largest, but not kg where some are under a gram."""
    sizes = [abs(each) for each in amounts_g if each] or [1]
    return "mg" if max(sizes) < 0.1 else "kg" if max(sizes) >= 1000 and min(sizes) >= 1 else "g"


def _in_unit(co2_g: float, unit: str) -> str:
    value = co2_g / {"mg": 0.001, "g": 1, "kg": 1000}[unit]
    if unit == "kg" and abs(value) >= 1:
        return f"{value:,.2f} kg"
    return f"{value:,.0f} {unit}" if abs(value) >= 1000 else f"{plain(value)} {unit}"


def kwh(energy_kwh: float) -> str:
    return f"{energy_kwh:,.0f}" if energy_kwh >= 1000 else plain(energy_kwh, 4)


def money(amount: float) -> str:
    """In the fleet's currency, which has no name. A small amount keeps three digits, so that it never reads as free."""
    if not (amount := round(amount, 12)):
        return "0.00"
    whole, _, part = f"{amount:,.{max(2, 2 - math.floor(math.log10(abs(amount))))}f}".partition(".")
    return f"{whole}.{part.rstrip('0'):0<2}"


def price_list(prices: Mapping[str, Any]) -> str:
    """A cluster's `prices` in words, as in `0.04 a CPU-hour, 0.09 a GB of egress`."""
    units = {"cpu_hour": "CPU-hour", "mem_gb_hour": "GiB-hour", "gpu_hour": "GPU-hour", "egress_gb": "GB of egress"}
    listed = [f"{prices[name]:.12g} a {unit}" for name, unit in units.items() if prices[name] is not None]
    return ", ".join(["its zone's price of electricity"] * prices["electricity"] + listed) or "none"


def stamp(moment: datetime) -> str:
    """RFC 3339 to the second, for messages."""
    return f"{moment.astimezone(UTC).isoformat()[:19]}Z"


def with_readable_times(text: str) -> str:
    """Writes each `stamp` in it as pages show a time: `2030-01-31 12:00:00 UTC`."""
    return re.sub(r"\b(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(?:\.\d+)?Z", r"\1 \2 UTC", text)


def some_names(names: Iterable[str], most: int = 5) -> str:
    """As in `'a', 'b' and 'c'`, or `'a', 'b' and 7 more`."""
    listed = list(names)
    *first, last = [*map(repr, listed[:most]), *[f"{len(listed) - most:,} more"] * (len(listed) > most)]
    return f"{', '.join(first)} and {last}" if first else last
