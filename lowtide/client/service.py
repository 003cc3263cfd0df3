"""Requests to one of our services, with its problems raised as our errors."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from datetime import date
from http import HTTPStatus
from typing import Any, Self
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from lowtide.client.steps import Steps, call
from lowtide.errors import LowtideError, NotFound, Refusal, Unavailable, from_problem
from lowtide.proxies import proxy_options

ANSWER_SECONDS = 30.0
CONNECT_SECONDS = 5.0
_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)

Json = Any
Query = str | float | None


class Unauthorized(LowtideError, PermissionError):
    """The token is missing, wrong or revoked, or the login has ended: a 401."""


class NoAnswer(Unavailable):
    """The service was not reached, and has changed nothing."""


class ReplyLost(Unavailable):
    """A request to change something was sent, and never answered."""


@dataclass(frozen=True)
class Service:
    name: str
    setting: str
    """The one that gives its address."""
    prefix: str = ""
    remedy: str = ""
    """For when nothing answers."""


HUB = Service("hub", "LOWTIDE_URL", "/hub", "Start one with `lowtide up`, or set LOWTIDE_URL")
ENGINE = Service("decision engine", "LOWTIDE_ENGINE_URL", "", "Start one, or set LOWTIDE_ENGINE_URL")


def address_in(url: str, setting: str) -> httpx.URL:
    """`setting` is where the URL came from."""
    with suppress(httpx.InvalidURL):  # its text may quote a password
        address = httpx.URL(url if "://" in url else f"http://{url}")
        if address.scheme in ("http", "https") and address.host:
            return address
    raise Refusal.of("url", setting, "is not a URL", "Write it as in http://HOST:PORT")


def bearer(token: str | None) -> dict[bytes, bytes]:
    if not (token := (token or "").strip()).isprintable():  # httpx's own complaint would quote it
        message, suggestion = "has a line break or another character that no token has", "Copy it again"
        raise Refusal.of("valid-value", "LOWTIDE_TOKEN", message, suggestion)
    return {b"Authorization": f"Bearer {token}".encode()} if token else {}


def client_options(url: str, setting: str, token: str | None) -> dict[str, Any]:
    """For a bare httpx client of one of our services."""
    address = address_in(url, setting)
    return {"base_url": address, "headers": bearer(token), **proxy_options(address)}


class ServiceCalls:
    _http: httpx.Client | httpx.AsyncClient

    def __init__(
        self, service: Service, url: str, token: str | None, *, timeout: float = ANSWER_SECONDS, direct: bool = False
    ) -> None:
        """With an empty `url`, every request fails as `Unavailable`."""
        address = address_in(url, service.setting) if url else httpx.URL()
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._service, self._headers, self._timeout = service, bearer(token), timeout
        self._connect({"base_url": address, **({"trust_env": False} if direct else proxy_options(address))})

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"

    def with_token(self, token: str) -> Self:
        """A client that sends another token over the same connections."""
        other = copy(self)
        other._headers = bearer(token)
        return other

    @call
    def request(self, /, method: str, *path: str, body: object = None, **query: Query) -> Steps[httpx.Response]:
        """Call any route, given by the parts of its path, as in `request("DELETE", "folders", name)`."""
        return self._request(method, path, body, query)

    @call
    def get(self, /, *path: str, **query: Query) -> Steps[Json]:
        """The JSON of any route, as in `get("report", by="team")`."""
        return self._json("GET", path, None, query)

    @call
    def post(self, /, *path: str, body: object = None, **query: Query) -> Steps[Json]:
        """Post to any route, and return the JSON of its answer."""
        return self._json("POST", path, body, query)

    @call
    def fetch(self, path: str) -> Steps[httpx.Response]:
        """Get a path from the server's root, such as `/readyz`. Neither its answer nor httpx's errors are judged."""
        response: httpx.Response = yield self._http.build_request(
            "GET", path, headers=self._headers, timeout=_limits(self._timeout)
        )
        return response

    def _connect(self, options: dict[str, Any]) -> None:
        raise NotImplementedError

    def _json(self, method: str, path: Sequence[str], body: object, query: Mapping[str, Query]) -> Steps[Json]:
        return self._json_in((yield from self._request(method, path, body, query)))

    def _json_in(self, response: httpx.Response) -> Json:
        try:
            return response.json()
        except ValueError:
            raise self._stranger(response) from None

    def _request(
        self, method: str, path: Sequence[str], body: object, query: Mapping[str, Query], timeout: float | None = None
    ) -> Steps[httpx.Response]:
        if not self.url:
            raise NoAnswer(f"There is no address for the {self._service.name}. Set {self._service.setting}.")
        request = self._http.build_request(
            method,
            "/".join((self._service.prefix, *map(_segment, path))),
            params={name: _sendable(value) for name, value in query.items() if value is not None},
            content=None if body is None else as_json(body),
            headers=self._headers | {b"Content-Type": b"application/json"},
            timeout=_limits(timeout or self._timeout),
        )
        try:
            response: httpx.Response = yield request
        except httpx.RequestError as error:
            name, cause = self._service.name, str(error) or "timed out"
            if method == "GET" or isinstance(error, _BEFORE_SENDING):
                raise NoAnswer(f"No {name} answers at {self.url} ({cause}). {self._service.remedy}.") from None
            lost = f"No reply came from the {name} at {self.url} ({cause})"
            raise ReplyLost(f"{lost}, and it may have acted on the request all the same.") from None
        if not response.is_success:
            raise self._error_in(response)
        is_json = "json" in response.headers.get("content-type", "")
        if not (is_json or response.status_code == HTTPStatus.NO_CONTENT or path[0] == "report" or path[-1] == "logs"):
            raise self._stranger(response)
        return response

    def _error_in(self, response: httpx.Response) -> Exception:
        if response.headers.get("content-type") == "application/problem+json":
            with suppress(ValueError, LookupError, TypeError, AttributeError):  # others use that type too
                if response.status_code == HTTPStatus.UNAUTHORIZED:
                    return Unauthorized(self._why_not_let_in(response))
                return from_problem(response.status_code, response.json())
        return self._stranger(response)

    def _why_not_let_in(self, response: httpx.Response) -> str:
        name = self._service.name
        if "error=" in response.headers.get("www-authenticate", ""):
            return f"The {name} at {self.url} does not let you in. {response.json()['detail']}"
        return f"The {name} at {self.url} refused the token. Set LOWTIDE_TOKEN to the hub's."

    def _stranger(self, response: httpx.Response) -> Unavailable:
        said = f"{self.url} answered {response.status_code}, and not as a {self._service.name} would"
        kind = Unavailable if response.is_server_error else NoAnswer  # a proxy may have passed it on
        return kind(f"{said}. Check {self._service.setting}.")


def as_json(body: object) -> str:
    """NaN and times with no zone go as they are, so that the service is the one judge of a body."""
    return json.dumps(body, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True, exclude_unset=True)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.isoformat() if isinstance(value, date) else str(value)


def _limits(seconds: float) -> httpx.Timeout:
    return httpx.Timeout(seconds, connect=min(CONNECT_SECONDS, seconds))


def _sendable(value: str | float) -> str | float:
    """An argument of a command line may hold bytes that are not UTF-8."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _segment(name: str) -> str:
    """A name as one part of a path. Servers read `%2F` as a slash, so a name with one would reach another route."""
    if name in ("", ".", "..") or "/" in name:
        raise NotFound(f"Nothing is named {name!r}. A name or an id has a letter or a digit, and no slash.")
    return quote(name, safe="", errors="replace")
