import asyncio

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from lowtide.bus.connect import open_bus
from lowtide.errors import Refusal, Unavailable
from lowtide.messages.jobs import JobSubmitted
from lowtide.store.database import open_database
from lowtide.store.migrate import migrate
from lowtide_hub.bootstrap import MIGRATIONS
from lowtide_hub.jobs import lifecycle
from lowtide_hub.settings import HubSettings
from lowtide_hub.store import job_writes, jobs, outbox
from lowtide_hub.store.leader import Leadership
from lowtide_hub.store.schema import metadata
from rigs.ports import free_port
from rigs.waiting import eventually
from tests.hub.makers import NOON, job

SUBMITTED = JobSubmitted(job_id="a", at=NOON, message="Accepted.")


@pytest.fixture
async def database(hub_settings):
    async with open_database(hub_settings, "hub") as opened:
        await asyncio.gather(*(migrate(opened, "hub", MIGRATIONS) for _ in range(3)))
        yield opened


async def test_the_migrations_equal_the_schema(database):
    def differences(connection):
        return compare_metadata(
            MigrationContext.configure(connection, opts={"version_table": "hub_schema_version"}), metadata
        )

    async with database.read() as connection:
        assert await connection.run_sync(differences) == []


async def test_two_databases_can_be_migrated_at_once_in_one_process(tmp_path):
    async def migrated(name):
        async with open_database(HubSettings(data_dir=tmp_path, database_url=None), name) as opened:
            await migrate(opened, "hub", MIGRATIONS)
            async with opened.read() as connection:
                return await outbox.backlog(connection)

    assert await asyncio.gather(migrated("one"), migrated("other")) == [0, 0]


async def test_a_database_from_a_newer_release_is_left_alone(database):
    async with database.write() as connection:
        await connection.execute(text("UPDATE hub_schema_version SET version_num = '9999'"))
    with pytest.raises(Refusal, match="newer Lowtide"):
        await migrate(database, "hub", MIGRATIONS)


async def test_state_and_its_event_are_stored_together_or_not_at_all(database):
    async def add_then_fail():
        async with database.write() as connection:
            await job_writes.add(connection, [lifecycle.Change(job(), (SUBMITTED,))])
            raise RuntimeError

    with pytest.raises(RuntimeError):
        await add_then_fail()
    async with database.read() as connection:
        assert (await jobs.find(connection, "a"), await outbox.backlog(connection)) == (None, 0)


async def test_an_event_stays_in_the_outbox_until_a_broker_has_it(database):
    async with database.write() as connection:
        await job_writes.add(connection, [lifecycle.Change(job(), (SUBMITTED,))])
    async with open_bus(f"amqp://guest:guest@127.0.0.1:{free_port()}", "test") as absent:
        with pytest.raises(Unavailable):
            await outbox.relay(database, absent)
    heard = asyncio.Queue()
    async with open_bus(None, "test") as bus:
        await bus.subscribe("test", [JobSubmitted], heard.put)
        await outbox.relay(database, bus)
        assert await heard.get() == SUBMITTED
    async with database.read() as connection:
        assert await outbox.backlog(connection) == 0


async def test_of_two_changes_to_one_version_only_one_is_stored(database):
    async def save(change):
        async with database.write() as connection:
            return await job_writes.save(connection, [change])

    async with database.write() as connection:
        await job_writes.add(connection, [lifecycle.Change(job(), (SUBMITTED,))])
    saved = await asyncio.gather(save(lifecycle.cancel(job(), NOON)), save(lifecycle.hurry(job(), NOON)))
    assert sorted(map(len, saved)) == [0, 1]


async def test_one_replica_leads_and_another_takes_over(postgres_url):
    settings = HubSettings(database_url=f"{postgres_url}?sslmode=disable")
    async with open_database(settings, "hub") as database:
        first, second = Leadership(database, "test"), Leadership(database, "test")

        async def second_leads():
            await second.campaign()
            return second.leading

        await first.campaign()
        assert (first.leading, await second_leads()) == (True, False)
        await first.resign()
        await eventually(second_leads)
        await second.resign()


async def test_an_absent_database_is_unavailable_and_its_password_is_not_shown():
    settings = HubSettings(database_url=f"postgres://app:hunter2@127.0.0.1:{free_port()}/app")
    async with open_database(settings, "hub") as database:
        with pytest.raises(Unavailable) as outage:
            await database.check()
    assert "hunter2" not in str(outage.value)


async def test_changes_that_belong_together_are_not_stored_if_one_job_has_moved_on(database):
    victim, asker = job("victim"), job("asker")
    async with database.write() as connection:
        await job_writes.add(connection, [lifecycle.submitted(victim), lifecycle.submitted(asker)])
        await job_writes.save(connection, [lifecycle.cancel(victim, NOON)])
        assert (
            await job_writes.save_together(connection, [lifecycle.hurry(each, NOON) for each in (victim, asker)]) == []
        )
        assert not (await jobs.find(connection, "asker")).hurried
