"""Plans some of the waiting jobs, in the room that the others leave."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lowtide.budgets import Budget
from lowtide.messages.planning import Inflow, Proposal, WaitingJob
from lowtide_decision_engine.placement.fleet.budgets import co2_g_at, place_within_budgets
from lowtide_decision_engine.placement.fleet.cleanest import search_in_turn
from lowtide_decision_engine.placement.fleet.crowding import ahead_of_the_crowd, put_at_prices
from lowtide_decision_engine.placement.fleet.entries import entry_of
from lowtide_decision_engine.placement.fleet.gpu_types import with_gpu_types
from lowtide_decision_engine.placement.fleet.pausing import start_for_parts
from lowtide_decision_engine.placement.fleet.proposals import over_budget
from lowtide_decision_engine.placement.fleet.slotting import Booking, Fleet, with_entries
from lowtide_decision_engine.placement.planner.draft import Draft
from lowtide_decision_engine.placement.planner.model import Floats, Model
from lowtide_decision_engine.placement.planner.search import Found, Search

MANY_JOBS = 250
"""From this many at once, the compiled loops are worth the second and the 130 MiB that they take to load."""


@dataclass(frozen=True)
class Subproblem:
    fleet: Fleet
    jobs: Sequence[WaitingJob]
    room: Floats
    budgets: Mapping[str, Budget]
    """By team, less what is kept for the other jobs."""
    quotas: Mapping[str, Floats] = field(default_factory=dict)
    """By team, less what the other jobs take."""
    plans: Sequence[Booking | None] = ()
    """One for each job, if any has one."""
    turns: Sequence[float] = ()
    """One for each job, if they are of several teams."""
    overdue: frozenset[str] = frozenset()
    inflows: Sequence[Inflow] = ()

    def slotted(self) -> Fleet:
        """The fleet with the jobs in it, each on one type of GPU."""
        count = len(self.jobs)
        terms = zip(self.jobs, self.plans or [None] * count, self.turns or [0] * count, strict=True)
        entries = [entry_of(self.fleet, *each) for each in terms]
        fleet = replace(self.fleet, inflows=self.inflows, overdue=self.overdue)
        return with_gpu_types(with_entries(fleet, entries, self.room, self.quotas))


class Outcome(NamedTuple):
    """What one job got."""

    booking: Booking | None
    co2_g: float
    is_early: bool
    """It starts now, to leave cleaner room to the jobs that are expected."""
    denial: Proposal | None
    """Set if its team's budget kept it from the spot that it wanted."""
    is_dear: bool = False
    """Its spot is not within the carbon price."""


class Solved(NamedTuple):
    outcomes: list[Outcome]
    """One for each job, in order."""
    prices: Floats | None
    """Of room, by region, slot and resource."""


def solve(problem: Subproblem, search: Search, seconds: float) -> Solved:
    fleet = problem.slotted()
    return _solve(problem, fleet, partial(search_in_turn, fleet, search), seconds, is_priced=False)


def _solve(problem: Subproblem, fleet: Fleet, search: Search, seconds: float, *, is_priced: bool) -> Solved:
    """`is_priced` says that the search itself charges for room."""
    placed, outcomes = place_within_budgets(fleet, problem.budgets, search, seconds), []
    early = ahead_of_the_crowd(fleet, placed.draft) if is_priced or placed.prices is not None else set()
    start_for_parts(fleet, placed, problem.budgets)
    for entry in fleet.entries:
        spot, denied = placed.draft.spots.get(entry.job), placed.denied.get(entry.job)
        booking = spot and fleet.booking(entry, spot)
        denial = denied and over_budget(fleet, entry, spot, denied)
        co2_g, is_dear = (co2_g_at(fleet, entry, spot), entry.is_dear(spot)) if spot else (0, False)
        outcomes.append(Outcome(booking, co2_g, entry.job in early, denial, is_dear))
    return Solved(outcomes, placed.prices)


def solve_at_prices(problem: Subproblem, prices: Floats | None) -> list[Outcome]:
    """With no search: each job takes its best spot. `prices` are `running_sums`."""
    search = partial(_choose_at, prices)
    return _solve(problem, problem.slotted(), search, math.inf, is_priced=prices is not None).outcomes


def _choose_at(prices: Floats | None, model: Model, _seconds: float) -> Found:
    jobs = tuple(sorted(model.jobs, key=lambda job: (job.turn, -job.priority, -job.size)))
    if len(jobs) >= MANY_JOBS:
        from lowtide_decision_engine.placement.planner.search.compiled import is_first_use
        from lowtide_decision_engine.placement.planner.search.one_by_one import place_one_by_one

        if not is_first_use():
            by_slot = None if prices is None else np.diff(prices[:, :, : model.capacity.shape[2] + 1])
            return Found(place_one_by_one(replace(model, jobs=jobs), by_slot))
    draft = Draft(model)
    for job in jobs:
        put_at_prices(draft, job, prices)
    return Found(draft)
