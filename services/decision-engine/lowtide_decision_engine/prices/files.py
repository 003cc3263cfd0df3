"""The files of `LOWTIDE_PRICES`. What they hold of the future is all that is known of it."""

import asyncio
import hashlib
import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import structlog

from lowtide.carbon import zone_key
from lowtide.errors import Refusal
from lowtide.files.carbon import ZoneHistory, read_prices
from lowtide.files.carbon.currencies import check_one_currency
from lowtide.messages.carbon import Span
from lowtide.messages.prices import MeanPrice, PricesRead, ReadPrices
from lowtide.prices import PriceSeries
from lowtide.service.loops import Loop, looping
from lowtide_decision_engine.carbon.files import WATCH_SECONDS, merged_by_zone, version_of
from lowtide_decision_engine.carbon.table_options import table_options
from lowtide_decision_engine.prices.curve import PriceCurve
from lowtide_decision_engine.settings import EngineSettings

log = structlog.get_logger()


class PriceFiles:
    """Each zone's prices from the last good contents of the files, with the date `carbon_from` moved to today."""

    def __init__(self, settings: EngineSettings, today: date, on_change: Callable[[str], None]) -> None:
        self._settings = settings
        self._on_change = on_change
        self._shift = today - settings.carbon_from if settings.carbon_from else timedelta()
        self._versions = {path: version_of(path) for path in settings.prices}
        self._files = {path: self._read(path) for path in settings.prices}
        self._histories = self._merged()
        self.curves = {zone: PriceCurve(x.start, x.step, x.values) for zone, x in self._histories.items()}
        """By `zone_key`. A zone keeps its object until its prices change."""

    async def read(self, request: ReadPrices) -> PricesRead:
        return PricesRead(prices=tuple(map(self._mean, request.spans)), digests=tuple(map(self._digests, request.days)))

    def series(self, zone: str, start: datetime, end: datetime) -> PriceSeries | None:
        """None if the zone is in no file."""
        return curve.series(start, end) if (curve := self.curves.get(zone_key(zone))) else None

    async def reload(self) -> None:
        """Read the files that have changed. A bad one keeps its last good contents, and holds up no other."""
        before, self._versions = self._versions, {path: version_of(path) for path in self._settings.prices}
        if before == self._versions:
            return
        for path in (path for path, version in self._versions.items() if version != before[path]):
            try:
                self._files[path] = await asyncio.to_thread(self._read, path)
            except Refusal as refusal:
                log.warning("a price file has turned bad, so its last good contents are in use", reason=str(refusal))
        try:
            histories = await asyncio.to_thread(self._merged)
        except Refusal as refusal:
            log.warning("the price files do not agree, so the last good prices are in use", reason=str(refusal))
            return
        same = {zone for zone, each in histories.items() if _are_the_same(each, self._histories.get(zone))}
        changed, self._histories = sorted({*histories, *self._histories} - same), histories
        self.curves = {
            zone: self.curves[zone] if zone in same else PriceCurve(each.start, each.step, each.values)
            for zone, each in histories.items()
        }
        if changed:
            log.info("price file changed", zones=changed)
        for zone in changed:
            self._on_change(zone)

    def _mean(self, span: Span) -> MeanPrice | None:
        curve = self.curves.get(zone := zone_key(span.zone))
        if not curve or (per_mwh := curve.mean(span.start, span.end)) is None:
            return None
        first, stop = (span.start - curve.start) // curve.step, -((curve.start - span.end) // curve.step)
        is_forecast = self._histories[zone].is_forecast[max(0, first) : max(first + 1, stop)].any()
        return MeanPrice(per_mwh=per_mwh, is_actual=not is_forecast, is_shifted=bool(self._shift))

    def _digests(self, day: Span) -> tuple[str, ...]:
        """Of each hour's known values, so that rows which are added for other hours change nothing."""
        if not (history := self._histories.get(zone_key(day.zone))):
            return ("",) * 24
        edges = [max(0, (day.start + timedelta(hours=hour) - history.start) / history.step) for hour in range(25)]
        digests = []
        for begin, end in pairwise(edges):
            steps = slice(math.floor(begin), math.ceil(end))
            values = zip(history.values[steps].tolist(), history.is_forecast[steps].tolist(), strict=True)
            known = [each for each in values if not math.isnan(each[0])]
            digests.append(hashlib.blake2b(repr(known).encode(), digest_size=8).hexdigest() if known else "")
        return tuple(digests)

    def _merged(self) -> dict[str, ZoneHistory]:
        check_one_currency(each for histories in self._files.values() for each in histories)
        return merged_by_zone(self._files.values())

    def _read(self, path: Path) -> list[ZoneHistory]:
        histories = read_prices([path], table_options(self._settings)).values()
        return [replace(each, start=each.start + self._shift) for each in histories]


def _are_the_same(one: ZoneHistory, other: ZoneHistory | None) -> bool:
    if not other or (one.start, one.step) != (other.start, other.step):
        return False
    is_as_sure = np.array_equal(one.is_forecast, other.is_forecast)
    return is_as_sure and np.array_equal(one.values, other.values, equal_nan=True)


@asynccontextmanager
async def watching_prices(
    settings: EngineSettings, today: date, on_change: Callable[[str], None]
) -> AsyncIterator[PriceFiles]:
    files = await asyncio.to_thread(PriceFiles, settings, today, on_change)
    async with looping(*([Loop("watch-price-files", files.reload, WATCH_SECONDS)] if settings.prices else [])):
        yield files
