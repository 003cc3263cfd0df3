"""The cycle: sample, decide, pin what changed, and tell of it. It blocks, so it runs in a thread."""

import threading
import time
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

import structlog

from lowtide.errors import Unavailable
from lowtide.messages.hosts import HostReported, Move, PcpuLoad, VcpuPin
from lowtide_cpu_scheduler.hypervisor import Hypervisor, PinRefused
from lowtide_cpu_scheduler.metrics import Metrics
from lowtide_cpu_scheduler.originals import Originals
from lowtide_cpu_scheduler.pinning.cycle import Memory, as_remembered, changed, key, policy_for, remember
from lowtide_cpu_scheduler.pinning.decide import decide
from lowtide_cpu_scheduler.pinning.host import Host, Pin
from lowtide_cpu_scheduler.pinning.samples import Sample, measure
from lowtide_cpu_scheduler.settings import CpuSchedulerSettings, cpu_set

log = structlog.get_logger()

MOVES_SHOWN = 50
NOT_PUT_BACK = "original pins were not put back, and are kept for the next stop"


class Agent:
    """With no `originals` it is on a dry run, and changes nothing."""

    def __init__(
        self, settings: CpuSchedulerSettings, hypervisor: Hypervisor, originals: Originals | None, metrics: Metrics
    ) -> None:
        self._settings, self._hypervisor, self._originals, self._metrics = settings, hypervisor, originals, metrics
        self._reserved, self._policy = cpu_set(settings.reserved_cpus), settings.pin_policy
        self._last: Sample | None = None
        self._memory = Memory()
        self._moves, self._recent = 0, deque[Move](maxlen=MOVES_SHOWN)
        self._warnings: tuple[str, ...] = ()
        self._turn, self._has_stopped = threading.Lock(), False

    def cycle(self, now: datetime, intensity: float | None) -> HostReported | None:
        """None until there are two samples."""
        with self._turn:
            before, self._last = self._last, None  # after an outage, it starts from a fresh one
            if self._has_stopped:
                return None
            after = self._last = self._hypervisor.sample()
            self._keep_originals_of(after.unread | {vm.instance for vm in after.vms.values()})
            if after.pcpus.keys() <= self._reserved:
                raise Unavailable("Every pCPU that is online is reserved. Reserve fewer.")
            return self._decide_and_pin(before, after, now, intensity) if before else None

    def restore(self) -> None:
        """Put back the original pins. Those that cannot be stay on disk, for the next clean stop."""
        self._has_stopped = True  # before the turn, so that a cycle under way makes no more pins
        with self._turn:
            if self._originals:
                left = [vm for vm, pins in self._originals.pins.items() if not self._restore(vm, pins)]
                self._keep_originals_of(left)
            self._hypervisor.close()

    def _keep_originals_of(self, instances: Collection[str]) -> None:
        if self._originals:
            with suppress(Unavailable):  # a full disk only puts the tidying off
                self._originals.keep_only(instances)

    def _decide_and_pin(self, before: Sample, after: Sample, now: datetime, intensity: float | None) -> HostReported:
        settings = self._settings
        self._policy = policy_for(settings.pin_policy, self._policy, intensity, settings.pack_above)
        measured = measure(
            before,
            after,
            self._memory.vcpu_loads,
            reserved=self._reserved,
            leave_alone=settings.leave_alone,
            max_vcpus_per_pcpu=settings.max_vcpus_per_pcpu,
        )
        host, began = as_remembered(measured, self._memory, settings.smoothing), time.monotonic()
        pinning = decide(host, self._policy, settings)
        self._metrics.solve.observe(solve_seconds := time.monotonic() - began)
        wanted = changed(host, pinning.pins)
        pinned, refused = list[Pin](), dict[Pin, str]()
        try:
            self._pin(after, wanted, pinned, refused)
        finally:  # pins made before an outage count too
            self._memory = remember(host, self._memory, pinned, refused, settings.rest_cycles)
            self._note(host, pinned, (*pinning.warnings, *refused.values()), now)
        pcpus, vcpus = _as_pinned(host, pinned)
        return HostReported(
            name=settings.host_name,
            at=now,
            cycle_seconds=settings.cycle_seconds,
            policy=self._policy,
            dry_run=not self._originals,
            zone=settings.zone,
            intensity=intensity,
            pcpus=pcpus,
            vcpus=vcpus,
            idle_cores=len(
                {(p.numa, p.core) for p in pcpus if not p.reserved} - {(p.numa, p.core) for p in pcpus if p.vcpus}
            ),
            moves=self._moves,
            recent_moves=tuple(self._recent),
            proposed=() if self._originals else _moves(host, wanted, now),
            solve_seconds=round(solve_seconds, 6),
            warnings=self._warnings,
        )

    def _pin(self, sample: Sample, pins: list[Pin], pinned: list[Pin], refused: dict[Pin, str]) -> None:
        """Adds each pin to `pinned`, or with the reason to `refused`, as it goes."""
        if not self._originals:
            return
        vms = {pin.vm: sample.vms[pin.vm] for pin in pins}
        self._originals.keep({vm.instance: {i: each.affinity for i, each in vm.vcpus.items()} for vm in vms.values()})
        for pin in pins:
            if self._has_stopped:
                return
            try:
                if self._hypervisor.pin(vms[pin.vm].instance, pin.index, {pin.pcpu}):
                    pinned.append(pin)
            except PinRefused as error:
                self._metrics.refusals.inc()
                refused[pin] = f"libvirt refused to pin vCPU {pin.index} of {pin.vm} to pCPU {pin.pcpu}: {error}"

    def _note(self, host: Host, pinned: list[Pin], warnings: tuple[str, ...], now: datetime) -> None:
        for move in _moves(host, pinned, now):
            log.info("vCPU pinned", vm=move.vm, vcpu=move.index, was=move.was, pcpu=move.pcpu)
            self._recent.append(move)
            if move.was is not None:
                self._moves += 1
                self._metrics.moves.inc()
        for warning in set(warnings) - set(self._warnings):
            log.warning(warning)
        self._warnings = warnings

    def _restore(self, instance: str, pins: dict[int, frozenset[int]]) -> bool:
        reason = None
        for vcpu, pcpus in pins.items():
            try:
                self._hypervisor.pin(instance, vcpu, pcpus)
            except (PinRefused, Unavailable) as error:
                reason = str(error)
        if reason is not None:
            log.warning(NOT_PUT_BACK, vm=instance, reason=reason)
        return reason is None


def _moves(host: Host, pins: list[Pin], now: datetime) -> tuple[Move, ...]:
    were = {key(each): each.pcpu for each in host.vcpus}
    return tuple(Move(at=now, was=were[key(pin)], **dict(pin)) for pin in pins)


def _as_pinned(host: Host, pinned: list[Pin]) -> tuple[tuple[PcpuLoad, ...], tuple[VcpuPin, ...]]:
    new = {key(pin): pin.pcpu for pin in pinned}
    vcpus = tuple(
        VcpuPin(vm=v.vm, index=v.index, load=round(v.load, 4), pcpu=new.get(key(v), v.pcpu)) for v in host.vcpus
    )
    on: dict[int | None, list[float]] = {}
    for each in vcpus:
        on.setdefault(each.pcpu, []).append(each.load)
    pcpus = tuple(
        PcpuLoad(
            **each.model_dump(exclude={"load"}),
            load=round(each.load + sum(on.get(each.index, ())), 4),
            own_load=round(each.load, 4),
            vcpus=len(on.get(each.index, ())),
        )
        for each in host.pcpus
    )
    return pcpus, vcpus
