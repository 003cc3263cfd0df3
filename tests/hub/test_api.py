import asyncio

import pytest

from lowtide.messages.runs import ClusterSurveyed, Survey
from lowtide.resources import Resources
from rigs.waiting import eventually
from tests.hub.makers import NOON, after, cluster_body

OPEN_ROUTES = {"/healthz", "/readyz", "/metrics", "/hub/sign-on"}


def phase_is(phase):
    return lambda record: record["status"]["phase"] == phase


def gate(record):
    return record["spec"]["dispatching_gates"][0]


async def test_every_route_but_health_and_sign_on_needs_the_token(hub):
    paths = (await hub.http.get("/openapi.json")).json()["paths"]
    for path, methods in paths.items():
        for method in () if path.startswith("/hub/sign-on/") else methods:  # test_access.py has those
            response = await hub.http.request(method, path, headers={"Authorization": "Bearer wrong"})
            assert response.status_code == (200 if path in OPEN_ROUTES else 401), (method, path)
    assert len(paths) > len(OPEN_ROUTES)


async def test_a_job_waits_then_runs_and_gets_its_receipt_with_its_end(hub):
    hub.engine.start = after(0.5)
    assert (await hub.submit(deadline_minutes=300, command=["true"])).status_code == 201
    waiting = await hub.record_once(lambda record: record["spec"]["target_cluster"])
    assert (waiting["metadata"]["planned_start"], gate(waiting)["status"]) == ("2030-01-31T12:00:30Z", "closed")

    hub.now = after(0.5)
    order = await hub.order()
    assert order.workload.command == ("true",)
    await hub.report(order, "running", started_at=hub.now)
    await hub.record_once(phase_is("Running"))
    assert (await hub.get("clusters/gb"))["cpu_available"] == 4
    assert (await hub.orders(holding=[order.run])).recorded == set()

    waiter = asyncio.create_task(hub.get("appwrappers/a", wait=60))
    for _ in range(2):
        await hub.report(order, "ended", ended_at=after(30.5), outcome="succeeded", exit_code=0, logs="do\0ne")
    done = await waiter
    assert (done["status"]["phase"], done["status"]["exit_code"], done["receipt"]["co2_g"]) == ("Completed", 0, 6)
    assert (await hub.http.get("/hub/appwrappers/a/logs")).text == "do\0ne"
    assert (await hub.orders(holding=[order.run])).recorded == {order.run.run_id}
    history = [event["type"] for event in (await hub.get("appwrappers/a/events"))["events"]]
    assert history == ["submitted", "planned", "gate-opened", "dispatched", "started", "ended"]


async def test_submitting_is_safe_to_repeat_even_at_once_or_past_the_deadline(hub):
    replies = await asyncio.gather(*(hub.submit(deadline=after(90).isoformat()) for _ in range(8)))
    assert sorted(reply.status_code for reply in replies) == [200] * 7 + [201]
    hub.now = after(500)
    assert (await hub.submit(deadline=after(90).isoformat())).status_code == 200
    assert (await hub.submit(cpu=1)).status_code == 409


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ('{"cpu": NaN, "mem_gb": 1}', 422, "cpu"),
        ('{"cpu": 99, "mem_gb": 1}', 422, "cpu"),
        ('{"cpu": 1, "mem_gb": 1, "env": {"A": "\\ud800"}, "\\ud800": 1}', 422, None),
        ('{"cpu": 1,', 422, None),
        ("[" * 5000 + "]" * 5000, 422, None),
        ('{"image": "' + "x" * (1 << 20) + '"}', 413, "body"),
    ],
    ids=["nan", "too-large-a-job", "broken-unicode", "broken-json", "too-deep", "too-large-a-body"],
)
async def test_bad_input_is_a_problem_and_nothing_is_stored(hub, body, status, field):
    reply = await hub.http.post("/hub/appwrappers", content=body)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    error = reply.json()["errors"][0]
    assert error.keys() == {"rule", "field", "value", "message", "suggestion"}
    assert field in (None, error["field"])
    assert (await hub.get("stats"))["total"] == 0


async def test_a_job_in_a_batch_is_measured_as_utf_8(hub):
    job = {"cpu": 1, "mem_gb": 1, "env": dict.fromkeys("ABCDEFGHIJ", "é" * 20_000)}
    [result] = (await hub.http.post("/hub/batches", json={"appwrappers": [job]})).json()["results"]
    assert result["status"] == 201, result


async def test_a_batch_does_not_lift_the_limit_on_one_job(hub):
    small = {"cpu": 1, "mem_gb": 1}
    batch = {"appwrappers": [small | {"env": {"A": "x" * (1 << 20)}}, small]}
    results = (await hub.http.post("/hub/batches", json=batch)).json()["results"]
    assert [result["status"] for result in results] == [413, 201]


async def test_pages_hold_each_job_once_in_either_order(hub):
    ids = [f"job-{number}" for number in range(7)]
    for job_id in ids:
        await hub.submit(job_id, cpu=0.1)
    await hub.http.delete("/hub/appwrappers/job-3")
    for order, expected in (("oldest", ids), ("newest", ids[::-1])):
        seen, cursor = [], ""
        while cursor is not None:
            page = await hub.get("appwrappers", limit=3, cursor=cursor, order=order, phase="")
            seen, cursor = seen + [each["job_id"] for each in page["appwrappers"]], page["next"]
        assert seen == expected
    assert [each["job_id"] for each in (await hub.get("appwrappers", phase="Cancelled"))["appwrappers"]] == ["job-3"]
    assert len((await hub.get("appwrappers", phase="", limit="", cursor=""))["appwrappers"]) == 7
    for query in ("phase=Done", "cursor=x", "limit=0"):
        assert (await hub.http.get(f"/hub/appwrappers?{query}")).json()["errors"][0]["field"] == query.split("=")[0]


async def test_a_quote_stores_nothing(hub):
    hub.engine.start = after(60)
    await hub.submit(deadline_minutes=300)
    await hub.record_once(lambda record: record["spec"]["target_cluster"])
    quote = (await hub.http.post("/hub/quote", json={"cpu": 2, "mem_gb": 1})).json()
    assert (quote["cluster"], quote["baseline_co2_g"], quote["resources"]["total"]["cpu"]) == ("gb", 6, 2)
    assert (await hub.get("stats"))["total"] == 1


async def test_start_now_opens_the_gate_of_a_waiting_job(hub):
    hub.engine.start = after(200)
    await hub.submit(deadline_minutes=300)
    await hub.record_once(lambda record: record["spec"]["target_cluster"])
    await hub.http.post("/hub/appwrappers/a/start-now")
    assert (
        "Asked to start now" in gate(await hub.record_once(lambda record: gate(record)["status"] == "open"))["reason"]
    )


async def test_cancelling_stops_the_run_and_charges_the_time_it_had(hub):
    await hub.submit()
    order = await hub.order()
    await hub.report(order, "running", started_at=NOON, ran=[(NOON, after(10))])
    await hub.record_once(phase_is("Running"))
    hub.now = after(11)
    cancelled = (await hub.http.delete("/hub/appwrappers/a")).json()
    assert (cancelled["status"]["phase"], cancelled["receipt"]["co2_g"]) == ("Cancelled", 2)
    assert (await hub.order()).stop
    await hub.report(order, "ended", ended_at=after(15), outcome="stopped", ran=[(NOON, after(15))])
    assert (await hub.get("appwrappers/a", wait=30))["receipt"]["co2_g"] == 3


async def test_editing_a_cluster_under_a_running_job_invents_no_saving(hub):
    await hub.submit(home_cluster="gb")
    order = await hub.order()
    await hub.http.patch("/hub/clusters/gb", json={"carbon_intensity": 900, "pue": 2})
    await hub.report(order, "ended", started_at=NOON, ended_at=after(60), outcome="succeeded")
    receipt = (await hub.record_once(phase_is("Completed")))["receipt"]
    assert (receipt["co2_g"], receipt["saved_g"]) == (12, 0)


async def test_a_failed_attempt_is_planned_again_and_keeps_its_logs(hub):
    await hub.submit(retries=1)
    for attempt in (1, 2):
        order = await hub.order(attempt=attempt)
        await hub.report(order, "ended", started_at=NOON, outcome="failed", exit_code=3, logs=f"try {attempt}")
    assert (await hub.record_once(phase_is("Failed")))["status"]["exit_code"] == 3
    assert (await hub.http.get("/hub/appwrappers/a/logs?attempt=1")).text == "try 1"


async def test_an_overrun_keeps_its_room_and_is_replanned_around(hub):
    await hub.submit(cpu=8, runtime_minutes=0.2)
    await hub.report(await hub.order(), "running", started_at=NOON)
    await hub.submit("next", cpu=8)
    hub.now = after(0.5)
    await hub.record_once(lambda record: record["status"]["overrun"])
    await eventually(lambda: any(end > hub.now.timestamp() for _, end, *_ in hub.engine.offers["gb"].holds))
    blocked = await hub.record_once(lambda record: "Waiting for room" in gate(record)["reason"], "next")
    assert gate(blocked)["status"] == "closed"


async def test_with_the_engine_down_a_job_still_runs_and_its_receipt_is_settled_later(hub):
    hub.engine.is_up = False
    await hub.submit()
    await hub.report(await hub.order(), "ended", started_at=NOON, ended_at=after(60), outcome="succeeded")
    receipt = (await hub.record_once(phase_is("Completed")))["receipt"]
    assert (receipt["basis"], receipt["co2_g"]) == ("forecast", 120)
    assert (await hub.http.post("/hub/quote", json={"cpu": 1, "mem_gb": 1})).status_code == 503

    hub.engine.is_up, hub.now = True, after(61)
    assert (await hub.record_once(lambda record: record["receipt"]["basis"] == "actual"))["receipt"]["co2_g"] == 12


async def test_lost_capacity_moves_waiting_jobs(hub):
    hub.engine.start = after(60)
    await hub.http.post("/hub/clusters", json=cluster_body("de"))
    await hub.submit(deadline_minutes=300)
    await hub.record_once(lambda record: record["spec"]["target_cluster"] == "de")
    await hub.bus.publish(ClusterSurveyed(cluster="de", at=NOON, survey=Survey(capacity=Resources(cpu=2, mem_gb=64))))
    moved = await hub.record_once(lambda record: record["spec"]["target_cluster"] == "gb")
    assert moved["metadata"]["alternatives"][0]["reason"] == "it needs 4 CPUs; de has 2 CPUs"


async def test_a_cluster_can_be_read_changed_and_removed(hub):
    assert (await hub.http.post("/hub/clusters", json=cluster_body("gb"))).status_code == 200
    assert (await hub.http.post("/hub/clusters", json=cluster_body("gb", cpu=9))).status_code == 409
    record = await hub.get("clusters/gb")
    assert (await hub.http.put("/hub/clusters/gb", json=record | {"pue": 1.2})).json()["pue"] == 1.2
    patched = (await hub.http.patch("/hub/clusters/gb", json={"resources": {"cpu_total": 32}})).json()
    assert (patched["pue"], patched["cpu_available"], patched["mem_available_gb"]) == (1.2, 32, 64)
    assert (await hub.http.patch("/hub/clusters/gb", json={"name": "uk"})).status_code == 422
    assert (await hub.http.patch("/hub/clusters/gb", json={"namespace": "Bad_NS"})).status_code == 422
    assert (await hub.http.delete("/hub/clusters/gb")).status_code == 204
    assert (await hub.http.get("/hub/clusters/gb")).status_code == 404


async def test_a_cluster_with_runs_goes_only_by_force_and_they_are_not_retried(hub):
    await hub.submit(retries=3)
    await hub.order()
    assert (await hub.http.patch("/hub/clusters/gb", json={"namespace": "other"})).status_code == 409
    assert (await hub.http.delete("/hub/clusters/gb")).status_code == 409
    assert (await hub.http.delete("/hub/clusters/gb?force=true")).status_code == 204
    assert "its cluster was removed" in (await hub.record_once(phase_is("Failed")))["status"]["message"]


async def test_a_cluster_is_accepted_with_a_warning_while_the_engine_cannot_check_its_zone(hub):
    added = await hub.http.post("/hub/clusters", json=cluster_body("de"))
    fixed = await hub.http.post("/hub/clusters", json=cluster_body("fr", carbon_intensity=50))

    assert (added.status_code, fixed.json()["warnings"]) == (201, [])
    assert "DE was not checked" in added.json()["warnings"][0]
