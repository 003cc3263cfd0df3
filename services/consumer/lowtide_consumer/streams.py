"""Sending a target's reply on as it comes, and never more than a window ahead of its client."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from lowtide.calls import SILENCE_SECONDS, WINDOW_BYTES, Delivery, Part, Progress, Reply, StreamState
from lowtide_consumer.connections import Response


@dataclass(slots=True)
class _Stream:
    number: int
    response: Response
    send: Callable[[Part], None]
    on_end: Callable[[], None]
    sent: int
    heard_at: float
    passed: int = 0


class Streams:
    def __init__(self) -> None:
        self._count = 0
        self._open: dict[int, _Stream] = {}
        self._all_ended = asyncio.Event()

    def open(self, delivery: Delivery, head: Reply, response: Response, on_end: Callable[[], None]) -> None:
        self._count = head.stream = self._count + 1
        stream = _Stream(head.stream, response, delivery.begin_stream(head), on_end, len(head.body), time.monotonic())
        self._open[stream.number], response.on_change = stream, partial(self._pump, stream)
        self._all_ended.clear()
        self._pump(stream)

    def on_progress(self, reports: list[Progress]) -> None:
        for report in reports:
            if not (stream := self._open.get(report.stream)):
                continue
            if report.passed is None:
                self._close(stream)
            else:
                stream.passed, stream.heard_at = max(stream.passed, report.passed), time.monotonic()
                self._pump(stream)

    async def beat(self) -> None:
        """End the streams that have lost their router, and tell routers that the rest are alive."""
        now = time.monotonic()
        for stream in list(self._open.values()):
            self._send(stream, b"", "broken" if now - stream.heard_at > SILENCE_SECONDS else "open")

    async def drain(self, seconds: float) -> None:
        """Let the streams end, and break off those that take longer."""
        with suppress(TimeoutError):
            if self._open:
                await asyncio.wait_for(self._all_ended.wait(), seconds)
        for stream in list(self._open.values()):
            self._send(stream, b"", "broken")

    def _pump(self, stream: _Stream) -> None:
        body = stream.response.take(stream.passed + WINDOW_BYTES - stream.sent)
        state = "open" if stream.response.unread else stream.response.state
        if body or state != "open":
            self._send(stream, body, state)

    def _send(self, stream: _Stream, body: bytes, state: StreamState) -> None:
        stream.send(Part(stream.number, stream.sent, body, state))
        stream.sent += len(body)
        if state != "open":
            self._close(stream)

    def _close(self, stream: _Stream) -> None:
        del self._open[stream.number]
        stream.response.close()
        stream.on_end()
        if not self._open:
            self._all_ended.set()
