"""Cancelling many jobs at once."""

import asyncio

import pytest

from lowtide.api.cancelling import MOST_CANCELLED
from lowtide_hub.actions.cancelling import JOBS_AT_ONCE
from tests.hub.conftest import TOKEN, on_sqlite
from tests.hub.makers import after


async def submit(hub, *names, token=TOKEN, **fields):
    """They wait for an hour."""
    jobs = [{"job_id": name, "cpu": 1, "mem_gb": 1, "not_before": after(60).isoformat(), **fields} for name in names]
    results = (await hub.call("POST", "batches", {"appwrappers": jobs}, token)).json()["results"]
    assert {each["status"] for each in results} == {201}


async def cancel(hub, token=TOKEN, query="", **body):
    return (await hub.call("POST", f"appwrappers/cancel{query}", body, token)).raise_for_status().json()


def ids(reply):
    return sorted(each["job_id"] for each in reply["cancelled"])


async def test_a_filter_cancels_only_unfinished_jobs_that_match_all_of_it_and_audits_each(hub):
    await hub.submit("runs", project="sweep")
    await hub.report(await hub.order("runs"), "running", started_at=hub.now)
    await hub.record_once(lambda record: record["status"]["phase"] == "Running", "runs")
    await submit(hub, "a", "b", project="sweep")
    await submit(hub, "other", project="sweep-2")

    assert ids(await cancel(hub, query="?dry_run=true", project="sweep")) == ["a", "b", "runs"]
    assert ids(await cancel(hub, project="sweep", phase="Pending")) == ["a", "b"]
    assert ids(await cancel(hub, project="sweep")) == ["runs"]
    assert await cancel(hub, project="sweep") == {"cancelled": [], "failed": [], "next": None}
    assert (await hub.get("appwrappers/runs"))["receipt"]
    assert (await hub.get("appwrappers/other"))["status"]["phase"] == "Pending"
    entries = (await hub.get("audit", action="job.cancelled"))["entries"]
    assert sorted((each["actor"], each["subject"]) for each in entries) == [("admin", x) for x in ("a", "b", "runs")]


@on_sqlite
async def test_a_request_that_names_no_jobs_cancels_none(hub):
    await hub.add_team("red")
    await submit(hub, "a")
    empty = [{}, {"ids": []}, {"project": ""}, {"team": ""}, {"project": None}, {"cursor": 9}, {"phase": "Failed"}]
    for body in (*empty, {"ids": ["a"], "project": "default"}, {"projcet": "x"}):
        assert (await hub.call("POST", "appwrappers/cancel?team=admin", body)).status_code == 422, body
    assert (await hub.get("stats"))["Pending"] == 1


@on_sqlite
async def test_a_team_reaches_only_its_own_and_a_bad_id_stops_no_other(hub):
    red, blue = await hub.add_team("red"), await hub.add_team("blue")
    await submit(hub, "shared", "reds", "more", token=red, project="p")
    await submit(hub, "shared", "blues", token=blue, project="p")

    assert [each["status"] for each in (await cancel(hub, ids=["shared"]))["failed"]] == [409]
    reply = await cancel(hub, red, ids=["blues", "reds", "nothing", "reds"])
    assert ids(reply) == ["reds"]
    assert [(each["job_id"], each["status"]) for each in reply["failed"]] == [("blues", 404), ("nothing", 404)]
    assert (await hub.call("POST", "appwrappers/cancel", {"team": "blue"}, red)).status_code == 403
    assert {each["team"] for each in (await cancel(hub, red, project="p"))["cancelled"]} == {"red"}
    assert ids(await cancel(hub, team="blue")) == ["blues", "shared"]


async def test_two_cancels_at_once_end_each_step_of_a_pipeline_once(hub):
    await submit(hub, "a", project="p")
    await submit(hub, "b", "c", project="p", after=["a"])
    await submit(hub, "later", after=["b"])
    await asyncio.gather(cancel(hub, project="p"), cancel(hub, ids=["c", "a"]))
    assert (await hub.get("stats"))["Cancelled"] == 4
    for name in ("a", "b", "c", "later"):
        events = (await hub.get(f"appwrappers/{name}/events"))["events"]
        assert sum("ancelled" in each["message"] for each in events) == 1, events


@pytest.mark.slow
@on_sqlite
async def test_a_sweep_of_thousands_takes_two_calls(hub):
    await hub.call("PATCH", "clusters/gb", {"cordoned": True})
    for page in range(MOST_CANCELLED // JOBS_AT_ONCE + 1):
        await submit(hub, *(f"j{page}-{n}" for n in range(JOBS_AT_ONCE)), project="sweep")
    first = await cancel(hub, project="sweep")
    second = await cancel(hub, project="sweep", cursor=first["next"])
    assert (len(first["cancelled"]), len(second["cancelled"]), second["next"]) == (MOST_CANCELLED, JOBS_AT_ONCE, None)
    assert (await hub.get("stats"))["Pending"] == 0
