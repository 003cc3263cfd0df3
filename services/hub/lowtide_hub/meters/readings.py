"""From a job's attempts to what to ask Prometheus, and from its answers to the job's runs, interval by interval."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from lowtide.api.attempts import Attempt
from lowtide.pod_runs import MOST_PODS
from lowtide.pods import is_whole_nvidia
from lowtide.stretches import merged
from lowtide_hub.jobs.model import Job
from lowtide_hub.meters.counters import MOST_DOUBT, SLACK, Drawn, Unmetered
from lowtide_hub.meters.exporters import Metric, PodMeters, Samples
from lowtide_hub.receipts.bills import Stretch

MOST_INTERVALS = 200
"""Of one job. Each stretch in which it ran may add two more."""
_ROUND_SECONDS = (1, 2, 5, 10, 15, 30, 60, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)


class Life(NamedTuple):
    """A Pod, and the Unix times between which it ran."""

    namespace: str
    name: str
    start: float
    end: float


Answers = Mapping[tuple[str, str], Mapping[Metric, Sequence[Samples]]]
"""By a Pod's namespace and name."""


@dataclass(frozen=True)
class Part:
    """An attempt that ran, with the times that it is charged for and its Pods."""

    attempt: Attempt
    stretches: Sequence[tuple[datetime, datetime]]
    lives: Sequence[Life]


@dataclass(frozen=True)
class Reading:
    """What one part drew, without its building."""

    part: Part
    cpus: Sequence[Drawn]
    gpus: Sequence[Drawn]
    counted_twice: Sequence[Drawn]
    """The GPUs that the counters in `cpus` hold too."""

    def cpu_joules(self, by: float = math.inf) -> float:
        return sum(each.by(by) for each in self.cpus) - sum(each.by(by) for each in self.counted_twice)

    def gpu_joules(self, by: float = math.inf) -> float:
        return sum(each.by(by) for each in self.gpus)

    @property
    def seconds(self) -> float:
        return sum((end - start).total_seconds() for start, end in self.part.stretches)


def parts_of(job: Job, now: datetime) -> list[Part]:
    """All of a job must be metered, or none of it is."""
    parts = []
    if not (job.spec.demand.cpu or job.spec.demand.gpu):
        raise Unmetered("it asked for no CPU or GPU, by which its baseline could be scaled")
    for attempt in job.attempts:
        if stretches := [(start, end) for start, end in attempt.stretches(now) if start < end]:
            if not attempt.site.has_meters:
                raise Unmetered(f"it also ran on {attempt.site.cluster}, which had no meters")
            parts.append(Part(attempt, stretches, _lives(attempt, stretches, job.spec.pods)))
    if not parts:
        raise Unmetered("it ran too briefly to be scraped")
    return parts


def _lives(attempt: Attempt, stretches: Sequence[tuple[datetime, datetime]], least: int) -> list[Life]:
    if not attempt.pods:
        raise Unmetered(f"no Pod of its run on {attempt.site.cluster} is known")
    if len(attempt.pods) > MOST_PODS:
        raise Unmetered(f"it had more than {MOST_PODS} Pods")
    spans = [(each.start or stretches[0][0], each.end or stretches[-1][1]) for each in attempt.pods]
    charged = sum((end - start).total_seconds() for start, end in stretches)
    overlaps = ((min(one[1], x[1]) - max(one[0], x[0])).total_seconds() for x in merged(spans) for one in stretches)
    if len(spans) < least or charged - sum(max(0, each) for each in overlaps) > max(SLACK, MOST_DOUBT * charged):
        raise Unmetered(f"not every Pod of its run on {attempt.site.cluster} is known")
    pods = zip(attempt.pods, spans, strict=True)
    return [Life(pod.namespace, pod.name, start.timestamp(), end.timestamp()) for pod, (start, end) in pods]


def read(job: Job, part: Part, answers: Answers, now: datetime) -> Reading:
    """Every Pod must have been metered, and every GPU."""
    cpus, gpus, counted_twice = list[Drawn](), list[Drawn](), list[Drawn]()
    wanted, cards = job.spec.demand.gpu, list[int | None]()
    for life in part.lives:
        pod = PodMeters(life.name, life.start, life.end, now.timestamp(), answers.get(life[:2], {}))
        own, held = pod.cpus(has_gpus=bool(wanted))
        cpus += own
        counted_twice += held
        if wanted:
            own, count = pod.gpus(are_whole=is_whole_nvidia(part.attempt.site.gpu_type, ()))
            gpus += own
            cards.append(count)
    # A Workload's Pods may differ, as a launcher with no GPU does from its workers.
    least = min(each.size.gpu for each in job.spec.pod_sets)
    counts = [job.spec.largest_pod.gpu if each is None else each for each in cards]
    if wanted and (min(counts) < least or sum(counts) < wanted):
        which = "some of its GPUs" if any(counts) else "its GPUs"
        raise Unmetered(f"Prometheus has no samples from dcgm-exporter or Kepler for {which}")
    reading = Reading(part, cpus, gpus, counted_twice)
    if reading.cpu_joules() <= 0:
        raise Unmetered("Kepler's counters leave nothing for its CPUs")
    return reading


def metered_runs(job: Job, readings: Sequence[Reading], finest_seconds: float) -> tuple[Stretch, ...]:
    """Its runs, cut at round times. `finest_seconds` is how often carbon may change."""
    least = sum(each.seconds for each in readings) / MOST_INTERVALS
    widths = (each for each in (finest_seconds, *_ROUND_SECONDS) if each >= max(least, finest_seconds))
    width = next(widths, math.ceil(least / _ROUND_SECONDS[-1]) * _ROUND_SECONDS[-1])
    return tuple(each for reading in readings for each in _intervals(job, reading, width))


def _intervals(job: Job, reading: Reading, width: float) -> Iterator[Stretch]:
    """What its Pods drew outside the charged time, as in an init container, goes to the adjoining interval."""
    site, counted = reading.part.attempt.site, 0.0
    spans = [span for start, end in reading.part.stretches for span in pairwise(_cuts(start, end, width))]
    for start, end in spans:
        until = math.inf if end == spans[-1][1] else end.timestamp()
        joules = max(0, reading.cpu_joules(until) + reading.gpu_joules(until) - counted)
        counted += joules
        watts = joules / (end - start).total_seconds()
        yield Stretch(site, start, end, watts_ratio=watts / site.machine_watts(job.spec.demand), is_metered=True)


def _cuts(start: datetime, end: datetime, width: float) -> list[datetime]:
    steps = range(math.floor(start.timestamp() / width), math.ceil(end.timestamp() / width))
    between = (datetime.fromtimestamp(step * width, UTC) for step in steps)
    return [start, *(each for each in between if start < each < end), end]
