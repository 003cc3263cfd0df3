"""The cycle does not wait for a slow dispatcher's word on its Nodes."""

import asyncio
from types import SimpleNamespace

from lowtide.errors import Unavailable
from lowtide.messages.runs import NodeRooms
from lowtide.resources import Resources
from lowtide_hub.actions.node_rooms import NodeRoomReader
from lowtide_hub.scheduling.nodes import NodeQuestion
from lowtide_hub.scheduling.queued_jobs import JobClass
from rigs.waiting import eventually
from tests.hub.makers import cluster, fleet_of, job


async def test_a_slow_answer_comes_in_a_later_turn_beside_a_failed_one():
    clusters, job_class = fleet_of(cluster("slow"), cluster("down")), JobClass.of(job())
    may_answer, rooms = asyncio.Event(), NodeRooms(pod=Resources(cpu=4), nodes=())

    async def call(question, **_):
        if question.cluster == "down":
            raise Unavailable("no dispatcher serves it")
        await may_answer.wait()
        return rooms

    slow, down = (NodeQuestion(job_class, name, None) for name in clusters)
    asked = {each: each.as_call(clusters[each.cluster]) for each in (slow, down)}
    reader = NodeRoomReader(SimpleNamespace(bus=SimpleNamespace(call=call)))

    assert await reader.answers(asked, clusters) == {}
    may_answer.set()
    assert await eventually(lambda: reader.answers(asked, clusters)) == {slow: rooms, down: None}
