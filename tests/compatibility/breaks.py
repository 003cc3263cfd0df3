"""What would stop working for a program that was written against older JSON schemas."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from math import inf

_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")


class Kind(StrEnum):
    """In the changelog's words."""

    REMOVED = "Removed"
    DEFAULT = "New default"
    STRICTER = "Stricter"
    NULL = "May be null"
    MISSING = "May be missing"
    TYPE = "New type"


@dataclass(frozen=True)
class Break:
    kind: Kind
    name: str
    """What the changelog calls it. A field has one name, however many routes show it."""
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Place:
    """Where in a document a comparison is, and the changelog's name for what is there."""

    path: str
    name: str

    @classmethod
    def named(cls, name: str) -> "Place":
        return cls(name, name)

    def part(self, words: str) -> "Place":
        return replace(self, path=self.path + words)

    def field(self, owner: dict, name: str) -> "Place":
        return Place(f"{self.path}.{name}", f"{owner.get('title', self.name)}.{name}")

    def broke(self, kind: Kind, how: str) -> Break:
        return Break(kind, self.name, f"{self.path} {how}")

    @property
    def gone(self) -> Break:
        return self.broke(Kind.REMOVED, "is gone")


def api_breaks(old: dict, new: dict) -> Iterator[Break]:
    """Between two OpenAPI documents."""
    old, new = inlined(old, old), inlined(new, new)
    for path, operations in old["paths"].items():
        for method, was in operations.items():
            route, now = Place.named(f"{method.upper()} {path}"), new["paths"].get(path, {}).get(method)
            yield from _operation_breaks(was, now, route) if now else [route.gone]


def message_breaks(old: dict, new: dict) -> Iterator[Break]:
    """Between two documents of messages. During an upgrade, either end of each may be the older one."""
    old, new = inlined(old, old), inlined(new, new)
    for topic, parts in old["messages"].items():
        for part, was in parts.items():
            place = Place(f"{topic} {part}", topic)
            if now := new["messages"].get(topic, {}).get(part):
                yield from dict.fromkeys([*SENT.breaks(was, now, place), *READ.breaks(was, now, place)])
            else:
                yield place.gone


def _operation_breaks(was: dict, now: dict, route: Place) -> Iterator[Break]:
    if now.get("security") and not was.get("security"):
        yield route.broke(Kind.STRICTER, "now needs a token")
    for location in ("path", "query", "header", "cookie"):
        place = Place.named(f"{route.name} {location}")
        yield from SENT.breaks(_parameters(was, location), _parameters(now, location), place)
    sent, taken = was.get("requestBody", {}), now.get("requestBody", {})
    if taken.get("required") and not sent.get("required"):
        yield route.broke(Kind.STRICTER, "body is now required")
    yield from SENT.content_breaks(sent, taken, route.part(" body"))
    for status, reply in was["responses"].items():
        place = Place.named(f"{route.name} reply {status}")
        if status in now["responses"]:
            yield from READ.content_breaks(reply, now["responses"][status], place)
        else:
            yield place.gone


def _parameters(operation: dict, location: str) -> dict:
    """As the fields of one object."""
    named = {each["name"]: each for each in operation.get("parameters", ()) if each["in"] == location}
    return {
        "properties": {name: each["schema"] for name, each in named.items()},
        "required": [name for name, each in named.items() if each.get("required")],
    }


@dataclass(frozen=True)
class _Direction:
    """What a program sends may only widen. What it reads may only narrow, or gain fields and enum values."""

    is_sent: bool

    def content_breaks(self, was: dict, now: dict, place: Place) -> Iterator[Break]:
        for media_type, old in was.get("content", {}).items():
            if (new := now.get("content", {}).get(media_type)) is None:
                yield place.broke(Kind.TYPE, f"is no longer {media_type}")
            else:
                yield from self.breaks(old.get("schema", {}), new.get("schema", {}), place)

    def breaks(self, was: dict, now: dict, place: Place) -> Iterator[Break]:
        if self.is_sent and "default" in was and was["default"] != now.get("default"):
            yield place.broke(Kind.DEFAULT, f"no longer defaults to {was['default']!r}")
        givers, takers = (_choices(was), _choices(now)) if self.is_sent else (_choices(now), _choices(was))
        for given in givers:
            pairs = [(given, taker) if self.is_sent else (taker, given) for taker in takers if _takes(taker, given)]
            lost = self._type_break(given.get("type", "anything"), place)
            yield from min((list(self._shape_breaks(*pair, place)) for pair in pairs), key=len, default=[lost])

    def _type_break(self, type_name: str, place: Place) -> Break:
        if self.is_sent:
            return place.broke(Kind.STRICTER, f"no longer takes {type_name}")
        return place.broke(Kind.NULL if type_name == "null" else Kind.TYPE, f"may now be {type_name}")

    def _shape_breaks(self, was: dict, now: dict, place: Place) -> Iterator[Break]:
        yield from _narrowings(was, now, place) if self.is_sent else _absences(was, now, place)
        for name, field in was.get("properties", {}).items():
            if name in now.get("properties", {}):
                yield from self.breaks(field, now["properties"][name], place.field(was, name))
            else:
                yield place.field(was, name).gone
        for members in ("items", "additionalProperties"):
            if all(isinstance(each.get(members), dict) for each in (was, now)):
                yield from self.breaks(was[members], now[members], place.part("[]"))


SENT, READ = _Direction(is_sent=True), _Direction(is_sent=False)


def _narrowings(was: dict, now: dict, place: Place) -> Iterator[Break]:
    tighter = [
        *(bound for bound in _FLOORS if now.get(bound, -inf) > was.get(bound, -inf)),
        *(bound for bound in _CEILINGS if now.get(bound, inf) < was.get(bound, inf)),
        # A pattern that only gains alternatives takes all that it took.
        *(
            rule
            for rule in ("pattern", "format")
            if rule in now and not f"{now[rule]}|".startswith(f"{was.get(rule)}|")
        ),
    ]
    found = [f"now has the {rule} {now[rule]}" for rule in tighter]
    found += [f"now has the rule {rule}" for rule in _rules(now) if rule not in _rules(was)]
    if values := _values(now):
        found += [f"no longer takes {each!r}" for each in _values(was) or ["any value"] if each not in values]
    if now.get("additionalProperties") is False and was.get("additionalProperties") is not False:
        found.append("now refuses unknown fields")
    if was.get("x-kubernetes-preserve-unknown-fields") and not now.get("x-kubernetes-preserve-unknown-fields"):
        found.append("now drops unknown fields")
    yield from (place.broke(Kind.STRICTER, how) for how in found)
    for name in _required(now):
        if name not in _required(was):
            yield place.field(was, name).broke(Kind.STRICTER, "is now required")


def _absences(was: dict, now: dict, place: Place) -> Iterator[Break]:
    """A field that has a default is always written."""
    for name, field in now.get("properties", {}).items():
        if name in _required(was) and name not in _required(now) and "default" not in field:
            yield place.field(was, name).broke(Kind.MISSING, "may now be missing")
    for each in _values(was):
        if _values(now) and each not in _values(now):
            yield place.broke(Kind.TYPE, f"is never {each!r}")


def _rules(schema: dict) -> list[str]:
    return [each["rule"] for each in schema.get("x-kubernetes-validations", ())]


def _required(schema: dict) -> list[str]:
    return schema.get("required", [])


def _values(schema: dict) -> list:
    return [schema["const"]] if "const" in schema else schema.get("enum", [])


def _choices(schema: dict) -> list[dict]:
    options = schema.get("anyOf") or schema.get("oneOf")
    return [choice for option in options for choice in _choices(option)] if options else [schema]


def _takes(taker: dict, given: dict) -> bool:
    kinds = taker.get("type"), given.get("type")
    return kinds[0] in (None, kinds[1]) or kinds == ("number", "integer")


def inlined(node, document: dict, within: tuple[str, ...] = ()):
    """With each `$ref` replaced by what it names. Where a type holds itself, that part takes anything."""
    if isinstance(node, list):
        return [inlined(item, document, within) for item in node]
    if not isinstance(node, dict):
        return node
    rest = {key: inlined(value, document, within) for key, value in node.items() if key != "$ref"}
    if not (reference := node.get("$ref")) or reference in within:
        return rest
    named = document
    for step in reference.split("/")[1:]:
        named = named[step]
    return inlined(named, document, (*within, reference)) | rest
