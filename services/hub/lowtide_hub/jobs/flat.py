"""Converts between the `Work` that the hub keeps and the flat `JobSpec` that preparers and the API see."""

from dataclasses import fields
from typing import Any

from lowtide.api.job_spec import JobSpec
from lowtide.resources import Resources
from lowtide_hub.jobs.kinds import AsAdopted, AsCommand, AsManifest, AsTask, AsWorkload, Containers, RunsAs
from lowtide_hub.jobs.spec import DEFAULT_IMAGE, config_for
from lowtide_hub.jobs.work import PodSet, Work, total_of

_OF_WORK = [each.name for each in fields(Work) if each.name in JobSpec.model_fields]
_OF_CONTAINERS = [each.name for each in fields(Containers) if each.name in JobSpec.model_fields]


def work_of(spec: JobSpec) -> Work:
    if (in_place := spec.in_place) and (terms := in_place.workload):
        how = AsWorkload(
            kind="workload",
            in_place=in_place.model_copy(update={"workload": None}),
            terms=terms,
            image=spec.image,
            node_selector=spec.node_selector,
        )
        pod_sets = tuple(PodSet(_with_overhead(each.size, spec), each.count) for each in terms.pod_sets)
        return Work(**{name: getattr(spec, name) for name in _OF_WORK}, pod_sets=pod_sets, runs_as=how)
    asked = Resources.of(dict(spec.per_container) | {"cpu": spec.cpu, "mem_gb": spec.mem_gb, "gpu": spec.gpu})
    pods = PodSet(spec.per_container, spec.cluster_size) if spec.cluster_mode == "multi-node" else PodSet(spec.total)
    return Work(
        **{name: getattr(spec, name) for name in _OF_WORK},
        pod_sets=(pods,),
        runs_as=_runs_as(spec, per_pod=spec.cluster_size // pods.count),
        asked=None if asked == spec.per_container else asked,
    )


def _with_overhead(size: Resources, spec: JobSpec) -> Resources:
    """One Pod of a Workload, with the overhead that its scaling group added to the sum of them all."""
    asked = {name: amount for name in ("cpu", "mem_gb") if (amount := getattr(spec, name))}
    return Resources.of(dict(size) | {name: round(size[name] * spec.total[name] / asked[name], 9) for name in asked})


def _runs_as(spec: JobSpec, per_pod: int) -> RunsAs:
    if spec.manifest and spec.in_place:
        return AsAdopted(kind="adopted", manifest=spec.manifest, in_place=spec.in_place)
    if spec.manifest:
        return AsManifest(kind="manifest", manifest=spec.manifest)
    containers = {name: getattr(spec, name) for name in _OF_CONTAINERS}
    containers |= {"mode": spec.cluster_mode, "per_pod": per_pod, "share": spec.per_container if per_pod > 1 else None}
    return AsCommand(kind="command", **containers)


def flat_fields(work: Work) -> dict[str, Any]:
    """The fields of the `JobSpec` that it was made from. Those that its kind lacks are left to their defaults."""
    how, each, pods = work.runs_as, work.per_container, work.pods
    asked = work.asked or each
    flat = {name: getattr(work, name) for name in _OF_WORK}
    flat.update(cpu=asked.cpu, mem_gb=asked.mem_gb, gpu=int(asked.gpu), per_container=each, total=work.demand)
    if isinstance(how, Containers):
        size, key = pods * how.per_pod, how.ssh_keys.public if how.ssh_keys else None
        flat.update({name: getattr(how, name) for name in _OF_CONTAINERS}, ssh=bool(how.ssh_keys))
        flat.update(cluster_size=size, cluster_mode=how.mode, cluster_config=config_for(how.mode, size, key))
    else:
        flat.update(cluster_size=pods, cluster_mode="multi-node" if pods > 1 else "single-node")
        if isinstance(how, AsWorkload):
            flat.update(image=how.image, node_selector=how.node_selector, total=total_of(work.pod_sets))
            return flat | {"in_place": how.in_place.model_copy(update={"workload": how.terms})}
        flat.update(manifest=how.manifest, image=how.manifest.images[0] or DEFAULT_IMAGE)
    flat["task"] = how.of if isinstance(how, AsTask) else None
    flat["in_place"] = how.in_place if isinstance(how, AsAdopted) else None
    return flat
