"""The watts at which each series was measured on each cluster. Only the leading hub writes them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.store.database import Database, insert
from lowtide_hub.meters.measured import Measured
from lowtide_hub.store.schema import measured_watts

_ALL = select(*measured_watts.c[Measured._fields])


async def of_series(
    connection: AsyncConnection, keys: Collection[tuple[str, str]]
) -> dict[tuple[str, str], list[Measured]]:
    """By team and series, and perhaps of a few more."""
    teams, names = (sorted({key[part] for key in keys}) for part in (0, 1))
    found = defaultdict(list)
    for row in await connection.execute(
        _ALL.where(measured_watts.c.team.in_(teams), measured_watts.c.series.in_(names))
    ):
        found[row.team, row.series].append(Measured(*row))
    return found


async def since(connection: AsyncConnection, moment: datetime) -> list[Measured]:
    return [Measured(*row) for row in await connection.execute(_ALL.where(measured_watts.c.changed_at >= moment))]


async def learn(connection: AsyncConnection, measured: Iterable[Measured], now: datetime) -> None:
    for new in measured:
        is_alike = (column == getattr(new, column.name) for column in measured_watts.primary_key)
        before = (await connection.execute(_ALL.where(*is_alike))).first()
        row = (Measured(*before).followed_by(new) if before else new)._asdict() | {"changed_at": now}
        statement = insert(connection, measured_watts).values(row)
        await connection.execute(statement.on_conflict_do_update(index_elements=measured_watts.primary_key, set_=row))


async def forget_old(database: Database, before: datetime) -> None:
    is_old = measured_watts.c.changed_at < before
    async with database.read() as connection:
        if not (await connection.execute(_ALL.where(is_old).limit(1))).first():
            return
    async with database.write() as connection:
        await connection.execute(delete(measured_watts).where(is_old))
