"""Ensembles through the API. The clock stands still, so only the first check is made until a test moves it."""

import asyncio
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import Text, column, literal, table, text

from lowtide.store.database import open_database
from lowtide.store.migrate import migrate
from lowtide_hub.bootstrap import MIGRATIONS
from lowtide_hub.store import job_rows, schema
from rigs.waiting import eventually
from tests.hub.conftest import TOKEN, Hub, on_sqlite, refused
from tests.hub.ensembles.simulation import body, group, member
from tests.hub.makers import NOON, after, cluster_body, ended, flat_document, job, running

EXAMPLE = Path(__file__).parents[2] / "examples" / "ensemble-algorithm"
EAGER = "select-fastest-runtime"
"""It grows to fit at its first check."""


async def submit(hub, *arguments, token=TOKEN, **fields):
    return await hub.call("POST", "ensembles", body(*arguments, **fields), token)


async def start(hub, *arguments, **fields):
    reply = await submit(hub, *arguments, **fields)
    assert reply.status_code == 201, reply.text
    return reply.json()


async def once(hub, condition=lambda _status: True, name="e", **counts):
    async def matching():
        record = await hub.get(f"ensembles/{name}")
        return condition(record["status"]) and counts.items() <= record["status"]["counts"].items() and record

    return await eventually(matching)


async def tasks(hub, name="e"):
    return [each["job_id"] for each in (await hub.get("appwrappers", ensemble=name))["appwrappers"]]


async def end(hub, job_id, outcome="succeeded", attempt=1):
    await hub.report(await hub.order(job_id, attempt), "ended", outcome=outcome, started_at=NOON, ended_at=hub.now)


async def free_cpu(hub):
    return (await hub.get("clusters/gb"))["cpu_available"]


def sized(size):
    return lambda status: status["members"][0]["size"] == size


def has_ended(status):
    return status["completion_time"]


@on_sqlite
async def test_a_bad_ensemble_is_refused_with_the_choices(hub):
    for given, field, said in [
        (body("fastest"), "algorithm.name", "workload-demand, random-selection"),
        (body(options={"scale": 1}), "algorithm.options.scale", "scaleChecks"),
        (body(options={"scaleUpStrategy": "x"}), "algorithm.options.scaleUpStrategy", "largestJob"),
        (body(options={"randomize": "maybe"}), "algorithm.options.randomize", "all"),
        (body("workload-success"), "algorithm.options.successes", "required"),
        (body("workload-success", {"successes": 2}), "algorithm.options.successes", "1 task"),
        (body(members=[member(algorithm="x")]), "members[0].algorithm.name", "cost-based"),
        (body(members=[member(min_size=5)]), "members[0].min_size", "4 or less"),
        (body(members=[member(size=5)]), "members[0].size", "0 to 4"),
        (body(members=[member(cluster="gv")]), "members[0].cluster", "gb"),
        (body(members=[member(name, min_size=3) for name in "mno"]), "members[2].min_size", "9"),
        (body(members=[member(), member()]), "members", "2 named"),
        (body(jobs=[group(nodes=5)]), "jobs[0].nodes", "m can have 4"),
        (body(jobs=[group(members=["x"])]), "jobs[0].members", "not a member"),
        (body(deadline=NOON.isoformat()), "deadline", "has passed"),
        (body(model_from="x"), "model_from", "not an ensemble"),
    ]:
        reply = await hub.call("POST", "ensembles", given)
        assert [at for _, at in refused(reply)] == [field]
        assert said in str(reply.json()["errors"])
    assert (await hub.get("ensembles"))["ensembles"] == []


async def test_100_000_tasks_stay_counts_and_a_repeat_adds_none(hub):
    replies = await asyncio.gather(*(submit(hub, EAGER, jobs=[group(count=100_000)]) for _ in range(2)))
    assert sorted(reply.status_code for reply in replies) == [200, 201]
    assert (await submit(hub)).status_code == 409
    await once(hub, waiting=99_996, running=4)
    assert len(await tasks(hub)) == 4


@on_sqlite
async def test_the_longest_names_still_make_a_job(hub):
    await start(hub, members=[member("m" * 63)], jobs=[group("g" * 63)], name="e" * 63)
    await once(hub, name="e" * 63, running=1)


async def test_jobs_and_ensembles_share_a_clusters_capacity_and_never_exceed_it(hub):
    await hub.submit("first", cpu=5)
    await hub.order("first")
    await start(hub, EAGER, members=[member(max_size=8)], jobs=[group(count=20)])
    await once(hub, sized(3), running=3)
    await hub.submit("second", cpu=3)
    await hub.record_once(lambda record: record["metadata"]["planned_start"], "second")
    orders = [order for each in (await hub.orders()).assignments for order in each.orders]
    assert (len(orders), await free_cpu(hub)) == (4, 0)
    assert {each.job_id for request in hub.engine.requests for each in request.jobs} == {"first", "second"}

    await hub.call("DELETE", "ensembles/e")
    for job_id in await tasks(hub):
        await hub.record_once(lambda record: record["status"]["phase"] == "Cancelled", job_id)
        assert await free_cpu(hub) <= 2
        await end(hub, job_id, "stopped")
    await once(hub, has_ended, cancelled=3, skipped=17)
    await hub.order("second")
    assert (await hub.call("POST", "ensembles/e/resume")).status_code == 409


async def test_a_task_is_tried_again_on_its_nodes_and_counted_once(hub):
    await start(hub, "workload-success", {"successes": 1}, jobs=[group(retries=1)])
    await once(hub, running=1)
    [task] = await tasks(hub)
    await end(hub, task, "failed")
    await end(hub, task, attempt=2)
    record = await once(hub, has_ended, succeeded=1, failed=0)
    assert (record["status"]["phase"], await free_cpu(hub), hub.engine.jobs) == ("Completed", 8, {})


@on_sqlite
async def test_a_task_is_not_tried_again_while_its_ensemble_is_paused(hub):
    await start(hub, EAGER, members=[member(max_size=2)], jobs=[group(count=2, retries=1)])
    await once(hub, running=2)
    failing, other = await tasks(hub)
    await hub.call("POST", "ensembles/e/pause")
    await end(hub, failing, "failed")
    await hub.record_once(lambda record: record["status"]["attempts"][0]["outcome"], failing)
    await end(hub, other)
    await once(hub, succeeded=1)
    assert len((await hub.get(f"appwrappers/{failing}"))["status"]["attempts"]) == 1
    await hub.call("POST", "ensembles/e/resume")
    await hub.order(failing, attempt=2)


@on_sqlite
async def test_the_emergency_switch_hurries_an_ensemble_that_has_a_deadline(hub):
    await hub.call("POST", "release", {"minutes": 5})
    await start(hub, jobs=[group(count=9)], deadline=after(6000).isoformat())
    await once(hub, lambda status: "Every hold is released" in str(status["members"]))


@on_sqlite
async def test_a_member_has_room_for_its_tasks_overhead_and_refuses_tasks_that_outgrow_it(hub):
    await hub.add("scaling-groups", "heavy", clusters=["gb"], overhead_percent=100)
    await start(hub, members=[member(size=2, max_size=2)], jobs=[group(count=2)], scaling_group="heavy")
    await once(hub, running=2)
    assert await free_cpu(hub) == 4
    await hub.call("PATCH", "scaling-groups/heavy", {"overhead_percent": 150})
    more = await hub.call("POST", "ensembles/e/jobs", {"jobs": [group("a")]})
    assert refused(more) == [("task-size", "scaling_group")]


@on_sqlite
async def test_a_new_team_cannot_take_the_name_of_one_that_left_an_ensemble(hub):
    await hub.submit(cpu=8)
    await hub.order()
    await start(hub, token=await hub.add_team())
    await hub.call("DELETE", "ensembles/e")
    await once(hub, has_ended, skipped=1)
    assert (await hub.call("DELETE", "teams/red")).status_code == 204
    assert (await hub.call("POST", "teams", {"name": "red"})).status_code == 409


async def test_idle_nodes_are_ordered_as_placeholders_and_shown_on_the_receipt(hub):
    pool = member(size=3, node_selector={"pool": "x"}, price_per_node_hour=2)
    await start(hub, "workload-demand", {"terminateChecks": 1}, [pool], [group(nodes=2)])
    await once(hub, running=1)
    [assignment] = (await hub.orders()).assignments
    assert [(each.count, each.node_selector) for each in assignment.placeholders] == [(1, {"pool": "x"})]
    assert assignment.orders[0].workload.node_selector == {"pool": "x"}
    assert (await hub.call("DELETE", "clusters/gb")).status_code == 409

    hub.now = after(60)
    await hub.orders()
    await end(hub, *await tasks(hub))
    await once(hub, succeeded=1)
    await hub.call("DELETE", "ensembles/e")
    await once(hub, has_ended)
    task = await hub.record_once(lambda record: record["receipt"], *await tasks(hub))
    receipt = (await hub.get("ensembles/e"))["receipt"]
    assert (receipt["node_hours"], receipt["idle_node_hours"], receipt["cost"]) == (3, 1, 6)
    assert receipt["co2_g"] == pytest.approx(task["receipt"]["co2_g"]) == 6
    assert not (await hub.orders()).assignments[0].placeholders


async def test_a_paused_ensemble_takes_more_jobs_and_launches_them_once_resumed(hub):
    await start(hub, EAGER, members=[member(max_size=1)], jobs=[group(count=2)])
    await once(hub, running=1)
    await hub.call("POST", "ensembles/e/pause")
    await hub.call("POST", "ensembles/e/jobs", {"jobs": [group("a", 2), group("b", command=["true"])]})
    other = await hub.call("POST", "ensembles/e/jobs", {"jobs": [group("a", retries=1)]})
    assert refused(other) == [("same-group", "jobs[0].retries")]
    await end(hub, *await tasks(hub))
    await once(hub, sized(0), waiting=4, running=0)
    await hub.call("POST", "ensembles/e/resume")
    await once(hub, waiting=3, running=1)
    actions = [each["action"] for each in (await hub.get("ensembles/e/events"))["events"]]
    assert actions == ["scale-up", "submit", "pause", "add", "add", "scale-down", "resume", "scale-up", "submit"]


async def test_members_count_against_their_teams_quota(hub):
    red = await hub.add_team(quota={"cpu": 3})
    assert refused(await submit(hub, members=[member(size=4)], token=red)) == [("quota", "members")]
    await start(hub, EAGER, jobs=[group(count=9)], token=red)
    await once(hub, sized(3), running=3)
    assert (await hub.call("DELETE", "teams/red")).status_code == 409
    (await hub.submit_as(red, cpu=1, mem_gb=1)).raise_for_status()
    await hub.record_once(lambda record: "quota" in record["status"]["message"])
    assert (await hub.get("teams/red"))["share"]["running"]["cpu"] == 3


async def test_members_keep_to_the_quota_of_their_gpu_type_and_leave_jobs_the_rest(hub):
    await hub.add("clusters", **cluster_body("de", gpus={"a100": {"count": 4}, "t4": {"count": 8}}))
    red = await hub.add_team(quota={"gpus": {"a100": 2, "t4": 0}})
    on_gpus = {"cluster": "de", "node": {"cpu": 1, "mem_gb": 1, "gpu": 1}}
    too_large = await submit(hub, members=[member(size=3, gpu_type="a100", **on_gpus)], token=red)
    assert "quota is 2 a100 GPUs, and the members' sizes alone need 3" in too_large.text
    await start(hub, EAGER, members=[member(**on_gpus)], jobs=[group(count=9)], token=red)
    await once(hub, sized(2), running=2)
    (await hub.submit_as(red, cpu=1, mem_gb=1, gpu=1, gpu_type="a100")).raise_for_status()
    assert (await hub.get("teams/red"))["share"]["running"]["gpu/a100"] == 2
    hub.engine.is_up = False
    await hub.call("POST", "release", {})
    await hub.record_once(lambda record: "quota: it needs 1 a100 GPUs" in record["status"]["message"])


@on_sqlite
async def test_members_share_the_quota_with_jobs_that_run_and_not_with_those_that_wait(hub):
    red, hub.engine.start = await hub.add_team(quota={"cpu": 3}), NOON + timedelta(hours=1)
    await hub.submit_as(red, "later", cpu=3, mem_gb=1, deadline_minutes=600)
    await hub.submit_as(red, cpu=2, mem_gb=1)
    await hub.order()
    await start(hub, EAGER, members=[member(size=3, min_size=2, max_size=3)], jobs=[group(count=9)], token=red)
    await once(hub, sized(1), running=1)
    await end(hub, "a")
    await hub.record_once(lambda record: record["receipt"])
    hub.now += timedelta(seconds=10)
    await once(hub, sized(3), running=3)


@on_sqlite
@pytest.mark.parametrize(
    ("tight", "ample"),
    [({"quota": {"jobs": 2}}, {"quota": {"jobs": 9}}), ({"carbon_budget_g": 7}, {"carbon_budget_g": 99})],
)
async def test_tasks_wait_at_a_teams_limit_until_it_is_raised(hub, tight, ample):
    await start(hub, EAGER, jobs=[group(count=4)], token=await hub.add_team(**tight))
    await once(hub, lambda status: "next task of a waits" in status["message"], running=2)
    (await hub.call("PATCH", "teams/red", ample)).raise_for_status()
    hub.now += timedelta(seconds=10)
    await once(hub, lambda status: not status["message"], running=4)


@on_sqlite
async def test_a_team_has_no_more_rights_through_an_ensemble(hub):
    red, blue = await hub.add_team("red"), await hub.add_team("blue")
    await hub.add("clusters", **cluster_body("here", executor="local"))
    await start(hub, name="blues", team="blue")
    for fields, field in [
        ({"team": "blue"}, "team"),
        ({"team": "admin"}, "team"),
        ({"model_from": "blues"}, "model_from"),
        ({"jobs": [group(priority=11)]}, "jobs[0].priority"),
        ({"jobs": [group(service_account="root")]}, "jobs[0].service_account"),
    ]:
        assert field in [at for _, at in refused(await submit(hub, token=red, **fields))]
    local = await submit(hub, token=red, members=[member(cluster="here")])
    assert refused(local)
    assert "local" in local.text
    await start(hub, token=red)
    assert refused(await hub.call("POST", "ensembles/e/jobs", {"jobs": [group("b", priority=11)]}, red))
    for token, names in [(red, ["e"]), (blue, ["blues"])]:
        assert [each["name"] for each in (await hub.call("GET", "ensembles", None, token)).json()["ensembles"]] == names
    assert (await hub.call("GET", "appwrappers?ensemble=blues", None, red)).json()["appwrappers"] == []


async def test_a_restart_keeps_the_algorithms_memory_and_repeats_no_task(hub_settings):
    hub = Hub(hub_settings)
    async with hub.started():
        await hub.add("clusters", **cluster_body("gb"))
        await start(hub, "workload-demand", {"scaleChecks": 2}, [member(size=1)], [group(count=5)])
        await once(hub, running=1)
        [first] = await tasks(hub)
    hub.now += timedelta(seconds=10)
    async with hub.started():
        await once(hub, sized(2), running=2, waiting=3)
        assert await tasks(hub) == [first, f"{first[:-1]}1"]


@on_sqlite
async def test_the_example_algorithm_works_as_pip_installs_it(hub_settings, tmp_path, monkeypatch):
    offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", tmp_path / "site", EXAMPLE]
    await asyncio.to_thread(subprocess.run, install, check=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    async with Hub(hub_settings).started() as hub:
        await hub.add("clusters", **cluster_body("gb"))
        await start(hub, "waves", {"waveSize": 2}, jobs=[group(count=3)])
        await once(hub, running=2)
        first, second = await tasks(hub)
        await end(hub, first)
        await once(hub, succeeded=1, waiting=1)
        await end(hub, second)
        await once(hub, succeeded=2, running=1)
        assert (await hub.get("ensembles/e/events"))["events"][-1]["reason"] == "Wave 2"


BROKEN = """
from lowtide_hub.ensembles.algorithms.demand import WorkloadDemand

class Broken(WorkloadDemand):
    def fill(self, queue, memory):
        raise RuntimeError("out of ideas")
"""


@on_sqlite
async def test_an_algorithm_that_raises_pauses_only_its_own_ensemble(hub_settings, tmp_path, monkeypatch):
    (info := tmp_path / "broken-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[lowtide.algorithms]\nbroken = broken_algorithm:Broken\n")
    (tmp_path / "broken_algorithm.py").write_text(BROKEN)
    monkeypatch.syspath_prepend(tmp_path)
    async with Hub(hub_settings).started() as hub:
        await hub.add("clusters", **cluster_body("gb"))
        await start(hub, "broken", members=[member(size=2)])
        await start(hub, name="sound")
        status = (await once(hub, sized(0)))["status"]
        assert (status["phase"], "out of ideas" in status["message"]) == ("Paused", True)
        await once(hub, name="sound", running=1)


async def test_a_database_from_before_ensembles_upgrades_with_its_jobs(hub_settings, tmp_path):
    (versions := tmp_path / "first" / "versions").mkdir(parents=True)
    shutil.copy(*(MIGRATIONS / "versions").glob("0001*.py"), versions)
    async with open_database(hub_settings, "hub") as database:
        await migrate(database, "hub", versions.parent)
        async with database.write() as connection:
            names = (await connection.execute(text("SELECT * FROM jobs"))).keys()
            old = table("jobs", *(column(name, schema.jobs.c[name].type) for name in names))
            for each in (running(job("live")), ended(running(job("done")), NOON)):
                row = {name: value for name, value in job_rows.columns(each).items() if name in old.c}
                row |= {"job_id": each.id, "version": 1, "document": literal(flat_document(each), Text)}
                await connection.execute(old.insert().values(row))
    async with Hub(hub_settings).started() as hub:
        await hub.add("clusters", **cluster_body("gb"))
        found = {each["job_id"]: each["status"]["phase"] for each in (await hub.get("appwrappers"))["appwrappers"]}
        assert found == {"live": "Running", "done": "Completed"}
        await start(hub, EAGER, members=[member(max_size=8)], jobs=[group(count=9)])
        await once(hub, sized(4), running=4)
