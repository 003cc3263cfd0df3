"""Keeps each team's plan within its carbon budget, which outranks deadlines.

A plan that fits is left as it is. The jobs of a team that it would overspend are placed again in turn, each where it
can afford to run once the least that those behind it need is set aside. All other jobs are then planned around them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lowtide.budgets import Budget
from lowtide.resources import TOLERANCE
from lowtide.sites import kilowatt_hours
from lowtide_decision_engine.placement.fleet.first_room import cost_at, in_order_of_need
from lowtide_decision_engine.placement.fleet.placing import place_fleet
from lowtide_decision_engine.placement.fleet.slotting import Entry, Fleet, with_entries
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Floats, Job, Spot, cheapest
from lowtide_decision_engine.placement.planner.search import Search


class Unaffordable(NamedTuple):
    """The spot that a job would have had, and what was left for it then."""

    spot: Spot
    co2_g: float
    budget: Budget


@dataclass(frozen=True)
class Placed:
    draft: Draft
    denied: Mapping[Job, Unaffordable]
    prices: Floats | None
    """Of the room that jobs yet to arrive will want."""


def place_within_budgets(fleet: Fleet, budgets: Mapping[str, Budget], search: Search, seconds: float) -> Placed:
    settled, rest, denied = Draft(fleet.model), fleet, dict[Job, Unaffordable]()
    while True:
        if any(entry.waiting.team in budgets for entry in rest.entries):
            seconds /= 2  # another round may follow
        draft, prices = place_fleet(rest, search, seconds)
        if not (overspent := _overspent(rest, draft, budgets)):
            break
        for team, entries in overspent.items():
            denied |= _ration(rest, draft, entries, budgets[team])
            settled.adopt(draft, (entry.job for entry in entries))
        others = [entry for entry in rest.entries if entry.waiting.team not in overspent]
        rest = with_entries(fleet, others, settled.free.copy(), fleet.model.quotas)
    if rest is fleet:
        return Placed(draft, denied, prices)
    settled.adopt(draft, rest.model.jobs)
    return Placed(settled, denied, prices)


def co2_g_at(fleet: Fleet, entry: Entry, spot: Spot) -> float:
    """What its receipt is expected to say."""
    return fleet.carbon(entry, spot, beside=spot.region).co2_g


def _overspent(fleet: Fleet, draft: Draft, budgets: Mapping[str, Budget]) -> dict[str, list[Entry]]:
    by_team = defaultdict[str, list[Entry]](list)
    for entry in fleet.entries:
        if (team := entry.waiting.team) and team in budgets and entry.job in draft.spots:
            by_team[team].append(entry)
    over = {team for team, entries in by_team.items() if not _fits(fleet, draft, entries, budgets[team])}
    return {team: [entry for entry in fleet.entries if entry.waiting.team == team] for team in sorted(over)}


def _fits(fleet: Fleet, draft: Draft, entries: Sequence[Entry], budget: Budget) -> bool:
    months, planned_g = (budget, budget.renewed()), [0.0, 0.0]
    for entry in entries:
        spot = draft.spots[entry.job]
        planned_g[_month(fleet, entry, spot, budget)] += co2_g_at(fleet, entry, spot)
    return all(map(Budget.allows, months, planned_g))


def _month(fleet: Fleet, entry: Entry, spot: Spot, budget: Budget) -> int:
    """0 for a start in this month, and 1 for a later one."""
    return int(fleet.start(entry, spot.slot) >= budget.renews_at)


def _ration(fleet: Fleet, draft: Draft, entries: Sequence[Entry], budget: Budget) -> dict[Job, Unaffordable]:
    """Place one team's jobs again. Returns those that could not afford the spots that they had."""
    in_turn = sorted(in_order_of_need(fleet, entries), key=lambda entry: not entry.waiting.hurried)
    wanted = {entry: spot for entry in in_turn if (spot := draft.spots.get(entry.job))}
    for entry in wanted:
        draft.lift(entry.job)
    shares = dict(_shares(fleet, list(wanted), budget))
    months, denied = [budget.with_planned(sum(shares.values())), budget.renewed()], {}
    for entry, wish in wanted.items():
        months[0] = months[0].with_planned(-shares.get(entry, 0))
        left, wish_g = months[_month(fleet, entry, wish, budget)], co2_g_at(fleet, entry, wish)
        spot = wish if left.allows(wish_g) and draft.has_room(entry.job, wish) else _best(fleet, draft, entry, months)
        if not left.allows(wish_g):
            denied[entry.job] = Unaffordable(wish, wish_g, left)
        elif spot != wish:
            denied |= _first_denied(fleet, draft, entry, months, spot)
        if spot:
            draft.put(entry.job, spot, cost_at(fleet, entry, spot))
            month = _month(fleet, entry, spot, budget)
            months[month] = months[month].with_planned(co2_g_at(fleet, entry, spot))
    return denied


def _first_denied(
    fleet: Fleet, draft: Draft, entry: Entry, months: Sequence[Budget], spot: Spot | None
) -> dict[Job, Unaffordable]:
    """For a job that lost its room to one before it: the spot that it would take next, if the budget rules that out."""
    wish = _choose(entry, _open_costs(draft, entry))
    if not wish or wish == spot:
        return {}
    return {entry.job: Unaffordable(wish, co2_g_at(fleet, entry, wish), months[_month(fleet, entry, wish, months[0])])}


def _shares(fleet: Fleet, in_turn: Sequence[Entry], budget: Budget) -> Iterator[tuple[Entry, float]]:
    """The least that each needs of this month: to be on time, or else to run at all. One that cannot run gets none."""
    for entry in in_turn:
        grams = _grams(fleet, entry)[:, : _starts_this_month(fleet, entry, budget)]
        needs = (float(each.min(initial=np.inf)) for each in (grams[:, : _starts_on_time(fleet, entry)], grams))
        if share := next(filter(budget.allows, needs), None):
            budget = budget.with_planned(share)
            yield entry, share


def _best(fleet: Fleet, draft: Draft, entry: Entry, months: Sequence[Budget]) -> Spot | None:
    """The spot that it would choose among those that have room and that it can afford."""
    costs = _open_costs(draft, entry)
    is_this_month = np.arange(costs.shape[1]) < _starts_this_month(fleet, entry, months[0])
    costs[_grams(fleet, entry) > np.where(is_this_month, months[0].left_g, months[1].left_g) + TOLERANCE] = np.inf
    # Slots round the carbon, so the choice is checked against the real run, as its gate will check it.
    while spot := _choose(entry, costs):
        if months[_month(fleet, entry, spot, months[0])].allows(co2_g_at(fleet, entry, spot)):
            break
        costs[spot.region, spot.slot - entry.job.first_slot] = np.inf
    return spot


def _open_costs(draft: Draft, entry: Entry) -> Floats:
    """Over the whole horizon, in its own kind of zone: to cross for a budget would be to choose on carbon."""
    return draft.open_costs(replace(entry.job, last_slot=entry.unbounded.last_slot, allowed=entry.unbounded.allowed))


def _choose(entry: Entry, costs: Floats) -> Spot | None:
    """The cleanest in its window if it may wait, and otherwise the first. Within the carbon price, if it can be."""
    job = entry.job
    if entry.limit and (slots := range(job.first_slot, entry.may_wait_until + 1)):
        within = np.where(entry.limit.allowed(slots), costs[:, : len(slots)], np.inf)
        costs = within if np.isfinite(within).any() or not (entry.waiting.deadline or entry.waiting.hurried) else costs
    if entry.may_wait and (spot := cheapest(job, costs[:, : job.last_slot + 1 - job.first_slot])):
        return spot
    has_room = np.isfinite(costs).any(axis=0)
    return cheapest(job, costs[:, : has_room.argmax() + 1]) if has_room.any() else None


def _grams(fleet: Fleet, entry: Entry) -> Floats:
    """By region and start, at each cluster's own watts. Infinite where it would not go by choice."""
    watts = np.array([offer.site_for(entry.gpu_type).watts(entry.waiting.demand) for offer in fleet.offers])
    watts = watts * entry.waiting.watts_ratio
    job = replace(entry.unbounded, kwh_per_slot=watts * kilowatt_hours(1, fleet.rules.slot.total_seconds()))
    return np.where(np.isfinite(entry.job.migration_g)[:, None], fleet.model.grid.co2_g(job, job.starts()), np.inf)


def _starts_this_month(fleet: Fleet, entry: Entry, budget: Budget) -> int:
    if entry.earliest >= budget.renews_at:
        return 0
    return fleet.timeline.touched(entry.earliest, budget.renews_at)[1] - entry.job.first_slot


def _starts_on_time(fleet: Fleet, entry: Entry) -> int:
    if entry.waiting.hurried:
        return 1
    if not (deadline := entry.waiting.deadline) or entry.is_late(entry.earliest):
        return 0
    return fleet.timeline.slot_of(deadline - entry.runtime) + 1 - entry.job.first_slot
