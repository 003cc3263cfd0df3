"""The wait itself. It never calls a source, so no source can prolong it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from lowtide.clock import Clock
from lowtide.durations import format_duration
from lowtide.errors import Refusal
from lowtide_cli.waiting.choice import Choice, WaitTerms, choose, without_forecast
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.prices.curve import PriceCurve

NAP_SECONDS = 0.25
"""A sleep does not count time suspended, so each is short."""
LEAST_PATIENCE = timedelta(seconds=2)
OVERSLEPT = timedelta(minutes=1)
TIME_TO_EXIT = timedelta(seconds=0.25)

Reading = Curve | Exception


@dataclass(frozen=True)
class Waiter:
    terms: WaitTerms
    clock: Clock
    next_reading: Callable[[float], Reading | None]
    """Waits at most so many seconds."""
    patience: timedelta
    """For the first forecast."""
    stale_after: timedelta
    """How long a plan outlives its source."""
    prices: Callable[[], PriceCurve | None] = lambda: None
    """Of the zone's electricity, as of the last reading."""

    def first_choice(self, *, is_urgent: bool = True) -> Choice:
        """Only this look can find bad input. It may use a little of the margin, and nothing beyond."""
        began = self.clock()
        until = began + self.patience
        if is_urgent:
            limit = self.terms.deadline - self.terms.needed - TIME_TO_EXIT
            until = min(until, limit, max(self.terms.latest_start, began + LEAST_PATIENCE))
        reading = self._reading_before(until)
        if isinstance(reading, Refusal):
            raise reading
        now = self.clock()
        if isinstance(reading, Curve):
            return choose(reading.as_of(now), self.terms, now, self.prices())
        if reading:
            return without_forecast(now, str(reading))
        if until < began + self.patience:
            return without_forecast(now, "the deadline leaves no time to wait for one")
        return without_forecast(now, f"no answer within {format_duration(self.patience)}")

    def until_due(self, first: Choice, on_move: Callable[[Choice], None], on_trouble: Callable[[str], None]) -> Choice:
        """A start that has come is kept, whatever a later forecast says."""
        choice, heard_at, is_troubled = first, self.clock(), False
        while True:
            reading = self._reading_before(min(choice.start, heard_at + self.stale_after))
            now = self.clock()
            if now - choice.start > OVERSLEPT:
                return Choice(now, "its start passed while the machine was suspended, or its clock was set forward")
            if now >= choice.start:
                return choice
            if reading is None:
                return without_forecast(now, f"none has come for {format_duration(now - heard_at)}")
            if isinstance(reading, Exception):
                if not is_troubled:
                    on_trouble(str(reading))
                is_troubled = True
                continue
            before, heard_at, is_troubled = choice, now, False
            choice = choose(reading.as_of(now), self.terms, now, self.prices(), first)
            if now < choice.start != before.start:
                on_move(choice)

    def _reading_before(self, moment: datetime) -> Reading | None:
        while (left_seconds := (moment - self.clock()).total_seconds()) > 0:
            if reading := self.next_reading(min(left_seconds, NAP_SECONDS)):
                return reading
        return None
