"""Counts from Prometheus. Raw samples are read, since `increase()` extrapolates and misses a series' first."""

import json
import re
from datetime import timedelta

import httpx
from pydantic import ValidationError

from lowtide.clock import Clock
from lowtide.errors import Unavailable
from lowtide.values import Value
from lowtide_decision_engine.routed.charging import Charger
from lowtide_decision_engine.routed.records import Records
from lowtide_decision_engine.store import traffic
from lowtide_decision_engine.traffic.counts import Samples

QUERY_SECONDS = 10
OVERLAP = timedelta(minutes=2)
"""Samples reach Prometheus late. Those that are read twice are still charged once."""
FURTHEST_BACK = timedelta(days=7)
FLAVOUR = "precision-([1-9][0-9]?|100)"


class _Series(Value):
    metric: dict[str, str]
    values: tuple[tuple[float, float], ...]


class _Matrix(Value):
    result: tuple[_Series, ...]


class _Answer(Value):
    data: _Matrix


class PrometheusCounts:
    def __init__(self, http: httpx.AsyncClient, records: Records, charger: Charger, clock: Clock) -> None:
        self._http = http
        self._records = records
        self._charger = charger
        self._clock = clock

    async def charge_all(self) -> None:
        """The first failure is raised only once every service has had its turn."""
        failures = []
        for name in await self._records.names():
            try:
                await self._charge(name)
            except Exception as error:
                failures.append(error)
        if failures:
            raise failures[0]

    async def _charge(self, name: str) -> None:
        async with self._records.reading() as connection:
            heard_at = await traffic.last_heard(connection, name)
        gap = abs(self._clock() - heard_at) if heard_at else timedelta()
        if series := await read_series(self._http, name, min(gap + OVERLAP, FURTHEST_BACK)):
            await self._charger.charge(name, series)


async def read_series(http: httpx.AsyncClient, name: str, back: timedelta) -> dict[str, Samples]:
    """Each series by its labels, since each starts again by itself."""
    labels = f'routed_service="{name}",flavour=~"{FLAVOUR}"'
    query = f"router_http_requests_total{{{labels}}}[{back.total_seconds():.0f}s]"
    try:
        response = await http.get("api/v1/query", params={"query": query})
        answer = _Answer.model_validate_json(response.raise_for_status().content)
    except httpx.HTTPStatusError as error:
        raise Unavailable(f"Prometheus answered {error.response.status_code}: {error.response.text[:200]}") from None
    except httpx.HTTPError as error:
        raise Unavailable(f"Prometheus did not answer: {error!r}") from None
    except ValidationError:
        raise Unavailable("LOWTIDE_PROMETHEUS_URL did not answer with counts, as Prometheus would") from None
    return {
        f"series:{json.dumps(series.metric, sort_keys=True)}": Samples(
            int(flavour[1]), [(at, int(total)) for at, total in series.values if total >= 0]
        )
        for series in answer.data.result
        if (flavour := re.fullmatch(FLAVOUR, series.metric.get("flavour", "")))
    }
