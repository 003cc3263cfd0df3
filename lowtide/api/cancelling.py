"""The request that cancels many jobs, and its reply."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lowtide.values import Input, Text, Value

MOST_CANCELLED = 2000
"""How many jobs one request looks at."""

Word = Annotated[Text, Field(min_length=1)]


class CancelRequest(Input):
    """Either `ids`, or at least one of `project`, `team` and `phase`. A job must match all that are given."""

    ids: Annotated[tuple[Text, ...], Field(min_length=1, max_length=MOST_CANCELLED)] | None = None
    project: Word | None = None
    team: Word | None = Field(None, description="With `ids`, whose they are")
    phase: Literal["Pending", "Running"] | None = None
    cursor: Annotated[int, Field(ge=1, lt=2**63)] | None = Field(None, description="The last reply's `next`")

    @model_validator(mode="after")
    def _says_which(self) -> Self:
        if not (self.ids or self.project or self.team or self.phase):
            raise ValueError("does not say which jobs to cancel; give ids, a project, a team or a phase")
        if self.ids and (self.project or self.phase or self.cursor):
            raise ValueError("has both ids and a filter; give only one of them")
        return self


class CancelledJob(Value):
    job_id: str
    team: str


class NotCancelled(Value):
    job_id: str
    status: int = Field(description="What cancelling it alone would have answered: 404 or 409")
    detail: str


class Cancellations(Value):
    cancelled: tuple[CancelledJob, ...]
    failed: tuple[NotCancelled, ...] = Field((), description="Those among `ids` that are unknown or have ended")
    next: int | None = Field(None, description="Send the same request with this as its `cursor`, until it is null")
