"""The fields of a TrafficSchedule that cannot be honoured as they are written, and why."""

from collections.abc import Iterator, Sequence

from lowtide.unused_settings import no_effect, unused_settings
from lowtide_operator.traffic.discovery import Flavour
from lowtide_operator.traffic.objects import Platform
from lowtide_operator.traffic.resources import Autoscaling, ScheduleSpec


def unused_fields(spec: ScheduleSpec, flavours: Sequence[Flavour], platform: Platform) -> list[str]:
    """A warning for each."""
    warnings = unused_settings(spec.scheduler, "spec.scheduler.")
    for name, component in spec.components.items():
        rules = component.autoscaling
        stated = rules.model_dump(by_alias=True, exclude_unset=True)
        reasons = dict(_unused_rules(name, rules, flavours, platform) if platform.has_keda else _unscaled(name, rules))
        warnings += [no_effect(f"spec.{name}.autoscaling.{key}", why) for key, why in reasons.items() if key in stated]
        if component.claims:
            warnings.append(no_effect(f"spec.{name}.resources.claims", "its Pods have no resource claims to name"))
    return warnings


def _unscaled(name: str, rules: Autoscaling) -> Iterator[tuple[str, str]]:
    """Without KEDA, routers and consumers stay at their minimum, and targets are left alone."""
    honoured = {1} if name == "target" else {max(1, rules.min_replica_count)}  # the CRD fills in a minimum of 1
    for key, value in rules.model_dump(by_alias=True).items():
        if key != "minReplicaCount" or value not in honoured:
            yield key, "KEDA is not installed"


def _unused_rules(
    name: str, rules: Autoscaling, flavours: Sequence[Flavour], platform: Platform
) -> Iterator[tuple[str, str]]:
    if name == "router":
        yield "queueLength", "a router takes nothing from a queue"
        if not rules.min_replica_count:
            yield "minReplicaCount", "one router always runs, since nothing would wake it"
    if rules.max_replica_count == 0:
        yield "maxReplicaCount", "KEDA needs a maximum of at least 1"
    if not platform.prometheus_url:
        yield "requestsPerSecond", "LOWTIDE_SCALER_PROMETHEUS_URL is none"
    if name == "target" and (without := [f.deployment.name for f in flavours if not f.deployment.asks_for_cpu]):
        yield "cpuUtilization", f"on {', '.join(without)}, not every container asks for CPU"
    if not rules.cpu_utilization:
        yield "cpuUtilization", f"KEDA needs at least 1, so {rules.cpu_percent} is used"
