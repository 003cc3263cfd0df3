"""Formats amounts of carbon, energy and times for people."""

from collections.abc import Iterable
from datetime import UTC, datetime


def grams(co2_g: float) -> str:
    size = abs(co2_g)
    if size >= 1000:
        return f"{co2_g / 1000:,.2f} kg"
    if 0 < size < 0.1:
        return f"{co2_g * 1000:.3g} mg"
    return f"{co2_g:.3g} g" if size < 100 else f"{co2_g:.0f} g"


def kwh(energy_kwh: float) -> str:
    return f"{energy_kwh:,.0f}" if energy_kwh >= 1000 else f"{energy_kwh:.4g}"


def stamp(moment: datetime) -> str:
    """RFC 3339 to the second, for messages."""
    return f"{moment.astimezone(UTC).isoformat()[:19]}Z"


def some_names(names: Iterable[str], most: int = 5) -> str:
    """As in `'a', 'b' and 'c'`, or `'a', 'b' and 7 more`."""
    listed = list(names)
    *first, last = [*map(repr, listed[:most]), *[f"{len(listed) - most:,} more"] * (len(listed) > most)]
    return f"{', '.join(first)} and {last}" if first else last
