"""Closed and open months as the API shows them."""

from pydantic import Field

from lowtide.figures import stamp
from lowtide.values import Instant, Value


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


class Months(Value):
    closed: list[ClosedMonth]
    open: list[str] = Field(description="Those that have had receipts, or take a closed month's adjustments")


class CloseResult(ClosedMonth):
    already_closed: bool = Field(description="Then nothing was changed")
    open_before: list[str] = Field(description="Earlier months, which stay open")
    adjusted_in: str = Field(description="The open month in which corrections to it appear")
