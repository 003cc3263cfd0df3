"""Reads and locks the jobs of whole pipelines."""

from collections.abc import Iterable

from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide_hub.jobs.model import Job
from lowtide_hub.pipelines.graph import Graph, linked_to
from lowtide_hub.store import job_rows
from lowtide_hub.store.jobs import find_all


async def graph_around(connection: AsyncConnection, keys: Iterable[str]) -> Graph:
    """These jobs, and all that are linked to them by any path."""
    found, wanted = dict[str, Job](), set(keys)
    while more := await find_all(connection, wanted):
        found |= {job.id: job for job in more}
        wanted = {key for job in more for key in linked_to(job) if key not in found}
    return Graph(found[key] for key in sorted(found))


async def lock_graph(connection: AsyncConnection, keys: Iterable[str]) -> Graph:
    """The same, with their rows locked: until the transaction ends, no step ends and none joins."""
    locked, graph = set[str](), await graph_around(connection, keys)
    while new := graph.jobs.keys() - locked:
        await job_rows.lock(connection, new)
        locked |= new
        graph = await graph_around(connection, locked)
    return graph
