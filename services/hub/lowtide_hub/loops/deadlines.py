"""Flags the jobs that overrun their estimates, and warns of those that will be late. It reads only those now due."""

from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import notice_overrun
from lowtide_hub.store import job_rows, job_writes, risks

MOST_IN_A_TICK, PAGE = 500, 100


async def watch_deadlines(hub: Context) -> None:
    async with hub.database.read() as connection:
        due = await risks.due_for_a_look(connection, hub.clock(), MOST_IN_A_TICK)
    for first in range(0, len(due), PAGE):
        async with hub.transaction() as connection:
            found, now = await job_rows.find_locked(connection, due[first : first + PAGE]), hub.clock()
            changes = [notice_overrun(job, now) for job in found]
            flagged = await job_writes.save(connection, [change for change in changes if change.events])
            warned = await risks.note_risks(connection, [change.job for change in changes], now)
        hub.committed([*flagged, *warned])
