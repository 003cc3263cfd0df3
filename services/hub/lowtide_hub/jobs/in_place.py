"""An adopted Job belongs to its owner, and may start without our word. The hub then catches up with it."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from lowtide.annotations import LET_GO, STARTED_OVER_LIMIT
from lowtide.errors import Conflict
from lowtide.kueue import MOST_ADMISSIONS, Admission
from lowtide.messages.planning import Place
from lowtide.messages.runs import RunObserved
from lowtide.pod_runs import PodRuns
from lowtide.stretches import MOST_STRETCHES, Stretches
from lowtide.values import Input, Instant, Text
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.jobs.gpu_types import presumed_site
from lowtide_hub.jobs.kinds import AsAdopted, AsWorkload
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job, Plan, State

STARTED_CORDONED = "It started although its cluster is cordoned, since its deadline and its owner outrank that."


class Sighted(Input):
    deadline: Instant | None = Field(None, description="The one in its annotation, while it is held")
    next_run_at: Instant | None = Field(None, description="When its CronJob is next due; read with `deadline`")
    resumed_at: Instant | None = Field(None, description="When its Job was let go")
    started_at: Instant | None = Field(None, description="When its first Pod started")
    ran: Stretches = Field((), max_length=MOST_STRETCHES, description="When its Pods are known to have run")
    pods: PodRuns = Field((), description="Those that have started, for its meters")
    ended_at: Instant | None = None
    outcome: Literal["succeeded", "failed", "stopped", "lost", "evicted"] | None = Field(
        None, description="Given once it has ended"
    )
    message: Annotated[Text, Field(max_length=1000)] = ""
    admissions: tuple[Admission, ...] = Field(
        (), max_length=MOST_ADMISSIONS, description="A Workload's latest ones, in place of `started_at` and `ran`"
    )
    is_inactive: bool = Field(False, description="Someone other than Lowtide has deactivated the Workload")


def catch_up(
    job: Job, seen: Sighted, clusters: Mapping[str, Cluster], run_id: str, now: datetime, over_limits: str = ""
) -> Change:
    """Bring the job up to date with its Job. `over_limits` says why its team has no room for it, if it has none."""
    if not isinstance(adopted := job.spec.runs_as, AsAdopted):
        raise Conflict(f"Job {job.label} was not adopted, so only its dispatcher reports on it.")
    change, home = Change(job), clusters.get(job.spec.home_cluster or "")
    if job.result and job.state is State.ENDED:
        return change
    let_go_at = min(filter(None, (seen.resumed_at, seen.started_at)), default=None)
    if job.awaits_room and not let_go_at:
        if not seen.outcome:
            return change
        return lifecycle.cancel(lifecycle.recall(job, LET_GO, now).job, now, LET_GO)
    if job.state is State.WAITING:
        if not let_go_at or not home:
            return lifecycle.cancel(job, now, LET_GO) if seen.outcome else follow_terms(job, adopted, seen, now)
        at, why = max(let_go_at, job.submitted_at), "It started before its gate opened."
        change = opened_unasked(job, home, clusters, run_id, at, now, why, over_limits)
    change, attempt = change.amend(awaits=()), change.job.attempts[-1]
    if seen.started_at and not attempt.started_at:  # its hold may have lapsed while the hub was away
        change = change.amend_attempt(opened_at=min(attempt.opened_at, max(seen.started_at, job.submitted_at)))
    progress = "ended" if seen.outcome else "running" if seen.started_at else "created"
    then = lifecycle.observe(
        change.job, RunObserved.model_validate({"run": attempt.run, "progress": progress, **dict(seen)}), now
    )
    return Change(then.job, change.events + then.events)


def opened_unasked(
    job: Job,
    cluster: Cluster,
    clusters: Mapping[str, Cluster],
    run_id: str,
    at: datetime,
    now: datetime,
    why: str,
    over_limits: str,
) -> Change:
    """Open the gate of a job that was let go on that cluster without the hub's word."""
    why = STARTED_CORDONED if cluster.spec.cordoned else why
    reason, site = f"{STARTED_OVER_LIMIT}: {over_limits}." if over_limits else why, presumed_site(job, cluster)
    plan = Plan(place=Place(cluster=cluster.name, start=at, gpu_type=site.gpu_type), made_at=now, reason=reason)
    return lifecycle.open_gate(job, plan, site, baseline_for(job, clusters, now), run_id, at)


def follow_terms(job: Job, adopted: AsAdopted | AsWorkload, seen: Sighted, now: datetime) -> Change:
    """Follow an edit of its annotation or its CronJob. Of that and `lowtide deadline`, the later one stands."""
    was = adopted.in_place
    terms = was.model_copy(update={"deadline": seen.deadline, "next_run_at": seen.next_run_at})
    if not seen.deadline or terms == was:
        return Change(job)
    wanted = job.spec.deadline
    if not was.deadline:  # stored by an earlier release, which did not keep whose word came last
        wanted = min(seen.deadline, wanted or seen.deadline)
    elif seen.deadline != was.deadline or wanted == was.capped(was.deadline):
        wanted = seen.deadline
    heard = Change(job).amend(spec=replace(job.spec, runs_as=replace(adopted, in_place=terms)))
    return lifecycle.change_deadline(heard.job, wanted and terms.capped(wanted), now)
