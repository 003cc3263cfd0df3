"""Watches the jobs that are past their gates: hands them kept room, and takes back the stranded."""

from lowtide.store.database import Connection
from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import Change, recall
from lowtide_hub.jobs.model import State
from lowtide_hub.runs.kept_room import follow_kept_room
from lowtide_hub.runs.orders import why_recall
from lowtide_hub.store import clusters, job_writes


async def recall_stranded(hub: Context) -> None:
    """Under the fleet's lock, which a dispatcher that comes back must take before it is given any order."""
    async with hub.database.read() as connection:
        if not await _recalls(hub, connection):
            return
    async with hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
        saved = await job_writes.save(connection, await _recalls(hub, connection))
    hub.committed(saved)


async def hand_over_room(hub: Context) -> None:
    """It needs no lock: the room is already theirs, and no order is given for a job until this has been stored."""
    async with hub.database.read() as connection:
        live = await hub.live.all(connection)
        if not any(job.awaits_room for job in live):
            return
        known = await clusters.load_all(connection)
    await hub.save(follow_kept_room(live, known, hub.clock()))


async def _recalls(hub: Context, connection: Connection) -> list[Change]:
    released = [job for job in await hub.live.all(connection) if job.state is State.RELEASED]
    known, now = await clusters.load_all(connection) if released else {}, hub.clock()
    return [recall(job, why, now) for job in released if (why := why_recall(job, known, now))]
