"""Kueue's objects, and a namespace with a queue beside a real hub, engine and operator."""

import json
from datetime import datetime, timedelta
from uuid import uuid4

from lowtide.figures import stamp
from lowtide.pods import KUEUE_QUEUE
from rigs.kueue.objects import API, path_of
from rigs.waiting import until
from tests.operator.batch import Batch, job, now
from tests.operator.site import Kubectl

CHECK = "carbon"


def kueues(kind, name, marks=None, **spec):
    annotations = {f"lowtide.dev/{key}": text for key, text in (marks or {}).items()}
    return {"apiVersion": API, "kind": kind, "metadata": {"name": name, "annotations": annotations}, "spec": spec}


def our_check():
    return kueues("AdmissionCheck", CHECK, controllerName="lowtide.dev/carbon")


def cluster_queue(name, cpu, checks=(CHECK,)):
    resources = [{"name": "cpu", "nominalQuota": cpu}, {"name": "memory", "nominalQuota": "64Gi"}]
    group = {"coveredResources": ["cpu", "memory"], "flavors": [{"name": "any", "resources": resources}]}
    strategy = {"admissionChecksStrategy": {"admissionChecks": [{"name": each} for each in checks]}} if checks else {}
    preemption = {"withinClusterQueue": "LowerPriority"}
    return kueues("ClusterQueue", name, namespaceSelector={}, resourceGroups=[group], preemption=preemption, **strategy)


def queued_job(name, queue="main", spec=None, **marks):
    return job(name, {KUEUE_QUEUE: queue}, spec, **marks)


def pod_set(name, count=1, cpu=1, **marks):
    container = {"name": "main", "image": "busybox:1", "resources": {"requests": {"cpu": str(cpu), "memory": "1Gi"}}}
    metadata = {"annotations": {f"lowtide.dev/{key}": text for key, text in marks.items()}}
    template = {"metadata": metadata, "spec": {"restartPolicy": "Never", "containers": [container]}}
    return {"name": name, "count": count, "template": template}


def workload(name, *pod_sets, **spec):
    return kueues("Workload", name, **{"queueName": "main", "podSets": list(pod_sets)} | spec)


class Queued(Batch):
    def await_active(self, check=CHECK):
        site = Kubectl(self.clients["site"])
        until(lambda: site.reasons("AdmissionCheck", check).get("Active"), 60, "the check to be active")

    def plan_for_clean_at(self, moment):
        """Return once the engine has read the new carbon."""
        self.turn_clean_at(moment)
        asked = {"cpu": 1, "mem_gb": 1, "runtime_minutes": 0.1, "deadline_minutes": 15, "affinity_clusters": ["site"]}

        def is_read():
            start = datetime.fromisoformat(self.hub("POST", "quote", asked)["start"])
            return moment <= start <= max(moment, now()) + timedelta(seconds=10)

        until(is_read, what="the new carbon")

    def open_namespace(self):
        name = f"test-{uuid4().hex[:8]}"
        for plane in self.planes.values():
            plane.add_namespace(name)
        self.kubectl = Kubectl(self.clients["site"], name)

    def close_namespace(self):
        for http in self.clients.values():
            for kind in ("CronJob", "Job", "Workload"):
                Kubectl(http, self.kubectl.namespace).delete(kind)

    def add_queue(self, cpu, checks=(CHECK,), on="site", **marks):
        """A ClusterQueue, and the LocalQueue `main`."""
        name, http = self.kubectl.namespace, self.clients[on]
        Kubectl(http).apply(kueues("ResourceFlavor", "any"), cluster_queue(name, cpu, checks))
        Kubectl(http, name).apply(kueues("LocalQueue", "main", marks, clusterQueue=name))

    def workloads(self):
        """By the name of each one's owner, or else by its own."""
        found = self.kubectl.http.get(path_of("workloads", self.kubectl.namespace)).json()["items"]
        return {each["metadata"].get("ownerReferences", [each["metadata"]])[0]["name"]: each for each in found}

    def workload(self, name):
        return {"status": {}} | until(lambda: self.workloads().get(name), what=f"the Workload of {name}")

    def edit(self, name, changes):
        self.kubectl.patch("Workload", self.workload(name)["metadata"]["name"], changes)

    def mark(self, name, key):
        return self.workload(name)["metadata"].get("annotations", {}).get(f"lowtide.dev/{key}")

    def on_owner(self, name, key):
        return until(lambda: self.get(name)["metadata"].get("annotations", {}).get(f"lowtide.dev/{key}"), what=key)

    def receipt(self, name):
        return json.loads(self.on_owner(name, "receipt"))

    def planned_start(self, name):
        return datetime.fromisoformat(until(lambda: self.figures(name, "plan").get("start"), what=f"{name}'s plan"))

    def check(self, name):
        states = self.workload(name)["status"].get("admissionChecks", ())
        return next((each for each in states if each["name"] == CHECK), {"message": "", "state": ""})

    def is_active(self, name):
        return self.workload(name)["spec"]["active"]

    def since(self, name, kind):
        found = (each for each in self.workload(name)["status"].get("conditions", ()) if each["type"] == kind)
        return next((datetime.fromisoformat(c["lastTransitionTime"]) for c in found if c["status"] == "True"), None)

    def admitted_at(self, name):
        return until(lambda: self.since(name, "Admitted"), 60, f"{name} to be admitted")

    def run_pod_a_while(self, name):
        """Kubernetes counts whole seconds, so a Pod that is stopped in its first has run for none."""
        started_at = self.start_pod(name)
        until(lambda: now() > started_at)

    def finish_workload(self, name):
        """As the controller of a kind that Kueue does not know."""
        found = self.workload(name)
        end = {"type": "Finished", "status": "True", "reason": "Succeeded", "message": ""}
        end["lastTransitionTime"] = stamp(now())
        status = {"conditions": [*found["status"]["conditions"], end]}
        self.kubectl.patch("Workload", found["metadata"]["name"], {"status": status}, "/status")

    def record(self, name):
        path = f"/hub/appwrappers/{until(lambda: self.mark(name, 'job-id'))}"
        headers = {"Authorization": f"Bearer {self.fleet.env['LOWTIDE_TOKEN']}"}

        def found():
            reply = self.fleet.http.get(self.fleet.url("hub") + path, headers=headers)
            return reply.is_success and reply.json()

        return until(found, what=f"the record of {name}")

    def history(self, name):
        events = self.hub("GET", f"appwrappers/{self.record(name)['job_id']}/events")["events"]
        return [each["type"] for each in events]

    def await_passes(self, more=4):
        before = self.site.count("passes", "workloads")
        until(lambda: self.site.count("passes", "workloads") >= before + more)

    def release_jobs(self, *flags):
        """As an admin would. Returns what it said."""
        outcome = self.fleet.run("release-jobs", *flags, KUBECONFIG=self.plane.kubeconfig, LOWTIDE_URL=None)
        assert outcome.code == 0, outcome
        return outcome.out

    def gauge(self, name):
        lines = self.fleet.http.get(f"{self.fleet.url('operator')}/metrics").text.splitlines()
        return next(float(each.split()[1]) for each in lines if each.startswith(f"lowtide_operator_{name} "))
