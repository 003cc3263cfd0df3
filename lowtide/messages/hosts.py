"""What a cpu-scheduler says of its host."""

from datetime import datetime, timedelta

from lowtide.messages import Event
from lowtide.values import Instant, Value


class PcpuLoad(Value):
    index: int
    numa: int
    core: int | None
    reserved: bool
    load: float
    """In cores: what its vCPUs want and what the host uses itself. Over 1, some of it waits."""
    own_load: float
    vcpus: int


class VcpuPin(Value):
    vm: str
    index: int
    load: float
    pcpu: int | None


class Move(Value):
    at: Instant
    vm: str
    index: int
    was: int | None
    pcpu: int


class HostReported(Event):
    """The whole state of a host after a cycle, so that a later report makes up for any that was lost."""

    topic = "host.reported"

    name: str
    at: Instant
    cycle_seconds: float
    policy: str
    dry_run: bool
    zone: str | None
    intensity: float | None
    pcpus: tuple[PcpuLoad, ...]
    vcpus: tuple[VcpuPin, ...]
    idle_cores: int
    """Those with no vCPU on any thread. Whether they sleep, and what that saves, is not measured."""
    moves: int
    """Since the agent started."""
    recent_moves: tuple[Move, ...]
    proposed: tuple[Move, ...]
    """What a dry run would have done in this cycle."""
    solve_seconds: float
    warnings: tuple[str, ...]
    simulated: bool = False
    """Its VMs and loads are made up, as the demo's are."""

    def is_stale(self, now: datetime) -> bool:
        return now - self.at > timedelta(seconds=3 * self.cycle_seconds + 10)
