"""How new steps join a pipeline, and why they may not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.api.jobs import Phase
from lowtide.errors import Fault
from lowtide.figures import some_names, stamp
from lowtide.graphs import MOST_LINKS, MOST_STEPS, too_large
from lowtide.runtimes import LONGEST_MINUTES
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job, Step
from lowtide_hub.pipelines.graph import Graph


def why_not_after(names: Sequence[str], found: Mapping[str, Job]) -> Iterator[Fault]:
    """`found` has those of the names that are its own team's jobs."""
    if unknown := [name for name in names if name not in found]:
        message = f"names {some_names(unknown)}, but the team has no such job"
        suggestion = "Check the id, or submit that job first or in the same file"
        yield Fault.of("after", "after", message, suggestion, value=unknown[0])
    if tasks := [name for name, job in found.items() if job.spec.is_task]:
        message = f"names {some_names(tasks)}, but an ensemble's task cannot be a step"
        yield Fault.of("after", "after", message, "Name a job that was submitted by itself", value=tasks[0])


def linked(job: Job, earlier: Sequence[Job]) -> Job:
    """The new job as a step after those. It waits for all of them, until `join` has looked at how they are."""
    keys, names = tuple({each.id: 0 for each in earlier}), tuple({each.name: 0 for each in earlier})
    return job.model_copy(update={"spec": replace(job.spec, after=names), "step": Step(after=keys, waits_for=keys)})


def join(graph: Graph, new: Sequence[Change], now: datetime) -> None:
    """Add submitted jobs to a graph that has all that they run after, and pass ends and deadlines through it."""
    for change in new:
        graph.apply(change)
    for job in (change.job for change in new):
        for earlier in map(graph.jobs.__getitem__, job.waits_for):
            step = earlier.step or Step()
            # A completed job's followers are only there to be drawn, and it may get any number of them.
            if earlier.result is not Phase.COMPLETED or len(step.followers) < MOST_STEPS:
                graph.apply(Change(earlier).amend(step=replace(step, followers=(*step.followers, job.id))))
    graph.pass_ends_on(now)
    graph.pass_deadlines_back(now)


def why_too_large(jobs: Sequence[Job]) -> Fault | None:
    open_steps = [job for job in jobs if job.result is not Phase.COMPLETED]
    sizes = ("steps", len(open_steps), MOST_STEPS), ("links", sum(len(x.waits_for) for x in open_steps), MOST_LINKS)
    for noun, count, most in sizes:
        if count > most:
            return too_large(noun, count, most)
    if sum(job.usual_minutes for job in open_steps) > LONGEST_MINUTES:
        return Fault.of("after", "after", "makes a pipeline of over 100 years of work", "Shorten its steps")
    return None


def why_too_soon(job: Job, soonest_start: datetime, now: datetime, *, in_minutes: bool) -> Fault | None:
    """Why the steps before it leave it no time to meet its own deadline, if so."""
    deadline, end, minute = job.spec.deadline, soonest_start + job.stated_runtime, timedelta(minutes=1)
    if not job.waits_for or not deadline or end <= deadline:
        return None
    before, own, short = (round(each / minute, 2) for each in (soonest_start - now, job.stated_runtime, end - deadline))
    least = f"{-((job.submitted_at - end) // minute)} or more" if in_minutes else stamp(end)
    return Fault.of(
        "deadline",
        "deadline_minutes" if in_minutes else "deadline",
        f"is {short:g} minutes too soon: the steps before it need {before:g} minutes from now, and it needs {own:g}",
        f"Move it to {least}, or shorten a step",
        value=job.spec.deadline_minutes if in_minutes else stamp(deadline),
    )
