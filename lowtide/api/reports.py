"""A report as the API shows it."""

from typing import Literal

from pydantic import Field

from lowtide.api.audit import AuditEntry
from lowtide.api.months import Close
from lowtide.api.receipts import MODELLED
from lowtide.figures import grams, money, plain, price_list
from lowtide.prices import Prices
from lowtide.values import Instant, Value

Dimension = Literal["team", "cluster", "zone", "period", "project", "user", "user_verified"]
Period = Literal["day", "week", "month", "year"]
USUAL_SPLIT: tuple[Dimension, ...] = ("period", "team", "cluster", "zone")
MOST_CHANGES = 200

BASELINE = (
    "Each job's own duration, started at its submission or its not_before on its home cluster, whatever room there was."
)
CUT_SHORT = "INCOMPLETE: the export failed here"
"""The last row of an export that failed partway."""


class Figures(Value):
    """Carbon is on average intensities, unless its name says marginal. The two are never added."""

    jobs: int = Field(description="A job that ran on two clusters counts in both their rows, and once in the total")
    energy_kwh: float
    co2_g: float = Field(description="Emitted")
    baseline_co2_g: float = Field(description="Of the jobs that have a saving")
    saved_g: float = Field(description="Avoided: the baseline less what those jobs emitted and moved. May be negative")
    stated_baseline_co2_g: float
    stated_saved_g: float
    assumed_baseline_co2_g: float
    assumed_saved_g: float
    actual_share: float | None = Field(description="Of the energy, that on receipts settled on actual values")
    jobs_without_saving: int = Field(description="Their carbon is counted, but they are in no baseline or saving")
    move_g: float = Field(description="The price of moving data. It is taken off savings, and is not in `co2_g`")
    marginal_co2_g: float
    marginal_baseline_co2_g: float
    marginal_saved_g: float
    marginal_stated_baseline_co2_g: float
    marginal_stated_saved_g: float
    marginal_assumed_baseline_co2_g: float
    marginal_assumed_saved_g: float
    cost: float | None = Field(None, description="Of the jobs whose whole cost is known, with egress. Null if none is")
    baseline_cost: float | None = Field(None, description="Of the jobs that have both a cost and a baseline's cost")
    saved_cost: float | None = Field(None, description="That baseline less what those jobs cost. May be negative")
    jobs_without_cost: int = Field(0, description="They are in no sum of money")
    jobs_without_saved_cost: int = Field(0, description="They are in neither `baseline_cost` nor `saved_cost`")
    jobs_on_forecast_prices: int = Field(0, description="Their price of electricity is not yet actual")
    metered_share: float | None = Field(None, description="Of the energy, that which was metered. The rest is modelled")


class Labels(Value):
    """Those that the report is not split by are null."""

    period: str | None = None
    team: str | None = None
    project: str | None = None
    user: str | None = None
    user_verified: bool | None = Field(None, description="False for a self-declared one. A split by user includes it")
    cluster: str | None = None
    zone: str | None = None


class Row(Figures, Labels):
    pass


class Adjustment(Figures):
    """By how much corrections to one closed month change the report that takes them."""

    month: str = Field(description="The closed month")

    @property
    def in_words(self) -> str:
        amounts = {"emitted": self.co2_g, "avoided": self.saved_g}
        marginal = {"emitted (marginal)": self.marginal_co2_g, "avoided (marginal)": self.marginal_saved_g}
        amounts |= {what: amount for what, amount in marginal.items() if amount}
        parts = [f"{self.jobs:+,} jobs", f"{'+' * (self.energy_kwh >= 0)}{plain(self.energy_kwh, 4)} kWh"]
        parts += (f"{'+' * (amount >= 0)}{grams(amount)} {what}" for what, amount in amounts.items())
        if self.cost is not None:
            parts.append(f"{'+' * (self.cost >= 0)}{money(self.cost)} in cost")
        return f"To {self.month}: {', '.join(parts)}."


class Source(Value):
    zone: str
    source: str
    synthetic: bool


class Draw(Value):
    """A cluster's energy model, as it was when jobs ran there."""

    cluster: str
    watt_cpu: float
    watt_gpu: float
    pue: float
    gpu_type: str | None = None

    @property
    def in_words(self) -> str:
        gpu = f"for each {self.gpu_type}" if self.gpu_type else "a GPU"
        return f"{self.cluster}: {self.watt_cpu:g} W a CPU, {self.watt_gpu:g} W {gpu}, PUE {self.pue:g}."


class ClusterPrices(Value):
    """A cluster's prices, as they were when jobs were released."""

    cluster: str
    gpu_type: str | None = None
    prices: Prices

    @property
    def in_words(self) -> str:
        return f"{self.cluster}{f' ({self.gpu_type})' if self.gpu_type else ''}: {price_list(dict(self.prices))}."


class Method(Value):
    energy_model: str = MODELLED
    clusters: tuple[Draw, ...]
    prices: tuple[ClusterPrices, ...] = ()
    sources: tuple[Source, ...]
    baseline: str = BASELINE
    assumed_baseline: str
    assumed_power: tuple[str, ...] = Field(description="The clusters whose watts or PUE were a guess")
    marginal_zones: tuple[str, ...]
    direct_against_life_cycle: tuple[tuple[str, str], ...] = Field(description="Pairs of zones that savings compare")
    left_out: tuple[str, ...]
    warnings: tuple[str, ...]


class ReportSums(Value):
    made_at: Instant
    since: Instant | None
    until: Instant | None
    """A job counts, whole, in the period in which it ended."""
    by: tuple[Dimension, ...]
    total: Figures
    rows: tuple[Row, ...]
    adjustments: tuple[Adjustment, ...] = Field((), description="They are in the rows and the total already")
    closed: tuple[Close, ...] = Field((), description="The closed months in it, whose figures are frozen")
    method: Method
    changes: tuple[AuditEntry, ...] = Field((), description="Made in its period, and bearing on it. Oldest first")
    changes_left_out: int = Field(0, description=f"Those beyond {MOST_CHANGES}, which only the audit log has")


class ReportRecord(ReportSums):
    statements: dict[str, str] = Field(description="The method in sentences, as the hub that made the report put it")
