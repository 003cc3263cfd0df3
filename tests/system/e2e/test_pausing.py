"""Real Pods, paused by a real `lowtide up` between the clean spells of the demo's wind."""

import pytest

from rigs.fleet import open_fleet
from rigs.hub import fresh_id, seconds
from rigs.waiting import until
from tests.hub.manifests.makers import container, k8s_job
from tests.system.e2e import real_input as real

SCRIPT = "trap 'sleep 1; echo saved; exit 0' TERM; echo working; while true; do sleep 1 & wait; done"
TERMS = {"runtime_minutes": 1.1, "deadline_minutes": 5.05, "pausable": True}
DAY_SECONDS = 150
"""The demo's, and a little more."""


@pytest.mark.pods
@pytest.mark.timeout(600)
def test_a_command_is_stopped_and_a_manifest_s_own_job_is_suspended_until_the_wind_is_back(real_node):
    real_node.add_namespace(namespace := fresh_id("pause"))
    size = {"requests": {"cpu": "100m", "memory": "50Mi"}}
    manifest = k8s_job(
        {"name": "brought"},
        containers=[container(command=["sh", "-c", SCRIPT], resources=size, imagePullPolicy="IfNotPresent")],
        terminationGracePeriodSeconds=4,
    )
    with real_node.tidied_afterwards(), open_fleet(KUBECONFIG=real_node.kubeconfig, LOWTIDE_SLOT_SECONDS=1) as fleet:
        hub = fleet.define_up().start().hub
        real.add_kubernetes(hub, "node", "DEMO-WIND", real_node.context, namespace, cpu=1)
        hub.send("POST", "appwrappers", {"manifest": manifest, "home_cluster": "node", **TERMS})
        hub.submit(job_id="ours", command=["sh", "-c", SCRIPT], cpu=0.1, mem_gb=0.05, checkpoint_seconds=4, **TERMS)

        def own_job():
            return next((each for each in real_node.jobs(namespace) if each.metadata.name == "brought"), None)

        def has_run_again(job_id):
            ran = [each for attempt in hub.job(job_id)["status"]["attempts"] for each in attempt["ran"]]
            return len(ran) > 1

        held = until(lambda: (found := own_job()) and found.spec.suspend and found, DAY_SECONDS, "a suspension")
        status = hub.job("brought")["status"]
        assert (status["phase"], "paused until" in status["message"]) == ("Pending", True)
        until(lambda: has_run_again("brought") and has_run_again("ours"), DAY_SECONDS, "both to run again")
        assert own_job().metadata.uid == held.metadata.uid

        for job_id, attempts in {"brought": 1, "ours": 2}.items():
            hub.cancel(job_id)
            record = hub.ended(job_id)
            print(job_id, record["status"]["attempts"], record["receipt"]["runs"])
            pause, (first, second, *_) = record["status"]["attempts"][0]["sat_out"][0], record["receipt"]["runs"]
            assert min(2, len(record["status"]["attempts"])) == attempts
            assert seconds(pause["start"]) <= seconds(first["end"]) + 1 < seconds(pause["end"])
            assert seconds(pause["end"]) <= seconds(second["start"]) + 1
