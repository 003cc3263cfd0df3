"""The waiting jobs and their plans as arrays, with a row for each job, and the room that they leave."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowtide.budgets import Budget
from lowtide.messages.planning import Proposal, TeamTerms, WaitingJob, amounts_of
from lowtide.queue_order import Tier, overdue_at, rank_of
from lowtide.resources import TOLERANCE, Resources
from lowtide_decision_engine.placement.fleet.entries import planned_choice
from lowtide_decision_engine.placement.fleet.quotas import Quota, quota_of
from lowtide_decision_engine.placement.fleet.slotting import Booking, Fleet, Ints, taken_by
from lowtide_decision_engine.placement.fleet.solving import Outcome, Subproblem
from lowtide_decision_engine.placement.planner.model import Floats

Mask = NDArray[np.bool_]

NOWHERE = -1
MOST_SHARED = 50_000


class Backlog:
    """Times are Unix times, and regions and slots are those of `fleet`. A row that holds no job is all zeros."""

    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet
        self.free = fleet.model.capacity.copy()
        """By resource, region and slot. It is negative where more is booked than there is."""
        self.rows: dict[str, int] = {}
        self.jobs: dict[int, WaitingJob] = {}
        self.denials: dict[int, Proposal] = {}
        self.gpu_types: dict[int, str | None] = {}
        self.teams: dict[str, TeamTerms] = {}
        self.quotas: dict[str | None, Quota] = {}
        self.counts = Counter[str | None]()
        """How many jobs each team has here."""
        self.reordered = defaultdict[str | None, set[int]](set)
        """The teams whose jobs' turns are out of date, with the rows that have come, gone or moved in their order."""
        self.in_order: dict[str | None, Ints] = {}
        """Each team's rows, as of then."""
        self._spare_rows: list[int] = []
        self._cluster_sets: dict[tuple[str, ...], int] = {}
        self._sets_with: dict[str, Mask] = {}
        """By cluster, which of those sets have it."""
        self._teams: dict[str | None, int] = {None: 0}
        self._shared: dict[Resources, Resources] = {}
        """Jobs of one size share its object, which is most of their memory."""
        self._edits = 0

        self.demand, self.rank = np.zeros((0, len(fleet.resources))), np.zeros((0, 5))
        self.watts_ratio, self.longest = np.zeros(0), np.zeros(0)
        self.runtime, self.ready, self.latest_start, self._rerank_at = (np.zeros(0) for _ in range(4))
        self.turn, self._overdue_at = np.zeros(0), np.zeros(0)
        self.own_margin, self.start_by = np.zeros(0), np.zeros(0)
        self.is_hurried, self.has_choice = np.zeros(0, np.bool_), np.zeros(0, np.bool_)
        self._cluster_set, self.team, self.edit = (np.zeros(0, np.intp) for _ in range(3))
        self.is_used, self.is_pending, self.is_booked = (np.zeros(0, np.bool_) for _ in range(3))
        # Its plan, which stays as a hint while it is not booked. It takes the slots from `first` until before `stop`.
        self.region, self.first, self.stop = (np.zeros(0, np.intp) for _ in range(3))
        self.start, self.co2_g = np.zeros(0), np.zeros(0)
        self.is_early, self.is_denied, self.is_dear = (np.zeros(0, np.bool_) for _ in range(3))
        self.is_unchecked = np.zeros(0, np.bool_)
        """Its plan may be older than the prices or the carbon, and so no longer within the carbon price."""
        # What the hub has of it.
        self.told_region, self.told_start, self.told_g = np.zeros(0, np.intp), np.zeros(0), np.zeros(0)
        self.is_untold, self.is_brief = np.zeros(0, np.bool_), np.zeros(0, np.bool_)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def tier(self) -> Floats:
        return self.rank[:, 0]

    @property
    def is_shared(self) -> bool:
        return len(self.counts) > 1

    @property
    def is_overdue(self) -> Mask:
        """The jobs that have waited too long for room, and not for their team's quota or budget."""
        found: Mask = self.is_used & (self._overdue_at < self.fleet.now.timestamp()) & ~self.is_denied
        if self.quotas and (rows := np.flatnonzero(found)).size:
            found[rows] = (self.demand[rows] <= self.quota_left_now(rows) + TOLERANCE).all(axis=1)
        return found

    @property
    def is_not_as_told(self) -> Mask:
        """The jobs whose cluster or start differs from what the hub has."""
        found: Mask = (self.region != self.told_region) | (self.start != self.told_start)
        return found

    def add(self, job: WaitingJob) -> None:
        """Take in a job that is new or changed. It keeps a plan that it comes with, and is otherwise pending.

        So is one whose clusters have changed just as it is about to start, since no pass would come in time.
        """
        has_other_clusters = self.has_other_clusters(job)
        self.remove(job.job_id)
        if not self._spare_rows:
            self._grow()
        row = self.rows[job.job_id] = self._spare_rows.pop()
        demand = self._shared.setdefault(job.demand, job.demand) if len(self._shared) < MOST_SHARED else job.demand
        self.jobs[row], self.is_used[row] = replace(job, planned=None, planned_g=0, demand=demand), True
        self.runtime[row], self._overdue_at[row] = job.runtime_seconds, overdue_at(job)
        self.is_hurried[row], self.has_choice[row] = job.hurried, len(job.gpu_choices) > 1
        self.own_margin[row], self.watts_ratio[row] = job.margin_seconds, job.watts_ratio
        self.longest[row] = job.runtime_seconds + job.overrun_seconds
        self.start_by[row] = job.start_by.timestamp() if job.start_by else math.inf
        self.counts[job.team] += 1
        gpu_type, clusters = planned_choice(job, job.planned.gpu_type if job.planned else None)
        self._set_gpu_type(row, gpu_type)
        self.ready[row] = job.not_before.timestamp() if job.not_before else 0
        self.latest_start[row] = job.deadline.timestamp() - job.runtime_seconds if job.deadline else math.inf
        self._cluster_set[row] = self._cluster_sets.setdefault(job.clusters, len(self._cluster_sets))
        self.team[row] = self._teams.setdefault(job.team, len(self._teams))
        self._set_rank(row)
        is_open = job.planned and job.planned.cluster in clusters and job.planned.gpu_type == gpu_type
        booking = Booking.of(job.planned) if job.planned and is_open else None
        self.set_plan(row, Outcome(booking, job.planned_g, is_early=False, denial=None))
        self.is_untold[row] = not self.is_booked[row]
        self.is_pending[row] = self.is_untold[row] or (has_other_clusters and self.first[row] <= 1)
        self.is_unchecked[row] = bool(self.fleet.spending)
        self.note_told(row)

    def has_other_clusters(self, job: WaitingJob) -> bool:
        known = self.jobs.get(self.rows.get(job.job_id, NOWHERE), job)
        return (known.clusters, known.gpu_choices) != (job.clusters, job.gpu_choices)

    def of_team(self, team: str | None) -> Mask:
        found: Mask = self.is_used & (self.team == self._teams.get(team, NOWHERE))
        return found

    def set_team(self, team: str, terms: TeamTerms) -> None:
        self.teams[team] = terms
        self.reordered.setdefault(team, set())
        self.quotas.pop(team, None)
        if terms.quota:
            quota = self.quotas[team] = quota_of(terms, self.fleet)
            quota.left[:] -= self.quota_taken_by(self.of_team(team) & self.is_booked)

    def remove(self, job_id: str) -> None:
        if (row := self.rows.pop(job_id, None)) is not None:
            self.unbook(row)
            for column in self._columns().values():
                column[row] = 0
            self.reordered[team := self.jobs.pop(row).team].add(row)
            self.counts[team] -= 1
            if not self.counts[team]:
                del self.counts[team]
            self.gpu_types.pop(row, None)
            self.denials.pop(row, None)
            self._spare_rows.append(row)

    def set_plan(self, row: int, outcome: Outcome) -> None:
        place, names, now = outcome.booking, self.fleet.model.regions, self.fleet.now.timestamp()
        self._edits += 1
        self.edit[row], self.is_pending[row], self.is_dear[row] = self._edits, False, outcome.is_dear
        self.is_unchecked[row] = False
        self.co2_g[row], self.is_early[row], self.is_denied[row] = outcome.co2_g, outcome.is_early, bool(outcome.denial)
        if (was := self.denials.pop(row, None)) != outcome.denial:
            self.reordered.setdefault(self.jobs[row].team, set())
            self.is_untold[row] |= not (was and outcome.denial and was.place and was.place == outcome.denial.place)
        if outcome.denial:
            self.denials[row] = outcome.denial
        if self.is_booked[row] and place == self.booking(row):
            return
        self.unbook(row)
        if not place or place.cluster not in names:
            self.region[row] = NOWHERE
            return
        if place.gpu_type != self.gpu_types.get(row):
            self._set_gpu_type(row, place.gpu_type)
            self.is_untold[row] = True
        region, start = names.index(place.cluster), place.start
        if region != self.region[row] or not 0 < self.start[row] <= start <= now:  # or it is due as it was before
            self.region[row], self.start[row] = region, start
        self.book(row)

    def outcome(self, row: int) -> Outcome:
        is_early, is_dear = bool(self.is_early[row]), bool(self.is_dear[row])
        return Outcome(self.booking(row), float(self.co2_g[row]), is_early, self.denials.get(row), is_dear)

    def booking(self, row: int) -> Booking | None:
        if (region := self.region.item(row)) == NOWHERE:
            return None
        return Booking(self.fleet.model.regions[region], self.start.item(row), self.gpu_types.get(row))

    def note_told(self, row: int) -> None:
        self.told_region[row], self.told_start[row] = self.region[row], self.start[row]
        self.told_g[row] = self.co2_g[row]

    def book(self, row: int) -> None:
        timeline = self.fleet.timeline
        slot_seconds, start = timeline.slot.total_seconds(), max(float(self.start[row]), self.fleet.now.timestamp())
        begins = (start - timeline.origin.timestamp()) / slot_seconds
        first, ends = math.floor(round(begins, 4)), round(begins + float(self.runtime[row]) / slot_seconds, 4)
        stop = max(first + 1, math.ceil(ends))
        self.first[row], self.stop[row], self.is_booked[row] = first, stop, True
        self.take(row, int(self.region[row]), slice(first, stop), self.demand[row])

    def unbook(self, row: int) -> None:
        if self.is_booked[row]:
            self.take(row, int(self.region[row]), slice(self.first[row], self.stop[row]), -self.demand[row])
            self.is_booked[row] = False

    def take(self, row: int, region: int, span: slice, demand: Floats) -> None:
        """From the room there, and from the quota of the job's team."""
        self.free[:, region, span] -= demand[:, None]
        if quota := self.quotas.get(self.jobs[row].team):
            quota.left[:, span] -= demand[:, None]

    def move_to(self, fleet: Fleet) -> None:
        """Follow the fleet to a later time, or to other clusters. Jobs that this leaves behind become pending."""
        old, self.fleet, now = self.fleet, fleet, fleet.now.timestamp()
        for row in np.flatnonzero(self.is_used & (self._rerank_at <= now)).tolist():
            self._set_rank(row)
        if old.axes == fleet.axes:
            if fleet.model.capacity is not old.model.capacity:
                self.free += fleet.model.capacity - old.model.capacity
            return
        if old.resources != fleet.resources:
            self.demand = np.zeros((len(self.demand), len(fleet.resources)))
            for row in self.jobs:
                self._set_gpu_type(row, self.gpu_types.get(row))
        numbers = {name: region for region, name in enumerate(fleet.model.regions)}
        moved_to = np.array([*(numbers.get(name, NOWHERE) for name in old.model.regions), NOWHERE])
        self.is_untold |= self.is_used & (self.told_region != NOWHERE) & (moved_to[self.told_region] == NOWHERE)
        self.region, self.told_region = moved_to[self.region], moved_to[self.told_region]
        left_behind = self.is_booked & ((self.region == NOWHERE) | (self.start < fleet.timeline.origin.timestamp()))
        self.is_pending |= left_behind
        self.is_booked &= ~left_behind
        starts = np.maximum(self.start, now)
        self.first = np.floor(fleet.timeline.in_slots(starts)).astype(np.intp)
        self.stop = np.maximum(self.first + 1, np.ceil(fleet.timeline.in_slots(starts + self.runtime)).astype(np.intp))
        self.free = fleet.model.capacity - self.taken_by(self.is_booked)
        for team in self.counts:
            self.reordered.setdefault(team, set())
        for team, terms in self.teams.items():
            self.set_team(team, terms)

    def taken_by(self, which: Mask | Ints) -> Floats:
        """The room that these booked jobs take, shaped like `free`."""
        rows, (regions, slots) = _rows(which), self.fleet.model.grid.intensity.shape
        return taken_by(self.first[rows], self.stop[rows], self.demand[rows], slots, self.region[rows], regions)

    def quota_taken_by(self, which: Mask | Ints) -> Floats:
        """What these booked jobs take in all regions together."""
        rows = _rows(which)
        return taken_by(self.first[rows], self.stop[rows], self.demand[rows], self.fleet.timeline.slots)[:, 0]

    def quota_left_now(self, rows: Ints) -> Floats:
        """Of each one's team, by resource."""
        by_team = np.full((len(self._teams), len(self.fleet.resources)), np.inf)
        for team in self.quotas.keys() & self._teams.keys():
            by_team[self._teams[team]] = self.quotas[team].left[:, 0].clip(min=0)
        found: Floats = by_team[self.team[rows]]
        return found

    def may_use(self, region: int) -> Mask:
        name = self.fleet.model.regions[region]
        known = self._sets_with.get(name, np.zeros(0, np.bool_))
        if len(known) < len(self._cluster_sets):
            known = self._sets_with[name] = np.append(
                known, [name in each for each in islice(self._cluster_sets, len(known), None)]
            )
        found: Mask = known[self._cluster_set]
        return found & self.is_used

    def is_late(self, rows: Ints | slice = slice(None)) -> Mask:
        """By its plan. A job with no place starts at the horizon's end at best."""
        starts = np.where(self.is_booked[rows], self.start[rows], self.fleet.timeline.end.timestamp())
        return np.maximum(starts, self.fleet.now.timestamp()) > self.latest_start[rows] + 1e-4

    def budgets_left(self, budgets: Mapping[str, Budget], but_for: Ints | None = None) -> dict[str, Budget]:
        """Each team's budget, once its booked jobs have what their plans need this month."""
        if not budgets:
            return {}
        renews_at = min(budget.renews_at for budget in budgets.values()).timestamp()
        grams = self.co2_g * (self.is_booked & (self.start < renews_at))
        if but_for is not None:
            grams[but_for] = 0
        planned_g = dict(zip(self._teams, np.bincount(self.team, grams, len(self._teams)).tolist(), strict=True))
        return {team: budget.with_planned(planned_g.get(team, 0)) for team, budget in budgets.items()}

    def subproblem(self, rows: Ints, budgets: Mapping[str, Budget]) -> Subproblem:
        """These jobs, with the room that they have booked and all that is free."""
        jobs, booked = [self.jobs[row] for row in rows.tolist()], rows[self.is_booked[rows]]
        room, teams = self.free + self.taken_by(booked) if booked.size else self.free.copy(), {job.team for job in jobs}
        quotas = {
            team: quota.left + self.quota_taken_by(booked[self.team[booked] == self._teams[team]])
            for team in teams
            if team and (quota := self.quotas.get(team))
        }
        for each in (room, *quotas.values()):
            np.maximum(each, 0, out=each)
        left = self.budgets_left({team: budgets[team] for team in teams if team and team in budgets}, but_for=rows)
        plans, turns = [*map(self.booking, rows.tolist())], self.turn[rows].tolist() if len(teams) > 1 else ()
        overdue = frozenset(self.jobs[row].job_id for row in (rows[self.is_overdue[rows]].tolist() if turns else ()))
        return Subproblem(self.fleet, jobs, room, left, quotas, plans, turns, overdue)

    def _set_gpu_type(self, row: int, gpu_type: str | None) -> None:
        if self.jobs[row].gpu_choices:
            self.gpu_types[row] = gpu_type
        self.demand[row] = amounts_of(self.jobs[row].demand.with_gpu_type(gpu_type), self.fleet.resources)

    def _set_rank(self, row: int) -> None:
        self.reordered[self.jobs[row].team].add(row)
        now, margin = self.fleet.now, self.fleet.rules.margin
        self.rank[row] = rank = rank_of(self.jobs[row], now, margin)
        ahead = margin.total_seconds() + self.own_margin[row] if rank[0] is Tier.FLEXIBLE else 0
        changes_at = self.latest_start[row] - ahead
        self._rerank_at[row] = changes_at if rank[0] is not Tier.LATE and changes_at >= now.timestamp() else math.inf

    def _columns(self) -> dict[str, NDArray[Any]]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray) and name != "free"}

    def _grow(self) -> None:
        size = len(self.is_used)
        more = max(16, size // 4)
        for name, column in self._columns().items():
            setattr(self, name, np.concatenate([column, np.zeros((more, *column.shape[1:]), column.dtype)]))
        self._spare_rows += reversed(range(size, size + more))


def _rows(which: Mask | Ints) -> Ints:
    return np.flatnonzero(which) if which.dtype == np.bool_ else np.asarray(which, np.intp)
