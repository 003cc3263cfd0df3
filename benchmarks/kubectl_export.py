"""Time and memory to read what kubectl prints of 50,000 Jobs, of 500 sizes, as a replay's trace.

Run: python benchmarks/kubectl_export.py
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

from files import peak_mb

from lowtide.files.tables import TableOptions
from lowtide_cli.replay.trace import read_trace

JOBS = 50_000
EXPORTED = Path(__file__).parents[1] / "tests/cli/replay/jobs-and-workloads.json"


def write(path: Path) -> None:
    """Copies of a finished Job from a real API server."""
    job = next(each for each in json.loads(EXPORTED.read_text())["items"] if "completionTime" in each["status"])
    text, uid = indent(json.dumps(job, indent=4), " " * 8), job["metadata"]["uid"]
    with path.open("w") as file:
        file.write('{\n    "apiVersion": "v1",\n    "items": [\n')
        for number in range(JOBS):
            copy = text.replace('"train"', f'"train-{number}"').replace(uid, f"{uid[:-6]}{number:06}")
            file.write(",\n" * bool(number) + copy.replace('"4Gi"', f'"{1 + number % 500}Mi"'))
        file.write('\n    ],\n    "kind": "List"\n}\n')


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        write(path := Path(folder) / "jobs.json")
        began = time.process_time()
        if (count := len(read_trace(path, TableOptions(), 60).jobs)) != JOBS:
            sys.exit(f"read {count:,} jobs, not {JOBS:,}")
        seconds = time.process_time() - began
        print(f"{JOBS:,} Jobs in {path.stat().st_size / 1e6:.0f} MB: {seconds:.1f} CPU s, peak {peak_mb():.0f} MB")
