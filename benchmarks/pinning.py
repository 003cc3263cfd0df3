"""One pinning decision beside a heaviest-first repack, and a day of them beside no repinning, on PlanetLab's loads.

LOWTIDE_TEST_DATA=FOLDER python benchmarks/pinning.py [decisions] [limit] [day]
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lowtide_cpu_scheduler.pinning.decide import decide
from lowtide_cpu_scheduler.pinning.host import MOST_PCPUS, MOST_VCPUS, Host, Policy, Prices

TRACE = "workloads/planetlab_20110303_100vms_cpu_pct.csv"
VCPUS, PLACES, SEEDS = 1024, 8, (1, 2, 3)
CASES: tuple[tuple[Policy, int, int, int, int, int], ...] = (
    # policy, pCPUs, scale of the loads, vCPUs in a VM, NUMA nodes, target in ms
    ("balance", 128, 1, 1, 1, 20),
    ("balance", 256, 3, 1, 1, 20),
    ("balance", 128, 1, 4, 2, 100),
    ("balance", 256, 3, 4, 2, 100),
    ("pack", 256, 1, 1, 1, 100),
)
LIMIT_POLICIES: tuple[Policy, ...] = ("balance", "pack", "threshold")
LIMIT_SHAPES = ((1, 1), (4, 2), (16, 8))
"""vCPUs in a VM, and NUMA nodes."""
LIMIT_SCALE, LIMIT_TARGET_MS = 3, 2000
DAY_PCPUS = (16, 24)

Json = dict[str, Any]


def trace_path() -> Path:
    return Path(os.environ["LOWTIDE_TEST_DATA"], TRACE)


def trace_loads() -> list[float]:
    with trace_path().open() as file:
        return [float(cell) / 100 for row in list(csv.reader(file))[1:] for cell in row[1:]]


def random_host(seed: int, pcpus: int, scale: int, width: int, nodes: int, vcpus: int = VCPUS) -> Json:
    chance = random.Random(seed)
    loads = chance.choices(trace_loads(), k=vcpus)
    pins = chance.sample(list(range(pcpus)) * PLACES, vcpus)
    return {
        "pcpus": [{"index": index, "numa": index * nodes // pcpus} for index in range(pcpus)],
        "vcpus": [
            {"vm": f"vm{n // width}", "index": n % width, "load": min(1, scale * loads[n]), "pcpu": pins[n]}
            for n in range(vcpus)
        ],
        "max_vcpus_per_pcpu": PLACES,
    }


def lowtide_pin(host: Json, *options: str, **settings: str) -> Json:
    """In a fresh process."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "host.json")).write_text(json.dumps(host))
        command = [str(Path(sys.executable).with_name("lowtide")), "pin", str(path), "--json", *options]
        answer: Json = json.loads(subprocess.check_output(command, env=os.environ | settings, stderr=subprocess.PIPE))
    return answer


def cpu_ms(host: Json, policy: Policy) -> float:
    """Of one decision in this process."""
    parsed, began = Host.model_validate(host), time.process_time()
    decide(parsed, policy, Prices())
    return 1000 * (time.process_time() - began)


def checked(host: Json, answer: Json) -> list[int]:
    pins = {(pin["vm"], pin["index"]): pin["pcpu"] for pin in answer["pins"]}
    at = [pins[vcpu["vm"], vcpu["index"]] for vcpu in host["vcpus"]]
    if max(Counter(at).values()) > PLACES or not set(at) <= {pcpu["index"] for pcpu in host["pcpus"]}:
        raise SystemExit("The answer breaks the host's limits")
    return at


def repacked(host: Json) -> list[int]:
    """Heaviest first, each to the coolest pCPU with a place. It knows nothing of VMs or NUMA."""
    held: list[list[float]] = [[] for _ in host["pcpus"]]
    at = [0] * VCPUS
    for number, vcpu in sorted(enumerate(host["vcpus"]), key=lambda each: -each[1]["load"]):
        at[number] = min((sum(loads), pcpu) for pcpu, loads in enumerate(held) if len(loads) < PLACES)[1]
        held[at[number]].append(vcpu["load"])
    return at


def hottest(host: Json, at: list[int]) -> float:
    loads = [0.0] * len(host["pcpus"])
    for vcpu, pcpu in zip(host["vcpus"], at, strict=True):
        loads[pcpu] += vcpu["load"]
    return max(loads)


def moves(host: Json, at: list[int]) -> int:
    return sum(vcpu["pcpu"] != pcpu for vcpu, pcpu in zip(host["vcpus"], at, strict=True))


def decision_rows() -> Iterator[Iterable[object]]:
    yield "Policy", "Host", "Seed", "Target", "CPU ms", "ms", "Hottest", "Repack's", "Moved", "Again", "pCPUs used"
    for policy, pcpus, scale, width, nodes, target_ms in CASES:
        for seed in SEEDS:
            host = random_host(seed, pcpus, scale, width, nodes)
            answer = lowtide_pin(host, "--policy", policy)
            at, baseline = checked(host, answer), repacked(host)
            after = host | {"vcpus": [vcpu | {"pcpu": pcpu} for vcpu, pcpu in zip(host["vcpus"], at, strict=True)]}
            yield (
                f"`{policy}`",
                f"{pcpus} pCPUs" + f", loads x {scale}" * (scale > 1) + ", NUMA" * (nodes > 1),
                seed,
                target_ms,
                f"{cpu_ms(host, policy):.0f}",
                f"{answer['solve_seconds'] * 1000:.0f}",
                *(f"{hottest(host, pins):.2f}" for pins in (at, baseline)),
                f"{moves(host, at) / VCPUS:.0%}",
                moves(after, checked(after, lowtide_pin(after, "--policy", policy))),
                len(set(at)),
            )


def limit_rows() -> Iterator[Iterable[object]]:
    """The slowest of the seeds, in CPU ms."""
    yield "Policy", "Target", *(f"VMs of {width}, {nodes} node" + "s" * (nodes > 1) for width, nodes in LIMIT_SHAPES)
    hosts = [
        [random_host(seed, MOST_PCPUS, LIMIT_SCALE, *shape, MOST_VCPUS) for seed in SEEDS] for shape in LIMIT_SHAPES
    ]
    for policy in LIMIT_POLICIES:
        slowest = (max(cpu_ms(host, policy) for host in seeded) for seeded in hosts)
        yield f"`{policy}`", f"{LIMIT_TARGET_MS:,}", *(f"{ms:,.0f}" for ms in slowest)


def day_rows() -> Iterator[Iterable[object]]:
    yield "pCPUs", "Policy", "Overloaded", "Unserved", "Moves"
    for pcpus in DAY_PCPUS:
        host = {"pcpus": [{"index": index} for index in range(pcpus)], "max_vcpus_per_pcpu": PLACES}
        day = ("--trace", str(trace_path()), "--percent", "--policy")
        balance = lowtide_pin(host, *day, "balance")
        for name, each in (
            ("no repinning", balance["baseline"]),
            ("`threshold`", lowtide_pin(host, *day, "threshold")),
            ("`threshold`, `hot_cost` 10", lowtide_pin(host, *day, "threshold", LOWTIDE_HOT_COST="10")),
            ("`balance`", balance),
        ):
            shares = (f"{each[figure]:.2f}%" for figure in ("overloaded_percent", "unserved_percent"))
            yield pcpus, name, *shares, f"{each['moves']:,}"


def main() -> None:
    parts = {"decisions": decision_rows, "limit": limit_rows, "day": day_rows}
    for part in sys.argv[1:] or parts:
        for number, row in enumerate(map(list, parts[part]())):
            print("| " + " | ".join(map(str, row)) + " |", flush=True)
            if number == 0:
                print("| --- | --- |" + " ---: |" * (len(row) - 2))
        print()


if __name__ == "__main__":
    main()
