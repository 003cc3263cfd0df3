"""The one reader for JSON and YAML documents."""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import yaml

from lowtide.errors import Refusal
from lowtide.files.text import name_of, read_text, too_large, unreadable
from lowtide.files.yaml_faults import cause_of
from lowtide.files.yaml_text import ExpansionError, load_yaml

MAX_BYTES = 64 << 20
MAX_NESTING = 64

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_FENCED = re.compile(r"(\s*)```\w*[ \t\r]*(\n.*\n)```\s*", re.DOTALL)
"""A Markdown code fence round the whole file, which is ignored."""
_SPACE = re.compile(r"\s*")
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT_OR_ODD_SPACE = re.compile(rf"({_STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|[\xa0\u3000\ufeff]")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_LAST_WORD = re.compile(r"[\w.+\\-]*+\s*+\Z")
_CURLY_QUOTES = "\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}\N{DOUBLE LOW-9 QUOTATION MARK}"

Shrink = Callable[[dict[str, object]], object]


def read_document(path: Path, *, max_bytes: int = MAX_BYTES, max_nesting: int = MAX_NESTING) -> object:
    """The only document in a file, or in standard input if the path is `-`. None if there is none."""
    documents = read_documents(path, max_bytes=max_bytes, max_nesting=max_nesting)
    if len(documents) > 1:
        message = f"holds {len(documents):,} documents where one is expected"
        raise unreadable(name_of(path), "", message, "Join them, or keep each in a file of its own")
    return documents[0] if documents else None


def read_documents(path: Path, *, max_bytes: int = MAX_BYTES, max_nesting: int = MAX_NESTING) -> list[object]:
    """Every document: YAML's between `---` lines, or JSON's one after another."""
    text, is_json = read_text(path, max_bytes), path.suffix.lower() in _JSON_SUFFIXES
    return documents_in(text, name_of(path), is_json=is_json, max_bytes=max_bytes, max_nesting=max_nesting)


def documents_in(
    text: str,
    source: str,
    *,
    is_json: bool,
    max_bytes: int = MAX_BYTES,
    max_nesting: int = MAX_NESTING,
    shrink: Shrink | None = None,
) -> list[object]:
    """Every document in a text. `shrink` may replace each JSON object as it is parsed, to keep a long list small."""
    if not is_json or text.count("\r") > text.count("\r\n"):  # JSON takes CRLF as it is, which saves a copy
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip("\0\x1a")
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1] + fenced[2]
    _check_brackets(text, source)
    try:
        documents = _json_or_yaml(text, source, max_bytes, max_nesting, shrink, is_json=is_json)
    except RecursionError:
        raise _too_deep(source, max_nesting) from None
    _check_nesting(documents, source, max_nesting)
    return documents


def parse_json(data: bytes, *, source: str = "", max_nesting: int = MAX_NESTING) -> object:
    """One document in strict JSON and UTF-8, as a request's body must be."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise unreadable(source, f"byte {error.start + 1}", "is not UTF-8", "Send the body in UTF-8") from None
    _check_brackets(text, source)
    try:
        document = json.loads(text, object_pairs_hook=_object)
    except RecursionError:
        raise _too_deep(source, max_nesting) from None
    except ValueError as error:
        raise _not_json(error, source) from None
    _check_nesting([document], source, max_nesting)
    return document


class _RepeatedNameError(ValueError):
    pass


def _object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(members := dict(pairs)) < len(pairs):
        raise _RepeatedNameError(Counter(name for name, _ in pairs).most_common(1)[0][0])
    return members


def _json_or_yaml(
    text: str, source: str, max_bytes: int, max_nesting: int, shrink: Shrink | None, *, is_json: bool
) -> list[object]:
    try:
        return _json_as_typed(text, shrink)
    except ValueError as error:
        if is_json or isinstance(error, _RepeatedNameError):
            raise _not_json(error, source) from None
    try:
        return load_yaml(text, max_bytes, max_nesting)
    except ExpansionError:
        raise too_large(source, f"{max_bytes:,} bytes once its aliases are written out", "Use fewer aliases") from None
    except (yaml.YAMLError, ValueError, LookupError) as error:  # the last from a tag such as !!bool
        raise unreadable(source, *cause_of(error, text)) from None


def _json_as_typed(text: str, shrink: Shrink | None) -> list[object]:
    """Comments and trailing commas become spaces, so a later fault keeps its line and column."""
    try:
        return _json_values(text, shrink)
    except json.JSONDecodeError as error:
        if _is_cut_off(error):
            raise
        for extra in (_COMMENT_OR_ODD_SPACE, _TRAILING_COMMA):
            text = extra.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
        return _json_values(text, shrink)


def _is_cut_off(error: json.JSONDecodeError) -> bool:
    """Whether the text ends within a value, or where more must follow."""
    is_open = error.msg.startswith("Unterminated string") or bool(_LAST_WORD.match(error.doc, error.pos))
    return is_open and error.pos > 0


def _json_values(text: str, shrink: Shrink | None) -> list[object]:
    hook = (lambda pairs: shrink(_object(pairs))) if shrink else _object
    decoder, values, end = json.JSONDecoder(object_pairs_hook=hook), list[object](), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        values.append(value)
    return values


def _not_json(error: ValueError, source: str) -> Refusal:
    if isinstance(error, _RepeatedNameError):
        return unreadable(source, "", f"has the key {str(error)[:60]!r} twice in one object", "Keep one")
    if not isinstance(error, json.JSONDecodeError):
        return unreadable(source, "", "is not JSON: a number has too many digits", "Shorten it")
    found, suggestion = error.doc[error.pos : error.pos + 1], "Mend the syntax"
    problem = error.msg
    if "\0" in error.doc[:4]:
        suggestion = "Write it in UTF-8"
    elif not found or _is_cut_off(error):
        problem, suggestion = "it is cut off" if error.pos else problem, "Check that it is complete"
    elif found in _CURLY_QUOTES + "'":
        suggestion = f'Use plain double quotation marks, " and not {found}'
    return unreadable(source, f"line {error.lineno}, column {error.colno}", f"is not JSON: {problem}", suggestion)


def _check_brackets(text: str, source: str) -> None:
    """Before it is parsed, since `{},` takes three bytes in a file and over seventy in memory."""
    if text.count("{") + text.count("[") > (limit := max(len(text), MAX_BYTES) // 16):
        raise too_large(source, f"{limit:,} objects and lists")


def _check_nesting(documents: list[object], source: str, max_nesting: int) -> None:
    """Level by level, and what several aliases share only once."""
    level = documents
    for _ in range(max_nesting + 1):
        if not (containers := {id(node): node for node in level if isinstance(node, dict | list)}):
            return
        level = [child for node in containers.values() for child in (node.values() if isinstance(node, dict) else node)]
    raise _too_deep(source, max_nesting)


def _too_deep(source: str, limit: int) -> Refusal:
    return unreadable(source, "", f"is nested deeper than the limit of {limit} levels", "Flatten it")
