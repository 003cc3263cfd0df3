"""When Kueue let a Workload run. Its conditions show only the latest time, so the earlier ones are in its memory."""

from datetime import datetime, timedelta

from lowtide.kueue import MOST_ADMISSIONS, Admission
from lowtide_operator.kueue.workloads import Workload

LONGEST_MESSAGE = 300


def admissions_of(workload: Workload, now: datetime) -> tuple[Admission, ...]:
    """Those in its memory, brought up to date with its conditions."""
    found, admitted_at = list(workload.memory.admissions), workload.since("Admitted")
    last = found[-1] if found else None
    number = last.number + 1 if last else 1
    unseen = timedelta(seconds=max(0, workload.past_seconds - workload.memory.counted_seconds))
    if last and not last.evicted_at and admitted_at and admitted_at > last.at:
        found[-1] = last.model_copy(
            update={"evicted_at": min(admitted_at, last.at + unseen if unseen else admitted_at)}
        )
    if admitted_at and (not last or admitted_at > last.at):
        found.append(Admission(number=number, at=admitted_at, cluster=workload.worker))
    elif not admitted_at and not last and unseen and (ended_at := _unadmitted_at(workload)):
        found.append(Admission(number=number, at=ended_at - unseen))  # all of it passed while the operator was away
    if found and not found[-1].evicted_at:
        found[-1] = _with_its_eviction(found[-1], workload, now)
    return tuple(found[-MOST_ADMISSIONS:])


def _unadmitted_at(workload: Workload) -> datetime | None:
    found = workload.conditions.get("Admitted")
    return found.last_transition_time if found and found.status != "True" else None


def _with_its_eviction(admission: Admission, workload: Workload, now: datetime) -> Admission:
    """An `Evicted` from before the admission is that of our own hold, which only the owner's controller clears."""
    evicted, evicted_at = workload.condition("Evicted"), workload.since("Evicted")
    if evicted and evicted_at == admission.at and evicted.reason == "Deactivated" and workload.is_active:
        evicted_at = None
    if not evicted or not evicted_at or evicted_at < admission.at:
        finished_at, evicted_at = workload.since("Finished"), _unadmitted_at(workload)
        if finished_at or workload.gone_at or (workload.is_active and workload.condition("Admitted")):
            return admission
        evicted = workload.conditions.get("Requeued") if evicted_at else None
    reason, message = (evicted.reason, evicted.message) if evicted else ("", "")
    at = max(admission.at, evicted_at or now.replace(microsecond=0))
    return admission.model_copy(update={"evicted_at": at, "reason": reason[:253], "message": message[:LONGEST_MESSAGE]})
