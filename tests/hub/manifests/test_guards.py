import pytest

from lowtide.api.catalog import Folder, ScalingGroup
from lowtide_hub.catalog.model import Catalog
from tests.hub.makers import cluster, fleet_of
from tests.hub.manifests.makers import (
    CLAIMING,
    admit,
    asking,
    claim_template,
    companion,
    container,
    faults_of,
    k8s_job,
    team,
)

FLEET = fleet_of(cluster("gb", gpu=8))


def secured(**context):
    return k8s_job(initContainers=[container(securityContext=context)])


@pytest.mark.parametrize(
    "manifest",
    [
        secured(privileged=True),
        secured(capabilities={"add": ["SYS_ADMIN"]}),
        secured(seccompProfile={"type": "Unconfined"}),
        k8s_job(hostNetwork=True),
        k8s_job(nodeName="one"),
        k8s_job(runtimeClassName="other"),
        k8s_job(tolerations=[{"operator": "Exists"}]),
        k8s_job(containers=[container(livenessProbe={"httpGet": {"host": "elsewhere.example", "port": 80}})]),
        k8s_job({"finalizers": ["example.com/keep"]}),
        k8s_job({"namespace": "blue"}),
        k8s_job({"labels": {"kueue.x-k8s.io/priority-class": "high"}}),
        k8s_job(priorityClassName="high"),
        k8s_job(serviceAccount="root"),
        k8s_job(automountServiceAccountToken=True),
        k8s_job(volumes=[{"name": "v", "projected": {"sources": [{"serviceAccountToken": {"path": "t"}}]}}]),
        k8s_job(volumes=[{"name": "v", "hostPath": {"path": "/etc"}}]),
        k8s_job(volumes=[{"name": "v", "nfs": {"server": "nfs.example"}}]),
        k8s_job(volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "any"}}]),
        [k8s_job(), companion("PersistentVolumeClaim")],
        [k8s_job(), companion("Service", spec={"type": "NodePort"})],
        [k8s_job(), companion("Secret", type="kubernetes.io/service-account-token")],
        [k8s_job(**CLAIMING), claim_template(exactly={"deviceClassName": "gpu", "allocationMode": "All"})],
    ],
)
def test_a_team_is_refused_what_only_the_admin_may_do(manifest):
    assert faults_of(manifest) == ()
    assert {fault.rule for fault in faults_of(manifest, team())} == {"privileges"}


def test_a_teams_pod_gets_no_escalation_and_a_token_only_for_the_account_that_it_runs_as():
    red = team(service_accounts=["own"])
    found = admit(k8s_job(serviceAccountName="default", serviceAccount="own"), red).spec.manifest
    assert found.job["spec"]["template"]["spec"]["containers"][0]["securityContext"] == {
        "allowPrivilegeEscalation": False
    }
    assert not found.may_use_token
    assert admit(k8s_job(serviceAccountName="own"), red).spec.manifest.may_use_token


def test_a_team_reads_secrets_only_in_a_namespace_of_its_own():
    job = k8s_job(containers=[container(envFrom=[{"secretRef": {"name": "s"}}])])
    assert admit(job, team()).spec.namespace == "red"
    assert "share" in faults_of(job, team(namespace=None))[0].message


def test_every_image_must_be_one_that_the_group_allows():
    catalog = Catalog(FLEET, groups={"default": ScalingGroup(name="default", images=["busybox"])})
    assert faults_of(k8s_job(), team(), catalog) == ()
    assert "image other" in faults_of(k8s_job(initContainers=[container(image="other")]), team(), catalog)[0].message


def test_a_quota_counts_every_pod_and_needs_claims_that_can_be_counted():
    wide = k8s_job(spec={"parallelism": 3}, containers=[asking(2)])
    assert [fault.rule for fault in faults_of(wide, team(quota={"cpu": 5}))] == ["quota"]
    assert "cannot be counted" in faults_of(k8s_job(**CLAIMING), team(quota={"gpu": 1}))[0].message


@pytest.mark.parametrize(
    ("mount", "pod", "is_allowed"),
    [
        ({"readOnly": True, "subPath": "red"}, {}, True),
        ({"subPath": "red"}, {}, False),
        ({"readOnly": True}, {}, False),
        ({"readOnly": True, "subPath": "red"}, {"securityContext": {"fsGroup": 7}}, False),
    ],
)
def test_a_claim_is_mounted_only_as_its_folder_allows(mount, pod, is_allowed):
    catalog = Catalog(FLEET, folders={"data": Folder(name="data", mode="ro", sub_path="red")})
    volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]
    job = k8s_job(volumes=volumes, containers=[container(volumeMounts=[{"name": "v", **mount}])], **pod)
    assert (faults_of(job, team(), catalog) == ()) == is_allowed
