"""An ensemble's body becomes an ensemble, or a refusal with every fault at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from lowtide.api.ensemble_spec import MOST_GROUPS, EnsembleSpec, GroupSpec
from lowtide.api.teams import ADMIN
from lowtide.errors import Fault, Refusal, suggest_one_of
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.submission import Submission
from lowtide_hub.ensembles.admission.algorithms import chosen_algorithms
from lowtide_hub.ensembles.admission.faults import refuse, repeats
from lowtide_hub.ensembles.admission.groups import Lacks, Model, TrialAdmission
from lowtide_hub.ensembles.admission.members import member_faults, quota_faults
from lowtide_hub.ensembles.algorithms import Algorithms
from lowtide_hub.ensembles.gpu_types import with_gpu_type
from lowtide_hub.ensembles.model import Crew, Ensemble, GroupState, MemberState

__all__ = ["Admission", "Lacks", "Model"]


@dataclass(frozen=True)
class Admission:
    pipeline: Pipeline
    algorithms: Algorithms
    template: Submission
    """A submission in all but its request."""
    lacks: Lacks = field(default_factory=dict)

    def admit(self, spec: EnsembleSpec, uid: str, model: Model) -> Ensemble:
        template, now, team = self.template, self.template.now, self.template.team
        chosen, faults = chosen_algorithms(spec, self.algorithms)
        refuse(
            [*faults, *repeats("members", spec.members), *member_faults(spec, template), *_deadline_faults(spec, now)]
        )
        clusters = template.catalog.clusters
        typed = spec.model_copy(
            update={"members": tuple(with_gpu_type(each, clusters[each.cluster], team) for each in spec.members)}
        )
        trial = TrialAdmission(typed, self.pipeline, template, self.lacks)
        default_counts = {name: each.default_count for each in chosen for name in each.members}
        groups = trial.groups(spec.jobs, model, default_counts)
        members = {each.name: MemberState(spec=each, footprint=trial.footprint(each)) for each in typed.members}
        faults = [fault for each in chosen for fault in each.faults(groups.values())]
        refuse([*faults, *quota_faults(members.values(), template)])
        return Ensemble(
            spec=spec.model_copy(update={"jobs": spec.jobs[:1]}),
            digest=spec.digest(),
            uid=uid,
            team=team.name if team else ADMIN,
            verified_user=template.verified_user,
            namespace=team and team.namespace,
            submitted_at=now,
            deadline=now + timedelta(minutes=spec.deadline_minutes) if spec.deadline_minutes else spec.deadline,
            groups=groups,
            members=members,
            crews=tuple(
                Crew(algorithm=each.choice, members=each.members, check_seconds=spec.check_seconds, check_at=now)
                for each in chosen
            ),
            model={group: dict(by_member) for group, by_member in model.items() if group not in groups},
            stepped_at=now,
        )

    def more_groups(self, ensemble: Ensemble, specs: Sequence[GroupSpec]) -> dict[str, GroupState]:
        whole = [_as_known(spec, index, ensemble) for index, spec in enumerate(specs)]
        if len(ensemble.groups.keys() | {spec.name for spec in specs}) > MOST_GROUPS:
            message, suggestion = (
                f"would make more than {MOST_GROUPS:,} groups",
                "Add to the count of a group that it has",
            )
            raise Refusal.of("size-limit", "jobs", message, suggestion)
        footprints = {name: member.footprint for name, member in ensemble.members.items()}
        placed = {name: group.on for name, group in ensemble.groups.items()}
        typed = ensemble.spec.model_copy(update={"members": tuple(each.spec for each in ensemble.members.values())})
        trial = TrialAdmission(typed, self.pipeline, self.template, self.lacks, footprints, placed)
        return trial.groups(whole, ensemble.model, {})


def _as_known(spec: GroupSpec, index: int, ensemble: Ensemble) -> GroupSpec:
    """A group that the ensemble has already needs only its name and a count."""
    if not (known := ensemble.groups.get(spec.name)):
        if spec.command or spec.image:
            return spec
        message, suggestion = "is not a group, and has no command or image", suggest_one_of(spec.name, ensemble.groups)
        raise Refusal.of("same-group", f"jobs[{index}].name", message, suggestion)
    for name in sorted(spec.model_fields_set - {"count"}):
        if getattr(spec, name) != getattr(known.spec, name):
            message, suggestion = f"is not as in the group {spec.name!r}", "Leave it out, or give the group a new name"
            raise Refusal.of("same-group", f"jobs[{index}].{name}", message, suggestion)
    return known.spec.model_copy(update={"count": spec.count})


def _deadline_faults(spec: EnsembleSpec, now: datetime) -> Iterator[Fault]:
    if spec.deadline and spec.deadline_minutes:
        yield Fault.of("deadline", "deadline_minutes", "is given beside deadline", "Give one of the two")
    elif spec.deadline and spec.deadline <= now:
        yield Fault.of("deadline", "deadline", "has passed", "Give a later time")
