"""`lowtide plan` beside greedy placement by arrival and beside CP-SAT alone; then the search with and without CP-SAT.

LOWTIDE_TEST_DATA=FOLDER python benchmarks/planner.py [SEED...]

Runs that are limited by time differ by about 1%. Greedy leaves out the carbon of the jobs that it strands.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from plan_cases import RESOURCES, Json, audit, make_problem

from lowtide_decision_engine.placement.planner.problem import Problem
from lowtide_decision_engine.placement.planner.search.anytime import repeatable_search
from lowtide_decision_engine.placement.planner.solve import solve
from lowtide_decision_engine.placement.planner.translate import to_model

CASES = ((50, 10, 96, 1), (1000, 10, 288, 1), (10_000, 20, 288, 3), (100_000, 20, 288, 10))
"""Jobs, regions, slots, and the time limit in seconds."""
CP_SAT_CASES = ((10, 3, 24, 1), (30, 3, 48, 1), *CASES[:3])
CP_SAT_ALONE_SECONDS = 10
REFUSED = 2


def lowtide(problem: Json, seconds: int, solver: str) -> tuple[Json | None, float, float]:
    """The plan, unless the problem was refused, and the whole command's seconds and peak memory in MiB."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file, tempfile.TemporaryFile() as answer:
        json.dump(problem, file)
        file.flush()
        options, began = ["--time-limit", str(seconds), "--solver", solver, "--json"], time.monotonic()
        command = [sys.executable, "-m", "lowtide_cli", "plan", file.name, *options]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=answer).pid, 0)
        took = time.monotonic() - began
        answer.seek(0)
        plan = None if os.waitstatus_to_exitcode(status) == REFUSED else json.load(answer)
        return plan, took, usage.ru_maxrss / 1024


def greedy_by_arrival(problem: Json) -> list[Json]:
    regions = problem["regions"]
    carbon = np.array([region["carbon"] for region in regions])
    free = np.array([[np.full(carbon.shape[1], region[key]) for region in regions] for key in RESOURCES])
    placements = []
    for job in sorted(problem["jobs"], key=lambda job: job["release_slot"]):
        demand, runtime = np.array([job[key] for key in RESOURCES]), job["runtime_slots"]
        window = slice(job["release_slot"], job["deadline_slot"])
        allowed = np.array([not job["affinity_regions"] or each["name"] in job["affinity_regions"] for each in regions])
        usable = (free[:, :, window] >= demand[:, None, None]).all(axis=0) & allowed[:, None]
        costs = sliding_window_view(np.where(usable, carbon[:, window], np.inf), runtime, axis=1).sum(axis=2)
        if costs.min() < np.inf:
            region, offset = divmod(int(costs.argmin()), costs.shape[1])
            start = job["release_slot"] + offset
            free[:, region, start : start + runtime] -= demand[:, None]
            placements.append({"job_id": job["job_id"], "region": regions[region]["name"], "start_slot": start})
    return placements


def result(problem: Json, placements: list[Json]) -> str:
    stranded = len(problem["jobs"]) - len(placements)
    return f"{audit(problem, placements):,.0f}" + (f" ({stranded} stranded)" if stranded else "")


def beside_others(problem: Json, seconds: int) -> list[str]:
    plan, took, mebibytes = lowtide(problem, seconds, "anytime")
    alone, _, _ = lowtide(problem, CP_SAT_ALONE_SECONDS, "cp-sat")
    if plan is None:
        sys.exit("The problem was refused.")
    return [
        result(problem, greedy_by_arrival(problem)),
        result(problem, alone["placements"]) if alone else "refused",
        result(problem, plan["placements"]),
        f"{plan['lower_bound_g']:,.0f}",
        f"{plan['objective_g'] / plan['lower_bound_g'] - 1:.1%}",
        f"{plan['solve_seconds']:.2f} of {seconds}",
        f"{took:.1f}",
        f"{mebibytes:.0f}",
    ]


def with_and_without_cp_sat(problem: Json, seconds: int) -> list[str]:
    """Both get the same amount of work, and not of time, so the figures are the same on every run."""
    model = to_model(Problem.model_validate(problem))
    plans = [solve(model, seconds, search=partial(repeatable_search, with_cp_sat=uses)) for uses in (False, True)]
    return [
        *(result(problem, plan.model_dump()["placements"]) for plan in plans),
        f"{1 - plans[1].objective_g / plans[0].objective_g:+.3%}",
        *(f"{plan.objective_g / plan.lower_bound_g - 1:.1%}" for plan in plans),
    ]


def main() -> None:
    if not (data := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon and workload data.")
    tables = (
        (
            CASES,
            beside_others,
            "Greedy by arrival | CP-SAT alone | Lowtide | Its bound | Gap | Seconds | Command | MiB",
        ),
        (CP_SAT_CASES, with_and_without_cp_sat, "Without CP-SAT | With it | Gain | Gap without | Gap with"),
    )
    for cases, measure, columns in tables:
        print(f"\n| Jobs x regions x slots | Seed | {columns} |\n| --- |" + " ---: |" * (columns.count("|") + 2))
        for job_count, regions, slots, seconds in cases:
            for seed in map(int, sys.argv[1:] or (1, 2, 3)):
                cells = measure(make_problem(Path(data), job_count, regions, slots, seed), seconds)
                print(f"| {job_count:,} x {regions} x {slots} | {seed} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
