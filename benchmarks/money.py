"""A week of real jobs at real prices of electricity: the carbon and the money saved at each carbon price.

LOWTIDE_TEST_DATA=FOLDER python benchmarks/money.py [EVERY]

It is the week of benchmarks/replay.py, thinned to every tenth job, or to one in EVERY. Each schedule is then checked
against the limit, with arithmetic of its own: on what plans could see as each job started, and on the actual figures.
"""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from replay import fleet_for, week_of

from lowtide.files.carbon import read_carbon, read_prices
from lowtide.prices import Prices
from lowtide_cli.replay.grids import Grids
from lowtide_cli.replay.markets import Markets
from lowtide_cli.replay.money import paid_per_tonne
from lowtide_cli.replay.results import CLEANEST_NOW, LOWTIDE, RUN_NOW, Score, SettledJob, TraceJob
from lowtide_cli.replay.simulation import compare
from lowtide_cli.replay.summary import percent
from lowtide_decision_engine.carbon.curve import Curve
from lowtide_decision_engine.prices.curve import PriceCurve
from lowtide_decision_engine.settings import EngineSettings

TRACE, DAY, ZONES = "alibaba_pai", "2023-05-01", ("DE", "ES", "US-CAL-CISO", "US-TEX-ERCO", "KR")
CARBON_PRICES = (0, 50, 100, 250, 1000)
SETTINGS = EngineSettings()
SLOT = timedelta(seconds=SETTINGS.slot_seconds)


@dataclass(frozen=True)
class Outlook:
    """All clusters draw the same watts, so a job's size drops out of the limit."""

    carbon: Mapping[str, Curve]
    prices: Mapping[str, PriceCurve]
    carbon_price: float

    def allows(self, job: TraceJob, cluster: str, start: datetime) -> bool:
        runtime, home = timedelta(minutes=job.runtime_minutes), job.home_cluster or ""
        if (cluster, start) == (home, job.submitted_at):
            return True
        spots = (cluster.upper(), start), (home.upper(), job.submitted_at)
        price, before = (self.prices[zone].mean(at, at + runtime) for zone, at in spots)
        grams, before_g = (self.carbon[zone].mean(at, at + runtime) for zone, at in spots)
        if price is None or before is None:
            return False
        return price - before <= self.carbon_price * max(0, before_g - grams) / 1000 + 1e-5


def spots_with_room(
    job: TraceJob, run: SettledJob, runs: Sequence[tuple[TraceJob, SettledJob]], cpus: float
) -> Iterator[tuple[str, datetime]]:
    """From its start until its margin, beside the other runs of the schedule."""
    runtime = run.end - run.start
    last = job.submitted_at + timedelta(minutes=job.deadline_minutes) - runtime - SETTINGS.margin
    for start in (run.start + SLOT * index for index in range(max(0, (last - run.start) // SLOT) + 1)):
        meeting = [(each, x) for each, x in runs if x is not run and x.start < start + runtime and start < x.end]
        for cluster in map(str.lower, ZONES):
            there = [(each, x) for each, x in meeting if x.cluster == cluster]
            moments = (start, *(x.start for _, x in there if x.start > start))
            if all(sum(each.cpu for each, x in there if x.start <= at < x.end) + job.cpu <= cpus for at in moments):
                yield cluster, start


def main() -> None:
    if not (folder := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon, price and workload data.")
    data, began = Path(folder), time.process_time()
    carbon = read_carbon([data / "carbon" / "emaps_2023_hourly_lifecycle.csv"])
    prices = read_prices([data / "prices" / "wholesale_2023_hourly_usd_per_mwh.csv"])
    carbon, prices = ({zone: each[zone] for zone in ZONES} for each in (carbon, prices))
    jobs = week_of(data / "workloads" / f"gaia_{TRACE}_100k.csv", DAY, ZONES)[
        :: int(sys.argv[1]) if sys.argv[1:] else 10
    ]
    fleet = [each.model_copy(update={"prices": Prices(electricity=True)}) for each in fleet_for(jobs, ZONES)]
    played = (CLEANEST_NOW, LOWTIDE)
    found = compare(jobs, fleet, carbon, SETTINGS, prices=prices, carbon_prices=CARBON_PRICES, played=played)
    grids, horizon = Grids(carbon, SETTINGS, perfect_forecast=False), timedelta(days=SETTINGS.horizon_days)
    seen, actual = (Markets(prices, horizon, perfect_forecast=is_perfect) for is_perfect in (False, True))
    cpus = fleet[0].resources.cpu_total

    def checks(score: Score, carbon_price: float) -> tuple[int, int, int]:
        runs = sorted(zip(jobs, score.runs, strict=True), key=lambda each: each[1].start)
        over = needless = over_in_fact = 0
        for job, run in runs:
            then = Outlook(grids.seen_at(run.start), seen.seen_at(run.start), carbon_price)
            if not then.allows(job, run.cluster, run.start):
                over += 1
                needless += any(then.allows(job, *spot) for spot in spots_with_room(job, run, runs, cpus))
            in_fact = Outlook(grids.actual, actual.seen_at(run.start), carbon_price)
            over_in_fact += not in_fact.allows(job, run.cluster, run.start)
        return over - needless, needless, over_in_fact

    def row(name: str, score: Score, counts: Sequence[object] = ("", "", "")) -> None:
        paid, share = paid_per_tonne(score), 100 * (score.saved_cost or 0) / (score.baseline_cost or 1)
        figures = f"{score.co2_g:,.0f}", percent(score.saved_percent), f"{score.cost:.3f}", percent(share)
        cells = name, *figures, "" if paid is None else f"{paid:.0f}", score.late, *counts
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    print(f"{len(jobs):,} jobs from {DAY}, on {cpus:g} CPUs in each of {', '.join(ZONES)}.\n")
    columns = ("Carbon price", "CO2 (g)", "Saved", "Cost (USD)", "Saved", "USD a tonne", "Late")
    columns += ("Over by plan, for a deadline", "Over by plan, needlessly", "Over in fact")
    print("|", " | ".join(columns), "|\n|" + " --- |" * len(columns))
    row("Run now, at home", found.outcomes[RUN_NOW])
    row("Cleanest cluster, now", found.outcomes[CLEANEST_NOW])
    for carbon_price, score in found.curve:
        row(f"{carbon_price:,}", score, checks(score, carbon_price))
    print(f"\nCPU time: {time.process_time() - began:.0f} s")


if __name__ == "__main__":
    main()
