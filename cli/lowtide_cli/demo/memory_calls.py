"""Calls within one process, for `lowtide up`. They are encoded as on RabbitMQ, and end with the process."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Collection
from dataclasses import dataclass

from lowtide.calls import Call, Delivery, Lane, Part, Progress, Refused, Reminder, Reply, decode_replies, encode


@dataclass
class _Delivery:
    body: bytes
    _lane: Lane
    _inbound: "MemoryInbound"
    redelivered: bool = False

    def answer(self, reply: Reply | None) -> None:
        self._inbound.finish(self._lane)
        if reply:
            self._inbound.send(reply)

    def begin_stream(self, head: Reply) -> Callable[[Part], None]:
        self.answer(head)
        return self._inbound.send

    def give_back(self, seconds: float) -> Lane:
        self._inbound.give_back(self._lane, self.body)
        return self._lane

    def dead_letter(self, letter: bytes, reply: Reply | None) -> None:
        self.answer(reply)


class MemoryOutbound:
    """One service's queues, with its one router's end. `inbound` is its one consumer's."""

    def __init__(self, limit: int) -> None:
        self.on_replies: Callable[[list[Reply | Part], bytes], None] = lambda _replies, _consumer: None
        self.on_refused: Callable[[int, Refused], None] = lambda _number, _why: None
        self.on_lost: Callable[[], None] = lambda: None
        self.waiting: dict[Lane, deque[bytes]] = {}
        self.inbound = MemoryInbound(self)
        self._limit = limit

    def send(self, lane: Lane, call: Call) -> None:
        if (queue := self.waiting.get(lane)) is None or len(queue) >= self._limit:
            return self.on_refused(call.number, "unroutable" if queue is None else "full")
        queue.append(encode(call))
        return self.inbound.deliver_soon()

    def report(self, consumer: bytes, reports: list[Progress]) -> None:
        asyncio.get_running_loop().call_soon(self.inbound.on_progress, reports)

    def remind(self, reminder: Reminder, seconds: float) -> None:
        """The one consumer has known every flavour."""

    def dead_letter(self, letter: bytes) -> None:
        """Nobody could read it here."""

    def use(self, lanes: Collection[Lane]) -> None:
        for lane in lanes:
            self.waiting.setdefault(lane, deque())

    def unsent_bytes(self) -> int:
        return 0

    async def check(self) -> None:
        """There is nothing to lose."""


class MemoryInbound:
    def __init__(self, outbound: MemoryOutbound) -> None:
        self.on_delivery: Callable[[Delivery], None] = lambda delivery: None
        self.on_progress: Callable[[list[Progress]], None] = lambda reports: None
        self.concurrency = 1
        self._outbound = outbound
        self._lanes: frozenset[Lane] = frozenset()
        self.paused: set[Lane] = set()
        self._under_way: defaultdict[Lane, int] = defaultdict(int)
        self._is_stopping = False

    def use(self, lanes: Collection[Lane]) -> None:
        self._lanes = frozenset(lanes)
        self._outbound.use(lanes)
        self.deliver_soon()

    def resume(self, lane: Lane) -> None:
        self.paused.discard(lane)
        self.deliver_soon()

    def show_under_way(self, precision: int, calls: int) -> None:
        """No autoscaler reads it here."""

    async def stop_taking(self) -> None:
        self._is_stopping = True

    def unsent_bytes(self) -> int:
        return 0

    async def check(self) -> None:
        """There is nothing to lose."""

    def deliver_soon(self) -> None:
        asyncio.get_running_loop().call_soon(self._deliver)

    def finish(self, lane: Lane) -> None:
        self._under_way[lane] -= 1
        self.deliver_soon()

    def give_back(self, lane: Lane, body: bytes) -> None:
        self.paused.add(lane)
        self._outbound.waiting[lane].append(body)
        self.finish(lane)

    def send(self, reply: Reply | Part) -> None:
        self._outbound.on_replies(decode_replies(encode([reply])), b"")

    def _deliver(self) -> None:
        for lane in () if self._is_stopping else self._lanes - self.paused:
            queue = self._outbound.waiting[lane]
            while queue and self._under_way[lane] < self.concurrency:
                self._under_way[lane] += 1
                self.on_delivery(_Delivery(queue.popleft(), lane, self))
