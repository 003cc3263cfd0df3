"""How much room a cluster's Nodes leave for Lowtide."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from lowtide.messages.runs import Survey
from lowtide.resources import Resources
from lowtide_dispatcher.kube.objects import GPU, Node, Pod, PodSpec


def measure(nodes: Sequence[Node], pods: Iterable[Pod], our_labels: Mapping[str, str]) -> Survey:
    """Our own Pods are not subtracted, because the hub counts those itself."""
    if not nodes:
        return Survey()
    taken: defaultdict[str, list[Resources]] = defaultdict(list)
    for pod in pods:
        if not pod.has_ended and not our_labels.items() <= pod.metadata.labels.items():
            taken[pod.spec.node_name].append(pod_demand(pod.spec))
    usable = [node for node in nodes if is_usable(node)]
    free = Resources.total(node.allocatable - Resources.total(taken[node.metadata.name]) for node in usable)
    shapes = sorted({node.allocatable for node in usable}, key=lambda shape: (shape.cpu, shape.mem_gb, shape.gpu))
    none_usable = f"none of its {len(nodes)} Nodes is Ready, schedulable and untainted; see `kubectl describe nodes`"
    return Survey(capacity=free, node_shapes=tuple(shapes), warnings=() if usable else (none_usable,))


def is_usable(node: Node) -> bool:
    barring = {taint.key for taint in node.taints if taint.effect != "PreferNoSchedule"}
    tolerated = {GPU} if node.allocatable.gpu else set()
    return bool(node.condition("Ready")) and not node.unschedulable and barring <= tolerated


def pod_demand(spec: PodSpec) -> Resources:
    """As the scheduler counts it: the peak over starting and running, unless the Pod names its own total."""
    sidecars = peak = Resources()
    for container in spec.init_containers:
        peak = _larger(peak, sidecars + container.requests)
        if container.restart_policy == "Always":
            sidecars += container.requests
    peak = _larger(peak, sidecars + Resources.total(container.requests for container in spec.containers))
    own = spec.requests
    return Resources(cpu=own.cpu or peak.cpu, mem_gb=own.mem_gb or peak.mem_gb, gpu=peak.gpu) + spec.overhead


def _larger(one: Resources, other: Resources) -> Resources:
    return Resources(cpu=max(one.cpu, other.cpu), mem_gb=max(one.mem_gb, other.mem_gb), gpu=max(one.gpu, other.gpu))
