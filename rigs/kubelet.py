"""Plays the kubelet on a control plane that has none."""

import json
import subprocess
import sys
import threading
from base64 import b64decode
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from kubernetes.client import CoreV1Api, V1Pod
from kubernetes.config import new_client_from_config

from rigs.control_plane import ControlPlane


@contextmanager
def playing_pods(plane: ControlPlane, namespace: str) -> Iterator[None]:
    """Report each Pod that has a Node as running, and soon after as succeeded. No container is run."""
    stopped = threading.Event()

    def play() -> None:
        while not stopped.wait(0.2):
            for pod in plane.pods(namespace):
                if pod.status.phase == "Pending" and pod.spec.node_name:
                    plane.start_pod(pod)
                elif pod.status.phase == "Running" and datetime.now(UTC) > pod.status.start_time + timedelta(seconds=2):
                    plane.finish_pod(pod)

    with ThreadPoolExecutor(1) as thread:
        playing = thread.submit(play)
        try:
            yield
        finally:
            stopped.set()
            playing.result()


class Kubelet:
    """Runs the chart's Python programs as local processes, with their Pods' variables and service accounts."""

    def __init__(self, kubeconfig: Path, context: str | None = None) -> None:
        self._config = yaml.safe_load(kubeconfig.read_text())
        self._config["current-context"] = context or self._config["current-context"]
        self._core = CoreV1Api(new_client_from_config(str(kubeconfig), context))
        self._folder = TemporaryDirectory()

    def close(self) -> None:
        self._core.api_client.close()
        self._folder.cleanup()

    def command_of(self, pod: V1Pod) -> list[str]:
        program, *arguments = pod.spec.containers[0].command
        return [sys.executable, *{"python": [], "lowtide": ["-m", "lowtide_cli"]}[program], *arguments]

    def env_of(self, pod: V1Pod) -> dict[str, str]:
        namespace, account = pod.metadata.namespace, pod.spec.service_account_name
        token = self._core.create_namespaced_service_account_token(account, namespace, {"spec": {"audiences": []}})
        users = [{"name": user["name"], "user": {"token": token.status.token}} for user in self._config["users"]]
        kubeconfig = Path(self._folder.name) / pod.metadata.name
        kubeconfig.write_text(json.dumps(self._config | {"users": users}))
        env = {"KUBECONFIG": str(kubeconfig), "PYTHONPATH": ":".join(sys.path)}
        for each in pod.spec.containers[0].env:
            if source := each.value_from and each.value_from.secret_key_ref:
                data = self._core.read_namespaced_secret(source.name, namespace).data
                env[each.name] = b64decode(data[source.key]).decode()
            else:
                env[each.name] = each.value
        return env

    def run_pending(self, selector: str) -> None:
        """Each to its end. What a failed one printed goes to the test's output."""
        pending = self._core.list_pod_for_all_namespaces(label_selector=selector, field_selector="status.phase=Pending")
        for pod in pending.items:
            code = subprocess.run(self.command_of(pod), env=self.env_of(pod), timeout=120).returncode
            status = {"status": {"phase": "Failed" if code else "Succeeded"}}
            self._core.patch_namespaced_pod_status(pod.metadata.name, pod.metadata.namespace, status)
