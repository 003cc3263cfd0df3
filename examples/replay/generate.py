"""Write the example beside this script. Every figure in it is made up, from a fixed seed."""

import json
import math
import random
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2030, 6, 3, tzinfo=UTC)
JOBS, DAYS, HISTORY_DAYS = 40, 1, 14
SLURM_JOBS = 16
CLUSTERS = {
    "coast": ("SYNTHETIC-WIND", 24, 0),
    "desert": ("SYNTHETIC-SOLAR", 48, 2),
    "city": ("SYNTHETIC-GAS", 64, 2),
}


def carbon(rng: random.Random) -> Iterator[str]:
    yield "datetime," + ",".join(zone for zone, _, _ in CLUSTERS.values())
    yield "# Synthetic: these g/kWh are made up, and describe no real grid."
    wind = cloud = 0.0
    for hour in range(-HISTORY_DAYS * 24, (DAYS + 2) * 24):
        wind, cloud = 0.96 * wind + rng.gauss(0, 14), 0.9 * cloud + rng.gauss(0, 0.04)
        sun, evening = max(0, math.sin((hour - 6) * math.pi / 12)), math.cos((hour - 18) * math.pi / 12)
        values = 260 + wind + 45 * evening, 430 - 300 * sun * min(1.1, 1 + cloud), 440 + 40 * evening + rng.gauss(0, 6)
        yield f"{START + timedelta(hours=hour):%Y-%m-%dT%H:%MZ}," + ",".join(f"{max(20, each):.0f}" for each in values)


def arrivals(rng: random.Random, count: int, days: int) -> Iterator[tuple[datetime, int, int, int, str]]:
    """When, minutes, CPUs, GPUs and home. Most jobs are short, and a few are long."""
    for minute in sorted(rng.randrange(0, days * 1440, 5) for _ in range(count)):
        runtime, home = min(480, 5 * math.ceil(rng.lognormvariate(2.8, 0.9))), rng.choice([*CLUSTERS, "city"])
        gpu = int(CLUSTERS[home][2] > 0 and rng.random() < 0.12)
        yield START + timedelta(minutes=minute), runtime, rng.choice((2, 4, 4, 8, 16)), gpu, home


def jobs(rng: random.Random) -> Iterator[str]:
    yield "job_id,submitted_at,runtime_minutes,deadline_minutes,cpu,mem_gb,gpu,home_cluster"
    for number, (at, runtime, cpu, gpu, home) in enumerate(arrivals(rng, JOBS, DAYS), start=1):
        deadline = runtime + 60 * rng.choice((2, 8, 12, 16))
        yield f"job-{number},{at:%Y-%m-%dT%H:%M:%SZ},{runtime},{deadline},{cpu},{cpu * 4},{gpu},{home}"


def sacct(rng: random.Random) -> Iterator[str]:
    yield "JobID|Cluster|Submit|Start|End|Elapsed|AllocCPUS|ReqMem|AllocTRES|State"
    for number, (at, runtime, cpu, gpu, _) in enumerate(arrivals(rng, SLURM_JOBS, 1), start=4101):
        start = at + timedelta(seconds=rng.randrange(1, 600))
        submit, began, ended = (f"{each:%Y-%m-%dT%H:%M:%S}" for each in (at, start, start + timedelta(minutes=runtime)))
        if number % 8 == 0:
            yield f"{number}|city|{submit}|None|{began}|00:00:00|0|{cpu * 4}G||CANCELLED"
            continue
        ran = f"{began}|{ended}|{runtime // 60:02}:{runtime % 60:02}:00|{cpu}"
        tres = f"cpu={cpu},{'gres/gpu=1,' * gpu}mem={cpu * 4}G,node=1"
        yield f"{number}|city|{submit}|{ran}|{cpu * 4}G|billing={cpu},{tres}|COMPLETED"
        yield f"{number}.batch|city|{began}|{ran}||{tres}|COMPLETED"


def clusters() -> Iterator[str]:
    bodies = [
        {"name": name, "geolocation": zone, "resources": {"cpu_total": cpu, "mem_total_gb": cpu * 4, "gpu_total": gpu}}
        for name, (zone, cpu, gpu) in CLUSTERS.items()
    ]
    yield json.dumps(bodies, indent=2)


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    files = {
        "synthetic-carbon.csv": carbon(random.Random(1)),
        "jobs.csv": jobs(random.Random(2)),
        "sacct.txt": sacct(random.Random(3)),
        "clusters.json": clusters(),
    }
    for name, lines in files.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
