"""Running sums over each team's jobs, kept in the transactions that write the jobs, so that no reader adds jobs up.

A team's sums are spread over a few rows. A writer takes one that no other transaction holds, or makes a new one, so it
never waits here and cannot deadlock. Sums are whole numbers of `UNIT`, so no rounding error builds up.
"""

import json
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import bindparam, select
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.resources import RESOURCE_UNITS
from lowtide.store.database import upsert
from lowtide_hub.jobs.model import State
from lowtide_hub.store.schema import totals

UNIT = 10**15
JobRow = Mapping[Any, Any]
"""A job's columns, of which those in `COLUMNS` are read."""
COLUMNS = (
    *("team", "ensemble", "adopted_on", "state", "phase", "ended_at", *RESOURCE_UNITS, "estimated_co2_g"),
    *("energy_kwh", "co2_g", "baseline_co2_g", "saved_g", "marginal_co2_g", "cost", "baseline_cost"),
)

_Changes = defaultdict[tuple[str, str], Counter[str]]
_OF_OWNER = select(totals.c.part, totals.c.sums).where(
    totals.c.kind == bindparam("kind"), totals.c.name == bindparam("name")
)
_OF_ALL_TEAMS = select(totals.c.sums, totals.c.name).where(totals.c.kind == "team")
_FREE_PART = _OF_OWNER.limit(1).with_for_update(skip_locked=True)


async def of_team(connection: AsyncConnection, team: str | None) -> defaultdict[str, float]:
    """The sums by name, of one team or of all. `_amounts` has the names."""
    if team is None:
        return _added(await connection.scalars(_OF_ALL_TEAMS))
    return _added((await connection.execute(_OF_OWNER, {"kind": "team", "name": team})).scalars(1))


async def of_each_team(connection: AsyncConnection) -> dict[str, defaultdict[str, float]]:
    parts = defaultdict(list)
    for sums, team in await connection.execute(_OF_ALL_TEAMS):
        parts[team].append(sums)
    return {team: _added(each) for team, each in parts.items()}


async def of_ensemble(connection: AsyncConnection, key: str) -> defaultdict[str, float]:
    """The sums of its tasks' receipts."""
    return _added((await connection.execute(_OF_OWNER, {"kind": "ensemble", "name": key})).scalars(1))


async def replace_jobs(connection: AsyncConnection, before: Iterable[JobRow], after: Iterable[JobRow]) -> None:
    """Take the rows `before` out of the sums, and put those `after` in."""
    changes: _Changes = defaultdict(Counter)
    for sign, rows in ((-1, before), (+1, after)):
        for row in rows:
            of_its_team = changes["team", row["team"]]
            for name, amount in _amounts(row):
                of_its_team[name] += sign * round(amount * UNIT)
            for name, amount in _receipt(row) if row["ensemble"] else ():
                changes["ensemble", row["ensemble"]][name] += sign * round(amount * UNIT)
    await _apply(connection, changes)


async def replace_estimates(connection: AsyncConnection, estimates: Iterable[tuple[str, float, float]]) -> None:
    """Note new estimates of unfinished jobs whose rows are not saved: for each, its team, old grams and new grams."""
    changes: _Changes = defaultdict(Counter)
    for team, before_g, after_g in estimates:
        changes["team", team]["estimates_g"] += round(after_g * UNIT) - round(before_g * UNIT)
    await _apply(connection, changes)


def month_of(at: datetime) -> str:
    """The name of the sum of that month's receipts. Such names sort by time."""
    return f"month.{at.astimezone(UTC):%Y-%m}"


def months_in(sums: Mapping[str, float]) -> list[str]:
    """Those in which there have been receipts, as in `2030-01`."""
    return [name.removeprefix("month.") for name in sums if name.startswith("month.")]


def _amounts(row: JobRow) -> Iterator[tuple[str, float]]:
    """What one job adds to its team's sums. `held` is the part of `unfinished` that is adopted and waits."""
    yield f"phase.{row['phase']}", 1
    yield f"state.{row['state']}", 1
    if row["state"] != State.ENDED:
        yield "estimates_g", row["estimated_co2_g"]
        yield "unfinished.jobs", 1
        if row["adopted_on"] and row["state"] == State.WAITING:
            yield "held.jobs", 1
        if not row["ensemble"]:
            yield from ((f"unfinished.{name}", row[name]) for name in RESOURCE_UNITS)
    if row["co2_g"] is not None:
        yield month_of(row["ended_at"]), row["co2_g"]
        yield from _receipt(row)


def _receipt(row: JobRow) -> Iterator[tuple[str, float]]:
    """A job that has a saving ran on one kind of values alone, so its baseline and saving are of that kind."""
    if row["co2_g"] is not None:
        kind, marginal_g = ("", 0) if row["marginal_co2_g"] is None else ("marginal_", row["marginal_co2_g"])
        yield "energy_kwh", row["energy_kwh"]
        yield "co2_g", row["co2_g"] - marginal_g
        yield "marginal_co2_g", marginal_g
        yield f"{kind}baseline_co2_g", row["baseline_co2_g"] or 0
        yield f"{kind}saved_g", row["saved_g"] or 0
        yield "jobs_without_saving", row["saved_g"] is None
        yield from _money(row["cost"], row["baseline_cost"])


def _money(cost: float | None, baseline_cost: float | None) -> Iterator[tuple[str, float]]:
    if cost is None:
        yield "jobs_without_cost", 1
        return
    yield from (("jobs_with_cost", 1), ("cost", cost))
    if baseline_cost is not None:
        yield from (("jobs_compared", 1), ("baseline_cost", baseline_cost), ("saved_cost", baseline_cost - cost))


async def _apply(connection: AsyncConnection, changes: _Changes) -> None:
    rows = []
    for (kind, name), change in changes.items():
        if any(change.values()):
            free = (await connection.execute(_FREE_PART, {"kind": kind, "name": name})).first()
            part, sums = free or (secrets.token_hex(8), "{}")
            change.update(json.loads(sums))
            rows.append({"kind": kind, "name": name, "part": part, "sums": json.dumps(change)})
    if rows:
        await upsert(connection, totals, rows)


def _added(parts: Iterable[str]) -> defaultdict[str, float]:
    whole = Counter[str]()
    for part in parts:
        whole.update(json.loads(part))
    return defaultdict(float, {name: units / UNIT for name, units in whole.items()})
