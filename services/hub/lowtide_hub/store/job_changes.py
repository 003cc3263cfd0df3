"""The changes to waiting jobs that the cycle has yet to take in. Each is noted in the transaction that makes it."""

from collections.abc import Iterable, Sequence

from sqlalchemy import bindparam, case, delete, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.jobs import Phase
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.store.schema import job_changes, jobs, plans

PATIENCE_SECONDS = 3600
"""In a flood of changes, a job with no deadline is taken in like one that must start this long after it came."""

Versions = dict[str, int | None]
"""By id. A job that does not wait has none."""

_FIRST = (
    select(job_changes.c.number, *jobs.c["job_id", "version", "state"])
    .join_from(job_changes, jobs, job_changes.c.job_id == jobs.c.job_id)
    .order_by(job_changes.c.wanted_by, job_changes.c.number)
    .limit(bindparam("most"))
)
_PENDING = (
    select(*jobs.c["number", "job_id", "version", "state", "ensemble"])
    .where(jobs.c.phase == Phase.PENDING, jobs.c.number > bindparam("after"))
    .order_by(jobs.c.number)
    .limit(bindparam("most"))
)
_NEEDED_AT = case((plans.c.start < jobs.c.due_at, plans.c.start), else_=func.coalesce(jobs.c.due_at, plans.c.start))
_ALL_WAITING = (
    select(jobs.c.job_id)
    .outerjoin_from(jobs, plans)
    .where(jobs.c.state == State.WAITING, jobs.c.ensemble.is_(None))
    .order_by(jobs.c.at_risk.is_not(True), _NEEDED_AT.nulls_last(), jobs.c.number)
)
_REMOVE = delete(job_changes).where(job_changes.c.number.in_(bindparam("numbers")))


async def note(connection: AsyncConnection, changed: Iterable[Job]) -> None:
    if rows := [{"job_id": job.id, "wanted_by": _wanted_by(job)} for job in changed if not job.spec.is_task]:
        await connection.execute(job_changes.insert(), rows)


async def first(connection: AsyncConnection, most: int) -> tuple[list[int], Versions]:
    """The most pressing changes' numbers, and their jobs as they are now."""
    rows = (await connection.execute(_FIRST, {"most": most})).all()
    versions = {job_id: version if state == State.WAITING else None for _, job_id, version, state in rows}
    return [row[0] for row in rows], versions


async def remove(connection: AsyncConnection, numbers: Sequence[int]) -> None:
    if numbers:
        await connection.execute(_REMOVE, {"numbers": numbers})


async def all_waiting(connection: AsyncConnection) -> Sequence[str]:
    """Their ids: first those that will be late, and then by their planned or latest start, whichever is sooner."""
    return (await connection.scalars(_ALL_WAITING)).all()


async def waiting_after(connection: AsyncConnection, number: int, most: int) -> tuple[int | None, Versions]:
    """A page of the jobs that wait for a plan's start, and the number to go on from unless it was the last."""
    rows = (await connection.execute(_PENDING, {"after": number, "most": most})).all()
    waiting: Versions = {key: version for _, key, version, state, of in rows if state == State.WAITING and not of}
    return rows[-1].number if len(rows) == most else None, waiting


def _wanted_by(job: Job) -> float:
    if job.state is not State.WAITING or job.hurried or job.move or job.resumes_at:
        return 0
    return latest.timestamp() if (latest := job.latest_start) else job.earliest_start.timestamp() + PATIENCE_SECONDS
