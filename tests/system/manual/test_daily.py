from datetime import timedelta

import pytest

from lowtide.clock import utc_now
from lowtide.figures import stamp
from rigs.hub import PATIENCE_SECONDS, gate_of
from rigs.reader import open_reader
from rigs.waiting import until

PAGE = "docs/how-to/daily.md"


@pytest.mark.slow
def test_each_step_of_the_day_does_what_the_page_says():
    with open_reader(PAGE) as reader:
        up, fleet = reader.up(), reader.fleet
        hub = fleet.hub
        assert f"The decision engine is at {fleet.url('decision-engine')}" in up.out
        hub.add_cluster("london", carbon_intensity=100)
        team = {"name": "vision", "allow_local": True, "carbon_budget_g": 1e6, "quota": {"jobs": 9}}
        hub.send("POST", "teams", team)
        later = {"team": "vision", "command": ["true"], "not_before": stamp(utc_now() + timedelta(hours=47.5))}
        for name, project in {"train-1": "x", "train-2": "x", "s-1": "sweep-42", "s-2": "sweep-42"}.items():
            hub.submit(job_id=name, project=project, runtime_minutes=60, **later)

        said = reader.run("Cancel and retry jobs").out
        assert all(part in said for part in ("2 jobs would be cancelled", "s-1 cancelled", "Team"))
        assert [each["job_id"] for each in hub.jobs() if each["status"]["phase"] == "Pending"] == ["train-1"]

        reader.run("Change a cluster or a team")
        cluster, team = (hub.send("GET", path).json() for path in ("clusters/london", "teams/vision"))
        assert (cluster["watt_cpu"], cluster["pue"], cluster["assumed"]) == (6.5, 1.3, ["watt_gpu"])
        assert (team["quota"]["cpu"], team["quota"]["jobs"], team["carbon_budget_g"]) == (128, 9, None)

        hub.running(hub.submit(job_id="runs", command=fleet.held_command("runs")))
        draining = reader.start("Drain a cluster")
        until(lambda: "waiting for 1 job to end" in draining.err, PATIENCE_SECONDS, "the drain to begin")
        hub.submit(job_id="waits", command=["true"])
        hub.once("waits", lambda record: "cordoned" in gate_of(record)["reason"], "its reason")
        fleet.release("runs")
        assert "london is drained" in draining.wait().out
        assert [hub.ended(name)["status"]["phase"] for name in ("runs", "waits")] == ["Completed"] * 2

        said = reader.run("Plan maintenance").out
        assert "kernel upgrade" in said
        assert "london has no maintenance ahead" in said
