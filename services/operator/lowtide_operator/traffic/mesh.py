"""Whether a service's consumers call through Istio. Its CRDs do not show that it runs; a sidecar in each Pod does."""

from collections.abc import Sequence

from lowtide.kube.kinds import Manifest
from lowtide_operator.conditions import Condition
from lowtide_operator.kinds import OUR_SELECTOR
from lowtide_operator.traffic.discovery import Routed, Routing
from lowtide_operator.traffic.naming import COMPONENT, ROUTED_SERVICE

CONSUMER_PODS = f"{OUR_SELECTOR},{COMPONENT}=consumer"
ROUTING = "lowtide.dev/routing"
"""The label in which a consumer's Deployment keeps the last choice."""
SIDECAR = "istio-proxy"

_WHY_NOT: dict[Routing, str] = {
    "NotInstalled": "Istio is not installed",
    "Disabled": "spec.useIstio is false",
    "SidecarLost": "A consumer started without Istio's sidecar",
    "NoSidecar": "Istio's sidecar has not been seen in every consumer",
}


def choose_routing(
    routed: Routed, consumer: Manifest | None, pods: Sequence[Manifest], *, has_istio: bool, has_routes: bool
) -> Routing:
    """Istio once every consumer has a sidecar, and each flavour's Service for good once one has come without.

    Each change replaces the consumers, so going back and forth with an injector that fails at times would never end.
    `pods` are the namespace's consumers, and `has_routes` says that Istio's objects have been written.
    """
    if not has_istio:
        return "NotInstalled"
    if not routed.schedule.spec.use_istio:
        return "Disabled"
    last = consumer["metadata"]["labels"].get(ROUTING) if consumer else None
    sidecars = [_has_sidecar(pod) for pod in pods if _may_serve(pod, routed)]
    if last in ("Istio", "SidecarLost"):
        return "Istio" if last == "Istio" and all(sidecars) else "SidecarLost"
    return "Istio" if has_routes and sidecars and all(sidecars) else "NoSidecar"


def mesh_condition(services: Sequence[Routed]) -> Condition:
    """Which way a schedule's services are routed. It holds if Istio routes them all."""
    for routing, why in _WHY_NOT.items():
        if names := ", ".join(each.name for each in services if each.routing == routing):
            message = f"{why}, so the consumers of {names} call each flavour's own Service."
            retry = " To try Istio again, turn spec.useIstio off and on." * (routing == "SidecarLost")
            return Condition("MeshRouting", False, routing, message + retry)
    if not services:
        return Condition("MeshRouting", False, "NoService", "There is nothing to route.")
    return Condition("MeshRouting", True, "Istio", "The consumers' sidecars route each request to its flavour.")


def _may_serve(pod: Manifest, routed: Routed) -> bool:
    has_ended = pod.get("status", {}).get("phase") in ("Succeeded", "Failed")
    return pod["metadata"]["labels"].get(ROUTED_SERVICE) == routed.name and not has_ended


def _has_sidecar(pod: Manifest) -> bool:
    native = (each for each in pod["spec"].get("initContainers", ()) if each.get("restartPolicy") == "Always")
    return any(each["name"] == SIDECAR for each in (*pod["spec"]["containers"], *native))
