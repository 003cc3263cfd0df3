"""What the hub is told of a Job, and the little that is read of its answers."""

from pydantic import AliasPath, Field

from lowtide.annotations import LET_GO, NO_PLAN_YET, STARTED_OVER_LIMIT
from lowtide.errors import Refusal, one_line
from lowtide.figures import stamp
from lowtide.kube.kinds import Manifest
from lowtide.pods.gpus import GPU_LABELS
from lowtide.stretches import Stretches, merged
from lowtide.values import Instant, Value
from lowtide_operator.adoption.jobs import AnnotatedJob, JobReport


class Receipt(Value):
    energy_kwh: float
    co2_g: float
    baseline_co2_g: float | None
    saved_g: float | None
    basis: str
    synthetic: bool
    energy_basis: str = "modelled"
    awaits_meters: bool = False


class Quote(Value):
    """The hub's quote. Only its reason is given if the Job could not be placed."""

    reason: str
    start: Instant | None = None
    estimated_co2_g: float | None = None
    baseline_co2_g: float | None = None
    saved_g: float | None = None


class _Attempt(Value):
    ran: Stretches = ()
    ended_at: Instant | None = None


class HubRecord(Value):
    job_id: str
    team: str = Field(validation_alias=AliasPath("metadata", "team"))
    cluster: str | None = Field(validation_alias=AliasPath("spec", "home_cluster"))
    namespace: str = Field("", validation_alias=AliasPath("spec", "manifest", "job", "metadata", "namespace"))
    name: str = Field("", validation_alias=AliasPath("spec", "manifest", "job", "metadata", "name"))
    uid: str = Field(validation_alias=AliasPath("spec", "in_place", "uid"))
    refusal: str = Field("", validation_alias=AliasPath("spec", "in_place", "refusal"))
    deadline: Instant | None = Field(None, validation_alias=AliasPath("spec", "deadline"))
    own_deadline: Instant | None = Field(None, validation_alias=AliasPath("spec", "in_place", "deadline"))
    next_run_at: Instant | None = Field(None, validation_alias=AliasPath("spec", "in_place", "next_run_at"))
    gate: str = Field(validation_alias=AliasPath("spec", "dispatching_gates", 0, "status"))
    reason: str = Field(validation_alias=AliasPath("spec", "dispatching_gates", 0, "reason"))
    planned_start: Instant | None = Field(validation_alias=AliasPath("metadata", "planned_start"))
    allowed_minutes: float | None = Field(None, validation_alias=AliasPath("metadata", "expected_runtime_minutes"))
    phase: str = Field(validation_alias=AliasPath("status", "phase"))
    paused_until: Instant | None = Field(None, validation_alias=AliasPath("status", "paused_until"))
    message: str = Field("", validation_alias=AliasPath("status", "message"))
    ended_at: Instant | None = Field(validation_alias=AliasPath("status", "completion_time"))
    attempts: tuple[_Attempt, ...] = Field(validation_alias=AliasPath("status", "attempts"))
    receipt: Receipt | None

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
