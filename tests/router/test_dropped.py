"""A consumer that the broker has dropped without a word, as it does when it deletes a queue by force."""

from contextlib import AsyncExitStack

import pytest
from pamqp import commands

from lowtide.calls import Queues
from lowtide.calls.amqp.link import NO_PROPERTIES
from lowtide.calls.amqp.wire import publishing
from lowtide.calls.connect import connected
from lowtide_consumer.amqp import AmqpInbound
from rigs.waiting import eventually

QUEUES = Queues("demo/shop", limit=10)


@pytest.fixture
async def join(amqp_url, monkeypatch):
    """Gives one more replica, which takes one call at a time and never answers it, and the bodies that it took."""
    monkeypatch.setattr("lowtide.calls.amqp.link.REDECLARE_SECONDS", 0.05)
    async with AsyncExitStack() as stack:

        async def join():
            inbound, taken = AmqpInbound(amqp_url, QUEUES, "test"), []
            inbound.on_delivery = lambda delivery: taken.append(delivery.body)
            inbound.use([100])
            await stack.enter_async_context(connected(inbound))
            await eventually(lambda: inbound.wire)
            return inbound, taken

        yield join


def send(inbound, body):
    inbound.wire.publish(publishing("", QUEUES.queue(100)), NO_PROPERTIES, body)


def drop(inbound):
    inbound.wire.tell(commands.Basic.Cancel(inbound._session.consumer_tags[100], nowait=True))


async def test_a_lone_consumer_takes_calls_again(join):
    inbound, taken = await join()
    drop(inbound)
    send(inbound, b"waiting")
    assert await eventually(lambda: taken) == [b"waiting"]


async def test_a_replica_takes_calls_again_while_another_is_subscribed_and_neither_takes_too_many(join):
    busy, held = await join()
    send(busy, b"held")
    await eventually(lambda: held)
    (dropped, taken), subscription = await join(), busy._session.consumer_tags[100]
    drop(dropped)
    send(dropped, b"waiting")
    send(dropped, b"behind")
    await eventually(lambda: taken)
    assert (held, taken, busy._session.consumer_tags[100]) == ([b"held"], [b"waiting"], subscription)
