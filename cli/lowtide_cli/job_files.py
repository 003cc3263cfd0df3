"""A user's file of jobs, with each refusal traced back to its place in it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from lowtide.annotations import ANYWHERE
from lowtide.errors import Fault, Refusal
from lowtide.files.documents import read_documents
from lowtide.files.text import name_of
from lowtide.graphs import MOST_STEPS, connected, too_large
from lowtide.parsing import MOST_FAULTS
from lowtide_cli.manifest_files import after_in, is_manifest, manifest_bodies, name_in

T = TypeVar("T")
Body = dict[str, Any]


@dataclass(frozen=True)
class JobFile:
    source: str
    bodies: list[Body]
    is_list: bool

    @property
    def has_steps(self) -> bool:
        return self.is_list and any(body.get("after") or after_in(body) for body in self.bodies)

    @cached_property
    def links(self) -> dict[int, list[int]]:
        """By index: the jobs of this file that each runs after."""
        teams = [str(body.get("team")) for body in self.bodies]
        named = {(teams[index], str(name_in(body))): index for index, body in enumerate(self.bodies) if name_in(body)}
        return {
            index: [named[team, name] for name in after_in(body) if (team, name) in named]
            for index, (team, body) in enumerate(zip(teams, self.bodies, strict=True))
        }

    @cached_property
    def pipelines(self) -> list[list[int]]:
        """The indexes of the jobs that must be sent together. Most jobs stand alone."""
        parts = connected(self.links)
        if (largest := max(map(len, parts))) > MOST_STEPS:
            raise Refusal(too_large("steps", largest, MOST_STEPS), source=self.source)
        return parts

    def placed(self, index: int, faults: Iterable[Fault]) -> list[Fault]:
        return at_index(index, faults) if self.is_list else list(faults)

    def send(self, request: Callable[[Body], T]) -> list[T]:
        """Send each job, and raise all their refusals as one."""
        answers, faults = [], list[Fault]()
        for index, body in enumerate(self.bodies):
            try:
                answers.append(request(body))
            except Refusal as refusal:
                faults += self.placed(index, refusal.faults)
            if len(faults) >= MOST_FAULTS:
                break
        if faults:
            raise Refusal(*faults, source=self.source)
        return answers


def at_index(index: int, faults: Iterable[Fault]) -> list[Fault]:
    """The faults of one entry, as faults of its list."""
    return [each.model_copy(update={"field": f"[{index}].{each.field}".rstrip(".")}) for each in faults]


def read_jobs(path: Path, overrides: Mapping[str, object], after: Sequence[str] | None = None) -> JobFile:
    """Every job also runs `after` those."""
    documents, source = read_documents(path), name_of(path)
    entries: list[Any] = [entry for each in documents for entry in (each if isinstance(each, list) else [each])]
    is_list = len(documents) > 1 or any(isinstance(each, list) for each in documents)
    if any(map(is_manifest, entries)):
        entries = manifest_bodies(entries, source)
        is_list = len(entries) > 1
    if fault := _why_not_jobs(entries, is_list):
        raise Refusal(fault, source=source)
    if "job_id" in overrides and len(entries) > 1:
        message, suggestion = f"names one job, but the file holds {len(entries):,}", "Leave it out"
        raise Refusal.of("unique", "--id", message, suggestion, source=source)
    bodies = [{str(key): value for key, value in entry.items()} | dict(overrides) for entry in entries]
    for body in bodies:
        if (stated := body.pop("after", None)) is not None:
            body["after"] = [stated] if isinstance(stated, str) else stated
        if after and isinstance(own := body.get("after") or after_in(body), list):
            body["after"] = [*own, *after]
        if "manifest" not in body and overrides.get("affinity_clusters") == [ANYWHERE]:
            body["affinity_clusters"] = []
    return JobFile(source, bodies, is_list)


def _why_not_jobs(entries: list[Any], is_list: bool) -> Fault | None:
    example = 'Write a job as in {"cpu": 1, "mem_gb": 1, "command": ["echo", "hello"]}'
    if entries in ([], [None]):
        return Fault.of("required", "", "holds no job", example)
    for index, entry in enumerate(entries):
        place = f"[{index}]" if is_list else ""
        if not isinstance(entry, dict):
            return Fault.of("valid-value", place, "is not a job", example)
        if "members" in entry and "jobs" in entry:
            suggestion = "Submit it with `lowtide ensemble submit`"
            return Fault.of("valid-value", place, "is an ensemble, not a job", suggestion)
    ids = Counter((str(entry.get("team")), str(entry["job_id"])) for entry in entries if entry.get("job_id"))
    for (_, job_id), count in ids.items():
        if count > 1:
            message, suggestion = f"{job_id!r} is used {count} times", "Give each job its own"
            return Fault.of("unique", "job_id", message, suggestion, value=job_id)
    return None
