"""Against Kueue itself where LOWTIDE_TEST_KUEUE names it, and else against the stand-in."""

import json
import os
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pytest

from rigs.control_plane import client_for
from rigs.hub import seconds
from rigs.kubectl import give_kubectl
from rigs.kubelet import playing_pods
from rigs.kubernetes import running_control_planes
from rigs.kueue.objects import NAMESPACE, install_crds
from rigs.kueue.real import running_kueue
from rigs.kueue.stand_in import standing_in
from rigs.processes import scratch_folder
from rigs.reader import open_reader
from rigs.waiting import until
from tests.operator.batch import now
from tests.operator.kueue.queues import Queued, cluster_queue, kueues, queued_job
from tests.operator.site import Kubectl, Site

PAGES = ("README.md", "docs/start/kueue.md")


def turn_clean_at(fleet, moment):
    rows = (
        f"{(moment + timedelta(seconds=at)).isoformat()},{500 if at < 0 else 50}\n" for at in range(-1200, 3600, 10)
    )
    fleet.write("carbon.csv", "datetime,GB\n" + "".join(rows))


def would_wait(hub):
    quote = hub.send("POST", "quote", {"cpu": 1, "mem_gb": 1, "runtime_minutes": 30, "deadline_minutes": 480}).json()
    return seconds(quote["start"]) > now().timestamp() + 60


@pytest.fixture
def kueue():
    data, binary = os.environ.get("LOWTIDE_TEST_DATA"), os.environ.get("LOWTIDE_TEST_KUEUE")
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_folder("kueue"))
        plane = stack.enter_context(running_control_planes(folder, "site"))["site"]
        http = stack.enter_context(client_for(plane.kubeconfig))
        plane.add_node("big", cpu=64, mem_gb=256)
        plane.add_namespace(NAMESPACE)
        install_crds(http, Path(data, "crds/kueue.yaml") if data else None)
        stack.enter_context(running_kueue(Path(binary), http, plane.kubeconfig) if binary else standing_in(http))
        stack.enter_context(playing_pods(plane, "default"))
        yield plane, Kubectl(http, "default")


@pytest.mark.slow
def test_a_job_of_kueues_waits_for_a_clean_grid_and_gets_a_receipt(kueue):
    plane, kubectl = kueue
    with open_reader("README.md", LOWTIDE_CARBON="carbon.csv", LOWTIDE_SLOT_SECONDS=2) as reader:
        give_kubectl(reader.fleet, "default", {"prod-london": plane})
        queued = Queued(Site(reader.fleet, plane.kubeconfig), plane, kubectl)
        turn_clean_at(reader.fleet, now() + timedelta(minutes=10))
        reader.serve("I run Kueue")
        operator = reader.start("I run Kueue 2")
        reader.fleet.servers["operator"] = [operator]
        until(reader.fleet.hub.cluster_names, 60, "the cluster")

        trial = reader.start("I run Kueue 3")
        until(lambda: "report" in queued.workloads() or not trial.is_running(), 60, "the trial's Workload")
        until(lambda: Kubectl(kubectl.http).reasons("AdmissionCheck", "carbon").get("Active"), 90, "the operator")
        assert queued.planned_start("report") > now()
        assert not queued.is_active("report")
        turn_clean_at(reader.fleet, now() + timedelta(seconds=2))
        described = trial.wait()
        assert (described.code, "lowtide.dev/receipt" in described.out) == (0, True), described
        # A slow admission moves the baseline into the clean time too, so the saving may be 0.
        assert json.loads(queued.on_owner("report", "receipt"))["saved_g"] > -1e-9

        reader.turn_to("docs/start/kueue.md")
        Kubectl(kubectl.http).apply(kueues("ResourceFlavor", "any"), cluster_queue("main", 4, checks=()))
        kubectl.apply(kueues("LocalQueue", "overnight", clusterQueue="main"))
        turn_clean_at(reader.fleet, now() + timedelta(minutes=10))
        reader.run("Use your own queues")
        until(lambda: would_wait(reader.fleet.hub), what="the new carbon")
        kubectl.apply(queued_job("nightly", "overnight", deadline=None, runtime=None))
        assert queued.planned_start("nightly") > now()
        job = reader.fleet.hub.job(queued.mark("nightly", "job-id"))
        assert job["spec"]["runtime_minutes"] == 30

        operator.stop()
        assert "main" in reader.run("If the operator is down").out
        assert queued.admitted_at("nightly")
