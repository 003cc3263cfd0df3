"""Gives each member one type of GPU, so that its nodes are counted against that type and pinned to it."""

from collections.abc import Mapping

from lowtide.api.ensemble_spec import MemberSpec
from lowtide.api.teams import TeamSpec
from lowtide.pods import GPU_LABELS, Placement
from lowtide.resources import GPU_TYPE, RESOURCE_UNITS, Resources
from lowtide.values import LARGEST_AMOUNT
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.ensembles.model import Ensemble
from lowtide_hub.jobs.gpu_types import allowed_types, has_node


def candidates(member: MemberSpec, cluster: Cluster) -> list[str | None]:
    """The types that its nodes could have: whole NVIDIA GPUs first, and then the most plentiful.

    Those with no Node to fit count only alone.
    """
    pod, room = Placement(size=member.node.resources, selector=member.node_selector), cluster.most_room
    names = allowed_types(cluster, [member.gpu_type] if member.gpu_type else (), pod)
    names = [name for name in names if room[GPU_TYPE + (name or "")]] or names
    if member.node_selector and (pools := cluster.pools_for(pod)):
        names = [
            name for name in names if any(cluster.type_in(pool) == cluster.label_for(name) for pool in pools)
        ] or names
    names = [name for name in names if has_node(cluster, name, pod)] or names
    return sorted(names, key=lambda name: (name in cluster.special_gpus, -room[GPU_TYPE + (name or "")]))


def is_in_doubt(member: MemberSpec, cluster: Cluster) -> bool:
    """Whether its selector may imply one of several types, by labels that say nothing of which."""
    return bool(member.node.gpu and member.node_selector.keys() - GPU_LABELS) and len(candidates(member, cluster)) > 1


def room_in(quota: Mapping[str, float], gpu_type: str | None) -> Resources:
    """What a quota leaves to nodes whose GPUs are of that type."""
    room = {name: quota.get(name, LARGEST_AMOUNT) for name in RESOURCE_UNITS}
    return Resources.of(room | {"gpu": min(room["gpu"], quota.get(GPU_TYPE + (gpu_type or ""), LARGEST_AMOUNT))})


def with_gpu_type(member: MemberSpec, cluster: Cluster, team: TeamSpec | None) -> MemberSpec:
    """The first candidate of which the team's quota allows the member's first size, if there is one."""
    if member.gpu_type or not member.node.gpu or not cluster.gpu_types:
        return member
    quota, needed = team.quota.at_once if team else {}, member.node.gpu * max(1, member.first_size)
    names = candidates(member, cluster)
    names.sort(key=lambda name: (name in cluster.special_gpus, room_in(quota, name).gpu < needed))
    return member.model_copy(update={"gpu_type": next(iter(names), None)})


def with_gpu_types(ensemble: Ensemble, clusters: Mapping[str, Cluster], team: TeamSpec | None) -> Ensemble:
    """Give a type to each member whose cluster's GPUs have all been found to have one since it came in."""
    members = dict(ensemble.members)
    for name, member in ensemble.members.items():
        cluster = clusters.get(member.spec.cluster)
        if member.spec.node.gpu and not member.spec.gpu_type and cluster and not cluster.most_room[GPU_TYPE]:
            members[name] = member.model_copy(update={"spec": with_gpu_type(member.spec, cluster, team)})
    return ensemble.amend(members=members)
