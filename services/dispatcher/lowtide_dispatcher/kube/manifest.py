"""The Job that a run becomes, and the marks by which it is known again."""

import hashlib
import math
import re
from typing import Any

from lowtide.messages.runs import Run, Workload
from lowtide.resources import Resources
from lowtide_dispatcher.environment import run_environment
from lowtide_dispatcher.kube.objects import GIB, GPU, Metadata

CONTAINER = "job"
DEFAULT_IMAGE = "busybox:latest"

MANAGED_BY = "app.kubernetes.io/managed-by"
CLUSTER = "lowtide/cluster"
RUN_ID = "lowtide/run-id"
JOB_ID = "lowtide/job-id"
ATTEMPT = "lowtide/attempt"
MAX_RUNTIME = "lowtide/max-runtime-seconds"
STOPPED = "lowtide/stopped"

_LABEL = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?")
_LONGEST_DEADLINE_SECONDS = 2**31 - 1


def job_manifest(
    cluster: str, run: Run, workload: Workload, *, grace_seconds: int, start_seconds: float
) -> dict[str, Any]:
    labels = {"app": "caspian", "job-id": label_value(run.job_id), "carbon-aware": "true"}
    labels |= cluster_labels(cluster) | {RUN_ID: run.run_id}
    annotations = {JOB_ID: run.job_id, ATTEMPT: str(run.attempt)}
    pod: dict[str, Any] = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": grace_seconds,
        "containers": [_container(cluster, run, workload)],
    }
    if workload.demand.gpu:
        pod["tolerations"] = [{"key": GPU, "operator": "Exists"}]
    if seconds := workload.max_runtime_seconds:
        # The dispatcher counts from the container's start. The kubelet's count includes pulling the image,
        # so it is given slack, and only matters when no dispatcher is there.
        annotations[MAX_RUNTIME] = str(seconds)
        pod["activeDeadlineSeconds"] = min(math.ceil(seconds + start_seconds), _LONGEST_DEADLINE_SECONDS)
    marks = {"labels": labels, "annotations": annotations}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": job_name(run), **marks},
        "spec": {"backoffLimit": 0, "template": {"metadata": marks, "spec": pod}},
    }


def job_name(run: Run) -> str:
    """The same from every dispatcher, so that the API server lets only one create it."""
    return f"{_slug(run.job_id, 40)}-{run.run_id}"


def cluster_labels(cluster: str) -> dict[str, str]:
    return {MANAGED_BY: "lowtide", CLUSTER: label_value(cluster)}


def label_value(text: str) -> str:
    """The text itself where a label can hold it, and otherwise its start and a hash."""
    return text if _LABEL.fullmatch(text) else f"{_slug(text, 50)}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def run_of(metadata: Metadata) -> Run | None:
    """None for an object that does not bear all our marks."""
    try:
        job_id, attempt = metadata.annotations[JOB_ID], int(metadata.annotations[ATTEMPT])
        return Run(run_id=metadata.labels[RUN_ID], job_id=job_id, attempt=attempt)
    except (KeyError, ValueError):
        return None


def verbatim(text: str) -> str:
    """Kubernetes expands `$(NAME)` and turns `$$` into `$`. Any other `$` it leaves alone."""
    return re.sub(r"\$(?=[$(])", "$$", text)


def _container(cluster: str, run: Run, workload: Workload) -> dict[str, Any]:
    quantities = _quantities(workload.demand)
    environment = run_environment(cluster, run, workload)
    container: dict[str, Any] = {
        "name": CONTAINER,
        "image": workload.image or DEFAULT_IMAGE,
        "env": [{"name": name, "value": verbatim(value)} for name, value in environment.items()],
        "resources": {"requests": quantities, "limits": quantities},
    }
    if container["image"] == DEFAULT_IMAGE:
        container["imagePullPolicy"] = "IfNotPresent"
    if workload.command or not workload.image:
        container["command"] = [verbatim(word) for word in workload.command or ("true",)]
    return container


def _quantities(demand: Resources) -> dict[str, str]:
    millicores, size = math.ceil(round(demand.cpu * 1000, 6)), math.ceil(demand.mem_gb * GIB)
    unit, scale = next((unit, scale) for unit, scale in (("Mi", 1 << 20), ("Ki", 1 << 10), ("", 1)) if not size % scale)
    amounts = {"cpu": (millicores, "m"), "memory": (size // scale, unit), GPU: (math.ceil(demand.gpu), "")}
    return {name: f"{count}{suffix}" for name, (count, suffix) in amounts.items() if count}


def _slug(text: str, length: int) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:length].strip("-") or "job"
