"""A job's id and an ensemble's name are their team's own. Inside the hub each also has a key, which no other has.

The key is `TEAM/NAME`, or the bare name for the admin's and for those that an earlier release stored.
"""

from collections.abc import Mapping
from typing import TypeVar

from lowtide.api.teams import ADMIN, TeamSpec
from lowtide.errors import Conflict, Forbidden

T = TypeVar("T")

SEPARATOR = "/"
"""No name may hold it."""


def key_for(team: str, name: str, *, is_shared: bool = False) -> str:
    """With `is_shared`, another team has the name too, and may have it as a bare key."""
    return name if team == ADMIN and not is_shared else f"{team}{SEPARATOR}{name}"


def name_in(key: str) -> str:
    return key.rpartition(SEPARATOR)[2]


def key_beside(key: str, name: str) -> str:
    """The key of an ensemble, from that of one of its tasks."""
    return key.removesuffix(name_in(key)) + name


def team_meant(caller: TeamSpec | None, team: str | None) -> str | None:
    """Whose name a request is about. None, for the admin alone, means whoever has it."""
    if caller and team and team != caller.name:
        raise Forbidden(f"Only the admin may name another team, and this request is the team {caller.name!r}'s.")
    return caller.name if caller else team or None


def the_one(noun: str, name: str, by_team: Mapping[str, T], team: str | None) -> T | None:
    """With no team, the admin's own comes first, so that no team can change what the admin's scripts act on."""
    if team or ADMIN in by_team:
        return by_team.get(team or ADMIN)
    if len(by_team) > 1:
        teams = sorted(by_team)
        raise Conflict(
            f"The teams {', '.join(teams[:-1])} and {teams[-1]} each have {noun} named {name!r}. "
            f"Say whose, as with --team {teams[0]}, or with ?team={teams[0]} over HTTP."
        )
    return next(iter(by_team.values()), None)
