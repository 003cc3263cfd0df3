"""Loopback stand-ins for the four carbon services: made-up figures in the real shapes, with faults to switch on.

    with carbon_services() as services:        # or one alone: `with Neso() as neso`
        services.neso.intensity = lambda location, moment: 120
        services.watttime.fault = "all-zeros"
        ProviderSettings(**services.settings)  # or `services.environment`, for a subprocess

Each runs in a thread, so sync tests, async tests and subprocesses can all call it.
"""

import json
import math
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
LBS_PER_KG = 1 / 0.45359237

FAULTS = {
    "outage": "200 with {}",
    "no-body": "200 with nothing",
    "500": "a server error",
    "429": "a rate limit, with `retry_after` as its Retry-After",
    "hang": "no answer until the fault is changed",
    "trickle": "a body that keeps coming, a byte at a time",
    "hang-up": "the connection is closed without an answer",
    "html-403": "a gateway's error page",
    "html-200": "a captive portal's page",
    "huge": "a body of 9 MiB",
    "redirect": "302 to /elsewhere on the same server",
    "nulls": "every value is null",
    "some-nulls": "every third step is null",
    "negatives": "every value is -1",
    "some-negatives": "every third step is -1",
    "all-zeros": "every value is 0",
    "stale": "the service stopped `stale_by` ago",
    "shrinking": "the forecast reaches only `shrunk_to` ahead",
    "wrong-zone": "the answer is about another place (not NESO's national one, which names none)",
    "bad-key": "Electricity Maps and WattTime refuse the key or the login",
    "expired-token": "WattTime refuses every token, even a new one; see also `expire_tokens`",
    "no-forecast": "the plan has no forecast (not NESO)",
    "no-history": "the plan has no history (not NESO)",
    "no-past-range": "Electricity Maps' plan has only the last day",
    "short-horizon": "the plan has only 24 hours of forecast (Electricity Maps and WattTime)",
    "not-in-plan": "the plan has nothing for this zone (not NESO)",
    "unknown-zone": "the service does not know the place",
}


def daily_wave(location: str, moment: datetime) -> float:
    """From 100 g/kWh at noon UTC to 300 at midnight."""
    return round(200 + 100 * math.cos(2 * math.pi * (moment.timestamp() % 86400) / 86400))


@dataclass(frozen=True)
class Request:
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    """With names in lower case."""


@dataclass(frozen=True)
class Reply:
    body: object
    """Bytes are sent as they are, and anything else as JSON."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class Service:
    """Every public attribute may be changed while it runs."""

    step: timedelta

    def __init__(self, intensity=daily_wave, clock=lambda: datetime.now(UTC)) -> None:
        self.intensity: Callable[[str, datetime], float | None] = intensity
        """In g/kWh. NESO's locations arrive as `GB`, `region:13` or `postcode:RG10`."""
        self.forecast: Callable[[str, datetime], float | None] | None = None
        """What is forecast, if that is to differ from what then happens."""
        self.clock: Callable[[], datetime] = clock
        self.fault: str | None = None
        self.fault_on = ""
        """The fault strikes only paths that contain this."""
        self.canned: dict[str, Reply] = {}
        """Fixed replies to the paths that contain each key."""
        self.retry_after: str | int | None = 120
        self.stale_by = 4 * DAY
        self.shrunk_to = 3 * HOUR
        self.requests: list[Request] = []
        self._closed = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def count(self, path_part: str = "") -> int:
        return sum(path_part in request.path for request in self.requests)

    def fault_for(self, request: Request) -> str | None:
        assert self.fault is None or self.fault in FAULTS, f"no fault is named {self.fault!r}"
        return self.fault if self.fault_on in request.path else None

    def lasts(self, fault: str) -> bool:
        return not self._closed.wait(0.02) and self.fault == fault

    def reply(self, request: Request, fault: str | None) -> Reply:
        if canned := next((reply for part, reply in self.canned.items() if part in request.path), None):
            return canned
        if fault == "huge":
            return Reply(b" " * (9 << 20))
        wait = {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}
        common = {
            "outage": Reply({}),
            "no-body": Reply(b""),
            "500": Reply({"error": {"code": "500 Internal Server Error", "message": "It broke."}}, 500),
            "429": Reply({"message": "Slow down."}, 429, wait),
            "html-403": Reply(b"<html><h1>403</h1>Blocked at the edge.</html>", 403, {"Content-Type": "text/html"}),
            "html-200": Reply(b"<html>Sign in to this network.</html>", 200, {"Content-Type": "text/html"}),
            "redirect": Reply(b"", 302, {"Location": f"{self.url}/elsewhere"}),
        }
        return common.get(fault) or self.answer(request, fault)

    def answer(self, request: Request, fault: str | None) -> Reply:
        raise NotImplementedError

    def now(self, fault: str | None) -> datetime:
        return self.clock() - (self.stale_by if fault == "stale" else timedelta())

    def reach(self, horizon: timedelta, fault: str | None) -> datetime:
        return self.now(fault) + (self.shrunk_to if fault == "shrinking" else horizon)

    def starts(self, first: datetime, end: datetime) -> list[datetime]:
        """From the step that holds `first`, up to but without `end`."""
        first -= (first - datetime(2000, 1, 1, tzinfo=UTC)) % self.step
        return [first + count * self.step for count in range(math.ceil((end - first) / self.step))]

    def value(self, location: str, moment: datetime, fault: str | None, *, ahead: bool) -> float | None:
        spoiled = {"nulls": None, "negatives": -1, "all-zeros": 0}
        if moment.timestamp() // self.step.total_seconds() % 3 == 0:
            spoiled |= {"some-nulls": None, "some-negatives": -1}
        return spoiled.get(fault, (self.forecast if ahead and self.forecast else self.intensity)(location, moment))


class Neso(Service):
    step = HOUR / 2

    @property
    def settings(self) -> dict[str, str]:
        return {"neso_url": self.url}

    def answer(self, request, fault):
        match request.path.strip("/").split("/"):
            case ["intensity", start, end]:
                location, about = "GB", None
            case ["regional", "intensity", start, end, "regionid", number]:
                location, about = f"region:{number}", {"regionid": 18 if fault == "wrong-zone" else int(number)}
            case ["regional", "intensity", start, end, "postcode", code]:
                if fault == "unknown-zone" or len(code) > 4:
                    return self._error("That postcode has no match.")
                location = f"postcode:{code}"
                about = {"regionid": 12, "postcode": "ZE1" if fault == "wrong-zone" else code}
            case _:
                return self._error("That is not a path.")
        first = datetime.fromisoformat(start)
        last = first + 2 * DAY if end == "fw48h" else datetime.fromisoformat(end)
        if not timedelta() < last - first <= 14 * DAY:
            return self._error("A range is at most 14 days.")
        last = min(last, self.reach(2 * DAY, fault) + self.step)
        periods = [
            self._period(location, moment, fault)
            for moment in self.starts(first - self.step, last)
            if first <= moment + self.step <= last and (moment + self.step).year == first.year
        ]
        return Reply({"data": {**about, "shortname": "Somewhere", "data": periods} if about else periods})

    def _period(self, location, start, fault):
        end = start + self.step
        intensity = {"forecast": self.value(location, start, fault, ahead=True), "index": "moderate"}
        period = {"from": f"{start:%Y-%m-%dT%H:%MZ}", "to": f"{end:%Y-%m-%dT%H:%MZ}", "intensity": intensity}
        if location != "GB":
            return period | {"generationmix": [{"fuel": "wind", "perc": 100}]}
        intensity["actual"] = self.value(location, start, fault, ahead=False) if end <= self.now(fault) else None
        return period

    def _error(self, message):
        return Reply({"error": {"code": "400 Bad Request", "message": message}}, 400)


class ElectricityMaps(Service):
    step = HOUR
    token = "maps-key-5f2c91"

    @property
    def settings(self) -> dict[str, str]:
        return {"electricity_maps_url": f"{self.url}/v4", "electricity_maps_token": self.token}

    def answer(self, request, fault):
        query, endpoint = request.query, request.path.rpartition("/")[2]
        zone, hours, now = query["zone"], int(query.get("horizonHours", 24)), self.now(fault)
        if fault == "bad-key" or request.headers.get("auth-token") != self.token:
            return Reply({"error": "Invalid auth-token", "message": f"Not {request.headers.get('auth-token')}"}, 401)
        refused = {
            "not-in-plan": True,
            "no-forecast": endpoint == "forecast",
            "no-history": endpoint in ("history", "past-range"),
            "no-past-range": endpoint == "past-range",
            "short-horizon": hours > 24,
        }
        if refused.get(fault):
            return Reply({"error": f"Request unauthorized for zoneKey={zone},requestType={endpoint}."}, 401)
        if fault == "unknown-zone" and query.get("disableCallerLookup") == "true":
            return Reply({"error": f"There is no zone {zone}."}, 404)
        about = {"zone": "AQ" if fault in ("wrong-zone", "unknown-zone") else zone, "temporalGranularity": "hourly"}
        if endpoint == "forecast":
            rows = [self._row(zone, at, fault, True) for at in self.starts(now, self.reach(hours * HOUR, fault))]
            return Reply({**about, "forecast": rows, "updatedAt": self._time(now)})
        soon = now + timedelta(microseconds=1)
        first, end = now - (23 * HOUR if endpoint == "history" else timedelta()), soon
        if endpoint == "past-range":
            first, end = datetime.fromisoformat(query["start"]), datetime.fromisoformat(query["end"])
            if end - first > 10 * DAY:
                return Reply({"error": "A range is at most 10 days."}, 400)
        facts = {**about, "updatedAt": self._time(now), "emissionFactorType": query.get("emissionFactorType")}
        rows = [
            self._row(zone, at, fault, False) | facts | {"isEstimated": False, "estimationMethod": None}
            for at in self.starts(first, min(end, soon))
        ]
        key = "history" if endpoint == "history" and request.path.startswith("/v3") else "data"
        return Reply(rows[-1] if endpoint == "latest" else {**about, key: rows})

    def _row(self, zone, start, fault, ahead):
        return {"carbonIntensity": self.value(zone, start, fault, ahead=ahead), "datetime": self._time(start)}

    def _time(self, moment):
        return f"{moment:%Y-%m-%dT%H:%M:%S}.000Z"


class WattTime(Service):
    """It serves `intensity` in pounds per MWh. The common faults spare the login, unless `fault_on` names it."""

    step = HOUR / 12
    username = "tester"
    password = "watt-pass-8d41e7"
    _valid_from = 1

    @property
    def settings(self) -> dict[str, str]:
        return {"watttime_url": self.url, "watttime_username": self.username, "watttime_password": self.password}

    def expire_tokens(self) -> None:
        self._valid_from = self.count("/login") + 1

    def fault_for(self, request):
        spared = request.path == "/login" and not self.fault_on and self.fault != "bad-key"
        return None if spared else super().fault_for(request)

    def answer(self, request, fault):
        query, credentials = request.query, request.headers.get("authorization", "")
        if request.path == "/login":
            basic = b64encode(f"{self.username}:{self.password}".encode()).decode()
            if fault == "bad-key" or credentials != f"Basic {basic}":
                return Reply({"error": f"No account has {credentials}"}, 401)
            return Reply({"token": f"watt-token-{self.count('/login')}"})
        valid = [f"Bearer watt-token-{number}" for number in range(self._valid_from, self.count("/login") + 1)]
        if fault in ("expired-token", "bad-key") or credentials not in valid:
            return Reply({"error": f"{credentials} has expired"}, 401)
        region, ahead, hours = query["region"], request.path == "/v3/forecast", int(query.get("horizon_hours", 24))
        if {"not-in-plan": True, "no-forecast": ahead, "no-history": not ahead, "short-horizon": hours > 24}.get(fault):
            return Reply({"error": "INVALID_SCOPE", "message": "Invalid scope."}, 403)
        if fault == "unknown-zone":
            return Reply({"error": "INVALID_ARGUMENT", "message": "No such region."}, 400)
        now = self.now(fault)
        meta = {"region": "ELSEWHERE" if fault == "wrong-zone" else region, "signal_type": query["signal_type"]}
        meta |= {"units": "lbs_co2_per_mwh", "data_point_period_seconds": 300, "warnings": []}
        if ahead:
            starts = self.starts(now, self.reach(hours * HOUR, fault))
            meta["generated_at"] = now.isoformat(timespec="seconds")
        else:
            first, end = datetime.fromisoformat(query["start"]), datetime.fromisoformat(query["end"])
            if end - first > 32 * DAY:
                return Reply({"error": "INVALID_ARGUMENT", "message": "The range is too long."}, 400)
            starts = self.starts(first, min(end, now))
        values = {start: self.value(region, start, fault, ahead=ahead) for start in starts}
        rows = [{"point_time": at.isoformat(), "value": value and value * LBS_PER_KG} for at, value in values.items()]
        return Reply({"data": rows, "meta": meta})


class CarbonAwareSdk(Service):
    step = HOUR / 12

    @property
    def settings(self) -> dict[str, str]:
        return {"carbon_aware_sdk_url": self.url}

    def answer(self, request, fault):
        query, ahead = request.query, request.path == "/emissions/forecasts/current"
        location, now, minutes = query["location"], self.now(fault), self.step // timedelta(minutes=1)
        if fault in ("not-in-plan", "no-forecast" if ahead else "no-history"):
            return self._problem(f"{'Forecast' if ahead else 'Emissions'}DataSource is not configured")
        if fault == "unknown-zone":
            return self._problem(f"Unknown Location: '{location}'")
        if not ahead:
            first, end = datetime.fromisoformat(query["time"]), datetime.fromisoformat(query["toTime"])
            if end - first > 10 * DAY:
                return self._problem("The backend gives at most 10 days.")
            grid = {"location": "SOME_GRID", "duration": f"{minutes // 60:02}:{minutes % 60:02}:00"}
            rows = [
                grid | {"time": at.isoformat(), "rating": self.value(location, at, fault, ahead=False)}
                for at in self.starts(min(first, end - DAY), min(end, now))  # never less than a day
            ]
            return Reply(rows) if rows else Reply(b"", 204)
        grid = {"location": "SOME_GRID", "duration": minutes}
        rows = [
            grid | {"timestamp": at.isoformat(), "value": self.value(location, at, fault, ahead=True)}
            for at in self.starts(now, self.reach(DAY, fault))
        ]
        forecast = {
            "generatedAt": now.isoformat(timespec="seconds"),
            "requestedAt": f"{self.clock():%Y-%m-%dT%H:%M:%S.%f}1+00:00",
            "location": "elsewhere" if fault == "wrong-zone" else location,
            "windowSize": minutes,
            "optimalDataPoints": rows[:1],
            "forecastData": rows,
        }
        return Reply([forecast])

    def _problem(self, detail):
        return Reply({"title": "ArgumentException", "status": 400, "detail": detail, "errors": {}}, 400)


@dataclass(frozen=True)
class CarbonServices:
    neso: Neso
    electricity_maps: ElectricityMaps
    watttime: WattTime
    carbon_aware_sdk: CarbonAwareSdk

    def __getitem__(self, provider_name: str) -> Service:
        return getattr(self, provider_name.replace("-", "_"))

    @property
    def settings(self) -> dict[str, str]:
        """Every base URL and key, so that nothing can reach a real service."""
        return {name: value for service in vars(self).values() for name, value in service.settings.items()}

    @property
    def environment(self) -> dict[str, str]:
        return {f"LOWTIDE_{name.upper()}": value for name, value in self.settings.items()}


@contextmanager
def carbon_services(**options) -> Iterator[CarbonServices]:
    """All four, with the same `intensity` and `clock`."""
    with (
        Neso(**options) as neso,
        ElectricityMaps(**options) as electricity_maps,
        WattTime(**options) as watttime,
        CarbonAwareSdk(**options) as carbon_aware_sdk,
    ):
        yield CarbonServices(neso, electricity_maps, watttime, carbon_aware_sdk)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    service: Service


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        service, url = self.server.service, urlsplit(self.path)
        request = Request(url.path, dict(parse_qsl(url.query)), {k.lower(): v for k, v in self.headers.items()})
        service.requests.append(request)
        fault = service.fault_for(request)
        with suppress(ConnectionError):
            if fault == "trickle":
                self._head(200, {})
            while fault in ("hang", "trickle") and service.lasts(fault):
                self.wfile.write(b" " if fault == "trickle" else b"")
            if fault not in ("hang", "trickle", "hang-up"):
                self._send(service.reply(request, fault))

    def _send(self, reply: Reply) -> None:
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self._head(reply.status, {"Content-Length": str(len(body)), **reply.headers})
        self.wfile.write(body)

    def _head(self, status: int, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        date = self.date_time_string(self.server.service.clock().timestamp())
        for name, value in {"Content-Type": "application/json", "Date": date, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_) -> None:
        pass
