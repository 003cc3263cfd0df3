"""Stored schedules go out to routers and consumers: on the bus, and through the cache for those that start later."""

from lowtide.messages.traffic import SchedulePublished, Weights, schedule_key
from lowtide.service.links import Links
from lowtide.service.loops import Loop

IDLE_SECONDS = 60
KEPT_SECONDS = 7 * 86400
"""Even expired weights tell a consumer which flavours' queues to work."""


class Announcer:
    """Holds each service's newest weights until they are taken. An outage of the bus or the cache spares the other."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._unpublished: dict[str, Weights] = {}
        self._uncached: dict[str, Weights] = {}
        self.loops = (
            Loop("publish-schedules", self._publish, IDLE_SECONDS),
            Loop("cache-schedules", self._cache, IDLE_SECONDS),
        )

    def note(self, name: str, weights: Weights) -> None:
        self._unpublished[name] = self._uncached[name] = weights
        for loop in self.loops:
            loop.nudge()

    async def _publish(self) -> None:
        for name, weights in list(self._unpublished.items()):
            await self._links.bus.publish(SchedulePublished(service=name, weights=weights))
            if self._unpublished[name] is weights:
                del self._unpublished[name]

    async def _cache(self) -> None:
        for name, weights in list(self._uncached.items()):
            cached = await self._links.cache.get(schedule_key(name), Weights)
            if not cached or cached.made_at < weights.made_at:  # another engine may have been quicker
                await self._links.cache.put(schedule_key(name), weights, KEPT_SECONDS)
            if self._uncached[name] is weights:
                del self._uncached[name]
