"""What to do with a Workload. Whatever goes wrong, it passes its check in time, and it is held at most once."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide import annotations
from lowtide.figures import stamp
from lowtide.kube.kinds import Manifest
from lowtide.values import Value
from lowtide_operator.adoption import rules as of_jobs
from lowtide_operator.adoption.records import HubRecord
from lowtide_operator.adoption.rules import WRITTEN, Note
from lowtide_operator.adoption.states import State
from lowtide_operator.kueue.admissions import admissions_of
from lowtide_operator.kueue.memory import Memory, Plan, Terms
from lowtide_operator.kueue.names import COPIED_FROM, MEMORY, REPLACES
from lowtide_operator.kueue.workloads import Workload

LapseFor = Callable[[Workload, datetime, timedelta], datetime]
"""The latest release of a Workload with that deadline and runtime."""

PASSES = "Lowtide does not hold it."


def take_on(
    workload: Workload, terms: Terms, lapse_for: LapseFor, now: datetime, *, has_passed: bool, observe_only: bool
) -> Note:
    """Hold a new Workload, or let it pass. `has_passed` says that its check is ready already."""
    of, unread = workload.metadata, f" Not all of its annotations could be read: {terms.unread}" * bool(terms.unread)

    def note(state: State, reason: str, said: str, *, is_warning: bool = False) -> Note:
        memory = Memory(terms=terms, said=said + unread, released_at=of.creation_timestamp)
        return Note(state, reason, memory.said, _keeping(memory), is_warning=is_warning or bool(unread))

    if terms.is_dispatched or (COPIED_FROM in of.labels and annotations.STATE in of.annotations):
        return note(State.IGNORED, "", "Lowtide has planned it already.")
    if observe_only or terms.is_observed:
        return note(State.WATCHED if terms.deadline else State.OBSERVED, "Observed", "Lowtide only observes it.")
    if terms.refusal:
        return note(State.RESUMED, "NotHeld", f"It is counted, but not held: {terms.refusal}", is_warning=True)
    if not terms.deadline:
        return note(State.RESUMED, "Passed", "It has no deadline, so it is not held.")
    is_part_of_another = COPIED_FROM in of.labels or REPLACES in of.annotations
    if has_passed or is_part_of_another or workload.nominated or admissions_of(workload, now):
        return note(State.RESUMED, "Passed", "It is under way already, so it is not held.")
    lapses_at = lapse_by(lapse_for, workload, deadline := terms.capped(terms.deadline), terms, Plan())
    if now >= lapses_at:
        return note(State.RESUMED, "Passed", f"It must start now {_in_time(deadline, terms)}.")
    said = f"Held for a cleaner time, until {stamp(lapses_at)} at most, {_in_time(deadline, terms)}.{unread}"
    figures = _keeping(Memory(terms=terms, said=said, was_held=True), Plan(lapses_at=lapses_at))
    return Note(State.HELD, "Held", said, figures, suspend=True, is_warning=bool(unread))


def while_held(workload: Workload, lapses_at: datetime, now: datetime, *, observe_only: bool) -> Note | None:
    """End a hold that has lapsed, has lost its reason, or that someone else has overruled."""
    terms, deadline = workload.memory.terms, workload.deadline
    if workload.is_active:
        return released("Resumed", "Someone else reactivated it.")
    if not workload.is_ours_to_reactivate:
        return released("Deactivated", "Someone else has deactivated it too, so Lowtide will not reactivate it.")
    if terms.refusal:
        return replace(released("NotHeld", f"It is counted, but not held: {terms.refusal}"), is_warning=True)
    if observe_only or terms.is_observed:
        return released("Observed", "Lowtide only observes it.")
    if not deadline:
        return released("Resumed", "It no longer has a deadline.")
    if now >= lapses_at:
        return released("HoldLapsed", f"It must join its queue now {_in_time(deadline, terms)}.")
    return None


def released(reason: str, said: str) -> Note:
    return Note(State.RESUMED, reason, said, suspend=False)


def on_all_workers(workload: Workload, note: Note) -> Note:
    """The same release, with no worker preferred."""
    return replace(note, figures=note.figures | _keeping(plan=workload.plan.model_copy(update={"workers": ()})))


def with_new_terms(workload: Workload, terms: Terms) -> Note | None:
    """Follow an edit of a held Workload's annotations. A failure to read them again changes nothing."""
    before = workload.memory.terms
    if terms == before or (terms.unread and not before.unread):
        return None
    is_moved = terms.deadline and (terms.deadline, terms.next_run_at) != (before.deadline, before.next_run_at)
    said = f"It must now end by {stamp(terms.capped(terms.deadline))}." if terms.deadline else ""
    plan = workload.plan.model_copy(update={"lapses_at": None})
    figures = _keeping(workload.memory.model_copy(update={"terms": terms}), plan)
    return Note(State.HELD, "DeadlineMoved" if is_moved else "", said, figures)


def with_admissions(workload: Workload, now: datetime) -> Note | None:
    """Note an admission or an eviction, which the next one would wipe from its conditions."""
    if (found := admissions_of(workload, now)) == workload.memory.admissions:
        return None
    memory = workload.memory.model_copy(update={"admissions": found, "counted_seconds": workload.past_seconds})
    return Note(workload.state, "", "", _keeping(memory))


def revived(workload: Workload, now: datetime) -> Note:
    """Count a Workload again that is active although its job in the hub has ended."""
    before, at, said = workload.memory, now.replace(microsecond=0), "It was reactivated, and is counted as a new job."
    memory = Memory(terms=before.terms, said=said, released_at=at, life=before.life + 1, born_at=at)
    known = {"admissions": admissions_of(workload, now)[-1:], "counted_seconds": workload.past_seconds}
    return Note(State.RESUMED, "Resumed", said, _keeping(memory.model_copy(update=known), Plan()))


def by_the_record(
    workload: Workload, record: HubRecord, lapse_for: LapseFor, workers: Sequence[str] = ()
) -> Note | None:
    """Follow the hub's plan, its gate, a cancellation and the receipt. `workers` are MultiKueue's, the best first."""
    state = workload.state
    if record.is_cancelled_by_a_user and state in (State.HELD, State.RESUMED) and not workload.is_over:
        said = "It was cancelled in Lowtide, and stays deactivated."
        return Note(State.STOPPING if record.attempts else State.CANCELLED, "Cancelled", said, suspend=True)
    if warning := of_jobs.warning_for(state, workload.metadata, record):
        return warning
    if record.is_over:
        return of_jobs.closing(state, record)
    if state is not State.HELD or workload.is_over:
        return None
    before, start = workload.plan, record.planned_start and record.planned_start.replace(microsecond=0)
    plan = Plan(start=start, workers=tuple(workers), **of_jobs.moved_by_hand(record, workload.memory.terms.capped))
    plan = _with_runtimes(workload, plan, record)
    if record.gate == "open":
        return replace(released("Resumed", record.reason), figures=_keeping(plan=plan))
    is_told = bool(start) or not record.is_unplanned_yet
    opening = f"Planned for {stamp(start)}." if start else "Held, with no planned start."
    is_same = plan == before.model_copy(update={"lapses_at": None}) and workload.memory.said.startswith(opening)
    if (is_same and before.lapses_at) or not (is_told or plan.deadline != before.deadline):
        return None  # a reason's figures may keep changing, so they alone cause no write
    return _planned(workload, plan, f"{opening} {record.reason}", lapse_for)


def lapse_by(lapse_for: LapseFor, workload: Workload, deadline: datetime, terms: Terms, plan: Plan) -> datetime:
    """Its latest release, by the runtime that the hub allows for."""
    allowance = workload.allowance(deadline, terms, plan)
    return allowance.not_too_soon(lapse_for(workload, deadline, allowance.runtime))


def _with_runtimes(workload: Workload, plan: Plan, record: HubRecord) -> Plan:
    terms, learned = workload.memory.terms, dict[str, float | None]()
    if record.runtime_minutes != terms.fields.get("runtime_minutes"):
        learned["runtime_minutes"] = record.runtime_minutes
    if terms.deadline:
        allowance = workload.allowance(terms.capped(plan.in_place_of(terms.deadline)), terms, plan)
        learned["allowed_minutes"] = allowance.news_in(record.allowed_minutes)
    return plan.model_copy(update=learned)


def _planned(workload: Workload, plan: Plan, said: str, lapse_for: LapseFor) -> Note:
    terms, reason = workload.memory.terms, "Planned"
    if plan.deadline and plan.deadline != workload.plan.deadline:
        reason, said = "DeadlineMoved", f"{said} It must now end by {stamp(plan.deadline)}."
    if terms.deadline:
        lapses_at = lapse_by(lapse_for, workload, terms.capped(plan.in_place_of(terms.deadline)), terms, plan)
        plan = plan.model_copy(update={"lapses_at": lapses_at})
    return Note(State.HELD, reason, said, _keeping(workload.memory.model_copy(update={"said": said}), plan))


def patch_for(workload: Workload, note: Note, now: datetime) -> Manifest | None:
    """The patch that a note needs, or None. Every change to `spec.active` passes these guards, with its mark."""
    memory = Memory.model_validate(note.figures[MEMORY]) if MEMORY in note.figures else workload.memory
    if workload.state is State.HELD and note.state is not State.HELD:
        released_at = None if note.suspend else now.replace(microsecond=0)
        memory = memory.model_copy(update={"said": note.message, "released_at": released_at})
    elif note.suspend:
        memory = memory.model_copy(update={"said": note.message})
    is_another = workload.state is State.NEW or memory.life != workload.memory.life
    marks: dict[str, str | None] = dict.fromkeys(WRITTEN) if is_another else {}
    marks |= {annotations.JOB_ID: workload.id_in(memory.life), annotations.STATE: note.state}
    marks |= {key: json.dumps(figures) for key, figures in (note.figures | _keeping(memory)).items()}
    changed = {key: text for key, text in marks.items() if workload.metadata.annotations.get(key) != text}
    if note.suspend and workload.is_active:
        return {"metadata": {"annotations": changed}, "spec": {"active": False}}
    if note.suspend is False and workload.is_ours_to_reactivate and not workload.is_over:
        return {"metadata": {"annotations": changed}, "spec": {"active": True}}
    return {"metadata": {"annotations": changed}} if changed else None


def checks_for(workload: Workload, ours: Sequence[Manifest], now: datetime) -> list[Manifest] | None:
    """All of its checks, with ours ready or saying why it is held. None if they are so already."""
    is_kept = workload.state in (State.HELD, State.STOPPING, State.CANCELLED)
    if workload.is_over or not (workload.is_active or is_kept):
        return None
    wanted = {"message": workload.memory.said or PASSES}
    if workload.is_active:
        wanted |= {"state": "Ready", "lastTransitionTime": stamp(now)}
    checks = [each | wanted if each in ours and each["state"] == "Pending" else each for each in workload.checks]
    return None if checks == list(workload.checks) else checks


def _in_time(deadline: datetime, terms: Terms) -> str:
    return f"to end by {stamp(deadline)}" + (", when its CronJob is next due" if deadline == terms.next_run_at else "")


def _keeping(memory: Memory | None = None, plan: Plan | None = None) -> dict[str, Manifest]:
    kept: dict[str, Value | None] = {MEMORY: memory, annotations.PLAN: plan}
    return {key: each.model_dump(mode="json", exclude_defaults=True) for key, each in kept.items() if each}
