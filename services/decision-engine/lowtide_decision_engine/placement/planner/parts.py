"""The cleanest parts in which to run a job that can pause, by dynamic programming. Times are in slots.

A state is the work done and the time sat out so far, whose sum is the time. Running moves along one axis and pausing
along the other, so each further pause takes two running minima over the table.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowtide_decision_engine.placement.planner.model import Floats

MOST_CELLS, MOST_STEPS = 10_000, 1000
"""A longer problem is solved in steps of several slots. They get finer as the job nears its end."""
ROUNDING = 1e-4


class Parts(NamedTuple):
    cost: float
    """Intensity times slots, with the price of waiting and of each pause."""
    spans: tuple[tuple[float, float], ...]


NO_PARTS = Parts(math.inf, ())


@dataclass(frozen=True, eq=False)
class Pausing:
    """One job on one cluster.

    A part begins only where all the rest would have room unbroken and end in time. So no later pause is relied on.
    """

    intensity: Floats
    has_room: NDArray[np.bool_]
    """Both are by slot."""
    work: float
    end_by: float
    checkpoint: float
    """The time that it takes to save, and again to load."""
    most_pauses: int
    wait_per_slot: float = 0
    origin: int = 0
    """The number of its first slot since the epoch. Steps lie on multiples of their length, as carbon's do."""

    def starting_at(self, start: float, *, is_running: bool = False) -> Parts:
        return _Table(self, start, is_running=is_running).best(may_wait=False)

    def when_running(self, now: float) -> Parts:
        """Pausing now is priced just as a later pause is. Were it any dearer, it would be put off for ever."""
        going_on = self.starting_at(now, is_running=True)
        if not self.most_pauses:
            return going_on
        rest = replace(self, end_by=self.end_by - self.checkpoint, most_pauses=self.most_pauses - 1)
        later = rest.starting_after(now + self.checkpoint + 1, is_restart=True)
        if (cost := later.cost + self.stop_cost(np.array([now]))[0]) >= going_on.cost * (1 - 1e-9):
            return going_on
        *spans, (start, end) = later.spans
        return Parts(cost, (*spans, (start, end + self.checkpoint)))

    def when_paused(self, now: float, resumes: float) -> Parts:
        """It keeps its time unless another gains as much as a restart costs, so a wavering forecast moves nothing."""
        kept, other = self.starting_at(resumes), min(self.starting_at(now), self.starting_after(now))
        return other if other.cost + self.restart_cost(np.array([resumes]))[0] < kept.cost * (1 - 1e-9) else kept

    def starting_after(self, earliest: float, *, is_restart: bool = False) -> Parts:
        """On the edge of a step, or else as late as it can."""
        step = self.step_from(earliest)
        edge = math.ceil((earliest + self.origin) / step - ROUNDING) * step - self.origin
        start = max(math.ceil(earliest - ROUNDING), min(edge, math.floor(self.end_by - self.work + ROUNDING)))
        return _Table(self, start, is_restart=is_restart).best(may_wait=True)

    def step_from(self, start: float) -> int:
        step, slack = 1, self.end_by - start - self.work
        while self.work * slack > MOST_CELLS * step**2 or max(self.work, slack) > MOST_STEPS * step:
            step = 3 if step == 2 else 2 * step
        return step

    def sum_until(self, times: Floats) -> Floats:
        return np.interp(times, np.arange(len(self._sums)), self._sums)

    def stop_cost(self, times: Floats) -> Floats:
        return self.sum_until(times + self.checkpoint) - self.sum_until(times)

    def restart_cost(self, times: Floats) -> Floats:
        """Its loading, and a slot for the start itself. That slot also keeps small swings from pausing anything."""
        return (self.checkpoint + 1) * self.intensity[self._slots(times)]

    def has_room_between(self, starts: Floats, ends: Floats) -> NDArray[np.bool_]:
        return self._full_from[self._slots(starts)] >= ends - ROUNDING

    def _slots(self, times: Floats) -> NDArray[np.intp]:
        return np.minimum(times + ROUNDING, len(self.intensity) - 1).astype(np.intp)

    @cached_property
    def _sums(self) -> Floats:
        return np.append(0.0, self.intensity.cumsum())

    @cached_property
    def _full_from(self) -> Floats:
        """For each slot, the first one from there on that has no room."""
        full = np.where(self.has_room, np.inf, np.arange(len(self.has_room)))
        return np.minimum.accumulate(full[::-1])[::-1]


class _Table:
    """Rows are the work done and columns the time sat out, both counted from `start`."""

    def __init__(self, job: Pausing, start: float, *, is_running: bool = False, is_restart: bool = False) -> None:
        self._job, self._start = job, start
        step, slack = job.step_from(start), max(0, math.floor(job.end_by - start - job.work + ROUNDING))
        to_edge = step - (start + job.origin + ROUNDING) % step + ROUNDING
        self._done = done = np.concatenate([[0], np.arange(round(to_edge, 7), job.work - ROUNDING, step), [job.work]])
        self._idle = idle = np.append(np.arange(0.0, slack, step), slack)
        times, self._ends = start + done[:, None] + idle, start + job.work + idle
        self._sums = job.sum_until(times) * (1 + job.wait_per_slot * (start + idle))
        self._stopping = self._sums + job.stop_cost(times)
        self._stopping[-1] = np.inf
        has_room = job.has_room_between(times, self._ends + job.checkpoint)
        self._restarting = np.where(has_room, job.restart_cost(times), np.inf)
        may_start = job.has_room_between(times[0], self._ends) & (self._ends <= job.end_by + ROUNDING)
        may_start[0] |= is_running
        self._starting = np.where(may_start, self._restarting[0] if is_restart else 0, np.inf)
        self._first_stop = np.searchsorted(done, done + max(1, 2 * job.checkpoint) - ROUNDING)
        self._first_stop[0] = 1 if is_running else self._first_stop[0]
        self._first_restart = np.searchsorted(idle, idle + job.checkpoint + 1 - ROUNDING)

    def best(self, *, may_wait: bool) -> Parts:
        """Each pause adds a loading to the work. If the parts then end too late, more time is set aside."""
        job, reserved = self._job, 1
        while True:
            fits = self._ends + reserved * job.checkpoint <= job.end_by + ROUNDING
            found = self._solve(np.where(fits, self._restarting, np.inf), may_wait=may_wait)
            if len(found.spans) < 2 or found.spans[-1][1] <= job.end_by + ROUNDING:
                return found
            reserved = max(reserved + 1, len(found.spans) - 1)

    def _solve(self, restarting: Floats, *, may_wait: bool) -> Parts:
        running = [self._sums[-1] - self._sums]  # the cost of the rest, for each number of pauses that are left
        stopping = []
        while len(running) <= self._job.most_pauses:
            pausing = self._stopping + _least_from((running[-1] + restarting).T, self._first_restart).T
            better = np.minimum(running[-1], _least_from(pausing, self._first_stop) - self._sums)
            if (better >= running[-1] * (1 - 1e-9) - 1e-9).all():
                break
            running.append(better)
            stopping.append(pausing)
        starts = (running[-1][0] + self._starting)[: None if may_wait else 1]
        if math.isinf(cost := float(starts.min())):
            return NO_PARTS
        row, column, spans = 0, int(np.argmax(starts <= cost * (1 + 1e-9))), []
        for left in reversed(range(len(stopping))):
            if running[left + 1][row, column] < running[left][row, column] * (1 - 1e-9) - 1e-9:
                costs = (stopping[left][:, column] - self._sums[row, column])[self._first_stop[row] :]
                stop = int(self._first_stop[row] + np.flatnonzero(costs <= costs.min() * (1 + 1e-9) + 1e-9)[-1])
                spans.append((self._time(row, column), self._time(stop, column)))
                first = int(self._first_restart[column])
                row, column = stop, first + int((running[left][stop] + restarting[stop])[first:].argmin())
        end = float(self._ends[column]) + len(spans) * self._job.checkpoint
        return Parts(cost, (*spans, (self._time(row, column), end)))

    def _time(self, row: int, column: int) -> float:
        return round(self._start + float(self._done[row] + self._idle[column]), 6)


def _least_from(values: Floats, firsts: NDArray[np.intp]) -> Floats:
    """For each of `firsts`, the least of the rows from that one on. It is infinite past the last."""
    least = np.full((len(values) + 1, values.shape[1]), np.inf)
    least[:-1] = np.minimum.accumulate(values[::-1], axis=0)[::-1]
    return least[firsts]
