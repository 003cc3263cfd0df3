import csv
import hashlib
import io
import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from lowtide.api.reports import CUT_SHORT
from lowtide_cli.commands.report import app
from lowtide_hub.reports.tables import Export, as_csv
from tests.cli.test_help import HEAVY
from tests.compatibility.keep_format import FORMATS

HEADER = (
    *("job_id", "team", "line", "weight", "start", "end", "watts", "intensity", "energy_kwh", "co2_g", "saved_g"),
    *("data_gb", "cpu", "mem_gb", "gpu", "cpu_hour", "mem_gb_hour", "gpu_hour", "price_mwh", "egress_gb", "cost"),
    *("row", "rows"),
)
TWO_HOURS = {"start": "2030-01-31T12:00:00Z", "end": "2030-01-31T14:00:00Z", "watts": 150, "energy_kwh": 0.3}
LISTED = {"cpu": 4, "mem_gb": 8, "gpu": 0, "cpu_hour": 0.05, "mem_gb_hour": 0.01, "cost": 0.56}
MOVE = {"watts": 0, "energy_kwh": 0, "intensity": 0, "data_gb": 50, "egress_gb": 0.02, "cost": 1}
A, B = ({"job_id": name, "team": "red", "weight": 1} | TWO_HOURS for name in "ab")
ROWS = [
    A | LISTED | {"line": "run", "intensity": 100, "co2_g": 30, "saved_g": 80},
    A | {"line": "baseline", "intensity": 400, "co2_g": 120, "saved_g": 80, "price_mwh": -50, "cost": -0.015},
    A | MOVE | {"line": "move", "co2_g": 10, "saved_g": 80},
    B | {"line": "run", "intensity": 100 / 3, "co2_g": 10.0, "rows": 4},
]


def export(at=0, **edits):
    rows = (row | {"row": n} | (edits if n == at else {}) for n, row in enumerate(ROWS, 1))
    return as_csv([HEADER, *(map(row.get, HEADER) for row in rows)])


@pytest.fixture
def verify(tmp_path):
    def run(text, *flags, encoding="utf-8"):
        (tmp_path / "runs.csv").write_bytes(text.encode(encoding))
        return CliRunner().invoke(app, ["verify", str(tmp_path / "runs.csv"), *flags])

    return run


def test_a_sound_export_gives_its_totals_and_its_sha256(verify):
    found = json.loads(verify(export(), "--json").stdout)
    assert (found["holds"], found["sha256"]) == (True, hashlib.sha256(export().encode()).hexdigest())
    carbon = {"energy_kwh": 0.6, "co2_g": 40, "move_g": 10, "baseline_co2_g": 120, "saved_g": 80}
    money = {"cost": 1.56, "baseline_cost": -0.015, "saved_cost": -1.575, "jobs_without_cost": 1}
    assert found["totals"] == pytest.approx({"jobs": 2} | carbon | money)
    assert verify(export(), "--sha256", found["sha256"].upper()).exit_code == 0
    assert verify(export(4, team="blue"), "--sha256", found["sha256"]).exit_code == 1
    assert verify(export(), "--sha256", "").exit_code == 2


@pytest.mark.parametrize(
    ("at", "edits", "fault"),
    [
        (1, {"watts": 151}, "line 2, job 'a': energy_kwh is 0.3, but"),
        (4, {"co2_g": 10.00001}, "line 5, job 'b': co2_g is 10.00001, but"),
        (4, {"co2_g": "nan"}, "not a plain number"),
        (4, {"weight": 0}, "weight is 0"),
        (4, {"cost": 0}, "a price that it needs is empty"),
        (4, {"end": "31/01/2030 14:00"}, "A spreadsheet may have rewritten it"),
        (1, {"cpu_hour": 0.04}, "cost is 0.56, but"),
        (1, {"cost": None}, "cost is empty"),
        (2, {"price_mwh": 50}, "cost is -0.015, but"),
        (2, {"weight": 2}, "its baseline rows weigh 2"),
        (2, {"saved_g": 81}, "its rows differ in saved_g"),
        (3, {"data_gb": 5}, "cost is 1, but"),
        (3, {"co2_g": 0}, "saved_g is 80, but its baseline less its runs and moves is 90"),
    ],
)
def test_an_edited_cell_is_named(verify, at, edits, fault):
    outcome = verify(export(at, **edits))
    assert (outcome.exit_code, fault in outcome.stdout) == (1, True), outcome.stdout


def test_an_export_that_lost_or_gained_rows_or_was_cut_anywhere_does_not_hold(verify):
    header, *rows = export().splitlines(keepends=True)
    whole = "".join(rows).rstrip()
    cuts = [whole[:length] for length in range(0, len(whole), 7)]
    for kept in (rows[:3], rows[3:], rows[::-1], rows + rows, [*rows[:3], as_csv([[CUT_SHORT]])], whole[:-1], *cuts):
        assert verify(header + "".join(kept)).exit_code == 1, kept


def test_the_export_of_a_period_with_no_jobs_holds_unless_its_header_is_cut(verify):
    assert [verify(text).exit_code for text in (Export().end(), Export().end()[:-9])] == [0, 2]


@pytest.mark.parametrize(("delimiter", "point", "encoding"), [(";", ",", "utf-8-sig"), ("\t", ".", "utf-16")])
def test_an_export_that_a_spreadsheet_saved_again_holds(verify, delimiter, point, encoding):
    def shown(cell):
        return f"{cell:.6G}".replace(".", point) if isinstance(cell, float) else cell

    rows = csv.reader(io.StringIO(export()), quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([["January"], *(map(shown, x) for x in rows), []])
    outcome = verify(text.getvalue(), encoding=encoding)
    assert (outcome.exit_code, "saved_g: 80\n" in outcome.stdout) == (0, True), outcome.output


@pytest.mark.parametrize("kept", sorted(FORMATS.iterdir()), ids=lambda kept: kept.name)
def test_the_export_of_every_kept_format_holds_and_gives_its_reports_totals(verify, kept):
    replies = json.loads((kept / "sqlite.json").read_text())["replies"]
    found = json.loads(verify(replies["/hub/report/runs"], "--json").stdout)
    assert found["faults"] == []
    for name in ("jobs", "energy_kwh", "co2_g", "saved_g"):
        assert found["totals"][name] == pytest.approx(replies["/hub/report"]["total"][name], abs=1e-9)


@pytest.mark.parametrize("text", ["", '"period","team"\n', "job_id,team\na,red\n", "PK\3\4\0"])
def test_a_file_that_is_no_export_is_refused(verify, text):
    outcome = verify(text)
    assert (outcome.exit_code, "lowtide report --runs" in outcome.stderr) == (2, True)


def test_verifying_loads_nothing_heavy(tmp_path):
    (file := tmp_path / "runs.csv").write_text(export())
    command = [sys.executable, "-X", "importtime", "-m", "lowtide_cli", "report", "verify", file]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert loaded & {*HEAVY, "lowtide_hub"} <= {"pydantic"}  # with which Typer parses any option
