"""What passes along a pipeline's links: ends and retries forwards, and deadlines backwards."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime

from lowtide.api.jobs import Phase
from lowtide.errors import Conflict
from lowtide.figures import some_names
from lowtide.graphs import in_order
from lowtide.messages.jobs import DeadlineChanged, JobCancelled, JobEnded, JobReady
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.baselines import baseline_start
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job, State, Step
from lowtide_hub.jobs.pauses import resume_at
from lowtide_hub.keys import name_in


def linked_to(job: Job) -> tuple[str, ...]:
    """The keys of the steps that it bears on, or that bear on it. A completed step joins none."""
    return (*job.step.waits_for, *job.step.followers) if job.step and job.result is not Phase.COMPLETED else ()


def bears_on_others(change: Change) -> bool:
    step = change.job.step
    is_news = step and any(isinstance(each, JobEnded | JobCancelled | DeadlineChanged) for each in change.events)
    return bool(step and is_news and (step.waits_for or step.followers))


def waiting_for(job: Job) -> str:
    """A sentence that names the steps that keep its gate closed, if any do."""
    return f"Waiting for {some_names(map(name_in, job.waits_for))} to complete." if job.waits_for else ""


class Graph:
    """Linked jobs by their keys, and the changes that have been made to them here."""

    def __init__(self, jobs: Iterable[Job] = ()) -> None:
        self.jobs = {job.id: job for job in jobs}
        self.changes: dict[str, Change] = {}

    def apply(self, change: Change) -> None:
        key = change.job.id
        if change.events or change.job != self.jobs.get(key):
            earlier = self.changes[key].events if key in self.changes else ()
            self.jobs[key], self.changes[key] = change.job, Change(change.job, earlier + change.events)

    def around(self, keys: Iterable[str]) -> "Graph":
        """These jobs, and all that are linked to them by any path."""
        found, reached = dict[str, Job](), list(keys)
        while reached:
            if (key := reached.pop()) not in found and key in self.jobs:
                found[key] = self.jobs[key]
                reached += linked_to(found[key])
        return Graph(found.values())

    def in_order(self) -> list[str]:
        return in_order({key: job.waits_for for key, job in self.jobs.items()})

    def pass_ends_on(self, now: datetime) -> None:
        """Tell each step of those before it that have ended. It needs only them, and not the whole pipeline."""
        for key in self.in_order():
            if step := self.jobs[key].step:
                self._hear_of_completions(key, step, now)
                self._hear_of_failures(key, now)

    def take_runtimes(self, relearned: Collection[Change], now: datetime) -> None:
        """Give these steps their newly learned runtimes, and those before them the deadlines that follow."""
        longer = [x.job.id for x in relearned if x.job.allowed_minutes > self.jobs[x.job.id].allowed_minutes]
        for change in relearned:
            self.apply(change)
        self.pass_deadlines_back(now, longer)

    def pass_deadlines_back(self, now: datetime, longer: Iterable[str] = ()) -> None:
        """Give each step the time by which it must end for those after it to be on time.

        The steps in `longer` are allowed more time than they were, even if only as a margin, which moves no deadline.
        """
        need_more = set(longer)
        for job in map(self.jobs.__getitem__, reversed(self.in_order())):
            if job.step and not job.result:
                followers = [each for key in job.step.followers if (each := self.jobs.get(key)) and not each.result]
                needed_by = min(filter(None, (each.latest_start for each in followers)), default=None)
                is_sooner = needed_by and (not job.step.needed_by or needed_by < job.step.needed_by)
                is_sooner = is_sooner and _may_take_time_of(job, followers)
                step, change = replace(job.step, needed_by=needed_by), Change(job)
                if needed_by and (is_sooner or not need_more.isdisjoint(job.step.followers)):
                    need_more.add(job.id)
                    change = _without_its_pause(job, now)
                    if job.attempts:  # its part of the slack was fixed before this was known, so it pauses no more
                        step = replace(step, left_to_others_seconds=max(0, (needed_by - now).total_seconds()))
                self.apply(change.amend(step=step))

    def retry(self, key: str, now: datetime) -> None:
        """Run that job again, and each that was ended for a step before it and now has no such cause left."""
        job = self.jobs[key]
        if job.result and (failed := self._failed_before(job)):
            raise Conflict(f"Job {job.name!r} cannot run, because {_cause(failed)}. Retry that job instead.")
        self.apply(lifecycle.retry(job, now, "Asked to run again."))
        for each in map(self.jobs.__getitem__, self.in_order()):
            if each.step and each.step.ended_because and not self._failed_before(each):
                self.apply(lifecycle.retry(each, now, f"Taken up again, since {job.name!r} was retried."))
        self.pass_ends_on(now)
        self.pass_deadlines_back(now)

    def soonest_starts(
        self, now: datetime, *, as_planned: bool = False, as_stated: bool = False
    ) -> dict[str, datetime]:
        """When each waiting step could start: if none waited for room or a cleaner hour, or else by their plans.

        With `as_stated`, a step takes as long as its owner said, and no time if they did not.
        """
        starts, ends = dict[str, datetime](), dict[str, datetime]()
        for key in self.in_order():
            if (job := self.jobs[key]).result:
                continue
            runtime = job.stated_runtime if as_stated else job.runtime
            if job.live_attempt:
                ends[key] = job.run_ends_at(now) - job.runtime + runtime
            else:
                own = job.place.start if as_planned and job.place else job.earliest_start
                starts[key] = max(now, own, *(ends.get(each, now) for each in job.waits_for))
                ends[key] = starts[key] + runtime
        return starts

    def baseline_starts(self) -> dict[str, datetime]:
        """When each unfinished step would start without Lowtide, if those before it ran as long as expected."""
        starts: dict[str, datetime] = {}
        for key in self.in_order():
            if not (job := self.jobs[key]).result:
                ends = (starts[each] + self.jobs[each].runtime for each in job.waits_for if each in starts)
                starts[key] = max([baseline_start(job), *ends])
        return starts

    def _hear_of_completions(self, key: str, step: Step, now: datetime) -> None:
        if not (done := self._among(step.waits_for, [Phase.COMPLETED])):
            return
        keys = {each.id for each in done}
        waits_for = tuple(each for each in step.waits_for if each not in keys)
        baseline_from = max(filter(None, (step.baseline_from, *map(_baseline_end, done))))
        step = replace(step, waits_for=waits_for, baseline_from=baseline_from, ready_at=None if waits_for else now)
        change = Change(self.jobs[key]).amend(step=step)
        if not waits_for and change.job.state is State.WAITING:
            plan = change.job.plan and change.job.plan.model_copy(update={"is_brief": True})  # its reason is outdated
            change = change.move(JobReady, now, "Every step before it has completed.", plan=plan)
        self.apply(change)

    def _hear_of_failures(self, key: str, now: datetime) -> None:
        job = self.jobs[key]
        if not job.step or not (failed := self._failed_before(job)):
            return
        cause, is_direct = _cause(failed), not (failed.step and failed.step.ended_because)
        said = f"Not run, because {cause}" + ("." if is_direct else f", and so {failed.name!r} did not run.")
        if job.state is State.WAITING:
            self.apply(lifecycle.cancel(job, now, said).amend(step=replace(job.step, ended_because=cause)))
        elif job.step.ended_because:
            self.apply(Change(job).amend(step=replace(job.step, ended_because=cause), message=said))

    def _failed_before(self, job: Job) -> Job | None:
        return next(iter(self._among(job.waits_for, [Phase.FAILED, Phase.CANCELLED])), None)

    def _among(self, keys: Iterable[str], results: Collection[Phase]) -> list[Job]:
        return [job for key in keys if (job := self.jobs.get(key)) and job.result in results]


def _may_take_time_of(job: Job, followers: Iterable[Job]) -> bool:
    """Whether an end at the deadline that it has had would leave any of them less than is allowed for it."""
    safe_starts = (start - each.runtime_margin for each in followers if (start := each.latest_start))
    return not (deadline := job.deadline) or any(start < deadline for start in safe_starts)


def _without_its_pause(job: Job, now: datetime) -> Change:
    """End a pause that was chosen for a later deadline.

    A suspended Job has no gate to keep it out of a maintenance window, so `around_maintenance` resumes it.
    """
    if not job.resumes_at or job.resumes_at <= now or job.state is State.RUNNING:
        return Change(job)
    return Change(job).amend(resumes_at=now) if job.state is State.MOVING else resume_at(job, (), now, now)


def _cause(failed: Job) -> str:
    """Names the step with which the trouble began."""
    how = "failed" if failed.result is Phase.FAILED else "was cancelled"
    return (failed.step and failed.step.ended_because) or f"the step {failed.name!r} {how}"


def _baseline_end(job: Job) -> datetime | None:
    """When a completed job would have ended without Lowtide. If that is not known, when it really did."""
    return job.receipt.baseline[0].end if job.receipt and job.receipt.baseline else job.ended_at
