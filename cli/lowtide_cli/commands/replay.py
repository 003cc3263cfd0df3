"""`lowtide replay`: what Lowtide would have saved."""

import math
import os
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lowtide_cli.options import AsJson, minutes
from lowtide_cli.output import console, print_json, say
from lowtide_cli.table_options import DateOrder, Decimal, Timezone, table_options

if TYPE_CHECKING:
    from lowtide_cli.replay.inputs import Inputs
    from lowtide_cli.replay.results import Comparison

MOST_CARBON_PRICES = 20

app = typer.Typer(
    help="Show what Lowtide would have saved, from files of the past.\n\n"
    "Example: `lowtide replay jobs jobs.csv --clusters clusters.json --carbon carbon.csv`",
    no_args_is_help=True,
)


class Forecast(StrEnum):
    BUILT_IN = "built-in"
    PERFECT = "perfect"


@app.command()
def jobs(
    trace: Annotated[
        Path,
        typer.Argument(
            help="A CSV of past jobs, or the output of sacct -P, or of kubectl get jobs or workloads -o json.",
            show_default=False,
        ),
    ],
    clusters: Annotated[Path, typer.Option(help="A list of clusters, in JSON or YAML.", show_default=False)],
    carbon: Annotated[
        list[Path] | None, typer.Option(help="A carbon file. May repeat. Not needed if every cluster is fixed.")
    ] = None,
    teams: Annotated[
        Path | None, typer.Option(help="A list of teams with their weights and quotas, in JSON or YAML.")
    ] = None,
    prices: Annotated[
        list[Path] | None, typer.Option(help="A file of electricity prices per MWh, for clusters that pay by them.")
    ] = None,
    carbon_prices: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Draw carbon against cost: replay again at each, as in 0,100,500 per tonne."),
    ] = None,
    stay_home: Annotated[bool, typer.Option("--stay-home", help="Shift in time only: no job leaves its home.")] = False,
    slack: Annotated[
        str | None, typer.Option(metavar="DURATION", help="How long a job with no deadline may wait, such as 12h.")
    ] = None,
    forecast: Annotated[
        Forecast, typer.Option(case_sensitive=False, help="A perfect one is a what-if: it knows the future.")
    ] = Forecast.BUILT_IN,
    hindsight: Annotated[bool, typer.Option("--hindsight", help="Also bound what any plan could save.")] = False,
    schedule_out: Annotated[Path | None, typer.Option(help="Write Lowtide's schedule to this CSV file.")] = None,
    report: Annotated[Path | None, typer.Option(help="Write a page with charts to this HTML file.")] = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    as_json: AsJson = False,
) -> None:
    """Replay past jobs, and compare Lowtide with running them at once.

    Example, from examples/replay: `lowtide replay jobs jobs.csv --clusters clusters.json
    --carbon synthetic-carbon.csv --report report.html`
    """
    from lowtide_cli.replay import summary
    from lowtide_cli.replay.inputs import read_inputs
    from lowtide_cli.replay.report import as_html

    slack_minutes = None if slack is None else 0 if slack.strip() == "0" else minutes(slack, "--slack")
    given = [trace, clusters, *(carbon or ()), *(prices or ()), *([teams] if teams else [])]
    _check_writable({"--schedule-out": schedule_out, "--report": report}, given)
    options = table_options(date_order, decimal, timezone)
    inputs = read_inputs(trace, clusters, carbon or (), options, slack_minutes, teams=teams, prices=prices or ())
    points = [] if carbon_prices is None else _carbon_prices(carbon_prices, inputs)
    for note in inputs.notes:
        say(note, stderr=True)
    comparison = _compare(
        inputs, points, perfect=forecast == Forecast.PERFECT, hindsight=hindsight, stay_home=stay_home
    )
    replay = summary.Replay(inputs, comparison)
    # Files come first, since a pipe that closes early ends the process.
    for path, render in ((schedule_out, summary.as_schedule), (report, as_html)):
        if path:
            path.write_text(render(replay), encoding="utf-8", errors="replace")
            say(f"Wrote {path}{', a what-if with a perfect forecast' * replay.is_what_if}", stderr=True)
    if as_json:
        print_json(summary.as_json(replay))
    else:
        summary.show(replay)


@app.command()
def traffic(
    carbon: Annotated[list[Path], typer.Option(help="A carbon file. May repeat.", show_default=False)],
    zone: Annotated[str, typer.Option(help="The zone in which the service runs.", show_default=False)],
    since: Annotated[str, typer.Option("--from", metavar="TIME", help="When to begin.", show_default=False)],
    until: Annotated[str, typer.Option("--to", metavar="TIME", help="When to end.", show_default=False)],
    config: Annotated[Path, typer.Option(help="The service's config, as for PUT /config.", show_default=False)],
    requests: Annotated[
        Path | None, typer.Option(help="A CSV with the columns datetime and requests.", show_default="steady")
    ] = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    as_json: AsJson = False,
) -> None:
    """Replay a routed service, and compare its policy with a fixed mix of the same precision.

    Example: `lowtide replay traffic --carbon carbon.csv --zone GB --from 2023-01-01 --to 2023-04-01
    --config examples/traffic/config.json`
    """
    from rich.progress import track

    from lowtide_cli.replay.traffic import summary
    from lowtide_cli.replay.traffic.inputs import read_traffic_inputs
    from lowtide_cli.replay.traffic.simulation import replay_traffic
    from lowtide_decision_engine.settings import EngineSettings

    options, screen = table_options(date_order, decimal, timezone), console(stderr=True)
    inputs = read_traffic_inputs(config, carbon, zone, since, until, requests, options)
    for note in inputs.notes():
        say(note, stderr=True)
    run, count = replay_traffic(inputs, EngineSettings.load()), (inputs.end - inputs.start) / inputs.step
    steps = list(track(run, "Replaying", count, console=screen, transient=True, disable=not screen.is_terminal))
    savings = summary.savings_of(steps, inputs.config.energies)
    if as_json:
        print_json(summary.as_json(steps, savings))
    else:
        summary.show(inputs, steps, savings)


def _carbon_prices(text: str, inputs: "Inputs") -> list[float]:
    from lowtide.files.text import unreadable

    try:
        found = {float(part) for part in text.split(",")}
    except ValueError:
        found = set()
    if not 0 < len(found) <= MOST_CARBON_PRICES or not all(0 <= each < math.inf for each in found):
        problem = f"{text[:60]!r} is not a list of up to {MOST_CARBON_PRICES} prices of 0 or more"
        raise unreadable("", "--carbon-prices", problem, "Write it as in 0,50,100,500")
    if not any(spec.has_prices for spec in inputs.clusters):
        raise unreadable("", "--carbon-prices", "no cluster has prices", "Give the clusters `prices` in their file")
    return sorted(found)


def _compare(
    inputs: "Inputs", carbon_prices: Sequence[float], *, perfect: bool, hindsight: bool, stay_home: bool
) -> "Comparison":
    from rich.progress import Progress, TimeElapsedColumn

    from lowtide_cli.replay.simulation import compare
    from lowtide_cli.solver import prepare_solver
    from lowtide_decision_engine.settings import EngineSettings

    settings, screen = EngineSettings.load(), console(stderr=True)
    prepare_solver()
    columns = *Progress.get_default_columns()[:-1], TimeElapsedColumn()
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as bar:
        task = bar.add_task(f"Replaying {len(inputs.jobs):,} jobs{' as a what-if' * perfect}", total=1)
        return compare(
            inputs.jobs,
            inputs.clusters,
            inputs.carbon,
            settings,
            teams=inputs.teams,
            prices=inputs.prices,
            carbon_prices=carbon_prices,
            stay_home=stay_home,
            perfect_forecast=perfect,
            hindsight=hindsight,
            progress=lambda share: bar.update(task, completed=share),
        )


def _check_writable(outputs: Mapping[str, Path | None], inputs: Sequence[Path]) -> None:
    """Before the long run, and without changing a file that is there."""
    from lowtide.files.text import unreadable

    taken = {os.path.realpath(path): "an input" for path in inputs}
    for flag, path in outputs.items():
        if path is None:
            continue
        if (use := taken.setdefault(os.path.realpath(path), f"the file of {flag}")) != f"the file of {flag}":
            raise unreadable("", flag, f"{path} is also {use}", "Give another path")
        try:
            if not path.is_fifo():  # opening one would wait for its reader, and closing it would end the stream
                is_new = not os.path.lexists(path)
                path.open("a").close()
                if is_new:
                    path.unlink()
        except OSError as error:
            suggestion = "Give a file in a folder that exists and that you may write to"
            raise unreadable("", flag, f"{path} cannot be written: {error.strerror}", suggestion) from None
