"""Traffic policies on real grids and real demand, beside a fixed mix and beside hindsight.

LOWTIDE_TEST_DATA=FOLDER python benchmarks/traffic.py [ZONE:FIRST_DAY:DAYS:DEMAND:WINDOW_HOURS:POLICY ...]

DEMAND is steady, wikipedia or azure. The rest of the config is that of examples/traffic.
"""

import os
import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from pathlib import Path
from typing import get_args

import numpy as np

from lowtide.files.carbon import read_carbon
from lowtide.files.documents import read_document
from lowtide.parsing import parse
from lowtide_cli.replay.traffic.demand import Demand
from lowtide_cli.replay.traffic.inputs import TrafficInputs
from lowtide_cli.replay.traffic.simulation import ReplayStep, replay_traffic
from lowtide_cli.replay.traffic.summary import savings_of
from lowtide_decision_engine.settings import EngineSettings
from lowtide_decision_engine.traffic.config import Policy, Scheduler, TrafficConfig
from lowtide_decision_engine.traffic.mixes import frontier

GLOBAL = "forecast-aware-global"
CASES = (
    f"GB:2023-01-01:365:steady:168:{GLOBAL}",
    *(f"{place}:steady:168:{GLOBAL}" for place in ("DE:2023-04-01:91", "AU-NSW:2023-07-01:91", "KR:2023-10-01:91")),
    *(f"GB:2023-01-01:90:steady:{hours}:{GLOBAL}" for hours in (168, 8)),
    *(
        f"{place}:{rules}"
        for place in ("GB:2023-08-11:49:wikipedia", "DE:2023-04-01:49:azure")
        for rules in (*(f"8:{policy}" for policy in get_args(Policy)), f"168:{GLOBAL}")
    ),
)
HOUR = timedelta(hours=1)
WEEK_HOURS = 168
CONFIG = Path(__file__).parents[1] / "examples/traffic/config.json"


def demand_of(name: str, workloads: Path, start: datetime, end: datetime) -> Demand:
    """A trace's whole weeks, repeated, so that each hour keeps its place in the week."""
    if name == "steady":
        return Demand.steady(start, end)
    if name == "wikipedia":  # the requests that reached Paris
        path = workloads / "casper_wiki_requests_hourly.csv"
        times, counts = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 4), unpack=True)
        first = datetime.fromtimestamp(times[0], UTC)
    elif name == "azure":  # a thousand requests for each job that arrived; the trace has no dates
        hours = np.loadtxt(workloads / "gaia_azure_100k.csv", delimiter=",", skiprows=1, usecols=0)
        first, counts = start.replace(month=1, day=1), 1000.0 * np.bincount(hours.astype(int))
    else:
        sys.exit(f"There is no demand named {name!r}. Give steady, wikipedia or azure.")
    weeks, edges = counts[: len(counts) // WEEK_HOURS * WEEK_HOURS], np.arange((end - start) // HOUR + 1)
    hourly = weeks.take((start - first) // HOUR + edges[:-1], mode="wrap")
    return Demand(start.timestamp() + edges * HOUR.total_seconds(), np.append(0, hourly.cumsum()))


def hindsight_saved_percent(steps: Sequence[ReplayStep], config: TrafficConfig, start: datetime, days: int) -> float:
    """The error budget of each run of `days`, spent where it saves most: a fractional knapsack, solved exactly."""
    corners, saved = frontier(config.energies), 0.0
    stretches = [((a - b) / 100, 100 * (one - other) / (a - b)) for (a, one), (b, other) in pairwise(corners)]
    for _, grouped in groupby(steps, lambda step: (step.time - start).days // days):
        run = list(grouped)
        budget = config.scheduler.target_error * sum(step.requests for step in run)
        offers = [(step.intensity * slope, step.requests * width) for step in run for width, slope in stretches]
        for worth, error in sorted(offers, reverse=True):
            spent = min(error, budget)
            saved, budget = saved + worth * spent, budget - spent
    return 100 * saved / sum(step.requests * step.intensity * corners[0][1] for step in steps)


def main() -> None:
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon and workload data.")
    carbon = read_carbon([Path(folder) / "carbon" / f"emaps_{year}_hourly_lifecycle.csv" for year in (2022, 2023)])
    example = parse(TrafficConfig, read_document(CONFIG))
    columns = ("Grid", "Demand", "Policy", "Window", "Mean precision", "Saved", "Fixed mix")
    heads = (*columns, "Day's hindsight", "Week's hindsight", "Of the week's", "CPU time")
    print("|", " | ".join(heads), "|\n|" + " --- |" * len(heads))
    for case in sys.argv[1:] or CASES:
        zone, day, days, demand, hours, policy = case.split(":")
        rules = example.scheduler.model_dump() | {"policy": policy, "creditWindow": float(hours) * 3600}
        config = example.model_copy(update={"scheduler": parse(Scheduler, rules)})
        start, began = datetime.fromisoformat(day).replace(tzinfo=UTC), time.process_time()
        end = start + timedelta(days=int(days))
        requests = demand_of(demand, Path(folder) / "workloads", start, end)
        steps = list(replay_traffic(TrafficInputs(config, carbon[zone], start, end, requests), EngineSettings()))
        ours, known = savings_of(steps, config.energies), [step for step in steps if not step.filled]
        by_day, by_week = (hindsight_saved_percent(known, config, start, length) for length in (1, 7))
        cells = (
            f"{zone}, {days} days from {day}",
            demand,
            f"`{policy}`",
            f"{hours} h",
            f"{ours.mean_precision:.4f}",
            *(f"{percent:.2f}%" for percent in (ours.saved_percent, ours.fixed_mix_saved_percent, by_day, by_week)),
            f"{(ours.saved_percent or 0) / by_week:.1%}",
            f"{time.process_time() - began:.0f} s",
        )
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
