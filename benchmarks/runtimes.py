"""Weeks of real jobs whose runtimes are not known: how many are late, and how much of the saving is kept.

LOWTIDE_TEST_DATA=FOLDER python benchmarks/runtimes.py [NUMBER ...]

The weeks and fleets are made as in replay.py, from every second job, with runtimes to the second. The traces have no
teams, series or estimates, so those are drawn:

- A job is of one of two teams. One in ten is in no series.
- Any other is steady, uneven or erratic, with a sigma of 0.1, 0.3 or 0.6. Its runtime, blurred by a log-normal factor
  of that sigma, picks one of its team's series of that kind, which lie a factor of two apart. So the runs of a series
  differ by that blur and by the factor of two.
- Its estimate is its runtime times a log-normal factor with a sigma of 0.5, drawn anew for each run.

Every replay begins with no history.
"""

import math
import os
import random
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median, stdev

from replay import fleet_for, week_of

from lowtide.files.carbon import ZoneHistory, read_carbon
from lowtide_cli.replay.estimates import Estimates
from lowtide_cli.replay.results import LOWTIDE, TraceJob
from lowtide_cli.replay.simulation import compare
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.jobs.model import Job

CASES = (  # the trace, the week, the zones, and each job's hours of slack
    ("alibaba_pai", "2023-10-02", ("US-CAL-CISO",), 24),
    ("azure", "2023-08-14", ("DE",), 24),
    ("alibaba_pai", "2023-07-24", ("BR-CS", "CL-SEN", "GB"), 8),
)
TEAMS, ONE_OFFS, BLURS, ESTIMATE_SIGMA = 2, 0.1, (0.1, 0.3, 0.6), 0.5


class Trusted(Estimates):
    """Learns nothing. An estimate is taken as exact, and none as an hour."""

    def as_seen(self, job: Job) -> Job:
        return super().as_seen(job).model_copy(update={"expected": None})


def in_series(jobs: Sequence[TraceJob], slack_hours: float, seed: str) -> list[TraceJob]:
    draw, drawn = random.Random(seed), []
    for job in jobs:
        team, blur = f"team-{draw.randrange(TEAMS)}", draw.choice(BLURS)
        series = f"{blur}/{round(math.log2(job.runtime_minutes * draw.lognormvariate(0, blur)))}"
        drawn.append(
            replace(
                job,
                team=team,
                series=None if draw.random() < ONE_OFFS else series,
                estimated_minutes=job.runtime_minutes * draw.lognormvariate(0, ESTIMATE_SIGMA),
                deadline_minutes=job.runtime_minutes + 60 * slack_hours,
            )
        )
    return drawn


def describe_series(jobs: Sequence[TraceJob]) -> str:
    logs = defaultdict(list)
    for job in jobs:
        if job.series:
            logs[job.team, job.series].append(math.log(job.runtime_minutes))
    sigma = median(stdev(each) for each in logs.values() if len(each) > 2)
    return f"{len(logs)} series, with a median of {median(map(len, logs.values())):g} runs and a sigma of {sigma:.2f}"


def measure(jobs: Sequence[TraceJob], zones: Sequence[str], carbon: Mapping[str, ZoneHistory]) -> None:
    estimated = [replace(job, is_runtime_known=False) for job in jobs]
    unestimated = [replace(job, estimated_minutes=None) for job in estimated]
    best_g = None
    print("| Runtimes | Late through waiting | Saved | Of what true runtimes save |\n| --- | --- | --- | --- |")
    for title, trace, estimates in (
        ("true", jobs, Estimates),
        ("estimates, trusted", estimated, Trusted),
        ("estimates, and learned", estimated, Estimates),
        ("none, taken as an hour", unestimated, Trusted),
        ("none, and learned", unestimated, Estimates),
    ):
        found = compare(trace, fleet_for(jobs, zones), carbon, EngineSettings(), played=[LOWTIDE], estimates=estimates)
        ours = found.outcomes[LOWTIDE]
        best_g = best_g or ours.saved_g or math.nan
        late = f"{ours.late_through_waiting} ({ours.late_through_waiting / len(jobs):.1%})"
        print(f"| {title} | {late} | {ours.saved_percent:.1f}% | {(ours.saved_g or 0) / best_g:.0%} |", flush=True)


def main() -> None:
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon and workload data.")
    data = Path(folder)
    carbon = read_carbon([data / "carbon" / f"emaps_{year}_hourly_lifecycle.csv" for year in (2022, 2023)])
    for number in map(int, sys.argv[1:] or range(1, len(CASES) + 1)):
        trace, day, zones, slack_hours = CASES[number - 1]
        week = week_of(data / "workloads" / f"gaia_{trace}_100k.csv", day, zones, grain_minutes=1 / 60)
        jobs = in_series(week[::2], slack_hours, day)
        print(f"\n{number}. {trace} from {day} in {', '.join(zones)}, with {slack_hours} hours of slack")
        print(f"{len(jobs):,} jobs in {describe_series(jobs)}\n")
        measure(jobs, zones, carbon)


if __name__ == "__main__":
    main()
