"""What any release stored opens whole, and so does a backup of it."""

import csv
import hashlib
import json
from contextlib import nullcontext
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory

from lowtide.store.columns import Document
from lowtide_decision_engine import store as engine_store
from lowtide_hub import store as hub_store
from lowtide_hub.reports.months import bounds_of
from tests.compatibility.keep_format import FORMATS, METADATA, PLANS_START, keep
from tests.compatibility.site import open_site
from tests.compatibility.stores import Store
from tests.engine.traffic.routed import SHOP


def number_of(kept):
    """A format may have several fixtures, as in `1` and `1-savings`."""
    return int(kept.name.partition("-")[0])


KEPT = sorted(FORMATS.iterdir(), key=lambda kept: (number_of(kept), kept.name))


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    (folder := tmp_path / "data").mkdir()
    return Store(folder, request.getfixturevalue("postgres_url") if request.param == "postgresql" else None)


def known_of(kept, store):
    return json.loads((kept / f"{store.kind}.json").read_text())


def site_on(store, known):
    return open_site(store.data_dir, store.url, datetime.fromisoformat(known["at"]), PLANS_START)


def losses(was, now, place):
    """Where `now` no longer says what `was` did. It may say more."""
    if isinstance(was, dict) and isinstance(now, dict):
        return [loss for key in was for loss in losses(was[key], now.get(key, "nothing"), f"{place}.{key}")]
    if isinstance(was, list) and isinstance(now, list) and len(was) <= len(now):
        return [loss for index, each in enumerate(was) for loss in losses(each, now[index], f"{place}[{index}]")]
    return [] if was == now else [f"{place} was {was!r}, and is {now!r}"]


def parsed(replies):
    """The auditor's export as rows, since it too may gain columns."""
    return replies | {"/hub/report/runs": list(csv.DictReader(replies["/hub/report/runs"].splitlines()))}


def receipts_in(replies, basis):
    records = {path: reply for path, reply in replies.items() if isinstance(reply, dict) and reply.get("receipt")}
    return {path: record["receipt"] for path, record in records.items() if record["receipt"]["basis"] == basis}


async def lost_rows(store, counts):
    tables = {name: service for service, metadata in METADATA.items() for name in metadata.tables}
    found = {name: (await store.rows(tables[name], f"SELECT count(*) FROM {name}"))[0][0] for name in counts}
    return [name for name, count in counts.items() if found[name] < count and name not in ("outbox", "job_changes")]


async def lost_fields(store):
    """Readers skip unknown fields, so one that was renamed with no migration would vanish in silence."""
    found = []
    for service, metadata in METADATA.items():
        for column in (each for table in metadata.tables.values() for each in table.c):
            if isinstance(column.type, Document):
                query = f"SELECT {column.name} FROM {column.table.name} WHERE {column.name} IS NOT NULL"
                for (text,) in await store.rows(service, query):
                    read = column.type.model.model_validate_json(text).model_dump_json()
                    found += losses(json.loads(text), json.loads(read), str(column))
    return found


async def check_closed_months(site, known):
    """Each gives the export whose SHA-256 was recorded as it closed. Its reports are among the kept replies."""
    for closed in known["replies"].get("/hub/report/months", {}).get("closed", ()):
        since, until = (moment.isoformat() for moment in bounds_of(closed["month"]))
        export = await site.hub.http.get("/hub/report/runs", params={"from": since, "to": until})
        assert hashlib.sha256(export.content).hexdigest() == closed["sha256"], closed["month"]


async def check_is_whole(store, known):
    async with site_on(store, known) as site:
        hub = site.hub
        assert [*await lost_rows(store, known["rows"]), *await lost_fields(store)] == []
        replies = {path: await site.reply(path) for path in known["replies"]}
        changed = losses(parsed(known["replies"]), parsed(replies), "")
        assert not changed, "\n".join(changed)
        await check_closed_months(site, known)
        assert losses(known["served"], (await site.reply(f"/schedule/{SHOP}"))["served"], "the ledger") == []

        assert (await hub.submit_as(known["team_token"], "new", cpu=1)).json()["metadata"]["team"] == "red"
        assert (await hub.submit_as(known["team_token"], "running", home_cluster="gb", runtime_minutes=600)).is_success
        still_running = await hub.order("running")
        assert (still_running.progress, still_running.workload) == ("running", None)
        hub.now = PLANS_START + timedelta(seconds=1)
        await hub.report(still_running, "ended", ended_at=hub.now, outcome="succeeded")
        assert (await hub.record_once(lambda record: record["receipt"], "running"))["receipt"]["co2_g"] > 0
        assert (await hub.order("waiting")).workload.demand.cpu == 4

        # Once the hub has been through its receipts, those that were settled before must still be as they were.
        for path in receipts_in(known["replies"], "forecast"):
            await hub.record_once(lambda record: record["receipt"]["basis"] == "actual", path.rpartition("/")[2])
        settled = receipts_in(known["replies"], "actual")
        assert losses(settled, {path: (await site.reply(path))["receipt"] for path in settled}, "") == []


@pytest.mark.parametrize("kept", KEPT, ids=lambda kept: kept.name)
async def test_a_kept_format_opens_whole_and_its_work_goes_on(store, kept):
    await store.load(kept)
    await check_is_whole(store, known_of(kept, store))


async def test_the_last_kept_format_has_every_migration(store):
    await store.load(KEPT[-1])
    for service, package in {"hub": hub_store, "engine": engine_store}.items():
        [(kept,)] = await store.rows(service, f"SELECT version_num FROM {service}_schema_version")
        newest = ScriptDirectory(Path(package.__file__).parent / "migrations").get_current_head()
        assert kept == newest, f"run `python -m tests.compatibility.keep_format {number_of(KEPT[-1]) + 1}`"


async def test_a_field_that_is_no_longer_read_is_noticed(store):
    await store.load(KEPT[-1])
    async with site_on(store, known_of(KEPT[-1], store)):
        pass  # which migrates it
    await store.rows("hub", "UPDATE jobs SET document = replace(document, 'exit_code', 'code')")
    assert "jobs.document.attempts[0].code was 3, and is 'nothing'" in await lost_fields(store)


async def test_a_receipt_that_says_something_else_is_noticed(store):
    await store.load(kept := FORMATS / "1-savings")
    await store.rows("hub", """UPDATE jobs SET document = replace(document, '"saved_g":-', '"saved_g":')""")
    with pytest.raises(AssertionError, match=r"receipt\.saved_g was -"):
        await check_is_whole(store, known_of(kept, store))


@pytest.mark.slow
async def test_what_is_stored_today_can_be_kept_as_a_format(store, tmp_path, request):
    await keep(store, tmp_path)
    assert known_of(tmp_path, store)["replies"]["/hub/report/months"]["closed"][0]["receipts"] == 2
    with request.getfixturevalue("postgres").fresh_database() if store.url else nullcontext() as url:
        await (copy := Store(tmp_path, url)).load(tmp_path)
        await check_is_whole(copy, known_of(tmp_path, store))
