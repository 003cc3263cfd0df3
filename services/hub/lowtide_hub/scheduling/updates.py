"""Keeps the decision engine's copy of the fleet up to date, by telling it only what has changed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, islice

from lowtide.budgets import Budget
from lowtide.messages.planning import (
    Hold,
    Inflow,
    Offer,
    PlanUpdated,
    Proposal,
    TeamTerms,
    UpdatePlan,
    WaitingJob,
    hold,
)
from lowtide_hub.jobs.eligibility import with_tolerated
from lowtide_hub.scheduling.engine_terms import allowing_for, offer_of, plan_from, team_terms
from lowtide_hub.scheduling.ports import Changes
from lowtide_hub.scheduling.queue import Queue
from lowtide_hub.scheduling.queued_jobs import QueuedJob
from lowtide_hub.scheduling.room import by_cluster
from lowtide_hub.teams.shares import TeamState, by_team

FIRST_PAGE, PAGE, REPEATED_PAGE = 100, 1000, 2500
"""The first is small, since it is sent again and again to an engine that is down."""


class Updates:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self.start_again()

    def start_again(self) -> None:
        """Tell the engine everything, in pages. New changes go ahead of those."""
        self._cursor: str | None = None
        self._to_repeat = list(reversed(self._queue.jobs))
        self._offered: dict[str, tuple[object, float]] = {}
        """By cluster: what its last offer was made from, and the Unix time until which that holds."""
        self._described: dict[str, tuple[object, float]] = {}
        """The same by team, for its terms."""
        self._inflows: Sequence[Inflow] | None = None
        self._slot, self._limits = 0.0, dict[str, float]()

    @property
    def is_repeating(self) -> bool:
        return bool(self._to_repeat)

    def next(
        self, changes: Changes, budgets: dict[str, Budget], inflows: tuple[Inflow, ...] | None, now: datetime
    ) -> UpdatePlan | None:
        """None if the engine has no jobs and nothing to hear."""
        queue, slot = self._queue, now.timestamp() // self._queue.rules.slot.total_seconds()
        limits = {team: budget.limit_g for team, budget in budgets.items()}
        if (slot, limits) != (self._slot, self._limits):
            queue.untold |= dict.fromkeys(queue.over_budget)
            self._slot, self._limits, queue.over_budget = slot, limits, set()
        ids, offers = self._next_ids(), tuple(self._changed_offers(changes, now))
        if self._cursor and not (ids or offers or queue.jobs):
            return None
        jobs = {job_id: job for job_id in ids if (job := queue.jobs.get(job_id)) and job.is_plannable}
        inflows, self._inflows = None if inflows is self._inflows else inflows, inflows
        return UpdatePlan(
            cursor=self._cursor,
            now=now,
            clusters=tuple(changes.clusters),
            offers=offers,
            jobs=tuple(map(_as_it_is, jobs.values())),
            gone=tuple(job_id for job_id in ids if job_id not in jobs),
            inflows=inflows,
            budgets=budgets,
            teams=dict(self._changed_teams(changes, now)),
            has_more=changes.has_more or bool(queue.untold or self._to_repeat),
            is_partial=changes.is_loading or self.is_repeating,
        )

    def hear(self, reply: PlanUpdated) -> bool:
        """Returns whether another update is due at once."""
        if not reply.cursor:
            self.start_again()
            return True
        self._cursor = reply.cursor
        return reply.has_more or bool(self._queue.untold or self._to_repeat)

    def adopt(self, proposal: Proposal, now: datetime) -> None:
        """Make it the job's plan, unless the job has changed since."""
        if (job := self._queue.jobs.get(proposal.job_id)) and job.id not in self._queue.untold and job.is_timed:
            plan = plan_from(proposal, job.job_class.eligibility, now, is_hurried=job.terms.hurried)
            self._queue.adopt(job, plan, now)

    def _next_ids(self) -> list[str]:
        untold, most = self._queue.untold, PAGE if self._cursor else FIRST_PAGE
        first = self._queue.untold_first
        ahead = islice(first, most) if len(untold) > most else ()
        ids = list(dict.fromkeys(chain(ahead, islice(untold, most))))[:most]
        for job_id in ids:
            del untold[job_id]
            first.pop(job_id, None)
        repeated = (REPEATED_PAGE if self._cursor else FIRST_PAGE) - len(ids)
        return ids + [self._to_repeat.pop() for _ in range(min(repeated, len(self._to_repeat)))]

    def _changed_offers(self, changes: Changes, now: datetime) -> Iterator[Offer]:
        tolerating = [(each.tolerates_on, each.demand.times(len(each.members))) for each in self._queue.tolerating]
        live, unix_now = by_cluster(changes.live), now.timestamp()
        next_slot = (self._slot + 1) * self._queue.rules.slot.total_seconds()
        offered, self._offered = self._offered, {}
        for name, cluster in with_tolerated(changes.clusters, changes.live, tolerating).items():
            made_from = cluster.spec, cluster.capacity, [(job.id, job.version) for job in live[name]]
            if (last := offered.get(name)) and last[0] == made_from and unix_now < last[1]:
                self._offered[name] = last
                continue
            offer = offer_of(cluster, live[name], now)
            slides = (next_slot for job in live[name] if job.phase != "Running")  # its end moves with the clock
            self._offered[name] = made_from, min((*slides, *(hold[1] for hold in offer.holds)), default=math.inf)
            yield offer

    def _changed_teams(self, changes: Changes, now: datetime) -> Iterator[tuple[str, TeamTerms]]:
        """Of those whose jobs wait. As a job runs, its use only passes from to come to recent, so a slot may go by."""
        live, described, self._described = by_team(changes.live), self._described, {}
        gpu_types = [each.gpu_types for each in changes.clusters.values()]
        for team in self._queue.teams:
            state = changes.teams.get(team) or TeamState()
            resuming = (
                [job for job in self._queue.resuming.values() if job.job_class.team == team] if state.quota else []
            )
            versions = [(job.id, job.version) for job in live[team]] + [(job.id, job.version) for job in resuming]
            made_from = self._slot, state.weight, state.quota, gpu_types, versions
            if (last := described.get(team)) and last[0] == made_from and now.timestamp() < last[1]:
                self._described[team] = last
                continue
            terms = team_terms(state, live[team], changes.clusters, now, self._queue.leads.delays.get(team, 0))
            if resuming:  # the engine has them as jobs of no team, so that no budget holds them
                kept = (_quota_kept(job, state, now) for job in resuming)
                terms = terms.model_copy(update={"holds": (*terms.holds, *kept)})
            self._described[team] = made_from, min((hold[1] for hold in terms.holds), default=math.inf)
            yield team, terms


def _quota_kept(job: QueuedJob, state: TeamState, now: datetime) -> Hold:
    start, demand = max(now, job.earliest_start), job.terms.demand
    gpu_type = job.place.gpu_type if job.place else None
    return hold(demand.with_gpu_type(gpu_type), start, start + job.runtime, state.quota)


def _as_it_is(job: QueuedJob) -> WaitingJob:
    found, terms = job.job_class.eligibility, allowing_for(job.job_class.startup, job.terms, job.waiting_since)
    if not job.has_plan and terms.clusters is found.usable:
        return terms
    # The engine keeps a plan that a job comes with, and a step's may lie outside its new window.
    place, planned_g = None if job.is_step else job.place, job.planned_g or 0
    if not (terms.baselines or terms.home) and terms.clusters != found.usable:
        terms = replace(terms, baselines=terms.clusters)
    return replace(terms, clusters=found.usable, gpu_choices=found.gpu_choices, planned=place, planned_g=planned_g)
