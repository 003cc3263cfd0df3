"""A dispatcher that asks about more runs than one call has time for."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from lowtide.messages.runs import ListOrders
from lowtide.store.database import open_database
from lowtide_hub.actions.orders import RUNS_AT_ONCE, OrderActions
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.store import job_writes
from tests.hub.conftest import on_sqlite
from tests.hub.makers import after, ended, job, running


class OneReadACall:
    def __init__(self, database):
        self.database, self.has_time = database, True

    @asynccontextmanager
    async def read(self):
        if not self.has_time:
            self.has_time = True
            raise asyncio.CancelledError
        self.has_time = False
        async with self.database.read() as connection:
            yield connection


@on_sqlite
async def test_a_call_that_runs_out_of_time_leaves_its_findings_to_the_next(hub):
    done = [ended(running(job(f"j{n}")), after(5)) for n in range(RUNS_AT_ONCE + 1)]
    runs = [each.attempts[0].run for each in done]
    asker = ListOrders(dispatcher="one", allow_local=True, contexts=(), holding=runs)
    async with open_database(hub.settings, "hub") as database:
        async with database.write() as connection:
            await job_writes.add(connection, list(map(Change, done)))
        actions = OrderActions(SimpleNamespace(database=OneReadACall(database)), None)
        with pytest.raises(asyncio.CancelledError):
            await actions._recorded(asker, restored_at=0)
        assert await actions._recorded(asker, restored_at=0) == {run.run_id for run in runs}
        with pytest.raises(asyncio.CancelledError):  # what was found before a restore is looked up again
            await actions._recorded(asker, restored_at=1)
