"""KEDA's objects. Load decides how many replicas there are, and carbon how many there may be."""

from collections.abc import Collection, Mapping

from lowtide.calls import Lane, Queues
from lowtide.kube.kinds import Manifest
from lowtide.messages.traffic import FULL_PRECISION
from lowtide_operator.kinds import BROKER_KEY, BROKER_SECRET, SCALED_OBJECT, TRIGGER_AUTHENTICATION
from lowtide_operator.traffic.discovery import Flavour, Routed
from lowtide_operator.traffic.naming import made, name_of

REQUESTS_PER_SECOND = {"router": 500, "consumer": 500, "target": 50}
"""For one replica, unless the schedule says."""
CONSUMER_CALLS = 100
"""One flavour's calls under way for each consumer, which only passes them on."""
POLLING_SECONDS = 2
"""Where a call may wait for a first replica. KEDA's own 30 s would take half of the time that the call has."""


def scaled_objects(
    routed: Routed, ceilings: Mapping[str, int], scheduled: Collection[int], prometheus_url: str | None
) -> list[Manifest]:
    """`scheduled` are the precisions in the engine's schedule, which may still name a flavour that has gone."""
    queues, spec = Queues(routed.key, 0), routed.schedule.spec
    served = _lanes_by_flavour(routed, scheduled)

    def depths(flavour: Flavour, waiting: int, under_way: int) -> list[Manifest]:
        """KEDA counts only ready messages, so the calls that a consumer has taken need a trigger of their own."""
        return [
            *(_depth(routed, queues.label(lane), queues.queue(lane), waiting) for lane in served[flavour.precision]),
            _depth(routed, f"under-way-{flavour.name}", queues.under_way(flavour.precision), under_way),
        ]

    def scaled(
        part: str, component: str, deployment: str, triggers: list[Manifest], *, by_cpu: bool = True
    ) -> Manifest:
        rules = spec.components[component].autoscaling
        least = max(rules.min_replica_count, int(component == "router"))  # nothing would wake a router
        if by_cpu:
            cpu = {"value": str(rules.cpu_percent)}
            triggers = [*triggers, {"type": "cpu", "name": "cpu", "metricType": "Utilization", "metadata": cpu}]
        # KEDA scales nothing to zero while a trigger fails, so that depends on Prometheus only if a rate is stated.
        if prometheus_url and (least or rules.requests_per_second):
            flavour = "" if part == component else f',flavour="{part}"'
            rate = {
                "serverAddress": prometheus_url,
                "query": f'sum(rate(router_ingress_http_requests_total{{routed_service="{routed.key}"{flavour}}}[1m]))',
                "threshold": str(rules.requests_per_second or REQUESTS_PER_SECOND[component]),
            }
            triggers = [*triggers, {"type": "prometheus", "name": "requests", "metadata": rate}]
        scaling = {
            "scaleTargetRef": {"name": deployment},
            "minReplicaCount": least,
            "maxReplicaCount": ceilings[component],
            "cooldownPeriod": rules.cooldown_period,
            **({} if least else {"pollingInterval": POLLING_SECONDS}),
            "advanced": {"restoreToOriginalReplicaCount": True},
            "triggers": triggers,
        }
        return made(SCALED_OBJECT, routed, part, scaling)

    login = {"secretTargetRef": [{"parameter": "host", "name": BROKER_SECRET, "key": BROKER_KEY}]}
    waiting, calls = spec.consumer.autoscaling.queue_length, spec.target.autoscaling.queue_length
    every_depth = [each for flavour in routed.flavours for each in depths(flavour, waiting, CONSUMER_CALLS)]
    return [
        made(TRIGGER_AUTHENTICATION, routed, "broker", login),
        scaled("router", "router", name_of(routed, "router"), []),
        scaled("consumer", "consumer", name_of(routed, "consumer"), every_depth),
        *(
            scaled(f.name, "target", f.deployment.name, depths(f, calls, calls), by_cpu=f.deployment.asks_for_cpu)
            for f in routed.flavours
        ),
    ]


def _lanes_by_flavour(routed: Routed, scheduled: Collection[int]) -> dict[int, list[Lane]]:
    """The queues whose calls each flavour serves, its own first.

    A consumer gives a call with no target of its own to the next more precise flavour, or else to the most precise.
    Routers ask for full precision until they have a schedule.
    """
    lanes: dict[int, list[Lane]] = {each.precision: [each.precision] for each in routed.flavours}
    finest = max(lanes)
    lanes[finest].append("urgent")
    for precision in sorted({FULL_PRECISION, *scheduled} - lanes.keys()):
        lanes[min((each for each in lanes if each > precision), default=finest)].append(precision)
    return lanes


def _depth(routed: Routed, name: str, queue: str, length: int) -> Manifest:
    return {
        "type": "rabbitmq",
        "name": name,
        "metadata": {"protocol": "amqp", "queueName": queue, "mode": "QueueLength", "value": str(length)},
        "authenticationRef": {"name": name_of(routed, "broker")},
    }
