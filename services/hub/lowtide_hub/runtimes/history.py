"""The latest completed runs of a series or a team, and what they predict. Runtimes are taken to be log-normal."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from lowtide.runtimes import PRECAUTION

Z95, Z99 = 1.645, 2.326
"""Percentiles of the normal distribution."""
PRIOR_RUNS = 4
"""A spread that is presumed weighs as much as this many runs."""
SERIES_SPREAD = 0.2
"""How much the logarithms of a series' runtimes are presumed to vary."""
TRUST_IN_ESTIMATES = 0.25
"""A series' runtimes are presumed to follow its estimates, until those have varied by more than this sum of squares."""
BEYOND_THE_WORST = 4
"""No more than this many times the worst run is allowed for, since runs that end early widen a spread too."""
UNLIKE = 4
"""An estimate that is this many times outside all of a series' own is for another kind of run."""
TOLERATED = 1.1
"""An estimate held if its run passed it by less than this factor."""


class CompletedRun(NamedTuple):
    minutes: float
    stated_minutes: float | None


class Prediction(NamedTuple):
    usual: float
    p95: float
    p99: float
    longest: float
    """The longest run so far, scaled to this job's estimate."""


class Errors(NamedTuple):
    """How wrong a team's estimates have been, as factors on them."""

    runs: int
    p95: float
    p99: float
    have_held: bool


@dataclass(frozen=True)
class History:
    runs: tuple[CompletedRun, ...] = ()
    """The latest first."""

    def is_like(self, stated_minutes: float | None) -> bool:
        """Whether its runs say anything of a job with that estimate."""
        if not self.runs or stated_minutes is None:
            return bool(self.runs)
        least, most = self._estimates_range
        return least / UNLIKE <= stated_minutes <= most * UNLIKE

    def predict(self, stated_minutes: float | None) -> Prediction:
        """The next run of a series. Its estimate counts as far as the earlier ones have told long runs from short."""
        return self._by_estimates.at(math.log(stated_minutes)) if stated_minutes else self._by_runs.at(0)

    @cached_property
    def errors(self) -> Errors:
        """Only runs that passed their estimates widen it, as one that ends early makes nobody late."""
        logs = [math.log(each.minutes / each.stated_minutes) for each in self.runs if each.stated_minutes]
        centre, worst = max(0, median(logs or [0])), max([0, *logs])
        presumed = PRIOR_RUNS * (math.log(PRECAUTION) / _t_quantile(Z99, PRIOR_RUNS)) ** 2
        squares, weight = 2 * sum(max(0, each - centre) ** 2 for each in logs), len(logs) + PRIOR_RUNS
        spread, most = math.sqrt((squares + presumed) / weight), worst + math.log(BEYOND_THE_WORST)
        p95, p99 = (math.exp(min(centre + _t_quantile(z, weight) * spread, most)) for z in (Z95, Z99))
        return Errors(len(logs), p95, p99, worst < math.log(TOLERATED))

    @cached_property
    def long_minutes(self) -> float:
        """What 99 of 100 of its runs stayed within, however unlike they were."""
        return sorted(each.minutes for each in self.runs)[-1 - len(self.runs) // 100] if self.runs else 0

    @cached_property
    def _estimates_range(self) -> tuple[float, float]:
        estimates = [each.stated_minutes or each.minutes for each in self.runs]
        return min(estimates), max(estimates)

    @cached_property
    def _by_runs(self) -> "_Line":
        return _Line.through([0] * len(self.runs), self._logs, presumed_slope=0)

    @cached_property
    def _by_estimates(self) -> "_Line":
        if not (stated := [math.log(each.stated_minutes) for each in self.runs if each.stated_minutes]):
            return self._by_runs
        middle = fmean(stated)
        estimates = [math.log(each.stated_minutes) if each.stated_minutes else middle for each in self.runs]
        return _Line.through(estimates, self._logs, presumed_slope=1)

    @property
    def _logs(self) -> list[float]:
        return [math.log(each.minutes) for each in self.runs]


class _Line(NamedTuple):
    """A ridge regression of the runtimes' logarithms on the estimates'."""

    runs: int
    x: float
    y: float
    slope: float
    slope_doubt: float
    spread: float
    bad: float
    """The miss that only one run in twenty has passed."""
    worst: float

    @classmethod
    def through(cls, xs: list[float], ys: list[float], presumed_slope: float) -> "_Line":
        x, y = fmean(xs), fmean(ys)
        points = [(one - x, other - y) for one, other in zip(xs, ys, strict=True)]
        weight = sum(dx * dx for dx, _ in points) + TRUST_IN_ESTIMATES
        slope = min(1, max(0, (sum(dx * dy for dx, dy in points) + TRUST_IN_ESTIMATES * presumed_slope) / weight))
        misses = sorted(dy - slope * dx for dx, dy in points)
        variance = (sum(each**2 for each in misses) + PRIOR_RUNS * SERIES_SPREAD**2) / (len(xs) - 1 + PRIOR_RUNS)
        bad = misses[-1 - len(misses) // 20]
        return cls(len(xs), x, y, slope, presumed_slope / weight, math.sqrt(variance), bad, misses[-1])

    def at(self, x: float) -> Prediction:
        usual = self.y + self.slope * (x - self.x)
        doubt = math.sqrt(1 + 1 / self.runs + self.slope_doubt * (x - self.x) ** 2)
        freedom, most = self.runs - 1 + PRIOR_RUNS, self.worst + math.log(BEYOND_THE_WORST)
        p95, p99 = (
            min(max(_t_quantile(z, freedom) * self.spread * doubt, seen), most)
            for z, seen in ((Z95, self.bad), (Z99, self.worst))
        )
        return Prediction(*(math.exp(usual + above) for above in (0, p95, p99, self.worst)))


def _t_quantile(z: float, freedom: int) -> float:
    """Student's percentile for that of the normal distribution, by the Cornish-Fisher expansion."""
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
