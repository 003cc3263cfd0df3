"""Each zone's price of electricity: as it looked at the time, and as it turned out."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np

from lowtide.carbon import zone_key
from lowtide.files.carbon import ZoneHistory
from lowtide.messages.carbon import Span
from lowtide.messages.prices import MeanPrice
from lowtide_decision_engine.prices.curve import PriceCurve

PUBLISHED_AHEAD = timedelta(hours=10)
"""A market that gives the next day's prices by 14:00 has always given this much, whatever its time zone."""
FORECAST_FROM_DAYS = 7
SHORTEST_GAP, DAY = timedelta(minutes=30), timedelta(days=1)


class Markets:
    def __init__(self, prices: Mapping[str, ZoneHistory], horizon: timedelta, *, perfect_forecast: bool) -> None:
        self._actual = {zone_key(zone): PriceCurve(x.start, x.step, x.values) for zone, x in prices.items()}
        self._horizon = horizon
        self._perfect_forecast = perfect_forecast
        self._latest: dict[str, tuple[datetime, PriceCurve]] = {}

    def seen_at(self, now: datetime) -> Mapping[str, PriceCurve]:
        return self._actual if self._perfect_forecast else {zone: self._outlook(zone, now) for zone in self._actual}

    def settled(self, span: Span) -> MeanPrice | None:
        """For a receipt: no decision may read it."""
        curve = self._actual.get(zone_key(span.zone))
        per_mwh = curve.mean(span.start, span.end) if curve else None
        return None if per_mwh is None else MeanPrice(per_mwh=per_mwh, is_actual=True)

    def _outlook(self, zone: str, now: datetime) -> PriceCurve:
        """What was published, and then each time of day at its mean over the last days that were."""
        actual = self._actual[zone]
        made_at = now - (now - actual.start) % max(actual.step, SHORTEST_GAP)
        if zone not in self._latest or self._latest[zone][0] != made_at:
            count = max(0, -((actual.start - made_at - PUBLISHED_AHEAD) // actual.step))
            published = np.append(actual.values[:count], np.full(max(0, count - len(actual.values)), np.nan))
            steps = max(1, DAY // actual.step)
            recent = np.append(np.full(FORECAST_FROM_DAYS * steps, np.nan), published)[-FORECAST_FROM_DAYS * steps :]
            days = recent.reshape(FORECAST_FROM_DAYS, steps)
            known = np.count_nonzero(~np.isnan(days), axis=0)
            usual = np.where(known, np.nansum(days, axis=0) / np.maximum(known, 1), np.nan)
            values = np.append(published, np.resize(usual, self._horizon // actual.step + 1))
            self._latest[zone] = made_at, PriceCurve(actual.start, actual.step, values)
        return self._latest[zone][1]
