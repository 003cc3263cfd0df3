"""How a routed request travels from a router to a consumer, and its reply back: one message for each call.

This is the request path, so it does without the bus and its pydantic messages.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal, Protocol

import msgspec

from lowtide.messages.traffic import flavour_name

Headers = list[tuple[bytes, bytes]]
Lane = int | Literal["urgent"]
"""A queue: a flavour's, by percent of precision, or the one for urgent calls."""
Refused = Literal["full", "unroutable", "disconnected"]

FLAVOUR_HEADER = b"x-carbonrouter"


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
    body: bytes


class Reply(msgspec.Struct, array_like=True, gc=False):
    number: int
    status: int
    headers: Headers
    body: bytes


encode = msgspec.msgpack.Encoder().encode
decode_call = msgspec.msgpack.Decoder(Call).decode
decode_replies = msgspec.msgpack.Decoder(list[Reply]).decode


@dataclass(frozen=True)
class Queues:
    """A service's names on the broker."""

    service: str
    limit: int

    @property
    def exchange(self) -> str:
        return self.service.replace("/", ".")

    @property
    def dead_letters(self) -> str:
        return f"{self.exchange}.dead-letters"

    def label(self, lane: Lane) -> str:
        return lane if lane == "urgent" else flavour_name(lane)

    def queue(self, lane: Lane) -> str:
        return f"{self.exchange}.queue.{self.label(lane)}"

    def under_way(self, precision: int) -> str:
        """The queue whose depth is the number of calls that a flavour's target has, for an autoscaler to read."""
        return f"{self.exchange}.under-way.{flavour_name(precision)}"


class Delivery(Protocol):
    """Exactly one of its methods is called."""

    body: bytes
    redelivered: bool

    def answer(self, reply: Reply | None) -> None:
        """None if nobody is waiting any more."""

    def dead_letter(self, letter: bytes, reply: Reply | None) -> None:
        """The call is dropped, and the letter is kept in its place."""


class Outbound(Protocol):
    """A router's end. Nothing here waits: a call that is not taken is reported to `on_refused`, by its number."""

    on_replies: Callable[[list[Reply]], None]
    on_refused: Callable[[int, Refused], None]
    on_lost: Callable[[], None]
    """No reply will come to any call sent so far."""

    def send(self, lane: Lane, call: Call) -> None: ...

    def dead_letter(self, letter: bytes) -> None: ...

    def use(self, lanes: Collection[Lane]) -> None:
        """Keep these queues declared, so that calls can wait for a consumer that is yet to start."""

    async def check(self) -> None: ...


class Inbound(Protocol):
    """A consumer's end."""

    on_delivery: Callable[[Delivery], None]
    concurrency: int
    """The most deliveries under way from each queue. Set it before the first."""

    def use(self, lanes: Collection[Lane]) -> None:
        """Take calls from these queues, and from no others."""

    async def stop_taking(self) -> None:
        """Returns once no more deliveries will come. Those under way can still be answered."""

    async def check(self) -> None: ...
