from uuid import uuid4

import pytest

from rigs.control_plane import client_for
from rigs.fleet import open_fleet
from rigs.helm import CHART
from rigs.kubernetes import running_control_planes
from rigs.processes import scratch_folder
from tests.operator.batch import Batch
from tests.operator.site import Kubectl, Site, operators_kubeconfig


@pytest.fixture(scope="session")
def add_ons(test_data):
    return [test_data / "crds" / f"{name}.yaml" for name in ("istio", "keda", "prometheus-servicemonitor")]


@pytest.fixture(scope="session")
def operator_plane():
    """Of its own, as these tests add and remove kinds."""
    with scratch_folder("operator") as folder, running_control_planes(folder, "site") as planes:
        yield planes["site"]


@pytest.fixture(scope="session")
def cluster(operator_plane):
    with client_for(operator_plane.kubeconfig) as http:
        Kubectl(http).install(*(CHART / "crds").iterdir())
        yield Kubectl(http)


@pytest.fixture(scope="session")
def operator_kubeconfig(operator_plane, cluster):
    return operators_kubeconfig(operator_plane, cluster.http)


@pytest.fixture
def new_namespace(operator_plane, cluster):
    opened = []

    def add():
        operator_plane.add_namespace(name := f"test-{uuid4().hex[:8]}")
        opened.append(Kubectl(cluster.http, name))
        return opened[-1]

    yield add
    for each in opened:
        each.delete("TrafficSchedule")


@pytest.fixture
def kubectl(new_namespace):
    return new_namespace()


@pytest.fixture
def with_add_ons(cluster, add_ons):
    if not cluster.get("CustomResourceDefinition", "scaledobjects.keda.sh"):
        cluster.install(*add_ons)


@pytest.fixture
def site(operator_kubeconfig):
    with open_fleet() as fleet:
        yield Site(fleet, operator_kubeconfig)


@pytest.fixture(scope="module")
def running(operator_plane, operator_kubeconfig):
    operator_plane.add_node("big", cpu=64, mem_gb=64)
    with open_fleet() as fleet:
        batch = Batch(Site(fleet, operator_kubeconfig), operator_plane, None)
        batch.start(operator_kubeconfig)
        yield batch
    operator_plane.core.delete_node("big")


@pytest.fixture
def batch(running, kubectl):
    running.kubectl = kubectl
    yield running
    running.fleet.print_logs()
    kubectl.delete("CronJob")
    kubectl.delete("Job")
