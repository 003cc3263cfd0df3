"""Whether members can have their sizes, on their clusters and within their team's quota."""

from collections.abc import Iterable, Iterator

from lowtide.api.ensemble_spec import EnsembleSpec, MemberSpec
from lowtide.errors import Fault, suggest_one_of
from lowtide.resources import Resources, shortfall, unit_of
from lowtide_hub.admission.submission import Submission
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.ensembles.gpu_types import candidates, is_in_doubt, room_in
from lowtide_hub.ensembles.model import MemberState


def member_faults(spec: EnsembleSpec, template: Submission) -> Iterator[Fault]:
    for index, member in enumerate(spec.members):
        if found := _size_fault(member):
            yield _fault(member, index, *found)
        if found := _cluster_fault(member, spec.members[:index], template):
            yield _fault(member, index, *found)


def quota_faults(members: Iterable[MemberState], template: Submission) -> Iterator[Fault]:
    if not (team := template.team):
        return
    asked = Resources.total(
        each.footprint.times(each.spec.first_size).with_gpu_type(each.spec.gpu_type) for each in members
    )
    for name, most in team.quota.exceeded_by(asked).items():
        message = f"the team's quota is {most:g} {unit_of(name)}, and the members' sizes alone need {asked[name]:g}"
        suggestion = "Lower their size and min_size, or ask an admin for more"
        yield Fault.of("quota", "members", message, suggestion, value=asked[name])


def widest(member: MemberSpec, spec: EnsembleSpec, template: Submission) -> int:
    """The most nodes that it could ever have, since the other members never give up their minimums."""
    if not (cluster := template.catalog.clusters.get(member.cluster)):
        return 0
    others = [each for each in spec.members if each.name != member.name]
    room = cluster.declared - _minimums(each for each in others if each.cluster == member.cluster)
    held = Resources.total(each.node.resources.times(each.min_size).with_gpu_type(each.gpu_type) for each in others)
    if template.team and held != Resources():
        room = room.capped_at(room_in(template.team.quota.left_beside(held), member.gpu_type))
    room = room.capped_at(Resources.of(dict(room) | {"gpu": cluster.most_of(member.gpu_type)}))
    return min(member.largest_size, member.node.resources.copies_in(room))


def _size_fault(member: MemberSpec) -> tuple[str, str, str] | None:
    least, most = member.min_size, member.largest_size
    if least > most:
        return "min_size", f"is over max_size, {most}", f"Use {most} or less, or raise max_size"
    if not least <= member.first_size <= most:
        return "size", "is not between min_size and max_size", f"Use a size from {least} to {most}"
    return None


def _cluster_fault(
    member: MemberSpec, earlier: Iterable[MemberSpec], template: Submission
) -> tuple[str, str, str] | None:
    clusters = template.catalog.clusters_for(template.team)
    if not (cluster := clusters.get(member.cluster)):
        suggestion = suggest_one_of(member.cluster, clusters) if clusters else "Add one with `lowtide clusters add`"
        return "cluster", f"no cluster is named {member.cluster!r}", suggestion
    room = {cluster.name: cluster.declared}
    if not (needed := member.node.resources.times(max(1, member.min_size))).fits(cluster.declared):
        field = "min_size" if member.min_size > 1 else "node"
        return field, f"at its smallest, the member {shortfall(needed, room)}", "Ask for less"
    together = _minimums(each for each in (*earlier, member) if each.cluster == member.cluster)
    if member.min_size and not together.fits(cluster.declared):
        return "min_size", f"with the minimums of the members before it, it {shortfall(together, room)}", "Ask for less"
    return _gpu_fault(member, cluster, needed.gpu)


def _gpu_fault(member: MemberSpec, cluster: Cluster, gpus: float) -> tuple[str, str, str] | None:
    """`gpus` are those that it needs at its smallest."""
    if not gpus:
        return (
            ("gpu_type", "is given for a node with no GPU", "Give node.gpu, or leave it out")
            if member.gpu_type
            else None
        )
    if is_in_doubt(member, cluster):
        either = " or ".join(name or "untyped" for name in candidates(member, cluster))
        return "gpu_type", f"is required, since its node_selector may mean {either} GPUs", "Name the type of its Nodes"
    if (names := candidates(member, cluster)) and gpus <= cluster.most_of(names[0]):
        return None
    kind = f"{member.gpu_type} GPUs" if member.gpu_type else "GPUs of one type"
    selected = " that its node_selector allows" if member.node_selector else ""
    message = (
        f"at its smallest, the member needs {gpus:g} {kind}{selected}; {cluster.name} has {cluster.describe_gpus()}"
    )
    return "gpu_type" if member.gpu_type else "node", message, "Ask for fewer, or for another type"


def _minimums(members: Iterable[MemberSpec]) -> Resources:
    return Resources.total(member.node.resources.times(member.min_size) for member in members)


def _fault(member: MemberSpec, index: int, field: str, message: str, suggestion: str) -> Fault:
    value = member.model_dump(mode="json")[field]
    return Fault.of("member", f"members[{index}].{field}", message, suggestion, value=value)
