"""Who is calling. Throughout the hub, no team means the admin."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer

from lowtide.errors import Forbidden
from lowtide.service.http import UNAUTHORIZED
from lowtide.values import Value
from lowtide_hub.actions.sessions import PREFIX, Sessions
from lowtide_hub.actions.teams import TeamActions
from lowtide_hub.teams.model import ADMIN, TeamSpec


class Guard(HTTPBearer):
    """The dependency that guards every route under /hub. It reads the header itself, as each dependency costs time."""

    def __init__(self, teams: TeamActions, sessions: Sessions) -> None:
        super().__init__(scheme_name="HTTPBearer", auto_error=False)
        self._teams, self._sessions = teams, sessions

    async def __call__(self, request: HTTPConnection) -> None:
        token = given.credentials if (given := await super().__call__(request)) else ""
        if self._sessions.is_admin_token(token):
            request.state.team = None
        elif token.startswith(PREFIX) and (session := await self._sessions.find(token)):
            request.state.team = session.team
        elif token and (team := await self._teams.holder_of(token)):
            request.state.team = team
        else:
            raise HTTPException(*UNAUTHORIZED)


async def caller_of(request: Request) -> TeamSpec | None:
    team: TeamSpec | None = request.state.team
    return team


Caller = Annotated[TeamSpec | None, Depends(caller_of)]


async def actor_of(request: Request) -> str:
    """Who is calling, as the audit log names them."""
    team: TeamSpec | None = request.state.team
    return team.name if team else ADMIN


Actor = Annotated[str, Depends(actor_of)]


async def _require_admin(caller: Caller) -> None:
    if caller:
        raise Forbidden(f"Only the admin may do this, and this token is the team {caller.name!r}'s.")


ADMIN_ONLY = (Depends(_require_admin),)


class Identity(Value):
    team: str
    is_admin: bool


def identity_routes() -> APIRouter:
    router = APIRouter(tags=["teams"])

    @router.get("/whoami")
    async def who_am_i(caller: Caller) -> Identity:
        """Whose token this is."""
        return Identity(team=caller.name if caller else ADMIN, is_admin=not caller)

    return router
