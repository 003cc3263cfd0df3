"""Which jobs are expected to be late, and when each is next looked at."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide_hub.jobs.lateness import danger_of, warning_of
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import UNFINISHED, Job
from lowtide_hub.store import job_history, job_rows
from lowtide_hub.store.schema import jobs

_DUE_FOR_A_LOOK = (
    select(jobs.c.job_id)
    .where(jobs.c.state.in_(UNFINISHED), jobs.c.due_at <= bindparam("now"))
    .order_by(jobs.c.state, jobs.c.due_at)  # `waiting` sorts last, so a flood of those hides no overrun
    .limit(bindparam("most"))
)


async def due_for_a_look(connection: AsyncConnection, now: datetime, most: int) -> list[str]:
    """The keys of the unfinished jobs that may have overrun, or whose deadlines' risk may have changed."""
    return list(await connection.scalars(_DUE_FOR_A_LOOK, {"now": now, "most": most}))


async def note_risks(connection: AsyncConnection, locked: Sequence[Job], now: datetime) -> list[Change]:
    """Store which of these are expected to be late, and warn of each the first time. Returns those warnings.

    No job gets a new version by this, so the cycle and the engine have nothing to take in.
    """
    stored, rows, warned = await job_rows.lock(connection, [job.id for job in locked]), [], []
    for job in locked:
        danger, was_warned = danger_of(job), stored[job.id]["at_risk"] is not None
        at_risk = bool(danger and danger.since <= now)
        if danger and at_risk and not was_warned:
            warned.append(Change(job, (warning_of(job, danger, now),)))
        rows.append({"id": job.id, **job_rows.watch_columns(job, at_risk if at_risk or was_warned else None)})
    if rows:
        await connection.execute(job_rows.UPDATE, rows)
    await job_history.record(connection, events := job_history.events_of(warned))
    await job_history.tell_webhooks(connection, events, stored, warned)
    return warned


async def count_at_risk(connection: AsyncConnection) -> int:
    return await connection.scalar(select(func.count()).where(jobs.c.at_risk.is_not(None), jobs.c.at_risk)) or 0
