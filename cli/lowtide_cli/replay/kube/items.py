"""The Jobs and Workloads in kubectl's output, with each piece of work once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lowtide.errors import Refusal
from lowtide.files.documents import documents_in
from lowtide.files.text import unreadable
from lowtide.parsing import parse
from lowtide_cli.replay.kube.objects import Item, Job, Workload

EXPORT = "Export them with `kubectl get jobs -A -o json` or `kubectl get workloads -A -o json`"

_MODELS: dict[tuple[str, str], type[Job] | type[Workload]] = {
    ("batch/v1", "Job"): Job,
    ("kueue.x-k8s.io/v1beta1", "Workload"): Workload,
    ("kueue.x-k8s.io/v1beta2", "Workload"): Workload,
}


@dataclass
class Contents:
    items: list[Item] = field(default_factory=list)
    bad: list[Refusal] = field(default_factory=list)
    """Why each of the other Jobs and Workloads cannot be read."""
    skipped: Counter[str] = field(default_factory=Counter)


def contents_of(text: str, source: str, *, is_json: bool) -> Contents:
    """A file with no Job or Workload is refused."""
    documents = documents_in(
        text, source, is_json=is_json, max_bytes=2 * len(text), shrink=lambda each: _as_item(each, source)
    )
    contents, others = Contents(), Counter[str]()
    for each in _objects(documents, source, is_json=is_json):
        found = _as_item(each, source) if isinstance(each, dict) else each
        if isinstance(found, Item):
            contents.items.append(found)
        elif isinstance(found, Refusal):
            contents.bad.append(found)
        else:
            others[_kind_of(found)] += 1
    if not contents.items and not contents.bad:
        held = ", ".join(f"{kind} ({count:,})" for kind, count in others.most_common(5))
        problem = f"holds no Job and no Workload of Kueue's, only {held}" if others else "is an empty list"
        raise unreadable(source, "", problem, EXPORT + ", from a cluster that still has finished ones" * (not others))
    distinct = _distinct(contents.items)
    once = _each_work_once(distinct)
    contents.skipped += Counter(
        {
            f"objects of other kinds, such as {max(others, key=others.__getitem__, default='')}": others.total(),
            "repeated objects": len(contents.items) - len(distinct),
            "Jobs and Workloads that stand for another in the file": len(distinct) - len(once),
        }
    )
    return replace(contents, items=once)


def _objects(documents: Sequence[object], source: str, *, is_json: bool) -> Iterator[object]:
    """Those in lists, and those that stand alone."""
    for document in documents:
        if isinstance(document, list):
            yield from _objects(document, source, is_json=is_json)
        elif isinstance(document, dict) and isinstance(items := document.get("items", False), list | None):
            kind = str(document.get("kind") or "")
            if not is_json and "apiVersion" in document and not kind.endswith("List"):
                problem = "is cut off, since its list lacks the `kind: List` that follows the items"
                raise unreadable(source, "", problem, "Check that it is complete")
            # The API server names the kind only on the list, where kubectl names it on each item.
            shared = {"apiVersion": document.get("apiVersion"), "kind": kind.removesuffix("List")}
            yield from (shared | each if isinstance(each, dict) else each for each in items or ())
        else:
            yield document


def _as_item(found: dict[str, Any], source: str) -> object:
    """A Job or a Workload as an `Item`, or as the reason why it is none. Anything else is returned as it is."""
    if "metadata" not in found or not (model := _MODELS.get((str(found.get("apiVersion")), str(found.get("kind"))))):
        return found
    try:
        return parse(model, found).item()
    except Refusal as refusal:
        metadata, fault = found["metadata"] if isinstance(found["metadata"], dict) else {}, refusal.faults[0]
        path = "/".join(str(metadata[key])[:253] for key in ("namespace", "name") if metadata.get(key))
        return unreadable(
            source, f"{found['kind']} {path or 'with no name'}, {fault.field}", fault.message, fault.suggestion
        )


def _kind_of(found: object) -> str:
    if isinstance(found, dict) and found.get("kind"):
        return f"{str(found['kind'])[:60]} of {str(found.get('apiVersion') or 'no apiVersion')[:60]}"
    return "what is no Kubernetes object"


def _distinct(items: Sequence[Item]) -> list[Item]:
    """Exports that were joined show an object several times. The one in which it has come furthest is kept."""
    kept = dict[tuple[object, ...], Item]()
    for item in items:
        key = item.kind, item.path, item.uid, item.created_at
        kept[key] = max(kept.get(key, item), item, key=lambda each: (each.has_ended, each.has_started))
    return list(kept.values())


def _each_work_once(items: Sequence[Item]) -> list[Item]:
    """A Job takes in its own Workload. The Workload of a JobSet, or the like, stands for all the Jobs of that owner."""
    jobs = {item.uid or item.path: item for item in items if item.kind == "Job"}
    workloads, joined, whole = list[Item](), dict[str, Item](), set[tuple[str, str]]()
    for item in items:
        if item.kind == "Job":
            continue
        keys = (
            key for each in item.owners if each.kind == "Job" for key in (each.uid, f"{item.namespace}/{each.name}")
        )
        if key := next((key for key in keys if key in jobs), None):
            joined[key] = _with_workload(joined.get(key, jobs[key]), item)
        else:
            workloads.append(item)
            # By name, since a TrainJob's Jobs are owned by a JobSet that is named after it.
            whole |= {(item.namespace, each.name) for each in item.owners if each.kind not in ("Job", "Pod")}

    def is_part(job: Item) -> bool:
        return any(each.kind != "CronJob" and (job.namespace, each.name) in whole for each in job.owners)

    own = (joined.get(item.uid or item.path, item) for item in items if item.kind == "Job" and not is_part(item))
    return [*own, *workloads]


def _with_workload(job: Item, workload: Item) -> Item:
    """Add what only the Workload knows: its priority as a number, and the time that it ran before it was requeued."""
    return replace(
        job,
        has_started=job.has_started or bool(workload.earlier_seconds),
        earlier_seconds=job.earlier_seconds + workload.earlier_seconds,
        priority=job.priority if workload.priority is None else workload.priority,
    )
