"""Takes submitted bodies through admission, and stores those that pass."""

import asyncio
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import TypeGuard, TypeVar

from lowtide.api.teams import ADMIN, TeamSpec, Usage
from lowtide.errors import Conflict, Fault, QueueFull, Refusal, Unavailable
from lowtide.graphs import WITH_ITS_PIPELINE, connected, cycle_fault, cycle_in, in_order
from lowtide.store.database import Connection, take_lock
from lowtide_hub.actions.carbon import CarbonClient
from lowtide_hub.actions.fits import FitChecker
from lowtide_hub.actions.pod_sizes import is_left_to_its_cluster, with_real_sizes
from lowtide_hub.actions.steps import Linking, Owned, links_among
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import JobRequest, ReadRequest, read_request
from lowtide_hub.admission.submission import Submission, another_user
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import submitted
from lowtide_hub.jobs.model import Job
from lowtide_hub.keys import key_for
from lowtide_hub.manifests.objects import prefix_from
from lowtide_hub.meters.measured import Measured
from lowtide_hub.pipelines.graph import Graph
from lowtide_hub.pipelines.joining import linked, why_not_after
from lowtide_hub.runtimes.learning import Histories, Key, keys_of
from lowtide_hub.store import catalog, job_writes, jobs, measured_watts, runtimes, teams, totals
from lowtide_hub.teams.model import unknown_team

FEW_JOBS = 32
CARBON_KEPT_FOR = timedelta(seconds=1)
"""Submissions within this time share one question to the engine."""


@dataclass(frozen=True)
class Accepted:
    job: Job
    is_new: bool


class Taken(Conflict):
    """The team has this job already, with another body."""

    def __init__(self, earlier: Job, request: JobRequest) -> None:
        message, suggestion = "was already submitted with another body", "Choose a new job_id"
        if request.run_of:
            message += ", and has not ended"
            suggestion = f"Wait for its end, cancel it with `lowtide cancel {earlier.name}`, or give this one a job_id"
        super().__init__(f"Job {earlier.name!r} {message}. {suggestion}.")
        self.fault = Fault.of("unique", "job_id", message, suggestion)


class _RefusedFrom(Refusal):
    """A refusal that knows the scaling group that the job was bound for."""

    def __init__(self, refusal: Refusal, submission: Submission) -> None:
        super().__init__(*refusal.faults)
        # Only a group that exists, as a user's typo must not make a new series of metrics.
        group = submission.choice.group or submission.catalog.groups.get(submission.request.scaling_group or "")
        self.group = group.name if group else ""


T = TypeVar("T")
_NO_JOBS: Mapping[str, Job] = {}
Verdict = Accepted | Refusal | Taken | QueueFull


@dataclass(frozen=True)
class _Requests:
    """One caller's requests, with what was read for them before any lock was taken."""

    requests: Sequence[ReadRequest]
    caller: TeamSpec | None
    teams: set[str]
    catalog: Catalog
    intensity: Mapping[str, float]
    are_one_batch: bool
    """Otherwise they came one by one, and none is refused for another's fault."""
    verified_user: str | None

    @cached_property
    def owned(self) -> list[Owned]:
        return [(_owner(each, self.caller), each.request) for each in self.requests]

    @property
    def history_keys(self) -> set[Key]:
        return {key for each in self.requests for key in keys_of(_owner(each, self.caller), each.series)}


@dataclass
class _Batch:
    """What is known as a batch is judged. Each job that gets in counts against those after it."""

    catalog: Catalog
    now: datetime
    intensity: Mapping[str, float]
    teams: Mapping[str, TeamSpec]
    usage: dict[str, Usage]
    histories: Histories
    measured: Mapping[Key, Sequence[Measured]]
    waiting: int
    """Jobs of all teams."""
    verified_user: str | None
    known_places: dict[object, Submission] = field(default_factory=dict)
    shared_ids: set[str] = field(default_factory=set)
    """Those that the admin asks for, and that a team has."""
    jobs: dict[tuple[str, str], Job] = field(default_factory=dict)
    """By team and id."""
    open_runs: dict[tuple[str, str], Job] = field(default_factory=dict)
    """Unfinished manifests, by team and the name that they were submitted under."""
    linking: Linking = field(default_factory=lambda: Linking(Graph()))

    def forget(self, job: Job) -> None:
        del self.jobs[job.spec.team, job.name]
        if self.open_runs.get(run := (job.spec.team, job.run_of or job.name)) is job:
            del self.open_runs[run]

    def note(self, job: Job) -> None:
        self.jobs[job.spec.team, job.name] = job
        if job.spec.manifest and not job.result:
            self.open_runs[job.spec.team, job.run_of or job.name] = job

    def earlier(self, request: JobRequest, owner: str) -> Job | None:
        """The job that this request would repeat. A manifest with no id repeats only a run that has not ended."""
        if request.run_of:
            return self.open_runs.get((owner, request.run_of))
        return self.jobs.get((owner, request.job_id or ""))

    def new_id(self, request: JobRequest, owner: str) -> str:
        if request.job_id:
            return request.job_id
        if request.run_of and (owner, request.run_of) not in self.jobs:
            return request.run_of
        found = request.read_manifest
        prefix = found and (prefix_from(found.name) if found.name else found.name_prefix)
        return f"{prefix[:55]}{secrets.token_hex(4)}" if prefix else f"job-{secrets.token_hex(6)}"

    def shares_namespace(self, team: TeamSpec) -> bool:
        others = (each.namespace for each in self.teams.values() if each.name != team.name)
        return not team.namespace or team.namespace in others


class Intake:
    def __init__(self, hub: Context, pipeline: Pipeline, carbon_client: CarbonClient) -> None:
        self._hub = hub
        self._pipeline = pipeline
        self._cluster_rules = hub.settings.cluster_rules
        self._carbon_client = carbon_client
        self._last_carbon: tuple[datetime, list[str], dict[str, float]] | None = None

    async def submit(
        self, bodies: Sequence[object], caller: TeamSpec | None, *, are_one_batch: bool = False, user: str | None = None
    ) -> list[Verdict]:
        """A verdict for each body, in order. `user` is who has signed in."""
        given = await self._read(bodies, caller, user, are_one_batch=are_one_batch)
        while True:
            with suppress(job_writes.IdTaken):  # by another request just now, so this one is a repeat or a conflict
                async with self._hub.transaction() as connection:
                    for name in sorted(given.teams):
                        await take_lock(connection, teams.lock_for(name))
                    verdicts, graph = await self._judge_all(connection, given, by_id=True, is_stored=True)
                    admitted = (each.job for each in verdicts if _is_new(each))
                    new = [graph.changes.pop(job.id) if job.id in graph.changes else submitted(job) for job in admitted]
                    await job_writes.add(connection, new)
                    saved = await job_writes.save(connection, list(graph.changes.values()))
                self._hub.committed(new + saved)
                self._count(verdicts)
                return verdicts

    async def try_out(
        self, bodies: Sequence[object], caller: TeamSpec | None, *, by_id: bool, user: str | None
    ) -> list[Verdict]:
        """What `submit` would say, with nothing stored. Without `by_id`, a taken id or a full queue does not matter."""
        given = await self._read(bodies, caller, user, are_one_batch=True)
        async with self._hub.database.read() as connection:
            verdicts, _ = await self._judge_all(connection, given, by_id=by_id, is_stored=False)
        return verdicts

    async def _read(
        self, bodies: Sequence[object], caller: TeamSpec | None, user: str | None, *, are_one_batch: bool
    ) -> _Requests:
        """Do all that needs no lock."""
        requests = await _off_the_loop(len(bodies), lambda: [read_request(body) for body in bodies])
        async with self._hub.database.read() as connection:
            known = await catalog.load(connection)
            needs_sizes = any(map(is_left_to_its_cluster, requests))
            all_teams = await catalog.TEAMS.load_all(connection) if needs_sizes else {}
        if needs_sizes:
            owners = [all_teams.get(_owner(each, caller)) for each in requests]
            requests = await with_real_sizes(requests, owners, known, FitChecker(self._hub), self._hub.clock())
        names = {_owner(each, caller) for each in requests} - {ADMIN}
        may_have_budget = caller.carbon_budget_g is not None if caller else bool(names)
        intensity = await self.intensity(known) if may_have_budget else {}
        return _Requests(requests, caller, names, known, intensity, are_one_batch, user)

    async def intensity(self, known: Catalog) -> dict[str, float]:
        """Each zone's g/kWh now. Without the engine, its last forecasts stand in."""
        zones = sorted({zone for each in known.clusters.values() if (zone := each.spec.followed_zone)})
        now, last = self._hub.clock(), self._last_carbon
        if last and abs(now - last[0]) < CARBON_KEPT_FOR and zones == last[1]:
            return last[2]
        try:
            carbon = await self._carbon_client.read_carbon(zones, now, now)
            intensity = {zone: series.mean(now, now) for zone, series in carbon.items()}
        except Unavailable:
            intensity = await self._carbon_client.last_intensity(zones)
        self._last_carbon = self._hub.clock(), zones, intensity
        return intensity

    def _count(self, verdicts: Sequence[Verdict]) -> None:
        metrics = self._hub.metrics
        metrics.count_admitted(each.job for each in verdicts if _is_new(each))
        for verdict in verdicts:
            if isinstance(verdict, Refusal):
                metrics.count_refused(verdict.faults, verdict.group if isinstance(verdict, _RefusedFrom) else "")
            elif isinstance(verdict, QueueFull):
                metrics.count_refused([verdict.fault], "")

    async def _judge_all(
        self, connection: Connection, given: _Requests, *, by_id: bool, is_stored: bool
    ) -> tuple[list[Verdict], Graph]:
        """The verdicts, and the pipelines that the new jobs have joined."""
        requests, caller, now = given.requests, given.caller, self._hub.clock()
        batch = _Batch(
            catalog=given.catalog,
            now=now,
            intensity=given.intensity,
            teams=await catalog.TEAMS.load_all(connection) if given.teams else {},
            usage={name: await teams.usage(connection, name, now) for name in given.teams},
            histories=await runtimes.load(connection, given.history_keys),
            measured=await measured_watts.of_series(connection, given.history_keys) if given.catalog.has_meters else {},
            waiting=int((await totals.of_team(connection, None))["state.waiting"]) if by_id else 0,
            verified_user=given.verified_user,
        )
        for owner in {_owner(each, caller) for each in requests if by_id}:
            own = [each.request for each in requests if _owner(each, caller) == owner]
            await _look_up(connection, own, owner, batch)
        if any(each.request.after for each in requests):
            batch.linking = await Linking.read(connection, given.owned, batch.open_runs.values(), is_stored=is_stored)
            size = len(requests) + len(batch.linking.graph.jobs)
            return await _off_the_loop(size, lambda: self._judge_linked(given, batch)), batch.linking.graph
        verdicts = await _off_the_loop(len(requests), lambda: [self._judge(each, caller, batch) for each in requests])
        return verdicts, batch.linking.graph

    def _judge_linked(self, given: _Requests, batch: _Batch) -> list[Verdict]:
        links, verdicts = links_among(given.owned), dict[int, Verdict]()
        if not given.are_one_batch:
            links = {index: [index] * (index in those) for index, those in links.items()}
        for part in connected(links):
            verdicts |= self._judge_pipeline({index: links[index] for index in part}, given, batch)
        jobs = batch.linking.graph.jobs
        return [
            Accepted(jobs.get(each.job.id, each.job), is_new=True) if _is_new(each) else each
            for _, each in sorted(verdicts.items())
        ]

    def _judge_pipeline(
        self, links: Mapping[int, Sequence[int]], given: _Requests, batch: _Batch
    ) -> dict[int, Verdict]:
        """Judge linked requests, by index. If any is refused, so are all that are new."""
        names = {index: given.owned[index][1].job_id or given.owned[index][1].run_of or "" for index in links}
        if cycle := cycle_in(links):
            return dict.fromkeys(links, Refusal(cycle_fault([names[index] for index in cycle])))
        before, verdicts = (batch.waiting, dict(batch.usage)), dict[int, Verdict]()
        named, here = batch.linking.named, dict[tuple[str, str], Job]()
        for index in in_order(links):
            owner, request = given.owned[index]
            if all(isinstance(verdicts.get(each), Accepted) for each in links[index]):
                found = {x: job for x in request.after if (job := here.get((owner, x)) or named.get((owner, x)))}
                verdict = verdicts[index] = self._judge(given.requests[index], given.caller, batch, found)
                here |= {(owner, names[index]): verdict.job} if isinstance(verdict, Accepted) else {}
        new = {index: each.job for index, each in verdicts.items() if _is_new(each)}
        refused = {index: each for index, each in verdicts.items() if not isinstance(each, Accepted)}
        refused = refused or {x: Refusal(why) for x, why in batch.linking.add(new, given.owned, batch.now).items()}
        if not refused:
            named |= {(job.spec.team, job.name): job for job in new.values()}
            return verdicts
        batch.waiting, batch.usage = before
        for job in new.values():
            batch.forget(job)
        first, cause = next(iter(refused.items()))
        whom = f"the step {names[first]!r}" if names[first] else "a step"
        message, suggestion = f"links it to {whom}, which was refused", "Mend that, and submit them together again"
        others = cause if isinstance(cause, QueueFull) else Refusal.of(WITH_ITS_PIPELINE, "after", message, suggestion)
        return dict.fromkeys(links, others) | {x: each for x, each in verdicts.items() if x not in new} | refused

    def _judge(
        self, read: ReadRequest, caller: TeamSpec | None, batch: _Batch, earlier_steps: Mapping[str, Job] = _NO_JOBS
    ) -> Verdict:
        request, owner = read.request, _owner(read, caller)
        if owner != ADMIN and owner not in batch.teams:
            return unknown_team(owner, () if caller else batch.teams)
        if refused := another_user(request.user, batch.verified_user):
            return refused
        # A repeat is looked for first: by now its deadline may have passed, or its own first copy filled the quota.
        if not read.faults and (earlier := batch.earlier(request, owner)):
            return Accepted(earlier, is_new=False) if earlier.digest == request.digest() else Taken(earlier, request)
        if caller and request.in_place:
            return Refusal.of("privileges", "in_place", "is only for the operator", "Annotate the Job on its cluster")
        if not read.is_a_job:
            return Refusal(*read.faults)
        # An adopted Job exists whatever is answered, and would run uncounted.
        if batch.waiting >= (most := self._hub.settings.max_waiting_jobs) and not request.in_place:
            return queue_full(most)
        team = batch.teams.get(owner)
        submission = Submission(
            request=request,
            job_id=batch.new_id(request, owner),
            catalog=batch.catalog,
            now=batch.now,
            team=team,
            usage=batch.usage.get(owner) or Usage(),
            intensity=batch.intensity,
            cluster_rules=self._cluster_rules,
            shares_namespace=bool(team and batch.shares_namespace(team)),
            known_places=batch.known_places,
            histories=batch.histories,
            series=read.series,
            verified_user=batch.verified_user,
            measured=batch.measured.get((owner, read.series), ()) if read.series else (),
        )
        after = () if request.in_place else request.after
        try:
            job = self._pipeline.admit(submission, (*read.faults, *why_not_after(after, earlier_steps)))
        except Refusal as refusal:
            return _RefusedFrom(refusal, submission)
        key = key_for(owner, job.name, is_shared=job.name in batch.shared_ids)
        key += "?" * (key in batch.linking.graph.jobs)  # only a quote is judged under an id that is taken
        job = job.model_copy(update={"key": key, "run_of": request.run_of, "digest": request.digest()})
        if after:
            job = linked(job, list(earlier_steps.values()))
        batch.note(job)
        batch.waiting += 1
        if team:
            batch.usage[owner] = batch.usage[owner].plus(job.spec.demand, job.first_estimate_g)
        return Accepted(job, is_new=True)


def queue_full(most: int) -> QueueFull:
    message = f"The queue is full: the hub holds at most {most:,} waiting jobs"
    suggestion = "Try again once some have started, or ask an admin to raise LOWTIDE_MAX_WAITING_JOBS"
    return QueueFull(Fault.of("waiting-limit", "", message, suggestion))


def _is_new(verdict: Verdict) -> TypeGuard[Accepted]:
    return isinstance(verdict, Accepted) and verdict.is_new


async def _look_up(connection: Connection, requests: Sequence[JobRequest], owner: str, batch: _Batch) -> None:
    """Note the owner's stored jobs that these requests may repeat."""
    ids = {name for each in requests if (name := each.job_id or each.run_of)}
    found = await jobs.named(connection, ids, None if owner == ADMIN else owner)
    found += await jobs.open_runs(connection, {each.run_of for each in requests if each.run_of}, owner)
    for job in found:
        if job.spec.team == owner:
            batch.note(job)
        else:
            batch.shared_ids.add(job.name)


def _owner(read: ReadRequest, caller: TeamSpec | None) -> str:
    """The admin may submit on a team's behalf, and is then held to that team's limits."""
    return caller.name if caller else read.request.team or ADMIN


async def _off_the_loop(count: int, work: Callable[[], T]) -> T:
    """A batch is judged in a thread, so that the hub goes on answering. For a few jobs, that would cost more."""
    return await asyncio.to_thread(work) if count > FEW_JOBS else work()
