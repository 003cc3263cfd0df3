import json
import sys
import time
from datetime import UTC, datetime

import pytest

from rigs.fleet import open_fleet
from rigs.hub import gate_of, seconds
from rigs.waiting import until
from tests.system.e2e.by_hand import JOULES_PER_KWH, Grid

TELL_START_AND_END = [sys.executable, "-c", "import time; print(time.time()); time.sleep(1.5); print(time.time())"]


def stamp(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def test_four_cpus_for_an_hour_go_at_once_to_the_cleanest_cluster_for_38_4_g(fleet):
    hub = fleet.hub
    for name, intensity in (("carbon-jp", 450), ("carbon-kr", 320), ("carbon-cn", 620)):
        hub.add_cluster(name, carbon_intensity=intensity, watt_cpu=30, pue=1)
    job = {"cpu": 4, "mem_gb": 8, "runtime_minutes": 60, "deadline_minutes": 180}

    quote = hub.send("POST", "quote", job).json()
    record = hub.ended(hub.submit(**job))

    assert (quote["cluster"], quote["estimated_co2_g"]) == ("carbon-kr", pytest.approx(38.4))
    assert quote["baseline_co2_g"] == pytest.approx(38.4)
    assert (record["status"]["phase"], record["status"]["cluster"]) == ("Completed", "carbon-kr")
    assert record["metadata"]["estimated_co2_g"] == pytest.approx(38.4)


def test_two_cpus_over_six_falling_slots_are_9_75_g():
    problem = {
        "slot_minutes": 5,
        "watt_cpu": 30,
        "regions": [{"name": "kr", "cpu": 14, "mem_gb": 28, "pue": 1, "carbon": [350, 340, 330, 320, 310, 300]}],
        "jobs": [{"job_id": "a", "cpu": 2, "mem_gb": 4, "runtime_slots": 6, "deadline_slot": 6}],
    }
    with open_fleet() as fleet:
        plan = fleet.run("plan", fleet.write("problem.json", json.dumps(problem)), "--json").json()

    [placement] = plan["placements"]
    assert (placement["region"], placement["start_slot"], placement["co2_g"]) == ("kr", 0, pytest.approx(9.75))
    assert plan["objective_g"] == pytest.approx(9.75)


def publish_carbon(fleet, clean):
    """Every second differs from the next, so that a receipt which is out by one is wrong."""

    def row(second):
        tide = 50 + 3 * (second - clean.start) if second in clean else 500 + 20 * (second % 7)
        return f"{stamp(second)},{tide},{700 + 30 * (second % 5)}"

    rows = map(row, range(clean.start - 120, clean.stop + 120))
    path = fleet.write("carbon.csv", "\n".join(["datetime,TIDE,SMOG", *rows]))
    forecast = f"{fleet.url('decision-engine')}/forecast/TIDE"
    until(lambda: fleet.http.get(forecast, headers=fleet.hub.http.headers).is_success, what="the new carbon file")
    return Grid(path)


def test_job_waits_for_the_clean_period_and_its_receipt_can_be_checked_by_hand(fleet):
    hub = fleet.hub
    coast_watts, city_watts = 4 * 20 * 1.5, 4 * 30 * 1.0
    soon = int(time.time()) + 20  # time to add the clusters and plan the job, even on a busy machine
    clean, deadline = range(soon, soon + 30), soon + 60
    grid = publish_carbon(fleet, clean)
    hub.add_cluster("coast", geolocation="TIDE", watt_cpu=20, pue=1.5)
    hub.add_cluster("city", geolocation="SMOG", watt_cpu=30, pue=1)

    job_id = hub.submit(
        cpu=4, runtime_minutes=0.05, deadline=stamp(deadline), home_cluster="city", command=TELL_START_AND_END
    )

    waiting = hub.planned(job_id)
    assert (waiting["status"]["phase"], gate_of(waiting)["status"]) == ("Pending", "closed")
    assert not waiting["status"]["dispatched"]
    assert (waiting["spec"]["target_cluster"], seconds(waiting["metadata"]["planned_start"])) == ("coast", clean.start)

    assert hub.ended(job_id)["receipt"]["basis"] == "forecast"
    publish_carbon(fleet, clean)  # the forecast came true
    record = hub.settled(job_id)
    status, receipt = record["status"], record["receipt"]
    assert (status["phase"], status["cluster"], status["late"]) == ("Completed", "coast", False)
    start, end = seconds(status["start_time"]), seconds(status["completion_time"])
    own_start, own_end = map(float, hub.logs(job_id).split())
    assert clean.start <= start <= own_start < clean.stop
    assert own_end <= end < deadline

    submitted = seconds(record["metadata"]["submitted_at"])
    co2_g = grid.co2_g("TIDE", coast_watts, start, end)
    baseline_g = grid.co2_g("SMOG", city_watts, submitted, submitted + end - start)
    assert receipt["energy_kwh"] == pytest.approx(coast_watts * (end - start) / JOULES_PER_KWH, rel=1e-3)
    assert receipt["co2_g"] == pytest.approx(co2_g, rel=1e-3)
    assert receipt["baseline_co2_g"] == pytest.approx(baseline_g, rel=1e-3)
    assert receipt["saved_g"] == pytest.approx(baseline_g - co2_g, rel=1e-3)
    assert not receipt["baseline_assumed"]
    assert not receipt["synthetic"]
