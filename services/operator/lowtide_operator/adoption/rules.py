"""What to do with an annotated Job. Whatever goes wrong, it is let go in time."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from lowtide import annotations
from lowtide.api.quotes import Quote
from lowtide.errors import Refusal
from lowtide.figures import plain, stamp
from lowtide.kube.evictions import SPARED
from lowtide.kube.kinds import Manifest
from lowtide.kube.objects import Metadata
from lowtide_operator.adoption.jobs import AnnotatedJob, HoldPlan, JobReport
from lowtide_operator.adoption.records import HubRecord
from lowtide_operator.adoption.states import OURS_TO_RESUME, State

WRITTEN = (annotations.PLAN, annotations.RECEIPT, annotations.WOULD_SAVE, annotations.WARNING)
REMOVED = "Lowtide's operator is down or being removed."
PAUSE_IS_OVER = "Its pause is over."
STARTED = (State.RESUMED, State.PAUSED)
UNKNOWN_CLUSTER = (
    "The hub does not know this cluster. Add it, and if no dispatcher can read its namespace kube-system, "
    "set LOWTIDE_CLUSTER_NAME to its name."
)


@dataclass(frozen=True)
class Note:
    """A Job's next state, and the Event that tells of it."""

    state: State
    reason: str
    message: str
    figures: dict[str, Manifest] = field(default_factory=dict)
    """By annotation."""
    suspend: bool | None = None
    is_warning: bool = False
    ends_it: bool = False
    """Have Kubernetes fail the Job, with no Pod."""


def without_the_hub(job: AnnotatedJob, now: datetime, margin: timedelta, *, observe_only: bool) -> Note | None:
    """Take a new Job on or leave it, and let a hold lapse."""
    terms, is_new = job.terms, job.state is State.NEW
    if job.state is State.PAUSED:
        return _when_paused(job, now, observe_only=observe_only)
    if job.state is State.CANCELLED and job.cron_job and job.cron_job.concurrency_policy == "Forbid":
        return Note(State.CANCELLED, "Ended", "It is ended, or its CronJob would never run again.", ends_it=True)
    if job.state not in OURS_TO_RESUME or (is_new and job.sighting.outcome):
        return None
    if isinstance(terms, Refusal):
        state = State.IGNORED if is_new else State.RESUMED
        return Note(state, "NotAdopted", f"It is not held: {terms}", suspend=False, is_warning=True)
    if observe_only or terms.is_observed:
        return Note(State.WATCHED if is_new else State.RESUMED, "Observed", "Lowtide only observes it.", suspend=False)
    if not job.is_suspended and is_new:
        return Note(State.IGNORED, "NotAdopted", "It was not created with `suspend: true`.", is_warning=True)
    if not job.is_suspended:
        return Note(State.RESUMED, "Resumed", "Someone else resumed it.")
    deadline, allowance = job.deadline(terms), job.allowance(terms, job.plan)
    in_time = f"to end by {stamp(deadline)}" + (", when its CronJob is next due" if deadline == job.next_run_at else "")
    if now >= (lapses_at := allowance.not_too_soon(deadline - allowance.runtime - margin)):
        outranked = " Its cluster is cordoned, but a deadline outranks that." if job.plan.cordoned else ""
        said = f"It must start now {in_time}.{outranked}"
        return Note(State.RESUMED, "HoldLapsed", said, suspend=False, is_warning=bool(outranked))
    said = f"Held for a cleaner time, until {stamp(lapses_at)} at most, {in_time}."
    return Note(State.HELD, "Held", said) if is_new else None


def _when_paused(job: AnnotatedJob, now: datetime, *, observe_only: bool) -> Note | None:
    """End a pause by the time that is noted on the Job, so that no hub is needed for it."""
    if not job.is_suspended:
        return Note(State.RESUMED, "Resumed", "Someone else resumed it.")
    is_over = observe_only or now >= (job.plan.paused_until or now)
    return Note(State.RESUMED, "Resumed", PAUSE_IS_OVER, suspend=False) if is_over else None


def _following_pauses(job: AnnotatedJob, record: HubRecord) -> Note | None:
    """Each pause suspends it once. One that its owner has suspended is left to them."""
    if not (until := record.paused_until):
        return Note(State.RESUMED, "Resumed", PAUSE_IS_OVER, suspend=False) if job.state is State.PAUSED else None
    if until == job.plan.paused_until or job.sighting.outcome or (job.is_suspended and job.state is State.RESUMED):
        return None
    noted = _annotating(job.plan.model_copy(update={"paused_until": until}))
    return Note(State.PAUSED, "Paused", record.message, noted, suspend=True)


def by_the_record(job: AnnotatedJob, record: HubRecord, *, is_cordoned: bool = False) -> Note | None:
    """Follow the hub's plan, its gate, a cordon, a cancellation and the receipt."""
    if record.is_cancelled_by_a_user and job.state in (State.HELD, *STARTED) and not job.sighting.outcome:
        state = State.STOPPING if record.attempts else State.CANCELLED
        return Note(state, "Cancelled", "It was cancelled in Lowtide, and stays suspended.", suspend=True)
    if is_cordoned and job.state is State.HELD and not record.is_over:
        said = "Its cluster is cordoned. It waits until that is lifted, or until it must start to meet its deadline."
        return _planned(job, _hold_plan(job, record, cordoned=True), "Cordoned", said)
    if warning := warning_for(job.state, job.metadata, record):
        return warning
    if record.is_over:
        return closing(job.state, record)
    if job.state is not State.HELD:
        return _following_pauses(job, record) if job.state in STARTED else None
    start = record.planned_start and record.planned_start.replace(microsecond=0)
    plan = _hold_plan(job, record, start=start)
    if record.gate == "open":
        return Note(State.RESUMED, "Resumed", record.reason, _annotating(plan) if start else {}, suspend=False)
    if record.is_unplanned_yet:  # what the hub allows for is written with the plan that is about to come
        plan = plan.model_copy(update={"allowed_minutes": job.plan.allowed_minutes})
    if not start and plan == job.plan.model_copy(update={"start": None}):
        return None
    return _planned(job, plan, "Planned", f"Planned for {stamp(start)}. {record.reason}" if start else record.reason)


def _hold_plan(
    job: AnnotatedJob, record: HubRecord, start: datetime | None = None, *, cordoned: bool = False
) -> HoldPlan:
    plan = HoldPlan(start=start, cordoned=cordoned, **moved_by_hand(record, job.capped))
    if isinstance(terms := job.terms, Refusal):
        return plan
    return plan.model_copy(update={"allowed_minutes": job.allowance(terms, plan).news_in(record.allowed_minutes)})


def moved_by_hand(record: HubRecord, capped: Callable[[datetime], datetime]) -> Manifest:
    """The fields of a plan that keep what `lowtide deadline` did."""
    own, moved = record.own_deadline, record.deadline and record.deadline.replace(microsecond=0)
    return {"deadline": moved, "instead_of": own} if own and moved and moved != capped(own) else {}


def _planned(job: AnnotatedJob, plan: HoldPlan, reason: str, said: str) -> Note:
    if plan.deadline and plan.deadline != job.plan.deadline:
        reason, said = "DeadlineMoved", f"It must now end by {stamp(plan.deadline)}. {said}"
    return Note(State.HELD, reason, said, _annotating(plan))


def _annotating(plan: HoldPlan) -> dict[str, Manifest]:
    return {annotations.PLAN: plan.model_dump(mode="json", exclude_defaults=True)}


def warning_for(state: State, of: Metadata, record: HubRecord) -> Note | None:
    """Tell once of a Job that runs although the hub refused it, or its team had no room for it."""
    if annotations.WARNING in of.annotations or not (record.refusal or record.started_over_limit):
        return None
    reason, said = "OverLimit", record.reason
    if record.refusal:
        reason, said = "Refused", f"It is counted, but not held: {record.refusal}"
    state = State.RESUMED if state is State.HELD else state  # nothing is gained by waiting
    figures = {annotations.WARNING: {"reason": reason, "message": said}}
    return Note(state, reason, said, figures, suspend=False, is_warning=True)


def closing(state: State, record: HubRecord) -> Note:
    state = State.CANCELLED if state in (State.STOPPING, State.CANCELLED) else State.ENDED
    if not (receipt := record.receipt):
        return Note(state, "Ended", "It has no receipt, as Lowtide never saw it run.", suspend=False)
    unheld_g = receipt.baseline_co2_g
    against = "with no known saving" if unheld_g is None else f"against {plain(unheld_g, 4)} g unheld"
    said = f"{plain(receipt.co2_g, 4)} g of CO2 {against}, on {receipt.basis} values."
    return Note(state, "Receipt", said, {annotations.RECEIPT: receipt.model_dump(exclude_defaults=True)}, suspend=False)


def by_the_quote(quote: Quote) -> Note:
    if not quote.start:
        return Note(State.OBSERVED, "WouldHaveSaved", f"Nothing: {quote.reason}")
    start = stamp(quote.start)
    figures = {"co2_g": quote.estimated_co2_g, "baseline_co2_g": quote.baseline_co2_g, "saved_g": quote.saved_g}
    saving = "an unknown amount" if quote.saved_g is None else f"{plain(quote.saved_g, 4)} g"
    said = f"Held until {start}, it would have saved {saving} of CO2."
    return Note(State.OBSERVED, "WouldHaveSaved", said, {annotations.WOULD_SAVE: {"start": start} | figures})


def on_an_unknown_cluster(state: State) -> Note | None:
    """Let the Job go, but keep following it, so that it is counted once the cluster has been added."""
    if state is not State.HELD:
        return None
    said = f"It is not held, and cannot be counted yet. {UNKNOWN_CLUSTER}"
    return Note(State.RESUMED, "Refused", said, suspend=False, is_warning=True)


def on_removal(job: AnnotatedJob) -> Note | None:
    """Let go of a Job that is held, or that would be. An operator that comes later still counts it."""
    if job.state not in OURS_TO_RESUME or not job.is_suspended:
        return None
    return Note(State.RESUMED, "Released", REMOVED, suspend=False)


def refused(why: str) -> Note:
    """Let go of a Job that the hub can neither quote nor record."""
    return Note(State.IGNORED, "Refused", f"It is neither held nor counted: {why}", suspend=False, is_warning=True)


def to_report(job: AnnotatedJob) -> JobReport:
    """What to tell the hub: a held Job's present terms, or the end of one that we will never resume."""
    if job.state is State.HELD and job.is_suspended and not job.queue and not isinstance(job.terms, Refusal):
        return job.sighting.model_copy(update={"deadline": job.terms.deadline, "next_run_at": job.next_run_at})
    is_given_up = job.state in (State.STOPPING, State.IGNORED) or (job.state is State.NEW and job.is_suspended)
    why = "its Job is no longer Lowtide's to run"
    return job.sighting.or_else("stopped", why) if is_given_up or job.queue else job.sighting


def sparing(job: AnnotatedJob, note: Note) -> Manifest:
    """The part of a spec that asks autoscalers to spare a Job's Pods. Kubernetes takes it only before a first start."""
    is_taken_on = job.state is State.NEW and note.state in (State.HELD, State.RESUMED)
    if not is_taken_on or not job.is_suspended or job.start_time:
        return {}
    own = job.spec["template"].get("metadata", {}).get("annotations", {})
    lacking = {key: text for key, text in SPARED.items() if key not in own}
    return {"template": {"metadata": {"annotations": lacking}}} if lacking else {}


def patch_for(job: AnnotatedJob, note: Note) -> Manifest | None:
    """The patch that a note needs, or None. Every change to `suspend` passes these guards."""
    marks: dict[str, str | None] = dict.fromkeys(WRITTEN) if job.state is State.NEW else {}  # a copy's are not its own
    marks |= {annotations.JOB_ID: job.id, annotations.STATE: note.state}
    marks |= {key: json.dumps(figures) for key, figures in note.figures.items()}
    changed = {key: text for key, text in marks.items() if job.metadata.annotations.get(key) != text}
    may_switch = not job.queue and (note.suspend or job.state in OURS_TO_RESUME)
    if note.ends_it and job.is_suspended and not job.queue:  # a suspended Job's time never runs out
        return {"spec": {"suspend": False, "parallelism": 0, "activeDeadlineSeconds": 1}}
    if may_switch and note.suspend not in (None, job.is_suspended):
        return {"metadata": {"annotations": changed}, "spec": {"suspend": note.suspend}}
    return {"metadata": {"annotations": changed}} if changed else None
