"""Replies that are passed on as they come. A consumer sends more only as the client takes what it sent."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from starlette.types import Receive, Send

from lowtide.calls import SILENCE_SECONDS, WINDOW_BYTES, Part, Progress, Reply, StreamState

REPORT_BYTES = WINDOW_BYTES // 4


class Stream:
    def __init__(self, consumer: bytes, head: Reply) -> None:
        self.consumer, self.number, self.status, self.headers = consumer, head.stream, head.status, head.headers
        self.unsent = bytearray(head.body)
        self.received, self.passed, self.reported = len(head.body), 0, 0
        self.state: StreamState = "open"
        self.heard_at = self.moved_at = time.monotonic()
        self.changed = asyncio.Event()
        self.deadline: asyncio.Timeout | None = None

    def break_off(self) -> None:
        """The client still gets what has come."""
        if self.state == "open":
            self.state = "broken"
            self.changed.set()

    def cut(self, _cause: object = None) -> None:
        if self.deadline and not self.deadline.expired():
            self.deadline.reschedule(0)


class Streams:
    def __init__(self, report: Callable[[bytes, list[Progress]], None], idle_seconds: float) -> None:
        self._report, self._idle_seconds = report, idle_seconds
        self._open: dict[tuple[bytes, int], Stream] = {}

    def __len__(self) -> int:
        return len(self._open)

    def open(self, consumer: bytes, head: Reply) -> Stream:
        stream = self._open[consumer, head.stream] = Stream(consumer, head)
        return stream

    def stop(self, consumer: bytes, number: int) -> None:
        stream = self._open.pop((consumer, number), None)
        if not stream or stream.state != "ended":
            self._report(consumer, [Progress(number, None)])

    def on_part(self, consumer: bytes, part: Part) -> None:
        if not (stream := self._open.get((consumer, part.stream))):
            self.stop(consumer, part.stream)
        elif part.offset != stream.received or stream.state != "open":
            stream.break_off()
        else:
            stream.unsent += part.body
            stream.received += len(part.body)
            stream.state, stream.heard_at = part.state, time.monotonic()
            stream.changed.set()

    def on_lost(self) -> None:
        for stream in self._open.values():
            stream.break_off()

    async def beat(self) -> None:
        """End the streams that are idle or have lost their consumer, and tell consumers that the rest are wanted."""
        now, reports = time.monotonic(), defaultdict[bytes, list[Progress]](list)
        for stream in self._open.values():
            if now - stream.moved_at > self._idle_seconds:
                stream.cut()
            elif now - stream.heard_at > SILENCE_SECONDS:
                stream.break_off()
            elif stream.state == "open":
                reports[stream.consumer].append(Progress(stream.number, stream.passed))
        for consumer, theirs in reports.items():
            self._report(consumer, theirs)

    async def relay(self, stream: Stream, receive: Receive, send: Send) -> bool:
        """Pass the stream on until it ends or is cut, or its client leaves. True if the client has all of it."""
        leaving = asyncio.ensure_future(receive())
        leaving.add_done_callback(stream.cut)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as stream.deadline:
                    await self._pass_on(stream, send)
                    return stream.state == "ended"
            return False
        finally:
            stream.deadline = None
            leaving.cancel()
            self.stop(stream.consumer, stream.number)

    async def _pass_on(self, stream: Stream, send: Send) -> None:
        await send({"type": "http.response.start", "status": stream.status, "headers": stream.headers})
        while stream.unsent or stream.state == "open":
            if not stream.unsent:
                stream.changed.clear()
                await stream.changed.wait()
                continue
            body, stream.unsent, upto = stream.unsent, bytearray(), stream.received
            await send({"type": "http.response.body", "body": body, "more_body": True})
            del body
            await send({"type": "http.response.body", "more_body": True})  # waits until the socket has taken it
            stream.passed, stream.moved_at = upto, time.monotonic()
            if stream.state == "open" and upto - stream.reported >= REPORT_BYTES:
                stream.reported = upto
                self._report(stream.consumer, [Progress(stream.number, upto)])
