"""Makes the API's record of an ensemble."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from lowtide.api.ensembles import (
    Counts,
    EnsembleReceipt,
    EnsembleRecord,
    EnsembleStatus,
    Entry,
    GroupStatus,
    MemberStatus,
    Phase,
)
from lowtide.api.receipts import Costs, Totals
from lowtide_hub.ensembles.model import Ensemble, GroupState, MemberState
from lowtide_hub.ensembles.runtimes import pooled


def ensemble_record(
    ensemble: Ensemble, totals: Totals, costs: Costs, history: Sequence[Entry], now: datetime
) -> EnsembleRecord:
    members = tuple(_member(ensemble, member, now) for member in ensemble.members.values())
    groups = tuple(_group(ensemble, group) for group in ensemble.groups.values())
    status = EnsembleStatus(
        phase=ensemble.phase,
        message=ensemble.message,
        submitted_at=ensemble.submitted_at,
        deadline=ensemble.deadline,
        completion_time=ensemble.ended_at,
        late=ensemble.is_late(now),
        counts=Counts(**{name: sum(getattr(group.counts, name) for group in groups) for name in Counts.model_fields}),
        members=members,
        groups=groups,
        history=tuple(history),
    )
    receipt = EnsembleReceipt(
        **dict(totals),
        node_hours=sum(member.node_hours for member in members),
        idle_node_hours=sum(member.idle_node_hours for member in members),
        cost=sum(member.cost for member in members),
        task_costs=costs,
    )
    jobs = tuple(group.spec.model_copy(update={"count": group.count}) for group in ensemble.groups.values())
    fields: dict[str, Any] = dict(ensemble.spec) | {
        "jobs": jobs,
        "team": ensemble.team,
        "user": ensemble.verified_user or ensemble.spec.user,
        "user_verified": bool(ensemble.verified_user),
        "status": status,
        "receipt": receipt,
    }
    return EnsembleRecord.model_construct(**fields)


def _member(ensemble: Ensemble, member: MemberState, now: datetime) -> MemberStatus:
    """A task that is out counts as working since its launch, until its end says how long it really ran."""
    name = member.spec.name
    held = member.held_node_seconds + member.size * max(0, (now - ensemble.stepped_at).total_seconds())
    working = (t.nodes * (now - t.launched_at).total_seconds() for t in ensemble.out.values() if t.member == name)
    return MemberStatus(
        name=name,
        size=member.size,
        busy=ensemble.busy(name),
        pace=member.pace,
        message="" if member.has_ended else ". ".join(filter(None, (member.pace_reason, member.note))),
        gpu_type=member.spec.gpu_type,
        node_hours=round(held / 3600, 9),
        idle_node_hours=round(max(0, held - member.worked_node_seconds - sum(working)) / 3600, 9),
        cost=round(held / 3600 * member.spec.price_per_node_hour, 9),
    )


def _group(ensemble: Ensemble, group: GroupState) -> GroupStatus:
    tallies, runtime = group.on.values(), pooled(tally.runtime for tally in group.on.values())
    succeeded, failed = sum(each.succeeded for each in tallies), sum(each.failed for each in tallies)
    is_over = ensemble.phase is Phase.CANCELLED or not ensemble.can_take(group)
    return GroupStatus(
        name=group.spec.name,
        counts=Counts(
            waiting=0 if is_over else group.waiting,
            running=group.launched - succeeded - failed - group.cancelled,
            succeeded=succeeded,
            failed=failed,
            cancelled=group.cancelled,
            skipped=group.waiting if is_over else 0,
        ),
        runtime_seconds=round(runtime.mean_seconds, 3) if runtime.samples else None,
        runtime_seconds_on={
            name: round(t.runtime.mean_seconds, 3) for name, t in group.on.items() if t.runtime.samples
        },
    )
