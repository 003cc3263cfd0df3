"""What is left of teams' carbon budgets. Work that has started is priced afresh, as its receipts will be."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from lowtide.budgets import Budget, next_month
from lowtide.carbon import Series
from lowtide.sites import Site, spot_carbon
from lowtide_hub.jobs.model import Job


def budgets_of(
    limits_g: Mapping[str, float],
    receipts_g: Mapping[str, float],
    started: Iterable[Job],
    carbon: Mapping[str, Series],
    now: datetime,
) -> dict[str, Budget]:
    """By team."""
    started_g = dict.fromkeys(limits_g, 0.0)
    for job in started:
        started_g[job.spec.team] += 0 if job.receipt else _started_g(job, carbon, now)
    return {
        team: Budget(limit_g=limit_g, renews_at=next_month(now), receipts_g=receipts_g[team], started_g=started_g[team])
        for team, limit_g in limits_g.items()
    }


def run_g(
    watts: float, site: Site, start: datetime, end: datetime, carbon: Mapping[str, Series], planned_g: float | None
) -> float:
    """What these watts emit there in that time. With no word of the zone its plan stands in, or else a dirty grid."""
    if (known := site.carbon_in(carbon)) is None and planned_g is not None:
        return planned_g
    return spot_carbon(watts, start, end, known).co2_g


def span_of(started: Sequence[Job], longest: timedelta, now: datetime) -> tuple[datetime, datetime]:
    """The time whose carbon prices these jobs and any that start now: from the first start until the last end."""
    starts = (each.started_at for job in started for each in job.attempts if each.started_at)
    ends = (max(now, job.resumes_at or now) + job.runtime for job in started)
    return min((now, *starts)), max((now + longest, *ends)) + timedelta(minutes=1)


def _started_g(job: Job, carbon: Mapping[str, Series], now: datetime) -> float:
    """Every attempt so far, overruns included, and the rest of one that is under way or paused."""
    runs = [(each.site, start, end) for each in job.attempts if each.ended_at for start, end in each.stretches(now)]
    if attempt := job.live_attempt:
        began = (attempt.started_at or now) + attempt.paused_for(now)
        runs.append((attempt.site, began, max(now, began + job.runtime)))
    elif job.resumes_at:
        runs.append((job.attempts[-1].site, job.resumes_at, job.resumes_at + job.runtime))
    total_g = (job.move.estimated_co2_g or 0) if job.move and not attempt else 0
    for site, start, end in runs:
        whole_g = job.plan.estimated_co2_g if job.plan and job.place and job.place.cluster == site.cluster else None
        watts = site.watts(job.spec.demand) * job.watts_ratio
        total_g += run_g(watts, site, start, end, carbon, whole_g and whole_g * ((end - start) / job.runtime))
    return total_g
