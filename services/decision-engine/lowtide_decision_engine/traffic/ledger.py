"""The credit ledger: how much more or less precisely a service has answered than it promised."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from lowtide.values import Instant, Value
from lowtide_decision_engine.traffic.config import Scheduler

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

    @property
    def mean_precision(self) -> float | None:
        return self.precision_sum / self.requests if self.requests else None

    def requests_per_second(self, now: datetime) -> float:
        """Over the past day, or since the first request."""
        if not self.first_at:
            return 0
        since = max(self.first_at, now - DAY)
        whole, part = divmod((since - self.first_at) / BUCKET - self.forgotten, 1)
        recent = self.buckets[max(0, int(whole)) :]
        return (sum(recent) - part * sum(recent[:1])) / max(1.0, (now - since).total_seconds())

    def unit(self, rules: Scheduler, now: datetime) -> float:
        """The credit that makes a balance of 1. A `targetError` of 0 gives no scale, so 1 stands in."""
        per_window = max(1.0, self.requests_per_second(now) * rules.credit_window)
        return (rules.target_error or 1) * per_window / rules.credit_sensitivity

    def balance(self, rules: Scheduler, now: datetime) -> float:
        return self.credit / self.unit(rules, now)

    def charge(self, served: Mapping[int, int], rules: Scheduler, now: datetime) -> "Ledger":
        """`served` counts new requests by percent of precision. New surplus past `creditMax` is dropped; debt never."""
        if not (count := sum(served.values())):
            return self
        precision_sum = sum(percent * requests for percent, requests in served.items()) / 100
        counted = self._counted(count, now)
        gain = precision_sum - count * (1 - rules.target_error)
        ceiling = max(self.credit, rules.credit_max * counted.unit(rules, now))
        totals = {"requests": self.requests + count, "precision_sum": self.precision_sum + precision_sum}
        return counted.model_copy(update={"credit": min(self.credit + gain, ceiling), **totals})

    def _counted(self, count: int, now: datetime) -> "Ledger":
        first_at = self.first_at or now
        newest = max((now - first_at) // BUCKET, self.forgotten + len(self.buckets) - 1)
        forgotten = max(self.forgotten, newest + 1 - MEMORY // BUCKET)
        buckets = list(self.buckets[forgotten - self.forgotten :])
        buckets += [0] * (newest + 1 - forgotten - len(buckets))
        buckets[-1] += count
        return self.model_copy(update={"first_at": first_at, "buckets": tuple(buckets), "forgotten": forgotten})
