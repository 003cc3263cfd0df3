"""Reads what a period counts, in batches and with no connection held between them.

A closed month counts its frozen postings. An open one counts today's receipts, after the adjustments to the closed
months just before it. Only the next open month ever adjusts a month, so two closes cannot both take one correction.
"""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, Text, and_, func, select, type_coerce

from lowtide.store.database import Database
from lowtide_hub.reports.model import Receipted
from lowtide_hub.reports.months import bounds_of, month_after
from lowtide_hub.reports.postings import Posting, adjustments
from lowtide_hub.store.closed_months import Closed, Draft
from lowtide_hub.store.schema import jobs, postings

BATCH = 100
"""Nothing else runs in the hub while a batch is worked on."""
_JOBS = select(jobs.c.number, jobs.c.version, type_coerce(jobs.c.document, Text).label("document"))
_HAS_RECEIPT = jobs.c.co2_g.is_not(None)


@dataclass(frozen=True)
class Scope:
    """One team's postings or everyone's, at or after `since` and before `until`."""

    team: str | None
    since: datetime | None
    until: datetime | None

    def within(self, start: datetime | None, end: datetime | None) -> "Scope | None":
        """The part of it that lies between these, if any does."""
        since = max(filter(None, (self.since, start)), default=None)
        until = min(filter(None, (self.until, end)), default=None)
        return None if since and until and since >= until else replace(self, since=since, until=until)

    def conditions(self, team: ColumnElement[str], at: ColumnElement[datetime]) -> list[ColumnElement[bool]]:
        return [
            *([team == self.team] if self.team else []),
            *([at >= self.since] if self.since else []),
            *([at < self.until] if self.until else []),
        ]


async def batches(database: Database, closed: Mapping[str, Closed], scope: Scope) -> AsyncIterator[list[Posting]]:
    """None is empty. A month that is closed meanwhile is read as open throughout."""
    readers, unadjusted = [], []
    open_from = None
    for month, each in closed.items():
        start, end = bounds_of(month)
        if part := scope.within(open_from, start):
            readers.append(_of_today(database, part))
        if scope.within(start, end):
            readers.append(_frozen(database, each.draft, scope))
        unadjusted.append(month)
        open_from = end
        if month_after(month) not in closed:
            if (part := scope.within(end, None)) and part.since == end:
                drafts = [one.draft.id for one in closed.values()]
                readers += [_adjustments(database, drafts, one, scope.team, end) for one in unadjusted]
            unadjusted = []
    if part := scope.within(open_from, None):
        readers.append(_of_today(database, part))
    for reader in readers:
        async for batch in reader:
            yield batch


async def _of_today(database: Database, scope: Scope) -> AsyncIterator[list[Posting]]:
    """The numbers are bounded on both sides, or a database might sort the whole period again for each batch."""
    conditions = scope.conditions(jobs.c.team, jobs.c.ended_at)
    bounds = select(func.min(jobs.c.number), func.max(jobs.c.number)).where(jobs.c.ended_at.is_not(None), *conditions)
    async with database.read() as connection:
        first, last = (await connection.execute(bounds)).one()
    query = _JOBS.where(_HAS_RECEIPT, *conditions).order_by(jobs.c.number).limit(BATCH)
    while first is not None:
        async with database.read() as connection:
            rows = (await connection.execute(query.where(jobs.c.number.between(first, last)))).all()
        if not rows:
            return
        first = rows[-1].number + 1
        yield list(map(_of_job, rows))


async def _frozen(database: Database, draft: Draft, scope: Scope) -> AsyncIterator[list[Posting]]:
    query = select(postings).where(draft.rows_in(postings), *scope.conditions(postings.c.team, postings.c.at))
    query, last = query.order_by(postings.c.position).limit(BATCH), -1
    while True:
        async with database.read() as connection:
            rows = (await connection.execute(query.where(postings.c.position > last))).all()
        if not rows:
            return
        last = rows[-1].position
        yield list(map(_as_posted, rows))


async def _adjustments(
    database: Database, drafts: Sequence[str], month: str, team: str | None, at: datetime
) -> AsyncIterator[list[Posting]]:
    """What has changed in a closed month since it was last posted. A job whose version is the same is not read."""
    is_in_month = and_(_HAS_RECEIPT, *Scope(team, *bounds_of(month)).conditions(jobs.c.team, jobs.c.ended_at))
    is_posted = and_(postings.c.ended_in == month, postings.c.draft.in_(drafts))
    # Not a join, which a database whose statistics lack this month may plan as a loop within a loop.
    of_today = select(jobs.c.number).where(is_in_month)
    of_then = select(postings.c.number).where(is_posted, *([postings.c.team == team] if team else []))
    changed = of_today.add_columns(jobs.c.version).except_(of_then.add_columns(postings.c.version))
    async with database.read() as connection:
        numbers = sorted({*await connection.scalars(changed), *await connection.scalars(of_then.except_(of_today))})
    for first in range(0, len(numbers), BATCH // 2):
        these = numbers[first : first + BATCH // 2]
        async with database.read() as connection:
            posted = await connection.execute(select(postings).where(is_posted, postings.c.number.in_(these)))
            current = await connection.execute(_JOBS.add_columns(is_in_month).where(jobs.c.number.in_(these)))
        latest = {row.number: row for row in sorted(posted, key=lambda row: (row.month, row.position))}
        standing = {number: _as_posted(row) for number, row in latest.items() if not row.reverses}
        today = {row.number: _of_job(row) for row in current if row[-1]}
        if batch := [each for number in these for each in adjustments(standing.get(number), today.get(number), at)]:
            yield batch


def _of_job(row: "Row[*tuple[Any, ...]]") -> Posting:
    job = Receipted.model_validate_json(row.document)
    return Posting(job, row.number, row.version, job.ended_at)


def _as_posted(row: "Row[*tuple[Any, ...]]") -> Posting:
    return Posting(row.document, row.number, row.version, row.at, row.reverses)
