"""Keeps a step's pauses out of the time that maintenance makes the steps after it need.

Its share of the slack is fixed as its gate opens, and a window may be set after that.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.maintenance import last_clear_start
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.eligibility import eligibility, with_tolerated
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job
from lowtide_hub.pipelines.graph import Graph
from lowtide_hub.scheduling.engine_terms import waiting_job
from lowtide_hub.scheduling.maintenance import windows_for, windows_on


def may_hold_up_others(job: Job) -> bool:
    """Whether it is a step that has started, and whose pauses could make a later one late."""
    is_under_way = job.live_attempt or job.resumes_at
    return bool(job.step and job.step.needed_by and is_under_way and job.spec.pausable and not job.result)


def leave_time_for_later_steps(
    graph: Graph, clusters: Mapping[str, Cluster], now: datetime, margin: timedelta
) -> list[Change]:
    """Shrink the shares of such steps. `around_maintenance` then ends the pauses that no longer fit."""
    changes, last_starts, meet_windows = [], dict[str, datetime](), set[str]()
    for job in map(graph.jobs.__getitem__, reversed(graph.in_order())):
        if job.result or not (step := job.step) or not (deadline := job.deadline):
            continue
        end = min([deadline, *(last_starts[key] for key in step.followers if key in last_starts)])
        if not meet_windows.isdisjoint(step.followers):
            meet_windows.add(job.id)
        if job.waits_for:
            length = job.longest_runtime + margin
            last_starts[job.id] = _last_start(job, clusters, now, end - length, length)
            if last_starts[job.id] < end - length:
                meet_windows.add(job.id)
        elif job.id in meet_windows and may_hold_up_others(job):
            seconds = (deadline - end + job.overrun_margin).total_seconds()
            if seconds > step.left_to_others_seconds:
                changes.append(Change(job).amend(step=replace(step, left_to_others_seconds=seconds)))
    return changes


def _last_start(
    job: Job, clusters: Mapping[str, Cluster], now: datetime, latest: datetime, length: timedelta
) -> datetime:
    found = eligibility(job, with_tolerated(clusters, [job]), now)
    windows = windows_for(waiting_job(job, job.spec.demand, found), windows_on(found.usable, clusters))
    return max((last_clear_start(each, latest, length) for each in windows), default=latest)
