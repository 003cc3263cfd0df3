import asyncio
import random
import shutil
from dataclasses import replace
from importlib import import_module

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import delete, select, text

from lowtide.api.jobs import Phase
from lowtide.api.receipts import Costs
from lowtide.api.teams import Usage
from lowtide.store.database import open_database
from lowtide.store.migrate import migrate
from lowtide_hub.bootstrap import MIGRATIONS
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import State
from lowtide_hub.receipts.bills import bill_for
from lowtide_hub.receipts.pricing import price
from lowtide_hub.store import job_writes, jobs, overview, plans, schema, teams, totals
from tests.hub.costs.priced import ran
from tests.hub.makers import NOON, after, ended, job, plan_for, running

COSTS_MIGRATION = import_module("lowtide_hub.store.migrations.versions.0023_costs")
TEAMS = ("red", "blue", "green")
NEXT_MONTH = after(24 * 60)


@pytest.fixture
async def database(hub_settings):
    async with open_database(hub_settings, "hub") as opened:
        await migrate(opened, "hub", MIGRATIONS)
        yield opened


def job_of(team, name, first_estimate_g=1.0, **fields):
    made = job(name, **fields)
    spec = replace(made.spec, team=team)
    return made.model_copy(update={"spec": spec, "first_estimate_g": first_estimate_g})


def next_step(stored, rng):
    if stored.state is State.WAITING:
        replanned = lifecycle.adopt_plan(stored, plan_for(co2_g=rng.random() * 100)).job
        return rng.choice((replanned, running(stored), running(stored), lifecycle.cancel(stored, NOON).job))
    at = stored.ended_at or rng.choice((after(30), NEXT_MONTH))
    done = ended(stored, at) if stored.live_attempt else stored
    if not (bill := bill_for(done, at)):
        return done
    receipt = price(bill, {}).model_copy(update={"co2_g": rng.random() * 100, "saved_g": rng.choice((None, -0.1, 7))})
    return done.model_copy(update={"receipt": receipt})


async def work(database, seed, with_plans=True):
    """Each transaction adds and saves several times, for teams in any order."""
    rng, mine = random.Random(seed), []
    for turn in range(8):
        new = [
            job_of(rng.choice(TEAMS), f"j-{seed}-{turn}-{n}", rng.random(), cpu=rng.randint(1, 30) / 10)
            for n in range(3)
        ]
        async with database.write() as connection:
            for stored in await jobs.find_all(connection, rng.sample(mine, min(4, len(mine)))):
                await job_writes.save(connection, [Change(next_step(stored, rng))] * rng.choice((1, 2)))
                assert not await job_writes.save(connection, [Change(stored)])
            await job_writes.add(connection, [Change(each) for each in new])
            for stored in await jobs.find_all(connection, [each.id for each in new[:2]] * with_plans):
                plan = rng.choice((None, plan_for(co2_g=rng.random())))
                write = plans.Write(stored.id, stored.version, plan, plan and plan.estimated_co2_g, "No room.")
                await job_writes.save_plans(connection, [write])
        mine += [each.id for each in new]


async def assert_totals_equal_the_jobs(connection):
    everyone = await plans.load_jobs(connection, plans.JOBS)
    for team in TEAMS:
        its = [each for each in everyone if each.spec.team == team]
        unfinished, priced = [x for x in its if x.state is not State.ENDED], [x for x in its if x.receipt]
        assert unfinished
        assert priced
        for now in (NOON, NEXT_MONTH):
            usage = await teams.usage(connection, team, now)
            assert (usage.jobs, usage.unfinished.cpu, usage.estimates_g, usage.receipts_g) == (
                len(unfinished),
                round(sum(each.spec.demand.cpu for each in unfinished), 9),
                round(sum(each.estimate_g for each in unfinished), 9),
                round(sum(each.receipt.co2_g for each in priced if each.ended_at >= now), 9),
            )
        found = await overview.totals(connection, team)
        assert found.saved_g == pytest.approx(sum(each.receipt.saved_g or 0 for each in priced))
        assert found.jobs_without_saving == sum(each.receipt.saved_g is None for each in priced)
    assert await jobs.count_by_phase(connection) == {each: sum(x.phase is each for x in everyone) for each in Phase}


async def test_totals_equal_the_sums_over_the_jobs_whatever_runs_at_once(database):
    await asyncio.gather(*(work(database, seed) for seed in range(4)))
    async with database.read() as connection:
        await assert_totals_equal_the_jobs(connection)
        assert len((await connection.execute(select(schema.totals))).all()) <= 2 * 4 * len(TEAMS)


async def test_the_migration_fills_the_totals(database, tmp_path):
    await asyncio.gather(*(work(database, seed, with_plans=False) for seed in range(2)))
    later = shutil.ignore_patterns("001[3-9]_*", "00[2-9]?_*")
    async with database.write() as connection:
        await connection.execute(text("DROP TABLE totals"))
        await connection.execute(text("UPDATE hub_schema_version SET version_num = '0011'"))
    await migrate(database, "hub", shutil.copytree(MIGRATIONS, tmp_path / "migrations", ignore=later))
    async with database.read() as connection:
        await assert_totals_equal_the_jobs(connection)


async def test_costs_are_summed_where_they_are_known_and_the_migration_finds_the_same(database):
    finished = [ran("cheap", "dear"), ran("cheap", "bare", name="uncompared"), ran("bare", "dear", name="unpriced")]
    costs = Costs(cost=0.64, baseline_cost=0.48, saved_cost=0.16, jobs_without_cost=1)
    async with database.write() as connection:
        await job_writes.add(connection, [Change(each) for each in finished])
        assert await overview.costs(connection) == costs
        assert (await overview.costs(connection, "red")).cost is None
        for statement in ("ALTER TABLE jobs DROP cost", "ALTER TABLE jobs DROP baseline_cost", "DELETE FROM totals"):
            await connection.execute(text(statement))
        await connection.run_sync(lambda sync: COSTS_MIGRATION.upgrade(Operations(MigrationContext.configure(sync))))
        assert await overview.costs(connection) == costs
        await job_writes.save(connection, [Change(finished[0].model_copy(update={"receipt": finished[2].receipt}))])
        assert await overview.costs(connection) == Costs(
            cost=0.32, baseline_cost=None, saved_cost=None, jobs_without_cost=2
        )


async def test_a_huge_estimate_leaves_no_trace_once_it_has_gone(database):
    async with database.write() as connection:
        await job_writes.add(connection, [Change(job_of("red", "a", 0.1))])
        await totals.replace_estimates(connection, [("red", 0.1, 1e18)])
        assert (await teams.usage(connection, "red", NOON)).estimates_g == 1e18
        await totals.replace_estimates(connection, [("red", 1e18, 0.1)])
        await job_writes.save(connection, [lifecycle.cancel(job_of("red", "a"), NOON)])
        assert await teams.usage(connection, "red", NOON) == Usage()


async def test_use_and_counts_are_read_without_the_jobs(database):
    async with database.write() as connection:
        await job_writes.add(connection, [Change(job_of("red", "a"))])
        await connection.execute(delete(schema.jobs))
        assert (await teams.usage(connection, "red", NOON)).jobs == 1
        assert (await jobs.count_by_phase(connection, "red"))[Phase.PENDING] == 1
