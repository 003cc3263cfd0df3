"""What the dispatcher tells Prometheus."""

from collections import Counter as Tally
from collections.abc import Iterable
from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from lowtide_dispatcher.sightings import Sighting

_HELD = ("created", "running", "ended")


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.runs = Gauge(
            "lowtide_dispatcher_runs", "Runs that a cluster holds", ["cluster", "progress"], registry=registry
        )
        self.ready = Gauge(
            "lowtide_dispatcher_cluster_ready", "1 if the last survey found no problem", ["cluster"], registry=registry
        )
        self.actions = Counter(
            "lowtide_dispatcher_actions",
            "Creations, reports, stops and removals",
            ["cluster", "action", "result"],
            registry=registry,
        )
        self.action_seconds = Histogram(
            "lowtide_dispatcher_action_seconds", "How long an action took", ["action"], registry=registry
        )
        self.orders_at = Gauge(
            "lowtide_dispatcher_last_orders_timestamp_seconds", "When the hub last gave orders", registry=registry
        )

    def count_runs(self, cluster: str, sightings: Iterable[Sighting]) -> None:
        tally = Tally[str](sighting.progress for sighting in sightings)
        for progress in _HELD:
            self.runs.labels(cluster, progress).set(tally[progress])

    def forget(self, cluster: str) -> None:
        with suppress(KeyError):
            self.ready.remove(cluster)
        for progress in _HELD:
            with suppress(KeyError):
                self.runs.remove(cluster, progress)
