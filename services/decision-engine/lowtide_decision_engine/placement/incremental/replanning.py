"""Plans a few jobs again, in their own room and all that is free."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from lowtide.budgets import Budget
from lowtide_decision_engine.placement.fleet.slotting import Ints
from lowtide_decision_engine.placement.fleet.solving import solve_at_prices
from lowtide_decision_engine.placement.incremental.backlog import Backlog
from lowtide_decision_engine.placement.planner.model import Floats


@dataclass
class Replanning:
    """The work of one update."""

    backlog: Backlog
    budgets: Mapping[str, Budget]
    prices: Floats | None
    """As `running_sums` gives them."""
    needs_pass: bool = False
    """Set once a job is left worse off than a plan of all jobs might leave it."""

    def replan_if_harmless(self, rows: Ints, *, first_afresh: bool = False) -> None:
        """No job is made late, unless for one of a higher priority or one that was told to start now.

        Nor is one put beyond the carbon price, unless for such a job or to keep another on time.
        """
        backlog = self.backlog
        before, were_late = [backlog.outcome(row) for row in rows.tolist()], backlog.is_late(rows)
        self.replan(rows, first_afresh=first_afresh)
        are_late = backlog.is_late(rows)
        harmed = [backlog.jobs[row] for row in rows[are_late & ~were_late].tolist()]
        is_dearer = backlog.is_dear[rows] & ~were_late & ~np.array([each.is_dear for each in before])
        if not harmed and not is_dearer.any():
            return
        first, is_saved = backlog.jobs[int(rows[0])], were_late[0] and not are_late[0]
        if not (
            first.hurried or first.is_moving or (is_saved and all(each.priority < first.priority for each in harmed))
        ):
            for row, outcome in zip(rows.tolist(), before, strict=True):
                backlog.set_plan(row, outcome)

    def replan(self, rows: Ints, *, first_afresh: bool = False) -> None:
        problem = self.backlog.subproblem(rows, self.budgets)
        if first_afresh:
            problem = replace(problem, plans=[None, *problem.plans[1:]])
        outcomes = solve_at_prices(problem, self.prices)
        for row, outcome in zip(rows.tolist(), outcomes, strict=True):
            self.backlog.set_plan(row, outcome)
