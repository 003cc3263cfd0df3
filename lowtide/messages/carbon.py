"""What the decision engine tells others about the grid."""

from lowtide.carbon import Series, ZoneWarnings
from lowtide.messages import Call, Event
from lowtide.values import Instant, Value


class Span(Value):
    zone: str
    start: Instant
    end: Instant


class CarbonRead(Value):
    series: tuple[Series, ...]
    """One for each span asked for, in order, covering all of it."""


class ReadCarbon(Call[CarbonRead]):
    """The intensity of some zones over some spans."""

    topic = "engine.read-carbon"

    spans: tuple[Span, ...]


class CheckZone(Call[ZoneWarnings]):
    """Whether a cluster may use this zone. If no source serves it, the answer is a `Refusal` with a suggestion."""

    topic = "engine.check-zone"

    zone: str


class ForecastChanged(Event):
    """Some zones have a new forecast, or new actual values."""

    topic = "forecast.changed"

    zones: tuple[str, ...]
    at: Instant
