"""Finds the jobs that a change concerns: those with no plan yet, and those that freed room could help."""

import numpy as np

from lowtide.queue_order import Tier
from lowtide.resources import GPU_TYPE, TOLERANCE
from lowtide.sites import kilowatt_hours
from lowtide_decision_engine.placement.fleet.slotting import Fleet, Ints
from lowtide_decision_engine.placement.incremental.backlog import Mask
from lowtide_decision_engine.placement.incremental.claims import MOST_FAILED_CLAIMS, claim_cleaner, claim_sooner
from lowtide_decision_engine.placement.incremental.replanning import Replanning
from lowtide_decision_engine.placement.incremental.turns import in_queue_order
from lowtide_decision_engine.placement.planner.model import Floats

MOST_PLACED, MOST_WOKEN = 500, 64
"""In one update, so that it is quick."""


def place_pending(work: Replanning) -> None:
    """Give each its best spot in the free room. It may then claim a sooner one, or a cleaner one in its turn."""
    backlog = work.backlog
    if (rows := in_queue_order(backlog, np.flatnonzero(backlog.is_pending), MOST_PLACED)).size:
        work.replan(rows)
        work.needs_pass |= bool((backlog.is_denied[rows] | backlog.is_dear[rows]).any())
        is_eager = _wants_sooner(work)[rows]
        is_flood = len(rows) == MOST_PLACED
        work.needs_pass |= is_flood
        claim_sooner(work, rows[is_eager][: MOST_FAILED_CLAIMS if is_flood else None])
        if backlog.is_shared:
            claim_cleaner(work, rows[~is_eager & backlog.is_booked[rows] & ~backlog.is_denied[rows]])


def fill(work: Replanning, region: int) -> bool:
    """Start the jobs that are better off in room that is free there now. Returns whether more may be.

    It may be too dear for those at the head of the queue, so those that are planned there then get a turn of their own.
    """
    backlog = work.backlog
    has_more = _fill_from(work, region, backlog.is_used)
    return has_more or bool(
        backlog.fleet.spending and _fill_from(work, region, backlog.is_used & (backlog.region == region))
    )


def _fill_from(work: Replanning, region: int, among: Mask) -> bool:
    backlog, fleet = work.backlog, work.backlog.fleet
    room = fleet.model.capacity[:, region, 0]
    could_start = among & ~backlog.is_pending & ~backlog.is_denied
    for name, demands, amount in zip(fleet.resources, backlog.demand.T, room.tolist(), strict=True):
        could_start &= (demands <= amount + TOLERANCE) | (name.startswith(GPU_TYPE) and backlog.has_choice)
    if not could_start.any():
        return False
    could_start &= backlog.may_use(region) & (backlog.ready <= fleet.now.timestamp())
    could_start &= ~(backlog.is_booked & (backlog.first == 0))
    if backlog.quotas:
        rows = np.flatnonzero(could_start)
        could_start[rows] = (_least_demand(work, rows) <= backlog.quota_left_now(rows) + TOLERANCE).all(axis=1)
    if not could_start.any():
        return False
    is_eager = _wants_sooner(work)
    first, has_more = _as_many_as_fit(work, np.flatnonzero(could_start & is_eager), room)
    claim_sooner(work, first)

    rows = np.flatnonzero(could_start & ~(backlog.is_booked & (backlog.first == 0)))
    ends = fleet.timeline.in_slots(fleet.now.timestamp() + backlog.runtime[rows])
    stops = np.ceil(ends).clip(1, fleet.timeline.slots).astype(np.intp)
    least_free = np.minimum.accumulate(backlog.free[:, region], axis=1).T
    has_the_rest = backlog.is_booked[rows] & (backlog.region[rows] == region)  # from its own booking on
    lasts = np.where(has_the_rest, np.minimum(stops, backlog.first[rows]), stops) - 1
    fit = (_least_demand(work, rows) <= least_free[lasts] + TOLERANCE).all(axis=1)
    rows, stops = rows[fit], stops[fit]
    rows = rows[is_eager[rows] | _gains_now(work, rows, region, stops)]
    rest, has_others = _as_many_as_fit(work, rows, least_free[0])
    if rest.size:
        work.replan_if_harmless(rest)
    starts_now = backlog.is_booked & (backlog.first == 0)
    return bool((has_more and starts_now[first].any()) or (has_others and starts_now[rest].any()))


def _wants_sooner(work: Replanning) -> Mask:
    """The jobs that wait for room, and not for a cleaner hour; and those that lack room within the carbon price."""
    backlog, fleet = work.backlog, work.backlog.fleet
    is_stranded = backlog.start > backlog.latest_start - backlog.own_margin - fleet.rules.margin.total_seconds()
    is_stranded |= backlog.start > backlog.start_by
    is_waiting = backlog.start > np.maximum(backlog.ready, fleet.now.timestamp())
    is_in_sight = backlog.ready < fleet.timeline.end.timestamp()
    is_eager = ~backlog.is_booked | backlog.is_dear | (is_waiting & ((backlog.tier != Tier.FLEXIBLE) | is_stranded))
    found: Mask = backlog.is_used & is_in_sight & is_eager & ~backlog.is_denied
    return found


def _least_demand(work: Replanning, rows: Ints) -> Floats:
    """A job that allows several types of GPU needs no one of them."""
    is_type = np.array([name.startswith(GPU_TYPE) for name in work.backlog.fleet.resources])
    return np.where(work.backlog.has_choice[rows, None] & is_type, 0, work.backlog.demand[rows])


def _as_many_as_fit(work: Replanning, rows: Ints, room: Floats) -> tuple[Ints, bool]:
    """From the head of the queue. Also whether those behind them may fit too."""
    backlog, chosen, left = work.backlog, [], room + TOLERANCE
    rows, quotas, was_held = in_queue_order(backlog, rows, MOST_WOKEN), dict[int, Floats](), False
    for row, demand, quota in zip(rows.tolist(), _least_demand(work, rows), backlog.quota_left_now(rows), strict=True):
        if (demand > quotas.setdefault(team := int(backlog.team[row]), quota + TOLERANCE)).any():
            was_held = True
        elif (demand <= left).all():
            chosen.append(row)
            left, quotas[team] = left - demand, quotas[team] - demand
    return np.array(chosen, np.intp), len(rows) == MOST_WOKEN and (was_held or len(chosen) == MOST_WOKEN)


def _gains_now(work: Replanning, rows: Ints, region: int, stops: Ints) -> Mask:
    """Whether each would cost no more there now than in its plan, roughly: replanning it has the last word."""
    backlog, grid = work.backlog, work.backlog.fleet.model.grid
    demand = backlog.demand[rows]
    watts = demand @ _watts_by_resource(backlog.fleet, region) * backlog.watts_ratio[rows]
    intensity = grid.intensity[region].cumsum()[stops - 1] / stops
    now = watts * backlog.runtime[rows] * kilowatt_hours(1, 1) * intensity
    later = backlog.co2_g[rows] * (1 + grid.wait_per_slot * backlog.first[rows] + 1e-6)
    if (prices := work.prices) is not None:
        firsts, ends = (edges[rows].clip(0, prices.shape[2] - 1) for edges in (backlog.first, backlog.stop))
        planned = backlog.region[rows]
        now += (prices[:, region, stops] * demand.T).sum(axis=0)
        later += ((prices[:, planned, ends] - prices[:, planned, firsts]) * demand.T).sum(axis=0)
    gains: Mask = now <= later
    return gains


def _watts_by_resource(fleet: Fleet, region: int) -> Floats:
    """Of one unit there. A type of GPU that it lacks counts as it does elsewhere."""
    site = fleet.offers[region].site
    gpu_sites = {
        name: each for offer in (*fleet.offers, fleet.offers[region]) for name, each in offer.gpu_sites.items()
    }
    watts = {"cpu": site.watt_cpu, GPU_TYPE if GPU_TYPE in fleet.resources else "gpu": site.watt_gpu}
    watts |= {GPU_TYPE + name: each.watt_gpu for name, each in gpu_sites.items()}
    return np.array([watts.get(name, 0) * site.pue for name in fleet.resources])
