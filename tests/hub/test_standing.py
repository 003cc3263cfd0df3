"""Teams' weights, quotas and recent use, as the cycle and the users get them."""

import pytest
from sqlalchemy import select

from lowtide.store.database import open_database
from lowtide_hub.store import schema
from lowtide_hub.teams.shares import HALF_LIFE
from rigs.waiting import eventually
from tests.hub.conftest import Hub, on_postgresql, on_sqlite, refused
from tests.hub.makers import NOON, after, cluster_body


async def share_of(hub, team="red"):
    return (await hub.get(f"teams/{team}"))["share"]


async def has_lately_held(hub, part):
    async def is_so():
        return (await share_of(hub))["recent"] == pytest.approx(part, abs=1e-4)

    await eventually(is_so)


async def run_half_the_fleet_for_six_hours(hub):
    await hub.add_team()
    await hub.submit(team="red", mem_gb=1, runtime_minutes=9000)
    order = await hub.order()
    await hub.call("POST", "schedule")
    hub.now += HALF_LIFE
    await has_lately_held(hub, 0.25)
    return order


@on_sqlite
@pytest.mark.parametrize(
    ("fields", "field"),
    [({"weight": 0}, "weight"), ({"weight": True}, "weight"), ({"quota": {"gpus": {"a100": -1}}}, "quota.gpus.a100")],
)
async def test_a_weight_or_quota_that_means_nothing_is_refused(hub, fields, field):
    assert [each for _, each in refused(await hub.call("POST", "teams", {"name": "red", **fields}))] == [field]


@on_sqlite
async def test_the_quota_of_one_gpu_type_is_changed_by_itself(hub):
    await hub.add_team(quota={"gpus": {"a100": 2, "t4": 1, "l4": 1}})
    record = (await hub.call("PATCH", "teams/red", {"quota": {"gpus": {"t4": None, "l4": 0}}})).json()
    assert (record["quota"]["gpus"], record["weight"]) == ({"a100": 2, "l4": 0}, 1)
    assert (await hub.call("PUT", "teams/red", record)).json() == record
    record = (await hub.call("PATCH", "teams/red", {"quota": {"gpus": {"A100": 1}}})).json()
    assert record["quota"]["gpus"] == {"a100": 1, "l4": 0}


async def test_a_team_is_told_its_share_and_due_and_nothing_of_the_others(hub):
    red, hub.engine.start = await hub.add_team(weight=3), after(60)
    await hub.add_team("blue", quota={"cpu": 1})
    await hub.submit_as(red, "running", cpu=2, mem_gb=1)
    await hub.order("running")
    await hub.submit_as(red, cpu=8, mem_gb=1, deadline_minutes=600)
    assert (await hub.get("appwrappers/a"))["metadata"]["share"] is None
    assert (await share_of(hub))["due"] == 1

    await hub.submit("admins", cpu=8, mem_gb=1, deadline_minutes=600)
    share = (await hub.record_once(lambda record: record["metadata"]["share"]))["metadata"]["share"]
    assert share["summary"] == (
        "The team holds 25% (2 of the fleet's 8 CPUs), and has lately held 0%. "
        "With a weight of 3 and the work that it has, it is due 75%."
    )
    assert (share["running"]["cpu"], share["waiting"]["cpu"], share["waiting_jobs"]) == (2, 8, 1)
    assert (await hub.get("appwrappers/running"))["metadata"]["share"] is None
    assert (await hub.get("teams"))["admin"]["due"] == 0.25
    own = (await hub.call("GET", "teams", token=red)).json()
    assert ([each["share"] for each in own["teams"]], own["admin"]) == ([share], None)

    await hub.call("DELETE", "appwrappers/admins")
    await hub.submit("blues", team="blue", cpu=1, mem_gb=1, deadline_minutes=600)
    assert [each["share"]["due"] for each in (await hub.get("teams"))["teams"]] == [0.125, 0.875]


async def test_recent_use_outlives_a_restart(hub_settings):
    async with Hub(hub_settings).started() as hub:
        await hub.add("clusters", **cluster_body())
        await run_half_the_fleet_for_six_hours(hub)
    async with hub.started():
        await hub.call("POST", "schedule")
        hub.now += HALF_LIFE
        await has_lately_held(hub, 0.375)


@on_postgresql
async def test_any_replica_knows_recent_use_and_it_goes_with_its_team(hub):
    order = await run_half_the_fleet_for_six_hours(hub)
    async with Hub(hub.settings).started() as other:
        other.now = hub.now + HALF_LIFE
        assert (await share_of(other))["recent"] == 0.125
    await hub.report(order, "ended", started_at=NOON, ended_at=hub.now, outcome="succeeded")
    await hub.record_once(lambda record: record["receipt"])
    (await hub.call("DELETE", "teams/red")).raise_for_status()
    await hub.catch_up()  # a turn that is under way still knows the team, and would save its use
    hub.now += HALF_LIFE
    await hub.call("POST", "schedule")
    async with open_database(hub.settings, "hub") as database, database.read() as connection:
        assert await connection.scalar(select(schema.recent_use.c.name)) is None
