"""Charts as inline SVG. The report's style sheet gives them their colours."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from html import escape
from itertools import groupby

import numpy as np

from lowtide.figures import money, plain
from lowtide_decision_engine.carbon.curve import Floats

WIDTH, LEFT, RIGHT, TOP, AXIS = 880, 48, 832, 22, 24
_MOST_TIME_TICKS = 8
_TICK_HOURS = (1 / 12, 0.25, 1, 3, 6, 12, 24, 48, 7 * 24, 14 * 24, 30 * 24, 60 * 24, 180 * 24)

CostPoint = tuple[str, float, float]
"""A name, a cost and kg of CO2."""


@dataclass(frozen=True)
class Period:
    """A stretch of time in equal bins."""

    start: datetime
    step: timedelta
    bins: int

    @property
    def end(self) -> datetime:
        return self.start + self.step * self.bins

    def x(self, moment: datetime) -> float:
        return LEFT + (RIGHT - LEFT) * ((moment - self.start) / (self.end - self.start))


@dataclass(frozen=True)
class ZoneSeries:
    """One value for each bin of a period. An unknown intensity is NaN."""

    intensity: Floats
    load_kw: Floats
    baseline_kw: Floats


def zone_chart(label: str, period: Period, series: ZoneSeries, most_intensity: float, most_kw: float) -> str:
    """Every zone's chart is given the same two scales, so that they can be compared by eye."""
    bottom, top_intensity, top_kw = 142, round_up(most_intensity), round_up(most_kw)
    edges = np.linspace(LEFT, RIGHT, period.bins + 1)

    def steps(values: Floats) -> str:
        heights = bottom - values / top_kw * (bottom - TOP)
        tops = "".join(f"V{y:.1f}H{x:.1f}" for x, y in zip(edges[1:], heights, strict=True))
        return f"M{LEFT} {bottom}{tops}V{bottom}"

    parts = [
        *_scale(top_intensity, bottom, "g/kWh", "carbon"),
        *_scale(top_kw, bottom, "kW", "load", on_right=True),
        *(_text(period.x(moment), bottom + 17, name, "middle") for moment, name in _time_ticks(period)),
        f'<path class="before" d="{steps(series.baseline_kw)}"/>',
        f'<path class="after" d="{steps(series.load_kw)}"/>',
        f'<path class="intensity" d="{_line(edges, bottom - series.intensity / top_intensity * (bottom - TOP))}"/>',
    ]
    return _svg(label, bottom + AXIS, parts)


def histogram(label: str, bars: Sequence[tuple[str, int]]) -> str:
    bottom, pitch = 160, (RIGHT - LEFT) / len(bars)
    top = round_up(max(2, *(count for _, count in bars)), whole=True)
    parts = list(_scale(top, bottom, "jobs", ""))
    for index, (name, count) in enumerate(bars):
        height, middle = count / top * (bottom - TOP), LEFT + pitch * (index + 0.5)
        box = f'x="{middle - pitch * 0.36:.1f}" y="{bottom - height:.1f}" width="{pitch * 0.72:.1f}"'
        parts.append(f'<rect class="column" rx="3" {box} height="{height:.1f}"/>')
        parts.append(_text(middle, bottom - height - 6, f"{count:,}", "middle", "figure"))
        parts.append(_text(middle, bottom + 17, name, "middle"))
    return _svg(label, bottom + AXIS, parts)


def cost_chart(label: str, points: Sequence[CostPoint], baseline: CostPoint | None) -> str:
    """The points are joined in their order. Cost may be negative, so its axis spans only what is drawn."""
    drawn, bottom = [*points, *filter(None, [baseline])], 220
    top, costs = round_up(max(kg for _, _, kg in drawn)), [cost for _, cost, _ in drawn]
    pad = 0.15 * (max(costs) - min(costs) or abs(costs[0]) or 1)
    low, high = min(costs) - pad, max(costs) + pad

    def at(cost: float, kg: float) -> tuple[float, float]:
        return LEFT + (RIGHT - LEFT) * (cost - low) / (high - low), bottom - kg / top * (bottom - TOP)

    parts = [*_scale(top, bottom, "kg CO₂", "carbon"), _text(RIGHT, bottom + 17, "cost", "end")]
    ticks = dict.fromkeys(np.linspace(min(costs), max(costs), 5).tolist())
    parts += [_text(at(cost, 0)[0], bottom + 17, money(cost), "middle") for cost in ticks]
    line = "L".join("{:.1f} {:.1f}".format(*at(cost, kg)) for _, cost, kg in points)
    parts.append(f'<path class="intensity" d="M{line}"/>')
    # Neighbours that would be drawn over each other share a label.
    for _, alike in groupby(points, lambda point: [round(each / 14) for each in at(*point[1:])]):
        first, *others = alike
        parts += _dot(*at(*first[1:]), f"{first[0]} to {others[-1][0]}" if others else first[0], "column")
    if baseline:
        parts += _dot(*at(*baseline[1:]), baseline[0], "before", is_labelled_below=True)
    return _svg(label, bottom + AXIS, parts)


def _dot(x: float, y: float, name: str, style: str, *, is_labelled_below: bool = False) -> list[str]:
    label = _text(x, y + (19 if is_labelled_below else -10), name, "middle", "figure")
    return [f'<circle class="{style}" cx="{x:.1f}" cy="{y:.1f}" r="5"/>', label]


def round_up(value: float, *, whole: bool = False) -> float:
    """The top of an axis whose half is a round number too."""
    if value <= 0:
        return 1
    power = 10.0 ** math.floor(math.log10(value))
    tops = (power * factor for factor in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10))
    return next(top for top in tops if top >= value * (1 - 1e-9) and not (whole and round(top) % 2))


def _line(edges: Floats, heights: Floats) -> str:
    """Broken where a value is unknown."""
    points = zip((edges[:-1] + edges[1:]) / 2, heights, strict=True)
    stretches = (stretch for unknown, stretch in groupby(points, lambda point: math.isnan(point[1])) if not unknown)
    return "".join("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in stretch) + "h0" for stretch in stretches)


def _scale(top: float, bottom: int, unit: str, style: str, *, on_right: bool = False) -> Iterator[str]:
    x, anchor = (RIGHT + 8, "start") if on_right else (LEFT - 8, "end")
    yield _text(x, 10, unit, anchor, style)
    for share in (0, 0.5, 1):
        y = bottom - share * (bottom - TOP)
        yield _text(x, y + 4, f"{top * share:,.0f}" if top * share >= 10_000 else plain(top * share, 6), anchor, style)
        if not on_right:
            yield f'<path class="grid" d="M{LEFT} {y:.1f}H{RIGHT}"/>'


def _time_ticks(period: Period) -> Iterator[tuple[datetime, str]]:
    gaps = [timedelta(hours=hours) for hours in _TICK_HOURS]
    gap = next((each for each in gaps if (period.end - period.start) / each <= _MOST_TIME_TICKS), gaps[-1])
    moment = period.start + (datetime.fromtimestamp(0, UTC) - period.start) % gap
    while moment <= period.end:
        yield moment, f"{moment:%H:%M}" if moment.hour or moment.minute else f"{moment.day} {moment:%b}"
        moment += gap


def _text(x: float, y: float, words: str, anchor: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" class="{style}">{escape(words)}</text>'


def _svg(label: str, height: int, parts: Sequence[str]) -> str:
    opening = f'<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{escape(label)}">'
    return f'<div class="wide">{opening}{"".join(parts)}</svg></div>'
