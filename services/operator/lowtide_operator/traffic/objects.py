"""Everything that one routed service needs, on a cluster with whichever add-ons it has."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from lowtide.kube.kinds import Manifest
from lowtide_operator.traffic import routing, scaling, workloads
from lowtide_operator.traffic.discovery import Routed


@dataclass(frozen=True)
class Platform:
    image: workloads.Image
    has_istio: bool
    has_keda: bool
    has_monitors: bool
    prometheus_url: str | None
    monitor_labels: dict[str, str]


def objects_for(
    routed: Routed,
    ceilings: Mapping[str, int],
    platform: Platform,
    broker_url: str | None,
    scheduled: Collection[int] = (),
) -> list[Manifest]:
    if not routed.service or not routed.flavours:
        return []
    in_mesh, image = platform.has_istio and routed.schedule.spec.use_istio, platform.image
    port = routed.service.http_port
    targets = routing.targets(routed, port)
    return [
        *routing.flavour_services(routed, port),
        *(routing.mesh_routes(routed, port) if in_mesh else ()),
        *workloads.router(routed, image, broker_url, is_scaled=platform.has_keda),
        *workloads.consumer(routed, image, broker_url, targets, is_scaled=platform.has_keda, in_mesh=in_mesh),
        *(scaling.scaled_objects(routed, ceilings, scheduled, platform.prometheus_url) if platform.has_keda else ()),
        *([workloads.monitor(routed, platform.monitor_labels)] if platform.has_monitors else ()),
    ]
