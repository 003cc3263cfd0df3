"""Closes a month: freezes what it counts, and keeps its export and its report as the bytes that were issued."""

import asyncio
import hashlib
import json
import secrets
import time
from collections.abc import Mapping
from itertools import count

from lowtide import __version__
from lowtide.api.months import Close, ClosedMonth
from lowtide.api.reports import USUAL_SPLIT
from lowtide.errors import Conflict
from lowtide.figures import stamp
from lowtide_hub.actions.reports import finish_report
from lowtide_hub.audit.model import Difference
from lowtide_hub.context import Context
from lowtide_hub.reports.model import Report
from lowtide_hub.reports.months import bounds_of, month_after
from lowtide_hub.reports.page import report_page
from lowtide_hub.reports.summing import Summing
from lowtide_hub.reports.tables import Export, report_csv
from lowtide_hub.store import closed_months, postings, totals
from lowtide_hub.store.closed_months import Closed, Draft, Form
from lowtide_hub.store.postings import Scope

REST_RATIO = 0.5
"""A close rests this many times as long as it works, to let gates and requests go first."""


class MonthActions:
    def __init__(self, hub: Context) -> None:
        self._hub = hub
        self._one_at_a_time = asyncio.Lock()  # only to spare work: the store lets one close of a month win

    async def close(self, month: str, actor: str) -> tuple[ClosedMonth, bool]:
        """Returns its record, and whether it is this call that closed it."""
        database, (_, end), is_new = self._hub.database, bounds_of(month), False
        async with self._one_at_a_time:
            if month not in (closed := await closed_months.load_all(database)):
                if self._hub.clock() < end:
                    raise Conflict(f"{month} has not ended. It can be closed from {stamp(end)}.")
                draft = Draft(month, secrets.token_hex(8))
                record = await self._write(draft, closed)
                async with self._hub.transaction() as connection:
                    if is_new := await closed_months.commit(connection, draft, record):
                        fields = record.public.model_dump(mode="json")
                        await self._hub.record(connection, actor, Difference("month.closed", month, {}, fields))
                closed = await closed_months.load_all(database)
            await closed_months.drop_other_drafts(database, closed[month].draft)
        return closed[month].record, is_new

    async def months(self, team: str | None) -> tuple[list[ClosedMonth], list[str]]:
        """The closed months, and the open ones that have had receipts or follow a closed one."""
        closed = await closed_months.load_all(self._hub.database)
        async with self._hub.database.read() as connection:
            with_receipts = totals.months_in(await totals.of_team(connection, team))
        still_open = {*with_receipts, *map(month_after, closed)} - closed.keys()
        return [each.record for each in closed.values()], sorted(still_open)

    async def _write(self, draft: Draft, closed: Mapping[str, Closed]) -> ClosedMonth:
        """Each receipt is read once, for the postings, the export and the report alike, so the three agree."""
        database, scope = self._hub.database, Scope(None, *bounds_of(draft.month))
        summing, export = Summing(USUAL_SPLIT, "month", scope.since), Export()
        digest, parts = hashlib.sha256(), count()
        posted = receipts = forecast_receipts = awaiting_meters = 0
        async for batch in postings.batches(database, closed, scope):
            began = time.monotonic()
            summing.add(batch)
            digest.update(part := export.add(batch).encode())
            async with database.write() as connection:
                await closed_months.add_postings(connection, draft, posted, batch)
                await closed_months.add_part(connection, draft, "runs", next(parts), part)
            posted += len(batch)
            standing = [each.job.receipt for each in batch if not each.reverses]
            receipts += len(standing)
            forecast_receipts += sum("forecast" in (each.basis, each.cost_basis) for each in standing)
            awaiting_meters += sum(each.awaits_meters for each in standing)
            await asyncio.sleep(REST_RATIO * (time.monotonic() - began))
        digest.update(part := export.end().encode())
        close = Close(month=draft.month, closed_at=self._hub.clock(), version=__version__, sha256=digest.hexdigest())
        report = await finish_report(self._hub, summing, scope, [close])
        files = _forms_of(report)
        async with database.write() as connection:
            await closed_months.add_part(connection, draft, "runs", next(parts), part)
            for form, text in files.items():
                await closed_months.add_part(connection, draft, form, 0, text.encode())
        return ClosedMonth(
            **dict(close),
            receipts=receipts,
            forecast_receipts=forecast_receipts,
            awaiting_meters=awaiting_meters,
            actual_share=report.total.actual_share,
            method=report.statements,
        )


def _forms_of(report: Report) -> dict[Form, str]:
    """The JSON is laid out as `lowtide report --json` prints it, so that a pipe gets the same bytes as a file."""
    as_json = json.dumps(report.model_dump(mode="json"), indent=2) + "\n"
    return {"json": as_json, "csv": report_csv(report), "html": report_page(report)}
