"""Runs in a namespace where Kueue takes every Job, on a real control plane. Each test plays Kueue and the kubelet."""

from datetime import UTC, datetime, timedelta

import pytest

from lowtide.messages.runs import ManifestObjects
from lowtide_dispatcher.kube.naming import INCOMPLETE, job_name
from lowtide_dispatcher.kube.runs.manifest import job_manifest
from rigs.waiting import eventually
from tests.dispatcher.default_queue import default_queue
from tests.dispatcher.test_placeholders import classes, member, sizes, warned  # noqa: F401
from tests.dispatcher.test_user_jobs import companion, last_report, noted
from tests.dispatcher.users_jobs import admit, finalizers_dropped_afterwards, fresh_pods, job_of, preempt

pytestmark = pytest.mark.slow

WAITING = "waiting in Kueue's queue default"
KINDS = {
    "single-node": {},
    "multi-node": {"mode": "multi-node", "size": 2},
    "multi-container": {"mode": "multi-container", "size": 2},
}


@pytest.fixture(autouse=True)
def kueue(plane, kube_namespace, tmp_path):
    plane.add_node("node", cpu=16, mem_gb=64)
    with default_queue(plane, kube_namespace, tmp_path), finalizers_dropped_afterwards(plane):
        yield


async def says(hub, runs, words):
    await eventually(lambda: all(hub.orders[run].message.startswith(words) for run in runs), what=words)


async def next_second():
    """Kubernetes gives whole seconds."""
    moment = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=1)
    await eventually(lambda: datetime.now(UTC) > moment)


async def started(plane, namespace, count):
    await eventually(lambda: len(fresh_pods(plane, namespace)) == count)
    return [plane.start_pod(pod) for pod in fresh_pods(plane, namespace)]


async def test_every_kind_of_job_outwaits_any_patience_and_can_be_cancelled(hub, dispatcher, plane, kube_namespace):
    runs = [hub.order(**workload) for workload in KINDS.values()]
    runs.append(hub.order(name="train", brought=ManifestObjects(job=job_of())))
    async with dispatcher(stuck_minutes=0.001):
        await says(hub, runs, WAITING)
        await next_second()
        await next_second()
        await hub.asked_again()
        assert {(hub.orders[run].progress, hub.orders[run].message) for run in runs} == {("created", WAITING)}
        assert all(job.spec.suspend for job in plane.jobs(kube_namespace))
        for run in runs:
            hub.cancel(run)
        ends = [await hub.end_of(run) for run in runs]
        await eventually(lambda: not plane.jobs(kube_namespace))
    assert {(end.outcome, end.started_at, end.ran) for end in ends} == {("stopped", None, ())}


@pytest.mark.parametrize(("kind", "exit_code"), [("single-node", 0), ("multi-node", 143), ("multi-container", 143)])
async def test_a_preempted_command_pauses_and_runs_again_across_restarts(
    hub, dispatcher, plane, kube_namespace, kind, exit_code
):
    run, count = hub.order(**KINDS[kind]), 2 if kind == "multi-node" else 1
    async with dispatcher():
        await says(hub, [run], WAITING)
        admit(plane, kube_namespace, job_name(run))
        first = await started(plane, kube_namespace, count)
        await hub.reaches(run, "running")
        await noted(plane, kube_namespace, "started_at")
        await next_second()
        preempt(plane, kube_namespace, job_name(run))
        await eventually(lambda: all(pod.metadata.deletion_timestamp for pod in plane.pods(kube_namespace)))
        for pod in first:
            plane.finish_pod(pod, exit_code)
        await says(hub, [run], "back in Kueue's queue default since")
        paused = last_report(hub, run)
        await noted(plane, kube_namespace, "paused_at")
    async with dispatcher():
        await next_second()
        admit(plane, kube_namespace, job_name(run))
        await says(hub, [run], "resumed after its suspension")
        second = await started(plane, kube_namespace, count)
        await eventually(lambda: not hub.orders[run].message)
        for pod in second:
            plane.finish_pod(pod)
        end = await hub.end_of(run)
    assert (end.outcome, end.paused_at) == ("succeeded", None)
    assert end.started_at == paused.started_at < paused.paused_at < end.resumed_at


async def test_a_job_that_was_admitted_before_a_crash_still_gets_its_service(hub, dispatcher, plane, kube_namespace):
    run = hub.order(**KINDS["multi-node"])
    manifest = job_manifest("c1", run, hub.orders[run].workload, grace_seconds=1, start_seconds=1)
    plane.batch.create_namespaced_job(kube_namespace, manifest)
    admit(plane, kube_namespace, job_name(run))
    await eventually(lambda: len(plane.pods(kube_namespace)) == 2)
    async with dispatcher():
        await hub.reaches(run, "created")
    assert len(plane.core.list_namespaced_service(kube_namespace).items) == 1
    assert INCOMPLETE not in plane.jobs(kube_namespace)[0].metadata.annotations


async def test_no_job_is_queued_before_its_companions_exist(hub, dispatcher, plane, kube_namespace):
    plane.core.create_namespaced_config_map(kube_namespace, companion("ConfigMap", "settings", data={"a": "theirs"}))
    ours = companion("ConfigMap", "settings", data={"a": "ours"})
    run = hub.order(name="train", brought=ManifestObjects(job=job_of(), companions=(ours,)))
    async with dispatcher():
        end = await hub.end_of(run)
    assert (end.outcome, "other content" in end.message) == ("failed", True)
    assert not plane.jobs(kube_namespace)


async def test_placeholders_take_no_quota_in_a_queue(hub, dispatcher, plane, kube_namespace):
    hub.placeholders["c1"] = [member(2)]
    async with dispatcher():
        await warned(hub, "kept at 0, to take no quota in Kueue's queue default")
        assert sizes(plane, kube_namespace) == {"small": 0}
