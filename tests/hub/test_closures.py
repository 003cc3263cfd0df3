"""No window or drain raises the saving that a receipt claims."""

import random

import pytest

from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.receipts.bills import bill_for
from lowtide_hub.receipts.pricing import price
from tests.hub.conftest import on_sqlite
from tests.hub.makers import NOON, STATED, after, cluster, cluster_body, ended, fleet_of, job, plan_for, report
from tests.hub.test_maintenance import window

INTENSITY = {"clean": 100, "fair": 300, "dirty": 500}
DRAIN, UNDRAIN, NO_WINDOW = {"cordoned": True}, {"cordoned": False}, {"maintenance": []}


def maintenance(start, end):
    return {"maintenance": [window(start, end)]}


def fleet_at(minute, edits):
    """`edits` are each a minute, a cluster's name, and the fields that it is given then."""
    stated = {name: STATED | {"carbon_intensity": value} for name, value in INTENSITY.items()}
    fleet = fleet_of(*(cluster(name, **fields) for name, fields in stated.items()))
    for at, name, fields in sorted((each for each in edits if each[0] <= minute), key=lambda each: each[0]):
        stated[name] |= fields
        fleet[name] = cluster(name, **stated[name]).in_place_of(fleet[name], after(at))
    return fleet


def receipt_after(*edits, start=300, minutes=60, **fields):
    """Of a job that is submitted at minute 0, and runs on `clean`."""
    waiting = job(clusters=fleet_at(0, edits), **{"runtime_minutes": 60} | fields)
    fleet, at, end = fleet_at(start, edits), after(start), after(start + minutes)
    baseline = baseline_for(waiting, fleet, at)
    live = lifecycle.open_gate(waiting, plan_for("clean", at), fleet["clean"].site, baseline, "0" * 16, at).job
    live = lifecycle.observe(live, report(live, "running", started_at=at), at).job
    return price(bill_for(ended(live, end), end, fleet_at(start + minutes, edits)), {})


def baseline_after(*edits, **fields):
    return next((line.site.cluster for line in receipt_after(*edits, **fields).baseline), None)


@pytest.mark.parametrize("start", [0, 300])
def test_a_home_whose_new_window_the_baseline_would_have_met_counts_only_if_it_is_the_cleanest(start):
    assert baseline_after((10, "dirty", maintenance(59, 90)), home_cluster="dirty", start=start) == "clean"
    assert baseline_after((10, "dirty", maintenance(60, 90)), home_cluster="dirty", start=start) == "dirty"


def test_a_window_that_was_removed_counts_for_as_long_as_it_lasted():
    added = 10, "dirty", maintenance(30, 90)
    found = [baseline_after(added, (at, "dirty", NO_WINDOW), home_cluster="dirty") for at in (29, 31, 200)]
    assert found == ["dirty", "clean", "clean"]


def test_a_drain_counts_only_if_the_baseline_would_have_started_in_it():
    def drained(start, end):
        edits = (start, "dirty", DRAIN), (end, "dirty", UNDRAIN)
        return baseline_after(*edits, home_cluster="dirty", not_before=after(100))

    assert [drained(*span) for span in ((10, 99), (10, 101), (101, 999))] == ["dirty", "clean", "dirty"]


def test_a_later_window_does_not_take_the_cleanest_cluster_out_of_the_baseline():
    assert baseline_after((110, "clean", maintenance(120, 200)), not_before=after(100)) == "clean"


def test_a_cluster_that_was_kept_out_counts_after_all_if_it_stayed_open():
    planned, drained = (-5, "clean", maintenance(30, 90)), (-5, "clean", DRAIN)
    assert baseline_after(planned) == "fair"
    assert baseline_after(planned, minutes=20) == "clean"
    assert baseline_after(planned, (10, "clean", NO_WINDOW)) == "clean"
    assert baseline_after(drained, (50, "clean", UNDRAIN)) == "fair"
    assert baseline_after(drained, (50, "clean", UNDRAIN), not_before=after(100)) == "clean"


def test_nothing_is_saved_if_every_cluster_had_a_window_in_the_baselines_way():
    assert receipt_after(*((10, name, maintenance(30, 90)) for name in INTENSITY)).saved_g is None


@pytest.mark.parametrize("fields", [{}, {"home_cluster": "fair"}, {"not_before": after(100)}])
def test_nothing_that_closes_after_submission_raises_a_saving(fields):
    draw, most = random.Random(0), receipt_after(**fields).saved_g
    for _ in range(25):
        kinds = [DRAIN, UNDRAIN, NO_WINDOW, *(maintenance(at, at + 50) for at in draw.sample(range(-40, 200), 3))]
        edits = [(draw.randint(1, 360), draw.choice([*INTENSITY]), draw.choice(kinds)) for _ in range(5)]
        assert (receipt_after(*edits, **fields).saved_g or 0) <= most, edits


@on_sqlite
async def test_a_hub_remembers_a_window_that_came_and_went_while_a_job_ran(hub):
    await hub.add("clusters", **cluster_body("de", carbon_intensity=900))
    await hub.submit(home_cluster="de", runtime_minutes=60)
    order = await hub.order()
    await hub.report(order, "running", started_at=NOON)
    await hub.record_once(lambda record: record["status"]["phase"] == "Running")
    (await hub.call("POST", "clusters/de/maintenance", window(0, 30))).raise_for_status()
    hub.now = after(0.5)
    (await hub.call("DELETE", "clusters/de/maintenance")).raise_for_status()

    await hub.report(order, "ended", started_at=NOON, ended_at=hub.now, outcome="succeeded")

    receipt = (await hub.record_once(lambda record: record["receipt"]))["receipt"]
    assert ([line["site"]["cluster"] for line in receipt["baseline"]], receipt["baseline_assumed"]) == (["gb"], True)
