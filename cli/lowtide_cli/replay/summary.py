"""A finished replay as JSON, as a schedule, and as a table for people."""

import csv
import io
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, timedelta

from lowtide.durations import format_duration
from lowtide_cli.output import NOTHING, grams, print_table, say
from lowtide_cli.replay import money
from lowtide_cli.replay.inputs import Inputs
from lowtide_cli.replay.results import CLEANEST_NOW, GREEDY, LOWTIDE, RUN_NOW, Comparison, RunTotals, Score

TITLES = {RUN_NOW: "Run now, at home", CLEANEST_NOW: "Cleanest cluster, now", GREEDY: "Greedy", LOWTIDE: "Lowtide"}
WHAT_IF = "What-if with a perfect forecast"
MODELLED = "Energy is modelled from each job's CPUs, GPUs and runtime, not metered."
CARBON_PRICE = "Carbon price"
TEAM_HEADINGS = ("Team", "Weight", "Jobs", "CO2", "Saved", "Saving", "Delay p50", "p90", "Max", "Late")


@dataclass(frozen=True)
class Replay:
    inputs: Inputs
    comparison: Comparison

    @property
    def lowtide(self) -> Score:
        return self.comparison.outcomes[LOWTIDE]

    @property
    def is_what_if(self) -> bool:
        return self.comparison.forecast == "perfect"

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.inputs.notes, *self.comparison.notes)

    def title(self, strategy: str) -> str:
        return TITLES[strategy] + " (what-if)" * (self.is_what_if and strategy in (GREEDY, LOWTIDE))

    @property
    def scores(self) -> list[tuple[str, Score, RunTotals]]:
        """A title and totals for each strategy, and then for its runs on marginal values, if those are apart."""
        outcomes = self.comparison.outcomes
        return [(self.title(name), each, each) for name, each in outcomes.items()] + [
            (f"{self.title(name)}, in marginal zones", each, each.marginal)
            for name, each in outcomes.items()
            if each.marginal
        ]

    @property
    def team_rows(self) -> Iterator[list[str]]:
        """Each team's figures with Lowtide, under `TEAM_HEADINGS`. Its runs on marginal values have a row apart."""
        weights = {team.name: team.weight for team in self.inputs.teams}
        for team, score in self.lowtide.teams.items():
            waits = (wait(score.delay_minutes[name]) for name in ("p50", "p90", "max"))
            about = team, f"{weights.get(team, 1):g}", f"{len(score.runs):,}"
            yield [*about, grams(score.co2_g), grams(score.saved_g), saved(score), *waits, f"{score.late:,}"]
            if apart := score.marginal:
                figures = grams(apart.co2_g), grams(apart.saved_g), saved(apart)
                yield [f"{team}, in marginal zones", NOTHING, NOTHING, *figures, *[NOTHING] * 4]

    @property
    def has_prices(self) -> bool:
        return any(spec.prices for spec in self.inputs.clusters)

    @property
    def cost_tables(self) -> dict[str, dict[str, Score]]:
        """What cost is shown beside carbon for, by the heading of its names."""
        tables = {
            "Strategy": {self.title(name): each for name, each in self.comparison.outcomes.items()},
            "Team": self.lowtide.teams,
            "Project": {name or "(no project)": each for name, each in self.lowtide.projects.items()},
            CARBON_PRICE: money.by_carbon_price(self.comparison.curve),
        }
        return {heading: scores for heading, scores in tables.items() if scores and self.has_prices}

    @property
    def bound_percent(self) -> float | None:
        """The most that any plan could have saved."""
        bound_g, baseline_g = self.comparison.hindsight_bound_g, self.comparison.outcomes[RUN_NOW].co2_g
        return None if bound_g is None else 100 * (1 - bound_g / baseline_g) if baseline_g else 0


def as_json(replay: Replay) -> dict[str, object]:
    comparison = replay.comparison
    return {
        **_figures_with_teams(replay.lowtide),
        "signal": comparison.signal,
        "watts_assumed": any(run.watts_assumed for run in replay.lowtide.runs),
        "hindsight_bound_g": comparison.hindsight_bound_g,
        "jobs": len(replay.inputs.jobs),
        "skipped": dict(replay.inputs.skipped),
        "forecast": comparison.forecast,
        "stay_home": comparison.stay_home,
        "what_if": replay.is_what_if,
        "energy": "modelled",
        "strategies": {name: _figures_with_teams(outcome) for name, outcome in comparison.outcomes.items()},
        "carbon_price": comparison.carbon_price,
        "curve": [{"carbon_price": each, **_figures(score)} for each, score in comparison.curve],
        "notes": list(replay.notes),
    }


def _figures(outcome: Score) -> dict[str, object]:
    apart = "strategy", "runs", "teams", "projects"
    figures = {name: value for name, value in vars(outcome).items() if name not in apart}
    return figures | {"marginal": outcome.marginal and asdict(outcome.marginal)}


def _figures_with_teams(outcome: Score) -> dict[str, object]:
    teams, projects = (
        {name: {"jobs": len(score.runs), **_figures(score)} for name, score in scores.items()}
        for scores in (outcome.teams, outcome.projects)
    )
    return _figures(outcome) | {"teams": teams, "projects": projects}


def as_schedule(replay: Replay) -> str:
    """Starts keep their fractions of a second: rounded, one could come before its submission."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    has_types = any(run.gpu_type for run in replay.lowtide.runs)
    has_parts = any(job.pausable for job in replay.inputs.jobs)
    more = *["gpu_type"] * has_types, *["cost"] * replay.has_prices, *["minutes"] * has_parts
    writer.writerow(("job_id", "cluster", "start", *more))
    for run in replay.lowtide.runs:
        for (start, end), cost in zip(run.stretches, run.part_costs, strict=True):
            at, minutes = start.astimezone(UTC).isoformat().replace("+00:00", "Z"), (end - start).total_seconds() / 60
            costs = ["" if cost is None else f"{cost:z.12g}"] * replay.has_prices
            writer.writerow(
                (run.job_id, run.cluster, at, *[run.gpu_type] * has_types, *costs, *[f"{minutes:.14g}"] * has_parts)
            )
    return text.getvalue()


def show(replay: Replay) -> None:
    lowtide = replay.lowtide
    if replay.is_what_if:
        say(f"{WHAT_IF}. No real forecast is perfect.\n")
    print_table(("STRATEGY", "CO2", "SAVED", "DELAY P50", "P90", "P99", "MAX", "LATE"), _rows(replay))
    if lowtide.teams:
        say(f"\nEach team with {replay.title(LOWTIDE)}:")
        print_table([heading.upper() for heading in TEAM_HEADINGS], replay.team_rows)
    for heading, scores in replay.cost_tables.items():
        say(f"\nCarbon and cost, by {heading.lower()}:")
        print_table([each.upper() for each in (heading, *money.HEADINGS)], money.cost_rows(scores))
    late = f"with {lowtide.late:,} of {len(lowtide.runs):,} jobs late"
    late += f", {lowtide.late_through_waiting:,} of them through waiting" * bool(lowtide.late)
    say(f"\n{replay.title(LOWTIDE)} {outcome_of(lowtide)}{' in average zones' * bool(lowtide.marginal)}, {late}.")
    if lowtide.saved_g is not None:
        say(f"Saved by place: {grams(lowtide.saved_by_place_g)}. Saved by time: {grams(lowtide.saved_by_time_g)}.")
    if lowtide.move_g:
        say(f"Moving data cost {grams(lowtide.move_g)}, which is part of its CO2.")
    if lowtide.marginal:
        say(f"In marginal zones, which are totalled apart, it {outcome_of(lowtide.marginal)}.")
    say(MODELLED)
    for note in replay.comparison.notes:
        say(note)


def outcome_of(totals: RunTotals) -> str:
    """The saving, as the end of a sentence about a strategy."""
    if totals.saved_g is None:
        return "has no saving that can be known"
    change, share = "saved" if totals.saved_g >= 0 else "added", percent(abs(totals.saved_percent or 0))
    return f"would have {change} {grams(abs(totals.saved_g))} of CO2 ({share} of {grams(totals.baseline_co2_g)})"


def percent(figure: float | None) -> str:
    return NOTHING if figure is None else f"{figure:z.1f}%"


def saved(totals: RunTotals) -> str:
    """The share saved, and how many jobs it leaves out."""
    left_out = f" ({totals.jobs_without_saving:,} not counted)" if totals.jobs_without_saving else ""
    return percent(totals.saved_percent) + left_out


def _rows(replay: Replay) -> Iterator[list[str]]:
    for title, score, totals in replay.scores:
        waits = [*map(wait, score.delay_minutes.values()), f"{score.late:,}"] if totals is score else [NOTHING] * 5
        yield [title, grams(totals.co2_g), saved(totals), *waits]
    if (bound_g := replay.comparison.hindsight_bound_g) is not None:
        yield ["Hindsight bound", grams(bound_g), percent(replay.bound_percent), *[NOTHING] * 5]


def wait(minutes: float) -> str:
    return format_duration(timedelta(minutes=round(minutes) if minutes >= 1 else minutes))
