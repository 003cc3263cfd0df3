"""A real operator as the external dispatcher of a manager with two workers."""

import signal
from datetime import timedelta

import pytest

from rigs.kueue.objects import GROUP, NAMESPACE
from rigs.waiting import until
from tests.operator.batch import CLEAN, now
from tests.operator.kueue.queues import CHECK, kueues, queued_job
from tests.operator.manifests import secret
from tests.operator.site import Kubectl

pytestmark = pytest.mark.slow

WORKERS = {"coal": {"carbon_intensity": 300}, "wind": {"geolocation": "GB"}}
"""The second is the cleaner only once its grid has turned clean."""


@pytest.fixture(scope="module")
def kueue_site(with_kueue):
    """A worker has one of the operator's slots to admit a Workload, and on a busy machine needs a long one."""
    with with_kueue(*WORKERS, LOWTIDE_SLOT_SECONDS=15, LOWTIDE_RESYNC_SECONDS=0.5) as site:
        manager = Kubectl(site.clients["site"])
        for name, carbon in WORKERS.items():
            kubeconfig = site.plane.kubeconfig.with_name(f"{name}.kubeconfig").read_text()
            Kubectl(manager.http, NAMESPACE).apply(secret(name, kubeconfig=kubeconfig))
            source = {"kubeConfig": {"locationType": "Secret", "location": name}}
            manager.apply(kueues("MultiKueueCluster", name, clusterSource=source))
            site.hub("POST", "clusters", {"name": name, "resources": {"cpu_total": 64, "mem_total_gb": 64}} | carbon)
        config = {"apiGroup": GROUP, "kind": "MultiKueueConfig", "name": "both"}
        manager.apply(
            kueues("MultiKueueConfig", "both", clusters=list(WORKERS)),
            kueues("AdmissionCheck", "multikueue", controllerName=f"{GROUP}/multikueue", parameters=config),
        )
        yield site


def add_queues(queued, checks=(CHECK, "multikueue"), **cpus):
    queued.add_queue(8, checks)
    for name in WORKERS:
        queued.add_queue(cpus.get(name, 8), checks=(), on=name)


def submit(queued, name, **marks):
    queued.kubectl.apply(queued_job(name, spec={"managedBy": f"{GROUP}/multikueue"}, **marks))


def worker_of(queued, name):
    return until(lambda: queued.workload(name)["status"].get("clusterName"), 60, f"a worker for {name}")


def nominations(queued, name):
    """The workers that each Event names, in order."""
    events = sorted(queued.events(name), key=lambda each: each["firstTimestamp"])
    found = [each["message"] for each in events if each["reason"] == "Nominated"]
    return [[worker for worker in WORKERS if worker in each] for each in found]


def finish_on(queued, worker, name):
    plane = queued.planes[worker]
    [pod] = until(lambda: plane.pods(queued.kubectl.namespace, f"job-name={name}"), what=f"a Pod on {worker}")
    plane.finish_pod(plane.start_pod(pod))
    return queued.receipt(name)


def test_the_cleanest_worker_alone_is_nominated_at_the_planned_time(queued):
    add_queues(queued)
    submit(queued, "patient")
    until(lambda: queued.figures("patient", "plan").get("workers") == ["wind"])
    assert not queued.workload("patient")["status"].get("nominatedClusterNames")
    queued.plan_for_clean_at(clean_at := now() + timedelta(seconds=12))
    assert worker_of(queued, "patient") == "wind"
    assert queued.admitted_at("patient") >= clean_at
    receipt = finish_on(queued, "wind", "patient")
    assert receipt["co2_g"] == pytest.approx(receipt["energy_kwh"] * CLEAN, rel=0.01)
    assert receipt["saved_g"] > 0
    assert nominations(queued, "patient") == [["wind"]]


def test_the_next_best_is_nominated_if_the_cleanest_does_not_admit_it(queued):
    add_queues(queued, wind=0)
    queued.plan_for_clean_at(now() + timedelta(seconds=8))
    submit(queued, "patient")
    assert worker_of(queued, "patient") == "coal"
    receipt = finish_on(queued, "coal", "patient")
    assert receipt["co2_g"] == pytest.approx(receipt["energy_kwh"] * 300, rel=0.01)
    assert nominations(queued, "patient") == [["wind"], ["coal"]]
    assert [each["site"]["cluster"] for each in queued.record("patient")["status"]["attempts"]] == ["coal"]


@pytest.mark.parametrize("checks", [(CHECK, "multikueue"), ("multikueue",)], ids=["with our check", "without it"])
def test_all_are_nominated_at_once_with_no_deadline_and_in_observe_mode(queued, checks):
    add_queues(queued, checks)
    submit(queued, "free", deadline=None)
    submit(queued, "seen", mode="observe")
    worker = worker_of(queued, "free")
    assert finish_on(queued, worker, "free")["co2_g"] > 0
    assert queued.record("free")["status"]["cluster"] == worker
    worker_of(queued, "seen")
    assert nominations(queued, "free") == nominations(queued, "seen") == [list(WORKERS)]


def test_all_are_nominated_at_once_with_the_hub_down(queued):
    add_queues(queued)
    queued.fleet.stop("up", signal.SIGKILL)
    submit(queued, "patient")
    worker = worker_of(queued, "patient")
    assert until(lambda: nominations(queued, "patient")) == [list(WORKERS)]
    queued.revive("up")
    assert finish_on(queued, worker, "patient")["co2_g"] > 0


def test_with_no_operator_one_command_offers_what_waits_to_all_workers(queued):
    add_queues(queued)
    submit(queued, "held")
    queued.planned_start("held")
    queued.fleet.stop("operator", signal.SIGKILL)
    try:
        submit(queued, "new")
        until(lambda: queued.since("new", "QuotaReserved"))
        assert "dispatcherName" in queued.release_jobs()
        for name in ("held", "new"):
            worker_of(queued, name)
            assert nominations(queued, name) == [list(WORKERS)]
    finally:
        queued.revive("operator")
