"""What bounds and moves a hold, with a real operator, hub and engine, and real CronJob and Job controllers."""

import json
import signal
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from lowtide.figures import stamp
from rigs.waiting import until
from tests.operator.batch import cron_job, job, now
from tests.operator.manifests import ensemble, secret

pytestmark = pytest.mark.slow


def scheduled(policy, name, **spec):
    manifest = cron_job(deadline="8h") | {"metadata": {"name": name}}
    manifest["spec"] |= {"concurrencyPolicy": policy} | spec
    return manifest


def run_of(batch, manifest):
    """Make a Job as the CronJob would, without waiting for its schedule."""
    name = manifest["metadata"]["name"]
    batch.kubectl.apply(manifest)
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": name, "controller": True}
    made = job(name, deadline="8h")
    made["metadata"]["ownerReferences"] = [owner | {"uid": batch.kubectl.get("CronJob", name)["metadata"]["uid"]}]
    return made


def daily_at(moment, zone="Asia/Kathmandu"):
    return {"schedule": f"{moment.astimezone(ZoneInfo(zone)):%M %H} * * *", "timeZone": zone}


def deadline_of(batch, job_id):
    return datetime.fromisoformat(batch.hub("GET", f"appwrappers/{job_id}")["spec"]["deadline"])


def test_a_cronjobs_job_runs_before_the_next_is_due_even_over_its_quota(batch, kubectl):
    team = batch.hub("POST", "teams", {"name": "ticking", "quota": {"cpu": 0.001}})
    kubectl.apply(secret("lowtide-team", token=team["token"]))
    kubectl.apply(*(scheduled(each, each.lower(), schedule="@every 20s") for each in ("Replace", "Forbid")))
    until(lambda: len(batch.plane.jobs(kubectl.namespace)) == 2, 60, "the schedules")
    for made in batch.plane.jobs(kubectl.namespace):
        name, due_at = made.metadata.name, made.metadata.annotations["batch.kubernetes.io/cronjob-scheduled-timestamp"]
        assert "CronJob is next due" in batch.await_event(name, "HoldLapsed")["message"]
        assert batch.resumed_at(name) <= datetime.fromisoformat(due_at) + timedelta(seconds=20 - 4)


def test_the_hub_plans_within_the_next_tick_whatever_deadline_it_is_given(batch, kubectl):
    tick = (now() + timedelta(hours=1)).replace(second=0)
    capped, free = batch.hold(
        *(run_of(batch, scheduled(each, each.lower(), **daily_at(tick))) for each in ("Replace", "Allow"))
    )
    assert deadline_of(batch, capped) == tick
    assert deadline_of(batch, free) > tick + timedelta(hours=6)

    answer = batch.fleet.run("deadline", capped, "20h", "--json").json()
    assert datetime.fromisoformat(answer["spec"]["deadline"]) == tick

    for later in (tick - timedelta(minutes=20), tick + timedelta(hours=2)):
        kubectl.patch("CronJob", "replace", {"spec": daily_at(later)})
        until(lambda later=later: deadline_of(batch, capped) == later)


def test_a_cancelled_job_does_not_block_a_cronjob_that_forbids_overlaps(batch, kubectl):
    [job_id] = batch.hold(run_of(batch, scheduled("Forbid", "nightly", **daily_at(now() + timedelta(hours=1)))))
    batch.hub("DELETE", f"appwrappers/{job_id}")
    until(lambda: any(each["type"] == "Failed" for each in batch.get("nightly")["status"].get("conditions", ())))
    assert not batch.plane.pods(kubectl.namespace)
    assert batch.mark("nightly", "state") == "cancelled"


def test_lowtide_deadline_moves_a_hold_either_way_and_the_hub_need_not_stay(batch, kubectl):
    team = batch.hub("POST", "teams", {"name": "moving", "quota": {"cpu": 0.001}})  # so no gate opens
    kubectl.apply(secret("lowtide-team", token=team["token"]), job("sooner"), job("later", deadline="30s"))
    until(lambda: batch.recorded() == {"sooner", "later"})
    sooner, later = (batch.mark(name, "job-id") for name in ("sooner", "later"))
    first_deadline, new = deadline_of(batch, later), now() + timedelta(hours=1)
    batch.hub("PATCH", f"appwrappers/{later}", {"deadline": stamp(new)})
    batch.hub("PATCH", f"appwrappers/{sooner}", {"deadline": stamp(soon := now() + timedelta(seconds=24))})
    for name in ("later", "sooner"):
        batch.await_event(name, "DeadlineMoved")
    batch.fleet.stop("up")
    try:
        assert batch.resumed_at("sooner") <= soon - timedelta(seconds=4)
        until(lambda: now() > first_deadline)
        assert batch.is_suspended("later")
    finally:
        batch.revive("up")

    edited = now() + timedelta(minutes=30)
    kubectl.patch("Job", "later", {"metadata": {"annotations": {"lowtide.dev/deadline": stamp(edited)}}})
    until(lambda: deadline_of(batch, later) == edited and "deadline" not in json.loads(batch.mark("later", "plan")))


def test_a_cordon_holds_a_job_until_it_is_lifted_or_the_deadline_outranks_it(batch, kubectl):
    kubectl.apply(secret("lowtide-team", token=batch.hub("POST", "teams", {"name": "cordoned"})["token"]))
    batch.hub("PATCH", "clusters/site", {"cordoned": True})
    try:
        kubectl.apply(job("hurried"), job("refused", priority="11"), job("pressed", deadline="24s"))
        for name in ("hurried", "refused", "pressed"):
            batch.await_event(name, "Cordoned")
        batch.hub("POST", f"appwrappers/{batch.mark('hurried', 'job-id')}/start-now")
        lapse = batch.await_event("pressed", "HoldLapsed")
        assert (lapse["type"], "cordoned, but a deadline outranks" in lapse["message"]) == ("Warning", True)
        path = f"appwrappers/{batch.mark('pressed', 'job-id')}"
        until(lambda: "although its cluster is cordoned" in str(batch.hub("GET", path)["spec"]["dispatching_gates"]))
        assert batch.is_suspended("hurried")
        assert batch.is_suspended("refused")
    finally:
        batch.hub("PATCH", "clusters/site", {"cordoned": False})
    batch.await_state("resumed", "hurried", "refused")


def test_a_job_is_followed_when_another_team_takes_its_id(batch, kubectl):
    kubectl.apply(secret("lowtide-team", token=batch.hub("POST", "teams", {"name": "first"})["token"]))
    [job_id] = batch.hold(job("shared"))
    batch.hub("POST", "teams", {"name": "second"})
    namesake = {"job_id": job_id, "team": "second", "command": ["true"], "runtime_minutes": 0.1, "deadline_minutes": 9}
    batch.hub("POST", "appwrappers", namesake | {"resources": {"cpu": 1, "memory": "1Gi"}})
    batch.resume("shared")
    batch.finish("shared")
    assert batch.figures("shared", "receipt")["co2_g"] > 0
    assert batch.hub("DELETE", f"appwrappers/{job_id}?team=second")["status"]["phase"] == "Cancelled"


def test_of_two_replicas_one_acts_and_the_other_goes_on_when_it_is_killed(batch, kubectl):
    fleet, site = batch.fleet, batch.site
    fleet.define_service("operator", name="second")
    batch.revive("operator")
    kubectl.apply(secret("lowtide-team", token=batch.hub("POST", "teams", {"name": "replicas"})["token"]))

    def sweep(count):
        manifest = ensemble(jobs=[{"name": "nap", "command": ["sleep", "600"], "count": count}])
        manifest["spec"]["members"][0]["cluster"] = "site"
        kubectl.apply(manifest)
        path = f"ensembles/{until(lambda: kubectl.status('Ensemble', 'sweep').get('name'))}"
        until(lambda: batch.hub("GET", path)["jobs"][0]["count"] == count)
        return path

    names = [f"job-{number}" for number in range(4)]
    batch.hold(*map(job, names))
    sweep(2)
    sweep(3)
    assert sorted(map(site.leads, ("operator", "second"))) == [False, True]
    leader, other = ("operator", "second") if site.leads("operator") else ("second", "operator")
    assert site.count("adoption_calls", server=other) == site.count("passes", server=other) == 0

    fleet.stop(leader, signal.SIGKILL)
    kubectl.apply(job("lapsing", deadline="12s"))
    batch.await_event("lapsing", "HoldLapsed")
    path = sweep(5)
    for name in names:
        batch.hub("POST", f"appwrappers/{batch.mark(name, 'job-id')}/start-now")
        batch.finish(name)
    batch.await_state("ended", *names)
    for name in names:
        batch.await_event(name, "Receipt")
        reasons = [each["reason"] for each in batch.events(name)]
        assert [reasons.count(each) for each in ("Held", "Resumed", "Receipt")] == [1, 1, 1]

    fleet.start()
    frozen = fleet.servers[other][-1]
    frozen.send(signal.SIGSTOP)
    try:
        until(lambda: site.leads(leader))
        sweep(6)
    finally:
        frozen.send(signal.SIGCONT)
    assert not site.leads(other)
    assert batch.hub("GET", path)["jobs"][0]["count"] == 6
    kubectl.delete("Ensemble")
    until(lambda: not kubectl.get("Ensemble", "sweep"))
    fleet.stop("second")
