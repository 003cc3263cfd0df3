"""Cordons, deadlines, the emergency switch and a move, on a real hub."""

from dataclasses import replace

import pytest

from rigs.waiting import eventually
from tests.hub.conftest import Hub
from tests.hub.makers import NOON, after, cluster_body

pytestmark = pytest.mark.parametrize("hub_settings", ["sqlite"], indirect=True)


def planned_for(name):
    return lambda record: record["spec"]["target_cluster"] == name


def is_open(record):
    return record["spec"]["dispatching_gates"][0]["status"] == "open"


async def send(hub, method, path, **body):
    return (await hub.http.request(method, f"/hub/{path}", json=body or None)).raise_for_status()


async def hold(hub, job_id="a", **fields):
    hub.engine.start = after(300)
    (await hub.submit(job_id, deadline_minutes=600, **fields)).raise_for_status()
    return await hub.record_once(lambda record: record["spec"]["target_cluster"], job_id)


async def test_what_waits_for_a_cordoned_or_removed_cluster_is_planned_again(hub):
    await send(hub, "POST", "clusters", **cluster_body("de"))
    assert planned_for("de")(await hold(hub))

    await send(hub, "PATCH", "clusters/de", cordoned=True)
    await hub.record_once(planned_for("gb"))
    await send(hub, "DELETE", "clusters/gb")

    stranded = await hub.record_once(planned_for(None))
    assert "cordoned" in stranded["spec"]["dispatching_gates"][0]["reason"]


async def test_a_released_job_is_taken_back_only_if_no_dispatcher_can_have_it(hub):
    await hub.submit("given")
    await hub.order("given")
    hub.now = after(0.5)
    await hub.submit("never-given")
    await hub.record_once(is_open, "never-given")
    await send(hub, "POST", "clusters", **cluster_body("de"))

    hub.now = after(2)  # gb's dispatcher has now been silent for too long

    moved = await hub.record_once(lambda record: record["status"]["cluster"] == "de", "never-given")
    assert len(moved["status"]["attempts"]) == 1
    told = {each.access.cluster: [o.run.job_id for o in each.orders] for each in (await hub.orders()).assignments}
    assert told == {"gb": ["given"], "de": ["never-given"]}


async def test_a_job_leaves_a_cluster_that_no_dispatcher_ever_serves(hub):
    await send(hub, "POST", "clusters", **cluster_body("ch"))
    await hub.submit()
    assert (await hub.record_once(is_open))["status"]["cluster"] == "ch"

    hub.now = after(2)

    await hub.order()
    assert (await hub.get("appwrappers/a"))["status"]["cluster"] == "gb"


async def test_a_cluster_that_is_removed_by_force_gives_its_room_to_no_waiting_job(hub):
    for job_id in ("a", "b", "waits"):
        await hub.submit(job_id)
    await hub.order("b")

    await send(hub, "DELETE", "clusters/gb?force=true")

    assert (await hub.get("appwrappers/waits"))["status"]["attempts"] == []


async def test_only_a_waiting_jobs_deadline_can_be_changed_and_only_to_one_it_can_meet(hub):
    await hold(hub, runtime_minutes=60)

    too_soon = await hub.http.patch("/hub/appwrappers/a", json={"deadline_minutes": 30})
    await send(hub, "PATCH", "appwrappers/a", deadline_minutes=900)
    await eventually(lambda: hub.engine.jobs["a"].deadline == after(900))
    await send(hub, "PATCH", "appwrappers/a", deadline=None)
    await hub.record_once(is_open)
    too_late = await hub.http.patch("/hub/appwrappers/a", json={"deadline_minutes": 900})

    assert (too_soon.status_code, too_late.status_code) == (422, 409)


async def test_the_switch_needs_no_engine_respects_room_and_expires(hub):
    for job_id in "abc":
        await hold(hub, job_id)
    hub.engine.is_up = False

    await send(hub, "POST", "release", minutes=0.5)
    first, _ = await hub.order("a"), await hub.order("b")
    assert not is_open(await hub.get("appwrappers/c"))

    hub.now = after(0.6)
    await hub.catch_up()  # a turn that is under way still has the switch on
    await hub.report(first, "ended", outcome="succeeded", started_at=NOON)
    await hub.record_once(lambda record: record["status"]["phase"] == "Completed")
    hub.engine.is_up = True
    await hub.submit("probe", cpu=1)
    await hub.order("probe")  # so the gates have been looked at since there was room for c
    assert not is_open(await hub.get("appwrappers/c"))
    assert not (await hub.get("release"))["active"]


async def test_a_move_survives_a_restart_and_resumes_only_once_the_run_has_stopped(hub_settings):
    hub = Hub(hub_settings)
    quote = hub.engine.quote

    async def quote_elsewhere(request):
        job = replace(request.job, clusters=("de",))
        return await quote(request.model_copy(update={"job": job}))

    async def told_to_stop():
        return (await hub.order()).stop

    hub.engine.quote = quote_elsewhere
    async with hub.started():
        await send(hub, "POST", "clusters", **cluster_body("gb"))
        await hub.submit(migratable=True)
        await hub.report(first := await hub.order(), "running", started_at=NOON)
        await send(hub, "POST", "clusters", **cluster_body("de"))
        hub.now = after(0.5)
        await eventually(told_to_stop)

    async with hub.started():
        assert await told_to_stop()
        assert len((await hub.get("appwrappers/a"))["status"]["attempts"]) == 1
        assert (await hub.get("clusters/de"))["cpu_available"] == 4
        await hub.report(first, "ended", outcome="stopped", started_at=NOON, ended_at=hub.now)

        assert (await hub.order(attempt=2)).workload.env == {"LOWTIDE_MOVED_FROM": "gb"}
        assert (await hub.get("appwrappers/a"))["status"]["cluster"] == "de"
