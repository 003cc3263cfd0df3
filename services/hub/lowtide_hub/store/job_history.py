"""Jobs' events: kept as their histories, and passed on to the outbox and to webhooks."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.jobs import HistoryEntry
from lowtide.messages.jobs import JobEvent
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.store import totals, webhooks
from lowtide_hub.store.outbox import announce
from lowtide_hub.store.schema import job_events
from lowtide_hub.webhooks.payloads import job_payloads


async def history(connection: AsyncConnection, job_id: str) -> list[HistoryEntry]:
    rows = await connection.execute(select(job_events).where(job_events.c.job_id == job_id).order_by("number"))
    return [HistoryEntry(at=row.at, type=row.topic.removeprefix("job."), message=row.message) for row in rows]


def events_of(changes: Sequence[Change]) -> list[tuple[str, JobEvent]]:
    return [(change.job.id, event) for change in changes for event in change.events]


async def record(connection: AsyncConnection, events: Sequence[tuple[str, JobEvent]]) -> None:
    """Add events, each with its job's key, to their jobs' histories and to the outbox."""
    if events:
        rows = [
            {"job_id": key, "at": each.at, "topic": each.topic, "message": each.message.replace("\0", "")}
            for key, each in events
        ]
        await connection.execute(job_events.insert(), rows)
        await announce(connection, [event for _, event in events])


async def tell_webhooks(
    connection: AsyncConnection,
    events: Sequence[tuple[str, JobEvent]],
    stored: Mapping[str, totals.JobRow],
    changes: Sequence[Change] = (),
) -> None:
    """Store the deliveries that these events cause. It takes no statement for a team that has no webhook."""
    if heard := [(key, event) for key, event in events if stored[key]["has_webhooks"]]:
        changed = {change.job.id: change.job for change in changes}
        payloads = (payload for key, event in heard if key in changed for payload in job_payloads(changed[key], event))
        names, now = {stored[key]["team"] for key, _ in heard}, max(event.at for _, event in heard)
        await webhooks.announce(connection, names, payloads, now)
