"""Jobs and clusters for tests of the hub's pure rules."""

import cProfile
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from lowtide.api.cluster_spec import ClusterSpec
from lowtide.api.job_spec import JobSpec
from lowtide.messages.planning import Place
from lowtide.messages.runs import RunObserved
from lowtide_hub.admission.pipeline import Pipeline
from lowtide_hub.admission.request import read_request
from lowtide_hub.admission.submission import Submission
from lowtide_hub.catalog.model import Catalog
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.jobs.flat import flat_fields
from lowtide_hub.jobs.model import Plan
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.gates import decide_gates
from lowtide_hub.scheduling.queue import Queue
from lowtide_hub.scheduling.timing import GateMode, GateRules

NOON = datetime(2030, 1, 31, 12, tzinfo=UTC)
STATED = {"watt_cpu": 30, "watt_gpu": 250, "pue": 1}


def after(minutes):
    return NOON + timedelta(minutes=minutes)


def cluster_body(name="gb", cpu=8, gpu=0, **fields):
    resources = {"cpu_total": cpu, "mem_total_gb": 64, "gpu_total": gpu}
    return {"name": name, "geolocation": name.upper(), "resources": resources} | STATED | fields


def cluster(name="gb", *, survey=None, **fields):
    return Cluster(spec=ClusterSpec(**cluster_body(name, **fields)), survey=survey)


def fleet_of(*clusters):
    return {each.name: each for each in clusters}


def job(job_id="a", clusters=None, at=NOON, **fields):
    body = ({} if "resources" in fields else {"cpu": 4, "mem_gb": 8}) | fields
    read, catalog = read_request(body), Catalog(clusters or fleet_of(cluster("gb", cpu=999), cluster("de")))
    return Pipeline().admit(Submission(read.request, job_id, catalog, at), read.faults)


def flat_document(job):
    """As a job was stored before it had pod sets."""
    spec = JobSpec(**flat_fields(job.spec))
    return json.dumps(job.model_dump(mode="json") | {"spec": spec.model_dump(mode="json")})


def plan_for(name="gb", start=NOON, made_at=NOON, co2_g=1.0):
    return Plan(place=Place(cluster=name, start=start), made_at=made_at, estimated_co2_g=co2_g, reason="It is clean.")


def planned(waiting, name="gb", start=NOON):
    return lifecycle.adopt_plan(waiting, plan_for(name, start)).job


def released(waiting, on=None, at=NOON, among=None):
    on = on or cluster()
    run_id = f"{len(waiting.attempts):016x}"
    baseline = baseline_for(waiting.model_copy(update={"homes": None}), among or fleet_of(on), at)
    return lifecycle.open_gate(waiting, plan_for(on.name, at), on.site, baseline, run_id, at).job


def report(live, progress, **fields):
    return RunObserved(run=live.attempts[-1].run, progress=progress, **fields)


def running(waiting, on=None, at=NOON, among=None):
    live = released(waiting, on, at, among)
    return lifecycle.observe(live, report(live, "running", started_at=at), at).job


def ended(live, at, outcome="succeeded", **fields):
    seen = report(live, "ended", started_at=live.attempts[-1].started_at, ended_at=at, outcome=outcome, **fields)
    return lifecycle.observe(live, seen, at).job


RULES = GateRules(
    slot=timedelta(minutes=5),
    margin=timedelta(minutes=10),
    engine_patience=timedelta(minutes=1),
    wait_percent_per_hour=0.1,
)


def queue_of(waiting, clusters, now=NOON):
    queue = Queue(RULES)
    queue.follow((), clusters, now)
    for each in waiting:
        queue.take_in(each, now)
    return queue


def gates_for(waiting, clusters, now=NOON, live=(), engine_lost_at=None, is_released=False, **fields):
    mode = GateMode(engine_lost_at or None, is_released)
    queue = queue_of(waiting, clusters, now)
    list(queue.lines.switch_to(mode, queue.jobs.values(), now))
    lines = queue.lines.due(now)
    return decide_gates(lines, FleetState(now, clusters, live, **fields), mode, RULES)


def calls_in(work):
    """How many functions it calls: a measure of its cost that does not depend on the machine."""
    with cProfile.Profile() as profile:
        work()
    return sum(each.callcount for each in profile.getstats())


def copies_of(first, count, stem="j"):
    return [first.model_copy(update={"spec": replace(first.spec, job_id=f"{stem}{n}")}) for n in range(count)]
