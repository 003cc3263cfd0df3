"""Statements on teams' webhooks, and on their own outbox of deliveries."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from sqlalchemy import bindparam, delete, exists, func, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.webhooks import DeliveryResult, Topic, WebhookRecord
from lowtide.store.database import insert, upsert
from lowtide_hub.store import catalog, teams, totals
from lowtide_hub.store.schema import budget_warnings, deliveries, webhooks
from lowtide_hub.webhooks.model import Delivery, Webhook
from lowtide_hub.webhooks.payloads import Payload, budget_warning

_ITS_OWN = deliveries.c.webhook == webhooks.c.id
_OF_TEAMS = (
    select(webhooks.c.document)
    .where(webhooks.c.team.in_(bindparam("teams")))
    .order_by(webhooks.c.id)
    .with_for_update(read=True, key_share=True)  # so that none is removed before its delivery is stored
)
_HAVE_DUE = select(webhooks.c.id, exists().where(_ITS_OWN, deliveries.c.due_at <= bindparam("now")))
_FIRST_DUE = (
    select(webhooks.c.document, *deliveries.c["number", "message_id", "topic", "body", "attempts"])
    .join_from(deliveries, webhooks)
    .where(deliveries.c.webhook == bindparam("id"), deliveries.c.due_at <= bindparam("now"))
    .order_by(deliveries.c.due_at, deliveries.c.number)
    .limit(1)
)
_RECORDS = select(
    *webhooks.c["document", "given_up", "last_result"], select(func.count()).where(_ITS_OWN).label("pending")
).order_by(webhooks.c.position)


async def of_teams(connection: AsyncConnection, names: Collection[str]) -> list[Webhook]:
    return list(await connection.scalars(_OF_TEAMS, {"teams": list(names)}))


async def replace_all(connection: AsyncConnection, team: str, kept: Sequence[Webhook]) -> None:
    """Those that are kept keep their deliveries and their results. The others' go with them."""
    others = webhooks.c.team == team, webhooks.c.id.not_in([each.id for each in kept])
    await connection.execute(delete(webhooks).where(*others))
    if rows := [{"id": each.id, "team": team, "position": n, "document": each} for n, each in enumerate(kept)]:
        await upsert(connection, webhooks, rows)


async def records(connection: AsyncConnection, names: Collection[str]) -> defaultdict[str, list[WebhookRecord]]:
    """By team."""
    found = defaultdict(list)
    for row in await connection.execute(_RECORDS.where(webhooks.c.team.in_(list(names)))):
        webhook = row.document
        shown = {"id": webhook.id, "url": webhook.shown_url, "events": webhook.events}
        found[webhook.team].append(
            WebhookRecord(**shown, pending=row.pending, given_up=row.given_up or 0, last_result=row.last_result)
        )
    return found


async def announce(
    connection: AsyncConnection, names: Collection[str], payloads: Iterable[Payload], now: datetime
) -> None:
    """Store a delivery of each of these teams' payloads, and of a warning for each budget that is now nearly spent."""
    theirs, payloads = await of_teams(connection, names), list(payloads)
    for team in sorted({each.team for each in theirs if each.wants(Topic.BUDGET_NEARLY_SPENT)}):
        if warning := await _new_budget_warning(connection, team, now):
            payloads.append(warning)
    rows = [
        {
            "webhook": each.id,
            "message_id": f"msg_{secrets.token_hex(16)}",
            "topic": payload.type,
            "body": payload.model_dump_json(),
            "attempts": 0,
            "due_at": now,
        }
        for payload in payloads
        for each in theirs
        if each.team == payload.data.team and each.wants(payload.type)
    ]
    if rows:
        await connection.execute(deliveries.insert(), rows)


async def _new_budget_warning(connection: AsyncConnection, name: str, now: datetime) -> Payload | None:
    team = await catalog.TEAMS.find(connection, name)
    if not team or team.carbon_budget_g is None:
        return None
    if not (warning := budget_warning(team, await teams.usage(connection, name, now), now)):
        return None
    first = insert(connection, budget_warnings).values(team=name, month=totals.month_of(now)).on_conflict_do_nothing()
    return warning if await connection.scalar(first.returning(budget_warnings.c.team)) else None


async def forget_budget_warnings(connection: AsyncConnection, team: str) -> None:
    await connection.execute(delete(budget_warnings).where(budget_warnings.c.team == team))


async def have_due(connection: AsyncConnection, now: datetime) -> dict[str, bool]:
    """Whether each webhook has a delivery to attempt, by its id."""
    return {row[0]: row[1] for row in await connection.execute(_HAVE_DUE, {"now": now})}


async def first_due(connection: AsyncConnection, webhook_id: str, now: datetime) -> tuple[Webhook, Delivery] | None:
    row = (await connection.execute(_FIRST_DUE, {"id": webhook_id, "now": now})).first()
    return (row.document, Delivery.model_validate(row, from_attributes=True)) if row else None


async def note_attempt(
    connection: AsyncConnection, webhook_id: str, delivery: Delivery, result: DeliveryResult, most_pending: int
) -> int:
    """Store its result, and keep only the webhook's newest deliveries. Returns how many were given up."""
    its_row, its_own = update(webhooks).where(webhooks.c.id == webhook_id), deliveries.c.webhook == webhook_id
    await connection.execute(its_row.values(last_result=result))
    this, given_up = (its_own, deliveries.c.number == delivery.number), 0
    if not result.delivered and (retry_at := delivery.retry_at(result.at)):
        await connection.execute(
            update(deliveries).where(*this).values(attempts=delivery.attempts + 1, due_at=retry_at)
        )
    elif (await connection.execute(delete(deliveries).where(*this))).rowcount and not result.delivered:
        given_up = 1
    newest_first = select(deliveries.c.number).where(its_own).order_by(deliveries.c.number.desc())
    if cut := await connection.scalar(newest_first.offset(most_pending).limit(1)):
        given_up += (await connection.execute(delete(deliveries).where(its_own, deliveries.c.number <= cut))).rowcount
    if given_up:
        await connection.execute(its_row.values(given_up=func.coalesce(webhooks.c.given_up, 0) + given_up))
    return given_up


async def backlog(connection: AsyncConnection) -> int:
    return (await connection.execute(select(func.count()).select_from(deliveries))).scalar_one()
