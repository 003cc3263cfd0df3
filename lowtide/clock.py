"""Time, as code reads it and as people do."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime) -> str:
    """RFC 3339 to the second, for messages."""
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
