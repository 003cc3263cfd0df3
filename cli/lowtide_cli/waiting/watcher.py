"""Reads a zone's carbon and prices in a background thread, so that a source that hangs cannot delay the wait."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from lowtide.carbon import zone_key
from lowtide.clock import utc_now
from lowtide.errors import Refusal, Unavailable, one_line
from lowtide_cli.waiting.choice import WaitTerms
from lowtide_cli.waiting.holding import Reading
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.carbon.synthetic import synthetic_grid
from lowtide_decision_engine.prices.curve import PriceCurve
from lowtide_decision_engine.settings import EngineSettings

if TYPE_CHECKING:
    from lowtide_cli.waiting.from_engine import FromEngine
    from lowtide_decision_engine.prices.files import PriceFiles

LONGEST_PERIOD_SECONDS = 60


class CarbonWatcher:
    def __init__(self, settings: EngineSettings, terms: WaitTerms) -> None:
        if settings.carbon_from and not settings.carbon:
            message, suggestion = "has no carbon file to shift", "Give --carbon or LOWTIDE_CARBON too"
            raise Refusal.of("required", "LOWTIDE_CARBON_FROM", message, suggestion)
        self._settings = settings
        self._terms = terms
        self._readings: SimpleQueue[Reading] = SimpleQueue()
        self._engine: FromEngine | None = None
        self._price_files: PriceFiles | None = None
        self.period_seconds = min(settings.slot_seconds, LONGEST_PERIOD_SECONDS)
        threading.Thread(target=lambda: asyncio.run(self._watch()), name="watcher", daemon=True).start()

    def next_reading(self, timeout_seconds: float) -> Reading | None:
        try:
            return self._readings.get(timeout=timeout_seconds)
        except Empty:
            return None

    def prices(self) -> PriceCurve | None:
        """Of electricity as last read, from its own files or else the engine's. None if neither has the zone."""
        own = self._price_files and self._price_files.curves.get(zone_key(self._terms.zone))
        return own or (self._engine.prices if self._engine else None)

    async def _watch(self) -> None:
        look = None
        async with AsyncExitStack() as stack:
            while True:
                try:
                    look = look or await self._open(stack)
                    await self._read_price_files()
                    self._readings.put(await look())
                except (Refusal, Unavailable) as error:
                    self._readings.put(error)
                except Exception as error:  # not even a bug of ours may break a pipeline
                    self._readings.put(Unavailable(one_line(f"{type(error).__name__}: {error}")))
                await asyncio.sleep(self.period_seconds)

    async def _read_price_files(self) -> None:
        if self._price_files:
            await self._price_files.reload()
        elif self._settings.prices:
            from lowtide_decision_engine.prices.files import PriceFiles

            self._price_files = PriceFiles(self._settings, utc_now().date(), lambda _: None)

    async def _open(self, stack: AsyncExitStack) -> Callable[[], Awaitable[Curve]]:
        """Open the source that the settings choose. Only that one is imported, for a quick start."""
        settings, zone = self._settings, self._terms.zone
        if settings.engine_url and not settings.carbon:
            from lowtide_cli.waiting.from_engine import FromEngine, engine_client

            client = await stack.enter_async_context(engine_client(settings.engine_url, settings))
            self._engine = FromEngine(client, settings, self._terms)
            return self._engine.look
        if synthetic := synthetic_grid().get(zone_key(zone)):
            return lambda: asyncio.sleep(0, synthetic)
        if settings.carbon:
            from lowtide_cli.waiting.from_files import FromFiles

            return FromFiles(settings, zone).look
        from lowtide_cli.waiting.from_services import FromServices
        from lowtide_decision_engine.carbon.providers.connect import open_providers

        return FromServices(await stack.enter_async_context(open_providers(settings)), settings, zone).look
