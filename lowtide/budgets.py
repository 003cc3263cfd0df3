"""A team's carbon budget, as the planner and the gates both count it."""

from datetime import datetime, timedelta

from lowtide.figures import plain
from lowtide.resources import TOLERANCE
from lowtide.values import Instant, Value

BECAUSE_OF_BUDGET = "because the team's carbon budget"
"""Part of the reason of each job that a budget delays or holds."""


class Budget(Value):
    """One month's."""

    limit_g: float
    renews_at: Instant
    receipts_g: float = 0
    started_g: float = 0
    """Of unfinished jobs: what they have emitted, and what those past their gates still will."""
    planned_g: float = 0
    """What is kept for other waiting jobs."""

    @property
    def left_g(self) -> float:
        return max(0.0, self.limit_g - self.receipts_g - self.started_g - self.planned_g)

    def allows(self, co2_g: float) -> bool:
        return co2_g <= self.left_g + TOLERANCE

    def with_started(self, co2_g: float) -> "Budget":
        return self.model_copy(update={"started_g": self.started_g + co2_g})

    def with_planned(self, co2_g: float) -> "Budget":
        return self.model_copy(update={"planned_g": self.planned_g + co2_g})

    def renewed(self) -> "Budget":
        return Budget(limit_g=self.limit_g, renews_at=next_month(self.renews_at))

    def why_not(self, co2_g: float, cluster: str) -> str:
        """A clause with the numbers, for a job that would emit this much there."""
        kept = f", {_grams(self.planned_g)} is kept for other waiting jobs" if self.planned_g > TOLERANCE else ""
        return (
            f"{BECAUSE_OF_BUDGET} for {self.renews_at - timedelta(days=1):%B} is {_grams(self.limit_g)}; receipts have "
            f"taken {_grams(self.receipts_g)}, started jobs will take about {_grams(self.started_g)}{kept}, "
            f"and this would add about {_grams(co2_g)} on {cluster}"
        )


def next_month(now: datetime) -> datetime:
    """Its first moment."""
    return (now.replace(day=1, hour=0, minute=0, second=0, microsecond=0) + timedelta(days=32)).replace(day=1)


def _grams(amount: float) -> str:
    """A tonne is 1000000 g, not 1e+06 g."""
    return f"{plain(amount, 4)} g"
