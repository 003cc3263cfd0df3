"""A report, and the little of each job that it is made from."""

from collections.abc import Iterable
from typing import Literal

from pydantic import AliasPath, ConfigDict, Field, computed_field

from lowtide.api.receipts import MODELLED, Receipt
from lowtide.figures import grams, money, plain, price_list
from lowtide.prices import Prices
from lowtide.values import Instant, Value
from lowtide_hub.audit.model import AuditEntry
from lowtide_hub.reports.months import Close

Dimension = Literal["team", "cluster", "zone", "period", "project", "user", "user_verified"]
Period = Literal["day", "week", "month", "year"]
USUAL_SPLIT: tuple[Dimension, ...] = ("period", "team", "cluster", "zone")
MOST_CHANGES = 200

BASELINE = (
    "Each job's own duration, started at its submission or its not_before on its home cluster, whatever room there was."
)
_ASSUMED_WATTS = (
    "The watts or PUE of {} were assumed, and not stated. The grams of jobs that ran there rest on that guess. "
    "It makes no saving by itself: an assumed figure is taken as equal on both sides."
)
_NO_SAVING = (
    "{:,} of {:,} jobs had nothing true to be compared with, as where carbon was filled in. "
    "What they emitted is counted, but they are in no baseline or saving. Each receipt says why."
)
_MOVES = "Moving data cost {}, at the planner's price. It is taken off those jobs' savings, and is not in emissions."
_MARGINAL = "The values of {} are marginal. They are totalled apart, and are never added to average ones."
_COST = (
    "In the fleet's currency: what each job asked for while it ran, at its cluster's prices as it was released, or "
    "its energy at the price of electricity; and its egress. Idle machines, storage, discounts and tax are left out."
)
_NO_COST = "{:,} of {:,} jobs have no known cost, and are in no sum of money. They were not free."
_NO_SAVED_COST = "{:,} of {:,} jobs lack a cost or a baseline's cost, and are in no baseline cost or money saved."
_FORECAST_PRICES = "The money of {:,} of {:,} jobs rests on a forecast of the price of electricity, and may change."


def with_verified(by: Iterable[Dimension]) -> tuple[Dimension, ...]:
    """Each once, and `user_verified` beside `user`, so that a token's claim is never added to a person's row."""
    return tuple(dict.fromkeys(x for name in by for x in ((name, "user_verified") if name == "user" else (name,))))


def percent_settled(share: float) -> str:
    """Rounded down, so that nearly all never reads as all."""
    return f"{round(share * 1e6) // 1000 / 10:g}%"


class Receipted(Value):
    """Read straight from a job's stored document, which spares parsing the rest of it."""

    model_config = ConfigDict(populate_by_name=True)

    job_id: str = Field(validation_alias=AliasPath("spec", "job_id"))
    team: str = Field(validation_alias=AliasPath("spec", "team"))
    user: str | None = Field(None, validation_alias=AliasPath("spec", "user"))
    user_verified: bool = Field(False, validation_alias=AliasPath("spec", "user_verified"))
    project: str | None = Field(None, validation_alias=AliasPath("spec", "project"))
    ended_at: Instant
    receipt: Receipt

    def as_stored(self) -> str:
        """A receipt of an earlier release is told by the fields that it lacks, so none is filled in."""
        return self.model_dump_json(exclude_unset=True, exclude={"receipt": {"passed_over"}})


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


class Report(Value):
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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def statements(self) -> dict[str, str]:
        """The method in sentences, which every form of the report carries."""
        method, share, without = self.method, self.total.actual_share, self.total.jobs_without_saving
        sources = "; ".join(f"{each.zone} from {each.source}" for each in method.sources)
        draws = (f" {each.in_words}" for each in method.clusters)
        settled = f"{percent_settled(share or 0)} of the energy is on receipts settled on actual values"
        metered = self.total.metered_share
        guessed, marginal = ", ".join(method.assumed_power), ", ".join(method.marginal_zones)
        scopes = "; ".join(
            f"direct values in {one} with life-cycle values in {other}"
            for one, other in method.direct_against_life_cycle
        )
        adjusted = " ".join(each.in_words for each in self.adjustments)
        said = {
            "Closed": " ".join(each.in_words for each in self.closed),
            "Adjustments": adjusted and f"The figures include corrections to months that were closed. {adjusted}",
            "Warning": " ".join(method.warnings),
            "Sources": sources and f"{sources}.",
            "Settled": "" if share is None else f"{settled}{'.' if share == 1 else ', and the rest on forecasts.'}",
            "Metered": f"{percent_settled(metered)} of the energy is metered." if metered else "",
            "Energy": method.energy_model + "".join(draws),
            "Assumed watts": _ASSUMED_WATTS.format(guessed) if guessed else "",
            "Stated baseline": method.baseline,
            "Assumed baseline": method.assumed_baseline,
            "No saving": _NO_SAVING.format(without, self.total.jobs) if without > 0 else "",
            "Moves": _MOVES.format(grams(self.total.move_g)) if self.total.move_g else "",
            "Marginal": _MARGINAL.format(marginal) if marginal else "",
            "Direct and life-cycle": scopes and f"Some savings compare {scopes}.",
            "Cost": self._how_costs_count if method.prices else "",
            "Prices": " ".join(each.in_words for each in method.prices),
            "Left out": " ".join(method.left_out),
        }
        return {title: text for title, text in said.items() if text}

    @property
    def _how_costs_count(self) -> str:
        total = self.total
        counts = {
            _NO_COST: total.jobs_without_cost,
            _NO_SAVED_COST: total.jobs_without_saved_cost * (total.jobs_without_saved_cost > total.jobs_without_cost),
            _FORECAST_PRICES: total.jobs_on_forecast_prices,
        }
        return " ".join((_COST, *(text.format(count, total.jobs) for text, count in counts.items() if count > 0)))
