"""The route that shows a zone's forecast."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query

from lowtide.carbon import Kind, zone_key
from lowtide.clock import Clock
from lowtide.errors import NotFound
from lowtide.prices import PriceSeries
from lowtide.values import Instant, Value
from lowtide_decision_engine.carbon.curve import Fallback
from lowtide_decision_engine.carbon.forecasts import FIRST_CHECK_SECONDS
from lowtide_decision_engine.carbon.sources import Sources

DEFAULT_POINTS = 1440
MOST_POINTS = 10_000


class Point(Value):
    time: Instant
    value: float


class Forecast(Value):
    zone: str
    source: str
    age_seconds: float
    """Since the source last changed; 0 for one that is computed."""
    unit: str
    kind: Kind
    synthetic: bool
    fallback: Fallback | None
    """What stands in for the zone's first source at present."""
    note: str
    warnings: tuple[str, ...]
    step_seconds: float
    filled: tuple[tuple[int, int], ...]
    """The runs of points, each from its first to past its last, whose carbon is unknown and was filled in."""
    zones: dict[str, tuple[Point, ...]]
    """This zone alone, as the request spelled it, from the step that holds now."""
    prices: PriceSeries | None
    """Of electricity in that time, if LOWTIDE_PRICES has the zone."""


def forecast_routes(
    sources: Sources, prices_in: Callable[[str, datetime, datetime], PriceSeries | None], clock: Clock
) -> APIRouter:
    router = APIRouter(tags=["carbon"])

    @router.get("/forecast/{zone}")
    async def forecast(zone: str, hours: Annotated[float | None, Query(gt=0, le=24 * 366)] = None) -> Forecast:
        """The forecast that plans use: by default a day of it, or 1,440 steps if that is less."""
        if unserved := await sources.why_unserved(zone, FIRST_CHECK_SECONDS):
            raise NotFound(f"{unserved.problem}. {unserved.suggestion}.")
        curve, now = sources.curve(zone), clock()
        length = timedelta(hours=hours) if hours else min(timedelta(days=1), curve.step * DEFAULT_POINTS)
        series = curve.series(zone_key(zone), now, now + length, now=now, most_values=MOST_POINTS)
        step = timedelta(seconds=series.step_seconds)
        points = tuple(Point(time=series.start + at * step, value=value) for at, value in enumerate(series.values))
        return Forecast(
            **series.model_dump(include=set(Forecast.model_fields)),
            fallback=curve.fallback_at(now),
            warnings=(*curve.warnings, *curve.notes),
            zones={zone: points},
            prices=prices_in(zone, now, now + length),
        )

    return router
