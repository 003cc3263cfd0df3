"""The pipelines of a trace: checked as they are read, and passed through the hub's own rules as they are played."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.api.jobs import Phase
from lowtide.errors import Fault, Refusal
from lowtide.graphs import MOST_STEPS, connected, cycle_fault, cycle_in, in_order, too_large
from lowtide_cli.replay.listing import Listing
from lowtide_cli.replay.results import TraceJob
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job
from lowtide_hub.pipelines.graph import Graph
from lowtide_hub.pipelines.joining import join

_MINUTE = timedelta(minutes=1)


def with_steps_checked(listing: Listing, slack_minutes: float | None) -> Listing:
    """Refuse the links that the hub would, and fill in the deadlines that are NaN."""
    rows = {job.job_id: row for row, job in reversed(list(listing.jobs.items()))}
    jobs = {row: replace(job, after=_known_after(listing, row, rows)) for row, job in listing.jobs.items()}
    links = {name: jobs[row].after for name, row in rows.items()}
    if cycle := cycle_in(links):
        raise _refusal(listing, rows[cycle[0]], cycle_fault(cycle))
    if len(largest := max(connected(links), key=len)) > MOST_STEPS:
        raise _refusal(listing, rows[largest[0]], too_large("steps", len(largest), MOST_STEPS))
    minutes = _deadlines(listing, {name: jobs[rows[name]] for name in in_order(links)}, rows, slack_minutes)
    filled = (row for row, job in jobs.items() if math.isnan(job.deadline_minutes))
    return replace(listing, jobs=jobs | {x: replace(jobs[x], deadline_minutes=minutes[jobs[x].job_id]) for x in filled})


def _known_after(listing: Listing, row: int, rows: Mapping[str, int]) -> tuple[str, ...]:
    job = listing.jobs[row]
    names = tuple(name if name in rows else name.removesuffix(".0") for name in job.after)  # as pandas writes numbers
    for name in names:
        earlier = listing.jobs[rows[name]] if name in rows else None
        if not earlier or (earlier.team or "").casefold() != (job.team or "").casefold():
            raise listing.refuse(row, "after", f"names {name[:60]!r}, which is no job of its team", "Check the id")
        if earlier.submitted_at > job.submitted_at:
            suggestion = "Give a step the time of those before it, or a later one"
            raise listing.refuse(row, "after", f"names {name[:60]!r}, which is submitted later", suggestion)
    return names


def _deadlines(
    listing: Listing, jobs: Mapping[str, TraceJob], rows: Mapping[str, int], slack_minutes: float | None
) -> dict[str, float]:
    """One with none is due with the last step after it. With no such step, it gets the slack. `jobs` are in order."""
    origin, soonest_ends, due = next(iter(jobs.values())).submitted_at, dict[str, float](), dict[str, float]()
    arrivals = {name: (job.submitted_at - origin) / _MINUTE for name, job in jobs.items()}
    for name, job in jobs.items():
        soonest_ends[name] = max([arrivals[name], *map(soonest_ends.__getitem__, job.after)]) + job.runtime_minutes
    for name, job in reversed(list(jobs.items())):
        if not math.isnan(job.deadline_minutes):
            due[name] = arrivals[name] + job.deadline_minutes
        elif name in due:
            due[name] = max(due[name], soonest_ends[name])
        elif slack_minutes is None:
            suggestion = "Give the deadline, or say how long such jobs may wait, as in --slack 12h"
            raise listing.refuse(rows[name], "deadline_minutes", "is not a number", suggestion)
        else:
            due[name] = soonest_ends[name] + slack_minutes
        due |= {each: max(due[name], due.get(each, -math.inf)) for each in job.after}
    return {name: max(job.runtime_minutes, due[name] - arrivals[name]) for name, job in jobs.items()}


def _refusal(listing: Listing, row: int, fault: Fault) -> Refusal:
    return listing.refuse(row, "after", fault.message, fault.suggestion)


def with_baselines(jobs: Sequence[Job]) -> list[Job]:
    """Each step with the time at which those before it would have ended without Lowtide."""
    starts = Graph(jobs).baseline_starts() if any(job.step for job in jobs) else {}
    return [
        job.model_copy(update={"step": replace(job.step, baseline_from=starts[job.id])}) if job.step else job
        for job in jobs
    ]


class VirtualPipelines:
    """The links of a virtual hub's jobs."""

    def __init__(self) -> None:
        self._graph = Graph()

    def follow(self, new: Sequence[Job], completed: Iterable[str], waiting: dict[str, Job], now: datetime) -> list[Job]:
        """Bring the waiting steps up to date, and return them with the new jobs."""
        graph = self._graph
        steps = [job for job in new if job.step and job.id not in graph.jobs]  # a paused job comes again
        graph.jobs |= {job.id: job for job in new if not job.step and job.id not in graph.jobs}
        for key in completed:
            job = graph.jobs[key] = graph.jobs[key].model_copy(update={"result": Phase.COMPLETED, "ended_at": now})
            if job.step:
                near = Graph([job, *map(graph.jobs.__getitem__, job.step.followers)])
                near.pass_ends_on(now)
                self._keep(near)
        if steps:
            near = graph.around(key for job in steps for key in job.waits_for)
            join(near, list(map(Change, steps)), now)
            self._keep(near)
        changed = {job.id: job for job in new}
        for key, change in graph.changes.items():
            if key in waiting:
                job = waiting[key]
                changed[key] = waiting[key] = job.model_copy(
                    update={"step": change.job.step, "version": job.version + 1}
                )
        graph.changes.clear()
        return list(changed.values())

    def take_runtimes(self, steps: Sequence[Change], unfinished: Mapping[str, Job], now: datetime) -> list[Change]:
        """These steps with their newly learned runtimes, and the steps before them that must change too."""
        kept = self._graph.around(each.job.id for each in steps).jobs
        near = Graph(_with_links(unfinished.get(key, job), job) for key, job in kept.items())
        near.take_runtimes(steps, now)
        for key in near.changes:
            job = near.jobs[key]
            self._graph.jobs[key] = kept[key].model_copy(update={"expected": job.expected, "step": job.step})
        return list(near.changes.values())

    def _keep(self, part: Graph) -> None:
        for change in part.changes.values():
            self._graph.apply(change)


def _with_links(job: Job, kept: Job) -> Job:
    """The job with its links as the graph has them, since one that runs is not told of the steps that join it."""
    left = job.step.left_to_others_seconds if job.step else 0
    return job.model_copy(update={"step": kept.step and replace(kept.step, left_to_others_seconds=left)})
