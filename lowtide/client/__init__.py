"""The client of a hub's REST API, plain and async. It returns the types of `lowtide.api`."""

from lowtide.client.drivers import Awaiting, Blocking
from lowtide.client.hub import Explanation, HubCalls, StillUnfinished
from lowtide.client.reading import Unreadable
from lowtide.client.service import ReplyLost, Unauthorized
from lowtide.errors import Conflict, Forbidden, LowtideError, NotFound, QueueFull, Refusal, Unavailable

__all__ = [
    "AsyncClient",
    "Client",
    "Conflict",
    "Explanation",
    "Forbidden",
    "LowtideError",
    "NotFound",
    "QueueFull",
    "Refusal",
    "ReplyLost",
    "StillUnfinished",
    "Unauthorized",
    "Unavailable",
    "Unreadable",
]


class Client(HubCalls, Blocking):
    """A hub's client, as in `with Client() as hub: hub.submit(cpu=1, mem_gb=1, command=["true"])`."""


class AsyncClient(HubCalls, Awaiting):
    """The same for asyncio, as in `async with AsyncClient() as hub: await hub.job("nightly")`."""
