"""Runtimes through the REST API and the store."""

from datetime import timedelta

import pytest

from lowtide.figures import stamp
from lowtide.store.database import open_database
from lowtide_hub.jobs.lifecycle import observe
from lowtide_hub.runtimes.learning import SERIES_RUNS, TEAM_RUNS
from lowtide_hub.store import runtimes
from tests.hub.conftest import Hub, on_sqlite
from tests.hub.makers import NOON, after, cluster_body, report, running
from tests.hub.runtimes.test_learning import SERIES, TEAM, admitted

NIGHTLY = {"cpu": 1, "mem_gb": 1, "command": ["./nightly.sh"]}


async def complete(hub, job_id, minutes):
    await hub.submit(job_id, **NIGHTLY)
    order, began = await hub.order(job_id), hub.now
    hub.now += timedelta(minutes=minutes)
    await hub.report(order, "ended", started_at=began, ended_at=hub.now, outcome="succeeded")
    await hub.record_once(lambda record: record["status"]["phase"] == "Completed", job_id)


@on_sqlite
async def test_a_teams_runs_teach_its_waiting_and_later_jobs_and_outlive_a_restart(hub_settings):
    async with Hub(hub_settings).started() as hub:
        await hub.add("clusters", **cluster_body("gb"))
        hub.engine.start = after(200)
        waiting = (await hub.submit("waiting", deadline_minutes=600, **NIGHTLY)).json()
        assert waiting["metadata"]["expected_runtime_minutes"] == 330
        for number in range(3):
            await complete(hub, f"run-{number}", 10)
        hub.now += timedelta(minutes=1)
        learned = await hub.record_once(lambda record: "3 runs" in record["metadata"]["runtime_basis"], "waiting")
        assert learned["metadata"]["usual_runtime_minutes"] == 10 < learned["metadata"]["expected_runtime_minutes"] < 20
    async with Hub(hub_settings).started() as hub:
        quote = (await hub.call("POST", "quote", NIGHTLY)).json()
        assert quote["expected_runtime_minutes"] == learned["metadata"]["expected_runtime_minutes"]
        assert "usually takes 10m, by 3 runs" in quote["runtime_basis"]
        of_another_team = await hub.submit_as(await hub.add_team(), **NIGHTLY)
        of_another_series = await hub.submit(series="weekly", **NIGHTLY)
        for each in (of_another_team, of_another_series):
            assert each.json()["metadata"]["usual_runtime_minutes"] == 60


async def test_what_is_learned_of_a_later_step_moves_the_deadlines_of_all_before_it(hub):
    await hub.submit("a", not_before=stamp(after(200)), runtime_minutes=10, series="first")
    await hub.submit("b", after=["a"], runtime_minutes=30, series="second")
    await hub.submit("c", after=["b"], deadline_minutes=600, **NIGHTLY)
    assert (await hub.get("appwrappers/a"))["metadata"]["needed_by"] == stamp(after(510))

    for number in range(3):
        await complete(hub, f"run-{number}", 10)
    hub.now += timedelta(minutes=1)

    await hub.record_once(lambda record: record["metadata"]["needed_by"] == stamp(after(560)))


@pytest.fixture
async def database(hub):
    async with open_database(hub.settings, "hub") as opened:
        yield opened


async def test_a_history_keeps_only_the_latest_runs_and_is_forgotten_when_unused(database):
    live = running(admitted(runtime_minutes=0.5))
    ends = (report(live, "ended", ended_at=after(minutes), outcome="succeeded") for minutes in range(1, 221))
    changes = [observe(live, seen, NOON) for seen in ends]
    for some in (changes[:190], changes[190:]):
        async with database.write() as connection:
            await runtimes.learn(connection, some)
    await runtimes.forget_old(database, NOON)
    async with database.read() as connection:
        found = await runtimes.load(connection, {SERIES, TEAM})
    for key, kept in ((SERIES, SERIES_RUNS), (TEAM, TEAM_RUNS)):
        assert found[key].runs == tuple((minutes, 0.5) for minutes in range(220, 220 - kept, -1))
    await runtimes.forget_old(database, after(1))
    async with database.read() as connection:
        assert not await runtimes.changed_since(connection, NOON)
