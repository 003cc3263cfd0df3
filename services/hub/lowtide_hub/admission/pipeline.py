"""A request becomes a job, or a refusal with every fault at once. Submitting and quoting both come through here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import TypeVar

from lowtide.errors import Fault, Refusal
from lowtide.parsing import MOST_FAULTS
from lowtide.resources import Resources
from lowtide_hub.admission import preparers, validators
from lowtide_hub.admission.request import JobRequest
from lowtide_hub.admission.submission import Preparer, Submission, Validator
from lowtide_hub.jobs.model import Job
from lowtide_hub.jobs.spec import JobOptions, JobSpec

T = TypeVar("T")
Watch = Callable[[str], AbstractContextManager[object]]
"""Wraps each stage, by name, as a timer does."""

_RESTATED = (*JobOptions.model_fields, "cpu", "mem_gb", "gpu", "deadline")
"""What a preparer may change that validators care about."""


@dataclass(frozen=True)
class Pipeline:
    validators: Mapping[str, Validator] = field(default_factory=lambda: validators.BUILT_IN)
    preparers: Mapping[str, Preparer] = field(default_factory=lambda: preparers.BUILT_IN)
    watch: Watch = lambda _stage: nullcontext()

    def admit(self, submission: Submission, unreadable: Sequence[Fault] = ()) -> Job:
        """`unreadable` are the faults of fields that could not be parsed, and are missing from the request."""
        with self.watch("validate"):
            self._validate(submission, unreadable)
        with self.watch("prepare"):
            spec = self._prepare(submission)
            if self.preparers.keys() - preparers.BUILT_IN.keys():
                # An operator's preparer may have made the job larger, or changed its image.
                submission = replace(submission, request=_restated(submission.request, spec))
                self._validate(submission, ())
        with self.watch("calculate"), _failure_in("calculate", "resources", submission, "a size"):
            per_container, total = _given(submission.size)
        with self.watch("resolve"), _failure_in("resolve", "scaling-group", submission, "a scaling group that fits"):
            group = _given(submission.choice.group)
        spec = spec.model_copy(update={"per_container": per_container, "total": total, "scaling_group": group.name})
        return Job(spec=spec, submitted_at=submission.now, first_estimate_g=submission.estimate_g)

    def _validate(self, submission: Submission, unreadable: Sequence[Fault]) -> None:
        faults = list(unreadable)
        is_size_unreadable = any(fault.field.startswith(("cpu", "mem_gb", "resources")) for fault in unreadable)
        for name, validator in self.validators.items():
            try:
                with _failure_in("validate", name, submission, "the faults that it found"):
                    found = [Fault.model_validate(fault) for fault in validator(submission)]
            except Refusal as refusal:
                found = list(refusal.faults)
            faults += [] if name == "size" and is_size_unreadable else found[:MOST_FAULTS]
        if faults:
            raise Refusal(*faults)

    def _prepare(self, submission: Submission) -> JobSpec:
        request, asked = submission.request, submission.request.asked or Resources()
        options = {name: getattr(request, name) for name in JobOptions.model_fields}
        sizes = {"cpu": asked.cpu, "mem_gb": asked.mem_gb, "gpu": asked.gpu, "per_container": asked, "total": asked}
        spec = JobSpec.model_validate(options | sizes | {"job_id": submission.job_id})
        for name, preparer in self.preparers.items():
            with _failure_in("prepare", name, submission, "a valid JobSpec"):
                spec = preparer(spec, submission)
                if name not in preparers.BUILT_IN:
                    spec = JobSpec.model_validate(dict(spec) | {"job_id": submission.job_id})
        return spec


def _restated(request: JobRequest, spec: JobSpec) -> JobRequest:
    changes = {name: getattr(spec, name) for name in _RESTATED}
    return request.model_copy(update=changes | {"resources": None, "deadline_minutes": None})


def _given(value: T | None) -> T:
    if value is None:
        raise LookupError("there is none")
    return value


@contextmanager
def _failure_in(stage: str, step: str, submission: Submission, expected: str) -> Iterator[None]:
    """A rule that breaks refuses the job, rather than letting it through unchecked or taking the hub down."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:300]
        fault = Fault(
            rule=step,
            field="job_id",
            value=submission.job_id,
            message=f"the {stage} stage failed in {step!r} on this job; it expected {expected}, but got {cause}",
            suggestion="Tell the hub's operator, who can mend that rule or take it out",
        )
        raise Refusal(fault) from error
