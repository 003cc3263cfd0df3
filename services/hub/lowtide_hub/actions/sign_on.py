"""The code flow and the device flow. The hub keeps nothing between their steps, so any replica can finish one."""

import asyncio
import hashlib
import hmac
import secrets
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, urlencode

from pydantic import Field, ValidationError

from lowtide.api.sign_on import DeviceStart, Pending
from lowtide.errors import Unavailable, one_line
from lowtide.values import Value
from lowtide_hub.actions.issuers import IssuerClient, Json
from lowtide_hub.settings import HubSettings
from lowtide_hub.sign_on.jwts import Claims, NotSignedIn, UncheckedJwt, is_for_another_client
from lowtide_hub.sign_on.people import Naming, Person, filled_in

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
MOST_AT_ONCE = 32
"""Calls to the provider. Strangers can cause them, and must not use up the hub's sockets."""


class BrowserStart(Value):
    url: str = Field(description="The provider's page, for the browser to go to")
    verifier: str = Field(description="The tab keeps it, and shows it to finish")


class SignOnFlows:
    def __init__(self, provider: IssuerClient, naming: Naming, settings: HubSettings, admin_token: str) -> None:
        self._provider, self._naming, self._settings, self._key = provider, naming, settings, admin_token.encode()
        self._calls = asyncio.Semaphore(MOST_AT_ONCE)

    async def start_in_browser(self, redirect_uri: str) -> BrowserStart:
        """The state and the nonce derive from the verifier, so only the tab that began can finish."""
        discovery, verifier = await self._provider.discovery(), secrets.token_urlsafe(48)
        query = {
            "response_type": "code",
            "client_id": self._settings.oidc_client_id,
            "redirect_uri": redirect_uri,
            "scope": self._scopes(discovery),
            "state": self._derived("state", verifier, redirect_uri),
            "nonce": self._derived("nonce", verifier, redirect_uri),
            "code_challenge": urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        page = self._provider.endpoint(discovery, "authorization_endpoint")
        return BrowserStart(url=f"{page}{'&' if '?' in page else '?'}{urlencode(query)}", verifier=verifier)

    async def finish_in_browser(self, code: str, state: str, verifier: str, redirect_uri: str) -> Person:
        if not secrets.compare_digest(state.encode(), self._derived("state", verifier, redirect_uri).encode()):
            raise NotSignedIn("This sign-in was not begun in this tab. Sign in again.")
        form = {"code": code, "code_verifier": verifier, "redirect_uri": redirect_uri}
        answer = await self._post("token_endpoint", form | {"grant_type": "authorization_code"})
        return await self._person_in(answer, self._derived("nonce", verifier, redirect_uri))

    async def start_on_device(self) -> DeviceStart:
        scopes = self._scopes(await self._provider.discovery())
        answer = await self._post("device_authorization_endpoint", {"scope": scopes})
        if "error" in answer:
            raise self._provider.failure(f"refused the device flow: {_error_in(answer)}")
        try:
            return DeviceStart.model_validate({"verification_uri": answer.get("verification_url")} | answer)
        except ValidationError:
            raise self._provider.failure("began the device flow with no code or no https page") from None

    async def finish_on_device(self, device_code: str) -> Person | Pending:
        answer = await self._post("token_endpoint", {"grant_type": DEVICE_GRANT, "device_code": device_code})
        if answer.get("error") in ("authorization_pending", "slow_down"):
            return Pending(slow_down=answer["error"] == "slow_down")
        return await self._person_in(answer, None)

    async def _person_in(self, answer: Json, nonce: str | None) -> Person:
        client_id = self._settings.oidc_client_id
        if "error" in answer:
            raise NotSignedIn(f"The provider refused the sign-in: {_error_in(answer)}.")
        if not isinstance(id_token := answer.get("id_token"), str):
            raise self._provider.failure("gave no ID token")
        claims = await self._provider.verify(UncheckedJwt.read(id_token), client_id)
        if is_for_another_client(claims, client_id) or (nonce and claims.get("nonce") != nonce):
            raise NotSignedIn("The ID token was made for another sign-in.")
        if self._naming.lacks_any(claims):
            claims = filled_in(claims, await self._user_info(answer.get("access_token"), claims["sub"]))
        return self._naming.person(claims)

    async def _user_info(self, access_token: object, subject: str) -> Claims:
        """Some providers give a name and groups only there."""
        provider, discovery = self._provider, await self._provider.discovery()
        if not access_token or "userinfo_endpoint" not in discovery:
            return {}
        found = await provider.read(provider.endpoint(discovery, "userinfo_endpoint"), f"Bearer {access_token}")
        if found.get("sub") != subject:
            raise NotSignedIn("The provider's user info is about someone else than its ID token.")
        return found

    async def _post(self, endpoint: str, form: dict[str, str]) -> Json:
        discovery, client_id = await self._provider.discovery(), self._settings.oidc_client_id
        form, login = form | {"client_id": client_id}, None
        if secret := self._settings.oidc_client_secret:
            methods = _offers(discovery, "token_endpoint_auth_methods_supported")
            if "client_secret_post" in methods and "client_secret_basic" not in methods:
                form["client_secret"] = secret.get_secret_value()
            else:
                pair = f"{quote(client_id, safe='')}:{quote(secret.get_secret_value(), safe='')}"
                login = f"Basic {b64encode(pair.encode()).decode()}"
        if self._calls.locked():
            raise Unavailable("Too many people are signing in at once. Try again.")
        async with self._calls:
            url = self._provider.endpoint(discovery, endpoint)
            return (await self._provider.ask(url, form=form, authorization=login))[1]

    def _scopes(self, discovery: Json) -> str:
        """Some providers give groups only for the scope `groups`, and others refuse that scope."""
        usual = "openid profile email" + " groups" * ("groups" in _offers(discovery, "scopes_supported"))
        return " ".join(dict.fromkeys(["openid", *(self._settings.oidc_scopes or usual).split()]))

    def _derived(self, purpose: str, verifier: str, redirect_uri: str) -> str:
        return hmac.new(self._key, f"sign-on {purpose} {redirect_uri} {verifier}".encode(), "sha256").hexdigest()


def _offers(discovery: Json, name: str) -> set[str]:
    return set(map(str, listed)) if isinstance(listed := discovery.get(name), list) else set()


def _error_in(answer: Json) -> str:
    words = ", ".join(str(answer[name]) for name in ("error", "error_description") if answer.get(name))
    return one_line(words.encode(errors="replace").decode()).rstrip(".")
