"""The calls that are out. One sweep looks after all of them, where a timer and a task for each would cost more."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from lowtide.calls import Part, Refused, Reply
from lowtide.calls.headers import problem
from lowtide_router.streams import Stream, Streams

SWEEP_SECONDS = 0.1
WATCH_AFTER_SECONDS = 0.2
"""Only a call that has taken this long is watched for its client's leaving."""
CLIENT_LEFT = 499


@dataclass(slots=True)
class _Waiter:
    reply: asyncio.Future[Reply | Stream]
    sent_at: float
    client_leaving: Callable[[], Awaitable[object]]
    if_unroutable: Reply | None
    watch: asyncio.Future[object] | None = None


class PendingCalls:
    def __init__(self, call_seconds: float, max_waiting_calls: int, streams: Streams) -> None:
        self.router = secrets.token_hex(6)
        self.abandoned: list[int] = []
        self._call_seconds, self._streams = call_seconds, streams
        self._refusals: dict[Refused, str] = {
            "full": f"This flavour's queue is at its limit of {max_waiting_calls:,} waiting calls.",
            "unroutable": "This flavour has no queue.",
            "disconnected": "The router has no broker that takes calls.",
        }
        self._too_late = f"No reply within the limit of {call_seconds:g} s: the target is slow, or is not there."
        self._count = 0
        self._waiters: dict[int, _Waiter] = {}

    def __len__(self) -> int:
        return len(self._waiters)

    def has_call_from_before(self, moment: float) -> bool:
        oldest = next(iter(self._waiters.values()), None)
        return oldest is not None and oldest.sent_at <= moment

    def add(
        self, now: float, client_leaving: Callable[[], Awaitable[object]], if_unroutable: Reply | None
    ) -> tuple[int, asyncio.Future[Reply | Stream]]:
        self._count += 1
        reply = asyncio.get_running_loop().create_future()
        self._waiters[self._count] = _Waiter(reply, now, client_leaving, if_unroutable)
        return self._count, reply

    def on_replies(self, replies: list[Reply | Part], consumer: bytes) -> None:
        for reply in replies:
            if isinstance(reply, Part):
                self._streams.on_part(consumer, reply)
            elif not reply.stream:
                self._finish(reply.number, reply)
            elif reply.number in self._waiters:
                self._finish(reply.number, self._streams.open(consumer, reply))
            else:
                self._streams.stop(consumer, reply.stream)

    def on_refused(self, number: int, why: Refused) -> None:
        if waiter := self._waiters.get(number):
            special = waiter.if_unroutable if why == "unroutable" else None
            self._finish(number, special or problem(number, 503, self._refusals[why]))

    def on_lost(self) -> None:
        self._streams.on_lost()
        self.abandoned += self._waiters
        for number in list(self._waiters):
            self._finish(number, problem(number, 503, "The router lost its broker. The request may have been served."))

    async def sweep(self) -> None:
        now = time.time()
        for number, waiter in list(self._waiters.items()):
            if (age := now - waiter.sent_at) < min(WATCH_AFTER_SECONDS, self._call_seconds):
                break
            if age >= self._call_seconds:
                self._finish(number, problem(number, 504, self._too_late))
            elif not waiter.watch:
                waiter.watch = asyncio.ensure_future(waiter.client_leaving())
            elif waiter.watch.done():
                self.abandoned.append(number)
                self._finish(number, Reply(number, CLIENT_LEFT, [], b""))

    def _finish(self, number: int, reply: Reply | Stream) -> None:
        if waiter := self._waiters.pop(number, None):
            if waiter.watch:
                waiter.watch.cancel()
            if not waiter.reply.done():
                waiter.reply.set_result(reply)
