"""YAML with the scalars of version 1.2, so that `NO`, `1e3`, `010` and `12:30` mean what they look like."""

import re
from collections.abc import Hashable
from typing import Any

import yaml
from yaml.constructor import ConstructorError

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
_SPACES = "\t\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
_INDENT = re.compile(r"\s+")


class _Loader(yaml.SafeLoader):
    """Dates stay text too, as they are in JSON."""

    yaml_implicit_resolvers = {
        None: [(_TAG + name, re.compile(f"(?:{pattern})$")) for name, pattern in _SCALARS.items()]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Keys are checked here, before `<<` brings in those that a mapping may override."""
        node = super().compose_mapping_node(anchor)
        lines: dict[Hashable, int] = {}
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                continue
            name = key.value if key.tag == _TAG + "merge" else self.construct_object(key)
            if name in lines:
                raise RepeatedKeyError(
                    problem=f"{key.value!r} is also on line {lines[name]}", problem_mark=key.start_mark
                )
            lines[name] = key.start_mark.line + 1
        return node


class RepeatedKeyError(ConstructorError):
    """YAML forbids it, but PyYAML would keep the last value and say nothing."""


def load_yaml(text: str) -> list[object]:
    """Each document that is not empty."""
    documents = yaml.load_all(_with_plain_spaces(text), _Loader)
    return [document for document in documents if document is not None]


def _with_plain_spaces(text: str) -> str:
    """Tabs and no-break spaces become spaces where they only separate, and stay as they are inside a value."""
    if not any(space in text for space in _SPACES):
        return text
    # One character stands for one, so a place in the copy is the same place in the text.
    spaced = text.translate(dict.fromkeys(map(ord, _SPACES), " "))
    pieces, done, indents = [], 0, set[str]()
    for token in yaml.scan(spaced, _Loader):
        start, end = token.start_mark.index, token.end_mark.index
        if start < end and _INDENT.fullmatch(text, start - token.start_mark.column, start):
            indents.update(text[start - token.start_mark.column : start])
        # A tab has no agreed width, so beside spaces it could put a key under the wrong parent.
        if "\t" in indents and len(indents) > 1:
            raise ConstructorError(problem="it is indented with both tabs and spaces", problem_mark=token.start_mark)
        if isinstance(token, yaml.ScalarToken):
            written = text[start:end]
            pieces += [spaced[done:start], _block(written, spaced[start:end]) if token.style in ("|", ">") else written]
            done = end
    return "".join(pieces) + spaced[done:]


def _block(written: str, spaced: str) -> str:
    """A block's own indentation only separates. Whatever follows it is content."""
    width = len(margin[1]) if (margin := re.search(r"\n( +)\S", spaced)) else 0
    lines = zip(written.split("\n"), spaced.split("\n"), strict=True)
    return "\n".join(plain[:width] + line[width:] if row else plain for row, (line, plain) in enumerate(lines))
