import shutil

import pytest
import yaml

from tests.dispatcher.fake_hub import FakeHub


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Its dispatchers know no cluster of the machine that runs the tests."""
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    return FakeHub()


@pytest.fixture
def plane(control_planes):
    return control_planes["c1"]


@pytest.fixture
def dispatcher(hub, control_planes, kube_namespace, tmp_path):
    """Serves the control plane c1. Tests of other clusters have their own."""
    shutil.copy(control_planes.kubeconfig, tmp_path / "kubeconfig")
    hub.add_cluster("c1")
    return lambda **settings: hub.dispatcher(tmp_path, namespace=kube_namespace, **settings)


@pytest.fixture
def add_context(dispatcher, tmp_path):
    def add(name, *, server=None, token=None):
        config = yaml.safe_load((tmp_path / "kubeconfig").read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        config["clusters"].append({"name": name, "cluster": cluster | {"server": server or cluster["server"]}})
        config["users"].append({"name": name, "user": {"token": token or user["token"]}})
        config["contexts"].append({"name": name, "context": {"cluster": name, "user": name}})
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))

    return add
