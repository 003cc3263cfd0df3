"""Tables and figures for people. Users' text stays text: it is never read as markup, or obeyed by a terminal."""

import json
import sys
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from lowtide import figures
from lowtide.clock import utc_now
from lowtide.durations import format_duration
from lowtide_cli.terminal import printable

if TYPE_CHECKING:  # these are slow to load, and help does without them
    from pydantic import BaseModel
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from lowtide.api.cluster_spec import Node
    from lowtide.api.jobs import RecordSpec
    from lowtide.api.receipts import Receipt
    from lowtide.messages.planning import Part
    from lowtide.resources import Resources

NOTHING = "-"
_PIPE_WIDTH = 240
_STYLES = {
    "Pending": "yellow",
    "Running": "cyan",
    "Paused": "yellow",
    "Completed": "green",
    "Failed": "red",
    "Cancelled": "dim",
    "ready": "green",
    "unreachable": "red",
    "unknown": "yellow",
    "ok": "green",
    "warning": "yellow",
    "failed": "red",
    "skipped": "dim",
}


def console(*, stderr: bool = False) -> "Console":
    from lowtide_cli.screen import Screen

    made = Screen(stderr=stderr)
    if not made.is_terminal:
        made.width = _PIPE_WIDTH
    return made


def say(*parts: "str | Text", stderr: bool = False) -> None:
    """One line. Line breaks at its very start and end give blank lines, and any other is shown as an escape."""
    from lowtide_cli.screen import as_text

    screen, words, after = console(stderr=stderr), list(parts), 0
    if words and isinstance(first := words[0], str):
        words[0] = first.lstrip("\n")
        screen.line(len(first) - len(words[0]))
    if words and isinstance(last := words[-1], str):
        words[-1] = last.rstrip("\n")
        after = len(last) - len(words[-1])
    screen.print(*map(as_text, words), soft_wrap=True)
    screen.line(after)


def say_lines(lines: Iterable[str], *, stderr: bool = False) -> None:
    for line in lines:
        say(line, stderr=stderr)


def complain(message: str) -> None:
    """On standard error, without loading rich."""
    for line in message.split("\n"):
        print(f"lowtide: {printable(line)}", file=sys.stderr)


def print_export(content: bytes) -> None:
    """A file's bytes, unchanged for a pipe or a file."""
    if sys.stdout.isatty():
        lines = content.decode(errors="replace").replace("\r\n", "\n").split("\n")
        content = "\n".join(map(printable, lines)).encode()
    sys.stdout.buffer.write(content)


def print_json(value: object, indent: int | None = 2) -> None:
    """In ASCII, so that every control character is an escape."""
    print(json.dumps(value, indent=indent, default=as_served))


def as_served(record: "BaseModel") -> dict[str, Any]:
    """A record as the hub sends it. A newer hub's may hold choices that are unknown here."""
    return record.model_dump(mode="json", by_alias=True, warnings=False)


def table_of(columns: Iterable[str], rows: Iterable[Iterable["str | Text"]]) -> "Table":
    from rich import box
    from rich.table import Table

    from lowtide_cli.screen import as_text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(as_text(column), overflow="fold")
    for row in figures.in_one_unit(rows):
        table.add_row(*map(as_text, row))
    return table


def print_table(columns: Iterable[str], rows: Iterable[Iterable["str | Text"]]) -> None:
    console().print(table_of(columns, rows))


def coloured(status: str) -> "Text":
    from rich.text import Text

    return Text(status, _STYLES.get(status, ""))


def grams(co2_g: float | None) -> str:
    return NOTHING if co2_g is None else figures.grams(co2_g)


def money(amount: float | None) -> str:
    return "not known" if amount is None else figures.money(amount)


def saving(saved_g: float | None, baseline_g: float | None) -> str:
    if saved_g is None:
        return "not known"
    saved_g = round(saved_g, 9) + 0.0
    return figures.Carbon(f"{{}} ({round(100 * saved_g / baseline_g)}%)" if baseline_g else "{}", saved_g)


def emitted(average_g: float, marginal_g: float) -> str:
    """Carbon on marginal values is named as such, and is never added to the rest."""
    if not marginal_g:
        return grams(average_g)
    if not average_g:
        return figures.Carbon("{} (marginal)", marginal_g)
    return figures.Carbon("{} (average) and {} (marginal)", average_g, marginal_g)


def emitted_by(receipt: "Receipt") -> str:
    runs = [(run.kind.signal == "marginal", run.co2_g) for run in receipt.runs]
    return emitted(
        sum(g for is_marginal, g in runs if not is_marginal), sum(g for is_marginal, g in runs if is_marginal)
    )


def size(amounts: "Resources | RecordSpec | Node") -> str:
    gpus = f", {amounts.gpu:g} GPUs" if amounts.gpu else ""
    return f"{amounts.cpu:g} CPUs, {amounts.mem_gb:g} GiB{gpus}"


def place(cluster: str, gpu_type: str | None) -> str:
    return f"{cluster} ({gpu_type})" if gpu_type else cluster


def when(stamp: datetime | str | None) -> str:
    """As in `in 2h30m` or `5s ago`."""
    if not stamp:
        return NOTHING
    ahead = _moment(stamp) - utc_now()
    if abs(ahead.total_seconds()) < 1:
        return "now"
    return f"in {format_duration(ahead)}" if ahead.total_seconds() > 0 else f"{format_duration(ahead)} ago"


def at(stamp: datetime | str | None) -> str:
    return f"{_moment(stamp):%Y-%m-%d %H:%M:%S} UTC ({when(stamp)})" if stamp else NOTHING


def _moment(stamp: datetime | str) -> datetime:
    return datetime.fromisoformat(stamp) if isinstance(stamp, str) else stamp


def part_line(part: "Part") -> str:
    return f"from {at(part.start)} until {at(part.end)}, about {grams(part.co2_g)}"


def receipt_line(receipt: "Receipt") -> str:
    """With its notes, and no full stop at the end."""
    said = f"{emitted_by(receipt)} of CO2"
    if receipt.move_g:
        said += f", and {grams(receipt.move_g)} to move its data,"
    if receipt.saved_g is not None:
        baseline = "an assumed baseline" if receipt.baseline_assumed else "a baseline"
        saved = saving(receipt.saved_g, receipt.baseline_co2_g)
        said += f" against {baseline} of {grams(receipt.baseline_co2_g)}: saved {saved}"
    carbon = "synthetic" if receipt.synthetic else receipt.basis
    energy = receipt.energy_basis
    sentences = (f"{said.removesuffix(',')}, on {carbon} carbon and {energy} energy.", *_cost_of(receipt))
    return " ".join((*sentences, *receipt.notes)).removesuffix(".")


def _cost_of(receipt: "Receipt") -> list[str]:
    if (cost := receipt.cost) is None:
        return []
    said = f"It cost {money(cost)}"
    if (baseline := receipt.baseline_cost) is not None:
        said += f", against a baseline of {money(baseline)}"
    return [said + ", on forecast prices" * (receipt.cost_basis == "forecast") + "."]
