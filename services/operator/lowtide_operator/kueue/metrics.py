"""What an admin watches to see that Lowtide holds up no ClusterQueue."""

from datetime import datetime

from prometheus_client import CollectorRegistry, Gauge

from lowtide.clock import Clock
from lowtide_operator.adoption.states import State
from lowtide_operator.kueue.cache import WorkloadCache
from lowtide_operator.kueue.names import OUR_CONTROLLER
from lowtide_operator.kueue.queues import Queues


def watch_workloads(registry: CollectorRegistry, cache: WorkloadCache, queues: Queues, clock: Clock) -> None:
    def held() -> float:
        return sum(each.state is State.HELD and not each.is_over for each in list(cache.present.values()))

    def oldest_pending() -> float:
        """Of an active Workload. That of a held one is pending too, but keeps no quota."""
        since = (
            max(filter(None, (datetime.fromisoformat(check["lastTransitionTime"]), each.memory.released_at)))
            for each in list(cache.present.values())
            if each.is_active and not each.is_over
            for check in queues.checks_by(OUR_CONTROLLER, each)
            if check["state"] == "Pending"
        )
        now = clock()
        return max(0, (now - min(since, default=now)).total_seconds())

    Gauge("lowtide_operator_held_workloads", "Kueue's Workloads that are held", registry=registry).set_function(held)
    Gauge(
        "lowtide_operator_oldest_pending_check_seconds",
        "How long Kueue has waited for the check of an active Workload, which may keep quota meanwhile",
        registry=registry,
    ).set_function(oldest_pending)
