"""The latest completed runs of each series and each team.

A history is one text of entries of a fixed width, the latest first. So one statement adds to any number of them and
drops their oldest runs, and replicas need no lock for it.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import lru_cache

from sqlalchemy import bindparam, case, delete, func, select, tuple_
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.store.database import Database, insert
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.runtimes.history import CompletedRun, History
from lowtide_hub.runtimes.learning import SERIES_RUNS, TEAM_RUNS, WHOLE_TEAM, Histories, Key, lessons, runs_kept
from lowtide_hub.store.schema import runtimes

_WIDTH = 24
_ALL = select(*runtimes.c["team", "series", "runs"])
_OF_TEAMS = _ALL.where(runtimes.c.team.in_(bindparam("teams")), runtimes.c.series.in_(bindparam("names")))
_CHANGED = _ALL.where(runtimes.c.changed_at >= bindparam("since"))
_FORGOTTEN_AT_ONCE = 1000


async def load(connection: AsyncConnection, keys: Collection[Key]) -> Histories:
    """Those that exist, and perhaps a few more."""
    teams, names = (sorted({key[part] for key in keys}) for part in (0, 1))
    rows = await connection.execute(_OF_TEAMS, {"teams": teams, "names": names}) if keys else ()
    return {(team, series): _history(runs) for team, series, runs in rows}


async def changed_since(connection: AsyncConnection, since: datetime) -> Histories:
    rows = await connection.execute(_CHANGED, {"since": since})
    return {(team, series): _history(runs) for team, series, runs in rows}


async def learn(connection: AsyncConnection, changes: Sequence[Change]) -> None:
    """Add the runs of the jobs that these changes complete."""
    entries = defaultdict[Key, list[str]](list)
    for key, run in lessons(each.job for each in changes):
        entries[key].append(f"{run.minutes:12.4e}{run.stated_minutes or 0:12.4e}")
    if not entries:
        return
    now = max(event.at for each in changes for event in each.events)
    rows = [
        {"team": key[0], "series": key[1], "runs": "".join(entries[key][::-1][: runs_kept(key)]), "changed_at": now}
        for key in sorted(entries)  # in one order, so that no two transactions wait for each other
    ]
    statement = insert(connection, runtimes)
    most = case((runtimes.c.series == WHOLE_TEAM, TEAM_RUNS * _WIDTH), else_=SERIES_RUNS * _WIDTH)
    new = {"runs": func.substr(statement.excluded.runs + runtimes.c.runs, 1, most), "changed_at": now}
    await connection.execute(statement.on_conflict_do_update(index_elements=runtimes.primary_key, set_=new), rows)


async def forget_old(database: Database, before: datetime) -> None:
    """Those with no run since then, in short transactions."""
    key = runtimes.c["team", "series"]
    old = select(*key).where(runtimes.c.changed_at < before).limit(_FORGOTTEN_AT_ONCE)
    while True:
        async with database.read() as connection:
            if not (await connection.execute(old.limit(1))).first():
                return
        async with database.write() as connection:
            await connection.execute(delete(runtimes).where(tuple_(*key).in_(old), runtimes.c.changed_at < before))


@lru_cache(maxsize=256)
def _history(text: str) -> History:
    """Cached, so that a history that has not changed is not fitted again for each submission."""
    numbers = [float(text[at : at + _WIDTH // 2]) for at in range(0, len(text), _WIDTH // 2)]
    pairs = zip(numbers[::2], numbers[1::2], strict=True)
    return History(tuple(CompletedRun(minutes, stated or None) for minutes, stated in pairs))
