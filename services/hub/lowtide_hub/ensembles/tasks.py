"""A task as a job. It passes admission like any other, and then goes straight to its member's cluster."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from lowtide.api.ensemble_spec import EnsembleSpec, GroupSpec, MemberSpec
from lowtide.api.job_spec import TaskOf
from lowtide.api.jobs import Phase
from lowtide.errors import Fault, Refusal
from lowtide.messages.planning import Place
from lowtide.resources import Resources, shortfall
from lowtide_hub.admission.groups import KUBERNETES_ONLY
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.admission.submission import Submission
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.ensembles.changes import Result
from lowtide_hub.ensembles.model import Ensemble, Task
from lowtide_hub.ensembles.runtimes import RUNTIME_SLACK
from lowtide_hub.jobs.baselines import baseline_for, homes_among, outside_maintenance
from lowtide_hub.jobs.kinds import as_task
from lowtide_hub.jobs.lifecycle import Change, open_gate
from lowtide_hub.jobs.model import Job, Plan, State
from lowtide_hub.keys import name_in

_OF_THE_GROUP = ("image", "command", "mounts", "service_account", "ssh", "max_runtime_minutes", "retries", "priority")
_OF_THE_ENSEMBLE = ("home_cluster", "team", "scaling_group", "user", "project")


def request_for(spec: EnsembleSpec, group: GroupSpec, member: MemberSpec, **fields: object) -> JobRequest:
    stated = {name: getattr(group, name) for name in _OF_THE_GROUP}
    stated |= {name: getattr(spec, name) for name in _OF_THE_ENSEMBLE}
    stated |= {"runtime_minutes": group.runtime_minutes} if group.runtime_minutes else {}
    place = {**dict(member.node), "cluster_size": group.nodes, "affinity_clusters": (member.cluster,)}
    place |= {"gpu_type": member.gpu_type}
    return JobRequest.model_validate(stated | place | {"env": group.env} | fields)


def admit_task(ensemble: Ensemble, task: Task, pipeline: Pipeline, template: Submission) -> Job:
    """`template` is a submission in all but its request."""
    group, member = ensemble.groups[task.group], ensemble.members[task.member].spec
    ours = {"ENSEMBLE": ensemble.name, "GROUP": task.group, "MEMBER": task.member, "TASK_INDEX": str(task.index)}
    fields: dict[str, object] = {"env": group.spec.env | {f"LOWTIDE_{name}": value for name, value in ours.items()}}
    if (runtime := group.on[task.member].runtime).samples:
        fields["runtime_minutes"] = max(0.01, runtime.mean_seconds * RUNTIME_SLACK / 60)
    request, key = request_for(ensemble.spec, group.spec, member, **fields), ensemble.job_id(task.group, task.index)
    # Its home was checked as the ensemble came in. If that no longer holds, it loses its baseline and not its run.
    rules = {name: rule for name, rule in pipeline.validators.items() if name != "home"}
    submission = replace(
        template, request=request, job_id=name_in(key), is_task=True, verified_user=group.verified_user
    )
    if is_local(member, template):  # its group was given this member as it came in, and keeps it
        submission = replace(submission, excused=KUBERNETES_ONLY)
    job = replace(pipeline, validators=rules).admit(submission)
    if fault := outgrown(job, task.member, ensemble.members[task.member].footprint):
        raise Refusal(fault)
    of = TaskOf(ensemble=ensemble.name, group=task.group, member=task.member, node_selector=member.node_selector)
    # It has waited since its group came in, and its baseline counts from then, as any job's does.
    spec = replace(job.spec, runs_as=as_task(job.spec.runs_as, of))
    return job.model_copy(update={"key": key, "spec": spec, "submitted_at": group.added_at})


def is_local(member: MemberSpec, template: Submission) -> bool:
    cluster = template.catalog.clusters.get(member.cluster)
    return cluster is not None and cluster.spec.executor == "local"


def outgrown(job: Job, member: str, footprint: Resources) -> Fault | None:
    """A scaling group's overhead can make a task larger than the nodes that were set aside for it."""
    if job.spec.per_container.fits(footprint):
        return None
    message = f"with its overhead, a task {shortfall(job.spec.per_container, {f'a node of {member}': footprint})}"
    suggestion = "Lower the overhead, or submit a new ensemble"
    return Fault.of("task-size", "scaling_group", message, suggestion, value=job.spec.scaling_group)


def release(
    job: Job, ensemble: Ensemble, clusters: Mapping[str, Cluster], reason: str, run_id: str, now: datetime
) -> Change:
    task = ensemble.out[job.id]
    spec = ensemble.members[task.member].spec
    cluster = clusters[spec.cluster]
    names = {job.home, *(ensemble.members[member].spec.cluster for member in ensemble.groups[task.group].on)}
    homes = homes_among((each for name, each in clusters.items() if name in names), job.home, now)
    job = job.model_copy(update={"homes": outside_maintenance(homes, clusters, job.submitted_at, job.runtime)})
    plan = Plan(
        place=Place(cluster=cluster.name, start=now, gpu_type=spec.gpu_type),
        made_at=now,
        estimated_co2_g=job.first_estimate_g,
        reason=f"Launched by the ensemble {ensemble.name} on its member {task.member}. {reason}.",
    )
    return open_gate(job, plan, cluster.site_for(spec.gpu_type), baseline_for(job, clusters, now), run_id, now)


def result_of(job: Job) -> Result | None:
    if job.state is not State.ENDED or not job.ended_at:
        return None
    seconds = [a.run_time(a.ended_at).total_seconds() for a in job.attempts if a.started_at and a.ended_at] or [0]
    if job.result is Phase.COMPLETED:
        return Result("succeeded", job.ended_at, seconds[-1], sum(seconds))
    return Result("failed" if job.result is Phase.FAILED else "cancelled", job.ended_at, seconds[-1], sum(seconds))
