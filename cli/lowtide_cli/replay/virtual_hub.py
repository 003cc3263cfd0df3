"""The scheduling cycle's store, in memory. Its jobs move by the hub's rules, and run for their true times."""

import heapq
import math
from collections import ChainMap
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime, timedelta

from lowtide.api.teams import ADMIN, TeamSpec
from lowtide.budgets import Budget
from lowtide.carbon import Series
from lowtide.clock import Clock
from lowtide.messages.planning import Inflow, Place
from lowtide.messages.runs import RunObserved
from lowtide_cli.replay.estimates import Estimates
from lowtide_cli.replay.grids import Grids
from lowtide_cli.replay.results import Parts, TraceJob
from lowtide_cli.replay.steps import VirtualPipelines
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.kinds import AsCommand
from lowtide_hub.jobs.lifecycle import Change, observe
from lowtide_hub.jobs.model import Job, State, Step
from lowtide_hub.jobs.work import PodSet, Work
from lowtide_hub.runtimes.learning import Histories, relearned
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.gates import OpenGate, opened
from lowtide_hub.scheduling.inflows import KEPT_FOR, Arrivals
from lowtide_hub.scheduling.ports import FORECAST_SPAN, Changes, Gates
from lowtide_hub.scheduling.queue import Queue
from lowtide_hub.scheduling.queued_jobs import Line, QueuedJob
from lowtide_hub.scheduling.timing import GateMode
from lowtide_hub.teams.shares import RecentUse, TeamState


def as_admitted(job: TraceJob) -> Job:
    has_deadline = math.isfinite(job.deadline_minutes)
    spec = Work(
        job_id=job.job_id,
        team=job.team or ADMIN,
        project=job.project,
        pod_sets=(PodSet(job.demand),),
        runs_as=AsCommand(kind="command", image=None),
        runtime_minutes=job.runtime_minutes,
        deadline=job.submitted_at + timedelta(minutes=job.deadline_minutes) if has_deadline else None,
        deadline_minutes=job.deadline_minutes if has_deadline else None,
        after=job.after,
        priority=job.priority,
        pausable=job.pausable,
        gpu_type=job.gpu_type,
        affinity_clusters=job.affinity_clusters,
        home_cluster=job.home_cluster,
        data_gb=job.data_gb,
    )
    step = Step(after=job.after, waits_for=job.after) if job.after else None
    return Job(spec=spec, submitted_at=job.submitted_at, step=step)


class VirtualHub:
    def __init__(
        self,
        clusters: Mapping[str, Cluster],
        teams: Sequence[TeamSpec],
        grids: Grids,
        clock: Clock,
        *,
        is_released: bool,
        estimates: Estimates | None = None,
    ) -> None:
        self.waiting: dict[str, Job] = {}
        self.started: dict[str, Place] = {}
        self.parts: dict[str, Parts] = {}
        """Of the jobs that have been paused."""
        self._clusters, self._grids, self._clock, self._is_released = clusters, grids, clock, is_released
        self._new: list[Job] = []
        self._arrivals = Arrivals(clusters)
        self._inflows: tuple[tuple[Inflow, ...], datetime] | None = None
        self._live: list[tuple[datetime, str, Job]] = []
        self._terms = {team.name: TeamState(team.weight, team.quota.at_once) for team in teams}
        self._use = RecentUse()
        self._pipelines = VirtualPipelines()
        self._estimates = estimates or Estimates()
        self._true_runtimes: dict[str, timedelta] = {}
        self._completed: list[str] = []

    def submit(self, job: Job) -> None:
        self._end_runs()
        self._true_runtimes[job.id], job = job.whole_runtime, self._estimates.as_seen(job)
        self._arrivals.add([job])
        self._new.append(job)
        self.waiting[job.id] = job

    def next_end(self) -> datetime | None:
        return self._live[0][0] if self._live else None

    def fleet(self) -> FleetState:
        return FleetState(self._clock(), self._clusters, self._running(), teams=self._teams())

    def save(self, changes: Sequence[Change]) -> None:
        """Store changes to jobs that wait or run. A job that is asked to stop does so at once."""
        now = self._clock()
        for job in (each.amend(version=each.job.version + 1).job for each in changes):
            if job.state is State.RUNNING:
                self._live = [(end, key, job if key == job.id else each) for end, key, each in self._live]
                continue
            if job.state is State.MOVING:
                attempt = job.attempts[-1]
                self._live = sorted(each for each in self._live if each[1] != job.id)
                self._use.note(self._running(), now)
                self.parts[job.id] = (*self.parts.get(job.id, ())[:-1], (attempt.opened_at, now))
                stopped = RunObserved(run=attempt.run, progress="ended", ended_at=now, outcome="stopped")
                job = observe(job, stopped, now).job
            self._new.append(job)
            self.waiting[job.id] = job

    def _end_runs(self) -> None:
        while self._live and self._live[0][0] <= self._clock():
            ended_at, _, job = heapq.heappop(self._live)
            self._completed.append(job.id)
            self._estimates.learn(job, ended_at)
            if self.next_end() != ended_at:
                self._use.note(self._running(), ended_at)

    async def changes(self, queue: Queue) -> Changes:
        self._end_runs()
        new = self._pipelines.follow(self._new, self._completed, self.waiting, self._clock())
        self._new, self._completed = [], []
        return Changes(self._clusters, self._running(), new, is_released=self._is_released, teams=self._teams())

    async def budgets(self, teams: Collection[str], *, ask_engine: bool) -> dict[str, Budget]:
        return {}

    async def inflows(self, clusters: Mapping[str, Cluster]) -> tuple[Inflow, ...]:
        if not self._inflows or self._clock() >= self._inflows[1] + KEPT_FOR:
            self._inflows = self._arrivals.inflows(self._clock()), self._clock()
        return self._inflows[0]

    async def forecasts(self, zones: Collection[str], *, ask_engine: bool) -> Mapping[str, Series]:
        return {} if self._is_released else self._grids.forecasts(self._clock(), FORECAST_SPAN)

    async def histories_changed(self, since: datetime) -> Histories:
        return self._estimates.changed_since(since)

    async def relearn(self, job_ids: Sequence[str]) -> dict[str, float]:
        changes = [each for key in job_ids if (each := relearned(self.waiting[key], self._estimates.histories))]
        added = {x.job.id: x.job.allowed_minutes - self.waiting[x.job.id].allowed_minutes for x in changes}
        self.save([each for each in changes if not each.job.waits_for])
        if steps := [each for each in changes if each.job.waits_for]:
            unfinished = ChainMap(self.waiting, {key: job for _, key, job in self._live})
            self.save(self._pipelines.take_runtimes(steps, unfinished, self._clock()))
        return added

    @asynccontextmanager
    async def gates(self, due: Sequence[Line], mode: GateMode) -> AsyncIterator[Gates]:
        now = self._clock()
        curves = self._grids.seen_at(now) if mode.is_released else {}
        intensity = {zone: curve.mean(now, now) for zone, curve in curves.items()}
        marginal_zones = {zone for zone, curve in curves.items() if curve.kind.is_marginal}
        fleet = FleetState(now, self._clusters, self._running(), intensity, marginal_zones, teams=self._teams())
        yield fleet, self._open

    async def commit(self, jobs: Sequence[QueuedJob]) -> None:
        for job in jobs:
            if job.unsaved:
                self.waiting[job.id] = self.waiting[job.id].model_copy(update={"plan": job.unsaved})

    async def _open(self, gates: Sequence[OpenGate]) -> None:
        now = self._clock()
        for gate in gates:
            job = opened(self.waiting.pop(gate.job.id), gate, self._clusters, "0" * 16, now).job
            job = observe(job, RunObserved(run=job.attempts[-1].run, progress="running", started_at=now), now).job
            end = now + self._true_runtimes[job.id]
            if earlier := self.parts.get(job.id):
                end -= sum((until - since for since, until in earlier), timedelta())
                self.parts[job.id] = (*earlier, (now, end))
            else:
                self.started[job.id] = Place(cluster=gate.site.cluster, start=now, gpu_type=gate.site.gpu_type)
            heapq.heappush(self._live, (end, job.id, job))
        if gates:
            self._use.note(self._running(), now)

    def _teams(self) -> dict[str, TeamState]:
        used = self._use.hours(self._clock())
        return self._terms | {team: replace(self._terms.get(team, TeamState()), recent=used[team]) for team in used}

    def _running(self) -> list[Job]:
        return [job for _, _, job in sorted(self._live)]
