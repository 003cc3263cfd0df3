"""A column of cells, and how its name is matched."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lowtide.errors import Refusal
from lowtide.files.text import unreadable

SEPARATOR = "\0"
BLANKS = frozenset(
    {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "\\n", "#n/a", "n/a", "na", "nan", "nat", "none", "null", "unknown"}
)
"""What programs write, in any case, for a number or a time that they do not have."""


def key(name: str) -> str:
    """`Job ID`, `job_id` and `JobID` are one name."""
    return "".join(filter(str.isalnum, plain(name).casefold()))


def keys(name: str) -> set[str]:
    """A heading also answers without its unit: `Datetime (UTC)` is a `datetime`."""
    return {key(name), key(name).removesuffix("utc"), key(without_unit(name))} - {""}


def without_unit(name: str) -> str:
    return re.split(r"[(\[]", plain(name), maxsplit=1)[0].strip()


def plain(text: str) -> str:
    """Full-width letters, subscripts and no-break spaces become the ordinary ones."""
    return unicodedata.normalize("NFKC", text).strip()


@dataclass(frozen=True, eq=False)
class Column:
    source: str
    name: str
    number: int
    lines: NDArray[np.int64] = field(repr=False)
    joined: str = field(repr=False)
    """Every cell in one string: a tenth of the memory of a list, and one regular expression can check them all."""

    def cells(self) -> list[str]:
        return self.joined.split(SEPARATOR) if len(self.lines) else []

    @cached_property
    def _kept_cells(self) -> list[str]:
        """Split once, since a reader that skips bad rows may find fault with thousands."""
        return self.cells()

    def row_at(self, offset: int) -> int:
        return self.joined.count(SEPARATOR, 0, offset)

    def place_of(self, row: int) -> str:
        return f"line {self.lines[row]}"

    def refuse(self, row: int, problem: str, suggestion: str) -> Refusal:
        """A refusal that names the file, line, column and value. `problem` follows the value, as in `is not a time`."""
        value = self._kept_cells[row].strip()[:60]
        place = f"{self.place_of(row)}, column {self.name or self.number}"
        return unreadable(self.source, place, f"{value!r} {problem}" if value else "is empty", suggestion, value)
