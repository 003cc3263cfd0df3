"""Kepler's and dcgm-exporter's metrics: their names, labels and units, and which of them overlap."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lowtide_hub.meters.counters import Drawn, Sample, Unmetered, joined, measure


class Metric(NamedTuple):
    name: str
    pod_label: str
    namespace_label: str
    joules: float = 1
    """In one of its units."""

    def selector(self, namespace: str, pods: Sequence[str]) -> str:
        """PromQL for exactly these Pods. A regular expression there must match the whole name."""
        names = "|".join(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", each) for each in pods)
        of_pods = f"={_quoted(pods[0])}" if len(pods) == 1 else f"=~{_quoted(names)}"
        return f"{self.name}{{{self.namespace_label}={_quoted(namespace)},{self.pod_label}{of_pods}}}"


class Samples(NamedTuple):
    """One series of a metric, in joules."""

    labels: Mapping[str, str]
    values: Sequence[Sample]


KEPLER_CPU = Metric("kepler_pod_cpu_joules_total", "pod_name", "pod_namespace")
KEPLER_GPU = Metric("kepler_pod_gpu_joules_total", "pod_name", "pod_namespace")
EARLY_KEPLER = Metric("kepler_container_joules_total", "pod_name", "container_namespace")
"""Before 0.10. It holds the container's GPUs too."""
EARLY_KEPLER_GPU = Metric("kepler_container_gpu_joules_total", "pod_name", "container_namespace")
DCGM = tuple(
    Metric("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", *labels, joules=1e-3)
    for labels in (("pod", "namespace"), ("exported_pod", "exported_namespace"), ("pod_name", "pod_namespace"))
)
"""Prometheus renames the first labels to the second where a scrape has its own. The third are the exporter's oldest."""
CPU_METRICS = (KEPLER_CPU, EARLY_KEPLER)
GPU_METRICS = (*DCGM, KEPLER_GPU, EARLY_KEPLER_GPU)

_ZONES = (("package", "dram"), ("psys",), ("core", "uncore", "dram"), ("pp0", "pp1", "dram"), ("",))
"""Sets of RAPL's zones that do not overlap, each led by the one that it needs. The last is for a counter with none."""
_OF_A_SHARED_GPU = ("GPU_I_ID", "vgpu")
"""With either label, dcgm-exporter gives each Pod the energy of the whole card."""


@dataclass(frozen=True)
class PodMeters:
    """All that Prometheus has of one Pod."""

    name: str
    start: float
    end: float
    now: float
    series: Mapping[Metric, Sequence[Samples]]

    def cpus(self, *, has_gpus: bool) -> tuple[list[Drawn], list[Drawn]]:
        """Its CPUs' and memory's counters, and those of the GPUs that must be taken off them."""
        what = f"Kepler's counter of the Pod {self.name}"
        if zones := self._by(KEPLER_CPU, "zone"):
            found = [each for zone in _apart(zones, what) for each in self._measure([zones[zone]], what)]
            return _moving(found, what), []
        if not (containers := self._of_containers(EARLY_KEPLER)):
            raise Unmetered(f"Prometheus has no samples from Kepler for the Pod {self.name}")
        gpus = self._of_containers(EARLY_KEPLER_GPU) if has_gpus else []
        return _moving(self._measure(containers, what), what), self._measure(gpus, what) if gpus else []

    def gpus(self, *, are_whole: bool) -> tuple[list[Drawn], int | None]:
        """Its GPUs' counters, and how many GPUs those are if they say. One exporter is taken, so none counts twice."""
        of_dcgm = [each for metric in DCGM for each in self.series.get(metric, ())]
        is_shared = not are_whole or any(each.labels.get(name) for each in of_dcgm for name in _OF_A_SHARED_GPU)
        if of_dcgm and not is_shared:
            cards = _grouped(of_dcgm, "UUID", "gpu")
            what = f"dcgm-exporter's counter of a GPU of the Pod {self.name}"
            found = (measure([card], self.start, self.end, self.now, what, of_cards=True) for card in cards.values())
            return [each for card in found for each in _moving(card, what)], len(cards)
        what = f"Kepler's counter of the GPUs of the Pod {self.name}"
        if counters := [*self._by(KEPLER_GPU, "gpu").values()] or self._of_containers(EARLY_KEPLER_GPU):
            return _moving(self._measure(counters, what), what), None
        if of_dcgm:
            raise Unmetered(f"the Pod {self.name} had only a share of a GPU, and dcgm-exporter meters whole ones")
        return [], 0

    def _by(self, metric: Metric, *labels: str) -> dict[tuple[str, ...], list[Sample]]:
        return _grouped(self.series.get(metric, ()), *labels)

    def _of_containers(self, metric: Metric) -> list[list[Sample]]:
        """Each container has a counter of its dynamic power, and one of its share of the idle power."""
        return [*self._by(metric, "container_id", "container_name", "mode").values()]

    def _measure(self, counters: Sequence[Sequence[Sample]], what: str) -> list[Drawn]:
        return measure(counters, self.start, self.end, self.now, what)


def _grouped(series: Iterable[Samples], *labels: str) -> dict[tuple[str, ...], list[Sample]]:
    """By the labels that tell counters apart. Others, such as Kepler's `state` or a scrape's `job`, make copies."""
    copies = defaultdict(list)
    for each in series:
        copies[tuple(each.labels.get(name, "") for name in labels)].append(each.values)
    return {key: joined(each) for key, each in copies.items()}


def _apart(zones: Iterable[tuple[str, ...]], what: str) -> list[tuple[str, ...]]:
    """The zones to add up. A socket's may be numbered, as in `package-0`."""
    kinds = {zone: re.sub(r"-\d+$", "", zone[0].lower()) for zone in zones}
    if wanted := next((each for each in _ZONES if each[0] in kinds.values()), None):
        return [zone for zone, kind in kinds.items() if kind in wanted]
    raise Unmetered(f"{what} has no zone that is known to cover a CPU")


def _moving(counters: list[Drawn], what: str) -> list[Drawn]:
    if not any(each.has_moved for each in counters):
        raise Unmetered(f"{what} never moved")
    return counters


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
