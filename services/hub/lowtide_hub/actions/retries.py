"""Runs a failed or cancelled job again, with the steps that its end ended. All pass admission again, or none is run."""

from collections.abc import Sequence
from datetime import datetime

from lowtide.api.teams import ADMIN, Usage
from lowtide.errors import Conflict, Refusal
from lowtide.store.database import Connection, take_lock
from lowtide_hub.actions.intake import Intake, queue_full
from lowtide_hub.admission.again import submission_for
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.audit.subjects import of_job
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.store import catalog, graphs, job_writes, jobs, teams, totals
from lowtide_hub.teams.model import unknown_team


class Retries:
    def __init__(self, hub: Context, pipeline: Pipeline, intake: Intake) -> None:
        self._hub, self._pipeline, self._intake = hub, pipeline, intake

    async def retry(self, job: Job, actor: str) -> Job:
        hub, owner = self._hub, job.spec.team
        async with hub.database.read() as connection:
            known = await catalog.load(connection)
        intensity = {} if owner == ADMIN else await self._intake.intensity(known)
        async with hub.transaction() as connection:
            await take_lock(connection, teams.lock_for(owner))
            graph, now = await graphs.lock_graph(connection, [job.id]), hub.clock()
            ended = {key for key, each in graph.jobs.items() if each.state is State.ENDED}
            before = graph.jobs[job.id]
            graph.retry(job.id, now)
            again = [each.job for key, each in graph.changes.items() if key in ended and not each.job.result]
            await _check_runs(connection, again)
            await self._admit(connection, again, known, intensity, now)
            saved = await job_writes.save(connection, list(graph.changes.values()))
            await hub.record(connection, actor, of_job("retried", before, saved[0].job))
        hub.committed(saved)
        return saved[0].job

    async def _admit(
        self, connection: Connection, again: Sequence[Job], known: Catalog, intensity: dict[str, float], now: datetime
    ) -> None:
        """Each counts against those after it, as in a batch."""
        settings, owner, team, usage = self._hub.settings, again[0].spec.team, None, Usage()
        if (await totals.of_team(connection, None))["state.waiting"] + len(again) > settings.max_waiting_jobs:
            raise queue_full(settings.max_waiting_jobs)
        if owner != ADMIN:
            if not (team := await catalog.TEAMS.find(connection, owner)):
                raise unknown_team(owner, ())
            usage = await teams.usage(connection, owner, now)
        for job in again:
            submission = submission_for(job, known, now, team, usage, intensity, settings.cluster_rules)
            try:
                self._pipeline.validate(submission)
            except Refusal as refusal:
                whose = "" if job is again[0] else f"for the later step {job.name!r}, "
                raise Refusal(*(x.model_copy(update={"message": whose + x.message}) for x in refusal.faults)) from None
            usage = usage.plus(job.spec.demand, submission.estimate_g)


async def _check_runs(connection: Connection, again: Sequence[Job]) -> None:
    """A team has at most one unfinished run of a manifest."""
    names = {job.run_of for job in again if job.run_of}
    others = {job.run_of: job for job in await jobs.open_runs(connection, names, again[0].spec.team)}
    for job in again:
        if job.run_of and (other := others.setdefault(job.run_of, job)) is not job:
            raise Conflict(f"Job {job.name!r} cannot run again until {other.name!r}, a run of its manifest, has ended.")
