"""A consumer's end on RabbitMQ. The replies and acknowledgements of one turn of the event loop go out together."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import msgspec
from pamqp import commands

from lowtide.calls import Delivery, Lane, Part, Progress, Queues, Reply, decode_progress, encode
from lowtide.calls.amqp.link import GOODBYE_SECONDS, NO_PROPERTIES, Link
from lowtide.calls.amqp.wire import HAS_REPLY_TO, REPLIES, Message, Wire, addressed_to, publishing, reply_to_in, short
from lowtide.errors import Unavailable

PACKED_BYTES = 256 << 10
"""Past this much, replies go out at once, so that no pack can outgrow the broker's limit."""
PROGRESS = b"progress"
FROM_US = HAS_REPLY_TO.to_bytes(2) + short(REPLIES.encode())


class _Session:
    """One connection's deliveries. Once it is gone, the broker has taken them back, and answers go nowhere."""

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.consumer_tags: dict[Lane, str] = {}
        self.under_way: dict[int, bytes] = {}
        """Each delivery's consumer tag."""
        self.lately_busy: set[bytes] = set()
        """The consumer tags that are new, or have had a call under way, since the queues were last declared."""
        self._done: list[int] = []
        self._replies: defaultdict[bytes, list[Reply | Part]] = defaultdict(list)
        self._packed = 0
        wire.before_flush = self._settle

    def send(self, reply_to: bytes | None, reply: Reply | Part) -> None:
        if reply_to:
            self._replies[reply_to].append(reply)
            self._packed += len(reply.body)
            if self._packed > PACKED_BYTES:
                self._settle()
            self.wire.flush_soon()

    def finish(self, tag: int) -> None:
        del self.under_way[tag]
        self._done.append(tag)
        self.wire.flush_soon()

    def _settle(self) -> None:
        for reply_to, replies in self._replies.items():
            self.wire.publish(addressed_to(reply_to), FROM_US, encode(replies))
        oldest = next(iter(self.under_way), float("inf"))
        if earlier := [tag for tag in self._done if tag < oldest]:
            self.wire.acknowledge(max(earlier), and_earlier=True)
        for tag in self._done:
            if tag > oldest:
                self.wire.acknowledge(tag, and_earlier=False)
        self._replies.clear()
        self._done.clear()
        self._packed = 0


class _Delivery:
    __slots__ = ("_inbound", "_message", "_reply_to", "_session", "body", "redelivered")

    def __init__(self, inbound: "AmqpInbound", session: _Session, message: Message) -> None:
        self._inbound, self._session, self._message = inbound, session, message
        self.body, self.redelivered, self._reply_to = message.body, message.redelivered, reply_to_in(message.properties)
        session.under_way[message.tag] = message.consumer_tag
        session.lately_busy.add(message.consumer_tag)

    def answer(self, reply: Reply | None) -> None:
        if reply:
            self._session.send(self._reply_to, reply)
        self._session.finish(self._message.tag)

    def begin_stream(self, head: Reply) -> Callable[[Part], None]:
        self.answer(head)
        return partial(self._session.send, self._reply_to)

    def give_back(self, seconds: float) -> Lane:
        """It is published anew: one that was requeued would be marked as redelivered, like a POST that may have run."""
        name = self._message.consumer_tag.decode().partition(".")[0]
        lane: Lane = "urgent" if name == "urgent" else int(name)
        self._inbound.pause(lane)
        reply_to = (self._reply_to or b"").decode(errors="replace")
        properties = commands.Basic.Properties(reply_to=reply_to, expiration=str(max(0, round(1000 * seconds))))
        self._session.wire.publish(publishing("", self._inbound.queues.queue(lane)), properties.marshal(), self.body)
        self.answer(None)
        return lane

    def dead_letter(self, letter: bytes, reply: Reply | None) -> None:
        self._session.wire.publish(self._inbound.to_dead_letters, NO_PROPERTIES, letter)
        self.answer(reply)


class AmqpInbound(Link):
    def __init__(self, url: str, queues: Queues, name: str) -> None:
        super().__init__(url, queues, name)
        self.on_delivery: Callable[[Delivery], None] = lambda delivery: None
        self.on_progress: Callable[[list[Progress]], None] = lambda reports: None
        self.concurrency = 1
        self._session: _Session | None = None
        self._paused: set[Lane] = set()
        self._subscriptions = 0
        self._is_stopping = False

    def pause(self, lane: Lane) -> None:
        self._paused.add(lane)
        if self._session and (tag := self._session.consumer_tags.pop(lane, None)):
            self._session.wire.tell(commands.Basic.Cancel(tag, nowait=True))

    def resume(self, lane: Lane) -> None:
        self._paused.discard(lane)
        self._changed.set()

    def show_under_way(self, precision: int, calls: int) -> None:
        """Half of them in each round, since a marker lasts for two."""
        if (wire := self.wire) and not wire.is_blocked:
            first_frame = publishing("", self.queues.under_way(precision))
            for _ in range((calls + 1) // 2):
                wire.publish(first_frame, NO_PROPERTIES, b"")

    async def opened(self, wire: Wire) -> None:
        self._session = session = _Session(wire)
        wire.on_message = partial(self._on_message, session)
        await wire.ask(commands.Basic.Consume(queue=REPLIES, consumer_tag=PROGRESS.decode(), no_ack=True))
        await wire.ask(commands.Basic.Qos(prefetch_count=self.concurrency))

    def found(self, wire: Wire, lane: Lane, queue: commands.Queue.DeclareOk) -> None:
        """The broker tells no consumer when it deletes a queue by force, as it may while it boots.

        Once another replica has subscribed again, the only sign is that calls wait and none comes here.
        """
        if not (session := self._session) or not (tag := session.consumer_tags.get(lane)):
            return
        if not queue.consumer_count:
            wire.close("a queue was deleted")
        elif queue.message_count and tag.encode() not in session.lately_busy:
            wire.tell(commands.Basic.Cancel(session.consumer_tags.pop(lane), nowait=True))

    async def declared(self, wire: Wire, lanes: frozenset[Lane]) -> None:
        if not (session := self._session):
            return
        tags, session.lately_busy = session.consumer_tags, set(session.under_way.values())
        for lane in lanes | tags.keys():
            is_wanted = lane in lanes and lane not in self._paused and not self._is_stopping
            if lane in tags and not is_wanted:
                await wire.ask(commands.Basic.Cancel(tags.pop(lane)))
            elif is_wanted and lane not in tags:
                # A new tag each time, or late acknowledgements of the last one would raise this one's prefetch.
                self._subscriptions += 1
                tags[lane] = f"{lane}.{self._subscriptions}"
                session.lately_busy.add(tags[lane].encode())
                await wire.ask(commands.Basic.Consume(queue=self.queues.queue(lane), consumer_tag=tags[lane]))

    async def stop_taking(self) -> None:
        self._is_stopping = True
        with suppress(Unavailable, TimeoutError):
            if self.wire:
                await asyncio.wait_for(self.declared(self.wire, frozenset()), GOODBYE_SECONDS)

    def _on_message(self, session: _Session, message: Message) -> None:
        if message.consumer_tag != PROGRESS:
            return self.on_delivery(_Delivery(self, session, message))
        with suppress(msgspec.DecodeError):
            self.on_progress(decode_progress(message.body))
        return None
