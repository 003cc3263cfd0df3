"""Reading a request's body, within the limits of its size and time and of what the router may hold."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from starlette.types import Receive

from lowtide.calls import WINDOW_BYTES, Reply
from lowtide.calls.headers import problem
from lowtide.calls.limits import HeldBytes
from lowtide_router.pending import CLIENT_LEFT
from lowtide_router.settings import RouterSettings

LINGER_SECONDS = 5


class Upload:
    """Bytes count as they arrive, so a client cannot keep room by stating a length and sending nothing."""

    __slots__ = ("_held", "_receive", "_settings", "body", "has_ended", "size")

    def __init__(self, receive: Receive, held: HeldBytes, settings: RouterSettings) -> None:
        self._receive, self._held, self._settings = receive, held, settings
        self.body, self.size, self.has_ended = b"", 0, False

    async def read(self, headers: Mapping[bytes, bytes]) -> Reply | None:
        """The refusal, if there is one. Call `release` either way."""
        if (stated := headers.get(b"content-length")) is None and b"transfer-encoding" not in headers:
            self.has_ended = True
            await self._receive()
            return self._refusal(0)
        parts, seconds = list[bytes](), self._settings.call_seconds
        if refusal := self._refusal(int(stated or 0)):
            return refusal
        try:
            async with asyncio.timeout(seconds):
                while not self.has_ended:
                    if (message := await self._receive())["type"] == "http.disconnect":
                        return Reply(0, CLIENT_LEFT, [], b"")
                    self.has_ended = not message.get("more_body")
                    if part := message.get("body", b""):
                        if refusal := self._refusal(len(part)):
                            return refusal
                        self._held.take(len(part))
                        self.size += len(part)
                        parts.append(part)
        except TimeoutError:
            self.has_ended = True
            return problem(0, 408, f"The request did not arrive within the limit of {seconds:g} s.")
        self.body = b"".join(parts)
        return None

    def release(self) -> None:
        self._held.release(self.size)

    async def discard_rest(self) -> None:
        """A connection that is closed with bytes unread is reset, and its client may then never see the refusal."""
        with suppress(TimeoutError):
            async with asyncio.timeout(LINGER_SECONDS):
                while (await self._receive()).get("more_body"):
                    pass

    def _refusal(self, more: int) -> Reply | None:
        """A request is taken only while there is room for its reply to be a stream."""
        if self.size + more > (limit := self._settings.max_call_bytes):
            return problem(0, 413, f"The request is larger than the limit of {limit:,} bytes.")
        return None if self._held.has_room(more + WINDOW_BYTES) else self._held.refusal()
