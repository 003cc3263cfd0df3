"""Who holds the Nodes that a waiting job's Pods could use."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from lowtide.messages.runs import NodeRoom, NodeRooms, ReadNodeRooms
from lowtide.pods import NodeKind, Placement
from lowtide.resources import Resources
from lowtide_dispatcher.kube.capacity.room import ready_kinds, sliced_gpus, taken_by
from lowtide_dispatcher.kube.objects import Node, Pod, ResourceSlice

SPARE_NODES = 64
"""How many more Nodes with no run on them are listed than the job has Pods, for other jobs' Pods that have none yet."""


def node_rooms(
    question: ReadNodeRooms,
    nodes: Sequence[Node],
    slices: Sequence[ResourceSlice],
    ours: Iterable[Pod],
    others: Iterable[Pod],
) -> NodeRooms:
    """The question's placement is as the cluster would admit it. `ours` are the Pods of runs and placeholders."""
    pod, sliced = question.placement, sliced_gpus(slices)
    size = pod.size.at_least(Resources(gpu=question.gpus)).with_gpu_type(question.gpu_type)
    on, placed = defaultdict[str, list[tuple[str, Pod]]](list), Counter[str]()
    for each, run in (*((each, each.run) for each in ours), *((each, None) for each in others)):
        if not each.has_ended:
            on[each.spec.node_name].append((run.run_id if run else "", each))
            placed[run.run_id if run else ""] += 1
    with_runs, without = list[NodeRoom](), list[NodeRoom]()
    for node in ready_kinds(nodes, slices):
        is_wanted = len(without) < question.pods + SPARE_NODES or any(run_id for run_id, _ in on[node.name])
        if not (is_wanted and _takes(node, pod, question)):
            continue
        held = defaultdict[str, Resources](Resources)
        for run_id, each in on[node.name]:
            held[run_id] += taken_by(each, node, sliced)
        free, runs = node.size - Resources.total(held.values()), {name: held[name] for name in held if name}
        if size.fits(Resources.total((free, *runs.values()))):
            (with_runs if runs else without).append(NodeRoom(free=free, runs=runs))
    del placed[""]
    return NodeRooms(pod=size, nodes=(*with_runs, *without), placed=placed)


def _takes(node: NodeKind, pod: Placement, question: ReadNodeRooms) -> bool:
    if not question.gpus:
        return not pod.misfit(node)
    return question.gpu_type in pod.gpu_types_on(node) and bool(pod.size.gpu or node.has_slices)
