"""A job that is expected to miss its deadline is warned of before that, and once."""

from datetime import timedelta

import pytest

from lowtide.figures import stamp
from lowtide.messages.planning import Part
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.expectation import Expectation
from lowtide_hub.jobs.lateness import danger_of
from lowtide_hub.jobs.model import Plan
from lowtide_hub.jobs.pauses import pause
from rigs.receiver import open_receiver
from rigs.waiting import eventually
from tests.hub.conftest import on_sqlite
from tests.hub.makers import NOON, after, ended, job, plan_for, planned, released, report, running
from tests.hub.test_adopted import adopt

TERMS = {"runtime_minutes": 60, "deadline_minutes": 180}
NO_PLACE = Plan(place=None, made_at=after(5), reason="No cluster can take it.")


def due(**fields):
    return job(**TERMS | fields)


def suspended(live, at):
    return lifecycle.observe(live, report(live, "running", paused_at=at), at).job


@pytest.mark.parametrize(
    ("case", "minute", "cause"),
    [
        (due(), 120, "still waits"),
        (planned(due(), start=after(100)), 120, "still waits"),
        (due().model_copy(update={"held": True}), 120, "restored"),
        (due().model_copy(update={"blocked": "Waiting for room."}), 120, "Waiting for room."),
        (lifecycle.adopt_plan(due(), plan_for().model_copy(update={"is_late": True})).job, 0, "is planned for"),
        (lifecycle.adopt_plan(due(), NO_PLACE).job, 5, "No cluster can take it."),
        (lifecycle.adopt_plan(due(not_before=stamp(after(90))), NO_PLACE).job, 90, "has no place"),
        (released(due()), 120, "has not started"),
        (running(due(), at=after(121)), 121, "will run until"),
        (running(due(), at=after(100)), 170, "half of the time"),
        (suspended(running(due()), after(20)), 140, "suspended"),
        (pause(running(due()), (Part(start=after(100), end=after(140), co2_g=1),), after(20)).job, 160.25, "14:20:30"),
    ],
)
def test_a_job_is_in_danger_from_when_it_can_no_longer_be_expected_on_time(case, minute, cause):
    assert danger_of(case).since == after(minute)
    assert cause in danger_of(case).cause


def test_a_run_that_is_no_longer_than_its_series_long_ones_is_in_no_danger():
    learned = Expectation(is_stated=False, runs=20, usual_minutes=60, high_minutes=140)
    assert danger_of(running(due()).model_copy(update={"expected": learned})).since == after(160)


def test_a_job_with_no_deadline_or_that_has_ended_is_in_no_danger():
    for case in (job(), ended(running(due()), after(500)), lifecycle.cancel(running(due()), NOON).job):
        assert danger_of(case) is None


async def warnings(hub, count, name="a"):
    async def found():
        events = (await hub.get(f"appwrappers/{name}/events"))["events"]
        said = [each["message"] for each in events if each["type"] == "will-be-late"]
        return len(said) >= count and said

    return await eventually(found)


async def gauge_is(hub, count):
    async def is_so():
        return f"lowtide_jobs_will_be_late {count}.0" in (await hub.http.get("/metrics")).text

    await eventually(is_so)


async def test_a_job_is_warned_of_once_for_each_deadline_and_counted_while_it_is_in_danger(hub):
    async def cordon(is_on):
        (await hub.call("PATCH", "clusters/gb", {"cordoned": is_on})).raise_for_status()
        await hub.record_once(lambda record: bool(record["spec"]["target_cluster"]) != is_on)
        await gauge_is(hub, int(is_on))

    async with open_receiver() as receiver:
        hub.engine.start = after(100)
        await hub.submit_as(await hub.add_team(webhooks=[{"url": receiver.url}]), **TERMS)
        for is_on in (True, False, True):
            await cordon(is_on)
        [said] = await warnings(hub, 1)
        assert said.startswith(f"Expected to miss its deadline of {stamp(after(180))}. It has no place.")

        (await hub.call("PATCH", "appwrappers/a", {"deadline_minutes": 240})).raise_for_status()
        assert len(await warnings(hub, 2)) == 2
        sent = [(post.payload["type"], post.payload["data"]["deadline"]) for post in await receiver.got(2)]
        assert sent == [("job.will-be-late", stamp(after(180))), ("job.will-be-late", stamp(after(240)))]
        await hub.call("DELETE", "appwrappers/a")
        await gauge_is(hub, 0)


@on_sqlite
async def test_a_job_that_is_taken_up_again_after_its_end_is_warned_of_again(hub):
    hub.engine.start = after(100)
    (await hub.submit("a", **TERMS)).raise_for_status()
    (await hub.call("PATCH", "clusters/gb", {"cordoned": True})).raise_for_status()
    await warnings(hub, 1)
    (await hub.call("DELETE", "appwrappers/a")).raise_for_status()
    (await hub.call("PATCH", "clusters/gb", {"cordoned": False})).raise_for_status()
    hub.now = after(150)

    (await hub.call("POST", "appwrappers/a/retry")).raise_for_status()

    assert len(await warnings(hub, 2)) == 2


@on_sqlite
async def test_with_the_engine_down_blocked_adopted_and_overrunning_jobs_are_warned_of(hub):
    hub.engine.is_up = False
    token = await hub.add_team(quota={"cpu": 4})
    await hub.submit_as(token, "runs", runtime_minutes=10, deadline_minutes=200)
    await hub.call("POST", "appwrappers/runs/start-now")
    await hub.report(await hub.order("runs"), "running", started_at=NOON)
    await hub.record_once(lambda record: record["status"]["phase"] == "Running", "runs")
    await hub.submit_as(token, "blocked", **TERMS)
    await hub.submit_as(token, "safe", runtime_minutes=60, deadline_minutes=900)
    (await adopt(hub, "adopted", deadline=stamp(after(150)))).raise_for_status()

    hub.now = after(120) + timedelta(seconds=1)
    for name, cause in {
        "runs": "time that it had to spare",
        "blocked": "latest start",
        "adopted": "latest start",
    }.items():
        [said] = await warnings(hub, 1, name)
        assert cause in said
    await gauge_is(hub, 3)
    assert (await hub.get("appwrappers/runs"))["status"]["overrun"]
