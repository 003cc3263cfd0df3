"""The real `helm uninstall`, on a cluster with no Kueue."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from lowtide.pods import KUEUE_QUEUE
from rigs.helm import CHART, helm, rendered
from tests.operator.batch import cron_job, job
from tests.operator.hooks import BARE, RELEASE, run_hook

pytestmark = pytest.mark.slow


def test_uninstalling_releases_every_hold_though_replicas_still_run(batch, kubectl):
    plane = batch.plane
    plane.add_namespace("removed")
    plane.core.patch_namespace(
        "removed", {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    )
    helm("install", *RELEASE, CHART, *BARE, "--skip-crds", kubeconfig=plane.kubeconfig)
    _, cancelled = batch.hold(job("held"), job("cancelled"))
    batch.hub("DELETE", f"appwrappers/{cancelled}")
    batch.await_state("cancelled", "cancelled")
    theirs, their_schedule = job("theirs", deadline=None, runtime=None), cron_job(deadline=None, runtime=None)
    their_schedule["metadata"]["name"] = "theirs"
    kubectl.apply(job("queued", {KUEUE_QUEUE: "main"}), theirs, cron_job(), their_schedule)

    with ThreadPoolExecutor(1) as thread:
        uninstall = thread.submit(helm, "uninstall", *RELEASE, kubeconfig=plane.kubeconfig)
        pod = run_hook(batch, "tide-pre-delete")
        batch.await_passes()
        assert not batch.is_suspended("held")
        batch.hold(job("in-between"))
        batch.fleet.stop("operator")
        kubectl.apply(job("unseen"))
        plane.finish_pod(pod)
        plane.finish_pod(run_hook(batch, "tide-post-delete"))
        uninstall.result()

    names = ("held", "in-between", "unseen", "cancelled", "queued", "theirs")
    assert [name for name in names if batch.is_suspended(name)] == ["cancelled", "queued", "theirs"]
    templates = [kubectl.get("CronJob", name)["spec"]["jobTemplate"] for name in ("nightly-report", "theirs")]
    assert [each["spec"]["suspend"] for each in templates] == [False, True]
    assert "removed-tide" not in kubectl.http.get("/apis/rbac.authorization.k8s.io/v1/clusterroles").text


def test_a_release_that_may_not_patch_fails_and_names_what_it_left(batch, kubectl, operator_kubeconfig):
    kubectl.apply(cron_job(), job("held"))
    outcome = batch.fleet.run("release-jobs", KUBECONFIG=operator_kubeconfig)
    assert (outcome.code, f"CronJob {kubectl.namespace}/nightly-report could not" in outcome.err) == (1, True)
    assert not batch.is_suspended("held")


def test_the_chart_runs_two_replicas_and_each_hook_has_all_that_it_needs():
    """Argo CD matches a hook's annotation whole, and runs post-delete hooks once all else is gone."""
    objects = rendered()
    [operator] = [
        each for each in objects if (each["kind"], each["metadata"]["name"]) == ("Deployment", "lowtide-operator")
    ]
    assert operator["spec"]["replicas"] == 2
    for hook in ("pre-delete", "post-delete"):
        kinds = [
            each["kind"] for each in objects if each["metadata"].get("annotations", {}).get("helm.sh/hook") == hook
        ]
        assert sorted(kinds) == ["ClusterRole", "ClusterRoleBinding", "Job", "ServiceAccount"]
    assert "-delete" not in str([each["metadata"]["name"] for each in rendered("--set=operator.enabled=false")])


def test_the_check_is_made_only_where_kueue_is_and_helm_leaves_its_deletion_to_the_last_hook():
    def checks(*arguments):
        return [each for each in rendered(*arguments) if each["kind"] == "AdmissionCheck"]

    with_kueue = "--api-versions=kueue.x-k8s.io/v1beta2"
    [check] = checks(with_kueue, "--set=operator.admissionCheck=null")
    assert (check["metadata"]["name"], check["spec"]) == ("carbon", {"controllerName": "lowtide.dev/carbon"})
    assert check["metadata"]["annotations"] == {"helm.sh/resource-policy": "keep"}
    assert not checks()
    assert not checks(with_kueue, "--set=operator.admissionCheck=")
    assert not checks(with_kueue, "--set=operator.enabled=false")
