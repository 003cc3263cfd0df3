import json
from contextlib import AsyncExitStack

import pytest

from lowtide.bus import Bus
from lowtide.bus.memory import MemoryBroker, MemoryTransport
from lowtide.bus.rabbitmq import open_rabbitmq
from lowtide.bus.receiving import Retries
from tests.shared.bus.messages import peek_dead_letters

QUICK_RETRIES = Retries(pauses_seconds=(0.01, 0.01, 0.01, 0.01))


class InProcess:
    def __init__(self):
        self._broker = MemoryBroker()

    async def transport(self, _stack):
        return MemoryTransport(self._broker)

    def dead_letters(self):
        return [json.loads(packet.body) for packet in self._broker.dead_letters]


class OnRabbitMQ:
    def __init__(self, server, url):
        self._server, self._url = server, url

    async def transport(self, stack):
        return await stack.enter_async_context(open_rabbitmq(self._url, "test"))

    def dead_letters(self):
        return peek_dead_letters(self._server, self._url)


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """On a busy machine, a broker takes more than a few seconds to confirm a burst."""
    monkeypatch.setattr("lowtide.bus.rabbitmq.connection.ANSWER_SECONDS", 30)


@pytest.fixture(params=["memory", "rabbitmq"])
def broker(request):
    if request.param == "memory":
        return InProcess()
    return OnRabbitMQ(request.getfixturevalue("rabbitmq"), request.getfixturevalue("amqp_url"))


@pytest.fixture
async def join(broker):
    """Gives the bus of one more process on the same broker."""
    async with AsyncExitStack() as stack:

        async def join(retries=QUICK_RETRIES):
            transport = await broker.transport(stack)
            stack.push_async_callback(transport.stop_consuming)
            return Bus(transport, retries)

        yield join


@pytest.fixture
async def bus(join):
    return await join()
