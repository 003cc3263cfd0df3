"""A routed service's router and consumer, and what has them scraped."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lowtide.kube.kinds import DEPLOYMENT, SERVICE, Manifest
from lowtide_operator.drift import digest_of
from lowtide_operator.kinds import BROKER_KEY, BROKER_SECRET, OURS, SERVICE_MONITOR
from lowtide_operator.traffic.discovery import Routed
from lowtide_operator.traffic.mesh import ROUTING
from lowtide_operator.traffic.naming import ROUTED_SERVICE, labels_of, made
from lowtide_operator.traffic.resources import names_cpu

HTTP_PORT, METRICS_PORT = 8000, 8001
USER = 10001
LOGIN = "lowtide.dev/broker-login"
"""A Pod reads its login once, so a new one must replace it."""
RESOURCES: Manifest = {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "512Mi"}}


@dataclass(frozen=True)
class Image:
    name: str
    pull_policy: str = "IfNotPresent"
    pull_secrets: Sequence[str] = field(default=())


def router(routed: Routed, image: Image, broker_url: str | None, *, is_scaled: bool) -> list[Manifest]:
    flags = ["--port", str(HTTP_PORT), "--metrics-port", str(METRICS_PORT)]
    ports = {"http": (80, HTTP_PORT), "metrics": (METRICS_PORT, METRICS_PORT)}
    return _component(routed, "router", image, broker_url, flags, ports, {}, is_scaled=is_scaled)


def consumer(
    routed: Routed, image: Image, broker_url: str | None, targets: Sequence[str], *, is_scaled: bool, in_mesh: bool
) -> list[Manifest]:
    flags = ["--port", str(METRICS_PORT), *(word for target in targets for word in ("--target", target))]
    sidecar = {"sidecar.istio.io/inject": "true"} if in_mesh else {}
    ports = {"metrics": (METRICS_PORT, METRICS_PORT)}
    deployment, service = _component(routed, "consumer", image, broker_url, flags, ports, sidecar, is_scaled=is_scaled)
    deployment["metadata"]["labels"][ROUTING] = routed.routing
    return [deployment, service]


def monitor(routed: Routed, labels: dict[str, str]) -> Manifest:
    selector = {"matchLabels": {**OURS, ROUTED_SERVICE: routed.name}}
    naming = {"action": "replace", "targetLabel": "routed_service", "replacement": routed.key}
    # A Pod's own label gives way, or it could be charged to another namespace's ledger.
    own = {"action": "labeldrop", "regex": "exported_routed_service"}
    endpoint = {"port": "metrics", "interval": "15s", "relabelings": [naming], "metricRelabelings": [own]}
    return made(SERVICE_MONITOR, routed, "metrics", {"selector": selector, "endpoints": [endpoint]}, labels)


def _component(
    routed: Routed,
    part: str,
    image: Image,
    broker_url: str | None,
    flags: list[str],
    ports: dict[str, tuple[int, int]],
    pod_labels: dict[str, str],
    *,
    is_scaled: bool,
) -> list[Manifest]:
    """`ports` gives each name its Service's port and its container's."""
    labels, component = labels_of(routed, part), routed.schedule.spec.components[part]
    broker = {"secretKeyRef": {"name": BROKER_SECRET, "key": BROKER_KEY}}
    debug = [{"name": "LOWTIDE_LOG_LEVEL", "value": "debug"}] if component.debug else []
    container: Manifest = {
        "name": part,
        "image": image.name,
        "imagePullPolicy": image.pull_policy,
        "command": ["lowtide", "serve", part, "--service", routed.key, "--host", "0.0.0.0", *flags],
        "env": [{"name": "LOWTIDE_AMQP_URL", "valueFrom": broker}, *debug],
        "ports": [{"name": name, "containerPort": port, "protocol": "TCP"} for name, (_, port) in ports.items()],
        "resources": _with_cpu(component.resources or RESOURCES),
        "startupProbe": _probe("/healthz") | {"periodSeconds": 2, "failureThreshold": 60},
        "livenessProbe": _probe("/healthz"),
        "readinessProbe": _probe("/readyz"),
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    pod = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": {"runAsNonRoot": True, "runAsUser": USER, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
        **({"imagePullSecrets": [{"name": name} for name in image.pull_secrets]} if image.pull_secrets else {}),
    }
    login = digest_of(broker_url)[:6]  # too short to test guesses of the password against
    deployment: Manifest = {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels | pod_labels, "annotations": {LOGIN: login}}, "spec": pod},
    }
    if not is_scaled:  # with KEDA, the number is its own
        deployment["replicas"] = max(1, component.autoscaling.min_replica_count)
    served = [{"name": name, "port": port, "targetPort": name, "protocol": "TCP"} for name, (port, _) in ports.items()]
    return [
        made(DEPLOYMENT, routed, part, deployment),
        made(SERVICE, routed, part, {"selector": labels, "ports": served}),
    ]


def _with_cpu(resources: Manifest) -> Manifest:
    if names_cpu(resources):
        return resources
    return resources | {"requests": resources.get("requests", {}) | {"cpu": RESOURCES["requests"]["cpu"]}}


def _probe(path: str) -> Manifest:
    return {"httpGet": {"path": path, "port": "metrics"}, "timeoutSeconds": 3}
