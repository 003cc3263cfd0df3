"""`lowtide plan` beside greedy placement by arrival, and beside the textbook model on CBC.

LOWTIDE_TEST_DATA=FOLDER python benchmarks/planner.py [SEED...]
"""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from ortools.linear_solver import pywraplp
from plan_cases import RESOURCES, Json, audit, grams, make_problem

CASES = ((50, 10, 96, 1), (1000, 10, 288, 10), (10_000, 20, 288, 30))
"""Jobs, regions, slots, and the time limit in seconds."""
CBC_SECONDS, CBC_PATIENCE_SECONDS = 10, 30
"""CBC's own limit, and how long we wait for it in all: it does not count building the model."""


def lowtide(problem: Json, seconds: int) -> tuple[Json, float]:
    """The plan, and the peak memory of the whole command in MiB."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file, tempfile.TemporaryFile() as answer:
        json.dump(problem, file)
        file.flush()
        command = [sys.executable, "-m", "lowtide_cli", "plan", file.name, "--time-limit", str(seconds), "--json"]
        _, _, usage = os.wait4(subprocess.Popen(command, stdout=answer).pid, 0)
        answer.seek(0)
        return json.load(answer), usage.ru_maxrss / 1024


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


def textbook_cbc(problem: Json) -> list[Json] | None:
    """One binary for each job, region and start."""
    solver = pywraplp.Solver.CreateSolver("CBC")
    solver.SetTimeLimit(CBC_SECONDS * 1000)
    choices, users = [], defaultdict(list)
    for job in problem["jobs"]:
        once = solver.Constraint(1, 1)
        for index, region in enumerate(problem["regions"]):
            if not job["affinity_regions"] or region["name"] in job["affinity_regions"]:
                for start in range(job["release_slot"], job["deadline_slot"] - job["runtime_slots"] + 1):
                    taken = solver.BoolVar("")
                    once.SetCoefficient(taken, 1)
                    solver.Objective().SetCoefficient(taken, grams(job, region, start))
                    choices.append((taken, {"job_id": job["job_id"], "region": region["name"], "start_slot": start}))
                    for slot in range(start, start + job["runtime_slots"]):
                        users[index, slot].append((taken, job))
    for (index, _), rivals in users.items():
        for key in RESOURCES:
            limit = solver.Constraint(0, problem["regions"][index][key])
            for taken, job in rivals:
                limit.SetCoefficient(taken, job[key])
    if solver.Solve() not in (solver.OPTIMAL, solver.FEASIBLE):
        return None
    return [placement for taken, placement in choices if taken.solution_value() > 0.5]


def cbc_in_time(problem: Json) -> str:
    with multiprocessing.Pool(1) as pool:
        try:
            placements = pool.apply_async(textbook_cbc, [problem]).get(CBC_PATIENCE_SECONDS)
        except multiprocessing.TimeoutError:
            return f"none in {CBC_PATIENCE_SECONDS} s"
    return "none" if placements is None else result(problem, placements)


def result(problem: Json, placements: list[Json]) -> str:
    stranded = len(problem["jobs"]) - len(placements)
    return f"{audit(problem, placements):,.0f}" + (f" ({stranded} stranded)" if stranded else "")


def main() -> None:
    if not (data := os.environ.get("LOWTIDE_TEST_DATA")):
        sys.exit("Set LOWTIDE_TEST_DATA to the folder of real carbon and workload data.")
    print("| Jobs x regions x slots | Seed | Greedy by arrival | CBC | Lowtide | Its bound | Gap | Seconds | MiB |")
    print("| --- |" + " ---: |" * 8)
    for job_count, regions, slots, seconds in CASES:
        for seed in map(int, sys.argv[1:] or (1, 2, 3)):
            problem = make_problem(Path(data), job_count, regions, slots, seed)
            plan, mebibytes = lowtide(problem, seconds)
            cells = (
                f"{job_count:,} x {regions} x {slots}",
                str(seed),
                result(problem, greedy_by_arrival(problem)),
                cbc_in_time(problem),
                result(problem, plan["placements"]),
                f"{plan['lower_bound_g']:,.0f}",
                f"{plan['objective_g'] / plan['lower_bound_g'] - 1:.1%}",
                f"{plan['solve_seconds']:.2f} of {seconds}",
                f"{mebibytes:.0f}",
            )
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
