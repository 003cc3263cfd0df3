"""What the hub is told of a Workload."""

from datetime import datetime
from typing import Literal

from lowtide.errors import one_line
from lowtide.figures import stamp
from lowtide.kube.kinds import Manifest
from lowtide.kueue import Admission, WorkloadTerms
from lowtide.resources import Resources
from lowtide.values import Value
from lowtide_operator.adoption.jobs import LONGEST_MESSAGE, JobReport
from lowtide_operator.adoption.records import fit_for_counting
from lowtide_operator.adoption.states import State
from lowtide_operator.kueue.admissions import admissions_of
from lowtide_operator.kueue.memory import Memory
from lowtide_operator.kueue.workloads import Workload

_FAILURES = ("Failed", "FailedToStart", "OutOfSync", "OwnerNotFound")


class WorkloadReport(JobReport):
    admissions: tuple[Admission, ...] = ()
    is_inactive: bool = False


class Place(Value):
    """Where a Workload may run, in the hub's names."""

    source: str
    """The UID of the cluster that it was made on."""
    clusters: tuple[str, ...]
    home: str | None = None
    """None under MultiKueue."""
    queue: str = ""


def submission(workload: Workload, place: Place, refusal: Exception | None = None) -> Manifest:
    """The body that submits it. After a `refusal` it runs all the same, so it is sent again only to be counted."""
    terms, shape, of = workload.memory.terms, workload.shape, workload.metadata
    total = Resources.total(each.size.times(each.count) for each in shape.pod_sets)
    fields = {"series": shape.series} | terms.fields | {"image": shape.image, "node_selector": shape.gpu_labels}
    in_place: Manifest = {"uid": of.uid, "created_at": stamp(workload.memory.born_at or of.creation_timestamp)}
    if terms.deadline:
        fields["deadline"], in_place["deadline"] = stamp(terms.capped(terms.deadline)), stamp(terms.deadline)
        in_place["next_run_at"] = terms.next_run_at and stamp(terms.next_run_at)
    if refusal:
        fields, in_place["refusal"] = fit_for_counting(fields, refusal), one_line(str(refusal))
    in_place["workload"] = WorkloadTerms(
        source=place.source,
        namespace=of.namespace,
        name=of.name,
        pod_sets=shape.pod_sets,
        queue=place.queue,
        takes=shape.takes,
        is_held=workload.state in (State.HELD, State.WATCHED) and not refusal,
    ).model_dump(mode="json")
    where = {"home_cluster": place.home, "affinity_clusters": place.clusters}
    size = {"cpu": total.cpu, "mem_gb": total.mem_gb, "gpu": total.gpu}
    return fields | where | size | {"job_id": workload.id, "in_place": in_place}


def to_report(workload: Workload, now: datetime) -> WorkloadReport:
    """What to tell the hub: a held Workload's present terms, or how a released one has gone on."""
    memory = workload.memory
    if workload.state is State.HELD and not workload.is_over:
        return WorkloadReport(deadline=memory.terms.deadline, next_run_at=memory.terms.next_run_at)
    outcome, ended_at, message = _end_of(workload)
    return WorkloadReport(
        resumed_at=memory.released_at,
        admissions=tuple(each for each in admissions_of(workload, now) if not _is_of_a_past_life(each, memory)),
        is_inactive=not workload.is_active,
        outcome=outcome,
        ended_at=ended_at,
        message=message[:LONGEST_MESSAGE],
    )


def _is_of_a_past_life(admission: Admission, memory: Memory) -> bool:
    return bool(admission.evicted_at and memory.born_at and admission.evicted_at <= memory.born_at)


def _end_of(
    workload: Workload,
) -> tuple[Literal["succeeded", "failed", "stopped", "lost"] | None, datetime | None, str]:
    if finished := workload.condition("Finished"):
        has_failed, at = finished.reason in _FAILURES, finished.last_transition_time
        return ("failed", at, finished.message) if has_failed else ("succeeded", at, "")
    if workload.is_over:
        return "lost", workload.metadata.deletion_timestamp or workload.gone_at, "its Workload was deleted"
    if workload.is_deactivated_by_kueue and (evicted := workload.condition("Evicted")):
        return "failed", evicted.last_transition_time, evicted.message
    if workload.state in (State.STOPPING, State.IGNORED):
        return "stopped", None, "its Workload is no longer Lowtide's to run"
    return None, None, ""
