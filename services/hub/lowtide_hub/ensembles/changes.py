"""What happens to an ensemble between its steps: tasks end, and users pause, resume or cancel it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from lowtide.api.ensembles import Entry, Phase
from lowtide.errors import Conflict
from lowtide_hub.ensembles.model import Ensemble, GroupState
from lowtide_hub.jobs.model import HELD

Changed = tuple[Ensemble, list[Entry]]


@dataclass(frozen=True)
class Result:
    outcome: Literal["succeeded", "failed", "cancelled"]
    ended_at: datetime
    seconds: float
    """That its last attempt ran."""
    all_seconds: float


def count_results(ensemble: Ensemble, results: Mapping[str, Result], now: datetime) -> Ensemble:
    """A task is counted as it leaves `out`, and so only once."""
    if not results:
        return ensemble
    groups, members, out = dict(ensemble.groups), dict(ensemble.members), dict(ensemble.out)
    for job_id, result in results.items():
        task = out.pop(job_id)
        group, member = groups[task.group], members[task.member]
        tally, turnaround = group.on[task.member], member.turnaround
        if result.outcome == "succeeded":
            runtime = tally.runtime.learn(result.seconds)
            tally = tally.model_copy(update={"succeeded": tally.succeeded + 1, "runtime": runtime})
            turnaround = turnaround.learn(max(0, (now - task.launched_at).total_seconds() - result.all_seconds))
        elif result.outcome == "failed":
            tally = tally.model_copy(update={"failed": tally.failed + 1})
        cancelled = group.cancelled + (result.outcome == "cancelled")
        groups[task.group] = group.model_copy(update={"on": group.on | {task.member: tally}, "cancelled": cancelled})
        worked = member.worked_node_seconds + task.nodes * result.all_seconds
        members[task.member] = member.model_copy(update={"worked_node_seconds": worked, "turnaround": turnaround})
    last = max(ensemble.last_task_ended_at or ensemble.submitted_at, *(each.ended_at for each in results.values()))
    return ensemble.amend(groups=groups, members=members, out=out, last_task_ended_at=last)


def pause(ensemble: Ensemble, now: datetime, why: str = "It was paused") -> Changed:
    if _live(ensemble, "paused").phase is Phase.PAUSED:
        return ensemble, []
    paused = ensemble.amend(phase=Phase.PAUSED, message=f"{why}.", is_due=True)
    return paused, [Entry(at=now, action="pause", reason=why)]


def resume(ensemble: Ensemble, now: datetime) -> Changed:
    if _live(ensemble, "resumed").phase is Phase.RUNNING:
        return ensemble, []
    if ensemble.held_in:
        raise Conflict(f"Ensemble {ensemble.name!r} cannot be resumed. {HELD}")
    resumed = _awake(ensemble, now).amend(phase=Phase.RUNNING, message="", refused=None)
    return resumed, [Entry(at=now, action="resume", reason="It was resumed")]


def cancel(ensemble: Ensemble, now: datetime) -> Changed:
    if ensemble.phase is Phase.CANCELLED:
        return ensemble, []
    live = _live(ensemble, "cancelled")
    return live.amend(phase=Phase.CANCELLED, message="Cancelled.", refused=None, held_in=None, is_due=True), []


def add_groups(ensemble: Ensemble, added: Mapping[str, GroupState], now: datetime) -> Changed:
    groups, history = dict(_live(ensemble, "given more jobs").groups), []
    for name, group in added.items():
        known = groups.get(name)
        if known and known.spec != group.spec.model_copy(update={"count": known.spec.count}):
            raise Conflict(f"Another group named {name!r} was added meanwhile. Give this one a new name.")
        if known and known.verified_user != group.verified_user:
            whose = known.verified_user or "a token"
            raise Conflict(f"The group {name!r} was added by {whose}. Give your own tasks a group with a new name.")
        if not ensemble.can_take(known or group):
            raise Conflict(f"The members that could take {name!r} are ending. Submit the jobs as a new ensemble.")
        groups[name] = _joined(known, group) if known else group
        history.append(Entry(at=now, action="add", group=name, count=group.count, reason="More jobs were added"))
    return _awake(ensemble, now).amend(groups=groups), history


def _joined(known: GroupState, more: GroupState) -> GroupState:
    """Baselines count from `added_at`, so it moves up unless earlier tasks still wait."""
    added_at = known.added_at if known.waiting else more.added_at
    return known.model_copy(update={"count": known.count + more.count, "added_at": added_at})


def _awake(ensemble: Ensemble, now: datetime) -> Ensemble:
    """Checked at once, and as often as at first."""
    fields = {"check_at": now, "check_seconds": ensemble.spec.check_seconds}
    return ensemble.amend(crews=tuple(crew.model_copy(update=fields) for crew in ensemble.crews))


def _live(ensemble: Ensemble, what: str) -> Ensemble:
    if ensemble.phase in (Phase.RUNNING, Phase.PAUSED):
        return ensemble
    suggestion = " Submit a new one, with disableTermination if it should wait for more." if "jobs" in what else ""
    raise Conflict(f"Ensemble {ensemble.name!r} is already {ensemble.phase}, so it cannot be {what}.{suggestion}")
