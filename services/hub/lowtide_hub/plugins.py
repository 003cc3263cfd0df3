"""An operator's own admission rules: found by entry point, chosen and ordered by settings."""

from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from typing import TypeVar

from lowtide.errors import Fault, Refusal, suggest_one_of

R = TypeVar("R")


def rules_in_order(kind: str, wanted: Sequence[str], built_in: Mapping[str, R]) -> dict[str, R]:
    """Built-in rules that `wanted` leaves out come first: a setting can reorder the guards, but not remove one."""
    installed = {point.name: point for point in entry_points(group=f"lowtide.{kind}")}
    rules = {name: rule for name, rule in built_in.items() if name not in wanted}
    for name in wanted:
        if name in built_in:
            rules[name] = built_in[name]
        elif name not in installed:
            mend = f"Install its package beside Lowtide. {suggest_one_of(name, [*built_in, *installed])}"
            raise _refusal(kind, name, f"no entry point in the group lowtide.{kind} is named {name!r}", mend)
        else:
            try:
                rules[name] = installed[name].load()
            except Exception as error:
                raise _refusal(kind, name, f"{installed[name].value} cannot be loaded: {error!r}", "Mend it") from None
            if not callable(rules[name]):
                raise _refusal(kind, name, f"{installed[name].value} is not a function", "Write MODULE:FUNCTION")
    return rules


def _refusal(kind: str, name: str, message: str, mend: str) -> Refusal:
    return Refusal(Fault(rule="plugin", field=f"LOWTIDE_{kind.upper()}", value=name, message=message, suggestion=mend))
