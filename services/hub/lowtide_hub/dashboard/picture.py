"""The fleet at a glance: each cluster's carbon, with the jobs that run and are planned on it."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal

from lowtide.api.clusters import GpuTypeRecord, Status
from lowtide.api.jobs import Phase
from lowtide.carbon import Series
from lowtide.maintenance import Windows
from lowtide.resources import Resources
from lowtide.sites import Site
from lowtide.values import Instant, Value
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.dashboard.landscape import Landscape, intensity_at, landscape
from lowtide_hub.jobs.model import Job, State

MOST_BARS = 150
"""For each cluster."""
LEAST_SLOTS = 30
_SPANS = [timedelta(minutes=minutes) for minutes in (1, 2, 5, 15, 60, 180, 360, 720, 1440, 2880, 5760, 10080)]


class Bar(Value):
    job_id: str
    team: str
    state: Literal["planned", "running", "ended", "failed"]
    submitted_at: Instant
    start: Instant
    end: Instant
    cpu: float
    co2_g: float | None
    baseline_co2_g: float | None
    saved_g: float | None
    notes: tuple[str, ...]
    """Its receipt's: why there is no saving, and what was assumed."""


class Lane(Value):
    name: str
    zone: str
    status: Status
    message: str
    cordoned: bool
    maintenance: Windows
    """Those that have not ended."""
    intensity: float | None
    marginal: bool
    """Its intensities are marginal, and cannot be compared with average ones."""
    carbon: Landscape | None
    site: Site
    capacity: Resources
    used: Resources
    gpu_types: dict[str, GpuTypeRecord]
    jobs: tuple[Bar, ...]
    jobs_not_shown: int


def span_ahead(planned: Iterable[Job], slot: timedelta, now: datetime) -> timedelta:
    """A round length that holds the plan, so that the picture does not change scale at every look.

    It is at least a day, as grids move by the day, unless slots are so short that this must be a trial.
    """
    ends = (job.place.start + job.runtime - now for job in planned if job.place)
    needed = max(timedelta(days=1) if slot >= _SPANS[0] else LEAST_SLOTS * slot, *ends, timedelta())
    return next((span for span in _SPANS if span >= needed), _SPANS[-1])


def lane(
    cluster: Cluster,
    carbon: Series | None,
    used: Resources,
    jobs: Sequence[Job],
    start: datetime,
    end: datetime,
    now: datetime,
) -> Lane:
    """`jobs` come in the order in which they deserve a place."""
    carbon = cluster.site.fixed_series(start, end) or carbon
    bars = [bar for job in jobs for bar in _bars(job, cluster.name, now) if bar.end >= start and bar.start <= end]
    return Lane(
        name=cluster.name,
        zone=cluster.site.zone,
        status=cluster.status(now),
        message=cluster.trouble(now),
        cordoned=cluster.spec.cordoned,
        maintenance=tuple(sorted((x for x in cluster.spec.maintenance if x.end > now), key=lambda x: x.start)),
        intensity=carbon and intensity_at(carbon, now),
        marginal=bool(carbon and carbon.kind.is_marginal),
        site=cluster.site,
        carbon=carbon and landscape(carbon),
        capacity=cluster.capacity + cluster.reserved,
        used=used + cluster.reserved,
        gpu_types=cluster.gpu_records(cluster.capacity - used),
        jobs=tuple(sorted(bars[:MOST_BARS], key=lambda bar: (bar.start, bar.job_id))),
        jobs_not_shown=max(0, len(bars) - MOST_BARS),
    )


def _bars(job: Job, cluster: str, now: datetime) -> Iterator[Bar]:
    def bar(state: str, start: datetime, end: datetime) -> Bar:
        receipt, estimate_g = job.receipt, job.plan and job.plan.estimated_co2_g
        figures = {
            "co2_g": receipt.co2_g if receipt else estimate_g,
            "baseline_co2_g": receipt and receipt.baseline_co2_g,
            "saved_g": receipt and receipt.saved_g,
            "notes": receipt.notes if receipt else (),
        }
        times = {"submitted_at": job.submitted_at, "start": start, "end": end}
        about = {"job_id": job.name, "team": job.spec.team, "state": state, "cpu": job.spec.demand.cpu}
        return Bar.model_validate(about | times | figures)

    if job.state is State.WAITING:
        if job.place and job.place.cluster == cluster:
            yield bar("planned", start := max(now, job.place.start), start + job.runtime)
    elif job.cluster == cluster:
        attempt = job.attempts[-1]
        if job.state is not State.ENDED:
            start, end = attempt.started_at or now, max(now, job.run_ends_at(now))
            yield bar("running" if attempt.started_at and not attempt.is_paused else "planned", start, end)
        elif attempt.started_at:
            yield bar("failed" if job.result is Phase.FAILED else "ended", attempt.started_at, attempt.ended_at or now)
