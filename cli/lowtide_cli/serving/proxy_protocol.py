"""uvicorn's HTTP server, corrected where it would change a request or a stream that is to be passed on."""

import socket
import struct
import sys
import weakref
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

MAX_HEAD_BYTES = 64 << 10
"""Beyond the first read. With no limit, a call could outgrow the largest message that the broker takes."""


class ClientConnection:
    """What a stream needs and ASGI lacks. An app finds it in `scope["connection"]`."""

    __slots__ = ("_cycle", "ends_by_closing")

    def __init__(self, cycle: RequestResponseCycle) -> None:
        self._cycle, self.ends_by_closing = weakref.proxy(cycle), False  # it holds the scope, which holds this

    def begin_stream(self, *, has_length: bool) -> None:
        """From here, `send` waits until the socket has taken all that came before."""
        if not self._cycle.transport.is_closing():
            self._cycle.transport.set_write_buffer_limits(0)
        if self._cycle.scope["http_version"] == "1.0" and not has_length:  # such a client knows no chunks
            self.ends_by_closing = True
            self._cycle.chunked_encoding, self._cycle.expected_content_length = False, sys.maxsize

    def hang_up(self, *, is_whole: bool) -> None:
        transport, self._cycle.disconnected = self._cycle.transport, True
        if self.ends_by_closing and not is_whole and not transport.is_closing():  # only a reset tells it so
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        transport.abort()


class ProxyProtocol(HttpToolsProtocol):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._head_bytes = 0
        self._earlier: list[RequestResponseCycle] = []

    def connection_lost(self, exc: Exception | None) -> None:
        """uvicorn tells only the last request that it has read, which may be waiting behind others."""
        for cycle in self._earlier:
            cycle.disconnected = True
            cycle.message_event.set()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        if self.scope and "method" not in self.scope:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                return self.send_400_response(f"The headers are larger than the limit of {MAX_HEAD_BYTES:,} bytes.")
        try:
            while data:
                data = self._feed(data)
        except httptools.HttpParserError:
            self.send_400_response("This is not an HTTP request that can be passed on.")
        return None

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        if self.parser.should_upgrade():
            return
        if not self.url.startswith((b"/", b"*")) and not (parts := httptools.parse_url(self.url)).path:
            self.url = b"/?" + parts.query if parts.query else b"/"
        if self.cycle and not self.cycle.response_complete:
            while self._earlier and self._earlier[0].response_complete:
                del self._earlier[0]
            self._earlier.append(self.cycle)
        super().on_headers_complete()
        if self.url.endswith(b"?") and not self.scope["query_string"]:
            self.scope["raw_path"] += b"?"
        cast(dict[str, Any], self.scope)["connection"] = ClientConnection(self.cycle)
        self.headers = []  # or trailers would be added to the request's headers

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _feed(self, data: bytes) -> bytes:
        """What is left to parse. An offer to upgrade hides the body, so its request is read again without it."""
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as offer:
            if (method := self.parser.get_method()) == b"CONNECT":
                raise httptools.HttpParserError from None
            lines = [b"%b %b HTTP/%b" % (method, self.url, self.parser.get_http_version().encode())]
            lines += (b"%b: %b" % header for header in self.headers if header[0] != b"upgrade")
            self.parser = httptools.HttpRequestParser(self)
            return b"\r\n".join((*lines, b"", data[offer.args[0] :]))
        return b""
