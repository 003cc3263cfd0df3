"""The request path: a bare ASGI app, since a framework would cost as much as all the rest."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

import structlog
from starlette.types import Receive, Scope, Send

from lowtide.calls import FLAVOUR_HEADER, WINDOW_BYTES, Call, Headers, Lane, Outbound, Reply
from lowtide.calls.dead_letters import letter_of
from lowtide.calls.headers import end_to_end, problem, via
from lowtide.calls.limits import HeldBytes
from lowtide_router.metrics import Metrics
from lowtide_router.pending import PendingCalls
from lowtide_router.picking import Picker
from lowtide_router.settings import RouterSettings
from lowtide_router.streams import Stream, Streams
from lowtide_router.uploads import Upload

log = structlog.get_logger()


@dataclass(frozen=True)
class Proxy:
    settings: RouterSettings
    picker: Picker
    pending: PendingCalls
    streams: Streams
    held: HeldBytes
    outbound: Outbound
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, upload = time.time(), Upload(receive, self.held, self.settings)
        try:
            flavour, reply = await self._answer(scope, receive, upload)
        finally:
            upload.release()
        if isinstance(reply, Stream) and not self.held.take_for_reply(WINDOW_BYTES):
            self.streams.stop(reply.consumer, reply.number)
            reply = self.held.refusal()
        if self.settings.log_level == "debug":  # even a line that is dropped would cost a twentieth of a request
            log.debug("answered a request", method=scope["method"], precision=flavour, status=reply.status)
        self.metrics.count(flavour, reply.status, time.time() - began)
        if isinstance(reply, Stream):
            return await self._relay(reply, scope, receive, send)
        if not upload.has_ended and any(name == b"expect" for name, _ in scope["headers"]):
            reply.headers.append((b"connection", b"close"))  # or its next request could be read as the missing body
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        await send({"type": "http.response.body", "body": reply.body, "more_body": not upload.has_ended})
        if not upload.has_ended:
            await upload.discard_rest()
            await send({"type": "http.response.body"})
        return None

    async def _relay(self, stream: Stream, scope: Scope, receive: Receive, send: Send) -> None:
        """A stream that is not whole ends with its connection, so that no client can take it for whole."""
        connection, is_whole = scope["connection"], False
        try:
            connection.begin_stream(has_length=any(name == b"content-length" for name, _ in stream.headers))
            with suppress(asyncio.CancelledError):  # the router is stopping
                is_whole = await self.streams.relay(stream, receive, send)
        finally:
            self.held.release(WINDOW_BYTES)
        if is_whole and not connection.ends_by_closing:
            await send({"type": "http.response.body"})
        else:
            connection.hang_up(is_whole=is_whole)

    async def _answer(self, scope: Scope, receive: Receive, upload: Upload) -> tuple[int, Reply | Stream]:
        """The flavour that was asked for, or 0 if it never came to that, and the reply."""
        headers: Headers = scope["headers"]
        by_name, settings = dict(headers), self.settings
        if refusal := await upload.read(by_name):
            return 0, refusal
        now, if_unroutable = time.time(), None
        lane: Lane
        if by_name.get(b"x-urgent", b"").lower() == b"true":
            lane, precision = "urgent", self.picker.finest
        elif (forced := by_name.get(FLAVOUR_HEADER)) is not None and settings.allow_forced_flavours:
            if_unroutable = problem(0, 400, f"x-carbonrouter names no flavour. Use one of: {self.picker.choices}.")
            if not (percent := self.picker.forced(forced)):
                return 0, if_unroutable
            lane = precision = percent
        else:
            lane = precision = self.picker.pick(now)
        target = scope["raw_path"] + b"?" + query if (query := scope["query_string"]) else scope["raw_path"]
        number, reply = self.pending.add(now, receive, if_unroutable)
        expires_at = now + settings.call_seconds
        fields = self.pending.router, number, precision, now, expires_at, scope["method"], target, _passed_on(scope)
        self.outbound.send(lane, Call(*fields, memoryview(upload.body)))
        upload.body = b""  # it counts until the reply comes, which also bounds what the broker holds
        answer = await reply
        if answer.status == 504 and time.time() >= expires_at:  # the broker drops such a call, and tells nobody
            self.outbound.dead_letter(letter_of(Call(*fields, memoryview(b"")), "expired", upload.size))
        return precision, answer


def _passed_on(scope: Scope) -> Headers:
    """A mesh routes by Host, so the client's would let it choose another service. It becomes X-Forwarded-Host."""
    headers = end_to_end(scope["headers"])
    if any(name == b"x-forwarded-host" for name, _ in headers):  # an ingress knows better what was asked for
        headers = [header for header in headers if header[0] != b"host"]
    else:
        headers = [(b"x-forwarded-host", header[1]) if header[0] == b"host" else header for header in headers]
    if client := scope.get("client"):
        headers.append((b"x-forwarded-for", client[0].encode()))
    headers.append(via(scope["http_version"]))
    return headers
