"""The jobs that are past their gates, parsed once for each version, since several loops read them all at each tick."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide_hub.jobs.model import HOLDING_ROOM, Job
from lowtide_hub.store.jobs import find_all
from lowtide_hub.store.schema import jobs

_VERSIONS = select(jobs.c.number, jobs.c.job_id, jobs.c.version).where(jobs.c.state.in_(HOLDING_ROOM))


class LiveJobs:
    """Never ask in a transaction that has already saved a job: were it undone, that version would be used again."""

    def __init__(self) -> None:
        self._kept: dict[str, Job] = {}

    def __len__(self) -> int:
        return len(self._kept)

    @property
    def last_seen(self) -> Iterable[Job]:
        """As of the last read or commit. The leader's cycle reads them at each turn."""
        return self._kept.values()

    def note_committed(self, saved: Iterable[Job]) -> None:
        """Keep these, which saves parsing them."""
        for job in saved:
            if job.state in HOLDING_ROOM:
                self._kept[job.id] = job
            else:
                self._kept.pop(job.id, None)

    async def all(self, connection: AsyncConnection) -> list[Job]:
        """Oldest first."""
        rows, kept = sorted(map(tuple, (await connection.execute(_VERSIONS)).all())), self._kept
        known = {key: job for _, key, version in rows if (job := kept.get(key)) and job.version == version}
        known |= {job.id: job for job in await find_all(connection, [key for _, key, _ in rows if key not in known])}
        self._kept = {key: job for _, key, _ in rows if (job := known[key]).state in HOLDING_ROOM}
        return list(self._kept.values())
