"""Long jobs in one roomy zone: what the built-in forecast saves, beside what a perfect one does.

LOWTIDE_TEST_DATA=FOLDER OPENBLAS_NUM_THREADS=1 python benchmarks/long_jobs.py [--replay FIRST_WEEK WEEKS] [ZONE ...]

The scenario follows "Let's Wait Awhile" (Wiesner et al., Middleware 2021). Only that year's file is history.
A year is decided hour by hour, by the planner's rule for a job with room to spare. `--replay` puts some weeks through
the production cycle too, which is far slower.
"""

import argparse
import os
import random
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from lowtide.api.cluster_spec import ClusterSpec, Totals
from lowtide.files.carbon import ZoneHistory, read_carbon
from lowtide_cli.replay.results import LOWTIDE, TraceJob
from lowtide_cli.replay.simulation import compare
from lowtide_decision_engine.carbon.curve import Floats
from lowtide_decision_engine.carbon.waiting import WORTH_OF_CHOOSING_AGAIN
from lowtide_decision_engine.forecasting import forecast
from lowtide_decision_engine.settings import EngineSettings

HOUR, DAY, WEEK = timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)
OPENS, CLOSES, SATURDAY = 9, 17, 5
SHORTEST_HOURS, LONGEST_HOURS = 4, 90
JOBS_A_WEEK = 65
HOME = "home"
UTC_OFFSETS = {"GB": 0, "DE": 1, "ES": 1, "US-CAL-CISO": -8, "US-NY-NYIS": -5, "CA-ON": -5, "AU-NSW": 10, "JP-TK": 9}
PERFECT, BUILT_IN = "perfect", "built-in"
AHEAD_HOURS = LONGEST_HOURS + 3 * 24
DISCOUNT = np.interp(np.arange(AHEAD_HOURS), (0, 48), (1, 0.75))
"""How much of a foreseen change counts, by hour ahead, if far-off gains are discounted. Lowtide does not do that."""


class Saving(NamedTuple):
    percent: float
    wait_hours: float


def long_jobs(monday: datetime, weeks: int, jobs_a_week: int = JOBS_A_WEEK, seed: int = 0) -> list[TraceJob]:
    """Jobs of 4 to 90 hours that arrive in working hours, each due at the first 09:00 of a workday after it would end.

    `monday` is the local midnight at which the first week begins.
    """
    draw, jobs = random.Random(seed), []
    for number in range(weeks * jobs_a_week):
        at = monday + number // jobs_a_week * WEEK + draw.randrange(SATURDAY) * DAY
        at += draw.randrange(OPENS, CLOSES) * HOUR
        runtime = draw.randint(SHORTEST_HOURS, LONGEST_HOURS) * HOUR
        due = (at + runtime).replace(hour=OPENS)
        while due <= at + runtime or due.weekday() >= SATURDAY:
            due += DAY
        minutes = (each / timedelta(minutes=1) for each in (runtime, due - at))
        jobs.append(TraceJob(f"job-{number}", at.astimezone(UTC), *minutes, 1, 1, home_cluster=HOME))
    return sorted(jobs, key=lambda job: job.submitted_at)


def roomy_cluster(zone: str, jobs: Sequence[TraceJob]) -> ClusterSpec:
    """So large that no job pays for room, even if the planner expects a burst."""
    size = 100 * len(jobs)
    return ClusterSpec(name=HOME, geolocation=zone, resources=Totals(cpu_total=size, mem_total_gb=size))


def monday_of(year: int, week: int, zone: str) -> datetime:
    """The local midnight that begins this ISO week, with no summer time."""
    return datetime.fromisocalendar(year, week, 1).replace(tzinfo=timezone(UTC_OFFSETS.get(zone, 0) * HOUR))


def decided(
    history: ZoneHistory, jobs: Sequence[TraceJob], look_ahead: Callable[[int], Floats], price: float
) -> Saving:
    """Start each job once no later hour looks cheaper. `look_ahead` gives the hours after one that is known."""
    values = history.values
    arrival = np.array([(job.submitted_at - history.start) // HOUR for job in jobs])
    runtime, span = np.array([(job.runtime_minutes // 60, job.deadline_minutes // 60) for job in jobs], int).T
    start, latest, waits = arrival.copy(), arrival + span - runtime, np.arange((span - runtime).max() + 1)
    for now in range(arrival.min(), latest.max()):
        if len(rows := np.flatnonzero((start == now) & (latest > now))):
            sums = np.cumsum(np.append([0, values[now]], look_ahead(now)))
            costs = (sums[waits + runtime[rows, None]] - sums[waits]) * (1 + price * waits)
            start[rows] += np.where(now + waits <= latest[rows, None], costs, np.inf).argmin(axis=1) > 0
    sums = np.append(0, np.cumsum(values))
    emitted, at_once = ((sums[each + runtime] - sums[each]).sum() for each in (start, arrival))
    return Saving(100 * (1 - emitted / at_once), (start - arrival).mean())


def hour_by_hour(history: ZoneHistory, jobs: Sequence[TraceJob]) -> dict[str, Saving]:
    values, price = history.values, EngineSettings().wait_percent_per_hour / 100

    @cache
    def built_in(now: int) -> Floats:
        return forecast(values[: now + 1], HOUR, AHEAD_HOURS, start=history.start)

    def discounted(now: int) -> Floats:
        return values[now] + (built_in(now) - values[now]) * DISCOUNT

    return {
        PERFECT: decided(history, jobs, lambda now: values[now + 1 : now + 1 + AHEAD_HOURS], price),
        BUILT_IN: decided(history, jobs, built_in, price * (1 - WORTH_OF_CHOOSING_AGAIN)),
        "built-in, at the full price of waiting": decided(history, jobs, built_in, price),
        "built-in, at the full price and discounted": decided(history, jobs, discounted, price),
    }


def replayed(history: ZoneHistory, jobs: Sequence[TraceJob]) -> dict[str, Saving]:
    fleet, carbon = [roomy_cluster(history.zone, jobs)], {history.zone: history}

    def saving(name: str) -> Saving:
        found = compare(jobs, fleet, carbon, EngineSettings(), perfect_forecast=name == PERFECT, played=[LOWTIDE])
        score = found.outcomes[LOWTIDE]
        return Saving(score.saved_percent or 0, fmean(run.delay_minutes for run in score.runs) / 60)

    return {name: saving(name) for name in (PERFECT, BUILT_IN)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zones", nargs="*", default=list(UTC_OFFSETS))
    parser.add_argument("--year", type=int, default=2023)
    parser.add_argument("--replay", type=int, nargs=2, metavar=("FIRST_WEEK", "WEEKS"))
    given = parser.parse_args()
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon data.")
    carbon = read_carbon([Path(folder) / "carbon" / f"emaps_{given.year}_hourly_lifecycle.csv"])
    first_week, weeks = given.replay or (1, 50)
    ways = {"hour by hour": hour_by_hour} | ({"replayed": replayed} if given.replay else {})
    print("| Zone | Decided | Forecast | Saved | Share of perfect | Mean wait |\n" + "| --- " * 6 + "|")
    for zone in given.zones:
        jobs = long_jobs(monday_of(given.year, first_week, zone), weeks)
        for way, measure in ways.items():
            savings = measure(carbon[zone], jobs)
            for name, (percent, wait_hours) in savings.items():
                figures = f"{percent:.2f}% | {percent / savings[PERFECT].percent:.0%} | {wait_hours:.1f} h"
                print(f"| {zone} | {way} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
