"""What is allowed for a runtime before any has been learned, and which runs are alike.

The hub plans by these, and the operator lets a hold lapse by them until it has heard from the hub.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

ASSUMED_MINUTES = 60
"""For a job with no estimate and no history."""
LONGEST_MINUTES = 100 * 365 * 24 * 60
"""So that no runtime can push a date off the calendar."""
PRECAUTION = 1.5
"""An estimate that nothing has tested may be too low by this factor."""


def half_of_the_slack(minutes: float, window_minutes: float) -> float:
    """The runtime to allow for, so that a job of that length waits for at most half of the time that it could."""
    return min(window_minutes, (minutes + window_minutes) / 2)


def allowed_unlearned(stated_minutes: float | None, window_minutes: float) -> float:
    """The minutes to allow for a job with no history, which has that long from its earliest start to its deadline."""
    if stated_minutes is None:
        return half_of_the_slack(ASSUMED_MINUTES, window_minutes)
    return max(stated_minutes, min(PRECAUTION * stated_minutes, half_of_the_slack(stated_minutes, window_minutes)))


def series_of_program(*parts: object) -> str:
    """Name a series by a digest, since a command may be long or hold a secret."""
    return f"program/{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]}"


def series_of_pods(specs: Iterable[Mapping[str, Any]]) -> str:
    """The series of the jobs whose Pods have these images, commands and arguments."""
    containers = (each for spec in specs for each in spec.get("containers") or ())
    return series_of_program(*([each.get(key) for key in ("image", "command", "args")] for each in containers))
