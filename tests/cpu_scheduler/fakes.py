"""A hypervisor on which each sample is one second later, and on which anything may go wrong."""

from dataclasses import dataclass
from datetime import UTC, datetime

from lowtide.errors import Unavailable
from lowtide.messages.hosts import HostReported
from lowtide_cpu_scheduler.agent import Agent
from lowtide_cpu_scheduler.hypervisor import PinRefused
from lowtide_cpu_scheduler.metrics import Metrics
from lowtide_cpu_scheduler.pinning.samples import PcpuSample, Sample, VcpuSample, VmSample
from lowtide_cpu_scheduler.settings import CpuSchedulerSettings

NOW = datetime(2025, 6, 1, 12, tzinfo=UTC)


@dataclass
class FakeVcpu:
    load: float
    affinity: frozenset[int]
    ran_seconds: float = 100


class FakeHypervisor:
    """Each keyword is a one-vCPU VM with that load, pinned to pCPU 0."""

    def __init__(self, pcpus=2, **loads):
        self.online, self.seconds = set(range(pcpus)), 0
        self.vms = {name: [FakeVcpu(load, frozenset({0}))] for name, load in loads.items()}
        self.refused_pcpus, self.unreadable, self.is_up, self.tries = set(), set(), True, 0
        self.before_pin, self.busy_pcpus = lambda: None, set()

    def sample(self):
        self._check()
        self.seconds += 1
        vms = {}
        for name, vcpus in list(self.vms.items()):
            for each in vcpus:
                each.ran_seconds += each.load
            if name not in self.unreadable:
                vms[name] = VmSample(name, {i: VcpuSample(v.ran_seconds, 0, v.affinity) for i, v in enumerate(vcpus)})
        pcpus = {n: PcpuSample(0, n, self.seconds * (n in self.busy_pcpus)) for n in sorted(self.online)}
        return Sample(self.seconds, pcpus, vms, frozenset(self.unreadable))

    def pin(self, instance, vcpu, pcpus):
        self.tries += 1
        self.before_pin()
        self._check()
        if vcpu >= len(self.vms.get(instance, ())):
            return False
        if self.refused_pcpus & set(pcpus):
            raise PinRefused("outside its cpuset")
        self.vms[instance][vcpu].affinity = frozenset(pcpus)
        return True

    def close(self):
        pass

    def pins(self):
        """Of every vCPU, sorted. One that floats counts once for each pCPU."""
        return sorted(pcpu for vcpus in self.vms.values() for each in vcpus for pcpu in each.affinity)

    def _check(self):
        if not self.is_up:
            raise Unavailable("libvirt does not answer.")


def host_report(name, at) -> HostReported:
    """Of a dry run that finds two busy VMs on one of two pCPUs."""
    agent = Agent(CpuSchedulerSettings(host_name=name), FakeHypervisor(a=0.6, b=0.6), None, Metrics())
    agent.cycle(at, None)
    return agent.cycle(at, None)
