"""What the hub does before it has heard its clusters' counters, and once one is ahead of it."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from lowtide.messages.runs import ClusterState, ClusterSurveyed, ListOrders, Run, Survey
from lowtide_hub.restores.holds import follow_stray_tasks
from lowtide_hub.restores.model import Stray, counter_at
from lowtide_hub.store import doubt
from rigs.waiting import eventually
from tests.hub.conftest import Hub, hub_settings, on_sqlite
from tests.hub.makers import NOON, after, cluster, cluster_body, job

__all__ = ["hub_settings"]


def is_open(record):
    return record["spec"]["dispatching_gates"][0]["status"] == "open"


@on_sqlite
async def test_older_work_waits_for_the_counter_and_new_work_does_not_carry_the_hubs_past_it(hub_settings):
    async with (hub := Hub(hub_settings)).started():
        await hub.add("clusters", **cluster_body("gb", cpu=32))
        await hub.submit("old", mem_gb=1, not_before=after(0.1).isoformat())
        [assignment] = (await hub.orders()).assignments
    ahead = {assignment.counter.database: counter_at(after(0.2))}

    hub.now = after(0.4)
    async with hub.started():
        hub.now = after(0.5)
        await hub.submit("new", mem_gb=1)
        await hub.record_once(is_open, "new")
        unheard = await hub.bus.call(ListOrders(dispatcher="one", allow_local=True, contexts=("gb",)), seconds=10)
        assert not is_open(await hub.get("appwrappers/old"))
        assert [(each.counter, each.orders[0].workload) for each in unheard.assignments] == [(None, None)]

        await hub.orders_for(("gb",), counters=ahead)
        await hub.orders_for(("gb",), counters=ahead)

        assert (await hub.order("new")).workload
        assert [each["name"] for each in (await hub.get("restore"))["held"]] == ["old"]
        assert any("ensembles held: 1." in each for each in (await hub.get("fleet"))["warnings"])
        await hub.call("POST", "release", {})
        assert (await hub.call("POST", "appwrappers/old/start-now")).status_code == 409
        await hub.submit("newer", mem_gb=1)
        await hub.record_once(is_open, "newer")
        assert not is_open(await hub.get("appwrappers/old"))

        await hub.call("POST", "restore/confirm", {})
        await hub.record_once(is_open, "old")
        await hub.orders_for(("gb",), counters=ahead)
        assert not (await hub.get("restore"))["needs_review"]  # the same counter is no second restore


@on_sqlite
async def test_a_run_that_is_found_takes_the_place_of_one_that_was_only_ordered(hub_settings):
    async with (hub := Hub(hub_settings)).started():
        await hub.add("clusters", **cluster_body("gb", cpu=32))
        await hub.submit()
        await hub.order()
        [assignment] = (await hub.orders()).assignments
        found = Run(run_id="0" * 16, job_id="a", attempt=1)

        orders = await hub.orders_for(("gb",), (found,), {assignment.counter.database: counter_at(after(1))})

        assert [(each.run, each.workload, each.stop) for each in orders.assignments[0].orders] == [(found, None, False)]


@on_sqlite
async def test_another_hubs_counter_on_the_same_cluster_is_no_restore(hub_settings):
    async with (hub := Hub(hub_settings)).started():
        await hub.add("clusters", **cluster_body("gb", cpu=32))
        await hub.orders_for(("gb",), counters={"another": counter_at(after(60))})
        assert (await hub.get("restore"))["noticed_at"] is None


@on_sqlite
async def test_a_run_is_never_taken_for_that_of_another_teams_job_of_the_same_id(hub_settings):
    async with (hub := Hub(hub_settings)).started():
        await hub.add("clusters", **cluster_body("gb", cpu=32))
        red = await hub.add_team("red", allow_local=True)
        await hub.submit_as(red, "nightly", not_before=after(5).isoformat())
        [assignment] = (await hub.orders()).assignments
        blues = Run(run_id="0" * 16, job_id="nightly", team="blue", attempt=1)
        reds = Run(run_id="1" * 16, job_id="nightly", team="red", attempt=1)
        ahead = {assignment.counter.database: counter_at(after(1))}

        assert not (await hub.orders_for(("gb",), (blues,), ahead)).assignments[0].orders
        assert (await hub.get("restore"))["unknown_runs"] == [{"job_id": "nightly", "team": "blue", "cluster": "gb"}]

        [assignment] = (await hub.orders_for(("gb",), (blues, reds), ahead)).assignments
        assert [each.run for each in assignment.orders] == [reds]


@pytest.mark.parametrize(("team", "is_taken_over"), [("red", True), (None, True), ("blue", False)])
def test_a_task_takes_over_only_a_run_of_its_own_team(team, is_taken_over):
    launched = SimpleNamespace(job=job("e-0"), amend_attempt=lambda run, **_: run)
    stray = Stray(cluster="gb", run=Run(run_id="0" * 16, job_id="e-0", team=team, attempt=1))
    ensemble = SimpleNamespace(team="red", submitted_at=NOON)
    [change] = follow_stray_tasks([launched], ensemble, [stray], {"gb": cluster()})
    assert change is (stray.run if is_taken_over else launched)


@pytest.fixture
def endless_patience(monkeypatch):
    monkeypatch.setattr(doubt, "PATIENCE_SECONDS", 1e6)


async def ask(hub, contexts, shown):
    states = dict.fromkeys(shown, ClusterState(counters={}))
    question = ListOrders(dispatcher="one", allow_local=False, contexts=contexts, clusters=states)
    await hub.bus.call(question, seconds=10)


async def add_two_clusters(hub):
    for name in ("gb", "de"):
        await hub.add("clusters", **cluster_body(name, cpu=32))


@on_sqlite
@pytest.mark.usefixtures("endless_patience")
async def test_an_unheard_cluster_holds_up_only_the_jobs_that_may_have_run_there(hub_settings):
    async with (hub := Hub(hub_settings)).started():
        await add_two_clusters(hub)
        await ask(hub, ("gb", "de"), ("gb", "de"))
        soon = (hub.now + timedelta(seconds=10)).isoformat()
        await hub.submit("anywhere", not_before=soon)
        await hub.submit("only-gb", not_before=soon, affinity_clusters=["gb"])

    hub.now += timedelta(seconds=20)
    async with hub.started():
        await ask(hub, ("gb",), ("gb",))
        await hub.record_once(is_open, "only-gb")
        assert not is_open(await hub.get("appwrappers/anywhere"))


@on_sqlite
@pytest.mark.usefixtures("endless_patience")
@pytest.mark.parametrize("is_abandoned", [False, True])
async def test_a_cluster_that_was_down_and_never_showed_a_counter_holds_up_no_restart(hub_settings, is_abandoned):
    async with (hub := Hub(hub_settings)).started():
        await add_two_clusters(hub)
        await ask(hub, ("gb", "de"), ("gb",))
        if is_abandoned:
            hub.now = after(2)
            await ask(hub, ("gb",), ("gb",))
        else:
            await hub.bus.publish(ClusterSurveyed(cluster="de", at=hub.now, survey=Survey(problems=("It is down",))))

        async def is_down():
            return (await hub.get("clusters/de"))["status"] != "ready"

        await eventually(is_down)
        await hub.submit(not_before=(hub.now + timedelta(seconds=10)).isoformat())

    hub.now += timedelta(seconds=20)
    async with hub.started():
        await ask(hub, ("gb",), ("gb",))
        await hub.record_once(is_open)
