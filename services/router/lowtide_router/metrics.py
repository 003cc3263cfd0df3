"""What the router tells Prometheus, under k8s-carbonrouter's names."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from lowtide.messages.traffic import flavour_name


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self._requests = Counter(
            "router_ingress_http_requests", "Requests taken in", ["flavour", "status"], registry=registry
        )
        self._seconds = Histogram(
            "router_request_duration_seconds", "From a request to the start of its reply", registry=registry
        )
        self.valid_seconds = Gauge("router_schedule_valid_seconds", "Until the schedule expires", registry=registry)
        self.waiting = Gauge("router_calls_waiting", "Calls that have no reply yet", registry=registry)
        self.streams = Gauge("router_streams_open", "Replies that are being streamed", registry=registry)
        self.held_bytes = Gauge("router_held_bytes", "Bodies held, and room kept for streams", registry=registry)
        self._counters: dict[tuple[int, int], Counter] = {}

    def count(self, precision: int, status: int, seconds: float) -> None:
        if not (counter := self._counters.get((precision, status))):
            flavour = flavour_name(precision) if precision else "none"
            counter = self._counters[precision, status] = self._requests.labels(flavour, status)
        counter.inc()
        self._seconds.observe(seconds)
