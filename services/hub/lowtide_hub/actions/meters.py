"""Reads the meters of jobs that have ended, and checks those of clusters."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from statistics import fmean

from lowtide.api.meters import MeterRecord, WattsCompared
from lowtide_hub.actions.prometheus import Unreadable, connect
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job
from lowtide_hub.meters.counters import TooEarly, Unmetered
from lowtide_hub.meters.exporters import CPU_METRICS, GPU_METRICS
from lowtide_hub.meters.measured import Measured, measured_in
from lowtide_hub.meters.readings import Part, Reading, metered_runs, parts_of, read
from lowtide_hub.receipts.bills import Bill
from lowtide_hub.store import measured_watts

LATE_SAMPLES = timedelta(minutes=20)
"""Samples that are missing are asked for again for this long after a job's end, since remote storage may lag."""
OUTAGE = timedelta(days=1)
"""The same for a Prometheus that cannot be read."""
JOB_SECONDS = 60.0
CHECK_SECONDS = 4.0
"""Less than `lowtide doctor` waits for the hub."""
COMPARED = timedelta(days=30)


@dataclass(frozen=True)
class Metered:
    bill: Bill
    measured: Sequence[Measured] = ()


class MeterReader:
    """For one round of receipts. A Prometheus that fails is not asked again in it, so it holds others up only once."""

    def __init__(self, clusters: Mapping[str, Cluster]) -> None:
        self._clusters = clusters
        self._unreadable: dict[str, str] = {}

    async def meter(self, job: Job, modelled: Bill, finest_seconds: float, now: datetime) -> Metered:
        """Its bill on measured energy, or else the modelled one with the reason, and whether to try again."""
        age, patience = now - (job.ended_at or now), timedelta()
        try:
            parts, patience = parts_of(job, now), LATE_SAMPLES
            async with asyncio.timeout(JOB_SECONDS):
                readings = [await self._read(job, part, now) for part in parts]
        except (TooEarly, Unreadable) as why:
            return Metered(_unmetered(modelled, str(why), again=age < OUTAGE))
        except Unmetered as why:
            return Metered(_unmetered(modelled, str(why), again=age < patience))
        except TimeoutError:
            why_not = f"its samples could not be read within {JOB_SECONDS:g} s"
            return Metered(_unmetered(modelled, why_not, again=age < LATE_SAMPLES))
        runs = await asyncio.to_thread(metered_runs, job, readings, finest_seconds)
        homes = tuple(replace(each, before=None, is_metered=True) for each in modelled.homes)
        bill = replace(modelled, runs=runs, homes=homes, why_modelled="", awaits_meters=False)
        return Metered(bill, measured_in(job, readings))

    async def _read(self, job: Job, part: Part, now: datetime) -> Reading:
        name = part.attempt.site.cluster
        if not (cluster := self._clusters.get(name)) or not cluster.spec.prometheus_url:
            raise Unmetered(f"{name} no longer has a prometheus_url")
        if name in self._unreadable:
            raise Unreadable(self._unreadable[name])
        metrics = (*CPU_METRICS, *(GPU_METRICS if job.spec.demand.gpu else ()))
        try:
            async with connect(cluster.spec.prometheus_url) as prometheus:
                answers = await prometheus.samples(metrics, part.lives, now.timestamp())
        except Unreadable as why:
            self._unreadable[name] = f"the Prometheus of {name} {why}"
            raise Unreadable(self._unreadable[name]) from None
        return await asyncio.to_thread(read, job, part, answers, now)


def _unmetered(bill: Bill, why: str, *, again: bool) -> Bill:
    return replace(bill, why_modelled=why, awaits_meters=again)


async def check_meters(hub: Context) -> list[MeterRecord]:
    """Of each cluster that has a `prometheus_url`."""
    metered = [each for each in (await hub.clusters()).values() if each.spec.prometheus_url]
    async with hub.database.read() as connection:
        measured = await measured_watts.since(connection, hub.clock() - COMPARED)
    return await asyncio.gather(*(_check(each, [x for x in measured if x.cluster == each.name]) for each in metered))


async def _check(cluster: Cluster, measured: Sequence[Measured]) -> MeterRecord:
    names, problem = sorted({each.name for each in (*CPU_METRICS, *GPU_METRICS)}), ""
    try:
        async with asyncio.timeout(CHECK_SECONDS), connect(cluster.spec.prometheus_url or "") as prometheus:
            names = [name for name in names if await prometheus.has(name)]
    except TimeoutError:
        names, problem = [], f"gave no answer within {CHECK_SECONDS:g} s"
    except Unreadable as why:
        names, problem = [], str(why)
    watts = tuple(_compared(cluster, measured))
    return MeterRecord(cluster=cluster.name, problem=problem, metrics=tuple(names), watts=watts)


def _compared(cluster: Cluster, measured: Sequence[Measured]) -> Iterator[WattsCompared]:
    def compared(figure: str, stated: float, found: list[tuple[float, int]]) -> WattsCompared:
        watts, runs = zip(*found, strict=True)
        return WattsCompared(figure=figure, stated=stated, measured=round(fmean(watts, runs), 3), runs=sum(runs))

    if measured:
        yield compared("watt_cpu", cluster.spec.watt_cpu, [(each.watt_cpu, each.runs) for each in measured])
    for name in sorted({each.gpu_type for each in measured if each.watt_gpu}):
        found = [(each.watt_gpu, each.runs) for each in measured if each.watt_gpu and each.gpu_type == name]
        yield compared(f"gpus.{name}.watts" if name else "watt_gpu", cluster.site_for(name or None).watt_gpu, found)
