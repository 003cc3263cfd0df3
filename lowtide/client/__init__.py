"""The client of a hub's REST API, plain and async. It returns the types of `lowtide.api`."""

from lowtide.client.drivers import Awaiting, Blocking
from lowtide.client.ensembles import EnsembleCalls
from lowtide.client.fleet import FleetCalls
from lowtide.client.holds import HoldCalls
from lowtide.client.hub import StillUnfinished
from lowtide.client.jobs import Explanation, JobCalls
from lowtide.client.reading import Unreadable
from lowtide.client.reports import ReportCalls
from lowtide.client.service import ReplyLost, Unauthorized
from lowtide.client.teams import TeamCalls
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


class _AllCalls(JobCalls, EnsembleCalls, FleetCalls, TeamCalls, ReportCalls, HoldCalls):
    pass


class Client(_AllCalls, Blocking):
    """A hub's client, as in `with Client() as hub: hub.submit(cpu=1, mem_gb=1, command=["true"])`."""


class AsyncClient(_AllCalls, Awaiting):
    """The same for asyncio, as in `async with AsyncClient() as hub: await hub.job("nightly")`."""
