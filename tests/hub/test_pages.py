import random
import shutil
from itertools import product

import pytest
from sqlalchemy import text

from lowtide.api.jobs import Phase
from lowtide.store.database import open_database
from lowtide.store.migrate import migrate
from lowtide_hub.bootstrap import MIGRATIONS
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.store import job_writes, jobs, overview, pages, plans, teams
from tests.hub.conftest import on_sqlite
from tests.hub.makers import NOON, after, cluster, ended, job, plan_for, running
from tests.hub.test_totals import job_of


@pytest.fixture
async def database(hub_settings):
    async with open_database(hub_settings, "hub") as opened:
        await migrate(opened, "hub", MIGRATIONS)
        yield opened


def own_job(team, name):
    return job_of(team, name).model_copy(update={"key": f"{team}/{name}"})


async def add_planned(connection, new, where):
    await job_writes.add(connection, [Change(each) for each in new])
    await job_writes.save_plans(connection, [plans.Write(each.id, 0, plan_for(where), 1, "") for each in new])


async def every_page(connection, wanted, newest_first):
    found, cursor = [], None
    while True:
        page = await pages.page(connection, **wanted, cursor=cursor, limit=4, newest_first=newest_first)
        found += [each.id for each in page.jobs]
        if (cursor := page.next_cursor) is None:
            return found


async def test_pages_hold_exactly_the_jobs_that_match_any_filters_in_order(database):
    rng, known = random.Random(1), []
    async with database.write() as connection:
        for number in range(24):
            team, name = rng.choice(("red", "blue")), f"{rng.choice(('Train_', 'trains', 'red'))}{number}"
            new, where = rng.choice((own_job, job_of))(team, name), rng.choice(("gb", "de", None))
            if where and rng.random() < 0.5:
                await add_planned(connection, [new], where)
            else:
                new = ended(running(new, cluster(where)), after(1)) if where else new
                await job_writes.add(connection, [Change(new)])
            known.append((new, where))

        phases, searches = (None, Phase.PENDING, Phase.COMPLETED), (None, "tRAIN_", "red")
        for team, phase, place, search in product((None, "red"), phases, (None, "gb"), searches):
            matching = [
                each.id
                for each, where in known
                if team in (None, each.spec.team) and phase in (None, each.phase) and place in (None, where)
                if (search or "").lower() in each.name.lower()
            ]
            wanted = pages.Filter(team=team, phase=phase, cluster=place, search=search)
            assert await every_page(connection, wanted, newest_first=False) == matching
            assert await every_page(connection, wanted, newest_first=True) == matching[::-1]


@on_sqlite
async def test_what_requests_and_timers_read_takes_no_more_steps_beside_more_waiting_jobs(database):
    filters = [
        pages.Filter(team=team, phase=phase, cluster=place)
        for team, phase, place in product((None, "red"), (None, Phase.PENDING, Phase.FAILED), (None, "gb", "de"))
    ]

    async def steps_after_adding(numbers):
        steps = []
        async with database.write() as connection:
            await add_planned(connection, [own_job("red", f"j{n}") for n in numbers], "gb")
            sqlite = (await connection.get_raw_connection()).driver_connection
            await sqlite.set_progress_handler(lambda: steps.append(1), 1)
            for wanted in (*filters, pages.Filter(search="j"), pages.Filter(team="red", search="j")):
                await pages.page(connection, **wanted, cursor=None, limit=10, newest_first=True)
            for team in (None, "red"):
                await overview.live(connection, team), await overview.next_planned(connection, team)
                await overview.last_ended(connection, team, NOON), await jobs.count_held(connection, team)
            await overview.used(connection), await teams.usage(connection, "red", NOON), await jobs.held(connection)
            await jobs.named(connection, names := [f"x{n}" for n in range(100)], "red")
            await jobs.open_runs(connection, names, "red")
            await sqlite.set_progress_handler(None, 1)
        return len(steps)

    few, many = await steps_after_adding(range(400)), await steps_after_adding(range(400, 1400))
    assert many - few < 1000


async def test_the_migration_finds_the_jobs_that_are_held(hub_settings, tmp_path):
    earlier = shutil.copytree(MIGRATIONS, tmp_path / "earlier", ignore=shutil.ignore_patterns("001[5-9]*", "00[2-9]*"))
    held, free = job("held").model_copy(update={"held": True}), job("free", env={"held": "true"})
    statement = text(
        "INSERT INTO jobs (job_id, version, state, phase, team, cpu, mem_gb, gpu, estimated_co2_g, document) "
        "VALUES (:id, 0, 'waiting', 'Pending', 'admin', 4, 8, 0, 0, :document)"
    )
    async with open_database(hub_settings, "hub") as opened:
        await migrate(opened, "hub", earlier)
        async with opened.write() as connection:
            await connection.execute(statement, [{"id": x.id, "document": x.model_dump_json()} for x in (held, free)])
        await migrate(opened, "hub", MIGRATIONS)
        async with opened.read() as connection:
            assert await jobs.held(connection) == [held]
            assert [await jobs.count_held(connection, team) for team in (None, "admin", "red")] == [1, 1, 0]
