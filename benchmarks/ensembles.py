"""Ensembles of real task lengths: beside fixed pools, and with a deadline beside without, on real grids.

LOWTIDE_TEST_DATA=FOLDER OPENBLAS_NUM_THREADS=1 python benchmarks/ensembles.py [pools] [deadlines] [drawn] [hub]

All but `hub` drive the hub's own admission and steps on a simulated clock. Nodes come at once, and no task fails. Plans
use the built-in forecast, made from earlier rows, and are settled on actual values. Idle nodes' carbon is left out.
Even with no time to wait, a case can emit more, since `random-selection` runs wider with a deadline.
"""

import asyncio
import csv
import heapq
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import islice, pairwise, product
from math import isclose
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

from ensembles_hub import hub_rows

from lowtide.carbon import Series
from lowtide.files.carbon import read_carbon
from lowtide.sites import spot_carbon
from lowtide_cli.replay.grids import Grids
from lowtide_decision_engine.carbon.forecasts import MOST_VALUES_READ
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.actions.fleet_snapshots import HORIZON
from lowtide_hub.ensembles.algorithms import BUILT_IN
from rigs.ensembles_clock import NODE_WATTS, Outcome, member, simulate

PARTS = ("pools", "deadlines", "drawn", "hub")
TRACES = ("alibaba_pai", "azure")
TASKS, LONGEST_HOURS, WIDE, SMALL, DEADLINE_HOURS = 120, 12, 16, 4, 48
TIGHT = 1.25
"""A tight deadline, over the time that a fixed pool at full width takes."""
ZONES = ("US-CAL-CISO", "ES", "AU-VIC", "US-TEX-ERCO", "JP-TK", "CL-SEN")
YEAR, MONTHS, FIRST_ROW = 2023, (2, 5, 8, 11), 50_000
"""The constants of pacing were chosen on other zones, in 2022, with earlier rows of the traces."""
DRAWN_CASES, FACTORS = 48, (1.02, 1.1, 1.25, 1.5, 2, 4)
"""Deadlines, over the time that the same ensemble takes with none."""

Tasks = Mapping[str, Sequence[float]]
"""Their seconds, by group."""


def tasks_from(data: Path, trace: str, row: int) -> Tasks:
    """The traces name no applications, so jobs with like CPU counts make a group. Each task takes one node."""
    groups = defaultdict(list)
    with (data / "workloads" / f"gaia_{trace}_100k.csv").open(encoding="utf-8-sig") as file:
        for _, hours, cpus in islice(csv.reader(file), 1 + row, 1 + row + TASKS):
            name = "small" if int(cpus) == 1 else "medium" if int(cpus) <= 4 else "large"
            groups[name].append(3600 * min(float(hours), LONGEST_HOURS))
    return groups


def body_for(tasks: Tasks, algorithm: str, *, stated: float = 0, limited: bool = False) -> dict[str, Any]:
    """A group states `stated` times its true mean, or nothing if that is 0."""
    limit = {"max_runtime_minutes": 60 * LONGEST_HOURS} if limited else {}
    jobs = [
        {"name": name, "count": len(seconds), "runtime_minutes": stated * mean(seconds) / 60 or None, **limit}
        for name, seconds in tasks.items()
    ]
    options = {"successes": TASKS} if algorithm == "workload-success" else {}
    return {"jobs": jobs, "algorithm": {"name": algorithm, "options": options}}


def fixed_pool_hours(tasks: Tasks, nodes: int) -> float:
    """First come, first served."""
    free_at = [0.0] * nodes
    for seconds in (each for group in tasks.values() for each in group):
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at) / 3600


def pool_rows(data: Path) -> Iterator[Sequence[str]]:
    yield "Pool", *(f"{trace}: {figure}" for trace in TRACES for figure in ("node-hours", "hours"))
    slices = [[tasks_from(data, trace, FIRST_ROW + 10_000 * n) for n in range(2)] for trace in TRACES]

    def row(name: str, figures: Iterable[Sequence[tuple[float, float]]]) -> Sequence[str]:
        return name, *(f"{mean(column):.1f}" for pairs in figures for column in zip(*pairs, strict=True))

    def elastic(tasks: Tasks, algorithm: str) -> tuple[float, float]:
        body = body_for(tasks, algorithm) | {"members": [member("pool", max_size=WIDE)], "check_seconds": 60}
        outcome = simulate(body, tasks, datetime(YEAR, 1, 1, tzinfo=UTC))
        return outcome.node_hours, outcome.hours

    for nodes in (WIDE, SMALL):
        hours = [[fixed_pool_hours(tasks, nodes) for tasks in each] for each in slices]
        yield row(f"Fixed at {nodes}", ([(nodes * h, h) for h in each] for each in hours))
    for algorithm in BUILT_IN:
        yield row(f"`{algorithm}`", ([elastic(tasks, algorithm) for tasks in each] for each in slices))


class Carbon:
    """Members are named after their zones."""

    def __init__(self, data: Path, year: int) -> None:
        zones = read_carbon([data / "carbon" / f"emaps_{each}_hourly_lifecycle.csv" for each in (year - 1, year)])
        self._zones = {zone.lower(): history for zone, history in zones.items()}
        self.zones = sorted(self._zones)
        self._grids = cache(lambda zone: Grids({zone: self._zones[zone]}, EngineSettings(), perfect_forecast=False))
        self._made_at = cache(self._make)

    def forecast(self, zone: str, now: datetime) -> Series:
        return self._made_at(zone, now.replace(minute=0, second=0, microsecond=0))

    def kg(self, outcome: Outcome) -> float:
        """Of the tasks, on actuals."""
        spans = ((self._grids(run.member).actual[run.member], run.start, run.end - run.start) for run in outcome.runs)
        return sum(spot_carbon(NODE_WATTS, at, at + took, curve).co2_g for curve, at, took in spans) / 1000

    def _make(self, zone: str, hour: datetime) -> Series:
        curve = self._grids(zone).seen_at(hour)[zone]
        return curve.series(zone, hour, hour + HORIZON, now=hour, most_values=MOST_VALUES_READ)


@dataclass(frozen=True)
class Case:
    zones: tuple[str, ...]
    start: datetime
    tasks: Tasks
    algorithm: str
    min_size: int = 0
    deadline_hours: float = DEADLINE_HOURS
    is_limited: bool = False

    def run(self, carbon: Carbon, *, deadline: bool, stated: float = 0) -> Outcome:
        """It starts at full width, so that slow growth does not move the baseline's hours."""
        size = WIDE // len(self.zones)
        members = [member(zone.lower(), size=size, min_size=self.min_size) for zone in self.zones]
        body = body_for(self.tasks, self.algorithm, stated=stated, limited=self.is_limited)
        body |= {"members": members, "check_seconds": 900}
        if not deadline:
            return simulate(body, self.tasks, self.start)
        body["deadline_minutes"] = 60 * self.deadline_hours
        return simulate(body, self.tasks, self.start, carbon.forecast, EngineSettings().margin)


def cases_for(data: Path, zones: Sequence[str], year: int, first_row: int) -> list[Case]:
    """The algorithms, traces and hours of the day take turns."""
    cases, algorithms = list[Case](), list(BUILT_IN)
    for z, zone in enumerate(zones):
        for m, month in enumerate(MONTHS):
            tasks = tasks_from(data, TRACES[(z // 2 + m) % 2], first_row + 1000 * len(cases))
            start = datetime(year, month, 10, 7 * len(cases) % 24, tzinfo=UTC)
            cases.append(Case((zone,), start, tasks, algorithms[(z + m) % len(algorithms)]))
    return cases


Compared = tuple[Case, Outcome, Outcome]
"""A case, without its deadline and with it."""
HEADINGS = "Cases", "kg without", "kg with", "Saved", "Worse", "Late", "Idle node-hours", "Narrowings"


def compared_row(carbon: Carbon, name: str, found: Sequence[Compared]) -> Sequence[str]:
    kg = [(carbon.kg(free), carbon.kg(paced)) for _, free, paced in found]
    worse = [paced / free - 1 for free, paced in kg if paced > free and not isclose(paced, free)]
    late = [over for case, _, paced in found if (over := paced.hours - case.deadline_hours) > 0]
    idle = [mean(each[side].idle_node_hours for each in found) for side in (1, 2)]
    return (
        f"{name} ({len(found)})",
        *(f"{sum(column):,.0f}" for column in zip(*kg, strict=True)),
        f"{1 - sum(paced for _, paced in kg) / sum(free for free, _ in kg):.1%}",
        f"{len(worse)}, by up to {max(worse):.1%}" if worse else "0",
        f"{len(late)}, by up to {max(late):.1f} h" if late else "0",
        f"{idle[0]:.0f} to {idle[1]:.0f}",
        f"{mean(paced.narrowings for _, _, paced in found):.1f}",
    )


def deadline_rows(carbon: Carbon, cases: Sequence[Case]) -> Iterator[Sequence[str]]:
    yield HEADINGS
    row = partial(compared_row, carbon)

    def compare(some: Sequence[Case], *, stated: bool) -> list[Compared]:
        return [(c, c.run(carbon, deadline=False), c.run(carbon, deadline=True, stated=stated)) for c in some]

    stated = compare(cases, stated=True)
    yield row("Runtimes stated", stated)
    for zones in dict.fromkeys(case.zones for case in cases):
        yield row(f"... in {zones[0]}", [each for each in stated if each[0].zones == zones])
    yield row("Runtimes unstated", compare(cases, stated=False))
    yield row("Stated, with a limit", compare([replace(case, is_limited=True) for case in cases], stated=True))
    tight = [replace(case, deadline_hours=TIGHT * fixed_pool_hours(case.tasks, WIDE)) for case in cases[::2]]
    yield row("Tight deadline, unstated", compare(tight, stated=False))
    few = cases[::5]
    yield row(f"`min_size` {SMALL}", compare([replace(case, min_size=SMALL) for case in few], stated=True))
    pairs = [replace(a, zones=a.zones + b.zones) for a, b in pairwise(few)]
    yield row("Two zones", compare(pairs, stated=True))
    yield row("Deadline of 10 days", compare([replace(case, deadline_hours=240) for case in few[:2]], stated=True))


def drawn_rows(data: Path, carbon: Carbon, seed: int) -> Iterator[Sequence[str]]:
    """Zones, hours and slices drawn at random, for each algorithm on each trace, with deadlines that all can meet."""
    yield HEADINGS
    random, kinds, free = Random(seed), list(product(BUILT_IN, TRACES)), list[tuple[Case, Outcome]]()
    for algorithm, trace in kinds * (DRAWN_CASES // len(kinds)):
        start = datetime(YEAR, 1, 1, tzinfo=UTC) + timedelta(hours=random.randrange(350 * 24))
        tasks = tasks_from(data, trace, random.randrange(FIRST_ROW, 2 * FIRST_ROW - TASKS))
        case = Case((random.choice(carbon.zones),), start, tasks, algorithm)
        free.append((case, case.run(carbon, deadline=False)))
    for factor in FACTORS:
        timed = [(replace(case, deadline_hours=factor * outcome.hours), outcome) for case, outcome in free]
        found = [(c, outcome, c.run(carbon, deadline=True, stated=s)) for c, outcome in timed for s in (0, 1)]
        yield compared_row(carbon, f"{factor:g} times", found)


def print_table(rows: Iterable[Sequence[str]]) -> None:
    for number, row in enumerate(rows):
        rule = f"\n| --- |{' ---: |' * (len(row) - 1)}" if number == 0 else ""
        print(f"| {' | '.join(row)} |{rule}", flush=True)
    print()


def main() -> None:
    parts = sys.argv[1:] or PARTS
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"{min(unknown)} is not a part. Use any of: {', '.join(PARTS)}")
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA", "")) and set(parts) != {"hub"}:
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon and workload data.")
    data = Path(folder)
    if "pools" in parts:
        print_table(pool_rows(data))
    if "deadlines" in parts:
        print_table(deadline_rows(Carbon(data, YEAR), cases_for(data, ZONES, YEAR, FIRST_ROW)))
    if "drawn" in parts:
        print_table(drawn_rows(data, Carbon(data, YEAR), int(os.environ.get("SEED", "0"))))
    if "hub" in parts:
        print_table(asyncio.run(hub_rows()))


if __name__ == "__main__":
    main()
