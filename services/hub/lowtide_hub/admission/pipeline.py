"""A request becomes a job, or a refusal with every fault at once. Submitting and quoting both come through here."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import TypeVar

from lowtide.api.job_spec import JobOptions, JobSpec
from lowtide.errors import Fault, Refusal
from lowtide.parsing import MOST_FAULTS
from lowtide.resources import RESOURCE_UNITS, Resources
from lowtide_hub.admission import preparers, validators
from lowtide_hub.admission.request import JobRequest, top_field
from lowtide_hub.admission.submission import Preparer, Submission, Validator
from lowtide_hub.jobs.flat import work_of
from lowtide_hub.jobs.model import Job
from lowtide_hub.manifests.reading import DERIVED, with_manifest_read

T = TypeVar("T")
Watch = Callable[[str], AbstractContextManager[object]]
"""Wraps each stage, by name, as a timer does."""

_OPTIONS = tuple(JobOptions.model_fields)
_RESTATED = (*_OPTIONS, *RESOURCE_UNITS, "deadline", "cluster_mode", "scaling_group")
"""What a preparer may change that validators care about."""


@dataclass(frozen=True)
class Pipeline:
    validators: Mapping[str, Validator] = field(default_factory=lambda: validators.BUILT_IN)
    preparers: Mapping[str, Preparer] = field(default_factory=lambda: preparers.BUILT_IN)
    watch: Watch = lambda _stage: nullcontext()

    def admit(self, submission: Submission, unreadable: Sequence[Fault] = ()) -> Job:
        """`unreadable` are the faults of fields that could not be parsed, and are missing from the request."""
        with self.watch("validate"):
            self.validate(submission, unreadable)
        with self.watch("prepare"):
            spec, submission = self._prepare(submission)
        with self.watch("calculate"), _FailureIn("calculate", "resources", submission, "a size"):
            per_container, total = _given(submission.size)
        with self.watch("resolve"), _FailureIn("resolve", "scaling-group", submission, "a scaling group that fits"):
            group = _given(submission.choice.group)
        settled: dict[str, object] = {"per_container": per_container, "total": total, "scaling_group": group.name}
        if submission.verified_user or spec.user_verified:  # no preparer can change who signed in
            settled |= {"user": submission.verified_user or spec.user, "user_verified": bool(submission.verified_user)}
        spec = spec.model_copy(update=settled | ({"may_run_locally": False} if submission.not_local else {}))
        at = min(submission.now, spec.in_place.created_at) if spec.in_place else submission.now
        return Job(
            spec=work_of(spec),
            submitted_at=at,
            first_estimate_g=submission.estimate_g,
            expected=submission.expected,
            watts_ratio=submission.watts_ratio,
            homes=submission.homes,
        )

    def validate(self, submission: Submission, unreadable: Sequence[Fault] = ()) -> None:
        faults, set_aside = list(unreadable), {top_field(fault) for fault in unreadable}
        is_size_unreadable = any(fault.field.startswith(("cpu", "mem_gb", "resources")) for fault in unreadable)
        rules = validators.FOR_COUNTING if submission.request.is_only_counted else self.validators
        for name, validator in rules.items():
            try:
                found = list(map(Fault.model_validate, validator(submission)))
            except Exception as error:
                found = list(_FailureIn("validate", name, submission, "the faults that it found").refusal(error).faults)
            if found and not (name == "size" and is_size_unreadable):
                # What a rule finds in a field that was set aside is about its default, which the user did not write.
                faults += [fault for fault in found if top_field(fault) not in set_aside][:MOST_FAULTS]
        if faults:
            raise Refusal(*faults)

    def _prepare(self, submission: Submission) -> tuple[JobSpec, Submission]:
        """The job, and the submission as an operator's preparers have changed it."""
        spec = _draft(submission)
        excused = submission.excused if submission.request.image else (*submission.excused, "image")
        for name, preparer in self.preparers.items():
            request = submission.request
            with _FailureIn("prepare", name, submission, "a valid JobSpec"):
                before, spec = spec, preparer(spec, submission)
                if name not in preparers.BUILT_IN:
                    spec = JobSpec.model_validate(dict(spec) | {"job_id": submission.job_id})
                    request = _restated(_manifest_restated(name, request, before, spec), before, spec)
            if request is not submission.request:
                # It may have made the job larger, or changed its image.
                earlier = submission
                submission = replace(submission, request=request, excused=excused, known_places=None)
                self.validate(submission)
                spec = _brought_up_to_date(spec, earlier, submission)
        return spec, submission


def _draft(submission: Submission) -> JobSpec:
    request, asked, group = submission.request, submission.request.asked or Resources(), submission.choice.group
    fields = {name: getattr(request, name) for name in _OPTIONS} | {"per_container": asked, "total": asked}
    fields.update(asked, job_id=submission.job_id, deadline=submission.deadline, cluster_mode=request.mode)
    return JobSpec.model_validate(fields | {"scaling_group": group.name} if group else fields)


def _restated(request: JobRequest, before: JobSpec, after: JobSpec) -> JobRequest:
    """The request that would have asked for what a preparer made."""
    changes = {name: getattr(after, name) for name in _RESTATED if getattr(after, name) != getattr(before, name)}
    if changes.keys() & RESOURCE_UNITS.keys():
        changes |= {name: getattr(after, name) for name in RESOURCE_UNITS} | {"resources": None}
    if "deadline" in changes:
        changes["deadline_minutes"] = None
    return request.restated(changes) if changes else request


def _manifest_restated(preparer: str, request: JobRequest, before: JobSpec, after: JobSpec) -> JobRequest:
    """A manifest's Job is what runs, so a preparer must make its changes there. They are read like a user's."""
    if not request.read_manifest:
        return request
    if changed := [name for name in DERIVED if getattr(after, name, None) != getattr(before, name, None)]:
        message = f"the preparer {preparer!r} changed {', '.join(changed)}, which a manifest's Job would not follow"
        suggestion = "Tell an admin, whose rule must change spec.manifest.job or leave manifests alone"
        raise Refusal.of(preparer, "manifest", message, suggestion)
    if after.manifest == before.manifest:
        return request
    objects = [_given(after.manifest).job, *_given(after.manifest).companions]
    fields, found = with_manifest_read({"manifest": objects})
    found = found.model_copy(update={"notes": (*request.read_manifest.notes, f"The hub's rule {preparer} changed it")})
    sizes = {name: fields[name] for name in DERIVED if name in fields}
    return request.restated(sizes | {"read_manifest": found, "pod_size": None})


def _brought_up_to_date(spec: JobSpec, earlier: Submission, submission: Submission) -> JobSpec:
    """Work out again what the built-in preparers derived from a part of the request that has changed."""
    old, new, group = earlier.request, submission.request, submission.choice.group
    if earlier.deadline != submission.deadline:
        spec = spec.model_copy(update={"deadline_minutes": submission.deadline_minutes})
    if old.read_manifest != new.read_manifest:
        sizes = {name: getattr(new, name) for name in ("cpu", "mem_gb", "image", "cluster_size")}
        sizes |= {"gpu": int(new.gpu or 0), "cluster_mode": new.mode}
        spec = preparers.manifest(spec.model_copy(update=sizes), submission)
    elif (old.cluster_size, old.mode, old.ssh) != (new.cluster_size, new.mode, new.ssh):
        spec = preparers.cluster(spec, submission)
    if group and group != earlier.choice.group:
        spec = preparers.mounts(spec, submission).model_copy(update={"scaling_group": group.name})
    return spec


def _given(value: T | None) -> T:
    if value is None:
        raise LookupError("there is none")
    return value


@dataclass(slots=True)
class _FailureIn(AbstractContextManager[object]):
    """Turns a rule's error into a refusal, so that it neither lets the job through unchecked nor takes the hub down."""

    stage: str
    step: str
    submission: Submission
    expected: str

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, Refusal):
            raise self.refusal(error) from error

    def refusal(self, error: Exception) -> Refusal:
        if isinstance(error, Refusal):
            return error
        cause = f"{type(error).__name__}: {error}"[:300]
        request, failed = self.submission.request, f"the {self.stage} stage failed in {self.step!r} on this job"
        message = f"{failed}; it expected {self.expected}, but got {cause}"
        job = request.model_dump(mode="json", exclude_defaults=True, exclude={"env", "command", "manifest"})
        suggestion = "Tell an admin, who can mend that rule or take it out"
        return Refusal(Fault(rule=self.step, field="job", value=job, message=message, suggestion=suggestion))
