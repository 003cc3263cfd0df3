"""`lowtide.client` against a real hub. It is here to share the commands' `lowtide up`."""

import inspect
import json
from datetime import UTC, date, datetime, timedelta

import httpx
import pytest

from lowtide.api.ensembles import EnsembleRecord
from lowtide.api.jobs import JobRecord, Phase
from lowtide.api.reports import CUT_SHORT
from lowtide.client import (
    AsyncClient,
    Client,
    Conflict,
    Forbidden,
    NotFound,
    Refusal,
    ReplyLost,
    StillUnfinished,
    Unauthorized,
    Unavailable,
    Unreadable,
)
from lowtide.client.hub import HOLD_SECONDS, RESEND_AFTER_SECONDS
from lowtide.client.logins import Login, keep_login
from lowtide.client.steps import Pause
from lowtide_cli.output import as_served
from rigs.hub import PATIENCE_SECONDS, fresh_id
from rigs.ports import LOOPBACK, free_port

SMALL = {"cpu": 1, "mem_gb": 1, "runtime_minutes": 0.1}
HELLO = SMALL | {"command": ["echo", "hello"]}


def later():
    return SMALL | {"not_before": datetime.now(UTC).replace(microsecond=0) + timedelta(hours=1)}


@pytest.fixture
def hub(up):
    with Client(up.url("hub"), up.token) as client:
        yield client


def through(network, client, name, *arguments, **named):
    """Make a call with no pauses. `network` gets each request, and the means to send it on."""
    steps, outcome = getattr(Client, name).__wrapped__(client, *arguments, **named), None
    while True:
        try:
            step = steps.throw(outcome) if isinstance(outcome, Exception) else steps.send(outcome)
        except StopIteration as end:
            return end.value
        outcome = None if isinstance(step, Pause) else network(step, client._http.send)


def test_a_job_goes_from_its_quote_to_its_receipt(hub):
    assert hub.quote(**HELLO).cluster == "clean"
    job = hub.wait(hub.submit(**HELLO).job_id, PATIENCE_SECONDS)
    assert (type(job), job.status.phase, job.receipt.co2_g > 0) == (JobRecord, Phase.COMPLETED, True)
    assert hub.logs(job) == "hello\n"
    assert hub.explain(job).events[0].type == "submitted"
    assert [step.job_id for step in hub.pipeline(job).steps] == [job.job_id]


async def test_the_async_client_has_the_same_calls(up):
    async with AsyncClient(up.url("hub"), up.token) as hub:
        assert inspect.iscoroutinefunction(hub.submit)
        assert (await hub.wait(await hub.submit(**HELLO), PATIENCE_SECONDS)).status.phase == "Completed"
        with pytest.raises(NotFound):
            await hub.job("unheard-of")
    async with AsyncClient(f"{LOOPBACK}:{free_port()}", "") as nobody:
        with pytest.raises(Unavailable, match="No hub answers"):
            await nobody.submit(**HELLO)


def test_a_record_holds_all_that_the_hub_sent(hub):
    job = hub.cancel(hub.submit(**later(), env={"A": "b"}))
    assert as_served(hub.job(job)).keys() == (sent := hub.get("appwrappers", job.job_id)).keys()
    assert as_served(hub.job(job))["spec"] == sent["spec"]


def test_times_and_lengths_may_be_pythons_own(hub):
    fields = later() | {"runtime_minutes": timedelta(seconds=90), "deadline": timedelta(hours=3)}
    job = hub.submit(**fields)
    assert (job.spec.not_before, job.spec.runtime_minutes) == (fields["not_before"], 1.5)
    assert job.spec.deadline == job.metadata.submitted_at + timedelta(hours=3)
    due = fields["not_before"] + timedelta(hours=1)
    assert hub.set_deadline(job, due).spec.deadline == due
    with pytest.raises(Refusal, match="deadline: has no time zone"):
        hub.submit(**SMALL, deadline=due.replace(tzinfo=None))


def test_a_wait_that_runs_out_leaves_the_job_alone(hub):
    job = hub.submit(**later())
    with pytest.raises(StillUnfinished, match=f"{job.job_id}.*Pending"):
        through(lambda request, _: httpx.Response(200, json=as_served(job)), hub, "wait", job, timeout=0)
    assert hub.wait(hub.cancel(job)).status.phase == "Cancelled"
    assert hub.retry(job).status.phase == "Pending"


def test_a_wait_outlasts_the_hubs_longest_hold_and_its_restart(hub):
    job, holds = hub.submit(**later()), []
    unfinished = httpx.Response(200, json=as_served(job))
    answers = [unfinished, unfinished, httpx.ReadError(""), httpx.ConnectError(""), httpx.Response(502), unfinished]
    hub.cancel(job)

    def restarting(request, send):
        holds.append(float(request.url.params["wait"]))
        assert request.extensions["timeout"]["read"] > holds[-1]
        return answers.pop(0) if answers else send(request)

    assert through(restarting, hub, "wait", job.job_id).status.phase == "Cancelled"
    assert (len(holds), max(holds)) == (7, HOLD_SECONDS)


def test_many_waits_leave_connections_free_for_other_calls(hub):
    job, connections = hub.submit(**later()), 100  # httpx's pool
    unfinished = httpx.Response(200, json=as_served(job))

    def next_hold(steps):
        step = steps.send(unfinished)
        return float((next(steps) if isinstance(step, Pause) else step).url.params["wait"])

    first, *others = [Client.wait.__wrapped__(hub, job) for _ in range(3 * connections)]
    assert 0 < sum(not isinstance(next(steps), Pause) for steps in (first, *others)) < connections
    assert next_hold(first) == 0  # or the others would get no turn
    for steps in others:
        steps.close()
    assert next_hold(first) == HOLD_SECONDS


def test_a_job_whose_reply_is_lost_is_stored_once(hub):
    troubles, before = [httpx.ReadError(""), httpx.ConnectError(""), httpx.Response(504)], len(hub.jobs())

    def lossy(request, send):
        answer = send(request)
        return troubles.pop(0) if troubles else answer

    job = through(lossy, hub, "submit", **later())
    assert (troubles, hub.jobs(limit=1)[0].job_id, len(hub.jobs())) == ([], job.job_id, before + 1)


@pytest.mark.parametrize(
    ("fields", "sends", "said"),
    [(SMALL, len(RESEND_AFTER_SECONDS) + 1, "stored as 'job-"), ({"manifest": {"kind": "Job"}}, 1, "may have acted")],
)
def test_only_work_with_an_id_is_sent_again_and_not_for_ever(fields, sends, said):
    sent = []
    with Client(f"{LOOPBACK}:{free_port()}", "") as hub, pytest.raises(ReplyLost, match=said):
        through(lambda request, _: sent.append(request.content) or httpx.ReadTimeout(""), hub, "submit", **fields)
    assert sent == sent[:1] * sends


def test_a_batch_has_a_result_for_each_job_and_a_listing_follows_its_pages(hub):
    stem = fresh_id("batch")
    results = hub.submit_many([*(later() | {"job_id": f"{stem}-{n}"} for n in range(3)), {"cpu": -1, "mem_gb": 1}])
    assert [each.status for each in results] == [201, 201, 201, 422]
    assert results[-1].errors[0].field == "cpu"

    def in_pages_of_one(request, send):
        request.url = request.url.copy_set_param("limit", 1)
        return send(request)

    assert [job.job_id[-1] for job in through(in_pages_of_one, hub, "jobs", search=stem)] == ["2", "1", "0"]
    assert len(hub.jobs(search=stem, phase=Phase.PENDING, limit=2)) == 2


def test_a_filter_that_is_not_known_does_not_list_every_job(hub):
    with pytest.raises(TypeError, match="phaze"):
        hub.jobs(phaze="Pending")


def test_a_teams_record_does_not_print_its_secrets(hub):
    hook = {"url": f"{hub.url}/unused", "events": ["budget.nearly-spent"]}
    team = hub.add_team(name=fresh_id("team"), webhooks=[hook])
    hub.remove_team(team.name)
    assert [each in f"{team} {team!r}" for each in (team.token, *team.made_secrets.values())] == [False, False]


def test_a_newer_hubs_fields_choices_and_limits_are_read(hub):
    sent = hub.get("appwrappers", hub.submit(**later()).job_id) | {"new": 1}
    sent["spec"]["tolerations"] = [{"key": "pool", "new": 1}]

    def answered():
        return through(lambda *_: httpx.Response(200, json=sent), hub, "job", "any")

    assert answered().spec.tolerations[0].key == "pool"
    sent["status"]["phase"], sent["spec"]["retries"], sent["spec"]["cluster_mode"] = "Frozen", 10_000, "ring"
    job = answered()
    assert (job.status.phase, job.spec.retries, job.spec.cluster_mode) == ("Frozen", 10_000, "ring")
    assert (type(job.spec.not_before), job.spec.total.cpu) == (datetime, 1)
    assert json.loads(json.dumps(as_served(job)))["status"]["phase"] == "Frozen"
    del sent["status"]["late"]
    with pytest.raises(Unreadable, match=r"JobRecord\.status\.late"):
        answered()


@pytest.mark.parametrize(
    "form", ["{}/logs", "{}/", "x/../{}", "{}?wait=0", "{}#", "{} ", "{}%", "é\udcff", ".", "..", ""]
)
def test_an_odd_id_names_no_other_job_or_route(hub, form):
    with pytest.raises(NotFound):
        hub.cancel(form.format(hub.submit(**later()).job_id))


def test_each_error_has_its_type(up, hub):
    name = fresh_id("team")
    team, job = hub.with_token(hub.add_team(name=name).token), hub.submit(**later())
    with pytest.raises(Refusal, match="Use 'mem_gb'") as refusal:
        hub.submit(cpu=1, mem_gib=1)
    assert "mem_gib" in {fault.field for fault in refusal.value.faults}
    with pytest.raises(Conflict):
        hub.submit(**SMALL, job_id=job.job_id)
    with pytest.raises(Forbidden):
        team.remove_cluster("clean")
    with pytest.raises(Unauthorized, match="refused the token"):
        hub.with_token("wrong").whoami()
    with Client(up.url("decision-engine"), up.token) as engine, pytest.raises((NotFound, Unavailable)):
        engine.submit(**HELLO)
    with pytest.raises(Refusal, match="is not a URL"):
        Client("ftp://", "")


def test_the_admin_keeps_clusters_and_teams_and_acts_for_one(up, hub):
    name = fresh_id("team")
    hub.add_team(name=name, allow_local=True)
    assert hub.change_team(name, quota={"cpu": 2}).quota.cpu == hub.team_named(name).quota.cpu == 2
    assert name in [each.name for each in hub.teams()]
    assert hub.with_token(hub.rotate_token(name).token).whoami().team == name
    assert hub.change_cluster("dirty", pue=1.5).pue == hub.cluster("dirty").pue == 1.5
    hub.remove_cluster("dirty")
    assert [each.name for each in hub.clusters()] == ["clean"]
    with Client(up.url("hub"), up.token, team=name) as theirs:
        job = theirs.submit(**later())
        hub.submit(**later(), job_id=job.job_id)
        assert [each.metadata.team for each in (*theirs.jobs(), hub.cancel(job))] == [name, name]


def test_an_ensemble_is_followed_to_its_end(hub):
    member = {"name": "pool", "cluster": "clean", "node": {"cpu": 1, "mem_gb": 1}}
    jobs = [{"name": "nap", "command": ["sleep", "600"]}]
    name = hub.submit_ensemble(name=fresh_id("e"), members=[member], jobs=jobs).name
    assert (hub.pause_ensemble(name).status.phase, hub.resume_ensemble(name).status.phase) == ("Paused", "Running")
    assert hub.add_to_ensemble(name, [{"name": "nap", "count": 2}]).jobs[0].count == 3
    hub.cancel_ensemble(name)
    ended = hub.wait_for_ensemble(name, PATIENCE_SECONDS)
    assert (type(ended), ended.status.phase, hub.ensembles(limit=1)[0].name) == (EnsembleRecord, "Cancelled", name)
    assert [each.action for each in hub.ensemble_events(name) if each.action in ("pause", "add")] == ["pause", "add"]


def test_with_no_arguments_it_finds_the_hub_and_the_token_as_the_commands_do(up, hub, tmp_path, monkeypatch):
    def team(*arguments):
        with Client(*arguments) as client:
            return client.whoami().team

    for name in ("URL", "TOKEN", "CONFIG"):
        monkeypatch.delenv(f"LOWTIDE_{name}", raising=False)
    monkeypatch.setenv("LOWTIDE_DATA_DIR", str(tmp_path))
    (tmp_path / "url").write_text(up.url("hub"))
    (tmp_path / "token").write_text(up.token)
    assert team() == "admin"
    theirs = hub.add_team(name=fresh_id("team"))
    keep_login(tmp_path, Login(url=up.url("hub"), token=theirs.token))
    assert (team(), team(up.url("hub")), team(None, up.token)) == (theirs.name, theirs.name, "admin")
    monkeypatch.setenv("LOWTIDE_TOKEN", up.token)
    assert team() == "admin"


def test_a_report_and_its_exports_hold_what_the_hub_sent(hub):
    team = hub.add_team(name=fresh_id("t"), allow_local=True).name
    job = hub.wait(hub.submit(**HELLO, team=team), PATIENCE_SECONDS)
    scope = {"team": team, "since": date(2020, 1, 1), "until": datetime.now(UTC) + timedelta(days=1)}
    report = hub.report(by=["team"], **scope)
    assert [(row.team, row.jobs) for row in report.rows] == [(team, 1)]
    sent = json.loads(hub.export_report("json", by=["team"], **scope))
    assert (as_served(report).keys(), report.statements["Energy"]) == (sent.keys(), sent["statements"]["Energy"])
    assert job.job_id.encode() in hub.export_runs(**scope)
    assert hub.months().open
    hub.remove_team(team)


def test_an_export_that_was_cut_short_is_an_error(hub):
    cut = httpx.Response(200, text=f'job_id\r\n"{CUT_SHORT}"\r\n')
    with pytest.raises(Unavailable, match="partway"):
        through(lambda *_: cut, hub, "export_runs")


def test_the_audit_log_is_read_in_parts_or_whole(hub):
    name = fresh_id("f")
    assert [hub.apply_folder({"name": name, "mode": mode}).mode for mode in ("ro", "rw")] == ["ro", "rw"]
    assert name in [each.name for each in hub.folders()]
    hub.remove_folder(name)
    first = hub.audit(subject=name, limit=1)
    rest = hub.audit(subject=name, cursor=first.next)
    assert [each.action for each in first.entries + rest.entries] == [
        "folder.removed",
        "folder.changed",
        "folder.added",
    ]
    assert rest.next is None


def test_an_empty_list_of_held_work_does_not_mean_all_of_it(hub):
    with pytest.raises(Refusal, match="must be named"):
        hub.cancel_held([])
