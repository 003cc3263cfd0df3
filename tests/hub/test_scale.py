"""What keeps the hub's costs apart from the number of its jobs must change nothing that a user sees."""

import asyncio
import random
import shutil
from datetime import timedelta

import pytest
from sqlalchemy import func, select, text

from lowtide.errors import Unavailable
from lowtide.messages.planning import PlanUpdated, hold
from lowtide.messages.runs import Run
from lowtide.resources import Resources
from lowtide.store.database import open_database
from lowtide.store.migrate import migrate
from lowtide_hub.actions.batching import Batching
from lowtide_hub.bootstrap import MIGRATIONS
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.eligibility import eligibility
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.scheduling.gates import Decisions, OpenGate
from lowtide_hub.scheduling.ports import Changes
from lowtide_hub.scheduling.room import Room
from lowtide_hub.scheduling.updates import FIRST_PAGE, Updates
from lowtide_hub.store import job_changes, job_logs, job_writes, jobs, outbox, plans, retention, schema
from lowtide_hub.store.live import LiveJobs
from rigs.waiting import eventually
from tests.hub.conftest import FakeEngine, Hub, on_sqlite
from tests.hub.makers import (
    NOON,
    after,
    cluster,
    cluster_body,
    ended,
    fleet_of,
    job,
    plan_for,
    planned,
    queue_of,
    released,
    running,
)


@pytest.fixture
async def database(hub_settings):
    async with open_database(hub_settings, "hub") as opened:
        await migrate(opened, "hub", MIGRATIONS)
        yield opened


async def add(database, *new):
    async with database.write() as connection:
        await job_writes.add(connection, [lifecycle.submitted(each) for each in new])


async def save(database, changed):
    async with database.write() as connection:
        [saved] = await job_writes.save(connection, [Change(changed)])
    return saved.job


async def read(database, question, *arguments):
    async with database.read() as connection:
        return await question(connection, *arguments)


def taken_at(holds, minute):
    return Resources(cpu=sum(cpu for start, end, cpu, *_ in holds if start <= after(minute).timestamp() < end))


async def test_a_hub_sees_at_once_what_another_has_changed(database):
    ours, theirs, latest = LiveJobs(), LiveJobs(), job()
    await add(database, latest)
    for step in (released, lambda live: lifecycle.cancel(live, after(1)).job, lambda live: ended(live, after(5))):
        earlier, latest = latest, await save(database, step(latest))
        theirs.note_committed([latest])
        ours.note_committed([earlier])  # a commit of our own that is noted late
        assert (
            await read(database, ours.all) == await read(database, theirs.all) == [latest] * bool(latest.live_attempt)
        )
    assert len(ours) == len(theirs) == 0


async def test_a_plan_is_stored_apart_from_its_job_and_only_for_the_version_that_it_was_made_for(database):
    await add(database, job("a"), job("b"))
    await save(database, lifecycle.hurry(job("b"), NOON).job)
    async with database.write() as connection:
        writes = [
            plans.Write(name, 0, plan_for("de"), 1, "", lifecycle.planned_event(name, "admin", plan_for()))
            for name in "ab"
        ]
        assert await job_writes.save_plans(connection, writes) == 1
    a, b = sorted(await read(database, jobs.find_all, ["a", "b"]), key=lambda each: each.id)
    assert (a.plan, a.version, b.plan) == (plan_for("de"), 0, None)
    await save(database, released(a))
    assert await read(database, plans.count) == (0, 0)


async def test_the_migration_gives_rows_to_the_plans_that_were_in_documents(hub_settings, tmp_path):
    earlier = shutil.copytree(MIGRATIONS, tmp_path / "earlier", ignore=shutil.ignore_patterns("001[4-9]*", "00[2-9]*"))
    moved = ended(lifecycle.begin_move(running(job("moved")), planned(job(), "de").plan).job, after(20), "stopped")
    statement = text(
        "INSERT INTO jobs (job_id, version, state, phase, team, cpu, mem_gb, gpu, estimated_co2_g, document) "
        "VALUES (:id, 0, 'waiting', 'Pending', 'admin', 4, 8, 0, 0, :document)"
    )
    waiting = planned(job(), start=after(30))
    async with open_database(hub_settings, "hub") as database:
        await migrate(database, "hub", earlier)
        async with database.write() as connection:
            for each in (waiting, job("unplanned"), moved):
                await connection.execute(statement, {"id": each.id, "document": each.model_dump_json()})
        await migrate(database, "hub", MIGRATIONS)
        assert await read(database, plans.first, ["gb", "de"], after(30), 9) == [moved, waiting]
        assert await read(database, jobs.requeued, ["admin"]) == [moved]


async def test_only_what_is_old_and_has_ended_is_forgotten(database):
    stopping = lifecycle.cancel(running(job("stopping")), after(1)).job
    old, middling, recent = (ended(running(job(f"at-{minute}")), after(minute)) for minute in (1, 15, 30))
    await add(database, old, middling, recent, stopping, running(job("running")))
    everyone = {"at-1", "at-15", "at-30", "stopping", "running"}
    async with database.write() as connection:
        for name in everyone:
            await job_logs.keep_logs(connection, name, Run(run_id="0" * 16, job_id=name, attempt=1), "output")
    await retention.forget_old(database, logs_before=after(20), events_before=after(10), most_outbox_events=2)
    async with database.read() as connection:
        assert set(await connection.scalars(select(schema.job_logs.c.job_id))) == everyone - {"at-1", "at-15"}
        assert set(await connection.scalars(select(schema.job_events.c.job_id))) == everyone - {"at-1"}
        assert await connection.scalar(select(func.count()).select_from(schema.jobs)) == len(everyone)
        assert await outbox.backlog(connection) == 2


@on_sqlite
async def test_a_job_whose_output_was_forgotten_says_so(hub):
    await hub.submit()
    await hub.report(await hub.order(), "ended", started_at=NOON, outcome="succeeded", logs="hello")
    await hub.record_once(lambda record: record["status"]["phase"] == "Completed")
    assert (await hub.call("GET", "appwrappers/a/logs")).text == "hello"
    hub.now += timedelta(days=31)
    async with open_database(hub.settings, "hub") as database:
        await retention.forget_old(database, after(1), NOON, 100)
    reply = await hub.call("GET", "appwrappers/a/logs")
    assert reply.status_code == 404
    assert "forgotten after 30 days" in reply.text


async def test_submissions_that_arrive_together_each_get_their_own_verdict(hub):
    token = await hub.add_team(quota={"jobs": 3})
    await hub.submit_as(token, "first")
    replies = await asyncio.gather(
        hub.submit_as(token, "first"),
        hub.submit_as(token, "first", cpu=1),
        hub.submit_as(token, "bad", cpu="many"),
        hub.call("POST", "appwrappers", [], token),
        *(hub.submit("twin") for _ in range(2)),
        *(hub.submit_as(token, f"more-{n}") for n in range(5)),
    )
    codes = [reply.status_code for reply in replies]
    assert (codes[:4], sorted(codes[4:6]), sorted(codes[6:])) == (
        [200, 409, 422, 422],
        [200, 201],
        [201] * 2 + [422] * 3,
    )
    assert all(reply.json()["job_id"] == f"more-{n}" for n, reply in enumerate(replies[6:]) if reply.is_success)


async def test_a_body_that_breaks_its_batch_fails_alone():
    async def invert(bodies, _caller):
        return [1 / body for body in bodies]

    batching = Batching(invert)
    one, none, two = await asyncio.gather(*(batching.submit(n, None) for n in (1, 0, 2)), return_exceptions=True)
    assert (one, type(none), two) == (1, ZeroDivisionError, 0.5)


async def test_in_an_outage_the_whole_line_hears_of_it_after_one_try():
    tries = []

    async def fail(bodies, _caller):
        tries.append(bodies)
        raise Unavailable("The database is away.")

    batching = Batching(fail)
    errors = await asyncio.gather(*(batching.submit(n, None) for n in range(250)), return_exceptions=True)
    assert ({type(each) for each in errors}, len(tries)) == ({Unavailable}, 1)


class SlowEngine(FakeEngine):
    def __init__(self):
        super().__init__()
        self.may_answer, self.is_thinking = asyncio.Event(), asyncio.Event()

    async def plan(self, request):
        if any(each.job_id == "slow" for each in request.jobs):
            self.is_thinking.set()
            await self.may_answer.wait()
        return await super().plan(request)


async def test_a_gate_opens_on_time_while_the_engine_is_slow(hub_settings):
    hub = Hub(hub_settings)
    hub.engine = SlowEngine()
    hub.engine.start = after(60)
    async with hub.started():
        await hub.call("POST", "clusters", cluster_body())
        await hub.submit(deadline_minutes=600)
        await hub.record_once(lambda record: record["metadata"]["planned_start"])
        await hub.submit("slow", deadline_minutes=600)
        await hub.engine.is_thinking.wait()
        hub.now = after(60)
        await hub.order()
        assert (await hub.get("appwrappers/slow"))["metadata"]["planned_start"] is None
        hub.engine.may_answer.set()
        await hub.order("slow")


class EngineThatDiesOfALongQueue(FakeEngine):
    async def plan(self, request):
        if request.cursor:
            raise Unavailable("The engine has run out of memory.")
        return PlanUpdated(cursor="next")


@on_sqlite
async def test_an_engine_that_fails_each_time_that_it_is_told_of_the_queue_holds_no_job(hub_settings):
    hub = Hub(hub_settings)
    hub.engine = EngineThatDiesOfALongQueue()
    async with hub.started():
        await hub.call("POST", "clusters", cluster_body())
        bodies = [{"job_id": f"j{n}", "cpu": 4, "mem_gb": 8} for n in range(FIRST_PAGE + 1)]
        await hub.call("POST", "batches", {"appwrappers": bodies})
        assert await hub.order("j0")


def test_the_engine_hears_of_urgent_jobs_and_opened_gates_ahead_of_a_flood():
    flood = [job(f"j{n}", runtime_minutes=60, deadline_minutes=600) for n in range(3 * FIRST_PAGE)]
    hurried = lifecycle.hurry(job("hurried"), NOON).job
    fleet = fleet_of(cluster("gb"))
    queue = queue_of([*flood, job("opened"), job("urgent", runtime_minutes=60, deadline_minutes=61), hurried], fleet)
    queue.note(Decisions([OpenGate(queue.jobs["opened"], fleet["gb"].site, None)]), NOON)

    update = Updates(queue).next(Changes(fleet, []), {}, None, NOON)

    assert update.gone == ("opened",)
    assert [each.job_id for each in update.jobs] == ["urgent", "hurried", *(x.id for x in flood[: FIRST_PAGE - 3])]


async def test_a_new_leader_reads_the_most_pressing_jobs_first(database):
    waiting = [job("patient"), job("later"), job("due", deadline_minutes=90, runtime_minutes=60), job("next")]
    await add(database, *waiting, running(job("runs")))
    await save(database, planned(waiting[1], start=after(45)))
    await save(database, planned(waiting[3], start=after(5)))
    assert await read(database, job_changes.all_waiting) == ["next", "due", "later", "patient"]


@on_sqlite
async def test_the_engine_is_not_called_lost_for_jobs_that_no_cluster_can_take(hub):
    async def is_lost():
        return "lowtide_engine_lost 1.0" in (await hub.http.get("/metrics")).text

    hub.engine.is_up = False
    await hub.submit(deadline_minutes=600)
    await eventually(is_lost)
    await hub.call("PATCH", "clusters/gb", {"cordoned": True})
    await hub.call("POST", "schedule")
    assert not await is_lost()


async def test_a_search_finds_a_part_of_an_id_page_by_page(hub):
    for name in ("Train_1", "train-2", "index", "train_3"):
        await hub.submit(name)
    first = await hub.get("appwrappers", search="train_", limit=1)
    rest = await hub.get("appwrappers", search="train_", cursor=first["next"])
    assert [each["job_id"] for each in first["appwrappers"] + rest["appwrappers"]] == ["Train_1", "train_3"]


def test_a_room_agrees_with_a_count_of_every_minute():
    rng, capacity = random.Random(1), Resources(cpu=12)
    for _ in range(40):
        room, holds = Room(capacity, (), NOON), []
        for _ in range(12):
            demand, minutes = Resources(cpu=rng.randint(1, 6)), rng.randint(1, 6)
            has_room = [(taken_at(holds, minute) + demand).fits(capacity) for minute in range(100)]
            first = next(minute for minute in range(90) if all(has_room[minute : minute + minutes]))
            assert room.earliest(demand, timedelta(minutes=minutes), NOON) == after(first)
            assert room.has_room_now(demand, timedelta(minutes=minutes)) == (first == 0)
            start = room.earliest(demand, timedelta(minutes=minutes), after(rng.choice((0, 2, 5))))
            holds.append(hold(demand, start, start + timedelta(minutes=minutes)))
            room.take(holds[-1])


def test_only_like_jobs_share_their_clusters():
    known = fleet_of(cluster("gb", cpu=999), cluster("de"), cluster("here", executor="local"))
    bodies = ({}, {"cpu": 100}, {"affinity_clusters": ["de"]}, {"image": "trainer:1"}, {"cluster_size": 3}, {})
    all_jobs = [job(f"j{n}", known, **body) for n, body in enumerate(bodies)]
    queue = queue_of(all_jobs, known)
    assert [each.job_class.eligibility for each in queue.jobs.values()] == [
        eligibility(j, known, NOON) for j in all_jobs
    ]
    assert len(queue.classes) == len(bodies) - 1


async def test_a_plan_for_a_job_that_a_restore_took_away_stops_no_other(database):
    await add(database, job("a"))
    async with database.write() as connection:
        await job_writes.save_plans(connection, [plans.Write(name, 0, plan_for(), 1, "") for name in ("gone", "a")])
    assert await read(database, plans.count) == (1, 0)
