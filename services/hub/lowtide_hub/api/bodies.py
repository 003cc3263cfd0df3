"""Request bodies, within the hub's limits."""

from fastapi import Request

from lowtide.service.http import read_json
from lowtide_hub.context import Context


async def body_of(request: Request, hub: Context) -> object:
    return await read_json(request, max_bytes=hub.settings.max_body_bytes, max_nesting=hub.settings.max_nesting)
