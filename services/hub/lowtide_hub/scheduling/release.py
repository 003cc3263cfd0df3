"""The emergency switch."""

from datetime import datetime
from typing import Literal

from lowtide.values import Instant, Value

EVERY_HOLD: Literal["every-hold"] = "every-hold"


class Release(Value):
    """Until it expires, no job waits for a cleaner time, and none is moved."""

    name: Literal["every-hold"] = EVERY_HOLD
    until: Instant
    reason: str = ""


def in_force(release: Release | None, now: datetime) -> Release | None:
    return release if release and now < release.until else None
