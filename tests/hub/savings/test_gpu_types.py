"""GPU types through a real hub and a real engine, from the Nodes' survey to the report."""

from collections import Counter
from datetime import timedelta

import pytest

from lowtide.messages.runs import CheckFit, ClusterSurveyed, Fit, Survey
from rigs.waiting import eventually
from tests.hub.conftest import refused
from tests.hub.gpus.makers import MIXED, PRODUCT, PRODUCTS, manifest, node, survey_of

STATED = {"watt_cpu": 5, "pue": 1}
A100, T4 = {"a100": {"count": 2, "watts": 400}}, {"t4": {"count": 4, "watts": 70}}


async def surveyed(fleet, name, survey):
    fleet.now += timedelta(seconds=1)
    await fleet.bus.publish(ClusterSurveyed(cluster=name, at=fleet.now, survey=survey))

    async def is_stored():
        return (await fleet.get(f"clusters/{name}"))["surveyed_at"] == fleet.now.isoformat().replace("+00:00", "Z")

    await eventually(is_stored)


async def test_three_jobs_that_each_select_two_a100s_get_two_each_at_once(fleet):
    async def fits(_question):
        return Fit()

    await fleet.bus.serve(CheckFit, fits)
    await fleet.cluster("clean", 50, cpu=64, gpu=6)
    await fleet.cluster("dirty", 400, cpu=64, gpu=4)
    await surveyed(fleet, "clean", MIXED)
    await surveyed(fleet, "dirty", survey_of(node("a100", 2), node("a100", 2)))
    for name in "abc":
        selecting = manifest(name=name, nodeSelector={PRODUCT: PRODUCTS["a100"]})
        body = {"manifest": selecting, "affinity_clusters": ["*"], "runtime_minutes": 60, "deadline_minutes": 90}
        (await fleet.call("POST", "appwrappers", body)).raise_for_status()

    statuses = [(await fleet.record_once(lambda r: r["status"]["cluster"], name))["status"] for name in "abc"]

    got = Counter((each["cluster"], each["gpu_type"], each["late"]) for each in statuses)
    assert got == {("clean", "a100", False): 1, ("dirty", "a100", False): 2}
    types = (await fleet.get("clusters/clean"))["gpu_types"]
    assert {name: each["available"] for name, each in types.items()} == {"a100": 0, "t4": 4}


@pytest.mark.parametrize(("elsewhere", "saved_g"), [(400, 0), (200, 29)])
async def test_a_slower_type_makes_no_saving_and_a_cleaner_grid_still_does(fleet, elsewhere, saved_g):
    await fleet.cluster("home", 400, gpus=A100, **STATED)
    await fleet.cluster("other", elsewhere, gpus=T4, **STATED)
    fields = {"cpu": 1, "gpu": 2, "home_cluster": "home"}
    await fleet.orders()
    await fleet.submit("filler", gpu=2, gpu_type="a100", runtime_minutes=600)
    await fleet.order("filler")

    quote, receipt = await fleet.quote(**fields), await fleet.run(**fields)

    assert (quote["cluster"], quote["gpu_type"]) == ("other", "t4")
    assert quote["saved_g"] == receipt["saved_g"] == pytest.approx(saved_g)
    assert receipt["runs"][0]["watts"] == receipt["baseline"][0]["watts"] == 145
    assert "at the run's own GPU watts" in receipt["notes"][0]


async def test_a_baseline_is_on_the_type_that_the_job_got_at_that_clusters_watts(fleet):
    await fleet.cluster("home", 400, gpus=A100 | {"t4": {"count": 4, "watts": 60}}, **STATED)
    await fleet.cluster("other", 100, gpus=T4, **STATED)

    receipt = await fleet.run(cpu=1, gpu=1, home_cluster="home", gpu_type=["A100", "t4"])

    lines = [(x["site"]["cluster"], x["site"]["gpu_type"], x["watts"]) for x in receipt["runs"] + receipt["baseline"]]
    assert lines == [("other", "t4", 75), ("home", "t4", 65)]


async def test_a_t4_that_was_found_on_a_node_is_charged_its_typical_watts_all_the_way_to_the_report(fleet):
    await fleet.cluster("gb", 1000, gpu=6, watt_gpu=250, **STATED)
    await surveyed(fleet, "gb", MIXED)
    await fleet.submit(cpu=1, gpu=1, gpu_type="T4")

    workload, receipt = (await fleet.order()).workload, await fleet.finish()

    record = await fleet.get("appwrappers/a")
    assert (workload.gpu_type, len(workload.gpu_selectors)) == ("t4", 2)
    assert record["spec"]["gpu_type"] == ["t4"]
    assert record["metadata"]["planned_gpu_type"] == record["status"]["gpu_type"] == "t4"
    assert (receipt["co2_g"], receipt["watts_assumed"]) == (75, True)
    assert "70 W for each t4" in (await fleet.get("report"))["statements"]["Energy"]


async def test_a_clusters_gpus_can_be_read_sent_back_patched_and_removed(fleet):
    priced = {"a100": A100["a100"] | {"price_hour": 3.1}}
    record = await fleet.cluster("gb", 100, gpus=priced)

    again = (await fleet.call("PUT", "clusters/gb", record)).json()
    patched = (await fleet.call("PATCH", "clusters/gb", {"gpus": {"a100": {"watts": None}} | T4})).json()
    removed = (await fleet.call("PATCH", "clusters/gb", {"gpus": {"a100": None}})).json()

    assert record["gpus"] == again["gpus"] == priced
    typical = {"count": 2, "available": 2, "watts": 400, "watts_assumed": True, "price_hour": 3.1}
    assert (patched["gpu_types"]["a100"], patched["gpu_available"]) == (typical, 6)
    assert list(removed["gpu_types"]) == ["t4"]
    assert refused(await fleet.submit(gpu=1, gpu_type="a100")) == [("scaling-group", "gpu_type")]


async def test_a_type_is_still_admitted_while_its_cluster_cannot_be_reached(fleet):
    await fleet.cluster("gb", 100, gpu=6)
    await surveyed(fleet, "gb", MIXED)
    await surveyed(fleet, "gb", Survey(problems=["it does not answer"]))
    await surveyed(fleet, "gb", Survey(problems=["it still does not answer"]))

    assert (await fleet.submit(gpu=2, gpu_type="a100")).status_code == 201


def ensemble(**member):
    member = {"name": "m", "cluster": "gb", "node": {"cpu": 1, "mem_gb": 1, "gpu": 1}, "max_size": 6} | member
    return {"members": [member], "jobs": [{"name": "g", "command": ["true"], "count": 20}]}


async def test_an_ensemble_takes_only_what_jobs_leave_of_its_type_and_jobs_then_get_another(fleet):
    await fleet.cluster("gb", 100, cpu=64, gpu=6)
    await surveyed(fleet, "gb", MIXED)
    await fleet.submit(gpu=1, gpu_type="a100")
    await fleet.order()

    [member] = (await fleet.add("ensembles", "e", **ensemble(gpu_type="a100", size=2)))["status"]["members"]

    async def tasks():
        return [each for each in (await fleet.orders()).assignments[0].orders if each.run.job_id != "a"]

    assert (member["gpu_type"], member["size"]) == ("a100", 1)
    [task], [idle] = await eventually(tasks), (await fleet.orders()).assignments[0].placeholders
    assert [(each.gpu_type, len(each.gpu_selectors)) for each in (task.workload, idle)] == [("a100", 2)] * 2
    assert (await fleet.get("clusters/gb"))["gpu_types"]["a100"]["available"] == 0
    assert (await fleet.quote(gpu=1))["gpu_type"] == "t4"


async def test_ensembles_and_jobs_share_their_teams_quota_of_a_type(fleet):
    await fleet.cluster("gb", 100, cpu=64, gpu=6)
    await surveyed(fleet, "gb", MIXED)
    token = await fleet.add_team(quota={"gpus": {"t4": 3}})

    records = [await fleet.add("ensembles", name, team="red", **ensemble(size=2, max_size=2)) for name in "ef"]
    too_wide = await fleet.call("POST", "ensembles", {"name": "g"} | ensemble(gpu_type="t4", size=4), token)

    assert [each["status"]["members"][0]["size"] for each in records] == [2, 1]
    assert refused(too_wide) == [("quota", "members")]
    assert (await fleet.quote(token, gpu=1))["gpu_type"] == "a100"


async def test_a_member_gets_the_type_that_it_selects_or_the_most_plentiful_and_is_refused_in_doubt(fleet):
    await fleet.cluster("gb", 100, cpu=64, gpu=6)
    await surveyed(fleet, "gb", MIXED)

    async def tried(**member):
        return await fleet.call("POST", "ensembles?dry_run=true", {"name": "e"} | ensemble(**member))

    assert (await tried()).json()["status"]["members"][0]["gpu_type"] == "t4"
    selecting = await tried(node_selector={PRODUCT: PRODUCTS["a100"]})
    assert selecting.json()["status"]["members"][0]["gpu_type"] == "a100"
    for wrong in ({"node_selector": {"rack": "7"}}, {"gpu_type": "h100"}):
        assert refused(await tried(**wrong)) == [("member", "members[0].gpu_type")]


async def test_an_ensemble_that_came_before_the_survey_gets_a_type_once_it_is_known(fleet):
    await fleet.cluster("gb", 100, cpu=64, gpu=4)
    await fleet.add("ensembles", "e", **ensemble(max_size=1))
    await surveyed(fleet, "gb", survey_of(node("t4", 4)))

    async def is_typed():
        fleet.now += timedelta(seconds=10)
        return (await fleet.get("ensembles/e"))["status"]["members"][0]["gpu_type"] == "t4"

    await eventually(is_typed)


@pytest.mark.parametrize(("elsewhere", "runs_on", "saved_g"), [(410, "home", 0), (200, "other", 15)])
async def test_gpus_of_no_named_type_win_no_job_and_no_saving_by_their_watts(fleet, elsewhere, runs_on, saved_g):
    await fleet.cluster("home", 400, gpu=2, watt_gpu=400, **STATED)
    await fleet.cluster("other", elsewhere, gpu=2, watt_gpu=70, **STATED)
    await fleet.orders()
    fields = {"cpu": 1, "gpu": 1, "home_cluster": "home"}

    quote, receipt = await fleet.quote(**fields), await fleet.run(**fields)

    assert quote["cluster"] == receipt["runs"][0]["site"]["cluster"] == runs_on
    assert quote["saved_g"] == receipt["saved_g"] == pytest.approx(saved_g)
    assert ("may be different models" in str(receipt["notes"])) == (runs_on == "other")


async def test_a_run_from_before_the_types_were_known_counts_against_its_teams_quota_of_each(fleet):
    await fleet.cluster("gb", 100, cpu=64, gpu=8)
    token = await fleet.add_team(quota={"gpus": {"t4": 2}})
    await fleet.submit_as(token, "early", gpu=2, runtime_minutes=60)
    await fleet.order("early")
    await surveyed(fleet, "gb", survey_of(node("t4", 6), node(None, 2)))

    quote = await fleet.quote(token, gpu=1, gpu_type="t4")
    await fleet.submit_as(token, "next", gpu=1, gpu_type="t4")
    record = await fleet.record_once(lambda each: each["metadata"]["planned_start"], "next")

    assert min(quote["start"], record["metadata"]["planned_start"]) >= "2030-01-31T13:00"


async def test_a_run_that_was_kept_to_gpus_of_no_type_leaves_its_teams_quota_of_a_type_alone(fleet):
    await fleet.cluster("gb", 100, cpu=64, gpu=8)
    await surveyed(fleet, "gb", survey_of(node("t4", 2), node(None, 4)))
    token = await fleet.add_team(quota={"gpus": {"t4": 2}})
    await fleet.submit_as(token, "untyped", gpu=4)
    await fleet.order("untyped")

    await fleet.submit_as(token, "typed", gpu=2, gpu_type="t4")

    assert (await fleet.order("typed")).workload.gpu_type == "t4"


async def test_a_baselines_stated_watts_are_not_called_assumed_because_the_runs_are(fleet):
    await fleet.cluster("home", 400, gpus=A100, **STATED)
    await fleet.cluster("other", 100, gpus={"t4": {"count": 4}}, **STATED)
    await fleet.orders()

    receipt = await fleet.run(cpu=1, gpu=1, home_cluster="home")

    assert "The watts of other are assumed, so the saving is counted at equal watts." in receipt["notes"]
