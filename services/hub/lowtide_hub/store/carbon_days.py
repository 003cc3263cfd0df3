"""Statements on the days of carbon that receipts rest on."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy import bindparam, or_, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.messages.carbon import Span
from lowtide.store.database import insert
from lowtide_hub.jobs.model import Job
from lowtide_hub.receipts.carbon_days import Digest, days_behind, whole_day
from lowtide_hub.store.schema import carbon_days, jobs, receipt_days

_UNCHECKED = (
    select(jobs.c.document)
    .where(jobs.c.receipt_unchecked == True)  # noqa: E712 (SQLite's index needs `=`)
    .order_by(jobs.c.number.desc())
    .limit(bindparam("most"))
)


async def watched(connection: AsyncConnection, zones: Collection[str] | None, live_since: datetime) -> list[Span]:
    """The days that may still be revised, of these zones or of all: any from a file, and a service's recent ones."""
    kept = carbon_days.c
    query = select(kept.zone, kept.day).where(or_(kept.from_file, kept.day >= live_since))
    rows = await connection.execute(query if zones is None else query.where(kept.zone.in_(zones)))
    return [whole_day(zone, day) for zone, day in rows]


async def digests(connection: AsyncConnection, days: Collection[Span]) -> dict[Span, Digest]:
    kept = carbon_days.c
    query = select(kept.zone, kept.day, kept.digest).where(
        kept.zone.in_({day.zone for day in days}), kept.day.in_({day.start for day in days})
    )
    return {whole_day(zone, day): digest for zone, day, digest in await connection.execute(query)}


async def record(connection: AsyncConnection, seen: Mapping[Span, Digest], from_files: Collection[Span]) -> None:
    """Keep these digests, and mark as unchecked the receipts that touch an hour whose values have changed."""
    known, parts = await digests(connection, seen), receipt_days.c
    for day, digest in seen.items():
        if (before := known.get(day)) == digest:
            continue
        row = {"zone": day.zone, "day": day.start, "digest": digest, "from_file": day in from_files}
        statement = insert(connection, carbon_days).values(row)
        changes = {"digest": statement.excluded.digest} | ({"from_file": True} if day in from_files else {})
        await connection.execute(statement.on_conflict_do_update(index_elements=["zone", "day"], set_=changes))
        if before:
            touches = or_(*((parts.first_hour <= at) & (parts.last_hour >= at) for at in digest.hours_unlike(before)))
            resting = select(parts.job_id).where(parts.zone == day.zone, parts.day == day.start, touches)
            await connection.execute(update(jobs).where(jobs.c.job_id.in_(resting)).values(receipt_unchecked=True))


async def unchecked(connection: AsyncConnection, limit: int) -> list[Job]:
    """The jobs whose receipts may rest on other values than the digests say, newest first."""
    return list(await connection.scalars(_UNCHECKED, {"most": limit}))


async def mark_checked(connection: AsyncConnection, checked: Sequence[Job]) -> None:
    """Note the days that these receipts rest on. One whose job has moved on meanwhile stays unchecked."""
    parts = [
        {
            "zone": part.day.zone,
            "day": part.day.start,
            "job_id": job.id,
            "first_hour": part.first_hour,
            "last_hour": part.last_hour,
        }
        for job in checked
        if job.receipt
        for part in days_behind(job.receipt)
    ]
    if parts:
        await connection.execute(insert(connection, receipt_days).on_conflict_do_nothing(), parts)
    if checked:
        is_unmoved = jobs.c.job_id == bindparam("id"), jobs.c.version == bindparam("seen")
        statement = update(jobs).where(*is_unmoved).values(receipt_unchecked=False)
        await connection.execute(statement, [{"id": job.id, "seen": job.version} for job in checked])
