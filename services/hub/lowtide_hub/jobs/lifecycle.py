"""A job's life: one table of legal moves, and the steps that make them. Each step is safe to repeat."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Unpack, get_args

from lowtide.api.attempts import KILLED, Attempt, Pause, Preemption
from lowtide.api.jobs import Phase
from lowtide.durations import format_duration
from lowtide.errors import Conflict
from lowtide.figures import stamp
from lowtide.messages.jobs import (
    DeadlineChanged,
    GateOpened,
    JobCancelled,
    JobDispatched,
    JobEnded,
    JobEvent,
    JobHeld,
    JobHoldLifted,
    JobHurried,
    JobMoving,
    JobOverran,
    JobPaused,
    JobPausing,
    JobPlanned,
    JobPreempted,
    JobReady,
    JobRequeued,
    JobResumed,
    JobRetried,
    JobStalled,
    JobStarted,
    JobSubmitted,
    ReceiptSettled,
)
from lowtide.messages.planning import Place
from lowtide.messages.runs import Progress, Run, RunObserved
from lowtide.sites import Site
from lowtide.stretches import Stretches, merged
from lowtide.values import Value
from lowtide_hub.jobs.edits import AttemptEdit, JobEdit, edited
from lowtide_hub.jobs.model import HELD, Job, Plan, State
from lowtide_hub.jobs.receipt import Baseline
from lowtide_hub.jobs.sizes import work_on

WAITING, RELEASED, RUNNING, MOVING, STOPPING, ENDED = State

MOVES: dict[State, dict[type[JobEvent], State]] = {
    WAITING: {
        JobPlanned: WAITING,
        JobHurried: WAITING,
        DeadlineChanged: WAITING,
        JobReady: WAITING,
        GateOpened: RELEASED,
        JobEnded: ENDED,
    },
    RELEASED: {
        JobDispatched: RELEASED,
        JobStalled: RELEASED,
        JobStarted: RUNNING,
        JobRequeued: WAITING,
        JobCancelled: STOPPING,
        JobEnded: ENDED,
    },
    RUNNING: {
        JobPaused: RUNNING,
        JobResumed: RUNNING,
        JobOverran: RUNNING,
        JobMoving: MOVING,
        JobPausing: MOVING,
        JobPreempted: MOVING,
        JobRequeued: WAITING,
        JobCancelled: STOPPING,
        JobEnded: ENDED,
    },
    MOVING: {JobRequeued: WAITING, JobCancelled: STOPPING, JobEnded: ENDED},
    STOPPING: {JobEnded: ENDED},
    ENDED: {ReceiptSettled: ENDED, JobRetried: WAITING},
}
for _state in (WAITING, RELEASED, RUNNING, MOVING):
    MOVES[_state] |= {JobHeld: _state, JobHoldLifted: _state}

FREE_REPLANS = 3
"""A run that found no room is not the job's fault, so this many cost it no retry."""

_PROGRESS: tuple[Progress, ...] = get_args(Progress)


@dataclass(frozen=True)
class Change:
    """A job after some steps, and the events that they caused. Both are stored together or not at all."""

    job: Job
    events: tuple[JobEvent, ...] = ()

    def move(self, kind: type[JobEvent], at: datetime, said: str, **fields: Unpack[JobEdit]) -> "Change":
        """Make the move that the table has for this kind of event. Nothing else changes a job's state."""
        job = self.job
        if kind not in MOVES[job.state]:
            raise Conflict(f"Job {job.name!r} is {job.phase}, which rules out {kind.topic}.")
        if kind is GateOpened and job.waits_for:
            raise Conflict(f"Job {job.name!r} cannot start before the jobs that it runs after have completed.")
        moved = Value.model_copy(edited(job, JobEdit, fields), update={"state": MOVES[job.state][kind]})
        return Change(moved, (*self.events, kind(job_id=job.name, team=job.spec.team, at=at, message=said)))

    def amend(self, **fields: Unpack[JobEdit]) -> "Change":
        """Record details that are not worth an event."""
        return Change(edited(self.job, JobEdit, fields), self.events)

    def amend_attempt(self, **fields: Unpack[AttemptEdit]) -> "Change":
        *earlier, last = self.job.attempts
        return self.amend(attempts=(*earlier, edited(last, AttemptEdit, fields)))


def submitted(job: Job) -> Change:
    said = f"Accepted into the scaling group {job.spec.scaling_group}."
    return Change(job, (JobSubmitted(job_id=job.name, team=job.spec.team, at=job.submitted_at, message=said),))


def adopt_plan(job: Job, plan: Plan) -> Change:
    return Change(job).move(JobPlanned, plan.made_at, _planned(plan), plan=plan, blocked="")


def planned_event(name: str, team: str, plan: Plan) -> JobPlanned:
    """The event of `adopt_plan`, for a plan that is stored apart from its job."""
    return JobPlanned(job_id=name, team=team, at=plan.made_at, message=_planned(plan))


def _planned(plan: Plan) -> str:
    where = f"Planned for {plan.place.cluster} at {stamp(plan.place.start)}" if plan.place else "Not placed"
    return f"{where}. {plan.reason}"


def hurry(job: Job, now: datetime) -> Change:
    if job.result:
        how = "Submit it under a new id" if job.result is Phase.COMPLETED else "Use `lowtide retry`"
        raise Conflict(f"Job {job.name!r} is already {job.phase}. {how} to run it again.")
    if job.held and job.state is WAITING:
        raise Conflict(f"Job {job.name!r} cannot start. {HELD}")
    if job.resumes_at and job.state is not WAITING:  # it is stopping for a pause, or its Job is suspended
        return Change(job).amend(hurried=True)
    if job.hurried or job.state is not WAITING:
        return Change(job)
    change = Change(job).amend(message="") if job.resumes_at else Change(job)
    return change.move(JobHurried, now, "Asked to start now.", hurried=True, plan=None, blocked="")


def change_deadline(job: Job, deadline: datetime | None, now: datetime) -> Change:
    if job.state is not WAITING:
        raise Conflict(f"Job {job.name!r} is no longer waiting, so its deadline cannot be changed.")
    if deadline == job.spec.deadline:
        return Change(job)
    minutes = (deadline - job.submitted_at) / timedelta(minutes=1) if deadline else None
    spec = replace(job.spec, deadline=deadline, deadline_minutes=minutes)
    said = f"The deadline is now {stamp(deadline)}." if deadline else "It no longer has a deadline."
    change = Change(job).amend(resumes_at=None, message="") if job.resumes_at else Change(job)
    return change.move(DeadlineChanged, now, said, spec=spec, plan=None, blocked="")


def begin_move(job: Job, plan: Plan) -> Change:
    return Change(job).move(JobMoving, plan.made_at, plan.reason, move=plan, message=plan.reason)


def plan_to_resume(job: Job, reason: str, now: datetime) -> Plan:
    site, parts = job.attempts[-1].site, job.plan.parts if job.plan else ()
    place = Place(cluster=site.cluster, start=max(now, job.earliest_start), gpu_type=site.gpu_type)
    return Plan(place=place, made_at=now, estimated_co2_g=sum(x.co2_g for x in parts), reason=reason, parts=parts)


def preempt(job: Job, cause: Preemption, for_key: str, why: str) -> Change:
    """Ask its run to stop for the job with that key. `why` is for its owner, who may be of another team."""
    said = f"Preempted on {job.cluster} {why}. It has {format_duration(job.spec.grace)} to stop, and will run again."
    change = Change(job).amend_attempt(preemption=cause).amend(resumes_at=None)
    return change.move(JobPreempted, cause.at, said, preempted_by=(*job.preempted_by, for_key), message=said)


def take_kept_room(job: Job, now: datetime) -> Change:
    """The runs that it awaited are gone, so its own may be ordered."""
    return Change(job).amend_attempt(opened_at=now).amend(awaits=(), message="")


def open_gate(job: Job, plan: Plan, site: Site, baseline: Baseline, run_id: str, now: datetime) -> Change:
    name = job.spec.manifest.name if job.spec.manifest else None
    number, spec = len(job.attempts) + 1, job.spec
    run = Run(run_id=run_id, job_id=job.name, team=spec.team, attempt=number, namespace=spec.namespace, name=name)
    attempts = (*job.attempts, Attempt(run=run, site=site, opened_at=now))
    said = f"Released to {site.cluster}. {plan.reason}"
    change = Change(job).amend(spec=work_on(job, site.cluster), baseline=job.baseline or baseline, move=None, awaits=())
    return change.move(GateOpened, now, said, plan=plan, attempts=attempts, message="", blocked="", resumes_at=None)


def recall(job: Job, why: str, now: datetime) -> Change:
    """Close the gate again. Only for a run that no dispatcher has heard of, so it counts as no attempt."""
    said = f"Taken back from {job.cluster} before any dispatcher had it, because {why.rstrip('.')}."
    return Change(job).move(JobRequeued, now, said, attempts=job.attempts[:-1], plan=None, message="")


def cancel(job: Job, now: datetime, why: str = "") -> Change:
    if job.result is Phase.CANCELLED:  # if an earlier step ended it, no retry of that one takes it up now
        return Change(job).amend(step=job.step and replace(job.step, ended_because=""))
    if job.result:
        raise Conflict(f"Job {job.name!r} is already {job.phase}, so there is nothing to cancel.")
    kind, said = (JobEnded, "Cancelled while waiting.") if job.state is WAITING else (JobCancelled, "Cancelled.")
    said, change = why or said, Change(job).amend(resumes_at=None)
    return change.move(kind, now, said, result=Phase.CANCELLED, ended_at=now, message=said, move=None)


def retry(job: Job, now: datetime, why: str) -> Change:
    """Have it wait again, with all its `retries`. Its next receipt will cover its earlier attempts too."""
    if job.result not in (Phase.FAILED, Phase.CANCELLED):
        raise Conflict(f"Job {job.name!r} is {job.phase}. Only a failed or cancelled job can be retried.")
    if job.state is STOPPING:
        raise Conflict(f"Job {job.name!r} is still stopping on {job.cluster}. Retry it once that run is gone.")
    if job.spec.is_task or job.spec.is_adopted:
        owner = "its ensemble" if job.spec.is_task else "its owner on the cluster"
        raise Conflict(f"Job {job.name!r} cannot be retried, since only {owner} can run it again.")
    if (deadline := job.spec.deadline) and now + job.runtime > deadline:
        why += f" It cannot meet its deadline of {stamp(deadline)}, so it starts as soon as it can."
    change = Change(job).amend(receipt=None, settle_at=None, earlier_receipt=job.receipt or job.earlier_receipt)
    change = change.amend(retried_at=now, attempts_before_retry=len(job.attempts), hurried=False, held=False)
    change = change.amend(step=job.step and replace(job.step, ended_because=""), plan=None, blocked="")
    return change.move(JobRetried, now, why, result=None, ended_at=None, message="")


def notice_overrun(job: Job, now: datetime) -> Change:
    if not job.overruns_at or now < job.overruns_at:
        return Change(job)
    limit = format_duration(job.overruns_after)
    what = f"its estimate of {limit}" if job.stated_minutes else f"the {limit} that was expected of it at most"
    said = f"Running past {what}. It keeps its room."
    return Change(job).amend_attempt(overran=True).move(JobOverran, now, said, message=said)


def observe(job: Job, seen: RunObserved, now: datetime) -> Change:
    """Catch up with a dispatcher's report. One that is stale, repeated or of an earlier attempt changes nothing."""
    attempt, change = job.live_attempt, Change(job)
    if not attempt or attempt.run != seen.run or _PROGRESS.index(seen.progress) < _PROGRESS.index(attempt.progress):
        return change
    cluster = attempt.site.cluster
    change = change.amend_attempt(progress=seen.progress, message=seen.message, ran=merged(attempt.ran, seen.ran))
    if pods := attempt.pods_with(seen.pods):
        change = change.amend_attempt(pods=pods)
    if attempt.restored and seen.progress == "running" and not job.held and not job.spec.is_task:
        change = change.amend_attempt(restored=False)
    if job.state is RELEASED:
        if attempt.progress == "ordered" and (seen.progress == "created" or seen.started_at):
            change = change.move(JobDispatched, now, f"Created on {cluster}.")
        if seen.started_at:
            change = change.move(JobStarted, now, f"Started on {cluster}.", message="")
        elif seen.progress != "ended" and seen.message != attempt.message:
            change = change.amend(message=seen.message)
            change = change.move(JobStalled, now, seen.message) if seen.message else change
    if seen.started_at and not attempt.started_at:
        # A cluster's clock has whole seconds and may lag ours, but nothing starts before its gate opens.
        change = change.amend_attempt(started_at=max(seen.started_at, attempt.opened_at))
    change = _follow_pauses(change, seen, now)
    return _end_attempt(change, seen, now) if seen.progress == "ended" else change


def _follow_pauses(change: Change, seen: RunObserved, now: datetime) -> Change:
    before = change.job.attempts[-1]
    if not (seen.paused_at or seen.resumed_at or before.suspensions):
        return change
    suspensions = sorted(filter(None, {*before.suspensions, seen.paused_at}))
    resumptions = sorted(filter(None, {*before.resumptions, seen.resumed_at}))
    pauses = _pauses(before.started_at, suspensions, resumptions) if before.started_at else ()
    change = change.amend_attempt(pauses=pauses, suspensions=tuple(suspensions), resumptions=tuple(resumptions))
    is_paused = change.job.attempts[-1].is_paused
    if change.job.state is not RUNNING or change.job.resumes_at:
        return change
    if is_paused == before.is_paused:
        is_latest = is_paused and seen.paused_at == suspensions[-1]
        return change.amend(message=seen.message) if is_latest and seen.message else change
    if not is_paused:
        return change.move(JobResumed, now, "Running again.", message="")
    said = seen.message or "Its Job is suspended."
    return change.move(JobPaused, now, said, message=said)


def _pauses(started_at: datetime, suspensions: list[datetime], resumptions: list[datetime]) -> tuple[Pause, ...]:
    """A suspension and a resumption in the same second cancel out."""
    pauses, since = list[Pause](), None
    for moment in sorted(set(suspensions) ^ set(resumptions)):
        if moment in suspensions:
            since = since or max(moment, started_at)
        elif since:
            pauses += [Pause(start=since, end=moment)] * (moment > since)
            since = None
    return (*pauses, Pause(start=since)) if since else tuple(pauses)


def write_off(job: Job, now: datetime) -> Change:
    """Its cluster was removed by force. The run may still be going, so it is never tried again."""
    if not (attempt := job.live_attempt):
        return Change(job)
    lost = RunObserved(run=attempt.run, progress="ended", outcome="lost", message="its cluster was removed")
    return _end_attempt(Change(job).amend_attempt(progress="ended"), lost, now, is_last=True)


def _end_attempt(change: Change, seen: RunObserved, now: datetime, *, is_last: bool = False) -> Change:
    attempt = change.job.attempts[-1]
    ended_at = max(seen.ended_at or now, attempt.started_at or attempt.opened_at)
    ran = _ran_by_its_end(attempt, seen, ended_at)
    change = change.amend_attempt(ended_at=ended_at, ran=ran, outcome=seen.outcome, exit_code=seen.exit_code)
    job, cluster = change.job, attempt.site.cluster
    if job.state is STOPPING:
        return change.move(JobEnded, now, f"Stopped on {cluster}.", ended_at=ended_at)
    if job.attempts[-1].was_preempted and not is_last:
        return _requeue_preempted(change, now)
    if job.state is MOVING and seen.outcome == "stopped" and job.resumes_at:
        return _requeue_paused(change.amend_attempt(moved=True), now)
    if job.state is MOVING and seen.outcome == "stopped":
        change = change.amend_attempt(moved=True)
        how = "Stopped" if change.job.attempts[-1].checkpointed else "Killed after its checkpoint_seconds"
        said = f"{how} on {cluster}, to resume on {job.moving_to}."
        return change.move(JobRequeued, now, said, plan=job.move, message="")
    change = change.amend(move=None, resumes_at=None)
    if job.attempts[-1].was_gone and not is_last:
        said = f"Its run is no longer on {cluster}, and the restored database does not say how it ended."
        return change.move(JobRequeued, now, said, plan=None, message="")
    if seen.outcome == "succeeded":
        said = f"Completed on {cluster}."
        return change.move(JobEnded, now, said, result=Phase.COMPLETED, ended_at=ended_at, message="")
    cause = seen.message or (f"exit code {seen.exit_code}" if seen.exit_code is not None else str(seen.outcome))
    said = f"Attempt {attempt.run.attempt} failed on {cluster}: {cause.rstrip('.')}."
    if not is_last and not job.spec.is_adopted and _may_retry(job):
        return change.move(JobRequeued, now, f"{said} It will be tried again.", plan=None, message=said)
    return change.move(JobEnded, now, said, result=Phase.FAILED, ended_at=ended_at, message=said)


def _requeue_paused(change: Change, now: datetime) -> Change:
    """One that had to be killed has lost that part's work, so the time that was chosen for it no longer holds."""
    job = change.job
    if not job.attempts[-1].checkpointed:
        said = f"Killed on {job.cluster} after its checkpoint_seconds. It repeats that part, and is not paused again."
        return change.move(JobRequeued, now, said, plan=None, resumes_at=now, message=said)
    said = f"Stopped on {job.cluster}. {job.message}"
    return change.move(JobRequeued, now, said, plan=plan_to_resume(job, job.message, now))


def _requeue_preempted(change: Change, now: datetime) -> Change:
    job = change.job
    change = change.amend_attempt(moved=job.spec.resumes_as_a_new_run and job.attempts[-1].outcome == "stopped")
    attempts = change.job.attempts
    how = "Killed after its grace period" if attempts[-1].exit_code == KILLED else "Stopped"
    then = "resume from its checkpoint" if any(each.checkpointed for each in attempts) else "run again from the start"
    said = f"{how} on {job.cluster} to make room for another job. It will {then}, at no cost in retries."
    return change.move(JobRequeued, now, said, plan=None, message=said)


def _ran_by_its_end(attempt: Attempt, seen: RunObserved, ended_at: datetime) -> Stretches:
    """A success shows that a run went on to its end. One that vanished ran only as far as it was last heard of."""
    if seen.outcome == "succeeded" and attempt.ran and not attempt.is_paused:
        since = max(attempt.ran[-1][1], attempt.resumptions[-1]) if attempt.resumptions else attempt.ran[-1][1]
        return merged(attempt.ran, [(min(since, ended_at), ended_at)])
    if seen.outcome in ("lost", "stopped") and not seen.ended_at:
        return attempt.ran or tuple(attempt.stretches(ended_at))
    return attempt.ran


def _may_retry(job: Job) -> bool:
    attempts = job.attempts[job.attempts_before_retry :]
    forgiven = min(FREE_REPLANS, sum(attempt.outcome == "no-room" for attempt in attempts))
    forgiven += sum(attempt.moved or attempt.was_preempted or attempt.was_gone for attempt in attempts)
    return len(attempts) - forgiven <= job.spec.retries
