"""What Pods really need, with the real API server and scheduler, and made-up Nodes."""

import pytest
from kubernetes.client import NodeV1Api

from rigs.fleet import open_fleet
from rigs.hub import fresh_id
from rigs.waiting import until
from tests.hub.manifests.makers import container, k8s_job
from tests.system.e2e.conftest import NO_CARBON_YET

pytestmark = pytest.mark.slow

PRODUCT = "nvidia.com/gpu.product"
CLUSTER = {"name": "c1", "carbon_intensity": 400, "watt_cpu": 30, "pue": 1}
TOTALS = {"cpu_total": 200, "mem_total_gb": 800, "gpu_total": 64}


@pytest.fixture(scope="module")
def shared_hub(control_planes):
    with open_fleet(KUBECONFIG=control_planes.kubeconfig, LOWTIDE_CARBON="carbon.csv") as fleet:
        fleet.write("carbon.csv", NO_CARBON_YET)
        yield fleet.define_up().start().hub


@pytest.fixture
def plane(control_planes):
    return control_planes["c1"]


@pytest.fixture
def start(shared_hub, plane, kube_namespace):
    """Adds the cluster, once a test has made its Nodes."""

    def add():
        shared_hub.send("POST", "clusters", CLUSTER | {"namespace": kube_namespace, "resources": TOTALS})
        until(lambda: quote(shared_hub, {"containers": [container()]})["cluster"], 60, "the cluster to be served")
        return shared_hub

    yield add
    shared_hub.send("DELETE", "clusters/c1", force=True)


def asking(limits, **pod):
    return {"containers": [container(resources={"limits": {"cpu": 1, "memory": "1Gi", **limits}})], **pod}


def body_of(pod):
    return {"manifest": k8s_job({"name": fresh_id("job")}, **pod), "runtime_minutes": 60}


def quote(hub, pod):
    return hub.send("POST", "quote", body_of(pod)).json()


def submit(hub, pod, **fields):
    return hub.send("POST", "appwrappers", body_of(pod) | fields).json()["job_id"]


def bound_pod(hub, plane, namespace, job_id):
    run = hub.once(job_id, lambda record: record["status"]["attempts"], "to be released")["status"]["attempts"][0][
        "run"
    ]

    def bound():
        return [each for each in plane.pods(namespace, f"lowtide/run-id={run['run_id']}") if each.spec.node_name]

    return until(bound, 60, f"the Pod of {job_id} to get a Node")[0]


def test_a_cluster_is_ruled_out_for_whatever_its_nodes_lack(start, plane):
    plane.add_node("node", 32, 128, gpu=2, offers={"ephemeral-storage": "100Gi"})
    hub = start()
    assert quote(hub, asking({"nvidia.com/gpu": 1, "ephemeral-storage": "50Gi"}))["cluster"] == "c1"
    for pod, said in [
        (asking({"amd.com/gpu": 1}), "needs 1 amd.com/gpu"),
        (asking({"ephemeral-storage": "500Gi"}), "needs 500 GiB of ephemeral-storage"),
        (asking({"example.com/fpga": 1}), "needs 1 example.com/fpga"),
        (asking({}, runtimeClassName="gvisor"), "no RuntimeClass gvisor"),
    ]:
        answer = quote(hub, pod)
        assert answer["cluster"] is None
        assert said in answer["reason"]


def test_a_pod_is_counted_as_the_api_server_makes_it(start, plane, kube_namespace):
    plane.add_node("plain", 32, 128)
    plane.add_node("sandbox", 32, 128, labels={"sandbox": "yes"}, taints=[{"key": "sandbox", "effect": "NoSchedule"}])
    hub, name = start(), fresh_id("kata")
    limits = [{"type": "Container", "defaultRequest": {"cpu": "8", "memory": "16Gi"}}]
    plane.core.create_namespaced_limit_range(kube_namespace, {"metadata": {"name": "big"}, "spec": {"limits": limits}})
    scheduling = {"nodeSelector": {"sandbox": "yes"}, "tolerations": [{"key": "sandbox", "operator": "Exists"}]}
    runtime = {"handler": "kata", "overhead": {"podFixed": {"cpu": "500m"}}, "scheduling": scheduling}
    NodeV1Api(plane.api).create_runtime_class({"metadata": {"name": name}} | runtime)

    until(lambda: "the LimitRange big" in quote(hub, {})["notes"][0], what="the cluster to say how large the Pod is")
    assert quote(hub, {})["estimated_co2_g"] == pytest.approx(96)

    job_id = submit(hub, {"runtimeClassName": name})
    pod = bound_pod(hub, plane, kube_namespace, job_id)
    assert (pod.spec.node_name, pod.spec.containers[0].resources.requests["cpu"]) == ("sandbox", "8")
    assert hub.job(job_id)["spec"]["total"] == {"cpu": 8.5, "mem_gb": 16, "gpu": 0}


def test_a_job_gets_the_nodes_that_it_selects_and_tolerates(start, plane, kube_namespace):
    plane.add_node("plain", 4, 16)
    plane.add_node("kept", 32, 128, labels={"disk": "ssd"}, taints=[{"key": "kept", "effect": "NoSchedule"}])
    hub, wish = start(), {"cpu": 16, "mem_gb": 1, "node_selector": {"disk": "ssd"}}
    assert "does not tolerate the taint kept" in hub.send("POST", "quote", wish | {"cpu": 1}).json()["reason"]
    job_id = hub.submit(**wish, tolerations=[{"key": "kept", "operator": "Exists"}])
    assert bound_pod(hub, plane, kube_namespace, job_id).spec.node_name == "kept"


def test_each_job_lands_on_the_type_of_gpu_that_it_was_given(start, plane, kube_namespace):
    plane.add_node("a100", 8, 32, gpu=2, labels={PRODUCT: "NVIDIA-A100-SXM4-40GB"})
    plane.add_node("a100-mig-1g.5gb", 32, 128, gpu=7, labels={PRODUCT: "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb"})
    plane.add_node("t4", 32, 128, gpu=2, labels={"cloud.google.com/gke-accelerator": "nvidia-tesla-t4"})
    amd = {"labels": {"amd.com/gpu.product-name": "AMD_Instinct_MI300X_OAM"}, "offers": {"amd.com/gpu": "1"}}
    plane.add_node("mi300x", 8, 32, taints=[{"key": "amd.com/gpu", "effect": "NoSchedule"}], **amd)
    hub = start()
    selecting = asking({"nvidia.com/gpu": 1}, nodeSelector={PRODUCT: "NVIDIA-A100-SXM4-40GB"})
    wanted = {
        submit(hub, selecting): "a100",
        submit(hub, asking({"nvidia.com/gpu": 1}), gpu_type="a100"): "a100",
        hub.submit(gpu=2, gpu_type="t4"): "t4",
        hub.submit(gpu=1, gpu_type="mi300x"): "mi300x",
    }
    for job_id, gpu_type in wanted.items():
        assert bound_pod(hub, plane, kube_namespace, job_id).spec.node_name == gpu_type
        assert hub.job(job_id)["status"]["attempts"][0]["site"]["gpu_type"] == gpu_type

    waiting = submit(hub, selecting), hub.submit(gpu=1)
    on_a_slice = hub.submit(gpu=1, gpu_type="a100-mig-1g.5gb")
    assert bound_pod(hub, plane, kube_namespace, on_a_slice).spec.node_name == "a100-mig-1g.5gb"
    assert not any(hub.job(each)["status"]["attempts"] for each in waiting)
