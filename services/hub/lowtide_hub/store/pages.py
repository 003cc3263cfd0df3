"""Pages of jobs. A page's numbers are found in an index that is in their order, and only its own documents are read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from sqlalchemy import Select, func, or_, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.jobs import Phase
from lowtide_hub.jobs.model import Job
from lowtide_hub.store.plans import JOBS, load_jobs
from lowtide_hub.store.schema import ensembles, jobs, plans

_NAME = func.coalesce(jobs.c.given_name, jobs.c.job_id)
_NAME_IN_ANY_CASE = {"postgresql": func.lower(_NAME.collate("C")), "sqlite": _NAME}
"""Names are ASCII, so these are right, and several times faster than ILIKE. SQLite's LIKE ignores case itself."""


class Filter(TypedDict, total=False):
    team: str | None
    phase: Phase | None
    ensemble: str | None
    cluster: str | None
    search: str | None


@dataclass(frozen=True)
class Page:
    jobs: Sequence[Job]
    next_cursor: int | None


async def page(
    connection: AsyncConnection, *, cursor: int | None, limit: int, newest_first: bool, **wanted: Unpack[Filter]
) -> Page:
    keys: Sequence[str | None] = [None]
    if name := wanted.get("ensemble"):
        is_named = or_(ensembles.c.name == name, ensembles.c.given_name == name)
        of_team = [ensembles.c.team == team] if (team := wanted.get("team")) else []
        keys = (await connection.scalars(select(ensembles.c.name).where(is_named, *of_team))).all()
    numbers = set[int]()
    for query in (each for key in keys for each in _searches(wanted, key, connection.dialect.name)):
        number = query.selected_columns.number
        rest = query if cursor is None else query.where(number < cursor if newest_first else number > cursor)
        rest = rest.order_by(number.desc() if newest_first else number)
        numbers.update(await connection.scalars(rest.limit(limit + 1)))
    found = sorted(numbers, reverse=newest_first)
    order = jobs.c.number.desc() if newest_first else jobs.c.number
    shown = await load_jobs(connection, JOBS.where(jobs.c.number.in_(found[:limit])).order_by(order))
    return Page(shown, found[limit - 1] if len(found) > limit else None)


def _searches(wanted: Filter, ensemble: str | None, dialect: str) -> Iterator[Select[Any]]:
    """Queries whose numbers together are those of the matching jobs.

    SQLite has no statistics to choose an index by, so `|| ''` hides from it all but the narrowest filter.
    """
    cluster, search, phase = wanted.get("cluster"), wanted.get("search"), wanted.get("phase")
    equal = {"ensemble": ensemble, "team": None if ensemble else wanted.get("team"), "phase": phase}

    def matching(query: Select[Any], *indexed: str) -> Select[Any]:
        if search:
            query = query.where(_NAME_IN_ANY_CASE[dialect].contains(search.lower(), autoescape=True))
        hidden = equal.keys() - indexed if dialect == "sqlite" else ()
        columns = {name: jobs.c[name].concat("") if name in hidden else jobs.c[name] for name in equal}
        return query.where(*(columns[name] == value for name, value in equal.items() if value))

    if not cluster:
        indexed = ["ensemble"] if ensemble else ["team"] if search else ["team", "phase"]
        yield matching(select(jobs.c.number), *indexed)
        return
    yield matching(select(jobs.c.number).where(jobs.c.cluster == cluster))
    if phase in (None, Phase.PENDING):
        yield matching(select(plans.c.number).join(jobs).where(plans.c.cluster == cluster))
