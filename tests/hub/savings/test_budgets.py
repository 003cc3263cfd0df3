"""A budget through a real hub and engine. A job is 0.12 kWh: 6 g on `clean`, and 96 g on `dirty`."""

from datetime import datetime

import pytest

from lowtide.carbon import Series, forecast_key
from lowtide.messages.carbon import ReadCarbon
from lowtide.messages.planning import UpdatePlan
from rigs.waiting import eventually
from tests.hub.ensembles.simulation import body, group, member
from tests.hub.makers import NOON, STATED, after
from tests.hub.savings.conftest import started_fleet

on_both = pytest.mark.parametrize("fleet", ["sqlite", "postgresql"], indirect=True)
BECAUSE = "because the team's carbon budget for January is"
LATER = {"not_before": after(60).isoformat(), "deadline_minutes": 600}


@pytest.fixture
async def fleet(request, tmp_path, carbon_files, solver):
    url = request.getfixturevalue("postgres_url") if getattr(request, "param", "") == "postgresql" else None
    async with started_fleet(tmp_path, carbon_files, solver, database_url=url) as started:
        yield started


async def clean_and_dirty(fleet, budget_g, clean_cpu=4):
    await fleet.cluster("clean", 50, cpu=clean_cpu, **STATED)
    await fleet.cluster("dirty", 800, cpu=64, **STATED)
    await fleet.orders()
    await fleet.add_team(carbon_budget_g=budget_g)


async def submit(fleet, *job_ids, **fields):
    for job_id in job_ids:
        (await fleet.submit(job_id, **{"team": "red"} | fields)).raise_for_status()


async def set_budget(fleet, budget_g):
    (await fleet.call("PATCH", "teams/red", {"carbon_budget_g": budget_g})).raise_for_status()


async def move_to(fleet, minutes):
    fleet.now = after(minutes)
    await fleet.orders()


async def start(fleet, job_id, attempt=1):
    order = await fleet.order(job_id, attempt)
    await fleet.report(order, "running", started_at=fleet.now)
    record = await fleet.record_once(lambda record: record["status"]["phase"] == "Running", job_id)
    return order, record["status"]["cluster"]


async def end(fleet, order, outcome="succeeded"):
    await fleet.report(order, "ended", ended_at=fleet.now, outcome=outcome)
    await fleet.record_once(lambda record: record["status"]["attempts"][-1]["outcome"], order.run.job_id)


def reason(record):
    return record["spec"]["dispatching_gates"][0]["reason"]


async def held(fleet, job_id="a"):
    """It has no place, or one in the next month."""
    record = await fleet.record_once(lambda record: BECAUSE in reason(record), job_id)
    assert record["metadata"]["planned_start"] in (None, "2030-02-01T00:00:00Z")
    assert (record["status"]["phase"], record["status"]["cluster"]) == ("Pending", None)
    return record


async def planned(fleet, job_id="a"):
    return await fleet.record_once(lambda record: record["metadata"]["planned_start"], job_id)


async def replan(fleet):
    return await fleet.call("POST", "schedule")


@pytest.mark.slow
@on_both
async def test_five_jobs_take_turns_on_the_cluster_that_they_can_afford_and_are_late(fleet):
    await clean_and_dirty(fleet, 35)
    await submit(fleet, *"abcde", deadline_minutes=90)
    last = await fleet.record_once(lambda record: "3h30m late" in reason(record), "e")
    assert f"{BECAUSE} 35 g" in last["status"]["message"]
    assert "this would add about 96 g on dirty" in reason(last)
    for hour, job_id in enumerate("abcde", 1):
        order, cluster = await start(fleet, job_id)
        assert cluster == "clean"
        await move_to(fleet, 60 * hour)
        await end(fleet, order)
        if hour == 2:
            record = await fleet.get("appwrappers/e")
            assert record["status"]["late"]
            assert BECAUSE in reason(record)
    assert (await fleet.get("teams/red"))["usage"]["receipts_g"] == pytest.approx(30)


@on_both
@pytest.mark.parametrize("way", ["plan", "engine-down", "release"])
async def test_gates_that_are_due_together_open_only_as_far_as_a_lowered_budget_goes(fleet, way):
    await clean_and_dirty(fleet, 99, clean_cpu=12)
    await submit(fleet, *"abc", **LATER)
    await planned(fleet, "c")
    await set_budget(fleet, 13)
    if way == "engine-down":
        fleet.line.is_cut = True
        await replan(fleet)
    elif way == "release":
        (await fleet.call("POST", "release", {"minutes": 120})).raise_for_status()
    await move_to(fleet, 60)
    assert [(await start(fleet, job_id))[1] for job_id in "ab"] == ["clean", "clean"]
    record = await held(fleet, "c")
    assert "is 13 g; receipts have taken 0 g" in reason(record)
    await set_budget(fleet, 18)
    await replan(fleet)
    assert (await start(fleet, "c"))[1] == "clean"


@on_both
async def test_without_the_engine_a_job_waits_for_the_cluster_that_it_can_afford(fleet):
    await clean_and_dirty(fleet, 35)
    fleet.line.is_cut = True
    await submit(fleet, "a", "b")
    order, _ = await start(fleet, "a")
    await fleet.record_once(lambda record: f"It goes nowhere else, {BECAUSE} 35 g" in reason(record), "b")
    await move_to(fleet, 60)
    await end(fleet, order)
    assert (await start(fleet, "b"))[1] == "clean"


@pytest.mark.parametrize(
    "call", [("POST", "appwrappers/a/start-now"), ("PATCH", "appwrappers/a", {"deadline_minutes": 61})]
)
async def test_a_job_that_is_hurried_still_waits_for_the_hour_that_it_can_afford(fleet, call):
    """DK falls from 400 to 100 at 13:00, so from 48 g to 12 g."""
    await fleet.cluster("dk", "DK", **STATED)
    await fleet.add_team(carbon_budget_g=500)
    await submit(fleet, "a", deadline_minutes=600)
    await planned(fleet)
    await set_budget(fleet, 13)
    (await fleet.call(*call)).raise_for_status()
    record = await fleet.record_once(lambda record: BECAUSE in reason(record))
    assert datetime.fromisoformat(record["metadata"]["planned_start"]) == after(60)
    assert "about 48 g on dk" in reason(record)
    await move_to(fleet, 60)
    assert (await fleet.finish())["co2_g"] == pytest.approx(12)


@on_both
async def test_a_retry_counts_the_attempts_before_it(fleet):
    await clean_and_dirty(fleet, 10)
    await submit(fleet, "a", retries=1)
    order, _ = await start(fleet, "a")
    await move_to(fleet, 50)
    await end(fleet, order, "failed")
    assert "started jobs will take about 5 g" in reason(await held(fleet))
    await set_budget(fleet, 11)
    await replan(fleet)
    await start(fleet, "a", attempt=2)


async def test_an_overrun_counts_and_is_never_stopped(fleet):
    await clean_and_dirty(fleet, 13, clean_cpu=8)
    await submit(fleet, "a")
    await submit(fleet, "b", not_before=after(180).isoformat())
    await start(fleet, "a")
    await planned(fleet, "b")
    await move_to(fleet, 180)
    assert "started jobs will take about 18 g" in reason(await held(fleet, "b"))
    assert (await fleet.get("appwrappers/a"))["status"]["phase"] == "Running"


@on_both
async def test_a_job_that_this_month_cannot_pay_for_runs_in_the_next(fleet):
    await clean_and_dirty(fleet, 12)
    await submit(fleet, "a")
    await submit(fleet, "b", **LATER)
    order, _ = await start(fleet, "a")
    await move_to(fleet, 30)
    await end(fleet, order)
    await set_budget(fleet, 6)
    await replan(fleet)
    record = await fleet.record_once(lambda record: BECAUSE in reason(record), "b")
    assert datetime.fromisoformat(record["metadata"]["planned_start"]) == after(720)
    await move_to(fleet, 720)
    assert (await start(fleet, "b"))[1] == "clean"


async def test_carbon_that_got_worse_since_the_plan_is_caught_at_the_gate(fleet):
    await fleet.cluster("only", 50, **STATED)
    await fleet.add_team(carbon_budget_g=10)
    await submit(fleet, "a", **LATER)
    await planned(fleet)
    fleet.line.is_cut = True
    (await fleet.call("PATCH", "clusters/only", {"carbon_intensity": 500})).raise_for_status()
    await move_to(fleet, 60)
    assert "this would add about 60 g on only" in reason(await held(fleet))


async def test_a_held_job_keeps_no_room_and_asks_for_no_plans(fleet):
    await fleet.cluster("clean", "FR", cpu=4, **STATED)
    await fleet.add_team(carbon_budget_g=500)
    await submit(fleet, "a", priority=5, **LATER)
    await planned(fleet)
    await set_budget(fleet, 1)
    await move_to(fleet, 60)
    await held(fleet)
    await submit(fleet, "b", team=None)
    assert (await start(fleet, "b"))[1] == "clean"
    (await fleet.call("POST", "release", {"minutes": 120})).raise_for_status()
    await replan(fleet)
    fleet.line.calls.clear()
    # With every hold released, each round of the gates prices it again.
    await eventually(lambda: sum(isinstance(each, ReadCarbon) for each in fleet.line.calls) >= 3)
    assert not any(each.jobs for each in fleet.line.calls if isinstance(each, UpdatePlan))


@pytest.mark.parametrize("budget_g", [5, 8])
async def test_a_held_job_does_not_shut_out_a_smaller_one_of_its_team(fleet, budget_g):
    """With 8 g it is planned for February, and with 5 g for no time at all."""
    await clean_and_dirty(fleet, 99)
    await submit(fleet, "first", runtime_minutes=30)
    order, _ = await start(fleet, "first")
    await submit(fleet, "a", **LATER)
    await move_to(fleet, 30)
    await end(fleet, order)
    await set_budget(fleet, budget_g)
    await replan(fleet)
    await held(fleet)
    await submit(fleet, "b", runtime_minutes=10)
    assert (await start(fleet, "b"))[1] == "clean"


async def test_a_task_is_tried_again_only_once_its_team_can_afford_it(fleet):
    await clean_and_dirty(fleet, 2)
    ensemble = body(members=[member(cluster="clean")], jobs=[group(retries=1, runtime_minutes=60)], team="red")
    (await fleet.call("POST", "ensembles", ensemble)).raise_for_status()

    async def tasks():
        return (await fleet.get("appwrappers", ensemble="e"))["appwrappers"]

    task = (await eventually(tasks))[0]["job_id"]
    order, _ = await start(fleet, task)
    await move_to(fleet, 40)
    await end(fleet, order, "failed")
    await held(fleet, task)
    await set_budget(fleet, 3)
    await move_to(fleet, 45)
    await fleet.order(task, attempt=2)


async def test_a_team_with_no_budget_costs_no_question_about_carbon(fleet):
    await fleet.cluster("dk", "DK", **STATED)
    (await fleet.submit_as(await fleet.add_team())).raise_for_status()
    await start(fleet, "a")
    plans = [each for each in fleet.line.calls if isinstance(each, UpdatePlan)]
    assert plans[0].now == NOON
    assert not any(each.budgets for each in plans)
    assert not any(isinstance(each, ReadCarbon) for each in fleet.line.calls)


async def test_without_the_engine_a_marginal_zone_is_not_chosen_on_carbon(fleet):
    """950 lb/MWh is a marginal 431 g/kWh, against an average 700."""
    await fleet.cluster("west", "CAISO_NORTH", **STATED)
    await fleet.cluster("pl", "PL", cpu=4, **STATED)
    await fleet.quote()
    await eventually(lambda: fleet.cache.get(forecast_key("CAISO_NORTH"), Series))
    await eventually(lambda: fleet.cache.get(forecast_key("PL"), Series))
    fleet.line.is_cut = True
    await submit(fleet, "a", "b", team=None)
    assert [(await start(fleet, job_id))[1] for job_id in "ab"] == ["pl", "west"]


async def test_a_quote_is_for_a_place_that_the_team_can_afford(fleet):
    await clean_and_dirty(fleet, 35)
    await submit(fleet, "a")
    await start(fleet, "a")
    await fleet.catch_up()
    quote = await fleet.quote(team="red", deadline_minutes=90)
    assert (quote["cluster"], quote["estimated_co2_g"]) == ("clean", 6)
    assert f"{BECAUSE} 35 g" in quote["reason"]
    await submit(fleet, "b", deadline_minutes=90)
    plan = (await planned(fleet, "b"))["metadata"]
    assert plan["planned_start"] == quote["start"]


async def test_a_quote_leaves_waiting_jobs_their_part_of_the_budget(fleet):
    await clean_and_dirty(fleet, 105)
    await submit(fleet, "a")
    await start(fleet, "a")
    await fleet.catch_up()
    assert (await fleet.quote(team="red"))["cluster"] == "dirty"
    await submit(fleet, "b", **LATER)
    await planned(fleet, "b")
    quote = await fleet.quote(team="red")
    assert quote["cluster"] == "clean"
    assert "6 g is kept for other waiting jobs" in quote["reason"]
