import asyncio
import csv
import hashlib
import io
import json
import random
from datetime import timedelta

import pytest

from lowtide import __version__
from lowtide.store.database import open_database
from lowtide_cli.backup.database import ServiceStore, back_up, restore
from lowtide_cli.exports.checking import check_export
from lowtide_cli.exports.reading import ExportReader
from lowtide_hub.jobs import lifecycle
from lowtide_hub.reports.months import bounds_of
from lowtide_hub.store import MIGRATIONS, carbon_days, closed_months, job_writes, jobs, postings, retention
from tests.hub.conftest import TOKEN, Hub, on_postgresql, on_sqlite, refused
from tests.hub.costs.priced import migrated, ran
from tests.hub.makers import NOON, after, ended
from tests.hub.reports.books import billed, moved_back, of_every_kind, started, store, with_every_doubt
from tests.hub.reports.test_reports import command

MONTHS = ("2029-11", "2029-12", "2030-01", "2030-02")
SUMMED = ("jobs", "energy_kwh", "co2_g", "baseline_co2_g", "saved_g", "move_g", "marginal_co2_g", "marginal_saved_g")
SUMMED += ("cost", "baseline_cost", "saved_cost", "jobs_without_cost")
FORMS = ("report/runs?", *(f"report?format={form}&" for form in ("json", "csv", "html")))


@pytest.fixture
async def red(hub):
    return await hub.add_team("red")


@pytest.fixture
async def january(hub, red):
    """It has ended, with four jobs. A fifth ended in February."""
    hub.now = bounds_of("2030-03")[0]
    return await store(hub, of_every_kind())


def during(month):
    return "from={:%FT%TZ}&to={:%FT%TZ}".format(*bounds_of(month))


async def fetch(hub, path, token=TOKEN):
    return (await hub.call("GET", path, token=token)).raise_for_status()


async def report_of(hub, month, more=""):
    return (await fetch(hub, f"report?{during(month)}&{more}")).json()


async def files_of(hub, month, token=TOKEN):
    return [(await fetch(hub, form + during(month), token)).content for form in FORMS]


async def close(hub, month="2030-01"):
    return (await hub.call("POST", f"report/months/{month}/close")).raise_for_status().json()


async def amend(hub, key, edit):
    async with open_database(hub.settings, "hub") as database, database.write() as connection:
        [job] = await jobs.find_all(connection, [key])
        [saved] = await job_writes.save(connection, [edit(job)])
        await carbon_days.mark_checked(connection, [saved.job])


async def revise(hub, key, receipt):
    await amend(hub, key, lambda job: lifecycle.Change(job).amend(receipt=receipt))


async def count(hub, table):
    async with open_database(hub.settings, "hub") as database, database.read() as connection:
        return (await connection.exec_driver_sql(f"SELECT count(*) FROM {table}")).scalar()


def verified(export):
    findings = check_export(ExportReader(io.StringIO(export.decode())))
    assert findings.faults == []
    return findings.totals


def summed(figures):
    return pytest.approx({name: figures[name] or 0 for name in SUMMED}, abs=1e-8)


async def test_a_closed_month_is_the_same_bytes_after_a_revision_and_after_retention(hub, january):
    closed = await close(hub)
    assert (closed["version"], closed["receipts"], closed["forecast_receipts"]) == (__version__, 4, 1)
    assert (closed["already_closed"], closed["adjusted_in"], "Energy" in closed["method"]) == (False, "2030-02", True)
    issued, by_user = await files_of(hub, "2030-01"), await report_of(hub, "2030-01", "by=user")
    assert hashlib.sha256(issued[0]).hexdigest() == closed["sha256"]
    assert all(closed["sha256"].encode() in each for each in issued[1:])

    hub.now += timedelta(days=999)
    await revise(hub, "worse", january["retried"])
    async with open_database(hub.settings, "hub") as database:
        await retention.forget_old(database, hub.now, hub.now, 0)
    assert (await files_of(hub, "2030-01"), await report_of(hub, "2030-01", "by=user")) == (issued, by_user)
    assert await close(hub) == closed | {"already_closed": True}


@on_sqlite
async def test_carbon_that_its_source_revises_leaves_the_closed_month_as_it_was(hub):
    await hub.submit()
    order, hub.now = await hub.order(), after(60)
    await hub.report(order, "ended", started_at=NOON, ended_at=hub.now, outcome="succeeded")
    co2_g = (await hub.record_once(lambda record: record["receipt"]))["receipt"]["co2_g"]
    hub.now = bounds_of("2030-02")[0]
    await close(hub)
    issued, hub.engine.intensity = await files_of(hub, "2030-01"), 3 * hub.engine.intensity
    await hub.record_once(lambda record: record["receipt"]["co2_g"] > co2_g)
    assert await files_of(hub, "2030-01") == issued
    assert (await report_of(hub, "2030-02"))["total"]["co2_g"] == pytest.approx(2 * co2_g)


@on_postgresql
async def test_a_backup_restored_on_another_store_has_the_same_bytes_and_adjustments(hub, january, tmp_path):
    await close(hub)
    await revise(hub, "worse", january["retried"])
    stores, file = [ServiceStore("hub", MIGRATIONS)], tmp_path / "backup.zip"
    await back_up(hub.settings, stores, file, hub.now)
    elsewhere = hub.settings.model_copy(update={"data_dir": tmp_path / "new", "database_url": None})
    await restore(elsewhere, stores, file, replace=False)
    async with Hub(elsewhere).started() as restored:
        assert await files_of(restored, "2030-01") == await files_of(hub, "2030-01")
        [adjustment] = (await report_of(restored, "2030-02"))["adjustments"]
    assert adjustment["co2_g"] == pytest.approx(january["retried"].co2_g - january["worse"].co2_g)


@on_sqlite
async def test_a_revision_is_an_adjustment_in_the_next_open_month_and_is_frozen_with_it(hub, january):
    await close(hub)
    settled = billed(of_every_kind()[2].model_copy(update={"receipt": None})).receipt
    await revise(hub, "paused", settled)
    await revise(hub, "worse", january["retried"])
    more_g = january["retried"].co2_g - january["worse"].co2_g
    february = await report_of(hub, "2030-02")
    [adjustment] = february["adjustments"]
    assert (adjustment["month"], adjustment["jobs"], adjustment["co2_g"]) == ("2030-01", 0, pytest.approx(more_g))
    assert february["total"]["co2_g"] == pytest.approx(january["midnight"].co2_g + more_g)
    assert "To 2030-01: +0 jobs" in february["statements"]["Adjustments"]
    shares = [
        each["total"]["actual_share"] for each in (await report_of(hub, "2030-01"), february, await hub.get("report"))
    ]
    assert (shares[0] < 1, shares[1:]) == (True, [1, 1])

    await close(hub, "2030-02")
    await revise(hub, "worse", january["worse"])
    assert (await report_of(hub, "2030-02"))["adjustments"] == [adjustment]
    rows = csv.DictReader(io.StringIO((await fetch(hub, f"report/runs?{during('2030-03')}")).text))
    assert [(x["job_id"], x["adjusts"], x["adjustment"], x["weight"]) for x in rows if x["line"] == "run"] == [
        *[("worse", "2030-01", "reversal", "-1")] * 2,
        ("worse", "2030-01", "correction", "1"),
    ]


@on_sqlite
async def test_a_retry_takes_its_receipt_back_in_the_next_open_month(hub, january):
    failed = await store(hub, [billed(ended(started("failed", "gb"), after(30), "failed"))])
    await close(hub)
    (await hub.call("POST", "appwrappers/failed/retry")).raise_for_status()
    [adjustment] = (await report_of(hub, "2030-02"))["adjustments"]
    assert (adjustment["jobs"], adjustment["co2_g"]) == (-1, pytest.approx(-failed["failed"].co2_g))


@on_sqlite
async def test_only_the_admin_closes_only_a_month_that_has_ended_and_earlier_ones_stay_open(hub, january, red):
    assert (await hub.call("POST", "report/months/2030-01/close", token=red)).status_code == 403
    assert "2030-03 has not ended" in (await hub.call("POST", "report/months/2030-03/close")).json()["detail"]
    for bad in ("2030-13", "2030-1", "0001-01", "january"):
        assert refused(await hub.call("POST", f"report/months/{bad}/close")) == [("month", "month")]
    assert (await close(hub, "2030-02"))["open_before"] == ["2030-01"]
    months = await hub.get("report/months")
    assert ([each["month"] for each in months["closed"]], months["open"]) == (["2030-02"], ["2030-01", "2030-03"])


@on_sqlite
async def test_a_team_sees_only_its_own_part_of_a_closed_month_and_of_its_adjustments(hub, january, red):
    await close(hub)
    own = await files_of(hub, "2030-01", red)
    assert verified(own[0])["co2_g"] == pytest.approx(january["moved"].co2_g)
    assert (b"retried" in own[0], json.loads(own[1])["total"]["jobs"]) == (False, 1)
    await revise(hub, "worse", january["retried"])
    await amend(hub, "retried", lambda job: lifecycle.Change(job).amend(receipt=None))
    assert (await fetch(hub, "report", red)).json()["adjustments"] == []
    await revise(hub, "moved", january["retried"])
    assert await files_of(hub, "2030-01", red) == own
    [closed] = (await fetch(hub, "report/months", red)).json()["closed"]
    assert (closed["month"], closed["receipts"], closed["method"]) == ("2030-01", None, None)


@on_postgresql
async def test_two_hubs_that_close_at_once_issue_one_month(hub, january):
    other = Hub(hub.settings)
    other.now = hub.now + timedelta(seconds=1)
    async with other.started():
        closes = await asyncio.gather(close(hub), close(other))
        assert await files_of(hub, "2030-01") == await files_of(other, "2030-01")
    assert sorted(each.pop("already_closed") for each in closes) == [False, True]
    assert (closes[0], await count(hub, "postings")) == (closes[1], 4)


@on_sqlite
async def test_a_close_that_was_cut_off_counts_for_nothing_and_is_cleared_away(hub, january):
    before = await report_of(hub, "2030-01")
    async with open_database(hub.settings, "hub") as database:
        async for batch in postings.batches(database, {}, postings.Scope(None, *bounds_of("2030-01"))):
            async with database.write() as connection:
                await closed_months.add_postings(connection, closed_months.Draft("2030-01", "cut-off"), 0, batch)
    assert await report_of(hub, "2030-01") == before
    await close(hub)
    assert ((await report_of(hub, "2030-01"))["total"], await count(hub, "postings")) == (before["total"], 4)


async def test_receipts_that_change_during_a_close_are_counted_once(hub, january):
    done, size = of_every_kind()[3], 2 * postings.BATCH + 1
    await store(hub, [moved_back(done, 0, f"{n}-") for n in range(size)])
    closing, revised = asyncio.create_task(close(hub)), 0
    while not closing.done() and revised < size - 1:  # from both ends, so before and behind its reading
        for number in (revised // 2, size - 1 - revised // 2):
            await revise(hub, f"{number}-worse", january["retried"])
        revised += 2
    await closing
    today_g = sum(each.co2_g for each in january.values())
    today_g += revised * january["retried"].co2_g + (size - revised) * done.receipt.co2_g
    totals = [verified((await files_of(hub, month))[0]) for month in ("2030-01", "2030-02")]
    assert (sum(x["jobs"] for x in totals), sum(x["co2_g"] for x in totals)) == (size + 5, pytest.approx(today_g))


@pytest.mark.parametrize(
    ("hub_settings", "seed"), [*(("sqlite", n) for n in range(4)), ("postgresql", 4)], indirect=["hub_settings"]
)
async def test_the_months_always_add_up_to_todays_receipts_and_closed_ones_never_change(hub, seed):
    chance, kinds = random.Random(seed), [*of_every_kind(), *with_every_doubt(), migrated(data_gb=10)]
    kinds += (ran("cheap", "dear"), ran("dear", "bare"), ran("owned", "owned", price_mwh=lambda span: -50))
    hub.now, keys, issued = bounds_of("2030-03")[0], [], {}

    def any_end():
        start, end = bounds_of(chance.choice(MONTHS))
        return chance.choice([start, start + timedelta(days=9), end - timedelta(microseconds=1)])

    for step in range(45):
        if step % 9 == 8:
            await close(hub, month := chance.choice(MONTHS))
            issued.setdefault(month, await files_of(hub, month))
        elif not keys or chance.random() < 0.3:
            new = moved_back(chance.choice(kinds), 0, f"{step}-").model_copy(update={"ended_at": any_end()})
            keys += await store(hub, [new])
        else:
            receipt = chance.choice(kinds).receipt
            edit = chance.choice(
                [{}, {"receipt": receipt}, {"receipt": None}, {"receipt": receipt, "ended_at": any_end()}]
            )
            await amend(hub, chance.choice(keys), lambda job, edit=edit: lifecycle.Change(job).amend(**edit))
        if step % 9 not in (4, 8):
            continue
        async with open_database(hub.settings, "hub") as database, database.read() as connection:
            receipts = [job.receipt for job in await jobs.find_all(connection, keys) if job.receipt]
        totals = [(await report_of(hub, month))["total"] for month in (*MONTHS, "2030-03")]
        whole = (await hub.get("report"))["total"]
        assert {name: sum(each[name] or 0 for each in totals) for name in SUMMED} == summed(whole)
        assert (
            whole["jobs"],
            whole["co2_g"] + whole["marginal_co2_g"],
            whole["saved_g"] + whole["marginal_saved_g"],
        ) == (
            pytest.approx(
                (len(receipts), sum(x.co2_g for x in receipts), sum(x.saved_g or 0 for x in receipts)), abs=1e-8
            )
        )
        recomputed = verified((await fetch(hub, "report/runs")).content)
        assert {name: recomputed[name] for name in SUMMED} == summed(whole)
    assert {month: await files_of(hub, month) for month in issued} == issued
    assert (await hub.get("report"))["adjustments"]


@pytest.mark.slow
@on_sqlite
async def test_the_command_closes_a_month_and_verifies_its_export(hub, january, tmp_path):
    async with command(hub) as (_, report):
        said = (await report("close", "2030-01")).out
        export, as_json, *_ = await files_of(hub, "2030-01")
        assert (sha256 := hashlib.sha256(export).hexdigest()) in said
        assert "rested on forecasts: 1 of 4" in said
        assert "already closed" in (await report("close", "2030-01")).out
        assert sha256 in (await report("months")).out
        assert (await report("--month", "2030-01", "--json")).out.encode() == as_json
        await report("--month", "2030-01", "--runs", "--out", tmp_path / "runs.csv")
        assert (await report("verify", tmp_path / "runs.csv", "--sha256", sha256)).code == 0
        assert (await report("--team", "red", "close", "2030-02")).code == 2


@on_sqlite
async def test_a_cost_that_is_corrected_to_unknown_is_not_summed_as_zero(hub):
    await store(hub, [ran("cheap", "dear")])
    hub.now = bounds_of("2030-03")[0]
    await close(hub)
    await revise(hub, "a", ran("bare", "dear").receipt)
    whole, february = (await hub.get("report"))["total"], (await report_of(hub, "2030-02"))["total"]
    assert (whole["cost"], whole["saved_cost"], whole["jobs_without_cost"]) == (None, None, 1)
    assert february["cost"] == -0.32


@on_sqlite
async def test_a_close_that_is_repeated_meanwhile_waits_for_the_first(hub, january):
    closes = await asyncio.gather(close(hub), close(hub))
    assert sorted(each.pop("already_closed") for each in closes) == [False, True]
    assert (closes[0], await count(hub, "postings")) == (closes[1], 4)
