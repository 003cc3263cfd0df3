"""What closing a large month costs, and how long starts take meanwhile. Run `python -m benchmarks.closing`."""

import argparse
import sqlite3
import statistics
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

from benchmarks.hub_usage import memory_mib
from rigs.fleet import Fleet, open_fleet
from rigs.hub import seconds


def copy_into_month(fleet: Fleet, ended_at: datetime, count: int) -> None:
    """Copy the one job that has run, as if so many had ended then."""
    name, end = "'copy-' || n", f"'{ended_at:%FT%TZ}'"
    changed = {
        "number": "NULL",
        "job_id": name,
        "ended_at": f"'{ended_at:%F %T.%f}'",
        "document": f"json_set(document, '$.spec.job_id', {name}, '$.ended_at', {end})",
    }
    with closing(sqlite3.connect(fleet.data_dir / "hub.db")) as database, database:
        cells = ", ".join(changed.get(row[1], row[1]) for row in database.execute("PRAGMA table_info(jobs)"))
        numbers = f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {count})"
        database.execute(f"{numbers} INSERT INTO jobs SELECT {cells} FROM copies, jobs WHERE number = 1")


def start_seconds(fleet: Fleet) -> float:
    """From sending a job that may start at once to the start of its process."""
    time.sleep(1)
    sent = time.time()
    record = fleet.hub.ended(fleet.hub.submit(command=["true"]))
    return seconds(record["status"]["start_time"]) - sent


def timed(fleet: Fleet, what: str, *arguments: object) -> None:
    began, program = time.monotonic(), fleet.spawn("report", *arguments)
    while program.is_running():
        time.sleep(0.1)
    assert program.wait().code == 0, program.wait()
    print(f"{what}: {time.monotonic() - began:.1f} s", flush=True)


def main(count: int) -> None:
    now = datetime.now(UTC)
    ended_at = now.replace(day=1, microsecond=0) - timedelta(days=9)
    month = f"{ended_at:%Y-%m}"
    with open_fleet() as fleet:
        fleet.define_up().start().hub.add_cluster("here", carbon_intensity=200)
        start_seconds(fleet)
        fleet.stop("up")
        copy_into_month(fleet, ended_at, count)
        hub = fleet.start().servers["up"][-1]
        starts = {"before": [start_seconds(fleet) for _ in range(5)], "during the close": []}
        mib, began, close = (
            memory_mib(hub.pid, "VmHWM"),
            time.monotonic(),
            fleet.spawn("report", "close", month, "--json"),
        )
        while close.is_running():
            starts["during the close"].append(start_seconds(fleet))
        closed = close.wait().json()
        print(f"Closing {closed['receipts']:,} jobs: {time.monotonic() - began:.0f} s")
        print(f"The hub's peak memory: {mib:.0f} MiB before, and {memory_mib(hub.pid, 'VmHWM'):.0f} MiB after")
        for when, took in starts.items():
            print(f"Starts {when}: median {statistics.median(took):.2f} s, longest {max(took):.2f} s, of {len(took)}")
        timed(fleet, "Its export", "--month", month, "--runs", "--out", "runs.csv")
        timed(fleet, "Verifying that", "verify", "runs.csv", "--sha256", closed["sha256"])
        timed(fleet, "The next month's report, which looks for corrections", "--month", f"{now:%Y-%m}", "--json")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200_000)
    main(parser.parse_args().jobs)
