"""A table whose columns are found by name and read whole, as text, numbers or times."""

import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lowtide.errors import Refusal
from lowtide.files.tables.columns import BLANKS, SEPARATOR, Column, key, keys, plain
from lowtide.files.tables.layout import Header, Leftovers, split_table
from lowtide.files.tables.numbers import decimal_mark, read_numbers
from lowtide.files.tables.options import TableOptions
from lowtide.files.tables.times import Faults, Times, read_times
from lowtide.files.text import name_of, read_text, too_large, unreadable

MAX_BYTES = 512 << 20
MAX_ROWS = 5_000_000
NO_OPTIONS = TableOptions()
_NUMBER_AND_UNIT = re.compile(r"\W?[.,]?\d[\d.,' ]*+(e[-+]?\d+|-|[^\d:/-][^:]*)?")


class Table:
    """Rows keep the file's order. To refuse a value for a reason of your own, raise `column.refuse(row, ...)`."""

    def __init__(self, header: Header, columns: Sequence[Column], options: TableOptions, leftovers: Leftovers) -> None:
        self.source = columns[0].source
        self.columns = tuple(columns)
        self.lines = columns[0].lines
        self._header = header
        self.options = options
        self.remarks = leftovers.remarks
        self.misfits = leftovers.misfits
        self._notes = leftovers.notes

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was skipped or assumed so far, for the user to see."""
        return tuple(dict.fromkeys(self._notes))

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that the header has, whatever its case or spacing."""
        for name in map(key, names):
            exact = [column for column in self.columns if key(column.name) == name]
            found = exact or [column for column in self.columns if name in keys(column.name)]
            if other := next((column for column in found if column.joined != found[0].joined), None):
                message = f"columns {found[0].number} and {other.number} are both `{other.name}`"
                raise self.refuse_header(message, "Remove or rename one")
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> Column:
        if column := self.find(*names):
            return column
        present = ", ".join(column.name[:60] for column in self.columns[:20] if column.name)
        raise self.refuse_header(f"has no column `{names[0]}`, only {present}", "Add it, or rename the one that is")

    def refuse_header(self, message: str, suggestion: str) -> Refusal:
        return unreadable(self.source, f"line {self._header.line}", message, suggestion)

    def text(self, column: Column, *, required: bool = False) -> list[str]:
        cells = [unicodedata.normalize("NFC", cell.strip()) for cell in column.cells()]
        if required and "" in cells:
            raise column.refuse(cells.index(""), "is empty", "Fill it in, or remove the line")
        return cells

    def numbers(self, column: Column, *, required: bool = False) -> NDArray[np.float64]:
        """Finite numbers, and NaN where a cell is empty or says `null`, `n/a` or the like."""
        mark = decimal_mark(column, self.columns, self._header.delimiter, self.options)
        values = read_numbers(column, mark, self.options)
        if required and (blank := np.isnan(values)).any():
            raise column.refuse(int(blank.argmax()), "is not a number", "Give a number, or remove the line")
        return values

    def times(
        self,
        column: Column,
        *,
        required: bool = False,
        series: Sequence[str] | None = None,
        timezone: str | None = None,
        is_local: bool = False,
        faults: Faults | None = None,
    ) -> Times:
        """`datetime64[us]` in UTC, and NaT where a cell is blank.

        `series` labels each row, where rows with one label are never at the same time. That settles the hour that
        local time repeats in autumn. `timezone` is for a format that fixes the zone, whatever the options say.
        `is_local` is for one that prints its machine's time, which must not be taken for UTC. With `faults`, a bad
        cell is recorded there and read as blank.
        """
        options = replace(self.options, timezone=timezone) if timezone else self.options
        times = read_times(column, options, series, self._notes, is_local=is_local, faults=faults)
        if required and (blank := np.isnat(times)).any():
            raise column.refuse(int(blank.argmax()), "is not a time", "Give a time, or remove the line")
        return times

    def is_text(self, column: Column) -> bool:
        """Whether it holds words and not one number, as remarks do. `212 g` is a number, if a misspelled one."""
        has_words = False
        for cell in column.cells():
            if _NUMBER_AND_UNIT.fullmatch(text := plain(cell).lower()):
                return False
            has_words |= text not in BLANKS
        return has_words


def read_table(
    path: Path,
    options: TableOptions = NO_OPTIONS,
    *,
    header_has: Sequence[str],
    max_bytes: int = MAX_BYTES,
    max_rows: int = MAX_ROWS,
) -> Table:
    """The table in a file, or in standard input if the path is `-`."""
    return table_in(read_text(path, max_bytes), name_of(path), options, header_has=header_has, max_rows=max_rows)


def table_in(
    text: str,
    source: str,
    options: TableOptions,
    *,
    header_has: Sequence[str],
    max_rows: int,
    skip_misfits: bool = False,
) -> Table:
    """The header is the line that names any of `header_has`. The first of those is the name that a refusal asks for.

    With `skip_misfits`, a row with too few or too many cells goes to `Table.misfits` and refuses nothing.
    """
    leftovers = Leftovers(skip_misfits)
    # Held as UTF-8, since a `StringIO` takes four bytes for each character.
    data = text.replace(SEPARATOR, "").encode()
    del text
    # Counting lines is far quicker than parsing them. The factor leaves room for empty lines and cells of two lines.
    if max(data.count(b"\n"), data.count(b"\r")) > 2 * max_rows + 100:
        raise too_large(source, f"{max_rows:,} rows")
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig")
    header, columns = split_table(lines, source, header_has, max_rows, leftovers)
    return Table(header, columns, options, leftovers)
