"""Jobs of the kinds that preemption tells apart, and a turn of its step."""

import zlib
from dataclasses import replace

from lowtide.figures import stamp
from lowtide.resources import Resources
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.model import Plan
from lowtide_hub.jobs.work import PodSet
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.preemption import decide_preemptions
from tests.hub.makers import NOON, RULES, after, cluster, fleet_of, job, plan_for, queue_of, running
from tests.hub.manifests.makers import admit, asking, k8s_job

GB = cluster("gb")
_PLAIN = job()


def manifest_job(preemptible="true", grace=None, cpu=4, **fields):
    metadata = {"annotations": {"lowtide.dev/preemptible": preemptible}}
    pod = {"containers": [asking(cpu)]} | ({} if grace is None else {"terminationGracePeriodSeconds": grace})
    return admit(k8s_job(metadata, **pod), **fields)


def adopted(uid, **fields):
    return manifest_job(home_cluster="gb", in_place={"uid": uid, "created_at": stamp(NOON)}, **fields)


def sized(name, size, **fields):
    """`size` is in CPUs, or is a dict of amounts."""
    demand = Resources.of(size if isinstance(size, dict) else {"cpu": size})
    spec = replace(_PLAIN.spec, job_id=name, pod_sets=(PodSet(demand),), **fields)
    return _PLAIN.model_copy(update={"spec": spec, "key": ""})


def started(waiting, on=GB, at=NOON, gpu_type=None):
    live = running(waiting, on, at)
    run = live.attempts[-1].run.model_copy(update={"run_id": f"{zlib.crc32(live.id.encode()):016x}"})
    return lifecycle.Change(live).amend_attempt(run=run, site=on.site_for(gpu_type)).job


def tenant(name, size=4, on=GB, at=NOON, gpu_type=None, **fields):
    """A preemptible job with ten hours to run."""
    return started(sized(name, size, **{"preemptible": True, "runtime_minutes": 600} | fields), on, at, gpu_type)


def late(name="urgent", size=4, plan=None, **fields):
    """A job of priority 5 that must start within half an hour, and is planned for much later."""
    waiting = sized(name, size, **{"priority": 5, "runtime_minutes": 30, "deadline": after(60)} | fields)
    return lifecycle.adopt_plan(waiting, plan or plan_for(start=after(600)).model_copy(update={"is_late": True})).job


UNPLACED = Plan(place=None, made_at=NOON, reason="There is no room.")


def preemptions(waiting, live, clusters=(GB,), now=NOON, nodes=None, rules=RULES, **fields):
    """`nodes` answers the questions to dispatchers."""
    fleet = FleetState(now, fleet_of(*clusters), live, **fields)
    queue = queue_of(waiting, fleet.clusters, now)
    askers = queue.askers(queue.pressed.take(now), fleet.clusters, now)
    first = decide_preemptions(askers, fleet, rules, {})
    if not (first.questions and nodes):
        return first
    return decide_preemptions(askers, fleet, rules, {key: nodes(call) for key, call in first.questions.items()})


def stopped(waiting, live, **fields):
    """By each job that takes room, the jobs that are stopped for it."""
    gates = preemptions(waiting, live, **fields).opened
    return {gate.job.name: sorted(stop.job.name for stop in gate.stops) for gate in gates}
