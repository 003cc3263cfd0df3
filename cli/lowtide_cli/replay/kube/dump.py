"""The finished work in kubectl's output, as the jobs of a trace."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import cast

from lowtide.annotations import DEADLINE, PRIORITY, read_annotations
from lowtide.errors import Refusal
from lowtide.figures import stamp
from lowtide.files.text import too_large, unreadable
from lowtide.pods import DEFAULT_REQUEST
from lowtide_cli.replay.kube.items import contents_of
from lowtide_cli.replay.kube.objects import Item
from lowtide_cli.replay.listing import Listing
from lowtide_cli.replay.results import TraceJob

_PREAMBLE = r"(?:[\s\ufeff]|(?:#|//|---|```)[^\r\n]*+|/\*.*?\*/)*+"
_JSON = re.compile(_PREAMBLE + r"(?:\{|\[\s*+(?:[{\]]|\Z))", re.DOTALL)
_YAML = re.compile(_PREAMBLE + r"(?:-\s+)?[\"']?(?:apiVersion|items|kind|metadata|spec|status)[\"']?:\s", re.DOTALL)
_MINUTE = timedelta(minutes=1)
_FIELD_NAMES = {
    "job_id": "name",
    "submitted_at": "creationTimestamp",
    "runtime_minutes": "minutes run",
    "cpu": "CPUs",
    "mem_gb": "GiB of memory",
    "gpu": "GPUs",
    "team": "namespace",
}


@dataclass(frozen=True)
class _Field:
    """One field of every job, which a refusal finds by its object's kind and name."""

    source: str
    name: str
    label: str
    items: Sequence[Item]
    jobs: Mapping[int, TraceJob]

    def place_of(self, row: int) -> str:
        return _place(self.items[row])

    def refuse(self, row: int, problem: str, suggestion: str) -> Refusal:
        value = getattr(self.jobs[row], self.name)
        shown = stamp(value) if isinstance(value, datetime) else f"{value:g}" if isinstance(value, float) else value
        place, suggestion = f"{self.place_of(row)}, {self.label}", suggestion.replace("the line", "it from the file")
        return unreadable(self.source, place, f"{shown} {problem}", suggestion, str(shown))


def is_dump(text: str) -> bool:
    """Whether it begins as JSON does, or as the YAML of a Kubernetes object."""
    return bool(_JSON.match(text) or _YAML.match(text))


def read_dump(text: str, source: str, slack_minutes: float | None, most_jobs: int) -> Listing:
    contents = contents_of(text, source, is_json=bool(_JSON.match(text)))
    skipped, bad, ran = contents.skipped, contents.bad, list[Item]()
    for item in sorted(contents.items, key=lambda each: (each.created_at, each.path, each.kind)):
        if item.has_started and item.has_ended:
            ran.append(item)
        else:
            skipped["jobs that had not ended" if item.has_started else "jobs that never ran"] += 1
    if len(ran) > most_jobs:
        raise too_large(source, f"{most_jobs:,} jobs")
    jobs, uses, overdue = dict[int, TraceJob](), Counter[str](), 0
    for row, item in enumerate(ran):
        try:
            deadline, priority = _stated(item)
        except Refusal as refusal:
            fault = refusal.faults[0]
            bad.append(unreadable(source, f"{_place(item)}, {fault.field}", fault.message, fault.suggestion))
            continue
        runtime, demand = (item.seconds + item.earlier_seconds) / 60, item.demand
        if deadline is None:
            if slack_minutes is None:
                suggestion = "Say how long such jobs may wait, as in --slack 12h"
                raise unreadable(source, _place(item), f"has no annotation {DEADLINE}", suggestion)
            deadline = runtime + slack_minutes
        overdue += deadline < runtime
        uses[item.path] += 1
        name = item.path if uses[item.path] == 1 else f"{item.path}#{uses[item.path]}"
        jobs[row] = TraceJob(
            *(name, item.created_at, runtime, max(deadline, runtime)),
            *(demand.cpu, demand.mem_gb, math.ceil(demand.gpu)),
            team=item.namespace or None,
            priority=priority,
        )
    has_deadlines = any(DEADLINE in item.annotations for item in ran)
    labels = _FIELD_NAMES | ({"deadline_minutes": "minutes to its deadline"} if has_deadlines else {})
    fields = {name: _Field(source, name, label, ran, jobs) for name, label in labels.items()}
    return Listing(jobs, fields, skipped, tuple(_notes([ran[row] for row in jobs], overdue)), bad)


def _place(item: Item) -> str:
    return f"{item.kind} {item.path}"


def _stated(item: Item) -> tuple[float | None, int]:
    """The minutes from its creation to its deadline, if it has one, and its priority."""
    fields = read_annotations(item.annotations, waves=1)
    minutes = cast("float | None", fields.get("deadline_minutes"))
    if isinstance(due := fields.get("deadline"), datetime):
        minutes = (due - item.created_at) / _MINUTE
    priority = cast("int", fields.get("priority", item.priority or 0))
    if abs(priority) > 2**31:
        raise unreadable("", f"metadata.annotations[{PRIORITY}]", "is too large", "Give at most nine digits")
    return minutes, priority


def _notes(items: Sequence[Item], overdue: int) -> Iterator[str]:
    default = DEFAULT_REQUEST.describe(("cpu", "mem_gb"))
    unranked = (
        each.names_priority_class and each.priority is None and PRIORITY not in each.annotations for each in items
    )
    counts = {
        f"Jobs in which a container that asks for no CPU or memory is counted at {default}": sum(
            each.is_size_assumed for each in items
        ),
        "Jobs that ran for longer than their deadline allowed are given no time to wait": overdue,
        "Jobs that only name a priority class have priority 0, unless their Workloads are in the file": sum(unranked),
    }
    return (f"{what}: {count:,}" for what, count in counts.items() if count)
