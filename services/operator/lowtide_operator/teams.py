"""A namespace acts as the one team whose token its Secret holds, and never as the admin."""

from dataclasses import dataclass

from lowtide.client import AsyncClient
from lowtide.errors import Forbidden, Refusal
from lowtide_operator.client import KubeClient
from lowtide_operator.kinds import TEAM_KEY, TEAM_SECRET


@dataclass(frozen=True)
class Team:
    name: str
    hub: AsyncClient
    """With the team's token."""


async def team_of(namespace: str, kube: KubeClient, hub: AsyncClient) -> Team:
    fix = f"Put a team's token, from `lowtide teams add`, under {TEAM_KEY!r} in the Secret {TEAM_SECRET}"
    if not (token := await kube.secret(namespace, TEAM_SECRET, TEAM_KEY)):
        raise Forbidden(f"This namespace has no team. {fix}.")
    try:
        caller = await (hub := hub.with_token(token)).whoami()
    except (PermissionError, Refusal):
        raise Forbidden(f"The hub refused this namespace's token. {fix}.") from None
    if caller.is_admin:
        raise Forbidden(f"This namespace has the admin's token, which it may not use. {fix}.")
    if caller.is_auditor:
        raise Forbidden(f"This namespace has an auditor's token, which is no team's. {fix}.")
    return Team(caller.team, hub)
