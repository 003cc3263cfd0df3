"""Which flavour each request gets."""

import re
from collections.abc import Mapping

from lowtide.messages.traffic import FULL_PRECISION, Weights, flavour_name

_FORCED = re.compile(rb"\s*(?:precision-)?(\d{1,3})\s*", re.IGNORECASE)


class Picker:
    """Not at random: in every hundred requests each flavour gets exactly its weight, evenly spread."""

    def __init__(self) -> None:
        self.finest = FULL_PRECISION
        self.valid_until = 0.0
        self._weights: Mapping[int, int] = {}
        self._turns = [FULL_PRECISION]
        self._turn = 0  # outlives a schedule, or a quiet service would only ever get the first turns of each

    def follow(self, weights: Weights) -> None:
        self.valid_until = weights.valid_until.timestamp()
        if weights.by_precision != self._weights and any(weights.by_precision.values()):
            self._weights, self.finest = weights.by_precision, max(weights.by_precision)
            self._turns = _spread(weights.by_precision)

    def pick(self, now: float) -> int:
        """With no schedule, or an expired one, full precision."""
        if now >= self.valid_until:
            return self.finest
        self._turn = (self._turn + 1) % len(self._turns)
        return self._turns[self._turn]

    def forced(self, header: bytes) -> int | None:
        """None if it names no flavour. Before any schedule, only the broker can tell which there are."""
        percent = int(match[1]) if (match := _FORCED.fullmatch(header)) else 0
        return percent if percent in (self._weights or range(1, FULL_PRECISION + 1)) else None

    @property
    def choices(self) -> str:
        return ", ".join(map(flavour_name, sorted(self._weights or [FULL_PRECISION], reverse=True)))


def _spread(weights: Mapping[int, int]) -> list[int]:
    turns = [((turn + 0.5) / weight, -percent) for percent, weight in weights.items() for turn in range(weight)]
    return [-percent for _, percent in sorted(turns)]
