"""The jobs that a file lists, each of which can still be traced to its place there."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Protocol

from lowtide.errors import Refusal
from lowtide.files.tables.times import Times
from lowtide_cli.replay.results import TraceJob


class Origin(Protocol):
    """Where one field of every job was read, such as a table's column."""

    def place_of(self, row: int) -> str: ...

    def refuse(self, row: int, problem: str, suggestion: str) -> Refusal: ...


@dataclass(frozen=True)
class Listing:
    jobs: Mapping[int, TraceJob]
    """By the row of the table, or the number of the object."""
    columns: Mapping[str, Origin]
    """Where each field of a job was read."""
    skipped: Mapping[str, int]
    """How many rows were left out, by the reason."""
    notes: tuple[str, ...] = ()
    bad_rows: list[Refusal] | None = None
    """What is wrong with each row that was skipped as bad. None where a bad row refuses the file."""

    def refuse(self, row: int, field: str, problem: str, suggestion: str) -> Refusal:
        return self.columns.get(field, self.columns["job_id"]).refuse(row, problem, suggestion)


def moments(times: Times) -> list[datetime | None]:
    return [moment and moment.replace(tzinfo=UTC) for moment in times.tolist()]
