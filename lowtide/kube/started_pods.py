"""The Pods of a run that have started, as the hub is told of them."""

from collections.abc import Iterable
from datetime import datetime

from lowtide.kube.evictions import EvictablePod
from lowtide.kube.pod_status import when_it_ran
from lowtide.pod_runs import MOST_PODS, PodRun, PodRuns


def started_pods(pods: Iterable[EvictablePod], now: datetime) -> PodRuns:
    """Each one, until it ended or is last known to have run."""
    found = []
    for pod in pods:
        lives = list(when_it_ran(pod.spec, pod.status, min(now, pod.metadata.deletion_timestamp or now)))
        if lives or pod.status.phase in ("Running", "Succeeded"):
            start, end = min((x[0] for x in lives), default=None), max((x[1] for x in lives), default=None)
            found.append(PodRun(namespace=pod.namespace, name=pod.name, start=start, end=end))
    return tuple(found[: MOST_PODS + 1])
