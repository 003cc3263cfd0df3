"""Statements for pictures of the whole. None reads more than a bounded number of documents."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.receipts import Costs, Totals
from lowtide.resources import RESOURCE_UNITS, Resources
from lowtide_hub.jobs.model import HOLDING_ROOM, Job
from lowtide_hub.store.plans import JOBS, load_jobs
from lowtide_hub.store.schema import jobs, plans
from lowtide_hub.store.totals import of_ensemble, of_team

MOST_JOBS = 300


async def costs(connection: AsyncConnection, team: str | None = None, ensemble: str | None = None) -> Costs:
    sums = await (of_ensemble(connection, ensemble) if ensemble else of_team(connection, team))

    def known(name: str, counted_in: str) -> float | None:
        return round(sums[name], 12) + 0.0 if sums[counted_in] else None

    return Costs(
        cost=known("cost", "jobs_with_cost"),
        baseline_cost=known("baseline_cost", "jobs_compared"),
        saved_cost=known("saved_cost", "jobs_compared"),
        jobs_without_cost=round(sums["jobs_without_cost"]),
    )


async def totals(connection: AsyncConnection, team: str | None = None, ensemble: str | None = None) -> Totals:
    sums = await (of_ensemble(connection, ensemble) if ensemble else of_team(connection, team))
    return Totals.model_validate(
        {name: round(sums[name], 12 if name.endswith("_g") else 15) + 0.0 for name in Totals.model_fields}
    )


async def used(connection: AsyncConnection) -> dict[str, Resources]:
    """By cluster, of jobs past their gates. Ensembles' tasks lie within their members."""
    sums = select(jobs.c.cluster, *(func.sum(jobs.c[name]).label(name) for name in RESOURCE_UNITS))
    query = sums.where(jobs.c.state.in_(HOLDING_ROOM), jobs.c.ensemble.is_(None)).group_by(jobs.c.cluster)
    rows = await connection.execute(query)
    return {row.cluster: Resources(cpu=row.cpu, mem_gb=row.mem_gb, gpu=row.gpu) for row in rows}


async def live(connection: AsyncConnection, team: str | None) -> list[Job]:
    of_team = _of(team, jobs.c.team.concat(""))  # or SQLite would read all of the team's jobs by their index
    return await _first(connection, jobs.c.cpu.desc(), jobs.c.state.in_(HOLDING_ROOM), *of_team)


async def next_planned(connection: AsyncConnection, team: str | None) -> list[Job]:
    return await _first(connection, plans.c.start, plans.c.start.is_not(None), *_of(team, plans.c.team))


async def last_ended(connection: AsyncConnection, team: str | None, since: datetime) -> list[Job]:
    return await _first(connection, jobs.c.ended_at.desc(), jobs.c.ended_at >= since, *_of(team, jobs.c.team))


async def _first(connection: AsyncConnection, order: ColumnElement[Any], *conditions: ColumnElement[bool]) -> list[Job]:
    return await load_jobs(connection, JOBS.where(*conditions).order_by(order).limit(MOST_JOBS))


def _of(team: str | None, column: ColumnElement[str]) -> list[ColumnElement[bool]]:
    return [column == team] if team else []
