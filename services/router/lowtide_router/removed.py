"""Flavours that have left the schedule. A consumer that starts after that would never look in their queues."""

import time
from collections.abc import Collection

from lowtide.calls import Outbound
from lowtide_router.pending import PendingCalls

REMIND_SECONDS = 1


class RemovedFlavours:
    def __init__(self, outbound: Outbound, pending: PendingCalls) -> None:
        self._outbound, self._pending = outbound, pending
        self._scheduled: set[int] = set()
        self._removed_at: dict[int, float] = {}

    def follow(self, scheduled: Collection[int]) -> None:
        self._removed_at |= dict.fromkeys(self._scheduled.difference(scheduled), time.time())
        self._scheduled = set(scheduled)

    async def remind(self) -> None:
        """Again and again while calls may wait, since the consumer that hears of it may be about to be replaced."""
        for precision, removed_at in list(self._removed_at.items()):
            if self._pending.has_call_from_before(removed_at):
                self._outbound.remind(precision, 2 * REMIND_SECONDS)
            else:
                del self._removed_at[precision]
