"""Statements on the audit log. The database refuses to change or remove an entry."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, and_, func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.audit import AuditEntry, AuditRecord
from lowtide_hub.audit.bearing import WORK, bearing_part
from lowtide_hub.audit.model import Difference
from lowtide_hub.store.schema import audit_log

_LOG = audit_log.c


@dataclass(frozen=True)
class Filter:
    since: datetime | None = None
    until: datetime | None = None
    actor: str | None = None
    action: str | None = None
    """An action, or a kind such as `cluster` for all of its actions."""
    subject: str | None = None
    team: str | None = None
    reader: str | None = None
    """Only what this team may read."""


async def append(connection: AsyncConnection, actor: str, at: datetime, differences: Iterable[Difference]) -> None:
    rows = [
        entry.model_dump(include={"at", "actor", "action", "subject"})
        | {"team": each.team, "bears_on_figures": bearing_part(entry) is not None, "document": entry}
        for each in differences
        if (entry := each.as_entry(actor, at))
    ]
    if rows:
        await connection.execute(audit_log.insert(), rows)


async def page(
    connection: AsyncConnection, wanted: Filter, cursor: int | None, limit: int
) -> tuple[list[AuditRecord], int | None]:
    """Newest first, and the cursor for the next page."""
    equal = {"actor": wanted.actor, "subject": wanted.subject, "team": wanted.team}
    query = select(_LOG.number, _LOG.team, _LOG.document).where(
        *_within(wanted.since, wanted.until), *(_LOG[name] == value for name, value in equal.items() if value)
    )
    if wanted.action:
        query = query.where(or_(_LOG.action == wanted.action, _is_of_kind(wanted.action)))
    if wanted.reader:
        query = query.where(_is_own(wanted.reader))
    if cursor is not None:
        query = query.where(_LOG.number < cursor)
    rows = (await connection.execute(query.order_by(_LOG.number.desc()).limit(limit + 1))).all()
    records = [AuditRecord(**dict(row.document), team=row.team) for row in rows[:limit]]
    return records, rows[limit - 1].number if len(rows) > limit else None


async def bearing_on_figures(
    connection: AsyncConnection, wanted: Filter, clusters: Collection[str], most: int
) -> tuple[Sequence[AuditEntry], int]:
    """A period's entries for a report, oldest first, and how many are left out.

    Those of jobs and ensembles are left out first, and then the oldest. Of what concerns the whole fleet, a `reader`
    gets only the releases and those `clusters`.
    """
    conditions = [_LOG.bears_on_figures, *_within(wanted.since, wanted.until)]
    if wanted.reader:
        of_its_clusters = and_(_is_of_kind("cluster"), _LOG.subject.in_(clusters))
        conditions.append(or_(_is_own(wanted.reader), of_its_clusters, _is_of_kind("release")))
    is_work = or_(*map(_is_of_kind, WORK))
    query = select(_LOG.number, _LOG.document, func.count().over().label("total")).where(*conditions)
    rows = (await connection.execute(query.order_by(is_work, _LOG.number.desc()).limit(most))).all()
    entries = [bearing_part(row.document) or row.document for row in sorted(rows, key=lambda row: row.number)]
    return entries, rows[0].total - len(rows) if rows else 0


def _within(since: datetime | None, until: datetime | None) -> list[ColumnElement[bool]]:
    return [*([_LOG.at >= since] if since else []), *([_LOG.at < until] if until else [])]


def _is_of_kind(kind: str) -> ColumnElement[bool]:
    return _LOG.action.startswith(f"{kind}.", autoescape=True)


def _is_own(team: str) -> ColumnElement[bool]:
    """What concerns the team, and not a removed one that had its name."""
    earlier = audit_log.alias().c
    added = select(func.max(earlier.number)).where(earlier.subject == team, earlier.action == "team.added")
    return and_(_LOG.team == team, _LOG.number >= func.coalesce(added.scalar_subquery(), 0))
