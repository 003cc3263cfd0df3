"""What an autoscaler sees of the demand for each flavour. KEDA counts only the messages that nobody has taken.

So calls go back to their queue while their target is not there, and those that a target has are shown in another.
"""

import asyncio
import time
from collections import Counter

import structlog
from yarl import URL

from lowtide.calls import Delivery, Inbound, Lane
from lowtide_consumer.forwarding import Forwarder

log = structlog.get_logger()

KNOCK_SECONDS = 0.5


class AbsentTargets:
    def __init__(self, inbound: Inbound, forwarder: Forwarder) -> None:
        self._inbound, self._forwarder = inbound, forwarder
        self._paused: dict[Lane, tuple[URL, float]] = {}
        self._told: set[int] = set()

    def wait_for(self, precision: int, base: URL, delivery: Delivery, seconds: float, reason: str) -> None:
        self._paused[delivery.give_back(seconds)] = base, time.monotonic() + seconds
        if precision not in self._told:
            self._told.add(precision)
            log.warning("calls wait for their target", precision=precision, target=str(base), reason=reason)

    def note_answer(self, precision: int) -> None:
        self._told.discard(precision)

    async def knock(self) -> None:
        """Take calls again for the targets that have come, and once the call that paused a queue has expired.

        The calls behind it may be for another target: urgent ones follow the schedule's most precise flavour.
        """
        bases = list({base for base, _ in self._paused.values()})
        answers = await asyncio.gather(*map(self._forwarder.is_there, bases))
        there = {base for base, is_there in zip(bases, answers, strict=True) if is_there}
        now = time.monotonic()
        for lane in [lane for lane, (base, until) in self._paused.items() if base in there or until <= now]:
            del self._paused[lane]
            self._inbound.resume(lane)


class CallsUnderWay:
    def __init__(self, inbound: Inbound) -> None:
        self._inbound = inbound
        self._now, self._most = Counter[int](), Counter[int]()
        self._shown: set[int] = set()

    def __len__(self) -> int:
        return self._now.total()

    def begin(self, precision: int) -> None:
        """An idle flavour's first call is shown at once, or its cooldown could end before the next round."""
        self._now[precision] += 1
        if precision not in self._shown:
            self._shown.add(precision)
            self._inbound.show_under_way(precision, 1)

    def end(self, precision: int, *, was_sent: bool = True) -> None:
        if was_sent:
            self._most[precision] = max(self._most[precision], self._now[precision])
        self._now[precision] -= 1

    async def show(self) -> None:
        """The most at once since the last time, so that short calls are seen too."""
        busy = self._most | self._now
        for precision, calls in busy.items():
            self._inbound.show_under_way(precision, calls)
        self._shown = set(busy)
        self._most.clear()
