"""Weeks of real jobs whose runtimes are not known: how many are late, and how much of the saving is kept.

LOWTIDE_TEST_DATA=FOLDER python benchmarks/runtimes.py [NUMBER ...] [--rows ROW ...]

The weeks and fleets are made as in replay.py, from every second job, with runtimes to the second. The traces have no
teams, series or estimates, so those are drawn:

- A job is of one of two teams. One in ten is in no series.
- Any other is steady, uneven or erratic, with a sigma of 0.1, 0.3 or 0.6. Its runtime, blurred by a log-normal factor
  of that sigma, picks one of its team's series of that kind, which lie a factor of two apart. So the runs of a series
  differ by that blur and by the factor of two.
- Its estimate is its runtime times a log-normal factor with a sigma of 0.5, drawn anew for each run.

In the last case the series are like CronJobs instead: each has about ten runs, which take one of the trace's runtimes
times a log-normal factor with a sigma of 0.05 or 0.1.

Every replay begins with no history.
"""

import argparse
import math
import os
import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from statistics import median, stdev

from replay import fleet_for, week_of

from lowtide.files.carbon import ZoneHistory, read_carbon
from lowtide_cli.replay.estimates import Estimates
from lowtide_cli.replay.results import LOWTIDE, Score, TraceJob
from lowtide_cli.replay.simulation import compare
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.jobs.model import Job

TEAMS, ONE_OFFS, BLURS, ESTIMATE_SIGMA = 2, 0.1, (0.1, 0.3, 0.6), 0.5
STEADY_RUNS, STEADY_SIGMAS = 10, (0.05, 0.1)
LONG = timedelta(hours=4)


class Trusted(Estimates):
    """Learns nothing. An estimate is taken as exact, and none as an hour."""

    def as_seen(self, job: Job) -> Job:
        return super().as_seen(job).model_copy(update={"expected": None})


def in_loose_series(jobs: Sequence[TraceJob], draw: random.Random) -> Iterator[TraceJob]:
    for job in jobs:
        team, blur = f"team-{draw.randrange(TEAMS)}", draw.choice(BLURS)
        series = f"{blur}/{round(math.log2(job.runtime_minutes * draw.lognormvariate(0, blur)))}"
        yield replace(job, team=team, series=None if draw.random() < ONE_OFFS else series)


def in_steady_series(jobs: Sequence[TraceJob], draw: random.Random) -> Iterator[TraceJob]:
    models = sorted(jobs, key=lambda job: job.runtime_minutes)[STEADY_RUNS // 2 :: STEADY_RUNS]
    series = [(model, f"team-{draw.randrange(TEAMS)}", draw.choice(STEADY_SIGMAS)) for model in models]
    for job in jobs:
        model, team, sigma = draw.choice(series)
        minutes = model.runtime_minutes * draw.lognormvariate(0, sigma)
        yield replace(job, team=team, series=model.job_id, runtime_minutes=minutes)


def with_estimate(job: TraceJob, slack_hours: float, draw: random.Random) -> TraceJob:
    estimate = job.runtime_minutes * draw.lognormvariate(0, ESTIMATE_SIGMA)
    return replace(job, estimated_minutes=estimate, deadline_minutes=job.runtime_minutes + 60 * slack_hours)


CASES = (  # the trace, the week, the zones, each job's hours of slack, and its series
    ("alibaba_pai", "2023-10-02", ("US-CAL-CISO",), 24, in_loose_series),
    ("azure", "2023-08-14", ("DE",), 24, in_loose_series),
    ("alibaba_pai", "2023-07-24", ("BR-CS", "CL-SEN", "GB"), 8, in_loose_series),
    ("alibaba_pai", "2023-10-02", ("US-CAL-CISO",), 24, in_steady_series),
)
ROWS = {  # the title, whether jobs have estimates, and what the hub makes of them
    "trusted": ("estimates, trusted", True, Trusted),
    "learned": ("estimates, and learned", True, Estimates),
    "none": ("none, taken as an hour", False, Trusted),
    "none-learned": ("none, and learned", False, Estimates),
}


def describe_series(jobs: Sequence[TraceJob]) -> str:
    logs = defaultdict(list)
    for job in jobs:
        if job.series:
            logs[job.team, job.series].append(math.log(job.runtime_minutes))
    sigma = median(stdev(each) for each in logs.values() if len(each) > 2)
    return f"{len(logs)} series, with a median of {median(map(len, logs.values())):g} runs and a sigma of {sigma:.2f}"


def measure(
    jobs: Sequence[TraceJob], zones: Sequence[str], carbon: Mapping[str, ZoneHistory], rows: Sequence[str]
) -> None:
    def play(trace: Sequence[TraceJob], estimates: type[Estimates]) -> Score:
        found = compare(trace, fleet_for(jobs, zones), carbon, EngineSettings(), played=[LOWTIDE], estimates=estimates)
        return found.outcomes[LOWTIDE]

    def show(title: str, ours: Score) -> None:
        long = [run.late_through_waiting for run in ours.runs if run.end - run.start > LONG]
        late = f"{ours.late_through_waiting} ({ours.late_through_waiting / len(jobs):.1%}) | {sum(long)} of {len(long)}"
        share = (ours.saved_g or 0) / (best.saved_g or math.nan)
        print(f"| {title} | {late} | {ours.saved_percent:.1f}% | {share:.0%} |", flush=True)

    print("| Runtimes | Late through waiting | Among jobs over 4 hours | Saved | Of what true runtimes save |")
    print("| --- " * 5 + "|")
    show("true", best := play(jobs, Estimates))
    for title, is_stated, estimates in (ROWS[row] for row in rows):
        stated = jobs if is_stated else [replace(job, estimated_minutes=None) for job in jobs]
        show(title, play([replace(job, is_runtime_known=False) for job in stated], estimates))


def main() -> None:
    parser, numbers = argparse.ArgumentParser(), range(1, len(CASES) + 1)
    parser.add_argument("numbers", nargs="*", type=int, default=numbers, metavar="NUMBER")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), help="besides true runtimes")
    asked = parser.parse_args()
    if not set(asked.numbers) <= set(numbers):
        parser.error(f"the cases are 1 to {len(CASES)}")
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon and workload data.")
    data = Path(folder)
    carbon = read_carbon([data / "carbon" / f"emaps_{year}_hourly_lifecycle.csv" for year in (2022, 2023)])
    for number in asked.numbers:
        trace, day, zones, slack_hours, in_series = CASES[number - 1]
        week = week_of(data / "workloads" / f"gaia_{trace}_100k.csv", day, zones, grain_minutes=1 / 60)
        draw = random.Random(day)
        jobs = [with_estimate(job, slack_hours, draw) for job in in_series(week[::2], draw)]
        print(f"\n{number}. {trace} from {day} in {', '.join(zones)}, with {slack_hours} hours of slack")
        print(f"{len(jobs):,} jobs in {describe_series(jobs)}\n")
        measure(jobs, zones, carbon, asked.rows)


if __name__ == "__main__":
    main()
