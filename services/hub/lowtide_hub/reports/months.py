"""Months in UTC, by names such as `2030-01`."""

import re
from datetime import UTC, datetime, timedelta

from lowtide.errors import Refusal

_NAME = re.compile(r"(19[7-9][0-9]|2[0-9]{3})-(0[1-9]|1[0-2])")


def bounds_of(month: str) -> tuple[datetime, datetime]:
    """Its first moment, and that of the next."""
    if not _NAME.fullmatch(month):
        raise Refusal.of("month", "month", f"{month[:40]!r} is not a month", "Write it as in 2030-01")
    start = datetime(int(month[:4]), int(month[5:]), 1, tzinfo=UTC)
    return start, (start + timedelta(days=31)).replace(day=1)


def month_at(moment: datetime) -> str:
    return f"{moment:%Y-%m}"


def month_after(month: str) -> str:
    return month_at(bounds_of(month)[1])
