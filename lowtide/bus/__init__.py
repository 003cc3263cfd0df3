"""How services talk: over RabbitMQ, or within one process with the same encoded messages."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, TypeVar

from prometheus_client import CollectorRegistry, Counter

from lowtide.bus.answers import Answerer, read_reply
from lowtide.bus.packets import pack
from lowtide.bus.receiving import Receiver, Retries
from lowtide.bus.transport import Route, Subscription, Transport
from lowtide.errors import Unavailable
from lowtide.messages import Call, Event, R
from lowtide.values import Value

C = TypeVar("C", bound=Call[Any])
E = TypeVar("E", bound=Event)


class Bus:
    """Typed events and calls. Encoding, retries and errors are settled here, so every transport behaves alike."""

    def __init__(self, transport: Transport, retries: Retries | None = None, counted_with: "Bus | None" = None) -> None:
        """A process's further buses are `counted_with` its first, since a metric is registered once."""
        self._transport = transport
        self._retries = retries or Retries()
        self._events: Counter = (
            counted_with._events
            if counted_with
            else Counter(
                "lowtide_bus_events",
                "Events received: handled, requeued or dead-lettered",
                ["queue", "verdict"],
                registry=None,
            )
        )

    def register_metrics(self, registry: CollectorRegistry) -> None:
        registry.register(self._events)

    async def publish(self, event: Event) -> None:
        """Returns once the broker has the event. After `Unavailable`, it may or may not have."""
        await self._transport.publish(await pack(event.topic, event.model_dump_json()))

    async def publish_stored(self, events: Iterable[tuple[str, str]]) -> None:
        """Publish a batch from an outbox, which has each event's topic and JSON. Returns once the broker has all."""
        await self._transport.publish_all([await pack(topic, text) for topic, text in events])

    async def subscribe(
        self,
        queue: str,
        kinds: Sequence[type[E]],
        handler: Callable[[E], Awaitable[object]],
        *,
        broadcast: bool = False,
    ) -> None:
        """Handle events, several at a time and so in no fixed order.

        Replicas share the durable queue of that name. With `broadcast`, each process hears every event that is
        published while it is connected.
        """
        receiver = Receiver(queue, kinds, handler, self._retries, self._events)
        topics = tuple(kind.topic for kind in kinds)
        await self._transport.subscribe(Subscription(queue, topics, broadcast, receiver.receive))

    async def serve(
        self, kind: type[C], handler: Callable[[C], Awaitable[Value]], *, address: str | None = None
    ) -> None:
        """Answer the calls made to `address`, several at a time. A handler is cancelled at its call's deadline."""
        await self._transport.serve(Route(kind.topic, address), Answerer(kind, handler).answer)

    async def call(self, request: Call[R], *, seconds: float, address: str | None = None) -> R:
        """Ask one replica. Raises what its handler raised, or `Unavailable` if none answers within `seconds`."""
        route = Route(request.topic, address)
        deadline = time.time() + seconds
        try:
            async with asyncio.timeout(seconds):
                packet = await pack(request.topic, request.model_dump_json())
                reply = await self._transport.call(route, packet, deadline)
        except TimeoutError:
            raise route.unavailable(f"no answer in {seconds:g} s") from None
        except Unavailable as error:
            raise route.unavailable(str(error)) from None
        return await read_reply(route, request.reply_type(), reply)

    async def check(self) -> None:
        """Raises `Unavailable` unless the broker is connected and every consumer is alive."""
        await self._transport.check()

    async def stop_consuming(self) -> None:
        """Stop every handler, giving those under way a moment to finish. Publishing and calling still work."""
        await self._transport.stop_consuming()
