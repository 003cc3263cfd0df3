import pytest

from lowtide.store.database import open_database
from lowtide_hub.jobs.expectation import Expectation
from lowtide_hub.scheduling.inflows import MOST_INFLOWS, Arrivals
from lowtide_hub.store import jobs
from tests.hub.makers import NOON, after, cluster, fleet_of, job

FLEET = fleet_of(cluster("gb"), cluster("de"))


def hourly(count, **fields):
    return [job(f"j{n}", at=after(-60 * (n + 1)), **fields) for n in range(count)]


def inflows(latest, fleet, now, one_in=1):
    arrivals = Arrivals(fleet)
    arrivals.add(latest, one_in)
    return arrivals.inflows(now)


def test_steady_arrivals_are_summed_up_as_the_room_that_they_keep_in_use():
    [inflow] = inflows(hourly(24, runtime_minutes=30, deadline_minutes=150), FLEET, NOON)
    assert (inflow.load.cpu, inflow.load.mem_gb) == pytest.approx((2, 4), rel=0.01)
    assert (inflow.runtime_seconds, inflow.slack_seconds, inflow.clusters) == (
        pytest.approx(1800),
        pytest.approx(7200),
        ("gb", "de"),
    )


def test_a_margin_for_a_long_run_is_not_counted_as_time_to_wait():
    known = {"expected": Expectation(least_minutes=90, high_minutes=90)}
    latest = [each.model_copy(update=known) for each in hourly(24, runtime_minutes=30, deadline_minutes=150)]
    assert inflows(latest, FLEET, NOON)[0].slack_seconds == pytest.approx(3600)


def test_a_sample_stands_for_all_that_it_was_drawn_from():
    assert inflows(hourly(24), FLEET, NOON, one_in=2) == inflows(hourly(24) * 2, FLEET, NOON)


def test_the_spread_is_cautious_at_first_and_then_follows_what_was_seen():
    [young], [steady] = (inflows(hourly(hours) * 4, FLEET, NOON) for hours in (6, 168))
    [bursty] = inflows(hourly(168) + hourly(168)[48:72] * 9, FLEET, NOON)
    assert steady.spread == pytest.approx((1, 1, 1), abs=0.5)
    for quiet, _, busy in (young.spread, bursty.spread):
        assert quiet < 0.5
        assert busy > 2


def test_the_last_hours_count_for_more_than_those_of_days_ago():
    [lately], [earlier] = (inflows(hourly(168) + hourly(168)[at : at + 6] * 9, FLEET, NOON) for at in (0, 96))
    assert lately.load.cpu > 2 * earlier.load.cpu


def test_jobs_are_expected_where_their_affinity_or_data_keeps_them():
    latest = hourly(24, affinity_clusters=["de"], cpu=2) + hourly(24, home_cluster="gb", data_gb=5)
    assert [each.clusters for each in inflows(latest, FLEET, NOON)] == [("gb",), ("de",)]


def test_a_few_jobs_or_old_ones_predict_nothing():
    assert inflows(hourly(5), FLEET, NOON) == inflows(hourly(24), FLEET, after(8 * 24 * 60)) == ()


def test_a_job_too_small_to_weigh_spoils_no_plan():
    speck = job("speck", cpu=1e-300, runtime_minutes=1e-300, affinity_clusters=["de"])
    assert inflows([*hourly(24), speck], FLEET, NOON) == inflows(hourly(24), FLEET, NOON)


def test_the_summary_stays_short_however_varied_the_jobs():
    hours = (1, 4, 16, 64, 256)
    latest = [job(runtime_minutes=60 * run, deadline_minutes=60 * (run + wait)) for run in hours for wait in hours]
    assert len(inflows(latest, FLEET, NOON)) == MOST_INFLOWS


async def test_the_engine_is_told_what_has_been_arriving(hub):
    for number in range(20):
        await hub.submit(f"j{number}", runtime_minutes=90, deadline_minutes=6000)
    hub.engine.start, hub.now = after(600), after(20)
    await hub.submit("last", runtime_minutes=90, deadline_minutes=6000)
    (await hub.http.post("/hub/schedule")).raise_for_status()
    [inflow] = [each.inflows for each in hub.engine.requests if each.inflows][-1]
    assert (inflow.runtime_seconds, inflow.clusters) == (pytest.approx(5400), ("gb",))


async def test_only_new_jobs_are_read_and_a_flood_of_them_is_sampled(hub):
    for number in range(9):
        await hub.submit(f"j{number}")
    async with open_database(hub.settings, "hub") as database, database.read() as connection:
        latest, one_in, last = await jobs.submitted_after(connection, 0, most=3)
        assert ([each.id for each in latest], one_in) == (["j6", "j7", "j8"], 1)
        assert await jobs.submitted_after(connection, last, most=3) == ([], 1, last)
        sample, one_in, _ = await jobs.submitted_after(connection, last - 6, most=3)
        assert ([each.id for each in sample], one_in) == (["j4", "j6", "j8"], 2)
