"""How long a held Job or Workload may run, by which its hold lapses while the hub is away."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from lowtide.runtimes import allowed_unlearned

LONGEST_WAIT_FOR_THE_HUB = timedelta(seconds=30)
_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Allowance:
    created_at: datetime
    deadline: datetime
    stated_minutes: float | None
    learned_minutes: float | None = None
    """What the hub last allowed for, where that is not what any job with no history gets."""

    @property
    def runtime(self) -> timedelta:
        if self.learned_minutes:
            return _MINUTE * max(self.learned_minutes, self.stated_minutes or 0)
        return _MINUTE * allowed_unlearned(self.stated_minutes, max(0, (self.deadline - self.created_at) / _MINUTE))

    def not_too_soon(self, lapses_at: datetime) -> datetime:
        """One with no estimate gives the hub a moment, as its series may be known to take far less than is assumed."""
        if self.stated_minutes or self.learned_minutes:
            return lapses_at
        return max(lapses_at, self.created_at + min(LONGEST_WAIT_FOR_THE_HUB, (self.deadline - self.created_at) / 10))

    def news_in(self, hubs_minutes: float | None) -> float | None:
        """What the hub allows for, unless it has learned nothing. The hold then goes on following its annotations."""
        unlearned = Allowance(self.created_at, self.deadline, self.stated_minutes).runtime
        return hubs_minutes if hubs_minutes and abs(_MINUTE * hubs_minutes - unlearned).total_seconds() >= 1 else None
