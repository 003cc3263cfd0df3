"""Users' own Jobs on a real control plane. Each test plays the kubelet, and Kueue."""

import json
from contextlib import aclosing
from datetime import UTC, datetime, timedelta

import pytest
from kubernetes.client import CustomObjectsApi, RbacAuthorizationV1Api

from lowtide.kube.api import Api
from lowtide.kube.kinds import SECRET
from lowtide.kube.kubeconfig import Kubeconfig
from lowtide.messages.runs import CheckFit, Fit, ManifestObjects, Needed
from lowtide.pods import Placement
from lowtide.resources import Resources
from lowtide_dispatcher.kube.runs.status import SETTLE
from lowtide_dispatcher.kube.runs.user_manifest import user_job
from rigs.waiting import eventually
from tests.dispatcher.test_kubernetes import IMPATIENT, account_token, shipped_roles
from tests.dispatcher.users_jobs import admit, finalizers_dropped_afterwards, fresh_pods, job_of, preempt

pytestmark = pytest.mark.slow

CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1024Mi"}}}


@pytest.fixture
def bring(hub, plane, kube_namespace):
    plane.add_node("node", cpu=2, mem_gb=64)

    def order(job, *companions, **workload):
        return hub.order(
            name=job["metadata"]["name"], brought=ManifestObjects(job=job, companions=companions), **workload
        )

    with finalizers_dropped_afterwards(plane):
        yield order


@pytest.fixture
def next_pod(plane, kube_namespace):
    async def placed():
        return (await eventually(lambda: fresh_pods(plane, kube_namespace)))[0]

    return placed


def companion(kind, name, **content):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **content}


async def noted(plane, namespace, field):
    """Wait until the Job's history has it. The hub may hear first, if the write met another."""

    def history():
        return json.loads(plane.jobs(namespace)[0].metadata.annotations.get("lowtide/history", "{}"))

    await eventually(lambda: history().get(field))


def last_report(hub, run):
    return next(report for report in reversed(hub.reports) if report.run == run)


async def test_a_job_keeps_its_labels_and_its_own_retries(hub, dispatcher, plane, kube_namespace, bring, next_pod):
    policy = {"rules": [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}]}
    run = bring(job_of(podFailurePolicy=policy, ttlSecondsAfterFinished=0))
    async with dispatcher():
        first = plane.start_pod(await next_pod())
        await hub.reaches(run, "running")
        await noted(plane, kube_namespace, "started_at")
        plane.finish_pod(first, exit_code=1)
        second = await next_pod()
        assert run not in hub.ends
        plane.start_pod(second)
        assert f"[{second.metadata.name}/main] " in await hub.logs(run)
    plane.finish_pod(second, exit_code=42)
    await eventually(lambda: plane.jobs(kube_namespace)[0].metadata.deletion_timestamp)
    async with dispatcher():
        end = await hub.end_of(run)
    assert (end.outcome, end.exit_code) == ("failed", 42)
    assert "PodFailurePolicy" in end.message
    assert end.started_at == first.status.container_statuses[0].state.running.started_at
    assert first.metadata.labels.items() >= {"app": "mine", "app.kubernetes.io/managed-by": "Helm"}.items()


async def test_a_failure_names_the_container_and_its_code(hub, dispatcher, plane, bring, next_pod):
    run = bring(job_of(backoffLimit=0))
    async with dispatcher():
        pod = plane.finish_pod(await next_pod(), exit_code=3)
        end = await hub.end_of(run)
    assert (end.outcome, end.exit_code) == ("failed", 3)
    assert end.message.endswith(f"(BackoffLimitExceeded); {pod.metadata.name}/main: exited with code 3")


async def test_pods_may_take_turns_for_room(hub, dispatcher, plane, kube_namespace, bring):
    run = bring(job_of(completions=3, parallelism=3))
    roomless = bring(job_of("large", pod={"nodeSelector": {"disk": "ssd"}}))
    async with dispatcher():
        pods = await eventually(lambda: len(pods := fresh_pods(plane, kube_namespace)) == 2 and pods)
        for pod in pods:
            plane.start_pod(pod)
        await hub.reaches(run, "running")
    async with dispatcher(stuck_minutes=IMPATIENT):
        assert (await hub.end_of(roomless)).outcome == "no-room"
    async with dispatcher():  # the scheduler may take its time over the third Pod
        for pod in pods:
            plane.finish_pod(pod)
        plane.finish_pod(*await eventually(lambda: fresh_pods(plane, kube_namespace)))
        assert (await hub.end_of(run)).outcome == "succeeded"


async def test_what_cannot_be_made_as_written_fails_clearly(hub, dispatcher, plane, kube_namespace, bring):
    plane.batch.create_namespaced_job(kube_namespace, job_of("taken", suspend=True))
    plane.core.create_namespaced_config_map(kube_namespace, companion("ConfigMap", "theirs", data={"a": "1", "b": "2"}))
    other, spare = companion("ConfigMap", "theirs", data={"a": "1"}), companion("ConfigMap", "spare")
    runs = {
        "someone else's Job already has the name taken": bring(job_of("taken")),
        'unknown field "spec.backofLimit"': bring(job_of("typo", queue="q", backofLimit=1), spare),
        "ConfigMap theirs with other content": bring(job_of("plain"), other),
        "theirs with other content": bring(job_of("queued", queue="q"), spare, other),
    }
    async with dispatcher():
        for reason, run in runs.items():
            end = await hub.end_of(run)
            assert (end.outcome, reason in end.message) == ("failed", True), end.message
    assert not plane.pods(kube_namespace)
    assert "spare" not in {each.metadata.name for each in plane.core.list_namespaced_config_map(kube_namespace).items}


async def test_companions_are_shared_and_a_half_made_job_is_completed(
    hub, dispatcher, add_context, plane, kube_namespace, bring, next_pod
):
    add_context("least", token=account_token(plane, kube_namespace))
    hub.add_cluster("c1", context="least")
    roles, rbac = shipped_roles(kube_namespace), RbacAuthorizationV1Api(plane.api)
    rbac.create_namespaced_role(kube_namespace, roles["Role"])
    rbac.create_namespaced_role_binding(kube_namespace, roles["RoleBinding"])
    companions = (
        theirs := companion("Secret", "theirs", stringData={"key": "value"}),
        companion("Service", "peers", spec={"clusterIP": "None", "ports": [{"port": 80}]}),
        companion("PersistentVolumeClaim", "data", spec=CLAIM),
    )
    plane.core.create_namespaced_secret(kube_namespace, theirs)
    run = bring(job_of(), *companions)
    workload = hub.orders[run].workload
    plane.batch.create_namespaced_job(kube_namespace, user_job("c1", run, workload, workload.brought))
    async with dispatcher():
        await next_pod()
        await hub.reaches(bring(job_of("second", queue="q"), *companions), "created")
    owners = plane.core.read_namespaced_service("peers", kube_namespace).metadata.owner_references
    assert [owner.name for owner in owners] == ["train", "second"]
    assert not plane.core.read_namespaced_persistent_volume_claim("data", kube_namespace).metadata.owner_references
    secret = plane.core.read_namespaced_secret("theirs", kube_namespace).metadata
    assert (secret.owner_references, secret.labels) == (None, None)
    assert plane.batch.read_namespaced_job("second", kube_namespace).spec.suspend


async def test_a_name_is_waited_for_until_its_earlier_run_is_removed(hub, dispatcher, bring):
    first = bring(job_of(queue="q"))
    async with dispatcher():
        await hub.reaches(first, "created")
        second = bring(job_of(queue="q"))
        await eventually(lambda: "of an earlier run" in hub.orders[second].message)
        hub.cancel(first)
        await hub.reaches(second, "created")
    assert hub.ends[first].outcome == "stopped"


async def test_a_preempted_job_is_paused_even_across_a_restart(hub, dispatcher, plane, kube_namespace, bring, next_pod):
    run = bring(job_of(queue="team"))
    async with dispatcher(stuck_minutes=0.001):
        await eventually(lambda: hub.orders[run].message == "waiting in Kueue's queue team")
        await hub.asked_again()
    async with dispatcher():
        admit(plane, kube_namespace)
        pod = plane.start_pod(await next_pod())
        await hub.reaches(run, "running")
        await noted(plane, kube_namespace, "started_at")
    preempt(plane, kube_namespace)
    await eventually(lambda: plane.pods(kube_namespace)[0].metadata.deletion_timestamp)
    plane.core.delete_namespaced_pod(pod.metadata.name, kube_namespace, grace_period_seconds=0)
    await eventually(lambda: not plane.pods(kube_namespace))
    async with dispatcher():
        await eventually(lambda: "back in Kueue's queue team" in hub.orders[run].message)
        paused = last_report(hub, run)
        await noted(plane, kube_namespace, "paused_at")
    admit(plane, kube_namespace)
    plane.start_pod(await next_pod())
    async with dispatcher():
        await eventually(lambda: not hub.orders[run].message)
        resumed = last_report(hub, run)
        hub.cancel(run)
        await eventually(lambda: plane.jobs(kube_namespace)[0].metadata.deletion_timestamp)
        assert plane.jobs(kube_namespace)[0].spec.suspend is False
        await eventually(lambda: plane.pods(kube_namespace)[0].metadata.deletion_timestamp)
        plane.finish_pod(*plane.pods(kube_namespace), exit_code=143)
        assert (await hub.end_of(run)).outcome == "stopped"
        await eventually(lambda: not plane.jobs(kube_namespace))
    assert resumed.started_at == paused.started_at < paused.paused_at < resumed.resumed_at
    assert resumed.paused_at is None


@pytest.mark.parametrize("says_when", [True, False])
async def test_a_stopped_job_runs_until_its_last_pod_has_exited(
    hub, dispatcher, plane, kube_namespace, bring, next_pod, says_when
):
    run = bring(job_of(parallelism=2, completions=2, pod={"terminationGracePeriodSeconds": 300}))

    def remove(pod):
        plane.core.delete_namespaced_pod(pod.metadata.name, kube_namespace, grace_period_seconds=0)

    async with dispatcher():
        quick, slow = [plane.start_pod(await next_pod()) for _ in range(2)]
        await hub.reaches(run, "running")
        hub.cancel(run)
        await eventually(lambda: all(pod.metadata.deletion_timestamp for pod in plane.pods(kube_namespace)))
        remove(quick)
        late = (datetime.now(UTC) + SETTLE + timedelta(seconds=1)).replace(microsecond=0)
        await eventually(lambda: datetime.now(UTC) > late)
        assert last_report(hub, run).progress == "running"
        if says_when:
            plane.finish_pod(slow, exit_code=143)
        remove(slow)
        end = await hub.end_of(run)
    assert (end.outcome, end.paused_at) == ("stopped", None)
    assert late <= end.ended_at <= datetime.now(UTC)
    assert [(start, until >= late) for start, until in end.ran] == [(end.started_at, True)]
    assert {each.name: each.end >= late for each in end.pods} == {quick.metadata.name: False, slow.metadata.name: True}


async def test_a_deleted_job_is_lost_and_one_that_overruns_is_stopped(
    hub, dispatcher, plane, kube_namespace, bring, next_pod
):
    quick = {"terminationGracePeriodSeconds": 1}
    deleted = bring(job_of(pod=quick, ttlSecondsAfterFinished=60))
    async with dispatcher():
        plane.start_pod(await next_pod())
        await hub.reaches(deleted, "running")
        plane.batch.delete_namespaced_job("train", kube_namespace, propagation_policy="Background")
        slow = bring(job_of("slow", pod=quick), max_runtime_seconds=0.5)
        plane.start_pod(await next_pod())
        assert [(await hub.end_of(run)).outcome for run in (deleted, slow)] == ["lost", "timed-out"]
        assert not any(report.paused_at for report in hub.reports)
        await eventually(lambda: [job.metadata.name for job in plane.jobs(kube_namespace)] == ["slow"])


async def test_a_pod_is_given_the_time_to_add_a_node(hub, dispatcher, plane, kube_namespace):
    runs = [hub.order(startup_seconds=600), hub.order(brought=ManifestObjects(job=job_of()), startup_seconds=600)]
    hasty = hub.order()
    async with dispatcher():
        await eventually(lambda: all("no Node has room" in hub.orders[run].message for run in (*runs, hasty)))
    async with dispatcher(stuck_minutes=IMPATIENT):
        await hub.end_of(hasty)
        await hub.asked_again()
        await hub.survey_once(lambda survey: not survey.problems)
    assert hub.ends.keys() == {hasty}


async def test_a_fit_says_what_is_missing_or_cannot_be_seen(hub, dispatcher, add_context, plane, kube_namespace):
    plane.add_node("node", cpu=2, mem_gb=8, labels={"disk": "hdd"})
    plane.core.create_namespaced_secret(kube_namespace, companion("Secret", "token"))
    add_context("least", token=account_token(plane, kube_namespace))
    roles, rbac = shipped_roles(kube_namespace), RbacAuthorizationV1Api(plane.api)
    rbac.create_namespaced_role(kube_namespace, roles["Role"] | {"rules": roles["Role"]["rules"][:2]})
    rbac.create_namespaced_role_binding(kube_namespace, roles["RoleBinding"])

    async def fit(secret="token", namespace=None, context="c1", address=None, **selector):
        question = CheckFit(
            access=hub.clusters["c1"].model_copy(update={"context": context}),
            namespace=namespace,
            placement=Placement(size=Resources(cpu=1), selector=selector),
            needs=[Needed(kind="Secret", name=secret), Needed(kind="PriorityClass", name="system-node-critical")],
        )
        return await hub.bus.call(question, seconds=15, address=address)

    async with dispatcher():
        await hub.asked_again(1)
        assert await fit() == await fit(address=hub.asks[-1].dispatcher) == Fit(has_nodes=True, gpu_types=())
        assert (await fit("other")).lacks == f"it has no Secret other in the namespace {kube_namespace}"
        assert (await fit(namespace="absent")).lacks == "it has no namespace absent"
        assert (await fit(disk="ssd")).no_node == "none has the label disk=ssd"
        assert "may not look for the Secret token" in (await fit(context="least")).unverified
        assert "may create Jobs" in (await fit(context="least", namespace="default")).lacks


async def test_looking_for_a_secret_does_not_fetch_it(plane, kube_namespace):
    plane.core.create_namespaced_secret(kube_namespace, companion("Secret", "token", stringData={"key": "value"}))
    async with aclosing(Api(Kubeconfig({"KUBECONFIG": str(plane.kubeconfig)}), "c1")) as api:
        found = await api.get(SECRET, kube_namespace, "token", only_metadata=True)
    assert found.keys() == {"apiVersion", "kind", "metadata"}


async def test_gpus_in_resource_slices_count(hub, dispatcher, plane):
    plane.add_node("node", cpu=2, mem_gb=8)
    slices, where = CustomObjectsApi(plane.api), ("resource.k8s.io", "v1", "resourceslices")
    offers = {"old": ("gpu.nvidia.com", 1), "new": ("gpu.nvidia.com", 2), "net": ("dra.net", 1)}

    async with dispatcher():
        try:
            for name, (driver, generation) in offers.items():
                pool = {"name": "node", "generation": generation, "resourceSliceCount": 1}
                spec = {"driver": driver, "nodeName": "node", "pool": pool, "devices": [{"name": "a"}, {"name": "b"}]}
                slices.create_cluster_custom_object(*where, {"metadata": {"name": name}, "spec": spec})
            await hub.survey_once(lambda survey: survey.capacity == Resources(cpu=2, mem_gb=8, gpu=2))
        finally:
            slices.delete_collection_cluster_custom_object(*where)
