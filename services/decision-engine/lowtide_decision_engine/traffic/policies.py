"""How much error to spend now. A policy may ask for any amount: the floor is not its concern."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lowtide_decision_engine.traffic.config import Policy, Scheduler
from lowtide_decision_engine.traffic.mixes import frontier
from lowtide_decision_engine.traffic.outlook import Outlook

TREND_STEPS = 8
STEADINESS = 1e-4
"""The price of straying from the target, against carbon near 1. On a flat grid it keeps the mix steady."""


@dataclass(frozen=True)
class Situation:
    rules: Scheduler
    energies: Mapping[int, float]
    balance: float
    outlook: Outlook
    intensity_ratio: float
    """1 at the throttle's floor or under, and 0 at its ceiling or over."""


def p100(_situation: Situation) -> float:
    return 0


def credit_greedy(situation: Situation) -> float:
    """More when the grid is dirty, both for this zone and on the throttle's scale, and when the balance is high."""
    return situation.rules.target_error * max(0.0, 1 + _wealth(situation) + _dirtiness(situation))


def forecast_aware(situation: Situation) -> float:
    """As `credit_greedy`, but it saves up before a rise, and spends before a fall."""
    outlook = situation.outlook
    trend = _against(outlook.intensity, float(outlook.carbon[1 : 1 + TREND_STEPS].mean()))
    return situation.rules.target_error * max(0.0, 1 + _wealth(situation) + _dirtiness(situation) + trend / 2)


def _wealth(situation: Situation) -> float:
    """From -1 at `creditMin` to 1 at `creditMax`; and lower yet past `creditMin`, so that debt is paid off."""
    rules, balance = situation.rules, situation.balance
    return min(1.0, balance / ((rules.credit_max if balance > 0 else -rules.credit_min) or 1))


def _dirtiness(situation: Situation) -> float:
    outlook = situation.outlook
    if outlook.intensity is None:
        return 0
    return 0.6 * _against(outlook.intensity, outlook.usual_intensity) + 0.3 * (1 - 2 * situation.intensity_ratio)


def _against(intensity: float | None, other: float) -> float:
    """From -1 to 1, which is a quarter cleaner or dirtier."""
    return 0 if intensity is None else float(np.clip(4 * (intensity - other) / max(other, 1), -1, 1))


def forecast_aware_global(situation: Situation) -> float:
    """The first step of the cheapest way through the outlook that keeps the ledger in bounds and ends out of debt."""
    from ortools.linear_solver import pywraplp  # here, so that an engine with no such service never loads it

    rules, outlook, corners = situation.rules, situation.outlook, frontier(situation.energies)
    target, least_error = rules.target_error, 1 - corners[0][0] / 100
    if not target or len(corners) == 1:
        return 0
    if outlook.intensity is None:
        return credit_greedy(situation)
    # Along the frontier, each stretch of error saves less than the one before, so the programme fills them in order.
    stretches = [
        ((a - b) / 100, (one - other) / corners[0][1] * 100 / (a - b)) for (a, one), (b, other) in pairwise(corners)
    ]
    solver = pywraplp.Solver.CreateSolver("GLOP")
    saving, infinity = solver.Objective(), solver.infinity()
    carbon, demand = np.append(outlook.carbon, outlook.later_carbon), np.append(outlook.demand, outlook.later_demand)
    per_error = demand * outlook.step_seconds * rules.credit_sensitivity / (target * rules.credit_window)
    worth, mean_cost = demand * carbon / max(1.0, float(outlook.carbon.mean())), float(per_error.mean())
    lowest, highest = min(situation.balance, rules.credit_min), max(situation.balance, rules.credit_max)
    balance = solver.NumVar(situation.balance, situation.balance, "")
    first: list[pywraplp.Variable] = []
    for step, (cost, value) in enumerate(zip(per_error.tolist(), worth.tolist(), strict=True)):
        # The later levels come in no order, so only the balance after them all is bounded.
        bounds = (lowest, highest) if step < len(outlook.carbon) else (-infinity, infinity)
        errors = [solver.NumVar(0, width, "") for width, _ in stretches]
        after, excess = solver.NumVar(*bounds, ""), solver.NumVar(0, infinity, "")
        kept = solver.Constraint(-infinity, cost * (target - least_error))
        strayed = solver.Constraint(-infinity, target - least_error)
        kept.SetCoefficient(after, 1)
        kept.SetCoefficient(balance, -1)
        strayed.SetCoefficient(excess, -1)
        saving.SetCoefficient(excess, -STEADINESS * cost / mean_cost)
        for error, (_, slope) in zip(errors, stretches, strict=True):
            kept.SetCoefficient(error, cost)
            strayed.SetCoefficient(error, 1)
            saving.SetCoefficient(error, value * slope)
        balance, first = after, first or errors
    balance.SetLb(0)
    saving.SetMaximization()
    if solver.Solve() != solver.OPTIMAL:
        return 0  # the debt is too deep to pay off in this time, even at full precision
    return least_error + float(sum(error.solution_value() for error in first))


POLICIES: dict[Policy, Callable[[Situation], float]] = {
    "p100": p100,
    "credit-greedy": credit_greedy,
    "forecast-aware": forecast_aware,
    "forecast-aware-global": forecast_aware_global,
}
