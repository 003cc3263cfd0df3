"""A zone's curve and prices from a decision engine's `GET /forecast/ZONE`."""

import asyncio
from datetime import timedelta
from urllib.parse import quote

import httpx
import numpy as np
from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from lowtide.carbon import Kind
from lowtide.client.service import client_options
from lowtide.clock import utc_now
from lowtide.errors import Refusal, Unavailable
from lowtide.prices import PriceSeries
from lowtide.service.token import find_token
from lowtide.values import Amount
from lowtide_cli.waiting.choice import WaitTerms
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.prices.curve import PriceCurve
from lowtide_decision_engine.settings import EngineSettings

MOST_HOURS = 24 * 366


class _Point(BaseModel):
    time: AwareDatetime
    value: Amount


class _Forecast(BaseModel):
    """The part that is needed. The engine's own model would load the solver."""

    source: str
    age_seconds: float
    kind: Kind = Kind()
    synthetic: bool
    fallback: str | None
    warnings: tuple[str, ...]
    step_seconds: float = Field(gt=0)
    filled: tuple[tuple[int, int], ...] = ()
    zones: dict[str, tuple[_Point, ...]]
    prices: PriceSeries | None = None


def engine_client(url: str, settings: EngineSettings) -> httpx.AsyncClient:
    """With no time-out, since httpx limits each read, which a trickling answer never trips."""
    return httpx.AsyncClient(**client_options(url, "LOWTIDE_ENGINE_URL", find_token(settings)), timeout=None)


class FromEngine:
    def __init__(self, client: httpx.AsyncClient, settings: EngineSettings, terms: WaitTerms) -> None:
        self._client = client
        self._settings = settings
        self._terms = terms
        self.prices: PriceCurve | None = None
        """Of electricity, from the last look."""

    async def look(self) -> Curve:
        forecast = await self._fetch()
        self.prices = PriceCurve.of(forecast.prices) if forecast.prices else None
        points = forecast.zones[self._terms.zone]
        values = np.array([point.value for point in points])
        fill = float(values.max())
        if forecast.fallback == "unknown":  # the present then shows what the engine fills unknown time with
            values[values == values[0]] = np.nan
        is_stale = (
            forecast.fallback == "own-forecast"
            and not forecast.source.startswith("file:")
            and forecast.age_seconds > self._settings.carbon_stale_seconds
        )
        return Curve(
            forecast.source,
            points[0].time,
            timedelta(seconds=forecast.step_seconds),
            values,
            synthetic=forecast.synthetic,
            kind=forecast.kind,
            replaced=np.array([at for run in forecast.filled for at in range(len(points))[slice(*run)]], np.intp),
            least_fill=fill,
            fallback="own-forecast" if is_stale else None,
            caveat=f"the engine falls back to {forecast.fallback}" if forecast.fallback else "",
            warnings=forecast.warnings,
        )

    async def _fetch(self) -> _Forecast:
        terms = self._terms
        ahead = min(terms.deadline - utc_now(), terms.horizon + terms.runtime) + terms.slot
        hours = min(max(ahead, terms.slot) / timedelta(hours=1), MOST_HOURS)
        try:
            async with asyncio.timeout(self._settings.carbon_timeout_seconds):
                response = await self._client.get(f"/forecast/{quote(terms.zone, safe='')}", params={"hours": hours})
        except (httpx.HTTPError, TimeoutError) as error:
            cause = str(error) or "timed out"
            raise Unavailable(f"no decision engine answers at LOWTIDE_ENGINE_URL: {cause}") from None
        if response.is_success:
            try:
                return _Forecast.model_validate_json(response.content)
            except ValidationError:
                raise Unavailable("what answers at LOWTIDE_ENGINE_URL gives no forecast") from None
        # Another server's 404 says nothing about the zone, and only the engine's quotes it.
        if response.status_code == httpx.codes.NOT_FOUND and repr(terms.zone) in response.text:
            problem, _, suggestion = response.json()["detail"].removesuffix(".").partition(". ")
            raise Refusal.of("carbon-source", "--zone", problem, suggestion)
        setting = "LOWTIDE_TOKEN" if response.status_code in (401, 403) else "LOWTIDE_ENGINE_URL"
        raise Unavailable(f"the decision engine answered {response.status_code}; check {setting}")
