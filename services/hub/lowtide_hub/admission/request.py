"""A job as a user writes it."""

import hashlib
import json
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from lowtide.values import Amount, Input, Instant, Positive
from lowtide_hub.admission.quantities import parse_count, parse_memory_gb
from lowtide_hub.jobs.model import JobOptions, Minutes
from lowtide_hub.names import Name


def _whole(count: float) -> float:
    if count != int(count):
        raise ValueError("must be a whole number; a GPU cannot be shared")
    return count


Gpus = Annotated[Amount, AfterValidator(_whole)]


class Quantities(Input):
    model_config = ConfigDict(serialize_by_alias=True)

    cpu: Annotated[Positive, BeforeValidator(parse_count, json_schema_input_type=str | float)]
    memory: Annotated[Amount, BeforeValidator(parse_memory_gb, json_schema_input_type=str | float)]
    gpu: Annotated[Gpus, BeforeValidator(parse_count, json_schema_input_type=str | int)] = Field(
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
    cpu: Positive | None = None
    mem_gb: Amount | None = Field(None, description="In GiB")
    gpu: Gpus | None = None
    resources: Quantities | None = Field(None, description="Stands for `cpu`, `mem_gb` and `gpu`")
    deadline_minutes: Minutes | None = Field(None, description="From submission to the job's end")
    deadline: Instant | None = Field(None, description="When the job must have ended")

    def digest(self) -> str:
        """Equal for equal requests. Defaults are left out, so that a field added later changes no digest."""
        stated = self.model_dump(mode="json", exclude_defaults=True, exclude={"job_id"})
        return hashlib.sha256(json.dumps(stated, sort_keys=True).encode()).hexdigest()
