"""Reads the price of electricity for receipts."""

from collections.abc import Iterable

from lowtide.errors import Unavailable
from lowtide.messages.carbon import Span
from lowtide.messages.prices import MeanPrice, ReadPrices
from lowtide_hub.context import Context
from lowtide_hub.receipts.bills import Bill
from lowtide_hub.receipts.carbon_days import PRICES_OF, Digest, whole_day
from lowtide_hub.receipts.costs import spans_to_price


async def electricity_for(
    bills: Iterable[Bill], hub: Context, seconds: float, *, must_answer: bool = False
) -> dict[Span, MeanPrice]:
    """The prices that the engine knows. While it is away there are none, and the receipts are settled later."""
    if not (asked := tuple({span for bill in bills for span in spans_to_price(bill)})):
        return {}
    try:
        reply = await hub.bus.call(ReadPrices(spans=asked), seconds=seconds)
    except Unavailable:
        if must_answer:
            raise
        return {}
    return {span: price for span, price in zip(asked, reply.prices, strict=True) if price}


async def price_digests(days: Iterable[Span], hub: Context, seconds: float) -> dict[Span, Digest]:
    """For watched days of prices."""
    if not (watched := tuple(days)):
        return {}
    asked = tuple(whole_day(day.zone.removeprefix(PRICES_OF), day.start) for day in watched)
    reply = await hub.bus.call(ReadPrices(days=asked), seconds=seconds)
    return {day: Digest(hours=hours) for day, hours in zip(watched, reply.digests, strict=True)}
