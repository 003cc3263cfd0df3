"""Talks to one configured issuer, and keeps its discovery document and its keys."""

import asyncio
import json
import ssl
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import httpx
import structlog

from lowtide.addresses import is_loopback, is_protected
from lowtide.clock import Clock
from lowtide.errors import Refusal, Unavailable, one_line
from lowtide.proxies import proxy_for
from lowtide_hub.sign_on.issuers import Issuer
from lowtide_hub.sign_on.jwts import Claims, Key, NotSignedIn, UncheckedJwt, signing_keys

log = structlog.get_logger()

FRESH_FOR = timedelta(minutes=5)
"""So a withdrawn key works at most this long."""
KEPT_IN_AN_OUTAGE = timedelta(hours=1)
BETWEEN_FETCHES = timedelta(seconds=10)
ANSWER_SECONDS = 5.0
LARGEST_ANSWER = 1 << 20
_ACCEPT = "application/json, application/jwk-set+json"
"""Kubernetes gives its keys only as the second."""

Json = dict[str, Any]


class IssuerClient:
    """It asks for nothing until a request needs it, so an issuer that is down delays no start and no token."""

    def __init__(self, spec: Issuer, clock: Clock) -> None:
        self.spec, self._clock = spec, clock
        try:
            self._tls = ssl.create_default_context(cafile=spec.ca_file) if spec.ca_file else httpx.create_ssl_context()
        except OSError as error:
            message = f"cannot be read as the CA of {spec.issuer}: {error.strerror or error}"
            raise Refusal.of("readable", str(spec.ca_file), message, "Give a file of PEM certificates") from None
        self._discovery: Json = {}
        self._keys: list[Key] = []
        self._fetched_at: datetime | None = None
        self._tried_at: datetime | None = None
        self._trouble = ""
        self._fetching = asyncio.Lock()

    async def verify(self, token: UncheckedJwt, audience: str) -> Claims:
        await self._keep_fresh()
        if (claims := token.claims(self._keys, self.spec.issuer, audience, self._clock())) is None:
            await self._refresh()
            claims = token.claims(self._keys, self.spec.issuer, audience, self._clock())
        if claims is None and self._trouble:
            raise Unavailable(self._trouble)
        if claims is None:
            raise NotSignedIn(f"The JWT is not signed by a key of {self.spec.issuer}.")
        return claims

    async def discovery(self) -> Json:
        await self._keep_fresh()
        return self._discovery

    def endpoint(self, discovery: Json, name: str) -> str:
        """An address that the issuer names. Only an issuer on this machine may name one on it."""
        if not isinstance(url := discovery.get(name), str):
            raise self.failure(f"has no {name}")
        if not is_protected(url) or (is_loopback(url) and not is_loopback(self.spec.issuer)):
            raise self.failure(f"has a {name} that is not an https URL of its own")
        return url

    async def ask(
        self, url: str, *, form: Mapping[str, str] | None = None, authorization: str | None = None
    ) -> tuple[int, Json]:
        """The status and the JSON object of an answer. No redirect is followed."""
        headers = {"Accept": _ACCEPT} | ({"Authorization": authorization} if authorization else {})
        data = bytearray()
        try:
            async with (
                asyncio.timeout(ANSWER_SECONDS),
                httpx.AsyncClient(proxy=proxy_for(url), verify=self._tls, trust_env=False, timeout=None) as http,
                http.stream("POST" if form else "GET", url, data=form, headers=headers) as response,
            ):
                async for chunk in response.aiter_bytes():
                    if len(data := data + chunk) > LARGEST_ANSWER:
                        raise self.failure(f"answered with more than {LARGEST_ANSWER:,} bytes")
        except (httpx.LocalProtocolError, httpx.InvalidURL, UnicodeError):  # whose text may quote a token
            raise self.failure(
                "cannot be asked, as an address or a token has a character that is not allowed"
            ) from None
        except (httpx.HTTPError, TimeoutError) as error:
            raise self.failure(f"does not answer ({str(error) or 'timed out'})") from None
        try:
            answer = json.loads(data)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict) or response.status_code >= 500:
            raise self.failure(f"answered {response.status_code} at {url}, and not as OIDC says")
        return response.status_code, answer

    async def read(self, url: str, authorization: str | None = None) -> Json:
        status, answer = await self.ask(url, authorization=authorization)
        if status != 200:
            raise self.failure(f"answered {status} at {url}")
        return answer

    def failure(self, what: str) -> Unavailable:
        return Unavailable(one_line(f"The sign-on provider {self.spec.issuer} {what}. Tokens still work."))

    async def _keep_fresh(self) -> None:
        """While one request fetches, the others go on with the keys that there are."""
        if self._is_within(self._fetched_at, FRESH_FOR):
            return
        if not (self._fetching.locked() and self._is_within(self._fetched_at, KEPT_IN_AN_OUTAGE)):
            await self._refresh()
        if not self._is_within(self._fetched_at, KEPT_IN_AN_OUTAGE):
            raise Unavailable(self._trouble)

    async def _refresh(self) -> None:
        async with self._fetching:
            if self._is_within(self._tried_at, BETWEEN_FETCHES):
                return
            try:
                self._discovery, self._keys = await self._fetch()
                self._fetched_at, self._trouble = self._clock(), ""
            except Unavailable as error:
                self._trouble = str(error)
                log.warning("an issuer's keys cannot be fetched", cause=self._trouble)
            self._tried_at = self._clock()

    async def _fetch(self) -> tuple[Json, list[Key]]:
        spec, discovery = self.spec, {}
        if not spec.jwks_url:
            discovery = await self.read(f"{spec.issuer.rstrip('/')}/.well-known/openid-configuration")
            if discovery.get("issuer") != spec.issuer:
                raise self.failure(f"calls itself {discovery.get('issuer')!r}, and the setting must be exactly that")
        try:
            login = f"Bearer {spec.token_file.read_text().strip()}" if spec.token_file else None
        except (OSError, UnicodeError):
            raise self.failure("has a token_file that cannot be read") from None
        key_set = await self.read(spec.jwks_url or self.endpoint(discovery, "jwks_uri"), login)
        if not isinstance(keys := key_set.get("keys"), list):
            raise self.failure("gives no list of keys")
        return discovery, signing_keys(keys)

    def _is_within(self, moment: datetime | None, span: timedelta) -> bool:
        return moment is not None and abs(self._clock() - moment) < span
