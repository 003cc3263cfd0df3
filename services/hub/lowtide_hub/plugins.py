"""An operator's own admission rules and ensemble algorithms, found by entry point."""

from collections.abc import Mapping, Sequence
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

from lowtide.errors import Refusal, suggest_one_of
from lowtide_hub.ensembles.algorithms import BUILT_IN, Algorithms
from lowtide_hub.ensembles.rules import Algorithm

R = TypeVar("R")


def rules_in_order(kind: str, wanted: Sequence[str], built_in: Mapping[str, R]) -> dict[str, R]:
    """Built-in rules that `wanted` leaves out come first: a setting can reorder the guards, but not remove one."""
    # Looking for entry points reads a file of every installed package.
    points = entry_points(group=f"lowtide.{kind}") if set(wanted) - set(built_in) else ()
    installed = {point.name: point for point in points}
    rules = {name: rule for name, rule in built_in.items() if name not in wanted}
    for name in wanted:
        if name in built_in:
            rules[name] = built_in[name]
        elif name not in installed:
            suggestion = f"Install its package beside Lowtide. {suggest_one_of(name, [*built_in, *installed])}"
            raise _refusal(kind, name, f"no entry point in the group lowtide.{kind} is named {name!r}", suggestion)
        else:
            rules[name] = _load(kind, installed[name])
            if not callable(rules[name]):
                raise _refusal(kind, name, f"{installed[name].value} is not a function", "Write MODULE:FUNCTION")
    return rules


def algorithms() -> Algorithms:
    """Every one that is installed, since an algorithm acts only on the ensembles that choose it."""
    found = dict(BUILT_IN)
    for point in entry_points(group="lowtide.algorithms"):
        if point.name in found:
            raise _refusal("algorithms", point.name, "names an algorithm twice", "Give the entry point another name")
        found[point.name] = kind = _load("algorithms", point)
        if not (isinstance(kind, type) and issubclass(kind, Algorithm)):
            suggestion = "Extend lowtide_hub.ensembles.rules.Algorithm"
            raise _refusal("algorithms", point.name, f"{point.value} is not an algorithm", suggestion)
    return found


def _load(kind: str, point: EntryPoint) -> Any:
    try:
        return point.load()
    except Exception as error:
        raise _refusal(kind, point.name, f"{point.value} cannot be loaded: {error!r}", "Mend it") from None


def _refusal(kind: str, name: str, message: str, suggestion: str) -> Refusal:
    field = f"the entry point lowtide.algorithms:{name}" if kind == "algorithms" else f"LOWTIDE_{kind.upper()}"
    return Refusal.of("plugin", field, message, suggestion, value=name)
