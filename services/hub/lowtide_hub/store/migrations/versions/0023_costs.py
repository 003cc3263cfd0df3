"""Each receipt's cost in columns and in the running sums, filled from the receipts that are there."""

import json
from collections import Counter, defaultdict

import sqlalchemy as sa
from alembic.operations import Operations

revision = "0023"
down_revision = "0022"

_RECEIPTED = """SELECT number, team, ensemble, document
    FROM jobs WHERE co2_g IS NOT NULL AND number > :last ORDER BY number LIMIT 1000"""
_SET_COSTS = "UPDATE jobs SET cost = :cost, baseline_cost = :baseline_cost WHERE number = :number"
_ADD_PART = "INSERT INTO totals (kind, name, part, sums) VALUES (:kind, :name, 'costs', :sums)"


def upgrade(op: Operations) -> None:
    op.add_column("jobs", sa.Column("cost", sa.Double))
    op.add_column("jobs", sa.Column("baseline_cost", sa.Double))
    connection, sums, last = op.get_bind(), defaultdict[tuple[str, str], Counter[str]](Counter), 0
    while jobs := connection.execute(sa.text(_RECEIPTED), {"last": last}).all():
        last, priced = jobs[-1].number, []
        for job in jobs:
            receipt = json.loads(job.document)["receipt"]
            costs = {name: receipt.get(name) for name in ("cost", "baseline_cost")}
            sums["team", job.team].update(units := _units(**costs))
            if job.ensemble:
                sums["ensemble", job.ensemble].update(units)
            if costs["cost"] is not None:
                priced.append(costs | {"number": job.number})
        if priced:
            connection.execute(sa.text(_SET_COSTS), priced)
    for (kind, name), each in sums.items():
        connection.execute(sa.text(_ADD_PART), {"kind": kind, "name": name, "sums": json.dumps(each)})


def _units(cost: float | None, baseline_cost: float | None) -> dict[str, int]:
    amounts: dict[str, float] = {"jobs_without_cost": 1} if cost is None else {"jobs_with_cost": 1, "cost": cost}
    if cost is not None and baseline_cost is not None:
        amounts |= {"jobs_compared": 1, "baseline_cost": baseline_cost, "saved_cost": baseline_cost - cost}
    return {name: round(amount * 10**15) for name, amount in amounts.items()}
