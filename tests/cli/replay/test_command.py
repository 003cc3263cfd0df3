import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lowtide.errors import Refusal
from lowtide_cli.main import app

EXAMPLE = Path(__file__).parents[3] / "examples/replay"
HEADER = "job_id,submitted_at,runtime_minutes,deadline_minutes,cpu,mem_gb,home_cluster\n"


def replay(*arguments):
    result = CliRunner().invoke(app, ["replay", "jobs", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def one_job(tmp_path):
    """0.3 kWh, at home on 500 g/kWh beside a cluster on 100."""
    alike = {"resources": {"cpu_total": 16, "mem_total_gb": 64}, "watt_cpu": 30, "pue": 1}
    clusters = [{"name": n, "carbon_intensity": g, **alike} for n, g in (("clean", 100), ("dirty", 500))]
    (tmp_path / "clusters.json").write_text(json.dumps(clusters))
    (tmp_path / "jobs.csv").write_text(HEADER + '"a, b",2030-01-02T00:00:07.25Z,60,180,10,0,dirty\n')
    return tmp_path / "jobs.csv", "--clusters", tmp_path / "clusters.json"


def test_the_summary_and_the_schedule_are_lowtides(one_job, tmp_path):
    summary = json.loads(replay(*one_job, "--json", "--schedule-out", tmp_path / "schedule.csv"))
    figures = [summary[name] for name in ("co2_g", "baseline_co2_g", "saved_percent", "late")]
    assert figures == pytest.approx([30, 150, 80, 0])
    assert list(csv.reader((tmp_path / "schedule.csv").read_text().splitlines())) == [
        ["job_id", "cluster", "start"],
        ["a, b", "clean", "2030-01-02T00:00:07.250000Z"],
    ]


def test_a_paused_job_has_a_row_for_each_part_with_its_minutes(one_job, tmp_path):
    cluster = {"name": "gb", "geolocation": "GB", "resources": {"cpu_total": 16, "mem_total_gb": 64}}
    (tmp_path / "clusters.json").write_text(json.dumps([cluster]))
    rows = "".join(f"2030-01-02T0{hour}:00Z,{100 if hour in (0, 3) else 500}\n" for hour in range(8))
    (tmp_path / "carbon.csv").write_text(f"datetime,GB\n{rows}")
    trace = HEADER.replace("\n", ",pausable\n") + "a,2030-01-02T00:00Z,120,300,1,0,gb,TRUE\n"
    (tmp_path / "jobs.csv").write_text(trace + "b,2030-01-02T00:00Z,7.5,7.5,1,0,gb,false\n")
    given = *one_job, "--carbon", tmp_path / "carbon.csv", "--forecast", "perfect"

    replay(*given, "--schedule-out", tmp_path / "schedule.csv")

    assert (tmp_path / "schedule.csv").read_text().splitlines() == [
        "job_id,cluster,start,minutes",
        "a,gb,2030-01-02T00:00:00Z,60",
        "a,gb,2030-01-02T03:00:00Z,60",
        "b,gb,2030-01-02T00:00:00Z,7.5",
    ]
    (tmp_path / "jobs.csv").write_text(trace.replace("TRUE", "maybe"))
    with pytest.raises(Refusal, match="neither true nor false"):
        replay(*given)


def test_an_unknown_saving_is_null_in_the_json_and_absent_from_the_table_and_the_report(one_job, tmp_path):
    clusters = json.loads((tmp_path / "clusters.json").read_text())
    clusters[1] |= {"carbon_intensity": None, "geolocation": "GB"}
    (tmp_path / "clusters.json").write_text(json.dumps(clusters))
    rows = "".join(f"2030-01-02T0{hour}:00Z,{'' if hour == 1 else 300}\n" for hour in range(6))
    (tmp_path / "carbon.csv").write_text(f"datetime,GB\n{rows}")
    (tmp_path / "jobs.csv").write_text(HEADER + "a,2030-01-02T00:00Z,180,200,10,0,dirty\n")
    given = *one_job, "--carbon", tmp_path / "carbon.csv"
    summary = json.loads(replay(*given, "--json"))
    assert [summary[name] for name in ("saved_g", "saved_percent", "baseline_co2_g")] == [None] * 3
    assert (summary["jobs_without_saving"], summary["co2_g"]) == (1, pytest.approx(90))
    for text in (replay(*given, "--report", tmp_path / "report.html"), (tmp_path / "report.html").read_text()):
        assert "no saving that can be known" in text
        assert "(1 not counted)" in text


@pytest.mark.parametrize("forecast", ["built-in", "perfect"])
def test_only_a_perfect_forecast_is_labelled_a_what_if(one_job, tmp_path, forecast):
    table = replay(*one_job, "--forecast", forecast, "--report", tmp_path / "report.html")
    for text in (table, (tmp_path / "report.html").read_text()):
        assert ("Lowtide (what-if)" in text) == (forecast == "perfect")
        assert "Energy is modelled" in text
    assert json.loads(replay(*one_job, "--forecast", forecast, "--json"))["what_if"] == (forecast == "perfect")


def test_the_report_stands_alone_and_escapes_what_users_wrote(one_job, tmp_path):
    zone = '<script x="y">'
    cluster = {"name": "dirty", "geolocation": zone, "resources": {"cpu_total": 16, "mem_total_gb": 64}}
    (tmp_path / "clusters.json").write_text(json.dumps([cluster]))
    rows = "".join(f"2030-01-02T0{hour}:00Z,{'' if hour == 4 else 300}\n" for hour in range(6))
    (tmp_path / "<img>.csv").write_text(f"datetime,{zone}\n{rows}")
    replay(*one_job, "--carbon", tmp_path / "<img>.csv", "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script x=&quot;y&quot;&gt;" in page
    assert not re.search(r"<script|<img|https?:|src=|href=|url\(|\bnan\b", page)


@pytest.mark.parametrize(("name", "words"), [("missing/report.html", "cannot be written"), ("jobs.csv", "an input")])
def test_an_output_that_would_fail_or_replace_an_input_is_refused_first(one_job, tmp_path, name, words):
    with pytest.raises(Refusal, match=f"--report: .*{words}"):
        replay(*one_job, "--schedule-out", tmp_path / "schedule.csv", "--report", tmp_path / name)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clusters.json", "jobs.csv"]


def test_the_slurm_example_saves_carbon_with_no_job_late():
    files = "--clusters", EXAMPLE / "clusters.json", "--carbon", EXAMPLE / "synthetic-carbon.csv"
    summary = json.loads(replay(EXAMPLE / "sacct.txt", *files, "--slack", "2h", "--timezone", "UTC", "--json"))
    assert (summary["jobs"], summary["late"]) == (14, 0)
    assert summary["saved_percent"] > 10


def test_the_example_is_what_its_generator_writes(tmp_path):
    subprocess.run([sys.executable, EXAMPLE / "generate.py", tmp_path], check=True)
    written = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert len(written) == 4
    assert written == {name: (EXAMPLE / name).read_text() for name in written}
