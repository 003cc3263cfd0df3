"""The watts that completed runs were measured at, and what those say of a series' next job and of a cluster."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import NamedTuple

from lowtide.api.jobs import Phase
from lowtide.resources import Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job
from lowtide_hub.meters.readings import Reading

REMEMBERED_RUNS = 10
"""A new run weighs at least one part in this many, so that a series which changes is soon followed."""
LEAST_RATIO, MOST_RATIO = 1e-3, 1e4


class Measured(NamedTuple):
    """The mean of a series' latest runs on one cluster, for each CPU and GPU that they asked for.

    It is kept in watts, and not as a ratio to the cluster's, so that it stays true when those are corrected.
    """

    team: str
    series: str
    cluster: str
    gpu_type: str
    """Empty if it has no name."""
    watt_cpu: float
    watt_gpu: float
    """0 if they had no GPU."""
    runs: int = 1

    def followed_by(self, new: "Measured") -> "Measured":
        runs = min(self.runs + 1, REMEMBERED_RUNS)
        watt_gpu = self.watt_gpu + (new.watt_gpu - self.watt_gpu) / runs
        return self._replace(
            watt_cpu=self.watt_cpu + (new.watt_cpu - self.watt_cpu) / runs,
            watt_gpu=watt_gpu if self.watt_gpu and new.watt_gpu else self.watt_gpu or new.watt_gpu,
            runs=runs,
        )


def measured_in(job: Job, readings: Iterable[Reading]) -> list[Measured]:
    """Only a job that completed teaches, since one that failed may never have got to its work."""
    demand, series = job.spec.demand, job.expected.series if job.expected else ""
    return [
        Measured(
            team=job.spec.team,
            series=series,
            cluster=each.part.attempt.site.cluster,
            gpu_type=each.part.attempt.site.gpu_type or "",
            watt_cpu=each.cpu_joules() / each.seconds / demand.cpu,
            watt_gpu=each.gpu_joules() / each.seconds / (demand.gpu or 1),
        )
        for each in readings
        if job.result is Phase.COMPLETED and demand.cpu
        if each.part.attempt.checkpointed or each.part.attempt is job.attempts[-1]
    ]


def watts_ratio(of_series: Iterable[Measured], demand: Resources, clusters: Mapping[str, Cluster]) -> float:
    """What a job of the series is expected to draw, over what clusters state. It holds for all of them alike."""
    ratios, weights = [], []
    for each in of_series:
        if cluster := clusters.get(each.cluster):
            site = cluster.site_for(each.gpu_type or None)
            watts = demand.cpu * each.watt_cpu + demand.gpu * (each.watt_gpu or site.watt_gpu)
            ratios.append(watts / stated if (stated := site.machine_watts(demand)) else 1)
            weights.append(each.runs)
    return float(f"{min(max(fmean(ratios, weights), LEAST_RATIO), MOST_RATIO):.6g}") if ratios else 1
