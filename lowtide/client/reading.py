"""Reads the hub's answers into the API's types, even those of a newer hub."""

from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError

from lowtide import __version__
from lowtide.errors import LowtideError

M = TypeVar("M", bound=BaseModel)


class Unreadable(LowtideError):
    """An answer lacks a field that this client needs, or has it in another shape."""


def read(model: type[M], document: object) -> M:
    """Unknown fields are skipped, an unknown choice stays a string, and the limits on users' input do not apply."""
    record: M = _read(model, document, model.__name__)
    return record


def _read(kind: Any, value: Any, place: str) -> Any:
    try:
        return _adapter(kind).validate_python(value, extra="ignore")
    except ValidationError:
        return _in_parts(kind, value, place)


def _in_parts(kind: Any, value: Any, place: str) -> Any:
    origin, inner = get_origin(kind), [each for each in get_args(kind) if each not in (NoneType, ...)]
    is_class = not origin and isinstance(kind, type)
    if origin is Annotated or (origin in (Union, UnionType) and len(inner) == 1):
        return _read(inner[0], value, place)
    if isinstance(value, str) and (origin is Literal or (is_class and issubclass(kind, Enum))):
        return value
    if isinstance(value, list) and origin is tuple and len(inner) == 1:
        return tuple(_read(inner[0], each, f"{place}[{index}]") for index, each in enumerate(value))
    if isinstance(value, dict) and origin is dict:
        return {key: _read(inner[1], each, f"{place}.{key}") for key, each in value.items()}
    if isinstance(value, dict) and is_class and issubclass(kind, BaseModel):
        fields = {
            name: _read(field.annotation, value.get(key), f"{place}.{key}")
            for name, field in kind.model_fields.items()
            if (key := field.alias or name) in value or field.is_required()
        }
        return kind.model_construct(**fields)
    raise Unreadable(
        f"The hub's answer has no {place} that this client, of release {__version__}, can read. "
        "Install the client of the hub's release."
    )


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
