"""A request becomes a job, or a refusal with every fault at once. Submitting and quoting both come through here."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

from lowtide.clock import stamp
from lowtide.errors import Fault, Refusal, suggest_one_of
from lowtide.resources import Resources, shortfall
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import DEFAULT_GROUP, DEFAULT_IMAGE, Job, JobOptions, JobSpec


def admit(request: JobRequest, job_id: str, clusters: Mapping[str, Cluster], now: datetime) -> Job:
    demand = _demand(request)
    faults = [
        *_size_faults(request),
        *_time_faults(request, now),
        *_cluster_faults(request, clusters),
        *_shape_faults(request),
        *(_room_faults(request, demand, clusters) if demand else ()),
    ]
    if faults or not demand:
        raise Refusal(*faults)
    deadline = _deadline(request, now)
    options = {name: getattr(request, name) for name in JobOptions.model_fields}
    spec = JobSpec(
        **options | {"image": request.image or DEFAULT_IMAGE},
        job_id=job_id,
        cpu=demand.cpu,
        mem_gb=demand.mem_gb,
        gpu=int(demand.gpu),
        deadline=deadline,
        deadline_minutes=request.deadline_minutes or ((deadline - now) / timedelta(minutes=1) if deadline else None),
    )
    return Job(spec=spec, digest=request.digest(), submitted_at=now)


def _demand(request: JobRequest) -> Resources | None:
    if stated := request.resources:
        return Resources(cpu=stated.cpu, mem_gb=stated.memory, gpu=stated.gpu)
    if request.cpu is None or request.mem_gb is None:
        return None
    return Resources(cpu=request.cpu, mem_gb=request.mem_gb, gpu=request.gpu or 0)


def _deadline(request: JobRequest, now: datetime) -> datetime | None:
    return now + timedelta(minutes=request.deadline_minutes) if request.deadline_minutes else request.deadline


def _size_faults(request: JobRequest) -> Iterator[Fault]:
    for field in ("cpu", "mem_gb", "gpu"):
        value = getattr(request, field)
        if request.resources and value:
            message, mend = "is given beside resources", "Give the three numbers or resources, not both"
            yield Fault(rule="one-size", field=field, value=value, message=message, suggestion=mend)
        elif not request.resources and value is None and field != "gpu":
            mend = 'Give cpu and mem_gb, or resources as in {"cpu": "2", "memory": "8g"}'
            yield Fault(rule="required", field=field, message="is required", suggestion=mend)


def _time_faults(request: JobRequest, now: datetime) -> Iterator[Fault]:
    field = "deadline_minutes" if request.deadline_minutes else "deadline"
    value = request.deadline_minutes or (stamp(request.deadline) if request.deadline else None)
    if request.deadline_minutes and request.deadline:
        message, mend = "is given beside deadline", "Give one of the two"
        yield Fault(rule="one-deadline", field=field, value=value, message=message, suggestion=mend)
    elif deadline := _deadline(request, now):
        start = max(now, request.not_before or now)
        if (end := start + timedelta(minutes=request.runtime_minutes)) > deadline:
            least = f"{(end - now) / timedelta(minutes=1):g} or more" if request.deadline_minutes else stamp(end)
            after = " after not_before" if start > now else ""
            yield Fault(
                rule="deadline",
                field=field,
                value=value,
                message=f"leaves less than the runtime of {request.runtime_minutes:g} minutes{after}",
                suggestion=f"The deadline bounds the job's end: move it to {least}, or lower runtime_minutes",
            )


def _cluster_faults(request: JobRequest, clusters: Mapping[str, Cluster]) -> Iterator[Fault]:
    if not clusters:
        mend = "Add one with `lowtide clusters add`, or POST /hub/clusters"
        yield Fault(rule="known-cluster", field="clusters", message="none is registered", suggestion=mend)
        return
    named = [("affinity_clusters", name) for name in dict.fromkeys(request.affinity_clusters)]
    named += [("home_cluster", request.home_cluster)] if request.home_cluster else []
    for field, name in [(field, name) for field, name in named if name not in clusters][:10]:
        message, mend = f"no cluster is named {name!r}", suggest_one_of(name, clusters)
        yield Fault(rule="known-cluster", field=field, value=name, message=message, suggestion=mend)


def _shape_faults(request: JobRequest) -> Iterator[Fault]:
    if (group := request.scaling_group) != DEFAULT_GROUP:
        message, mend = f"no scaling group is named {group!r}", f"Use {DEFAULT_GROUP!r}"
        yield Fault(rule="known-group", field="scaling_group", value=group, message=message, suggestion=mend)
    if (size := request.cluster_size) != 1:
        message, mend = "must be 1, as a job runs in one container", "Submit each part as a job"
        yield Fault(rule="cluster-size", field="cluster_size", value=size, message=message, suggestion=mend)
    for index, mount in enumerate(request.mounts[:10]):
        field, message = f"mounts[{index}].vfolder", f"no folder is named {mount.vfolder!r}"
        yield Fault(
            rule="known-folder", field=field, value=mount.vfolder, message=message, suggestion="Remove the mount"
        )


def _room_faults(request: JobRequest, demand: Resources, clusters: Mapping[str, Cluster]) -> Iterator[Fault]:
    rooms = {name: clusters[name].declared for name in request.affinity_clusters or clusters if name in clusters}
    if not rooms or any(demand.fits(room) for room in rooms.values()):
        return
    scarcest = min((demand.lacking_in(room) for room in rooms.values()), key=len)[0]
    yield Fault(
        rule="fits-a-cluster",
        field="resources" if request.resources else scarcest,
        value=getattr(demand, scarcest),
        message=f"the job fits no cluster that it may use: it {shortfall(demand, rooms)}",
        suggestion="Ask for less, or "
        + ("widen affinity_clusters" if request.affinity_clusters else "add a larger one"),
    )
