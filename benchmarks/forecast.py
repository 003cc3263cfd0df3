"""The error of the built-in forecast, beside two naive ones. Each sees only earlier rows.

LOWTIDE_TEST_DATA=FOLDER OPENBLAS_NUM_THREADS=1 python benchmarks/forecast.py
"""

import csv
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np

from lowtide.files.carbon import ZoneHistory, read_carbon
from lowtide_decision_engine.forecasting import forecast
from lowtide_decision_engine.forecasting.seasons import DAY, WEEK, Values

HOUR = timedelta(hours=1)
YEARS = (2021, 2022, 2023)
"""The settings were chosen on the first two, so only the last is scored."""
DAYS_AHEAD = 4
DACF_START = datetime(2021, 7, 1, tzinfo=UTC)
METHODS = ("Lowtide", "Same as yesterday", "Flat")

Case = tuple[Values, Values, datetime]
"""A history, the hours that followed it, and when they began."""


def built_in(history: Values, end: datetime, hours: int) -> Values:
    return forecast(history, HOUR, hours, start=end - len(history) * HOUR)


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
        [percent_error(guess, actual) for guess in (built_in(past, end, DAY), same_as_yesterday(past), flat(past))]
        for past, actual, end in cases
    ]
    return np.mean(errors, axis=0)


def days(values: Values, start: datetime, first: int, every_hours: int, hours: int = DAY) -> Iterator[Case]:
    for now in range(first, len(values) - hours + 1, every_hours):
        yield values[:now], values[now : now + hours], start + now * HOUR


def print_table(title: str, columns: Iterable[str], rows: dict[str, Iterable[float]]) -> None:
    names = list(columns)
    print(f"\n| {title} | {' | '.join(names)} |\n| --- |{' ---: |' * len(names)}")
    for name, figures in rows.items():
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |", flush=True)


def by_zone_and_day(zones: dict[str, ZoneHistory]) -> None:
    """From each midnight UTC after the year's first week, with only that year as history."""

    def errors(history: ZoneHistory) -> Values:
        found = []
        for past, actual, end in days(history.values, history.start, WEEK, DAY, DAYS_AHEAD * DAY):
            guesses = (built_in(past, end, len(actual)), np.resize(same_as_yesterday(past), len(actual)))
            found.append([[percent_error(each[day], actual[day]) for day in each_day] for each in guesses])
        return np.mean(found, axis=0).ravel()

    each_day = np.arange(DAYS_AHEAD * DAY).reshape(DAYS_AHEAD, DAY)
    rows = {zone: errors(history) for zone, history in zones.items()}
    columns = [f"{method}, day {day + 1}" for method in METHODS[:2] for day in range(DAYS_AHEAD)]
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
        for case in days(
            whole, datetime(YEARS[0], 1, 1, tzinfo=UTC), len(whole) - len(last_year) + 11 * number, 19 * DAY + 5
        )
    ]
    rows = {name: score((change(past), *rest) for past, *rest in cases) for name, change in changes.items()}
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
        rows[zone] = [percent_error(theirs[first:], actual[first:]), *score(days(actual, DACF_START, first, DAY))]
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
    print("Mean absolute percentage error, of day 1 unless said. Data: Electricity Maps (ODbL), DACF (Apache-2.0).")
    by_zone_and_day(files[YEARS[-1]])
    by_history(years)
    against_dacf(folder / "dacf_2021H2_dayahead_forecast_vs_actual.csv")
    speed(np.concatenate([years[year]["GB"] for year in YEARS[:2]]))


if __name__ == "__main__":
    main()
