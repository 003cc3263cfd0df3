"""Statements on the database's lineage: its id, its clusters' counters, and its last restore."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, delete, select, true, update
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.teams import Token
from lowtide.store.database import upsert
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.jobs.model import UNFINISHED, Job
from lowtide_hub.restores.model import Restore, Stray
from lowtide_hub.store.plans import JOBS, load_jobs
from lowtide_hub.store.schema import counters, ensembles, jobs, lineage, sessions, tokens
from lowtide_hub.store.teams import token_is_valid

VERSIONS_LOST = 100_000
"""More than any job goes through."""
_LINEAGE = select(*lineage.c["id", "restored_at"], *counters.c["cluster", "value"]).outerjoin(counters, true())


@dataclass(frozen=True)
class Lineage:
    database: str
    restored_at: int
    """The counter at the last restore, or 0."""
    counters: Mapping[str, int]

    def highest_for(self, cluster: str) -> int:
        """The highest counter that a cluster can have been told."""
        return max(self.counters.get(cluster, 0), self.restored_at)


async def load(connection: AsyncConnection) -> Lineage:
    rows = (await connection.execute(_LINEAGE)).all()
    return Lineage(rows[0].id, rows[0].restored_at, {name: value for _, _, name, value in rows if name is not None})


async def set_counters(connection: AsyncConnection, values: Mapping[str, int]) -> None:
    await upsert(connection, counters, [{"cluster": cluster, "value": value} for cluster, value in values.items()])


async def last(connection: AsyncConnection) -> Restore | None:
    found: Restore | None = await connection.scalar(select(lineage.c.restore))
    return found


async def strays(connection: AsyncConnection, ensemble: Ensemble) -> Sequence[Stray]:
    """Those that may be its tasks."""
    restore = await last(connection) if ensemble.restored else None
    return restore.strays if restore else ()


async def put(connection: AsyncConnection, restore: Restore) -> None:
    await connection.execute(update(lineage).values(restore=restore, restored_at=restore.counter))


async def lock_unfinished_jobs(connection: AsyncConnection) -> list[Job]:
    """Each skips the versions that it may have had since the backup, which a hub that ran on may still keep."""
    query = JOBS.where(jobs.c.state.in_(UNFINISHED)).order_by(jobs.c.job_id).with_for_update(of=jobs)
    found = [
        job.model_copy(update={"version": job.version + VERSIONS_LOST}) for job in await load_jobs(connection, query)
    ]
    if found:
        rows = [{"id": job.id, "version": job.version, "document": job} for job in found]
        await connection.execute(update(jobs).where(jobs.c.job_id == bindparam("id")), rows)
    return found


async def end_sessions(connection: AsyncConnection) -> None:
    await connection.execute(delete(sessions))


async def unfinished_ensembles(connection: AsyncConnection) -> list[Ensemble]:
    query = select(ensembles.c.document).where(ensembles.c.due_at.is_not(None)).order_by(ensembles.c.number)
    return list(await connection.scalars(query))


async def tokens_from(connection: AsyncConnection, cut: datetime, now: datetime) -> list[Token]:
    """Those that were issued by then, and work now."""
    query = select(tokens).where(tokens.c.created_at <= cut, token_is_valid(now))
    rows = await connection.execute(query.order_by(tokens.c.team, tokens.c.created_at))
    return [Token.model_validate(row, from_attributes=True) for row in rows]
