"""How much of a cluster or a quota is taken at each time, for holds that are swapped many times over."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import numpy as np

from lowtide.messages.planning import Hold, amounts_of
from lowtide.resources import TOLERANCE, Resources

_SLIGHT_SECONDS = 1e-3
"""Holds that overlap by no more than this follow each other."""


class Levels:
    """Unlike a `Room`, it gives holds back, and does not add them all up again for each question."""

    def __init__(self, capacity: Resources, holds: Sequence[Hold], names: Iterable[str]) -> None:
        self._names = tuple(names)
        self._capacity = np.array(amounts_of(capacity, self._names), float)
        table = np.array(holds, float).reshape(len(holds), 2 + len(self._names))
        self._moments = np.unique(np.append(table[:, :2], -np.inf))
        steps = np.zeros((len(self._moments), len(self._names)))
        np.add.at(steps, self._moments.searchsorted(table[:, 0]), table[:, 2:])
        np.subtract.at(steps, self._moments.searchsorted(table[:, 1]), table[:, 2:])
        self._taken = steps.cumsum(axis=0)
        """From each moment until the next, by resource."""

    def take(self, holds: Iterable[Hold], times: int = 1) -> None:
        for start, end, *amounts in holds:
            first, last = self._row_from(start), self._row_from(end)
            self._taken[first:last] += times * np.array(amounts)

    def give_back(self, holds: Iterable[Hold]) -> None:
        self.take(holds, -1)

    def has_room_between(self, demand: Resources, start: datetime, end: datetime) -> bool:
        first = int(self._moments.searchsorted(start.timestamp() + _SLIGHT_SECONDS, "right")) - 1
        last = max(first + 1, int(self._moments.searchsorted(end.timestamp() - _SLIGHT_SECONDS)))
        needs, free = np.array(amounts_of(demand, self._names)), self._capacity - self._taken[first:last].max(axis=0)
        return bool((needs <= np.maximum(0, free) + TOLERANCE).all())

    def _row_from(self, moment: float) -> int:
        row = int(self._moments.searchsorted(moment))
        if row == len(self._moments) or self._moments[row] != moment:
            self._moments = np.insert(self._moments, row, moment)
            self._taken = np.insert(self._taken, row, self._taken[row - 1], axis=0)
        return row
