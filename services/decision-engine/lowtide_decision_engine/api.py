"""The decision engine's routes."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Request

from lowtide.carbon import UNKNOWN_INTENSITY
from lowtide.clock import Clock
from lowtide.errors import NotFound, suggest_one_of
from lowtide.service.http import documented_body, read_bytes
from lowtide.values import Instant, Value
from lowtide_decision_engine.carbon.sources import Sources
from lowtide_decision_engine.planner.plan import Plan
from lowtide_decision_engine.planner.problem import Problem
from lowtide_decision_engine.planning import Planning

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
    synthetic: bool
    note: str
    step_seconds: float
    points: tuple[Point, ...]
    """In g/kWh, from the step that holds now."""


def plan_routes(planning: Planning, max_bytes: int) -> APIRouter:
    router = APIRouter(tags=["planning"])

    @router.post("/plan", openapi_extra=documented_body(Problem))
    async def plan(
        request: Request, time_limit: Annotated[float | None, Query(gt=0, allow_inf_nan=False)] = None
    ) -> Plan:
        """Solve one placement problem. `time_limit` is in seconds, and at most `LOWTIDE_PLAN_SECONDS`."""
        body = await read_bytes(request, max_bytes=max_bytes, mend="Split it, or raise LOWTIDE_MAX_PROBLEM_BYTES")
        return await planning.solve_problem(body, time_limit)

    return router


def forecast_routes(sources: Sources, clock: Clock) -> APIRouter:
    router = APIRouter(tags=["carbon"])

    @router.get("/forecast/{zone}")
    def forecast(zone: str, hours: Annotated[float | None, Query(gt=0, le=24 * 366)] = None) -> Forecast:
        """The forecast that plans use: by default a day of it, or 1,440 steps if that is less."""
        if not (curve := sources.zones.get(zone.upper())):
            raise NotFound(
                f"No source covers {zone!r}, so plans take it as {UNKNOWN_INTENSITY:g} g/kWh. "
                f"{suggest_one_of(zone, sources.zones)}. Other zones need a column in the LOWTIDE_CARBON file."
            )
        now = clock()
        length = timedelta(hours=hours) if hours else min(timedelta(days=1), curve.step * DEFAULT_POINTS)
        series = curve.series(zone.upper(), now, now + length, now=now, most_values=MOST_POINTS)
        step = timedelta(seconds=series.step_seconds)
        return Forecast(
            zone=series.zone,
            source=series.source,
            age_seconds=max(0, round((now - (curve.updated_at or now)).total_seconds(), 1)),
            synthetic=series.synthetic,
            note=series.note,
            step_seconds=series.step_seconds,
            points=tuple(Point(time=series.start + at * step, value=value) for at, value in enumerate(series.values)),
        )

    return router
