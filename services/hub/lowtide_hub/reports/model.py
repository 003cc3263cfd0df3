"""A report with its method in words, and the little of each job that it is made from."""

from collections.abc import Iterable

from pydantic import AliasPath, ConfigDict, Field, computed_field

from lowtide.api.receipts import Receipt
from lowtide.api.reports import Dimension, ReportSums
from lowtide.figures import grams
from lowtide.values import Instant, Value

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


class Report(ReportSums):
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
