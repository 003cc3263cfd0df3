"""A router's end on RabbitMQ. Publishes are confirmed, since that is how a full queue says so."""

from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import cache

import msgspec
from pamqp import commands

from lowtide.calls import (
    Call,
    Lane,
    Part,
    Progress,
    Queues,
    Refused,
    Reminder,
    Reply,
    decode_call,
    decode_replies,
    encode,
)
from lowtide.calls.amqp.link import NO_PROPERTIES, Link
from lowtide.calls.amqp.wire import (
    HAS_EXPIRATION,
    HAS_REPLY_TO,
    REPLIES,
    Message,
    Wire,
    addressed_to,
    publishing,
    reply_to_in,
    short,
)


@cache
def _properties(expiry_ms: int) -> bytes:
    return (HAS_REPLY_TO | HAS_EXPIRATION).to_bytes(2) + short(REPLIES.encode()) + short(b"%d" % expiry_ms)


class AmqpOutbound(Link):
    def __init__(self, url: str, queues: Queues, name: str) -> None:
        super().__init__(url, queues, name)
        self.on_replies: Callable[[list[Reply | Part], bytes], None] = lambda _replies, _consumer: None
        self.on_refused: Callable[[int, Refused], None] = lambda _number, _why: None
        self.on_lost: Callable[[], None] = lambda: None
        self._to_queue = cache(lambda lane: publishing("", queues.queue(lane), mandatory=True))
        self._published = 0
        self._unconfirmed: OrderedDict[int, int] = OrderedDict()
        self._declared: frozenset[Lane] = frozenset()
        self._held: list[tuple[Lane, Call]] = []

    def send(self, lane: Lane, call: Call) -> None:
        if not (wire := self.wire) or wire.is_blocked:
            return self.on_refused(call.number, "disconnected")
        if lane not in self._declared and lane in self.lanes:
            return self._held.append((lane, call))  # a new flavour, whose queue is a moment away
        self._published += 1
        self._unconfirmed[self._published] = call.number
        properties = _properties(round(1000 * (call.expires_at - call.sent_at)))
        return wire.publish(self._to_queue(lane), properties, encode(call))

    def report(self, consumer: bytes, reports: list[Progress]) -> None:
        self._tell(addressed_to(consumer), encode(reports))

    def remind(self, reminder: Reminder, seconds: float) -> None:
        self._tell(publishing("", self.queues.queue("urgent")), encode(reminder), _properties(round(1000 * seconds)))

    def dead_letter(self, letter: bytes) -> None:
        self._tell(self.to_dead_letters, letter)

    def _tell(self, first_frame: bytes, body: bytes, properties: bytes = NO_PROPERTIES) -> None:
        if (wire := self.wire) and not wire.is_blocked:
            self._published += 1  # the broker confirms this one too
            wire.publish(first_frame, properties, body)

    async def opened(self, wire: Wire) -> None:
        self._published, self._unconfirmed = 0, OrderedDict()
        wire.on_message, wire.on_confirm = self._on_message, self._on_confirm
        await wire.ask(commands.Confirm.Select())
        await wire.ask(commands.Basic.Consume(queue=REPLIES, no_ack=True))

    async def declared(self, wire: Wire, lanes: frozenset[Lane]) -> None:
        self._declared, held, self._held = lanes, self._held, []
        for lane, call in held:
            self.send(lane, call)

    def lost(self) -> None:
        self._held = []
        self.on_lost()

    def _on_message(self, message: Message) -> None:
        with suppress(msgspec.DecodeError):
            if message.tag:
                self.on_replies(decode_replies(message.body), reply_to_in(message.properties) or b"")
            else:
                self.on_refused(decode_call(message.body).number, "unroutable")

    def _on_confirm(self, tag: int, and_earlier: bool, taken: bool) -> None:
        unconfirmed = self._unconfirmed
        numbers = [unconfirmed.pop(tag)] if tag in unconfirmed else []
        while and_earlier and unconfirmed and next(iter(unconfirmed)) < tag:
            numbers.append(unconfirmed.popitem(last=False)[1])
        for number in () if taken else numbers:
            self.on_refused(number, "full")
