"""Stores new jobs, their changes and their plans, each with all that must follow in its transaction."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.api.jobs import Phase
from lowtide.messages.jobs import DeadlineChanged
from lowtide.store.database import insert
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.pipelines.graph import Graph, bears_on_others
from lowtide_hub.store import graphs, job_changes, job_history, job_rows, plans, runtimes, totals
from lowtide_hub.store.jobs import find_all
from lowtide_hub.store.schema import jobs

_AT_ONCE = datetime(2000, 1, 1, tzinfo=UTC)


class IdTaken(Exception):
    """Its team has a job of that id, or an unfinished run of that manifest."""


async def add(connection: AsyncConnection, submitted: Sequence[Change]) -> None:
    if submitted:
        rows = [{"job_id": change.job.id, **job_rows.columns(change.job)} for change in submitted]
        added = await connection.execute(
            insert(connection, jobs).on_conflict_do_nothing().returning(jobs.c.number), rows
        )
        if len(added.all()) < len(rows):
            raise IdTaken
        await totals.replace_jobs(connection, (), rows)
        await job_changes.note(connection, (change.job for change in submitted))
        await job_history.record(connection, job_history.events_of(submitted))
        if ended := [change for change in submitted if change.job.result]:  # as a step after a failed job is
            stored = await job_rows.lock(connection, [change.job.id for change in ended])
            await job_history.tell_webhooks(connection, job_history.events_of(ended), stored, ended)


async def save(connection: AsyncConnection, changes: Sequence[Change]) -> list[Change]:
    """Store the changes whose jobs are still at the version that they were made from, and return those.

    What they mean for the other steps of their pipelines is stored with them, and returned behind them.
    """
    if not (news := list(filter(bears_on_others, changes))):
        return await _write(connection, changes)
    # A completion concerns only the next steps. All are locked at once, so that two writers cannot deadlock.
    is_whole = any(each.job.result is not Phase.COMPLETED for each in news)
    keys = {key for each in news if each.job.step for key in (each.job.id, *each.job.step.followers)}
    keys |= (await graphs.graph_around(connection, keys)).jobs.keys() if is_whole else set()
    await job_rows.lock(connection, keys | {each.job.id for each in changes})
    if not (saved := await _write(connection, changes)):
        return []
    graph = await graphs.lock_graph(connection, keys) if is_whole else Graph(await find_all(connection, keys))
    graph.pass_ends_on(now := max(each.events[-1].at for each in news))
    if is_whole:
        graph.pass_deadlines_back(now)
    return saved + await _write(connection, list(graph.changes.values()))


async def save_together(connection: AsyncConnection, changes: Sequence[Change]) -> list[Change]:
    """Store them all, or none if any of their jobs has moved on."""
    stored = await job_rows.lock(connection, [change.job.id for change in changes])
    are_current = all(stored[each.job.id]["version"] == each.job.version for each in changes)
    return await save(connection, changes) if are_current else []


async def save_runtimes(connection: AsyncConnection, relearned: Sequence[Change], now: datetime) -> list[Change]:
    """Store steps' newly learned runtimes, with what those mean for the steps before them. Returns all that changed."""
    graph = await graphs.lock_graph(connection, [each.job.id for each in relearned])
    graph.take_runtimes([each for each in relearned if graph.jobs[each.job.id].version == each.job.version], now)
    return await _write(connection, list(graph.changes.values()))


async def save_plans(connection: AsyncConnection, writes: Sequence[plans.Write]) -> int:
    """Store those whose jobs are still at the version that they were made for. Returns the count of their events."""
    stored = await job_rows.lock(connection, [each.job_id for each in writes])
    current = [(each, row) for each in writes if (row := stored.get(each.job_id)) and row["version"] == each.version]
    rows, estimates, reasons = [], [], {}
    for each, row in current:
        if each.plan or not row["has_plan_row"]:
            estimate_g = row["estimated_co2_g"] if each.estimate_g is None else each.estimate_g
            rows.append(plans.columns(row["number"], row["team"], each.plan, estimate_g, each.blocked))
            estimates.append((row["team"], row["estimated_co2_g"], estimate_g))
        else:
            reasons[row["number"]] = each.blocked
    await plans.put(connection, rows)
    await plans.put_blocked(connection, reasons)
    await totals.replace_estimates(connection, estimates)
    await job_history.record(connection, events := [(each.job_id, each.event) for each, _ in current if each.event])
    if looks := [{"id": each.job_id, "due_at": _AT_ONCE} for each, row in current if _may_change_risk(each, row)]:
        await connection.execute(job_rows.UPDATE, looks)
    await job_history.tell_webhooks(connection, events, stored)
    return len(events)


async def _write(connection: AsyncConnection, changes: Sequence[Change]) -> list[Change]:
    stored = await job_rows.lock(connection, [change.job.id for change in changes])
    current = (each for each in changes if stored[each.job.id]["version"] == each.job.version)
    saved = [each.amend(version=each.job.version + 1) for each in current]
    if saved:
        rows = {change.job.id: _saved_row(change, stored[change.job.id]["at_risk"]) for change in saved}
        await connection.execute(job_rows.UPDATE, list(rows.values()))
        await totals.replace_jobs(connection, (stored[job_id] for job_id in rows), rows.values())
        await _follow_waiting(connection, [change.job for change in saved], stored)
        await runtimes.learn(connection, [each for each in saved if stored[each.job.id]["state"] != State.ENDED])
        await job_history.record(connection, events := job_history.events_of(saved))
        await job_history.tell_webhooks(connection, events, stored, saved)
    return saved


def _saved_row(change: Change, at_risk: bool | None) -> dict[str, object]:
    """A new deadline or a retry is warned of anew. Any other event of a job at risk may have ended that risk."""
    job = change.job
    if job.result or any(isinstance(event, DeadlineChanged) for event in change.events):
        at_risk = None
    row = {"id": job.id, **job_rows.columns(job, at_risk)}
    return row | {"due_at": _AT_ONCE} if at_risk and change.events else row


def _may_change_risk(write: plans.Write, row: totals.JobRow) -> bool:
    """Whether its new plan disagrees with what is known of its deadline. One with no deadline has no `due_at`."""
    if not (plan := write.plan):
        return False
    is_bad = plan.is_late or not plan.place
    return not is_bad if row["at_risk"] else is_bad and row["is_watched"]


async def _follow_waiting(
    connection: AsyncConnection, saved: Sequence[Job], stored: Mapping[str, totals.JobRow]
) -> None:
    """Bring the plans' rows into line with the jobs just saved, and tell the cycle of those that wait or did."""
    rows = [(job, stored[job.id]) for job in saved]
    await plans.remove(connection, [row["number"] for _, row in rows if row["has_plan_row"]])
    planned = ((job, row["number"]) for job, row in rows if job.state is State.WAITING and job.plan)
    await plans.put(
        connection, (plans.columns(n, job.spec.team, job.plan, job.estimate_g, job.blocked) for job, n in planned)
    )
    await job_changes.note(connection, (job for job, row in rows if State.WAITING in (job.state, row["state"])))
