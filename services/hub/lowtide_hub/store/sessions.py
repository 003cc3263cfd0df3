"""Statements on sessions, and on the sign-in links that have been used."""

from datetime import datetime, timedelta

from sqlalchemy import delete, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.teams import TeamSpec
from lowtide.store.database import insert
from lowtide.values import Value
from lowtide_hub.sign_on.people import Person
from lowtide_hub.store.schema import sessions, teams, tokens, used_links
from lowtide_hub.store.teams import token_is_valid

CLOCK_SKEW = timedelta(hours=1)
"""A used link is remembered this long past its expiry, for a replica whose clock is behind."""


class LiveSession(Value):
    """With neither a team nor a person, it is the admin's."""

    team: TeamSpec | None
    person: Person | None


async def use_link(connection: AsyncConnection, link_hash: str, expires_at: datetime, now: datetime) -> bool:
    """True for its first use only, however many replicas are asked at once."""
    await connection.execute(delete(used_links).where(used_links.c.expires_at < now - CLOCK_SKEW))
    statement = insert(connection, used_links).values(hash=link_hash, expires_at=expires_at).on_conflict_do_nothing()
    return await connection.scalar(statement.returning(used_links.c.hash)) is not None


async def hold_token(connection: AsyncConnection, token_hash: str, now: datetime) -> str | None:
    """The id of a team's valid token, which cannot be revoked until the transaction ends."""
    query = select(tokens.c.token_id).where(tokens.c.hash == token_hash, token_is_valid(now)).with_for_update(read=True)
    token_id: str | None = await connection.scalar(query)
    return token_id


async def add(
    connection: AsyncConnection, session_hash: str, holder: str | Person | None, expires_at: datetime, now: datetime
) -> None:
    """`holder` is the id of a team's token, a person, or None for the admin."""
    whose = {"person" if isinstance(holder, Person) else "token_id": holder}
    await connection.execute(delete(sessions).where(sessions.c.expires_at <= now))
    await connection.execute(sessions.insert(), {"hash": session_hash, "expires_at": expires_at, **whose})


async def find(connection: AsyncConnection, session_hash: str, now: datetime) -> LiveSession | None:
    query = (
        select(teams.c.document, sessions.c.person)
        .select_from(sessions.outerjoin(tokens).outerjoin(teams))
        .where(sessions.c.hash == session_hash, sessions.c.expires_at > now)
        .where(or_(sessions.c.token_id.is_(None), teams.c.name.is_not(None) & token_is_valid(now)))
    )
    row = (await connection.execute(query)).first()
    return None if row is None else LiveSession(team=row.document, person=row.person)


async def remove(connection: AsyncConnection, session_hash: str) -> bool:
    return bool((await connection.execute(delete(sessions).where(sessions.c.hash == session_hash))).rowcount)
