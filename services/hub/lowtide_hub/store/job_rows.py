"""A job's row: its lock, and the columns that are worked out from its document."""

from collections.abc import Collection

from sqlalchemy import bindparam, exists, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.resources import RESOURCE_UNITS
from lowtide_hub.jobs.lateness import danger_of
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.keys import key_beside
from lowtide_hub.receipts.carbon_days import revisable_lines
from lowtide_hub.store import plans, schema, totals
from lowtide_hub.store.jobs import ROWS_PER_STATEMENT, chunks, find_all
from lowtide_hub.store.schema import jobs

_HAS_WEBHOOKS = exists().where(schema.webhooks.c.team == jobs.c.team).label("has_webhooks")
_IS_WATCHED = jobs.c.due_at.is_not(None).label("is_watched")
_LOCK = (
    select(*jobs.c[("number", "job_id", "version", "at_risk", *totals.COLUMNS)], _HAS_WEBHOOKS, _IS_WATCHED)
    .where(jobs.c.job_id.in_(bindparam("ids")))
    .order_by(jobs.c.job_id)
    .with_for_update()
)
_LOCKED = tuple(_LOCK.selected_columns.keys())
UPDATE = update(jobs).where(jobs.c.job_id == bindparam("id"))


async def lock(connection: AsyncConnection, job_ids: Collection[str]) -> dict[str, totals.JobRow]:
    """Lock these jobs' rows. Returns each one's version, and what the totals count it as, its estimate included."""
    stored: dict[str, totals.JobRow] = {}
    for ids in chunks(sorted(job_ids), ROWS_PER_STATEMENT):
        rows = [dict(zip(_LOCKED, row, strict=True)) for row in (await connection.execute(_LOCK, {"ids": ids})).all()]
        estimates = await plans.estimates(connection, [row["number"] for row in rows if row["state"] == State.WAITING])
        for row in rows:
            row["estimated_co2_g"] = estimates.get(row["number"], row["estimated_co2_g"])
            row["has_plan_row"], stored[row["job_id"]] = row["number"] in estimates, row
    return stored


async def find_locked(connection: AsyncConnection, job_ids: Collection[str]) -> list[Job]:
    """Neither they nor their plans can change until the transaction ends."""
    await lock(connection, job_ids)
    return await find_all(connection, job_ids)


def watch_columns(job: Job, at_risk: bool | None) -> dict[str, object]:
    danger = None if at_risk else danger_of(job)
    return {"at_risk": at_risk, "due_at": min(filter(None, (job.due_at, danger and danger.since)), default=None)}


def columns(job: Job, at_risk: bool | None = None) -> dict[str, object]:
    receipt = job.receipt
    return {
        "version": job.version,
        "state": job.state,
        "phase": job.phase,
        "team": job.spec.team,
        "cluster": job.cluster,
        "requeued_for": job.spec.team if job.state is State.WAITING and job.attempts else None,
        "held_for": job.spec.team if job.held and not job.result else None,
        "adopted_on": job.spec.adopted_on,
        "ensemble": job.spec.ensemble and key_beside(job.id, job.spec.ensemble),
        "given_name": None if job.name == job.id else job.name,
        "open_run_of": None if job.result else job.run_of,
        **{name: job.spec.demand[name] for name in RESOURCE_UNITS},
        "estimated_co2_g": job.estimate_g,
        **watch_columns(job, at_risk),
        "ended_at": job.ended_at,
        "energy_kwh": receipt and receipt.energy_kwh,
        "co2_g": receipt and receipt.co2_g,
        "baseline_co2_g": receipt and receipt.baseline_co2_g,
        "saved_g": receipt and receipt.saved_g,
        "marginal_co2_g": receipt and receipt.marginal_co2_g,
        "cost": receipt and receipt.cost,
        "baseline_cost": receipt and receipt.baseline_cost,
        "receipt_unchecked": receipt and not job.settle_at and bool(revisable_lines(receipt)),
        "document": job,
    }
