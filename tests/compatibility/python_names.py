"""The Python names that the docs and examples show, and the changes to them that would stop a program."""

import dataclasses
import inspect
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from tests.compatibility.breaks import Break, Kind, Place

ROOT = Path(__file__).parents[2]
_RULES = "lowtide_hub.ensembles.rules"
_NOT_IMPORTED = {
    *(f"{_RULES}.{name}" for name in ("Scale", "Submit", "Recheck", "Member", "Group", "Record")),
    "lowtide_hub.admission.request.JobRequest",
    "lowtide_hub.jobs.spec.Manifest",
}
"""What the docs name without its module, and what they and the examples reach through a field."""
_ONLY_RECEIVED = {"Submission", "JobRequest", "JobSpec", "Manifest", "Queue", "Member", "Group", "Record"}
"""Lowtide makes these and a plugin reads them, so their constructors may change."""
_IMPORT = re.compile(r"\bfrom (lowtide(?!_example)[\w.]*) import (\([^)]*\)|[\w, ]+)")
_CLASS_IN_FULL = re.compile(r"`(lowtide\w*(?:\.[a-z_]+)+\.[A-Z][a-z]\w*)`")
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def shown(root: Path = ROOT) -> set[str]:
    names = set(_NOT_IMPORTED)
    for pattern in ("README.md", "docs/**/*.md", "examples/**/*.md", "examples/**/*.py"):
        for text in (path.read_text() for path in root.glob(pattern)):
            names.update(_CLASS_IN_FULL.findall(text))
            for module, imported in _IMPORT.findall(text):
                names.update(f"{module}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", imported))
    return names


def described(names: Iterable[str]) -> dict[str, dict]:
    """Each that can be imported, by its full name."""
    found = {}
    for name in sorted(names):
        with suppress(ImportError, AttributeError):
            found[name] = resolve_name(name)
    return {name: description(each) for name, each in found.items()}


def description(named: object) -> dict:
    if not inspect.isclass(named):
        return _member(named)
    members = {
        name: _member(member)
        for base in reversed(named.__mro__)
        if not base.__module__.startswith(("pydantic", "builtins", "typing"))
        for name, member in vars(base).items()
        if not name.startswith(("_", "model_"))
    }
    is_received = named.__name__ in _ONLY_RECEIVED
    if issubclass(named, BaseModel):
        fields = {name: {"types": _types(field.annotation)} for name, field in named.model_fields.items()}
        members = fields if is_received else members | fields  # the docs show a job's fields, and not its methods
    elif dataclasses.is_dataclass(named):
        members |= {field.name: {"types": _types(field.type)} for field in dataclasses.fields(named)}
    else:
        assigned = re.findall(r"self\.([a-z]\w*)(?::[^=\n]+)? = ", inspect.getsource(named))
        members |= {name: {"types": []} for name in assigned if name not in members}
    is_made = not is_received and inspect.isfunction(named.__init__)
    return {"members": members} | ({"parameters": _parameters(named)} if is_made else {})


def _member(member: object) -> dict:
    if isinstance(member, property | cached_property):
        getter = member.fget if isinstance(member, property) else member.func
        return {"types": _types(inspect.signature(getter).return_annotation)}
    if not inspect.isfunction(function := getattr(member, "__func__", member)):
        return {"types": _types(type(member))}
    return {
        "types": _types(inspect.signature(function).return_annotation),
        "parameters": _parameters(function),
        "is_abstract": getattr(function, "__isabstractmethod__", False),
    }


def _parameters(function) -> dict[str, dict]:
    """A default that is an object is recorded only as being there, since its text changes as it gains fields."""
    found = {}
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        is_rest = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        parameter = found[str(each).partition(":")[0] if is_rest else each.name] = {}
        if each.kind in _POSITIONAL:
            parameter["position"] = position
        if is_rest or each.default is not each.empty:
            parameter["default"] = repr(each.default) if isinstance(each.default, str | float | int | None) else "..."
    return found


def _types(annotation: object) -> list[str]:
    """The outermost type of each alternative. Lowtide's own classes are `object`, since they may be renamed."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _types(arguments[0])
    if origin in (Union, UnionType, Literal):
        options = map(type, arguments) if origin is Literal else arguments
        return sorted({name for option in options for name in _types(option)})
    if annotation in (None, NoneType):
        return ["None"]
    kind = origin or annotation
    is_standard = inspect.isclass(kind) and kind.__module__ in ("builtins", "datetime", "collections.abc", "pathlib")
    return [kind.__name__ if is_standard else "object"]


def breaks(old: dict, new: dict) -> Iterator[Break]:
    for name, was in old.items():
        place = Place(name, name.rpartition(".")[2])
        yield from _breaks(was, new[name], place) if name in new else [Place.named(name).gone]


def _breaks(was: dict, now: dict, place: Place) -> Iterator[Break]:
    for name in now.get("types", ()):
        if was.get("types") and name not in was["types"] and not (name == "int" and "float" in was["types"]):
            yield place.broke(Kind.NULL if name == "None" else Kind.TYPE, f"may now be {name}")
    if "parameters" in was and "parameters" in now:
        yield from _call_breaks(was["parameters"], now["parameters"], place, was.get("is_abstract", False))
    elif "members" not in was and ("parameters" in was) != ("parameters" in now):
        yield place.broke(Kind.TYPE, "is no longer called" if "parameters" in was else "must now be called")
    before, after = was.get("members", {}), now.get("members", {})
    for name, member in before.items():
        yield from (
            _breaks(member, after[name], place.field({}, name)) if name in after else [place.field({}, name).gone]
        )
    for name, member in after.items():
        if member.get("is_abstract") and not before.get(name, {}).get("is_abstract"):
            yield place.field({}, name).broke(Kind.STRICTER, "must now be written by each subclass")


def _call_breaks(was: dict, now: dict, function: Place, is_abstract: bool) -> Iterator[Break]:
    """A plugin writes an abstract method and Lowtide calls it, so there even an optional parameter is a break."""
    for name in was | now:
        place = Place(f"{function.path}({name})", f"{function.name}({name})")
        old, new = was.get(name), now.get(name)
        if new is None:
            yield place.gone
        elif old is None:
            if is_abstract or "default" not in new:
                yield place.broke(Kind.STRICTER, "is now required")
        elif "default" in old and "default" not in new:
            yield place.broke(Kind.STRICTER, "is now required")
        else:
            if "default" in old and old["default"] != new["default"]:
                yield place.broke(Kind.DEFAULT, f"no longer defaults to {old['default']}")
            if "position" in old and old["position"] != new.get("position"):
                yield place.broke(Kind.STRICTER, "is no longer at its position")
