"""Makes reports and exports. Those of exactly one closed month, for all teams, are the bytes that it issued."""

from collections.abc import AsyncIterator, Sequence

from lowtide.api.months import Close
from lowtide.api.reports import MOST_CHANGES, Dimension, Period
from lowtide_hub.context import Context
from lowtide_hub.reports.model import Report
from lowtide_hub.reports.months import bounds_of
from lowtide_hub.reports.summing import Summing
from lowtide_hub.reports.tables import Export
from lowtide_hub.store import audit, closed_months, postings
from lowtide_hub.store.closed_months import Draft, Form
from lowtide_hub.store.postings import Scope


class Reporting:
    """One request's view of the books, with the months that were closed as it began."""

    def __init__(self, hub: Context, scope: Scope, closed: dict[str, closed_months.Closed]) -> None:
        self._hub, self._scope, self._closed = hub, scope, closed

    @classmethod
    async def of(cls, hub: Context, scope: Scope) -> "Reporting":
        return cls(hub, scope, await closed_months.load_all(hub.database))

    async def issued(self, form: Form) -> bytes | None:
        """The report as a closed month issued it, if that month is what is asked for."""
        if not (draft := self._whole_month):
            return None
        return b"".join([part async for part in closed_months.issued(self._hub.database, draft, form)])

    async def report(self, by: Sequence[Dimension], period: Period) -> Report:
        summing = Summing(by, period, self._scope.since)
        async for batch in postings.batches(self._hub.database, self._closed, self._scope):
            summing.add(batch)
        closes = [each.record.public for month, each in self._closed.items() if self._scope.within(*bounds_of(month))]
        return await finish_report(self._hub, summing, self._scope, closes)

    async def export(self) -> AsyncIterator[bytes]:
        """In one part or more."""
        if draft := self._whole_month:
            async for part in closed_months.issued(self._hub.database, draft, "runs"):
                yield part
            return
        export = Export()
        async for batch in postings.batches(self._hub.database, self._closed, self._scope):
            yield export.add(batch).encode()
        yield export.end().encode()

    @property
    def _whole_month(self) -> Draft | None:
        drafts = (each.draft for month, each in self._closed.items() if self._scope == Scope(None, *bounds_of(month)))
        return next(drafts, None)


async def finish_report(hub: Context, summing: Summing, scope: Scope, closes: Sequence[Close]) -> Report:
    """Add its closes and its changes. One that lies within a closed month is dated by that close, so it too stays."""
    is_frozen = len(closes) == 1 and scope.within(*bounds_of(closes[0].month)) == scope
    report = summing.report(scope.until, closes[0].closed_at if is_frozen else hub.clock())
    wanted = audit.Filter(since=scope.since, until=scope.until, reader=scope.team)
    async with hub.database.read() as connection:
        changes, left_out = await audit.bearing_on_figures(connection, wanted, summing.clusters, MOST_CHANGES)
    return report.model_copy(update={"closed": tuple(closes), "changes": tuple(changes), "changes_left_out": left_out})
