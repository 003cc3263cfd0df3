"""The annotations by which a Kubernetes Job speaks to Lowtide, whether it is submitted or adopted."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta

from lowtide.durations import parse_duration
from lowtide.errors import Fault, Refusal, suggest_one_of

PREFIX = "lowtide.dev/"
DEADLINE, RUNTIME, POD_RUNTIME = (f"{PREFIX}{name}" for name in ("deadline", "runtime", "pod-runtime"))
JOB_ID, CLUSTERS, MODE, PRIORITY = (f"{PREFIX}{name}" for name in ("job-id", "clusters", "mode", "priority"))
AFTER = f"{PREFIX}after"
STATE, PLAN, RECEIPT, WOULD_SAVE = (f"{PREFIX}{name}" for name in ("state", "plan", "receipt", "would-have-saved"))
WARNING = f"{PREFIX}warning"
"""These five are written by the operator."""
ANYWHERE = "*"
RUN_ID = "lowtide/run-id"
"""The label on every Job of the dispatcher's, which the operator must therefore not adopt."""
LET_GO = "Its Job went, or was let go, before it started."
"""The hub's message for an adopted job that ended with no user's cancelling it."""
NO_PLAN_YET = "Waiting for a plan."
"""The hub's reason for a job that the engine has not looked at yet."""
STARTED_OVER_LIMIT = "It started over its team's limits, and is counted all the same"
"""How the hub's reason begins for an adopted Job that did not wait for room in its team's quota or budget."""


def _minutes(text: str) -> float:
    return parse_duration(text) / timedelta(minutes=1)


def _deadline(text: str) -> dict[str, object]:
    if "-" not in text[1:]:
        return {"deadline_minutes": _minutes(text)}
    if not (moment := datetime.fromisoformat(text)).tzinfo:
        raise ValueError
    return {"deadline": moment}


def _is_true(text: str) -> bool:
    if text not in ("true", "false"):
        raise ValueError
    return text == "true"


_DURATION = "a duration such as 30m"
_READERS: dict[str, tuple[Callable[[str], dict[str, object]], str]] = {
    DEADLINE: (_deadline, "a duration such as 8h, or a time such as 2030-01-31T18:00:00Z"),
    RUNTIME: (lambda text: {"runtime_minutes": _minutes(text)}, _DURATION),
    POD_RUNTIME: (lambda text: {"pod_runtime_minutes": _minutes(text)}, _DURATION),
    JOB_ID: (lambda text: {"job_id": text}, "a name"),
    CLUSTERS: (lambda text: {"affinity_clusters": [name.strip() for name in text.split(",")]}, "names, or *"),
    AFTER: (lambda text: {"after": [name.strip() for name in text.split(",")]}, "ids"),
    f"{PREFIX}home-cluster": (lambda text: {"home_cluster": text}, "a name"),
    f"{PREFIX}scaling-group": (lambda text: {"scaling_group": text}, "a name"),
    PRIORITY: (lambda text: {"priority": int(text)}, "a whole number"),
    f"{PREFIX}preemptible": (lambda text: {"preemptible": _is_true(text)}, '"true" or "false"'),
    f"{PREFIX}pausable": (lambda text: {"pausable": _is_true(text)}, '"true" or "false"'),
    f"{PREFIX}data-gb": (lambda text: {"data_gb": float(text)}, "a number"),
    f"{PREFIX}series": (lambda text: {"series": text}, "a name"),
    f"{PREFIX}project": (lambda text: {"project": text}, "a label"),
}


def read_annotations(annotations: Mapping[str, str], waves: int) -> dict[str, object]:
    """As the fields of a job. A Pod's runtime counts once for each wave of completions."""
    fields, faults = dict[str, object](), []
    for key, text in annotations.items():
        if key in _READERS:
            read, expected = _READERS[key]
            try:
                fields |= read(text.strip())
            except (ValueError, OverflowError):
                faults.append(_fault(key, text, "cannot be read", f"Write {expected}"))
        elif key.startswith(PREFIX) and key not in (MODE, STATE, PLAN, RECEIPT, WOULD_SAVE, WARNING):
            faults.append(_fault(key, text, "is not one of Lowtide's annotations", suggest_one_of(key, _READERS)))
    if faults:
        raise Refusal(*faults)
    if isinstance(each := fields.pop("pod_runtime_minutes", None), float):
        fields.setdefault("runtime_minutes", each * waves)
    return fields


def pods_and_waves(parallelism: int | None, completions: int | None) -> tuple[int, int]:
    """How many Pods a Job runs at once, and how many times over."""
    pods = max(1, min(parallelism or 1, completions or parallelism or 1))
    return pods, -(-(completions or pods) // pods)


def _fault(key: str, text: str, message: str, suggestion: str) -> Fault:
    return Fault.of("annotation", f"metadata.annotations[{key[:80]}]", message, suggestion, value=text[:200])


def has_provisional_receipt(found: Mapping[str, str]) -> bool:
    """Whether the receipt that the operator wrote still waits for actual carbon, or for its meters."""
    return any(word in found.get(RECEIPT, "") for word in ('"forecast"', '"awaits_meters"'))
