"""The names, labels and annotations by which the objects of runs and placeholders are known again."""

import hashlib
import re

from lowtide import annotations
from lowtide.kube.objects import Metadata
from lowtide.messages.runs import Placeholders, Run, Workload

CONTAINER = "job"
USER_JOB = "brought"
"""The mode of a user's own Job."""
FINALIZER = "lowtide.dev/end-recorded"

MANAGED_BY = "app.kubernetes.io/managed-by"
CLUSTER = "lowtide/cluster"
RUN_ID = annotations.RUN_ID
TEAM_NAMESPACE = "lowtide/team-namespace"
ENSEMBLE = "lowtide/ensemble"
MEMBER = "lowtide/member"
HOME = "lowtide/home-namespace"
"""The cluster's own namespace. It tells our placeholders from those of another hub's cluster of the same name."""

JOB_ID = "lowtide/job-id"
TEAM = "lowtide/team"
ATTEMPT = "lowtide/attempt"
MAX_RUNTIME = "lowtide/max-runtime-seconds"
STARTUP = "lowtide/startup-seconds"
NAME = "lowtide/job-name"
HISTORY = "lowtide/history"
MODE = "lowtide/mode"
SIZE = "lowtide/size"
MIGRATABLE = "lowtide/migratable"
COMPANIONS = "lowtide/companions"
"""The kinds of object that go with a Job: `services`, `secrets` or both."""
INCOMPLETE = "lowtide/incomplete"
"""On a Job that is suspended until its companions exist."""
STOPPED = "lowtide/stopped"
PAUSED_UNTIL = "lowtide/paused-until"
"""On a Job that is suspended to sit out dirty hours."""
WRITTEN = "lowtide/written"
"""On a Deployment: the generation that our last write gave it, and a hash of what we wrote."""
INDEX = "batch.kubernetes.io/job-completion-index"

_LABEL = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?")


def job_name(run: Run) -> str:
    """The Job's name. Every dispatcher picks the same, so that the API server lets only one create it.

    Unless it is the user's, at most 57 characters, which leaves a Pod's hostname room for a rank of five digits.
    """
    return run.name or f"{_slug(run.job_id, 40)}-{run.run_id}"


def companion_name(run: Run) -> str:
    """The name of a run's Service and Secret. Unlike a Job's, it must start with a letter."""
    return f"run-{run.run_id}"


def placeholder_name(cluster: str, wanted: Placeholders) -> str:
    digest = hashlib.sha256("\0".join((cluster, wanted.ensemble, wanted.member)).encode()).hexdigest()[:10]
    return f"hold-{_slug(wanted.ensemble, 18)}-{_slug(wanted.member, 11)}-{digest}"


def container_name(rank: int) -> str:
    return f"{CONTAINER}-{rank}"


def cluster_labels(cluster: str) -> dict[str, str]:
    return {MANAGED_BY: "lowtide", CLUSTER: label_value(cluster)}


def cluster_selector(cluster: str) -> str:
    return ",".join(f"{key}={value}" for key, value in cluster_labels(cluster).items())


def owner_labels(cluster: str) -> dict[str, str]:
    """The label that marks an object as ours. A user's own may say that something else manages it."""
    return {CLUSTER: label_value(cluster)}


def runs_selector(cluster: str) -> str:
    return f"{CLUSTER}={label_value(cluster)},{RUN_ID}"


def identifying_labels(cluster: str, run: Run) -> dict[str, str]:
    return owner_labels(cluster) | {RUN_ID: run.run_id} | ({TEAM_NAMESPACE: run.namespace} if run.namespace else {})


def run_labels(cluster: str, run: Run) -> dict[str, str]:
    labels = {"app": "caspian", "job-id": label_value(run.job_id), "carbon-aware": "true"}
    return labels | cluster_labels(cluster) | identifying_labels(cluster, run)


def run_annotations(run: Run, workload: Workload) -> dict[str, str]:
    limits = {MAX_RUNTIME: workload.max_runtime_seconds, STARTUP: workload.startup_seconds}
    optional = {NAME: run.name, TEAM: run.team, **limits}
    given = {name: str(value) for name, value in optional.items() if value}
    return {JOB_ID: run.job_id, ATTEMPT: str(run.attempt)} | given


def noted_seconds(metadata: Metadata, annotation: str) -> float:
    """The seconds in an annotation, or 0 where there is none."""
    try:
        return float(metadata.annotations[annotation])
    except (KeyError, ValueError):
        return 0


def placeholder_labels(cluster: str, wanted: Placeholders) -> dict[str, str]:
    return cluster_labels(cluster) | {ENSEMBLE: label_value(wanted.ensemble), MEMBER: label_value(wanted.member)}


def label_value(text: str) -> str:
    """The text itself where a label can hold it, and otherwise its start and a hash."""
    return text if _LABEL.fullmatch(text) else f"{_slug(text, 50)}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def run_of(metadata: Metadata) -> Run | None:
    """The run that an object belongs to, or None if it lacks any of our labels and annotations."""
    labels = metadata.labels
    try:
        job_id, attempt = metadata.annotations[JOB_ID], int(metadata.annotations[ATTEMPT])
        namespace, name, team = labels.get(TEAM_NAMESPACE), *map(metadata.annotations.get, (NAME, TEAM))
        return Run(run_id=labels[RUN_ID], job_id=job_id, attempt=attempt, namespace=namespace, name=name, team=team)
    except (KeyError, ValueError):
        return None


def _slug(text: str, length: int) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:length].strip("-") or "job"
