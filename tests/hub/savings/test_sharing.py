"""Teams that share a fleet, with a real engine."""

from datetime import datetime, timedelta

import pytest

from rigs.waiting import eventually
from tests.hub.makers import NOON, STATED, after

HOUR = timedelta(hours=1)


async def sweep(fleet, token, **fields):
    bodies = [{"job_id": f"j{n}", "cpu": 4, "mem_gb": 1, **fields} for n in range(200)]
    reply = await fleet.call("POST", "batches", {"appwrappers": bodies}, token)
    assert {each["status"] for each in reply.json()["results"]} == {201}


async def records_of(fleet, team):
    return (await fleet.get("appwrappers", team=team, limit=1000))["appwrappers"]


async def starts_of(fleet, team):
    async def all_planned():
        starts = [each["metadata"]["planned_start"] for each in await records_of(fleet, team)]
        return all(starts) and sorted(map(datetime.fromisoformat, starts))

    return await eventually(all_planned)


async def running_once(fleet, team, cpu):
    async def is_so():
        await fleet.orders()  # or the cluster would count as abandoned once the clock has moved
        return (await fleet.get(f"teams/{team}"))["share"]["running"]["cpu"] == cpu

    await eventually(is_so)


async def end_all(fleet):
    """An hour on."""
    orders, began = [order for each in (await fleet.orders()).assignments for order in each.orders], fleet.now
    fleet.now += HOUR
    for order in orders:
        await fleet.report(order, "ended", started_at=began, ended_at=fleet.now, outcome="succeeded")
    await fleet.record_once(lambda record: record["receipt"], orders[-1].run.job_id)


def most_at_once(starts):
    return max(sum(start <= each < start + HOUR for each in starts) for start in starts)


async def test_one_job_does_not_wait_for_another_teams_sweep(fleet):
    await fleet.cluster("one", 100, cpu=48, **STATED)
    red, blue = await fleet.add_team("red"), await fleet.add_team("blue")
    await sweep(fleet, red)
    assert (await starts_of(fleet, "red"))[-1] == NOON + 16 * HOUR
    await running_once(fleet, "red", 48)

    assert (await fleet.quote(blue))["start"] == "2030-01-31T13:00:00Z"
    await fleet.submit_as(blue)
    assert await starts_of(fleet, "blue") == [after(60)]
    share = (await fleet.get("appwrappers/a"))["metadata"]["share"]
    assert (share["current"], share["due"]) == (0, 0.125)
    await end_all(fleet)
    await fleet.order("a")
    await running_once(fleet, "red", 44)


async def test_a_sweep_does_not_take_all_the_clean_hours(fleet):
    """Its zone is dirty until 13:00, and the sweep could fill every hour from then until both deadlines."""
    await fleet.cluster("dk", "DK", cpu=48, **STATED)
    red, blue = await fleet.add_team("red"), await fleet.add_team("blue")
    await sweep(fleet, red, deadline_minutes=17.5 * 60)
    await starts_of(fleet, "red")
    await fleet.submit_as(blue, deadline_minutes=17.5 * 60)
    assert (await starts_of(fleet, "blue"))[0] >= after(60)


@pytest.mark.parametrize(
    ("fields", "first"), [({}, NOON), ({"runtime_minutes": 60, "deadline_minutes": 40 * 60}, after(60))]
)
async def test_a_sweep_over_its_quota_is_taken_whole_and_runs_within_it(fleet, fields, first):
    await fleet.cluster("dk", "DK", cpu=48, **STATED)
    await sweep(fleet, red := await fleet.add_team(quota={"cpu": 32}), **fields)
    starts = await starts_of(fleet, "red")
    assert (starts[0], most_at_once(starts)) == (first, 8)
    fleet.now = first
    for _ in range(2):
        await running_once(fleet, "red", 32)
        assert datetime.fromisoformat((await fleet.quote(red))["start"]) >= fleet.now + HOUR
        await end_all(fleet)


async def test_a_job_that_a_lowered_quota_can_never_fit_says_so_and_goes_on_once_it_is_raised(fleet):
    def reason_of(record):
        return record["spec"]["dispatching_gates"][0]["reason"]

    await fleet.cluster("dk", "DK", **STATED)
    await fleet.submit_as(await fleet.add_team(quota={"cpu": 8}), deadline_minutes=600)
    await starts_of(fleet, "red")
    await fleet.call("PATCH", "teams/red", {"quota": {"cpu": 3}})
    reason = reason_of(await fleet.record_once(lambda record: "quota" in reason_of(record)))
    assert ("4 CPUs" in reason, "3 CPUs" in reason) == (True, True), reason
    await fleet.call("PATCH", "teams/red", {"quota": {"cpu": None}})
    assert await starts_of(fleet, "red") == [after(60)]


async def test_a_quote_knows_what_runs_against_the_quota(fleet):
    await fleet.cluster("one", 100, **STATED)
    await fleet.submit_as(red := await fleet.add_team(quota={"cpu": 4}))
    await fleet.order()
    await fleet.catch_up()
    assert (await fleet.quote(red))["start"] == "2030-01-31T13:00:00Z"
