"""The one reader for JSON and YAML documents."""

import json
from pathlib import Path

import yaml

from lowtide.errors import Fault, Refusal, TooLarge

MAX_BYTES = 64 << 20
MAX_NESTING = 64


def read_document(path: Path, *, max_bytes: int = MAX_BYTES, max_nesting: int = MAX_NESTING) -> object:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise _refusal(str(path), "", f"cannot be read: {error.strerror}", "Check the path") from None
    if len(data) > max_bytes:
        message = f"is larger than the limit of {max_bytes:,} bytes"
        raise TooLarge(Fault(rule="size-limit", field="", message=message, suggestion="Split it"), source=str(path))
    try:
        return parse_json(data, source=str(path), max_nesting=max_nesting)
    except Refusal:
        if path.suffix == ".json":
            raise
    try:
        return yaml.safe_load(data)
    except yaml.YAMLError as error:
        raise _refusal(str(path), "", f"is not YAML: {error}", "Mend the syntax") from None


def parse_json(data: bytes, *, source: str = "", max_nesting: int = MAX_NESTING) -> object:
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise _refusal(source, place, f"is not JSON: {error.msg}", "Mend the syntax") from None


def _refusal(source: str, place: str, message: str, mend: str) -> Refusal:
    return Refusal(Fault(rule="readable", field=place, message=message, suggestion=mend), source=source)
