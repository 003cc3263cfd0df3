"""Where a step that has not been submitted would fit behind the steps that it names."""

from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.figures import some_names, stamp
from lowtide_hub.jobs.model import Job
from lowtide_hub.keys import name_in
from lowtide_hub.pipelines.graph import Graph


def as_quoted(job: Job, earlier: Graph, margin: timedelta) -> tuple[Job, datetime | None, tuple[str, ...]]:
    """The job with the baseline that it would get, the time from which to plan it, and notes on that."""
    if not job.step or not job.waits_for or job.result:
        return job, job.spec.not_before, ()
    graph, now, names = Graph([*earlier.jobs.values(), job]), job.submitted_at, some_names(map(name_in, job.waits_for))
    start, said = graph.soonest_starts(now, as_planned=True)[job.id], f"It waits for {names}, planned to end by"
    if job.latest_start and start > job.latest_start - margin:
        start = max(graph.soonest_starts(now)[job.id], job.latest_start - margin)
        said = f"Its deadline would bring {names} forward, to end by"
    step = replace(job.step, baseline_from=graph.baseline_starts()[job.id])
    return job.model_copy(update={"step": step}), start, (f"{said} {stamp(start)}",)
