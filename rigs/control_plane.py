"""A test's view of one Kubernetes control plane. With no kubelet there, the test plays its part."""

import base64
import ssl
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any

import httpx
import yaml
from kubernetes.client import ApiException, AppsV1Api, BatchV1Api, CoreV1Api, V1Deployment, V1Job, V1Node, V1Pod
from kubernetes.config import new_client_from_config

from rigs.waiting import until


def client_for(kubeconfig: Path, context: str | None = None) -> httpx.Client:
    """Plain HTTP to one of its API servers, by default the first."""
    config = yaml.safe_load(kubeconfig.read_text())
    cluster = next(each["cluster"] for each in config["clusters"] if context in (None, each["name"]))
    trust = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
    headers = {"Authorization": f"Bearer {config['users'][0]['user']['token']}"}
    return httpx.Client(base_url=cluster["server"], verify=trust, headers=headers, timeout=60, trust_env=False)


class ControlPlane:
    def __init__(self, kubeconfig: Path, context: str) -> None:
        self.kubeconfig = kubeconfig
        self.context = context
        self.api = new_client_from_config(str(kubeconfig), context)
        self.core = CoreV1Api(self.api)
        self.batch = BatchV1Api(self.api)
        self.apps = AppsV1Api(self.api)

    def add_namespace(self, name: str) -> None:
        """Return once the namespace admits Pods, which takes its default service account."""
        self.core.create_namespace({"metadata": {"name": name}})
        until(lambda: self.core.list_namespaced_service_account(name).items, 60, f"a service account in {name}")

    def add_node(
        self,
        name: str,
        cpu: float,
        mem_gb: float,
        gpu: int = 0,
        labels: Mapping[str, str] | None = None,
        taints: Sequence[Mapping[str, str]] | None = None,
        offers: Mapping[str, str] | None = None,
    ) -> V1Node:
        """A Ready Node that the real scheduler binds Pods to. `mem_gb` counts GiB, and `offers` are other resources."""
        room = {"cpu": str(cpu), "memory": f"{round(mem_gb * 1024)}Mi", "pods": "1000", **(offers or {})}
        if gpu:
            room["nvidia.com/gpu"] = str(gpu)
        node = {
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **(labels or {})}},
            "spec": {"taints": list(taints or ())},
            "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]},
        }
        return self.core.create_node(node)

    def pods(self, namespace: str, selector: str = "") -> list[V1Pod]:
        return self.core.list_namespaced_pod(namespace, label_selector=selector).items

    def jobs(self, namespace: str, selector: str = "") -> list[V1Job]:
        return self.batch.list_namespaced_job(namespace, label_selector=selector).items

    def start_pod(self, pod: V1Pod) -> V1Pod:
        return self._report(pod, "Running", {"running": {"startedAt": _now()}})

    def finish_pod(self, pod: V1Pod, exit_code: int = 0) -> V1Pod:
        phase, reason = ("Failed", "Error") if exit_code else ("Succeeded", "Completed")
        end = {"exitCode": exit_code, "reason": reason, "startedAt": self._started_at(pod), "finishedAt": _now()}
        return self._report(pod, phase, {"terminated": end})

    def evict_pod(self, pod: V1Pod) -> None:
        """As a drain or an autoscaler does. The Pod stays for its grace, or until the test deletes it."""
        name, namespace = pod.metadata.name, pod.metadata.namespace
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        self.core.create_namespaced_pod_eviction(name, namespace, eviction)

    def stall_pod(self, pod: V1Pod, reason: str, message: str) -> V1Pod:
        """Leave the Pod's containers waiting, for a `reason` such as ImagePullBackOff."""
        return self._report(pod, "Pending", {"waiting": {"reason": reason, "message": message}})

    @contextmanager
    def tidied_afterwards(self) -> Iterator[None]:
        """Remove the Deployments, Jobs, Pods and Nodes that were made during the block, in any namespace."""
        before = {item.metadata.uid for item in self._inventory()}

        def nothing_is_left() -> bool:
            made = [item for item in self._inventory() if item.metadata.uid not in before]
            for item in made:
                self._remove(item)
            return not made

        yield
        until(nothing_is_left, 60, f"what the test made to leave {self.context}")

    def _report(self, pod: V1Pod, phase: str, state: dict[str, Any]) -> V1Pod:
        common = {"imageID": "", "ready": phase == "Running", "restartCount": 0, "state": state}
        containers = [{"name": each.name, "image": each.image, **common} for each in pod.spec.containers]
        status = {"phase": phase, "startTime": self._status(pod).start_time or _now(), "containerStatuses": containers}
        return self.core.patch_namespaced_pod_status(pod.metadata.name, pod.metadata.namespace, {"status": status})

    def _status(self, pod: V1Pod) -> Any:
        return self.core.read_namespaced_pod(pod.metadata.name, pod.metadata.namespace).status

    def _started_at(self, pod: V1Pod) -> datetime:
        containers = self._status(pod).container_statuses or ()
        return next((each.state.running.started_at for each in containers if each.state.running), _now())

    def _inventory(self) -> list[V1Deployment | V1Job | V1Pod | V1Node]:
        # Owners come first, or their controllers would replace the Pods that are removed.
        return [
            *self.apps.list_deployment_for_all_namespaces().items,
            *self.batch.list_job_for_all_namespaces().items,
            *self.core.list_pod_for_all_namespaces().items,
            *self.core.list_node().items,
        ]

    def _remove(self, item: V1Deployment | V1Job | V1Pod | V1Node) -> None:
        name, namespace = item.metadata.name, item.metadata.namespace
        try:
            match item:
                case V1Deployment():
                    self.apps.delete_namespaced_deployment(name, namespace)
                case V1Job():
                    self.batch.delete_namespaced_job(name, namespace, propagation_policy="Background")
                case V1Pod():
                    self.core.delete_namespaced_pod(name, namespace, grace_period_seconds=0)
                case V1Node():
                    self.core.delete_node(name)
        except ApiException as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
