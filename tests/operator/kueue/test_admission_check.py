"""A real operator under the chart's service account, as the AdmissionCheck of a queue."""

import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from lowtide.annotations import RUN_ID
from lowtide.figures import stamp
from lowtide.pods import KUEUE_QUEUE
from rigs.helm import CHART, helm
from rigs.ports import LOOPBACK, free_port
from rigs.waiting import until
from tests.operator.batch import CLEAN, cron_job, now
from tests.operator.hooks import BARE, RELEASE, run_hook
from tests.operator.kueue.queues import CHECK, cluster_queue, kueues, pod_set, queued_job, workload
from tests.operator.manifests import secret
from tests.operator.site import Kubectl

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def kueue_site(with_kueue):
    with with_kueue() as site:
        yield site


def test_a_held_job_lets_the_one_behind_it_run_and_both_get_receipts(queued):
    queued.add_queue(cpu=1)
    queued.kubectl.apply(secret("lowtide-team", token=queued.hub("POST", "teams", {"name": "red"})["token"]))
    queued.kubectl.apply(queued_job("patient"))
    start = queued.planned_start("patient")
    until(lambda: stamp(start) in queued.check("patient")["message"])
    assert queued.check("patient")["state"] == "Pending"
    assert not queued.is_active("patient")
    assert queued.gauge("held_workloads") == 1

    queued.hub("PATCH", "clusters/site", {"prometheus_url": f"http://{LOOPBACK}:{free_port()}"})
    queued.kubectl.apply(queued_job("behind", deadline=None, runtime=None))
    started_at, pod = queued.start_pod("behind"), queued.pod("behind")
    ended_at = queued.finish("behind").finished_at
    assert queued.receipt("behind")["saved_g"] == 0
    queued.hub("PATCH", "clusters/site", {"prometheus_url": None})
    assert [each["name"] for each in queued.record("behind")["status"]["attempts"][0]["pods"]] == [pod.metadata.name]
    [run] = queued.record("behind")["receipt"]["runs"]
    assert datetime.fromisoformat(run["start"]) == started_at
    assert datetime.fromisoformat(run["end"]) - ended_at < timedelta(seconds=1)
    assert not queued.is_active("patient")

    queued.plan_for_clean_at(clean_at := now() + timedelta(seconds=10))
    assert queued.admitted_at("patient") >= clean_at
    queued.finish("patient")
    receipt = queued.receipt("patient")
    assert receipt["co2_g"] == pytest.approx(receipt["energy_kwh"] * CLEAN, rel=0.01)
    assert receipt["saved_g"] > 0
    queued.await_event("patient", "Receipt")
    assert {each["reason"] for each in queued.events("patient")} == {"Held", "Planned", "Resumed", "Receipt"}
    records = queued.hub("GET", "appwrappers")["appwrappers"]
    ours = [each for each in records if each["job_id"].startswith(queued.kubectl.namespace)]
    assert [each["metadata"]["team"] for each in ours] == ["red", "red"]
    assert queued.on_owner("patient", "job-id") in {each["job_id"] for each in ours}


def test_a_local_queues_deadline_covers_its_jobs_unless_they_have_their_own(queued):
    queued.add_queue(cpu=8, deadline="20m", runtime="1m")
    template = queued_job("any")["spec"]["template"] | {"metadata": {"annotations": {"lowtide.dev/deadline": "15m"}}}
    queued.kubectl.apply(
        queued_job("plain", deadline=None, runtime=None),
        queued_job("by-template", spec={"template": template}, deadline=None, runtime=None),
        queued_job("own", spec={"template": template}, deadline="10m", runtime=None),
    )
    for name, minutes in {"plain": 20, "by-template": 15, "own": 10}.items():
        spec, created_at = queued.record(name)["spec"], queued.get(name)["metadata"]["creationTimestamp"]
        assert spec["deadline"] == stamp(datetime.fromisoformat(created_at) + timedelta(minutes=minutes))
        assert spec["runtime_minutes"] == 1

    queued.kubectl.patch("Job", "own", {"metadata": {"annotations": {"lowtide.dev/deadline": "1s"}}})
    queued.admitted_at("own")
    queued.kubectl.patch("LocalQueue", "main", {"metadata": {"annotations": {"lowtide.dev/deadline": None}}})
    queued.admitted_at("plain")
    assert not queued.is_active("by-template")


def test_a_cronjobs_job_is_held_and_must_end_before_the_next_run(queued):
    manifest = cron_job(deadline="8h")
    manifest["spec"] |= {"schedule": "@every 2s", "concurrencyPolicy": "Forbid"}
    manifest["spec"]["jobTemplate"]["metadata"]["labels"] = {KUEUE_QUEUE: "main"}
    queued.kubectl.apply(manifest)
    [made] = until(lambda: queued.plane.jobs(queued.kubectl.namespace), 60, "the schedule")
    name, schedule = made.metadata.name, manifest["metadata"]["name"]
    queued.kubectl.patch("CronJob", schedule, {"spec": {"schedule": "@every 10m"}})
    queued.add_queue(cpu=1)
    assert "when its CronJob is next due" in queued.await_event(name, "Held")["message"]
    assert queued.planned_start(name) < now() + timedelta(minutes=10)
    spec = queued.record(name)["spec"]
    assert spec["deadline"] == spec["in_place"]["next_run_at"]

    queued.kubectl.patch("CronJob", schedule, {"spec": {"schedule": "@every 1s", "suspend": True}})
    queued.finish(name)
    assert queued.receipt(name)["co2_g"] > 0


def test_a_workload_with_two_pod_sets_and_no_owner_is_held_and_charged_for_both(queued):
    queued.add_queue(cpu=8)
    leader = pod_set("leader", cpu=1, deadline="10m", runtime="4s")
    queued.kubectl.apply(workload("pair", leader, pod_set("workers", count=3, cpu=2)))
    queued.planned_start("pair")
    record = queued.record("pair")
    assert record["spec"]["total"] == {"cpu": 7, "mem_gb": 4, "gpu": 0}
    queued.await_event("pair", "Held")
    queued.kubectl.apply(workload("behind", pod_set("main", cpu=8)))
    queued.admitted_at("behind")
    queued.finish_workload("behind")

    queued.hub("POST", f"appwrappers/{record['job_id']}/start-now")
    admitted_at = queued.admitted_at("pair")
    queued.await_phase(record["job_id"], "Running")
    queued.finish_workload("pair")
    assert queued.figures("pair", "receipt")["co2_g"] > 0
    [run] = queued.record("pair")["receipt"]["runs"]
    assert datetime.fromisoformat(run["start"]) == admitted_at


def test_a_preempted_job_runs_again_without_being_held_again_and_its_record_says_so(queued):
    queued.add_queue(cpu=1)
    queued.kubectl.apply(queued_job("victim"))
    queued.planned_start("victim")
    first = queued.record("victim")
    queued.hub("POST", f"appwrappers/{first['job_id']}/start-now")
    queued.run_pod_a_while("victim")
    queued.await_phase(first["job_id"], "Running")
    pod = queued.pod("victim")

    queued.kubectl.apply(workload("urgent", pod_set("main"), priority=100))
    until(lambda: queued.is_suspended("victim"))
    queued.plane.core.delete_namespaced_pod(pod.metadata.name, pod.metadata.namespace, grace_period_seconds=0)
    queued.admitted_at("urgent")
    until(lambda: "requeued" in queued.history("victim"))
    assert queued.is_active("victim")
    queued.await_passes()
    queued.finish_workload("urgent")

    until(lambda: not queued.is_suspended("victim"))
    queued.start_pod("victim")
    queued.finish("victim")
    queued.receipt("victim")
    record, history = queued.record("victim"), queued.history("victim")
    assert [each for each in history if each in ("started", "preempted", "requeued", "ended")] == [
        *("started", "preempted", "requeued", "started", "ended")
    ]
    assert (record["status"]["phase"], record["spec"]["deadline"]) == ("Completed", first["spec"]["deadline"])
    assert len(record["receipt"]["runs"]) == 2, record["status"]["attempts"]
    before, after = record["receipt"]["runs"]
    assert before["end"] < after["start"]


def test_a_hold_outlives_the_operator_and_what_someone_else_deactivated_stays_so(queued):
    queued.add_queue(cpu=4)
    queued.kubectl.apply(*map(queued_job, names := ("kept", "overruled", "shared")))
    for name in names:
        queued.planned_start(name)
    queued.fleet.stop("operator", signal.SIGKILL)
    queued.edit("overruled", {"spec": {"active": True}})
    queued.edit("overruled", {"spec": {"active": False}})
    shared = workload(queued.workload("shared")["metadata"]["name"]) | {"spec": {"active": False}}
    queued.kubectl.apply(shared)
    queued.hub("POST", f"appwrappers/{queued.mark('kept', 'job-id')}/start-now")
    queued.hub("POST", f"appwrappers/{queued.mark('shared', 'job-id')}/start-now")
    queued.revive("operator")

    queued.admitted_at("kept")
    queued.edit("kept", {"spec": {"active": False}})
    for name in names:
        until(lambda name=name: "deactivated" in queued.record(name)["status"]["message"], what=name)
    queued.await_passes()
    assert not any(map(queued.is_active, names))

    queued.edit("overruled", {"spec": {"active": True}})
    queued.finish("overruled")
    assert queued.receipt("overruled")["co2_g"] > 0


def test_no_more_is_planned_at_once_than_the_quota_can_admit(queued):
    queued.add_queue(cpu=2)
    queued.kubectl.apply(*(queued_job(name, deadline="15m", runtime="1m") for name in "abcde"))

    def most_at_once():
        starts = [queued.planned_start(name) for name in "abcde"]
        return max(sum(start <= each < start + timedelta(minutes=1) for start in starts) for each in starts)

    until(lambda: most_at_once() == 2)
    assert not any(map(queued.is_active, "abcde"))


def test_with_the_hub_down_nothing_waits_for_it_and_holds_lapse_in_turn(queued):
    queued.add_queue(cpu=1)
    queued.fleet.servers["up"][-1].send(signal.SIGSTOP)
    try:
        queued.kubectl.apply(queued_job("free", deadline=None))
        queued.finish("free")
        deadline = now() + timedelta(seconds=29)
        queued.kubectl.apply(*(queued_job(name, deadline=stamp(deadline), runtime="6s") for name in "ab"))
        queued.await_state("resumed", *"ab")
        released = {name: datetime.fromisoformat(queued.figures(name, "memory")["released_at"]) for name in "ab"}
        first, second = sorted(released, key=released.get)
        assert released[first] < released[second] <= deadline - timedelta(seconds=6)
        assert released[first] <= deadline - timedelta(seconds=12)
        queued.finish(first)
        queued.admitted_at(second)
    finally:
        queued.fleet.servers["up"][-1].send(signal.SIGCONT)
    queued.await_event(second, "HoldLapsed")
    assert queued.receipt("free")["co2_g"] > 0
    assert queued.receipt(first)["co2_g"] > 0


def test_what_cannot_or_need_not_be_held_passes(queued):
    queued.add_queue(cpu=8)
    dispatched = queued_job("dispatched")
    dispatched["metadata"]["labels"][RUN_ID] = "0123456789abcdef"
    queued.kubectl.apply(unreadable := secret("unreadable", any="thing"))
    uid = queued.kubectl.get("Secret", "unreadable")["metadata"]["uid"]
    strange = workload("strange", pod_set("main"))
    strange["metadata"]["ownerReferences"] = [{"apiVersion": "v1", "kind": "Secret", "name": "unreadable", "uid": uid}]
    queued.kubectl.apply(queued_job("bad", deadline="soon"), queued_job("seen", mode="observe"), dispatched, strange)
    for name in ("bad", "seen", "dispatched", unreadable["metadata"]["name"]):
        queued.admitted_at(name)
    assert "lowtide.dev/deadline" in queued.await_event("bad", "NotHeld")["message"]
    assert "forbidden" in queued.check("unreadable")["message"]
    assert "saved_g" in queued.on_owner("seen", "would-have-saved")
    assert queued.record("bad")
    assert queued.record("unreadable")
    queued.await_passes()
    assert len(queued.recorded()) == 2
    assert queued.gauge("oldest_pending_check_seconds") == 0


def test_a_workload_cancelled_in_lowtide_stays_deactivated_and_a_deleted_one_ends(queued):
    queued.add_queue(cpu=8)
    queued.kubectl.apply(
        queued_job("cancelled", deadline=None), workload("deleted", pod_set("a", deadline="10m", runtime="4s"))
    )
    queued.run_pod_a_while("cancelled")
    job_id = queued.await_phase(queued.record("cancelled")["job_id"], "Running")["job_id"]
    queued.hub("DELETE", f"appwrappers/{job_id}")
    queued.await_state("cancelled", "cancelled")
    assert queued.receipt("cancelled")["co2_g"] > 0
    until(lambda: queued.is_suspended("cancelled"))

    record = queued.record("deleted")
    queued.kubectl.delete("Workload", "deleted")
    assert not queued.await_phase(record["job_id"], "Cancelled")["receipt"]


def test_held_workloads_cost_no_steady_writes_and_no_steady_reading_of_records(queued):
    queued.add_queue(cpu=64)
    names = [f"held-{number}" for number in range(30)]
    queued.kubectl.apply(*(workload(name, pod_set("main", deadline="15m", runtime="10s")) for name in names))

    def are_all_planned():
        checks = [each.get("status", {}).get("admissionChecks", [{}])[0] for each in queued.workloads().values()]
        return all(each.get("message", "").startswith("Planned") for each in checks)

    def cost_of_passes(passes):
        before = queued.site.count("writes"), queued.site.count("adoption_calls")
        queued.await_passes(passes)
        return queued.site.count("writes") - before[0], queued.site.count("adoption_calls") - before[1]

    until(are_all_planned, 60)
    until(lambda: cost_of_passes(4)[0] == 0)
    writes, calls = cost_of_passes(8)
    assert writes == 0
    assert calls < len(names)
    assert queued.gauge("held_workloads") == len(names)


def test_a_cancelled_workload_does_not_block_its_cronjob(queued):
    queued.add_queue(cpu=1)
    manifest, namespace = cron_job(), queued.kubectl.namespace
    manifest["spec"] |= {"schedule": "@every 2s", "concurrencyPolicy": "Forbid"}
    manifest["spec"]["jobTemplate"]["metadata"] = {"labels": {KUEUE_QUEUE: "main"}}
    queued.kubectl.apply(manifest)
    name = until(lambda: queued.plane.jobs(namespace), 60, "the schedule")[0].metadata.name
    schedule = manifest["metadata"]["name"]
    until(lambda: queued.kubectl.status("CronJob", schedule).get("active"))
    queued.kubectl.patch("CronJob", schedule, {"spec": {"schedule": "@every 10m"}})
    queued.run_pod_a_while(name)
    job_id, pod = queued.await_phase(queued.record(name)["job_id"], "Running")["job_id"], queued.pod(name)
    queued.hub("DELETE", f"appwrappers/{job_id}")
    until(lambda: queued.is_suspended(name))
    queued.plane.core.delete_namespaced_pod(pod.metadata.name, namespace, grace_period_seconds=0)

    until(lambda: not queued.kubectl.status("CronJob", schedule).get("active"), what="the CronJob to be free")
    assert queued.receipt(name)["co2_g"] > 0
    assert queued.record(name)["status"]["phase"] == "Cancelled"
    assert not queued.plane.pods(namespace, f"job-name={name}")
    until(lambda: queued.since(name, "Finished"))


def test_with_no_operator_one_command_frees_the_queue_and_a_later_operator_gives_the_receipt(queued):
    queued.add_queue(cpu=4)
    queued.kubectl.apply(*map(queued_job, names := ("held", "theirs", "cancelled")))
    for name in names:
        queued.planned_start(name)
    queued.hub("DELETE", f"appwrappers/{queued.mark('cancelled', 'job-id')}")
    queued.await_state("cancelled", "cancelled")
    queued.fleet.stop("operator", signal.SIGKILL)
    try:
        queued.kubectl.apply(workload(queued.workload("theirs")["metadata"]["name"]) | {"spec": {"active": False}})
        queued.kubectl.apply(queued_job("pending"))
        until(lambda: queued.since("pending", "QuotaReserved"))

        said = queued.release_jobs("--dry-run")
        assert [name for name in (*names, "pending") if f"/job-{name}-" in said] == ["held", "pending"]
        assert f"ClusterQueue {queued.kubectl.namespace}: It would be freed of the check {CHECK}." in said
        assert (queued.is_active("held"), queued.check("pending")["state"]) == (False, "Pending")

        queued.release_jobs()
        queued.kubectl.apply(queued_job("later"))
        for name in ("held", "pending", "later"):
            queued.admitted_at(name)
        assert not any(map(queued.is_active, ("theirs", "cancelled")))
    finally:
        queued.revive("operator")
    queued.finish("held")
    assert queued.receipt("held")["co2_g"] > 0


@pytest.mark.parametrize("hook", ["delete", "upgrade"])
def test_removing_the_operator_stops_no_queue_and_deletes_only_the_charts_check(queued, hook):
    plane, site, made = queued.plane, Kubectl(queued.kubectl.http), f"made-{hook}"

    def run(verb, *arguments):
        helm(verb, *RELEASE, *arguments, kubeconfig=plane.kubeconfig)

    run("upgrade", CHART, *BARE, "--install", "--create-namespace", "--skip-crds")
    assert "labels" not in site.get("AdmissionCheck", CHECK)["metadata"]
    run("upgrade", CHART, "--reuse-values", f"--set=operator.admissionCheck={made}")
    run("upgrade", CHART, "--reuse-values")
    queued.await_active(made)
    queued.add_queue(cpu=4, checks=(made,))
    mixed, other = cluster_queue("mixed", 1, (CHECK, made)), {"name": "other", "onFlavors": ["any"]}
    mixed["spec"]["admissionChecksStrategy"]["admissionChecks"].insert(1, other)
    site.apply(kueues("AdmissionCheck", "other", controllerName="example.com/other"), mixed)
    queued.kubectl.apply(queued_job("held"))
    queued.planned_start("held")

    how = ("uninstall",) if hook == "delete" else ("upgrade", CHART, "--reuse-values", "--set=operator.enabled=false")
    with ThreadPoolExecutor(1) as thread:
        removal = thread.submit(run, *how)
        pod = run_hook(queued, f"tide-pre-{hook}")
        queued.kubectl.apply(queued_job("in-between"))
        for name in ("held", "in-between"):  # though the operator still runs
            queued.admitted_at(name)
        plane.finish_pod(pod)
        plane.finish_pod(run_hook(queued, f"tide-post-{hook}"))
        removal.result()

    until(lambda: not site.get("AdmissionCheck", made), what="Kueue to let go of the check")
    assert site.get("AdmissionCheck", CHECK)
    assert site.get("ClusterQueue", "mixed")["spec"]["admissionChecksStrategy"] == {"admissionChecks": [other]}
    queued.kubectl.apply(queued_job("later"))
    queued.admitted_at("later")
    if hook == "upgrade":
        run("upgrade", CHART, "--reuse-values")  # no hook now, since another release may run the operator
