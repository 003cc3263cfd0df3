"""The credit ledger: how much more or less precisely a service has answered than it promised."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from lowtide.values import Instant, Value
from lowtide_decision_engine.traffic.config import Scheduler
from lowtide_decision_engine.traffic.pace import Pace

DAY = timedelta(days=1)
BUCKET = timedelta(minutes=15)
MEMORY = timedelta(days=7)


class Ledger(Value):
    credit: float = 0
    """Each served request adds `targetError - (1 - precision)`. Nothing but better answers ever raises it."""
    requests: int = 0
    precision_sum: float = 0
    first_at: Instant | None = None
    buckets: tuple[int, ...] = ()
    """The requests of each `BUCKET` since `first_at`, less the `forgotten` oldest."""
    forgotten: int = 0
    pace: Pace | None = None
    """As of the last request."""

    @property
    def mean_precision(self) -> float | None:
        return self.precision_sum / self.requests if self.requests else None

    def unit(self, rules: Scheduler) -> float:
        """The credit that makes a balance of 1. A `targetError` of 0 gives no scale, so 1 stands in."""
        per_window = max(1.0, self.pace.per_second * rules.credit_window if self.pace else 0)
        return (rules.target_error or 1) * per_window / rules.credit_sensitivity

    def balance(self, rules: Scheduler) -> float:
        return self.credit / self.unit(rules)

    def with_pace(self, seen_at: datetime | None = None) -> "Ledger":
        """Gives a ledger that was stored without one the pace of its newest bucket, at `seen_at` if that lies in it."""
        if self.pace or not self.first_at:
            return self
        end = self.first_at + (self.forgotten + len(self.buckets)) * BUCKET
        moment = min(max(seen_at or end, end - BUCKET), end)
        return self.model_copy(update={"pace": self._measured_pace(moment)})

    def charge(self, served: Mapping[int, int], rules: Scheduler, now: datetime) -> "Ledger":
        """`served` counts new requests by percent of precision. New surplus past `creditMax` is dropped; debt never."""
        if not (count := sum(served.values())):
            return self
        precision_sum = sum(percent * requests for percent, requests in served.items()) / 100
        counted = self._counted(count, now)
        gain = precision_sum - count * (1 - rules.target_error)
        ceiling = max(self.credit, rules.credit_max * counted.unit(rules))
        totals = {"requests": self.requests + count, "precision_sum": self.precision_sum + precision_sum}
        return counted.model_copy(update={"credit": min(self.credit + gain, ceiling), **totals})

    def _counted(self, count: int, now: datetime) -> "Ledger":
        first_at = self.first_at or now
        newest = max((now - first_at) // BUCKET, self.forgotten + len(self.buckets) - 1)
        forgotten = max(self.forgotten, newest + 1 - MEMORY // BUCKET)
        buckets = list(self.buckets[forgotten - self.forgotten :])
        buckets += [0] * (newest + 1 - forgotten - len(buckets))
        buckets[-1] += count
        counted = self.model_copy(update={"first_at": first_at, "buckets": tuple(buckets), "forgotten": forgotten})
        # Another engine's clock may be behind the one that began the newest bucket.
        measured = counted._measured_pace(max(now, first_at + newest * BUCKET))
        return counted.model_copy(update={"pace": self.pace.after(count, measured) if self.pace else measured})

    def _measured_pace(self, now: datetime) -> Pace:
        """Over the past day, or since the first request."""
        first_at = self.first_at or now
        since = max(first_at, now - DAY)
        whole, part = divmod((since - first_at) / BUCKET - self.forgotten, 1)
        recent = self.buckets[max(0, int(whole)) :]
        requests, seconds = sum(recent) - part * sum(recent[:1]), max(1.0, (now - since).total_seconds())
        # A day's requests halve it. A young ledger has seen fewer, and takes twice as many as it has seen.
        halving = requests * min(2, DAY.total_seconds() / seconds)
        return Pace(measured_per_second=requests / seconds, halving_requests=max(1.0, halving))
