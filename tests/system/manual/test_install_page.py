from contextlib import closing

import pytest

from rigs.conda import conda_bin
from rigs.helm import PACKAGES
from rigs.hub import PATIENCE_SECONDS
from rigs.kubectl import give_kubectl
from rigs.kubelet import Kubelet
from rigs.kubernetes import running_control_planes
from rigs.processes import scratch_folder
from rigs.reader import commands_of, open_reader
from rigs.waiting import until

PAGE = "docs/how-to/install.md"
EXCUSED = {
    "With Docker Compose": "it needs a Docker engine; tests/system/deploy runs its services as processes",
    "With Docker Compose 2": "it needs a Docker engine; tests/system/deploy reads fleet.yml",
    "With Helm": "it needs a Docker engine and a registry; tests/system/deploy builds the image with Buildah",
}
HOOKS = "batch.kubernetes.io/job-name"


@pytest.fixture
def plane():
    """Its own, since a release leaves cluster-wide objects."""
    with scratch_folder("helm") as folder, running_control_planes(folder, "helm") as planes:
        yield planes["helm"]


def with_hooks(plane, shell):
    """What a block printed, once it has succeeded. The Pods of Helm's hooks are run meanwhile."""
    with closing(Kubelet(plane.kubeconfig)) as kubelet:
        until(lambda: kubelet.run_pending(HOOKS) or not shell.is_running(), 3 * PATIENCE_SECONDS, "Helm to end")
    outcome = shell.wait()
    assert outcome.code == 0, outcome
    return outcome.out


@pytest.mark.slow
def test_the_chart_is_installed_changed_and_removed_and_its_secrets_stay(plane):
    def deployments():
        return {each.metadata.name: each for each in plane.apps.list_namespaced_deployment("lowtide").items}

    with open_reader(PAGE) as reader:
        fleet = reader.fleet
        give_kubectl(fleet, "default", {"here": plane})
        fleet.env["PATH"] = f"{conda_bin(*PACKAGES)}:{fleet.env['PATH']}"

        assert "--context in-cluster --namespace jobs" in with_hooks(plane, reader.start("With Helm 2"))
        [hub] = deployments()["lowtide-hub"].spec.template.spec.containers
        assert f"docker push {hub.image}\n" in commands_of(PAGE)["With Helm"]
        secrets = plane.core.read_namespaced_secret("lowtide-secrets", "lowtide").data
        assert secrets["token"]

        fleet.write("fleet", "{apiVersion: v1, kind: Config}")
        with_hooks(plane, reader.start("Change or upgrade the release"))
        assert {"lowtide-prometheus", "lowtide-grafana"} <= deployments().keys()
        volumes = deployments()["lowtide-dispatcher"].spec.template.spec.volumes
        assert "fleet" in [each.secret.secret_name for each in volumes if each.secret]

        with_hooks(plane, reader.start("Uninstall"))
        assert not deployments()
        assert plane.core.read_namespaced_secret("lowtide-secrets", "lowtide").data == secrets
        reader.run("Uninstall 2")
