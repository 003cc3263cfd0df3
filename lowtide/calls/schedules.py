"""Following a service's latest weights: from the bus, and from the cache where an event was missed."""

from collections.abc import Callable
from contextlib import suppress

from lowtide.errors import Unavailable
from lowtide.messages.traffic import FULL_PRECISION, SchedulePublished, Weights, schedule_key
from lowtide.service.links import Links
from lowtide.service.loops import Loop

CACHE_SECONDS = 5


class ScheduleFollower:
    def __init__(self, service: str, links: Links, on_change: Callable[[Weights], None]) -> None:
        self._service = service
        self._links = links
        self._on_change = on_change
        self._latest: Weights | None = None
        self.loop = Loop("read-cached-schedule", self.read_cache, CACHE_SECONDS)

    @property
    def precisions(self) -> set[int]:
        return set(self._latest.by_precision) if self._latest else {FULL_PRECISION}

    async def start(self, queue: str) -> None:
        await self._links.bus.subscribe(queue, [SchedulePublished], self._on_published, broadcast=True)
        with suppress(Unavailable):
            await self.read_cache()

    async def read_cache(self) -> None:
        if weights := await self._links.cache.get(schedule_key(self._service), Weights):
            self._adopt(weights)

    async def _on_published(self, event: SchedulePublished) -> None:
        if event.service == self._service:
            self._adopt(event.weights)

    def _adopt(self, weights: Weights) -> None:
        if not self._latest or weights.made_at > self._latest.made_at:
            self._latest = weights
            self._on_change(weights)
