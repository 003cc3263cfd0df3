"""Steps and retries on a real hub."""

import asyncio
from datetime import datetime

import pytest

from lowtide.graphs import MOST_STEPS
from tests.hub.conftest import Hub, on_postgresql, on_sqlite, refused
from tests.hub.makers import NOON, after
from tests.hub.manifests.makers import k8s_job


def step(job_id, *earlier, **fields):
    return {"job_id": job_id, "cpu": 1, "mem_gb": 1, "after": earlier, **fields}


async def submit_all(hub, *steps, token="a-test-token"):
    return (await hub.call("POST", "batches", {"appwrappers": steps}, token)).json()["results"]


async def run(hub, job_id, minutes=10, outcome="succeeded", attempt=1):
    order, began = await hub.order(job_id, attempt), hub.now
    hub.now += after(minutes) - NOON
    await hub.orders()
    await hub.report(order, "ended", started_at=began, ended_at=hub.now, outcome=outcome)
    return await hub.record_once(lambda record: record["status"]["attempts"][attempt - 1]["ended_at"], job_id)


async def statuses(hub):
    return {each["job_id"]: each["status"] for each in (await hub.get("appwrappers"))["appwrappers"]}


async def phases(hub):
    return {name: status["phase"] for name, status in (await statuses(hub)).items()}


async def test_a_step_starts_only_once_all_before_it_have_completed_whatever_else_is_asked(hub):
    results = await submit_all(hub, step("c", "a", "b"), step("b"), step("a"))
    assert [each["status"] for each in results] == [201] * 3
    hub.engine.is_up = False
    (await hub.call("POST", "release", {"minutes": 600})).raise_for_status()
    (await hub.call("POST", "appwrappers/c/start-now")).raise_for_status()

    await run(hub, "a")
    await hub.submit("later", cpu=1)
    await hub.order("later")
    waiting = await hub.get("appwrappers/c")
    assert (waiting["status"]["attempts"], waiting["status"]["waits_for"]) == ([], ["b"])
    assert waiting["spec"]["dispatching_gates"][0]["reason"].startswith("Waiting for 'b' to complete.")

    await run(hub, "b")
    assert await hub.order("c")


async def test_a_failure_ends_the_later_steps_and_a_retry_takes_them_up(hub):
    await submit_all(hub, step("a", retries=1), step("b", "a"), step("c", "b"))
    await run(hub, "a", outcome="failed")
    assert (await phases(hub))["b"] == "Pending"
    await run(hub, "a", outcome="failed", attempt=2)

    found = await statuses(hub)
    assert [found[name]["phase"] for name in "abc"] == ["Failed", "Cancelled", "Cancelled"]
    assert found["b"]["message"] == "Not run, because the step 'a' failed."
    assert found["c"]["message"] == "Not run, because the step 'a' failed, and so 'b' did not run."
    too_late = await hub.call("POST", "appwrappers/c/retry")
    assert (too_late.status_code, "the step 'a' failed" in too_late.text) == (409, True)

    (await hub.call("POST", "appwrappers/a/retry")).raise_for_status()
    await run(hub, "a", outcome="failed", attempt=3)  # it has its retries again
    receipt = (await run(hub, "a", attempt=4))["receipt"]
    others = [(await run(hub, name))["receipt"] for name in "bc"]

    assert set((await phases(hub)).values()) == {"Completed"}
    assert len(receipt["runs"]) == 4
    total_g = sum(each["co2_g"] for each in (receipt, *others))
    assert (await hub.get("report"))["total"]["co2_g"] == pytest.approx(total_g)
    metrics = (await hub.http.get("/metrics")).text.splitlines()
    [counted] = [line.split()[1] for line in metrics if line.startswith("lowtide_co2_grams_total")]
    assert float(counted) == pytest.approx(total_g)
    assert (await hub.call("POST", "appwrappers/a/retry")).status_code == 409


@on_sqlite
async def test_a_step_is_taken_up_only_when_no_cause_is_left_and_never_if_its_owner_cancelled_it(hub):
    later = {"not_before": after(60).isoformat()}
    await submit_all(hub, step("a", **later), step("b", **later), step("c", "a", "b"), step("d", "a"))
    for name in "abd":
        await hub.call("DELETE", f"appwrappers/{name}")

    await hub.call("POST", "appwrappers/a/retry")
    assert (await statuses(hub))["c"]["message"] == "Not run, because the step 'b' was cancelled."
    await hub.call("POST", "appwrappers/b/retry")

    assert await phases(hub) == {"a": "Pending", "b": "Pending", "c": "Pending", "d": "Cancelled"}


@on_sqlite
async def test_a_step_may_name_a_job_that_has_ended(hub):
    await submit_all(hub, step("good"), step("bad"))
    await run(hub, "good")
    await run(hub, "bad", outcome="failed")

    await hub.submit("on", after=["good"])
    ended = (await hub.submit("off", after=["good", "bad"])).json()["status"]

    assert await hub.order("on")
    assert (ended["phase"], ended["message"]) == ("Cancelled", "Not run, because the step 'bad' failed.")
    drawn = await hub.get("appwrappers/on/pipeline")
    assert [each["job_id"] for each in drawn["steps"]] == ["good", "bad", "on", "off"]


@on_postgresql
async def test_no_step_misses_an_end_that_another_hub_stores_as_it_is_submitted(hub, hub_settings):
    names = [f"a{number}" for number in range(12)]
    await submit_all(hub, *(step(name, not_before=after(60).isoformat()) for name in names))

    async with Hub(hub_settings).started() as other:
        for name in names:
            replies = hub.submit(f"after-{name}", after=[name]), other.call("DELETE", f"appwrappers/{name}")
            assert [each.status_code for each in await asyncio.gather(*replies)] == [201, 200]

    assert list((await phases(hub)).values()) == ["Cancelled"] * 24


@on_sqlite
async def test_a_pipeline_that_is_refused_leaves_nothing_behind(hub):
    red, blue = await hub.add_team("red", quota={"jobs": 4}), await hub.add_team("blue")
    await hub.submit_as(blue, "theirs")
    bodies = (
        *(step("x", "y"), step("y", "x")),
        *(step("a"), step("b", "a"), step("c", "b", "theirs")),
        *(step("one", runtime_minutes=60), step("two", "one", runtime_minutes=30, deadline_minutes=80)),
        *(step(f"alone-{number}") for number in range(4)),
    )

    results = await submit_all(hub, *bodies, token=red)

    said = [each["errors"][0]["message"] for each in results[:7]]
    assert said[0] == "makes a cycle: x after y after x"
    assert said[2:5] == ["links it to the step 'c', which was refused"] * 2 + [
        "names 'theirs', but the team has no such job"
    ]
    assert said[6] == "is 10 minutes too soon: the steps before it need 60 minutes from now, and it needs 30"
    assert (await phases(hub)).keys() == {"theirs", *(f"alone-{number}" for number in range(4))}
    assert refused(await hub.submit("self", after=["self"])) == [("pipeline", "after")]


@on_sqlite
async def test_a_pipeline_is_not_refused_for_runtimes_that_it_never_stated(hub):
    results = await submit_all(hub, step("a"), step("b", "a", runtime_minutes=20), step("c", "b", deadline_minutes=30))

    assert [each["status"] for each in results] == [201] * 3


@on_sqlite
async def test_a_pipeline_cannot_grow_past_its_limit(hub):
    first = step("s0", not_before=after(30 * 1440).isoformat())
    results = await submit_all(hub, first, *(step(f"s{number}", "s0") for number in range(1, MOST_STEPS)))
    assert {each["status"] for each in results} == {201}

    reply = await hub.submit("one-more", after=["s7"])

    assert reply.json()["errors"][0]["message"] == "makes a pipeline of 501 steps, and the limit is 500"


@on_sqlite
async def test_deadlines_pass_backwards_as_steps_come_change_and_go(hub):
    async def needed_by():
        stamp = (await hub.get("appwrappers/a"))["metadata"]["needed_by"]
        return stamp and datetime.fromisoformat(stamp)

    await hub.submit("a", not_before=after(60).isoformat(), runtime_minutes=60)
    await hub.submit("b", after=["a"], runtime_minutes=30)
    assert await needed_by() is None
    await hub.submit("c", after=["b"], runtime_minutes=60, deadline_minutes=600)
    assert await needed_by() == after(510)

    (await hub.call("PATCH", "appwrappers/c", {"deadline_minutes": 300})).raise_for_status()
    assert await needed_by() == after(210)
    assert refused(await hub.call("PATCH", "appwrappers/c", {"deadline_minutes": 200})) == [
        ("deadline", "deadline_minutes")
    ]
    await hub.call("DELETE", "appwrappers/c")
    assert await needed_by() is None


@on_sqlite
async def test_a_step_s_baseline_starts_when_the_baselines_before_it_end(hub):
    await submit_all(hub, step("a"), step("b", "a"))
    await hub.order("a")
    hub.now = after(0.5)

    await run(hub, "a", minutes=20)
    [baseline] = (await run(hub, "b", minutes=5))["receipt"]["baseline"]

    assert [datetime.fromisoformat(baseline[edge]) for edge in ("start", "end")] == [after(20), after(25)]


@on_sqlite
async def test_a_quote_for_a_step_is_asked_from_the_planned_end_of_those_before_it(hub):
    hub.engine.start = after(300)
    await hub.submit("a", deadline_minutes=600)
    await hub.record_once(lambda record: record["metadata"]["planned_start"])

    notes = (await hub.call("POST", "quote", step("b", "a", deadline_minutes=900))).json()["notes"]

    assert [each.job.not_before for each in hub.engine.requests if hasattr(each, "job")] == [after(360)]
    assert notes[0] == "It waits for 'a', planned to end by 2030-01-31T18:00:00Z"


@on_sqlite
async def test_a_retry_is_held_to_the_team_s_limits_and_is_late_if_its_deadline_has_passed(hub):
    red = await hub.add_team(quota={"jobs": 2})
    await submit_all(hub, step("a", deadline_minutes=70), step("b", "a"), token=red)
    await run(hub, "a", minutes=100, outcome="failed")
    await hub.submit_as(red, "other", not_before=after(900).isoformat())

    assert refused(await hub.call("POST", "appwrappers/a/retry", token=red)) == [("quota", "jobs")]
    assert (await phases(hub))["a"] == "Failed"
    await hub.call("DELETE", "appwrappers/other", token=red)

    assert (await hub.call("POST", "appwrappers/a/retry", token=red)).json()["status"]["late"]
    [baseline] = (await run(hub, "a", attempt=2))["receipt"]["baseline"]
    assert datetime.fromisoformat(baseline["end"]) == after(110)


@on_sqlite
async def test_manifests_are_linked_by_an_annotation_and_can_be_retried(hub):
    def body(name, **annotations):
        manifest = k8s_job()
        manifest["metadata"] = {"name": name, "annotations": {f"lowtide.dev/{k}": v for k, v in annotations.items()}}
        return {"manifest": manifest, "not_before": after(60).isoformat()}

    await submit_all(hub, body("train", after="fetch"), body("fetch"))
    await hub.call("DELETE", "appwrappers/fetch")
    again = [each["record"] for each in await submit_all(hub, body("train", after="fetch"), body("fetch"))]

    assert again[0]["spec"]["after"] == [again[1]["job_id"]] != ["fetch"]
    assert (await hub.call("POST", "appwrappers/fetch/retry")).status_code == 409
    await hub.call("DELETE", f"appwrappers/{again[1]['job_id']}")
    (await hub.call("POST", "appwrappers/fetch/retry")).raise_for_status()
    assert (await phases(hub))["train"] == "Pending"
