"""Each strategy is the production cycle, with all, part or none of the decision engine behind it."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal

from lowtide.api.teams import TeamSpec
from lowtide.files.text import unreadable
from lowtide.messages.planning import PartsPlanned, PlanParts, PlanUpdated, UpdatePlan
from lowtide_cli.replay.estimates import Estimates
from lowtide_cli.replay.grids import Grids
from lowtide_cli.replay.markets import Markets
from lowtide_cli.replay.virtual_hub import VirtualHub
from lowtide_decision_engine.carbon.curve import EPOCH
from lowtide_decision_engine.placement.fleet.rules import Rules
from lowtide_decision_engine.placement.fleet.slotting import slot_start
from lowtide_decision_engine.placement.fleet.solving import solve
from lowtide_decision_engine.placement.incremental.planner import FleetPlanner
from lowtide_decision_engine.placement.planner.search.anytime import repeatable_search
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job
from lowtide_hub.scheduling.cycle import Cycle
from lowtide_hub.scheduling.pauses import Reviews
from lowtide_hub.scheduling.timing import GateRules

PASS_WORK_SECONDS = 0.012
"""A pass's search is limited by work done and not by the clock, so that the same input gives the same schedule."""
IDLE_SLOTS = 12
"""With no passes to fall due, a strategy is woken this seldom while nothing happens."""
STUCK_AFTER = timedelta(days=1)

Planning = Literal["none", "updates", "updates and passes"]


class VirtualEngine:
    """Answers at once, from the carbon as it looked at the time."""

    def __init__(self, grids: Grids, markets: Markets, rules: Rules, *, is_silent: bool) -> None:
        self.planner = FleetPlanner(rules, EPOCH, explains=False)
        self.is_busy = is_silent
        self._grids, self._markets = grids, markets
        self._reply: PlanUpdated | None = None

    def send(self, update: UpdatePlan) -> None:
        proposals = self.planner.update(update, self._grids.seen_at(update.now), self._markets.seen_at(update.now))
        self._reply = PlanUpdated(cursor="replay", proposals=tuple(proposals), has_more=self.planner.has_more)

    def plan_parts(self, question: PlanParts) -> PartsPlanned:
        now = question.now
        return self.planner.plan_parts(question, self._grids.seen_at(now), self._markets.seen_at(now))

    async def reply(self) -> PlanUpdated | None:
        reply, self._reply = self._reply, None
        return reply


class Strategy:
    """With no planning, each job starts at once, on the cleanest cluster with room, at any cost."""

    def __init__(
        self,
        clusters: Mapping[str, Cluster],
        teams: Sequence[TeamSpec],
        grids: Grids,
        markets: Markets,
        rules: Rules,
        planning: Planning,
        estimates: Estimates,
    ) -> None:
        self._now, self._busy_until, self._planning = EPOCH, EPOCH, planning
        self._closed_until = max((x.end for each in clusters.values() for x in each.spec.maintenance), default=EPOCH)
        self._tick = rules.slot * (1 if planning == "updates and passes" else IDLE_SLOTS)
        self.hub = VirtualHub(
            clusters, teams, grids, lambda: self._now, is_released=planning == "none", estimates=estimates
        )
        self._engine = VirtualEngine(grids, markets, rules, is_silent=planning == "none")
        carbon_price = math.inf if planning == "none" else rules.carbon_price
        gate_rules = GateRules(rules.slot, rules.margin, timedelta(), rules.wait_percent_per_hour, carbon_price)
        self._cycle = Cycle(self.hub, self._engine, gate_rules, lambda: self._now, preempts=False)
        self._reviews: Reviews | None = None

    async def step(self, new: Sequence[Job], now: datetime) -> datetime | None:
        """Run until there is nothing more to do now. Returns when something next happens to a job that waits."""
        self._now, planner = now, self._engine.planner
        for job in new:
            self.hub.submit(job)
            if job.spec.pausable and self._planning != "none":
                self._reviews = self._reviews or Reviews(self._cycle.queue.rules)
        await self._settle()
        if self._planning == "updates and passes" and planner.wants_pass:
            for part in planner.pass_parts():
                planner.adopt(part, solve(part.problem, repeatable_search, PASS_WORK_SECONDS))
            await self._settle()
        review_at = await self._pause_jobs(self._reviews, now) if self._reviews else None
        if not self.hub.waiting:
            return review_at
        if next_end := self.hub.next_end():
            self._busy_until = next_end
        else:
            self._check_not_stuck(now)
        next_tick = slot_start(now, self._tick) + self._tick
        return min(filter(None, (next_tick, review_at, self.hub.next_end(), self._cycle.queue.lines.next_change_at)))

    async def _pause_jobs(self, reviews: Reviews, now: datetime) -> datetime | None:
        """Returns when a job's parts are next looked at."""
        while True:
            fleet, paused = self.hub.fleet(), [self.hub.waiting[key] for key in self._cycle.queue.resuming]
            if not (due := reviews.due((*fleet.live, *paused), now)):
                return reviews.next_at
            if question := reviews.question(due, fleet, paused):
                self.hub.save(reviews.decide(due, self._engine.plan_parts(question).parts, fleet, paused))
                await self._settle()

    def _check_not_stuck(self, now: datetime) -> None:
        """Refuse a job that an idle fleet leaves waiting long after it was due, or the replay would never end."""
        waiting = self.hub.waiting.values()
        due = (job.spec.deadline or job.submitted_at for job in waiting)
        if now > max(self._busy_until, self._closed_until, *due) + STUCK_AFTER:
            job = next(iter(waiting))
            why = self._cycle.queue.jobs[job.id].blocked or (job.plan.reason if job.plan else "It has no plan.")
            suggestion = "Change its clusters or its team's quota, or remove it"
            raise unreadable("", f"job {job.name[:60]}", f"can never run. {why.rstrip('.')}", suggestion)

    async def _settle(self) -> None:
        while await self._cycle.run():
            pass
