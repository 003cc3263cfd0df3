"""Making one call's request to the target, as the client made it."""

import asyncio
import re
import ssl

from yarl import URL

from lowtide.calls import FLAVOUR_HEADER, WINDOW_BYTES, Call, Reply
from lowtide.calls.headers import end_to_end, problem, via
from lowtide_consumer.connections import BrokenOff, ConnectionPool, NotSent, Response

IDEMPOTENT = frozenset(("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"))
PAUSES_SECONDS = (0.05, 0.15, 0.45)
# The body has been read already, so its framing is ours.
_REPLACED = frozenset((b"content-length", b"transfer-encoding", b"expect", b"host"))
_TOKEN = rb"[-!#$%&'*+.^_`|~0-9A-Za-z]+"
_HEAD = re.compile(rb"%b [^\x00-\x20\x7f]+ HTTP/1\.1(?:\r\n%b: [^\x00\r\n]*)*" % (_TOKEN, _TOKEN))
_VIA = via("1.1")


class NotServed(Exception):
    """The target gave no answer that can be passed on."""

    def __init__(self, call: Call, detail: str) -> None:
        self.reply = problem(call.number, 502, detail)


class Forwarder:
    def __init__(self) -> None:
        self._pools: dict[URL, ConnectionPool] = {}

    async def forward(self, call: Call, precision: int, base: URL) -> Response:
        """Tries again only what is idempotent. Raises `NotSent` while the target is not there."""
        pool = self._pool(base)
        request, pauses = (_head_of(call, precision, pool), call.body), iter(PAUSES_SECONDS)
        while True:
            try:
                response = await pool.send(request, is_head=call.method == "HEAD")
            except NotSent as absence:
                if isinstance(absence.__cause__, ssl.SSLError):
                    raise NotServed(call, f"The target cannot be reached over TLS: {absence}") from None
                raise
            except BrokenOff:
                if call.method not in IDEMPOTENT or not (pause := next(pauses, None)):
                    raise NotServed(call, "The target broke off its answer.") from None
                await asyncio.sleep(pause)
                continue
            if _is_from_empty_mesh(response):
                response.close()
                raise NotSent("the mesh has no healthy upstream")
            return response

    async def is_there(self, base: URL) -> bool:
        try:
            await self._pool(base).knock()
        except NotSent as absence:
            return isinstance(absence.__cause__, ssl.SSLError)
        return True

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    def _pool(self, base: URL) -> ConnectionPool:
        if not (pool := self._pools.get(base)):
            pool = self._pools[base] = ConnectionPool(base)
        return pool


def reply_of(call: Call, precision: int, response: Response) -> Reply:
    """With as much of the body as has come."""
    headers, body = end_to_end(response.headers), response.take(WINDOW_BYTES)
    if call.method != "HEAD" and response.state == "ended" and not response.unread:
        # A 304 may state the length of a body that it lacks, which the router's server would wait for.
        headers = [header for header in headers if header[0] != b"content-length"]
        if response.status not in (204, 304):
            headers.append((b"content-length", b"%d" % len(body)))
    headers += _VIA, (FLAVOUR_HEADER, b"precision-%d" % precision)
    return Reply(call.number, response.status, headers, body)


def _is_from_empty_mesh(response: Response) -> bool:
    """A sidecar takes every connection, and answers for a Service with no Pods. It times only what a Pod answered."""
    if response.status != 503 or response.unread != b"no healthy upstream":
        return False
    headers = dict(response.headers)
    return headers.get(b"server") == b"envoy" and b"x-envoy-upstream-service-time" not in headers


def _head_of(call: Call, precision: int, pool: ConnectionPool) -> bytes:
    """Raises `ValueError` for what no router would send, such as a line break in a header."""
    target = call.target
    if target != b"*":
        target = pool.prefix + (target if target.startswith(b"/") else b"/" + target)
    lines = [b"%b %b HTTP/1.1" % (call.method.encode(), target), b"host: " + pool.authority]
    states_length = bool(call.body) or call.method in ("POST", "PUT", "PATCH")
    for header in call.headers:
        if header[0] not in _REPLACED:
            lines.append(b"%b: %b" % header)
        elif header[0] == b"content-length":
            states_length = True
    if states_length:
        lines.append(b"content-length: %d" % len(call.body))
    lines.append(b"%b: %d" % (FLAVOUR_HEADER, precision))
    head = b"\r\n".join(lines)
    if head.count(b"\n") != len(lines) - 1 or not _HEAD.fullmatch(head):
        raise ValueError("the call is not an HTTP request")
    return head + b"\r\n\r\n"
