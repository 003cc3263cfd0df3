"""Which members can take each group, found by putting one of its tasks through admission on each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from lowtide.api.ensemble_spec import EnsembleSpec, GroupSpec, MemberSpec
from lowtide.errors import Fault, Refusal, suggest_one_of
from lowtide.parsing import MOST_FAULTS
from lowtide.resources import RESOURCE_UNITS, Resources
from lowtide_hub.admission.groups import KUBERNETES_ONLY, why_not_local
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import top_field
from lowtide_hub.admission.submission import Submission
from lowtide_hub.ensembles.admission.faults import refuse, repeats, under
from lowtide_hub.ensembles.admission.members import widest
from lowtide_hub.ensembles.model import GroupState, Tally
from lowtide_hub.ensembles.runtimes import Runtime, pooled
from lowtide_hub.ensembles.tasks import is_local, outgrown, request_for

Model = Mapping[str, Mapping[str, Runtime]]
"""Learned runtimes, by group and member."""
Lacks = Mapping[tuple[str, str], str]
"""What a cluster lacks, by group and cluster."""


class TrialAdmission:
    """Tries one ensemble's groups on its members."""

    def __init__(
        self,
        spec: EnsembleSpec,
        pipeline: Pipeline,
        template: Submission,
        lacks: Lacks,
        fixed: Mapping[str, Resources] | None = None,
        placed: Mapping[str, Collection[str]] | None = None,
    ) -> None:
        """Of an ensemble that is under way, `fixed` are its members' footprints, and `placed` its groups' members."""
        self._lacks, self._fixed, self._placed = lacks, fixed or {}, placed or {}
        # What the team holds is checked as members grow. Here the question is whether a task could ever run.
        usage = template.usage.model_copy(update={"jobs": 0})
        self._spec, self._pipeline, self._template = spec, pipeline, replace(template, usage=usage, is_task=True)
        self._widths = {member.name: widest(member, spec, template) for member in spec.members}
        self._footprints: dict[str, Resources] = {}

    def groups(
        self, specs: Sequence[GroupSpec], model: Model, default_counts: Mapping[str, int]
    ) -> dict[str, GroupState]:
        """`default_counts` is by member, for a group that states none."""
        faults, groups = list(repeats("jobs", specs)), {}
        for index, group in enumerate(specs):
            if len(faults) > MOST_FAULTS:
                break
            if isinstance(takers := self._takers(group, index), Fault):
                faults.append(takers)
                continue
            faults += [fault for member in takers for fault in self._try_out(group, index, member)]
            count = group.count or max(default_counts.get(member.name, 1) for member in takers)
            on = _first_tallies([member.name for member in takers], model.get(group.name, {}))
            now, user = self._template.now, self._template.verified_user
            groups[group.name] = GroupState(spec=group, added_at=now, count=count, on=on, verified_user=user)
        refuse(faults)
        return groups

    def footprint(self, member: MemberSpec) -> Resources:
        """A member that no group fits yet still holds nodes, so it is tried with a task of one node."""
        if member.name not in self._footprints:
            refuse(self._try_out(self._spec.jobs[0].model_copy(update={"nodes": 1}), 0, member))
        return self._footprints[member.name]

    def _try_out(self, group: GroupSpec, index: int, member: MemberSpec) -> list[Fault]:
        try:
            excused = KUBERNETES_ONLY if is_local(member, self._template) else ()  # `_why_not` has seen to those
            request = request_for(self._spec, group, member)
            job = self._pipeline.admit(replace(self._template, request=request, excused=excused))
        except Refusal as refusal:
            return [_relocated(fault, index, self._spec.members.index(member)) for fault in refusal.faults]
        if member.name in self._fixed and (fault := outgrown(job, member.name, self._fixed[member.name])):
            return [fault]
        # Groups may go to scaling groups of different overheads, and a node must hold a task of any.
        so_far = self._footprints.get(member.name, Resources())
        self._footprints[member.name] = so_far.at_least(job.spec.per_container)
        return []

    def _takers(self, group: GroupSpec, index: int) -> list[MemberSpec] | Fault:
        names = [member.name for member in self._spec.members]
        if unknown := next((name for name in group.members if name not in names), None):
            field, suggestion = f"jobs[{index}].members", suggest_one_of(unknown, names)
            return Fault.of("member", field, "is not a member", suggestion, value=unknown)
        allowed = [member for member in self._spec.members if not group.members or member.name in group.members]
        unsuited = {member.name: found for member in allowed if (found := self._why_not(group, member))}
        if not (allowed := [member for member in allowed if member.name not in unsuited]):
            field, _, suggestion = next(iter(unsuited.values()))
            reasons = "; ".join(f"on {name}, {why}" for name, (_, why, _) in unsuited.items())
            return Fault.of("member", f"jobs[{index}].{field}", f"no member can run it: {reasons}", suggestion)
        widths = {member.name: self._widths[member.name] for member in allowed}
        if takers := [member for member in allowed if widths[member.name] >= group.nodes]:
            return takers
        return Fault.of(
            "task-width",
            f"jobs[{index}].nodes",
            "is wider than any member: " + ", ".join(f"{name} can have {n}" for name, n in widths.items()),
            f"Use {max(widths.values())} or fewer, or raise a max_size, within its cluster's spare capacity",
            value=group.nodes,
        )

    def _why_not(self, group: GroupSpec, member: MemberSpec) -> tuple[str, str, str] | None:
        """The field that the member's cluster cannot honour, why, and a suggestion."""
        if member.name in self._placed.get(group.name, ()):
            return None
        if is_local(member, self._template) and (unfit := why_not_local(request_for(self._spec, group, member), ())):
            return unfit.field, f"a local cluster cannot {KUBERNETES_ONLY[unfit.field]}", unfit.suggestion
        if why := self._lacks.get((group.name, member.cluster)):
            return "mounts" if group.mounts else "service_account", why, "Create it there, or add a member that has it"
        return None


def _first_tallies(members: Sequence[str], known: Mapping[str, Runtime]) -> dict[str, Tally]:
    """An earlier ensemble's members may have had other names. A lone member then starts from them all."""
    stand_in = pooled(known.values()) if len(members) == 1 else Runtime()
    return {name: Tally(runtime=known.get(name, stand_in)) for name in members}


def _relocated(fault: Fault, group: int, member: int) -> Fault:
    """A fault in a task's request, at the part of the ensemble's body that it came from."""
    field = top_field(fault)
    if field in GroupSpec.model_fields:
        return under(f"jobs[{group}]", fault)
    places = {"cluster_size": f"jobs[{group}].nodes", "affinity_clusters": f"members[{member}].cluster"}
    places |= {name: f"members[{member}].node.{name}" for name in RESOURCE_UNITS}
    places["gpu_type"] = f"members[{member}].gpu_type"
    return fault.model_copy(update={"field": places.get(field, fault.field)})
