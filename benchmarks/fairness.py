"""Five teams on one fleet: each one's share beside its due, and the carbon that fairness costs.

LOWTIDE_TEST_DATA=FOLDER python -m benchmarks.fairness [--seed N] [CASE ...]

Arrivals, runtimes and CPU counts are from the Alibaba PAI trace. Stretches of it are laid over each other, so that the
fleet is many times as large as one job. The smallest jobs are left out, to save time. Each job's team and home are
drawn. Every case is replayed through the production cycle twice: with the teams, and with the same jobs as one team.
"""

import argparse
import math
import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks.replay import week_of
from benchmarks.textbook_drf import textbook_starts
from lowtide.api.cluster_spec import ClusterSpec, Totals
from lowtide.api.teams import TeamSpec
from lowtide.files.carbon import ZoneHistory, read_carbon
from lowtide.resources import Resources
from lowtide_cli.replay.results import LOWTIDE, Score, TraceJob
from lowtide_cli.replay.simulation import compare
from lowtide_cli.replay.summary import percent, wait
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.teams.shares import dominant_share, dues


class Team(NamedTuple):
    weight: float
    jobs_percent: float
    gib_per_cpu: float


class Case(NamedTuple):
    title: str
    load: float
    """The CPUs that arrive, as a multiple of the fleet's."""
    slack_hours: float
    days: float = 3
    """In which all the jobs arrive."""


TEAMS = {
    "vision": Team(4, 38, 2),
    "speech": Team(2, 20, 6),  # memory is its dominant resource
    "sweeps": Team(1, 32, 2),
    "search": Team(3, 7, 2),
    "interns": Team(1, 3, 2),
}
WEIGHTS = {name: team.weight for name, team in TEAMS.items()}
CASES = {
    "queue": Case("Too little room, and no deadlines", 1.5, math.inf),
    "flood": Case("The same jobs in half the time, so that the backlogs last", 3, math.inf, days=1.5),
    "deadlines": Case("Too little room, and each job may wait a day", 1.5, 24),
    "clean": Case("Room for all, so only clean hours are contended", 0.4, 24),
    "urgent": Case("Too little room, and each job is late unless it starts at once", 1.5, 0),
}
USUAL_CASES = ("queue", "clean")
LEAST_CPU_MINUTES = 60
ZONES, MONDAY, TAKEN, GIB_PER_CPU = ("GB", "DE", "US-CAL-CISO"), "2023-05-01", timedelta(days=6), 4
TARGET = 0.05
LEAST_BACKLOG = timedelta(hours=24)
"""A team that is backlogged for less has no share to judge, since a single job may run for that long."""
HOUR = timedelta(hours=1)


@dataclass
class Backlog:
    """Sums over the time in which a team wanted more than its due."""

    time: timedelta = timedelta()
    held: Resources = field(default_factory=Resources)
    due: float = 0
    due_of_used: float = 0
    """Its due if the fleet were only as large as the room in use."""


def jobs_for(trace: Path, case: Case, seed: int) -> list[TraceJob]:
    week, draw, span = week_of(trace, MONDAY, ZONES), random.Random(seed), timedelta(days=case.days)
    first, jobs = week[0].submitted_at, []
    for job in (each for each in week if each.submitted_at < first + TAKEN):
        [team] = draw.choices(list(TEAMS), [each.jobs_percent for each in TEAMS.values()])
        at, due = first + (job.submitted_at - first) % span, job.runtime_minutes + 60 * case.slack_hours
        mem_gb = job.cpu * TEAMS[team].gib_per_cpu
        jobs.append(replace(job, submitted_at=at, deadline_minutes=due, mem_gb=mem_gb, team=team))
    large = (job for job in jobs if job.cpu * job.runtime_minutes > LEAST_CPU_MINUTES)
    return sorted(large, key=lambda job: job.submitted_at)


def fleet_for(jobs: Sequence[TraceJob], case: Case) -> list[ClusterSpec]:
    arriving = sum(job.cpu * job.runtime_minutes / 60 for job in jobs) / (24 * case.days)
    cpus = math.ceil(arriving / case.load / len(ZONES))
    totals = Totals(cpu_total=cpus, mem_total_gb=GIB_PER_CPU * cpus)
    return [ClusterSpec(name=zone.lower(), geolocation=zone, resources=totals) for zone in ZONES]


def backlogs(jobs: Sequence[TraceJob], starts: Sequence[datetime], capacity: Resources) -> dict[str, Backlog]:
    """From the schedule alone. A team wants what it runs and what it has waiting."""
    events = defaultdict(list)
    for job, start in zip(jobs, starts, strict=True):
        end = start + timedelta(minutes=job.runtime_minutes)
        for at, wants, holds in ((job.submitted_at, 1, 0), (start, 0, 1), (end, -1, -1)):
            events[at].append((job, wants, holds))
    wanted, held = (dict.fromkeys(TEAMS, Resources()) for _ in range(2))
    found = {team: Backlog() for team in TEAMS}
    for at, until in pairwise(sorted(events)):
        for job, wants, holds in events[at]:
            wanted[job.team] += job.demand.times(wants)
            held[job.team] += job.demand.times(holds)
        used, hours = dominant_share(Resources.total(held.values()), capacity), (until - at) / HOUR
        due, due_of_used = dues(wanted, WEIGHTS, capacity), dues(wanted, WEIGHTS, capacity.times(used))
        for team, backlog in found.items():
            if dominant_share(wanted[team], capacity) > due[team] + 1e-9:
                backlog.time += until - at
                backlog.held += held[team].times(hours)
                backlog.due += due[team] * hours
                backlog.due_of_used += due_of_used[team] * used * hours
    return found


def share_cells(capacity: Resources, backlog: Backlog, *others: Backlog) -> Iterator[str]:
    yield f"{backlog.time / HOUR:.0f} h"
    if backlog.time < LEAST_BACKLOG:
        yield from [""] * (4 + len(others))
        return
    hours, share = backlog.time / HOUR, dominant_share(backlog.held, capacity)
    off = share / backlog.due - 1
    yield from (f"{share / hours:.1%}", f"{backlog.due / hours:.1%}")
    yield f"{off:+.1%}" if abs(off) <= TARGET else f"**{off:+.1%}** MISS"
    yield f"{share / backlog.due_of_used - 1:+.1%}"
    yield from (f"{dominant_share(each.held, capacity) / each.due - 1:+.1%}" if each.due else "" for each in others)


def team_cells(jobs: Sequence[TraceJob], score: Score, team: str) -> tuple[str, str]:
    """Its mean wait, and the mean intensity at which it ran."""
    runs = [run for job, run in zip(jobs, score.runs, strict=True) if job.team == team]
    kwh = sum(run.watts / 1000 * ((run.end - run.start) / HOUR) for run in runs)
    return wait(sum(run.delay_minutes for run in runs) / len(runs)), f"{sum(run.co2_g for run in runs) / kwh:.0f}"


def measure(case: Case, seed: int, trace: Path, carbon: Mapping[str, ZoneHistory]) -> None:
    jobs, began = jobs_for(trace, case, seed), time.process_time()
    fleet, teams = fleet_for(jobs, case), [TeamSpec(name=name, weight=each) for name, each in WEIGHTS.items()]
    capacity = Resources(cpu=1, mem_gb=GIB_PER_CPU).times(sum(each.resources.cpu_total for each in fleet))
    fair, alone = (
        compare(each, fleet, carbon, EngineSettings(), teams=teams, played=[LOWTIDE]).outcomes[LOWTIDE]
        for each in (jobs, [replace(job, team=None) for job in jobs])
    )
    print(f"### {case.title}\n\n{len(jobs):,} jobs on {capacity.cpu:g} CPUs.\n")
    is_short = case.load > 1
    shares = ("Backlogged", "Share", "Due", "Off", "Of room in use", "Textbook", "As one team") if is_short else ()
    columns = ("Team", "Weight", "Asks for", *shares, "Mean wait", "g/kWh")
    print("|", " | ".join(columns), "|\n| --- |" + " ---: |" * (len(columns) - 1))
    ours, as_one = ([run.start for run in score.runs] for score in (fair, alone))
    found = [backlogs(jobs, starts, capacity) for starts in (ours, textbook_starts(jobs, WEIGHTS, capacity), as_one)]
    for team, weight in WEIGHTS.items():
        asked = Resources.total(job.demand.times(job.runtime_minutes / 60) for job in jobs if job.team == team)
        cells = [team, f"{weight:g}", f"{dominant_share(asked, capacity) / (24 * case.days):.0%}"]
        cells += share_cells(capacity, *(each[team] for each in found)) if is_short else ()
        cells += map("{} ({})".format, team_cells(jobs, fair, team), team_cells(jobs, alone, team))
        print("|", " | ".join(cells), "|")
    print(
        f"\nCarbon: {fair.co2_g:,.0f} g, against {alone.co2_g:,.0f} g as one team, so fairness costs "
        f"{fair.co2_g / alone.co2_g - 1:+.1%}. Saved: {percent(fair.saved_percent)} against "
        f"{percent(alone.saved_percent)}. Late: {fair.late:,} against {alone.late:,}. "
        f"CPU time: {time.process_time() - began:.0f} s.\n",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Five teams on one fleet: each one's share beside its due.")
    parser.add_argument("cases", nargs="*", default=USUAL_CASES, metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--seed", type=int, default=1, help="for drawing each job's team")
    asked = parser.parse_args()
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon and workload data.")
    if unknown := set(asked.cases) - CASES.keys():
        sys.exit(f"There is no case {', '.join(unknown)}. Choose among {', '.join(CASES)}.")
    data = Path(folder)
    carbon = read_carbon([data / "carbon" / "emaps_2023_hourly_lifecycle.csv"])
    for name in asked.cases:
        measure(CASES[name], asked.seed, data / "workloads" / "gaia_alibaba_pai_100k.csv", carbon)


if __name__ == "__main__":
    main()
