"""Reads a config in any shape that k8s-carbonrouter takes, and says which parts of it have no effect."""

from collections.abc import Iterator
from typing import Any

from lowtide.messages.traffic import flavour_name
from lowtide.parsing import parse
from lowtide.unused_settings import no_effect, unused_settings
from lowtide_decision_engine.traffic.config import COMPONENTS, Scheduler, TrafficConfig

_SETTINGS = {field.alias for field in Scheduler.model_fields.values()}
_BOUNDS = {"minReplicaCount": "minReplicas", "maxReplicaCount": "maxReplicas"}
_OPERATORS_FIELDS = {
    "autoscaling": {"cooldownPeriod", "cpuUtilization", "queueLength", "requestsPerSecond", *_BOUNDS},
    "resources": {"requests", "limits", "claims"},
}


def read_config(document: object, source: str = "") -> tuple[TrafficConfig, list[str]]:
    """The config and its warnings. Whatever has no known shape is left for `TrafficConfig` to refuse."""
    given, warnings = document, list[str]()
    if isinstance(document, dict):
        given = _with_scheduler(document)
        if "strategies" in given and "flavours" not in given:
            given["flavours"] = given.pop("strategies")
        warnings += _move_components(given)
    config = parse(TrafficConfig, given, source=source)
    warnings += unused_settings(config.scheduler.model_dump(exclude_unset=True), "scheduler.")
    warnings += [
        no_effect(f"flavours[{index}].name", f"it is called {flavour_name(each.percent)}, for its precision")
        for index, each in enumerate(config.flavours)
        if each.name not in (None, flavour_name(each.percent))
    ]
    return config, warnings


def _with_scheduler(document: dict[str, Any]) -> dict[str, Any]:
    """A copy with the settings under `scheduler`, less any left blank. k8s-carbonrouter sends them at the top."""
    given = dict(document)
    if given.get("scheduler") is None:
        given["scheduler"] = {key: given.pop(key) for key in document if key in _SETTINGS}
    if isinstance(settings := given["scheduler"], dict):
        blank = {key for key, value in settings.items() if value is None or not str(value).strip()} & _SETTINGS
        given["scheduler"] = {key: value for key, value in settings.items() if key not in blank}
    return given


def _move_components(given: dict[str, Any]) -> list[str]:
    """Move the replica bounds of a TrafficSchedule's `spec` to `components`, and warn of the rest of each component."""
    if "components" in given:
        return []
    parts = {name: given.pop(name) for name in COMPONENTS if _is_component(given.get(name))}
    given["components"] = {
        name: {_BOUNDS[key]: value for key, value in part.get("autoscaling", {}).items() if key in _BOUNDS}
        for name, part in parts.items()
    }
    why = "only the operator acts on it, in a TrafficSchedule"
    return [no_effect(f"{name}.{path}", why) for name, part in parts.items() for path in _operators_fields(part)]


def _is_component(part: object) -> bool:
    return isinstance(part, dict) and all(
        key == "debug"
        or (key in _OPERATORS_FIELDS and isinstance(fields, dict) and fields.keys() <= _OPERATORS_FIELDS[key])
        for key, fields in part.items()
    )


def _operators_fields(part: dict[str, Any]) -> Iterator[str]:
    for key, fields in part.items():
        yield from [key] if key == "debug" else (f"{key}.{field}" for field in fields if field not in _BOUNDS)
