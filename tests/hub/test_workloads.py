"""A Workload of Kueue's has an attempt for each admission, and is planned within its ClusterQueue's quota."""

import pytest

from lowtide.figures import stamp
from rigs.waiting import eventually
from tests.hub.conftest import on_sqlite, refused
from tests.hub.makers import NOON, after, cluster_body
from tests.hub.test_adopted import gate, is_open, sight

LET_GO = {"resumed_at": stamp(NOON)}


async def submit(hub, name="a", is_held=True, clusters=("gb",), **fields):
    """One Pod of one CPU and three of two. With several clusters, it is MultiKueue's."""
    pod_sets = [{"size": {"cpu": 1, "mem_gb": 1}, "count": 1}, {"size": {"cpu": 2, "mem_gb": 1}, "count": 3}]
    terms = {"source": "uid", "namespace": "shop", "name": name, "pod_sets": pod_sets, "is_held": is_held}
    if len(clusters) == 1:
        terms, fields = terms | {"queue": "main", "takes": {"cpu": 7}}, {"home_cluster": clusters[0]} | fields
    body = {"job_id": name, "cpu": 7, "mem_gb": 4, "affinity_clusters": clusters, "runtime_minutes": 30}
    in_place = {"uid": name, "created_at": stamp(NOON), "workload": terms}
    return await hub.call("POST", "appwrappers", body | {"deadline": stamp(after(600)), "in_place": in_place} | fields)


def admission(number, minute, evicted=None, **fields):
    at = stamp(after(minute))
    eviction = {"evicted_at": stamp(after(evicted)), "reason": "Preempted", "message": "For another"} if evicted else {}
    return {"number": number, "at": at, "started_at": at} | eviction | fields


def succeeded(minute):
    return {"outcome": "succeeded", "ended_at": stamp(after(minute))}


def minutes_of(lines):
    return [(each["start"][11:16], each["end"][11:16]) for each in lines]


async def history(hub, name="a"):
    return [each["type"] for each in (await hub.get(f"appwrappers/{name}/events"))["events"]]


@pytest.fixture(autouse=True)
async def on_kubernetes(hub):
    (await hub.call("PUT", "clusters/gb", cluster_body("gb", executor="kubernetes"))).raise_for_status()


async def test_each_admission_is_an_attempt_and_a_repeated_report_changes_nothing(hub):
    (await submit(hub, is_held=False)).raise_for_status()
    hub.now = after(90)
    seen = LET_GO | {"admissions": [admission(1, 0, evicted=10), admission(2, 60)]}
    record = await sight(hub, "a", **seen)
    assert await sight(hub, "a", **seen) == record
    record = await sight(hub, "a", **seen, **succeeded(90))
    assert record["status"]["phase"] == "Completed"
    assert minutes_of(record["receipt"]["runs"]) == [("12:00", "12:10"), ("13:00", "13:30")]
    assert record["spec"]["total"] == {"cpu": 7, "mem_gb": 4, "gpu": 0}
    told = [each for each in await history(hub) if each in ("started", "preempted", "requeued")]
    assert told == ["started", "preempted", "requeued", "started"]


@on_sqlite
async def test_a_cancelled_workload_is_charged_until_its_pods_had_stopped(hub):
    await submit(hub, is_held=False)
    await sight(hub, "a", **LET_GO, admissions=[admission(1, 0)])
    hub.now = after(12)
    await hub.call("DELETE", "appwrappers/a")
    stopped = admission(1, 0, evicted=10, ran=[[stamp(NOON), stamp(after(11))]])
    record = await sight(hub, "a", **LET_GO, admissions=[stopped])
    assert (record["status"]["phase"], minutes_of(record["receipt"]["runs"])) == ("Cancelled", [("12:00", "12:11")])


@on_sqlite
async def test_a_wait_in_kueues_own_queue_is_no_saving(hub):
    hub.engine.start = after(300)
    await submit(hub)
    hub.now = after(200)
    seen = {"resumed_at": stamp(after(60)), "admissions": [admission(1, 170)]}
    record = await sight(hub, "a", **seen, **succeeded(200))
    assert minutes_of(record["receipt"]["baseline"]) == [("13:50", "14:20")]


@on_sqlite
async def test_no_gate_opens_past_a_queues_quota_and_a_deactivated_workload_gives_its_room_back(hub):
    await hub.call("PUT", "clusters/gb/queues", {"queues": {"main": {"quota": {"cpu": 8}}}})
    await submit(hub, "a")
    await hub.record_once(is_open)
    await submit(hub, "b")
    waiting = await hub.record_once(lambda record: gate(record)["reason"].startswith("Waiting for room"), "b")
    assert "7 CPUs of the ClusterQueue main" in gate(waiting)["reason"]
    record = await sight(hub, "a", **LET_GO, is_inactive=True)
    assert "deactivated" in record["status"]["message"]
    await hub.record_once(is_open, "b")
    await sight(hub, "b", outcome="lost")
    assert not is_open(await hub.get("appwrappers/a"))
    assert is_open(await sight(hub, "a", **LET_GO))


@on_sqlite
async def test_a_workload_is_planned_early_by_its_queues_wait(hub):
    hub.engine.start = after(300)
    await submit(hub)
    await hub.call("PUT", "clusters/gb/queues", {"queues": {"main": {"quota": {"cpu": 8}, "wait_seconds": 3600}}})
    await eventually(lambda: "a" in hub.engine.jobs and hub.engine.jobs["a"].deadline == after(540))
    assert hub.engine.offers["gb"].capacity["queue/main/cpu"] == 8


async def test_its_mark_changes_with_its_plan_and_it_is_no_adopted_job(hub):
    async def mark():
        return (await hub.get("workloads", source="uid"))["marks"].get("a")

    hub.engine.start = after(300)
    await submit(hub)
    await hub.record_once(lambda record: record["metadata"]["planned_start"])
    before, hub.engine.start = await mark(), after(200)
    await hub.record_once(lambda record: record["metadata"]["planned_start"] == stamp(after(200)))
    assert await mark() not in (None, before)
    assert not (await hub.get("clusters/gb/adopted"))["appwrappers"]
    assert not (await hub.get("workloads", source="another"))["marks"]
    assert (await sight(hub, "a", outcome="lost"))["status"]["phase"] == "Cancelled"
    assert not await mark()


@on_sqlite
async def test_under_multikueue_it_is_charged_where_it_was_admitted(hub):
    await hub.add("clusters", **cluster_body("de", executor="kubernetes"))
    await submit(hub, clusters=("gb", "de"))
    [other] = {"gb", "de"} - {(await hub.record_once(is_open))["status"]["cluster"]}
    hub.now = after(30)
    record = await sight(hub, "a", **LET_GO, admissions=[admission(1, 0, cluster=other)], **succeeded(30))
    assert [each["site"]["cluster"] for each in record["status"]["attempts"]] == [other]


@on_sqlite
async def test_one_that_ends_while_requeued_is_charged_for_what_it_ran(hub):
    await submit(hub, is_held=False)
    hub.now = after(20)
    record = await sight(hub, "a", **LET_GO, admissions=[admission(1, 0, evicted=10)], outcome="lost")
    assert (record["status"]["phase"], minutes_of(record["receipt"]["runs"])) == ("Failed", [("12:00", "12:10")])


@on_sqlite
async def test_a_workload_must_name_its_clusters(hub):
    assert ("in-place", "in_place") in refused(await submit(hub, clusters=()))
