"""Takes the secrets out of fields. It goes by their names and forms, so that it covers fields that are added later."""

import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "…"
CHANGED = " (changed)"
"""Follows a value that differs from the one before it only in its hidden part."""

_SECRET_NAMES = ("secret", "password", "token")
_LOGIN = re.compile(r"(?<=://)\S*@")
_QUERY = re.compile(r"(://[^\s?#]*[?#])\S+")
_LOGIN_OR_QUERY = re.compile(r"(?<=://)[^\s?#]*[?#]\S*@\S*")
"""An @ after a ? may end a login or lie within a query, so the secret may be on either side of it."""
_PATH = re.compile(r"(://[^/?#]*)(?:/.|[?#]).*")


def without_secrets(fields: Mapping[str, Any], earlier: Mapping[str, Any]) -> dict[str, Any]:
    """The fields as they may be kept. `earlier` are the same before the change."""
    return {name: _shown(name, value, earlier.get(name)) for name, value in fields.items()}


def _shown(name: str, value: Any, earlier: Any) -> Any:
    if isinstance(value, dict):
        return without_secrets(value, earlier if isinstance(earlier, dict) else {})
    if isinstance(value, list):
        by_id = {_id_of(each): each for each in earlier if _id_of(each)} if isinstance(earlier, list) else {}
        return [_shown(name, each, by_id.get(_id_of(each))) for each in value]
    if not isinstance(value, str):
        return value
    shown = _hide(name, value)
    is_hidden_change = isinstance(earlier, str) and earlier != value and _hide(name, earlier) == shown
    return shown + CHANGED if is_hidden_change else shown


def _id_of(item: object) -> object:
    return item.get("id") if isinstance(item, dict) else None


def _hide(name: str, text: str) -> str:
    """Any URL loses its login and its query. A webhook's `url` loses its path too, where receivers put tokens."""
    if name.endswith(_SECRET_NAMES):
        return HIDDEN
    if name.endswith("url"):
        text = "".join(text.split())  # or a space in a password would be taken for the end of the URL
    if name == "url":
        text = _PATH.sub(rf"\1/{HIDDEN}", text)
    text = _LOGIN_OR_QUERY.sub(HIDDEN, text)
    return _QUERY.sub(rf"\1{HIDDEN}", _LOGIN.sub(f"{HIDDEN}@", text))
