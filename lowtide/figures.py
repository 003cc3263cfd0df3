"""Formats amounts of carbon, energy, money and times for people."""

import math
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any


def grams(co2_g: float) -> str:
    size = abs(co2_g)
    if size >= 1000:
        return f"{co2_g / 1000:,.2f} kg"
    if 0 < size < 0.1:
        return f"{co2_g * 1000:.3g} mg"
    return f"{co2_g:.3g} g" if size < 100 else f"{co2_g:.0f} g"


def kwh(energy_kwh: float) -> str:
    return f"{energy_kwh:,.0f}" if energy_kwh >= 1000 else f"{energy_kwh:.4g}"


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


def some_names(names: Iterable[str], most: int = 5) -> str:
    """As in `'a', 'b' and 'c'`, or `'a', 'b' and 7 more`."""
    listed = list(names)
    *first, last = [*map(repr, listed[:most]), *[f"{len(listed) - most:,} more"] * (len(listed) > most)]
    return f"{', '.join(first)} and {last}" if first else last
