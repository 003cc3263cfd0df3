"""The best start for one piece of work in one zone, by the planner's rules. It does no I/O."""

import math
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np

from lowtide.carbon import Kind
from lowtide.durations import format_duration
from lowtide.resources import TOLERANCE
from lowtide.sites import spot_carbon
from lowtide_decision_engine.carbon.curve import EPOCH, Curve, Floats
from lowtide_decision_engine.carbon.waiting import price_of_waiting

MOST_STARTS = 100_000


@dataclass(frozen=True)
class WaitTerms:
    zone: str
    runtime: timedelta
    deadline: datetime
    slot: timedelta
    margin: timedelta
    horizon: timedelta
    wait_percent_per_hour: float
    later_steps: timedelta = timedelta()
    """What follows the work needs this long, before the deadline too."""

    @property
    def needed(self) -> timedelta:
        return self.runtime + self.later_steps

    @property
    def latest_start(self) -> datetime:
        return self.deadline - self.needed - self.margin


@dataclass(frozen=True)
class Choice:
    start: datetime
    reason: str
    intensity: float | None = None
    """The mean over the run, in g/kWh. None without a usable forecast."""
    intensity_at_once: float | None = None
    """The same for a start without waiting. None if any of that run is unknown."""
    source: str | None = None
    notes: tuple[str, ...] = ()
    kind: Kind = field(default_factory=Kind)
    filled: bool = False
    """Some of the run's carbon is unknown, and another value stands in for it."""

    @property
    def saving_percent(self) -> float | None:
        if self.filled or self.intensity is None or self.intensity_at_once is None:
            return None
        return round(100 * (1 - self.intensity / self.intensity_at_once), 2) if self.intensity_at_once else 0.0

    def against(self, first: "Choice") -> "Choice":
        """Measure it against the start at once that the first choice saw, unless the source is now of another kind."""
        is_alike = self.kind.is_marginal == first.kind.is_marginal
        return replace(self, intensity_at_once=first.intensity_at_once if is_alike else None)


def without_forecast(now: datetime, why: str) -> Choice:
    return Choice(now, f"no usable forecast ({why.rstrip('.')})")


def without_time(terms: WaitTerms, now: datetime) -> Choice | None:
    """To go on at once, if the deadline cannot be met. Failing would only stop work that is still wanted."""
    if (left := terms.deadline - now) >= terms.needed:
        return None
    needs = "the work and its later steps take" if terms.later_steps else "the work takes"
    away = f"is only {format_duration(left)} away" if left > timedelta() else "has passed"
    return Choice(now, f"{needs} {format_duration(terms.needed)}, and the deadline {away}, so it will be late")


def choose(curve: Curve, terms: WaitTerms, now: datetime) -> Choice:
    last = max(now, min(terms.latest_start, now + terms.horizon))
    why = "; ".join(curve.warnings) or curve.caveat
    if curve.unknown_share(now, last + terms.runtime) == 1:
        return without_forecast(now, why or f"{curve.source} knows nothing of {terms.zone} before the deadline")
    if curve.fallback == "own-forecast":
        return without_forecast(now, why or f"the last answer of {curve.source} is stale")

    origin = now - (now - EPOCH) % terms.slot
    stride = terms.slot * max(1, math.ceil((last - origin) / terms.slot / MOST_STARTS))
    slots_seconds = np.arange((last - origin) // stride + 1) * stride.total_seconds()
    starts_seconds = np.maximum(slots_seconds, (now - origin).total_seconds())
    means = _run_means(curve, origin, starts_seconds, terms.runtime)
    price = price_of_waiting(terms.wait_percent_per_hour, stride, [curve], origin)
    costs = means * (1 + price * np.arange(len(means)))
    best = int(np.argmax(costs <= costs.min() * (1 + TOLERANCE)))

    if best:
        reason = "the cleanest start before the deadline"
    elif len(costs) == 1:
        reason = "the deadline and its margin leave no time to wait"
    elif means.min() < means[0] * (1 - TOLERANCE):
        reason = "no later start saves enough to be worth the wait"
    else:
        reason = "no later start is known to be cleaner"
    start = max(now, origin + best * stride)

    def is_filled(since: datetime) -> bool:
        until = since + terms.runtime
        return curve.series(terms.zone, since, until, now=now, most_values=1).is_filled(since, until)

    def intensity_from(since: datetime) -> float:
        """The job's size is not known, so this is what a receipt would say of each kWh."""
        return round(spot_carbon(1, since, since + terms.runtime, curve).intensity, 3)

    at_once = None if is_filled(now) else intensity_from(now)
    notes = (curve.caveat, *curve.doubts(terms.zone, start, start + terms.runtime))
    said = tuple(filter(None, notes))
    return Choice(start, reason, intensity_from(start), at_once, curve.source, said, curve.kind, is_filled(start))


def _run_means(curve: Curve, origin: datetime, starts_seconds: Floats, runtime: timedelta) -> Floats:
    """Edges are whole milliseconds, so that a start and an end that coincide are one edge."""
    starts_ms = np.round(starts_seconds * 1000)
    runtime_ms = max(1, round(runtime.total_seconds() * 1000))
    edges_ms, places = np.unique(np.concatenate([starts_ms, starts_ms + runtime_ms]), return_inverse=True)
    sums = np.concatenate([[0], np.cumsum(curve.means(origin, edges_ms / 1000) * np.diff(edges_ms))])
    at_starts, at_ends = np.split(sums[places], 2)
    means: Floats = np.maximum((at_ends - at_starts) / runtime_ms, 0).round(3)
    return means
