"""A posting is one receipt as a month counts it: a job's own, or one half of an adjustment to a closed month."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from lowtide_hub.reports.model import Receipted
from lowtide_hub.reports.months import month_at

_UNREPORTED = {"receipt": {"passed_over"}}


@dataclass(frozen=True)
class Posting:
    job: Receipted
    number: int
    version: int
    """Those of the job's row, as the receipt was read."""
    at: datetime
    """When it counts: at the job's end, or for an adjustment at the start of the month that takes it."""
    reverses: datetime | None = None
    """If it takes an earlier posting back, when that one counts."""

    @property
    def sign(self) -> int:
        return -1 if self.reverses else 1

    @property
    def adjusts(self) -> str | None:
        """The closed month that it corrects, if any."""
        return None if self.at == self.job.ended_at else month_at(self.job.ended_at)


def adjustments(standing: Posting | None, today: Posting | None, at: datetime) -> Iterator[Posting]:
    """Turn what is posted for one job and one closed month into what the job's receipt says of that month today."""
    before, after = (each and each.job.model_dump(exclude=_UNREPORTED) for each in (standing, today))
    if before == after:
        return
    if standing:
        yield Posting(standing.job, standing.number, standing.version, at, reverses=standing.at)
    if today:
        yield Posting(today.job, today.number, today.version, at)
