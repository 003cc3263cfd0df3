"""HTTP/1.1 connections to a target, in bytes from end to end.

Client libraries take headers as text, and so drop or recode the bytes that are not UTF-8. Here llhttp does the
parsing, and a request is written exactly as it is given.
"""

import asyncio
import ssl
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import cast

import httptools
from yarl import URL

from lowtide.calls import WINDOW_BYTES, Headers, StreamState

CONNECT_SECONDS = 2
IDLE_SECONDS = 1.5
"""Less than servers keep an idle connection, so that no request is sent on one that is being closed."""
MAX_HEAD_BYTES = 256 << 10
READ_BYTES = WINDOW_BYTES // 2
"""A stream is read while less than this is unread, so it never holds more than a window."""


class NotSent(Exception):
    """No connection could be made."""


class BrokenOff(Exception):
    """The request was sent, and no response that can be passed on came."""


class Response:
    """One response as it arrives. The parser calls the `on_` methods."""

    def __init__(self, connection: "_Connection", begun: asyncio.Future[None], *, is_head: bool) -> None:
        self.status, self.headers, self.unread = 0, Headers(), bytearray()
        self.state: StreamState = "open"
        self.on_change: Callable[[], None] | None = None
        self._connection, self._begun, self._is_head = connection, begun, is_head
        self._parser: httptools.HttpResponseParser | None = httptools.HttpResponseParser(self)
        self._is_reusable = self._is_stream = False
        self._head_room, self._streams_since = MAX_HEAD_BYTES, 0.0

    def take(self, most: int) -> bytes:
        body = bytes(self.unread[:most])
        del self.unread[:most]
        if self._is_stream and len(self.unread) < READ_BYTES and self._parser:
            self._connection.set_reading(True)
        return body

    def close(self) -> None:
        """Closing the connection is how a target learns that a response is no longer wanted."""
        if self._parser:
            self._parser = self.on_change = None  # each refers back to this
            # The target may have sent the end of a long stream well before we read it, and be closing by now.
            is_stale = self._is_stream and time.monotonic() - self._streams_since > IDLE_SECONDS
            self._connection.release(is_reusable=self._is_reusable and not is_stale)

    def feed(self, data: memoryview) -> None:
        try:
            if self._parser:
                self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._end("broken")
        self._head_room -= 0 if self.status else len(data)
        if self._head_room < 0:
            self._end("broken")
        if self._is_stream and len(self.unread) >= READ_BYTES:
            self._connection.set_reading(False)
        self._tell()

    def hung_up(self, *, cleanly: bool) -> None:
        """A response that states no length ends with its connection."""
        is_framed = any(name in (b"content-length", b"transfer-encoding") for name, _ in self.headers)
        self._end("ended" if cleanly and self.status and not is_framed else "broken")
        self._tell()

    def on_message_begin(self) -> None:
        self._is_reusable = False

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # or it is a trailer
            self.headers.append((name.lower(), value))

    def on_headers_complete(self) -> None:
        if not self._parser or self.state != "open":
            return
        if (status := self._parser.get_status_code()) < 200:
            self.headers = []  # an interim response, before the real one
        elif status > 599:
            self._end("broken")
        else:
            self.status, self._is_stream = status, _is_stream(self.headers)
            if self._is_stream:
                self._streams_since = time.monotonic()
            if self._is_head:
                self.on_message_complete()

    def on_body(self, body: bytes) -> None:
        self._is_reusable = False  # until the message is complete, which a reply to HEAD already was
        if self.state == "open":
            self.unread += body

    def on_message_complete(self) -> None:
        if self.status and self._parser and self.state == "open":
            self.state, self._is_reusable = "ended", self._parser.should_keep_alive()

    def _end(self, state: StreamState) -> None:
        self._is_reusable = False
        if self.state == "open":
            self.state = state

    def _tell(self) -> None:
        if self.on_change:
            self.on_change()
        elif (self._is_stream or self.state != "open") and not self._begun.done():
            self._begun.set_result(None)


def _is_stream(headers: Headers) -> bool:
    """A short body of a stated length is waited for, so that one that breaks off can be asked for again."""
    by_name = dict(headers)
    length, kind = by_name.get(b"content-length"), by_name.get(b"content-type", b"")
    return not length or int(length) > WINDOW_BYTES or kind.lower().startswith(b"text/event-stream")


class _Connection(asyncio.BufferedProtocol):
    transport: asyncio.Transport

    def __init__(self, buffer: memoryview, idle: "deque[_Connection]") -> None:
        self.response: Response | None = None
        self.idle_since = 0.0
        self._buffer, self._idle, self._is_reading = buffer, idle, True

    def write(self, request: Iterable[bytes | memoryview]) -> None:
        self.transport.writelines(request)

    def set_reading(self, is_reading: bool) -> None:
        if is_reading != self._is_reading and not self.transport.is_closing():
            self._is_reading = is_reading
            (self.transport.resume_reading if is_reading else self.transport.pause_reading)()

    def release(self, *, is_reusable: bool) -> None:
        self.response = None
        if is_reusable and not self.transport.get_write_buffer_size():
            self.set_reading(True)
            self.idle_since = time.monotonic()
            self._idle.append(self)
        else:
            self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        if self.response:
            self.response.feed(self._buffer[:nbytes])
        else:
            self.transport.abort()  # what nobody asked for must not become the next client's reply

    def connection_lost(self, exc: Exception | None) -> None:
        if self.response:
            self.response.hung_up(cleanly=exc is None)


class _TlsConnection(_Connection):
    """The event loop's own TLS reads ahead while it is paused, and drops what it has read when the target closes."""

    def __init__(self, buffer: memoryview, idle: deque[_Connection], context: ssl.SSLContext, host: str) -> None:
        super().__init__(buffer, idle)
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)
        self._greeting: asyncio.Future[None] | None = None

    async def shake_hands(self) -> None:
        self._greeting = asyncio.get_running_loop().create_future()
        try:
            if self.transport.is_closing():
                raise ConnectionResetError("it hung up")
            self.buffer_updated(0)
            await self._greeting
        except BaseException:
            self.transport.abort()
            raise
        finally:
            self._greeting = None

    def write(self, request: Iterable[bytes | memoryview]) -> None:
        for piece in request:
            for start in range(0, len(piece), READ_BYTES):  # a BIO never gives back the room that it once needed
                self._tls.write(piece[start : start + READ_BYTES])
                self._flush()

    def buffer_updated(self, nbytes: int) -> None:
        self._incoming.write(self._buffer[:nbytes])
        try:
            if self._greeting and not self._greeting.done():
                self._tls.do_handshake()
                self._greeting.set_result(None)
            while not self.transport.is_closing() and (data := self._tls.read(READ_BYTES)):
                self._buffer[: len(data)] = data
                super().buffer_updated(len(data))
        except ssl.SSLWantReadError:
            return self._flush()
        except ssl.SSLError as error:
            self.connection_lost(error)
        return self.transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._greeting and not self._greeting.done():
            self._greeting.set_exception(exc or ConnectionResetError("it hung up"))
        super().connection_lost(exc)

    def _flush(self) -> None:
        if (data := self._outgoing.read()) and not self.transport.is_closing():
            self.transport.write(data)


class ConnectionPool:
    """Connections to one host. Nothing in a request has a say in where it goes."""

    def __init__(self, url: URL) -> None:
        self.authority = (url.host_port_subcomponent or "").encode()
        self.prefix = url.raw_path.rstrip("/").encode()
        self._host, self._port = url.raw_host or "", url.port or 0
        self._tls = ssl.create_default_context() if url.scheme == "https" else None
        self._loop = asyncio.get_running_loop()
        self._buffer = memoryview(bytearray(READ_BYTES))
        self._idle: deque[_Connection] = deque()

    async def send(self, request: Iterable[bytes | memoryview], *, is_head: bool) -> Response:
        """Returns once the response is whole, or is a stream that has begun. The caller closes it."""
        connection, begun = self._reuse() or await self._connect(), self._loop.create_future()
        connection.response = response = Response(connection, begun, is_head=is_head)
        try:
            connection.write(request)
            await begun
            if response.state == "broken":
                raise BrokenOff
        except BaseException:
            response.close()
            raise
        return response

    async def knock(self) -> None:
        """Raises `NotSent` unless the host takes a connection."""
        (await self._connect()).transport.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().transport.abort()

    def _reuse(self) -> _Connection | None:
        idle, stale = self._idle, time.monotonic() - IDLE_SECONDS
        while idle and idle[0].idle_since < stale:
            idle.popleft().transport.close()
        while idle:
            if not (connection := idle.pop()).transport.is_closing():
                return connection
        return None

    def _new_connection(self) -> _Connection:
        if self._tls:
            return _TlsConnection(self._buffer, self._idle, self._tls, self._host)
        return _Connection(self._buffer, self._idle)

    async def _connect(self) -> _Connection:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                _, connection = await self._loop.create_connection(self._new_connection, self._host, self._port)
                if isinstance(connection, _TlsConnection):
                    await connection.shake_hands()
        except OSError as error:
            raise NotSent(str(error) or "no answer in time") from error
        if connection.transport.is_closing():
            raise NotSent("it hung up")
        return connection
