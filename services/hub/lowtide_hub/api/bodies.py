"""Request bodies, within the hub's limits."""

from typing import TypeVar

from fastapi import Request
from pydantic import BaseModel

from lowtide.errors import Refusal
from lowtide.parsing import parse
from lowtide.service.http import read_json
from lowtide_hub.context import Context

M = TypeVar("M", bound=BaseModel)


async def body_of(request: Request, hub: Context, max_bytes: int | None = None) -> object:
    settings = hub.settings
    return await read_json(request, max_bytes=max_bytes or settings.max_body_bytes, max_nesting=settings.max_nesting)


def entry_from(model: type[M], body: object, record: type[BaseModel], name: str | None = None) -> M:
    """A named entry. What only its `record` adds is dropped, so one that was read can be sent back as it is."""
    if isinstance(body, dict):
        added = record.model_fields.keys() - model.model_fields.keys()
        body = {key: value for key, value in body.items() if key not in added}
        if name and body.setdefault("name", name) != name:
            raise Refusal.of("same-name", "name", "cannot be changed", "Add one with the new name, and remove this one")
    return parse(model, body)


def merged(stored: object, patch: object) -> object:
    """A JSON merge patch, as in RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    stored = stored if isinstance(stored, dict) else {}
    both = stored | {key: merged(stored.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in both.items() if value is not None}
