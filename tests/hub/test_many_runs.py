"""After a restore, a dispatcher asks about more runs than one call has time for."""

import asyncio
from contextlib import aclosing, suppress

import pytest

from lowtide.messages.runs import ClusterState, ListOrders
from lowtide.store.database import open_database
from lowtide.store.migrate import migrate
from lowtide_hub.actions.orders import JOBS_AT_ONCE, OrderActions
from lowtide_hub.actions.restore_detector import RestoreDetector
from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.metrics import Metrics
from lowtide_hub.restores.model import counter_at
from lowtide_hub.store import MIGRATIONS, clusters, job_writes, jobs, restores
from rigs.waiting import eventually
from tests.hub.conftest import on_sqlite
from tests.hub.makers import NOON, after, cluster, ended, job, running

pytestmark = on_sqlite


class Impatient:
    """A database that cancels a call once it has begun so many transactions."""

    def __init__(self, database):
        self.real, self._call, self._left = database, None, 0

    async def call(self, work, transactions):
        self._call, self._left = asyncio.create_task(work), transactions
        with suppress(asyncio.CancelledError):
            return await self._call

    def __getattr__(self, name):
        if name in ("read", "write"):
            self._left -= 1
            if self._left < 0:
                self._call.cancel()
        return getattr(self.real, name)


@pytest.fixture
async def site(hub_settings):
    async with open_database(hub_settings, "hub") as real:
        await migrate(real, "hub", MIGRATIONS)
        hub = Context(hub_settings, Impatient(real), None, None, lambda: after(30), Metrics(), lambda: None)
        async with aclosing(RestoreDetector(hub)) as detector:
            yield hub.database, OrderActions(hub, detector)


async def restored_with(database, stored, runs):
    """The question of a dispatcher whose cluster has those runs, and was given orders that the database lacks."""
    async with database.real.write() as connection:
        await clusters.put(connection, cluster("gb"))
        await job_writes.add(connection, list(map(Change, stored)))
        state = ClusterState(counters={(await restores.load(connection)).database: counter_at(NOON)}, holding=runs)
    return ListOrders(dispatcher="one", allow_local=True, contexts=("gb",), holding=runs, clusters={"gb": state})


async def test_calls_that_run_out_of_time_leave_their_findings_to_the_next(site):
    database, actions = site
    waiting = [job(f"j{n}") for n in range(3 * JOBS_AT_ONCE)]
    done = [ended(running(job(f"k{n}")), after(5)) for n in range(JOBS_AT_ONCE)]
    lost = [running(each).attempts[0].run.model_copy(update={"run_id": f"{n:016x}"}) for n, each in enumerate(waiting)]
    asker = await restored_with(database, waiting + done, lost + [each.attempts[0].run for each in done])

    answers = [await database.call(actions.list_orders(asker), transactions=6)]
    while not answers[-1] and len(answers) < 10:
        answers.append(await database.call(actions.list_orders(asker), transactions=6))
    assert not answers[0]
    [assignment] = answers[-1].assignments
    assert {order.run for order in assignment.orders} == set(lost)


async def test_a_restored_queue_is_held_though_the_call_that_noticed_runs_out_of_time(site):
    database, actions = site
    asker = await restored_with(database, [job("a")], ())
    assert not await database.call(actions.list_orders(asker), transactions=1)

    async def is_held():
        async with database.real.read() as connection:
            return (await jobs.named(connection, ["a"]))[0].held

    assert await eventually(is_held)
