import csv
import re

import pytest

from rigs.hub import PATIENCE_SECONDS, seconds
from rigs.reader import open_reader
from rigs.waiting import until

PAGE = "docs/start/first-job.md"


@pytest.fixture
def reader():
    with open_reader(PAGE) as reader:
        yield reader


@pytest.mark.slow
def test_the_tutorial_leads_to_a_saving_that_can_be_checked_by_hand(reader):
    demo = reader.serve("Start the demo")
    until(lambda: "waits" in demo.out, PATIENCE_SECONDS, "the sample jobs")
    hub = reader.fleet.hub
    until(lambda: len(hub.jobs()) == 6, PATIENCE_SECONDS, "the last of them")

    quoted = reader.run("Ask for a quote").out
    assert all(word in quoted for word in ("demo-solar", "demo-wind", "demo-coal", "Baseline"))
    assert re.search(r"mg \([1-9]\d%\)", quoted)
    assert len(hub.jobs()) == 6

    ran = reader.run("Run a job")
    status, receipt = (hub.job("first")[part] for part in ("status", "receipt"))
    assert ran.out == f"hello from {status['cluster']}\n"
    assert re.search(r"first: Completed\. .+ against a baseline of .+: saved .+ synthetic carbon", ran.err)
    assert status["cluster"] != "demo-coal"

    checked = reader.run("Check the saving").out
    assert "Not chosen" in checked
    rows = csv.DictReader(checked[checked.index('"job_id"') :].splitlines())
    lines = {row["line"]: row for row in rows if row["job_id"] == "first"}
    co2_g = {
        name: 4 * 4 * 1.2 * (seconds(row["end"]) - seconds(row["start"])) / 3_600_000 * float(row["intensity"])
        for name, row in lines.items()
    }
    assert lines["baseline"]["cluster"] == "demo-coal"
    assert 0 < receipt["saved_g"] == pytest.approx(co2_g["baseline"] - co2_g["run"], rel=1e-4)

    assert status["cluster"] in reader.run("Write the report").out
    page = (reader.fleet.folder / "report.html").read_text()
    assert all(words in page for words in ("synthetic", "Embodied carbon"))
    assert (reader.fleet.data_dir / "demo/hub.db").exists()
    assert demo.stop().code == 0
