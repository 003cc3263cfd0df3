"""A file of Kubernetes objects becomes one job for each Job, with the file's other objects as its companions."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from lowtide.annotations import AFTER, JOB_ID, PREFIX
from lowtide.errors import Refusal

_OCTAL = re.compile(r"0o?[0-7]+")
_SWITCHES = ("suspend", "readOnly", "optional", "privileged", "runAsNonRoot", "automountServiceAccountToken")
_OLD_BOOLEANS = {"yes": True, "on": True, "no": False, "off": False}
_TEXT_MAPS = ("labels", "nodeSelector", "matchLabels", "volumeAttributes")


def is_manifest(entry: object) -> bool:
    return isinstance(entry, dict) and ("apiVersion" in entry or "kind" in entry)


def manifest_bodies(entries: Sequence[Any], source: str) -> list[dict[str, Any]]:
    def refusal(field: str, message: str, suggestion: str) -> Refusal:
        return Refusal.of("manifest", field, message, suggestion, source=source)

    objects = list(_unlisted(entries))
    for index, each in enumerate(objects):
        if not is_manifest(each):
            suggestion = "Keep manifests and Lowtide jobs in separate files"
            raise refusal(f"[{index}]", "is not a Kubernetes object, as others in the file are", suggestion)
    jobs = [_as_kubectl_reads(each) for each in objects if each.get("kind") == "Job"]
    companions = [each for each in objects if each.get("kind") != "Job"]
    if not jobs:
        kinds = sorted({str(each.get("kind"))[:60] for each in companions})
        suggestion = (
            "Annotate its jobTemplate, and apply it with kubectl" if "CronJob" in kinds else "Add a batch/v1 Job"
        )
        raise refusal("", f"holds no Job{', only ' * bool(kinds)}{', '.join(kinds)}", suggestion)
    bodies = [{"manifest": [job, *companions]} for job in jobs]
    for name, count in Counter(filter(None, map(name_in, bodies))).items():
        if count > 1:
            raise refusal("metadata.name", f"{name!r} is used by {count} Jobs", f"Give each its own, or a {JOB_ID}")
    return bodies


def id_in(body: dict[str, Any]) -> str | None:
    """The id that its owner gave a job, which makes it safe to submit again at any time."""
    found = body.get("job_id") or _in_metadata(body, "annotations", JOB_ID)
    return None if found is None else str(found)


def name_in(body: dict[str, Any]) -> str | None:
    """The id that a job will get, unless the hub makes one up."""
    found = id_in(body) or _in_metadata(body, "name")
    return None if found is None else str(found)


def after_in(body: dict[str, Any]) -> list[str]:
    """The ids that a job runs after, as far as they can be read. The hub says what is wrong with the rest."""
    if (names := body.get("after")) is None and (annotated := _in_metadata(body, "annotations", AFTER)):
        return [name.strip() for name in str(annotated).split(",")]
    return list(map(str, names)) if isinstance(names, list) else []


def _in_metadata(body: dict[str, Any], *path: str) -> object:
    node = objects[0] if isinstance(objects := body.get("manifest"), list) and objects else objects
    for key in ("metadata", *path):
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _unlisted(entries: Sequence[Any]) -> Iterator[Any]:
    for each in entries:
        if is_manifest(each) and str(each.get("kind")).endswith("List") and isinstance(each.get("items"), list):
            yield from _unlisted(each["items"])
        else:
            yield each


def _as_kubectl_reads(node: Any, key: object = None) -> Any:
    """kubectl reads YAML 1.1, where 0644 is octal and `yes` is true. Our reader leaves both as text."""
    if isinstance(node, list):
        return [_as_kubectl_reads(each) for each in node]
    if isinstance(node, dict) and key == "annotations":
        return {name: _as_text(str(name), value) for name, value in node.items()}
    if isinstance(node, dict):
        return node if key in _TEXT_MAPS else {name: _as_kubectl_reads(value, name) for name, value in node.items()}
    if isinstance(node, str) and key in ("defaultMode", "mode") and _OCTAL.fullmatch(node):
        return int(node, 8)
    return _OLD_BOOLEANS.get(node.lower(), node) if isinstance(node, str) and key in _SWITCHES else node


def _as_text(name: str, value: object) -> object:
    """Another program's 1.10 may be a version, so it is left for the hub to ask for quotes."""
    is_exact = isinstance(value, int) or (isinstance(value, float) and name.startswith(PREFIX))
    return json.dumps(value) if is_exact else value
