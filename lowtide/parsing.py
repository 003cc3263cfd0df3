"""Raw documents become frozen types here, or a refusal that names each field and a suggestion."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, JsonValue, ValidationError

from lowtide.errors import Fault, Refusal, split_suggestion, suggest_one_of

M = TypeVar("M", bound=BaseModel)

MOST_FAULTS = 20
_LONGEST_ECHO = 200
_SUGGESTIONS = {
    "missing": "Add it",
    "finite_number": "Give an ordinary number, not NaN or infinity",
    "greater_than": "Give a number above {gt}",
    "greater_than_equal": "Give {ge} or more",
    "less_than": "Give a number below {lt}",
    "less_than_equal": "Give {le} or less",
    "literal_error": "Use {expected}",
    "enum": "Use {expected}",
    "int_from_float": "Round it to a whole number",
    "float_": "Write a plain number, such as 2 or 0.5",
    "int_": "Write a whole number, such as 2",
    "bool_": "Write true or false",
    "string_type": "Put the value in quotes",
    "string_too_long": "Shorten it to {max_length} characters",
    "too_long": "Give at most {max_length}",
    "too_short": "Give at least {min_length}",
    "datetime_": "Write a time as in 2030-01-31T18:00:00Z",
    "tuple_type": 'Write a list, such as ["a", "b"]',
    "list_type": 'Write a list, such as ["a", "b"]',
    "dict_type": 'Write an object, such as {{"name": "value"}}',
    "model_": 'Write an object, such as {{"name": "value"}}',
}


def parse(model: type[M], document: object, *, source: str = "") -> M:
    """Validate `document`. A validator may raise `ValueError("what is wrong; how to correct it")`."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        problems = error.errors(include_url=False)[:MOST_FAULTS]
        raise Refusal(*(fault_from(problem, model) for problem in problems), source=source) from None


def fault_from(problem: Mapping[str, Any], model: type[BaseModel] | None = None) -> Fault:
    kind, place = problem["type"], problem["loc"]
    message, suggestion = _explain(problem)
    if kind == "extra_forbidden" and model:
        suggestion = suggest_one_of(str(place[-1]), _fields_at(model, place[:-1]))
    value = None if kind == "missing" else _echo(problem.get("input"))
    rule = {"extra_forbidden": "unknown-field", "missing": "required"}.get(kind, "valid-value")
    return Fault.of(rule, _path(place), _printable(message), suggestion, value=value)


def _explain(problem: Mapping[str, Any]) -> tuple[str, str]:
    kind, context = problem["type"], problem.get("ctx", {})
    if kind == "value_error":
        message, suggestion = split_suggestion(str(context["error"]))
        return message, _printable(suggestion) or "Change the value"
    if kind == "extra_forbidden":
        return "is not a known field", "Remove it"
    if kind == "string_pattern_mismatch":  # as from a plug-in's model
        return "is not in the form that this field takes", "See the field's description"
    plain = {"missing": "is required", "model_type": "must be an object", "tuple_type": "must be a list"}.get(kind)
    near = (suggestion for prefix, suggestion in _SUGGESTIONS.items() if kind.startswith(prefix))
    template = _SUGGESTIONS.get(kind) or next(near, "Change the value")
    shown = {key: f"{value:.12g}" if isinstance(value, float) else value for key, value in context.items()}
    return plain or problem["msg"].replace("Input should", "must"), template.format(**shown)


def _path(place: Sequence[int | str]) -> str:
    return _printable("".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip("."))


def _fields_at(model: type[BaseModel], place: Sequence[int | str]) -> list[str]:
    for step in place:
        for name, field in model.model_fields.items():
            if step in (name, field.alias):
                model = next(_models_in(field.annotation), model)
                break
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _echo(value: object) -> JsonValue:
    """The offending value, short and fit for a JSON reply even if it was NaN."""
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError):
        return _printable(str(value))
    return json.loads(text) if _printable(text) == text else _printable(str(value))


def _printable(text: str) -> str:
    shown = text[:_LONGEST_ECHO].encode(errors="backslashreplace").decode()
    return shown + "…" * (len(text) > _LONGEST_ECHO)
