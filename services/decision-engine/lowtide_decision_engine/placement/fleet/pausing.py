"""Plans the parts of jobs that can pause.

Such a job is always booked for all of its rest, unbroken, so its deadline depends on no pause. Its parts only decide
where that booking begins, and when it is swapped for a later one.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from lowtide.budgets import Budget
from lowtide.carbon_price import is_worth, priced_part
from lowtide.messages.planning import MOST_PAUSES, Part, StartedJob
from lowtide.queue_order import margin_of
from lowtide.resources import TOLERANCE
from lowtide.sites import kilowatt_hours, spot_carbon
from lowtide_decision_engine.carbon.curve import EPOCH
from lowtide_decision_engine.placement.fleet.budgets import Placed, co2_g_at
from lowtide_decision_engine.placement.fleet.entries import entry_of
from lowtide_decision_engine.placement.fleet.first_room import keep_if_due, put
from lowtide_decision_engine.placement.fleet.slotting import Entry, Fleet
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Floats, Spot
from lowtide_decision_engine.placement.planner.parts import ROUNDING, Parts, Pausing
from lowtide_decision_engine.placement.planner.plan import without_noise

MOST_JOBS, MOST_REGIONS = 100, 3
"""In one search. The smaller jobs start as if they could not pause, and still do."""


def start_for_parts(fleet: Fleet, placed: Placed, budgets: Mapping[str, Budget]) -> None:
    """Move each job that can pause to the start of its cleanest parts, if room and its team's budget allow."""
    draft = placed.draft
    able = [each for each in fleet.entries if each.waiting.checkpoint_seconds and each.job not in placed.denied]
    able = [each for each in able if (spot := draft.spots.get(each.job)) and each.is_for_carbon(spot)]
    planned_g = defaultdict[str | None, float](float)
    for entry in fleet.entries if able and budgets else ():
        if entry.waiting.team in budgets and (spot := draft.spots.get(entry.job)):
            planned_g[entry.waiting.team] += co2_g_at(fleet, entry, spot)
    for entry in sorted(able, key=lambda each: -each.job.size)[:MOST_JOBS]:
        spot, team = draft.spots[entry.job], entry.waiting.team
        draft.lift(entry.job)
        if spot == entry.job.hint and keep_if_due(fleet, draft, entry):
            continue
        best = _best_start(fleet, draft, entry, spot)
        if budget := budgets.get(team or ""):
            more_g = co2_g_at(fleet, entry, best) - co2_g_at(fleet, entry, spot)
            if more_g > 0 and not budget.allows(planned_g[team] + more_g):
                best, more_g = spot, 0
            planned_g[team] += more_g
        put(fleet, draft, entry, best)


def parts_at(fleet: Fleet, entry: Entry, spot: Spot, others: Draft) -> tuple[Part, ...]:
    """Those of a waiting job that starts there. None if it would run unbroken."""
    if not entry.waiting.checkpoint_seconds or entry.is_unlike(spot.region):
        return ()
    found = _in_draft(fleet, others, entry, spot.region).starting_at(max(spot.slot, entry.job.ready))
    if len(found.spans) < 2 or not _is_worth_its_cost(fleet, entry, spot.region, found.spans, found.spans[0][0]):
        return ()
    return _in_real_time(fleet, entry, spot.region, found)


def parts_of_the_rest(fleet: Fleet, job: StartedJob, room: Floats, quota: Floats | None) -> tuple[Part, ...]:
    """The parts of a job that runs or is paused. `room` and `quota` are left as the first part's booking leaves them.

    None if nothing can be said, so that it stays as it is.
    """
    entry = entry_of(fleet, replace(job.rest, not_before=None))
    region, now = fleet.model.regions.index(job.rest.clusters[0]), entry.job.ready
    spaces = [room[:, region], *([] if quota is None else [quota])]

    def hold(start: float, sign: int) -> None:
        span = slice(int(now if job.keeps_room else start), entry.job.slots_from(int(start)).stop)
        for each in spaces:
            each[:, span] -= sign * entry.job.demand[:, None]

    held_from = max(now, _in_slots(fleet, job.resumes_at or fleet.now))
    hold(held_from, -1)
    pausing = replace(_pausing(fleet, entry, region, spaces), most_pauses=job.pauses_left)
    if job.keeps_room:
        pausing = replace(pausing, has_room=np.logical_and.accumulate(pausing.has_room))
    found = pausing.when_paused(now, held_from) if job.resumes_at else pausing.when_running(now)
    if found.spans and not _is_worth_its_cost(fleet, entry, region, found.spans, held_from):
        found = found._replace(spans=((held_from, held_from + entry.job.runtime),))
    hold(found.spans[0][0] if found.spans else held_from, 1)
    return _in_real_time(fleet, entry, region, found)


def _is_worth_its_cost(
    fleet: Fleet, entry: Entry, region: int, spans: Sequence[tuple[float, float]], as_it_is: float
) -> bool:
    """Whether the parts are within the carbon price, against an unbroken run from `as_it_is`.

    So must an unbroken run from their own start be, since no later pause is relied on.
    """
    site, spending, work = fleet.site(entry, region), fleet.spending, entry.job.runtime
    if not spending or not site.prices:
        return True
    demand, slot_seconds = entry.waiting.demand, fleet.timeline.slot.total_seconds()
    watts, paid_for = site.watts(demand) * entry.waiting.watts_ratio, priced_part(demand, fleet.offers[region].site)

    def cost_and_grams(parts: Sequence[tuple[float, float]]) -> Floats:
        totals = np.zeros(2)
        for start, end in parts:
            at = np.array([fleet.timeline.origin.timestamp() + start * slot_seconds])
            seconds = (end - start) * slot_seconds
            totals[0] += spending.costs(region, site, paid_for, at, seconds, watts).item()
            totals[1] += spending.intensities(region, at, seconds).item() * kilowatt_hours(watts, seconds)
        return totals

    cost, co2_g = cost_and_grams([(as_it_is, as_it_is + work)])
    for parts in (spans, [(spans[0][0], spans[0][0] + work)]):
        is_the_same = len(parts) == 1 and abs(parts[0][0] - as_it_is) < ROUNDING
        new_cost, new_g = cost_and_grams(parts)
        extra = 0 if math.isclose(new_cost, cost, rel_tol=1e-6) else new_cost - cost
        if not is_the_same and not is_worth(extra, co2_g - new_g, fleet.rules.carbon_price):
            return False
    return True


def _best_start(fleet: Fleet, others: Draft, entry: Entry, spot: Spot) -> Spot:
    """The spot that the search found stands, unless parts that begin elsewhere are cleaner than its own."""
    job, unbroken = entry.job, others.open_costs(entry.job).min(axis=1)

    def cost(region: int, parts: Parts) -> float:
        return float(parts.cost * job.kwh_per_slot[region] + job.migration_g[region]) if parts.spans else math.inf

    own = _in_draft(fleet, others, entry, spot.region).starting_at(max(spot.slot, job.ready))
    least, best = cost(spot.region, own), spot
    for region in np.argsort(unbroken, kind="stable")[: min(MOST_REGIONS, np.isfinite(unbroken).sum())].tolist():
        pausing = _in_draft(fleet, others, entry, region)
        for parts in (pausing.starting_at(job.ready), pausing.starting_after(job.ready)):
            if len(parts.spans) > 1 and cost(region, parts) < least * (1 - TOLERANCE):
                if not _is_worth_its_cost(fleet, entry, region, parts.spans, parts.spans[0][0]):
                    continue
                first = Spot(region, max(job.first_slot, int(parts.spans[0][0])))
                if first.slot <= job.last_slot and job.allows(first) and others.has_room(job, first):
                    least, best = cost(region, parts), first
    return best


def _in_draft(fleet: Fleet, others: Draft, entry: Entry, region: int) -> Pausing:
    quota = others.quotas.get(entry.job.team or "")
    return _pausing(fleet, entry, region, [others.free[:, region], *([] if quota is None else [quota])])


def _pausing(fleet: Fleet, entry: Entry, region: int, spaces: list[Floats]) -> Pausing:
    """`spaces` are its cluster's room and its team's quota, by resource and slot."""
    waiting, timeline, needs = entry.waiting, fleet.timeline, entry.job.demand
    end_by = waiting.deadline - margin_of(waiting, fleet.rules.margin) if waiting.deadline else fleet.now
    if waiting.start_by:
        end_by = min(end_by, waiting.start_by + timedelta(seconds=waiting.runtime_seconds))
    has_room = [(each[needs > 0] >= needs[needs > 0, None] - TOLERANCE).all(axis=0) for each in spaces]
    is_open = np.ones(timeline.slots, np.bool_)
    lead = fleet.rules.margin + timedelta(seconds=waiting.overrun_seconds)
    for window in fleet.maintenance[region] if fleet.maintenance else ():
        first, stop = timeline.touched(window.start - lead, window.end)
        is_open[max(0, first) : max(0, stop)] = False
    return Pausing(
        intensity=fleet.model.grid.intensity[region],
        has_room=is_open & np.logical_and.reduce(has_room),
        work=entry.job.runtime,
        end_by=min(_in_slots(fleet, end_by), timeline.slots),
        checkpoint=timedelta(seconds=waiting.checkpoint_seconds) / timeline.slot,
        most_pauses=MOST_PAUSES,
        wait_per_slot=fleet.model.grid.wait_per_slot,
        origin=(timeline.origin - EPOCH) // timeline.slot,
    )


def _in_slots(fleet: Fleet, moment: datetime) -> float:
    return (moment - fleet.timeline.origin) / fleet.timeline.slot


def _in_real_time(fleet: Fleet, entry: Entry, region: int, parts: Parts) -> tuple[Part, ...]:
    timeline, watts = fleet.timeline, fleet.site(entry, region).watts(entry.waiting.demand)
    watts *= entry.waiting.watts_ratio

    def moment(slots: float) -> datetime:
        is_soonest = abs(slots - entry.job.ready) < 1e-5
        return entry.earliest if is_soonest else timeline.origin + slots * timeline.slot

    spans = ((moment(start), moment(end)) for start, end in parts.spans)
    return tuple(
        Part(start=start, end=end, co2_g=without_noise(spot_carbon(watts, start, end, fleet.curves[region]).co2_g))
        for start, end in spans
    )
