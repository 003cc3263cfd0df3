"""Which Services each schedule governs, and which Deployments are their flavours. All are of one namespace."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from lowtide.kube.kinds import Manifest
from lowtide.messages.traffic import FULL_PRECISION, flavour_name
from lowtide_operator.traffic.resources import Deployment, Service, TrafficSchedule

ENABLED = "carbonrouter/enabled"
PARENT = "carbonrouter/parent-service"
PRECISION = "carbonstat.precision"
EMISSIONS = "carbonstat.emissions"

Routing = Literal["Istio", "NoSidecar", "SidecarLost", "Disabled", "NotInstalled"]
"""That consumers call through Istio, or why they call each flavour's Service."""


@dataclass(frozen=True)
class Flavour:
    precision: int
    emissions: float | None
    deployment: Deployment

    @property
    def name(self) -> str:
        return flavour_name(self.precision)

    @property
    def pod_selector(self) -> dict[str, str]:
        labels = self.deployment.pod_labels
        return (self.deployment.selector or labels) | ({PRECISION: labels[PRECISION]} if PRECISION in labels else {})


@dataclass(frozen=True)
class Routed:
    """One routed service. With no Service it is only a config, for routers that its users run themselves."""

    schedule: TrafficSchedule
    service: Service | None
    flavours: tuple[Flavour, ...]
    flaws: tuple[str, ...] = ()
    """Why some Deployments were passed over."""
    alias: str = ""
    """Its name in the engine and on the broker, where another cluster's service has its own."""
    routing: Routing = "NoSidecar"

    @property
    def name(self) -> str:
        return self.service.name if self.service else self.schedule.name

    @property
    def key(self) -> str:
        return f"{self.schedule.namespace}/{self.alias or self.name}"

    def set_apart(self, cluster_uid: str) -> "Routed":
        """The same service under a name that no other cluster's has."""
        digest = hashlib.sha256(f"{cluster_uid}/{self.name}".encode()).hexdigest()[:8]
        return replace(self, alias=f"{self.name[:54]}-{digest}")

    @property
    def config(self) -> Manifest:
        """The body of the decision engine's `PUT /config`."""
        spec = self.schedule.spec
        return {
            "scheduler": spec.scheduler,
            "flavours": [
                {"name": each.name, "precision": each.precision / FULL_PRECISION, "carbonIntensity": each.emissions}
                for each in self.flavours
            ],
            "components": {
                name: {"minReplicas": each.autoscaling.min_replica_count, "maxReplicas": each.autoscaling.most}
                for name, each in spec.components.items()
            },
        }


def discover(
    schedules: Sequence[TrafficSchedule], services: Sequence[Service], deployments: Sequence[Deployment]
) -> dict[str, list[Routed]]:
    """Each schedule's services. With no Service labelled, the oldest gets the flavours that name no parent."""
    schedules = sorted(schedules, key=lambda each: (each.metadata.creation_timestamp, each.name))
    found: dict[str, list[Routed]] = {each.name: [] for each in schedules}
    for service in sorted(services, key=lambda each: each.name):
        if schedule := _schedule_of(service, schedules):
            own = (service.name, *[None] * (len(services) == 1))
            found[schedule.name].append(_routed(schedule, service, [d for d in deployments if _parent(d) in own]))
    if not services and schedules and (parentless := [each for each in deployments if not _parent(each)]):
        found[schedules[0].name].append(_routed(schedules[0], None, parentless))
    return found


def _schedule_of(service: Service, schedules: Sequence[TrafficSchedule]) -> TrafficSchedule | None:
    """A Service's schedule: the oldest that lists it, or of those that list none, its namesake or the oldest."""
    general = [each for each in schedules if not each.spec.services]
    listing = [each for each in schedules if service.name in each.spec.services]
    return next(iter([*listing, *(each for each in general if each.name == service.name), *general]), None)


def _parent(deployment: Deployment) -> str | None:
    return deployment.metadata.labels.get(PARENT)


def _routed(schedule: TrafficSchedule, service: Service | None, deployments: Sequence[Deployment]) -> Routed:
    flavours, flaws = dict[int, Flavour](), []
    for each in sorted(deployments, key=lambda each: (each.metadata.creation_timestamp, each.name)):
        labels = each.metadata.labels
        precision, emissions = _number(labels[PRECISION]), _number(labels.get(EMISSIONS, ""))
        percent = round(precision * FULL_PRECISION if precision <= 1 else precision, 6) if precision else 0
        if percent not in range(1, FULL_PRECISION + 1):
            flaws.append(f"{each.name} has {PRECISION}={labels[PRECISION]}; give a whole percent, as in 50")
        elif EMISSIONS in labels and emissions is None:
            flaws.append(f"{each.name} has {EMISSIONS}={labels[EMISSIONS]}; give a number")
        elif earlier := flavours.get(int(percent)):
            flaws.append(f"{each.name} has the same precision as {earlier.deployment.name}; keep one of them")
        else:
            flavours[int(percent)] = Flavour(int(percent), emissions, each)
    return Routed(schedule, service, tuple(flavours[each] for each in sorted(flavours, reverse=True)), tuple(flaws))


def _number(text: str) -> float | None:
    try:
        return number if 0 <= (number := float(text)) < math.inf else None
    except ValueError:
        return None
