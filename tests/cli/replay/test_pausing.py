from dataclasses import replace

import pytest

from tests.cli.replay.test_simulation import HOUR, MIDNIGHT, cluster, history, job, replay

DAY = [100, 500, 500, 100, 100] + [500] * 19


def replayed(jobs):
    found = replay(jobs, {"SUN": history("SUN", DAY)}, [cluster("sun")], perfect_forecast=True, hindsight=True)
    return found.outcomes, found.hindsight_bound_g


def test_a_paused_job_does_its_work_once_in_the_clean_hours_and_leaves_its_room_to_others_between():
    long = replace(job("long", runtime=180, slack=150, home="sun"), pausable=True)

    outcomes, bound_g = replayed([long, job("short", hours=1.5, slack=0, home="sun")])

    ours, short = outcomes["lowtide"].runs
    assert ours.parts == ((MIDNIGHT, MIDNIGHT + HOUR), (MIDNIGHT + 3 * HOUR, MIDNIGHT + 5 * HOUR))
    assert (ours.co2_g, ours.baseline_co2_g) == pytest.approx((0.12 * 300, 0.12 * 1100))
    assert (short.delay_minutes, outcomes["lowtide"].late) == (0, 0)
    assert (outcomes["cleanest-now"].runs[0].parts, bound_g) == ((), None)


def test_pausable_jobs_that_contend_never_overfill_their_cluster_or_run_late():
    jobs = [
        replace(job(f"j{n}", hours=n / 3, runtime=130 + 17 * n, slack=330, cpu=1 + n % 2, home="sun"), pausable=True)
        for n in range(4)
    ]

    runs = replayed(jobs)[0]["lowtide"].runs

    spans = [(start, end, each.cpu) for run, each in zip(runs, jobs, strict=True) for start, end in run.stretches]
    assert any(run.parts for run in runs)
    assert not any(run.late for run in runs)
    assert max(sum(cpu for start, end, cpu in spans if start <= at < end) for at, *_ in spans) <= 4


def test_no_job_starts_in_the_room_of_a_pausable_one_that_a_real_hub_would_preempt():
    low = replace(job("low", runtime=300, slack=5, cpu=4, home="sun"), pausable=True)
    high = replace(job("high", hours=0.5, runtime=60, slack=20, cpu=4, home="sun"), priority=10)

    outcomes, _ = replayed([low, high])

    for name in ("cleanest-now", "greedy", "lowtide"):
        first, second = outcomes[name].runs
        assert second.start >= first.end, name
