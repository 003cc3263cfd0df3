"""Makes the API's records of jobs and clusters."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from lowtide.annotations import NO_PLAN_YET
from lowtide.api.clusters import ClusterRecord, StrandedJob
from lowtide.api.job_spec import Manifest
from lowtide.api.jobs import Gate, JobRecord, RecordMetadata, RecordSpec, RecordStatus
from lowtide.api.teams import Share
from lowtide.budgets import BECAUSE_OF_BUDGET
from lowtide.maintenance import window_within
from lowtide.resources import Resources
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.flat import flat_fields
from lowtide_hub.jobs.model import HELD, Job, State
from lowtide_hub.keys import name_in
from lowtide_hub.pipelines.graph import waiting_for
from lowtide_hub.runtimes.wording import runtime_basis

_REQUIRED: dict[str, Any] = {name: None for name, field in RecordSpec.model_fields.items() if field.is_required()}
_BLANK_SPEC = RecordSpec.model_construct(**_REQUIRED)
"""The defaults, in the fields' order. Copying it takes a fraction of the time of making one."""


def job_record(job: Job, now: datetime, share: Share | None = None) -> JobRecord:
    plan, place = job.plan, job.place
    attempt = job.attempts[-1] if job.cluster else None
    reason = job.blocked or (plan.reason if plan else NO_PLAN_YET if job.state is State.WAITING else "")
    if job.waits_for:
        reason = job.message if job.result else f"{waiting_for(job)} {reason}"
    is_held = job.held and not job.result
    reason = HELD if is_held and job.state is State.WAITING else reason
    parts = plan.parts if plan and not job.result else ()
    is_cut_short = job.hurried and job.state is not State.RUNNING  # a suspended Job may still wait out maintenance
    paused_until = job.resumes_at if job.resumes_at and job.resumes_at > now and not is_cut_short else None
    shown = flat_fields(job.spec)
    if job.spec.manifest:
        shown["manifest"] = _without_secrets(job.spec.manifest)
    shown["target_cluster"] = place.cluster if place else None
    shown["dispatching_gates"] = (Gate(status="open" if attempt and not job.awaits_room else "closed", reason=reason),)
    return JobRecord(
        job_id=job.name,
        metadata=RecordMetadata(
            submitted_at=job.submitted_at,
            team=job.spec.team,
            scheduled_at=plan.made_at if plan and place else None,
            planned_start=place.start if place else None,
            planned_gpu_type=place.gpu_type if place else None,
            planned_parts=parts,
            estimated_co2_g=sum(each.co2_g for each in parts) if parts else plan.estimated_co2_g if plan else None,
            expected_runtime_minutes=job.allowed_minutes,
            usual_runtime_minutes=job.usual_minutes,
            runtime_basis=runtime_basis(job),
            alternatives=plan.alternatives if plan else (),
            needed_by=job.step.needed_by if job.step else None,
            share=share,
        ),
        spec=_BLANK_SPEC.model_copy(update=shown),
        status=RecordStatus(
            phase=job.phase,
            dispatched=bool(attempt and (attempt.started_at or attempt.progress == "created")),
            cluster=job.cluster,
            gpu_type=attempt.site.gpu_type if attempt else None,
            start_time=attempt.started_at if attempt else None,
            completion_time=job.ended_at,
            exit_code=attempt.exit_code if attempt else None,
            late=job.is_late(now),
            overrun=bool(attempt and attempt.overran),
            held=is_held,
            waits_for=tuple(map(name_in, job.waits_for)),
            paused_until=paused_until,
            message=(HELD if is_held else job.blocked if job.resumes_at and job.blocked else job.message)
            or (reason if job.state is State.WAITING and (job.blocked or BECAUSE_OF_BUDGET in reason) else ""),
            attempts=job.attempts,
        ),
        receipt=job.receipt,
    )


def _without_secrets(manifest: Manifest) -> Manifest:
    shown = (
        {key: each[key] for key in ("apiVersion", "kind")} | {"metadata": {"name": each["metadata"]["name"]}}
        if each["kind"] == "Secret"
        else each
        for each in manifest.companions
    )
    return manifest.model_copy(update={"companions": tuple(shown)})


def cluster_record(
    cluster: Cluster, live: Iterable[Job], requeued: Iterable[Job], now: datetime, zone_warnings: Iterable[str]
) -> ClusterRecord:
    stranded = (job for job in requeued if cluster.spec.cordoned and job.checkpoint_on == cluster.name)
    there = [job for job in live if cluster.name in (job.cluster, job.moving_to)]
    free = cluster.capacity - Resources.total(job.held_demand for job in there if not job.spec.is_task)
    available = {"cpu_available": free.cpu, "mem_available_gb": free.mem_gb, "gpu_available": free.gpu}
    declared = cluster.spec.model_dump()
    return ClusterRecord.model_validate(
        declared
        | available
        | {
            "resources": declared["resources"] | available,
            "gpu_types": cluster.gpu_records(free),
            "runs": len(there),
            "stranded": [StrandedJob(job_id=job.name, team=job.spec.team) for job in stranded],
            "status": cluster.status(now),
            "message": cluster.trouble(now)
            if cluster.survey or cluster.dispatcher
            else "No dispatcher has seen it yet.",
            "warnings": (
                *(cluster.survey.warnings if cluster.survey else ()),
                *cluster.gpu_warnings,
                *zone_warnings,
                *_runs_in_maintenance(cluster, there, now),
            ),
            "surveyed_at": cluster.surveyed_at,
            "uid": cluster.uid,
        }
    )


def _runs_in_maintenance(cluster: Cluster, there: Iterable[Job], now: datetime) -> list[str]:
    """Lowtide stops no job for a window, so the admin must know of those that were running before it was set."""
    if not (windows := cluster.spec.maintenance):
        return []
    met = Counter(window_within(windows, now, max(now, job.run_ends_at(now))) for job in there)
    return [f"{count} of its runs may go on into its {window}" for window, count in met.items() if window]
