"""Real carbon and real job sizes, on Kubernetes clusters.

The carbon is Electricity Maps' (ODbL). The sizes are from Alibaba's PAI trace (CC BY 4.0), as resampled by GAIA.
"""

import csv
import os
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from itertools import islice

import pytest

from rigs.fleet import open_fleet
from rigs.hub import PATIENCE_SECONDS, gate_of, seconds
from rigs.waiting import until
from tests.system.e2e.by_hand import Grid

CARBON, WORKLOAD = "carbon/emaps_2023_hourly_lifecycle.csv", "workloads/gaia_alibaba_pai_100k.csv"
AS_TODAY, AS_THIS_HOUR = date(2023, 6, 12), 9
"""Waiting pays at that hour. In California's cleanest ones, no plan beats a baseline that ignores capacity."""
JOBS = 200
SLACK_HOURS = (None, 4, 12, 24)
WATT_CPU = 30
CPUS = 96
ZONES = {"london": "GB", "frankfurt": "DE", "california": "US-CAL-CISO", "madrid": "ES"}
CONTEXTS = {"london": "c1", "frankfurt": "c1", "california": "c2", "madrid": "c2"}
COMMAND = ["sh", "-c", 'echo "$LOWTIDE_JOB_ID ran on $LOWTIDE_CLUSTER"; sleep 2']


@contextmanager
def real_fleet(test_data, *kubeconfigs, **settings):
    """`lowtide up` on the usual five-minute slots, since these jobs last hours; and the grid as it should see it."""
    until(lambda: f"{datetime.now(UTC):%H:%M}" != "23:59", 70, "a minute in which today stays today")
    now = datetime.now(UTC)
    with open_fleet(
        KUBECONFIG=os.pathsep.join(map(str, kubeconfigs)),
        LOWTIDE_CARBON="carbon.csv",
        LOWTIDE_CARBON_FROM=AS_TODAY,
        LOWTIDE_SLOT_SECONDS=None,
        LOWTIDE_PLAN_SECONDS=2,
        **settings,
    ) as fleet:
        path = fleet.write("carbon.csv", moved(test_data / CARBON, timedelta(hours=now.hour - AS_THIS_HOUR)))
        yield fleet.define_up().start(), Grid(path, (now.date() - AS_TODAY).total_seconds())


def moved(path, by):
    header, *lines = path.read_text().splitlines(keepends=True)
    rows = (line.split(",", 1) for line in lines)
    return header + "".join(f"{(datetime.fromisoformat(at) + by).isoformat()},{values}" for at, values in rows)


def add_kubernetes(hub, name, zone, context, namespace, cpu=CPUS):
    fields = {"executor": "kubernetes", "kubeconfig_context": context, "namespace": namespace}
    hub.add_cluster(name, cpu, 4 * cpu, geolocation=zone, watt_cpu=WATT_CPU, pue=1, **fields)
    until(lambda: hub.send("GET", f"clusters/{name}").json()["status"] == "ready", what=f"{name} to be ready")


def add_four_zones(hub, control_planes, namespace):
    for plane in control_planes.values():
        plane.add_node("large", cpu=2 * CPUS, mem_gb=8 * CPUS)
    for name, zone in ZONES.items():
        add_kubernetes(hub, name, zone, CONTEXTS[name], namespace)


def submit_workload(hub, test_data):
    """The trace has CPUs and lengths. Memory, deadlines and the few jobs that are tied to a cluster are made up."""
    with (test_data / WORKLOAD).open(newline="") as file:
        rows = list(islice(csv.DictReader(file), JOBS))
    for index, row in enumerate(rows):
        cpu, hours, slack = int(row["cpus"]), float(row["length"]), SLACK_HOURS[index % len(SLACK_HOURS)]
        hub.submit(
            job_id=f"pai-{index}",
            cpu=cpu,
            mem_gb=cpu / 4,
            runtime_minutes=60 * hours,
            deadline_minutes=slack and 60 * (hours + slack),
            affinity_clusters=[list(ZONES)[index // 20 % len(ZONES)]] if index % 20 == 0 else [],
            command=COMMAND,
        )


def planned_and_dispatched(hub, planes, namespace):
    """Every record, and each server's Jobs, at a moment when those are exactly the jobs whose gates are open."""

    def look():
        records = hub.jobs()
        if not all(record["spec"]["target_cluster"] for record in records):
            return None
        due = {record["job_id"] for record in records if gate_of(record)["status"] == "open"}
        made = {context: plane.jobs(namespace) for context, plane in planes.items()}
        labels = [job.metadata.labels["job-id"] for jobs in made.values() for job in jobs]
        return sorted(labels) == sorted(due) and (records, made)

    def after_a_pass():
        """A pass stores every start exactly. A job that starts just after it can move others by too little to store."""
        hub.send("POST", "schedule")
        records, made = until(look, PATIENCE_SECONDS, "a plan for every job, and one Job for each that is due")
        return max(cpus_at_the_start_of(each, records) for each in records) <= CPUS and (records, made)

    return until(after_a_pass, PATIENCE_SECONDS, "a plan that overfills no cluster")


def window_of(record):
    start = seconds(record["metadata"]["planned_start"])
    return start, start + 60 * record["spec"]["runtime_minutes"]


def cpus_at_the_start_of(record, records):
    start, _ = window_of(record)
    return sum(
        other["spec"]["cpu"]
        for other in records
        if other["spec"]["target_cluster"] == record["spec"]["target_cluster"]
        and window_of(other)[0] <= start < window_of(other)[1]
        and not other["status"]["completion_time"]
    )


def check_plan(records, grid, zones):
    assert len(records) == JOBS
    for record in records:
        spec, (start, end) = record["spec"], window_of(record)
        by_hand = grid.co2_g(zones[spec["target_cluster"]], WATT_CPU * spec["cpu"], start, end)
        assert record["metadata"]["estimated_co2_g"] == pytest.approx(by_hand, rel=1e-3), record
        assert spec["target_cluster"] in (spec["affinity_clusters"] or zones), record
        assert not spec["deadline"] or end <= seconds(spec["deadline"]), record


def check_jobs(records, made, contexts):
    by_id = {record["job_id"]: record for record in records}
    for context, jobs in made.items():
        assert jobs, f"{context} got no Job"
        for job in jobs:
            labels, [container] = job.metadata.labels, job.spec.template.spec.containers
            record = by_id[labels["job-id"]]
            assert (labels["app"], labels["carbon-aware"]) == ("caspian", "true")
            assert contexts[record["status"]["cluster"]] == context
            assert container.resources.requests["cpu"] == f"{record['spec']['cpu']:g}"


def check_receipt(record, grid, zones):
    status = record["status"]
    start, end = seconds(status["start_time"]), seconds(status["completion_time"])
    by_hand = grid.co2_g(zones[status["cluster"]], WATT_CPU * record["spec"]["cpu"], start, end)
    assert by_hand > 0
    assert record["receipt"]["co2_g"] == pytest.approx(by_hand, rel=1e-3)
    assert not record["receipt"]["synthetic"]


def summary(records, made, grid, zones, cpus):
    """The baseline is the contract's: at once, ignoring capacity, on the cleanest of the allowed clusters that fit."""

    def baseline_g(record):
        spec, start = record["spec"], seconds(record["metadata"]["submitted_at"])
        allowed = [name for name in spec["affinity_clusters"] or zones if spec["cpu"] <= cpus[name]]
        end = start + 60 * spec["runtime_minutes"]
        return min(grid.co2_g(zones[name], WATT_CPU * spec["cpu"], start, end) for name in allowed)

    return {
        "jobs_by_zone": dict(Counter(zones[record["spec"]["target_cluster"]] for record in records)),
        "gates": dict(Counter(gate_of(record)["status"] for record in records)),
        "jobs_by_server": {context: len(jobs) for context, jobs in made.items()},
        "estimated_co2_g": round(sum(record["metadata"]["estimated_co2_g"] for record in records)),
        "baseline_co2_g": round(sum(map(baseline_g, records))),
    }
