"""Money in reports and in the export."""

from datetime import datetime

import pytest

from tests.hub.conftest import on_sqlite
from tests.hub.costs.priced import migrated, ran
from tests.hub.reports.books import store
from tests.hub.reports.test_reports import command, table

pytestmark = on_sqlite
MONEY = ("cost", "baseline_cost", "saved_cost")


@pytest.fixture
async def receipts(hub):
    finished = [
        ran("cheap", "dear", name="priced", project="maps"),  # 0.32 against 0.48
        ran("cheap", "dear", name="hauled", project="maps", data_gb=50),  # 4.82 against 0.48
        migrated(data_gb=10, project="maps"),  # 1.46 against 0.72
        ran("owned", "owned", name="paid", project="sun", price_mwh=lambda span: -50),  # -0.012 against the same
        ran("dear", "bare", name="no-baseline", project="sun"),  # 0.48
        ran("bare", "dear", name="no-cost", project="dark"),  # against 0.48
    ]
    return await store(hub, finished)


def by_hand(row):
    """A row's cost, or None, from its other cells alone."""
    if row["line"] == "move":
        return float(row["data_gb"]) * float(row["egress_gb"])
    hours = (datetime.fromisoformat(row["end"]) - datetime.fromisoformat(row["start"])).total_seconds() / 3600
    if row["price_mwh"]:
        return float(row["watts"]) * hours / 1000 / 1000 * float(row["price_mwh"])
    if not row["cpu_hour"]:
        return None
    return hours * sum(float(row[x]) * float(row[f"{x}_hour"]) for x in ("cpu", "mem_gb", "gpu") if float(row[x]))


async def test_a_priced_receipt_and_one_that_moved_recompute_by_hand_from_the_export(hub, receipts):
    rows = await table(hub, "report/runs")
    assert [by_hand(row) for row in rows] == pytest.approx([float(x["cost"]) if x["cost"] else None for x in rows])

    def summed(name, *lines):
        parts = [by_hand(row) for row in rows if row["job_id"] == name and row["line"] in lines]
        return None if None in parts else sum(parts)

    for name, receipt in receipts.items():
        found = summed(name, "run", "move"), summed(name, "baseline")
        assert found == pytest.approx((receipt.cost, receipt.baseline_cost))
    assert (summed("priced", "run"), summed("hauled", "move")) == pytest.approx((0.32, 4.5))


async def test_a_saving_sets_baselines_only_against_the_same_jobs_costs(hub, receipts):
    report = await hub.get("report", by="project")
    assert {row["project"]: [row[name] for name in (*MONEY, "jobs_without_cost")] for row in report["rows"]} == {
        "dark": [None, None, None, 1],
        "maps": [6.6, 1.68, -4.92, 0],
        "sun": [0.468, -0.012, 0, 0],
    }
    assert (report["total"]["jobs_without_cost"], report["total"]["jobs_without_saved_cost"]) == (1, 2)


async def test_the_rows_of_every_split_add_up_to_the_total(hub, receipts):
    for by in ("team", "cluster", "zone,user,period"):
        report = await hub.get("report", by=by)
        summed = [sum(row[name] or 0 for row in report["rows"]) for name in MONEY]
        assert summed == pytest.approx([report["total"][name] for name in MONEY]) == [7.068, 1.668, -4.92]


async def test_every_form_has_the_money_its_gaps_and_its_prices(hub, receipts):
    async with command(hub) as (_, report):
        shown = (await report("--by", "team")).out
    for form in (shown, (await hub.call("GET", "report?format=html")).text):
        for words in ("Money saved", "7.07", "-4.92", "1 of 6 jobs have no known cost", "dear: 0.05 a CPU-hour"):
            assert words in form
    [row] = await table(hub, "report?format=csv&by=team")
    assert (row["saved_cost"], "0.09 a GB of egress" in row["method"]) == ("-4.92", True)


async def test_a_report_with_no_prices_has_no_money(hub):
    await store(hub, [ran("bare", "bare")])
    report = await hub.get("report")
    assert ([report["total"][name] for name in MONEY], "Cost" in report["statements"]) == ([None] * 3, False)
    assert "Cost" not in (await hub.call("GET", "report?format=html")).text
