"""Forgets old output and history. Jobs and their receipts stay, since reports and repeated submissions rest on them."""

from datetime import datetime

import structlog
from sqlalchemy import delete, exists, func, select

from lowtide.store.database import Database
from lowtide_hub.jobs.model import State
from lowtide_hub.store import measured_watts, runtimes
from lowtide_hub.store.schema import ensemble_events, ensembles, job_events, job_logs, jobs, outbox

log = structlog.get_logger()

BATCH = 500


async def forget_old(
    database: Database, logs_before: datetime, events_before: datetime, most_outbox_events: int
) -> None:
    """In short transactions, so that nothing waits long for it."""
    for table, before in ((job_logs, logs_before), (job_events, events_before)):
        old = (
            select(table.c.job_id).join(jobs).where(jobs.c.state == State.ENDED, jobs.c.ended_at < before).limit(BATCH)
        )
        while True:
            async with database.read() as connection:
                job_ids = set(await connection.scalars(old))
            if not job_ids:
                break
            async with database.write() as connection:
                await connection.execute(delete(table).where(table.c.job_id.in_(job_ids)))
    await _forget_ensembles_history(database, events_before)
    await runtimes.forget_old(database, events_before)
    await measured_watts.forget_old(database, events_before)
    await _bound_outbox(database, most_outbox_events)


async def _forget_ensembles_history(database: Database, before: datetime) -> None:
    has_history = exists().where(ensemble_events.c.ensemble == ensembles.c.name)
    async with database.read() as connection:
        ended = await connection.scalars(select(ensembles.c.document).where(ensembles.c.due_at.is_(None), has_history))
    for key in [each.id for each in ended if each.ended_at < before]:
        async with database.write() as connection:
            await connection.execute(delete(ensemble_events).where(ensemble_events.c.ensemble == key))


async def _bound_outbox(database: Database, most: int) -> None:
    """It fills only while the broker is away. Our own loops compare state on a timer, and lose nothing by this."""
    newest = select(func.max(outbox.c.number)).scalar_subquery()
    async with database.write() as connection:
        if dropped := (await connection.execute(delete(outbox).where(outbox.c.number <= newest - most))).rowcount:
            log.warning("the oldest unpublished events were dropped", events=dropped)
