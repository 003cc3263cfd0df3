"""Real control planes, where each test plays the kubelet."""

import socket
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from kubernetes.client import RbacAuthorizationV1Api

from lowtide.clock import utc_now
from lowtide.messages.runs import SshKeys
from lowtide.resources import Resources
from lowtide_dispatcher.settings import DispatcherSettings
from rigs.ports import LOOPBACK
from rigs.relay import Relay
from rigs.waiting import eventually

WORKER = Path(__file__).parents[2] / "deploy" / "worker-cluster.yaml"
IMPATIENT = 0.02


@pytest.fixture
def pod_of(plane, kube_namespace):
    """Adds a Node, and waits for a run's Pod to be placed."""
    plane.add_node("node", cpu=16, mem_gb=64, gpu=2, taints=[])

    async def placed(run):
        selector = f"lowtide/run-id={run.run_id}"
        [pod] = await eventually(lambda: [p for p in plane.pods(kube_namespace, selector) if p.spec.node_name])
        return pod

    return placed


def shipped_roles(namespace):
    """By kind, for the account of `account_token`."""
    text = WORKER.read_text().replace("lowtide-jobs", namespace).replace("lowtide-access", namespace)
    text = text.replace("Account, name: lowtide-dispatcher", "Account, name: lowtide")
    return {each["kind"]: each for each in yaml.safe_load_all(text.replace("lowtide-dispatcher", namespace))}


def account_token(plane, namespace):
    plane.core.create_namespaced_service_account(namespace, {"metadata": {"name": "lowtide"}})
    request = {"spec": {"audiences": []}}
    return plane.core.create_namespaced_service_account_token("lowtide", namespace, request).status.token


async def test_a_run_is_one_labelled_job_followed_to_its_end(hub, dispatcher, plane, kube_namespace, pod_of):
    demand = Resources(cpu=0.5, mem_gb=2, gpu=1)
    run = hub.order("echo", "$(A) $B \u2028", job_id="Train_1", demand=demand, env={"A": "$$"})
    async with dispatcher(), dispatcher():
        pod = await pod_of(run)
        await hub.reaches(run, "created")
        plane.start_pod(pod)
        await hub.reaches(run, "running")
        plane.finish_pod(pod, exit_code=3)
        end = await hub.end_of(run)
        await hub.asked_again(6)
    assert (end.outcome, end.exit_code, end.message) == ("failed", 3, "exited with code 3")
    assert end.started_at < end.ended_at
    [job], [container] = plane.jobs(kube_namespace), pod.spec.containers
    for labels in (job.metadata.labels, pod.metadata.labels):
        assert labels.items() >= {"app": "caspian", "job-id": "Train_1", "carbon-aware": "true"}.items()
    assert (job.spec.backoff_limit, pod.spec.automount_service_account_token) == (0, False)
    assert (container.image, container.image_pull_policy) == ("busybox:latest", "IfNotPresent")
    assert container.command == ["echo", "$$(A) $B \u2028"]
    wanted = {"cpu": "500m", "memory": "2Gi", "nvidia.com/gpu": "1"}
    assert container.resources.requests == container.resources.limits == wanted
    ours = {"LOWTIDE_JOB_ID": "Train_1", "LOWTIDE_CLUSTER": "c1", "LOWTIDE_ATTEMPT": "1"}
    assert {each.name: each.value for each in container.env} == {"A": "$$$", **ours}


async def test_a_burst_of_runs_asks_the_hub_no_more_often_than_a_quiet_spell(hub, dispatcher, plane, kube_namespace):
    runs = [hub.order() for _ in range(30)]
    async with dispatcher():
        began = time.monotonic()
        for run in runs:
            await hub.reaches(run, "created")
        ticks = (time.monotonic() - began) / DispatcherSettings(slot_seconds=1).tick_seconds
    assert len(hub.asks) <= ticks + 4
    assert len(plane.jobs(kube_namespace)) == len(runs)


async def test_a_pod_that_ended_unwatched_with_no_details_still_has_times(hub, dispatcher, plane, pod_of):
    run = hub.order(job_id="_" + "Long.id-" * 31 + "end.")
    async with dispatcher():
        pod = await pod_of(run)
    plane.core.patch_namespaced_pod_status(
        pod.metadata.name, pod.metadata.namespace, {"status": {"phase": "Succeeded"}}
    )
    async with dispatcher():
        end = await hub.end_of(run)
    assert (end.outcome, end.exit_code) == ("succeeded", 0)
    assert pod.metadata.creation_timestamp <= end.started_at < end.ended_at < datetime.now(UTC) + timedelta(seconds=1)


async def test_a_cancelled_job_stays_until_its_end_is_recorded(hub, dispatcher, plane, kube_namespace, pod_of):
    waiting, started = hub.order(), hub.order()
    async with dispatcher():
        await pod_of(waiting)
        plane.start_pod(await pod_of(started))
        await hub.reaches(started, "running")
        hub.deaf = True
        hub.cancel(waiting)
        hub.cancel(started)
        await eventually(lambda: {r.run for r in hub.reports if r.progress == "ended"} == {waiting, started})
    assert len(plane.jobs(kube_namespace)) == 2
    hub.deaf = False
    async with dispatcher():
        ends = [await hub.end_of(run) for run in (waiting, started)]
        await eventually(lambda: not plane.jobs(kube_namespace) and not plane.pods(kube_namespace))
    assert [(end.outcome, bool(end.started_at)) for end in ends] == [("stopped", False), ("stopped", True)]


async def test_a_stuck_pod_shows_why_and_is_given_up(hub, dispatcher, plane, kube_namespace, pod_of):
    image, room = hub.order(image="typo:1"), hub.order(demand=Resources(cpu=64, mem_gb=1))
    async with dispatcher():
        plane.stall_pod(await pod_of(image), "ImagePullBackOff", "cannot pull typo:1")
        await eventually(lambda: "cannot pull typo:1" in hub.orders[image].message)
        await eventually(lambda: "Insufficient cpu" in hub.orders[room].message)
    async with dispatcher(stuck_minutes=IMPATIENT):
        image, room = await hub.end_of(image), await hub.end_of(room)
        await eventually(lambda: not plane.jobs(kube_namespace))
    assert (image.outcome, image.started_at, room.outcome) == ("stuck", None, "no-room")
    assert "ImagePullBackOff" in image.message


@pytest.mark.parametrize("limited", ["pods", "count/jobs.batch"])
async def test_a_full_quota_shows_and_ends_as_no_room(hub, dispatcher, plane, kube_namespace, limited):
    quota = {"metadata": {"name": "none"}, "spec": {"hard": {limited: "0"}}}
    plane.core.create_namespaced_resource_quota(kube_namespace, quota)
    await eventually(lambda: plane.core.read_namespaced_resource_quota("none", kube_namespace).status.used)
    run = hub.order()
    async with dispatcher():
        await eventually(lambda: "exceeded quota" in hub.orders[run].message)
    async with dispatcher(stuck_minutes=IMPATIENT):
        assert (await hub.end_of(run)).outcome == "no-room"


async def test_a_job_that_the_server_refuses_fails_with_its_reason(hub, dispatcher):
    run = hub.order("true", env={"A=B": "c"})
    async with dispatcher():
        end = await hub.end_of(run)
    assert (end.outcome, end.started_at) == ("failed", None)
    assert 'Invalid value: "A=B"' in end.message


async def test_a_deleted_job_is_lost_and_not_made_again(hub, dispatcher, plane, kube_namespace):
    run, hub.deaf = hub.order(), True
    async with dispatcher():
        await eventually(lambda: any(report.progress == "created" for report in hub.reports))
        [job] = plane.jobs(kube_namespace)
        plane.batch.delete_namespaced_job(job.metadata.name, kube_namespace, propagation_policy="Background")
        await eventually(lambda: hub.reports[-1].outcome == "lost")
        assert hub.orders[run].progress == "ordered"
        await hub.asked_again()
    assert not plane.jobs(kube_namespace)


@pytest.mark.slow
async def test_a_run_on_a_silent_node_is_not_said_to_have_run_until_its_cancellation(hub, dispatcher, plane, pod_of):
    run = hub.order("sleep", "60")
    async with dispatcher():
        pod = plane.start_pod(await pod_of(run))
        await hub.reaches(run, "running")
        await eventually(lambda: any((end - start).total_seconds() > 3 for start, end in hub.reports[-1].ran))

        silent_at = utc_now()
        ready = {"type": "Ready", "status": "False", "lastTransitionTime": silent_at}
        status = {"conditions": [ready, {"type": "ContainersReady", "status": "True"}]}
        plane.core.patch_namespaced_pod_status(pod.metadata.name, pod.metadata.namespace, {"status": status})
        await eventually(lambda: (utc_now() - silent_at).total_seconds() > 3)
        hub.cancel(run)
        [(_, end)] = (await hub.end_of(run)).ran
    assert abs((end - silent_at).total_seconds()) < 2


async def test_a_job_that_vanished_unseen_is_given_no_end(hub, dispatcher, plane, pod_of):
    run = hub.order("sleep", "60")
    async with dispatcher():
        pod = plane.start_pod(await pod_of(run))
        await hub.reaches(run, "running")
    [job] = plane.jobs(namespace := pod.metadata.namespace)
    plane.batch.delete_namespaced_job(job.metadata.name, namespace, propagation_policy="Background")
    plane.core.delete_namespaced_pod(pod.metadata.name, namespace, grace_period_seconds=0)
    await eventually(lambda: not plane.pods(namespace))
    async with dispatcher():
        end = await hub.end_of(run)
    assert (end.outcome, end.ended_at, end.ran) == ("lost", None, ())


async def test_the_maximum_runtime_holds_with_the_hub_down(hub, dispatcher, plane, pod_of):
    run = hub.order("sleep", "60", max_runtime_seconds=0.5)
    async with dispatcher():
        pod = await pod_of(run)
        hub.down = True
        plane.start_pod(pod)
        await eventually(lambda: all(p.metadata.deletion_timestamp for p in plane.pods(pod.metadata.namespace)))
        hub.down = False
        assert (await hub.end_of(run)).outcome == "timed-out"
    assert pod.spec.active_deadline_seconds == 3601


async def test_a_silent_cluster_delays_no_other_and_loses_no_run(hub, dispatcher, add_context):
    with socket.create_server((LOOPBACK, 0)) as silent:
        add_context("silent", server=f"https://{LOOPBACK}:{silent.getsockname()[1]}")
        hub.clusters.clear()
        hub.add_cluster("silent")
        hub.add_cluster("c2")
        stranded, run = hub.order(cluster="silent"), hub.order(cluster="c2")
        hub.amend(stranded, progress="running")
        async with dispatcher():
            await hub.reaches(run, "created")
            [problem] = (await eventually(lambda: hub.surveys.get("silent"))).problems
            await hub.asked_again()
    assert "check that it is up" in problem
    assert {report.run for report in hub.reports} == {run}


@pytest.mark.slow
async def test_a_distant_cluster_is_not_taken_for_unreachable(hub, dispatcher, add_context, plane):
    with Relay(urlsplit(plane.api.configuration.host).port, lag_seconds=0.3) as relay:
        add_context("distant", server=f"https://{LOOPBACK}:{relay.port}")
        hub.add_cluster("c1", context="distant")
        async with dispatcher():
            first = await eventually(lambda: hub.surveys.get("c1"))
            await eventually(lambda: "unchecked" not in str(hub.surveys["c1"].warnings))
    assert first.problems == hub.surveys["c1"].problems == ()
    assert "the permissions of context 'distant' are unchecked" in first.warnings


async def test_capacity_is_usable_nodes_less_other_peoples_pods(hub, dispatcher, plane, kube_namespace, pod_of):
    plane.add_node("reserved", cpu=100, mem_gb=100, taints=[{"key": "team", "effect": "NoSchedule"}])
    plane.add_node("cordoned", cpu=100, mem_gb=100)
    plane.core.patch_node("cordoned", {"spec": {"unschedulable": True}})
    plane.add_node("gpus", cpu=4, mem_gb=8, gpu=4, taints=[{"key": "nvidia.com/gpu", "effect": "NoSchedule"}])
    container = {"name": "theirs", "image": "theirs", "resources": {"limits": {"cpu": "2500m", "memory": "512Mi"}}}
    theirs = {"metadata": {"name": "theirs"}, "spec": {"nodeName": "node", "containers": [container]}}
    async with dispatcher():
        await pod_of(hub.order())
        pod = plane.core.create_namespaced_pod(kube_namespace, theirs)
        await eventually(lambda: "c1" in hub.surveys)
        await eventually(lambda: hub.surveys["c1"].capacity == Resources(cpu=17.5, mem_gb=71.5, gpu=6))
        plane.finish_pod(pod)
        await eventually(lambda: hub.surveys["c1"].capacity == Resources(cpu=20, mem_gb=72, gpu=6))
    assert hub.surveys["c1"].node_shapes == (Resources(cpu=4, mem_gb=8, gpu=4), Resources(cpu=16, mem_gb=64, gpu=2))


async def test_a_survey_names_what_is_wrong_and_sees_it_mended(hub, dispatcher, add_context):
    hub.add_cluster("new")
    hub.add_cluster("elsewhere", context="c1", namespace="absent")
    async with dispatcher():
        [problem] = (await hub.survey("new")).problems
        assert "no context 'new' (its contexts are c1, c2)" in problem
        await hub.survey("elsewhere")
        await eventually(lambda: "kubectl --context c1 create namespace absent" in str(hub.surveys.get("elsewhere")))

        add_context("expired", token="no-longer-valid")
        hub.add_cluster("expired")
        await hub.survey_once(lambda survey: "does not accept the credentials" in str(survey.problems), "expired")

        add_context("new")
        await eventually(lambda: "new" in hub.surveys and not hub.surveys["new"].problems)
    assert "new" in hub.asks[-1].contexts
    assert hub.surveys["new"].capacity is None


async def test_the_shipped_roles_are_enough_and_a_survey_says_which_are_missing(
    hub, dispatcher, add_context, plane, kube_namespace, pod_of
):
    add_context("least", token=account_token(plane, kube_namespace))
    hub.add_cluster("c1", context="least")
    roles = shipped_roles(kube_namespace)
    rbac = RbacAuthorizationV1Api(plane.api)

    async with dispatcher():
        survey = await hub.survey_once(lambda survey: len(survey.problems) == 2)
        jobs, pods = survey.problems
        for kind in ("services", "secrets"):
            assert any(f"may not create, delete {kind}" in warning for warning in survey.warnings)
        assert any("update, delete deployments.apps" in warning for warning in survey.warnings)
        assert f"may not create, get, list, watch, patch, delete jobs.batch in namespace '{kube_namespace}'" in jobs
        assert "may not list, watch, delete pods" in pods

        rbac.create_namespaced_role(kube_namespace, roles["Role"])
        rbac.create_namespaced_role_binding(kube_namespace, roles["RoleBinding"])
        survey = await hub.survey_once(lambda survey: not survey.problems and len(survey.warnings) == 10)
        assert survey.capacity is None
        assert ["ClusterRole" in warning for warning in survey.warnings] == [True] * 10

    roles["ClusterRole"]["rules"].append(
        {"apiGroups": ["scheduling.k8s.io"], "resources": ["priorityclasses"], "verbs": ["create"]}
    )
    rbac.create_cluster_role(roles["ClusterRole"])
    rbac.create_cluster_role_binding(roles["ClusterRoleBinding"])
    async with dispatcher():
        await hub.survey_once(lambda survey: survey.capacity and not survey.warnings)
        run = hub.order(mode="multi-node", ssh_keys=SshKeys(private="private", public="public"))
        await pod_of(run)
        hub.cancel(run)
        assert (await hub.end_of(run)).outcome == "stopped"
        await eventually(lambda: not plane.jobs(kube_namespace))
