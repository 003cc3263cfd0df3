"""A replay as one page that needs no script and no other file."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from itertools import pairwise
from typing import get_args

import numpy as np

from lowtide import __version__
from lowtide.figures import in_one_unit, kwh
from lowtide.resources import RESOURCE_UNITS
from lowtide.sites import PowerFigure
from lowtide_cli.output import grams
from lowtide_cli.replay import money
from lowtide_cli.replay.charts import Period, cost_chart, histogram, zone_chart
from lowtide_cli.replay.results import CLEANEST_NOW, GREEDY, LOWTIDE, RUN_NOW
from lowtide_cli.replay.summary import (
    CARBON_PRICE,
    MODELLED,
    TEAM_HEADINGS,
    WHAT_IF,
    Replay,
    outcome_of,
    percent,
    saved,
    wait,
)
from lowtide_cli.replay.zones import ZoneView, period_of, zone_views
from lowtide_hub.clusters.model import Cluster

_STRATEGIES = {
    RUN_NOW: "The baseline: no move and no wait",
    CLEANEST_NOW: "Moves, and waits only for room",
    GREEDY: "Each job takes the best slot left",
    LOWTIDE: "Plans all waiting jobs together",
}
_DELAY_LIMITS_MINUTES = (0, 15, 60, 180, 360, 720, 1440, 2880)


def as_html(replay: Replay) -> str:
    period = period_of(replay)
    zones = zone_views(replay, period)
    style = files("lowtide_cli.replay").joinpath("report.css").read_text(encoding="utf-8")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Lowtide replay{" (what-if)" * replay.is_what_if}: {_change(replay)}</title>
<style>{style}</style>
</head>
<body>
<main>
{_headline(replay, zones)}
{_strategies(replay)}
{_place_and_time(replay)}{_money(replay)}
{_zones(zones, period)}
{_delays(replay)}
{_teams(replay)}
{_method(replay)}
<footer>Made by Lowtide {__version__} from {escape(", ".join(replay.inputs.file_names))}. Times are in UTC.</footer>
</main>
</body>
</html>
"""


def _change(replay: Replay) -> str:
    if (share := replay.lowtide.saved_percent) is None:
        return "no saving that can be known"
    return f"{abs(share):.1f}% {'less' if share >= 0 else 'more'} carbon"


def _lead(replay: Replay) -> str:
    lowtide, sentences = replay.lowtide, []
    if lowtide.baseline_co2_g is not None:
        which = "the jobs that have a saving" if lowtide.jobs_without_saving else "these jobs"
        sentences.append(
            f"Run at once on their home clusters, {which}{' in average zones' * bool(lowtide.marginal)} come to "
            f"<b>{grams(lowtide.baseline_co2_g)}</b> of CO₂. With Lowtide choosing "
            f"{'when' if replay.comparison.stay_home else 'where and when'}"
            f"{', on a perfect forecast' * replay.is_what_if}, they would have come to "
            f"<b>{grams(lowtide.co2_g - lowtide.co2_without_saving_g)}</b>."
        )
    if count := lowtide.jobs_without_saving:
        sentences.append(f"Jobs with no saving ({count:,}) come to {grams(lowtide.co2_without_saving_g)}.")
    if lowtide.marginal:
        sentences.append(f"In marginal zones, which are totalled apart, Lowtide {outcome_of(lowtide.marginal)}.")
    return " ".join(sentences)


def _headline(replay: Replay, zones: Sequence[ZoneView]) -> str:
    lowtide, jobs = replay.lowtide, replay.inputs.jobs
    days = dict.fromkeys(f"{at.day} {at:%B %Y}" for at in (jobs[0].submitted_at, jobs[-1].submitted_at))
    saved_g = lowtide.saved_g
    cards = (
        (grams(saved_g and abs(saved_g)), f"of CO₂ {'saved' if (saved_g or 0) >= 0 else 'added'}"),
        (f"{len(jobs) - lowtide.late:,} of {len(jobs):,}", "jobs met their deadline"),
        (wait(lowtide.delay_minutes["p50"]), "median wait to start"),
        (f"{kwh(sum(zone.energy_kwh for zone in zones))} kWh", "of energy, modelled"),
    )
    what_if = f'<p class="what-if"><b>{WHAT_IF}.</b> No real forecast is perfect, so expect less than this.</p>'
    return f"""<header>
<p class="eyebrow">Lowtide replay · {" to ".join(days)}</p>
{what_if * replay.is_what_if}
<h1>The same work, with <em>{_change(replay)}</em></h1>
<p class="lead">{_lead(replay)}</p>
<div class="cards">{"".join(f"<p><b>{figure}</b>{words}</p>" for figure, words in cards)}</div>
</header>"""


def _strategies(replay: Replay) -> str:
    def row(title: str, words: str, bar: str, co2_g: float, *rest: str) -> list[str]:
        return [f"{title}<small>{words}</small>", bar, grams(co2_g), *rest]

    most_g, rows = max(outcome.co2_g for outcome in replay.comparison.outcomes.values()), []
    for title, score, totals in replay.scores:
        bar, late = _bar(score.co2_g, most_g, "ours" if score.strategy == LOWTIDE else ""), f"{score.late:,}"
        bar, late = (bar, late) if totals is score else ("", "")
        rows.append(row(title, _STRATEGIES[score.strategy], bar, totals.co2_g, saved(totals), late))
    if (bound_g := replay.comparison.hindsight_bound_g) is not None:
        words, bar = "The floor, with the future known", _bar(bound_g, most_g, "bound")
        rows.append(row("Hindsight bound", words, bar, bound_g, percent(replay.bound_percent), ""))
    lead = "Each one gets the same jobs, and is charged at the actual intensity, not at the forecast."
    return _section("Strategies compared", lead, _table(("Strategy", "", "CO₂", "Saved", "Late"), rows))


def _place_and_time(replay: Replay) -> str:
    lowtide, baseline_g = replay.lowtide, replay.lowtide.baseline_co2_g
    if baseline_g is None:
        return ""
    parts = (
        ("Place", "Running on a cleaner cluster", lowtide.saved_by_place_g or 0),
        ("Time", "Waiting there for a cleaner hour", lowtide.saved_by_time_g or 0),
    )
    most_g = max(abs(saved_g) for _, _, saved_g in parts)
    rows = (
        (
            f"{title}<small>{words}</small>",
            _bar(abs(saved_g), most_g, "ours" if saved_g >= 0 else "loss"),
            grams(saved_g),
            percent(100 * saved_g / baseline_g if baseline_g else 0),
        )
        for title, words, saved_g in parts
    )
    lead = "Place is what the chosen clusters would have saved with no wait. Time is the rest."
    return _section("Where the saving came from", lead, _table(("Choice", "", "Saved", "Of the baseline"), rows))


def _money(replay: Replay) -> str:
    if not (tables := replay.cost_tables):
        return ""
    headings, parts = [heading.replace("CO2", "CO₂") for heading in money.HEADINGS], []
    for heading, scores in tables.items():
        if heading == CARBON_PRICE:
            parts.append(_curve(replay))
        parts.append(_table((heading, *headings), _escaped(money.cost_rows(scores))))
    lead = "In the fleet's currency, at the actual prices. A tonne has a negative price where money was saved too."
    return _section("What it cost in money", lead, "".join(parts))


def _curve(replay: Replay) -> str:
    """Only what is known of every job can be set side by side."""
    scores = money.by_carbon_price(replay.comparison.curve)
    points = [
        (name, x.cost, x.co2_g / 1000) for name, x in scores.items() if x.cost is not None and not x.jobs_without_cost
    ]
    if not points:
        return "<p>No curve is drawn, since the cost of some jobs is unknown.</p>"
    run_now = replay.comparison.outcomes[RUN_NOW]
    is_known = run_now.cost is not None and not run_now.jobs_without_cost
    baseline = (replay.title(RUN_NOW), run_now.cost or 0, run_now.co2_g / 1000) if is_known else None
    caption = "Carbon against cost. Each point is a replay, and is labelled with its carbon price."
    return f"<figure><figcaption>{caption}</figcaption>{cost_chart('Carbon against cost', points, baseline)}</figure>"


def _zones(zones: Sequence[ZoneView], period: Period) -> str:
    most_intensity = max(float(np.nan_to_num(zone.series.intensity).max()) for zone in zones)
    most_kw = max(float(max(zone.series.load_kw.max(), zone.series.baseline_kw.max())) for zone in zones)
    after_kwh, before_kwh = sum(zone.energy_kwh for zone in zones), sum(zone.baseline_kwh for zone in zones)
    figures = (
        f"<figure><figcaption><span><b>{escape(zone.name)}</b> {escape(', '.join(zone.clusters))}</span><span>"
        f"Share of the energy: {zone.baseline_kwh / before_kwh:.0%} in the baseline, "
        f"{zone.energy_kwh / after_kwh:.0%} with Lowtide</span></figcaption>"
        f"{zone_chart(f'Carbon and load in {zone.name}', period, zone.series, most_intensity, most_kw)}</figure>"
        for zone in zones
    )
    legend = (
        '<p class="legend"><span class="intensity">Carbon intensity</span>'
        '<span class="after">Load with Lowtide</span><span class="before">Load in the baseline</span></p>'
    )
    lead = "Each zone's carbon, and the work that ran on it. All charts share their scales."
    return _section("Zone by zone", lead, legend + "".join(figures))


def _delays(replay: Replay) -> str:
    limits = _DELAY_LIMITS_MINUTES
    between = [f"{wait(low)} to {wait(high)}" for low, high in pairwise(limits[1:])]
    names = ["no wait", f"up to {wait(limits[1])}", *between, f"over {wait(limits[-1])}"]
    counts = Counter(bisect_left(limits, run.delay_minutes) for run in replay.lowtide.runs)
    bars = [(name, counts[index]) for index, name in enumerate(names[: max(5, *counts) + 1])]
    rows = (
        (replay.title(name), *map(wait, outcome.delay_minutes.values()))
        for name, outcome in replay.comparison.outcomes.items()
    )
    table = _table(("Strategy", "Median", "90th percentile", "99th percentile", "Longest"), rows)
    lead = "The time from a job's submission to its start. The chart is for Lowtide."
    return _section("What it cost in waiting", lead, histogram("Jobs by their wait with Lowtide", bars) + table)


def _teams(replay: Replay) -> str:
    if not replay.lowtide.teams:
        return ""
    headings = [heading.replace("CO2", "CO₂") for heading in TEAM_HEADINGS]
    lead = "What each team's jobs saved with Lowtide, and how long they waited to start."
    return _section("Team by team", lead, _table(headings, _escaped(replay.team_rows)))


def _method(replay: Replay) -> str:
    forecast = "the true future, as a what-if" if replay.is_what_if else "a forecast made from the past alone"
    kinds = ", ".join(sorted({str(history.kind) for history in replay.inputs.carbon.values()})) or "fixed"
    method = (
        f"Lowtide's own planner and gate rules ran on a virtual clock. They saw each job only once it was submitted, "
        f"and decided on {forecast}.",
        "The baseline starts each job when it was submitted, on its home cluster or else on the cleanest that fits "
        "it, and ignores capacity. The other strategies keep within each cluster's capacity.",
        f"{MODELLED} Idle power and the making of hardware are not counted, nor is the transfer of data "
        "that the trace does not give.",
        f"Carbon is energy times the intensity that was given (its kind: {kinds}). An average intensity shares out "
        "a grid's emissions, and does not say how much they would fall.",
    )
    clusters = (
        (
            escape(spec.name),
            *(f"{Cluster(spec=spec).declared[name]:,.10g}" for name in RESOURCE_UNITS),
            *(f"{getattr(spec, name):g}{' (assumed)' * (name in spec.assumed)}" for name in get_args(PowerFigure)),
        )
        for spec in replay.inputs.clusters
    )
    points = "".join(f"<li>{escape(point)}</li>" for point in (*method, *replay.notes))
    table = _table(("Cluster", "CPUs", "GiB", "GPUs", "W per CPU", "W per GPU", "PUE"), clusters)
    return _section(
        "Method and limits", "This is a simulation of the past, not a promise.", f"<ul>{points}</ul>{table}"
    )


def _bar(value: float, most: float, style: str) -> str:
    return f'<span class="bar {style}" style="width:{100 * value / most if most else 0:.1f}%"></span>'


def _section(title: str, lead: str, body: str) -> str:
    return f'<section>\n<h2>{title}</h2>\n<p class="about">{lead}</p>\n{body}\n</section>'


def _escaped(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    return [[*map(escape, row)] for row in in_one_unit(rows)]


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells are HTML, already escaped."""
    head = "".join(f'<th scope="col">{heading}</th>' for heading in headings)
    body = "\n".join(
        f'<tr><th scope="row">{name}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
        for name, *cells in in_one_unit(rows)
    )
    return f'<div class="wide"><table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table></div>'
