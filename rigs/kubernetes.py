"""Real Kubernetes control planes that share one etcd: an API server, the controllers and a scheduler for each."""

import base64
import secrets
import ssl
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx
import yaml

from rigs.certificates import write_self_signed
from rigs.conda import conda_bin
from rigs.control_plane import ControlPlane
from rigs.ports import LOOPBACK, free_port
from rigs.processes import Process
from rigs.server import Server

PACKAGES = ("kubernetes-server=1.34", "etcd=3")


class ControlPlanes(dict[str, ControlPlane]):
    """Control planes by context, and one kubeconfig that reaches them all."""

    def __init__(self, kubeconfig: Path, *contexts: str) -> None:
        super().__init__({context: ControlPlane(kubeconfig, context) for context in contexts})
        self.kubeconfig = kubeconfig


@contextmanager
def running_control_planes(folder: Path, *contexts: str) -> Iterator[ControlPlanes]:
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    write_self_signed(folder / "tls.crt", folder / "tls.key")
    ports = {context: free_port() for context in contexts}
    etcd_url = f"http://{LOOPBACK}:{free_port()}"
    trust = ssl.create_default_context(cafile=folder / "tls.crt")

    with ExitStack() as stack:
        http = stack.enter_context(httpx.Client(verify=trust, headers={"Authorization": f"Bearer {token}"}))

        def serve(program: Process, ready_url: str) -> None:
            stack.enter_context(Server(program, lambda: _is_ok(http, ready_url)))

        serve(_etcd(folder, etcd_url), f"{etcd_url}/health")
        for context, port in ports.items():
            url = _api_url(port)
            kubeconfig = _write_kubeconfig(folder / f"{context}.kubeconfig", {context: port}, token)
            serve(_api_server(folder, context, port, etcd_url), f"{url}/readyz")
            stack.enter_context(closing(_scheduler(folder, context, kubeconfig))).start()
            serve(_controllers(folder, context, kubeconfig), f"{url}/api/v1/namespaces/default/serviceaccounts/default")
        yield ControlPlanes(_write_kubeconfig(folder / "kubeconfig", ports, token), *contexts)


def _api_url(port: int) -> str:
    return f"https://{LOOPBACK}:{port}"


def _is_ok(http: httpx.Client, url: str) -> bool:
    try:
        return http.get(url).is_success
    except httpx.TransportError:
        return False


def _write_kubeconfig(path: Path, ports: Mapping[str, int], token: str) -> Path:
    authority = base64.b64encode(path.with_name("tls.crt").read_bytes()).decode()
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": next(iter(ports)),
        "clusters": [
            {"name": name, "cluster": {"server": _api_url(port), "certificate-authority-data": authority}}
            for name, port in ports.items()
        ],
        "users": [{"name": name, "user": {"token": token}} for name in ports],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}} for name in ports],
    }
    path.write_text(yaml.safe_dump(config))
    return path


def _etcd(folder: Path, url: str) -> Process:
    peer_url = f"http://{LOOPBACK}:{free_port()}"
    command = [
        conda_bin(*PACKAGES) / "etcd",
        "--data-dir=etcd",
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        f"--listen-peer-urls={peer_url}",
        f"--initial-advertise-peer-urls={peer_url}",
        f"--initial-cluster=default={peer_url}",
    ]
    return Process("etcd", command, folder)


def _api_server(folder: Path, context: str, port: int, etcd_url: str) -> Process:
    command = [
        conda_bin(*PACKAGES) / "kube-apiserver",
        f"--etcd-servers={etcd_url}",
        f"--etcd-prefix=/{context}",
        f"--bind-address={LOOPBACK}",
        f"--advertise-address={LOOPBACK}",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        "--tls-cert-file=tls.crt",
        "--tls-private-key-file=tls.key",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-account-key-file=tls.key",
        "--service-account-signing-key-file=tls.key",
        "--kubelet-preferred-address-types=Hostname",
        # This etcd is too old for it, so a watch that names no resource version, as MultiKueue's does, would fail.
        "--feature-gates=WatchList=false",
        # It taints every new Node as not ready, and only the node lifecycle controller would lift that.
        "--disable-admission-plugins=TaintNodesByCondition",
    ]
    return Process(f"{context}-apiserver", command, folder)


def _controllers(folder: Path, context: str, kubeconfig: Path) -> Process:
    command = [
        conda_bin(*PACKAGES) / "kube-controller-manager",
        *_client_flags(kubeconfig),
        "--service-account-private-key-file=tls.key",
        "--root-ca-file=tls.crt",
        f"--flex-volume-plugin-dir={folder / 'flex'}",
        # A Node with no kubelet sends no heartbeat, and would be declared lost.
        "--controllers=*,-nodelifecycle",
    ]
    return Process(f"{context}-controllers", command, folder)


def _scheduler(folder: Path, context: str, kubeconfig: Path) -> Process:
    command = [conda_bin(*PACKAGES) / "kube-scheduler", *_client_flags(kubeconfig)]
    return Process(f"{context}-scheduler", command, folder)


def _client_flags(kubeconfig: Path) -> list[str]:
    return [
        f"--kubeconfig={kubeconfig}",
        "--secure-port=0",
        "--leader-elect=false",
        "--kube-api-qps=200",
        "--kube-api-burst=400",
    ]
