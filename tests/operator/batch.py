"""A namespace's Jobs, beside a real hub, engine and operator, on a grid that is dirty until a given time."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

from lowtide.kube.kinds import EVENT
from lowtide_operator import kinds
from rigs.waiting import until

EXAMPLE = Path(__file__).parents[2] / "examples/kubernetes/cronjob.yaml"
DIRTY, CLEAN = 500, 50


def cron_job(**marks):
    """The example, on a faster clock. A mark that is None is left out."""
    found = yaml.safe_load(EXAMPLE.read_text())
    marks = {"deadline": "10m", "runtime": "4s"} | marks
    found["spec"]["jobTemplate"]["metadata"]["annotations"] = {
        f"lowtide.dev/{key}": text for key, text in marks.items() if text
    }
    return found


def job(name, labels=None, spec=None, **marks):
    template = cron_job(**marks)["spec"]["jobTemplate"]
    metadata = template["metadata"] | {"name": name, "labels": labels or {}}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": template["spec"] | (spec or {})}


class Batch:
    def __init__(self, site, plane, kubectl):
        self.site, self.fleet, self.plane, self.kubectl = site, site.fleet, plane, kubectl

    def turn_clean_at(self, moment):
        first = moment - timedelta(minutes=20)
        steps = (first + timedelta(seconds=seconds) for seconds in range(0, 2400, 10))
        rows = (f"{each.isoformat()},{CLEAN if each >= moment else DIRTY}\n" for each in steps)
        return self.fleet.write("carbon.csv", "datetime,GB\n" + "".join(rows))

    def start(self, operator_kubeconfig, **operator_settings):
        """The dispatcher surveys the cluster as its admin. The operator has only the chart's role."""
        self._kubeconfigs = {"up": self.plane.kubeconfig, "operator": operator_kubeconfig}
        self.fleet.env |= {
            "LOWTIDE_TOKEN": "the-admin-token-of-this-test",
            "LOWTIDE_CARBON": self.turn_clean_at(now() + timedelta(minutes=9)),  # after a module's last test
            "LOWTIDE_ENGINE_URL": self.fleet.url("decision-engine"),
            "LOWTIDE_SLOT_SECONDS": 2,
            "LOWTIDE_LEASE_SECONDS": 6,
        }
        self.fleet.define_up()
        self.revive("up")
        totals = {"cpu_total": 64, "mem_total_gb": 64}
        self.hub("POST", "clusters", {"name": "site", "geolocation": "GB", "resources": totals})
        self.fleet.define_service("operator", **operator_settings)
        self.revive("operator")

    def revive(self, server, **settings):
        self.fleet.env |= {"KUBECONFIG": self._kubeconfigs[server]} | settings
        self.fleet.start()

    def hub(self, method, path, body=None):
        return self.site.call("hub", method, f"/hub/{path}", body)

    def get(self, name):
        return self.kubectl.get("Job", name)

    def mark(self, name, key):
        return self.get(name)["metadata"]["annotations"].get(f"lowtide.dev/{key}")

    def figures(self, name, key):
        return json.loads(until(lambda: self.mark(name, key), what=f"the {key} of {name}"))

    def await_state(self, state, *names):
        until(lambda: all(self.mark(name, "state") == state for name in names), what=f"{names} to be {state}")

    def hold(self, *manifests):
        """Their ids in the hub, once each is planned."""
        self.kubectl.apply(*manifests)
        names = [each["metadata"]["name"] for each in manifests]
        return [self.figures(name, "plan") and self.mark(name, "job-id") for name in names]

    def is_suspended(self, name):
        return self.get(name)["spec"]["suspend"]

    def resumed_at(self, name):
        return datetime.fromisoformat(until(lambda: self.get(name)["status"].get("startTime")))

    def resume(self, name):
        self.kubectl.patch("Job", name, {"spec": {"suspend": False}})

    def pod(self, name):
        def unfinished():
            pods = self.plane.pods(self.kubectl.namespace, f"job-name={name}")
            return [each for each in pods if each.status.phase in ("Pending", "Running")]

        return until(unfinished)[0]

    def start_pod(self, name):
        """When its container started."""
        return self.plane.start_pod(self.pod(name)).status.container_statuses[0].state.running.started_at

    def finish(self, name, exit_code=0):
        """How its container ended."""
        return self.plane.finish_pod(self.pod(name), exit_code).status.container_statuses[0].state.terminated

    def events(self, name):
        found = self.kubectl.http.get(EVENT.path(self.kubectl.namespace)).json()["items"]
        ours = (each for each in found if each["source"].get("component") == kinds.MANAGER)
        return [each for each in ours if each["involvedObject"]["name"] == name]

    def await_event(self, name, reason):
        return until(lambda: [each for each in self.events(name) if each["reason"] == reason], what=reason)[0]

    def await_phase(self, job_id, phase):
        path = f"appwrappers/{job_id}"
        until(lambda: self.hub("GET", path)["status"]["phase"] == phase, what=f"{job_id} to be {phase}")
        return self.hub("GET", path)

    def recorded(self):
        """The names of this namespace's Jobs that the hub has heard of."""
        ids = (each["job_id"].split(".") for each in self.hub("GET", "appwrappers")["appwrappers"])
        return {name for namespace, name, _ in ids if namespace == self.kubectl.namespace}

    def await_passes(self, more=4):
        before = self.site.count("passes", "adopted")
        until(lambda: self.site.count("passes", "adopted") >= before + more)


def now():
    return datetime.now(UTC).replace(microsecond=0)
