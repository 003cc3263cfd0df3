"""WattTime's marginal emissions, in version 3 of its API."""

import asyncio
import re
from base64 import b64encode
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import httpx
from pydantic import Field, SecretStr

from lowtide.carbon import Kind
from lowtide.figures import stamp
from lowtide.values import HeaderText, Instant, Value
from lowtide_decision_engine.carbon.providers import Fetched, ProviderFailure
from lowtide_decision_engine.carbon.providers.client import HttpAnswer, ServiceClient, quoted
from lowtide_decision_engine.carbon.providers.gathering import Fetcher, Mismatch, Route, spans
from lowtide_decision_engine.carbon.providers.readings import Excerpt, Figure, Point
from lowtide_decision_engine.settings import EngineSettings

SIGNAL = "co2_moer"
STEP = timedelta(minutes=5)
LONGEST_RANGE = timedelta(days=30)
TOKEN_LIFE = timedelta(minutes=25)
"""The service grants 30."""
_G_PER_KWH = {"lbs_co2_per_mwh": 0.45359237, "kg_co2_per_mwh": 1.0, "g_co2_per_kwh": 1.0}
_DENIED = (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
_REGION = re.compile(r"[A-Za-z0-9_-]+")
_CHECK_LOGIN = "check LOWTIDE_WATTTIME_USERNAME and LOWTIDE_WATTTIME_PASSWORD"


class _Login(Value):
    token: HeaderText


class _Row(Value):
    point_time: Instant
    value: Figure = None


class _Warning(Value):
    message: str = ""


class _Meta(Value):
    region: str
    units: str
    signal_type: str = SIGNAL
    data_point_period_seconds: float = Field(STEP.total_seconds(), gt=0, le=86400)
    generated_at: Instant | None = None
    warnings: list[_Warning] | None = None


class _Body(Value):
    data: list[_Row] | None
    meta: _Meta


@dataclass
class _Visit:
    """One fetch, whose requests share a single new login."""

    region: str
    now: datetime
    may_log_in_again: bool = True


class WattTime:
    name = "watttime"
    kind = Kind(signal="marginal", scope="direct")

    def __init__(self, client: httpx.AsyncClient, settings: EngineSettings) -> None:
        url = settings.watttime_url.removesuffix("/v3")  # the login is not under it
        self._api = ServiceClient(client, "WattTime", url, "LOWTIDE_WATTTIME_URL", settings.carbon_timeout_seconds)
        self._fetcher = Fetcher(self._api.title, self.kind)
        self._username = settings.watttime_username
        self._password = settings.watttime_password or SecretStr("")
        self._session: tuple[SecretStr, datetime] | None = None
        self._logging_in = asyncio.Lock()

    def why_not(self, location: str) -> str | None:
        if not (self._username and self._password):
            return "WattTime needs an account; set LOWTIDE_WATTTIME_USERNAME and LOWTIDE_WATTTIME_PASSWORD"
        if not _REGION.fullmatch(location):
            return f"{location!r} is not a WattTime region; use its name, such as CAISO_NORTH"
        return None

    async def fetch(self, location: str, now: datetime, since: datetime) -> Fetched:
        if reason := self.why_not(location):
            raise ProviderFailure(reason, cause="zone" if self._username and self._password else "auth")
        visit = _Visit(location.upper(), now)
        await self._token(now)  # a login that fails ends the fetch, and is not tried again for the history
        ask = partial(self._ask, visit)
        forecast = [
            Route("72-hour forecast", [partial(ask, "forecast", horizon_hours="72")]),
            Route("forecast", [partial(ask, "forecast", horizon_hours="24")]),
        ]
        pieces = spans(since - STEP, now, LONGEST_RANGE)
        behind = [partial(ask, "historical", start=stamp(start), end=stamp(end)) for start, end in pieces]
        return await self._fetcher.gather(
            visit.region, now, since, forecast=forecast, history=[Route("history", behind)]
        )

    async def _ask(self, visit: _Visit, endpoint: str, **params: str) -> Excerpt:
        params |= {"region": visit.region, "signal_type": SIGNAL}
        token = await self._token(visit.now)
        answer = await self._get(endpoint, params, token)
        if answer.status in _DENIED and not _is_outside_plan(answer) and visit.may_log_in_again:
            visit.may_log_in_again = False
            answer = await self._get(endpoint, params, await self._token(visit.now, refused=token))
        self._raise_if_refused(answer, visit.region)
        return self._part(self._api.read(_Body, answer), visit.region, is_actual=endpoint == "historical")

    async def _get(self, endpoint: str, params: dict[str, str], token: SecretStr) -> HttpAnswer:
        secrets = [token.get_secret_value(), self._password.get_secret_value()]
        return await self._api.get(f"/v3/{endpoint}", params, {"Authorization": f"Bearer {secrets[0]}"}, secrets)

    async def _token(self, now: datetime, refused: SecretStr | None = None) -> SecretStr:
        """Logins have a low limit of their own, so all regions share one."""
        async with self._logging_in:
            if not self._session or self._session[0] is refused or now >= self._session[1]:
                self._session = await self._log_in(), now + TOKEN_LIFE
            return self._session[0]

    async def _log_in(self) -> SecretStr:
        password = self._password.get_secret_value()
        basic = b64encode(f"{self._username}:{password}".encode(errors="surrogateescape")).decode()
        answer = await self._api.get("/login", headers={"Authorization": f"Basic {basic}"}, secrets=[basic, password])
        if answer.status in _DENIED:
            raise self._api.failure("auth", f"refused the login ({answer}); {_CHECK_LOGIN}")
        return SecretStr(self._api.read(_Login, answer).token)

    def _raise_if_refused(self, answer: HttpAnswer, region: str) -> None:
        if _is_outside_plan(answer):
            what = f"leaves this out of the account's plan for {region}; widen it, as a free one has only CAISO_NORTH"
            raise self._api.failure("plan", what)
        if answer.status == httpx.codes.FORBIDDEN and not answer.complaint:
            raise self._api.failure("server", f"is blocked by a gateway ({answer}); wait, or check your proxy")
        if answer.status in _DENIED:
            raise self._api.failure("auth", f"refused a new token ({answer}); {_CHECK_LOGIN}")
        if httpx.codes.is_client_error(answer.status) and "region" in answer.complaint.lower():
            raise self._api.failure("zone", f"does not know {region} ({answer}); use its name, such as CAISO_NORTH")

    def _part(self, body: _Body, region: str, *, is_actual: bool) -> Excerpt:
        meta = body.meta
        if meta.region.upper() != region:
            raise Mismatch(f"WattTime answered for {quoted(meta.region)}, not {region}; check the name", cause="zone")
        if meta.signal_type != SIGNAL or not (factor := _G_PER_KWH.get(meta.units.lower())):
            what = f"{quoted(meta.signal_type)} in {quoted(meta.units)}"
            raise Mismatch(f"WattTime gave {what}, which Lowtide cannot convert; use another source", cause="shape")
        if not body.data:
            raise self._api.failure("empty", f"answered with no values for {region}; wait for it to recover")
        step = timedelta(seconds=meta.data_point_period_seconds)
        return Excerpt(
            [Point(row.point_time, step, row.value and row.value * factor, is_actual) for row in body.data],
            issued_at=meta.generated_at,
            notes=[f"WattTime warns: {quoted(warning.message)}" for warning in (meta.warnings or [])[:3]],
        )


def _is_outside_plan(answer: HttpAnswer) -> bool:
    complaint = answer.complaint.lower()
    return httpx.codes.is_client_error(answer.status) and any(
        words in complaint for words in ("invalid scope", "invalid_scope", "sufficient access", "horizon")
    )
