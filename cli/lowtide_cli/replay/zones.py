"""What each zone's grid did during a replay, and the load that ran on it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from lowtide.files.carbon import ZoneHistory
from lowtide_cli.replay.charts import Period, ZoneSeries
from lowtide_cli.replay.results import RUN_NOW
from lowtide_cli.replay.summary import Replay
from lowtide_decision_engine.carbon.curve import Floats

MOST_BINS = 260
_BIN_MINUTES = (1, 5, 15, 60, 120, 180, 360, 1440, 7 * 1440)


@dataclass(frozen=True)
class ZoneView:
    name: str
    clusters: tuple[str, ...]
    series: ZoneSeries
    energy_kwh: float
    baseline_kwh: float


def period_of(replay: Replay) -> Period:
    first, last = replay.inputs.jobs[0].submitted_at, max(run.end for run in replay.lowtide.runs)
    steps = [timedelta(minutes=minutes) for minutes in _BIN_MINUTES]
    step = next((each for each in steps if (last - first) / each <= MOST_BINS), steps[-1])
    start = first - (first - first.replace(hour=0, minute=0, second=0, microsecond=0)) % step
    return Period(start, step, math.ceil((last - start) / step))


def zone_views(replay: Replay, period: Period) -> list[ZoneView]:
    """The zone that took the most work comes first. A cluster with a fixed intensity is a zone of its own."""
    after, before = ({spec.name: np.zeros(period.bins) for spec in replay.inputs.clusters} for _ in range(2))
    for loads, score in ((after, replay.lowtide), (before, replay.comparison.outcomes[RUN_NOW])):
        for run in score.runs:
            for start, end in run.stretches:
                _add(loads[run.cluster], period, start, end - start, run.watts)

    members, intensities = defaultdict[str, list[str]](list), dict[str, Floats]()
    for spec in replay.inputs.clusters:
        history = replay.inputs.carbon[spec.followed_zone] if spec.followed_zone else None
        zone = history.zone if history else f"{spec.name}, fixed at {spec.carbon_intensity:g} g/kWh"
        members[zone].append(spec.name)
        intensities[zone] = _binned(history, period) if history else np.full(period.bins, spec.carbon_intensity, float)

    def view(zone: str, names: Sequence[str]) -> ZoneView:
        load_kw, baseline_kw = (np.sum([loads[name] for name in names], axis=0) for loads in (after, before))
        hours, series = period.step / timedelta(hours=1), ZoneSeries(intensities[zone], load_kw, baseline_kw)
        return ZoneView(zone, tuple(names), series, float(load_kw.sum()) * hours, float(baseline_kw.sum()) * hours)

    return sorted((view(zone, names) for zone, names in members.items()), key=lambda each: -each.energy_kwh)


def _add(load_kw: Floats, period: Period, start: datetime, runtime: timedelta, watts: float) -> None:
    begins, ends = (start - period.start) / period.step, (start + runtime - period.start) / period.step
    bins = np.arange(int(begins), min(math.ceil(ends), period.bins))
    load_kw[bins] += watts / 1000 * (np.minimum(bins + 1, ends) - np.maximum(bins, begins))


def _binned(history: ZoneHistory, period: Period) -> Floats:
    means = np.full(period.bins, np.nan)
    for index in range(period.bins):
        since = period.start + index * period.step - history.start
        values = history.values[max(0, since // history.step) : max(0, math.ceil((since + period.step) / history.step))]
        if len(known := values[~np.isnan(values)]):
            means[index] = known.mean()
    return means
