"""The one reader for JSON and YAML documents."""

import json
import sys
from pathlib import Path

import yaml

from lowtide.errors import Fault, Refusal, TooLarge

MAX_BYTES = 64 << 20
MAX_NESTING = 64


def read_document(path: Path, *, max_bytes: int = MAX_BYTES, max_nesting: int = MAX_NESTING) -> object:
    """Read a file, or standard input if the path is `-`."""
    source = "standard input" if str(path) == "-" else str(path)
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise _refusal(source, "", f"cannot be read: {error.strerror}", "Check the path") from None
    if len(data) > max_bytes:
        message = f"is larger than the limit of {max_bytes:,} bytes"
        raise TooLarge(Fault(rule="size-limit", field="", message=message, suggestion="Split it"), source=source)
    try:
        return parse_json(data, source=source, max_nesting=max_nesting)
    except Refusal:
        if path.suffix.lower() == ".json":
            raise
    try:
        document = yaml.safe_load(data)
    except RecursionError:
        raise _too_deep(source, max_nesting) from None
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise _refusal(source, place, f"is not YAML: {getattr(error, 'problem', error)}", "Mend the syntax") from None
    _check_size(document, source, max_nesting, max_values=max_bytes)
    return document


def parse_json(data: bytes, *, source: str = "", max_nesting: int = MAX_NESTING) -> object:
    try:
        document = json.loads(data)
    except RecursionError:
        raise _too_deep(source, max_nesting) from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise _refusal(source, place, f"is not JSON: {error.msg}", "Mend the syntax") from None
    except ValueError as error:
        raise _refusal(source, "", f"is not JSON: {error}", "Send JSON in UTF-8") from None
    _check_size(document, source, max_nesting, max_values=len(data))
    return document


def _check_size(document: object, source: str, max_nesting: int, max_values: int) -> None:
    """Walk level by level, so that YAML aliases count as often as they are used."""
    level, values = [document], 0
    for _ in range(max_nesting + 1):
        containers = [
            node.values() if isinstance(node, dict) else node for node in level if isinstance(node, dict | list)
        ]
        if not containers:
            return
        if (values := values + sum(map(len, containers))) > max_values:
            raise _refusal(source, "", f"expands to more than {max_values:,} values", "Use fewer aliases")
        level = [child for children in containers for child in children]
    raise _too_deep(source, max_nesting)


def _too_deep(source: str, limit: int) -> Refusal:
    return _refusal(source, "", f"is nested deeper than the limit of {limit} levels", "Flatten it")


def _refusal(source: str, place: str, message: str, mend: str) -> Refusal:
    return Refusal(Fault(rule="readable", field=place, message=message, suggestion=mend), source=source)
