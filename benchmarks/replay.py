"""Weeks of real jobs on real grids: each strategy of the replay beside running at once, and beside hindsight.

LOWTIDE_TEST_DATA=FOLDER python benchmarks/replay.py [NUMBER ...]

Arrivals, runtimes (cut at a day) and CPU counts are from the trace. Memory and homes are drawn, each job may wait a
day, and the fleet is sized to be 40% full.

Weeks 4, 5, 6, 8, 9 and 10 were picked for a day with over twice the week's mean load. The bound also knows that nothing
arrives after the week, which counts most in week 6, whose burst comes last. The order of clusters and of simultaneous
jobs steers the search, and `lowtide replay jobs` sorts both by name, so its grams differ a little from these.
"""

import csv
import math
import os
import random
import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from lowtide.api.cluster_spec import ClusterSpec, Totals
from lowtide.files.carbon import read_carbon
from lowtide_cli.replay.results import LOWTIDE, STRATEGIES, TraceJob
from lowtide_cli.replay.simulation import compare
from lowtide_cli.replay.summary import percent
from lowtide_decision_engine.settings import EngineSettings

FIVE_ZONES = ("GB", "DE", "US-CAL-CISO", "KR", "JP-TK")
WEEKS = (
    ("alibaba_pai", "2023-05-01", FIVE_ZONES),
    ("alibaba_pai", "2023-05-01", ("DE",)),
    ("azure", "2023-07-10", FIVE_ZONES),
    ("azure", "2023-09-11", ("CA-ON", "BR-CS", "ES", "US-NY-NYIS", "US-MIDA-PJM")),
    ("azure", "2023-10-09", ("ES", "GB", "US-TEX-ERCO", "US-MIDA-PJM")),
    ("azure", "2023-01-23", ("NO", "ES", "GB", "DE")),
    ("alibaba_pai", "2023-02-13", ("CL-SEN", "US-CAL-CISO", "US-NY-NYIS", "AU-NSW", "SG", "IN-WE")),
    ("azure", "2023-06-19", ("CA-ON", "BR-CS", "US-CAL-CISO")),
    # No constant was chosen with these four in sight. Keep it so.
    ("azure", "2023-11-06", FIVE_ZONES),
    ("azure", "2023-08-14", ("CA-ON", "ES", "GB", "US-TEX-ERCO", "ZA")),
    ("alibaba_pai", "2023-10-02", ("BR-CS", "CL-SEN", "US-NY-NYIS", "AU-VIC")),
    ("alibaba_pai", "2023-07-24", ("US-CAL-CISO", "US-TEX-ERCO", "US-MIDA-PJM", "US-NY-NYIS")),
)
WEEK_HOURS, DAY_MINUTES = 7 * 24, 24 * 60
MOST_CPUS, LOAD = 16, 0.4


def week_of(trace: Path, day: str, zones: Sequence[str], grain_minutes: float = 5) -> list[TraceJob]:
    monday, draw = datetime.fromisoformat(day).replace(tzinfo=UTC), random.Random(day)
    hours_before = (monday - monday.replace(month=1, day=1)) / timedelta(hours=1)
    with trace.open(encoding="utf-8-sig") as file:
        rows = [(float(row["arrival_time"]) - hours_before, row) for row in csv.DictReader(file)]
    jobs: list[TraceJob] = []
    for hours, row in (each for each in rows if 0 <= each[0] < WEEK_HOURS):
        cpu, grains = min(int(row["cpus"]), MOST_CPUS), math.ceil(float(row["length"]) * (60 / grain_minutes))
        minutes = min(grain_minutes * grains, DAY_MINUTES)
        at, mem_gb = monday + timedelta(minutes=5 * int(hours * 12)), cpu * draw.choice((2, 4))
        home = draw.choice(zones).lower()
        jobs.append(TraceJob(f"job-{len(jobs)}", at, minutes, minutes + DAY_MINUTES, cpu, mem_gb, home_cluster=home))
    return jobs


def fleet_for(jobs: Sequence[TraceJob], zones: Sequence[str]) -> list[ClusterSpec]:
    in_use = sum(job.cpu * job.runtime_minutes / 60 for job in jobs) / WEEK_HOURS
    cpus = max(MOST_CPUS, math.ceil(in_use / len(zones) / LOAD))
    totals = Totals(cpu_total=cpus, mem_total_gb=4 * cpus)
    return [ClusterSpec(name=zone.lower(), geolocation=zone, resources=totals) for zone in zones]


def main() -> None:
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon and workload data.")
    data = Path(folder)
    carbon = read_carbon([data / "carbon" / f"emaps_{year}_hourly_lifecycle.csv" for year in (2022, 2023)])
    columns = ("Week", "Zones", "Jobs", *STRATEGIES, "Saved", "Hindsight bound", "Above it", "Late", "CPU time")
    print("|", " | ".join(columns), "|\n|" + " --- |" * len(columns))
    gaps = []
    for number in map(int, sys.argv[1:] or range(1, len(WEEKS) + 1)):
        trace, day, zones = WEEKS[number - 1]
        jobs, began = week_of(data / "workloads" / f"gaia_{trace}_100k.csv", day, zones), time.process_time()
        found = compare(jobs, fleet_for(jobs, zones), carbon, EngineSettings(), hindsight=True)
        ours, bound_g = found.outcomes[LOWTIDE], found.hindsight_bound_g or math.nan
        gaps.append(ours.co2_g / bound_g - 1)
        cells = (
            f"{number}. {trace}, {day}",
            ", ".join(zones),
            f"{len(jobs):,}",
            *(f"{outcome.co2_g:,.0f}" for outcome in found.outcomes.values()),
            percent(ours.saved_percent),
            f"{bound_g:,.0f}",
            f"{gaps[-1]:.1%}",
            str(ours.late),
            f"{time.process_time() - began:.0f} s",
        )
        print("|", " | ".join(cells), "|", flush=True)
    print(f"\nAbove the bound: {sum(gaps) / len(gaps):.1%} on average, and {max(gaps):.1%} at most.")


if __name__ == "__main__":
    main()
