"""A team's webhooks as the API shows them."""

from enum import StrEnum

from pydantic import Field

from lowtide.values import Instant, Value

HIDDEN = "…"
"""Stands for the part of a URL that is not shown."""


class Topic(StrEnum):
    STARTED = "job.started"
    ENDED = "job.ended"
    FAILED = "job.failed"
    WILL_BE_LATE = "job.will-be-late"
    BUDGET_NEARLY_SPENT = "budget.nearly-spent"


class DeliveryResult(Value):
    at: Instant
    event: Topic
    delivered: bool
    status_code: int | None = Field(description="The receiver's, if it answered")
    message: str


class WebhookRecord(Value):
    id: str
    url: str = Field(description=f"Its scheme, host and port. `{HIDDEN}` stands for the rest, which may hold a token")
    events: tuple[Topic, ...] | None = Field(description="Null means all")
    pending: int = Field(description="Deliveries that wait for an attempt")
    given_up: int = Field(description="Deliveries that never arrived, and are no longer tried")
    last_result: DeliveryResult | None
