"""Day-ahead error of the built-in forecast, beside two naive ones. Each sees only earlier rows.

LOWTIDE_TEST_DATA=FOLDER OPENBLAS_NUM_THREADS=1 python benchmarks/forecast.py
"""

import csv
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from statistics import median

import numpy as np

from lowtide.files.carbon import read_carbon
from lowtide_decision_engine.forecasting import forecast
from lowtide_decision_engine.forecasting.seasons import DAY, WEEK, Values

HOUR = timedelta(hours=1)
EVERY_DAYS = {2021: 5, 2022: 5, 2023: 1}
"""The settings were chosen on the first two years, so a sample of those will do."""
YEARS = tuple(EVERY_DAYS)
METHODS = ("Lowtide", "Same as yesterday", "Flat")

Case = tuple[Values, Values]
"""A history, and the day that followed it."""


def same_as_yesterday(history: Values) -> Values:
    """Each hour's latest known value, or else the latest of all."""
    known = np.flatnonzero(~np.isnan(history))
    day = np.full(DAY, history[known[-1]])
    day[(known - len(history)) % DAY] = history[known]
    return day


def flat(history: Values) -> Values:
    return np.full(DAY, history[~np.isnan(history)][-1])


def percent_error(guess: Values, actual: Values) -> float:
    return 100 * float(np.mean(np.abs(guess - actual) / actual))


def score(cases: Iterable[Case]) -> Values:
    errors = [
        [percent_error(guess, actual) for guess in (forecast(past, HOUR, DAY), same_as_yesterday(past), flat(past))]
        for past, actual in cases
    ]
    return np.mean(errors, axis=0)


def days(values: Values, first: int, every_hours: int) -> Iterator[Case]:
    return ((values[:now], values[now : now + DAY]) for now in range(first, len(values) - DAY + 1, every_hours))


def print_table(title: str, columns: Iterable[str], rows: dict[str, Iterable[float]]) -> None:
    names = list(columns)
    print(f"\n| {title} | {' | '.join(names)} |\n| --- |{' ---: |' * len(names)}")
    for name, figures in rows.items():
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |", flush=True)


def by_year_and_zone(years: dict[int, dict[str, Values]]) -> None:
    """From midnight UTC, after the year's first week, with only that year as history."""
    scores = {
        year: {zone: score(days(values, WEEK, EVERY_DAYS[year] * DAY)) for zone, values in zones.items()}
        for year, zones in years.items()
    }
    rows = {zone: np.concatenate([scores[year][zone] for year in years]) for zone in scores[YEARS[0]]}
    columns = [f"{year} {method}" for year in years for method in ("Lowtide", "yesterday", "flat")]
    print_table("Zone", columns, rows | {"All": np.mean(list(rows.values()), axis=0)})


def by_history(years: dict[int, dict[str, Values]]) -> None:
    """The last year, from a start that moves through the hours of the day and the days of the week."""
    random = np.random.default_rng(0)

    def losing_days(past: Values) -> Values:
        lost = np.repeat(random.random(len(past) // DAY + 1) < 0.2, DAY)[: len(past)]
        return np.where(lost, np.nan, past)

    changes: dict[str, Callable[[Values], Values]] = {
        "All earlier rows, from 2021": lambda past: past,
        "28 days": lambda past: past[-4 * WEEK :],
        "7 days": lambda past: past[-WEEK:],
        "2 days": lambda past: past[-2 * DAY :],
        "1 day": lambda past: past[-DAY:],
        "6 hours": lambda past: past[-6:],
        "30% of hours missing": lambda past: np.where(random.random(len(past)) < 0.3, np.nan, past),
        "20% of days missing": losing_days,
        "The last 2 days missing": lambda past: np.append(past[: -2 * DAY], np.full(2 * DAY, np.nan)),
    }
    cases = [
        case
        for number, (zone, last_year) in enumerate(years[YEARS[-1]].items())
        for whole in [np.concatenate([zones[zone] for zones in years.values()])]
        for case in days(whole, len(whole) - len(last_year) + 11 * number, 19 * DAY + 5)
    ]
    rows = {name: score((change(past), actual) for past, actual in cases) for name, change in changes.items()}
    print_table(f"History ({len(cases)} forecasts each)", METHODS, rows)


def against_dacf(path: Path) -> None:
    """DACF's forecasts are for whole UTC days. Ours start at the same midnights, after four weeks of its actuals."""
    pairs = defaultdict(list)
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            pairs[row["zone"]].append((float(row["actual"]), float(row["forecast"])))
    rows, first = {}, 4 * WEEK
    for zone, values in pairs.items():
        actual, theirs = np.array(values).T
        rows[zone] = [percent_error(theirs[first:], actual[first:]), *score(days(actual, first, DAY))]
    print_table("DACF zone", ("DACF", *METHODS), rows | {"All": np.mean(list(rows.values()), axis=0)})


def speed(hourly: Values) -> None:
    def milliseconds(step_minutes: int, hours: int) -> list[float]:
        history = np.interp(np.arange(0, len(hourly), step_minutes / 60), np.arange(len(hourly)), hourly)
        spent = []
        for _ in range(21):
            began = time.process_time()
            forecast(history, timedelta(minutes=step_minutes), hours * 60 // step_minutes)
            spent.append(1000 * (time.process_time() - began))
        return [median(spent)]

    shapes = ((60, DAY), (60, 3 * DAY), (30, WEEK), (5, WEEK))
    rows = {f"{minutes}-minute steps, {hours} hours ahead": milliseconds(minutes, hours) for minutes, hours in shapes}
    print_table("Two years of history", ["CPU ms a call"], rows)


def main() -> None:
    if "LOWTIDE_TEST_DATA" not in os.environ:
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real data")
    folder = Path(os.environ["LOWTIDE_TEST_DATA"]) / "carbon"
    files = {year: read_carbon([folder / f"emaps_{year}_hourly_lifecycle.csv"]) for year in YEARS}
    years = {year: {zone: each.values for zone, each in zones.items()} for year, zones in files.items()}
    print("Mean absolute percentage error over the next 24 hours. Data: Electricity Maps (ODbL), DACF (Apache-2.0).")
    by_year_and_zone(years)
    by_history(years)
    against_dacf(folder / "dacf_2021H2_dayahead_forecast_vs_actual.csv")
    speed(np.concatenate([years[year]["GB"] for year in YEARS[:2]]))


if __name__ == "__main__":
    main()
