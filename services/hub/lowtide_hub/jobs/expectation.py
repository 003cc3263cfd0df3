"""What earlier runs said of a job's runtime, when they were last consulted for it."""

import math
from dataclasses import dataclass
from datetime import datetime

from lowtide.runtimes import half_of_the_slack

ENOUGH_RUNS = 3
"""From this many on, a series' runs speak for themselves."""
MARGINS_SHARE = 0.25
"""Past this share of its slack a margin costs much of a job's saving, so it is cut back towards `least_minutes`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Expectation:
    series: str = ""
    """The one that it names, or else its default. Empty if it is in none."""
    is_stated: bool = True
    """False if the job has no estimate, so that its `runtime_minutes` is only the default."""
    usual_minutes: float | None = None
    """None unless its series has taught it, or its team's estimates have a bias."""
    high_minutes: float = 0
    """What 99 of 100 such runs are thought to stay within."""
    least_minutes: float = 0
    """The same for 95 of 100, or for 90 if it has both an estimate and a series to go by."""
    runs: int = 0
    """Of its series."""
    team_runs: int = 0
    """Its team's runs that stood in for those, while there were none."""
    is_precaution: bool = False
    """No run has passed its estimate, so `high_minutes` rests on doubt alone and takes at most half of the slack."""

    @property
    def is_learned(self) -> bool:
        return self.runs >= ENOUGH_RUNS

    def usual(self, runtime_minutes: float, window_minutes: float) -> float:
        """What carbon and room go by. A mere default is kept within the job's window, or it would count as late."""
        if self.usual_minutes or self.is_stated or not 0 < window_minutes <= runtime_minutes:
            return self.usual_minutes or runtime_minutes
        return window_minutes / 2

    def allowed(self, runtime_minutes: float, window_minutes: float, most_minutes: float) -> float:
        """What the latest start goes by. A run is stopped after `most_minutes`."""
        usual, high = self.usual(runtime_minutes, window_minutes), min(self.high_minutes, most_minutes)
        if self.is_stated or self.is_learned:
            share = 0.5 if self.is_precaution else MARGINS_SHARE
            high = min(high, max(self.least_minutes, usual + share * (window_minutes - usual)))
            return max(usual, high, runtime_minutes if self.is_stated else 0)
        if window_minutes == math.inf:
            return max(usual, high)
        return max(usual, min(high, window_minutes), half_of_the_slack(max(usual, runtime_minutes), window_minutes))


def window_minutes(submitted_at: datetime, not_before: datetime | None, deadline: datetime | None) -> float:
    """From a job's earliest start to its deadline."""
    return (deadline - max(submitted_at, not_before or submitted_at)).total_seconds() / 60 if deadline else math.inf
