"""Statements on jobs, their history and their logs."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import TypeVar

from sqlalchemy import bindparam, exists, func, or_, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from lowtide.messages.jobs import DeadlineChanged, JobEvent
from lowtide.messages.runs import LOG_TAIL_BYTES, Run
from lowtide.resources import RESOURCE_UNITS
from lowtide.store.database import insert
from lowtide.values import Instant, Value
from lowtide_hub.jobs.lateness import danger_of, warning_of
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import UNFINISHED, Job, Phase, State
from lowtide_hub.jobs.work import workloads_of
from lowtide_hub.keys import SEPARATOR, key_beside, name_in
from lowtide_hub.pipelines.graph import Graph, bears_on_others, linked_to
from lowtide_hub.receipts.carbon_days import revisable_lines
from lowtide_hub.store import job_changes, plans, runtimes, schema, totals, webhooks
from lowtide_hub.store.outbox import announce
from lowtide_hub.store.plans import JOBS, job_in, load_jobs
from lowtide_hub.store.schema import job_events, job_logs, jobs
from lowtide_hub.store.schema import plans as plan_rows
from lowtide_hub.webhooks.payloads import job_payloads

T = TypeVar("T")

_IDS_PER_STATEMENT = 100
"""Their documents are parsed in one go, while requests wait."""
_LOCKED_PER_STATEMENT = 500
_HAS_WEBHOOKS = exists().where(schema.webhooks.c.team == jobs.c.team).label("has_webhooks")
_IS_WATCHED = jobs.c.due_at.is_not(None).label("is_watched")
_LOCK = (
    select(*jobs.c[("number", "job_id", "version", "at_risk", *totals.COLUMNS)], _HAS_WEBHOOKS, _IS_WATCHED)
    .where(jobs.c.job_id.in_(bindparam("ids")))
    .order_by(jobs.c.job_id)
    .with_for_update()
)
_LOCKED = tuple(_LOCK.selected_columns.keys())
_UPDATE = update(jobs).where(jobs.c.job_id == bindparam("id"))
_DUE_FOR_A_LOOK = (
    select(jobs.c.job_id)
    .where(jobs.c.state.in_(UNFINISHED), jobs.c.due_at <= bindparam("now"))
    .order_by(jobs.c.state, jobs.c.due_at)  # `waiting` sorts last, so a flood of those hides no overrun
    .limit(bindparam("most"))
)
_AT_ONCE = datetime(2000, 1, 1, tzinfo=UTC)
_VERSIONS = select(jobs.c.job_id, jobs.c.version).where(jobs.c.job_id.in_(bindparam("ids")))
_BY_IDS = JOBS.where(jobs.c.job_id.in_(bindparam("ids")))


class HistoryEntry(Value):
    at: Instant
    type: str
    message: str


class IdTaken(Exception):
    """Its team has a job of that id, or an unfinished run of that manifest."""


async def add(connection: AsyncConnection, submitted: Sequence[Change]) -> None:
    if submitted:
        rows = [{"job_id": change.job.id, **_columns(change.job)} for change in submitted]
        added = await connection.execute(
            insert(connection, jobs).on_conflict_do_nothing().returning(jobs.c.number), rows
        )
        if len(added.all()) < len(rows):
            raise IdTaken
        await totals.replace_jobs(connection, (), rows)
        await job_changes.note(connection, (change.job for change in submitted))
        await _record(connection, _events_of(submitted))
        if ended := [change for change in submitted if change.job.result]:  # as a step after a failed job is
            stored = await _lock(connection, [change.job.id for change in ended])
            await _tell_webhooks(connection, _events_of(ended), stored, ended)


async def save(connection: AsyncConnection, changes: Sequence[Change]) -> list[Change]:
    """Store the changes whose jobs are still at the version that they were made from, and return those.

    What they mean for the other steps of their pipelines is stored with them, and returned behind them.
    """
    if not (news := list(filter(bears_on_others, changes))):
        return await _write(connection, changes)
    # A completion concerns only the next steps. All are locked at once, so that two writers cannot deadlock.
    is_whole = any(each.job.result is not Phase.COMPLETED for each in news)
    keys = {key for each in news if each.job.step for key in (each.job.id, *each.job.step.followers)}
    keys |= (await graph_around(connection, keys)).jobs.keys() if is_whole else set()
    await _lock(connection, keys | {each.job.id for each in changes})
    if not (saved := await _write(connection, changes)):
        return []
    graph = await lock_graph(connection, keys) if is_whole else Graph(await find_all(connection, keys))
    graph.pass_ends_on(now := max(each.events[-1].at for each in news))
    if is_whole:
        graph.pass_deadlines_back(now)
    return saved + await _write(connection, list(graph.changes.values()))


async def save_runtimes(connection: AsyncConnection, relearned: Sequence[Change], now: datetime) -> list[Change]:
    """Store steps' newly learned runtimes, with what those mean for the steps before them. Returns all that changed."""
    graph = await lock_graph(connection, [each.job.id for each in relearned])
    graph.take_runtimes([each for each in relearned if graph.jobs[each.job.id].version == each.job.version], now)
    return await _write(connection, list(graph.changes.values()))


async def graph_around(connection: AsyncConnection, keys: Iterable[str]) -> Graph:
    """These jobs, and all that are linked to them by any path."""
    found, wanted = dict[str, Job](), set(keys)
    while more := await find_all(connection, wanted):
        found |= {job.id: job for job in more}
        wanted = {key for job in more for key in linked_to(job) if key not in found}
    return Graph(found[key] for key in sorted(found))


async def lock_graph(connection: AsyncConnection, keys: Iterable[str]) -> Graph:
    """The same, with their rows locked: until the transaction ends, no step ends and none joins."""
    locked, graph = set[str](), await graph_around(connection, keys)
    while new := graph.jobs.keys() - locked:
        await _lock(connection, new)
        locked |= new
        graph = await graph_around(connection, locked)
    return graph


async def _write(connection: AsyncConnection, changes: Sequence[Change]) -> list[Change]:
    stored = await _lock(connection, [change.job.id for change in changes])
    current = (each for each in changes if stored[each.job.id]["version"] == each.job.version)
    saved = [each.amend(version=each.job.version + 1) for each in current]
    if saved:
        rows = {change.job.id: _saved_row(change, stored[change.job.id]["at_risk"]) for change in saved}
        await connection.execute(_UPDATE, list(rows.values()))
        await totals.replace_jobs(connection, (stored[job_id] for job_id in rows), rows.values())
        await _follow_waiting(connection, [change.job for change in saved], stored)
        await runtimes.learn(connection, [each for each in saved if stored[each.job.id]["state"] != State.ENDED])
        await _record(connection, events := _events_of(saved))
        await _tell_webhooks(connection, events, stored, saved)
    return saved


async def save_together(connection: AsyncConnection, changes: Sequence[Change]) -> list[Change]:
    """Store them all, or none if any of their jobs has moved on."""
    stored = await _lock(connection, [change.job.id for change in changes])
    are_current = all(stored[each.job.id]["version"] == each.job.version for each in changes)
    return await save(connection, changes) if are_current else []


async def save_plans(connection: AsyncConnection, writes: Sequence[plans.Write]) -> int:
    """Store those whose jobs are still at the version that they were made for. Returns the count of their events."""
    stored = await _lock(connection, [each.job_id for each in writes])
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
    await _record(connection, events := [(each.job_id, each.event) for each, _ in current if each.event])
    if looks := [{"id": each.job_id, "due_at": _AT_ONCE} for each, row in current if _may_change_risk(each, row)]:
        await connection.execute(_UPDATE, looks)
    await _tell_webhooks(connection, events, stored)
    return len(events)


def _may_change_risk(write: plans.Write, row: totals.JobRow) -> bool:
    """Whether its new plan disagrees with what is known of its deadline. One with no deadline has no `due_at`."""
    if not (plan := write.plan):
        return False
    is_bad = plan.is_late or not plan.place
    return not is_bad if row["at_risk"] else is_bad and row["is_watched"]


async def due_for_a_look(connection: AsyncConnection, now: datetime, most: int) -> list[str]:
    """The keys of the unfinished jobs that may have overrun, or whose deadlines' risk may have changed."""
    return list(await connection.scalars(_DUE_FOR_A_LOOK, {"now": now, "most": most}))


async def find_locked(connection: AsyncConnection, job_ids: Collection[str]) -> list[Job]:
    """Neither they nor their plans can change until the transaction ends."""
    await _lock(connection, job_ids)
    return await find_all(connection, job_ids)


async def note_risks(connection: AsyncConnection, locked: Sequence[Job], now: datetime) -> list[Change]:
    """Store which of these are expected to be late, and warn of each the first time. Returns those warnings.

    No job gets a new version by this, so the cycle and the engine have nothing to take in.
    """
    stored, rows, warned = await _lock(connection, [job.id for job in locked]), [], []
    for job in locked:
        danger, was_warned = danger_of(job), stored[job.id]["at_risk"] is not None
        at_risk = bool(danger and danger.since <= now)
        if danger and at_risk and not was_warned:
            warned.append(Change(job, (warning_of(job, danger, now),)))
        rows.append({"id": job.id, **_watch_columns(job, at_risk if at_risk or was_warned else None)})
    if rows:
        await connection.execute(_UPDATE, rows)
    await _record(connection, events := _events_of(warned))
    await _tell_webhooks(connection, events, stored, warned)
    return warned


async def count_at_risk(connection: AsyncConnection) -> int:
    return await connection.scalar(select(func.count()).where(jobs.c.at_risk.is_not(None), jobs.c.at_risk)) or 0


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


async def _lock(connection: AsyncConnection, job_ids: Collection[str]) -> dict[str, totals.JobRow]:
    """Lock these jobs' rows. Returns each one's version, and what the totals count it as, its estimate included."""
    stored: dict[str, totals.JobRow] = {}
    for ids in _chunks(sorted(job_ids), _LOCKED_PER_STATEMENT):
        rows = [dict(zip(_LOCKED, row, strict=True)) for row in (await connection.execute(_LOCK, {"ids": ids})).all()]
        estimates = await plans.estimates(connection, [row["number"] for row in rows if row["state"] == State.WAITING])
        for row in rows:
            row["estimated_co2_g"] = estimates.get(row["number"], row["estimated_co2_g"])
            row["has_plan_row"], stored[row["job_id"]] = row["number"] in estimates, row
    return stored


async def find(connection: AsyncConnection, job_id: str) -> Job | None:
    return next(iter(await find_all(connection, [job_id])), None)


async def find_all(connection: AsyncConnection, job_ids: Collection[str]) -> list[Job]:
    found: list[Job] = []
    for ids in _chunks(list(job_ids)):
        found += [job_in(row) for row in await connection.execute(_BY_IDS, {"ids": ids})]
    return found


async def versions(connection: AsyncConnection, job_ids: Collection[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for ids in _chunks(list(job_ids), _LOCKED_PER_STATEMENT):
        found |= {row.job_id: row.version for row in await connection.execute(_VERSIONS, {"ids": ids})}
    return found


async def named(connection: AsyncConnection, names: Collection[str], team: str | None = None) -> list[Job]:
    """The jobs that users know by these ids: one team's, or every team's."""
    found: list[Job] = []
    for some in _chunks([name for name in names if SEPARATOR not in name]):
        # The team is left out of the search, or SQLite would read all of that team's jobs by its index.
        query = select(jobs.c.job_id, jobs.c.team).where(or_(jobs.c.job_id.in_(some), jobs.c.given_name.in_(some)))
        keys = [row.job_id for row in await connection.execute(query) if team in (None, row.team)]
        found += await find_all(connection, keys)
    return found


async def open_runs(connection: AsyncConnection, names: Collection[str], team: str) -> list[Job]:
    """The team's unfinished runs of the manifests with these names."""
    found: list[Job] = []
    for some in _chunks(list(names)):
        query = JOBS.where(jobs.c.open_run_of.in_(some), jobs.c.team == team)
        found += await load_jobs(connection, query)
    return found


async def unfinished(connection: AsyncConnection) -> list[Job]:
    """Oldest first."""
    return await load_jobs(connection, JOBS.where(jobs.c.state.in_(UNFINISHED)).order_by(jobs.c.number))


async def requeued(connection: AsyncConnection, teams: Collection[str]) -> list[Job]:
    """Those teams' jobs that wait for another attempt."""
    return await load_jobs(connection, JOBS.where(jobs.c.requeued_for.in_(list(teams))))


async def adopted(connection: AsyncConnection, cluster: str) -> list[Job]:
    return await load_jobs(connection, JOBS.where(jobs.c.adopted_on == cluster, jobs.c.state.in_(UNFINISHED)))


async def workload_marks(connection: AsyncConnection, source: str) -> dict[str, str]:
    """For each unfinished Workload of that cluster, by id, a text that changes with its job and its plan."""
    query = select(jobs.c.job_id, jobs.c.version, plan_rows.c.cluster, plan_rows.c.start, plan_rows.c.blocked != "")
    unfinished = jobs.c.adopted_on == workloads_of(source), jobs.c.state.in_(UNFINISHED)
    rows = await connection.execute(query.outerjoin_from(jobs, plan_rows).where(*unfinished))
    return {
        name_in(key): f"{version} {cluster} {start and int(start.timestamp())} {is_blocked}"
        for key, version, cluster, start, is_blocked in rows
    }


async def due(connection: AsyncConnection, state: State, now: datetime, limit: int | None = None) -> list[Job]:
    query = select(jobs.c.document).where(jobs.c.state == state, jobs.c.due_at <= now)
    return list(await connection.scalars(query.order_by(jobs.c.due_at).limit(limit)))


async def unsettled(connection: AsyncConnection, ended_since: datetime, limit: int) -> list[Job]:
    """Jobs whose receipts still wait for actual values, oldest first, since theirs come first."""
    waiting = (jobs.c.state == State.ENDED, jobs.c.due_at.is_not(None), jobs.c.ended_at >= ended_since)
    return list(
        await connection.scalars(select(jobs.c.document).where(*waiting).order_by(jobs.c.ended_at).limit(limit))
    )


async def submitted_after(connection: AsyncConnection, number: int, most: int) -> tuple[list[Job], int, int]:
    """A sample of the jobs after this one, how many each stands for, and the last number. After 0, just the latest."""
    last = await connection.scalar(select(func.max(jobs.c.number))) or 0
    number = number or max(0, last - most)
    one_in = max(1, -((number - last) // most))
    sample: list[Job] = []
    for some in _chunks(range(last, number, -one_in)[::-1]):
        sample += await connection.scalars(select(jobs.c.document).where(jobs.c.number.in_(some)))
    return sample, one_in, last


async def held(connection: AsyncConnection) -> list[Job]:
    """The unfinished jobs that are held after a restore, oldest first."""
    rows = await connection.execute(JOBS.where(jobs.c.held_for.is_not(None)))
    return [job_in(row) for row in sorted(rows, key=lambda row: row.number)]


async def count_held(connection: AsyncConnection, team: str | None) -> int:
    is_held = jobs.c.held_for == team if team else jobs.c.held_for.is_not(None)
    return await connection.scalar(select(func.count()).where(is_held)) or 0


async def count_by_phase(connection: AsyncConnection, team: str | None = None) -> dict[Phase, int]:
    sums = await totals.of_team(connection, team)
    return {phase: int(sums[f"phase.{phase}"]) for phase in Phase}


async def history(connection: AsyncConnection, job_id: str) -> list[HistoryEntry]:
    rows = await connection.execute(select(job_events).where(job_events.c.job_id == job_id).order_by("number"))
    return [HistoryEntry(at=row.at, type=row.topic.removeprefix("job."), message=row.message) for row in rows]


async def keep_logs(connection: AsyncConnection, job_id: str, run: Run, text: str) -> None:
    row = {"job_id": job_id, "attempt": run.attempt, "output": text.encode(errors="replace")[-LOG_TAIL_BYTES:]}
    await connection.execute(insert(connection, job_logs).on_conflict_do_nothing(), row)


async def kept_logs(connection: AsyncConnection, job_id: str, run: Run) -> str:
    query = select(job_logs.c.output).where(job_logs.c.job_id == job_id, job_logs.c.attempt == run.attempt)
    output: bytes = await connection.scalar(query) or b""
    return output.decode(errors="ignore")  # the cut may have split a character


def _saved_row(change: Change, at_risk: bool | None) -> dict[str, object]:
    """A new deadline may be warned of again. Any other event of a job at risk may have ended that risk."""
    job = change.job
    if job.result or any(isinstance(event, DeadlineChanged) for event in change.events):
        at_risk = None
    row = {"id": job.id, **_columns(job, at_risk)}
    return row | {"due_at": _AT_ONCE} if at_risk and change.events else row


def _watch_columns(job: Job, at_risk: bool | None) -> dict[str, object]:
    danger = None if at_risk else danger_of(job)
    return {"at_risk": at_risk, "due_at": min(filter(None, (job.due_at, danger and danger.since)), default=None)}


def _columns(job: Job, at_risk: bool | None = None) -> dict[str, object]:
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
        **_watch_columns(job, at_risk),
        "ended_at": job.ended_at,
        "energy_kwh": receipt and receipt.energy_kwh,
        "co2_g": receipt and receipt.co2_g,
        "baseline_co2_g": receipt and receipt.baseline_co2_g,
        "saved_g": receipt and receipt.saved_g,
        "marginal_co2_g": receipt and receipt.marginal_co2_g,
        "receipt_unchecked": receipt and not job.settle_at and bool(revisable_lines(receipt)),
        "document": job,
    }


def _events_of(changes: Sequence[Change]) -> list[tuple[str, JobEvent]]:
    return [(change.job.id, event) for change in changes for event in change.events]


async def _record(connection: AsyncConnection, events: Sequence[tuple[str, JobEvent]]) -> None:
    """Add events, each with its job's key, to their jobs' histories and to the outbox."""
    if events:
        rows = [
            {"job_id": key, "at": each.at, "topic": each.topic, "message": each.message.replace("\0", "")}
            for key, each in events
        ]
        await connection.execute(job_events.insert(), rows)
        await announce(connection, [event for _, event in events])


async def _tell_webhooks(
    connection: AsyncConnection,
    events: Sequence[tuple[str, JobEvent]],
    stored: Mapping[str, totals.JobRow],
    changes: Sequence[Change] = (),
) -> None:
    """Store the deliveries that these events cause. It takes no statement for a team that has no webhook."""
    if heard := [(key, event) for key, event in events if stored[key]["has_webhooks"]]:
        changed = {change.job.id: change.job for change in changes}
        payloads = (payload for key, event in heard if key in changed for payload in job_payloads(changed[key], event))
        names, now = {stored[key]["team"] for key, _ in heard}, max(event.at for _, event in heard)
        await webhooks.announce(connection, names, payloads, now)


def _chunks(items: Sequence[T], size: int = _IDS_PER_STATEMENT) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
