"""Keeps each team's plan within its quota, in every slot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lowtide.messages.planning import TeamTerms
from lowtide.resources import TOLERANCE
from lowtide_decision_engine.placement.fleet.first_room import first_room, in_queue_order, put
from lowtide_decision_engine.placement.fleet.slotting import Entry, Fleet, room_beside
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Floats, cheapest


@dataclass(frozen=True)
class Quota:
    limits: Mapping[str, float]
    left: Floats
    """By resource and slot, and infinite where there is no limit."""
    spill: Floats
    """What the team's runs take only with their forgiven ends."""


def quota_of(terms: TeamTerms, fleet: Fleet) -> Quota:
    """Less what the team's running jobs take."""
    shape = len(fleet.resources), fleet.timeline.slots
    quota = Quota(terms.quota, np.full(shape, np.inf), np.zeros(shape))
    rooms = room_beside(terms.holds, tuple(terms.quota.values()), fleet.timeline, fleet.now)
    for name, left, spill in zip(terms.quota, *rooms, strict=True):
        if name in fleet.resources:
            quota.left[fleet.resources.index(name)], quota.spill[fleet.resources.index(name)] = left, spill
    return quota


def keep_to_quotas(fleet: Fleet, draft: Draft, searched: Sequence[Entry]) -> set[str]:
    """Place again the jobs of each team that a search has put over its quota, and return those teams.

    Each job takes the cleanest room left in its window. That leaves gaps, so if one then has none, all are packed as
    early as they can be, unless that fits no more of them in.
    """
    over = {team for team, left in draft.quotas.items() if left.min(initial=0) < -TOLERANCE}
    queue = in_queue_order(fleet, (entry for entry in searched if entry.job.team in over))
    for entry in queue:
        draft.lift(entry.job)
    for team in sorted(over):
        theirs, packed = [entry for entry in queue if entry.job.team == team], draft.copy()
        jobs = [entry.job for entry in theirs]
        for entry in theirs:
            put(fleet, draft, entry, cheapest(entry.job, draft.open_costs(entry.job)))
        if (placed := sum(job in draft.spots for job in jobs)) == len(jobs):
            continue
        for entry in theirs:
            spot = first_room(fleet, packed, entry)
            put(
                fleet,
                packed,
                entry,
                spot if spot and spot.slot <= entry.job.last_slot and not entry.is_dear(spot) else None,
            )
        if sum(job in packed.spots for job in jobs) > placed:
            for job in jobs:
                draft.lift(job)
            draft.adopt(packed, jobs)
    return over
