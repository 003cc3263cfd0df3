"""Which changes to the plan the hub is told of, and in how many words."""

from collections.abc import Hashable
from dataclasses import fields
from operator import attrgetter

import numpy as np

from lowtide.messages.planning import Proposal, WaitingJob
from lowtide.queue_order import Tier
from lowtide_decision_engine.placement.fleet.entries import entry_of
from lowtide_decision_engine.placement.fleet.proposals import explained, in_brief
from lowtide_decision_engine.placement.fleet.slotting import Ints
from lowtide_decision_engine.placement.incremental.backlog import NOWHERE, Backlog
from lowtide_decision_engine.placement.planner.model import Spot

MOST_TOLD = 500
FEW, MOST_EXPLAINED = 16, 48
"""Explaining costs more than planning. So of many changes, only those about to start are explained unasked."""
MOVE_SHARE = 0.1
"""A start may be this share of its distance from what the hub has."""
GRAMS_SHARE, GRAMS_SHARE_PER_HOUR = 0.001, 0.01

_terms = attrgetter(*(each.name for each in fields(WaitingJob) if each.name not in ("job_id", "arrival")))


def untold(backlog: Backlog) -> Ints:
    """The jobs whose plans differ enough from what the hub has, the soonest first. Near starts are always exact."""
    now, slot = backlog.fleet.now.timestamp(), backlog.fleet.rules.slot.total_seconds()
    is_near = backlog.is_booked & (backlog.start <= now + slot)
    differs = backlog.is_not_as_told
    differs |= backlog.is_untold | (backlog.co2_g != backlog.told_g) | (is_near & backlog.is_brief)
    rows = np.flatnonzero(differs & backlog.is_used & ~backlog.is_pending)

    region, told_region, latest = backlog.region[rows], backlog.told_region[rows], backlog.latest_start[rows]
    start, told_start = np.maximum(backlog.start[rows], now), np.maximum(backlog.told_start[rows], now)
    ahead = np.minimum(start, told_start) - now
    only_waits_for_room = (backlog.tier[rows] != Tier.FLEXIBLE) & (ahead > slot)
    # A queue moves up at every early end. Those far back in it hear of that each time that their wait has halved.
    leeway = ahead * np.where((region == told_region) | only_waits_for_room, 1, 0) * (start < told_start)
    has_moved = np.abs(start - told_start) > np.where(ahead > slot, np.maximum(leeway, MOVE_SHARE * ahead), 0)
    grams_leeway = backlog.told_g[rows] * (GRAMS_SHARE + GRAMS_SHARE_PER_HOUR * ahead / 3600)
    is_other = (region != told_region) | (np.abs(backlog.co2_g[rows] - backlog.told_g[rows]) > grams_leeway)
    matters = has_moved | (is_other & ~only_waits_for_room) | ((start > latest) != (told_start > latest))
    matters = np.where(region == NOWHERE, told_region != NOWHERE, matters | (told_region == NOWHERE))
    rows = rows[matters | backlog.is_untold[rows] | (is_near[rows] & backlog.is_brief[rows])]
    found: Ints = rows[np.argsort(np.where(backlog.is_booked[rows], backlog.start[rows], np.inf), kind="stable")]
    return found


def tell(backlog: Backlog, rows: Ints) -> list[Proposal]:
    """Their proposals. Like jobs with one spot share the words."""
    near = backlog.fleet.now.timestamp() + backlog.fleet.rules.slot.total_seconds()
    said: dict[Hashable, Proposal] = {}
    proposals = []
    for row in rows.tolist():
        job, is_near = backlog.jobs[row], backlog.start[row] <= near
        likeness = _terms(job), backlog.gpu_types.get(row), backlog.region[row], backlog.start[row]
        if backlog.fleet.spending:  # its words name its baseline
            likeness = (likeness[0], job.arrival[0]), *likeness[1:]
        if not (proposal := backlog.denials.get(row) or said.get(likeness)):
            proposal = said[likeness] = propose(backlog, row, in_full=len(said) < (MOST_EXPLAINED if is_near else FEW))
        is_its_own = proposal.job_id == job.job_id
        proposals.append(proposal if is_its_own else proposal.model_copy(update={"job_id": job.job_id}))
        backlog.note_told(row)
        backlog.is_untold[row], backlog.is_brief[row] = False, proposal.is_brief and not is_near
    return proposals


def tell_without_words(backlog: Backlog, rows: Ints) -> list[Proposal]:
    """Their proposals for a replay, which reads no reasons."""
    proposals = []
    for row, is_late in zip(rows.tolist(), backlog.is_late(rows).tolist(), strict=True):
        place = booking.place if backlog.is_booked[row] and (booking := backlog.booking(row)) else None
        co2_g = place and float(backlog.co2_g[row])
        job_id = backlog.jobs[row].job_id
        proposals.append(Proposal(job_id=job_id, place=place, estimated_co2_g=co2_g, is_late=is_late, reason=""))
        backlog.note_told(row)
        backlog.is_untold[row] = False
    return proposals


def propose(backlog: Backlog, row: int, *, in_full: bool) -> Proposal:
    if denial := backlog.denials.get(row):
        return denial
    fleet, job = backlog.fleet, backlog.jobs[row]
    entry = entry_of(fleet, job, backlog.booking(row) if in_full or job.gpu_choices else None)
    quota = backlog.quotas.get(job.team)
    spot = Spot(int(backlog.region[row]), int(backlog.first[row])) if backlog.is_booked[row] else None
    if not spot or not (in_full or quota):
        return in_brief(fleet, entry, spot, quota)
    backlog.unbook(row)
    try:
        if not in_full:
            return in_brief(fleet, entry, spot, quota)
        return explained(fleet, entry, spot, backlog.free, quota, is_early=bool(backlog.is_early[row]))
    finally:
        backlog.book(row)
