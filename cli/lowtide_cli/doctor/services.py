"""Checks that ask the hub and the decision engine."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import quote

import httpx

from lowtide.client import Client
from lowtide.client.drivers import Blocking
from lowtide.client.service import ENGINE, Json
from lowtide.errors import Forbidden, NotFound, Refusal, Unavailable
from lowtide.service.token import find_token
from lowtide.settings import Settings
from lowtide_cli.doctor.findings import Finding
from lowtide_cli.doctor.judging import SOURCE_MEND, judge_carbon, judge_clusters, judge_meters
from lowtide_cli.installed import has_servers
from lowtide_cli.serving.services import SERVICES

ANSWER_SECONDS = 6.0
FORECAST_SECONDS = 2.0
"""It is asked after the hub, and both must fit in the limit of a check."""
MOST_ZONES_AT_ONCE = 32
_ENGINE = "decision engine"
_ENGINE_MEND = "Run `lowtide serve decision-engine` with the hub's LOWTIDE_AMQP_URL"
_TOKEN_MEND = "Set LOWTIDE_TOKEN to what `lowtide token` prints on the server's machine"
_NO_HUB = (Unavailable, Forbidden, NotFound, PermissionError, Refusal, ValueError)
"""The hub's own check reports these, so the checks that need the hub only say that they were skipped."""


def check_hub(settings: Settings) -> list[Finding]:
    hub = _hub(settings)
    ready, answers = _readiness("hub", hub, "Start one with `lowtide up`, or set LOWTIDE_URL to a hub's address")
    if not answers:
        return [ready]
    try:
        caller = hub.whoami()
    except Forbidden as error:
        return [ready, Finding("token", "failed", str(error), "Run `lowtide login` again")]
    except PermissionError:
        if hub.login:
            return [ready, Finding("token", "failed", "the login has ended", "Run `lowtide login`")]
        detail = "the hub refuses it" if find_token(settings) else f"none is set, or kept in {settings.data_dir}"
        return [ready, Finding("token", "failed", detail, _TOKEN_MEND)]
    except Unavailable as error:
        return [ready, Finding("token", "failed", f"could not be tried: {error}", "See the hub's log")]
    if user := caller.user:
        return [ready, Finding("token", "ok", f"{user}'s, as {caller.team}")]
    return [ready, Finding("token", "ok", "the admin's" if caller.is_admin else f"the team {caller.team}'s")]


def check_engine(settings: Settings) -> list[Finding]:
    if not settings.engine_url:
        return []
    return [_readiness(_ENGINE, _engine(settings), f"{_ENGINE_MEND}, or mend LOWTIDE_ENGINE_URL")[0]]


def check_engine_through_hub(settings: Settings) -> list[Finding]:
    """An engine that is ready is still of no use to a hub on another bus."""
    try:
        (hub := _hub(settings)).whoami()
    except _NO_HUB:
        return [] if settings.engine_url else [Finding(_ENGINE, "skipped", "needs the hub, or LOWTIDE_ENGINE_URL")]
    try:
        hub.get("traffic", minutes=1)  # only the engine can answer it, and it needs no cluster
    except Forbidden:
        return [Finding(_ENGINE, "skipped", "only the admin's token can ask for it through the hub")]
    except Unavailable:
        return [Finding(_ENGINE, "failed", "the hub gets no answer from it", _ENGINE_MEND)]
    return [Finding(_ENGINE, "ok", "answers the hub")]


def check_clusters(settings: Settings) -> list[Finding]:
    try:
        records = _hub(settings).clusters()
    except _NO_HUB:
        return [Finding("clusters", "skipped", "needs the hub")]
    return list(judge_clusters(records))


def check_meters(settings: Settings) -> list[Finding]:
    """Only the admin's token can ask for them."""
    try:
        records = _hub(settings).meters()
    except (*_NO_HUB, Forbidden):
        return []
    return [finding for each in records for finding in judge_meters(each)]


def check_restore(settings: Settings) -> list[Finding]:
    try:
        record = _hub(settings).last_restore()
    except _NO_HUB:
        return []
    if not record.needs_review:
        return []
    detail = f"the database was restored. Jobs and ensembles held: {len(record.held)}"
    detail += f". Tokens that work again: {len(record.tokens)}" if record.tokens else ""
    mend = "As the admin, see `lowtide held list`, and end with `lowtide held confirm --all` or `cancel --all`"
    return [Finding("restore", "failed", detail, mend)]


def check_carbon(settings: Settings) -> list[Finding]:
    """The engine's own answer is the fuller one. With no hub, the zones are those of LOWTIDE_CARBON_SOURCES."""
    try:
        lanes = _hub(settings).get("fleet", minutes=1)["clusters"]
    except _NO_HUB:
        asked = _ask_engine(settings, _configured_zones())
        skipped = Finding("carbon", "skipped", "needs the hub, or an engine and the zones of LOWTIDE_CARBON_SOURCES")
        return list(asked.values()) or [skipped]
    zones = {each["zone"]: each["carbon"] for each in lanes if (each["carbon"] or {}).get("source") != "fixed"}
    asked = _ask_engine(settings, [zone for zone, carbon in zones.items() if carbon])
    found = [asked.get(zone) or judge_carbon(zone, zones[zone]) for zone in sorted(zones)]
    return found or [Finding("carbon", "skipped", "no cluster follows a zone")]


def _configured_zones() -> list[str]:
    if not has_servers():
        return []
    with suppress(Refusal):
        return sorted(SERVICES["decision-engine"].settings_type.load().model_dump()["carbon_sources"])
    return []


def _ask_engine(settings: Settings, zones: list[str]) -> dict[str, Finding]:
    """Only the zones that it gives a verdict on. It gives none to a team's token."""

    def ask(zone: str) -> Finding | None:
        with suppress(httpx.RequestError, Refusal):
            response = _engine(settings, FORECAST_SECONDS).fetch(f"/forecast/{quote(zone, safe='')}?hours=0.02")
            if response.is_success:
                return judge_carbon(zone, response.json())
            if response.status_code == httpx.codes.NOT_FOUND and (problem := _problem_in(response)):
                return Finding(f"carbon {zone}", "failed", problem, SOURCE_MEND)
        return None

    if not settings.engine_url:
        return {}
    with ThreadPoolExecutor(MOST_ZONES_AT_ONCE) as threads:
        return {zone: found for zone, found in zip(zones, threads.map(ask, zones), strict=True) if found}


def _readiness(check: str, service: Blocking, mend: str) -> tuple[Finding, bool]:
    """Also whether it is one of our services that answers."""
    try:
        response = service.fetch("/readyz")
    except httpx.RequestError as error:
        return Finding(check, "failed", f"nothing answers at {service.url} ({error})", mend), False
    if response.status_code == httpx.codes.SERVICE_UNAVAILABLE and (problem := _problem_in(response)):
        mend = f"Start or mend the server that it names, or mend that server's URL in the settings of the {check}"
        return Finding(check, "failed", f"{service.url} is not ready: {problem}", mend), True
    checks = _object_in(response).get("checks", ())
    if check != (_ENGINE if "solver" in checks else "hub" if "database" in checks else None):
        detail = f"{service.url} answered {response.status_code}, and not as a {check} would"
        return Finding(check, "failed", detail, mend), False
    return Finding(check, "ok", f"ready at {service.url}"), True


def _object_in(response: httpx.Response) -> Json:
    with suppress(ValueError):
        if isinstance(document := response.json(), dict):
            return document
    return {}


def _problem_in(response: httpx.Response) -> str:
    return str(_object_in(response).get("detail", ""))


def _hub(settings: Settings) -> Client:
    _token(settings)  # to name a token's file that cannot be read
    return Client(timeout=ANSWER_SECONDS)


def _engine(settings: Settings, answer_seconds: float = ANSWER_SECONDS) -> Blocking:
    return Blocking(ENGINE, settings.engine_url or "", _token(settings), timeout=answer_seconds)


def _token(settings: Settings) -> str | None:
    try:
        return find_token(settings)
    except (OSError, UnicodeError):
        raise Refusal.of("valid-value", str(settings.data_dir / "token"), "cannot be read", _TOKEN_MEND) from None
