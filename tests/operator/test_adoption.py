"""Adoption by a real operator under the chart's service account, with a real Job controller, hub and engine."""

import os
import signal
from datetime import datetime, timedelta

import pytest

from lowtide.messages.runs import Run
from lowtide.pods import KUEUE_QUEUE
from lowtide_dispatcher.kube.naming import identifying_labels
from lowtide_operator import kinds
from rigs.helm import CHART
from rigs.waiting import until
from tests.operator.batch import CLEAN, DIRTY, cron_job, job, now
from tests.operator.manifests import secret

pytestmark = pytest.mark.slow

RUNTIME_SECONDS, DEADLINE_SECONDS = 12, 30
"""Such a hold lapses after 7.5 s. That leaves time to hold it first, and to resume it afterwards."""


def lapsing(name, deadline=f"{DEADLINE_SECONDS}s"):
    return job(name, deadline=deadline, runtime=f"{RUNTIME_SECONDS}s")


def test_a_job_that_is_not_ours_to_hold_is_left_or_let_go(batch, kubectl):
    run = Run(run_id="0123456789abcdef", job_id="dispatched", attempt=1)
    bad = {
        "unreadable": job("unreadable", deadline="soon"),
        "misspelt": job("misspelt", deadline=None, dedline="8h"),
        "bad-runtime": job("bad-runtime", runtime="long"),
    }
    kubectl.apply(
        job("queued", {KUEUE_QUEUE: "main"}, deadline="1s"),
        job("dispatched", identifying_labels("site", run), deadline="1s"),
        *bad.values(),
    )
    batch.await_state("ignored", *bad)
    for name in bad:
        assert batch.await_event(name, "NotAdopted")["type"] == "Warning"
        assert not batch.is_suspended(name)
    assert "lowtide.dev/deadline" in batch.await_event("misspelt", "NotAdopted")["message"]
    assert batch.is_suspended("queued")
    assert batch.is_suspended("dispatched")
    assert not batch.mark("dispatched", "state")
    assert not batch.mark("queued", "state")
    assert not batch.events("queued")
    assert not batch.recorded()


def test_a_job_is_charged_to_its_namespaces_team_and_needs_none(batch, kubectl):
    [teamless] = batch.hold(job("teamless"))
    assert batch.hub("GET", f"appwrappers/{teamless}")["metadata"]["team"] == "admin"
    assert batch.hub("GET", "teams")["teams"] == []
    assert not kubectl.get("Secret", "lowtide-team")
    assert not kubectl.made()

    kubectl.apply(secret("lowtide-team", token=batch.hub("POST", "teams", {"name": "red"})["token"]))
    [charged] = batch.hold(job("charged"))
    batch.resume("charged")
    assert batch.await_event("charged", "Resumed")["message"] == "Someone else resumed it."
    batch.finish("charged")
    record = batch.await_phase(charged, "Completed")
    assert record["metadata"]["team"] == "red"
    assert batch.figures("charged", "receipt")["co2_g"] == record["receipt"]["co2_g"] > 0

    kubectl.apply(secret("lowtide-team", token="revoked"), job("revoked"))
    assert "refused this namespace's token" in batch.await_event("revoked", "Refused")["message"]
    assert not batch.is_suspended("revoked")
    batch.finish("revoked")
    assert batch.figures("revoked", "receipt")["co2_g"] > 0


def test_a_job_that_the_hub_refuses_is_let_go_and_counted(batch, kubectl):
    kubectl.apply(secret("lowtide-team", token=batch.hub("POST", "teams", {"name": "refused"})["token"]))
    refused = {
        "unheard-of": job("group", **{"scaling-group": "unheard-of"}),
        "cap of 10": job("priority", priority="11", project="kept"),
        "has too little": job("large"),
    }
    refused["has too little"]["spec"]["template"]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": "65"}}
    kubectl.apply(*refused.values())
    for why, manifest in refused.items():
        name = manifest["metadata"]["name"]
        warning = batch.await_event(name, "Refused")
        assert (warning["type"], why in warning["message"], batch.is_suspended(name)) == ("Warning", True, False)
        batch.start_pod(name)
        job_id = batch.mark(name, "job-id")
        batch.await_phase(job_id, "Running")
        kubectl.delete("Job", name)
        record = batch.await_phase(job_id, "Failed")
        assert (record["metadata"]["team"], record["receipt"]["co2_g"] > 0) == ("refused", True)
        assert record["spec"]["project"] == ("kept" if name == "priority" else "default")


@pytest.mark.parametrize(
    ("name", "limit"), [("quota", {"quota": {"cpu": 0.001}}), ("budget", {"carbon_budget_g": 0.000001})]
)
def test_a_job_over_its_teams_limit_is_held_then_resumed_with_a_warning_and_counted(batch, kubectl, name, limit):
    kubectl.apply(secret("lowtide-team", token=batch.hub("POST", "teams", {"name": name} | limit)["token"]))
    kubectl.apply(lapsing("over"))
    _check_lapses(batch, "over")
    warning = batch.await_event("over", "OverLimit")
    assert (warning["type"], name in warning["message"]) == ("Warning", True)
    batch.finish("over")
    co2_g = batch.figures("over", "receipt")["co2_g"]
    assert batch.hub("GET", f"report?team={name}")["total"]["co2_g"] == pytest.approx(co2_g)
    assert [each["reason"] for each in batch.events("over")].count("OverLimit") == 1


def test_a_job_is_charged_only_while_its_pods_run(batch):
    never, late = batch.hold(job("never", spec={"activeDeadlineSeconds": 2}), job("late"))
    batch.resume("never")
    batch.resume("late")
    pod = until(lambda: (pod := batch.pod("never")).metadata.deletion_timestamp and pod)
    batch.plane.core.patch_namespaced_pod_status(
        pod.metadata.name, pod.metadata.namespace, {"status": {"phase": "Failed"}}
    )
    record = batch.await_phase(never, "Failed")
    assert (record["receipt"], record["status"]["start_time"]) == (None, None)
    batch.await_event("never", "Ended")

    assert batch.hub("GET", f"appwrappers/{late}")["status"]["phase"] == "Pending"
    assert batch.start_pod("late") > batch.resumed_at("late")
    first = batch.finish("late", exit_code=1)
    batch.pod("late")  # its second comes after a back-off of ten seconds
    second = batch.finish("late")
    runs = batch.await_phase(late, "Completed")["receipt"]["runs"]
    assert [datetime.fromisoformat(each["start"]) for each in runs] == [first.started_at, second.started_at]
    assert datetime.fromisoformat(runs[0]["end"]) < first.finished_at + timedelta(seconds=1)


def test_a_job_deleted_while_the_operator_is_away_is_charged_until_it_was_last_seen(batch, kubectl):
    [job_id] = batch.hold(job("vanishing"))
    batch.resume("vanishing")
    started_at = batch.start_pod("vanishing")

    def known_until():
        attempts = batch.hub("GET", f"appwrappers/{job_id}")["status"]["attempts"]
        return max((datetime.fromisoformat(end) for each in attempts for _, end in each["ran"]), default=started_at)

    until(lambda: known_until() > started_at + timedelta(seconds=3))
    batch.fleet.stop("operator", signal.SIGKILL)
    away_at = now() + timedelta(seconds=1)
    kubectl.delete("Job", "vanishing")
    until(lambda: now() > away_at)
    batch.revive("operator")
    [run] = batch.await_phase(job_id, "Failed")["receipt"]["runs"]
    assert started_at + timedelta(seconds=3) < datetime.fromisoformat(run["end"]) < away_at


def test_the_hub_hears_how_each_job_ends_even_if_it_is_deleted(batch, kubectl):
    fleeting = job("fleeting", spec={"ttlSecondsAfterFinished": 0})
    failing = job("failing", spec={"backoffLimit": 0})
    held, started, ended, failed, queued = batch.hold(job("held"), job("started"), fleeting, failing, job("queued"))
    for name in ("started", "fleeting", "failing"):
        batch.resume(name)
    batch.start_pod("started")
    batch.await_phase(started, "Running")
    kubectl.delete("Job", "held")
    kubectl.delete("Job", "started")
    batch.finish("fleeting")
    batch.finish("failing", exit_code=3)
    kubectl.patch("Job", "queued", {"metadata": {"labels": {KUEUE_QUEUE: "main"}}})
    assert not batch.await_phase(held, "Cancelled")["receipt"]
    assert batch.await_phase(started, "Failed")["receipt"]
    assert batch.await_phase(ended, "Completed")["receipt"]
    assert "backoff limit" in batch.await_phase(failed, "Failed")["status"]["message"]
    batch.await_phase(queued, "Cancelled")
    assert batch.is_suspended("queued")
    until(lambda: not batch.get("fleeting"))


def test_a_job_cancelled_in_lowtide_stays_suspended(batch):
    held, started = batch.hold(job("held"), job("started"))
    batch.resume("started")
    batch.start_pod("started")
    batch.await_phase(started, "Running")
    for job_id in (held, started):
        batch.hub("DELETE", f"appwrappers/{job_id}")
    batch.await_state("cancelled", "held", "started")
    assert batch.is_suspended("held")
    assert batch.is_suspended("started")
    assert batch.mark("started", "receipt")
    assert not batch.mark("held", "receipt")
    assert batch.hub("GET", "clusters/site/adopted")["appwrappers"] == []


def test_an_observed_job_is_not_delayed_and_says_what_would_have_been_saved(batch, kubectl):
    def check(name):
        figures = batch.figures(name, "would-have-saved")
        assert not batch.is_suspended(name)
        assert figures["saved_g"] == pytest.approx(0.9 * figures["baseline_co2_g"], rel=0.01)
        until(lambda: batch.site.count("would_have_saved_grams") == pytest.approx(figures["saved_g"]))
        assert {each["reason"] for each in batch.events(name)} == {"Observed", "WouldHaveSaved"}

    kubectl.apply(job("by-annotation", mode="observe"))
    check("by-annotation")
    batch.fleet.stop("operator")
    batch.revive("operator", LOWTIDE_OBSERVE_ONLY="true")
    try:
        kubectl.apply(job("by-setting"))
        check("by-setting")
        assert not batch.recorded()
    finally:
        batch.fleet.stop("operator")
        batch.revive("operator", LOWTIDE_OBSERVE_ONLY=None)


def test_a_restart_repeats_nothing_and_needs_no_crd(batch, kubectl, cluster):
    kept, deleted = batch.hold(job("kept"), job("deleted"))
    batch.await_event("kept", "Planned")
    until(lambda: len(batch.hub("GET", "clusters/site/adopted")["appwrappers"]) == 2)
    batch.fleet.stop("operator", signal.SIGKILL)
    kubectl.delete("Job", "deleted")
    for kind in (kinds.TRAFFIC_SCHEDULE, kinds.ENSEMBLE):
        name = f"{kind.plural}.{kind.api_version.partition('/')[0]}"
        cluster.delete("CustomResourceDefinition", name)
        until(lambda name=name: not cluster.get("CustomResourceDefinition", name))
    try:
        batch.revive("operator")
        batch.await_phase(deleted, "Cancelled")
        batch.await_passes()
        assert batch.site.count("writes") == 0
        assert _sent_to_the_hub(batch) == [0, 1]

        batch.hold(job("new"))
        batch.resume("kept")
        until(lambda: batch.hub("GET", f"appwrappers/{kept}")["status"]["dispatched"])
        batch.await_state("resumed", "kept")
        batch.await_passes()
        assert _sent_to_the_hub(batch) == [1, 2]
        batch.finish("kept")
        batch.await_state("ended", "kept")
    finally:
        cluster.install(*(CHART / "crds").iterdir())


def _sent_to_the_hub(batch):
    return [batch.site.count("adoption_calls", method) for method in ("POST", "PUT")]


def test_a_job_starts_in_time_with_the_hub_stopped_and_gets_its_receipt_later(batch, kubectl):
    batch.hold(lapsing("planned", deadline="10m"))
    batch.fleet.stop("up")
    try:
        seconds = DEADLINE_SECONDS + int((now() - _created_at(batch, "planned")).total_seconds())
        kubectl.patch("Job", "planned", {"metadata": {"annotations": {"lowtide.dev/deadline": f"{seconds}s"}}})
        kubectl.apply(lapsing("unheard"), job("fleeting", deadline="1s"))
        batch.await_state("resumed", "fleeting")
        fleeting = batch.mark("fleeting", "job-id")
        kubectl.patch("Job", "fleeting", {"spec": {"ttlSecondsAfterFinished": 0}})
        batch.finish("fleeting")
        _check_lapses(batch, "unheard")
        _check_lapses(batch, "planned", seconds)
        batch.finish("planned")
        started_at = batch.finish("unheard").started_at
        until(lambda: not batch.get("fleeting"))
    finally:
        batch.revive("up")
    batch.await_state("ended", "planned", "unheard")
    assert batch.mark("planned", "receipt")
    assert batch.mark("unheard", "receipt")
    record = batch.hub("GET", f"appwrappers/{batch.mark('unheard', 'job-id')}")
    assert datetime.fromisoformat(record["status"]["start_time"]) == started_at
    until(lambda: "fleeting" in batch.recorded())
    assert batch.await_phase(fleeting, "Completed")["receipt"]


def test_a_job_starts_in_time_while_the_hub_hangs(batch, kubectl):
    pid = batch.fleet.servers["up"][-1]._child.pid
    os.kill(pid, signal.SIGSTOP)
    try:
        kubectl.apply(lapsing("report"))
        _check_lapses(batch, "report")
        batch.finish("report")
    finally:
        os.kill(pid, signal.SIGCONT)
    assert batch.figures("report", "receipt")


def _created_at(batch, name):
    return datetime.fromisoformat(batch.get(name)["metadata"]["creationTimestamp"])


def _check_lapses(batch, name, deadline_seconds=DEADLINE_SECONDS):
    batch.await_event(name, "HoldLapsed")
    batch.await_event(name, "Held")
    created_at = _created_at(batch, name)
    assert created_at < batch.resumed_at(name) <= created_at + timedelta(seconds=deadline_seconds - RUNTIME_SECONDS)


def test_a_cronjobs_job_is_held_resumed_in_the_clean_period_and_given_a_receipt(batch, kubectl, request):
    request.addfinalizer(lambda: batch.turn_clean_at(now() + timedelta(minutes=5)))
    began = until(lambda: (moment := now()).second < 50 and moment, what="time to make it before the minute turns")
    due_at = (began + timedelta(minutes=1)).replace(second=0)
    clean_at = due_at + timedelta(seconds=15)
    batch.turn_clean_at(clean_at)
    manifest = cron_job()
    manifest["spec"]["schedule"] = "* * * * *"
    manifest["spec"]["concurrencyPolicy"] = "Forbid"
    kubectl.apply(manifest)
    [made] = until(lambda: batch.plane.jobs(kubectl.namespace), 90, "the schedule")
    name = made.metadata.name
    assert datetime.fromisoformat(batch.figures(name, "plan")["start"]) >= clean_at
    batch.await_state("resumed", name)
    assert batch.resumed_at(name) >= clean_at
    batch.finish(name)
    receipt = batch.figures(name, "receipt")
    assert receipt["co2_g"] == pytest.approx(receipt["energy_kwh"] * CLEAN, rel=0.01)
    assert receipt["saved_g"] > 0
    batch.await_event(name, "Receipt")
    assert {each["reason"] for each in batch.events(name)} == {"Held", "Planned", "Resumed", "Receipt"}
    metadata = batch.get(name)["metadata"]
    assert (metadata["uid"], metadata["ownerReferences"][0]["name"]) == (made.metadata.uid, "nightly-report")


def test_a_pausable_job_is_suspended_through_dirty_seconds_and_resumed_as_the_same_job(batch):
    first = now() - timedelta(minutes=20)

    def turn_dirty(start, end):
        steps = (first + timedelta(seconds=seconds) for seconds in range(0, 2400, 2))
        rows = (f"{each.isoformat()},{DIRTY if start <= each < end else CLEAN}\n" for each in steps)
        batch.fleet.write("carbon.csv", "datetime,GB\n" + "".join(rows))

    manifest = job("long", runtime="2m", deadline="5m", pausable="true")
    manifest["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 1
    [job_id] = batch.hold(manifest)
    batch.resume("long")
    batch.start_pod("long")
    batch.await_phase(job_id, "Running")
    try:
        turn_dirty(now(), now() + timedelta(seconds=35))
        batch.await_state("paused", "long")
        assert batch.is_suspended("long")
        assert "paused until" in batch.await_phase(job_id, "Pending")["status"]["message"]
        batch.finish("long", 143)
        batch.await_state("resumed", "long")
        batch.start_pod("long")
        batch.finish("long")
        record = batch.await_phase(job_id, "Completed")
    finally:
        batch.turn_clean_at(now() + timedelta(minutes=5))
    [attempt] = record["status"]["attempts"]
    assert (len(attempt["sat_out"]), len(record["receipt"]["runs"]), record["status"]["late"]) == (1, 2, False)
