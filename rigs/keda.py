"""KEDA's own operator, from a binary that someone else has built. It listens on loopback only.

It scales between none and one replica by itself. More takes its metrics server, which is not run.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from rigs.certificates import write_with_authority
from rigs.crds import without_a_schema
from rigs.ports import LOOPBACK, free_port, is_listening
from rigs.processes import Process, scratch_folder
from rigs.server import Server
from rigs.waiting import until

_OTHER_KINDS = (
    ("keda.sh/v1alpha1", "ScaledJob", "scaledjobs", "Namespaced"),
    ("keda.sh/v1alpha1", "ClusterTriggerAuthentication", "clustertriggerauthentications", "Cluster"),
    ("eventing.keda.sh/v1alpha1", "CloudEventSource", "cloudeventsources", "Namespaced"),
    ("eventing.keda.sh/v1alpha1", "ClusterCloudEventSource", "clustercloudeventsources", "Cluster"),
)


@contextmanager
def running_keda(binary: Path, http: httpx.Client, kubeconfig: Path) -> Iterator[Process]:
    """The CRDs of ScaledObjects and TriggerAuthentications must be installed."""
    for api_version, kind, plural, scope in _OTHER_KINDS:
        definition = without_a_schema(api_version, kind, plural, scope)
        http.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", json=definition).raise_for_status()
        until(lambda path=f"/apis/{api_version}/{plural}": http.get(path).is_success)
    with scratch_folder("keda") as folder:
        write_with_authority(folder / "tls.crt", folder / "tls.key", folder / "ca.crt")
        port = free_port()
        command = [
            binary,
            f"--kubeconfig={kubeconfig}",
            f"--metrics-service-bind-address={LOOPBACK}:{port}",
            "--health-probe-bind-address=0",
            "--enable-prometheus-metrics=false",
            "--leader-elect=false",
            "--enable-cert-rotation=false",
            f"--cert-dir={folder}",
        ]
        env = {"HOME": str(folder), "WATCH_NAMESPACE": "", "KEDA_CLUSTER_OBJECT_NAMESPACE": "default"}
        keda = Process("keda", command, folder, env=env)
        with Server(keda, lambda: is_listening(port)):
            yield keda
