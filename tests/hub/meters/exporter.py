"""A made-up exporter: the samples that Kepler and dcgm-exporter would have given for some Pods, as OpenMetrics."""

import json
from collections import defaultdict

from tests.hub.makers import NOON

SCRAPE, HOUR = 15, 3600
CPU, EARLY = "kepler_pod_cpu_joules_total", "kepler_container_joules_total"
DCGM = "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION"
START = HOUR
"""In seconds after noon. Every Pod runs for the hour from then, unless it says otherwise."""


def joules(watts, start=START, end=START + HOUR):
    """A counter of a Pod that draws the first of these watts for half of its life, and then the last."""
    first, last, middle = watts[0], watts[-1], (start + end) / 2
    return lambda at: first * (min(at, middle) - start) + last * max(0, min(at, end) - middle)


def scrapes(start=START, end=START + HOUR):
    """They are not in step with the Pod's start."""
    return range(start + 7, end, SCRAPE)


class Exporter:
    def __init__(self):
        self._lines = defaultdict(list)

    def add(self, metric, labels, counter, times):
        written = ",".join(f"{name}={json.dumps(value)}" for name, value in labels.items())
        self._lines[metric] += [f"{metric}{{{written}}} {counter(at)} {NOON.timestamp() + at:.0f}" for at in times]

    def kepler(self, pod, counter, times=None, namespace="ml", **labels):
        """A fifth of it is memory's. `core` lies within `package`, and `psys` holds all."""
        for zone, share in {"package": 0.8, "dram": 0.2, "core": 0.5, "psys": 1.5}.items():
            about = {"pod_name": pod, "pod_namespace": namespace, "zone": zone, "state": "running"} | labels
            self.add(CPU, about, lambda at, share=share: share * counter(at), times or scrapes())

    def dcgm(self, pod, watts, card="GPU-0", **labels):
        """It has counted since its Node booted, and runs on after the Pod. The scrape's own labels displace its."""
        about = {"UUID": card, "pod": "dcgm-x", "namespace": "monitoring", "exported_pod": pod}
        about |= {"exported_namespace": "ml"} | labels
        self.add(DCGM, about, lambda at: 9e11 + 1000 * watts * at, scrapes(end=START + HOUR + 60))

    def text(self):
        return "\n".join((*(line for lines in self._lines.values() for line in lines), "# EOF\n"))


def all_pods():
    made, steady = Exporter(), joules([50])
    made.kepler("train.v1-abcde", joules([100, 300]))
    made.kepler("train.v1-abcde", joules([100, 300]), job="scraped-twice")
    for stranger in ("train.v1-abcde-2", "trainxv1-abcde"):
        made.kepler(stranger, joules([999]))
    made.kepler("train.v1-abcde", joules([999]), namespace="other")
    for pod in ("steady", "gpu", "mig", "mig-by-kepler", "one-of-two-gpus", "gpu-by-both"):
        made.kepler(pod, steady)
    made.kepler("first-half", joules([20], end=START + 1800), scrapes(end=START + 1800))
    made.kepler("second-half", joules([60], start=START + 1800), scrapes(start=START + 1800))
    made.kepler("gap", steady, [at for at in scrapes() if not 600 < at - START < 900])
    made.kepler("cut-off", steady, scrapes(end=START + 3000))
    made.kepler("reset", lambda at: steady(at) if at < START + 600 else steady(at) - steady(START + 600))
    made.kepler("still", lambda at: 7)
    made.kepler("brief", steady, [START + 7])
    made.kepler("not-a-number", lambda at: float("nan"))
    for pod in ("gpu", "one-of-two-gpus", "gpu-by-both", "early-gpu", "only-gpus"):
        made.dcgm(pod, 200)
    for pod in ("mig", "mig-by-kepler"):
        made.dcgm(pod, 200, GPU_I_ID="3")
    for pod in ("mig-by-kepler", "gpu-by-both"):
        made.add("kepler_pod_gpu_joules_total", {"pod_name": pod, "pod_namespace": "ml"}, joules([30]), scrapes())
    for pod, gpu_watts in {"early": 0, "early-gpu": 180}.items():
        about = {"pod_name": pod, "container_namespace": "ml", "container_id": "a"}
        made.add(EARLY, about | {"mode": "dynamic"}, joules([40 + gpu_watts]), scrapes())
        made.add(EARLY, about | {"mode": "idle"}, joules([10]), scrapes())
        made.add("kepler_container_gpu_joules_total", about | {"mode": "dynamic"}, joules([gpu_watts]), scrapes())
    return made.text()
