"""Statements on the week of history that each routed service keeps."""

from datetime import datetime, timedelta

from sqlalchemy import delete, extract, func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.messages.traffic import TrafficPoint
from lowtide.store.database import insert
from lowtide_decision_engine.traffic.store import routed_services, traffic_history

KEPT_FOR = timedelta(days=7)
MOST_POINTS = 300

_kept = traffic_history.c


async def add(connection: AsyncConnection, name: str, point: TrafficPoint) -> None:
    await connection.execute(
        insert(connection, traffic_history).on_conflict_do_nothing(), {"service": name, "at": point.at, "point": point}
    )
    # Of every service, since a retired one adds no point of its own. Naming them lets the primary key be used.
    of_any = _kept.service.in_(select(routed_services.c.name))
    await connection.execute(delete(traffic_history).where(of_any, _kept.at < point.at - KEPT_FOR))


async def since(connection: AsyncConnection, name: str, start: datetime, silence: timedelta) -> list[TrafficPoint]:
    """A service's points since `start`, oldest first and evenly thinned.

    Points further apart than `silence` have a gap between them, and the one before it has `until` set. The first, the
    latest and both ends of each gap are always kept. A gap that is finer than the thinning is left out.
    """
    within = (_kept.service == name, _kept.at >= start)
    extent = select(func.count(), func.min(_kept.at), func.max(_kept.at)).where(*within)
    count, first, last = (await connection.execute(extent)).one()
    if not count:
        return []
    longest = max(silence, (last - first) / MOST_POINTS).total_seconds()
    seconds = extract("epoch", _kept.at)
    rows = select(
        _kept.point,
        func.row_number().over(order_by=_kept.at).label("number"),
        (seconds - func.lag(seconds).over(order_by=_kept.at) > longest).label("follows_gap"),
        (func.lead(seconds).over(order_by=_kept.at) - seconds > longest).label("begins_gap"),
    )
    row = rows.where(*within).subquery().c
    is_kept = or_((count - row.number) % (count // MOST_POINTS + 1) == 0, row.number == 1)
    query = select(row.point, row.begins_gap).where(or_(is_kept, row.follows_gap, row.begins_gap)).order_by(row.number)
    return [
        before_gap(point, silence) if begins_gap else point for point, begins_gap in await connection.execute(query)
    ]


def before_gap(point: TrafficPoint, silence: timedelta) -> TrafficPoint:
    """It stands for about as long as the next schedule would have taken."""
    return point.model_copy(update={"until": point.at + silence / 3})
