"""Jobs and clusters as the API shows them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from lowtide.annotations import NO_PLAN_YET
from lowtide.budgets import BECAUSE_OF_BUDGET
from lowtide.messages.planning import Alternative, Part
from lowtide.messages.runs import SshKeys
from lowtide.resources import Resources
from lowtide.values import Instant, Value
from lowtide_hub.clusters.gpus import GpuTypeRecord
from lowtide_hub.clusters.model import Cluster, Status
from lowtide_hub.clusters.spec import ClusterSpec, Totals
from lowtide_hub.jobs.attempts import Attempt
from lowtide_hub.jobs.flat import flat_fields
from lowtide_hub.jobs.model import HELD, Job, Phase, State
from lowtide_hub.jobs.receipt import Receipt
from lowtide_hub.jobs.spec import JobSpec, Manifest
from lowtide_hub.keys import name_in
from lowtide_hub.pipelines.graph import waiting_for
from lowtide_hub.runtimes.wording import runtime_basis
from lowtide_hub.teams.standing import Share


class Gate(Value):
    name: str = "sustainability-gate"
    status: Literal["open", "closed"]
    reason: str


class RecordMetadata(Value):
    submitted_at: Instant
    team: str
    scheduled_at: Instant | None
    planned_start: Instant | None
    planned_gpu_type: str | None = None
    planned_parts: tuple[Part, ...] = Field((), description="When it is still to run, if it is expected to pause")
    estimated_co2_g: float | None
    expected_runtime_minutes: float = Field(description="What the plan allows for; never less than a stated runtime")
    usual_runtime_minutes: float = Field(description="What its carbon and its room are planned on")
    runtime_basis: str = Field(description="What was assumed of its runtime, and from how many runs")
    alternatives: tuple[Alternative, ...]
    needed_by: Instant | None = Field(None, description="When it must have ended for later steps to be on time")
    share: Share | None = Field(None, description="Its team's, if this one job was asked for, and waits among others'")


class RecordSpec(JobSpec):
    ssh_keys: SshKeys | None = Field(None, exclude=True)
    target_cluster: str | None
    dispatching_gates: tuple[Gate, ...]


class RecordStatus(Value):
    phase: Phase
    dispatched: bool
    cluster: str | None
    gpu_type: str | None = Field(None, description="The type of GPU that it got")
    start_time: Instant | None
    completion_time: Instant | None
    exit_code: int | None
    late: bool
    overrun: bool
    held: bool = Field(False, description="After a restore, until the admin confirms it")
    paused_until: Instant | None = Field(None, description="While it sits out dirtier hours")
    waits_for: tuple[str, ...] = Field((), description="Those in its `after` that have not completed")
    message: str
    attempts: tuple[Attempt, ...]


class JobRecord(Value):
    job_id: str
    metadata: RecordMetadata
    spec: RecordSpec
    status: RecordStatus
    receipt: Receipt | None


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
    paused_until = job.resumes_at if job.resumes_at and job.resumes_at > now and not job.hurried else None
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


class Available(Value):
    """Capacity, less ensembles' nodes and the jobs that are past their gates."""

    cpu_available: float
    mem_available_gb: float
    gpu_available: float


class RecordResources(Available, Totals):
    pass


class ClusterRecord(Available, ClusterSpec):
    resources: RecordResources
    gpu_types: dict[str, GpuTypeRecord] = Field({}, description="Those in `gpus`, and those found on Nodes and pools")
    status: Status
    message: str
    warnings: tuple[str, ...]
    surveyed_at: Instant | None
    uid: str | None = None
    """That of its namespace kube-system, once a dispatcher has read it."""


def cluster_record(cluster: Cluster, live: Iterable[Job], now: datetime, zone_warnings: Iterable[str]) -> ClusterRecord:
    free = cluster.capacity - Resources.total(
        job.held_demand for job in live if cluster.name in (job.cluster, job.moving_to)
    )
    available = {"cpu_available": free.cpu, "mem_available_gb": free.mem_gb, "gpu_available": free.gpu}
    declared = cluster.spec.model_dump()
    return ClusterRecord.model_validate(
        declared
        | available
        | {
            "resources": declared["resources"] | available,
            "gpu_types": cluster.gpu_records(free),
            "status": cluster.status(now),
            "message": cluster.trouble(now)
            if cluster.survey or cluster.dispatcher
            else "No dispatcher has seen it yet.",
            "warnings": (*(cluster.survey.warnings if cluster.survey else ()), *cluster.gpu_warnings, *zone_warnings),
            "surveyed_at": cluster.surveyed_at,
            "uid": cluster.uid,
        }
    )
