"""Routes by which a person signs in. They need no token, and none of them redirects."""

from typing import Annotated, TypeVar

from fastapi import APIRouter, Request, Response
from pydantic import Field

from lowtide.api.sign_on import DeviceStart, Login, Pending, ProtectedUrl
from lowtide.errors import NotFound
from lowtide.parsing import parse
from lowtide.service.http import documented_body
from lowtide.values import Input, Text, Value
from lowtide_hub.actions.people import People
from lowtide_hub.actions.sessions import Sessions
from lowtide_hub.actions.sign_on import BrowserStart, SignOnFlows
from lowtide_hub.api.access import as_unauthorized
from lowtide_hub.api.bodies import body_of
from lowtide_hub.context import Context
from lowtide_hub.sign_on.people import Person

LARGEST_BODY = 32_768
M = TypeVar("M", bound=Input)
Code = Annotated[Text, Field(min_length=1)]


class SignOnOffer(Value):
    enabled: bool


class BrowserRequest(Input):
    redirect_uri: ProtectedUrl = Field(description="The dashboard's address, as it is registered with the provider")


class BrowserAnswer(BrowserRequest):
    code: Code
    state: Code
    verifier: Code


class DeviceAnswer(Input):
    device_code: Code


_START = {"redirect_uri": "https://lowtide.example.com/"}
_FINISH = _START | {"code": "CODE", "state": "STATE", "verifier": "VERIFIER"}


def sign_on_routes(hub: Context, people: People, sessions: Sessions, admin_token: str) -> APIRouter:
    router = APIRouter(prefix="/sign-on", tags=["sign-on"])
    offered = SignOnFlows(people.provider, people.naming, hub.settings, admin_token) if people.provider else None

    def flows() -> SignOnFlows:
        if not offered:
            raise NotFound("This hub has no sign-on provider. Use a token, or ask an admin to set LOWTIDE_OIDC_ISSUER.")
        return offered

    async def given(model: type[M], request: Request) -> M:
        return parse(model, await body_of(request, hub, LARGEST_BODY))

    async def log_in(person: Person) -> Login:
        rights = await people.rights(person)
        token, expires_at = await sessions.open_for(person)
        return Login(
            token=token,
            expires_at=expires_at,
            user=person.name,
            is_admin=rights.is_admin,
            is_auditor=rights.is_auditor,
            teams=tuple(rights.teams),
        )

    @router.get("")
    async def get_sign_on() -> SignOnOffer:
        """Whether people can sign in through a provider."""
        return SignOnOffer(enabled=offered is not None)

    @router.post("/browser", openapi_extra=documented_body(BrowserRequest, _START))
    async def start_in_browser(request: Request) -> BrowserStart:
        """Begins the code flow, with PKCE."""
        return await flows().start_in_browser((await given(BrowserRequest, request)).redirect_uri)

    @router.post("/browser/finish", openapi_extra=documented_body(BrowserAnswer, _FINISH))
    async def finish_in_browser(request: Request) -> Login:
        """Trades the provider's code for a session of 12 hours."""
        with as_unauthorized():
            return await log_in(await flows().finish_in_browser(**dict(await given(BrowserAnswer, request))))

    @router.post("/device")
    async def start_on_device() -> DeviceStart:
        """Begins the device flow."""
        return await flows().start_on_device()

    @router.post("/device/finish", openapi_extra=documented_body(DeviceAnswer, {"device_code": "CODE"}))
    async def finish_on_device(request: Request, response: Response) -> Login | Pending:
        """202 until the person has confirmed the code, and then a session of 12 hours."""
        with as_unauthorized():
            found = await flows().finish_on_device((await given(DeviceAnswer, request)).device_code)
            response.status_code = 202 if isinstance(found, Pending) else 200
            return found if isinstance(found, Pending) else await log_in(found)

    return router
