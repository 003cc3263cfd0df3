"""Making one call's request to the target, as the client made it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from lowtide.calls import FLAVOUR_HEADER, Call, Reply
from lowtide.calls.headers import end_to_end, problem

IDEMPOTENT = frozenset(("GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"))
PAUSES_SECONDS = (0.05, 0.15, 0.45)
CONNECT_SECONDS = 2
# A mesh routes by Host, so the client's would let it choose another service. The body has been read already.
_REPLACED = (b"host", b"content-length", b"expect", b"x-forwarded-host")


class NotServed(Exception):
    """The target gave no answer that can be passed on."""

    def __init__(self, reply: Reply, *, was_sent: bool) -> None:
        self.reply = reply
        self.was_sent = was_sent


class Forwarder:
    def __init__(self, session: aiohttp.ClientSession, max_bytes: int) -> None:
        self._session = session
        self._max_bytes = max_bytes

    async def forward(self, call: Call, precision: int, base: URL) -> Reply:
        """Tries again only what is idempotent, or was never sent."""
        url, headers, pauses = _url_of(call, base), _headers_of(call, precision), iter(PAUSES_SECONDS)
        while True:
            try:
                return await self._exchange(call, precision, url, headers)
            except aiohttp.ClientError as error:
                was_sent = not isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
                if (was_sent and call.method not in IDEMPOTENT) or not (pause := next(pauses, None)):
                    detail = "The target broke off its answer." if was_sent else "The target cannot be reached."
                    raise NotServed(problem(call.number, 502, detail), was_sent=was_sent) from error
            await asyncio.sleep(pause)

    async def _exchange(self, call: Call, precision: int, url: URL, headers: CIMultiDict[str]) -> Reply:
        request = self._session.request(
            call.method, url, headers=headers, data=call.body or None, allow_redirects=False
        )
        async with request as response:
            parts, size = [], 0
            while part := await response.content.readany():
                parts.append(part)
                if (size := size + len(part)) > self._max_bytes:
                    response.close()
                    detail = f"The target's reply is larger than the limit of {self._max_bytes:,} bytes."
                    raise NotServed(problem(call.number, 502, detail), was_sent=True)
        passed_on = end_to_end([(name.lower(), value) for name, value in response.raw_headers])
        if "content-length" not in response.headers and call.method != "HEAD" and response.status not in (204, 304):
            passed_on.append((b"content-length", b"%d" % size))
        passed_on.append((FLAVOUR_HEADER, b"precision-%d" % precision))
        return Reply(call.number, response.status, passed_on, b"".join(parts))


@asynccontextmanager
async def open_forwarder(max_bytes: int) -> AsyncIterator[Forwarder]:
    """The session adds no header, keeps no cookie and unpacks no body."""
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS),
        max_field_size=1 << 16,
    ) as session:
        yield Forwarder(session, max_bytes)


def _url_of(call: Call, base: URL) -> URL:
    """Built from parts, so that no path, such as `//elsewhere` or `@elsewhere`, can be read as a host."""
    path, _, query = call.target.decode(errors="surrogateescape").partition("?")
    path = base.raw_path.rstrip("/") + (path if path.startswith("/") else f"/{path}")
    return URL.build(scheme=base.scheme, authority=base.raw_authority, path=path, query_string=query, encoded=True)


def _headers_of(call: Call, precision: int) -> CIMultiDict[str]:
    headers = CIMultiDict[str]()
    for name, value in call.headers:
        if name not in _REPLACED or name == b"host":
            headers.add(
                "x-forwarded-host" if name == b"host" else name.decode(), value.decode(errors="surrogateescape")
            )
    headers[FLAVOUR_HEADER.decode()] = str(precision)
    return headers
