"""A hand-written stand-in for Kueue 0.19: its Job controller, its Workload controller, its scheduler and MultiKueue.

It counts only CPUs, in each ClusterQueue's first flavour. As Kueue does, it applies statuses as `kueue-admission`, lets
a pending check keep its quota, resets checks at an eviction, and leaves the rest of it to the Job's controller.
"""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from datetime import UTC, datetime

import httpx

from lowtide.figures import stamp
from lowtide.quantities import parse_quantity
from rigs.kueue.objects import API, GROUP, Object, path_of

PAUSE_SECONDS = 0.2
QUEUE, PREBUILT, ORIGIN = (f"{GROUP}/{name}" for name in ("queue-name", "prebuilt-workload-name", "multikueue-origin"))
_APPLIED = ("admission", "conditions", "admissionChecks", "clusterName", "nominatedClusterNames")
_PAST = "accumulatedPastExecutionTimeSeconds"
_MERGE = {"Content-Type": "application/merge-patch+json"}


@contextmanager
def standing_in(http: httpx.Client, workers: Mapping[str, httpx.Client] | None = None) -> Iterator[None]:
    """`workers` are the MultiKueueClusters, each with a Kueue of its own."""
    stand_in, stopped = _StandIn(http, workers or {}), threading.Event()

    def run() -> None:
        while not stopped.wait(PAUSE_SECONDS):
            stand_in.reconcile()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


class _StandIn:
    def __init__(self, http: httpx.Client, workers: Mapping[str, httpx.Client]) -> None:
        self._http, self._workers = http, workers

    def reconcile(self) -> None:
        """A write that is refused, as when another came first, is tried again in the next pass."""
        self._queues = {_key(each): each["spec"]["clusterQueue"] for each in self._list("localqueues")}
        self._cluster_queues = {each["metadata"]["name"]: each["spec"] for each in self._list("clusterqueues")}
        self._checks = {each["metadata"]["name"]: each for each in self._list("admissionchecks")}
        jobs = {_workload_key(each): each for each in self._list("jobs", labelSelector=QUEUE)}
        self._workloads = {_key(each): {"status": {}} | each for each in self._list("workloads")}
        for key in jobs.keys() - self._workloads.keys():
            if PREBUILT not in jobs[key]["metadata"]["labels"] and not _end_of(jobs[key]):
                self._http.post(path_of("workloads", key[0]), json=_workload_for(jobs[key]))
        for key, workload in sorted(self._workloads.items(), key=lambda each: _rank(each[1])):
            if not _is(workload, "Finished"):
                with suppress(httpx.HTTPStatusError):
                    changed = deepcopy(workload)
                    self._advance(changed, jobs.get(key))
                    if changed["status"] != workload["status"]:
                        self._apply(changed)

    def _advance(self, workload: Object, job: Object | None) -> None:
        """One step, so that Lowtide can see each state."""
        status, queue = workload["status"], self._queue_of(workload)
        checks = self._cluster_queues.get(queue, {}).get("admissionChecksStrategy", {}).get("admissionChecks", ())
        states = {each["name"]: each for each in status.get("admissionChecks", ())}
        if job and (end := _end_of(job)):
            _set(workload, "Finished", True, "Succeeded" if end == "Complete" else "Failed")
        elif not workload["spec"]["active"] and not _is(workload, "Evicted"):
            _evict(workload, "Deactivated", "The workload is deactivated")
        elif dropped := states.keys() - {each["name"] for each in checks}:
            self._keep_checks(workload, [each for name, each in states.items() if name not in dropped])
        elif states.keys() != {each["name"] for each in checks}:
            status["admissionChecks"] = [states.get(each["name"]) or _pending(each["name"]) for each in checks]
        elif _is(workload, "Evicted") and "admission" in status:
            self._finish_eviction(workload, job)
        elif not workload["spec"]["active"] or queue not in self._cluster_queues:
            return
        elif "admission" not in status:
            if all(_is(self._checks.get(name, {}), "Active") or self._is_multikueue(name) for name in states):
                self._schedule(workload, queue)
        else:
            self._admit(workload, job)

    def _finish_eviction(self, workload: Object, job: Object | None) -> None:
        if job and not job["spec"]["suspend"]:
            self._patch(job, {"spec": {"suspend": True}})
        elif job and not job["status"].get("active"):
            status, evicted = workload["status"], _condition(workload, "Evicted")
            if _is(workload, "Admitted"):
                ran = datetime.now(UTC) - datetime.fromisoformat(_condition(workload, "Admitted")["lastTransitionTime"])
                status[_PAST] = status.get(_PAST, 0) + int(ran.total_seconds())
            del status["admission"]
            _set(workload, "Requeued", evicted["reason"] == "Preempted", evicted["reason"], evicted["message"])
            _set(workload, "QuotaReserved", False, "Pending", evicted["message"])
            _set(workload, "Admitted", False, "NoReservation")

    def _schedule(self, workload: Object, queue: str) -> None:
        spec = self._cluster_queues[queue]
        [flavour, *_] = spec["resourceGroups"][0]["flavors"]
        quota = next(parse_quantity(each["nominalQuota"]) for each in flavour["resources"] if each["name"] == "cpu")
        holders = [
            each
            for each in self._workloads.values()
            if each["status"].get("admission", {}).get("clusterQueue") == queue
            if each["spec"]["active"] and not _is(each, "Finished")
        ]
        if _condition(workload, "Requeued").get("status") == "False":
            _set(workload, "Requeued", True, "Reactivated")
        elif sum(map(_cpus, (workload, *holders))) <= quota:
            names = [{"name": each["name"]} for each in workload["spec"]["podSets"]]
            workload["status"]["admission"] = {"clusterQueue": queue, "podSetAssignments": names}
            _set(workload, "QuotaReserved", True, "QuotaReserved")
            if _is(workload, "Evicted"):
                _set(workload, "Evicted", False, "QuotaReserved")
        else:
            _set(workload, "QuotaReserved", False, "Pending", "insufficient unused quota for cpu")
            may_preempt = spec.get("preemption", {}).get("withinClusterQueue") == "LowerPriority"
            for each in holders if may_preempt else ():
                if _rank(each)[0] > _rank(workload)[0] and not _is(each, "Evicted"):
                    _evict(victim := deepcopy(each), "Preempted", "Preempted to accommodate a workload")
                    self._apply(victim)

    def _admit(self, workload: Object, job: Object | None) -> None:
        states = workload["status"].get("admissionChecks", ())
        dispatching = next((each for each in states if self._is_multikueue(each["name"])), None)
        if dispatching and job and all(each["state"] == "Ready" for each in states if each is not dispatching):
            self._dispatch(workload, job, dispatching)
        if not all(each["state"] == "Ready" for each in states):
            return
        if not _is(workload, "Admitted"):
            _set(workload, "Admitted", True, "Admitted")
        elif job and job["spec"]["suspend"]:
            self._patch(job, {"spec": {"suspend": False}})

    def _dispatch(self, workload: Object, job: Object, check: Object) -> None:
        """Copy it to each nominated worker, and its Job to the first that admits it."""
        status, (namespace, name) = workload["status"], _key(workload)
        for worker in [status["clusterName"]] if "clusterName" in status else status.get("nominatedClusterNames", ()):
            found = self._workers[worker].get(path_of("workloads", namespace, name))
            if found.is_error:
                self._workers[worker].post(path_of("workloads", namespace), json=_copy_of(workload))
            elif _is(found.json(), "Finished"):
                _set(workload, "Finished", True, _condition(found.json(), "Finished")["reason"])
            elif _is(found.json(), "Admitted") and "clusterName" not in status:
                remote = _copy_of(job, **{PREBUILT: name})
                remote["spec"] |= {"selector": None, "managedBy": None}
                remote["spec"]["template"]["metadata"]["labels"] = {}
                self._workers[worker].post(path_of("jobs", namespace), json=remote)
                for other in set(status.pop("nominatedClusterNames")) - {worker}:
                    self._workers[other].delete(path_of("workloads", namespace, name))
                status["clusterName"], check["state"] = worker, "Ready"
                return

    def _is_multikueue(self, check: str) -> bool:
        return self._checks.get(check, {}).get("spec", {}).get("controllerName") == f"{GROUP}/multikueue"

    def _queue_of(self, workload: Object) -> str:
        return self._queues.get((workload["metadata"]["namespace"], workload["spec"].get("queueName")), "")

    def _list(self, plural: str, **query: str) -> list[Object]:
        return self._http.get(path_of(plural), params=query).raise_for_status().json()["items"]

    def _patch(self, job: Object, changes: Object) -> None:
        self._http.patch(path_of("jobs", *_key(job)), json=changes, headers=_MERGE).raise_for_status()

    def _keep_checks(self, workload: Object, kept: list[Object]) -> None:
        """By an update, as Kueue does it, since an apply cannot remove what the check's controller has written."""
        version = {"resourceVersion": workload["metadata"]["resourceVersion"]}
        changes = {"metadata": version, "status": {"admissionChecks": kept or None}}
        path = f"{path_of('workloads', *_key(workload))}/status"
        self._http.patch(path, json=changes, headers=_MERGE).raise_for_status()

    def _apply(self, workload: Object) -> None:
        metadata = {key: workload["metadata"][key] for key in ("name", "resourceVersion")}
        status = {key: value for key, value in workload["status"].items() if key in (*_APPLIED, _PAST)}
        written = self._http.patch(
            f"{path_of('workloads', *_key(workload))}/status",
            json={"apiVersion": API, "kind": "Workload", "metadata": metadata, "status": status},
            params={"fieldManager": "kueue-admission", "force": "true"},
            headers={"Content-Type": "application/apply-patch+yaml"},
        )
        self._workloads[_key(workload)] = written.raise_for_status().json()


def _key(found: Object) -> tuple[str, str]:
    return found["metadata"]["namespace"], found["metadata"]["name"]


def _workload_key(job: Object) -> tuple[str, str]:
    of = job["metadata"]
    return of["namespace"], of["labels"].get(PREBUILT) or f"job-{of['name']}-{of['uid'][:5]}"


def _rank(workload: Object) -> tuple[int, str]:
    return -workload["spec"].get("priority", 0), workload["metadata"]["creationTimestamp"]


def _cpus(workload: Object) -> float:
    return sum(
        each["count"] * parse_quantity(container.get("resources", {}).get("requests", {}).get("cpu", 0))
        for each in workload["spec"]["podSets"]
        for container in each["template"]["spec"]["containers"]
    )


def _end_of(job: Object) -> str | None:
    return next((kind for kind in ("Complete", "Failed") if _is(job, kind)), None)


def _workload_for(job: Object) -> Object:
    of, template = job["metadata"], job["spec"]["template"]
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": of["name"], "uid": of["uid"], "controller": True}
    pods = {"name": "main", "count": job["spec"]["parallelism"], "template": template}
    return {
        "apiVersion": API,
        "kind": "Workload",
        "metadata": {"name": _workload_key(job)[1], "ownerReferences": [owner]},
        "spec": {"queueName": of["labels"][QUEUE], "podSets": [pods]},
    }


def _copy_of(found: Object, **labels: str) -> Object:
    of = found["metadata"]
    labels = of.get("labels", {}) | {ORIGIN: "multikueue"} | labels
    metadata = {"name": of["name"], "labels": labels, "annotations": of.get("annotations", {})}
    kind = {"apiVersion": API, "kind": "Workload"} if "podSets" in found["spec"] else {}
    return kind | {"metadata": metadata, "spec": deepcopy(found["spec"])}


def _condition(found: Object, kind: str) -> Object:
    return next((each for each in found.get("status", {}).get("conditions", ()) if each["type"] == kind), {})


def _is(found: Object, kind: str) -> bool:
    return _condition(found, kind).get("status") == "True"


def _set(workload: Object, kind: str, holds: bool, reason: str, message: str = "") -> None:
    if not (condition := _condition(workload, kind)):
        workload["status"].setdefault("conditions", []).append(condition)
    if condition.get("status") != str(holds):
        condition["lastTransitionTime"] = stamp(datetime.now(UTC))
    condition |= {"type": kind, "status": str(holds), "reason": reason, "message": message}


def _pending(name: str, message: str = "") -> Object:
    return {"name": name, "state": "Pending", "message": message, "lastTransitionTime": stamp(datetime.now(UTC))}


def _evict(workload: Object, reason: str, message: str) -> None:
    status = workload["status"]
    _set(workload, "Evicted", True, reason, message)
    status.pop("clusterName", None)
    status.pop("nominatedClusterNames", None)
    for each in status.get("admissionChecks", ()):
        if each["state"] != "Pending":
            each |= _pending(each["name"], f"Reset to Pending after eviction. Previously: {each['state']}")
