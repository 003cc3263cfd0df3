"""YAML with the scalars of version 1.2, so that `NO`, `1e3`, `010` and `12:30` mean what they look like."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml
from yaml.constructor import ConstructorError, SafeConstructor

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    # Digits after a leading zero stay text: a field that wants a number still takes them, and an id keeps its zeros.
    "int": r"[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?(?:(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+|\.(?:inf|Inf|INF))"
    r"|\.(?:nan|NaN|NAN)",
    "merge": r"<<",
}
_PLAIN = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SCALARS.items()))
_CONSTRUCTOR = SafeConstructor()
_MERGE, _NO_KEY = object(), object()
_SPACES = "\t\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
_TAB_OPENING_A_BLOCK = re.compile(
    r"^(( *)(?:\S.*\s)?[|>][-+]?[ \t]*(?:#.*)?\r?\n(?: *\r?\n)*\2 +)\t(?=\t*\S)", re.MULTILINE
)
_KEPT_TAB = "\U0010fffd"
"""Stands in for a tab at the very start of a block's text, which the C parser takes for indentation."""
_INDENT = re.compile(r"\s+")


class RepeatedKeyError(ConstructorError):
    """YAML forbids it, but PyYAML would keep the last value and say nothing."""


class MixedIndentError(ConstructorError):
    """A tab has no agreed width, so beside spaces it could put a key under the wrong parent."""


class ExpansionError(Exception):
    """With its aliases written out, the text would be too large."""


def load_yaml(text: str, max_bytes: int, max_nesting: int) -> list[object]:
    """Each document that is not empty. Raises `RecursionError` past `max_nesting`.

    Values are built from the C parser's events. PyYAML's own C loader has no limits, and deep nesting crashes it.
    """
    events = yaml.parse(_with_plain_spaces(text.lstrip("\ufeff"), max_nesting), yaml.CSafeLoader)
    return [document for document in _documents(events, max_bytes, max_nesting) if document is not None]


@dataclass(slots=True)
class _Collection:
    """A list or mapping whose end has not been read yet."""

    value: list[object] | dict[object, object]
    start: Any
    bytes_before: int
    key: object = _NO_KEY
    key_lines: dict[object, int] = field(default_factory=dict)

    def add(self, value: object, event: Any) -> None:
        if isinstance(self.value, list):
            self.value.append("<<" if value is _MERGE else value)
        elif self.key is _NO_KEY:
            if type(value) is not str and not isinstance(value, Hashable):
                raise ConstructorError(problem="a key is a list or a mapping", problem_mark=event.start_mark)
            if line := self.key_lines.get(value):
                problem = f"{getattr(event, 'value', value)!r} is also on line {line}"
                raise RepeatedKeyError(problem=problem, problem_mark=event.start_mark)
            self.key, self.key_lines[value] = value, event.start_mark.line + 1
        elif self.key is _MERGE:
            for merged in value if isinstance(value, list) else [value]:
                if not isinstance(merged, dict):
                    raise ConstructorError(problem="<< takes only mappings", problem_mark=event.start_mark)
                self.value.update({key: each for key, each in merged.items() if key not in self.value})
            self.key = _NO_KEY
        else:
            self.value[self.key], self.key = "<<" if value is _MERGE else value, _NO_KEY


def _documents(events: Iterator[Any], max_bytes: int, max_nesting: int) -> Iterator[object]:
    """An alias costs the bytes that it stands for, so a text that would swell is refused before it does."""
    unfinished, anchors, spent = list[_Collection](), dict[str, tuple[object, int] | None](), 0
    for event in events:
        kind, before = type(event), spent
        if kind is yaml.ScalarEvent:
            value, spent = _scalar(event), spent + (len(event.value) or 1)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(unfinished) >= max_nesting:
                raise RecursionError
            unfinished.append(_Collection(_empty(event), event, before))
            spent += 1
            anchors[event.anchor] = None  # until it ends
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            finished = unfinished.pop()
            value, event, before = finished.value, finished.start, finished.bytes_before
        elif kind is yaml.AliasEvent:
            value, size = _anchored(event, anchors)
            if (spent := spent + size) > max_bytes:
                raise ExpansionError
        else:  # between documents
            anchors.clear()
            continue
        if event.anchor:
            anchors[event.anchor] = value, spent - before
        if unfinished:
            unfinished[-1].add(value, event)
        else:
            yield "<<" if value is _MERGE else value


def _scalar(event: Any) -> object:
    """Only what JSON could hold, so dates stay text too."""
    if event.style in ("|", ">") and event.value.lstrip("\n").startswith(_KEPT_TAB):
        event.value = event.value.replace(_KEPT_TAB, "\t", 1)
    if event.tag in (None, "!"):
        if not event.implicit[0] or not (plain := _PLAIN.fullmatch(event.value)):
            return event.value
        name = plain.lastgroup
    elif (name := event.tag.removeprefix(_TAG)) not in (*_SCALARS, "str"):
        raise _unknown_tag(event)
    if name == "merge":
        return _MERGE
    tag = f"{_TAG}{name}"
    return SafeConstructor.yaml_constructors[tag](_CONSTRUCTOR, yaml.ScalarNode(tag, event.value))


def _empty(event: Any) -> list[object] | dict[object, object]:
    is_mapping = isinstance(event, yaml.MappingStartEvent)
    if event.tag not in (None, "!", _TAG + ("map" if is_mapping else "seq")):
        raise _unknown_tag(event)
    return {} if is_mapping else []


def _anchored(alias: Any, anchors: dict[str, tuple[object, int] | None]) -> tuple[object, int]:
    """What an alias stands for, and its size."""
    if alias.anchor not in anchors:
        raise ConstructorError(problem=f"the alias *{alias.anchor} has no anchor", problem_mark=alias.start_mark)
    if not (anchored := anchors[alias.anchor]):
        raise RecursionError  # it is inside its own anchor
    return anchored


def _unknown_tag(event: Any) -> ConstructorError:
    return ConstructorError(problem=f"the tag {event.tag!r} cannot be used here", problem_mark=event.start_mark)


def with_spaces(text: str) -> str:
    """A space for each tab and no-break space, so a place in the copy is the same place in the text."""
    masked = _TAB_OPENING_A_BLOCK.sub(rf"\1{_KEPT_TAB}", text) if "\t" in text else text
    return masked.translate(dict.fromkeys(map(ord, _SPACES), " "))


def _with_plain_spaces(text: str, max_nesting: int) -> str:
    """Tabs and no-break spaces become spaces where they only separate, and stay as they are inside a value."""
    if not any(space in text for space in _SPACES):
        return text
    spaced = with_spaces(text)
    pieces, done, indents, brackets = [], 0, set[str](), 0
    for token in yaml.scan(spaced, yaml.CSafeLoader):
        brackets += isinstance(token, yaml.FlowMappingStartToken | yaml.FlowSequenceStartToken)
        brackets -= brackets > 0 and isinstance(token, yaml.FlowMappingEndToken | yaml.FlowSequenceEndToken)
        if brackets > max_nesting:  # the scanner slows with each one that is open
            raise RecursionError
        start, end = token.start_mark.index, token.end_mark.index
        if start < end and _INDENT.fullmatch(text, start - token.start_mark.column, start):
            indents.update(text[start - token.start_mark.column : start])
        if "\t" in indents and len(indents) > 1:
            raise MixedIndentError(problem="it is indented with both tabs and spaces", problem_mark=token.start_mark)
        if isinstance(token, yaml.ScalarToken):
            written = text[start:end]
            pieces += [spaced[done:start], _block(written, spaced[start:end]) if token.style in ("|", ">") else written]
            done = end
    return "".join(pieces) + spaced[done:]


def _block(written: str, spaced: str) -> str:
    """A block's own indentation only separates. Whatever follows it is content."""
    width = len(margin[1]) if (margin := re.search(r"\n( +)\S", spaced)) else 0
    if margin and spaced[margin.end(1)] == _KEPT_TAB:
        written = written[: margin.end(1)] + _KEPT_TAB + written[margin.end(1) + 1 :]
    lines = zip(written.split("\n"), spaced.split("\n"), strict=True)
    return "\n".join(plain[:width] + line[width:] if row else plain for row, (line, plain) in enumerate(lines))
