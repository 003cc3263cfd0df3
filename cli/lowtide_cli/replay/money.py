"""A replay's cost beside its carbon, as the rows of tables."""

from collections.abc import Iterator, Mapping, Sequence

from lowtide.carbon_price import GRAMS_PER_TONNE
from lowtide_cli.output import NOTHING, grams, money
from lowtide_cli.replay.results import Score

HEADINGS = ("CO2", "CO2 saved", "Cost", "Money saved", "Paid per tonne")


def cost_rows(scores: Mapping[str, Score]) -> Iterator[list[str]]:
    """A row under `HEADINGS` for each, after its name."""
    for name, score in scores.items():
        is_partial = score.cost is not None and score.jobs_without_cost
        cost = money(score.cost) + (f" ({score.jobs_without_cost:,} not known)" if is_partial else "")
        paid = paid_per_tonne(score)
        figures = grams(score.co2_g), grams(score.saved_g), cost, money(score.saved_cost)
        yield [name, *figures, NOTHING if paid is None else f"{paid:z,.0f}"]


def paid_per_tonne(score: Score) -> float | None:
    """Over the jobs whose two savings are both known. It is negative where money was saved too."""
    extra_cost = saved_g = 0.0
    for run in score.runs:
        if run.cost is not None and run.baseline_cost is not None and run.baseline_co2_g is not None:
            extra_cost, saved_g = extra_cost + run.cost - run.baseline_cost, saved_g + run.baseline_co2_g - run.co2_g
    return extra_cost / saved_g * GRAMS_PER_TONNE if saved_g > 1e-6 else None


def by_carbon_price(curve: Sequence[tuple[float, Score]]) -> dict[str, Score]:
    return {f"{carbon_price:,.10g}": score for carbon_price, score in curve}
