"""Reports and receipts as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import datetime

from lowtide.api.receipts import Line, MoveLine, Receipt
from lowtide.api.reports import Figures
from lowtide_hub.reports.changes import changes_in_brief
from lowtide_hub.reports.model import Receipted, Report
from lowtide_hub.reports.postings import Posting

_ABOUT = ("job_id", "team", "project", "user", "line", "weight", "baseline", "cluster", "zone", "start", "end")
_FIGURES = ("watts", "intensity", "energy_kwh", "co2_g", "basis", "source", "synthetic")
_DETAILS = ("signal", "scope", "filled", "assumed", "origin", "data_gb", "saved_g", "notes", "gpu_type")
_MONEY = ("cpu", "mem_gb", "gpu", "cpu_hour", "mem_gb_hour", "gpu_hour", "price_mwh", "egress_gb", "cost")
LINE_COLUMNS = (*_ABOUT, *_FIGURES, *_DETAILS, "energy_basis", *_MONEY, "user_verified")
_STARTS_A_FORMULA = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it. Numbers keep their sign."""
    text = io.StringIO()
    # Text is quoted, or a spreadsheet that splits on semicolons could find a cell's start inside it.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: object) -> object:
    is_risky = isinstance(cell, str) and (
        cell.lstrip().startswith(_STARTS_A_FORMULA) or cell.startswith(("\t", "\r", "\n"))
    )
    return f"'{cell}" if is_risky else cell


def report_csv(report: Report) -> str:
    """One table with no total, so that a column can be summed. The method stands in each row, to outlast a filter."""
    names = (*report.by, *Figures.model_fields)
    method = " ".join(f"{title}: {text}" for title, text in report.statements.items()) + changes_in_brief(report)
    return as_csv([(*names, "method"), *((*(getattr(row, name) for name in names), method) for row in report.rows)])


class Export:
    """Writes the export in parts. Its rows are numbered, and the last gives their count, so a missing row shows."""

    def __init__(self) -> None:
        self._rows = 0
        self._held: tuple[object, ...] = (*LINE_COLUMNS, "adjusts", "adjustment", "row", "rows")
        """The latest row, which may prove to be the last."""

    def add(self, postings: Iterable[Posting]) -> str:
        rows = [self._held]
        for posting in postings:
            adjusts = posting.adjusts
            kind = adjusts and ("reversal" if posting.reverses else "correction")
            for line in lines_of(posting.job):
                self._rows += 1
                rows.append((*(_negated(line) if posting.reverses else line), adjusts, kind, self._rows, None))
        self._held = rows.pop()
        return as_csv(rows)

    def end(self) -> str:
        """An empty export has no column `rows`, which tells it from one that was cut after its header."""
        return as_csv([(*self._held[:-1], self._rows) if self._rows else self._held[:-1]])


def _negated(line: tuple[object, ...]) -> Iterator[object]:
    """With a negative weight, the same formula over the rows takes the receipt back out."""
    for name, cell in zip(LINE_COLUMNS, line, strict=True):
        yield 0 - cell if name in ("weight", "saved_g") and isinstance(cell, int | float) else cell


def lines_of(job: Receipted) -> Iterator[tuple[object, ...]]:
    """In the order of `LINE_COLUMNS`. Each of a receipt's figures is the sum of its lines' `weight` times `co2_g`."""
    receipt = job.receipt
    about = job.model_dump(include={"job_id", "team", "project", "user", "user_verified"}) | {
        "baseline": "assumed" if receipt.baseline_assumed else "stated",
        "saved_g": receipt.saved_g,
        "notes": " ".join(receipt.notes),
    }
    weight = 0 if receipt.baseline_co2_g is None else 1 / len(receipt.baseline)
    # A baseline's cost that the receipt does not count is left empty, so that no sum of the column counts it either.
    baseline = (_drawn(x) | ({} if receipt.baseline_cost is None else _paid(x, receipt)) for x in receipt.baseline)
    for cells in (
        *(_drawn(line) | _paid(line, receipt) | {"line": "run", "weight": 1} for line in receipt.runs),
        *(cells | {"line": "baseline", "weight": weight} for cells in baseline),
        *(_moved(move, receipt) | {"line": "move", "weight": 1} for move in receipt.moves),
    ):
        yield tuple(map((about | cells).get, LINE_COLUMNS))


def _drawn(line: Line) -> dict[str, object]:
    return {name: getattr(line, name) for name in (*_FIGURES, "filled", "energy_basis")} | {
        "cluster": line.site.cluster,
        "zone": line.site.zone,
        "start": _exactly(line.start),
        "end": _exactly(line.end),
        "signal": "marginal" if line.kind.is_marginal else "average",
        "scope": line.kind.scope,
        "assumed": " ".join(line.site.assumed),
        "gpu_type": line.site.gpu_type,
    }


def _paid(line: Line, receipt: Receipt) -> dict[str, object]:
    if not (prices := line.site.prices) or not (demand := receipt.demand):
        return {}
    return {
        **{name: demand[name] for name in ("cpu", "mem_gb", "gpu")},
        **prices.model_dump(include={"cpu_hour", "mem_gb_hour"}),
        **line.model_dump(include={"price_mwh", "cost"}),
        "gpu_hour": line.gpu_hour if demand.gpu else prices.gpu_hour,
    }


def _moved(move: MoveLine, receipt: Receipt) -> dict[str, object]:
    """A move takes no time and draws no power, so that a formula over every row of the export still has numbers."""
    arrival = next((run for run in receipt.runs if run.site.cluster == move.target), receipt.runs[0])
    return {
        **move.model_dump(include={"origin", "data_gb", "co2_g", "egress_gb", "cost"}),
        **dict.fromkeys(("start", "end"), _exactly(arrival.start)),
        **dict.fromkeys(("watts", "intensity", "energy_kwh"), 0),
        "cluster": move.target,
    }


def _exactly(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")
