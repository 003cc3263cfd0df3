"""What a process hands to each service that runs in it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from lowtide.bus import Bus
from lowtide.bus.connect import open_bus
from lowtide.cache import Cache
from lowtide.cache.connect import open_cache
from lowtide.clock import Clock, utc_now
from lowtide.settings import Settings


@dataclass(frozen=True)
class Links:
    bus: Bus
    cache: Cache
    clock: Clock = utc_now


@asynccontextmanager
async def open_links(settings: Settings, process: str) -> AsyncIterator[Links]:
    """Real servers where a URL is set, and their twins within the process where not."""
    amqp_url, redis_url = (url and url.get_secret_value() for url in (settings.amqp_url, settings.redis_url))
    async with open_bus(amqp_url or None, process) as bus, open_cache(redis_url or None) as cache:
        yield Links(bus, cache)
