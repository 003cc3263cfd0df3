"""Every route that can change something either leaves an entry, or is listed here with the reason why not."""

from lowtide_hub.api.examples import WINDOW
from rigs.waiting import eventually
from tests.cpu_scheduler.fakes import host_report
from tests.hub.conftest import Hub, on_sqlite
from tests.hub.ensembles.simulation import body, group, member
from tests.hub.makers import after, cluster_body

JOB = {"cpu": 1, "mem_gb": 1, "deadline_minutes": 600}
NOT_AUDITED = {
    "POST /hub/appwrappers": "a submission is in the job's own history",
    "POST /hub/batches": "a submission is in the job's own history",
    "POST /hub/ensembles": "a submission is in the ensemble's own record",
    "POST /hub/quote": "it stores nothing",
    "POST /hub/schedule": "plans are Lowtide's own, and are made again all the time",
    "POST /hub/sessions": "a session has only the rights of what opened it",
    "DELETE /hub/sessions": "a session has only the rights of what opened it",
    **{
        f"POST /hub/sign-on/{step}": "signing in only opens a session"
        for step in ("browser", "browser/finish", "device", "device/finish")
    },
    "PUT /hub/appwrappers/{job_id}/sighting": "an operator reports what it sees, again and again",
    "PUT /hub/clusters/{name}/queues": "an operator reports what it sees, again and again",
}
# Route: its body, the action of the one entry that it leaves, and a field that this has. They run in this order.
AUDITED = {
    "POST /hub/clusters": (cluster_body("x"), "cluster.added", "resources"),
    "PUT /hub/clusters/{name}": (cluster_body("x", cpu=9), "cluster.changed", "resources"),
    "PATCH /hub/clusters/{name}": ({"prices": {"cpu_hour": 1}}, "cluster.changed", "prices"),
    "POST /hub/clusters/{name}/maintenance": (WINDOW, "cluster.changed", "maintenance"),
    "DELETE /hub/clusters/{name}/maintenance": (None, "cluster.changed", "maintenance"),
    "DELETE /hub/clusters/{name}": (None, "cluster.removed", "prices"),
    "POST /hub/scaling-groups": ({"name": "x"}, "group.added", "active"),
    "PUT /hub/scaling-groups/{name}": ({"active": False}, "group.changed", "active"),
    "PATCH /hub/scaling-groups/{name}": ({"teams": []}, "group.changed", "teams"),
    "DELETE /hub/scaling-groups/{name}": (None, "group.removed", "teams"),
    "POST /hub/folders": ({"name": "x"}, "folder.added", "mode"),
    "PUT /hub/folders/{name}": ({"mode": "rw"}, "folder.changed", "mode"),
    "PATCH /hub/folders/{name}": ({"claim": "c"}, "folder.changed", "claim"),
    "DELETE /hub/folders/{name}": (None, "folder.removed", "claim"),
    "POST /hub/teams": ({"name": "x"}, "team.added", "tokens"),
    "PUT /hub/teams/{name}": ({"quota": {"cpu": 1}}, "team.changed", "quota"),
    "PATCH /hub/teams/{name}": ({"carbon_budget_g": 5}, "team.changed", "carbon_budget_g"),
    "POST /hub/teams/{name}/tokens": (None, "token.rotated", "tokens"),
    "DELETE /hub/teams/{name}/tokens": (None, "token.revoked", "tokens"),
    "DELETE /hub/teams/{name}": (None, "team.removed", "quota"),
    "PATCH /hub/appwrappers/{job_id}": ({"deadline_minutes": 700}, "job.deadline-changed", "deadline"),
    "POST /hub/appwrappers/{job_id}/start-now": (None, "job.started-now", "start_now"),
    "DELETE /hub/appwrappers/{job_id}": (None, "job.cancelled", "phase"),
    "POST /hub/appwrappers/{job_id}/retry": (None, "job.retried", "phase"),
    "POST /hub/appwrappers/cancel": ({"ids": ["x"]}, "job.cancelled", "phase"),
    "POST /hub/ensembles/{name}/jobs": ({"jobs": [group()]}, "ensemble.jobs-added", "jobs"),
    "POST /hub/ensembles/{name}/pause": (None, "ensemble.paused", "phase"),
    "POST /hub/ensembles/{name}/resume": (None, "ensemble.resumed", "phase"),
    "DELETE /hub/ensembles/{name}": (None, "ensemble.cancelled", "phase"),
    "POST /hub/release": ({"reason": "a heatwave"}, "release.started", "reason"),
    "DELETE /hub/release": (None, "release.ended", "active"),
    "POST /hub/report/months/{month}/close": (None, "month.closed", "sha256"),
    "DELETE /hub/hosts/{name}": (None, "host.removed", "name"),
}
AUDITED_AFTER_A_RESTORE = {"POST /hub/restore/confirm", "POST /hub/restore/cancel"}


async def entries(hub, **query):
    """Oldest first."""
    return (await hub.get("audit", **query))["entries"][::-1]


@on_sqlite
async def test_every_route_that_changes_something_is_audited_or_has_a_reason(hub):
    paths = (await hub.http.get("/openapi.json")).json()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods if method != "get"}
    assert routes == {*AUDITED, *AUDITED_AFTER_A_RESTORE, *NOT_AUDITED}


async def test_each_audited_route_leaves_one_entry_and_its_repeat_leaves_none(hub):
    hub.engine.start = after(60)
    await hub.call("PATCH", "clusters/gb", {"cordoned": True})  # so that the job waits whatever is done to it
    (await hub.submit("x", **JOB)).raise_for_status()
    (await hub.call("POST", "ensembles", body(name="x"))).raise_for_status()
    await hub.bus.publish(host_report("x", hub.now))

    async def host_is_known():
        return (await hub.get("hosts"))["hosts"]

    await eventually(host_is_known)
    seen = len(await entries(hub))
    assert seen == 2
    for route, (sent, action, field) in AUDITED.items():
        method, path = route.format(job_id="x", name="x", month="2020-01").split()
        (await hub.http.request(method, path, json=sent)).raise_for_status()
        if action not in ("token.rotated", "ensemble.jobs-added"):  # each call of these is a new change
            await hub.http.request(method, path, json=sent)
        [entry], seen = (await entries(hub))[seen:], seen + 1
        assert (entry["actor"], entry["action"]) == ("admin", action)
        assert entry["subject"] == {"release": "every-hold", "month": "2020-01"}.get(action.partition(".")[0], "x")
        assert entry["before"].get(field) != entry["after"].get(field), route


@on_sqlite
async def test_a_restore_and_each_decision_on_held_work_are_entries(hub_settings):
    async with Hub(hub_settings).started() as hub:
        await hub.add("clusters", **cluster_body("gb", cordoned=True))
        for name in ("kept", "dropped"):
            (await hub.submit(name, **JOB)).raise_for_status()
            (await hub.call("POST", "ensembles", body(name=name, members=[member()]))).raise_for_status()
    for seal in hub_settings.data_dir.glob("*-seal-*"):  # as in any copy of the database
        seal.unlink()
    async with Hub(hub_settings).started() as hub:
        (await hub.call("POST", "restore/confirm", {"jobs": ["kept"], "ensembles": ["kept"]})).raise_for_status()
        for _ in range(2):
            (await hub.call("POST", "restore/cancel", {})).raise_for_status()
        found = (await entries(hub))[1:]
    assert [(each["actor"], each["action"], each["subject"]) for each in found] == [
        ("(hub)", "restore.noticed", "database"),
        ("admin", "job.confirmed", "kept"),
        ("admin", "ensemble.confirmed", "kept"),
        ("admin", "ensemble.cancelled", "dropped"),
        ("admin", "restore.reviewed", "database"),
        ("admin", "job.cancelled", "dropped"),
    ]
    assert (found[1]["before"], found[1]["after"]) == ({"held": True}, {"held": False})
