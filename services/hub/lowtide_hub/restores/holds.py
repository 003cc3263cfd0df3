"""How jobs and ensembles are held after a restore, matched with the runs that clusters have, and let go."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from lowtide.api.attempts import Attempt
from lowtide.api.ensembles import Phase
from lowtide.messages.jobs import GateOpened, JobHeld, JobHoldLifted
from lowtide.messages.planning import Place
from lowtide.messages.runs import Run, RunObserved
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.ensembles import changes
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.jobs.gpu_types import presumed_site
from lowtide_hub.jobs.lifecycle import Change, observe
from lowtide_hub.jobs.model import HELD, Job, Plan, State
from lowtide_hub.restores.model import Stray


def hold(job: Job, now: datetime) -> Change:
    """A task is held by its ensemble, and a cancelled job runs no more, so those are only marked."""
    change = Change(job).amend(restored=True)
    change = change.amend_attempt(restored=True) if job.live_attempt else change.amend(plan=None, blocked="")
    return change if job.spec.is_task or job.result or job.held else change.move(JobHeld, now, HELD, held=True)


def confirm(job: Job, now: datetime) -> Change:
    return Change(job).move(JobHoldLifted, now, "Confirmed by the admin after a restore.", held=False)


def hold_ensemble(ensemble: Ensemble, now: datetime) -> changes.Changed:
    if ensemble.held_in or ensemble.phase not in (Phase.RUNNING, Phase.PAUSED):
        return ensemble.amend(restored=True), []
    paused, history = changes.pause(ensemble, now, HELD.rstrip("."))
    return paused.amend(held_in=ensemble.phase, restored=True, message=HELD), history


def confirm_ensemble(ensemble: Ensemble, now: datetime) -> changes.Changed:
    free = ensemble.amend(held_in=None, message="It was paused.")
    return changes.resume(free, now) if ensemble.held_in is Phase.RUNNING else (free, [])


def is_named_by(job: Job, run: Run) -> bool:
    """Two teams may use one id. A run that an earlier release made names no team."""
    return job.name == run.job_id and run.team in (None, job.spec.team)


def owner_of(run: Run, cluster: Cluster, jobs: Iterable[Job]) -> Job | None:
    """The one restored job that this can be a later attempt of."""
    found = [
        job
        for job in jobs
        if is_named_by(job, run)
        and job.spec.namespace == run.namespace
        and job.restored
        and not job.result
        and job.spec.may_use(cluster)
        and (job.state is State.WAITING or job.attempts[-1].restored)
        and all(_may_precede(attempt, run) for attempt in job.attempts)
    ]
    return found[0] if len(found) == 1 else None


def _may_precede(attempt: Attempt, run: Run) -> bool:
    """One that was ordered and never heard of may have come from a gate that opened after the restore."""
    is_unheard = attempt.restored and not attempt.started_at and (attempt.progress == "ordered" or attempt.was_gone)
    return attempt.run != run and attempt.run.attempt < run.attempt + is_unheard


def follow(job: Job, stray: Stray, clusters: Mapping[str, Cluster], now: datetime) -> Change:
    """Open a job's gate to match the run that it turns out to have. Any attempt before that one is over."""
    change = Change(job)
    if earlier := job.live_attempt:
        change = observe(job, RunObserved(run=earlier.run, progress="ended", outcome="lost"), now)
    reason = f"Its run was found on {stray.cluster} after a restore, and is followed."
    site = presumed_site(job, clusters[stray.cluster])
    plan = Plan(place=Place(cluster=stray.cluster, start=now, gpu_type=site.gpu_type), made_at=now, reason=reason)
    attempt = Attempt(run=stray.run, site=site, opened_at=job.submitted_at, restored=True)
    change = change.amend(baseline=job.baseline or baseline_for(job, clusters, now), move=None, resumes_at=None)
    if job.step and job.waits_for:  # its run shows that they had completed. When is not known, so it claims no wait
        change = change.amend(step=replace(job.step, waits_for=(), baseline_from=now))
    attempts = (*change.job.attempts, attempt)
    return change.move(GateOpened, now, reason, plan=plan, attempts=attempts, message="", blocked="")


def follow_stray_tasks(
    launched: Sequence[Change], ensemble: Ensemble, strays: Iterable[Stray], clusters: Mapping[str, Cluster]
) -> list[Change]:
    """A task that was first launched after the backup takes over the run that it still has, and makes no second."""
    its_teams = (each for each in strays if each.run.team in (None, ensemble.team))
    latest = {each.run.job_id: each for each in sorted(its_teams, key=lambda each: each.run.attempt)}

    def taken_over(change: Change) -> Change:
        if not (stray := latest.get(change.job.name)) or stray.cluster not in clusters:
            return change
        site = presumed_site(change.job, clusters[stray.cluster])
        return change.amend_attempt(run=stray.run, site=site, opened_at=ensemble.submitted_at, restored=True)

    return [taken_over(change) for change in launched]
