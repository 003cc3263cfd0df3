"""Stores what dispatchers report of their runs. Reports that arrive together share a transaction."""

from collections.abc import Sequence
from typing import cast

from lowtide.messages.runs import RunObserved
from lowtide_hub.actions.batching import Batching
from lowtide_hub.actions.receipts import ReceiptSettler
from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import observe
from lowtide_hub.store import job_logs, job_writes, jobs


class RunReports:
    def __init__(self, hub: Context, settler: ReceiptSettler) -> None:
        self._hub = hub
        self._settler = settler
        self._batching = Batching(self._store_all)

    async def on_run_observed(self, seen: RunObserved) -> None:
        """Return once the report is stored. Ends queue apart from the rest, since a receipt waits for the engine."""
        await self._batching.submit(seen, seen.progress == "ended")

    async def _store_all(self, reports: Sequence[object], _are_ends: bool) -> list[None]:
        left = cast("Sequence[RunObserved]", reports)
        while left:
            left = await self._store(left)
        return [None] * len(reports)

    async def _store(self, reports: Sequence[RunObserved]) -> list[RunObserved]:
        """Store one report for each job. Return the others, and those whose job has moved on meanwhile.

        A run's own id tells whose job it belongs to. One from before this database is left alone.
        """
        async with self._hub.database.read() as connection:
            namesakes = await jobs.named(connection, {seen.run.job_id for seen in reports})
        owners = {job.live_attempt.run: job for job in namesakes if job.live_attempt}
        taken, changes, later = dict[str, RunObserved](), [], []
        for seen in reports:
            if (job := owners.get(seen.run)) and job.id in taken:
                later.append(seen)
            elif job and (change := observe(job, seen, self._hub.clock())).job != job:
                taken[job.id] = seen
                changes.append(change)
        if not changes:
            return []
        changes = await self._settler.with_receipts(changes)
        async with self._hub.transaction() as connection:
            saved = await job_writes.save(connection, changes)
            for change in saved:
                if (report := taken.pop(change.job.id, None)) and report.logs:
                    await job_logs.keep_logs(connection, change.job.id, report.run, report.logs)
        self._hub.committed(saved)
        return [*taken.values(), *later]
