"""One AMQP channel, for messages that come by the thousand each second.

aio-pika spends more on each message than the rest of the request path together. Here pamqp still encodes every
command, and only the frames of a message are packed and cut by hand. All writes of one turn of the event loop go
out as one.
"""

import asyncio
import struct
import time
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Self, cast

from pamqp import commands, frame
from pamqp.base import Frame
from pamqp.common import FieldTable
from yarl import URL

from lowtide.calls.amqp.tls import tls_context
from lowtide.errors import Unavailable

CHANNEL, FRAME_BYTES, HEARTBEAT_SECONDS, ANSWER_SECONDS = 1, 131072, 5, 5
METHOD, HEADER, BODY = 1, 2, 3
HEARTBEAT = b"\x08\x00\x00\x00\x00\x00\x00\xce"
HAS_HEADERS, HAS_CORRELATION_ID, HAS_REPLY_TO, HAS_EXPIRATION = 0x2000, 0x0400, 0x0200, 0x0100
REPLIES = "amq.rabbitmq.reply-to"
"""The broker's own queue of each channel. As a message's `reply_to`, it is replaced by that channel's address."""

_FRAME, _CONTENT, _CONFIRM = struct.Struct(">BHI"), struct.Struct(">HHQ"), struct.Struct(">QB")
_DELIVER, _RETURN, _ACK, _NACK = (struct.pack(">HH", 60, method) for method in (60, 50, 80, 120))


class Message(NamedTuple):
    tag: int
    """0 for one that was returned as unroutable."""
    consumer_tag: bytes
    redelivered: bool
    properties: bytes
    body: bytes


def short(text: bytes) -> bytes:
    return bytes((len(text),)) + text


def reply_to_in(properties: bytes) -> bytes | None:
    flags, at = int.from_bytes(properties[:2]), 2
    if not flags & HAS_REPLY_TO:
        return None
    for flag in (0x8000, 0x4000):  # the content's type and encoding
        at += 1 + properties[at] if flags & flag else 0
    at += 4 + int.from_bytes(properties[at : at + 4]) if flags & HAS_HEADERS else 0
    at += bool(flags & 0x1000) + bool(flags & 0x0800)  # the delivery mode and the priority
    at += 1 + properties[at] if flags & HAS_CORRELATION_ID else 0
    return properties[at + 1 : at + 1 + properties[at]]


def publishing(exchange: str, routing_key: str, *, mandatory: bool = False) -> bytes:
    """The first frame of a message, which can be made once and used for many."""
    return frame.marshal(
        commands.Basic.Publish(exchange=exchange, routing_key=routing_key, mandatory=mandatory), CHANNEL
    )


@lru_cache(maxsize=256)
def addressed_to(reply_to: bytes) -> bytes:
    return publishing("", reply_to.decode(errors="replace"))


class Wire(asyncio.Protocol):
    def __init__(self) -> None:
        self.on_message: Callable[[Message], None] = lambda _message: None
        self.on_confirm: Callable[[int, bool, bool], None] = lambda _tag, _multiple, _taken: None
        self.before_flush: Callable[[], None] = lambda: None
        self._loop = asyncio.get_running_loop()
        self.closed: asyncio.Future[str] = self._loop.create_future()
        self.is_blocked = False
        self._transport: asyncio.Transport | None = None
        self._unread, self._unsent, self._will_flush = b"", list[bytes | memoryview](), False
        self._answers: deque[asyncio.Future[Frame]] = deque()
        self._heard_at, self._body_bytes = time.monotonic(), FRAME_BYTES - 8
        self._tag, self._redelivered, self._properties, self._missing, self._parts = 0, False, b"", 0, list[bytes]()
        self._consumer_tag = b""

    @classmethod
    async def open(cls, url: URL, name: str) -> Self:
        wire, is_tls = cls(), url.scheme == "amqps"
        tls = await asyncio.to_thread(tls_context, url) if is_tls else None
        started = wire._expect()
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                port = url.explicit_port or (5671 if is_tls else 5672)
                await wire._loop.create_connection(lambda: wire, url.host or "localhost", port, ssl=tls)
                wire._write(b"AMQP\x00\x00\x09\x01")
                await started
                await wire._log_in(url, name)
        except BaseException as error:
            started.cancel()
            wire.close("could not connect")
            if isinstance(error, OSError):
                raise Unavailable(f"RabbitMQ cannot be reached: {str(error) or 'no answer in time'}") from None
            raise
        wire._beat()
        return wire

    async def _log_in(self, url: URL, name: str) -> None:
        can = dict.fromkeys(("connection.blocked", "consumer_cancel_notify", "authentication_failure_close"), True)
        login = f"\0{url.user or 'guest'}\0{url.password or 'guest'}"
        mechanism = url.query.get("auth", "plain").upper()  # EXTERNAL logs in by the client's certificate
        about: FieldTable = {"connection_name": name, "capabilities": dict(can)}
        hello = commands.Connection.StartOk(dict(about), mechanism, login if mechanism == "PLAIN" else "")
        tune = cast(commands.Connection.Tune, await self.ask(hello, channel=0))
        frame_bytes = min(FRAME_BYTES, tune.frame_max or FRAME_BYTES)
        self._body_bytes = frame_bytes - 8
        self.tell(commands.Connection.TuneOk(CHANNEL, frame_bytes, HEARTBEAT_SECONDS), channel=0)
        await self.ask(commands.Connection.Open(url.path[1:] or "/"), channel=0)
        await self.ask(commands.Channel.Open())

    def tell(self, command: Frame, channel: int = CHANNEL) -> None:
        self._write(frame.marshal(command, channel))

    async def ask(self, command: Frame, channel: int = CHANNEL) -> Frame:
        if self.closed.done():
            raise Unavailable(self.closed.result())
        answer = self._expect()
        self.tell(command, channel)
        return await answer

    def publish(self, first_frame: bytes, properties: bytes, body: bytes) -> None:
        header = _CONTENT.pack(60, 0, len(body)) + properties
        self._write(b"%b%b%b\xce" % (first_frame, _FRAME.pack(HEADER, CHANNEL, len(header)), header))
        view = memoryview(body)
        for start in range(0, len(body), self._body_bytes):
            part = view[start : start + self._body_bytes]
            self._unsent += (_FRAME.pack(BODY, CHANNEL, len(part)), part, b"\xce")

    def acknowledge(self, tag: int, *, and_earlier: bool) -> None:
        self._write(b"%b%b%b\xce" % (_FRAME.pack(METHOD, CHANNEL, 13), _ACK, _CONFIRM.pack(tag, and_earlier)))

    def unsent_bytes(self) -> int:
        return self._transport.get_write_buffer_size() if self._transport and not self.closed.done() else 0

    def flush_soon(self) -> None:
        if not self._will_flush:
            self._will_flush = True
            self._loop.call_soon(self._flush)

    def close(self, reason: str) -> None:
        if not self.closed.done():
            self.closed.set_result(reason)
        while self._answers:
            if not (answer := self._answers.popleft()).done():
                answer.set_exception(Unavailable(reason))
        if self._transport:
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.close("the connection to RabbitMQ was lost")

    def data_received(self, data: bytes) -> None:
        self._heard_at, data, at = time.monotonic(), self._unread + data, 0
        while len(data) - at >= 8:
            kind, _, size = _FRAME.unpack_from(data, at)
            if (end := at + 7 + size) >= len(data):
                break
            if kind == METHOD:
                self._on_method(data, at, end)
            elif kind == HEADER:
                self._missing, self._properties = _CONTENT.unpack_from(data, at + 7)[2], data[at + 19 : end]
            elif kind == BODY:
                self._parts.append(data[at + 7 : end])
                self._missing -= size
            if kind in (HEADER, BODY) and not self._missing:
                body, self._parts = b"".join(self._parts), []
                self.on_message(Message(self._tag, self._consumer_tag, self._redelivered, self._properties, body))
            at = end + 1
        self._unread = data[at:]

    def _on_method(self, data: bytes, at: int, end: int) -> None:
        method = data[at + 7 : at + 11]
        if method == _DELIVER:
            self._consumer_tag = data[at + 12 : at + 12 + data[at + 11]]
            self._tag, flags = _CONFIRM.unpack_from(data, at + 12 + len(self._consumer_tag))
            self._redelivered = bool(flags & 1)
        elif method in (_ACK, _NACK):
            tag, flags = _CONFIRM.unpack_from(data, at + 11)
            self.on_confirm(tag, bool(flags & 1), method == _ACK)
        elif method == _RETURN:
            self._tag, self._redelivered = 0, False
        else:
            self._on_command(cast(Frame, frame.unmarshal(data[at : end + 1])[2]))

    def _on_command(self, command: Frame) -> None:
        if isinstance(command, commands.Connection.Close | commands.Channel.Close):
            self.close(f"RabbitMQ closed the connection: {command.reply_text}")
        elif isinstance(command, commands.Basic.Cancel):
            self.close("a queue was deleted")  # connecting again declares it again
        elif isinstance(command, commands.Connection.Blocked | commands.Connection.Unblocked):
            self.is_blocked = isinstance(command, commands.Connection.Blocked)
        elif self._answers and not (answer := self._answers.popleft()).done():
            answer.set_result(command)

    def _expect(self) -> asyncio.Future[Frame]:
        self._answers.append(self._loop.create_future())
        return self._answers[-1]

    def _write(self, data: bytes) -> None:
        self._unsent.append(data)
        self.flush_soon()

    def _flush(self) -> None:
        self.before_flush()
        data, self._unsent, self._will_flush = b"".join(self._unsent), [], False
        if data and self._transport and not self.closed.done():
            self._transport.write(data)

    def _beat(self) -> None:
        if time.monotonic() - self._heard_at > 2 * HEARTBEAT_SECONDS:
            self.close("RabbitMQ has fallen silent")
        elif not self.closed.done():
            self._write(HEARTBEAT)
            self._loop.call_later(HEARTBEAT_SECONDS / 2, self._beat)
