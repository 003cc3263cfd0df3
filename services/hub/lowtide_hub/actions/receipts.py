"""Gives each job that ran a receipt as it ends, and settles it again until the actual values are in."""

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from lowtide.api.receipts import Receipt
from lowtide.carbon import Series, zone_key
from lowtide.errors import Unavailable
from lowtide.figures import money, plain
from lowtide.messages.carbon import Span
from lowtide.messages.jobs import ReceiptSettled
from lowtide_hub.actions.carbon import ENGINE_SECONDS, CarbonClient
from lowtide_hub.actions.electricity import electricity_for
from lowtide_hub.actions.meters import MeterReader
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.receipts.bills import Bill, bill_behind, bill_for
from lowtide_hub.receipts.costs import awaits_prices
from lowtide_hub.receipts.pricing import has_the_same_metering, has_the_same_prices, price, rests_on_the_same
from lowtide_hub.store import job_writes, jobs, measured_watts

SETTLE_BATCH = 50
SETTLE_SECONDS = 30.0
LONGEST_PAUSE = timedelta(hours=6)
GIVE_UP_AFTER = timedelta(days=30)
RECENT = timedelta(days=3)
MOST_RECENT = 500
SOONEST_READING = timedelta(seconds=2)


class ReceiptSettler:
    def __init__(self, hub: Context) -> None:
        self._hub = hub
        self._carbon = CarbonClient(hub)
        self._changed_zones: set[str] = set()

    async def with_receipts(self, changes: Sequence[Change]) -> list[Change]:
        """Add a receipt to each change that ends a job that ran. They are stored together, so none is seen alone."""
        if not any(_is_an_end(each) and each.job.attempts for each in changes):
            return list(changes)
        clusters = await self._hub.clusters()
        return await asyncio.gather(*(self._with_receipt(each, clusters) for each in changes))

    async def _with_receipt(self, change: Change, clusters: Mapping[str, Cluster]) -> Change:
        now = self._hub.clock()
        if not _is_an_end(change) or not (bill := bill_for(change.job, now, clusters)):
            return change
        receipt = await self.price(bill)
        return change.amend(receipt=receipt, settle_at=self._next_try(change.job, receipt, now))

    async def price(self, bill: Bill) -> Receipt:
        """Without the engine, its last forecasts stand in. The receipt then says `forecast`."""
        try:
            carbon = await self._carbon.read_spans(bill.spans, ENGINE_SECONDS)
            moves = await self._carbon.price_moves(bill.unpriced_moves, ENGINE_SECONDS)
            return price(bill, carbon, moves, await electricity_for([bill], self._hub, ENGINE_SECONDS))
        except Unavailable:
            cached = await self._carbon.last_forecasts({span.zone for span in bill.spans})
            return price(bill, {span: cached[span.zone] for span in bill.spans if span.zone in cached})

    async def settle(self) -> None:
        while True:
            now = self._hub.clock()
            async with self._hub.database.read() as connection:
                due = await jobs.due(connection, State.ENDED, now, SETTLE_BATCH)
            if not _bills(due):
                return
            changes, _ = await self.price_again([job for job in due if not _awaits_meters(job)])
            await self._hub.save(changes)
            if awaiting := _bills(filter(_awaits_meters, due)):
                await self._meter(awaiting)

    async def _meter(self, awaiting: Sequence[tuple[Job, Bill]]) -> None:
        """Read their meters, and store each receipt with what it teaches. Those that cannot be read are put off."""
        reader = MeterReader(await self._hub.clusters())
        carbon = await self._carbon.read_spans({span for _, bill in awaiting for span in bill.spans}, SETTLE_SECONDS)
        for job, bill in awaiting:
            steps = (carbon[span].step_seconds for span in bill.spans)
            metered = await reader.meter(job, bill, min([self._hub.settings.slot_seconds, *steps]), self._hub.clock())
            change = self._settled(job, await self.price(metered.bill), now := self._hub.clock())
            async with self._hub.transaction() as connection:
                if saved := await job_writes.save(connection, [change]):
                    await measured_watts.learn(connection, metered.measured, now)
            self._hub.committed(saved)

    def note_changes(self, zones: Iterable[str]) -> None:
        self._changed_zones.update(map(zone_key, zones))

    async def settle_early(self) -> None:
        """Try the recent receipts of zones that have new values. Those that stay a forecast keep their own pace."""
        zones, self._changed_zones = self._changed_zones, set()
        if not zones:
            return
        now = self._hub.clock()
        async with self._hub.database.read() as connection:
            recent = _bills(await jobs.unsettled(connection, now - RECENT, MOST_RECENT))
        affected = [job for job, bill in recent if any(zone_key(span.zone) in zones for span in bill.spans)]
        for first in range(0, len(affected), SETTLE_BATCH):
            changes, _ = await self.price_again(affected[first : first + SETTLE_BATCH])
            await self._hub.save([change for change in changes if change.events])

    async def price_again(
        self, ended: Sequence[Job], also: Collection[Span] = (), *, needs_prices: bool = False
    ) -> tuple[list[Change], dict[Span, Series]]:
        """Their receipts on today's values, and those values, with `also` read in the same call."""
        bills, now = _bills(ended), self._hub.clock()
        carbon = await self._carbon.read_spans(
            {*also, *(span for _, bill in bills for span in bill.spans)}, SETTLE_SECONDS
        )
        moves = await self._carbon.price_moves(
            {move for _, bill in bills for move in bill.unpriced_moves}, SETTLE_SECONDS
        )
        electricity = await electricity_for(
            (bill for _, bill in bills), self._hub, SETTLE_SECONDS, must_answer=needs_prices
        )
        return [self._settled(job, price(bill, carbon, moves, electricity), now) for job, bill in bills], carbon

    def _settled(self, job: Job, receipt: Receipt, now: datetime) -> Change:
        """A receipt whose values have not changed stays as it was issued."""
        is_same_carbon = bool(job.receipt and rests_on_the_same(job.receipt, receipt))
        is_same_energy = bool(job.receipt and has_the_same_metering(job.receipt, receipt))
        if job.receipt and is_same_carbon and is_same_energy and has_the_same_prices(job.receipt, receipt):
            receipt = job.receipt
        change = Change(job).amend(receipt=receipt, settle_at=self._next_try(job, receipt, now))
        if job.receipt and job.receipt.energy_basis != receipt.energy_basis:
            said = f"Settled on metered energy: {plain(receipt.energy_kwh, 4)} kWh and {plain(receipt.co2_g, 4)} g."
            return change.move(ReceiptSettled, now, said)
        is_no_news = is_same_carbon and (awaits_prices(receipt) or not is_same_energy)
        if receipt.basis == "forecast" or receipt is job.receipt or is_no_news:
            return change
        was_actual = job.receipt and job.receipt.basis == "actual"
        is_revised = job.receipt and was_actual and not (is_same_carbon and awaits_prices(job.receipt))
        how = "again on revised" if is_revised else "on actual"
        against = (
            "" if receipt.baseline_co2_g is None else f", against a baseline of {plain(receipt.baseline_co2_g, 4)} g"
        )
        cost = "" if receipt.cost is None or receipt.cost_basis != "actual" else f" It cost {money(receipt.cost)}."
        return change.move(ReceiptSettled, now, f"Settled {how} values: {plain(receipt.co2_g, 4)} g{against}.{cost}")

    def _next_try(self, job: Job, receipt: Receipt, now: datetime) -> datetime | None:
        """Soon for a job that has just ended, and ever more seldom as it ages."""
        age = now - (job.ended_at or now)
        if receipt.awaits_meters:
            return now + min(LONGEST_PAUSE, max(SOONEST_READING, age / 2))
        if (receipt.basis == "actual" and not awaits_prices(receipt)) or age > GIVE_UP_AFTER:
            return None
        return now + min(LONGEST_PAUSE, max(self._hub.settings.slot, age / 4))


def _is_an_end(change: Change) -> bool:
    return bool(change.job.result and change.events)


def _awaits_meters(job: Job) -> bool:
    return bool(job.receipt and job.receipt.awaits_meters)


def _bills(ended: Iterable[Job]) -> list[tuple[Job, Bill]]:
    return [(job, bill_behind(job.receipt, job.spec.demand)) for job in ended if job.receipt]
