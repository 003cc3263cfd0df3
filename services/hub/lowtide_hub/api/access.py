"""Who is calling. Throughout the hub, no team means the admin, or an auditor who reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer

from lowtide.api.teams import ADMIN, Identity, TeamSpec
from lowtide.errors import Forbidden
from lowtide.service.http import UNAUTHORIZED
from lowtide_hub.actions.people import People
from lowtide_hub.actions.sessions import PREFIXES, Sessions
from lowtide_hub.actions.teams import TeamActions
from lowtide_hub.sign_on.jwts import NotSignedIn, is_jwt
from lowtide_hub.sign_on.people import Person
from lowtide_hub.sign_on.roles import TEAM_HEADER, Rights

AUDITOR = "auditor"


@contextmanager
def as_unauthorized() -> Iterator[None]:
    try:
        yield
    except NotSignedIn as error:
        raise HTTPException(401, str(error), {"WWW-Authenticate": 'Bearer error="invalid_token"'}) from None


class Guard(HTTPBearer):
    """The dependency that guards every route under /hub. It reads the header itself, as each dependency costs time."""

    def __init__(self, teams: TeamActions, sessions: Sessions, people: People) -> None:
        super().__init__(scheme_name="HTTPBearer", auto_error=False)
        self._teams, self._sessions, self._people = teams, sessions, people

    async def __call__(self, request: HTTPConnection) -> None:
        token = given.credentials if (given := await super().__call__(request)) else ""
        if self._sessions.is_admin_token(token):
            request.state.team = None
        elif token.startswith(PREFIXES) and (session := await self._sessions.find(token)):
            request.state.team = await self._admit(request, session.person) if session.person else session.team
        elif is_jwt(token):
            request.state.team = await self._admit(request, token)
        elif token and (team := await self._teams.holder_of(token)):
            request.state.team = team
        else:
            raise HTTPException(*UNAUTHORIZED)

    async def _admit(self, request: HTTPConnection, shown: Person | str) -> TeamSpec | None:
        """The team that a session's person or a JWT's holder acts for. Only here is an auditor kept to reading."""
        with as_unauthorized():
            person = await self._people.holder_of(shown) if isinstance(shown, str) else self._people.in_session(shown)
        rights = request.scope["rights"] = await self._people.rights(person)
        chosen, named = request.headers.get(TEAM_HEADER), request.query_params.get("team")
        return rights.team_for(chosen, named, is_reading=request.scope["method"] in ("GET", "HEAD"))


def _rights_of(request: Request) -> Rights | None:
    """None for a token."""
    return request.scope.get("rights")


def verified_user(request: Request) -> str | None:
    return rights.person.name if (rights := _rights_of(request)) else None


def is_auditor(request: Request) -> bool:
    """Whether it is as an auditor that the caller makes this request."""
    return bool((rights := _rights_of(request)) and rights.is_auditor and not request.state.team)


async def caller_of(request: Request) -> TeamSpec | None:
    team: TeamSpec | None = request.state.team
    return team


Caller = Annotated[TeamSpec | None, Depends(caller_of)]


async def actor_of(request: Request) -> str:
    """Who is calling, as the audit log names them."""
    if rights := _rights_of(request):
        return rights.person.actor
    team: TeamSpec | None = request.state.team
    return team.name if team else ADMIN


Actor = Annotated[str, Depends(actor_of)]


async def _require_admin(caller: Caller) -> None:
    if caller:
        raise Forbidden(f"Only the admin may do this, and this request is the team {caller.name!r}'s.")


ADMIN_ONLY = (Depends(_require_admin),)


def identity_routes() -> APIRouter:
    router = APIRouter(tags=["teams"])

    @router.get("/whoami")
    async def who_am_i(caller: Caller, request: Request) -> Identity:
        """Whose token or login this is."""
        rights, audits = _rights_of(request), is_auditor(request)
        return Identity(
            team=caller.name if caller else AUDITOR if audits else ADMIN,
            is_admin=not (caller or audits),
            is_auditor=audits,
            user=verified_user(request),
            teams=tuple(rights.teams) if rights else (),
            may_audit=bool(rights and rights.is_auditor),
            may_start_now=caller.allow_start_now if caller else not audits,
        )

    return router
