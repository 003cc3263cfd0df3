"""The cpu-scheduler's settings."""

import re
import socket
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from lowtide.settings import Settings
from lowtide.values import Amount, Count, Positive, Text
from lowtide_cpu_scheduler.pinning.host import Load, Policy, Prices


def cpu_set(text: str) -> frozenset[int]:
    """As Linux writes one: `0-1,8`."""
    spans = [re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", span.strip()) for span in text.split(",") if span.strip()]
    bounds = [(int(span[1]), int(span[2] or span[1])) for span in spans if span]
    if len(bounds) < len(spans) or any(first > last for first, last in bounds):
        raise ValueError("is not a list of CPUs; write it as in 0-1,8")
    return frozenset(index for first, last in bounds for index in range(first, last + 1))


def _is_a_cpu_set(text: str) -> str:
    cpu_set(text)
    return text


class CpuSchedulerSettings(Settings, Prices):
    model_config = Settings.model_config

    libvirt: Text = Field("qemu:///system", description="The hypervisor's URI")
    host_name: Text = Field(
        default_factory=socket.gethostname, description="What the hub lists this host as; by default, its own name"
    )
    pin_policy: Policy = Field("balance", description="`balance`, `threshold` or `pack`")
    cycle_seconds: Annotated[Positive, Field(ge=0.1)] = Field(5, description="From one decision to the next")
    dry_run: bool = Field(False, description="Decide and report, but pin nothing")
    reserved_cpus: Annotated[str, BeforeValidator(str), AfterValidator(_is_a_cpu_set)] = Field(
        "", description="pCPUs that get no vCPU, as in `0-1,8`"
    )
    leave_alone: tuple[str, ...] = Field((), description="VMs that are never pinned, by name or as in `db-*`")
    max_vcpus_per_pcpu: Annotated[Count, Field(ge=1)] | None = Field(
        None, description="By default 2 for `threshold`, and otherwise no limit"
    )
    smoothing: Annotated[Positive, Field(le=1)] = Field(0.3, description="The weight of each new sample of a load")
    rest_cycles: Count = Field(1, description="For which a vCPU that was moved stays put")
    load_tolerance: Load = Field(0.05, description="How far a measured load may be off, in cores")
    restore_seconds: Positive = Field(20, description="How long a stop waits for libvirt to put the original pins back")
    zone: str | None = Field(None, description="The host's grid zone, whose carbon it asks for over the bus")
    pack_above: Amount | None = Field(None, description="It switches to `pack` while its zone is above this many g/kWh")
