"""What an entry holds, who may read it, and that it stays."""

import base64
import csv
import json

import pytest
from sqlalchemy.exc import DBAPIError

from lowtide.api.reports import MOST_CHANGES
from lowtide.store.database import open_database
from lowtide_hub.audit.model import Difference
from lowtide_hub.store import audit
from lowtide_hub.teams.model import hash_token
from tests.hub.audit.test_routes import JOB, entries
from tests.hub.conftest import on_sqlite, refused
from tests.hub.makers import NOON, after, cluster_body


async def sql(hub, statement):
    async with open_database(hub.settings, "hub") as database, database.write() as connection:
        result = await connection.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


async def read_by(hub, token, path="audit"):
    return (await hub.call("GET", path, token=token)).raise_for_status().json()


def named(found):
    return [f"{each['action']} {each['subject']}" for each in found]


@on_sqlite
async def test_an_entry_holds_only_the_fields_that_changed_and_a_refusal_leaves_none(hub):
    was = (await hub.get("clusters/gb"))["watt_cpu"]
    await hub.call("PATCH", "clusters/gb", {"watt_cpu": 7, "resources": {"cpu_total": 16}})
    assert refused(await hub.call("PATCH", "clusters/gb", {"watt_cpu": -1}))
    assert refused(await hub.call("POST", "teams", {"name": "red", "webhooks": [{"events": ["job.ended"]}]}))
    await hub.add("scaling-groups", "default")
    assert await hub.get("audit", limit=1) == {
        "entries": [
            {
                "at": NOON.isoformat().replace("+00:00", "Z"),
                "actor": "admin",
                "action": "cluster.changed",
                "subject": "gb",
                "before": {"resources": {"cpu_total": 8}, "watt_cpu": was},
                "after": {"resources": {"cpu_total": 16}, "watt_cpu": 7},
                "team": None,
            }
        ],
        "next": "2",
    }


@on_sqlite
async def test_a_change_whose_entry_cannot_be_written_is_not_made(hub):
    await hub.submit(**JOB)
    full = "CREATE TRIGGER broken BEFORE INSERT ON audit_log BEGIN SELECT RAISE(ABORT, 'no entry'); END"
    await sql(hub, full)
    for method, path, sent in (("PATCH", "clusters/gb", {"pue": 3}), ("DELETE", "appwrappers/a", None)):
        with pytest.raises(DBAPIError, match="no entry"):
            await hub.call(method, path, sent)
    assert (await hub.get("clusters/gb"))["pue"] != 3
    assert (await hub.get("appwrappers/a"))["status"]["phase"] != "Cancelled"


async def test_the_log_is_paged_and_filtered_and_a_team_reads_only_its_own(hub):
    await hub.add_team("red", weight=9)
    await hub.call("DELETE", "teams/red")
    hub.now, hub.engine.start = after(1), after(60)
    red, blue = await hub.add_team("red"), await hub.add_team("blue")
    hub.now = after(2)
    for token in (red, blue):
        await hub.submit_as(token, "same", **JOB)
        await hub.call("DELETE", "appwrappers/same", token=token)

    own = (await read_by(hub, red, "audit?team=blue"))["entries"]
    assert [(each["actor"], each["action"]) for each in own] == [("red", "job.cancelled"), ("admin", "team.added")]
    assert (await read_by(hub, red, "audit?subject=blue"))["entries"] == []
    assert named(await entries(hub, team="blue")) == ["team.added blue", "job.cancelled same"]
    assert named(await entries(hub, actor="blue")) == ["job.cancelled same"]
    assert named(await entries(hub, action="team", subject="red")) == [
        f"team.{done} red" for done in ("added", "removed", "added")
    ]
    assert named(await entries(hub, action="team.removed")) == ["team.removed red"]
    assert await entries(hub, action="%") == []
    minute = {"from": after(1).isoformat(), "to": after(2).isoformat()}
    assert named(await entries(hub, **minute)) == ["team.added red", "team.added blue"]
    first = await hub.get("audit", limit=4)
    rest = await hub.get("audit", limit=3, cursor=first["next"])
    assert (first["entries"] + rest["entries"], rest["next"]) == ((await hub.get("audit"))["entries"], None)
    for bad in ({"from": minute["to"], "to": minute["from"]}, {"limit": 0}, {"cursor": "x"}, {"actor": "\0"}):
        assert refused(await hub.http.get("/hub/audit", params=bad))


@on_sqlite
async def test_the_log_tells_namesakes_apart_and_what_is_stored_or_reported_gains_no_field(hub):
    hub.engine.start = after(60)
    for team in ("red", "blue"):
        await hub.submit_as(await hub.add_team(team), "same", **JOB)
        await hub.call("DELETE", f"appwrappers/same?team={team}")
    await hub.submit("same", **JOB)
    await hub.call("DELETE", "appwrappers/same")
    assert [each["team"] for each in await entries(hub, subject="same")] == ["red", "blue", "admin"]

    fields = {"at", "actor", "action", "subject", "before", "after"}
    reported = (await hub.get("report"))["changes"]
    stored = [json.loads(each) for (each,) in await sql(hub, "SELECT document FROM audit_log")]
    assert named(reported).count("job.cancelled same") == 3
    assert all(set(each) == fields for each in reported + stored)


@on_sqlite
async def test_no_secret_is_kept_and_yet_a_change_of_one_is(hub):
    old, new = (base64.b64encode(each * 24).decode() for each in (b"a", b"b"))
    url = "https://PLANTED:PLANTED@hooks.example/PLANTED?key=PLANTED"
    red = await hub.add_team("red", webhooks=[{"url": url, "secret": f"whsec_{old}", "events": ["job.failed"]}])
    [hook] = (await hub.get("teams/red"))["webhooks"]
    kept = {"id": hook["id"], "events": hook["events"]}
    await hub.call("PATCH", "teams/red", {"webhooks": [kept | {"secret": f"whsec_{new}"}]})
    await hub.call("PATCH", "teams/red", {"webhooks": [kept | {"url": f"{url}2"}]})
    (await hub.submit_as(red, env={"KEY": "PLANTED"}, command=["echo", "PLANTED"], **JOB)).raise_for_status()
    await hub.call("DELETE", "appwrappers/a", token=red)
    rotated = (await hub.call("POST", "teams/red/tokens")).json()["token"]
    await hub.call("POST", "release", {"reason": "see https://me:PLANTED@status.example/?key=PLANTED"})
    await hub.call("DELETE", "teams/red")

    rows = await sql(hub, "SELECT * FROM audit_log")
    planted = ("PLANTED", old, new, *(each for x in (red, rotated) for each in (x[-64:], hash_token(x))))
    assert len(rows) >= 7
    assert [each for each in planted if each in str(rows)] == []
    shown = [each["after"]["webhooks"][0] for each in await entries(hub, action="team.changed")]
    assert [(each["url"], each["secret"]) for each in shown] == [
        ("https://…@hooks.example/…", "… (changed)"),
        ("https://…@hooks.example/… (changed)", "…"),
    ]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://prom:9090/prefix", "http://prom:9090/prefix"),
        ("http://me:se/c@ret@prom:9090", "http://…@prom:9090"),
        ("http://me:se cret@prom", "http://…@prom"),
        ("http://prom/?key=secret", "http://prom/?…"),
        ("http://me:se?cret@prom", "http://…"),
        ("http://prom/?key=se@cret", "http://…"),
    ],
)
def test_a_url_in_any_field_loses_its_login_and_its_query(url, shown):
    entry = Difference("cluster.changed", "gb", {"any_url": None}, {"any_url": url}).as_entry("admin", NOON)
    assert entry.after == {"any_url": shown}


def test_an_entry_reads_as_one_line_for_each_field_that_changed():
    before = {"quota": {"cpu": 4.0, "gpus": {"t4": 1}}, "prices": None, "cordoned": False, "same": 1}
    after = {"quota": {"cpu": None, "gpus": {}}, "prices": {"cpu_hour": 0, "gb": None}, "cordoned": True, "same": 1}
    assert Difference("cluster.changed", "gb", before, after).as_entry("admin", NOON).lines == [
        "quota.cpu: 4 → none",
        "quota.gpus.t4: was 1",
        "prices.cpu_hour: 0",
        "cordoned: false → true",
    ]


async def test_the_database_refuses_to_change_or_remove_an_entry(hub):
    before = await entries(hub)
    its_own = "TRUNCATE audit_log" if hub.settings.database_url else "REPLACE INTO audit_log SELECT * FROM audit_log"
    for statement in ("UPDATE audit_log SET actor = 'x'", "DELETE FROM audit_log", its_own):
        with pytest.raises(DBAPIError, match="append-only"):
            await sql(hub, statement)
    assert await entries(hub) == before != []


@on_sqlite
async def test_a_report_lists_the_changes_of_its_period_that_bear_on_it_and_that_its_reader_may_see(hub):
    red, _ = await hub.add_team("red"), await hub.add_team("blue")
    await hub.add("clusters", **cluster_body("blues"))
    await hub.submit_as(red, home_cluster="gb", affinity_clusters=["gb"])
    order, hub.now = await hub.order(), after(1)
    await hub.report(order, "ended", started_at=NOON, ended_at=hub.now, outcome="succeeded")
    await hub.record_once(lambda record: record["receipt"])
    for path, patch in (
        ("clusters/gb", {"watt_cpu": 7, "namespace": "blue"}),
        ("clusters/blues", {"pue": 2}),
        ("teams/red", {"home_cluster": "gb"}),
        ("teams/red", {"allow_local": True}),
        ("teams/blue", {"weight": 2}),
    ):
        (await hub.call("PATCH", path, patch)).raise_for_status()
    await hub.call("POST", "teams/blue/tokens")
    await hub.call("POST", "release", {"reason": "<b>hot</b>"})
    hub.now = after(2)
    await hub.call("PATCH", "clusters/gb", {"watt_cpu": 8})

    period = {"from": f"{after(1):%FT%TZ}", "to": f"{after(2):%FT%TZ}"}
    gb, blues, own = "cluster.changed gb", "cluster.changed blues", "team.changed red"
    release = "release.started every-hold"
    assert named((await hub.get("report", **period))["changes"]) == [gb, blues, own, "team.changed blue", release]
    reds = (await read_by(hub, red, "report?from={from}&to={to}".format(**period)))["changes"]
    assert (named(reds), reds[0]["after"]) == ([gb, own, release], {"watt_cpu": 7})
    assert (await hub.get("report", team="red", **period))["changes"] == reds
    page, table = [(await hub.http.get("/hub/report", params={"format": form})).text for form in ("html", "csv")]
    assert "watt_cpu: 7 → 8" in page
    assert "&lt;b&gt;hot" in page
    assert "Changes: cluster.changed gb by admin" in next(csv.DictReader(table.splitlines()))["method"]


async def test_no_flood_of_changes_to_jobs_pushes_a_clusters_out_of_a_report(hub):
    flood = [Difference("job.cancelled", f"j{n}", {"phase": "a"}, {"phase": "b"}) for n in range(MOST_CHANGES + 2)]
    async with open_database(hub.settings, "hub") as database, database.write() as connection:
        await audit.append(connection, "admin", NOON, flood)
    report = await hub.get("report")
    assert named(report["changes"][:2]) == ["cluster.added gb", "job.cancelled j3"]
    assert (len(report["changes"]), report["changes_left_out"]) == (MOST_CHANGES, 3)
