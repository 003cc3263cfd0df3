"""Runs of several parts, teams' namespaces and migration, on real control planes. Each test plays the kubelet."""

import base64

import pytest
from kubernetes.client import RbacAuthorizationV1Api

from lowtide.messages.runs import SshKeys, Volume
from lowtide.resources import Resources
from lowtide_dispatcher.kube.naming import INDEX
from lowtide_dispatcher.kube.runs.manifest import job_manifest
from rigs.waiting import eventually
from tests.dispatcher.test_kubernetes import IMPATIENT, account_token, shipped_roles

KEYS = SshKeys(private="hush-hush", public="open")


@pytest.fixture
def pods_of(plane, kube_namespace):
    """Adds a Node, and waits for so many of a run's Pods to be placed. They come by rank."""
    plane.add_node("node", cpu=16, mem_gb=64)

    async def wait(run, count=1):
        def placed():
            pods = plane.pods(run.namespace or kube_namespace, f"lowtide/run-id={run.run_id}")
            pods = [pod for pod in pods if pod.spec.node_name]
            return len(pods) == count and sorted(pods, key=lambda pod: pod.metadata.annotations.get(INDEX, ""))

        return await eventually(placed)

    return wait


def everything_in(plane, namespace):
    core = plane.core
    companions = core.list_namespaced_service(namespace).items + core.list_namespaced_secret(namespace).items
    return plane.jobs(namespace) + plane.pods(namespace) + companions


async def being_deleted(plane, pod):
    def metadata():
        return plane.core.read_namespaced_pod(pod.metadata.name, pod.metadata.namespace).metadata

    await eventually(lambda: metadata().deletion_timestamp)
    return metadata()


def variables(container):
    return {each.name: each.value or each.value_from.field_ref.field_path for each in container.env}


async def test_a_half_made_job_is_completed_and_its_pods_know_each_other(
    hub, dispatcher, plane, kube_namespace, pods_of
):
    run = hub.order("train", job_id="9" * 200, size=2, mode="multi-node", ssh_keys=KEYS)
    manifest = job_manifest("c1", run, hub.orders[run].workload, grace_seconds=1, start_seconds=60)
    job = plane.batch.create_namespaced_job(kube_namespace, manifest)
    async with dispatcher():
        pods = await pods_of(run, 2)
        for pod in pods:
            plane.start_pod(pod)
        await hub.reaches(run, "running")
        for pod in pods:
            plane.finish_pod(pod)
        end = await hub.end_of(run)
    assert end.outcome == "succeeded"
    assert {(each.namespace, each.name) for each in end.pods} == {(kube_namespace, x.metadata.name) for x in pods}
    [service] = plane.core.list_namespaced_service(kube_namespace).items
    [secret] = plane.core.list_namespaced_secret(kube_namespace).items
    assert {each.metadata.owner_references[0].uid for each in (service, secret)} == {job.metadata.uid}
    assert (service.spec.cluster_ip, service.spec.publish_not_ready_addresses) == ("None", True)
    assert base64.b64decode(secret.data["id_ed25519"]) == b"hush-hush"
    assert "hush-hush" not in f"{job} {pods}"
    hosts = [f"{pod.spec.hostname}.{service.metadata.name}" for pod in pods]
    for pod in pods:
        told = variables(pod.spec.containers[0])
        assert (told["LOWTIDE_PEERS"].split(","), told["LOWTIDE_MAIN"]) == (hosts, hosts[0])
        assert (told["LOWTIDE_ROLES"], told["LOWTIDE_RANK"]) == ("main,worker", f"metadata.annotations['{INDEX}']")
        assert pod.spec.subdomain == service.metadata.name
        assert service.spec.selector.items() <= pod.metadata.labels.items()


async def test_one_pods_failure_or_loss_ends_all(hub, dispatcher, plane, kube_namespace, pods_of):
    failing, losing = (hub.order(size=2, mode="multi-node") for _ in range(2))
    async with dispatcher():
        (main, failed), (other, lost) = await pods_of(failing, 2), await pods_of(losing, 2)
        for pod in (main, failed, other, lost):
            plane.start_pod(pod)
        await hub.reaches(losing, "running")
        plane.finish_pod(failed, exit_code=7)
        plane.core.delete_namespaced_pod(lost.metadata.name, kube_namespace, grace_period_seconds=0)
        for pod in (main, other):
            await being_deleted(plane, pod)
            plane.finish_pod(pod, exit_code=143)
        failure, loss = await hub.end_of(failing), await hub.end_of(losing)
    assert (failure.outcome, failure.exit_code, failure.message) == ("failed", 7, "rank 1: exited with code 7")
    assert (loss.outcome, loss.message) == ("lost", "rank 1: its Pod was deleted or evicted")


async def test_pods_that_do_not_all_find_room_are_all_removed(hub, dispatcher, plane, kube_namespace, pods_of):
    run = hub.order(size=2, mode="multi-node", demand=Resources(cpu=10, mem_gb=1), ssh_keys=KEYS)
    async with dispatcher():
        plane.start_pod(*await pods_of(run))
        await eventually(lambda: "Insufficient cpu" in hub.orders[run].message)
    async with dispatcher(stuck_minutes=IMPATIENT):
        assert (await hub.end_of(run)).outcome == "no-room"
        await eventually(lambda: not plane.jobs(kube_namespace))
    assert not everything_in(plane, kube_namespace)


async def test_one_containers_failure_ends_its_pod(hub, dispatcher, plane, kube_namespace, pods_of):
    run = hub.order(size=2, mode="multi-container")
    async with dispatcher():
        [pod] = await pods_of(run)
        status = plane.api.sanitize_for_serialization(plane.start_pod(pod).status)
        status["containerStatuses"][1] |= {"ready": False, "state": {"terminated": {"exitCode": 5}}}
        plane.core.patch_namespaced_pod_status(pod.metadata.name, kube_namespace, {"status": status})
        end = await hub.end_of(run)
    assert (end.outcome, end.exit_code, end.message) == ("failed", 5, "rank 1: exited with code 5")
    told = [(each["LOWTIDE_RANK"], each["LOWTIDE_ROLE"]) for each in map(variables, pod.spec.containers)]
    assert told == [("0", "main"), ("1", "worker")]
    assert [each.security_context.allow_privilege_escalation for each in pod.spec.containers] == [False, False]


async def test_a_pod_gets_its_volumes_and_its_account(hub, dispatcher, plane, kube_namespace):
    plane.core.create_namespaced_service_account(kube_namespace, {"metadata": {"name": "trainer"}})
    volumes = [
        Volume(path="/in", claim="data", sub_path="raw"),
        Volume(path="/out", claim="data", read_only=False),
        Volume(path="/scratch", host_path="/mnt/fast"),
    ]
    hub.order(volumes=volumes, service_account="trainer")
    async with dispatcher():
        [pod] = await eventually(lambda: plane.pods(kube_namespace))
    claim, host, token = pod.spec.volumes
    assert (claim.persistent_volume_claim.claim_name, host.host_path.path) == ("data", "/mnt/fast")
    mounts = [(m.name, m.mount_path, m.sub_path, bool(m.read_only)) for m in pod.spec.containers[0].volume_mounts[:3]]
    assert mounts == [
        (claim.name, "/in", "raw", True),
        (claim.name, "/out", None, False),
        (host.name, "/scratch", None, True),
    ]
    assert (pod.spec.service_account_name, bool(token.projected)) == ("trainer", True)


async def test_a_migratable_pod_has_not_ended_while_it_may_be_alive(hub, dispatcher, plane, pods_of):
    moving, finished = hub.order(checkpoint_seconds=2), hub.order(checkpoint_seconds=2)
    async with dispatcher():
        [pod], [done] = await pods_of(moving), await pods_of(finished)
        plane.start_pod(pod)
        await hub.reaches(moving, "running")
        plane.finish_pod(done)
        hub.cancel(finished)
        hub.cancel(moving)
        assert (await being_deleted(plane, pod)).deletion_grace_period_seconds == 2
        await eventually(lambda: "may still be running on node" in hub.orders[moving].message)
        await hub.asked_again()
        assert moving not in hub.ends
        plane.finish_pod(pod, exit_code=0)
        assert [(await hub.end_of(run)).outcome for run in (moving, finished)] == ["stopped", "succeeded"]


async def test_a_teams_run_lives_in_its_namespace_and_is_found_there_again(
    hub, dispatcher, plane, kube_namespace, pods_of
):
    plane.add_namespace(team := f"{kube_namespace}-team")
    run = hub.order(namespace=team, ssh_keys=KEYS)
    async with dispatcher():
        plane.start_pod(*await pods_of(run))
        await hub.reaches(run, "running")
        await hub.survey_once(lambda survey: survey.capacity == Resources(cpu=16, mem_gb=64))
    assert not everything_in(plane, kube_namespace)
    del hub.orders[run]
    hub.ends[run] = "recorded"
    async with dispatcher():
        await eventually(lambda: not everything_in(plane, team))


async def test_a_closed_namespace_holds_up_only_its_own_runs(hub, dispatcher, add_context, plane, kube_namespace):
    add_context("least", token=account_token(plane, kube_namespace))
    hub.add_cluster("least")
    roles = shipped_roles(kube_namespace)
    roles["Role"]["rules"] = roles["Role"]["rules"][:2]
    RbacAuthorizationV1Api(plane.api).create_namespaced_role(kube_namespace, roles["Role"])
    RbacAuthorizationV1Api(plane.api).create_namespaced_role_binding(kube_namespace, roles["RoleBinding"])
    stuck = {
        'namespaces "absent" not found': hub.order(namespace="absent"),
        "cannot look into the namespace 'default'": hub.order(cluster="least", namespace="default"),
        "its Service cannot be created": hub.order(cluster="least", size=2, mode="multi-node"),
    }
    hidden, plain = hub.order(cluster="least", namespace="default"), hub.order(cluster="least")
    hub.amend(hidden, progress="running")
    async with dispatcher():
        await hub.reaches(plain, "created")
    async with dispatcher(stuck_minutes=IMPATIENT):
        for reason, run in stuck.items():
            end = await hub.end_of(run)
            assert (end.outcome, reason in end.message) == ("stuck", True), end.message
        await eventually(lambda: "cannot look into the namespace" in hub.orders[hidden].message)
    assert hub.orders[hidden].progress == "running"
