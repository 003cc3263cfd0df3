"""What thousands of held Workloads cost while nothing changes. Run `python -m benchmarks.kueue`.

It needs Kueue's CRDs, as `crds/kueue.yaml` in LOWTIDE_TEST_DATA. Kueue itself does not run: each Workload is created
with its check pending. The hub, the engine and the operator are real, with their default settings.
"""

import argparse
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx

from lowtide.figures import stamp
from rigs.control_plane import client_for
from rigs.fleet import Fleet, open_fleet
from rigs.kubernetes import running_control_planes
from rigs.kueue.objects import API, Object, install_crds, path_of
from rigs.processes import scratch_folder

PATIENCE_SECONDS = 1800
_WRITES = r'^apiserver_request_total{.*resource="(?:workloads|events)".*verb="(?:POST|PUT|PATCH|APPLY)".*} (\S+)$'


def create(http: httpx.Client, kind: str, name: str, spec: Object, namespace: str = "", **metadata: Object) -> None:
    body = {"apiVersion": API, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}
    http.post(path_of(f"{kind.lower()}s", namespace), json=body).raise_for_status()


def add_queue(http: httpx.Client, cpu: int) -> None:
    flavour = {"name": "any", "resources": [{"name": "cpu", "nominalQuota": cpu}]}
    create(http, "AdmissionCheck", "carbon", {"controllerName": "lowtide.dev/carbon"})
    create(http, "ClusterQueue", "all", {"resourceGroups": [{"coveredResources": ["cpu"], "flavors": [flavour]}]})
    marks = {"lowtide.dev/deadline": "20h", "lowtide.dev/runtime": "30m"}
    create(http, "LocalQueue", "overnight", {"clusterQueue": "all"}, "default", annotations=marks)


def add_workload(http: httpx.Client, name: str) -> None:
    pod = {"containers": [{"name": "main", "image": "busybox:1", "resources": {"requests": {"cpu": "1"}}}]}
    spec = {"queueName": "overnight", "podSets": [{"name": "main", "template": {"spec": pod}}]}
    create(http, "Workload", name, spec, "default")
    check = {"name": "carbon", "state": "Pending", "message": "", "lastTransitionTime": stamp(datetime.now(UTC))}
    path, headers = f"{path_of('workloads', 'default', name)}/status", {"Content-Type": "application/merge-patch+json"}
    http.patch(path, json={"status": {"admissionChecks": [check]}}, headers=headers).raise_for_status()


def start(fleet: Fleet, kubeconfig: Path, cpu: int) -> None:
    """On a grid that turns clean in four hours."""
    hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    rows = (f"{stamp(hour + timedelta(hours=ahead))},{500 if ahead < 4 else 50}\n" for ahead in range(-24, 72))
    fleet.env |= {
        "KUBECONFIG": kubeconfig,
        "LOWTIDE_CARBON": fleet.write("carbon.csv", "datetime,GB\n" + "".join(rows)),
    }
    fleet.define_up().start()
    fleet.hub.add_cluster("site", cpu, cpu, executor="kubernetes", geolocation="GB")
    fleet.define_service("operator", LOWTIDE_TOKEN=fleet.token).start()


def total(pattern: str, text: str) -> float:
    return sum(map(float, re.findall(pattern, text, re.MULTILINE)))


def usage(http: httpx.Client, fleet: Fleet) -> dict[str, float]:
    found = {"writes to the API server": total(_WRITES, http.get("/metrics").text)}
    found["calls to the hub"] = total(r"^lowtide_operator_adoption_calls_total.* (\S+)$", operators_metrics(fleet))
    for name, server in (("the operator", "operator"), ("the hub and the engine", "up")):
        fields = Path(f"/proc/{fleet.servers[server][-1].pid}/stat").read_text().rpartition(")")[2].split()
        found[f"CPU seconds of {name}"] = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return found


def operators_metrics(fleet: Fleet) -> str:
    return fleet.http.get(f"{fleet.url('operator')}/metrics").text


def await_quiet(http: httpx.Client, fleet: Fleet, count: int) -> None:
    """Until all are held, and the operator has written nothing for longer than it pauses between looks at the hub."""
    give_up_at, before = time.monotonic() + PATIENCE_SECONDS, None
    while time.monotonic() < give_up_at:
        time.sleep(15)
        held = total(r"^lowtide_operator_held_workloads (\S+)$", operators_metrics(fleet))
        writes = usage(http, fleet)["writes to the API server"]
        print(f"{held:,.0f} held, after {writes:,.0f} writes", flush=True)
        if (held, writes) == (count, before):
            return
        before = writes
    raise SystemExit("The Workloads did not come to rest.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", type=int, default=5000)
    parser.add_argument("--seconds", type=int, default=60, help="how long to watch them at rest")
    options = parser.parse_args()
    with ExitStack() as stack:
        planes = stack.enter_context(running_control_planes(stack.enter_context(scratch_folder("kueue")), "site"))
        http = stack.enter_context(client_for(planes.kubeconfig))
        fleet, cpu = stack.enter_context(open_fleet(LOWTIDE_SLOT_SECONDS=None)), options.workloads // 10 + 1
        planes["site"].add_node("big", cpu, cpu)
        install_crds(http, Path(os.environ["LOWTIDE_TEST_DATA"]) / "crds" / "kueue.yaml")
        add_queue(http, cpu)
        start(fleet, planes.kubeconfig, cpu)
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda number: add_workload(http, f"job-{number}"), range(options.workloads)))
        await_quiet(http, fleet, options.workloads)
        before = usage(http, fleet)
        time.sleep(options.seconds)
        for name, after in usage(http, fleet).items():
            at_rest = f"{after - before[name]:,.2f} in {options.seconds} s at rest"
            print(f"{name}: {before[name]:,.1f} until all were planned, and {at_rest}")


if __name__ == "__main__":
    main()
