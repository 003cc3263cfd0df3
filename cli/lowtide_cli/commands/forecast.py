"""`lowtide forecast`: the built-in forecast, from a file."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lowtide.durations import format_duration
from lowtide.figures import stamp
from lowtide_cli.options import AsJson
from lowtide_cli.output import print_json, print_table, say
from lowtide_cli.table_options import DateOrder, Decimal, Timezone, table_options, table_time

if TYPE_CHECKING:
    from lowtide.errors import Refusal
    from lowtide.files.carbon import ZoneHistory

MOST_HOURS = 31 * 24
MOST_VALUES = 1_000_000
LONGEST_SILENCE = timedelta(days=14)
"""How far past a zone's last row `--at` may lie. A later time is more likely a slip, or the wrong file."""
_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS = 24

Points = list[tuple[datetime, float]]


def forecast(
    carbon: Annotated[list[Path], typer.Option(help="A file of carbon history. May repeat.", show_default=False)],
    zone: Annotated[list[str] | None, typer.Option(help="A zone to forecast. May repeat.", show_default="all")] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Use only rows up to this time.", show_default="the last row")
    ] = None,
    hours: Annotated[float, typer.Option(help="How far ahead to forecast.")] = 24,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    timezone: Timezone = None,
    as_json: AsJson = False,
) -> None:
    """Forecast carbon intensity from its history, with no server.

    Rows that hold only a provider's forecast count as history. The JSON is `{zones: {ZONE: [{time, value}]}}`.

    Example: `lowtide forecast --carbon carbon.csv --zone GB --hours 48`
    """
    from lowtide.files.carbon import read_carbon

    if not 0 < hours <= MOST_HOURS:
        raise _refusal("--hours", f"must be above 0 and at most {MOST_HOURS}", "Give a number such as 24")
    options = table_options(date_order, decimal, timezone)
    moment = None if at is None else table_time(at, "--at", options)
    histories = _chosen(read_carbon(carbon, options), zone or ())
    steps = {each.zone: max(1, math.ceil(timedelta(hours=hours) / each.step)) for each in histories}
    if (count := sum(steps.values())) > MOST_VALUES:
        message = f"asks for {count:,} values, and the most is {MOST_VALUES:,}"
        raise _refusal("--hours", message, "Ask for fewer hours or zones")
    zones = {each.zone: _points(each, moment, steps[each.zone]) for each in histories}
    for note in dict.fromkeys(f"{each.source}: {note}" for each in histories for note in each.notes):
        say(note, stderr=True)
    if as_json:
        listed = {name: [{"time": stamp(t), "value": value} for t, value in points] for name, points in zones.items()}
        print_json({"zones": listed})
    else:
        _show(zones)


def _chosen(histories: Mapping[str, "ZoneHistory"], names: Sequence[str]) -> list["ZoneHistory"]:
    from lowtide.errors import suggest_one_of

    by_folded = {name.casefold(): history for name, history in histories.items()}
    wanted = {name.strip().casefold(): name for name in names or histories}
    for folded, name in wanted.items():
        if folded not in by_folded:
            files = ", ".join(dict.fromkeys(each.source for each in histories.values()))
            raise _refusal("--zone", f"there is no zone {name[:40]!r} in {files}", suggest_one_of(name, histories))
    return [by_folded[folded] for folded in wanted]


def _points(history: "ZoneHistory", at: datetime | None, steps: int) -> Points:
    import numpy as np

    from lowtide_decision_engine import forecasting

    last_row = history.end - history.step
    at = at or last_row
    if not history.start <= at <= last_row + LONGEST_SILENCE:
        where = "before the first" if at < history.start else f"over {format_duration(LONGEST_SILENCE)} after the last"
        suggestion = f"Give a time from {stamp(history.start)} to {stamp(last_row)}, or a file that covers it"
        raise _refusal("--at", f"{stamp(at)} is {where} row of {history.zone}", suggestion, history.source)
    rows = (at - history.start) // history.step + 1
    past = history.values[:rows]
    known = np.flatnonzero(~np.isnan(past))
    if not len(known):
        later = "" if np.isnan(history.values).all() else "give a later --at, "
        suggestion = f"Fill in its values, {later}or name other zones with --zone"
        raise _refusal(f"zone {history.zone}", f"has no known value up to {stamp(at)}", suggestion, history.source)
    if not past[known].any():
        suggestion = "That is how a broken feed looks. Check the export, or name other zones with --zone"
        raise _refusal(f"zone {history.zone}", f"has nothing but zeros up to {stamp(at)}", suggestion, history.source)
    if silent := rows - 1 - int(known[-1]):
        say(f"{history.zone}: nothing is known of the last {format_duration(silent * history.step)}", stderr=True)
    past = np.pad(past, (0, rows - len(past)), constant_values=np.nan)
    values = forecasting.forecast(past, history.step, steps, start=history.start)
    return [(history.start + (rows + ahead) * history.step, float(f"{v:.6g}")) for ahead, v in enumerate(values)]


def _show(zones: Mapping[str, Points]) -> None:
    def row(zone: str, points: Points) -> list[str]:
        values = [value for _, value in points]
        figures = (f"{figure:,.0f}" for figure in (sum(values) / len(values), max(values), min(values)))
        first, cleanest = points[0][0], points[values.index(min(values))][0]
        return [zone, f"{first:%Y-%m-%d %H:%M}", _sparkline(values), *figures, f"{cleanest:%b %d %H:%M}"]

    columns = ("ZONE", "FROM", "FORECAST", "MEAN", "HIGH", "LOW", "LOW AT")
    print_table(columns, (row(zone, points) for zone, points in zones.items()))
    say("\nIn g/kWh and UTC. --json has every value.")


def _sparkline(values: Sequence[float]) -> str:
    width = math.ceil(len(values) / _MOST_BARS)
    means = [sum(part) / len(part) for part in (values[at : at + width] for at in range(0, len(values), width))]
    low, spread = min(means), max(max(means) - min(means), 1.0)  # a spread under 1 g/kWh is no shape
    return "".join(_BARS[round((mean - low) / spread * (len(_BARS) - 1))] for mean in means)


def _refusal(field: str, message: str, suggestion: str, source: str = "") -> "Refusal":
    from lowtide.errors import Refusal

    return Refusal.of("valid-value", field, message, suggestion, source=source)
