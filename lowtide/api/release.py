"""The emergency switch that releases every hold, as the API takes and shows it."""

from typing import Annotated

from pydantic import Field

from lowtide.api.job_spec import ShortText
from lowtide.values import Input, Instant, Positive, Value


class ReleaseRequest(Input):
    minutes: Annotated[Positive, Field(le=7 * 24 * 60)] = Field(60, description="How long until it expires")
    reason: ShortText = ""


class ReleaseRecord(Value):
    active: bool
    until: Instant | None = None
    reason: str = ""
