"""Asks the dispatchers who holds their Nodes, without holding up the cycle."""

import asyncio
import time
from collections.abc import Mapping

import structlog

from lowtide.messages.runs import NodeRooms, ReadNodeRooms
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.context import Context
from lowtide_hub.scheduling.nodes import NodeAnswers, NodeQuestion

log = structlog.get_logger()

PATIENCE_SECONDS, ANSWER_SECONDS = 0.25, 5.0
"""How long a turn waits for an answer, and how long one may take."""
FRESH_SECONDS = 5.0
"""An answer that has waited longer than this for its turn is asked for again."""


class NodeRoomReader:
    def __init__(self, hub: Context) -> None:
        self._hub = hub
        self._calls: dict[NodeQuestion, asyncio.Task[tuple[float, NodeRooms | None]]] = {}

    async def answers(
        self, asked: Mapping[NodeQuestion, ReadNodeRooms], clusters: Mapping[str, Cluster]
    ) -> NodeAnswers:
        """A slow answer is kept for a later turn. A class gets all its answers together, and only once."""
        stale = time.monotonic() - FRESH_SECONDS
        self._calls = calls = {key: x for key, x in self._calls.items() if not x.done() or x.result()[0] > stale}
        new = {
            key: asyncio.create_task(self._ask(call, clusters[key.cluster]))
            for key, call in asked.items()
            if key not in calls
        }
        if new:
            calls |= new
            await asyncio.wait(new.values(), timeout=PATIENCE_SECONDS)
        waiting = {key.job_class for key in asked if not calls[key].done()}
        return {key: calls.pop(key).result()[1] for key in asked if key.job_class not in waiting}

    async def _ask(self, call: ReadNodeRooms, cluster: Cluster) -> tuple[float, NodeRooms | None]:
        """With the time at which it came."""
        try:
            rooms = await self._hub.bus.call(call, seconds=ANSWER_SECONDS, address=cluster.dispatcher)
        except Exception as error:
            log.warning("nothing is preempted, as its Nodes are not known", cluster=cluster.name, reason=str(error))
            rooms = None
        return time.monotonic(), rooms
