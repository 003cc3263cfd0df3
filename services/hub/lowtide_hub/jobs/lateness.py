"""When a job is expected to miss its deadline, and why."""

from datetime import datetime
from typing import NamedTuple

from lowtide.api.attempts import Attempt
from lowtide.figures import stamp
from lowtide.messages.jobs import JobWillBeLate
from lowtide_hub.jobs.model import HELD, OVERRUN_GRACE, Job, State


class Danger(NamedTuple):
    since: datetime
    """From when the job is expected to be late, unless it changes first."""
    cause: str


def danger_of(job: Job) -> Danger | None:
    """None if it has no deadline, or has ended."""
    if job.result or not (deadline := job.spec.deadline):
        return None
    latest = deadline - job.runtime
    if (attempt := job.live_attempt) and attempt.started_at:
        return _of_run(job, attempt, attempt.started_at, deadline)
    if job.state is not State.WAITING:
        return Danger(latest, f"Its run on {job.cluster} has not started, and its latest start has passed.")
    if job.held:
        return Danger(latest, f"Its latest start has passed. {HELD}")
    if (plan := job.plan) and job.is_planned_late:
        where = f"It is planned for {stamp(plan.place.start)}." if plan.place else "It has no place."
        return Danger(min(latest, plan.made_at), f"{where} {job.blocked or plan.reason}")
    if plan and not plan.place and not job.waits_for:  # one that may not start yet may only be beyond the horizon
        return Danger(min(latest, max(plan.made_at, job.earliest_start)), f"It has no place. {plan.reason}")
    return Danger(latest, f"It still waits, and its latest start has passed. {job.blocked}".rstrip())


def warning_of(job: Job, danger: Danger, now: datetime) -> JobWillBeLate:
    said = f"Expected to miss its deadline of {stamp(job.spec.deadline or now)}. {danger.cause}"
    return JobWillBeLate(job_id=job.name, team=job.spec.team, at=now, message=said)


def _of_run(job: Job, attempt: Attempt, started_at: datetime, deadline: datetime) -> Danger:
    """A run that is past its estimate is taken to need as long again as it has overrun by."""
    if attempt.is_paused:
        left = abs(job.runtime - attempt.run_time(attempt.pauses[-1].start))
        return Danger(deadline - left, "It is suspended, with too little time left for the rest of its run.")
    end = job.run_ends_at(deadline)
    if end > deadline:
        return Danger(started_at, f"By its estimate, it will run until {stamp(end)}.")
    if end < (long_end := end - job.runtime + job.overruns_after) < deadline:
        end = long_end  # many runs take longer than the usual one, and are no overruns
    halfway = end + max((deadline - end) / 2, OVERRUN_GRACE)
    return Danger(halfway, f"It was to end by {stamp(end)}, and has used half of the time that it had to spare.")
