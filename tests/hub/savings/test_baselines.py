"""A saving is measured against what could really have happened, on values of one kind."""

import pytest

from tests.hub.conftest import refused
from tests.hub.makers import after

STATED = {"watt_cpu": 25, "pue": 1}
"""Four CPUs use 0.1 kWh in an hour."""


def where(receipt):
    return [line["site"]["cluster"] for line in (*receipt["runs"], *receipt["baseline"])]


@pytest.mark.parametrize("coal", [{}, {"cordoned": True}, {"cpu": 1}])
async def test_a_job_with_no_home_that_starts_at_once_saves_nothing(fleet, coal):
    await fleet.cluster("hydro", 60, **STATED)
    await fleet.cluster("coal", 800, **STATED, **coal)
    quote, receipt = await fleet.quote(), await fleet.run()
    assert (quote["baseline_cluster"], quote["saved_g"]) == ("hydro", 0)
    assert (receipt["baseline_co2_g"], receipt["saved_g"], receipt["baseline_assumed"]) == (6, 0, True)


async def test_the_baseline_is_of_the_clusters_that_were_open_at_the_submission(fleet):
    await fleet.cluster("hydro", 60, **STATED)
    await fleet.cluster("coal", 800, **STATED)
    await fleet.cluster("closed", 1, **STATED, cordoned=True)
    await fleet.submit(not_before=after(0.5).isoformat())
    await fleet.call("PATCH", "clusters/hydro", {"cordoned": True})
    fleet.now = after(0.6)
    receipt = await fleet.finish()
    assert (where(receipt), receipt["saved_g"]) == (["coal", "hydro"], -74)


async def test_removing_the_cleanest_cluster_under_a_waiting_job_invents_no_saving(fleet):
    for name, intensity in (("hydro", 60), ("coal", 800)):
        await fleet.cluster(name, intensity, **STATED)
    await fleet.submit(not_before=after(0.5).isoformat())
    await fleet.call("DELETE", "clusters/hydro")
    await fleet.cluster("gas", 400, **STATED)
    fleet.now = after(0.6)
    receipt = await fleet.finish()
    assert (where(receipt), receipt["co2_g"], receipt["saved_g"]) == (["gas"], 40, None)


async def test_a_cordoned_home_is_no_yardstick(fleet):
    await fleet.cluster("hydro", 60, **STATED)
    await fleet.cluster("coal", 800, **STATED, cordoned=True)
    receipt = await fleet.run(home_cluster="coal")
    assert (where(receipt), receipt["saved_g"], receipt["baseline_assumed"]) == (["hydro", "hydro"], 0, True)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"gpu": 6}, "needs 6 GPUs; coal has 4"),
        ({"affinity_clusters": ["hydro"]}, "not among the job's affinity_clusters"),
        ({"scaling_group": "clean"}, "not in the job's scaling group, 'clean'"),
    ],
)
async def test_a_home_that_could_never_run_the_job_is_refused(fleet, fields, words):
    await fleet.cluster("hydro", 60, gpu=8)
    await fleet.cluster("coal", 800, gpu=4)
    await fleet.add("scaling-groups", "clean", clusters=["hydro"])
    reply = await fleet.submit(home_cluster="coal", **fields)
    assert refused(reply) == [("home", "home_cluster")]
    assert words in reply.text


async def test_a_teams_home_is_its_jobs_baseline_and_pins_nothing(fleet):
    await fleet.cluster("hydro", 60, gpu=8, **STATED)
    await fleet.cluster("gas", 400, **STATED)
    await fleet.cluster("coal", 800, gpu=8, **STATED)
    assert refused(await fleet.call("POST", "teams", {"name": "red", "home_cluster": "gaz"})) == [
        ("known-cluster", "home_cluster")
    ]
    token = await fleet.add_team(home_cluster="gas")
    assert refused(await fleet.submit_as(token, home_cluster="coal")) == [("home", "home_cluster")]
    receipt = await fleet.run("usual", token)
    assert (where(receipt), receipt["saved_g"], receipt["baseline_assumed"]) == (["hydro", "gas"], 34, False)
    receipt = await fleet.run("too-large-for-home", token, gpu=6)
    assert (where(receipt), receipt["saved_g"], receipt["baseline_assumed"]) == (["hydro", "hydro"], 0, True)


async def test_an_ensembles_home_must_be_able_to_run_its_tasks(fleet):
    for name, cpu in (("large", 8), ("other", 8), ("small", 1)):
        await fleet.cluster(name, 100, cpu=cpu)
    member = {"name": "m", "cluster": "large", "node": {"cpu": 4, "mem_gb": 1}, "max_size": 2}
    body = {"name": "e", "members": [member], "jobs": [{"name": "g", "command": ["true"], "count": 1}]}
    assert ("home", "home_cluster") in refused(await fleet.call("POST", "ensembles", body | {"home_cluster": "small"}))
    assert (await fleet.call("POST", "ensembles", body | {"home_cluster": "other"})).status_code == 201


@pytest.mark.parametrize("home", ["stale", None])
async def test_carbon_that_was_filled_in_earns_no_saving(fleet, home):
    await fleet.cluster("stale", "OLD", **STATED)
    await fleet.cluster("berlin", "DE", **STATED)
    quote, receipt = await fleet.quote(home_cluster=home), await fleet.run(home_cluster=home)
    assert (quote["cluster"], quote["baseline_co2_g"], quote["saved_g"]) == ("berlin", None, None)
    assert (receipt["co2_g"], receipt["baseline_co2_g"], receipt["saved_g"]) == (30, None, None)
    assert receipt["notes"] == ["No saving is counted: some of the carbon of OLD is unknown, and was filled in."]


@pytest.mark.parametrize("deadline_minutes", [None, 600])
@pytest.mark.parametrize(("home", "expected"), [("california", "california"), ("warsaw", "warsaw"), (None, "warsaw")])
async def test_no_job_crosses_between_marginal_and_average_for_carbon(fleet, home, expected, deadline_minutes):
    await fleet.cluster("california", "CAISO_NORTH", **STATED)
    await fleet.cluster("warsaw", "PL" if expected == "warsaw" else "DE", **STATED)
    receipt = await fleet.run(home_cluster=home, deadline_minutes=deadline_minutes)
    assert (where(receipt), receipt["saved_g"]) == ([expected, expected], 0)


@pytest.mark.parametrize("deadline_minutes", [None, 90])
async def test_a_job_crosses_kinds_for_room_with_no_saving(fleet, deadline_minutes):
    await fleet.cluster("california", "CAISO_NORTH", cpu=4, **STATED)
    await fleet.cluster("berlin", "DE", **STATED)
    await fleet.submit("first", home_cluster="california")
    await fleet.order("first")
    receipt = await fleet.run(home_cluster="california", deadline_minutes=deadline_minutes)
    assert (where(receipt), receipt["co2_g"], receipt["saved_g"]) == (["berlin", "california"], 30, None)
    assert "DE is average while CAISO_NORTH is marginal" in receipt["notes"][0]


async def test_a_job_that_can_wait_for_its_own_kind_does(fleet):
    await fleet.cluster("california", "CAISO_NORTH", cpu=4, **STATED)
    await fleet.cluster("paris", "FR", **STATED)
    await fleet.submit("first", home_cluster="california")
    await fleet.order("first")
    quote = await fleet.quote(home_cluster="california", deadline_minutes=600)
    assert (quote["cluster"], quote["saved_g"]) == ("california", 0)


async def test_direct_and_life_cycle_values_are_compared_and_the_receipt_says_so(fleet):
    await fleet.cluster("madrid", "ES", **STATED)
    await fleet.cluster("warsaw", "PL", **STATED)
    receipt = await fleet.run(home_cluster="warsaw")
    assert (receipt["saved_g"], receipt["notes"]) == (
        60,
        ["It compares direct values in ES with life-cycle values in PL."],
    )


async def test_a_move_has_a_line_and_is_taken_off_the_saving(fleet):
    await fleet.cluster("hydro", 60, cpu=64, **STATED)
    await fleet.cluster("coal", 800, cpu=64, **STATED)
    job = {"cpu": 40, "home_cluster": "coal", "data_gb": 500}
    quote, receipt = await fleet.quote(**job), await fleet.run(**job)
    move = {"origin": "coal", "target": "hydro", "data_gb": 500, "co2_g": 100, "egress_gb": None, "cost": None}
    assert receipt["moves"] == [move]
    for each in (quote, receipt):
        assert (each["baseline_co2_g"], each["move_g"], each["saved_g"]) == (800, 100, 640)


async def test_data_lies_on_the_teams_home_as_on_a_jobs_own(fleet):
    await fleet.cluster("hydro", 60, cpu=64, **STATED)
    await fleet.cluster("coal", 800, cpu=64, **STATED)
    token = await fleet.add_team(home_cluster="coal")
    quote = await fleet.quote(token, data_gb=500)
    assert (quote["cluster"], quote["saved_g"]) == ("coal", 0)
    receipt = await fleet.run("large", token, cpu=40, data_gb=500)
    assert (where(receipt), receipt["move_g"], receipt["saved_g"]) == (["hydro", "coal"], 100, 640)


@pytest.mark.parametrize("carbon", ["DK", "CAISO_NORTH", 123.4567])
async def test_a_quote_that_starts_at_once_at_home_is_its_own_baseline(fleet, carbon):
    await fleet.cluster("home", carbon, gpu=512, watt_cpu=3.7, watt_gpu=407.3, pue=1.37)
    for gpu in (0, 7, 311, 509):
        for minutes in (0.05, 61, 97.7, 613):
            quote = await fleet.quote(home_cluster="home", gpu=gpu, runtime_minutes=minutes)
            assert str(quote["saved_g"]) == "0.0"
            assert quote["baseline_co2_g"] == pytest.approx(quote["estimated_co2_g"], rel=1e-13, abs=0)


async def test_a_quote_says_when_its_baseline_is_made_up(fleet):
    await fleet.cluster("hydro", 1, **STATED)
    await fleet.cluster("coal", "DEMO-COAL", **STATED)
    quote = await fleet.quote(home_cluster="coal")
    assert quote["notes"] == ["The carbon of DEMO-COAL is synthetic, and describes no real grid"]


async def test_a_quote_has_one_baseline(fleet):
    await fleet.cluster("wind", "DK")
    await fleet.cluster("coal", 900)
    quote = await fleet.quote(home_cluster="coal", deadline_minutes=24 * 60)
    assert quote["reason"].startswith("Waits until")
    assert quote["saved_g"] == pytest.approx(quote["baseline_co2_g"] - quote["estimated_co2_g"])
    assert "%" not in quote["reason"]
