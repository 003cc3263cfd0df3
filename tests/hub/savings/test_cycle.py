"""The cycle, with a real engine."""

import pytest
from sqlalchemy import func, select, text

from lowtide.errors import Unavailable
from lowtide.messages.planning import UpdatePlan
from lowtide.store.database import open_database
from lowtide_hub.scheduling.updates import FIRST_PAGE
from lowtide_hub.store import schema
from rigs.waiting import eventually
from tests.hub.makers import NOON, STATED, after


async def submit_many(fleet, count, name="j", **fields):
    bodies = [{"job_id": f"{name}{n}", "cpu": 4, "mem_gb": 1, **fields} for n in range(count)]
    (await fleet.call("POST", "batches", {"appwrappers": bodies})).raise_for_status()


async def has_plan(fleet, job_id):
    return await fleet.record_once(lambda record: record["metadata"]["planned_start"], job_id)


async def execute(fleet, statement):
    async with open_database(fleet.settings, "hub") as database, database.write() as connection:
        return (
            (await connection.execute(statement)).scalar()
            if statement.is_select
            else await connection.execute(statement)
        )


@pytest.mark.parametrize("fields", [{}, {"deadline_minutes": 9000}])
async def test_a_queue_of_quick_jobs_runs_in_order_with_one_planned_event_each(fleet, fields):
    await fleet.cluster("one", 100, cpu=4, **STATED)
    await submit_many(fleet, 12, **fields)
    await has_plan(fleet, "j11")
    for number in range(12):
        await fleet.report(
            await fleet.order(f"j{number}"), "ended", started_at=NOON, ended_at=NOON, outcome="succeeded"
        )
    assert await execute(fleet, select(func.count()).where(schema.job_events.c.topic == "job.planned")) == 12


async def test_jobs_that_will_be_late_go_first_and_say_so_at_once(fleet):
    await fleet.cluster("one", 100, **STATED)
    await fleet.submit("running", cpu=8)
    await fleet.order("running")
    await submit_many(fleet, 200)
    await submit_many(fleet, 5, "first", cpu=1, priority=10, runtime_minutes=10, deadline_minutes=20)
    for number in range(5):
        record = await has_plan(fleet, f"first{number}")
        assert (record["metadata"]["planned_start"], record["status"]["late"]) == ("2030-01-31T13:00:00Z", True)


async def test_a_new_job_is_all_that_the_engine_is_told(fleet):
    await fleet.cluster("dk", "DK", cpu=999, **STATED)
    await submit_many(fleet, 30, deadline_minutes=600)
    await has_plan(fleet, "j29")
    fleet.line.calls.clear()
    await fleet.submit(deadline_minutes=600)
    await has_plan(fleet, "a")
    assert [job.job_id for each in fleet.line.calls if isinstance(each, UpdatePlan) for job in each.jobs] == ["a"]


async def test_a_brief_plan_is_explained_when_it_is_asked_for(fleet):
    await fleet.cluster("dk", "DK", cpu=4, **STATED)
    await submit_many(fleet, 24, runtime_minutes=60, deadline_minutes=2800)
    for number in range(24):
        await has_plan(fleet, f"j{number}")
    listed = (await fleet.get("appwrappers"))["appwrappers"]
    brief = next(each for each in listed if "the best room before" in each["spec"]["dispatching_gates"][0]["reason"])
    asked = await fleet.get(f"appwrappers/{brief['job_id']}")
    assert "on dk now" in asked["spec"]["dispatching_gates"][0]["reason"]


async def test_plans_outlast_an_engine_that_has_forgotten_them(fleet):
    await fleet.cluster("one", 100, cpu=4, **STATED)
    await submit_many(fleet, 3, not_before=after(60).isoformat())
    await has_plan(fleet, "j2")
    await fleet.bus.call(UpdatePlan(cursor=None, now=NOON, clusters=()), seconds=30)

    async def sees_all_three():
        return (await fleet.quote(not_before=after(60).isoformat()))["start"] == "2030-01-31T16:00:00Z"

    await eventually(sees_all_three)
    assert await execute(fleet, select(func.count()).where(schema.job_events.c.topic == "job.planned")) == 3


@pytest.mark.parametrize("is_heard", [False, True], ids=["its page is lost", "its reply is lost"])
async def test_an_engine_that_fails_on_a_later_page_is_told_everything_again(fleet, is_heard):
    await fleet.cluster("one", 100, cpu=999, **STATED)
    fleet.line.is_cut, count, later = True, FIRST_PAGE + 20, after(60).isoformat()
    await submit_many(fleet, count, not_before=later)
    await eventually(lambda: any(isinstance(each, UpdatePlan) and each.jobs for each in fleet.line.calls))
    call, told, failed = fleet.line.call, set(), []

    async def fail_on_one_later_page(question, **options):
        if isinstance(question, UpdatePlan):
            if question.cursor and question.jobs and not failed:
                failed.append(question)
                if is_heard:
                    await call(question, **options)
                raise Unavailable("The engine has failed.")
            if not question.cursor:
                told.clear()
            told.update(job.job_id for job in question.jobs if failed)
        return await call(question, **options)

    async def all_are_planned():
        return await execute(fleet, select(func.count(schema.plans.c.cluster))) == count

    fleet.line.call, fleet.line.is_cut = fail_on_one_later_page, False
    await eventually(all_are_planned)
    await eventually(lambda: told == {f"j{number}" for number in range(count)})
    assert await execute(fleet, select(func.count()).where(schema.job_events.c.topic == "job.planned")) == count


async def test_a_job_whose_note_was_lost_is_found_all_the_same(fleet):
    await fleet.cluster("one", 100, **STATED)
    await execute(fleet, text("CREATE TRIGGER lose BEFORE INSERT ON job_changes BEGIN SELECT RAISE(IGNORE); END"))
    await fleet.submit()
    assert (await fleet.order()).run.job_id == "a"
