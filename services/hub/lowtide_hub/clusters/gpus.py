"""A cluster's types of GPU: what each draws, and how many of each Lowtide may use."""

import re
from collections.abc import Collection, Mapping

from lowtide.api.gpu_types import GpuType
from lowtide.resources import GPU_TYPE, Resources

TYPICAL_WATTS = {
    "t4": 70,
    "l4": 72,
    "a10": 150,
    "a10g": 150,
    "p40": 250,
    "p100": 250,
    "v100": 300,
    "l40s": 350,
    "a100": 400,
    "h100": 700,
    "h200": 700,
    "mi300x": 750,
    "b200": 1000,
}
"""The rated power of each model, in its SXM form where it has several."""

GpuCounts = dict[str | None, float]
"""By type, with None for the GPUs of no type."""


def typical_watts(gpu_type: str) -> float | None:
    """By the model that its name begins with. A MIG instance draws its sevenths of the GPU."""
    watts, mig = TYPICAL_WATTS.get(gpu_type.partition("-")[0]), re.search(r"-mig-([1-7])g", gpu_type)
    return round(watts * int(mig[1]) / 7, 1) if watts and mig else watts


def counts_in(resources: Resources) -> GpuCounts:
    counts: GpuCounts = {None: resources[GPU_TYPE]}
    return counts | dict(resources.gpu_types.items())


def with_pools(nodes: GpuCounts, pools: GpuCounts, named: Collection[str], gpu_total: float) -> GpuCounts:
    """What Nodes and pools offer together. The Nodes may be the pools' own, so both count only within `gpu_total`."""
    certain = {name: max(nodes.get(name, 0), pools.get(name, 0)) for name in nodes | pools}
    spare = max(0, gpu_total - sum(count for name, count in certain.items() if name not in named))
    both = {name: nodes.get(name, 0) + pools.get(name, 0) for name in certain}
    return {name: count if name in named else min(count, certain[name] + spare) for name, count in both.items()}


def usable_gpus(
    offered: GpuCounts, named: Mapping[str, GpuType], gpu_total: float, labelled: Collection[str]
) -> dict[str, float]:
    """The GPUs of a cluster's capacity, by resource.

    A named type that no Node is labelled with is taken to be the unlabelled GPUs. All others share `gpu_total`.
    """
    left, counts = dict(offered), {}
    for name, stated in named.items():
        source = name if name in labelled else None
        counts[name] = min(stated.count, left.get(source, 0))
        left[source] = left.get(source, 0) - counts[name]
    others = {name: count for name, count in left.items() if name not in named}
    total = sum(counts.values()) + min(gpu_total, sum(others.values()))
    for name in sorted(filter(None, others)):
        counts[name] = min(others[name], gpu_total)
        if named:  # only the total bounds their sum, and they must not take the named types' part of it
            gpu_total -= counts[name]
    return {"gpu": total} | {GPU_TYPE + name: count for name, count in counts.items()}
