"""The steps of a pause.

A command is stopped and waits, so each of its parts is an attempt. A user's own Job is suspended within one attempt.
"""

from datetime import datetime

from lowtide.api.attempts import Pause
from lowtide.figures import stamp
from lowtide.messages.jobs import JobPaused, JobPausing, JobPlanned, JobResumed
from lowtide.messages.planning import Part
from lowtide_hub.jobs.lifecycle import Change, plan_to_resume
from lowtide_hub.jobs.model import Job, State

FOR_CARBON = "to sit out dirtier hours"


def pause(job: Job, parts: tuple[Part, ...], now: datetime) -> Change:
    """Have it sit out the time until the first of these parts."""
    until, sat_out = parts[0].start, job.attempts[-1].sat_out
    change = note_parts(job, parts).amend_attempt(sat_out=(*sat_out, Pause(start=now, end=until)))
    kind, said = JobPaused if job.spec.pauses_in_place else JobPausing, _paused_until(until)
    return change.move(kind, now, said, resumes_at=until, message=said)


def resume_at(job: Job, parts: tuple[Part, ...], until: datetime, now: datetime, why: str = FOR_CARBON) -> Change:
    """Give a paused job another time."""
    *earlier, last = job.attempts[-1].sat_out
    change, said = note_parts(job, parts).amend(resumes_at=until), _paused_until(until, why)
    if job.state is State.WAITING:
        return change.move(JobPlanned, now, said, plan=plan_to_resume(change.job, said, now), message=said, blocked="")
    change = change.amend_attempt(sat_out=(*earlier, Pause(start=last.start, end=until)))
    return _resumed(change, now) if until <= now else change.amend(message=said)


def end_pause(job: Job, now: datetime) -> Change:
    """Note that the time of a suspended Job has come. Its dispatcher or operator does not wait for this."""
    return _resumed(Change(job), now)


def plan_afresh(job: Job, why: str, now: datetime) -> Change:
    """Give up the time and the room that are kept for a paused command, so that it is planned like any waiting job."""
    said = f"It is planned again, {why}."
    return Change(job).move(JobPlanned, now, said, resumes_at=None, plan=None, message="", blocked="")


def note_parts(job: Job, parts: tuple[Part, ...]) -> Change:
    return Change(job).amend(plan=job.plan and job.plan.model_copy(update={"parts": parts}))


def _resumed(change: Change, now: datetime) -> Change:
    if change.job.attempts[-1].is_paused:  # its dispatcher will say when a Pod runs
        return change.amend(resumes_at=None, message="Its pause is over, and it waits for a Pod to run.")
    return change.move(JobResumed, now, "Its pause is over.", resumes_at=None, message="")


def _paused_until(until: datetime, why: str = FOR_CARBON) -> str:
    return f"It is paused until {stamp(until)}, {why}."
