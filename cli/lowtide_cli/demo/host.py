"""The demo's host: the real pinning agent, on a simulated hypervisor."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from lowtide.service.links import Links
from lowtide.service.loops import Loop, looping
from lowtide_cpu_scheduler.agent import Agent
from lowtide_cpu_scheduler.metrics import Metrics
from lowtide_cpu_scheduler.originals import Originals
from lowtide_cpu_scheduler.pinning.samples import PcpuSample, Sample, VcpuSample, VmSample
from lowtide_cpu_scheduler.settings import CpuSchedulerSettings

NAME = "demo-host"
PCPUS = 8
CYCLE_SECONDS = 2
DAY_SECONDS = 120

# name: its vCPUs, the load of each at its busiest, and how far through the day that is
_VMS = {
    "demo-postgres-primary": (4, 0.6, 0.0),
    "demo-postgres-replica": (2, 0.3, 0.1),
    "demo-web": (4, 0.45, 0.3),
    "demo-builds": (2, 0.9, 0.6),
}


class SimulatedHypervisor:
    """VMs whose loads rise and fall with the demo's day. They begin crowded on two pCPUs."""

    def __init__(self) -> None:
        self._sampled_at, self._busy_seconds = time.monotonic(), dict.fromkeys(range(PCPUS), 0.0)
        self._vcpus = {
            vm: {index: VcpuSample(0, 0, frozenset({index % 2})) for index in range(count)}
            for vm, (count, _, _) in _VMS.items()
        }

    def sample(self) -> Sample:
        now = time.monotonic()
        seconds, self._sampled_at = now - self._sampled_at, now
        for vm, (_, peak, peak_at) in _VMS.items():
            ran = seconds * peak * (0.6 + 0.4 * math.cos(math.tau * (now / DAY_SECONDS - peak_at)))
            for index, vcpu in self._vcpus[vm].items():
                self._vcpus[vm][index] = replace(vcpu, ran_seconds=vcpu.ran_seconds + ran)
                self._busy_seconds[min(vcpu.affinity)] += ran
        pcpus = {index: PcpuSample(0, index, busy) for index, busy in self._busy_seconds.items()}
        return Sample(now, pcpus, {vm: VmSample(vm, dict(vcpus)) for vm, vcpus in self._vcpus.items()})

    def pin(self, instance: str, vcpu: int, pcpus: Collection[int]) -> bool:
        self._vcpus[instance][vcpu] = replace(self._vcpus[instance][vcpu], affinity=frozenset(pcpus))
        return True

    def close(self) -> None:
        """It holds nothing."""


@asynccontextmanager
async def simulated_host(links: Links, data_dir: Path) -> AsyncIterator[None]:
    # The defaults, since what the user has set is meant for a real host.
    settings = CpuSchedulerSettings.model_construct(host_name=NAME, cycle_seconds=CYCLE_SECONDS)
    agent = Agent(settings, SimulatedHypervisor(), Originals(data_dir / "simulated-pins.json"), Metrics())

    async def cycle() -> None:
        if report := await asyncio.to_thread(agent.cycle, links.clock(), None):
            await links.bus.publish(report.model_copy(update={"simulated": True}))

    await cycle()  # the first only takes a sample
    async with looping(Loop("simulate-host", cycle, CYCLE_SECONDS)):
        yield
