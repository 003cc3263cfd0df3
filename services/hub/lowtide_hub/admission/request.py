"""A job as a user writes it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue
from pydantic.json_schema import SkipJsonSchema

from lowtide.api.job_spec import InPlace, JobOptions, Manifest, Minutes, Mount, ShortText
from lowtide.api.names import Name
from lowtide.errors import Fault, Refusal
from lowtide.parsing import parse
from lowtide.pods import Placement
from lowtide.quantities import parse_memory_gb, parse_quantity
from lowtide.resources import Resources
from lowtide.runtimes import series_of_pods, series_of_program
from lowtide.values import Amount, Gpus, Input, Instant, Positive, digest_of
from lowtide_hub.jobs.spec import DEFAULT_IMAGE
from lowtide_hub.manifests.reading import with_manifest_read


class Quantities(Input):
    model_config = ConfigDict(serialize_by_alias=True)

    cpu: Annotated[Positive, BeforeValidator(parse_quantity, json_schema_input_type=str | float)]
    memory: Annotated[Amount, BeforeValidator(parse_memory_gb, json_schema_input_type=str | float)] = Field(
        description="`8g` is 8 GiB, and Kubernetes' quantities keep their meaning"
    )
    gpu: Annotated[Gpus, BeforeValidator(parse_quantity, json_schema_input_type=str | int)] = Field(
        0, alias="nvidia.com/gpu"
    )


class JobRequest(JobOptions):
    """Only `cpu` and `mem_gb`, or `resources`, are required."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [
                {"cpu": 1, "mem_gb": 1, "runtime_minutes": 30, "deadline_minutes": 480, "command": ["echo", "done"]}
            ]
        },
    )

    job_id: Name | None = Field(None, description="Makes submitting safe to repeat. By default, a fresh one")
    cpu: Positive | None = Field(None, description="For each container, as are `mem_gb` and `gpu`")
    mem_gb: Amount | None = Field(None, description="In GiB")
    gpu: Gpus | None = None
    resources: Quantities | None = Field(None, description="Stands for `cpu`, `mem_gb` and `gpu`")
    deadline_minutes: Minutes | None = Field(None, description="From submission to the job's end")
    deadline: Instant | None = Field(
        None, description="When the job must have ended. With none, it starts as soon as it can"
    )
    team: Name | None = Field(None, description="Lets the admin submit on a team's behalf, within its limits")
    scaling_group: Name | None = Field(None, description="By default, the first that fits, starting with `default`")
    cluster_mode: ShortText | None = Field(None, description="single-node, multi-node or multi-container")
    mounts: tuple[Mount, ...] = Field((), max_length=100)
    manifest: JsonValue = Field(None, repr=False, description="A batch/v1 Job, or a list of it and its companions")
    in_place: InPlace | None = Field(None, description="For the operator, which adopts Jobs")
    read_manifest: SkipJsonSchema[Manifest | None] = Field(None, exclude=True)
    """Set by `read_request`, never by the user."""
    pod_size: SkipJsonSchema[Resources | None] = Field(None, exclude=True)
    """Nor is this: the size of a manifest's Pods, where its clusters have said that they change it."""

    @property
    def asked(self) -> Resources | None:
        """For each container, if the request says."""
        if stated := self.resources:
            return Resources(cpu=stated.cpu, mem_gb=stated.memory, gpu=stated.gpu)
        if self.cpu is None or self.mem_gb is None:
            return None
        size = Resources(cpu=self.cpu, mem_gb=self.mem_gb, gpu=self.gpu or 0)
        if found := self.read_manifest:
            return self.pod_size or Resources.of(dict(found.placement.size) | dict(size))
        return size

    @property
    def is_only_counted(self) -> bool:
        """It is an adopted Job that was refused and runs all the same, so no rule may keep it off the books."""
        return bool(self.in_place and self.in_place.refusal)

    @property
    def run_of(self) -> str | None:
        """Its manifest's name, if it has no id to go by."""
        return self.read_manifest.name if self.read_manifest and not self.job_id else None

    @property
    def stated_minutes(self) -> float | None:
        """Its estimate, if it gives one."""
        return self.runtime_minutes if "runtime_minutes" in self.model_fields_set else None

    @property
    def series_in_force(self) -> str:
        """The one that it names, or else that of its program. Only the operator knows an adopted Job's program."""
        if self.series or self.in_place:
            return self.series or ""
        if found := self.read_manifest:
            return series_of_pods([found.job["spec"]["template"]["spec"]])
        return series_of_program(self.image, self.command) if self.image or self.command else ""

    def restated(self, changes: dict[str, object]) -> "JobRequest":
        """What was left out stays left out."""
        return JobRequest.model_validate({name: getattr(self, name) for name in self.model_fields_set} | changes)

    @property
    def parts(self) -> int:
        return max(1, self.cluster_size)

    @property
    def mode(self) -> str:
        return self.cluster_mode or ("multi-node" if self.cluster_size > 1 else "single-node")

    @property
    def images(self) -> tuple[str, ...]:
        return self.read_manifest.images if self.read_manifest else (self.image or DEFAULT_IMAGE,)

    def placement(self, per_container: Resources) -> Placement:
        if self.read_manifest:
            return self.read_manifest.placement
        size = per_container.times(1 if self.mode == "multi-node" else self.parts)
        return Placement(size=size, selector=self.node_selector, tolerations=self.tolerations)

    def digest(self) -> str:
        return digest_of(self, without="job_id")


@dataclass(frozen=True)
class ReadRequest:
    request: JobRequest
    """What could be read of the body."""
    faults: tuple[Fault, ...] = ()
    is_a_job: bool = True

    @cached_property
    def series(self) -> str:
        return self.request.series_in_force


_NOT_THE_USERS = ("read_manifest", "pod_size")
_TIMES = {"runtime_minutes", "deadline_minutes", "deadline", "not_before"}


def top_field(fault: Fault) -> str:
    """`mounts`, for a fault in `mounts[0].path`."""
    return re.split(r"[.\[]", fault.field)[0]


def read_request(body: object) -> ReadRequest:
    """Fields that cannot be parsed are set aside, so that the rules can still find the faults in the others."""
    if isinstance(body, dict):
        body = (
            {"manifest": body} if "apiVersion" in body else {k: v for k, v in body.items() if k not in _NOT_THE_USERS}
        )
        if body.get("manifest") is not None:
            try:
                fields, manifest = with_manifest_read(body)
            except Refusal as refusal:
                return ReadRequest(JobRequest(), refusal.faults, is_a_job=False)
            body = fields | {"read_manifest": manifest}
    try:
        return ReadRequest(parse(JobRequest, body))
    except Refusal as refusal:
        faults = refusal.faults
    unreadable = {top_field(fault) for fault in faults}
    if unreadable & _TIMES:
        unreadable |= _TIMES  # a default in place of one would make the others look wrong
    if isinstance(body, dict):
        with suppress(Refusal):
            rest = {key: value for key, value in body.items() if key in JobRequest.model_fields.keys() - unreadable}
            return ReadRequest(parse(JobRequest, rest), faults)
    return ReadRequest(JobRequest(), faults, is_a_job=False)
