import csv
import re

import pytest

from rigs.hub import seconds
from rigs.reader import open_reader

PAGE = "docs/how-to/reports.md"


@pytest.mark.slow
def test_a_reader_writes_a_report_checks_its_export_and_closes_a_month():
    with open_reader(PAGE) as reader:
        reader.up()
        hub, folder = reader.fleet.hub, reader.fleet.folder
        hub.add_cluster("london", carbon_intensity=320, watt_cpu=30, pue=1)
        receipt = hub.ended(hub.submit(cpu=4, command=["sleep", "0.2"]))["receipt"]

        assert "admin" in reader.run("Write a report").out
        assert "london" in (folder / "report.html").read_text()

        assert "All 2 rows hold" in reader.run("Let an auditor check it").out
        [run] = (row for row in csv.DictReader((folder / "runs.csv").read_text().splitlines()) if row["line"] == "run")
        hours = (seconds(run["end"]) - seconds(run["start"])) / 3600
        assert 0 < receipt["co2_g"] == pytest.approx(4 * 30 * hours / 1000 * 320, rel=1e-4)

        [sha256] = re.findall(r"\b[0-9a-f]{64}\b", reader.run("Close a month").out)
        reader.instead["HASH"] = sha256
        assert sha256 in reader.run("Close a month 2").out
