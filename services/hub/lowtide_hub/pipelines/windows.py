"""Shares a pipeline's slack out as windows, in which each step is planned like any job. Times are Unix times."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lowtide.resources import TOLERANCE
from lowtide_hub.pipelines.delays import Floats, best_delays

MOST_TICKS, LONGEST_DELAY_SECONDS = 600, 7 * 86400
_TIE_G = 1e-9


class StepTerms(NamedTuple):
    after: Sequence[str]
    """Among the steps that are being timed."""
    ready: float
    """Its earliest start, but for those."""
    runtime: float
    deadline: float
    margin: float
    load: float
    """The part that it takes of all the room that it may use."""
    grams_from: Callable[[Floats], Floats] | None
    """What it would emit from each of some starts. None if it starts as soon as it can."""
    doubt: float = 0
    """A further margin, which no run has shown to be needed."""
    since: float = 0
    """From when its slack counts."""
    last_end: Callable[[float], float] | None = None
    """The last end up to a given one that maintenance leaves it. None if its clusters have none."""


class Window(NamedTuple):
    not_before: float
    start_by: float
    """Its share of the slack ends here. Infinite if no later step needs any."""
    safe_end: float
    """It must have ended by then for it and all after it to keep their margins."""
    gives_way: bool
    """It could be planned sooner, if the steps before it waited less."""


def windows_of(
    steps: Mapping[str, StepTerms], slot: float, now: float, wait_percent_per_hour: float
) -> dict[str, Window]:
    """`steps` are in the graph's order. A window reaches halfway from its best spot to that of the next step."""
    followers, soonest = defaultdict[str, list[str]](list), dict[str, float]()
    for key, step in steps.items():
        soonest[key] = max([step.ready, *(soonest[each] + steps[each].runtime for each in step.after)])
        for each in step.after:
            followers[each].append(key)
    safe_ends = _safe_ends(_with_doubt(steps, followers), followers)
    starts = _best_starts(steps, soonest, safe_ends, slot, now, wait_percent_per_hour / 100 / 3600)
    windows, ends = dict[str, Window](), dict[str, float]()
    for key, step in steps.items():
        next_start = min((starts[x] for x in followers[key] if safe_ends[x] < math.inf), default=math.inf)
        ends[key], start_by = starts[key] + step.runtime, math.inf
        if step.grams_from and next_start < math.inf:
            ends[key] = max(ends[key], min(safe_ends[key], (ends[key] + next_start) / 2))
            start_by = ends[key] - step.runtime
        not_before = max([step.ready, *(ends[each] for each in step.after)])
        windows[key] = Window(not_before, start_by, safe_ends[key], gives_way=not_before > soonest[key] + slot)
    return windows


def _with_doubt(steps: Mapping[str, StepTerms], followers: Mapping[str, Sequence[str]]) -> Mapping[str, StepTerms]:
    """Add each step's doubt to its margin. Along a path they take at most half of the slack, as one job's does."""
    if not any(step.doubt for step in steps.values()):
        return steps

    def with_share(share: float) -> dict[str, StepTerms]:
        return {key: step._replace(margin=step.margin + share * step.doubt) for key, step in steps.items()}

    without, with_all = _safe_ends(steps, followers), _safe_ends(with_share(1), followers)
    shares = (
        max(step.doubt, (without[key] - step.runtime - step.since) / 2) / (without[key] - with_all[key])
        for key, step in steps.items()
        if with_all[key] < without[key]
    )
    return with_share(min([1, *shares]))


def _safe_ends(steps: Mapping[str, StepTerms], followers: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """Pack the steps backwards from their deadlines, with a margin after each. Those that lack room take turns."""
    limits, left = {key: step.deadline for key, step in steps.items()}, {key: len(followers[key]) for key in steps}
    next_up = sorted((steps[key].margin - limits[key], key) for key in steps if not left[key])
    running: list[tuple[float, float]] = []
    ends, load, end = dict[str, float](), 0.0, math.inf
    while next_up:
        latest, key = heapq.heappop(next_up)
        step, end = steps[key], min(end, -latest)
        while running and (-running[0][0] >= end or load + step.load > 1 + TOLERANCE):
            start, freed = heapq.heappop(running)
            end, load = min(end, -start - step.margin) if -start < end else end, load - freed
        if step.last_end and end < math.inf and (clear := step.last_end(end)) < end:
            end = clear - step.margin
        ends[key], load = end, load + step.load
        heapq.heappush(running, (step.runtime - end, step.load))
        for each in step.after:
            limits[each], left[each] = min(limits[each], end - step.runtime), left[each] - 1
            if not left[each]:
                heapq.heappush(next_up, (steps[each].margin - limits[each], each))
    return ends


def _best_starts(
    steps: Mapping[str, StepTerms],
    soonest: Mapping[str, float],
    safe_ends: Mapping[str, float],
    slot: float,
    now: float,
    wait_price_per_second: float,
) -> Mapping[str, float]:
    """Each step's delay counts from its own soonest start, so no time is lost to rounding."""
    slack = {key: max(0, safe_ends[key] - step.runtime - soonest[key]) for key, step in steps.items()}
    longest = min(LONGEST_DELAY_SECONDS, max((slack[key] for key in steps if steps[key].grams_from), default=0))
    if longest < slot:
        return soonest
    tick = slot * math.ceil(longest / slot / MOST_TICKS)
    delays = np.arange(longest // tick + 1) * tick
    costs, before = {}, {}
    for key, step in steps.items():
        starts = soonest[key] + delays
        grams = step.grams_from(starts) * (1 + wait_price_per_second * (starts - now)) if step.grams_from else 0
        most = slack[key] if step.grams_from or step.after else 0
        costs[key] = np.where(delays <= most, grams + _TIE_G * delays / tick, np.inf)
        before[key] = {x: int(max(0, soonest[key] - soonest[x] - steps[x].runtime) // tick) for x in step.after}
    return {key: soonest[key] + ticks * tick for key, ticks in best_delays(costs, before).items()}
