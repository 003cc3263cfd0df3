"""What becomes of an event: it is handled, put back for later, or set aside as a dead letter."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import structlog
from prometheus_client import Counter

from lowtide.bus.packets import Malformed, Packet, unpack
from lowtide.bus.transport import Verdict
from lowtide.errors import Unavailable
from lowtide.messages import Event

E = TypeVar("E", bound=Event)

log = structlog.get_logger()


@dataclass(frozen=True)
class Retries:
    pauses_seconds: tuple[float, ...] = (0.1, 0.2, 0.5, 1, 2, 2, 2, 2)
    """The pause after each `Unavailable`. When they run out, the event goes back to its queue."""
    most_failures: int = 3
    """Any other error this many times makes a dead letter."""
    handler_seconds: float = 60
    """Keeps all the tries at one delivery well inside the 30 minutes that RabbitMQ allows."""


class Receiver(Generic[E]):
    def __init__(
        self,
        queue: str,
        kinds: Sequence[type[E]],
        handler: Callable[[E], Awaitable[object]],
        retries: Retries,
        counter: Counter,
    ) -> None:
        self._queue = queue
        self._kinds = {kind.topic: kind for kind in kinds}
        self._handler = handler
        self._retries = retries
        self._counters = {verdict: counter.labels(queue, verdict.value) for verdict in Verdict}
        self._waiting = False

    async def receive(self, packet: Packet) -> Verdict:
        try:
            event = await self._read(packet)
        except Malformed as error:
            log.error("dead letter: unreadable event", queue=self._queue, topic=packet.kind, reason=str(error))
            verdict = Verdict.DEAD
        else:
            verdict = await self._handle(event)
        self._counters[verdict].inc()
        return verdict

    async def _read(self, packet: Packet) -> E:
        if packet.kind not in self._kinds:
            raise Malformed("this queue takes no such topic")
        return await unpack(packet, self._kinds[packet.kind])

    async def _handle(self, event: E) -> Verdict:
        """The delivery is held between tries, so an outage backs up in the broker and nothing spins."""
        failures = 0
        for pause_seconds in self._retries.pauses_seconds:
            try:
                async with asyncio.timeout(self._retries.handler_seconds):
                    await self._handler(event)
            except Unavailable as error:
                if not self._waiting:
                    log.warning("events are waiting", queue=self._queue, reason=str(error))
                self._waiting = True
            except Exception:
                failures += 1
                if failures == self._retries.most_failures:
                    log.exception("dead letter: its handler keeps failing", queue=self._queue, topic=event.topic)
                    return Verdict.DEAD
            else:
                self._waiting = False
                return Verdict.HANDLED
            await asyncio.sleep(pause_seconds)
        return Verdict.REQUEUED
