"""Keeps the fleet's plan. An update costs by what has changed; a pass improves the whole plan in the background."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from lowtide.budgets import Budget
from lowtide.errors import NotFound
from lowtide.messages.planning import (
    Hold,
    Inflow,
    Offer,
    PartsPlanned,
    PlanParts,
    Proposal,
    QuoteJob,
    TeamTerms,
    UpdatePlan,
)
from lowtide.queue_order import Tier
from lowtide.resources import TOLERANCE
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.placement.fleet.crowding import running_sums
from lowtide_decision_engine.placement.fleet.entries import entry_of
from lowtide_decision_engine.placement.fleet.pausing import parts_of_the_rest
from lowtide_decision_engine.placement.fleet.proposals import explained
from lowtide_decision_engine.placement.fleet.quotas import Quota, quota_of
from lowtide_decision_engine.placement.fleet.rules import Rules
from lowtide_decision_engine.placement.fleet.slotting import Fleet, Ints, advanced, empty_fleet, slot_start, with_prices
from lowtide_decision_engine.placement.fleet.solving import Solved, Subproblem, solve_at_prices
from lowtide_decision_engine.placement.incremental import news
from lowtide_decision_engine.placement.incremental.backlog import Backlog, Mask
from lowtide_decision_engine.placement.incremental.evictions import evict_overbooked
from lowtide_decision_engine.placement.incremental.replanning import Replanning
from lowtide_decision_engine.placement.incremental.turns import in_queue_order, turn_of, update_turns, with_later_turns
from lowtide_decision_engine.placement.incremental.waking import fill, place_pending
from lowtide_decision_engine.placement.planner.model import Floats
from lowtide_decision_engine.prices.curve import PriceCurve

PART_SIZE, FEW_JOBS = 5000, 1000
CHURN_SHARE = 0.25
"""A pass is due once this share of the jobs has come or gone, so its cost for each change does not grow with them."""
PASS_EVERY_SLOTS = 12
REST_PER_THOUSAND_JOBS = timedelta(seconds=3)

Electricity = Mapping[str, PriceCurve]
"""Its prices, by `zone_key`."""
UNKNOWN: Electricity = {}


@dataclass(frozen=True)
class Part:
    """Some of the jobs of a pass, as they were when their turn came."""

    problem: Subproblem
    share: float
    """Of the pass's time."""
    rows: Ints
    edits: Ints


class FleetPlanner:
    """It does no I/O and reads no clock, so a replay can run it."""

    def __init__(self, rules: Rules, now: datetime, *, explains: bool = True) -> None:
        self.backlog = Backlog(empty_fleet(now, (), {}, rules))
        self.has_more = False
        self._rules, self._tell = rules, news.tell if explains else news.tell_without_words
        self._inflows: Sequence[Inflow] = ()
        self._budgets: Mapping[str, Budget] = {}
        self._prices: Floats | None = None
        """As `running_sums` gives them, for the fleet as it is now."""
        self._unfilled: set[str] = set()
        self._churn: float = 0
        self._is_being_told = False
        self._has_new_windows = self._is_pass_for_windows = False
        """Whoever changes a maintenance window expects to see every plan that it moves, however little."""
        self._passed_at = self._rests_until = now

    def offers_after(self, request: UpdatePlan) -> list[Offer]:
        known = {offer.site.cluster: offer for offer in (*self.backlog.fleet.offers, *request.offers)}
        return [known[name] for name in request.clusters]

    def update(
        self, request: UpdatePlan, carbon: Mapping[str, Curve], electricity: Electricity = UNKNOWN
    ) -> list[Proposal]:
        """Take in the changes, plan what they touch, and return the plans that the hub should hear of."""
        backlog, room_before = self.backlog, self._room_now()
        self._move_to(
            with_prices(advanced(backlog.fleet, request.now, self.offers_after(request), carbon), electricity)
        )
        if self._may_help_others(request):
            self._churn = math.inf
        for job_id in request.gone:
            backlog.remove(job_id)
        for job in request.jobs:
            backlog.add(job)
        self._note_changes(request)
        self._note_teams(request.teams)
        for name, room in self._room_now().items():
            before = room_before.get(name)
            if before is None or before.shape != room.shape or (room > before + TOLERANCE).any():
                self._unfilled.add(name)
        if request.is_partial:
            return []

        if backlog.fleet.spending:
            self._check_the_near_plans()
        update_turns(backlog)
        evict_overbooked(backlog)
        work = Replanning(backlog, self._budgets, self._prices)
        place_pending(work)
        regions = enumerate(backlog.fleet.model.regions if backlog else ())
        self._unfilled = {name for region, name in regions if name in self._unfilled and fill(work, region)}
        self._churn += math.inf if work.needs_pass else 0

        untold = news.untold(backlog)
        self.has_more = bool(self._unfilled or backlog.is_pending.any() or len(untold) > news.MOST_TOLD)
        return self._tell(backlog, untold[: news.MOST_TOLD])

    @property
    def wants_pass(self) -> bool:
        backlog, now = self.backlog, self.backlog.fleet.now
        if not backlog or self.has_more or self._is_being_told or self._passed_at <= now < self._rests_until:
            return False
        is_old = now - self._passed_at >= PASS_EVERY_SLOTS * self._rules.slot
        return self._churn >= CHURN_SHARE * len(backlog) or (
            is_old and bool(self._churn or (backlog.is_used & ~backlog.is_booked).any())
        )

    def pass_parts(self) -> Iterator[Part]:
        """All jobs, in parts to solve and `adopt` one after another. The flexible ones are dealt out evenly."""
        backlog, self._churn = self.backlog, 0
        self._is_pass_for_windows, self._has_new_windows = self._has_new_windows, False
        queue, size = in_queue_order(backlog, np.flatnonzero(backlog.is_used)), len(backlog)
        is_flexible = backlog.tier[queue] == Tier.FLEXIBLE
        flexible = queue[is_flexible]
        count = math.ceil(len(flexible) / PART_SIZE)
        queue[is_flexible] = flexible[np.argsort(np.arange(len(flexible)) % max(1, count), kind="stable")]
        for rows in np.array_split(queue, math.ceil(size / PART_SIZE)) if size else ():
            if (rows := rows[backlog.is_used[rows]]).size:
                problem = replace(backlog.subproblem(rows, self._budgets), inflows=self._inflows)
                yield Part(problem, len(rows) / size, rows, backlog.edit[rows])
        self._passed_at = backlog.fleet.now
        self._rests_until = self._passed_at + size // 1000 * REST_PER_THOUSAND_JOBS

    def adopt(self, part: Part, solved: Solved) -> None:
        """Take over a part's plans. A job that has changed or fallen due meanwhile keeps what it has."""
        backlog, then = self.backlog, part.problem.fleet
        if (then.resources, then.model.regions) != (backlog.fleet.resources, backlog.fleet.model.regions):
            return
        starts = backlog.start[part.rows]
        fell_due = backlog.is_booked[part.rows] & (then.now.timestamp() < starts)
        fell_due &= starts <= backlog.fleet.now.timestamp()
        for index in np.flatnonzero((backlog.edit[part.rows] == part.edits) & ~fell_due).tolist():
            backlog.set_plan(int(part.rows[index]), solved.outcomes[index])
        if backlog.fleet.spending and _costs_of(then) != _costs_of(backlog.fleet):
            backlog.is_unchecked[part.rows] = backlog.is_booked[part.rows]
        evict_overbooked(backlog)
        if solved.prices is not None or part.share == 1:
            sums = None if solved.prices is None else running_sums(solved.prices)
            self._prices = _prices_for(backlog.fleet, sums, then)
        if self._is_pass_for_windows:
            self.tell_exactly()
        elif len(backlog) <= FEW_JOBS:
            self.tell_exactly(backlog.tier == Tier.FLEXIBLE)
        if then.offers != backlog.fleet.offers:  # runs have ended meanwhile
            self._unfilled |= set(then.model.regions)

    def tell_exactly(self, among: Mask | bool = True) -> None:
        """Have the next update tell of every difference, however small, so that the hub's plans fit together."""
        backlog = self.backlog
        backlog.is_untold |= among & backlog.is_booked & backlog.is_not_as_told

    def explain(self, job_id: str) -> Proposal:
        if (row := self.backlog.rows.get(job_id)) is None or self.backlog.is_pending[row]:
            raise NotFound("The job has no plan in the decision engine.")
        return news.propose(self.backlog, row, in_full=True)

    def quote(self, request: QuoteJob, carbon: Mapping[str, Curve], electricity: Electricity = UNKNOWN) -> Proposal:
        """The plan that one more job would get, moving only other teams' jobs whose turns are later.

        It may lie beyond the horizon.
        """
        rules, ours, not_before = self._rules, self.backlog.fleet, request.job.not_before
        is_beyond = not_before and not_before >= slot_start(request.now, rules.slot) + rules.horizon
        if is_beyond:
            fleet = empty_fleet(request.now, request.offers, carbon, rules, plan_from=not_before)
        else:
            fleet = advanced(ours, request.now, request.offers, carbon)
        backlog, job, fleet = self.backlog, request.job, with_prices(fleet, electricity)
        terms, room = request.teams.get(job.team or "", TeamTerms()), backlog.free
        if job.team and backlog.counts.keys() - {job.team}:
            update_turns(backlog, even_alone=True)
            yields = with_later_turns(backlog, job.team, turn_of(backlog, job, terms))
            room = room + backlog.taken_by(yields & (backlog.start > request.now.timestamp()))
        if fleet.model is not ours.model:
            room = fleet.model.capacity - _carried_to(fleet, ours.model.capacity - room, ours)
        quota = self._quota_for(job.team, terms, fleet)
        quotas = {job.team: quota.left.clip(min=0)} if job.team and quota else {}
        problem = Subproblem(fleet, [job], room, backlog.budgets_left(request.budgets), quotas)
        [outcome] = solve_at_prices(problem, _prices_for(fleet, self._prices, ours))
        spot = fleet.spot_at(outcome.booking) if outcome.booking else None
        entry = entry_of(fleet, job, outcome.booking)
        return outcome.denial or explained(fleet, entry, spot, room, quota, is_early=outcome.is_early)

    def plan_parts(
        self, request: PlanParts, carbon: Mapping[str, Curve], electricity: Electricity = UNKNOWN
    ) -> PartsPlanned:
        """Each job takes room from those after it, and none takes what a waiting job has booked."""
        backlog = self.backlog
        fleet = with_prices(advanced(backlog.fleet, request.now, request.offers, carbon), electricity)
        is_booked = backlog.is_booked & (backlog.tier != Tier.MOVING)  # the request has those as holds

        def booked(among: Mask) -> Floats:
            if not among.any():
                return np.zeros_like(fleet.model.capacity)
            return _carried_to(fleet, backlog.taken_by(among), backlog.fleet)

        room = fleet.model.capacity - booked(is_booked)
        quotas = {
            team: quota_of(terms, fleet).left - booked(is_booked & backlog.of_team(team)).sum(axis=1)
            for team, terms in request.teams.items()
            if terms.quota
        }
        parts = {x.rest.job_id: parts_of_the_rest(fleet, x, room, quotas.get(x.rest.team or "")) for x in request.jobs}
        return PartsPlanned(parts=parts)

    def _quota_for(self, team: str | None, terms: TeamTerms, fleet: Fleet) -> Quota | None:
        """What the team's running and waiting jobs leave. The backlog's is up to date only while any wait."""
        backlog, kept = self.backlog, self.backlog.quotas.get(team)
        if kept and team in backlog.counts and (kept.limits, backlog.fleet.axes) == (terms.quota, fleet.axes):
            return kept
        return quota_of(terms, fleet) if terms.quota else None

    def _note_teams(self, teams: Mapping[str, TeamTerms]) -> None:
        """A new weight or quota calls for a pass. Quota that comes free may let a job start anywhere."""
        backlog = self.backlog
        for team, terms in teams.items():
            old, old_quota = backlog.teams.get(team, terms), backlog.quotas.get(team)
            backlog.set_team(team, terms)
            if (old.weight, old.quota) != (terms.weight, terms.quota):
                self._churn = math.inf
            if old_quota and (old.quota != terms.quota or _ends(old) - _ends(terms)):
                largest = backlog.demand[backlog.of_team(team)].max(axis=0, initial=0)
                if (old_quota.left.min(axis=1) < largest).any():
                    self._unfilled |= set(backlog.fleet.model.regions)

    def _move_to(self, fleet: Fleet) -> None:
        old = self.backlog.fleet
        self.backlog.move_to(fleet)
        self._prices = _prices_for(fleet, self._prices, old)
        sizes = [[(offer.site, offer.capacity) for offer in each.offers] for each in (old, fleet)]
        has_changed = sizes[0] != sizes[1] or not all(map(Curve.says_the_same_as, old.curves, fleet.curves))
        if fleet.spending and (has_changed or _costs_of(old) != _costs_of(fleet)):
            self.backlog.is_unchecked |= self.backlog.is_booked
            has_changed = True
        windows = [[x for offer in each.offers for x in offer.maintenance] for each in (old, fleet)]
        self._has_new_windows |= windows[0] != windows[1]
        if has_changed or self._has_new_windows:
            self._churn = math.inf

    def _check_the_near_plans(self) -> None:
        """Plan again each job that is about to start on a plan older than the prices. No pass may come in time."""
        backlog = self.backlog
        backlog.is_pending |= backlog.is_unchecked & backlog.is_booked & (backlog.first <= 1)

    def _may_help_others(self, request: UpdatePlan) -> bool:
        """Whether jobs have other clusters now, or room or budget is given up while a job is late, dear or held."""
        backlog = self.backlog
        if any(map(backlog.has_other_clusters, request.jobs)):
            return True
        if not request.gone and not any(job.job_id in backlog.rows for job in request.jobs):
            return False
        if backlog.is_dear.any():
            return True
        return bool(backlog.denials or (backlog.is_used & (backlog.tier != Tier.LATE) & backlog.is_late()).any())

    def _note_changes(self, request: UpdatePlan) -> None:
        backlog = self.backlog
        self._churn += len(request.jobs) + len(request.gone)
        self._is_being_told = request.has_more
        self._inflows = self._inflows if request.inflows is None else request.inflows
        if not backlog and not any(offer.holds for offer in backlog.fleet.offers):
            self._prices = None
        before, self._budgets = self._budgets, request.budgets
        if _roughly(before) != _roughly(self._budgets):
            left = backlog.budgets_left(self._budgets)
            if backlog.denials or any(not self._budgets[team].allows(left[team].planned_g) for team in left):
                self._churn = math.inf

    def _room_now(self) -> dict[str, Floats]:
        """By cluster: what no run takes, and what no plan takes either."""
        model = self.backlog.fleet.model
        return dict(zip(model.regions, np.vstack([model.capacity[:, :, 0], self.backlog.free[:, :, 0]]).T, strict=True))


def _costs_of(fleet: Fleet) -> object:
    return fleet.spending and (fleet.spending.prices, [offer.gpu_sites for offer in fleet.offers])


def _ends(terms: TeamTerms) -> Counter[Hold]:
    """Its holds without their starts, which move with the clock."""
    return Counter(each[1:] for each in terms.holds)


def _roughly(budgets: Mapping[str, Budget]) -> dict[str, tuple[float, datetime, float]]:
    """All but the small drifts of work that is under way."""
    return {
        team: (each.limit_g, each.renews_at, round(each.left_g / (each.limit_g or 1), 2))
        for team, each in budgets.items()
    }


def _prices_for(fleet: Fleet, sums: Floats | None, made_for: Fleet) -> Floats | None:
    if sums is None or fleet.axes == made_for.axes:
        return sums
    return running_sums(_carried_to(fleet, np.diff(sums), made_for).transpose(1, 2, 0))


def _carried_to(fleet: Fleet, values: Floats, made_for: Fleet) -> Floats:
    """Values by resource, region and slot, moved to another fleet's regions and slots. What is new gets zeros."""
    carried, names = np.zeros_like(fleet.model.capacity), made_for.model.regions
    shift = made_for.timeline.slot_of(fleet.timeline.origin)
    shared = [name for name in fleet.resources if name in made_for.resources]
    ours, theirs = ([each.resources.index(name) for name in shared] for each in (fleet, made_for))
    for region, name in enumerate(fleet.model.regions):
        if name in names:
            kept = values[theirs, names.index(name), max(0, shift) : max(0, values.shape[2] + shift)]
            carried[ours, region, max(0, -shift) : max(0, -shift) + kept.shape[1]] = kept
    return carried
