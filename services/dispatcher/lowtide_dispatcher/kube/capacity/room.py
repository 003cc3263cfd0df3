"""How much room a cluster's Nodes leave for Lowtide."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from lowtide.messages.runs import Survey
from lowtide.pods import GPU, GpuSelector, NodeKind, Placement, as_resources, gpu_type_of, gpus_among
from lowtide.resources import GPU_TYPE, Resources
from lowtide_dispatcher.kube.objects import Node, Pod, ResourceSlice

_ANY_GPU_POD = Placement(size=Resources(gpu=1))


def measure(nodes: Sequence[Node], pods: Iterable[Pod], slices: Sequence[ResourceSlice] = ()) -> Survey:
    """What the Nodes offer, less what these Pods take."""
    if not nodes:
        return Survey()
    sliced = sliced_gpus(slices)
    kinds = {node.metadata.name: _kind(node, sliced) for node in nodes}
    taken: defaultdict[str, list[Resources]] = defaultdict(list)
    for pod in pods:
        if not pod.has_ended and (node := kinds.get(pod.spec.node_name)):
            taken[node.name].append(taken_by(pod, node, sliced))

    def free(some: Iterable[NodeKind]) -> Resources:
        return Resources.total(each.size - Resources.total(taken[each.name]) for each in some)

    ready = [kinds[node.metadata.name] for node in nodes if node.takes_pods]
    usable = [each for each in ready if is_usable(each)]
    none_usable = f"none of its {len(nodes)} Nodes is Ready, schedulable and untainted; see `kubectl describe nodes`"
    return Survey(
        capacity=free(usable),
        tainted_capacity=free(each for each in ready if not is_usable(each)),
        node_shapes=tuple(sorted({each.size for each in usable}, key=list)),
        gpu_selectors=_selectors(kinds.values()),
        warnings=() if usable else (none_usable,),
    )


def taken_by(pod: Pod, node: NodeKind, sliced: Counter[str]) -> Resources:
    """What it takes of its Node, with a GPU for each claim."""
    claimed = min(len(pod.claims), sliced[node.name])
    demand = pod.spec.demand() + Resources(gpu=claimed)
    return demand + _by_type(node.labels, pod.spec.gpus or {GPU: claimed}) if demand.gpu else demand


def ready_kinds(nodes: Sequence[Node], slices: Sequence[ResourceSlice]) -> list[NodeKind]:
    """The Nodes that take Pods."""
    sliced = sliced_gpus(slices)
    return [_kind(node, sliced) for node in nodes if node.takes_pods]


def gpu_types_for(pod: Placement, nodes: Sequence[NodeKind]) -> tuple[str | None, ...]:
    """The types that it could get on these Nodes. GPUs that no container asks for come from claims, so from slices."""
    able = [node for node in nodes if node.has_slices and not pod.size.gpu] or nodes
    return tuple(sorted({each for node in able for each in pod.gpu_types_on(node)}, key=lambda name: name or ""))


def is_usable(node: NodeKind) -> bool:
    """Whether it has no taint but for those that any Pod which asks for its GPUs tolerates."""
    barring = {taint.key for taint in node.taints if taint.effect != "PreferNoSchedule"}
    return barring <= (_ANY_GPU_POD.device_taints(node) if node.size.gpu else set())


def _kind(node: Node, sliced: Counter[str]) -> NodeKind:
    """A device plugin and a driver on one Node offer the same GPUs, so the larger number counts."""
    name, labels, gpus = node.metadata.name, node.metadata.labels, gpus_among(node.allocatable)
    counted = gpus if sum(gpus.values()) >= sliced[name] else {GPU: sliced[name]}
    size = as_resources(node.allocatable).at_least(Resources(gpu=sliced[name])) + _by_type(labels, counted)
    return NodeKind(name=name, size=size, labels=labels, taints=node.taints, gpus=gpus, has_slices=sliced[name] > 0)


def _by_type(labels: Mapping[str, str], gpus: Mapping[str, float]) -> Resources:
    types = ((gpu_type_of(labels, resource), count) for resource, count in gpus.items())
    return Resources.total(Resources.of({GPU_TYPE + name: count}) for name, count in types if name)


def _selectors(nodes: Iterable[NodeKind]) -> dict[str, tuple[GpuSelector, ...]]:
    each_one = (GpuSelector.of(node.labels, name) for node in nodes if node.size.gpu for name in node.gpus or [GPU])
    distinct = {each.model_dump_json(): each for each in each_one}
    by_type = defaultdict[str, tuple[GpuSelector, ...]](tuple)
    for _, each in sorted(distinct.items()):
        by_type[each.gpu_type or ""] += (each,)
    return dict(by_type)


def sliced_gpus(slices: Sequence[ResourceSlice]) -> Counter[str]:
    """The GPUs in slices, by Node. While a driver rewrites a pool, only its newest slices count."""
    of_gpus = sorted((each for each in slices if "gpu" in each.driver.lower()), key=lambda each: each.pool_generation)
    newest = {(each.driver, each.pool): each.pool_generation for each in of_gpus}
    gpus = Counter[str]()
    for each in of_gpus:
        if each.pool_generation == newest[each.driver, each.pool]:
            gpus[each.node_name] += len(each.devices or ())
    return gpus
