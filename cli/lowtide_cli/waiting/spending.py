"""The carbon price, as it bears on a wait. Cost and carbon both follow the work's energy, so its size is not needed."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lowtide.carbon_price import is_worth, loss, price_in_words, trade_in_words
from lowtide_decision_engine.carbon.curve import Floats

KWH_PER_MWH = 1000


@dataclass(frozen=True, eq=False)
class Trades:
    """By start, what a MWh costs and saves against starting at once. NaN is unknown."""

    extra_cost: Floats
    saved_g: Floats
    carbon_price: float

    @classmethod
    def against(
        cls, price: float | None, intensity: float | None, prices: Floats, intensities: Floats, carbon_price: float
    ) -> "Trades":
        extra_cost = (prices - (math.nan if price is None else price)).round(6)
        return cls(
            extra_cost, ((math.nan if intensity is None else intensity) - intensities) * KWH_PER_MWH, carbon_price
        )

    @property
    def allowed(self) -> NDArray[np.bool_]:
        return np.array(is_worth(self.extra_cost, self.saved_g, self.carbon_price))

    @property
    def least_dear(self) -> int:
        """Of starts whose cost is unknown, the first."""
        losses = loss(self.extra_cost, np.nan_to_num(self.saved_g), self.carbon_price)
        return int(np.argmin(np.nan_to_num(losses, nan=math.inf)))

    def why_ruled_out(self, index: int, when: str) -> str:
        return f"Starting {when} is ruled out by {self._figures(index, '')}"

    def why_beyond_the_price(self, index: int) -> str:
        return f"That is not within {self._figures(index, ', but no start before the deadline is')}"

    def _figures(self, index: int, cause: str) -> str:
        trade = trade_in_words(float(self.extra_cost[index]), float(self.saved_g[index]), "starting at once")
        return f"{price_in_words(self.carbon_price)}{cause}: for each MWh, {trade}"
