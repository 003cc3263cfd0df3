"""Statements on teams' tokens and use."""

from collections import defaultdict
from datetime import datetime

from sqlalchemy import ColumnElement, bindparam, delete, func, or_, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.teams import TeamSpec, Token, Usage
from lowtide.resources import GPU_TYPE, RESOURCE_UNITS, Resources
from lowtide_hub.store import totals
from lowtide_hub.store.schema import held_nodes, jobs, teams, tokens


def token_is_valid(at: datetime | ColumnElement[datetime]) -> ColumnElement[bool]:
    return or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > at)


_HOLDER = (
    select(teams.c.document).join(tokens).where(tokens.c.hash == bindparam("hash"), token_is_valid(bindparam("now")))
)
_NODES = select(held_nodes.c.team, *(func.sum(held_nodes.c[name]) for name in RESOURCE_UNITS)).group_by("team")
_NODES_OF_ONE = _NODES.where(held_nodes.c.team == bindparam("team"))
_WITH_GPUS = select(held_nodes.c.team, held_nodes.c.gpu, held_nodes.c.document).where(held_nodes.c.gpu > 0)


def lock_for(team: str) -> str:
    """Held from reading a team's use until its new jobs are stored, so that quotas hold across replicas."""
    return f"hub.team.{team}"


async def usage(connection: AsyncConnection, team: str, now: datetime) -> Usage:
    """An ensemble counts by its members' nodes, busy or idle, and not by the sizes of the tasks on them."""
    return _usage(await totals.of_team(connection, team), (await nodes(connection, team)).get(team), now)


async def usages(connection: AsyncConnection, now: datetime) -> defaultdict[str, Usage]:
    """By team."""
    sums, held = await totals.of_each_team(connection), await nodes(connection)
    found = {team: _usage(sums.get(team) or defaultdict(float), held.get(team), now) for team in {*sums, *held}}
    return defaultdict(Usage, found)


async def nodes(connection: AsyncConnection, team: str | None = None) -> dict[str, Resources]:
    """What the ensembles of each team hold, or those of one."""
    rows = await (connection.execute(_NODES_OF_ONE, {"team": team}) if team else connection.execute(_NODES))
    held = {name: Resources(cpu=cpu, mem_gb=mem_gb, gpu=gpu) for name, cpu, mem_gb, gpu in rows}
    for name, gpus, document in await connection.execute(_WITH_GPUS) if any(x.gpu for x in held.values()) else ():
        if name in held and document.gpu_type:
            held[name] += Resources.of({GPU_TYPE + document.gpu_type: gpus})
    return held


async def unfinished(connection: AsyncConnection) -> dict[str, tuple[Resources, int]]:
    """By team: what its unfinished jobs ask for, without ensembles' tasks, and how many jobs wait."""
    by_team = await totals.of_each_team(connection)
    return {team: (_asked(sums), int(sums["state.waiting"])) for team, sums in by_team.items()}


async def count_without_held(connection: AsyncConnection, team: str) -> int:
    """Its unfinished jobs, but for the adopted Jobs that still wait."""
    sums = await totals.of_team(connection, team)
    return int(sums["unfinished.jobs"] - sums["held.jobs"])


def _usage(sums: defaultdict[str, float], held: Resources | None, now: datetime) -> Usage:
    month, asked = totals.month_of(now), _asked(sums)
    receipts_g = sum(grams for name, grams in sums.items() if name.startswith("month.") and name >= month)
    return Usage(
        unfinished=Resources(**{name: round(asked[name] + (held[name] if held else 0), 9) for name in RESOURCE_UNITS}),
        jobs=int(sums["unfinished.jobs"]),
        receipts_g=round(receipts_g, 9),
        estimates_g=round(sums["estimates_g"], 9),
    )


def _asked(sums: defaultdict[str, float]) -> Resources:
    return Resources(**{name: round(sums[f"unfinished.{name}"], 9) for name in RESOURCE_UNITS})


async def has_jobs(connection: AsyncConnection, team: str) -> bool:
    return await connection.scalar(select(jobs.c.number).where(jobs.c.team == team).limit(1)) is not None


async def holder_of(connection: AsyncConnection, token_hash: str, now: datetime) -> TeamSpec | None:
    team: TeamSpec | None = await connection.scalar(_HOLDER, {"hash": token_hash, "now": now})
    return team


async def valid_tokens(connection: AsyncConnection, now: datetime) -> list[Token]:
    query = select(tokens).where(token_is_valid(now)).order_by(tokens.c.created_at, tokens.c.token_id)
    return [Token.model_validate(row, from_attributes=True) for row in await connection.execute(query)]


async def add_token(connection: AsyncConnection, token: Token, token_hash: str) -> None:
    await connection.execute(delete(tokens).where(tokens.c.expires_at <= token.created_at))
    await connection.execute(tokens.insert(), {**dict(token), "hash": token_hash})


async def expire_tokens(connection: AsyncConnection, team: str, at: datetime) -> None:
    await connection.execute(update(tokens).where(tokens.c.team == team, token_is_valid(at)).values(expires_at=at))


async def remove_tokens(connection: AsyncConnection, team: str, token_id: str | None) -> int:
    statement = delete(tokens).where(tokens.c.team == team)
    if token_id is not None:
        statement = statement.where(tokens.c.token_id == token_id)
    return (await connection.execute(statement)).rowcount
