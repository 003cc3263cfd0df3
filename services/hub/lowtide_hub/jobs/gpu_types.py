"""Which types of GPU a job can have on a cluster."""

from collections.abc import Collection

from lowtide.pods import GPU, GpuSelector, Placement
from lowtide.resources import GPU_TYPE, TOLERANCE
from lowtide.sites import Site
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job


def types_on(job: Job, cluster: Cluster) -> list[str | None]:
    """Those that it could have there once they are free. None stands for GPUs of no type, and for needing none."""
    return [name for name, why in _verdicts(job, cluster).items() if not why]


def why_no_type(job: Job, cluster: Cluster) -> str:
    verdicts = _verdicts(job, cluster)
    if not verdicts:
        wanted = f"{' or '.join(job.spec.gpu_type)} GPUs" if job.spec.gpu_type else "GPUs of the type that it selects"
        return f"it needs {wanted}; {cluster.name} has {cluster.describe_gpus()}"
    return ", and ".join(verdicts.values()) if all(verdicts.values()) else ""


def keeps_to_whole_nvidia(job: Job, clusters: Collection[Cluster]) -> bool:
    """Whether it leaves these clusters' special GPUs alone: it names no type, and one has whole NVIDIA GPUs for it.

    Those need not be free or reachable now, since a job that was written for them may fail on any other.
    """
    spec = job.spec
    if not spec.demand.gpu or spec.gpu_type or spec.manifest or spec.is_adopted or any(kept_type(job)):
        return False
    return any(each.special_gpus for each in clusters) and any(_has_whole_nvidia(job, each) for each in clusters)


def _has_whole_nvidia(job: Job, cluster: Cluster) -> bool:
    pod, on_nodes = job.spec.placement, _on_nodes(job, cluster)
    return any(
        job.spec.demand.gpu <= cluster.most_of(name) and has_node(cluster, name, pod, on_nodes)
        for name in allowed_types(cluster, (), None if on_nodes else pod)
        if name not in cluster.special_gpus
    )


def _on_nodes(job: Job, cluster: Cluster) -> Collection[str | None] | None:
    """The types on the Nodes that would take it, if it picks its Nodes and a dispatcher has said."""
    fit = job.fits.get(cluster.name) if job.spec.picks_nodes else None
    return fit.gpu_types if fit else None


def kept_type(job: Job) -> Collection[str | None]:
    """The type that it was moved on, if it was. Its checkpoint and the rest of its runtime were made on that one."""
    moved = [each for each in job.attempts if each.moved] or (job.attempts[-1:] if job.move else ())
    return (moved[-1].site.gpu_type,) if moved and job.spec.demand.gpu else ()


def presumed_site(job: Job, cluster: Cluster) -> Site:
    """The site of a run that started without a gate. Of the types that it may have got, the hungriest counts."""
    if not job.spec.demand.gpu:
        return cluster.site
    if job.place and job.place.cluster == cluster.name and job.place.gpu_type:
        return cluster.site_for(job.place.gpu_type)
    names = types_on(job, cluster) or _verdicts(job, cluster) or [None]
    return max(map(cluster.site_for, names), key=lambda site: site.watt_gpu)


def allowed_types(cluster: Cluster, wanted: Collection[str], pod: Placement | None) -> list[str | None]:
    """The cluster's types that are among those wanted, if any are, and that the Pod's GPU labels select."""
    if not (names := cluster.gpu_types):
        return [] if wanted else [None]
    every = (*names, None) if cluster.spec.resources.gpu_total else names
    return [name for name in every if (not wanted or name in wanted) and (not pod or _selects(pod, cluster, name))]


def _verdicts(job: Job, cluster: Cluster) -> dict[str | None, str]:
    """For each type there that it allows, why it cannot have it, or nothing."""
    spec = job.spec
    if not (gpus := spec.demand.gpu) or not (spec.gpu_type or cluster.gpu_types):
        return {None: ""}
    capacity, pod, on_nodes = cluster.capacity, spec.placement, _on_nodes(job, cluster)
    verdicts = {}
    # What its dispatcher says of the Nodes is exact, and labels read here are the best guess without it.
    for name in allowed_types(cluster, spec.gpu_type, None if on_nodes else pod):
        unit = f"{name or 'untyped'} GPUs"
        if gpus > (has := capacity[GPU_TYPE + (name or "")]) + TOLERANCE:
            verdicts[name] = f"it needs {gpus:g} {unit}; {cluster.name} has {has:g}"
        else:
            is_fit = spec.is_adopted or has_node(cluster, name, pod, on_nodes)
            verdicts[name] = "" if is_fit else f"no Node or pool with {unit} fits it"
    if not capacity[GPU_TYPE] and len(verdicts) > 1:
        verdicts.pop(None, None)
    return verdicts


def has_node(
    cluster: Cluster, name: str | None, pod: Placement, on_nodes: Collection[str | None] | None = None
) -> bool:
    """Whether a Node or pool of that type fits the Pod. `on_nodes` are the types that a dispatcher found for it."""
    label = name if name in cluster.labelled_types else None
    shapes = cluster.survey.node_shapes if cluster.survey else ()

    if any(cluster.type_in(pool) == label for pool in cluster.pools_for(pod)):
        return True
    if on_nodes is not None:
        return label in on_nodes
    of_type = (shape for shape in shapes if shape[GPU_TYPE + (label or "")] >= pod.size.gpu)
    return any(map(pod.size.fits, of_type)) or not (shapes or cluster.spec.pools)


def _selects(pod: Placement, cluster: Cluster, name: str | None) -> bool:
    if selectors := cluster.survey and cluster.survey.gpu_selectors.get(name or ""):
        return pod.may_have(name, selectors)
    return pod.may_have(name, () if name else [GpuSelector(resource=each) for each in pod.gpus or [GPU]])
