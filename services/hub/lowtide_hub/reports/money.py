"""The money in a report: its sums, and the prices behind them."""

from lowtide.api.receipts import Line, Receipt
from lowtide.api.reports import ClusterPrices

_DIGITS = 12


class MoneySum:
    """A job is in the cost only if all of its own is known, and in the baseline and saving only if that is too."""

    def __init__(self) -> None:
        self._jobs = self._with_cost = self._with_saving = self._on_forecasts = 0
        self._cost = self._compared_cost = self._baseline_cost = 0.0

    def count(self, receipt: Receipt) -> None:
        self._jobs += 1
        if receipt.cost is not None:
            self._with_cost += 1
            self._with_saving += receipt.baseline_cost is not None
            self._on_forecasts += receipt.cost_basis == "forecast"

    def add(self, receipt: Receipt, run: Line, share: float) -> None:
        """Add one run, with its share of the job's egress and baseline."""
        if receipt.cost is None:
            return
        cost = (run.cost or 0) + share * sum(move.cost or 0 for move in receipt.moves)
        self._cost += cost
        if receipt.baseline_cost is not None:
            self._compared_cost += cost
            self._baseline_cost += share * receipt.baseline_cost

    @property
    def jobs_in(self) -> dict[str, int]:
        """How many each sum has."""
        return {"cost": self._with_cost, "baseline_cost": self._with_saving, "saved_cost": self._with_saving}

    @property
    def figures(self) -> dict[str, float | None]:
        return {
            "cost": _if_any(self._with_cost, self._cost),
            "baseline_cost": _if_any(self._with_saving, self._baseline_cost),
            "saved_cost": _if_any(self._with_saving, self._baseline_cost - self._compared_cost),
            "jobs_without_cost": self._jobs - self._with_cost,
            "jobs_without_saved_cost": self._jobs - self._with_saving,
            "jobs_on_forecast_prices": self._on_forecasts,
        }


def _if_any(jobs: int, amount: float) -> float | None:
    return round(amount, _DIGITS) + 0.0 if jobs else None


def prices_in(receipt: Receipt) -> set[ClusterPrices]:
    sites = (line.site for line in (*receipt.runs, *receipt.baseline))
    return {ClusterPrices(cluster=x.cluster, gpu_type=x.gpu_type, prices=x.prices) for x in sites if x.prices}
