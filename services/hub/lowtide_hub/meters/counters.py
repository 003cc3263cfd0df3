"""Turns the samples of an energy counter into the joules that a Pod had drawn by each moment, or says why it cannot.

Times are Unix times. Samples are taken raw, since PromQL's `increase` hides the gaps and resets that must be judged.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

Sample = tuple[float, float]
"""A time, and the counter's value then."""

LONGEST_SCRAPE = 300.0
"""Prometheus itself takes a series that is silent for longer as gone."""
SLACK = 3.0
"""Kubernetes gives whole seconds, and its clock is not that of Prometheus."""
MOST_DOUBT = 0.01
"""The share of a Pod's time that gaps and resets may leave unmeasured. It is filled in at the power beside them."""
BURST = 3
"""A counter that was reset is believed to have risen since by up to this many times the most that was seen."""
ABSURD_WATTS = 1e9
NODE_WATTS = 20_000
"""More than a Node draws, and so more than a Pod can have drawn while it was not scraped."""
_NEAR = 3
"""The power at an edge is that over this many scrapes."""


class Unmetered(Exception):
    """Why a run's energy is not known, as a clause that follows "because"."""


class TooEarly(Unmetered):
    """The scrapes after its end are not in yet."""


@dataclass(frozen=True)
class Drawn:
    """The joules drawn by each of these times. Between them, the power is steady."""

    times: Sequence[float]
    joules: Sequence[float]

    def by(self, moment: float) -> float:
        at = bisect_right(self.times, moment)
        if at in (0, len(self.times)):
            return self.joules[-1] if at else 0
        share = (moment - self.times[at - 1]) / (self.times[at] - self.times[at - 1])
        return self.joules[at - 1] + share * (self.joules[at] - self.joules[at - 1])

    @property
    def total(self) -> float:
        return self.joules[-1]

    @property
    def has_moved(self) -> bool:
        """Between its scrapes. The first and the last time are the edges beyond those."""
        return len(set(self.joules[1:-1])) > 1


def joined(copies: Iterable[Sequence[Sample]]) -> list[Sample]:
    """One counter's samples from several series, as when it is scraped twice or its labels change on the way."""
    samples: list[Sample] = []
    for copy in sorted(filter(None, copies), key=lambda each: (each[0][0], -len(each))):
        samples += copy[bisect_right(copy, samples[-1][0], key=_time) :] if samples else copy
    return samples


def measure(
    counters: Sequence[Sequence[Sample]], start: float, end: float, now: float, what: str, *, of_cards: bool = False
) -> list[Drawn]:
    """What each counter says of a Pod's life. Together they must cover it, as its containers' counters do.

    A Pod's own counter holds only what it drew. One of a GPU's card also holds what was drawn before and after it.
    """
    step = min(LONGEST_SCRAPE, median([b[0] - a[0] for each in counters for a, b in pairwise(each)] or [0]))
    if now < end + _NEAR * step + SLACK / 2:
        raise TooEarly("its meters' last scrape is not in yet")
    seen = sorted({at for each in counters for at, _ in each if start <= at <= end})
    if len(seen) < 2 or not step:
        is_short = not step or end - start < 2 * step + SLACK
        raise Unmetered(f"{what} was scraped less than twice" + ", as the Pod ran too briefly" * is_short)
    edges = seen[0] - start, end - seen[-1]
    unseen = sum(each for each in edges if each > 2 * step + SLACK)
    unseen += sum(b - a for a, b in pairwise(seen) if b - a > _longest_gap(step))
    if unseen > MOST_DOUBT * (end - start) or seen[-1] - seen[0] < (end - start) / 3:
        raise Unmetered(f"{what} has a gap of {unseen or sum(edges):.0f} s in its samples")
    found = [_follow(each, start, end, step, what, of_card=of_cards) for each in counters]
    if unseen + max(lost for _, lost in found) > MOST_DOUBT * (end - start):
        raise Unmetered(f"{what} was reset, and what it had counted since the scrape before is lost")
    return [drawn for drawn, _ in found]


def _follow(
    samples: Sequence[Sample], start: float, end: float, step: float, what: str, *, of_card: bool
) -> tuple[Drawn, float]:
    """One counter's joules, and the seconds' worth of them that resets have lost."""
    first, stop = bisect_left(samples, start, key=_time), bisect_right(samples, end, key=_time)
    if not (within := samples[first:stop]):
        return Drawn((start,), (0,)), 0
    rates = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(within)]
    if (peak := max([0, *rates])) > ABSURD_WATTS or any(value < 0 for _, value in within):
        raise Unmetered(f"{what} has values that no meter could give")
    if of_card:  # it draws power even when idle, so its exporter is repeating an old value
        still = within[-1][0] - next(at for at, value in within if value == within[-1][1])
        if still > max(LONGEST_SCRAPE, MOST_DOUBT * (end - start)):
            raise Unmetered(f"{what} stood still for {still:.0f} s")
    times, joules, lost = [at for at, _ in within], [0.0], 0.0
    for at, (before, after) in enumerate(pairwise(within)):
        rise, seconds = after[1] - before[1], after[0] - before[0]
        if rise < 0:
            usual = _power_beside(rates, at) * seconds
            if not usual or after[1] > BURST * peak * seconds:
                raise Unmetered(f"{what} was reset, or ran backwards")
            rise = max(usual, after[1])
            lost += seconds * (1 - after[1] / rise)
        joules.append(joules[-1] + rise)
    reach = 2 * step + SLACK
    # Another container's counter may begin and end within the Pod's life. It then has one scrape on either side.
    began = start if times[0] - start <= reach else times[0] - step
    ended = end if end - times[-1] <= reach else times[-1] + step
    earlier = samples[first - 1][1] if first else 0
    head = _power_beside(rates, 0) * (times[0] - began)
    if (risen := within[0][1] - earlier) >= 0:
        head = min(head, risen) if of_card else risen
    at_its_power = _power_beside(rates, len(rates)) * (ended - times[-1])
    tail = _tail(within[-1][1], samples[stop:], at_its_power, of_card=of_card)
    if max(head, tail) > NODE_WATTS * (reach + step):
        raise Unmetered(f"{what} has values that no meter could give")
    return Drawn((began, *times, ended), (0, *(head + each for each in joules), head + joules[-1] + tail)), lost


def _tail(last: float, later: Sequence[Sample], at_its_power: float, *, of_card: bool) -> float:
    """The joules after a Pod's last scrape. Its own counter has them all once that rests or ends; a card's runs on."""
    rises = [value - last for _, value in later[:_NEAR]]
    if not rises or min(rises) < 0:
        return at_its_power
    is_final = not of_card and (len(rises) < _NEAR or rises[-1] == rises[-2])
    return rises[-1] if is_final else min(rises[0], at_its_power)


def _power_beside(rates: Sequence[float], at: int) -> float:
    """The mean over the nearest scrapes, or over more where the exporter renews its values less often than that."""
    for width in (_NEAR, 4 * _NEAR, 16 * _NEAR):
        if any(near := [each for each in rates[max(0, at - width) : at + width] if each >= 0]):
            return sum(near) / len(near)
    return 0


def _longest_gap(step: float) -> float:
    """A counter bridges a scrape or two that were missed."""
    return max(3.5 * step, SLACK)


def _time(sample: Sample) -> float:
    return sample[0]
