"""What the agent carries from one decision to the next: smoothed loads, and who must rest. Replay uses it too."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from lowtide_cpu_scheduler.pinning.host import Host, Pin, Policy, Vcpu

BARRED_CYCLES = 20
"""For which a pin that was refused is not tried again."""

Key = tuple[str, int]


@dataclass(frozen=True)
class Memory:
    vcpu_loads: Mapping[Key, float] = field(default_factory=dict)
    pcpu_loads: Mapping[int, float] = field(default_factory=dict)
    resting: Mapping[Key, int] = field(default_factory=dict)
    barred: Mapping[tuple[Key, int], int] = field(default_factory=dict)
    """These two hold the cycles that are left."""


def key(vcpu: Vcpu | Pin) -> Key:
    return vcpu.vm, vcpu.index


def as_remembered(measured: Host, memory: Memory, smoothing: float) -> Host:
    """`smoothing` is the weight of the new sample."""

    def smoothed(load: float, before: float | None) -> float:
        return load if before is None else before + smoothing * (load - before)

    barred: dict[Key, tuple[int, ...]] = {}
    for vcpu, pcpu in memory.barred:
        barred[vcpu] = (*barred.get(vcpu, ()), pcpu)
    pcpus = (p.model_copy(update={"load": smoothed(p.load, memory.pcpu_loads.get(p.index))}) for p in measured.pcpus)
    vcpus = (
        each.model_copy(
            update={
                "load": smoothed(each.load, memory.vcpu_loads.get(key(each))),
                "resting": key(each) in memory.resting,
                "barred": barred.get(key(each), ()),
            }
        )
        for each in measured.vcpus
    )
    return measured.model_copy(update={"pcpus": tuple(pcpus), "vcpus": tuple(vcpus)})


def remember(host: Host, memory: Memory, pinned: Collection[Pin], refused: Collection[Pin], rest_cycles: int) -> Memory:
    """`host` is what was decided on. What it no longer has is forgotten."""
    had_a_pin = {key(each) for each in host.vcpus if each.pcpu is not None}
    resting = {vcpu: left - 1 for vcpu, left in memory.resting.items()}
    resting |= {key(pin): rest_cycles for pin in pinned if key(pin) in had_a_pin}
    barred = {pin: left - 1 for pin, left in memory.barred.items()}
    barred |= {(key(pin), pin.pcpu): BARRED_CYCLES for pin in refused}
    return Memory(
        vcpu_loads={key(each): each.load for each in host.vcpus},
        pcpu_loads={each.index: each.load for each in host.pcpus},
        resting={vcpu: left for vcpu, left in resting.items() if left},
        barred={pin: left for pin, left in barred.items() if left},
    )


def changed(host: Host, pins: Collection[Pin]) -> list[Pin]:
    return [pin for pin, vcpu in zip(pins, host.vcpus, strict=True) if pin.pcpu != vcpu.pcpu]


def policy_for(usual: Policy, last: Policy, intensity: float | None, pack_above: float | None) -> Policy:
    """Once it packs, it goes on until the grid is a tenth cleaner than the mark, so that it does not flap there."""
    if intensity is None or pack_above is None:
        return usual
    return "pack" if intensity > pack_above * (0.9 if last == "pack" else 1) else usual
