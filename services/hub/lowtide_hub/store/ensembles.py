"""Statements on ensembles, their history and the nodes that they hold."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import bindparam, delete, func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.ensembles import Entry
from lowtide.messages.jobs import ClusterChanged
from lowtide.messages.runs import Placeholders
from lowtide.resources import RESOURCE_UNITS
from lowtide.store.database import insert
from lowtide_hub.ensembles.model import SIZING, Ensemble
from lowtide_hub.jobs.model import HOLDING_ROOM
from lowtide_hub.keys import name_in
from lowtide_hub.store.outbox import announce
from lowtide_hub.store.schema import ensemble_events, ensembles, held_nodes, jobs

_LIVE_TASKS = select(func.count()).where(jobs.c.ensemble == ensembles.c.name, jobs.c.state.in_(HOLDING_ROOM))
_DUE = (
    select(ensembles.c.document)
    .where(ensembles.c.due_at.is_not(None))
    .where(or_(ensembles.c.due_at <= bindparam("now"), ensembles.c.tasks_out != _LIVE_TASKS.scalar_subquery()))
    .order_by(ensembles.c.due_at)
)
_PLACEHOLDERS = select(*held_nodes.c["cluster", "document"]).order_by(held_nodes.c.ensemble, held_nodes.c.member)


async def find(connection: AsyncConnection, key: str) -> Ensemble | None:
    found: Ensemble | None = await connection.scalar(select(ensembles.c.document).where(ensembles.c.name == key))
    return found


async def named(connection: AsyncConnection, name: str) -> dict[str, Ensemble]:
    """Those that users know by this name, by team."""
    query = select(ensembles.c.document).where(or_(ensembles.c.name == name, ensembles.c.given_name == name))
    return {each.team: each for each in await connection.scalars(query) if each.name == name}


async def due(connection: AsyncConnection, now: datetime) -> list[Ensemble]:
    """Those whose time has come, and those of whose tasks one has ended or waits to be tried again."""
    return list(await connection.scalars(_DUE, {"now": now}))


async def unfinished_of(connection: AsyncConnection, team: str) -> list[str]:
    query = select(ensembles.c.name).where(ensembles.c.team == team, ensembles.c.due_at.is_not(None))
    return [name_in(key) for key in await connection.scalars(query)]


async def page(
    connection: AsyncConnection, team: str | None, cursor: int | None, limit: int, *, ended: bool | None = None
) -> tuple[list[Ensemble], int | None]:
    """Newest first, and the cursor for the next page."""
    query = select(ensembles.c.number, ensembles.c.document).order_by(ensembles.c.number.desc()).limit(limit + 1)
    if team:
        query = query.where(ensembles.c.team == team)
    if ended is not None:
        query = query.where(ensembles.c.due_at.is_(None) if ended else ensembles.c.due_at.is_not(None))
    if cursor is not None:
        query = query.where(ensembles.c.number < cursor)
    rows = (await connection.execute(query)).all()
    return [row.document for row in rows[:limit]], rows[limit - 1].number if len(rows) > limit else None


async def save(
    connection: AsyncConnection, ensemble: Ensemble, history: Sequence[Entry], before: Ensemble | None
) -> None:
    """Only under the fleet's lock, as it hands out room."""
    row = {"team": ensemble.team, "due_at": ensemble.due_at, "tasks_out": len(ensemble.out), "document": ensemble}
    given_name = None if ensemble.name == ensemble.id else ensemble.name
    statement = insert(connection, ensembles).values(name=ensemble.id, given_name=given_name, **row)
    changed = {name: statement.excluded[name] for name in row}
    await connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_=changed))
    if history:
        rows = [{"ensemble": ensemble.id, "is_sizing": each.action in SIZING, "document": each} for each in history]
        await connection.execute(ensemble_events.insert(), rows)
    if (held := _held(ensemble)) != (_held(before) if before else []):
        await connection.execute(delete(held_nodes).where(held_nodes.c.ensemble == ensemble.id))
        if held:
            await connection.execute(held_nodes.insert(), held)
    sizes = {name: member.size for name, member in before.members.items()} if before else {}
    resized = {member.spec.cluster for name, member in ensemble.members.items() if member.size != sizes.get(name, 0)}
    await announce(connection, [ClusterChanged(cluster=name, at=ensemble.stepped_at) for name in sorted(resized)])


async def history(
    connection: AsyncConnection, key: str, *, limit: int, before: int | None = None, sizing_only: bool = False
) -> list[tuple[int, Entry]]:
    """The latest entries with their numbers, oldest first."""
    number = ensemble_events.c.number
    query = select(number, ensemble_events.c.document).where(ensemble_events.c.ensemble == key)
    if sizing_only:
        query = query.where(ensemble_events.c.is_sizing)
    if before is not None:
        query = query.where(number < before)
    rows = (await connection.execute(query.order_by(number.desc()).limit(limit))).all()
    return [(row.number, row.document) for row in reversed(rows)]


async def placeholders(connection: AsyncConnection) -> dict[str, list[Placeholders]]:
    """By cluster."""
    found = defaultdict(list)
    for row in await connection.execute(_PLACEHOLDERS):
        found[row.cluster].append(row.document)
    return found


def _held(ensemble: Ensemble) -> list[dict[str, object]]:
    return [
        {
            "ensemble": ensemble.id,
            "member": name,
            "cluster": member.spec.cluster,
            "team": ensemble.team,
            **{column: member.footprint.times(member.size)[column] for column in RESOURCE_UNITS},
            "document": Placeholders(
                ensemble=ensemble.id,
                member=name,
                count=member.size - ensemble.busy(name),
                node=member.footprint,
                gpu_type=member.spec.gpu_type,
                node_selector=member.spec.node_selector,
                namespace=ensemble.namespace,
            ),
        }
        for name, member in ensemble.members.items()
        if member.size
    ]
