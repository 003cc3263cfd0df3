"""What the hub is told of a Job, and the little that is kept of its answers."""

from typing import Self

from lowtide.annotations import LET_GO, NO_PLAN_YET, STARTED_OVER_LIMIT
from lowtide.api.jobs import JobRecord
from lowtide.errors import Refusal, one_line
from lowtide.figures import stamp
from lowtide.kube.kinds import Manifest
from lowtide.pods.gpus import GPU_LABELS
from lowtide.stretches import Stretches, merged
from lowtide.values import Instant, Value
from lowtide_operator.adoption.jobs import AnnotatedJob, JobReport


class Receipt(Value):
    """The figures that are written on a Job."""

    energy_kwh: float
    co2_g: float
    baseline_co2_g: float | None
    saved_g: float | None
    basis: str
    synthetic: bool
    energy_basis: str = "modelled"
    awaits_meters: bool = False


class _Attempt(Value):
    ran: Stretches = ()
    ended_at: Instant | None = None


class HubRecord(Value):
    """What the operator keeps of a job's record. It holds thousands, and a whole one is far larger."""

    job_id: str
    team: str
    cluster: str | None
    namespace: str = ""
    name: str = ""
    uid: str
    refusal: str = ""
    deadline: Instant | None = None
    own_deadline: Instant | None = None
    next_run_at: Instant | None = None
    gate: str
    reason: str
    planned_start: Instant | None
    planned_on: str | None = None
    allowed_minutes: float | None = None
    runtime_minutes: float
    phase: str
    paused_until: Instant | None = None
    message: str = ""
    ended_at: Instant | None
    attempts: tuple[_Attempt, ...]
    receipt: Receipt | None

    @classmethod
    def of(cls, record: JobRecord) -> Self:
        spec, status, metadata = record.spec, record.status, record.metadata
        if not (in_place := spec.in_place):
            raise ValueError(f"the hub's job {record.job_id!r} is not one that an operator submitted")
        of_job = spec.manifest.job.get("metadata", {}) if spec.manifest else {}
        return cls(
            job_id=record.job_id,
            team=metadata.team,
            cluster=spec.home_cluster,
            namespace=of_job.get("namespace", ""),
            name=of_job.get("name", ""),
            uid=in_place.uid,
            refusal=in_place.refusal,
            deadline=spec.deadline,
            own_deadline=in_place.deadline,
            next_run_at=in_place.next_run_at,
            gate=spec.dispatching_gates[0].status,
            reason=spec.dispatching_gates[0].reason,
            planned_start=metadata.planned_start,
            planned_on=spec.target_cluster,
            allowed_minutes=metadata.expected_runtime_minutes,
            runtime_minutes=metadata.usual_runtime_minutes,
            phase=str(status.phase),
            paused_until=status.paused_until,
            message=status.message,
            ended_at=status.completion_time,
            attempts=tuple(_Attempt(ran=each.ran, ended_at=each.ended_at) for each in status.attempts),
            receipt=record.receipt and Receipt.model_validate(record.receipt, from_attributes=True),
        )

    @property
    def is_over(self) -> bool:
        """Whether it and its runs have ended. A cancelled job's run ends only once it is seen to stop."""
        return bool(self.ended_at) and all(each.ended_at for each in self.attempts)

    @property
    def is_cancelled_by_a_user(self) -> bool:
        return self.phase == "Cancelled" and self.message != LET_GO

    @property
    def is_unplanned_yet(self) -> bool:
        return self.reason == NO_PLAN_YET

    @property
    def started_over_limit(self) -> bool:
        return self.reason.startswith(STARTED_OVER_LIMIT)

    def lacks(self, seen: JobReport) -> bool:
        heard = self.attempts[-1].ran if self.attempts else ()
        is_news = seen.outcome or (seen.resumed_at and not self.attempts) or merged(heard, seen.ran) != heard
        are_new_terms = (seen.deadline, seen.next_run_at) != (self.own_deadline, self.next_run_at)
        return not self.is_over and bool(is_news or (seen.deadline and are_new_terms and not self.attempts))


def submission(job: AnnotatedJob, cluster: str, refusal: Exception | None = None) -> Manifest:
    """The body that submits a Job: its Pod's shape, without commands and variables, which may hold secrets.

    After a `refusal` the Job runs all the same, so it is sent again only to be counted, less whatever was at fault.
    """
    in_place = {"uid": job.metadata.uid, "created_at": stamp(job.metadata.creation_timestamp)}
    if not isinstance(terms := job.terms, Refusal):
        fields = terms.fields | {"deadline": stamp(job.capped(terms.deadline))}
        in_place["deadline"] = stamp(terms.deadline)
        if next_run_at := job.next_run_at:
            in_place["next_run_at"] = stamp(next_run_at)
    elif refusal:
        fields = {}
    else:
        raise Refusal(*terms.faults)
    if refusal:
        fields = fit_for_counting(fields, refusal)
        in_place["refusal"] = one_line(str(refusal))
    pod = job.spec["template"]["spec"]
    shape = _only(pod, "restartPolicy", "resources", "overhead", "resourceClaims", "runtimeClassName")
    if fields.get("pausable"):
        shape |= _only(pod, "terminationGracePeriodSeconds")
    if selector := _only(pod.get("nodeSelector", {}), *GPU_LABELS):
        shape["nodeSelector"] = selector
    if of_nodes := pod.get("affinity", {}).get("nodeAffinity"):
        shape["affinity"] = {"nodeAffinity": of_nodes}
    shape |= {
        part: [_only(each, "name", "image", "resources", "restartPolicy") for each in pod.get(part, ())]
        for part in ("containers", "initContainers")
    }
    return (
        {"series": job.series}
        | fields
        | {
            "job_id": job.id,
            "home_cluster": cluster,
            "in_place": in_place,
            "manifest": {
                "apiVersion": "batch/v1",
                "kind": "Job",
                "metadata": {"name": job.name, "namespace": job.namespace},
                "spec": _only(job.spec, "parallelism", "completions") | {"template": {"spec": shape}},
            },
        }
    )


def fit_for_counting(fields: Manifest, refusal: Exception) -> Manifest:
    """The fields less those that were at fault, or could be."""
    at_fault = {fault.field for fault in refusal.faults} if isinstance(refusal, Refusal) else set()
    return _only(fields, *fields.keys() - at_fault - {"priority", "scaling_group"})


def _only(found: Manifest, *keys: str) -> Manifest:
    return {key: found[key] for key in keys if key in found}
