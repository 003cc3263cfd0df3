"""What all calls to a hub share: its address and login, and how to list, to submit and to wait."""

import logging
import math
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, Self, TypeVar

import httpx

from lowtide.client.bodies import Body
from lowtide.client.finding import hub_url
from lowtide.client.logins import Login, find_login
from lowtide.client.reading import M, read
from lowtide.client.service import ANSWER_SECONDS, HUB, NoAnswer, Query, ReplyLost, ServiceCalls, bearer
from lowtide.client.steps import Pause, Steps
from lowtide.errors import LowtideError, QueueFull, Unavailable
from lowtide.figures import some_names
from lowtide.service.token import find_token
from lowtide.settings import Settings

log = logging.getLogger("lowtide.client")

T = TypeVar("T")

HOLD_SECONDS = 20.0
"""How long the hub holds each request of a wait. Proxies cut off one that is silent for much longer."""
POLL_SECONDS = 1.0
MOST_LOOKS = 60
"""How many of a client's 100 connections its waits may use at once. The rest are for its other calls."""
MOST_HELD, LOOKS_A_SECOND = 50, 50
"""With more waits than this the hub holds none, so that each gets its turn. They poll at this rate in all."""
LAST_ANSWER_SECONDS = 2.0
"""How long past its timeout a wait listens for the hub's last word."""
RESEND_AFTER_SECONDS = (0.1, 0.5, 1, 2, 4, 8, 8, 8)


class StillUnfinished(LowtideError, TimeoutError):
    """A wait's time is up. The work goes on."""


class HubCalls(ServiceCalls):
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        team: str | None = None,
        timeout: float = ANSWER_SECONDS,
        direct: bool = False,
    ) -> None:
        """Left out, `url` and `token` are found as the `lowtide` command finds them. `token=""` sends none.

        The admin gives `team` to act for that team. `timeout` is for each request, in seconds.
        With `direct`, the proxies that the environment names are not used.
        """
        self.team = team
        self.login: Login | None = None
        self._waits: set[object] = set()
        self._looks: set[object] = set()
        settings = Settings.load() if url is None or token is None else None
        url = hub_url(settings) if settings and url is None else url or ""
        kept = find_token(settings) if settings and token is None else None
        super().__init__(HUB, url, token or kept, timeout=timeout, direct=direct)
        if settings and token is None and not settings.token and (login := find_login(settings.data_dir, self.url)):
            self.signed_in(login)

    def signed_in(self, login: Login) -> Self:
        """Use a login from now on, in place of the token."""
        self.login, self._headers = login, bearer(login.token) | {b"Lowtide-Team": (login.team or "").encode()}
        return self

    def _request(
        self, method: str, path: Sequence[str], body: object, query: Mapping[str, Query], timeout: float | None = None
    ) -> Steps[httpx.Response]:
        return super()._request(method, path, body, {**query, "team": query.get("team") or self.team}, timeout)

    def _why_not_let_in(self, response: httpx.Response) -> str:
        if self.login:
            return f"Your login at {self.url} has ended. Run `lowtide login`, or `lowtide logout`."
        return super()._why_not_let_in(response)

    def _record(self, model: type[M], method: str, *path: str, body: object = None, **query: Query) -> Steps[M]:
        return read(model, (yield from self._json(method, path, body, query)))

    def _listing(
        self, page: type[M], key: str, limit: int | None, most: int, query: Mapping[str, Query]
    ) -> Steps[list[Any]]:
        found, cursor = list[Any](), None
        while (left := most if limit is None else min(most, limit - len(found))) > 0:
            answer = yield from self._json("GET", (key,), None, {**query, "limit": left, "cursor": cursor})
            found += getattr(read(page, answer), key)
            if not (cursor := answer["next"]):
                break
        return found

    def _submit(self, model: type[M], route: str, body: Body, ids: Sequence[object], **query: Query) -> Steps[M]:
        """Send work until it is answered, if all of it has ids by which the hub knows a repeat."""
        pauses, may_be_stored = iter(RESEND_AFTER_SECONDS), False
        while True:
            try:
                return (yield from self._record(model, "POST", route, body=body, **query))
            except Unavailable as error:
                if not all(ids) or isinstance(error, QueueFull) or (isinstance(error, NoAnswer) and not may_be_stored):
                    raise
                if (pause := next(pauses, None)) is None:
                    stored = f"It may be stored as {some_names(map(str, ids))}. An id never runs twice."
                    raise ReplyLost(f"{error} {stored}") from None
                may_be_stored = True
            yield Pause(pause)

    def _until_over(
        self, what: str, look: Callable[[Any, float, float], Steps[T]], timeout: float | timedelta | None
    ) -> Steps[T]:
        """`look` gets the last record, how long the hub may hold the request, and how long to listen."""
        seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
        ends = time.monotonic() + (math.inf if seconds is None else seconds)
        record: Any = None
        outage = ""
        with _counted_among(self._waits):
            while True:
                left = max(0, ends - (began := time.monotonic()))
                every = max(POLL_SECONDS, len(self._waits) / LOOKS_A_SECOND)
                if left and len(self._looks) >= MOST_LOOKS:
                    yield Pause(min(random.uniform(0, every), left))
                    continue
                is_first = not record
                hold = 0 if is_first or len(self._waits) > MOST_HELD else min(HOLD_SECONDS, left)
                limit = min(hold + self._timeout, left + LAST_ANSWER_SECONDS)
                try:
                    with _counted_among(self._looks):
                        found = record = yield from look(record, hold, limit)
                    if record.status.is_over:
                        return found
                    outage = ""
                except Unavailable as error:
                    if not outage:
                        log.warning("%s Trying again.", error)
                    outage = str(error)
                if not (now := time.monotonic()) < ends:
                    state = outage or f"It is {record.status.phase}."
                    raise StillUnfinished(f"{what} was not seen to end within {seconds:g} s. {state}")
                if (outage or not is_first) and (pause := min(began + every, ends) - now) > 0:
                    yield Pause(pause)


@contextmanager
def _counted_among(others: set[object]) -> Iterator[None]:
    """A set and not a number, since threads may share a client."""
    others.add(one := object())
    try:
        yield
    finally:
        others.remove(one)
