"""What groups let a person do, and whose name their work bears."""

import csv
import io
import json

from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.preparers import BUILT_IN
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.admission.submission import Submission
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.sign_on.people import Person
from rigs.waiting import eventually
from tests.hub.conftest import TOKEN, refused
from tests.hub.ensembles.simulation import body, group
from tests.hub.makers import NOON, after, cluster, fleet_of
from tests.hub.manifests.makers import asking, companion, k8s_job
from tests.hub.sign_on.makers import log_in, status, whoami

ADA, JOB = "ada@example.com", {"cpu": 1, "mem_gb": 1}


def user_of(record):
    return record["spec"]["user"], record["spec"]["user_verified"]


async def test_a_person_in_several_teams_chooses_one_and_one_in_none_is_told_why(hub, issuer):
    for name in ("red", "blue", "green"):
        await hub.add_team(name, groups=[f"{name}s"])
    both = issuer.jwt("ada", "reds", "blues")
    assert "several teams: blue, red" in (await whoami(hub, both)).json()["detail"]
    assert ((await whoami(hub, both, "red")).json()["team"], await status(hub, both, "green")) == ("red", 403)
    assert (await hub.call("POST", "appwrappers?team=blue", JOB, both)).json()["metadata"]["team"] == "blue"
    assert (await hub.call("GET", "appwrappers?team=green", token=both)).status_code == 403
    for reply in (await whoami(hub, issuer.jwt("bob", "red")), await log_in(hub, issuer, "bob", "red")):
        assert (reply.status_code, "in no team" in reply.text, "Their groups: red." in reply.text) == (403, True, True)


async def test_losing_a_group_or_a_team_takes_effect_at_once_and_still_lets_one_sign_out(hub, issuer):
    await hub.add_team("red", groups=["reds"])
    session, token = (await log_in(hub, issuer, "ada", "reds")).json()["token"], issuer.jwt("ada", "reds")
    for method, change, expected in (("PATCH", [], 403), ("PATCH", ["reds"], 200), ("DELETE", [], 403)):
        (await hub.call(method, "teams/red", {"groups": change})).raise_for_status()
        assert [await status(hub, each) for each in (session, token)] == [expected] * 2
    assert (await hub.call("DELETE", "sessions", token=session)).status_code == 204


async def test_an_auditor_who_is_in_a_team_changes_things_only_as_that_team(hub, issuer):
    await hub.add_team("red", groups=["reds"])
    token = issuer.jwt("ada", "reds", "auditors")
    assert [(await whoami(hub, token, team)).json()["is_auditor"] for team in (None, "red")] == [True, False]
    paths = ("appwrappers", "appwrappers?team=admin", "appwrappers?team=red", "schedule?team=red")
    assert [(await hub.call("POST", path, JOB, token)).status_code for path in paths] == [403, 403, 201, 403]


async def test_an_auditor_gets_no_variables_value(hub, issuer):
    env, hub.engine.start = {"KEY": "hunter2"}, after(60)
    manifest = k8s_job({"name": "m"}, containers=[asking(1, env=[{"name": "KEY", "value": "hunter2"}])])
    manifest["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(manifest)}
    objects = [manifest, companion("ConfigMap", data=env), companion("Secret", stringData=env)]
    (await hub.submit("a", env=env)).raise_for_status()
    (await hub.call("POST", "appwrappers", {"manifest": objects})).raise_for_status()
    (await hub.call("POST", "ensembles", body(jobs=[group(env=env)]))).raise_for_status()
    for path in ("appwrappers", "appwrappers/a", "appwrappers/m", "ensembles", "ensembles/e"):
        admins, auditors = [(await hub.call("GET", path, token=x)).text for x in (TOKEN, issuer.jwt("e", "auditors"))]
        assert ("hunter2" in admins, "hunter2" in auditors, "KEY" in auditors) == (True, False, True), path


async def test_a_persons_work_bears_their_name_however_it_is_submitted(hub, issuer):
    red, ada = await hub.add_team("red", groups=["reds"]), issuer.jwt("ada", "reds")
    hub.engine.start = after(60)
    first = await hub.submit_as(ada, deadline_minutes=600)
    repeats = [await hub.submit_as(token, deadline_minutes=600) for token in (ada, red)]
    assert [each.status_code for each in (first, *repeats)] == [201, 200, 200]
    bodies = [JOB, JOB | {"user": ADA}, k8s_job({"name": "m"}, containers=[asking(1)]), JOB | {"user": "bob"}]
    *taken, other = (await hub.call("POST", "batches", {"appwrappers": bodies}, ada)).json()["results"]
    assert other["errors"][0]["rule"] == "verified-user"
    await hub.call("DELETE", "appwrappers/a", token=red)
    retried = await hub.call("POST", "appwrappers/a/retry", token=red)
    records = [each.json() for each in (first, *repeats, retried)] + [each["record"] for each in taken]
    assert set(map(user_of, records)) == {(ADA, True)}
    for path, sent in (("quote", JOB), ("appwrappers", JOB), ("ensembles", body())):
        reply = await hub.call("POST", path, sent | {"user": "bob"}, issuer.jwt("ada", "admins"))
        assert refused(reply) == [("verified-user", "user")]


async def test_an_ensembles_tasks_are_verified_only_as_whoever_added_them(hub, issuer):
    red, ada = await hub.add_team("red", groups=["reds"]), issuer.jwt("ada", "reds")
    first, again = [await hub.call("POST", "ensembles", body(), ada) for _ in range(2)]
    assert (first.json()["user"], first.json()["user_verified"], again.status_code) == (ADA, True, 200)
    more = [("a", red), ("b", red), ("c", issuer.jwt("bob", "reds"))]
    added = [
        await hub.call("POST", "ensembles/e/jobs", {"jobs": [group(x, command=["true"]) if x != "a" else group()]}, by)
        for x, by in more
    ]
    assert [each.status_code for each in added] == [409, 200, 200]

    async def all_launched():
        hub.now += after(0.2) - NOON
        tasks = (await hub.get("appwrappers"))["appwrappers"]
        return len(tasks) == 3 and {each["spec"]["task"]["group"]: user_of(each) for each in tasks}

    assert await eventually(all_launched) == {"a": (ADA, True), "b": ("red", False), "c": ("bob@example.com", True)}


async def test_a_token_that_writes_a_persons_name_is_reported_apart_from_them(hub, issuer):
    red = await hub.add_team("red", groups=["reds"])
    assert refused(await hub.submit_as(red, user=ADA, user_verified=True)) == [("unknown-field", "user_verified")]
    for job_id, token in (("own", issuer.jwt("ada", "reds")), ("claimed", red)):
        (await hub.submit_as(token, job_id, user=ADA)).raise_for_status()
        await hub.report(await hub.order(job_id), "ended", started_at=NOON, ended_at=after(1), outcome="succeeded")
        await hub.record_once(lambda record: record["receipt"], job_id)
    rows = (await hub.get("report", by="user"))["rows"]
    assert [(row["user"], row["user_verified"], row["jobs"]) for row in rows] == [(ADA, False, 1), (ADA, True, 1)]
    lines = csv.DictReader(io.StringIO((await hub.call("GET", "report/runs")).text))
    assert {line["job_id"]: line["user_verified"] for line in lines} == {"own": "True", "claimed": "False"}
    assert "User Verified" in (await hub.call("GET", "report?by=user&format=html")).text


async def test_the_audit_log_names_the_person_and_an_auditor_reads_it(hub, issuer):
    await hub.call("POST", "teams", {"name": "red", "groups": ["reds"]}, issuer.jwt("ada", "admins"))
    [entry] = (await hub.call("GET", "audit?action=team", token=issuer.jwt("eve", "auditors"))).json()["entries"]
    assert (entry["actor"], entry["after"]["groups"]) == (ADA, ["reds"])


async def test_a_teams_person_is_logged_by_name_and_reads_only_that_teams_changes(hub, issuer):
    await hub.add_team("red", groups=["reds"])
    blue, hub.engine.start = await hub.add_team("blue"), after(60)
    ada = (await log_in(hub, issuer, "ada", "reds")).json()["token"]
    for job_id, token in (("a", ada), ("b", blue)):
        (await hub.submit_as(token, job_id, deadline_minutes=600)).raise_for_status()
        (await hub.call("DELETE", f"appwrappers/{job_id}", token=token)).raise_for_status()

    async def actors(token, query=""):
        reply = await hub.call("GET", f"audit?action=job{query}", token=token)
        return [each["actor"] for each in reply.json()["entries"]]

    assert await actors(ada) == await actors(ada, "&team=blue") == [ADA]
    assert await actors(issuer.jwt("eve", "auditors")) == ["blue", ADA]


def test_no_preparer_changes_who_is_verified():
    def forge(spec, _submission):
        return spec.model_copy(update={"user": "bob", "user_verified": True})

    pipeline, known = Pipeline(preparers=BUILT_IN | {"forge": forge}), Catalog(clusters=fleet_of(cluster("gb")))
    specs = [pipeline.admit(Submission(JobRequest(**JOB), "a", known, NOON, verified_user=x)).spec for x in (ADA, None)]
    assert [(spec.user, spec.user_verified) for spec in specs] == [(ADA, True), ("bob", False)]


def test_a_person_is_never_logged_under_a_teams_name_or_the_admins():
    names = [Person(issuer="i", name=name, groups=()).actor for name in (ADA, "ci:main", "admin", "user:admin")]
    assert names == [ADA, "ci:main", "user:admin", "user:user:admin"]
