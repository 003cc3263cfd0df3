"""Pausable long jobs in one roomy zone: what the production cycle saves, beside the most that any schedule could.

LOWTIDE_TEST_DATA=FOLDER OPENBLAS_NUM_THREADS=1 python benchmarks/pausing.py [--built-in] [--year YEAR] [ZONE ...]

The jobs are those of long_jobs.py, in a week of winter and one of summer.
The optimum pauses for free and keeps no margin.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from long_jobs import HOUR, UTC_OFFSETS, long_jobs, monday_of, roomy_cluster

from lowtide.files.carbon import ZoneHistory, read_carbon
from lowtide_cli.replay.results import LOWTIDE, SettledJob, TraceJob
from lowtide_cli.replay.simulation import compare
from lowtide_decision_engine.settings import EngineSettings

MINUTE = timedelta(minutes=1)
CHECKPOINT = timedelta(seconds=30)
"""The default. Each pause is charged this once for saving, and once for loading."""


def emitted(history: ZoneHistory, start: datetime, end: datetime) -> float:
    """Grams for each kW."""
    sums, hours = np.append(0, np.cumsum(history.values)), np.arange(len(history.values) + 1)
    return float(np.diff(np.interp([(each - history.start) / HOUR for each in (start, end)], hours, sums))[0])


def known_in_advance(history: ZoneHistory, jobs: Sequence[TraceJob]) -> tuple[float, float, float]:
    """Grams for each kW: started at once, in the cleanest unbroken run, and in the cleanest of its hours."""
    totals = np.zeros(3)
    for job in jobs:
        first, hours = (job.submitted_at - history.start) // HOUR, int(job.runtime_minutes // 60)
        window = history.values[first : first + int(job.deadline_minutes // 60)]
        runs = np.convolve(window, np.ones(hours), "valid")
        totals += runs[0], runs.min(), np.sort(window)[:hours].sum()
    return totals[0], totals[1], totals[2]


def with_overhead(history: ZoneHistory, run: SettledJob) -> float:
    last = len(run.stretches) - 1
    return sum(
        emitted(history, start - CHECKPOINT * (number > 0), end + CHECKPOINT * (number < last))
        for number, (start, end) in enumerate(run.stretches)
    )


def replayed(history: ZoneHistory, jobs: Sequence[TraceJob], *, perfect: bool) -> Sequence[SettledJob]:
    fleet, carbon = [roomy_cluster(history.zone, jobs)], {history.zone: history}
    runs = (
        compare(jobs, fleet, carbon, EngineSettings(), perfect_forecast=perfect, played=[LOWTIDE])
        .outcomes[LOWTIDE]
        .runs
    )
    for job, run in zip(jobs, runs, strict=True):
        assert sum((end - start for start, end in run.stretches), timedelta()) == job.runtime_minutes * MINUTE
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zones", nargs="*", default=list(UTC_OFFSETS))
    parser.add_argument("--year", type=int, default=2023)
    parser.add_argument("--weeks", type=int, nargs="+", default=[6, 32])
    parser.add_argument("--jobs-a-week", type=int, default=8)
    parser.add_argument("--built-in", action="store_true", help="decide on the built-in forecast, not a perfect one")
    given = parser.parse_args()
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon data.")
    carbon = read_carbon([Path(folder) / "carbon" / f"emaps_{given.year}_hourly_lifecycle.csv"])
    print("| Zone | Best unbroken | Best with pauses | Lowtide | Share of the best | Pauses a job | Late |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for zone in given.zones:
        jobs = [
            replace(job, job_id=f"{week}-{job.job_id}", pausable=True)
            for week in given.weeks
            for job in long_jobs(monday_of(given.year, week, zone), 1, given.jobs_a_week, seed=given.year + week)
        ]
        runs = replayed(carbon[zone], jobs, perfect=not given.built_in)
        at_once, *others = (*known_in_advance(carbon[zone], jobs), sum(with_overhead(carbon[zone], x) for x in runs))
        unbroken, best, ours = (1 - each / at_once for each in others)
        pauses, late = np.mean([len(run.stretches) - 1 for run in runs]), sum(run.late for run in runs)
        print(
            f"| {zone} | {unbroken:.2%} | {best:.2%} | {ours:.2%} | {ours / best:.1%} | {pauses:.1f} | {late} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
