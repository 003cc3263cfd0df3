import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.carbon import Kind
from lowtide.files.carbon import ZoneHistory
from lowtide_cli.replay.results import STRATEGIES, TraceJob
from lowtide_cli.replay.simulation import compare
from lowtide_decision_engine.settings import EngineSettings

MIDNIGHT, HOUR = datetime(2030, 1, 15, tzinfo=UTC), timedelta(hours=1)
PAST_HOURS = 14 * 24
SCHEDULERS = STRATEGIES[1:]


def history(zone, day, days=20):
    values = np.tile(np.array(day, dtype=float), days)
    return ZoneHistory(zone, MIDNIGHT - PAST_HOURS * HOUR, HOUR, values, np.zeros(len(values), bool), Kind(), "test")


def grids():
    return {"SUN": history("SUN", [400] * 4 + [100] * 2 + [400] * 18), "COAL": history("COAL", [600] * 24)}


def cluster(name, **fields):
    fields = fields or {"geolocation": name.upper()}
    return ClusterSpec(name=name, resources={"cpu_total": 4, "mem_total_gb": 16}, watt_cpu=30, pue=1, **fields)


def job(job_id="a", hours=0, runtime=60, slack=480, cpu=4, home="coal"):
    return TraceJob(job_id, MIDNIGHT + hours * HOUR, runtime, runtime + slack, cpu, 1, 0, home)


def crowd(count=30):
    draw = random.Random(1)
    return [
        job(f"j{n}", draw.uniform(0, 4), draw.uniform(0.5, 70), draw.uniform(200, 300), draw.choice((0.5, 1, 2)))
        for n in range(count)
    ]


def replay(jobs, carbon=None, clusters=None, **options):
    clusters = clusters or [cluster("sun"), cluster("coal")]
    return compare(jobs, clusters, carbon or grids(), EngineSettings(), **options)


def most_cpus_at_once(runs, jobs):
    cpu = {each.job_id: each.cpu for each in jobs}
    return max(
        sum(
            cpu[other.job_id] for other in runs if other.cluster == run.cluster and other.start <= run.start < other.end
        )
        for run in runs
    )


@pytest.fixture(scope="module")
def crowded():
    return replay(crowd(), hindsight=True)


def test_a_job_moves_to_the_cleaner_zone_and_hour_and_each_gets_its_credit():
    found = replay([job()])
    assert [outcome.co2_g for outcome in found.outcomes.values()] == pytest.approx([72, 48, 12, 12])
    lowtide = found.outcomes["lowtide"]
    assert (lowtide.saved_by_place_g, lowtide.saved_by_time_g) == pytest.approx((24, 36))
    assert 240 <= lowtide.delay_minutes["max"] <= 300
    assert (tuple(found.outcomes), found.forecast, found.hindsight_bound_g) == (STRATEGIES, "built-in", None)


@pytest.mark.parametrize("strategy", SCHEDULERS)
def test_jobs_at_odd_times_all_run_on_time_and_within_capacity(crowded, strategy):
    jobs, outcome = crowd(), crowded.outcomes[strategy]
    assert [run.job_id for run in outcome.runs] == [each.job_id for each in jobs]
    for run, each in zip(outcome.runs, jobs, strict=True):
        assert each.submitted_at <= run.start < run.end <= each.submitted_at + timedelta(minutes=each.deadline_minutes)
    assert most_cpus_at_once(outcome.runs, jobs) <= 4
    assert outcome.saved_by_place_g + outcome.saved_by_time_g == pytest.approx(
        crowded.outcomes["lowtide"].baseline_co2_g - outcome.co2_g
    )


def test_no_plan_beats_hindsight(crowded):
    lowtide_g = crowded.outcomes["lowtide"].co2_g
    assert lowtide_g / 2 < crowded.hindsight_bound_g <= lowtide_g < crowded.outcomes["cleanest-now"].co2_g


def test_the_same_input_gives_the_same_schedule(crowded):
    assert replay(crowd(), hindsight=True) == crowded


def test_changing_the_future_changes_no_earlier_decision(crowded):
    carbon, turn = grids(), MIDNIGHT + 5 * HOUR
    carbon["COAL"].values[PAST_HOURS + 5 :] = 1
    changed = replay([*crowd(), *(job(f"new{n}", hours=5) for n in range(3))], carbon)
    for strategy in SCHEDULERS:
        before, after = (
            {(run.job_id, run.cluster, run.start) for run in each.outcomes[strategy].runs if run.start < turn}
            for each in (crowded, changed)
        )
        assert before == after != set()


def test_only_a_perfect_forecast_sees_a_surprise_coming():
    carbon = grids()
    carbon["COAL"].values[PAST_HOURS + 7] = 1
    honest, perfect = replay([job()], carbon), replay([job()], carbon, perfect_forecast=True)
    assert [each.outcomes["lowtide"].runs[0].cluster for each in (honest, perfect)] == ["sun", "coal"]
    assert perfect.forecast == "perfect"
    assert "what-if" in perfect.notes[0]


def test_an_overloaded_fleet_counts_late_jobs_and_loses_none():
    jobs = [job(f"j{n}", slack=70, home="own") for n in range(6)]
    found = replay(jobs, clusters=[cluster("own", carbon_intensity=50)], hindsight=True)
    for strategy in SCHEDULERS:
        outcome = found.outcomes[strategy]
        assert (len(outcome.runs), outcome.late, most_cpus_at_once(outcome.runs, jobs)) == (6, 4, 4)
    assert found.hindsight_bound_g is None


def test_a_pressed_job_takes_room_that_was_planned_for_a_patient_one():
    jobs = [job("patient", runtime=120, home="sun"), job("pressed", hours=3.51, slack=0, home="sun")]
    outcomes = replay(jobs, clusters=[cluster("sun")]).outcomes
    assert outcomes["lowtide"].late == 0


def test_idle_years_are_skipped_and_time_without_data_is_never_clean():
    shares = []
    found = replay([job(), job("b", hours=5 * 8760, slack=0)], progress=shares.append)
    assert found.outcomes["lowtide"].runs[1].co2_g >= 48
    assert any("SUN has no actual value" in note for note in found.notes)
    assert shares == sorted(shares)
    assert (len(shares) < 1000, shares[-1]) == (True, 1)


def test_a_job_with_no_home_is_compared_with_the_cleanest_cluster():
    found = replay([replace(job(), home_cluster=None)])
    assert found.outcomes["lowtide"].baseline_co2_g == pytest.approx(48)
    assert any("no home cluster" in note for note in found.notes)


@pytest.mark.parametrize(("seed", "names"), [(0, ["sun", "coal"]), (1, ["sun"])])
def test_no_run_meets_a_maintenance_window_and_none_is_late_for_having_waited(seed, names):
    draw = random.Random(seed)
    starts = {name: MIDNIGHT + draw.uniform(3, 6) * HOUR for name in names}
    windows = {name: {"start": start, "end": start + draw.uniform(0.02, 8) * HOUR} for name, start in starts.items()}
    clusters = [cluster(name, geolocation=name.upper(), maintenance=[each]) for name, each in windows.items()]
    jobs = [
        job(f"j{n}", draw.uniform(0, 1), draw.uniform(1, 100), draw.uniform(20, 600), 0.25, None) for n in range(10)
    ]
    jobs[0] = replace(jobs[0], pausable=True)
    jobs[1:3] = (replace(jobs[n], runtime_minutes=15, after=(f"j{n + 1}",), submitted_at=MIDNIGHT) for n in (1, 2))
    jobs[3] = replace(jobs[3], runtime_minutes=15, submitted_at=MIDNIGHT)
    jobs[1:4] = (replace(each, deadline_minutes=400) for each in jobs[3:0:-1])
    outcomes = replay(jobs, clusters=clusters).outcomes
    for run in (run for name in SCHEDULERS for run in outcomes[name].runs):
        window = windows[run.cluster]
        assert all(
            end <= window["start"] or start >= window["end"] for start, end in run.parts or [(run.start, run.end)]
        )
        assert not run.late, run


def test_a_job_or_a_step_whose_baseline_meets_a_window_everywhere_claims_no_saving():
    window = {"start": MIDNIGHT + 1.5 * HOUR, "end": MIDNIGHT + 4 * HOUR}
    jobs = [job("a", home=None), replace(job("b", home=None), after=("a",)), job("c", 1, home=None)]
    outcomes = replay(jobs, clusters=[cluster("sun", geolocation="SUN", maintenance=[window])]).outcomes
    for each in outcomes.values():
        assert {run.job_id for run in each.runs if run.baseline_co2_g is None} == {"b", "c"}
