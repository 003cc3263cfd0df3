"""Ensembles on real processes: with a deadline, on a control plane, and through a crash."""

import signal
import time
from datetime import UTC, datetime

import pytest

from rigs.fleet import open_fleet
from rigs.hub import PATIENCE_SECONDS, fresh_id, seconds
from rigs.waiting import until

pytestmark = pytest.mark.slow

NOTE_AND_HOLD_AFTER_SIX = """
echo "$LOWTIDE_GROUP-$LOWTIDE_TASK_INDEX" >>"$1"
while [ -e "$2" ] && [ $(wc -l <"$1") -gt 6 ]; do sleep 0.1; done
"""


def submit(hub, member, jobs, algorithm="workload-demand", options=None, **fields):
    body = {
        "name": fresh_id("ensemble"),
        "check_seconds": 0.25,
        "algorithm": {"name": algorithm, "options": {"terminateChecks": 2} | (options or {})},
        "members": [{"name": "pool", "cluster": "here", "node": {"cpu": 1, "mem_gb": 1}} | member],
        "jobs": jobs,
    }
    return hub.send("POST", "ensembles", body | fields).json()["name"]


def stamp(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


@pytest.mark.parametrize("shared_fleet", ["apart"], indirect=True)
def test_a_deadline_keeps_it_narrow_while_the_grid_is_dirty_and_wide_once_it_is_clean(fleet):
    hub, clean_at = fleet.hub, int(time.time()) + 15
    rows = (f"{stamp(second)},{50 if second >= clean_at else 800}" for second in range(clean_at - 120, clean_at + 240))
    fleet.write("carbon.csv", "\n".join(["datetime,EBB", *rows]))
    forecast = f"{fleet.url('decision-engine')}/forecast/EBB"
    until(lambda: fleet.http.get(forecast, headers=hub.http.headers).is_success, what="the new carbon file")
    hub.add_cluster("here", geolocation="EBB")
    jobs = [{"name": "nap", "count": 36, "command": ["sleep", "2"], "runtime_minutes": 2 / 60}]

    name = submit(hub, {"min_size": 1, "max_size": 8}, jobs, options={"scaleChecks": 1}, deadline=stamp(clean_at + 60))

    until(lambda: hub.ensemble(name)["status"]["members"][0]["pace"] == "narrow")
    status = hub.ensemble_ended(name)
    widenings = [entry for entry in status["history"] if entry["action"] == "scale-up" and entry["size"] > 1]
    assert seconds(widenings[0]["at"]) >= clean_at - 1
    assert max(entry["size"] for entry in widenings) == 8
    assert any("among the cleanest" in entry["reason"] for entry in widenings)
    assert (status["phase"], status["counts"]["succeeded"], status["late"]) == ("Completed", 36, False)
    assert seconds(status["completion_time"]) < clean_at + 60


@pytest.mark.parametrize("shared_fleet", ["apart"], indirect=True)
def test_a_hub_killed_midway_loses_and_repeats_no_task_and_keeps_its_algorithms_memory(fleet):
    hub, ran, hold = fleet.hub, fleet.write("ran", ""), fleet.write("hold", "")
    hub.add_cluster("here", carbon_intensity=100)

    def drawn_from_a_seed(*command):
        jobs = [{"name": group, "count": 6, "command": command} for group in "abc"]
        return submit(hub, {"size": 3}, jobs, "random-selection", {"seed": 11, "jobsPerRound": 3})

    def order_of(name):
        """Each draw follows from the seed and from how many the algorithm remembers having launched."""
        tasks = hub.send("GET", "appwrappers", ensemble=name).json()["appwrappers"]
        assert {len(task["status"]["attempts"]) for task in tasks} == {1}
        return [task["spec"]["env"]["LOWTIDE_GROUP"] for task in tasks]

    name = drawn_from_a_seed("sh", "-c", NOTE_AND_HOLD_AFTER_SIX, "sh", str(ran), str(hold))
    watcher = fleet.spawn("ensemble", "status", name, "--watch")
    until(lambda: len(ran.read_text().split()) > 6)
    until(lambda: "succeeded" in watcher.out)
    assert hub.ensemble(name)["status"]["counts"]["waiting"] >= 9

    assert fleet.stop("hub", signal.SIGKILL).code == -signal.SIGKILL
    hold.unlink()
    until(lambda: "Trying again" in watcher.err)
    fleet.start()
    undisturbed = drawn_from_a_seed("true")

    assert watcher.wait().code == 0
    assert hub.ensemble(name)["status"]["counts"]["succeeded"] == 18
    indices = {group: sorted(int(line[2:]) for line in ran.read_text().split() if line[0] == group) for group in "abc"}
    assert indices == {group: list(range(6)) for group in "abc"}
    hub.ensemble_ended(undisturbed)
    assert order_of(name) == order_of(undisturbed)


def test_a_member_scales_up_and_down_on_a_control_plane_and_leaves_nothing(control_planes, kube_namespace):
    plane, selector = control_planes["c1"], {"example.com/pool": "sweep"}
    plane.add_node("pooled", cpu=16, mem_gb=64, labels=selector)
    with open_fleet(KUBECONFIG=control_planes.kubeconfig, LOWTIDE_KEEP_ENDED_MINUTES=0) as fleet:
        hub = fleet.define_up().start().hub
        where = {"executor": "kubernetes", "kubeconfig_context": "c1", "namespace": kube_namespace}
        hub.add_cluster("here", carbon_intensity=100, **where)

        def pods_of(kind):
            pods = [pod for pod in plane.pods(kube_namespace) if pod.metadata.owner_references[0].kind == kind]
            live = [pod for pod in pods if pod.status.phase == "Pending" and not pod.metadata.deletion_timestamp]
            return [pod for pod in live if pod.spec.node_name]

        def reaches(*, size, tasks):
            def is_so():
                found = len(pods_of("Job")), len(pods_of("ReplicaSet"))
                return (*found, hub.send("GET", "clusters/here").json()["cpu_available"]) == wanted

            wanted = tasks, size - tasks, 16 - size
            until(is_so, PATIENCE_SECONDS, f"tasks, placeholders and free CPUs to be {wanted}")
            assert all(pod.spec.node_selector == selector for pod in pods_of("Job") + pods_of("ReplicaSet"))

        def finish_tasks():
            for pod in pods_of("Job"):
                plane.finish_pod(plane.start_pod(pod))

        member = {"min_size": 2, "max_size": 4, "node_selector": selector}
        options = {"scaleChecks": 1, "disableTermination": "yes"}
        name = submit(hub, member, [{"name": "train", "command": ["train"]}], options=options)
        reaches(size=2, tasks=1)

        hub.send("POST", f"ensembles/{name}/jobs", {"jobs": [{"name": "train", "count": 3}]})
        reaches(size=4, tasks=4)
        assert len(plane.jobs(kube_namespace)) == 4

        finish_tasks()
        reaches(size=2, tasks=0)

        hub.send("DELETE", f"ensembles/{name}")
        status = hub.ensemble_ended(name)
        reaches(size=0, tasks=0)
        assert status["counts"]["succeeded"] == 4
        assert {"scale-up", "scale-down"} <= {entry["action"] for entry in status["history"]}
        until(lambda: not plane.apps.list_namespaced_deployment(kube_namespace).items)
        until(lambda: not plane.jobs(kube_namespace) + plane.pods(kube_namespace), PATIENCE_SECONDS)
