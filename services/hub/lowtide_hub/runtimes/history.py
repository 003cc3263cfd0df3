"""The latest completed runs of a series or a team, and what they predict. Runtimes are taken to be log-normal."""

import math
from dataclasses import dataclass
from functools import cached_property
from operator import mul
from statistics import fmean, median
from typing import NamedTuple

from lowtide.runtimes import PRECAUTION
from lowtide_hub.jobs.expectation import ENOUGH_RUNS

Z75, Z90, Z95, Z99 = 0.674, 1.282, 1.645, 2.326
"""Percentiles of the normal distribution."""
PRIOR_RUNS = 4
"""A spread that is presumed weighs as much as this many runs."""
SERIES_SPREAD, LEAST_SPREAD = 0.2, 0.05
"""How much the logarithms of a series' runtimes are presumed to vary: in a new team, and in the steadiest."""
PRIOR_SQUARES = 1
"""A slope that is presumed weighs as much as estimates that have varied by this sum of squares."""
TEAM_PRIOR_SQUARES = 50
"""The same for a team, whose estimates are presumed to be in proportion to its runtimes."""
RUNS_FOR_A_BIAS = 10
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
    p90: float
    p95: float
    p99: float


class Errors(NamedTuple):
    """How wrong a team's estimates have been, as factors on them."""

    runs: int
    bias: float
    """What three in four of them were off by at least, all in one direction. Otherwise 1."""
    noise: float
    """The spread of the logarithms around that."""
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

    def predict(
        self, stated_minutes: float | None, errors: Errors | None = None, spread: float = SERIES_SPREAD
    ) -> Prediction:
        """The next run of a series, in a team whose estimates have those errors and whose series have that spread."""
        if not stated_minutes or not (points := self._by_estimates):
            return self._by_runs.predict(0, slope=0, spread=spread)
        errors, x, runs = errors or self.errors, math.log(stated_minutes), len(self.runs)
        varies = _variance(points.yy, runs - 1, spread)
        # An estimate counts by how sure it is beside the runs. One that has never changed before is changed on purpose.
        presumed = 1 if runs > 1 and math.isclose(points.xx, 0, abs_tol=1e-6) else varies / (varies + errors.noise**2)
        slope = points.slope(presumed=presumed, weight=PRIOR_SQUARES)
        # So few runs may have been chance, and their own estimates still count too.
        share = varies / (varies + runs * errors.noise**2) if runs < ENOUGH_RUNS else 0
        shift = share * (points.x + math.log(errors.bias) - points.y)
        return points.predict(x, slope=slope, spread=min(spread, errors.noise), shift=shift)

    def corrected(self, stated_minutes: float) -> float:
        """A team's estimate less its bias. Where they are noisy, the highest are also the likeliest to be too high."""
        if self.errors.runs < RUNS_FOR_A_BIAS or not (points := self._by_estimates) or not self.is_like(stated_minutes):
            return stated_minutes
        slope = points.slope(presumed=1, weight=TEAM_PRIOR_SQUARES)
        return stated_minutes * self.errors.bias * math.exp((slope - 1) * max(0, math.log(stated_minutes) - points.x))

    @cached_property
    def errors(self) -> Errors:
        """Only runs that passed their estimates widen the percentiles, as one that ends early makes nobody late."""
        logs, runs = self._errors_logs, len(self._errors_logs)
        centre, worst = max(0, median(logs or [0])), max([0, *logs])
        presumed = math.log(PRECAUTION) / _t_quantile(Z99, PRIOR_RUNS)
        spread = math.sqrt(_variance(2 * sum(max(0, each - centre) ** 2 for each in logs), runs, presumed))
        most = worst + math.log(BEYOND_THE_WORST)
        p95, p99 = (math.exp(min(centre + _t_quantile(z, runs + PRIOR_RUNS) * spread, most)) for z in (Z95, Z99))
        bias = median((logs[runs // 4], 0, logs[-1 - runs // 4])) if runs >= RUNS_FOR_A_BIAS else 0
        noise = math.sqrt(_variance(sum((each - bias) ** 2 for each in logs), runs, presumed))
        return Errors(runs, math.exp(bias), noise, p95, p99, worst < math.log(TOLERATED))

    @cached_property
    def usual_spread(self) -> float:
        """How far its runs were from their estimates, as a spread of logarithms that a few wild ones do not widen."""
        logs = self._errors_logs
        seen = median(map(abs, logs or [0])) / Z75
        return max(LEAST_SPREAD, math.sqrt(_variance(len(logs) * seen**2, len(logs), SERIES_SPREAD)))

    @cached_property
    def long_minutes(self) -> float:
        """What 99 of 100 runs stay within, however unlike. It may pass those seen, since long runs end last."""
        if not self.runs:
            return 0
        seen = sorted(each.minutes for each in self.runs)[-1 - len(self.runs) // 100]
        return min(self.predict(None).p99, BEYOND_THE_WORST * seen)

    @cached_property
    def _errors_logs(self) -> list[float]:
        return sorted(math.log(each.minutes / each.stated_minutes) for each in self.runs if each.stated_minutes)

    @cached_property
    def _estimates_range(self) -> tuple[float, float]:
        estimates = [each.stated_minutes or each.minutes for each in self.runs]
        return min(estimates), max(estimates)

    @cached_property
    def _by_runs(self) -> "_Points":
        return _Points.of([0] * len(self.runs), self._logs)

    @cached_property
    def _by_estimates(self) -> "_Points | None":
        if not (stated := [math.log(each.stated_minutes) for each in self.runs if each.stated_minutes]):
            return None
        middle = fmean(stated)
        estimates = [math.log(each.stated_minutes) if each.stated_minutes else middle for each in self.runs]
        return _Points.of(estimates, self._logs)

    @property
    def _logs(self) -> list[float]:
        return [math.log(each.minutes) for each in self.runs]


class _Points(NamedTuple):
    """The logarithms of a series' estimates (x) and runtimes (y): their means, and what is left around those."""

    x: float
    y: float
    around: list[tuple[float, float]]
    xx: float
    xy: float
    yy: float

    @classmethod
    def of(cls, xs: list[float], ys: list[float]) -> "_Points":
        x, y = fmean(xs), fmean(ys)
        dxs, dys = [each - x for each in xs], [each - y for each in ys]
        sums = (sum(map(mul, *pair)) for pair in ((dxs, dxs), (dxs, dys), (dys, dys)))
        return cls(x, y, list(zip(dxs, dys, strict=True)), *sums)

    def slope(self, *, presumed: float, weight: float) -> float:
        return min(1, max(0, (self.xy + weight * presumed) / (self.xx + weight)))

    def predict(self, x: float, *, slope: float, spread: float, shift: float = 0) -> Prediction:
        """By the line of that slope through the means. No percentile is less than the runs themselves have shown."""
        runs, line = len(self.around), self.y + slope * (x - self.x)
        misses, usual = sorted(dy - slope * dx for dx, dy in self.around), line + shift
        doubt = 1 + 1 / runs + (x - self.x) ** 2 / (self.xx + PRIOR_SQUARES)
        width = math.sqrt(doubt * _variance(sum(map(mul, misses, misses)), runs - 1, spread))
        most = max(usual, line + misses[-1]) + math.log(BEYOND_THE_WORST)
        percentiles = (
            min(max(usual + _t_quantile(z, runs - 1 + PRIOR_RUNS) * width, line + seen), most)
            for z, seen in ((Z90, misses[-1 - runs // 10]), (Z95, misses[-1 - runs // 20]), (Z99, misses[-1]))
        )
        return Prediction(*map(math.exp, (usual, *percentiles)))


def _variance(squares: float, freedom: int, presumed_spread: float) -> float:
    return (squares + PRIOR_RUNS * presumed_spread**2) / (freedom + PRIOR_RUNS)


def _t_quantile(z: float, freedom: int) -> float:
    """Student's percentile for that of the normal distribution, by the Cornish-Fisher expansion."""
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
