"""When a cluster was closed to jobs. Receipts need to know after its spec has dropped the cordon or the window."""

from datetime import datetime

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.maintenance import Windows, window_within
from lowtide.values import Instant, Value

MOST_KEPT = 100
"""Of drains, and of windows."""


class Drain(Value):
    start: Instant | None
    """None if the cluster was cordoned for as long as is known."""
    end: Instant


class Closures(Value):
    cordoned_at: Instant | None = None
    drains: tuple[Drain, ...] = ()
    """Those that are over."""
    windows: Windows = ()
    """Of each window that was removed or replaced, the part that had passed."""

    def after_change(self, old: ClusterSpec, new: ClusterSpec, now: datetime) -> "Closures":
        lifted = [Drain(start=self.cordoned_at, end=now)] if old.cordoned and not new.cordoned else []
        begun = (each for each in old.maintenance if each.start < now and each not in new.maintenance)
        passed = (each.model_copy(update={"end": min(each.end, now), "reason": ""}) for each in begun)
        return Closures(
            cordoned_at=(self.cordoned_at if old.cordoned else now) if new.cordoned else None,
            drains=(*self.drains, *lifted)[-MOST_KEPT:],
            windows=(*self.windows, *passed)[-MOST_KEPT:],
        )

    def was_cordoned(self, spec: ClusterSpec, at: datetime) -> bool:
        if spec.cordoned and (self.cordoned_at or at) <= at:
            return True
        return any((each.start or at) <= at <= each.end for each in self.drains)

    def had_maintenance(self, spec: ClusterSpec, start: datetime, end: datetime) -> bool:
        return bool(window_within((*self.windows, *spec.maintenance), start, end))
