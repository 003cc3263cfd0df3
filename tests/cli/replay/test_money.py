import csv
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from lowtide.carbon import Kind
from lowtide.errors import Refusal
from lowtide.files.carbon import ZoneHistory
from lowtide_cli.replay.markets import Markets
from tests.cli.replay.test_command import HEADER, replay

START, HOUR = datetime(2030, 1, 1, tzinfo=UTC), timedelta(hours=1)


@pytest.fixture
def one_job(tmp_path):
    """0.3 kWh. Its move saves 120 g and costs 0.03 more, which is 250 a tonne."""
    alike = {"resources": {"cpu_total": 16, "mem_total_gb": 64}, "watt_cpu": 30, "pue": 1}
    alike |= {"prices": {"electricity": True}}
    clusters = [
        {"name": n, "geolocation": n.upper(), "carbon_intensity": g, **alike} for n, g in (("no", 100), ("de", 500))
    ]
    (tmp_path / "clusters.json").write_text(json.dumps(clusters))
    (tmp_path / "jobs.csv").write_text(
        HEADER.replace("\n", ",team,project\n") + "a,2030-01-02T00:00Z,60,180,10,0,de,t,<p>\n"
    )
    (tmp_path / "prices.csv").write_text(
        "datetime,DE,NO\n" + "".join(f"2030-01-02T0{h}:00Z,-20,80\n" for h in range(8))
    )
    return tmp_path / "jobs.csv", "--clusters", tmp_path / "clusters.json", "--prices", tmp_path / "prices.csv"


def test_cost_is_beside_carbon_by_team_and_project_and_over_a_range_of_carbon_prices(one_job, tmp_path):
    schedule, report = tmp_path / "schedule.csv", tmp_path / "report.html"
    said = replay(*one_job, "--carbon-prices", "300,100", "--json", "--schedule-out", schedule, "--report", report)

    summary = json.loads(said)
    for each in (summary, summary["teams"]["t"], summary["projects"]["<p>"]):
        assert [each["co2_g"], each["cost"], each["baseline_cost"]] == pytest.approx([150, -0.006, -0.006])
    points = [[each[name] for name in ("carbon_price", "co2_g", "cost")] for each in summary["curve"]]
    assert points == [pytest.approx([100, 150, -0.006]), pytest.approx([300, 30, 0.024])]
    assert [(row["cluster"], row["cost"]) for row in csv.DictReader(schedule.read_text().splitlines())] == [
        ("de", "-0.006")
    ]
    assert (report.read_text().count("<circle"), "&lt;p&gt;" in report.read_text()) == (3, True)
    assert replay(*one_job, "--carbon-prices", "300").split("by carbon price:")[1].splitlines()[3].split()[-1] == "250"


def test_a_cluster_that_pays_for_electricity_needs_its_zones_prices(one_job):
    with pytest.raises(Refusal, match="nothing gives the price of electricity in zone 'DE'"):
        replay(*one_job[:3])


@pytest.mark.parametrize("points", ["", "cheap", "-1", "nan", "inf"])
def test_carbon_prices_are_numbers_of_0_or_more(one_job, points):
    with pytest.raises(Refusal, match="is not a list of up to 20 prices"):
        replay(*one_job, f"--carbon-prices={points}")


def test_plans_see_only_the_prices_that_a_market_had_published():
    def seen(values):
        history = ZoneHistory("DE", START, HOUR, values, np.zeros(len(values), bool), Kind(), "test")
        return Markets({"DE": history}, 48 * HOUR, perfect_forecast=False).seen_at(START + 38.5 * HOUR)["DE"].values

    values = np.arange(200.0)
    assert seen(values).tolist() == seen(np.where(values < 48, values, -1)).tolist()
    assert seen(values)[46:50].tolist() == [46, 47, 12, 13]
