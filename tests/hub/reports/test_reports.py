import asyncio
import csv
import io
import json
from collections import Counter
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime
from itertools import combinations
from typing import get_args

import httpx
import pytest

from lowtide.api.reports import CUT_SHORT, Dimension
from lowtide.store.database import open_database
from lowtide_cli.serving.server import listen, serving
from lowtide_hub.reports.model import percent_settled
from lowtide_hub.reports.tables import as_csv
from lowtide_hub.store.postings import BATCH
from rigs.fleet import open_fleet
from rigs.ports import LOOPBACK
from tests.hub.conftest import TOKEN, on_sqlite, refused
from tests.hub.makers import after, ended
from tests.hub.reports.books import FORMULA, MARKUP, MIDNIGHT, billed, of_every_kind, started, store

SUMMED = ("energy_kwh", "co2_g", "baseline_co2_g", "saved_g")


@pytest.fixture
async def receipts(hub):
    return await store(hub, of_every_kind())


async def table(hub, path, token=TOKEN):
    return list(csv.DictReader(io.StringIO((await hub.call("GET", path, token=token)).raise_for_status().text)))


@asynccontextmanager
async def command(hub):
    listener = listen(LOOPBACK, 0)
    url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    async with serving(hub.app, listener):
        with open_fleet(LOWTIDE_URL=url, LOWTIDE_TOKEN=TOKEN) as fleet:
            yield url, lambda *flags: asyncio.to_thread(fleet.run, "report", *flags)


async def test_totals_are_the_sum_of_the_receipts_and_of_the_rows_of_every_split(hub, receipts):
    assert [len(receipts[name].runs) for name in ("retried", "moved", "paused")] == [2, 2, 2]
    for by in (each for size in range(1, 7) for each in combinations(get_args(Dimension), size)):
        report = await hub.get("report", by=",".join(by))
        total = report["total"]
        assert total["jobs"] == len(receipts)
        for name in SUMMED:
            assert total[name] == pytest.approx(sum(getattr(each, name) for each in receipts.values()), abs=1e-9)
        for name in (name for name in total if name.endswith(("_g", "_kwh", "_saving"))):
            assert total[name] == pytest.approx(sum(row[name] for row in report["rows"]), abs=1e-9), (by, name)


@on_sqlite
async def test_a_report_keeps_baselines_apart_and_states_its_method(hub, receipts):
    report = await hub.get("report")
    total, said = report["total"], report["statements"]
    for kind, names in (("assumed", ("retried", "midnight")), ("stated", ("moved", "paused", "worse"))):
        for figure in ("saved_g", "baseline_co2_g"):
            assert total[f"{kind}_{figure}"] == pytest.approx(sum(getattr(receipts[name], figure) for name in names))
    assert total["actual_share"] == pytest.approx(1 - receipts["paused"].energy_kwh / total["energy_kwh"], abs=1e-6)
    assert (said["Sources"], "PUE 1.3" in said["Energy"]) == ("DE from fixed; GB from test.", True)
    assert all(each in said["Left out"] for each in ("Idle power", "Embodied carbon", "Market-based"))
    assert [percent_settled(share) for share in (0.57, 0.99999, 1)] == ["57%", "99.9%", "100%"]
    await store(hub, [billed(ended(started("blind", "gb"), after(5)), "forecast", "none")])
    assert "GB was unknown" in (await hub.get("report"))["statements"]["Warning"]


async def test_a_job_counts_in_the_period_in_which_it_ended(hub, receipts):
    async def counted(**query):
        return {row["period"]: row["jobs"] for row in (await hub.get("report", by="period", **query))["rows"]}

    assert await counted() == {"2030-01": 4, "2030-02": 1}
    assert await counted(period="week") == {"2030-W05": 5}
    assert await counted(period="day", to=after(MIDNIGHT).isoformat()) == {"2030-01-31": 4}
    assert await counted(period="year", **{"from": "2030-02-01T01:00:00+01:00"}) == {"2030": 1}
    assert await counted(to=after(0).isoformat()) == {}
    assert refused(await hub.call("GET", "report?from=2031-01-01T00:00:00Z&to=2030-01-01T00:00:00Z"))
    assert refused(await hub.call("GET", "report?by=colour"))


@on_sqlite
async def test_a_team_gets_only_its_own_whatever_it_asks_for(hub):
    red = await hub.add_team("red")
    await store(hub, of_every_kind())
    assert (await hub.call("GET", "report?team=admin", token=red)).json()["total"]["jobs"] == 2
    assert {line["team"] for line in await table(hub, "report/runs?team=admin", red)} == {"red"}
    assert (await hub.get("report", team="admin"))["total"]["jobs"] == 3


@on_sqlite
async def test_the_export_recomputes_every_receipt(hub, receipts):
    grams = Counter()
    for line in await table(hub, "report/runs"):
        hours = (datetime.fromisoformat(line["end"]) - datetime.fromisoformat(line["start"])).total_seconds() / 3600
        kwh = float(line["watts"]) * hours / 1000
        grams[line["job_id"], line["line"]] += float(line["weight"]) * kwh * float(line["intensity"])
    for name, receipt in receipts.items():
        assert (grams[name, "run"], grams[name, "baseline"]) == pytest.approx((receipt.co2_g, receipt.baseline_co2_g))


@on_sqlite
async def test_users_text_is_neither_a_formula_nor_markup(hub, receipts):
    summed = await table(hub, "report?format=csv&by=user,project")
    for rows in (summed, await table(hub, "report/runs")):
        assert {(row["user"], row["project"]) for row in rows} == {("admin", "default"), (f"'{FORMULA}", f"'{MARKUP}")}
    assert float(summed[0]["saved_g"]) == pytest.approx(receipts["worse"].saved_g)
    page = (await hub.call("GET", "report?format=html&by=project")).text
    assert ("&lt;b&gt;x" in page, "<b>" in page) == (True, False)
    assert as_csv([["-1", -1.5, " +a", "\tb", "c;=d"]]) == '"\'-1",-1.5,"\' +a","\'\tb","c;=d"\r\n'


@on_sqlite
async def test_a_failure_midway_through_the_export_is_not_mistaken_for_its_end(hub, tmp_path):
    done = billed(ended(started("a", "de"), after(5)))
    copies = (done.model_copy(update={"spec": replace(done.spec, job_id=f"j{n}")}) for n in range(BATCH))
    await store(hub, [*copies, done])
    assert (await hub.get("report"))["total"]["jobs"] == BATCH + 1
    async with open_database(hub.settings, "hub") as database, database.write() as connection:
        await connection.exec_driver_sql("UPDATE jobs SET document = '{}', ended_at = '2020-01-01' WHERE job_id = 'a'")
    async with command(hub) as (url, report), httpx.AsyncClient(headers=hub.http.headers, trust_env=False) as http:
        async with http.stream("GET", f"{url}/hub/report/runs") as reply:
            lines = []
            with pytest.raises(httpx.RemoteProtocolError):  # noqa: PT012
                async for line in reply.aiter_lines():
                    lines.append(line)
        assert lines[-1] == f'"{CUT_SHORT}"'
        assert (await report("--runs", "--out", tmp_path / "runs.csv")).code == 1
    assert not (tmp_path / "runs.csv").exists()


@on_sqlite
async def test_the_command_prints_totals_and_rows_as_json(hub, receipts):
    async with command(hub) as (_, report):
        found = json.loads((await report("--json", "--to", "2030-02-01")).out)
        assert (found["total"].keys() >= set(SUMMED), found["total"]["jobs"], bool(found["rows"])) == (True, 4, True)


@pytest.mark.slow
@on_sqlite
async def test_the_command_gives_each_other_form(hub, receipts, tmp_path):
    async with command(hub) as (_, report):
        shown = (await report("--by", "team")).out
        assert all(each in shown for each in ("red", "Total", "Idle power"))
        assert (await report("--csv", "--by", "zone")).out.startswith('"zone","jobs"')
        assert (await report("--runs")).out.startswith('"job_id"')
        await report("--out", tmp_path / "a.html")
        assert "5 jobs that ended" in (tmp_path / "a.html").read_text()
        for bad in (("--csv", "--html"), ("--out", "a.table"), ("--from", "last-week")):
            assert (await report(*bad)).code == 2
