"""Reads an export row by row: as any release wrote it, or as a spreadsheet has saved it again."""

import codecs
import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TextIO

from lowtide.api.reports import CUT_SHORT

NEEDED = ("job_id", "team", "line", "weight", "start", "end", "watts", "intensity", "energy_kwh", "co2_g")
MOST_TITLE_LINES = 50
_AS_ISSUED = '"job_id","team",'
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")


class NotAnExport(Exception):
    """The file cannot be checked at all."""


class BadRow(Exception):
    """A row does not hold, for the reason given."""


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    misfit: str = ""
    """Why its cells cannot be trusted to lie in their columns."""

    def text(self, column: str) -> str:
        return self.cells.get(column, "").strip()

    def known(self, column: str) -> float | None:
        """None if the cell is empty, or the export has no such column."""
        if not (text := self.text(column)):
            return None
        try:
            value = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise BadRow(f"{column} is {text[:40]!r}, which is not a plain number")
        return value

    def number(self, column: str) -> float:
        if (value := self.known(column)) is None:
            raise BadRow(f"{column} is empty")
        return value

    @property
    def hours(self) -> float:
        return (self._moment("end") - self._moment("start")).total_seconds() / 3600

    def _moment(self, column: str) -> datetime:
        try:
            moment = datetime.fromisoformat(text := self.text(column))
        except ValueError:
            cause = "A spreadsheet may have rewritten it: import that column as text"
            raise BadRow(f"{column} is {text[:40]!r}, and not a time such as 2030-01-31T12:00:00Z. {cause}") from None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def open_export(path: Path) -> TextIO:
    """Names play no part in the sums, so a letter in another encoding does no harm."""
    with path.open("rb") as file:
        is_wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return path.open(encoding="utf-16" if is_wide else "utf-8-sig", errors="replace")


class ExportReader:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._header_line, header, self._delimiter, self.columns = _find_header(file)
        if missing := [name for name in NEEDED if name not in self.columns]:
            raise NotAnExport(f"has no column {', '.join(missing)}. Use the file as `lowtide report --runs` wrote it")
        if not header.endswith("\n"):
            raise NotAnExport("is cut short in its header. Fetch it again with `lowtide report --runs`")
        self.was_saved_again = not header.startswith(_AS_ISSUED)
        """Then its numbers may have been rounded."""

    def __iter__(self) -> Iterator[Row]:
        reader = csv.reader(self._file, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        line, width = self._header_line + 1, len(self.columns)
        try:
            for cells in reader:
                if cells and cells[0] == CUT_SHORT:
                    yield Row(line, {}, "the hub failed here, so the export is cut short. Fetch it again")
                elif any(self.columns[len(cells) :]) or any(cells[width:]):
                    if "".join(cells).strip():
                        yield Row(line, {}, f"it has {len(cells)} cells, and the header has {width}")
                elif "".join(cells).strip():
                    yield Row(line, dict(zip(self.columns, cells, strict=False)))
                line = self._header_line + reader.line_num + 1
        except csv.Error:
            yield Row(line, {}, "a quoted cell does not end as it should, so the export was cut short or edited")


def _find_header(file: TextIO) -> tuple[int, str, str, list[str]]:
    """Its line, its text, its delimiter and its names."""
    for number, text in enumerate(islice(file, MOST_TITLE_LINES), 1):
        for delimiter in ",;\t|" if "job_id" in text.lower() and "\0" not in text else "":
            cells = next(csv.reader([text[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True))
            if "job_id" in (names := [cell.strip("\ufeff ").lower() for cell in cells]):
                return number, text, delimiter, names
    raise NotAnExport("has no header with a column job_id. Give a CSV file that `lowtide report --runs` wrote")
