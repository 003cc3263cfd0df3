"""Jobs from the output of Slurm's `sacct -P`."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from lowtide.errors import Refusal
from lowtide.files.tables import Column, Table
from lowtide.files.tables.columns import BLANKS, plain
from lowtide_cli.replay.listing import Listing, moments
from lowtide_cli.replay.results import TraceJob

COMMAND = "sacct -a -X -P -S now-7days -o JobID,Cluster,Submit,Start,End,Elapsed,AllocCPUS,AllocTRES"
_CPU_NAMES = ("AllocCPUS", "NCPUS", "ReqCPUS")
_MINUTE = timedelta(minutes=1)
_NUMBER = r"(\d{1,15}(?:\.\d{1,9})?(?:e\+?\d\d?)?)"
_ELAPSED = re.compile(r"(?:(?:(\d{1,5})-)?(\d{1,6}):)?([0-5]?\d):([0-5]\d(?:\.\d{1,9})?)")
_COUNT = re.compile(rf"{_NUMBER}(k?)")
_MEMORY = re.compile(rf"{_NUMBER}([kmgtp]?)([nc?]?)")
_GIB = {"k": 2**-20, "m": 2**-10, "": 2**-10, "g": 1, "t": 2**10, "p": 2**20}


@dataclass(frozen=True)
class _Cell:
    column: Column
    row: int
    text: str

    def match(self, pattern: re.Pattern[str], what: str, example: str) -> tuple[str, ...]:
        if found := pattern.fullmatch(self.text.lower()):
            return found.groups("")
        raise self.refuse(f"does not give {what}", f"Write it as sacct does, such as {example}")

    def count(self) -> float:
        number, kilo = self.match(_COUNT, "a count", "8")
        return float(number) * (1024 if kilo else 1)

    def resources(self) -> dict[str, "_Cell"]:
        """The parts of a list such as `cpu=8,gres/gpu=2,mem=32G`."""
        parts = [part.strip().lower().partition("=") for part in self.text.split(",")]
        if not all(equals for _, equals, _ in parts):
            raise self.refuse("is not a list of resources", "Write it as sacct does, such as cpu=8,mem=32G")
        return {name: replace(self, text=value) for name, _, value in parts}

    def refuse(self, problem: str, mend: str) -> Refusal:
        return self.column.refuse(self.row, problem, mend)


class _Sheet:
    """Which fields sacct prints is the user's choice, and a row may leave any of them blank."""

    def __init__(self, table: Table) -> None:
        self._table = table
        names = (*_CPU_NAMES, "ElapsedRaw", "Elapsed", "ReqMem", "AllocTRES", "ReqTRES", "NNodes", "AllocNodes")
        self._cells = {name: (column, table.text(column)) for name in names if (column := table.find(name))}
        self.times = {name: self._times(name) for name in ("Submit", "Start", "End", "Deadline")}

    def _times(self, name: str) -> list[datetime | None]:
        column = self._table.find(name)
        return moments(self._table.times(column)) if column else [None] * len(self._table)

    def cells(self, row: int, *names: str) -> Iterator[_Cell]:
        for column, texts in filter(None, map(self._cells.get, names)):
            if texts[row].lower() not in BLANKS:
                yield _Cell(column, row, texts[row])

    def first(self, row: int, *names: str) -> _Cell | None:
        return next(self.cells(row, *names), None)


def is_sacct(table: Table) -> bool:
    return not table.find("submitted_at", "runtime_minutes") and bool(table.find("Submit", "Elapsed", *_CPU_NAMES))


def read_sacct(table: Table, slack_minutes: float | None) -> Listing:
    columns, sheet = _columns(table), _Sheet(table)
    ids = table.text(columns["job_id"], required=True)
    homes = table.text(columns["home_cluster"]) if "home_cluster" in columns else [""] * len(table)
    homes = [plain(home).lower() for home in homes]  # as Slurm itself stores them
    shares_ids = len(set(homes) - {""}) > 1  # each cluster numbers its own jobs
    has_start, has_end = bool(table.find("Start")), bool(table.find("End"))
    jobs, skipped = dict[int, TraceJob](), Counter[str]()
    for row, (job_id, home) in enumerate(zip(ids, homes, strict=True)):
        if "." in job_id:
            skipped["job steps"] += 1
        elif has_start and not sheet.times["Start"][row]:
            skipped["jobs that never ran"] += 1
        elif has_end and not sheet.times["End"][row]:
            skipped["jobs that had not ended"] += 1
        elif not (runtime := _runtime_minutes(sheet, row, columns["runtime_minutes"])):
            skipped["jobs that never ran"] += 1
        elif not (submitted := sheet.times["Submit"][row]):
            raise columns["submitted_at"].refuse(row, "is not a time", "Give a time, or remove the line")
        else:
            if due := sheet.times["Deadline"][row]:
                deadline = (due - submitted) / _MINUTE
            elif slack_minutes is not None:
                deadline = runtime + slack_minutes
            else:
                mend = "Say how long such jobs may wait, as in --slack 12h"
                raise columns["job_id"].refuse(row, "has no deadline", mend)
            name = f"{home}-{job_id}" if shares_ids and home else job_id
            jobs[row] = TraceJob(name, submitted, runtime, deadline, *_demand(sheet, row), home or None)
    notes = () if table.find("AllocTRES", "ReqTRES") else ("With no AllocTRES or ReqTRES, no job has a GPU",)
    return Listing(jobs, columns, skipped, notes)


def _columns(table: Table) -> dict[str, Column]:
    needed = {
        "job_id": ("JobID", "JobIDRaw"),
        "submitted_at": ("Submit",),
        "runtime_minutes": ("ElapsedRaw", "Elapsed", *(["End"] if table.find("Start") else [])),
        "cpu": (*_CPU_NAMES, "AllocTRES", "ReqTRES"),
    }
    for names in needed.values():
        if not table.find(*names):
            message = f"is the output of sacct, but has no {' or '.join(names)}"
            raise table.refuse_header(message, f"Export it again with `{COMMAND}`")
    optional = {
        "mem_gb": ("AllocTRES", "ReqMem", "ReqTRES"),
        "gpu": ("AllocTRES", "ReqTRES"),
        "home_cluster": ("Cluster",),
        "deadline_minutes": ("Deadline",),
    }
    return {field: column for field, names in (needed | optional).items() if (column := table.find(*names))}


def _runtime_minutes(sheet: _Sheet, row: int, column: Column) -> float:
    if cell := sheet.first(row, "ElapsedRaw"):
        return cell.count() / 60
    if cell := sheet.first(row, "Elapsed"):
        days, hours, minutes, seconds = (float(part or 0) for part in cell.match(_ELAPSED, "a duration", "1-02:30:00"))
        return (days * 24 + hours) * 60 + minutes + seconds / 60
    start, end = sheet.times["Start"][row], sheet.times["End"][row]
    if not start or not end or end < start:
        raise column.refuse(row, "gives no runtime from the job's start", "Correct it, or remove the line")
    return (end - start) / _MINUTE


def _demand(sheet: _Sheet, row: int) -> tuple[float, float, int]:
    """CPUs, GiB and GPUs: what the job was given where that is known, else what it asked for."""
    given, asked = (cell.resources() if (cell := sheet.first(row, name)) else {} for name in ("AllocTRES", "ReqTRES"))
    cpus = (*sheet.cells(row, "AllocCPUS", "NCPUS"), given.get("cpu"), sheet.first(row, "ReqCPUS"), asked.get("cpu"))
    cpu = next((count for cell in cpus if cell and (count := cell.count())), 0)
    mem_gb = 0.0
    if memory := given.get("mem") or sheet.first(row, "ReqMem") or asked.get("mem"):
        number, unit, per = memory.match(_MEMORY, "an amount of memory", "32G, 4000Mc or 64Gn")
        nodes = sheet.first(row, "NNodes", "AllocNodes") or given.get("node") or asked.get("node")
        mem_gb = float(number) * _GIB[unit] * (cpu if per == "c" else nodes.count() if per == "n" and nodes else 1)
    return cpu, mem_gb, _gpus(given or asked)


def _gpus(resources: dict[str, _Cell]) -> int:
    """`gres/gpu` is the total of the typed counts such as `gres/gpu:a100`, but not every site records it."""
    if total := resources.get("gres/gpu"):
        return round(total.count())
    return round(sum(cell.count() for name, cell in resources.items() if name.startswith("gres/gpu:")))
