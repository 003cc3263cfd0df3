"""A namespace acts as the one team whose token its Secret holds, and never as the admin."""

from dataclasses import dataclass, field
from typing import Any

from lowtide.errors import Forbidden
from lowtide_operator.client import KubeClient
from lowtide_operator.kinds import TEAM_KEY, TEAM_SECRET
from lowtide_operator.rest import Rest


@dataclass(frozen=True)
class Team:
    name: str
    hub: Rest
    token: str = field(repr=False)

    async def call(self, method: str, path: str, body: object = None, **query: str) -> Any:
        return await self.hub.call(self.token, method, f"/hub/{path}", body, **query)


async def team_of(namespace: str, kube: KubeClient, hub: Rest) -> Team:
    fix = f"Put a team's token, from `lowtide teams add`, under {TEAM_KEY!r} in the Secret {TEAM_SECRET}"
    if not (token := await kube.secret(namespace, TEAM_SECRET, TEAM_KEY)):
        raise Forbidden(f"This namespace has no team. {fix}.")
    try:
        caller = await hub.call(token, "GET", "/hub/whoami")
    except PermissionError:
        raise Forbidden(f"The hub refused this namespace's token. {fix}.") from None
    if caller["is_admin"]:
        raise Forbidden(f"This namespace has the admin's token, which it may not use. {fix}.")
    if caller.get("is_auditor"):
        raise Forbidden(f"This namespace has an auditor's token, which is no team's. {fix}.")
    return Team(caller["team"], hub, token)
