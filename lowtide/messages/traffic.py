"""Between the decision engine and the routers and consumers of routed services. A service is named `NS/NAME`."""

import re
from typing import Annotated

from pydantic import Field, NonNegativeInt

from lowtide.messages import Call, Event
from lowtide.values import Instant, Value

FULL_PRECISION = 100
DEFAULT_MOST_REPLICAS = 10


def flavour_name(precision: int) -> str:
    return f"precision-{precision}"


def service_name(text: str) -> str:
    """Both parts are Kubernetes labels. They hold no dot, so no two services can share a queue's name."""
    if not re.fullmatch(r"{0}/{0}".format("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"), text):
        raise ValueError("is not a service's name; write NS/NAME, in lower-case letters, digits and '-'")
    return text


def schedule_key(service: str) -> str:
    """Where the latest `Weights` are cached, for routers and consumers that have just started."""
    return f"schedule:{service}"


class Weights(Value):
    by_precision: dict[int, int]
    """Every flavour in use, by its percent of precision. They add up to 100."""
    made_at: Instant
    valid_until: Instant


class SchedulePublished(Event):
    """A routed service has these weights until this time."""

    topic = "schedule.published"

    service: str
    weights: Weights


class RequestsServed(Event):
    """All that one consumer has served since it started, so that a repeated or late report changes nothing."""

    topic = "requests.served"

    service: str
    boot: str
    by_precision: dict[Annotated[int, Field(ge=1, le=FULL_PRECISION)], NonNegativeInt]
    longest_wait_seconds: float = 0
    """That a call spent in its queue, since the last report."""
    at: Instant


class CallsAbandoned(Event):
    """The clients of these routed calls have left."""

    topic = "calls.abandoned"

    service: str
    router: str
    numbers: tuple[int, ...]


class TrafficPoint(Value):
    """One schedule, in brief."""

    at: Instant
    weights: dict[int, int]
    precision: float
    """That those weights are expected to give."""
    balance: float
    throttle: float
    intensity: float | None
    requests_so_far: int | None = None
    """In the service's whole life. Null in what earlier releases kept."""
    mean_precision_so_far: float | None = None
    until: Instant | None = None
    """Set where no schedule followed in time: nothing is known from then to the next point."""


class ServiceTraffic(Value):
    name: str
    policy: str
    target_precision: float
    credit_min: float
    credit_max: float
    requests: int
    mean_precision: float | None
    """Of those requests."""
    counted_since: Instant | None = None
    """The requests are those since this time: the period's first reading, or the service's first request."""
    warnings: tuple[str, ...]
    history: tuple[TrafficPoint, ...]


class TrafficRead(Value):
    services: tuple[ServiceTraffic, ...]


class ReadTraffic(Call[TrafficRead]):
    """Each routed service's weights, ledger and recent history, for the dashboard."""

    topic = "engine.read-traffic"

    since: Instant
