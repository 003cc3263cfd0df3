"""Keeps other services' view of the grid fresh: by answering them, by events, and through the cache."""

import asyncio
from collections.abc import Iterable
from datetime import datetime, timedelta

import structlog

from lowtide.carbon import Series, forecast_key
from lowtide.errors import Refusal
from lowtide.messages.carbon import CarbonRead, ForecastChanged, ReadCarbon
from lowtide.service.links import Links
from lowtide.service.loops import Loop
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.carbon.sources import Sources
from lowtide_decision_engine.metrics import Metrics

log = structlog.get_logger()

DAY = timedelta(days=1)
WATCH_SECONDS = 1.0
SHARE_SECONDS = 30.0
MOST_VALUES_READ = 20_000
MOST_VALUES_CACHED = 10_000


class Forecasts:
    def __init__(self, sources: Sources, horizon: timedelta, links: Links, metrics: Metrics) -> None:
        self._sources = sources
        self._horizon = horizon
        self._links = links
        self._metrics = metrics
        self._planned_zones: set[str] = set()
        self._unannounced: set[str] = set()
        self._sharing = Loop("share-forecasts", self._share, SHARE_SECONDS)
        self.loops = (self._sharing, Loop("watch-carbon-file", self._watch_file, WATCH_SECONDS))

    def for_planning(self, zones: Iterable[str]) -> dict[str, Curve]:
        """These zones are cached from now on, in the background, so that a plan never waits for the cache."""
        curves = self._sources.curves(zones)
        for zone in curves.keys() - self._planned_zones:
            self._planned_zones.add(zone)
            self._measure(zone)
            self._sharing.nudge()
        return curves

    async def read(self, request: ReadCarbon) -> CarbonRead:
        now = self._links.clock()
        series = (
            self._sources.curve(span.zone).series(
                span.zone, span.start, span.end, now=now, most_values=MOST_VALUES_READ
            )
            for span in request.spans
        )
        return CarbonRead(series=await asyncio.to_thread(tuple, series))

    def _measure(self, zone: str) -> None:
        clock, curve = self._links.clock, self._sources.curve
        self._metrics.intensity.labels(zone).set_function(lambda: curve(zone).mean(clock(), timedelta()))
        self._metrics.unknown_carbon.labels(zone).set_function(lambda: curve(zone).unknown_share(now := clock(), now))

    async def _share(self) -> None:
        ttl_seconds = max(self._horizon, DAY).total_seconds()
        for zone in sorted(self._planned_zones):
            await self._links.cache.put(forecast_key(zone), self._latest(zone, self._links.clock()), ttl_seconds)

    def _latest(self, zone: str, now: datetime) -> Series:
        """History is cut short before any detail of the forecast is given up."""
        curve = self._sources.curve(zone)
        back = min(DAY, max(self._horizon, curve.step * (MOST_VALUES_CACHED // 2)))
        end = now + self._horizon + timedelta(seconds=SHARE_SECONDS)
        return curve.series(zone, now - back, end, now=now, most_values=MOST_VALUES_CACHED)

    async def _watch_file(self) -> None:
        if not (file := self._sources.file):
            return
        try:
            changed = await asyncio.to_thread(file.reload)
        except Refusal as refusal:
            changed = []
            self._metrics.carbon_reloads.labels("refused").inc()
            log.warning("carbon file turned bad; keeping the last good one", reason=str(refusal))
        if changed:
            self._metrics.carbon_reloads.labels("loaded").inc()
            log.info("carbon file changed", zones=changed)
            self._unannounced.update(changed)
            self._sharing.nudge()
        if self._unannounced:
            event = ForecastChanged(zones=tuple(sorted(self._unannounced)), at=self._links.clock())
            await self._links.bus.publish(event)
            self._unannounced.clear()
