"""Which gates open now.

With a decision engine, gates follow its plan, and room is checked again against what really runs. Without one,
deadlines outrank carbon: jobs start as room allows, in the queue's order. Either way, no gate opens for more than is
left of its team's quota and carbon budget.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cache, cached_property
from typing import NamedTuple

from lowtide.maintenance import first_clear_start
from lowtide.messages.planning import Place, counted_in
from lowtide.resources import Resources, unit_of
from lowtide.sites import Site, spot_carbon
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.jobs.eligibility import with_tolerated
from lowtide_hub.jobs.lifecycle import Change, adopt_plan, open_gate
from lowtide_hub.jobs.model import Job, Plan
from lowtide_hub.scheduling import timing
from lowtide_hub.scheduling.choices import FleetState, Option, affordable, choices, start_g
from lowtide_hub.scheduling.queued_jobs import JobClass, Line, QueuedJob
from lowtide_hub.scheduling.room import Room, by_cluster, holds_on
from lowtide_hub.scheduling.spending import does_price_bind, within_carbon_price
from lowtide_hub.scheduling.timing import GateMode, GateRules, has_come
from lowtide_hub.scheduling.turns import TeamTurns

MOST_BOOKINGS = 16
"""How many blocked jobs get room kept for them, so that a stream of small jobs cannot starve a large one."""
MOST_OPENED, MOST_REASONS = 250, 200
"""In one turn."""
MOST_PASSED_OVER, MOST_KEPT = 64, 1000
"""How far a line of due jobs is followed past those that cannot start; and how many others keep room on a cluster."""


class OpenGate(NamedTuple):
    job: QueuedJob
    site: Site
    plan: Plan | None
    """Set if it departs from the plan that it has."""
    stops: Sequence[Change] = ()
    """The steps that preempt jobs for it. They are stored with its own, or not at all."""
    awaits: tuple[str, ...] = ()
    """The runs that must be gone before its own is ordered."""


@dataclass
class Decisions:
    opened: list[OpenGate] = field(default_factory=list)
    blocked: list[tuple[QueuedJob, str]] = field(default_factory=list)
    """The due jobs that cannot start, where the reason is new."""
    over_budget: list[tuple[QueuedJob, Plan]] = field(default_factory=list)
    """The due jobs that their teams cannot afford, with plans that book no room."""


def decide_gates(lines: Sequence[Line], fleet: FleetState, mode: GateMode, rules: GateRules) -> Decisions:
    return _Turn(lines, fleet, mode, rules).decide()


def opened(job: Job, gate: OpenGate, clusters: Mapping[str, Cluster], run_id: str, now: datetime) -> Change:
    """The step that opens it, after the plan that the queue has not saved yet."""
    unsaved, change = gate.job.unsaved, Change(job)
    if unsaved:
        change = change.amend(plan=unsaved) if gate.job.is_announced else adopt_plan(job, unsaved)
    if not (plan := gate.plan or change.job.plan):
        raise ValueError(f"Job {job.label} has no plan to follow.")
    then = open_gate(change.job, plan, gate.site, baseline_for(job, clusters, now), run_id, now)
    if job.spec.demand.gpu:
        then = then.amend(keeps_to_gpu_type=bool(clusters[gate.site.cluster].gpu_types) and not job.spec.is_adopted)
    if job.step and job.step.needed_by and not job.resumes_at:
        then = then.amend(step=replace(job.step, left_to_others_seconds=gate.job.left_to_others_seconds))
    if gate.awaits:
        then = then.amend(awaits=gate.awaits, message="Waiting for preempted jobs to stop. Their room is kept for it.")
    return Change(then.job, change.events + then.events)


class _Turn:
    """One walk through the lines, in the queue's order. Each job takes room and budget from those behind it."""

    def __init__(self, lines: Sequence[Line], fleet: FleetState, mode: GateMode, rules: GateRules) -> None:
        self._lines, self._fleet, self._mode, self._rules, self._now = lines, fleet, mode, rules, fleet.now
        due = [(each, len(line.jobs)) for line in lines if (each := line.job_class) and each.tolerates_on]
        tolerating = [(each.tolerates_on, each.demand.times(count)) for each, count in due]
        clusters, live = with_tolerated(fleet.clusters, fleet.live, tolerating), by_cluster(fleet.live)

        @cache
        def room_on(name: str) -> Room:
            capacity = clusters[name].capacity
            return Room(capacity, holds_on(clusters[name], live[name], fleet.now), fleet.now, counted_in(capacity))

        self._room_on, self._turns = room_on, TeamTurns(fleet)
        self._out_of_quota: set[str] = set()
        """The teams in whose quotas room has been kept for a blocked job."""
        self._budgets = dict(fleet.budgets)
        self._bookings = 0
        self._passed_over, self._kept = Counter[Line | None](), Counter[str | None]()
        self._too_large: set[tuple[Resources, tuple[str, ...]]] = set()
        """The demands that fit none of these clusters now. Room only shrinks, so that stays true."""
        self._too_dear: dict[Line | None, timedelta] = {}
        """The shortest runtime that a budget has refused in each line."""
        self._decisions = Decisions()

    def decide(self) -> Decisions:
        decisions = self._decisions
        lines = {
            line: self._follow(line) if line.job_class else self._follow_not_due(line) for line in self._relevant()
        }
        for job in self._turns.in_order(lines, follows_plan=self._mode.follows_plan):
            if len(decisions.opened) == MOST_OPENED:
                break
            if self._fleet.is_doubted(job):
                continue
            if why := self._fleet.over_quota.get(job.id):
                self._say(job, f"Held, because {why}.")
            elif self._is_still_too_dear(job):
                continue
            elif not self._try(job) and not self._is_too_dear(job) and (job.blocked or not self._may_say_more):
                self._passed_over[job.line] += 1
        return decisions

    def _relevant(self) -> list[Line]:
        """The due jobs' lines, and the others only where one of those could start: room elsewhere needs no keeping."""
        could_start = [each for line in self._lines if (each := line.job_class) and self._fits_somewhere(each)]
        asked = {(each.demand, each.eligibility.usable) for each in could_start}
        clusters = {name for demand, usable in asked for name in usable if self._room_on(name).fits_now(demand)}
        teams = {team for team in {each.team for each in could_start} if self._turns.quota(team)}
        return [
            each for each in self._lines if each.job_class or each.cluster in (None, *clusters) or each.team in teams
        ]

    def _follow(self, line: Line) -> Iterator[QueuedJob]:
        for job in line.in_order().values():
            if self._passed_over[line] >= MOST_PASSED_OVER:
                return
            yield job
            if (job.blocked or not self._may_say_more) and not self._may_book(job) and not self._has_room(job):
                return  # nor for the rest of its class

    def _follow_not_due(self, line: Line) -> Iterator[QueuedJob]:
        """These only keep their room from the due jobs behind them."""
        for job in line.in_order().values():
            if self._kept[line.cluster] >= MOST_KEPT:
                return
            yield job
            self._kept[line.cluster] += 1

    @cached_property
    def _has_prices(self) -> bool:
        return does_price_bind(self._fleet, self._rules)

    @property
    def _may_say_more(self) -> bool:
        return len(self._decisions.blocked) + len(self._decisions.over_budget) < MOST_REASONS

    def _is_too_dear(self, job: QueuedJob) -> bool:
        return job.runtime >= self._too_dear.get(job.line, timedelta.max)

    def _is_still_too_dear(self, job: QueuedJob) -> bool:
        """Whether it can be skipped. A shorter job behind it may be affordable, so its line is not cut off."""
        return not job.place and self._is_too_dear(job) and (bool(job.why_no_place) or not self._may_say_more)

    def _may_book(self, job: QueuedJob) -> bool:
        return self._bookings < MOST_BOOKINGS and (job.job_class.team not in self._out_of_quota or self._has_quota(job))

    def _has_quota(self, job: QueuedJob) -> bool:
        return not (quota := self._turns.quota(job.job_class.team)) or quota.fits_now(job.terms.demand)

    def _has_room(self, job: QueuedJob) -> bool:
        """On some type of GPU, perhaps."""
        return self._fits_somewhere(job.job_class) and self._has_quota(job)

    def _fits_somewhere(self, job_class: JobClass) -> bool:
        demand, clusters = job_class.demand, job_class.eligibility.usable
        if (demand, clusters) in self._too_large:
            return False
        if not (fits := any(self._room_on(name).fits_now(demand) for name in clusters)):
            self._too_large.add((demand, clusters))
        return fits

    def _try(self, job: QueuedJob) -> bool:
        """Open its gate, or else keep room for it and say why it waits."""
        now, mode = self._now, self._mode
        is_planned_due = has_come(timing.planned_due_at(job, self._rules), now)
        is_unplanned = has_come(timing.unplanned_due_at(job, mode, self._rules), now)
        is_due = is_planned_due or is_unplanned
        if not is_due and job.place:
            self._keep_planned_room(job)
            return False
        may_book = self._may_book(job)
        if not may_book and not (is_due and (self._has_room(job) or (self._may_say_more and not job.blocked))):
            return False
        among = choices(job, self._fleet, anywhere=is_unplanned or not job.place)
        found, too_dear = self._worth_their_cost(job, among), ""
        if budget := self._budgets.get(job.terms.team or ""):
            found, too_dear = affordable(job, found, budget, self._fleet)
        if too_dear and not found:
            self._hold_for_budget(job, too_dear, is_due=is_due)
            return False
        if found and not (found := self._within_quota(job, found, is_due=is_due)):
            return False
        if is_due and self._open(job, self._clear_of_maintenance(job, found), is_unplanned=is_unplanned):
            return True
        # A job that only the switch makes due keeps its plan's reason, which is still true when the switch expires.
        if is_due and (is_planned_due or not mode.is_released or not job.place):
            elsewhere = f" It goes nowhere else, {too_dear}." if too_dear and mode.engine_lost_at else ""
            self._say(job, self._why_blocked(job, found) + elsewhere)
        if found and self._bookings < MOST_BOOKINGS:
            after = max(now, job.earliest_start)
            starts = [self._earliest(job, each, after) for each in found]
            first = found[starts.index(min(starts))]
            self._book(job, first.cluster.name, first.demand, min(starts))
            self._bookings += 1
        return False

    def _clear_of_maintenance(self, job: QueuedJob, among: list[Option]) -> list[Option]:
        if not job.job_class.maintenance:
            return among
        return [each for each in among if not each.cluster.why_not_for(job.terms.longest_runtime, self._now)]

    def _earliest(self, job: QueuedJob, option: Option, after: datetime) -> datetime:
        """Its first start there with room, and with no maintenance in its way."""
        room, windows = self._room_on(option.cluster.name), option.cluster.spec.maintenance
        start = room.earliest(option.demand, job.runtime, after)
        while windows and (clear := first_clear_start(windows, start, job.terms.longest_runtime)) > start:
            start = max(clear, room.earliest(option.demand, job.runtime, clear))
        return start

    def _worth_their_cost(self, job: QueuedJob, among: list[Option]) -> list[Option]:
        return within_carbon_price(job, among, self._fleet, self._mode, self._rules) if self._has_prices else among

    def _within_quota(self, job: QueuedJob, among: list[Option], *, is_due: bool) -> list[Option]:
        """A job that its quota holds keeps no cluster's room from other teams. The first such keeps the quota's."""
        team, needed = job.job_class.team, job.runtime - self._forgiven_delay(job)
        if not (quota := self._turns.quota(team)):
            return among
        if within := [each for each in among if quota.has_room_now(each.demand, needed)]:
            return within
        demand, limits = among[0].demand, self._fleet.teams[team].quota
        if is_due:
            self._say(job, self._turns.why_no_quota(team, demand))
        if team not in self._out_of_quota and all(demand[name] <= most for name, most in limits.items()):
            self._out_of_quota.add(team)
            start = quota.earliest(demand, job.runtime, max(self._now, job.earliest_start))
            quota.book(demand, start, start + job.runtime)
        return []

    def _book(self, job: QueuedJob, cluster: str, demand: Resources, start: datetime) -> None:
        for room in filter(None, (self._room_on(cluster), self._turns.quota(job.job_class.team))):
            room.book(demand, start, start + job.runtime)

    def _open(self, job: QueuedJob, among: Sequence[Option], *, is_unplanned: bool) -> bool:
        now, needed = self._now, job.runtime - self._forgiven_delay(job)
        if not (best := next((c for c in among if self._room_on(c.cluster.name).has_room_now(c.demand, needed)), None)):
            return False
        site, plan = best.site, None
        self._book(job, site.cluster, best.demand, now)
        self._turns.note_started(job)
        if (team := job.terms.team) and (budget := self._budgets.get(team)):
            self._budgets[team] = budget.with_started(start_g(job, site, now, self._fleet.carbon))
        if not (job.place and best.is_plan_of(job) and job.place.start <= now):
            watts, carbon = site.watts(job.terms.demand), site.carbon_in(self._fleet.last_intensity)
            rough = spot_carbon(watts * job.terms.watts_ratio, now, now + job.runtime, carbon)
            why = timing.why_unplanned(self._mode) if is_unplanned else "It was waiting only for room"
            plan = Plan(
                place=Place(cluster=site.cluster, start=now, gpu_type=best.gpu_type),
                made_at=now,
                estimated_co2_g=round(rough.co2_g, 9) if is_unplanned else job.planned_g,
                reason=f"{why}; {site.cluster} has room.",
            )
        self._decisions.opened.append(OpenGate(job, site, plan))
        return True

    def _forgiven_delay(self, job: QueuedJob) -> timedelta:
        """A plan takes time to arrive, so a job that it starts at once would run into the one that it puts next.

        That one's margin pays for this. Refusing would idle the cluster, as each new plan would come just as late.
        """
        delay = self._now - job.place.start if job.place else timedelta()
        return max(timedelta(), min(delay, self._rules.margin / 2, job.runtime))

    def _keep_planned_room(self, job: QueuedJob) -> None:
        if (place := job.place) and place.cluster in self._fleet.clusters:
            self._book(job, place.cluster, job.terms.demand.with_gpu_type(place.gpu_type), place.start)

    def _hold_for_budget(self, job: QueuedJob, too_dear: str, *, is_due: bool) -> None:
        if job.place and job.place.start > self._now:  # its plan may be for an hour that it can afford
            self._keep_planned_room(job)
        elif is_due and (job.place or not job.has_plan or self._mode.engine_lost_at):
            self._too_dear[job.line] = min(job.runtime, self._too_dear.get(job.line, timedelta.max))
            plan = Plan(place=None, made_at=self._now, reason=f"Held, {too_dear}.")
            if plan.reason != job.why_no_place and self._may_say_more:
                self._decisions.over_budget.append((job, plan))

    def _say(self, job: QueuedJob, reason: str) -> None:
        if reason != job.blocked and self._may_say_more:
            self._decisions.blocked.append((job, reason))

    def _why_blocked(self, job: QueuedJob, found: list[Option]) -> str:
        eligibility, clusters = job.job_class.eligibility, self._fleet.clusters
        if found and not self._clear_of_maintenance(job, found):
            whys = dict.fromkeys(each.cluster.why_not_for(job.terms.longest_runtime, self._now) for each in found)
            return f"Waiting, because {'; '.join(whys)}."
        if found := self._clear_of_maintenance(job, found):
            lacking = [(each, self._room_on(each.cluster.name).lacking_now(each.demand)) for each in found]
            if not all(free for _, free in lacking):
                return "Waiting for room: what is free is kept for a job that comes before it."
            needs = {name: each.demand[name] for each, free in lacking for name in free}
            has = ", ".join(dict.fromkeys(f"{each.cluster.name} has {_listed(free)}" for each, free in lacking))
            return f"Waiting for room: it needs {_listed(needs)}; {has} free."
        if self._has_prices and self._mode.engine_lost_at and choices(job, self._fleet, anywhere=True):
            return "Waiting, because no cluster that can take it is known to be within the carbon price."
        if job.terms.data_gb and (data_on := job.terms.data_on) and data_on not in eligibility.usable:
            why = eligibility.ruled_out.get(data_on, "it is no longer open to the job")
            return f"Waiting for {data_on}, which has its data and cannot take it now: {why.rstrip('.')}."
        troubles = {name: why for name in eligibility.usable if (why := clusters[name].trouble(self._now))}
        if troubles:
            said = "; ".join(f"{name} is unreachable: {why}" for name, why in troubles.items())
            return f"Waiting, because {said.rstrip('.')}."
        if eligibility.usable:
            return "Waiting for a new plan, because its cluster can no longer take it."
        return eligibility.why_none


def _listed(amounts: Mapping[str, float]) -> str:
    return " and ".join(f"{amount:g} {unit_of(name)}" for name, amount in amounts.items())
