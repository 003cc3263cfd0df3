"""The consumers that a process should have, each on its own channel, which are started again when they are lost."""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol, cast

import structlog
from aio_pika.abc import AbstractChannel, AbstractIncomingMessage, AbstractQueue
from aiormq import Channel as WireChannel

from lowtide.bus.rabbitmq import topology
from lowtide.bus.rabbitmq.connection import CLOSE_SECONDS, BrokerConnection
from lowtide.bus.rabbitmq.envelopes import deadline_in, packet_in
from lowtide.bus.rabbitmq.sender import Sender
from lowtide.bus.tasks import Tasks
from lowtide.bus.transport import CALLS_AT_ONCE, EVENTS_AT_ONCE, Answer, Route, Subscription, Verdict
from lowtide.errors import Unavailable

log = structlog.get_logger()


class Consumer(Protocol):
    queue: str
    prefetch: int

    async def declare(self, channel: AbstractChannel) -> AbstractQueue: ...

    async def handle(self, message: AbstractIncomingMessage) -> Verdict: ...


class EventConsumer:
    prefetch = EVENTS_AT_ONCE

    def __init__(self, subscription: Subscription, process: str, sender: Sender) -> None:
        self.queue = topology.event_queue(subscription, listener=f"{process}-{secrets.token_hex(4)}")
        self._subscription = subscription
        self._sender = sender

    async def declare(self, channel: AbstractChannel) -> AbstractQueue:
        return await topology.declare_event_queue(channel, self.queue, self._subscription)

    async def handle(self, message: AbstractIncomingMessage) -> Verdict:
        verdict = await self._subscription.receive(event := packet_in(message))
        if verdict is Verdict.DEAD:
            with suppress(Unavailable):  # it has been logged and counted
                await self._sender.dead_letter(self._subscription.dead_letter(event))
        return verdict


class CallConsumer:
    """A call is acknowledged last, so that another replica gets it if this one dies."""

    prefetch = CALLS_AT_ONCE

    def __init__(self, route: Route, answer: Answer, sender: Sender) -> None:
        self.queue = topology.call_queue(route)
        self._answer = answer
        self._sender = sender

    async def declare(self, channel: AbstractChannel) -> AbstractQueue:
        return await topology.declare_call_queue(channel, self.queue)

    async def handle(self, message: AbstractIncomingMessage) -> Verdict:
        if reply := await self._answer(packet_in(message), deadline_in(message)):
            try:
                await self._sender.reply(message, reply)
            except Unavailable as error:
                log.warning("reply was lost", queue=self.queue, reason=str(error))
        return Verdict.HANDLED


@dataclass(frozen=True)
class _Binding:
    channel: AbstractChannel
    wire: WireChannel
    tag: str

    @property
    def is_alive(self) -> bool:
        """Deleting a queue cancels its consumers, and leaves their channels open."""
        return not self.wire.is_closed and self.tag in self.wire.consumers


class Consumers:
    def __init__(self, broker: BrokerConnection) -> None:
        self._broker = broker
        self._wanted: dict[Consumer, _Binding | None] = {}
        self._why_unbound: dict[Consumer, str] = {}
        self._handlers = Tasks()
        self._reconnecting = asyncio.Lock()

    async def add(self, consumer: Consumer) -> None:
        self._wanted[consumer] = None
        if not self._broker.is_silent:
            with suppress(Unavailable):
                await self.reconnect()

    def check(self) -> None:
        if lost := self._lost():
            raise Unavailable(
                "; ".join(f"no consumer on {each.queue}: {self._why_unbound.get(each, 'it was lost')}" for each in lost)
            )

    async def reconnect(self) -> None:
        async with self._reconnecting:
            for consumer in self._lost():
                await self._broker.reconnect()
                await self._rebind(consumer)
        if self._why_unbound:
            self.check()

    async def redeclare(self) -> None:
        """Make again whatever was deleted, and give up a consumer that the broker has forgotten.

        Nobody is told when an exchange, a binding or the dead letters' queue is deleted. Nor is a consumer told when
        the broker deletes its queue by force, as it does while it boots or when the queue has crashed.
        """
        async with self._reconnecting:
            for consumer, binding in list(self._wanted.items()):
                if binding and binding.is_alive:
                    async with self._broker.talking():
                        queue = await consumer.declare(binding.channel)
                    if not queue.declaration_result.consumer_count:
                        await self._broker.close(binding.channel)

    async def stop(self) -> None:
        bindings = [binding for binding in self._wanted.values() if binding]
        self._wanted.clear()
        self._why_unbound.clear()
        await asyncio.gather(*map(self._cancel, bindings))
        await self._handlers.drain()
        # Closing a channel puts back whatever was delivered on it and not settled.
        await asyncio.gather(*(self._broker.close(binding.channel) for binding in bindings))

    def _lost(self) -> list[Consumer]:
        return [consumer for consumer, binding in self._wanted.items() if not (binding and binding.is_alive)]

    async def _rebind(self, consumer: Consumer) -> None:
        """One queue that the broker refuses must not keep the others from being consumed."""
        if stale := self._wanted.get(consumer):
            await self._broker.close(stale.channel)
        channel = self._broker.connection().channel(publisher_confirms=False)
        try:
            binding = await self._bind(consumer, channel)
        except Unavailable as error:
            self._why_unbound[consumer] = str(error)
        else:
            self._why_unbound.pop(consumer, None)
            if consumer in self._wanted:  # unless it was stopped meanwhile
                self._wanted[consumer] = binding
                return
        await self._broker.close(channel)

    async def _bind(self, consumer: Consumer, channel: AbstractChannel) -> _Binding:
        async def on_message(message: AbstractIncomingMessage) -> None:
            if consumer in self._wanted:
                self._handlers.start(self._deliver(consumer, message))

        async with self._broker.talking():
            await channel.initialize()
            await channel.set_qos(prefetch_count=consumer.prefetch)
            queue = await consumer.declare(channel)
            wire = cast(WireChannel, await channel.get_underlay_channel())
            return _Binding(channel, wire, await queue.consume(on_message))

    async def _deliver(self, consumer: Consumer, message: AbstractIncomingMessage) -> None:
        verdict = await consumer.handle(message)
        with suppress(Unavailable):  # if the channel is gone, the broker has already put the message back
            async with self._broker.talking():
                if verdict is Verdict.REQUEUED:
                    await message.reject(requeue=True)
                else:
                    await message.ack()

    async def _cancel(self, binding: _Binding) -> None:
        with suppress(Unavailable):
            async with self._broker.talking(CLOSE_SECONDS):
                await binding.wire.basic_cancel(binding.tag)
