"""What the cpu-scheduler tells Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from lowtide.messages.hosts import HostReported


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.moves = Counter("lowtide_pin_moves", "vCPUs moved from one pCPU to another", registry=registry)
        self.refusals = Counter("lowtide_pin_refusals", "Pins that libvirt refused", registry=registry)
        self.solve = Histogram("lowtide_pin_solve_seconds", "Time to decide", registry=registry)
        self._load = Gauge(
            "lowtide_pcpu_load_cores", "A pCPU's smoothed load, with the host's own", ["pcpu"], registry=registry
        )
        self._vcpus = Gauge("lowtide_host_vcpus", "vCPUs that the agent pins", registry=registry)
        self._idle = Gauge("lowtide_host_idle_cores", "Cores with no vCPU pinned to them", registry=registry)
        self._policy = Gauge("lowtide_pin_policy", "1 for the policy in force", ["policy"], registry=registry)

    def show(self, report: HostReported) -> None:
        self._load.clear()
        for pcpu in report.pcpus:
            self._load.labels(pcpu.index).set(pcpu.load)
        self._policy.clear()
        self._policy.labels(report.policy).set(1)
        self._vcpus.set(len(report.vcpus))
        self._idle.set(report.idle_cores)
