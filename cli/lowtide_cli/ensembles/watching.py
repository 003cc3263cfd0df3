"""Staying with an ensemble until it ends: redrawn on a terminal, and as appended lines in a pipe."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from lowtide.api.ensembles import (
    EnsembleRecord,
    Entry,
    MemberStatus,
)
from lowtide.client import Client
from lowtide.errors import Unavailable
from lowtide_cli.ensembles.report import counts_line, entry_line, headline, members_table
from lowtide_cli.following import POLL_SECONDS
from lowtide_cli.output import console, say, say_lines

LATEST_REASONS = 5

Show = Callable[[EnsembleRecord, str], None]
"""Takes the latest record, and why no later one could be had."""


def watch_ensemble(hub: Client, record: EnsembleRecord, *, stderr: bool) -> EnsembleRecord:
    """Return its last record. An outage of the hub is waited out, since the ensemble outlives it."""
    with _display(stderr=stderr) as show:
        show(record, "")
        while not record.status.completion_time:
            time.sleep(POLL_SECONDS)
            try:
                record, outage = hub.ensemble(record.name), ""
            except Unavailable as error:
                outage = f"{error} Trying again."
            show(record, outage)
    return record


@contextmanager
def _display(*, stderr: bool) -> Iterator[Show]:
    screen = console(stderr=stderr)
    if not screen.is_terminal or screen.is_dumb_terminal:
        yield _Lines(stderr=stderr).show
        return
    with Live(console=screen, auto_refresh=False) as live:
        yield lambda record, outage: live.update(_panel(record, outage), refresh=True)


def _panel(record: EnsembleRecord, outage: str) -> RenderableType:
    counts = record.status.counts
    total = sum(dict(counts).values())
    progress = Table.grid(padding=(0, 1))
    progress.add_row(ProgressBar(total, total - counts.waiting - counts.running, width=30), counts_line(counts))
    reasons = (Text(entry_line(entry), "dim") for entry in record.status.history[-LATEST_REASONS:])
    return Group(headline(record), progress, "", members_table(record), "", *reasons, Text(outage, "red"))


class _Lines:
    """Says each thing once, when it becomes true."""

    def __init__(self, *, stderr: bool) -> None:
        self._stderr = stderr
        self._history: tuple[Entry, ...] | None = None
        self._said: set[str] = set()
        self._is_out = False

    def show(self, record: EnsembleRecord, outage: str) -> None:
        if outage and not self._is_out:
            say(outage, stderr=True)
        self._is_out = bool(outage)
        status, history = record.status, record.status.history
        fresh = history[-LATEST_REASONS:] if self._history is None else [e for e in history if e not in self._history]
        # A member's message has figures that drift at each check, so only a change of pace is news.
        paces = {f"{m.name} {m.pace}": m for m in status.members if m.message}
        sizes = ", ".join(f"{each.name} {each.busy}/{each.size} busy" for each in status.members)
        state = (f"{counts_line(status.counts)}; {sizes}", headline(record).plain)
        lines = [
            *map(entry_line, fresh),
            *(_member_line(member) for key, member in paces.items() if key not in self._said),
            *(line for line in state if line not in self._said),
        ]
        say_lines(lines, stderr=self._stderr)
        self._history, self._said = history, {*paces, *state}


def _member_line(member: MemberStatus) -> str:
    pace = "" if member.pace == "free" else f" ({member.pace})"
    return f"{member.name}{pace}: {member.message}"
