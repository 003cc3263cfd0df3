"""A trace of past jobs: read, checked, and put in the order of their arrival."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import cast

from lowtide.errors import Refusal
from lowtide.figures import stamp
from lowtide.files.tables import Column, Table, TableOptions, table_in
from lowtide.files.tables.columns import BLANKS, key, plain, without_unit
from lowtide.files.text import name_of, read_text, too_large, unreadable
from lowtide.values import LARGEST_AMOUNT
from lowtide_cli.replay.kube.dump import is_dump, read_dump
from lowtide_cli.replay.listing import Listing, moments
from lowtide_cli.replay.results import TraceJob
from lowtide_cli.replay.slurm import is_sacct, read_sacct
from lowtide_cli.replay.steps import with_steps_checked

MOST_JOBS = 100_000
MOST_BYTES = 1 << 30
"""kubectl writes several kB for each Job, and PowerShell doubles that."""
MOST_ROWS = 5 * MOST_JOBS
"""Leaves room for repeated rows and for Slurm's job steps."""
LONGEST = timedelta(days=366)
"""For a runtime, a deadline, and the time from the first arrival to the last."""
_MINUTE = timedelta(minutes=1)
_REQUIRED = {"job_id": (), "submitted_at": (), "runtime_minutes": (), "cpu": ("cpus",), "mem_gb": ("memory_gb",)}
_MINUTES = {
    "ms|milliseconds?": 1 / 60_000,
    "s|secs?|seconds?": 1 / 60,
    "m|mins?|minutes?": 1,
    "h|hrs?|hours?": 60,
    "d|days?": 1440,
}
_GIB = {"b|bytes?": 2**-30, "ki?b?": 2**-20, "mi?b?": 2**-10, "gi?b?|gigabytes?": 1, "ti?b?": 2**10}
_UNITS: dict[str, dict[str, float]] = {"runtime_minutes": _MINUTES, "deadline_minutes": _MINUTES, "mem_gb": _GIB}
_UNITS["data_gb"] = {"b|bytes?": 1e-9, "kb?": 1e-6, "mb?": 1e-3, "gb?|gigabytes?": 1, "tb?": 1e3}
_UNITS["data_gb"] |= {f"{prefix}ib?": 1024**power / 1e9 for power, prefix in enumerate("kmgt", start=1)}
_UNITS["estimated_minutes"] = _MINUTES
_UNITS["cpu"] = {"v?cpus?|v?cores?|count": 1, "m|millicores?": 1e-3}
_OPTIONAL = {"deadline_minutes": (), "gpu": ("gpus",), "home_cluster": (), "team": (), "priority": ()}
_OPTIONAL |= {"affinity_clusters": (), "data_gb": (), "gpu_type": (), "pausable": (), "after": ()}
_OPTIONAL |= {"project": (), "series": (), "estimated_minutes": ()}
_IS_TRUE = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
_IS_TRUE |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", *BLANKS), False)
_NAME_IN_LIST = re.compile(r"[^\s,;|\[\]{}'\"]+")


def read_trace(path: Path, options: TableOptions, slack_minutes: float | None = None) -> Listing:
    """A job with no deadline may end `slack_minutes` later than it could."""
    source, listing = name_of(path), _read_any_format(path, options, slack_minutes)
    listing = _without_strays(_without_repeats(_without_bad_jobs(listing)))
    notes = [*listing.notes, *(f"Skipped {what}: {count:,}" for what, count in listing.skipped.items())]
    if bad_rows := listing.bad_rows:
        if not listing.jobs:
            raise bad_rows[0]
        listing = replace(listing, skipped={**listing.skipped, "bad rows": len(bad_rows)})
        shown = "; ".join(f"{fault.field}: {fault.message}" for each in bad_rows[:3] for fault in each.faults)
        notes.append(f"Skipped bad rows: {len(bad_rows):,} ({shown}{'; and more' * (len(bad_rows) > 3)})")
    if not listing.jobs:
        skipped = ", ".join(f"{what} ({count:,})" for what, count in listing.skipped.items())
        message = f"holds no job that ran, only {skipped}" if skipped else "has a header but no rows"
        raise unreadable(source, "", message, "Export a period in which jobs ran")
    if slack_minutes is not None and "deadline_minutes" in listing.columns:
        notes.append("--slack applies only to jobs with no deadline of their own")
    if unknown := sum(not job.mem_gb for job in listing.jobs.values()):
        notes.append(f"Jobs with no memory on record are taken to need none: {unknown:,}")
    in_order = sorted(listing.jobs.items(), key=lambda each: (each[1].submitted_at, each[1].job_id))
    listing = replace(listing, jobs=dict(in_order), notes=tuple(f"{source}: {note}." for note in notes))
    _check_span(listing)
    return listing


def _read_any_format(path: Path, options: TableOptions, slack_minutes: float | None) -> Listing:
    source, text = name_of(path), read_text(path, MOST_BYTES)
    if is_dump(text):
        return read_dump(text, source, slack_minutes, MOST_JOBS)
    header_has = ["job_id", "JobIDRaw", "submitted_at"]
    table = table_in(text, source, options, header_has=header_has, max_rows=MOST_ROWS, skip_misfits=True)
    del text
    _check_count(table)
    if table.misfits and not is_sacct(table):
        raise table.misfits[0]
    listing = read_sacct(table, slack_minutes) if is_sacct(table) else _read_plain(table, slack_minutes)
    return replace(listing, notes=(*table.notes, *listing.notes))


def _check_count(table: Table) -> None:
    """Before any cell is parsed, so that the refusal is quick."""
    if len(table) <= MOST_JOBS:
        return
    ids, homes = table.text(table.require("job_id", "JobIDRaw")), table.find("Cluster")
    jobs = set(zip(ids, table.text(homes) if homes else ids, strict=True))
    if (sum("." not in job_id for job_id, _ in jobs) if is_sacct(table) else len(jobs)) > MOST_JOBS:
        raise too_large(table.source, f"{MOST_JOBS:,} jobs")


def _read_plain(table: Table, slack_minutes: float | None) -> Listing:
    columns = {field: table.require(field, *others) for field, others in _REQUIRED.items()}
    columns |= {field: column for field, others in _OPTIONAL.items() if (column := table.find(field, *others))}
    if slack_minutes is None and "deadline_minutes" not in columns:
        suggestion = "Add it, or say how long every job may wait, as in --slack 12h"
        raise table.refuse_header("has no column `deadline_minutes`", suggestion)

    numbers = partial(_numbers, table, columns)

    def texts(field: str) -> list[str]:
        return table.text(columns[field]) if field in columns else [""] * len(table)

    ids = table.text(columns["job_id"], required=True)
    submitted = filter(None, moments(table.times(columns["submitted_at"], required=True)))
    homes, teams, affinities, gpu_types = map(texts, ("home_cluster", "team", "affinity_clusters", "gpu_type"))
    priorities, data = ([0.0 if math.isnan(n) else n for n in numbers(field)] for field in ("priority", "data_gb"))
    amounts = map(numbers, ("runtime_minutes", "deadline_minutes", "cpu", "mem_gb", "gpu"))
    pausable = [_IS_TRUE.get(cell.lower()) for cell in texts("pausable")]
    series, projects, estimates = texts("series"), texts("project"), numbers("estimated_minutes")
    known, jobs = set(ids), {}
    after = [() if cell.lower() in BLANKS and cell not in known else _names_in(cell) for cell in texts("after")]
    has_steps = any(after)
    for row, (at, runtime, deadline, cpu, mem_gb, gpu) in enumerate(zip(submitted, *amounts, strict=True)):
        if math.isnan(deadline) and not has_steps:
            if slack_minutes is None:
                suggestion = "Give the deadline, or say how long such jobs may wait, as in --slack 12h"
                raise columns["deadline_minutes"].refuse(row, "is not a number", suggestion)
            deadline = runtime + slack_minutes
        gpu = 0.0 if math.isnan(gpu) else gpu
        if gpu < 0 or gpu % 1:
            raise columns["gpu"].refuse(row, "is not a count of GPUs", "Give a whole number, 0 or more")
        if data[row] < 0:
            raise columns["data_gb"].refuse(row, "is negative", "Give the job's data in GB, or leave the cell empty")
        if priorities[row] % 1 or abs(priorities[row]) >= 2**31:
            raise columns["priority"].refuse(row, "is not a priority", "Give a whole number; the higher goes first")
        if pausable[row] is None:
            raise columns["pausable"].refuse(row, "is neither true nor false", "Write true or false")
        jobs[row] = TraceJob(
            *(ids[row], at, runtime, deadline, cpu, mem_gb, int(gpu)),
            home_cluster=homes[row] or None,
            team=teams[row] or None,
            priority=int(priorities[row]),
            affinity_clusters=_names_in(affinities[row]),
            data_gb=data[row],
            series=None if series[row].lower() in BLANKS else series[row],
            project=projects[row] or None,
            estimated_minutes=None if math.isnan(estimates[row]) else estimates[row],
            is_runtime_known="estimated_minutes" not in columns,
            gpu_type=_names_in(gpu_types[row].lower()),
            pausable=bool(pausable[row]),
            after=after[row],
        )
    unread = [column.name for column in table.columns if column.name and column not in columns.values()]
    listing = Listing(jobs, columns, {}, (f"These columns were not read: {', '.join(unread[:20])}",) if unread else ())
    return with_steps_checked(listing, slack_minutes) if has_steps else listing


def _numbers(table: Table, columns: Mapping[str, Column], field: str) -> list[float]:
    """NaN where an optional one is missing."""
    if field not in columns:
        return [math.nan] * len(table)
    column = columns[field]
    values = table.numbers(column, required=field in _REQUIRED) * _unit_factor(table, field, column)
    for row, cell in enumerate(table.text(column)):
        if cell.lower().lstrip("+-") == "nan":
            raise column.refuse(row, "is not a number", "Give a number, or leave the cell empty")
    return cast("list[float]", values.tolist())


def _names_in(cell: str) -> tuple[str, ...]:
    """A list such as `gb;de`, `gb de`, `{gb,de}` or `["gb", "de"]`. It is empty where any will do."""
    names = set(_NAME_IN_LIST.findall(plain(cell))) if cell else set()
    return () if "*" in names else tuple(sorted(names))


def _unit_factor(table: Table, field: str, column: Column) -> float:
    """What 1 stands for, under a heading such as `mem_gb (MB)`."""
    unit = key(column.name).removeprefix(key(without_unit(column.name)))
    if not unit or field not in _UNITS or key(column.name) == key(field):
        return 1
    for spellings, factor in _UNITS[field].items():
        if re.fullmatch(spellings, unit):
            return factor
    raise table.refuse_header(f"has a unit in `{column.name[:60]}` that is not known", f"Name the column `{field}`")


def _skip(listing: Listing, fault: Refusal) -> None:
    """Skip a bad row where the kind of file allows it, and otherwise refuse the file."""
    if listing.bad_rows is None:
        raise fault
    listing.bad_rows.append(fault.with_traceback(None))


def _without_bad_jobs(listing: Listing) -> Listing:
    jobs = {}
    for row, job in listing.jobs.items():
        try:
            _check_job(listing, row, job)
            jobs[row] = job
        except Refusal as fault:
            _skip(listing, fault)
    return replace(listing, jobs=jobs)


def _check_job(listing: Listing, row: int, job: TraceJob) -> None:
    for field, amount in (("runtime_minutes", job.runtime_minutes), ("cpu", job.cpu)):
        if amount <= 0:
            raise listing.refuse(row, field, "is not above 0", "Give a number above 0, or remove the line")
    if job.mem_gb < 0:
        raise listing.refuse(row, "mem_gb", "is negative", "Give the job's memory in GiB")
    if job.runtime_minutes < 1 / 60_000:
        raise listing.refuse(row, "runtime_minutes", "is under a millisecond", "Check that it is in minutes")
    for field, amount in (("cpu", job.cpu), ("mem_gb", job.mem_gb), ("gpu", job.gpu), ("data_gb", job.data_gb)):
        if amount > LARGEST_AMOUNT:
            raise listing.refuse(row, field, f"is over the limit of {LARGEST_AMOUNT:,.0f}", "Check its unit")
    for field, minutes in (("runtime_minutes", job.runtime_minutes), ("deadline_minutes", job.deadline_minutes)):
        if minutes > LONGEST / _MINUTE:
            problem = f"has a {field.removesuffix('_minutes')} past the limit of {LONGEST.days} days"
            raise listing.refuse(row, field, problem, "Check its unit, or shorten it")
    _check_deadline_and_estimate(listing, row, job)


def _check_deadline_and_estimate(listing: Listing, row: int, job: TraceJob) -> None:
    """Where runtimes are not known, a job may well have run past its deadline."""
    if (estimate := job.estimated_minutes) is not None and not 1 / 60_000 <= estimate <= LONGEST / _MINUTE:
        problem = f"is not between a millisecond and {LONGEST.days} days"
        raise listing.refuse(row, "estimated_minutes", problem, "Give it in minutes, or leave the cell empty")
    if job.deadline_minutes <= 0 and not job.is_runtime_known:
        raise listing.refuse(row, "deadline_minutes", "is not above 0", "Count it from submission to the job's end")
    if job.deadline_minutes < job.runtime_minutes and job.is_runtime_known:
        problem = f"leaves less than the job's runtime of {job.runtime_minutes:g} minutes"
        suggestion = "A deadline counts from submission to the job's end, so allow at least the runtime"
        raise listing.refuse(row, "deadline_minutes", problem, suggestion)


def _without_repeats(listing: Listing) -> Listing:
    first_rows, skipped = dict[str, int](), Counter(listing.skipped)
    for row, job in listing.jobs.items():
        if (first := first_rows.setdefault(job.job_id, row)) == row:
            continue
        if job != listing.jobs[first]:
            field = next(name for name, value in asdict(job).items() if value != getattr(listing.jobs[first], name))
            problem = f"is also on {listing.columns['job_id'].place_of(first)}, with another {field}"
            _skip(listing, listing.refuse(row, "job_id", problem, "Give each job an id of its own, or remove one line"))
        else:
            skipped["repeated rows"] += 1
    return replace(listing, jobs={row: listing.jobs[row] for row in first_rows.values()}, skipped=skipped)


def _without_strays(listing: Listing) -> Listing:
    """Leave out the odd row with a wild time, such as 1970. Many such rows are a history that is too long."""
    if listing.bad_rows is None or len(listing.jobs) < 3:
        return listing
    middle = sorted(job.submitted_at for job in listing.jobs.values())[len(listing.jobs) // 2]
    near = {row: job for row, job in listing.jobs.items() if abs(job.submitted_at - middle) <= LONGEST}
    if len(strays := sorted(listing.jobs.keys() - near.keys())) > max(1, len(near) // 100):
        return listing
    for row in strays:
        _skip(listing, listing.refuse(row, "submitted_at", "is over a year from the other jobs", "Check the year"))
    return replace(listing, jobs=near)


def _check_span(listing: Listing) -> None:
    rows = list(listing.jobs)
    first, middle, last = (listing.jobs[rows[at]].submitted_at for at in (0, len(rows) // 2, -1))
    if last - first > LONGEST:
        stray, other = (rows[0], last) if middle - first > last - middle else (rows[-1], first)
        problem = f"is {(last - first).days:,} days from the job at {stamp(other)}, and the limit is {LONGEST.days}"
        raise listing.refuse(stray, "submitted_at", problem, "Check the year, or split the trace")
