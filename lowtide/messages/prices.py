"""What the decision engine tells others about the price of electricity."""

from lowtide.messages import Call
from lowtide.messages.carbon import Span
from lowtide.values import Value


class MeanPrice(Value):
    per_mwh: float
    is_actual: bool
    """False if some of it is a forecast."""


class PricesRead(Value):
    prices: tuple[MeanPrice | None, ...]
    """One for each span asked for, in order. None where some of it is unknown."""


class ReadPrices(Call[PricesRead]):
    topic = "engine.read-prices"

    spans: tuple[Span, ...]
