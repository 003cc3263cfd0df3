"""What a policy would have done over a trace. Each step is judged on pins that were chosen before it was seen."""

from collections.abc import Sequence

import numpy as np

from lowtide.values import Value
from lowtide_cpu_scheduler.pinning.cycle import Memory, as_remembered, changed, remember
from lowtide_cpu_scheduler.pinning.decide import decide
from lowtide_cpu_scheduler.pinning.host import Host, Policy, Prices
from lowtide_cpu_scheduler.pinning.layout import Floats, Layout


class Replayed(Value):
    policy: str
    steps: int
    moves: int
    overloaded_percent: float
    """Of pCPUs and steps, those with more than a core's worth of load."""
    unserved_percent: float
    """Of all load, the part beyond that."""
    mean_idle_cores: float


def replay(
    host: Host, loads: Floats, policy: Policy | None, prices: Prices, *, smoothing: float, rest_cycles: int
) -> Replayed:
    """`loads` is by step and vCPU. With no policy, nothing is repinned. A vCPU with no pin starts as in `dealt`."""
    host, memory, moves = dealt(host), Memory(), 0
    overloaded = unserved = idle = 0.0
    for step in loads:
        host = _with(host, "load", step.tolist())
        layout = Layout.of(host, len(host.vcpus))
        excess = layout.loads(layout.home) - 1
        overloaded += float(np.mean(excess > 1e-9))
        unserved += float(excess.clip(0).sum())
        idle += layout.idle_cores(layout.home)
        if policy:
            seen = as_remembered(host, memory, smoothing)
            pinning = decide(seen, policy, prices)
            memory = remember(seen, memory, changed(seen, pinning.pins), (), rest_cycles)
            host, moves = _with(host, "pcpu", [pin.pcpu for pin in pinning.pins]), moves + pinning.moves
    return Replayed(
        policy=policy or "no repinning",
        steps=len(loads),
        moves=moves,
        overloaded_percent=round(100 * overloaded / len(loads), 4),
        unserved_percent=round(100 * unserved / max(1e-9, float(loads.sum())), 4),
        mean_idle_cores=round(idle / len(loads), 2),
    )


def dealt(host: Host) -> Host:
    """Each vCPU without a usable pin goes to the pCPU with the fewest, as by someone who knew nothing of loads."""
    counts = {each.index: 0 for each in host.pcpus if not each.reserved}
    pins = [each.pcpu if each.pcpu in counts else None for each in host.vcpus]
    for pin in pins:
        if pin is not None:
            counts[pin] += 1
    for number, pin in enumerate(pins):
        if pin is None:
            pins[number] = emptiest = min(counts, key=counts.__getitem__)
            counts[emptiest] += 1
    return _with(host, "pcpu", pins)


def _with(host: Host, field: str, values: Sequence[object]) -> Host:
    vcpus = tuple(each.model_copy(update={field: value}) for each, value in zip(host.vcpus, values, strict=True))
    return host.model_copy(update={"vcpus": vcpus})
