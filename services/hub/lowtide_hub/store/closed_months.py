"""Closed months, with the bytes that they issued.

A close writes its postings and files as a *draft*, in many short transactions. They count only once `closed_months`
names that draft, which one row does for one draft of a month. After that, nothing changes or deletes them.
"""

import zlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

from sqlalchemy import ColumnElement, Table, and_, delete, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.months import ClosedMonth
from lowtide.store.database import Database, insert
from lowtide_hub.reports.months import month_at
from lowtide_hub.reports.postings import Posting
from lowtide_hub.store.schema import closed_months, issued_files, postings

Form = Literal["runs", "json", "csv", "html"]
DELETED_AT_ONCE = 500


@dataclass(frozen=True)
class Draft:
    month: str
    id: str

    def rows_in(self, table: Table) -> ColumnElement[bool]:
        return and_(table.c.month == self.month, table.c.draft == self.id)


@dataclass(frozen=True)
class Closed:
    draft: Draft
    record: ClosedMonth


async def load_all(database: Database) -> dict[str, Closed]:
    """By month, from the earliest."""
    async with database.read() as connection:
        rows = await connection.execute(select(closed_months).order_by(closed_months.c.month))
        return {row.month: Closed(Draft(row.month, row.draft), row.document) for row in rows}


async def add_postings(connection: AsyncConnection, draft: Draft, first: int, batch: Sequence[Posting]) -> None:
    rows = [
        {
            "month": draft.month,
            "draft": draft.id,
            "position": position,
            "ended_in": month_at(each.job.ended_at),
            "number": each.number,
            "version": each.version,
            "team": each.job.team,
            "at": each.at,
            "reverses": each.reverses,
            "document": each.job,
        }
        for position, each in enumerate(batch, first)
    ]
    await connection.execute(postings.insert(), rows)


async def add_part(connection: AsyncConnection, draft: Draft, form: Form, position: int, content: bytes) -> None:
    """Add to a file. Its parts are numbered from 0, with no gap."""
    key = {"month": draft.month, "draft": draft.id, "form": form, "position": position}
    await connection.execute(issued_files.insert(), key | {"content": zlib.compress(content)})


async def commit(connection: AsyncConnection, draft: Draft, record: ClosedMonth) -> bool:
    """Close the month with this draft. False if another was first."""
    statement = insert(connection, closed_months).on_conflict_do_nothing().returning(closed_months.c.month)
    added = await connection.execute(statement, {"month": draft.month, "draft": draft.id, "document": record})
    return bool(added.all())


async def issued(database: Database, draft: Draft, form: Form) -> AsyncIterator[bytes]:
    """A file's bytes, part by part."""
    query = select(issued_files.c.content).where(draft.rows_in(issued_files), issued_files.c.form == form)
    for position in count():
        async with database.read() as connection:
            content = await connection.scalar(query.where(issued_files.c.position == position))
        if content is None:
            return
        yield zlib.decompress(content)


async def drop_other_drafts(database: Database, kept: Draft) -> None:
    """Delete what other closes of a closed month have written: those that came second, or were cut off."""
    for table in (postings, issued_files):
        others = table.c.month == kept.month, table.c.draft != kept.id
        async with database.read() as connection:
            last = await connection.scalar(select(func.max(table.c.position)).where(*others))
            drafts = list(await connection.scalars(select(table.c.draft).where(*others).distinct()))
        for first in range(0 if last is None else last + 1)[::DELETED_AT_ONCE]:
            these = table.c.draft.in_(drafts), table.c.position < first + DELETED_AT_ONCE
            async with database.write() as connection:
                await connection.execute(delete(table).where(*others, *these))
