"""Months in UTC, by names such as `2030-01`, and the record of a month's close."""

import re
from datetime import UTC, datetime, timedelta

from pydantic import Field

from lowtide.errors import Refusal
from lowtide.figures import stamp
from lowtide.values import Instant, Value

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


class Close(Value):
    """What every team may know of a closed month."""

    month: str
    closed_at: Instant
    version: str = Field(description="Of the Lowtide that closed it")
    sha256: str = Field(description="Of the month's export, with every team's lines")

    @property
    def in_words(self) -> str:
        return (
            f"{self.month} was closed at {stamp(self.closed_at)} by Lowtide {self.version}, "
            f"and the SHA-256 of its export for all teams is {self.sha256}."
        )


class ClosedMonth(Close):
    """The further fields are about all teams, so a team gets them as null."""

    receipts: int | None = Field(None, description="Its own, and the corrected ones of earlier months")
    forecast_receipts: int | None = Field(
        None, description="Those of them that rested on a forecast of carbon or prices"
    )
    awaiting_meters: int | None = Field(None, description="Those of them whose meters were still to be read")
    actual_share: float | None = Field(None, description="Of the energy, that on receipts settled on actual values")
    method: dict[str, str] | None = Field(None, description="Its report's statements")

    @property
    def public(self) -> Close:
        return Close.model_validate(dict(self))
