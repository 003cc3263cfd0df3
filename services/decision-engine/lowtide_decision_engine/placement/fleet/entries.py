"""Turns a waiting job in real time into an entry of a fleet, in slots."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from lowtide.messages.planning import GpuChoice, WaitingJob, amounts_of
from lowtide.queue_order import Tier, margin_of, rank_of
from lowtide_decision_engine.placement.fleet.maintenance import kept_clear
from lowtide_decision_engine.placement.fleet.slotting import LONGEST_RUNTIME, Booking, Entry, Fleet
from lowtide_decision_engine.placement.fleet.spending import Spending
from lowtide_decision_engine.placement.planner.model import Job


def planned_choice(waiting: WaitingJob, gpu_type: str | None) -> GpuChoice:
    """That of this type if the job may still have it, or else its first."""
    choices = waiting.gpu_choices or ((None, waiting.clusters),)
    return next((each for each in choices if each[0] == gpu_type), choices[0])


def entry_of(
    fleet: Fleet, waiting: WaitingJob, planned: Booking | None = None, turn: float = 0, choice: GpuChoice | None = None
) -> Entry:
    """By default, on the type of GPU that its plan names."""
    choice = choice or planned_choice(waiting, planned.gpu_type if planned else None)
    rules, timeline, names = fleet.rules, fleet.timeline, fleet.model.regions
    earliest = max(fleet.now, waiting.not_before or fleet.now)
    runtime = timedelta(seconds=min(waiting.runtime_seconds, LONGEST_RUNTIME.total_seconds()))
    hint = None
    if planned and planned.cluster in names and planned.gpu_type == choice[0]:
        hint = fleet.spot_at(planned._replace(start=max(planned.start, earliest.timestamp())))
    rank, compared = rank_of(waiting, fleet.now, rules.margin), fleet.comparisons.of(waiting, choice)
    may_wait = rank[0] is Tier.FLEXIBLE and runtime <= rules.horizon
    ready, last_slot = (earliest - timeline.origin) / rules.slot, timeline.slots - 1
    if waiting.deadline and may_wait:
        latest = min(waiting.deadline - margin_of(waiting, rules.margin), timeline.end) - runtime
        last_slot = min(last_slot, max(int(ready), timeline.slot_of(min(latest, waiting.start_by or latest))))
    demand = np.array(amounts_of(waiting.demand.with_gpu_type(choice[0]), fleet.resources))
    head, tail = (waiting.job_id, demand, ready, runtime / rules.slot), (waiting.priority, hint, waiting.team, turn)
    job = Job(*head, last_slot, compared.kwh_per_slot, compared.migration_among_alike_g, *tail)
    unbounded = Job(*head, timeline.slots - 1, compared.kwh_per_slot, compared.migration_g, *tail)
    entry = Entry(waiting, planned, choice[0], rank, may_wait, earliest, runtime, job, unbounded)
    entry = _with_limit(fleet, fleet.spending, entry) if fleet.spending and not waiting.is_moving else entry
    return _clear_of_maintenance(fleet, entry) if fleet.maintenance else entry


def _clear_of_maintenance(fleet: Fleet, entry: Entry) -> Entry:
    terms = fleet.maintenance, fleet.timeline.origin, fleet.timeline.slot, entry.longest_runtime
    job = kept_clear(entry.job, *terms, fleet.rules.margin if entry.may_wait else timedelta())
    return replace(entry, job=job, unbounded=kept_clear(entry.unbounded, *terms, timedelta()))


def _with_limit(fleet: Fleet, spending: Spending, entry: Entry) -> Entry:
    waiting, job, until = entry.waiting, entry.job, entry.job.last_slot
    if not (limit := spending.limit_for(waiting, entry.gpu_type, entry.earliest, entry.runtime)):
        return entry
    if entry.may_wait:
        allowed = limit.allowed(range(job.first_slot, job.last_slot + 1))
        job = job if allowed[np.isfinite(job.migration_g)].all() else replace(job, allowed=allowed)
    elif waiting.deadline or waiting.hurried:
        is_flexible = entry.rank[0] is Tier.FLEXIBLE
        latest = waiting.deadline - margin_of(waiting, fleet.rules.margin) if waiting.deadline else fleet.now
        until = min(until, fleet.timeline.slot_of(latest - entry.runtime)) if is_flexible else job.first_slot
    return replace(entry, job=job, limit=limit, may_wait_until=until)
