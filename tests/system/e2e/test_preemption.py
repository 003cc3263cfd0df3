"""Real processes and real Pods, preempted by a real `lowtide up`."""

import signal

import pytest

from rigs.fleet import open_fleet
from rigs.hub import PATIENCE_SECONDS, fresh_id, seconds
from rigs.waiting import until
from tests.hub.makers import STATED
from tests.hub.manifests.makers import container, k8s_job
from tests.system.e2e import real_input as real

# It counts, and on SIGTERM saves its count as soon as the test lets it. All jobs write to one diary.
COUNTER = """
cd "$1"; me=$LOWTIDE_JOB_ID; count=$(cat $me.checkpoint 2>/dev/null || echo 0)
note() { echo "$me $1 $count" >>diary; }
trap 'note asked; while [ -e slow ]; do sleep 0.05; done; echo $count >$me.checkpoint; note saved; exit 0' TERM
note began
while [ -e $me.hold ]; do count=$((count + 1)); sleep 0.05; done
note finished
"""
URGENT = {"priority": 5, "runtime_minutes": 1, "deadline_minutes": 10}


def test_an_urgent_job_takes_a_preemptible_one_s_room_through_a_crash_and_that_one_resumes():
    with open_fleet(LOWTIDE_STOP_GRACE_SECONDS=1) as fleet:
        hub = fleet.define_up().start().hub
        hub.add_cluster("only", cpu=8, carbon_intensity=100, **STATED)
        command = ["sh", "-c", COUNTER, "sh", str(fleet.folder)]
        diary, slow = fleet.write("diary", ""), fleet.write("slow", "")

        def entries():
            return [line.split() for line in diary.read_text().splitlines()]

        allowing = {"preemptible": True, "migratable": True, "checkpoint_seconds": 120}
        for job_id, fields in {"fixed": {}, "victim": allowing}.items():
            fleet.write(f"{job_id}.hold", "")
            hub.submit(job_id=job_id, command=command, cpu=4, runtime_minutes=600, **fields)
            hub.running(job_id)
        until(lambda: len(entries()) == 2)

        hub.submit(job_id="urgent", command=command, cpu=4, **URGENT)
        until(lambda: len(entries()) == 3, PATIENCE_SECONDS)
        fleet.stop("up", signal.SIGKILL)
        fleet.start()
        slow.unlink()
        until(lambda: len(entries()) == 7, PATIENCE_SECONDS)
        explained = " ".join(fleet.run("explain", "victim").out.split())
        fleet.release("fixed", "victim")
        records = {job_id: hub.ended(job_id) for job_id in ("fixed", "victim", "urgent")}

        assert [f"{who} {what}" for who, what, _ in entries()[2:7]] == [
            "victim asked",
            "victim saved",
            "urgent began",
            "urgent finished",
            "victim began",
        ]
        assert entries()[3][2] == entries()[6][2]
        assert {(each["status"]["phase"], each["status"]["late"]) for each in records.values()} == {
            ("Completed", False)
        }
        assert [len(each["receipt"]["runs"]) for each in records.values()] == [1, 2, 1]
        assert "Preempted on only for the job 'urgent'" in explained


def test_the_scheduler_binds_the_urgent_pod_to_the_one_node_that_was_cleared_for_it(control_planes):
    plane = control_planes["c1"]
    plane.add_namespace(namespace := fresh_id("nodes"))

    def bound(job_id):
        return until(lambda: [x for x in plane.pods(namespace, f"job-id={job_id}") if x.spec.node_name])[0]

    with plane.tidied_afterwards(), open_fleet(KUBECONFIG=plane.kubeconfig) as fleet:
        for name in "abc":
            plane.add_node(name, cpu=4, mem_gb=16)
        hub = fleet.define_up().start().hub
        real.add_kubernetes(hub, "nodes", "DEMO-WIND", plane.context, namespace, cpu=12)
        cheap, dear = {"preemptible": True}, {"preemptible": True, "priority": 1}
        jobs = {"a1": cheap, "a2": {}, "b1": cheap, "b2": {}, "c1": dear, "c2": dear}
        for job_id, fields in jobs.items():
            on = {"kubernetes.io/hostname": job_id[0]}
            hub.submit(
                job_id=job_id, command=["true"], cpu=2, mem_gb=1, runtime_minutes=600, node_selector=on, **fields
            )
        for job_id in jobs:
            plane.start_pod(bound(job_id))
        for job_id in jobs:
            hub.running(job_id)

        hub.submit(job_id="urgent", command=["true"], cpu=4, mem_gb=1, **URGENT)

        def leaving():
            pods = [each for each in plane.pods(namespace) if each.metadata.deletion_timestamp]
            return len(pods) == 2 and pods

        victims = until(leaving, PATIENCE_SECONDS)
        assert sorted(each.metadata.labels["job-id"] for each in victims) == ["c1", "c2"]
        for each in victims:
            plane.core.delete_namespaced_pod(each.metadata.name, namespace, grace_period_seconds=0)
        assert bound("urgent").spec.node_name == "c"


@pytest.mark.pods
def test_pods_of_a_command_and_of_a_manifest_get_their_grace_and_run_again_after_the_urgent_one(real_node):
    real_node.add_namespace(namespace := fresh_id("preempt"))
    script = "trap 'sleep 3; echo saved; exit 0' TERM; echo working; while true; do sleep 1; done"
    size = {"requests": {"cpu": "400m", "memory": "50Mi"}}
    manifest = k8s_job(
        {"name": "brought", "annotations": {"lowtide.dev/preemptible": "true", "lowtide.dev/runtime": "10h"}},
        containers=[container(command=["sh", "-c", script], resources=size, imagePullPolicy="IfNotPresent")],
        terminationGracePeriodSeconds=20,
    )
    with (
        real_node.tidied_afterwards(),
        open_fleet(KUBECONFIG=real_node.kubeconfig, LOWTIDE_STOP_GRACE_SECONDS=1) as fleet,
    ):
        hub = fleet.define_up().start().hub
        real.add_kubernetes(hub, "node", "DEMO-WIND", real_node.context, namespace, cpu=1)
        hub.send("POST", "appwrappers", {"manifest": manifest, "home_cluster": "node"})
        fields = {"cpu": 0.4, "mem_gb": 0.05, "runtime_minutes": 600, "checkpoint_seconds": 20}
        hub.submit(job_id="ours", command=["sh", "-c", script], preemptible=True, **fields)
        victims = ("brought", "ours")
        until(lambda: all("working" in hub.logs(job_id) for job_id in victims), PATIENCE_SECONDS)

        hub.submit(job_id="urgent", cpu=0.8, mem_gb=0.05, command=["echo", "in time"], **URGENT)

        urgent = hub.ended("urgent")["status"]
        assert (urgent["phase"], urgent["late"], hub.logs("urgent")) == ("Completed", False, "in time\n")
        for job_id in victims:
            first, second = hub.running(job_id)["status"]["attempts"]
            assert (first["outcome"], first["preemption"]["ground"]) == ("stopped", "priority")
            assert seconds(first["preemption"]["at"]) + 2 < seconds(urgent["start_time"])
            assert seconds(first["ended_at"]) <= seconds(urgent["start_time"]) <= seconds(second["started_at"])
        for job_id in victims:
            hub.cancel(job_id)
        assert [len(hub.ended(job_id)["receipt"]["runs"]) for job_id in victims] == [2, 2]
