"""Totals hold only savings that are known, and keep marginal carbon apart."""

from collections import Counter
from datetime import datetime

import pytest

from lowtide.api.ensembles import EnsembleReceipt, EnsembleRecord, EnsembleStatus
from lowtide.api.receipts import Receipt
from lowtide.messages.jobs import JobEnded
from lowtide_cli.ensembles.report import print_receipt
from lowtide_cli.output import receipt_line
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.metrics import Metrics
from tests.hub.conftest import on_sqlite
from tests.hub.reports.books import of_every_kind, store, with_every_doubt
from tests.hub.reports.test_reports import command, table

TOTALS = {
    "co2_g": 12 + 3.2 + 12 + 12,
    "baseline_co2_g": 48 + 6.4,
    "saved_g": 26 + 3.2,
    "jobs_without_saving": 3,
    "marginal_co2_g": 60 + 36,
    "marginal_baseline_co2_g": 60,
    "marginal_saved_g": 24,
}


@pytest.fixture
async def receipts(hub):
    return await store(hub, with_every_doubt())


async def test_the_report_and_the_headline_total_only_known_savings_and_each_kind_apart(hub, receipts):
    report = await hub.get("report", by="cluster")
    for totals in (report["total"], (await hub.get("fleet"))["totals"]):
        assert {name: totals[name] for name in TOTALS} == pytest.approx(TOTALS)
    assert {name: sum(row[name] for row in report["rows"]) for name in TOTALS} == pytest.approx(TOTALS)
    assert (report["total"]["move_g"], report["total"]["marginal_stated_saved_g"]) == (10, 24)


@on_sqlite
async def test_the_method_says_what_the_figures_rest_on(hub, receipts):
    said = (await hub.get("report"))["statements"]
    for title, words in {
        "Assumed baseline": "the cleanest",
        "Assumed watts": "of guess were assumed",
        "No saving": "3 of 6 jobs",
        "Moves": "cost 10 g",
        "Marginal": "of WEST are marginal",
        "Direct and life-cycle": "direct values in GB with life-cycle values in DE",
        "Left out": "but for the price of moving",
    }.items():
        assert words in said[title]
    assert "mean" not in said["Assumed baseline"]
    average, marginal = (await hub.call("GET", "report?format=html")).text.split("On marginal intensities")
    assert all(f"<strong>{each}</strong>" in average for each in ("39.2 g", "29.2 g", "3"))
    assert all(f"<strong>{each}</strong>" in marginal for each in ("96 g", "24 g"))


@on_sqlite
async def test_a_receipt_of_the_mean_is_totalled_and_described_as_such_among_newer_ones(hub, receipts):
    done = of_every_kind()[0]
    lines = done.receipt.baseline + done.receipt.passed_over
    mean_g = sum(line.co2_g for line in lines) / 2
    figures = {"baseline": lines, "baseline_co2_g": mean_g, "saved_g": mean_g - done.receipt.co2_g}
    await store(hub, [done.model_copy(update={"receipt": Receipt(**dict(done.receipt) | figures)})])
    report = await hub.get("report")
    assert report["total"]["assumed_saved_g"] == pytest.approx(figures["saved_g"])
    assert all(word in report["statements"]["Assumed baseline"] for word in ("cleanest", "mean"))


@on_sqlite
async def test_the_export_recomputes_moves_and_gives_no_baseline_where_there_is_no_saving(hub, receipts):
    grams, lines = Counter(), await table(hub, "report/runs")
    for line in lines:
        hours = (datetime.fromisoformat(line["end"]) - datetime.fromisoformat(line["start"])).total_seconds() / 3600
        drawn_g = float(line["weight"]) * float(line["watts"]) * hours / 1000 * float(line["intensity"])
        grams[line["job_id"], line["line"]] += float(line["co2_g"]) if line["line"] == "move" else drawn_g
    for name, receipt in receipts.items():
        run_g, move_g, baseline_g = (grams[name, kind] for kind in ("run", "move", "baseline"))
        assert (run_g, move_g, baseline_g) == pytest.approx(
            (receipt.co2_g, receipt.move_g, receipt.baseline_co2_g or 0)
        )
        [stated] = {line["saved_g"] for line in lines if line["job_id"] == name}
        assert stated == "" if receipt.saved_g is None else float(stated) == pytest.approx(baseline_g - run_g - move_g)
    assert [line["line"] for line in lines if line["job_id"] == "nowhere"] == ["run"]
    assert {line["cluster"] for line in lines if line["signal"] == "marginal"} == {"west"}
    assert ("gb", "de", "500.0") in {(line["origin"], line["cluster"], line["data_gb"]) for line in lines}


def test_the_counters_hold_only_known_savings_and_each_kind_apart():
    metrics = Metrics()
    metrics.count(
        [Change(each, (JobEnded(job_id=each.id, at=each.ended_at, message=""),)) for each in with_every_doubt()]
    )

    def counted(name):
        return metrics.registry.get_sample_value(f"lowtide_{name}_total")

    assert counted("jobs_without_saving") == 3
    for kind in ("", "marginal_"):
        co2_g, baseline_g, compared_g = (counted(f"{kind}{each}co2_grams") for each in ("", "baseline_", "compared_"))
        assert (co2_g, baseline_g - compared_g) == pytest.approx((TOTALS[f"{kind}co2_g"], TOTALS[f"{kind}saved_g"]))


def test_a_receipt_in_words_has_its_move_and_its_notes():
    said = {done.id: receipt_line(done.receipt) for done in with_every_doubt()}
    assert said["hauled"].startswith(
        "12 g of CO2, and 10 g to move its data, against a baseline of 48 g: saved 26 g (54%)"
    )
    assert "The watts of guess are assumed" in said["guessed"]
    assert said["crossed"].startswith("60 g (marginal) of CO2")
    for name in ("blind", "nowhere", "crossed"):
        assert ("No saving is counted" in said[name], "%" in said[name]) == (True, False)


def test_an_ensembles_receipt_in_words_keeps_each_kind_apart(capsys):
    receipt = TOTALS | dict.fromkeys(("cost", "node_hours", "idle_node_hours", "energy_kwh"), 1)
    status = EnsembleStatus.model_construct(completion_time=None)
    print_receipt(EnsembleRecord.model_construct(receipt=EnsembleReceipt(**receipt), status=status))
    average, marginal, without = capsys.readouterr().out.splitlines()[1:4]
    assert all(each in average for each in ("39.2 g of CO2", "saved 29.2 g (54%)"))
    assert all(each in marginal for each in ("marginal values: 96 g of CO2", "saved 24 g (40%)"))
    assert "for 3 of its tasks" in without


@on_sqlite
async def test_the_command_shows_marginal_carbon_in_a_table_of_its_own(hub, receipts):
    async with command(hub) as (_, report):
        shown = (await report("--by", "cluster")).out
    average, marginal = (" ".join(line.split()) for line in shown.splitlines() if line.strip().startswith("Total"))
    assert (average, marginal) == ("Total 6 3 0.616 39.2 g 54.4 g 29.2 g 0 g 10 g", "Total 96 g 60 g 24 g 0 g")
