"""The best start for one piece of work in one zone, by the planner's rules. It does no I/O."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np

from lowtide.carbon import Kind
from lowtide.durations import format_duration
from lowtide.figures import stamp
from lowtide.resources import TOLERANCE
from lowtide.sites import spot_carbon
from lowtide_cli.waiting.spending import Trades
from lowtide_decision_engine.carbon.curve import EPOCH, Curve, Floats
from lowtide_decision_engine.carbon.waiting import price_of_waiting
from lowtide_decision_engine.prices.curve import PriceCurve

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
    carbon_price: float = math.inf
    """The most that a tonne saved may cost."""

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
    price_at_once: float | None = None
    """Of electricity per MWh, over a run without waiting. None if any of that is unknown."""

    @property
    def saving_percent(self) -> float | None:
        if self.filled or self.intensity is None or self.intensity_at_once is None:
            return None
        return round(100 * (1 - self.intensity / self.intensity_at_once), 2) if self.intensity_at_once else 0.0


def without_forecast(now: datetime, why: str) -> Choice:
    return Choice(now, f"no usable forecast ({why.rstrip('.')})")


def without_time(terms: WaitTerms, now: datetime) -> Choice | None:
    """To go on at once, if the deadline cannot be met. Failing would only stop work that is still wanted."""
    if (left := terms.deadline - now) >= terms.needed:
        return None
    needs = "the work and its later steps take" if terms.later_steps else "the work takes"
    away = f"is only {format_duration(left)} away" if left > timedelta() else "has passed"
    return Choice(now, f"{needs} {format_duration(terms.needed)}, and the deadline {away}, so it will be late")


def choose(
    curve: Curve, terms: WaitTerms, now: datetime, prices: PriceCurve | None = None, first: Choice | None = None
) -> Choice:
    """A later choice is measured against the start at once that the `first` saw, so that no wait resets the limit."""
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

    def start_at(index: int) -> datetime:
        return max(now, origin + index * stride)

    def is_filled(since: datetime) -> bool:
        until = since + terms.runtime
        return curve.series(terms.zone, since, until, now=now, most_values=1).is_filled(since, until)

    def intensity_from(since: datetime) -> float:
        """The job's size is not known, so this is what a receipt would say of each kWh."""
        return round(spot_carbon(1, since, since + terms.runtime, curve).intensity, 3)

    if first:
        at_once = first.intensity_at_once if curve.kind.is_marginal == first.kind.is_marginal else None
        price_at_once = first.price_at_once
    else:
        at_once = None if is_filled(now) else intensity_from(now)
        price_at_once = prices.mean(now, now + terms.runtime) if prices else None

    best, spent = _least(costs), ""
    if prices:
        starts, seconds = origin.timestamp() + starts_seconds, terms.runtime.total_seconds()
        known = means
        if curve.unknown_share(now, last + terms.runtime):  # what was filled in is no known saving
            known = means + 0 * PriceCurve(curve.start, curve.step, curve.values).means(starts, seconds)
        trades = Trades.against(price_at_once, at_once, prices.means(starts, seconds), known, terms.carbon_price)
        best, spent = _within_price(costs, trades, start_at, is_at_once=not first)
    reason = "the best start that the carbon price and the deadline leave" if spent else _why(best, means)
    start = start_at(best)
    notes = tuple(filter(None, (spent, curve.caveat, *curve.doubts(terms.zone, start, start + terms.runtime))))
    return Choice(
        start, reason, intensity_from(start), at_once, curve.source, notes, curve.kind, is_filled(start), price_at_once
    )


def _within_price(
    costs: Floats, trades: Trades, start_at: Callable[[int], datetime], *, is_at_once: bool
) -> tuple[int, str]:
    """The best start, and what the carbon price did to it. A start at once is the baseline, and always allowed."""
    allowed, cleanest = trades.allowed, _least(costs)
    allowed[0] |= is_at_once
    if allowed[cleanest]:
        return cleanest, ""
    if not allowed.any():
        return trades.least_dear, trades.why_beyond_the_price(trades.least_dear)
    when = f"at {stamp(start_at(cleanest))}" if cleanest else "now"
    return _least(np.where(allowed, costs, np.inf)), trades.why_ruled_out(cleanest, when)


def _why(best: int, means: Floats) -> str:
    if best:
        return "the cleanest start before the deadline"
    if len(means) == 1:
        return "the deadline and its margin leave no time to wait"
    if means.min() < means[0] * (1 - TOLERANCE):
        return "no later start saves enough to be worth the wait"
    return "no later start is known to be cleaner"


def _least(costs: Floats) -> int:
    """The first of those that are as good as any."""
    return int(np.argmax(costs <= costs.min() * (1 + TOLERANCE)))


def _run_means(curve: Curve, origin: datetime, starts_seconds: Floats, runtime: timedelta) -> Floats:
    """Edges are whole milliseconds, so that a start and an end that coincide are one edge."""
    starts_ms = np.round(starts_seconds * 1000)
    runtime_ms = max(1, round(runtime.total_seconds() * 1000))
    edges_ms, places = np.unique(np.concatenate([starts_ms, starts_ms + runtime_ms]), return_inverse=True)
    sums = np.concatenate([[0], np.cumsum(curve.means(origin, edges_ms / 1000) * np.diff(edges_ms))])
    at_starts, at_ends = np.split(sums[places], 2)
    means: Floats = np.maximum((at_ends - at_starts) / runtime_ms, 0).round(3)
    return means
