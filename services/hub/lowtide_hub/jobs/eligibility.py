"""Which clusters a waiting job can use right now, and why not the others."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from lowtide.messages.planning import GpuChoice
from lowtide.messages.runs import Fit
from lowtide.resources import GPU_TYPE, Resources, shortfall
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.gpu_types import keeps_to_whole_nvidia, kept_type, types_on, why_no_type
from lowtide_hub.jobs.kinds import AsManifest, AsWorkload, Containers
from lowtide_hub.jobs.model import Job
from lowtide_hub.jobs.spec import DEFAULT_IMAGE

NEVER_SERVED = "no dispatcher has served it yet"
ONLY_SPECIAL = "only parts of GPUs or GPUs that are not NVIDIA's are there for it, and its gpu_type names none of them"


@dataclass(frozen=True, slots=True)
class Eligibility:
    usable: tuple[str, ...]
    ruled_out: Mapping[str, str]
    gpu_choices: tuple[GpuChoice, ...] = ()
    """Each type of GPU that it may have, with the usable clusters that offer it. Empty if none has a named type."""

    @property
    def why_none(self) -> str:
        reasons = "; ".join(f"on {name}, {why}" for name, why in self.ruled_out.items())
        return f"No cluster can take it now: {reasons or 'none that it may use is left in its scaling group'}."


def eligibility(job: Job, clusters: Mapping[str, Cluster], now: datetime) -> Eligibility:
    allowed = {name: cluster for name, cluster in clusters.items() if job.spec.may_use(cluster)}
    ruled_out = {name: why for name, cluster in allowed.items() if (why := _why_closed(job, cluster, clusters))}
    if only_whole := keeps_to_whole_nvidia(job, allowed.values()):
        others_open = (each for name, each in allowed.items() if name not in ruled_out)
        ruled_out |= {each.name: ONLY_SPECIAL for each in others_open if each.special_gpus >= {*types_on(job, each)}}
    usable = [cluster for name, cluster in allowed.items() if name not in ruled_out]
    if isinstance(job.spec.runs_as, AsManifest):
        stays = "a manifest runs only at home, and on the clusters that lowtide.dev/clusters names"
        others = (
            each for each in clusters.values() if each.name not in allowed and job.spec.scaling_group in each.groups
        )
        ruled_out |= {each.name: _why_kubernetes(job) if each.spec.executor == "local" else stays for each in others}
    elif not job.spec.may_run_locally and (why := _why_kubernetes(job)):
        as_if = replace(job.spec, may_run_locally=True)
        ruled_out |= {name: why for name, each in clusters.items() if name not in allowed and as_if.may_use(each)}
    # These count only while a cluster without them is left: a job would rather wait for one than have no plan.
    drawbacks: list[Callable[[Cluster], str]] = [
        lambda cluster: _why_not_its_executor(job, cluster),
        lambda cluster: (trouble := cluster.trouble(now)) and f"it is unreachable: {trouble}",
        lambda cluster: "" if cluster.survey or cluster.dispatcher else NEVER_SERVED,
        lambda cluster: "" if job.spec.data_gb and cluster.name == job.data_on else _why_not_again(job, cluster),
        lambda cluster: _why_not_its_type(job, cluster),
        lambda cluster: "" if job.moving_to in (None, cluster.name) else f"it is moving to {job.moving_to}",
        lambda cluster: f"its room is kept on {job.data_on}" if job.resumes_at and job.data_on != cluster.name else "",
    ]
    for drawback in drawbacks:
        found = {cluster.name: why for cluster in usable if (why := drawback(cluster))}
        if 0 < len(found) < len(usable):
            ruled_out |= found
            usable = [cluster for cluster in usable if cluster.name not in found]
    return Eligibility(tuple(cluster.name for cluster in usable), ruled_out, _gpu_choices(job, usable, only_whole))


def _gpu_choices(job: Job, usable: Sequence[Cluster], only_whole: bool) -> tuple[GpuChoice, ...]:
    if not job.spec.demand.gpu or not any(cluster.gpu_types for cluster in usable):
        return ()
    offered = defaultdict[str | None, list[str]](list)
    for cluster in usable:
        for name in types_on(job, cluster):
            if not (only_whole and name in cluster.special_gpus):
                offered[name].append(cluster.name)
    names = [name for name in kept_type(job) if name in offered] or sorted(offered, key=lambda name: name or "")
    return tuple((name, tuple(offered[name])) for name in names)


def likeness_of(job: Job) -> Hashable:
    """All that the rules in this file read of a job, and that dispatchers are asked about it."""
    spec, how = job.spec, job.spec.runs_as
    if job.attempts or job.move:
        return job.id
    key: tuple[Hashable, ...]
    key = spec.scaling_group, spec.affinity_clusters, spec.may_run_locally, spec.pod_sets, spec.gpu_type, how.kind
    if isinstance(how, Containers):
        key += how.image, bool(how.command), how.needs_kubernetes
    elif isinstance(how, AsWorkload):
        key += (how.of_its_queue,)
    if spec.picks_nodes or how.needs:
        key += spec.home_cluster, spec.namespace, how.needs, spec.placement.model_dump_json(), *job.fits.items()
    return key


def terms_of(cluster: Cluster, now: datetime) -> object:
    """All that the rules in this file read of a cluster, but for its capacity."""
    survey = cluster.survey and (cluster.survey.node_shapes, cluster.survey.tainted_capacity)
    gpus = cluster.gpu_types, cluster.special_gpus
    waits = {name: each.wait_seconds for name, each in cluster.queues.items()}
    return cluster.spec, cluster.groups, cluster.trouble(now), survey, gpus, bool(cluster.dispatcher), waits


def needs_checks(job: Job) -> bool:
    """Whether dispatchers must say if their clusters have what it needs."""
    return not job.spec.is_adopted and bool(job.spec.picks_nodes or job.spec.runs_as.needs)


def tolerates_on(job: Job) -> tuple[str, ...]:
    """The clusters on whose tainted Nodes it may run."""
    if job.spec.is_adopted:
        return job.spec.affinity_clusters
    return tuple(name for name, fit in job.fits.items() if fit.fits_tainted) if job.spec.picks_nodes else ()


def with_tolerated(
    clusters: Mapping[str, Cluster], jobs: Iterable[Job], others: Iterable[tuple[Iterable[str], Resources]] = ()
) -> dict[str, Cluster]:
    """Add to each cluster's room as much of its tainted Nodes as these jobs tolerate and ask for, and no more.

    `others` are what more jobs ask for, each with the clusters on which they tolerate.
    """
    asked = defaultdict[str, Resources](Resources)
    for job in jobs:
        for name in tolerates_on(job):
            asked[name] += job.spec.demand if job.cluster in (None, name) else Resources()
    for names, demand in others:
        for name in names:
            asked[name] += demand
    if not asked:
        return dict(clusters)
    return {
        name: each.model_copy(update={"tolerated": _tolerated(asked[name], each.survey.tainted_capacity)})
        if name in asked and each.survey
        else each
        for name, each in clusters.items()
    }


def _tolerated(asked: Resources, tainted: Resources) -> Resources:
    """The GPUs that are asked for may be of any of the tainted Nodes' types."""
    types = {GPU_TYPE + name: min(count, asked.gpu) for name, count in tainted.gpu_types.items()}
    gpus = sum(types.values()) + min(tainted[GPU_TYPE], asked.gpu)
    return Resources.of(dict(asked.capped_at(tainted)) | types | {"gpu": gpus})


def sound_clusters(job: Job, clusters: Mapping[str, Cluster], now: datetime) -> tuple[str, ...]:
    """The clusters with no drawback at all, since nothing less is worth stopping a job for."""
    return tuple(
        name
        for name, each in clusters.items()
        if job.spec.may_use(each)
        and not (_why_closed(job, each, clusters) or _why_not_its_executor(job, each) or _why_not_again(job, each))
        and not each.trouble(now)
    )


def is_suited(job: Job, cluster: Cluster) -> bool:
    """Whether it has what the job needs, were it empty, open and reachable."""
    if cluster.spec.executor == "local" and not job.spec.may_run_locally:
        return False
    return not (_why_unfit(job, emptied_for(job, cluster)) or _why_not_its_executor(job, cluster))


def emptied_for(job: Job, cluster: Cluster) -> Cluster:
    """With no ensemble on it, and with the tainted Nodes that the job tolerates."""
    empty = cluster if cluster.reserved == Resources() else cluster.model_copy(update={"reserved": Resources()})
    return with_tolerated({cluster.name: empty}, [job])[cluster.name]


def _why_closed(job: Job, cluster: Cluster, clusters: Mapping[str, Cluster]) -> str:
    if job.attempts and job.checkpoint_on != cluster.name and job.checkpoint_on in clusters:
        return f"its checkpoint is on {job.checkpoint_on}, and it is not migratable"
    return "it is cordoned" if cluster.spec.cordoned else _why_unfit(job, cluster)


def _why_unfit(job: Job, cluster: Cluster) -> str:
    return _why_no_nodes(job, cluster) or why_no_type(job, cluster)


def _why_no_nodes(job: Job, cluster: Cluster) -> str:
    demand = cluster.counted_part(job.spec.demand)
    if not demand.fits(capacity := cluster.capacity):
        beside = " beside its ensembles" if cluster.reserved.cpu else ""
        return f"it {shortfall(demand, {cluster.name: capacity})}{beside}"
    if job.spec.is_adopted:
        return ""
    fit = job.fits.get(cluster.name)
    is_checked = job.spec.manifest or (cluster.spec.executor != "local" and needs_checks(job))
    if is_checked and (why := _why_not_there(job, cluster, fit)):
        return why
    fit = fit if job.spec.picks_nodes else None  # a plain job's says nothing of Nodes
    has_nodes, no_node = (fit.has_nodes, fit.no_node) if fit else _by_shapes(job, cluster)
    if has_nodes and not no_node:
        return ""
    if cluster.spec.pools:
        no_pool = cluster.why_no_pool(job.spec.placement, demand, job.spec.pods)
        return f"no Node or pool fits it: {no_pool}" if no_pool else ""
    return f"no Node fits it: {no_node}" if fit and no_node else no_node


def _by_shapes(job: Job, cluster: Cluster) -> tuple[bool, str]:
    """Whether it has Nodes, and why none is large enough."""
    if not (shapes := cluster.survey.node_shapes if cluster.survey else ()):
        return False, ""
    pod = job.spec.manifest.placement.size if job.spec.manifest else job.spec.largest_pod
    if any(map(pod.fits, shapes)):
        return True, ""
    closest = min(shapes, key=lambda shape: (len(pod.lacking_in(shape)), -shape.cpu))
    return True, f"it {shortfall(pod, {'the best node': closest})}"


def _why_not_there(job: Job, cluster: Cluster, fit: Fit | None) -> str:
    """What could not be checked is taken on trust only where the job would have run anyway."""
    if fit and fit.lacks:
        return fit.lacks
    doubt = fit.unverified if fit else "no dispatcher has yet said whether it has what the job needs"
    return "" if cluster.name == job.spec.home_cluster else doubt


def _why_kubernetes(job: Job) -> str:
    if not isinstance(how := job.spec.runs_as, Containers):
        return "a local cluster cannot run a manifest"
    if how.needs_kubernetes:
        return "a local cluster has no mounts, service accounts, privileges or Nodes to give"
    return "a local cluster cannot run an image" if how.image != DEFAULT_IMAGE else ""


def _why_not_its_executor(job: Job, cluster: Cluster) -> str:
    """For a job that admission let use local clusters all the same, as when a preparer gave it its image."""
    how = job.spec.runs_as
    is_a_process = isinstance(how, Containers) and how.command and not how.needs_kubernetes
    return _why_kubernetes(job) if cluster.spec.executor == "local" and not is_a_process else ""


def _why_not_its_type(job: Job, cluster: Cluster) -> str:
    lacking = [name or "untyped" for name in kept_type(job) if name not in types_on(job, cluster)]
    return f"it was moved, and keeps to {lacking[0]} GPUs" if lacking else ""


def _why_not_again(job: Job, cluster: Cluster) -> str:
    refused = job.attempts and any(
        each.outcome == "no-room" and each.site.cluster == cluster.name for each in job.attempts
    )
    return "an earlier attempt found no room there" if refused else ""
