"""Works receipts out again when the values that they rest on are revised.

A receipt is *checked* once it has been priced on the very values of which the hub keeps a digest. Storing a receipt
unchecks it, and so does a change in the digest of one of its hours. So no event is needed to notice a revision, a value
that was wrong only for a moment is caught too, and receipts whose values stay as they were are not read. One that still
waits for actual values is left to the settler.
"""

import asyncio
import time
from collections.abc import Iterable, Mapping
from datetime import timedelta

from lowtide.carbon import Series, is_file, zone_key
from lowtide.messages.carbon import Span
from lowtide.store.database import Connection
from lowtide_hub.actions.carbon import CarbonClient
from lowtide_hub.actions.electricity import price_digests
from lowtide_hub.actions.receipts import SETTLE_BATCH, SETTLE_SECONDS, ReceiptSettler
from lowtide_hub.context import Context
from lowtide_hub.jobs.model import Job
from lowtide_hub.receipts.carbon_days import PRICES_OF, Digest, days_behind, is_of_prices
from lowtide_hub.store import carbon_days, job_writes

DAYS_PER_CALL = 50
SERVICES_REVISE_WITHIN = timedelta(days=30)
"""Asking about older days would only keep the engine fetching a zone that no cluster uses any more."""
REST_RATIO = 4
"""A backlog of receipts, as after an upgrade, rests this many times as long as it works, to let requests go first."""
_LOCK = "hub.revisions"


class Revisions:
    def __init__(self, hub: Context, settler: ReceiptSettler) -> None:
        self._hub = hub
        self._settler = settler
        self._changed_zones: set[str] = set()

    def note_changes(self, zones: Iterable[str]) -> None:
        self._changed_zones.update(kind + zone_key(zone) for zone in zones for kind in ("", PRICES_OF))

    async def compare_changed(self) -> None:
        zones, self._changed_zones = self._changed_zones, set()
        if zones:
            await self.compare(zones)

    async def compare(self, zones: set[str] | None = None) -> None:
        """Read the watched days of these zones, or of all, and uncheck the receipts of the hours that changed."""
        async with self._hub.database.read() as connection:
            days = await carbon_days.watched(connection, zones, self._hub.clock() - SERVICES_REVISE_WITHIN)
        for first in range(0, len(days), DAYS_PER_CALL):
            asked = days[first : first + DAYS_PER_CALL]
            prices = await price_digests(filter(is_of_prices, asked), self._hub, SETTLE_SECONDS)
            carbon = await CarbonClient(self._hub).read_spans([x for x in asked if x not in prices], SETTLE_SECONDS)
            async with self._hub.database.write(alone_in=_LOCK) as connection:
                await _record(connection, carbon, prices)

    async def check(self) -> None:
        """Price the unchecked receipts again, and store those that come out differently."""
        while True:
            began = time.monotonic()
            async with self._hub.database.read() as connection:
                if not (batch := await carbon_days.unchecked(connection, SETTLE_BATCH)):
                    return
            days = {part.day for job in batch if job.receipt for part in days_behind(job.receipt)}
            # Read first, so that a price which changes meanwhile differs from its digest.
            prices = await price_digests(filter(is_of_prices, days), self._hub, SETTLE_SECONDS)
            days -= prices.keys()
            # The engine answers one call from one state of its sources, so the digests vouch for this carbon.
            changes, carbon = await self._settler.price_again(batch, also=days, needs_prices=True)
            issued = {job.id: job for job in batch}
            revised = {each.job.id: each for each in changes if _is_revised(issued[each.job.id], each.job)}
            async with self._hub.transaction(alone_in=_LOCK) as connection:
                await _record(connection, {day: carbon[day] for day in days}, prices)
                saved = await job_writes.save(connection, list(revised.values()))
                as_issued = [job for job in batch if job.id not in revised]
                await carbon_days.mark_checked(connection, [*as_issued, *(change.job for change in saved)])
            self._hub.committed(saved)
            if len(batch) == SETTLE_BATCH:
                await asyncio.sleep(REST_RATIO * (time.monotonic() - began))


def _is_revised(before: Job, after: Job) -> bool:
    """A forecast receipt that was given up on stays as it is, unless it can now be settled."""
    if not (before.receipt and after.receipt) or after.receipt == before.receipt:
        return False
    return "actual" in (before.receipt.basis, after.receipt.basis)


async def _record(connection: Connection, carbon: Mapping[Span, Series], prices: Mapping[Span, Digest]) -> None:
    digests = {day: Digest.of(series, day.start) for day, series in carbon.items()}
    from_files = {*prices, *(day for day, series in carbon.items() if is_file(series.source))}
    await carbon_days.record(connection, {**digests, **prices}, from_files)
