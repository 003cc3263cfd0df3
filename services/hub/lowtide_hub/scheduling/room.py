"""How much of a cluster is taken, now and later."""

import math
from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import reduce
from operator import add, le, sub

from lowtide.messages.planning import Hold, amounts_of, counted_in, hold
from lowtide.resources import GPU_TYPE, RESOURCE_UNITS, TOLERANCE, Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import OVERRUN_GRACE, Job, State

_OVERRUN_SHARE = 0.25
_LEAST_EXTENSION = timedelta(seconds=1)


def by_cluster(live: Iterable[Job]) -> defaultdict[str, list[Job]]:
    """The jobs past their gates that hold room on each. Tasks are left out, as their members hold theirs."""
    there = defaultdict(list)
    for job in live:
        if not job.spec.is_task:
            there[job.attempts[-1].site.cluster].append(job)
            if job.move and (target := job.moving_to):
                there[target].append(job)
    return there


def holds_on(cluster: Cluster, live_there: Iterable[Job], now: datetime) -> tuple[Hold, ...]:
    name, capacity, names = cluster.name, cluster.capacity, counted_in(cluster.capacity)
    return tuple(
        hold(room_taken(job, capacity), *span, names) for job in live_there for span in spans_held(job, now, name)
    )


def spans_held(job: Job, now: datetime, cluster: str | None = None) -> tuple[tuple[datetime, datetime], ...]:
    """When it holds its room there, or else its quota. One that is stopping for a pause holds it again later."""
    end = expected_end(job, now, cluster)
    if not job.resumes_at or job.state is not State.MOVING:
        return ((now, end),)
    again = max(end, job.resumes_at)
    return (now, end), (again, again + max(rest_of(job, now), _LEAST_EXTENSION))


def rest_of(job: Job, now: datetime) -> timedelta:
    """The work that it is expected to have left."""
    return job.runtime - attempt.run_time(now) if (attempt := job.live_attempt) else job.runtime


def room_taken(job: Job, capacity: Resources) -> Resources:
    """A run that began before the cluster's GPUs had types counts against each, unless some still have none."""
    held = job.held_demand
    return _on_each(capacity.gpu_types, held) if held.gpu and not capacity[GPU_TYPE] else held


def quota_taken(job: Job, clusters: Mapping[str, Cluster]) -> Resources:
    """A run that began before its cluster's GPUs had types may be on any of them, so it counts against each."""
    held, cluster = job.held_demand, clusters.get(job.attempts[-1].site.cluster)
    return _on_each(cluster.gpu_types, held) if held.gpu and cluster and not job.keeps_to_gpu_type else held


def _on_each(gpu_types: Iterable[str], held: Resources) -> Resources:
    return reduce(Resources.with_gpu_type, gpu_types, held) if held[GPU_TYPE] else held


def is_leaving(job: Job, cluster: str | None) -> bool:
    """Whether it has been asked to stop there. One that moves goes on at its target, and in its team's quota."""
    return bool(job.stops_by) and (job.state is State.STOPPING or not job.move or cluster == job.cluster)


def due_end(job: Job, now: datetime, cluster: str | None = None) -> datetime:
    """When it should give up its room there, or else its quota, by its grace or its estimate. That may have passed."""
    if job.stops_by and is_leaving(job, cluster):
        return job.stops_by
    return job.run_ends_at(now)


def expected_end(job: Job, now: datetime, cluster: str | None = None) -> datetime:
    """One that is past its due end is expected to need a quarter of its time so far again, so that replans thin out."""
    end = due_end(job, now, cluster)
    if is_leaving(job, cluster):
        return max(end, now + _LEAST_EXTENSION, now + (now - end) * _OVERRUN_SHARE)
    if end > now:
        return end
    so_far = now - end + job.runtime if job.attempts[-1].overran or now - end > OVERRUN_GRACE else timedelta()
    return now + max(_LEAST_EXTENSION, so_far * _OVERRUN_SHARE)


class Room:
    """The holds on one cluster or one team's quota, from `now` on. Only the resources in `names` are counted."""

    def __init__(
        self, capacity: Resources, holds: Iterable[Hold], now: datetime, names: Iterable[str] = RESOURCE_UNITS
    ) -> None:
        self._names = tuple(names)
        self._capacity = self._free_now = amounts_of(capacity, self._names)
        self._now = self._last_start = now.timestamp()
        self._moments: list[float] = []
        self._freed: dict[float, tuple[float, ...]] = {}
        """At each moment, by resource. What is taken counts as less than nothing."""
        self._too_long: dict[Resources, timedelta] = {}
        """The shortest runtime for which a demand was refused. Room only shrinks, so that stays true."""
        for each in holds:
            self.take(each)

    def book(self, demand: Resources, start: datetime, end: datetime) -> None:
        self.take(hold(demand, start, end, self._names))

    def take(self, taken: Hold) -> None:
        start, end, *amounts = taken
        for moment, change in ((start, sub), (end, add)):
            if moment not in self._freed:
                insort(self._moments, moment)
            self._freed[moment] = tuple(map(change, self._freed.get(moment) or [0] * len(amounts), amounts))
        self._last_start = max(self._last_start, start)
        if start <= self._now:
            self._free_now = tuple(map(sub, self._free_now, amounts))

    @property
    def always_free(self) -> Resources:
        """What no hold takes at any time."""
        levels = [free for _, free in self._levels(self._capacity)]
        return self._vector([min(each) for each in zip(self._capacity, *levels, strict=True)])

    def fits_now(self, demand: Resources) -> bool:
        for name, free in zip(self._names, self._free_now, strict=True):
            if demand[name] > max(0, free) + TOLERANCE:
                return False
        return True

    def lacking_now(self, demand: Resources) -> dict[str, float]:
        """What is free of each resource of which the demand needs more."""
        free = {name: max(0, round(each, 9)) for name, each in zip(self._names, self._free_now, strict=True)}
        return {name: amount for name, amount in free.items() if demand[name] > amount + TOLERANCE}

    def has_room_now(self, demand: Resources, runtime: timedelta) -> bool:
        if not self.fits_now(demand) or runtime >= self._too_long.get(demand, timedelta.max):
            return False
        end = round(self._now + runtime.total_seconds(), 6) - 1e-6
        for moment, is_free in self._fits(demand):
            if moment >= end or moment > self._last_start:
                break
            if moment > self._now and not is_free:
                self._too_long[demand] = runtime
                return False
        return True

    def has_room_between(self, demand: Resources, start: datetime, end: datetime) -> bool:
        is_within = all(
            demand[name] <= most + TOLERANCE for name, most in zip(self._names, self._capacity, strict=True)
        )
        return is_within and self.earliest(demand, end - start, start) <= start + timedelta(milliseconds=1)

    def earliest(self, demand: Resources, runtime: timedelta, after: datetime) -> datetime:
        """The first start at which `demand`, which must fit the empty cluster, has room for all of `runtime`."""
        start, seconds = after.timestamp(), runtime.total_seconds()
        for moment, is_free in self._fits(demand):
            if moment >= start + seconds - 1e-6:
                break
            start = min(start, max(moment, after.timestamp())) if is_free else math.inf
        return datetime.fromtimestamp(start if start < math.inf else max(self._moments[-1], after.timestamp()), UTC)

    def _fits(self, demand: Resources) -> Iterator[tuple[float, bool]]:
        least = [amount - TOLERANCE if amount else -math.inf for amount in amounts_of(demand, self._names)]
        return ((moment, all(map(le, least, free))) for moment, free in self._levels(self._capacity))

    def _levels(self, free: Sequence[float]) -> Iterator[tuple[float, Sequence[float]]]:
        """What the holds leave of `free` from each moment on. It is negative where they take more."""
        for moment in self._moments:
            free = tuple(map(add, free, self._freed[moment]))
            yield moment, free

    def _vector(self, amounts: Sequence[float]) -> Resources:
        named = zip(self._names, amounts, strict=True)
        return Resources.of({name: max(0, round(each, 9)) for name, each in named if name != GPU_TYPE})
