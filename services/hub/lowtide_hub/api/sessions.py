"""Routes that open and end sessions."""

from fastapi import APIRouter, HTTPException, Request

from lowtide.errors import NotFound
from lowtide.service.http import UNAUTHORIZED, Bearer
from lowtide.values import Value
from lowtide_hub.actions.sessions import Sessions
from lowtide_hub.api.access import Guard


class Session(Value):
    token: str


def session_routes(sessions: Sessions, guard: Guard) -> APIRouter:
    router = APIRouter(prefix="/sessions", tags=["dashboard"])

    @router.post("", status_code=201)
    async def open_session(given: Bearer) -> Session:
        """Takes a token, or the pass from a sign-in link, which works once. Gives a session of 12 hours."""
        if not given or not (secret := await sessions.open(given.credentials)):
            raise HTTPException(*UNAUTHORIZED)
        return Session(token=secret)

    @router.delete("", status_code=204)
    async def end_session(given: Bearer, request: Request) -> None:
        """Ends the caller's session, whatever rights it has left."""
        if not given or not await sessions.end(given.credentials):
            await guard(request)
            raise NotFound("This is a token and not a session, so nothing was ended. Only the admin revokes a token.")

    return router
