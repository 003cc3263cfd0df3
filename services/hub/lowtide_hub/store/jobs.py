"""Statements that find and count jobs."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import TypeVar

from sqlalchemy import bindparam, func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.jobs import Phase
from lowtide_hub.jobs.model import UNFINISHED, Job, State
from lowtide_hub.jobs.work import workloads_of
from lowtide_hub.keys import SEPARATOR, name_in
from lowtide_hub.store import totals
from lowtide_hub.store.plans import JOBS, job_in, load_jobs
from lowtide_hub.store.schema import jobs
from lowtide_hub.store.schema import plans as plan_rows

T = TypeVar("T")
_IDS_PER_STATEMENT = 100
"""Their documents are parsed in one go, while requests wait."""
ROWS_PER_STATEMENT = 500
"""Where no document is read."""
_VERSIONS = select(jobs.c.job_id, jobs.c.version).where(jobs.c.job_id.in_(bindparam("ids")))
_BY_IDS = JOBS.where(jobs.c.job_id.in_(bindparam("ids")))
_NAMED = select(jobs.c.job_id, jobs.c.team).where(
    or_(jobs.c.job_id.in_(bindparam("names")), jobs.c.given_name.in_(bindparam("names")))
)
"""It leaves the team out, or SQLite would read all of that team's jobs by its index."""
_REQUEUED = JOBS.where(jobs.c.requeued_for.in_(bindparam("teams")))


async def find(connection: AsyncConnection, job_id: str) -> Job | None:
    return next(iter(await find_all(connection, [job_id])), None)


async def find_all(connection: AsyncConnection, job_ids: Collection[str]) -> list[Job]:
    found: list[Job] = []
    for ids in chunks(list(job_ids)):
        found += [job_in(row) for row in await connection.execute(_BY_IDS, {"ids": ids})]
    return found


async def versions(connection: AsyncConnection, job_ids: Collection[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for ids in chunks(list(job_ids), ROWS_PER_STATEMENT):
        found |= {row.job_id: row.version for row in await connection.execute(_VERSIONS, {"ids": ids})}
    return found


async def named(connection: AsyncConnection, names: Collection[str], team: str | None = None) -> list[Job]:
    """The jobs that users know by these ids: one team's, or every team's."""
    found: list[Job] = []
    for some in chunks([name for name in names if SEPARATOR not in name]):
        keys = [row.job_id for row in await connection.execute(_NAMED, {"names": some}) if team in (None, row.team)]
        found += await find_all(connection, keys)
    return found


async def open_runs(connection: AsyncConnection, names: Collection[str], team: str) -> list[Job]:
    """The team's unfinished runs of the manifests with these names."""
    found: list[Job] = []
    for some in chunks(list(names)):
        query = JOBS.where(jobs.c.open_run_of.in_(some), jobs.c.team == team)
        found += await load_jobs(connection, query)
    return found


async def unfinished(connection: AsyncConnection) -> list[Job]:
    """Oldest first."""
    return await load_jobs(connection, JOBS.where(jobs.c.state.in_(UNFINISHED)).order_by(jobs.c.number))


async def open_before(
    connection: AsyncConnection, number: int | None, most: int, team: str | None, phase: Phase | None
) -> dict[str, int]:
    """The numbers of the newest pending or running jobs before that one, by key."""
    found: dict[str, int] = {}
    for each in [phase] if phase else [Phase.PENDING, Phase.RUNNING]:  # one at a time, so an index gives their order
        query = select(jobs.c.job_id, jobs.c.number).where(jobs.c.phase == each)
        query = query.where(jobs.c.team == team) if team else query
        query = query.where(jobs.c.number < number) if number else query
        rows = await connection.execute(query.order_by(jobs.c.number.desc()).limit(most))
        found |= {row.job_id: row.number for row in rows}
    return dict(sorted(found.items(), key=lambda item: -item[1])[:most])


async def requeued(connection: AsyncConnection, teams: Collection[str]) -> list[Job]:
    """Those teams' jobs that wait for another attempt."""
    return [job_in(row) for row in await connection.execute(_REQUEUED, {"teams": list(teams)})]


async def adopted(connection: AsyncConnection, cluster: str) -> list[Job]:
    return await load_jobs(connection, JOBS.where(jobs.c.adopted_on == cluster, jobs.c.state.in_(UNFINISHED)))


async def workload_marks(connection: AsyncConnection, source: str) -> dict[str, str]:
    """For each unfinished Workload of that cluster, by id, a text that changes with its job and its plan."""
    query = select(jobs.c.job_id, jobs.c.version, plan_rows.c.cluster, plan_rows.c.start, plan_rows.c.blocked != "")
    unfinished = jobs.c.adopted_on == workloads_of(source), jobs.c.state.in_(UNFINISHED)
    rows = await connection.execute(query.outerjoin_from(jobs, plan_rows).where(*unfinished))
    return {
        name_in(key): f"{version} {cluster} {start and int(start.timestamp())} {is_blocked}"
        for key, version, cluster, start, is_blocked in rows
    }


async def due(connection: AsyncConnection, state: State, now: datetime, limit: int | None = None) -> list[Job]:
    query = select(jobs.c.document).where(jobs.c.state == state, jobs.c.due_at <= now)
    return list(await connection.scalars(query.order_by(jobs.c.due_at).limit(limit)))


async def unsettled(connection: AsyncConnection, ended_since: datetime, limit: int) -> list[Job]:
    """Jobs whose receipts still wait for actual values, oldest first, since theirs come first."""
    waiting = (jobs.c.state == State.ENDED, jobs.c.due_at.is_not(None), jobs.c.ended_at >= ended_since)
    return list(
        await connection.scalars(select(jobs.c.document).where(*waiting).order_by(jobs.c.ended_at).limit(limit))
    )


async def submitted_after(connection: AsyncConnection, number: int, most: int) -> tuple[list[Job], int, int]:
    """A sample of the jobs after this one, how many each stands for, and the last number. After 0, just the latest."""
    last = await connection.scalar(select(func.max(jobs.c.number))) or 0
    number = number or max(0, last - most)
    one_in = max(1, -((number - last) // most))
    sample: list[Job] = []
    for some in chunks(range(last, number, -one_in)[::-1]):
        sample += await connection.scalars(select(jobs.c.document).where(jobs.c.number.in_(some)))
    return sample, one_in, last


async def held(connection: AsyncConnection) -> list[Job]:
    """The unfinished jobs that are held after a restore, oldest first."""
    rows = await connection.execute(JOBS.where(jobs.c.held_for.is_not(None)))
    return [job_in(row) for row in sorted(rows, key=lambda row: row.number)]


async def count_held(connection: AsyncConnection, team: str | None) -> int:
    is_held = jobs.c.held_for == team if team else jobs.c.held_for.is_not(None)
    return await connection.scalar(select(func.count()).where(is_held)) or 0


async def count_by_phase(connection: AsyncConnection, team: str | None = None) -> dict[Phase, int]:
    sums = await totals.of_team(connection, team)
    return {phase: int(sums[f"phase.{phase}"]) for phase in Phase}


def chunks(items: Sequence[T], size: int = _IDS_PER_STATEMENT) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
