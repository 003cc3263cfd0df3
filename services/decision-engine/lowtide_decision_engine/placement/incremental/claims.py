"""A job takes the room of others that it has a right to, and those are planned again."""

from collections.abc import Iterator

import numpy as np

from lowtide.queue_order import Rank, Tier, rank_of
from lowtide.resources import TOLERANCE
from lowtide_decision_engine.placement.fleet.first_room import best_room, cost_at, first_room, is_late_at
from lowtide_decision_engine.placement.fleet.slotting import Fleet, Ints
from lowtide_decision_engine.placement.fleet.solving import Outcome, Subproblem
from lowtide_decision_engine.placement.incremental.backlog import Backlog, Mask
from lowtide_decision_engine.placement.incremental.evictions import evict_from, evict_from_quota
from lowtide_decision_engine.placement.incremental.replanning import Replanning
from lowtide_decision_engine.placement.incremental.turns import behind, is_behind_already, with_later_turns
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Spot

MOST_CLAIMS, MOST_FAILED_CLAIMS = 32, 4
"""In one update, so that it is quick. A pass over the whole plan sees to what claims leave undone."""
CLEANER_SHARE = 0.99
"""A job claims another team's room for its carbon only if that falls below this share of it."""
MOST_LOSS = 1.05
"""Those that it displaces may then lose this many times what it gains, so that sharing costs the fleet little."""


def claim_sooner(work: Replanning, rows: Ints) -> None:
    failures = 0
    for row in rows[:MOST_CLAIMS].tolist():
        if failures < MOST_FAILED_CLAIMS and not _claim(work, row):
            failures += 1
    work.needs_pass |= bool(work.backlog.is_late(rows).any())


def _claim(work: Replanning, row: int) -> bool:
    """Plan the job again with those in the way of the first room that it has a right to. True if it gains.

    That is the room of jobs behind it in the queue, and of any that wait only for a cleaner hour.
    """
    backlog, fleet, job = work.backlog, work.backlog.fleet, work.backlog.jobs[row]
    planned_slot = int(backlog.first[row]) if backlog.is_booked[row] else fleet.timeline.slots
    soonest = fleet.timeline.start_of(planned_slot)
    rank = min(rank_of(job, moment, fleet.rules.margin) for moment in (fleet.now, soonest))
    in_the_way = backlog.is_booked & (backlog.first < (backlog.stop[row] if backlog.is_booked[row] else planned_slot))
    if was_dear := bool(backlog.is_dear[row]):  # then later room may be a gain too
        in_the_way = backlog.is_booked
    for yields, must_be_on_time in _yielding(backlog, row, rank):
        alone = _alone(work, row, yields := yields & in_the_way)
        if not (spot := first_room(alone, Draft(alone.model), alone.entries[0])):
            return False
        if alone.entries[0].is_dear(spot) and was_dear and backlog.start[row] <= backlog.latest_start[row]:
            return False
        if spot.slot >= planned_slot and (not was_dear or alone.entries[0].is_dear(spot)):
            return False
        if not (must_be_on_time and is_late_at(alone, alone.entries[0], spot)):
            _displace(work, row, alone, spot, yields)
            break
    return bool(backlog.is_booked[row] and (backlog.first[row] < planned_slot or was_dear > backlog.is_dear[row]))


def _yielding(backlog: Backlog, row: int, rank: Rank) -> Iterator[tuple[Mask, bool]]:
    """The jobs whose room it may take, and whether only to be on time. Ahead of its turn comes first."""
    may_wait = (backlog.tier == Tier.FLEXIBLE) & (backlog.start > backlog.fleet.now.timestamp())
    later, team = behind(backlog, rank), backlog.jobs[row].team
    if not backlog.is_shared:
        yield later | may_wait, False
        return
    in_turn = may_wait | (later & backlog.of_team(team)) | with_later_turns(backlog, team, backlog.turn[row])
    if backlog.tier[row] <= Tier.URGENT or (rank[0] <= Tier.URGENT and not is_behind_already(backlog, row)[row]):
        yield in_turn | (later & ~backlog.is_overdue), not backlog.is_hurried[row]
    yield in_turn, False


def claim_cleaner(work: Replanning, rows: Ints) -> None:
    """Each takes cleaner room from other teams' jobs with later turns.

    For many jobs a pass does that better, but it would come too late for those that are to start now.
    """
    backlog, failures = work.backlog, 0
    if len(rows) > MOST_FAILED_CLAIMS:
        work.needs_pass, rows = True, rows[backlog.first[rows] == 0]
    for row in rows[:MOST_CLAIMS].tolist():
        failures += not _claim_cleaner(work, row)
        if failures == MOST_FAILED_CLAIMS:
            return
    backlog.is_pending[rows[MOST_CLAIMS:]] = True


def _claim_cleaner(work: Replanning, row: int) -> bool:
    backlog, now = work.backlog, work.backlog.fleet.now.timestamp()
    yields = with_later_turns(backlog, backlog.jobs[row].team, backlog.turn[row]) & (backlog.start > now)
    if not (backlog.is_booked[row] and yields.any()):
        return False
    alone, had = _alone(work, row, yields), Spot(int(backlog.region[row]), int(backlog.first[row]))
    [entry], wait = alone.entries, alone.model.grid.wait_per_slot
    spot = best_room(alone, Draft(alone.model), entry) or had
    new, old = (cost_at(alone, entry, each) * (1 + wait * each.slot) for each in (spot, had))
    if new < CLEANER_SHARE * old or (new <= old and spot.slot < had.slot):
        before = _displace(work, row, alone, spot, yields)
        gain_g, *others = (outcome.co2_g - backlog.co2_g[each] for each, outcome in before.items())
        if -sum(others) > gain_g * MOST_LOSS + TOLERANCE:
            for each, outcome in before.items():
                backlog.set_plan(each, outcome)
    return had != (backlog.region[row], backlog.first[row])


def _alone(work: Replanning, row: int, yields: Mask) -> Fleet:
    """The fleet with only this job to place, in its own room, the free room and that of those that yield."""
    backlog, job = work.backlog, work.backlog.jobs[row]
    yields[row], quotas = backlog.is_booked[row], {}
    if job.team and (quota := backlog.quotas.get(job.team)):
        quotas[job.team] = quota.left + backlog.quota_taken_by(yields & backlog.of_team(job.team))
    room, yields[row] = backlog.free + backlog.taken_by(yields), False
    return Subproblem(backlog.fleet, [job], room, {}, quotas, [backlog.booking(row)]).slotted()


def _displace(work: Replanning, row: int, alone: Fleet, spot: Spot, yields: Mask) -> dict[int, Outcome]:
    """Plan the job again, together with those in the way of that spot whose deadlines may keep it from there.

    Returns the plans that they all had, its own first.
    """
    backlog, [job], was_booked = work.backlog, alone.model.jobs, work.backlog.is_booked[row]
    must_go = np.zeros_like(yields)
    if backlog.is_shared:
        must_go = with_later_turns(backlog, job.team, backlog.turn[row]) & is_behind_already(backlog, row)
    backlog.unbook(row)
    backlog.take(row, spot.region, job.slots_from(spot.slot), job.demand)
    displaced = [*evict_from_quota(backlog, job.team, yields), *evict_from(backlog, spot.region, yields)]
    backlog.take(row, spot.region, job.slots_from(spot.slot), -job.demand)
    work.needs_pass |= bool(displaced)
    before = {each: backlog.outcome(each) for each in (row, *displaced)}
    backlog.is_pending[displaced] = must_go[displaced]
    displaced = [each for each in displaced if not must_go[each]]
    for each in (*displaced, *([row] if was_booked else [])):
        backlog.book(each)
    leaves_now = bool(was_booked and not backlog.first[row])  # as a due plan, that would be kept
    work.replan_if_harmless(np.array([row, *displaced], np.intp), first_afresh=leaves_now)
    return before
