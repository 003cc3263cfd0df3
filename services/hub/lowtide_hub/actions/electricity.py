"""Reads the price of electricity for receipts."""

from collections.abc import Iterable

from lowtide.errors import Unavailable
from lowtide.messages.carbon import Span
from lowtide.messages.prices import MeanPrice, ReadPrices
from lowtide_hub.context import Context
from lowtide_hub.receipts.bills import Bill
from lowtide_hub.receipts.costs import spans_to_price


async def electricity_for(bills: Iterable[Bill], hub: Context, seconds: float) -> dict[Span, MeanPrice]:
    """The prices that the engine knows. While it is away there are none, and the receipts are settled later."""
    if not (asked := tuple({span for bill in bills for span in spans_to_price(bill)})):
        return {}
    try:
        reply = await hub.bus.call(ReadPrices(spans=asked), seconds=seconds)
    except Unavailable:
        return {}
    return {span: price for span, price in zip(asked, reply.prices, strict=True) if price}
