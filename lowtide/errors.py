"""The ways an operation can fail that a caller is expected to handle."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import JsonValue

from lowtide.values import Value

LONGEST_MESSAGE = 1000


class Fault(Value):
    """One thing wrong with some input, and how to correct it."""

    rule: str
    field: str
    value: JsonValue = None
    message: str
    suggestion: str

    @classmethod
    def of(cls, rule: str, field: str, message: str, suggestion: str, *, value: JsonValue = None) -> Self:
        return cls(rule=rule, field=field, value=value, message=message, suggestion=suggestion)

    def __str__(self) -> str:
        place = f"{self.field}: " if self.field else ""
        return f"{place}{self.message}. {self.suggestion}."


class LowtideError(Exception):
    """The base of every error that a caller is expected to handle."""


class Refusal(LowtideError):
    """Bad input. Nothing was stored. It becomes a 422, or exit code 2."""

    def __init__(self, *faults: Fault, source: str = "") -> None:
        super().__init__(*faults)
        self.faults = faults
        self.source = source

    @classmethod
    def of(
        cls, rule: str, field: str, message: str, suggestion: str, *, value: JsonValue = None, source: str = ""
    ) -> Self:
        """A refusal with one fault."""
        return cls(Fault.of(rule, field, message, suggestion, value=value), source=source)

    def __str__(self) -> str:
        prefix = f"{self.source}: " if self.source else ""
        return "\n".join(f"{prefix}{fault}" for fault in self.faults)


class TooLarge(Refusal):
    """Input past a size limit: a 413."""


class Forbidden(LowtideError):
    """The caller is known, but may not do this: a 403."""


class NotFound(LowtideError):
    """Nothing has that name: a 404."""


class Conflict(LowtideError):
    """The request is sound, but not in the present state: a 409."""


class Unavailable(LowtideError):
    """A server or another service did not answer, and trying again later may work: a 503."""


class QueueFull(Unavailable):
    """The hub has as many waiting jobs as it may: a 429."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(str(fault))
        self.fault = fault


def one_line(message: str) -> str:
    """Another program's words, made fit for a status."""
    line = " ".join(message.replace("\0", " ").split())
    return line if len(line) <= LONGEST_MESSAGE else line[: LONGEST_MESSAGE - 1] + "…"


def from_problem(status: int, problem: Mapping[str, Any]) -> Exception:
    """The error that another of our services answered with."""
    if faults := [Fault.model_validate(fault) for fault in problem.get("errors") or ()]:
        return QueueFull(faults[0]) if status == 429 else Refusal(*faults)
    return {403: Forbidden, 404: NotFound, 409: Conflict}.get(status, Unavailable)(problem["detail"])


def split_suggestion(text: str) -> tuple[str, str]:
    """Split `what is wrong; how to correct it` into a fault's message and suggestion."""
    message, _, suggestion = text.partition("; ")
    return message, suggestion[:1].upper() + suggestion[1:]


def suggest_one_of(wrong: str, choices: Iterable[str], most: int = 24) -> str:
    """The suggestion for a name that is not among the choices."""
    names = sorted(choices)
    by_folded = {name.casefold(): name for name in names}
    if close := get_close_matches(wrong.casefold()[:100], by_folded, n=1, cutoff=0.7):
        return f"Use {by_folded[close[0]]!r}, if that is what you meant"
    return f"Use one of: {', '.join(names[:most])}" + (f" and {len(names) - most} more" if len(names) > most else "")
