"""How a routed request travels from a router to a consumer, and its reply back: one message for each call.

A reply that is long, or slow to come, is a stream: its head is followed by parts, and the router reports its progress.

This is the request path, so it does without the bus and its pydantic messages.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Annotated, Literal, Protocol

import msgspec

from lowtide.messages.traffic import FULL_PRECISION, flavour_name

Headers = list[tuple[bytes, bytes]]
Lane = int | Literal["urgent"]
"""A queue: a flavour's, by percent of precision, or the one for urgent calls."""
Refused = Literal["full", "unroutable", "disconnected"]
StreamState = Literal["open", "ended", "broken"]

FLAVOUR_HEADER = b"x-carbonrouter"
WINDOW_BYTES = 64 << 10
"""How far a stream may run ahead of its client. Also the largest reply that travels whole."""
BEAT_SECONDS, SILENCE_SECONDS = 2, 10
"""Each end of a stream speaks at every beat, and takes a silence as the loss of the other."""
UNDER_WAY_SECONDS = 2
"""How often a consumer shows its calls under way."""


class Call(msgspec.Struct, array_like=True, gc=False):
    router: str
    number: int
    precision: int
    sent_at: float
    expires_at: float
    """Both in seconds since the epoch."""
    method: str
    target: bytes
    """The raw path and query."""
    headers: Headers
    body: memoryview
    """A view of the message, so that a consumer holds a large body once."""


class Reply(msgspec.Struct, array_like=True, gc=False, tag=0):
    number: int
    status: int
    headers: Headers
    body: bytes
    stream: int = 0
    """The consumer's number for the stream that brings the rest of the body, if there is more."""


class Part(msgspec.Struct, array_like=True, gc=False, tag=1):
    stream: int
    offset: int
    """Parts are delivered at most once, and this shows a gap."""
    body: bytes
    state: StreamState


class Progress(msgspec.Struct, array_like=True, gc=False):
    stream: int
    passed: int | None
    """The bytes that have gone on to the client in all. None stops the stream."""


Reminder = Annotated[int, msgspec.Meta(ge=1, le=FULL_PRECISION)]
"""Sent among the urgent calls: the precision of a flavour that has left the schedule, for which calls may wait."""

encode = msgspec.msgpack.Encoder().encode
decode_call = msgspec.msgpack.Decoder(Call).decode
decode_delivery = msgspec.msgpack.Decoder(Call | Reminder).decode
decode_replies = msgspec.msgpack.Decoder(list[Reply | Part]).decode
decode_progress = msgspec.msgpack.Decoder(list[Progress]).decode


@dataclass(frozen=True)
class Queues:
    """A service's names on the broker."""

    service: str
    limit: int

    @property
    def _prefix(self) -> str:
        return self.service.replace("/", ".")

    @property
    def dead_letters(self) -> str:
        return f"{self._prefix}.dead-letters"

    def label(self, lane: Lane) -> str:
        return lane if lane == "urgent" else flavour_name(lane)

    def queue(self, lane: Lane) -> str:
        return f"{self._prefix}.queue.{self.label(lane)}"

    def under_way(self, precision: int) -> str:
        """The queue whose depth is the number of calls that a flavour's target has, for an autoscaler to read."""
        return f"{self._prefix}.under-way.{flavour_name(precision)}"


class Delivery(Protocol):
    """Exactly one of its methods is called."""

    body: bytes
    redelivered: bool

    def answer(self, reply: Reply | None) -> None:
        """None if nobody is waiting any more."""

    def begin_stream(self, head: Reply) -> Callable[[Part], None]:
        """Answer, and return what sends the parts. The call is done with, so a stream is never run again."""

    def give_back(self, seconds: float) -> Lane:
        """Put the call back in its queue for this long, as if never taken, and pause that queue."""

    def dead_letter(self, letter: bytes, reply: Reply | None) -> None:
        """The call is dropped, and the letter is kept in its place."""


class Outbound(Protocol):
    """A router's end. Nothing here waits: a call that is not taken is reported to `on_refused`, by its number."""

    on_replies: Callable[[list[Reply | Part], bytes], None]
    """With the address of the consumer that sent them."""
    on_refused: Callable[[int, Refused], None]
    on_lost: Callable[[], None]
    """No reply will come to any call sent so far."""

    def send(self, lane: Lane, call: Call) -> None: ...

    def report(self, consumer: bytes, reports: list[Progress]) -> None: ...

    def remind(self, reminder: Reminder, seconds: float) -> None:
        """It waits this long for a consumer."""

    def dead_letter(self, letter: bytes) -> None: ...

    def use(self, lanes: Collection[Lane]) -> None:
        """Keep these queues declared, so that calls can wait for a consumer that is yet to start."""

    def unsent_bytes(self) -> int: ...

    async def check(self) -> None: ...


class Inbound(Protocol):
    """A consumer's end."""

    on_delivery: Callable[[Delivery], None]
    on_progress: Callable[[list[Progress]], None]
    concurrency: int
    """The most deliveries under way from each queue. Set it before the first."""

    def use(self, lanes: Collection[Lane]) -> None:
        """Take calls from these queues, and from no others."""

    def resume(self, lane: Lane) -> None:
        """Take calls again from a queue that `Delivery.give_back` paused."""

    def show_under_way(self, precision: int, calls: int) -> None:
        """Add this many to the depth of `Queues.under_way`. Call it every `UNDER_WAY_SECONDS`."""

    async def stop_taking(self) -> None:
        """Returns once no more deliveries will come. Those under way can still be answered."""

    def unsent_bytes(self) -> int: ...

    async def check(self) -> None: ...
