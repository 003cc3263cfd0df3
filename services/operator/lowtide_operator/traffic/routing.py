"""How a consumer's request reaches the Pods of its flavour: by a Service for each, or by Istio."""

from lowtide.calls import FLAVOUR_HEADER
from lowtide.kube.kinds import SERVICE, Manifest
from lowtide_operator.kinds import DESTINATION_RULE, VIRTUAL_SERVICE
from lowtide_operator.traffic.discovery import Flavour, Routed
from lowtide_operator.traffic.naming import host_of, labels_of, made, name_of
from lowtide_operator.traffic.resources import Port

MESH = "flavours"
"""The part of the name that Istio's objects share."""


def flavour_services(routed: Routed, port: Port) -> list[Manifest]:
    return [_service(routed, each.name, each.pod_selector, port) for each in routed.flavours]


def mesh_routes(routed: Routed, port: Port) -> list[Manifest]:
    """Istio's objects, and the Service by which consumers use them. With no header, the most precise flavour serves.

    That Service selects no Pod, so only a sidecar that has these routes can serve it. A consumer without one is
    refused, where the user's own Service would hand it any flavour.
    """

    def route(flavour: Flavour) -> Manifest:
        return {"route": [{"destination": {"host": routed.name, "subset": flavour.name}}]}

    subsets = [{"name": each.name, "labels": each.pod_selector} for each in routed.flavours]
    routes = [
        {"name": each.name, "match": [{"headers": {FLAVOUR_HEADER.decode(): {"exact": str(each.precision)}}}]}
        | route(each)
        for each in routed.flavours
    ]
    routes.append({"name": "default"} | route(routed.flavours[0]))
    return [
        _service(routed, MESH, labels_of(routed, MESH), port),
        made(DESTINATION_RULE, routed, MESH, {"host": routed.name, "subsets": subsets}),
        made(VIRTUAL_SERVICE, routed, MESH, {"hosts": [routed.name, name_of(routed, MESH)], "http": routes}),
    ]


def targets(routed: Routed, port: Port) -> list[str]:
    """The consumer's targets. It is told each flavour in the mesh too, so that it names none that is not there."""
    parts = {each.precision: MESH if routed.routing == "Istio" else each.name for each in routed.flavours}
    return [f"{each}=http://{host_of(routed, name_of(routed, part))}:{port.port}" for each, part in parts.items()]


def _service(routed: Routed, part: str, selector: dict[str, str], port: Port) -> Manifest:
    ports = [{"name": "http", "port": port.port, "targetPort": port.target_port or port.port, "protocol": "TCP"}]
    return made(SERVICE, routed, part, {"selector": selector, "ports": ports})
