"""Which dispatcher serves each cluster, and what it is told."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from functools import partial

from lowtide.api.attempts import Attempt
from lowtide.messages.runs import LEASE_SECONDS, ListOrders, Order, Placeholders, Run, Workload
from lowtide_hub.clusters.model import ABANDONED_AFTER, Cluster
from lowtide_hub.jobs.eligibility import NEVER_SERVED, eligibility
from lowtide_hub.jobs.kinds import AsTask, AsWorkload, OwnJob
from lowtide_hub.jobs.model import Job, State
from lowtide_hub.jobs.spec import DEFAULT_IMAGE

RENEW_AFTER = timedelta(seconds=LEASE_SECONDS / 3)
"""A lease is written this seldom, so it lapses this much later."""
CLOCK_SKEW = timedelta(seconds=1)
"""The most by which two hubs' clocks may differ."""


def lease(cluster: Cluster, asker: ListOrders, busy: Collection[str], now: datetime) -> Cluster | None:
    """The cluster as leased to the asker, or None if it is not the asker's to serve."""
    access = cluster.access
    is_local = access.executor == "local"
    if not (asker.allow_local if is_local else access.context in asker.contexts):
        return None
    silence = now - cluster.dispatcher_seen_at if cluster.dispatcher_seen_at else timedelta.max
    if cluster.dispatcher == asker.dispatcher:
        if silence < RENEW_AFTER:
            return cluster
    elif silence < timedelta(seconds=LEASE_SECONDS) + RENEW_AFTER:
        return None
    elif is_local and cluster.dispatcher and cluster.name in busy:
        return None  # its runs live in another host's spool folder; the asker would take them for lost
    return cluster.model_copy(update={"dispatcher": asker.dispatcher, "dispatcher_seen_at": now})


def busy_clusters(live: Iterable[Job]) -> set[str]:
    """Runs that are known only from a backup tie no cluster to a spool, which may have gone with the database."""
    return {job.attempts[-1].site.cluster for job in live if not job.attempts[-1].restored}


def why_recall(job: Job, clusters: Mapping[str, Cluster], now: datetime) -> str:
    """Why a released job should be planned again, if it is certain that no dispatcher was given its run.

    Orders are handed out only under a lease written within `RENEW_AFTER`. An older lease proves that none were.
    """
    attempt = job.live_attempt
    if job.state is not State.RELEASED or not attempt or attempt.progress != "ordered" or job.spec.is_adopted:
        return ""
    if attempt.restored or not (cluster := clusters.get(attempt.site.cluster)):
        return ""
    if cluster.dispatcher_seen_at and cluster.dispatcher_seen_at + RENEW_AFTER + CLOCK_SKEW > attempt.opened_at:
        return ""
    is_overdue = not cluster.dispatcher and not job.spec.is_task and now - attempt.opened_at > ABANDONED_AFTER
    if is_overdue and eligibility(job, clusters, now).ruled_out.get(cluster.name) == NEVER_SERVED:
        return NEVER_SERVED
    return cluster.why_closed(now) or cluster.why_not_for(job.longest_runtime, now)


def order_for(job: Job, attempt: Attempt, cluster: Cluster | None = None) -> Order:
    progress = "created" if attempt.restored and attempt.progress == "ordered" else attempt.progress
    stop = job.state in (State.MOVING, State.STOPPING)
    return Order(
        run=attempt.run,
        progress=progress,
        message=attempt.message,
        workload=_workload(job, cluster) if progress == "ordered" and not stop else None,
        stop=stop,
        paused_until=job.resumes_at if job.state is State.RUNNING else None,
    )


def _workload(job: Job, cluster: Cluster | None) -> Workload:
    spec, how = job.spec, job.spec.runs_as
    if isinstance(how, AsWorkload):
        raise ValueError(f"Job {job.label} is Kueue's to start, so it has no order.")
    left = next((each.site.cluster for each in reversed(job.attempts) if each.moved), None)
    gpu_type = job.attempts[-1].site.gpu_type
    workload = partial(
        Workload,
        demand=spec.per_container,
        gpu_type=cluster.label_for(gpu_type) if cluster else gpu_type,
        gpu_selectors=cluster.gpu_selectors if cluster and spec.demand.gpu else (),
        checkpoint_seconds=spec.checkpoint_seconds if spec.checkpoints or spec.preemptible else None,
        max_runtime_seconds=spec.max_runtime_minutes and spec.max_runtime_minutes * 60,
        startup_seconds=cluster.startup(spec.placement).total_seconds() if cluster and cluster.spec.pools else 0,
    )
    if isinstance(how, OwnJob):
        return workload(brought=how.manifest, size=spec.pods, mode="multi-node" if spec.pods > 1 else "single-node")
    return workload(
        size=spec.pods * how.per_pod,
        mode=how.mode,
        volumes=how.mounts,
        ssh_keys=how.ssh_keys,
        service_account=how.service_account,
        privileged=how.privileged,
        image=None if how.image == DEFAULT_IMAGE else how.image,
        command=how.command,
        env=how.env | ({"LOWTIDE_MOVED_FROM": left} if left else {}),
        node_selector=how.of.node_selector if isinstance(how, AsTask) else how.node_selector,
        tolerations=how.tolerations,
    )


def pinned(placeholders: Placeholders, cluster: Cluster) -> Placeholders:
    """With what its dispatcher needs to keep them on their type of GPU."""
    if not placeholders.node.gpu:
        return placeholders
    pin = {"gpu_type": cluster.label_for(placeholders.gpu_type), "gpu_selectors": cluster.gpu_selectors}
    return placeholders.model_copy(update=pin)


def recorded(holding: Iterable[Run], jobs: Iterable[Job]) -> set[Run]:
    ended = {attempt.run for job in jobs for attempt in job.attempts if attempt.ended_at}
    return ended.intersection(holding)
