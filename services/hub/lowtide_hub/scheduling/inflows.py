"""What has been arriving lately, in a few lines, so that a plan can leave room for more of the same."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from operator import mul
from statistics import fmean
from typing import NamedTuple

from lowtide.messages.planning import Inflow
from lowtide.resources import Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job

MOST_JOBS, MOST_INFLOWS, MOST_SORTS = 2000, 12, 200
KEPT_FOR = timedelta(minutes=15)
FEWEST_JOBS = 20
"""Fewer say nothing of what is to come."""
LOOK_BACK_HOURS, HALF_LIFE_HOURS = 168, 12
PERIOD_HOURS = 6
"""The spread is between periods of this length. A fleet's first burst is taken to have lasted a whole one."""
CAUTIOUS_SPREAD, CAUTIOUS_PERIODS = (0, 1, 3), 8
"""What is assumed of a fleet with no history, and how many real periods weigh as much."""


class _Sort(NamedTuple):
    clusters: tuple[str, ...]
    needs_gpu: bool
    runtime_class: int
    slack_class: int


class _Sums(NamedTuple):
    """Of the jobs of one sort that came in one hour. Resources are times hours, and durations times CPU hours."""

    jobs: float = 0
    cpu: float = 0
    mem_gb: float = 0
    gpu: float = 0
    runtime_seconds: float = 0
    slack_seconds: float = 0


class Arrivals:
    """A week of submissions as sums by hour, so that each job is read once."""

    def __init__(self, clusters: Mapping[str, Cluster]) -> None:
        self._open = [(each, each.capacity) for each in clusters.values() if not each.spec.cordoned]
        self._sums = defaultdict[_Sort, dict[int, _Sums]](dict)
        self._since = math.inf

    def add(self, jobs: Iterable[Job], one_in: int = 1) -> None:
        """Count these jobs, in any state. If they are a sample, each stands for `one_in`."""
        for job in jobs:
            spec, demand, at = job.spec, job.spec.demand, job.submitted_at.timestamp() / 3600
            usable = tuple(each.name for each, room in self._open if spec.may_use(each) and demand.fits(room))
            minutes = job.usual_minutes
            hours, runtime, slack = one_in * minutes / 60, minutes * 60, _slack_seconds(job)
            self._since = min(self._since, at)
            if usable and not spec.is_task and (work := demand.cpu * hours):  # tiny factors may round to no work
                clusters = (job.data_home,) if job.data_home and job.data_home in usable else usable
                by_hour = self._sums[_Sort(clusters, demand.gpu > 0, _class_of(runtime), _class_of(slack))]
                more = (one_in, work, demand.mem_gb * hours, demand.gpu * hours, work * runtime, work * slack)
                by_hour[int(at)] = _Sums(*map(sum, zip(by_hour.get(int(at), _Sums()), more, strict=True)))

    def inflows(self, now: datetime) -> tuple[Inflow, ...]:
        """The heaviest first. What is too old or too slight to count is forgotten."""
        hour = now.timestamp() / 3600
        history = min(max(hour - self._since, PERIOD_HOURS), LOOK_BACK_HOURS)
        found = {}
        for sort, by_hour in self._sums.items():
            if recent := {at: sums for at, sums in by_hour.items() if at >= hour - LOOK_BACK_HOURS}:
                found[sort] = _inflow(recent, sort.clusters, hour, history), recent
        heaviest = sorted(found, key=lambda sort: (-found[sort][0].load.gpu, -found[sort][0].load.cpu))[:MOST_SORTS]
        self._sums = defaultdict(dict, {sort: found[sort][1] for sort in heaviest})
        if sum(sums.jobs for by_hour in self._sums.values() for sums in by_hour.values()) < FEWEST_JOBS:
            return ()
        return tuple(found[sort][0] for sort in heaviest[:MOST_INFLOWS])


def _class_of(seconds: float) -> int:
    """Under 3 hours, under 12, under 48, and so on."""
    return max(0, math.floor(math.log2(max(seconds, 1) / 2700) / 2))


def _slack_seconds(job: Job) -> float:
    latest = job.latest_start
    return max(0, (latest - job.runtime_margin - job.earliest_start).total_seconds()) if latest else 0


def _inflow(by_hour: Mapping[int, _Sums], clusters: tuple[str, ...], now: float, history: float) -> Inflow:
    """Times are in hours. Its means are by work done, since the few large jobs are the ones that need room kept."""
    ages = [max(0, now - at - 0.5) for at in by_hour]
    weights = [0.5 ** (age / HALF_LIFE_HOURS) for age in ages]
    total = _Sums(*(sum(map(mul, column, weights)) for column in zip(*by_hour.values(), strict=True)))
    weighted_hours = (1 - 0.5 ** (history / HALF_LIFE_HOURS)) * HALF_LIFE_HOURS / math.log(2)
    periods = [0.0] * int(history / PERIOD_HOURS)
    for age, sums in zip(ages, by_hour.values(), strict=True):
        if (period := int(age / PERIOD_HOURS)) < len(periods):
            periods[period] += sums.cpu
    return Inflow(
        load=Resources(cpu=total.cpu, mem_gb=total.mem_gb, gpu=total.gpu).times(1 / weighted_hours),
        spread=_spread(periods),
        runtime_seconds=total.runtime_seconds / (total.cpu or 1),
        slack_seconds=total.slack_seconds / (total.cpu or 1),
        clusters=clusters,
    )


def _spread(periods: Sequence[float]) -> tuple[float, float, float]:
    """The mean of the quietest, the middle and the busiest third, as multiples of the mean of all."""
    count, thrice, mean = len(periods), sorted([*periods] * 3), fmean(periods) or 1
    quiet, usual, busy = (
        (sum(thrice[third * count : (third + 1) * count]) / mean + assumed * CAUTIOUS_PERIODS)
        / (count + CAUTIOUS_PERIODS)
        for third, assumed in enumerate(CAUTIOUS_SPREAD)
    )
    return quiet, usual, busy
