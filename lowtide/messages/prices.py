"""What the decision engine tells others about the price of electricity."""

from lowtide.messages import Call
from lowtide.messages.carbon import Span
from lowtide.values import Value


class MeanPrice(Value):
    per_mwh: float
    is_actual: bool
    """False if some of it is a forecast."""
    is_shifted: bool = False
    """`LOWTIDE_CARBON_FROM` has moved its file in time, so it is no correction of a price that was read before."""


class PricesRead(Value):
    prices: tuple[MeanPrice | None, ...]
    """One for each span asked for, in order. None where some of it is unknown."""
    digests: tuple[tuple[str, ...], ...] = ()
    """For each day asked for, one for each of its hours. It changes when a price in that hour does."""


class ReadPrices(Call[PricesRead]):
    """The mean price of electricity in some zones over some spans."""

    topic = "engine.read-prices"

    spans: tuple[Span, ...] = ()
    days: tuple[Span, ...] = ()
