"""What a policy is told about the hours ahead. They scale with `creditWindow`, which is how far credit can shift."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from lowtide_decision_engine.carbon.curve import Curve, Floats, Origin
from lowtide_decision_engine.traffic.config import Scheduler
from lowtide_decision_engine.traffic.ledger import BUCKET, DAY, Ledger

WINDOWS_AHEAD, WINDOWS_BEHIND = 6, 3
FORECAST_REACH = timedelta(days=2)
"""Further out a forecast is too smooth to show the peaks, and then it fades to the zone's worst."""
WEEK = timedelta(days=7)
LATER_LEVELS = 32
HISTORY = timedelta(days=30)
HISTORY_POINTS = 720


@dataclass(frozen=True, eq=False)
class Outlook:
    step_seconds: float
    carbon: Floats
    """g/kWh in each step, from now."""
    demand: Floats
    """Requests in each step, as a share of their mean."""
    later_carbon: Floats
    """The levels of g/kWh to expect after those steps, in no order of time. A short window has none."""
    later_demand: Floats
    """All the requests at each of those levels, in the unit of `demand`."""
    intensity: float | None
    """Now; None if it is not known."""
    usual_intensity: float
    history: Floats
    """Known values of the past month."""


def outlook_for(curve: Curve, ledger: Ledger, rules: Scheduler, now: datetime) -> Outlook:
    window = rules.credit_window
    horizon = min(WINDOWS_AHEAD * window, max(window, WEEK.total_seconds()))
    reach = min(horizon, FORECAST_REACH.total_seconds())
    step = float(np.clip(curve.step.total_seconds(), reach / 96, reach / 48))
    edges = np.arange(round(reach / step) + 1, dtype=np.float64) * step
    later_carbon, shares = _levels(curve, ledger, now, 2 * horizon, step) if horizon > reach else np.empty((2, 0))
    history = _known_before(curve, now, HISTORY)
    intensity = None if _is_unknown(curve, now) else curve.mean(now, now)
    recent = _known_before(curve, now, timedelta(seconds=WINDOWS_BEHIND * window))
    return Outlook(
        step_seconds=step,
        carbon=curve.means(now, edges),
        demand=_demand(ledger, now, edges),
        later_carbon=later_carbon,
        later_demand=shares * (horizon - reach) / step,
        intensity=intensity,
        usual_intensity=float(recent.mean()) if recent.size else intensity or 0,
        history=history,
    )


def _is_unknown(curve: Curve, now: datetime) -> bool:
    """After a day with no real value, Lowtide's own forecast is fading towards the zone's worst, and would throttle."""
    return bool(curve.unknown_share(now, now)) or curve.share_of(Origin.OWN_FORECAST, now - DAY, now) == 1


def _known_before(curve: Curve, now: datetime, length: timedelta) -> Floats:
    if curve.repeats:
        return curve.values
    first, last = (max(0, (moment - curve.start) // curve.step) for moment in (now - length, now))
    values = curve.values[first : last + 1]
    values = values[:: max(1, len(values) // HISTORY_POINTS)]
    return values[~np.isnan(values)]


def _levels(curve: Curve, ledger: Ledger, now: datetime, seconds: float, step: float) -> Floats:
    """Two rows: the known carbon of the past `seconds` in a few levels, and the share of the requests at each."""
    edges = np.arange(-round(min(seconds, HISTORY.total_seconds()) / step), 2, dtype=np.float64) * step
    places = ((edges[:-1] + (now - curve.start).total_seconds()) // curve.step.total_seconds()).astype(np.intp)
    carbon = curve.values.take(places, mode="wrap")
    known = ~np.isnan(carbon) & (curve.repeats | ((places >= 0) & (places < len(curve.values))))
    if not known.any():
        return np.empty((2, 0))
    order = carbon[known].argsort()
    carbon, demand = carbon[known][order], _demand(ledger, now, edges)[known][order]
    firsts = np.unique(np.arange(LATER_LEVELS) * len(order) // LATER_LEVELS)
    requests = np.add.reduceat(demand, firsts)
    return np.array([np.add.reduceat(carbon * demand, firsts) / requests, requests / requests.sum()])


def _demand(ledger: Ledger, now: datetime, edges: Floats) -> Floats:
    """The mean of the same time on each day up to the last request. With less than a day to go on, it is steady."""
    per_day, done = DAY // BUCKET, np.array(ledger.buckets[:-1], np.float64)
    days_done = done[len(done) % per_day :].reshape(-1, per_day)
    if not ledger.first_at or not days_done[-1:].any():
        return np.ones(len(edges) - 1)
    day, position = days_done.mean(axis=0), (now - ledger.first_at) / BUCKET - ledger.forgotten - len(done)
    before = np.concatenate([[0], day.cumsum()])
    days, rest = np.divmod(position % per_day + edges / BUCKET.total_seconds(), per_day)
    until = days * before[-1] + np.interp(rest, np.arange(per_day + 1), before)
    shape: Floats = np.diff(until) / np.diff(edges) * BUCKET.total_seconds() / day.mean()
    return np.maximum(shape, 0.01)
