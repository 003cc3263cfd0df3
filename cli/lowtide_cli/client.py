"""The hub's REST API, with its problems raised as our errors."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self
from urllib.parse import quote

import httpx

from lowtide.errors import Refusal, Unavailable, from_problem
from lowtide.proxies import proxy_options
from lowtide.service.token import find_token
from lowtide.settings import Settings
from lowtide_cli.logins import Login, find_login

DEFAULT_URL = "http://127.0.0.1:8080"
URL_FILE = "url"
"""In the data folder. `lowtide up` leaves its address there, so that other commands find it on any port."""
ANSWER_SECONDS = 30.0
PAGE = 1000

_AFTER_SENDING = (httpx.ReadError, httpx.ReadTimeout, httpx.RemoteProtocolError)

Json = Any


class ReplyLost(Unavailable):
    """A request to change something was sent, and never answered."""


def hub_url(settings: Settings) -> str:
    url = settings.url
    with suppress(OSError):
        url = url or (settings.data_dir / URL_FILE).read_text().strip()
    return url or DEFAULT_URL


def client_options(url: str, setting: str, token: str | None) -> dict[str, Any]:
    """For an httpx client of one of our services. `setting` is where the URL came from."""
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL:  # its text may quote a password
        raise Refusal.of("url", setting, "is not a URL", "Write it as in http://HOST:PORT") from None
    if not (token := (token or "").strip()).isprintable():  # httpx's own complaint would quote it
        message, suggestion = "has a line break or another character that no token has", "Copy it again"
        raise Refusal.of("valid-value", "LOWTIDE_TOKEN", message, suggestion)
    return {
        "base_url": address,
        "headers": {b"Authorization": f"Bearer {token}".encode()} if token else {},
        **proxy_options(address),
    }


class HubClient:
    def __init__(
        self, url: str, token: str | None, answer_seconds: float = ANSWER_SECONDS, setting: str = "LOWTIDE_URL"
    ) -> None:
        timeout = httpx.Timeout(answer_seconds, connect=min(5, answer_seconds))
        self._http = httpx.Client(**client_options(url, setting, token), timeout=timeout)
        self.url = str(self._http.base_url.copy_with(userinfo=b"")).rstrip("/")
        self.team: str | None = None
        """Whose jobs and ensembles each request is about."""
        self.login: Login | None = None

    @classmethod
    def from_settings(cls, answer_seconds: float = ANSWER_SECONDS, *, team: str | None = None) -> Self:
        settings = Settings.load()
        client = cls(hub_url(settings), find_token(settings), answer_seconds)
        client.team = team
        return client.with_kept_login(settings)

    def with_kept_login(self, settings: Settings) -> Self:
        """Use what `lowtide login` kept for this very hub, unless LOWTIDE_TOKEN is set."""
        login = None if settings.token else find_login(settings.data_dir, self.url)
        return self.signed_in(login) if login else self

    def signed_in(self, login: Login) -> Self:
        self.login = login
        self._http.headers.update({"Authorization": f"Bearer {login.token}", "Lowtide-Team": login.team or ""})
        return self

    def close(self) -> None:
        self._http.close()

    def fetch(self, path: str) -> httpx.Response:
        """Any path of any of our services, with the answer left unjudged."""
        return self._http.get(path)

    def request(self, method: str, *path: str, body: object = None, **query: str | float | None) -> httpx.Response:
        try:
            response = self._http.request(
                method,
                "/hub/" + "/".join(quote(part, safe="") for part in path),
                params={name: value for name, value in ({"team": self.team} | query).items() if value is not None},
                # NaN and YAML's dates go as they are, so that the hub is the one judge of a body.
                content=None if body is None else json.dumps(body, default=str),
                headers={"Content-Type": "application/json"},
            )
        except httpx.TransportError as error:
            if method != "GET" and isinstance(error, _AFTER_SENDING):
                lost = f"No reply came from the hub at {self.url} ({str(error) or 'timed out'})"
                raise ReplyLost(f"{lost}, and it may have acted on the request all the same.") from None
            suggestion = "Start one with `lowtide up`, or set LOWTIDE_URL"
            raise Unavailable(f"No hub answers at {self.url} ({str(error) or 'timed out'}). {suggestion}.") from None
        if not response.is_success:
            raise self._error_in(response)
        is_json = "json" in response.headers.get("content-type", "")
        if not (is_json or response.status_code == 204 or path[0] == "report" or path[-1] == "logs"):
            raise self._not_a_hub(response)
        return response

    def get(self, *path: str, **query: str | float | None) -> Json:
        return self.request("GET", *path, **query).json()

    def post(self, *path: str, body: object = None, **query: str | float | None) -> Json:
        return self.request("POST", *path, body=body, **query).json()

    def newest_jobs(self, phase: str | None, limit: int | None, ensemble: str | None = None) -> Iterator[Json]:
        return self.listing("appwrappers", limit, PAGE, phase=phase, ensemble=ensemble, order="newest")

    def listing(self, what: str, limit: int | None, page_size: int, **query: str | None) -> Iterator[Json]:
        cursor, left = None, limit or float("inf")
        while True:
            page = self.get(what, limit=int(min(left, page_size)), cursor=cursor, **query)
            yield from page[what]
            cursor, left = page["next"], left - len(page[what])
            if not cursor or left <= 0:
                return

    def _not_a_hub(self, response: httpx.Response) -> Unavailable:
        return Unavailable(f"{self.url} answered {response.status_code}, and not as a hub would. Check LOWTIDE_URL.")

    def _error_in(self, response: httpx.Response) -> Exception:
        status = response.status_code
        if response.headers.get("content-type") != "application/problem+json":
            return self._not_a_hub(response)
        if status == 401 and self.login:
            return PermissionError(f"Your login at {self.url} has ended. Run `lowtide login`, or `lowtide logout`.")
        if status == 401 and "error=" in response.headers.get("www-authenticate", ""):
            return PermissionError(f"The hub at {self.url} does not let you in. {response.json()['detail']}")
        if status == 401:
            return PermissionError(f"The hub at {self.url} refused the token. Set LOWTIDE_TOKEN to the hub's.")
        return from_problem(status, response.json())
