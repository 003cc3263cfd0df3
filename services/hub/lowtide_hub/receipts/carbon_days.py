"""Which hours of which zones a receipt rests on, and a digest of a day's values that shows when they change."""

import hashlib
import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from lowtide.api.receipts import Line, Receipt
from lowtide.carbon import Series, zone_key
from lowtide.messages.carbon import Span
from lowtide.values import Value

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
PRICES_OF = "prices of "
"""Before a zone's key, it names that zone's prices of electricity, which are watched as its carbon is."""


class Digest(Value):
    """What a zone's source said of one day."""

    hours: tuple[str, ...]

    @classmethod
    def of(cls, series: Series, day: datetime) -> "Digest":
        """Values that were filled in are left out, since they move with every new reading."""
        values = series.known_values()
        edges = [(day + hour * HOUR - series.start).total_seconds() / series.step_seconds for hour in range(25)]
        about = series.source, series.basis, series.synthetic, series.shifted_days
        parts = (values[max(0, math.floor(edges[hour])) : math.ceil(edges[hour + 1])] for hour in range(24))
        return cls(
            hours=tuple(hashlib.blake2b(repr((about, each)).encode(), digest_size=8).hexdigest() for each in parts)
        )

    def hours_unlike(self, other: "Digest") -> list[int]:
        return [hour for hour in range(24) if self.hours[hour] != other.hours[hour]]


@dataclass(frozen=True)
class DayPart:
    """The hours of one day in UTC, from the first to the last, in which a receipt has a line in a zone."""

    day: Span
    first_hour: int
    last_hour: int


def whole_day(zone: str, start: datetime) -> Span:
    return Span(zone=zone, start=start, end=start + DAY)


def is_of_prices(day: Span) -> bool:
    return day.zone.startswith(PRICES_OF)


def revisable_lines(receipt: Receipt) -> list[tuple[str, Line]]:
    """Each with the zone that may revise it. A fixed intensity, the demo's grid and list prices never change."""
    lines = (*receipt.runs, *receipt.baseline, *receipt.passed_over)
    return [
        *((zone_key(x.site.zone), x) for x in lines if x.site.carbon_intensity is None and x.source != "synthetic"),
        *((PRICES_OF + zone_key(x.site.zone), x) for x in lines if x.site.prices and x.site.prices.electricity),
    ]


def days_behind(receipt: Receipt) -> list[DayPart]:
    hours: dict[Span, list[int]] = {}
    for zone, line in revisable_lines(receipt):
        day = line.start.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        while day <= line.end:
            ends = max(0, (line.start - day) // HOUR), min(23, (line.end - day) // HOUR)
            hours.setdefault(whole_day(zone, day), []).extend(ends)
            day += DAY
    return [DayPart(day, min(each), max(each)) for day, each in hours.items()]
