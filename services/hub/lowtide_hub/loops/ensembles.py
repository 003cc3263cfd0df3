"""Steps each ensemble whose check is due or whose tasks have ended.

A task's job is stored in the same transaction as the count that it came off, so no crash loses or repeats one.
"""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace

import structlog

from lowtide.api.ensembles import Phase
from lowtide.budgets import Budget, next_month
from lowtide.errors import Conflict, Refusal, Unavailable
from lowtide.maintenance import window_within
from lowtide.resources import Resources
from lowtide.sites import spot_carbon
from lowtide.store.database import Connection, take_lock
from lowtide_hub.actions.fleet_snapshots import FleetSnapshots
from lowtide_hub.actions.jobs import JobActions
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.submission import Submission
from lowtide_hub.context import Context
from lowtide_hub.ensembles import changes, tasks
from lowtide_hub.ensembles.algorithms import Algorithms
from lowtide_hub.ensembles.gpu_types import with_gpu_types
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.ensembles.sizing import FleetSnapshot
from lowtide_hub.ensembles.step import Step, take_step
from lowtide_hub.jobs.lifecycle import Change, submitted
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.restores.holds import follow_stray_tasks
from lowtide_hub.store import clusters, ensembles, job_writes, jobs, restores, teams

log = structlog.get_logger()


@dataclass(frozen=True)
class EnsembleLoop:
    hub: Context
    snapshots: FleetSnapshots
    job_actions: JobActions
    pipeline: Pipeline
    algorithms: Algorithms

    async def step_due(self) -> None:
        async with self.hub.database.read() as connection:
            if not (due := await ensembles.due(connection, self.hub.clock())):
                return
            doubted = await self.hub.doubt.find(connection)
        for ensemble in (each for each in due if not doubted.has_ensemble(each)):
            try:
                await self._step(ensemble)
            except Unavailable:
                raise
            except Exception:  # it must not hold up the others
                log.exception("ensemble step failed", ensemble=ensemble.name, team=ensemble.team)

    async def _step(self, last_seen: Ensemble) -> None:
        if last_seen.phase is Phase.CANCELLED:
            for job_id in last_seen.out:
                with suppress(Conflict):  # it has ended by itself
                    await self.job_actions.cancel(job_id)
        places = {member.spec.cluster for member in last_seen.members.values()}
        carbon = await self.snapshots.carbon(places, last_seen.deadline)
        async with self.hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            await take_lock(connection, teams.lock_for(last_seen.team))
            before = await ensembles.find(connection, last_seen.id)
            if not before or before.ended_at:
                return
            if before.phase is Phase.CANCELLED and last_seen.phase is not Phase.CANCELLED:
                return  # it stays due, so that the next round stops its tasks
            template = await self.snapshots.template(connection, before.team, carbon)
            out = await jobs.find_all(connection, before.out)
            results = {job.id: result for job in out if (result := tasks.result_of(job))}
            ensemble = changes.count_results(before, results, template.now)
            ensemble = with_gpu_types(ensemble, template.catalog.clusters, template.team)
            fleet = replace(
                await self.snapshots.take(connection, ensemble, template, carbon),
                started_at={
                    job.id: template.now - live.run_time(template.now) for job in out if (live := job.live_attempt)
                },
            )
            step, launched = await asyncio.to_thread(self._decide, ensemble, fleet, template)
            strays = await restores.strays(connection, ensemble) if launched else ()
            launched = follow_stray_tasks(launched, ensemble, strays, template.catalog.clusters)
            await job_writes.add(connection, launched)
            retried = await self._retry(connection, step.ensemble, out, fleet, template, launched)
            await ensembles.save(connection, step.ensemble, step.history, before)
        self.hub.committed([*launched, *retried])
        for entry in step.history:
            self.hub.metrics.ensemble_actions.labels(entry.action).inc()
            write = log.debug if entry.action == "submit" else log.info
            about = {"ensemble": before.name, "team": before.team, "member": entry.member}
            write(f"ensemble.{entry.action}", **about, detail=entry.reason)

    def _decide(self, ensemble: Ensemble, fleet: FleetSnapshot, template: Submission) -> tuple[Step, list[Change]]:
        if ensemble.refused and ensemble.phase is Phase.RUNNING:
            with suppress(Refusal):
                tasks.admit_task(ensemble, ensemble.refused, self.pipeline, template)
                ensemble = ensemble.amend(refused=None, message="")
        try:
            return self._with_jobs(ensemble, fleet, template)
        except Exception as error:
            log.exception("ensemble's algorithm failed", ensemble=ensemble.name, team=ensemble.team)
            why = f"Its algorithm failed with {error!r:.300}. Tell an admin, and resume it once that is mended"
            paused, history = changes.pause(ensemble, fleet.now, why)
            step = take_step(paused, fleet, self.algorithms)
            return replace(step, history=history + step.history), []

    def _with_jobs(self, ensemble: Ensemble, fleet: FleetSnapshot, template: Submission) -> tuple[Step, list[Change]]:
        """If admission refuses a task, as when a budget is spent, the step is taken again to stop short of it."""
        step, launched = take_step(ensemble, fleet, self.algorithms), list[Change]()
        for job_id, reason in step.launches.items():
            task = step.ensemble.out[job_id]
            try:
                job = tasks.admit_task(step.ensemble, task, self.pipeline, template)
            except Refusal as refusal:
                short = take_step(ensemble, fleet, self.algorithms, most_launches=len(launched))
                why = f"The next task of {task.group} waits: {refusal.faults[0]}"
                return replace(short, ensemble=short.ensemble.amend(refused=task, message=why)), launched
            template = replace(template, usage=template.usage.plus(Resources(), job.first_estimate_g))
            opened = _release(job, step.ensemble, template, reason)
            launched.append(Change(opened.job, (*submitted(job).events, *opened.events)))
        return step, launched

    async def _retry(
        self,
        connection: Connection,
        ensemble: Ensemble,
        out: list[Job],
        fleet: FleetSnapshot,
        template: Submission,
        launched: list[Change],
    ) -> list[Change]:
        """A task that is to be tried again has kept its nodes, and goes back to them once its team can afford it."""
        if ensemble.phase in (Phase.PAUSED, Phase.CANCELLED):
            return []

        def may_start(job: Job) -> bool:
            windows = fleet.maintenance.get(member := ensemble.out[job.id].member, ())
            return member not in fleet.closed and not window_within(windows, fleet.now, fleet.now + job.longest_runtime)

        waiting = [job for job in out if job.state is State.WAITING and may_start(job)]
        budget, retries = _budget_for_retries(template, waiting, launched), []
        for job in waiting:
            if budget:
                member = ensemble.members[ensemble.out[job.id].member].spec
                site = template.catalog.clusters[member.cluster].site_for(member.gpu_type)
                watts, carbon = site.watts(job.spec.demand), site.carbon_in(template.intensity)
                co2_g = spot_carbon(watts, template.now, template.now + job.runtime, carbon).co2_g
                if not budget.allows(co2_g):
                    why = f"Held, {budget.why_not(co2_g, site.cluster)}."
                    retries += [Change(job).amend(blocked=why)] if why != job.blocked else []
                    continue
                budget = budget.with_started(co2_g)
            retries.append(_release(job, ensemble, template, "It is tried again"))
        return await job_writes.save(connection, retries)


def _budget_for_retries(template: Submission, waiting: list[Job], launched: list[Change]) -> Budget | None:
    """As admission counts it for a new task, but without the attempts that these have yet to make."""
    if not waiting or not template.team or template.team.carbon_budget_g is None:
        return None
    added_g = sum(change.job.estimate_g for change in launched) - sum(job.first_estimate_g for job in waiting)
    return Budget(
        limit_g=template.team.carbon_budget_g,
        renews_at=next_month(template.now),
        receipts_g=template.usage.receipts_g,
        started_g=max(0.0, template.usage.estimates_g + added_g),
    )


def _release(job: Job, ensemble: Ensemble, template: Submission, reason: str) -> Change:
    return tasks.release(job, ensemble, template.catalog.clusters, reason, secrets.token_hex(8), template.now)
