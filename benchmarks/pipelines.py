"""Chains and fans of 3 to 20 steps on real grids: Lowtide's shares of the slack, beside an even split.

LOWTIDE_TEST_DATA=FOLDER python benchmarks/pipelines.py [--perfect] [NUMBER ...]

Pipelines arrive over four days. Runtimes and sizes are drawn, and only the last step has a deadline, which leaves 12 to
36 hours of slack. The even split gives each level of a pipeline the same slack, and is replayed in two ways: as jobs
that each arrive when the level before is due, and as linked steps with those deadlines, which may start early.
"""

import os
import random
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from lowtide.api.cluster_spec import ClusterSpec, Totals
from lowtide.files.carbon import read_carbon
from lowtide_cli.replay.results import LOWTIDE, RUN_NOW, Score, TraceJob
from lowtide_cli.replay.simulation import compare
from lowtide_decision_engine.settings import EngineSettings

CASES = (
    ("chain", "2023-03-06", "GB", 128),
    ("chain", "2023-06-12", "DE", 128),
    ("chain", "2023-09-18", "US-CAL-CISO", 32),
    ("fan", "2023-04-17", "ES", 256),
    ("fan", "2023-11-13", "GB", 256),
    ("fan", "2023-08-07", "DE", 64),
)
"""A shape, the first day, a zone, and the cluster's CPUs."""
SIZES = (3, 4, 5, 6, 8, 10, 12, 14, 17, 20)
Levels = list[list[TraceJob]]
"""Each step runs after all of the level before. Every deadline is still the pipeline's."""


def pipelines_of(shape: str, day: str) -> Iterator[Levels]:
    draw, first = random.Random(f"{shape} {day}"), datetime.fromisoformat(day).replace(tzinfo=UTC)
    for size in SIZES:
        at, slack = first + timedelta(minutes=5 * draw.randrange(4 * 288)), 60 * draw.randint(12, 36)
        levels: Levels = []
        for width in [1] * size if shape == "chain" else [1, size - 2, 1]:
            after = tuple(job.job_id for job in levels[-1]) if levels else ()
            sizes = [(5 * draw.randint(2, 24), draw.choice((1, 2, 4, 8, 16))) for _ in range(width)]
            names = (f"p{size}-{len(levels)}-{number}" for number in range(width))
            steps = zip(names, sizes, strict=True)
            levels.append([TraceJob(name, at, minutes, 0, cpu, cpu, after=after) for name, (minutes, cpu) in steps])
        due = sum(map(length, levels)) + slack
        yield [[replace(job, deadline_minutes=due) for job in level] for level in levels]


def length(level: Sequence[TraceJob]) -> float:
    return max(job.runtime_minutes for job in level)


def split_evenly(levels: Levels, *, is_linked: bool) -> Iterator[TraceJob]:
    share, start = (levels[0][0].deadline_minutes - sum(map(length, levels))) / len(levels), 0.0
    for level in levels:
        end = start + length(level) + share
        for job in level:
            at = job.submitted_at + timedelta(minutes=start)
            alone = replace(job, submitted_at=at, deadline_minutes=end - start, after=())
            yield replace(job, deadline_minutes=end) if is_linked else alone
        start = end


def check_order(jobs: Sequence[TraceJob], score: Score) -> None:
    runs = {run.job_id: run for run in score.runs}
    if early := [job.job_id for job in jobs for each in job.after if runs[job.job_id].start < runs[each].end]:
        sys.exit(f"{early[0]} started before an earlier step had ended.")


def main() -> None:
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon and workload data.")
    carbon = read_carbon([Path(folder) / "carbon" / f"emaps_{year}_hourly_lifecycle.csv" for year in (2022, 2023)])
    is_perfect, numbers = "--perfect" in sys.argv, [int(each) for each in sys.argv[1:] if each != "--perfect"]
    columns = ("Case", "CPUs", "Steps", "Even split", "Even, linked", "Lowtide", "Late", "CPU time")
    print("|", " | ".join(columns), "|\n|" + " --- |" * len(columns))
    for number in numbers or range(1, len(CASES) + 1):
        (shape, day, zone, cpus), began = CASES[number - 1], time.process_time()
        pipelines = list(pipelines_of(shape, day))
        fleet = [ClusterSpec(name="one", geolocation=zone, resources=Totals(cpu_total=cpus, mem_total_gb=cpus))]
        jobs = [job for levels in pipelines for level in levels for job in level]
        even = ([job for each in pipelines for job in split_evenly(each, is_linked=how)] for how in (False, True))
        *others, ours = (
            compare(each, fleet, carbon, EngineSettings(), perfect_forecast=is_perfect, played=[LOWTIDE]).outcomes
            for each in (*even, jobs)
        )
        check_order(jobs, ours[LOWTIDE])
        saved = (f"{1 - each[LOWTIDE].co2_g / ours[RUN_NOW].co2_g:.1%}" for each in (*others, ours))
        cells = f"{number}. {shape}s, {zone}, {day}", cpus, len(jobs), *saved, ours[LOWTIDE].late
        print("|", " | ".join(map(str, cells)), f"| {time.process_time() - began:.0f} s |", flush=True)


if __name__ == "__main__":
    main()
