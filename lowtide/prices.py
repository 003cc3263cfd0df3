"""What a cluster charges, in the fleet's one currency. An unknown price is never taken as zero."""

from typing import Self

from pydantic import Field, model_validator

from lowtide.resources import Resources
from lowtide.values import Amount, Input, Instant, Value


class Prices(Input):
    """List prices, or else the price of electricity. One that no job uses need not be set."""

    cpu_hour: Amount | None = None
    mem_gb_hour: Amount | None = None
    gpu_hour: Amount | None = Field(None, description="For GPUs whose type has no `price_hour`")
    egress_gb: Amount | None = Field(None, description="For data that leaves it")
    electricity: bool = Field(False, description="Pay for energy alone, by its zone's series in LOWTIDE_PRICES")

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if self.electricity and (self.cpu_hour, self.mem_gb_hour, self.gpu_hour) != (None, None, None):
            raise ValueError("has both electricity and prices by the hour; give one kind")
        return self

    def per_hour(self, demand: Resources) -> float | None:
        """At list prices. None if something that it uses has no price."""
        used = ((demand.cpu, self.cpu_hour), (demand.mem_gb, self.mem_gb_hour), (demand.gpu, self.gpu_hour))
        if self.electricity or any(amount and price is None for amount, price in used):
            return None
        return sum(amount * (price or 0) for amount, price in used)


class PriceSeries(Value):
    """A zone's price of electricity per MWh, for each step from `start`. None is unknown, and so is all other time."""

    start: Instant
    step_seconds: float = Field(gt=0)
    values: tuple[float | None, ...] = Field(min_length=1)


def spot_cost(
    prices: Prices | None, demand: Resources, hours: float, energy_kwh: float, price_mwh: float | None
) -> float | None:
    """Work out what a run costs, if that is known. Plans, quotes and receipts all take it from here.

    `price_mwh` is the mean price of electricity in that time, and may be negative.
    """
    if not prices:
        return None
    if prices.electricity:
        return None if price_mwh is None else energy_kwh / 1000 * price_mwh
    return None if (rate := prices.per_hour(demand)) is None else rate * hours
