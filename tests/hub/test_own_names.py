"""Job ids and ensemble names are a team's own."""

from dataclasses import replace

import pytest

from lowtide.client import AsyncClient
from lowtide.messages.jobs import JobEnded
from lowtide.messages.runs import CheckFit, Fit, RunObserved
from lowtide.store.database import open_database
from lowtide_cli.serving.server import listen, serving
from lowtide_hub.jobs import lifecycle
from lowtide_hub.store import job_writes
from lowtide_operator.ensembles.reconciler import EnsembleReconciler
from lowtide_operator.ensembles.resource import Ensemble
from rigs.ports import LOOPBACK, free_port
from rigs.waiting import eventually
from tests.hub.conftest import TOKEN, on_sqlite, refused
from tests.hub.ensembles.simulation import body, group, member
from tests.hub.makers import NOON, after, job, running
from tests.hub.manifests.makers import companion, k8s_job


@pytest.fixture
async def tokens(hub):
    return {name: await hub.add_team(name) for name in ("red", "blue")}


async def get(hub, path, token=TOKEN):
    return (await hub.call("GET", path, token=token)).raise_for_status().json()


async def orders(hub, count):
    async def all_of_them():
        found = [order for each in (await hub.orders()).assignments for order in each.orders]
        return len(found) == count and found

    return await eventually(all_of_them)


async def has_ended(hub, path, token=TOKEN):
    return (await get(hub, path, token))["status"]["completion_time"]


async def test_two_teams_each_run_their_own_nightly(hub, tokens):
    ends = []

    async def note(event):
        ends.append((event.team, event.job_id, event.message))

    await hub.bus.subscribe("test", [JobEnded], note)
    for team, token in tokens.items():
        assert (await hub.submit_as(token, "nightly", command=[team])).status_code == 201
        assert (await hub.submit_as(token, "nightly", command=[team])).status_code == 200
    hub.now, runs = after(60), await orders(hub, 2)
    for order in runs:
        [team] = order.workload.command
        assert (order.run.job_id, order.run.team) == ("nightly", team)
        outcome = "succeeded" if team == "red" else "failed"
        await hub.report(order, "ended", outcome=outcome, started_at=NOON, ended_at=hub.now, logs=f"of {team}")
    for team, phase in (("red", "Completed"), ("blue", "Failed")):
        await eventually(lambda team=team: has_ended(hub, "appwrappers/nightly", tokens[team]))
        record = await get(hub, "appwrappers/nightly", tokens[team])
        assert (record["job_id"], record["metadata"]["team"], record["status"]["phase"]) == ("nightly", team, phase)
        assert record == await get(hub, f"appwrappers/nightly?team={team}")
        assert f"{team}/" not in str(record)
        assert (await hub.call("GET", "appwrappers/nightly/logs", token=tokens[team])).text == f"of {team}"
        history = (await get(hub, "appwrappers/nightly/events", tokens[team]))["events"]
        assert [each["type"] for each in history].count("ended") == 1
    await eventually(lambda: len(ends) == 2)
    assert {each[:2] for each in ends} == {("red", "nightly"), ("blue", "nightly")}
    assert (await hub.orders([each.run for each in runs])).recorded == {each.run.run_id for each in runs}
    report = await hub.get("report", by="team", month="2030-01")
    assert sorted((row["team"], row["jobs"]) for row in report["rows"]) == [("blue", 1), ("red", 1)]


async def test_no_reply_tells_a_team_of_anothers_id(hub, tokens):
    async def replies():
        paths = ("nightly", "nightly/logs", "nightly/events", "nightly?team=red", "red%2Fnightly")
        found = [await hub.call("GET", f"appwrappers/{path}", token=tokens["blue"]) for path in paths]
        found.append(await hub.call("DELETE", "appwrappers/nightly", token=tokens["blue"]))
        found.append(await hub.call("GET", "appwrappers?search=nightly", token=tokens["blue"]))
        tried = {"job_id": "nightly", "cpu": 1, "mem_gb": 1}
        found.append(await hub.call("POST", "appwrappers?dry_run=true", tried, tokens["blue"]))
        return [(each.status_code, each.text) for each in found]

    before = await replies()
    await hub.submit_as(tokens["red"], "nightly")
    assert await replies() == before
    assert [status for status, _ in before] == [404, 404, 404, 403, 404, 404, 200, 200]


async def test_the_admin_says_whose_only_where_teams_share_an_id_that_it_lacks(hub, tokens):
    await hub.submit_as(tokens["red"], "nightly")
    assert (await get(hub, "appwrappers/nightly"))["metadata"]["team"] == "red"
    await hub.submit_as(tokens["blue"], "nightly")
    reply = await hub.call("DELETE", "appwrappers/nightly")
    assert reply.status_code == 409
    assert all(part in reply.json()["detail"] for part in ("blue and red", "--team blue", "?team=blue"))

    assert (await hub.submit("nightly")).status_code == 201
    assert (await hub.call("DELETE", "appwrappers/nightly")).json()["metadata"]["team"] == "admin"
    await hub.call("DELETE", "appwrappers/nightly?team=blue")
    phases = {
        each["metadata"]["team"]: each["status"]["phase"] for each in (await hub.get("appwrappers"))["appwrappers"]
    }
    assert phases == {"red": "Pending", "blue": "Cancelled", "admin": "Cancelled"}
    assert (await hub.call("GET", "appwrappers/nightly?team=green")).status_code == 404


async def test_a_batch_holds_one_id_once_for_each_team_and_a_search_finds_ids_alone(hub, tokens):
    bodies = [{"job_id": "nightly", "cpu": 1, "mem_gb": 1, "team": team} for team in ("red", "blue", None, "red")]
    results = (await hub.call("POST", "batches", {"appwrappers": bodies})).json()["results"]
    assert [each["status"] for each in results] == [201, 201, 201, 200]
    found = [len((await hub.get("appwrappers", search=text))["appwrappers"]) for text in ("IGHT", "red", "/")]
    assert found == [3, 0, 0]


async def test_a_teams_job_that_was_stored_under_its_bare_id_goes_on_beside_its_namesakes(hub, tokens):
    stored = job("nightly")
    stored = running(stored.model_copy(update={"spec": replace(stored.spec, team="red")}))
    async with open_database(hub.settings, "hub") as database, database.write() as connection:
        await job_writes.add(connection, [lifecycle.submitted(stored)])
    assert (await hub.submit_as(tokens["red"], "nightly")).status_code == 409
    for token in (tokens["blue"], TOKEN):
        assert [(await hub.submit_as(token, "nightly", cpu=1)).status_code for _ in range(2)] == [201, 200]
    order = next(each for each in await orders(hub, 3) if each.progress == "running")
    await hub.report(order, "ended", outcome="succeeded", started_at=NOON, ended_at=NOON)
    await eventually(lambda: has_ended(hub, "appwrappers/nightly", tokens["red"]))
    assert not await has_ended(hub, "appwrappers/nightly")
    assert not await has_ended(hub, "appwrappers/nightly", tokens["blue"])


async def test_a_report_from_a_dispatcher_that_knows_no_teams_reaches_the_right_job(hub, tokens):
    for token in tokens.values():
        await hub.submit_as(token, "nightly")
    [blue] = [order.run for order in await orders(hub, 2) if order.run.team == "blue"]
    await hub.bus.publish(RunObserved(run=blue.model_copy(update={"team": None}), progress="ended", outcome="failed"))
    await eventually(lambda: has_ended(hub, "appwrappers/nightly?team=blue"))
    assert not await has_ended(hub, "appwrappers/nightly?team=red")


@pytest.mark.parametrize("namespace", [None, "both"])
async def test_teams_that_share_a_namespace_get_jobs_of_different_names_in_it(hub, namespace):
    async def fits(_question):
        return Fit(has_nodes=True)

    await hub.bus.serve(CheckFit, fits, address="one")
    await hub.orders()
    places = {"red": namespace, "blue": namespace, "alone": "alone"}
    for token in [await hub.add_team(team, namespace=place) for team, place in places.items()]:
        objects = [k8s_job({"name": "nightly"}), *([companion("ConfigMap")] if namespace else [])]
        reply = await hub.call("POST", "appwrappers", {"manifest": objects}, token)
        assert (reply.status_code, reply.json()["job_id"]) == (201, "nightly")
    runs = [order.run for order in await orders(hub, 3)]
    assert len({run.name for run in runs}) == 3
    assert all(run.name.startswith("nightly") for run in runs)
    assert [run.name for run in runs if run.namespace == "alone"] == ["nightly"]


async def test_two_teams_each_run_their_own_ensemble_of_one_name(hub, tokens):
    for team, token in tokens.items():
        spec = body(
            "select-fastest-runtime", jobs=[group(count=1, command=[team])], members=[member(min_size=1, max_size=1)]
        )
        assert (await hub.call("GET", "ensembles/e", token=token)).status_code == 404
        assert refused(await hub.call("POST", "ensembles", spec | {"model_from": "e"}, token)) == [
            ("model", "model_from")
        ]
        assert [(await hub.call("POST", "ensembles", spec, token)).status_code for _ in range(2)] == [201, 200]
    assert "blue and red" in (await hub.call("DELETE", "ensembles/e")).json()["detail"]
    runs, hub.now = await orders(hub, 2), after(1)
    assert len({each.ensemble for each in (await hub.orders()).assignments[0].placeholders}) == 2
    [red] = [order for order in runs if order.workload.command == ("red",)]
    assert red.workload.env["LOWTIDE_ENSEMBLE"] == "e"
    await hub.report(red, "ended", outcome="succeeded", started_at=NOON, ended_at=hub.now)

    async def is_counted():
        return (await get(hub, "ensembles/e?team=red"))["status"]["counts"]["succeeded"]

    await eventually(is_counted)

    done, busy = [await get(hub, "ensembles/e", token) for token in tokens.values()]
    assert [each["status"]["counts"]["succeeded"] for each in (done, busy)] == [1, 0]
    assert [bool(each["receipt"]["energy_kwh"]) for each in (done, busy)] == [True, False]
    assert [bool(each["status"]["groups"][0]["runtime_seconds"]) for each in (done, busy)] == [True, False]
    [task] = (await get(hub, "appwrappers?ensemble=e", tokens["red"]))["appwrappers"]
    assert (task["job_id"], task["spec"]["task"]["ensemble"]) == (red.run.job_id, "e")
    assert task == await get(hub, f"appwrappers/{red.run.job_id}", tokens["red"])
    assert [each["team"] for each in (await hub.get("ensembles", team="blue"))["ensembles"]] == ["blue"]
    assert (await hub.call("DELETE", "ensembles/e?team=blue")).json()["status"]["phase"] == "Cancelled"
    await eventually(lambda: is_stopping(hub))


async def is_stopping(hub):
    return all(order.stop for order in await orders(hub, 1))


@on_sqlite
async def test_the_operator_cancels_a_deleted_resources_ensemble_and_not_its_namesake(hub, tokens):
    metadata = {
        "name": "e",
        "namespace": "red",
        "uid": "0123456789ab",
        "resourceVersion": "1",
        "creationTimestamp": NOON,
    }
    resource = Ensemble.model_validate({"metadata": metadata, "spec": {}, "status": {"team": "red"}})
    for token in tokens.values():
        (await hub.call("POST", "ensembles", body(name=resource.hub_name), token)).raise_for_status()
    port = free_port()
    async with (
        serving(hub.app, listen(LOOPBACK, port)),
        AsyncClient(f"http://{LOOPBACK}:{port}", TOKEN) as client,
    ):
        await EnsembleReconciler(None, client, lambda: NOON)._cancel(resource)
    phases = {each["team"]: each["status"]["phase"] for each in (await hub.get("ensembles"))["ensembles"]}
    assert phases == {"red": "Cancelled", "blue": "Running"}
