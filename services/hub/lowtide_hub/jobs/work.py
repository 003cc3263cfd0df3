"""An admitted job's work, as the hub keeps it. `JobSpec` is the flat view that preparers and the API have of it."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache, reduce

from lowtide.annotations import pods_and_waves
from lowtide.api.job_spec import Manifest
from lowtide.pods import Placement
from lowtide.resources import Resources
from lowtide.values import Instant
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.kinds import AsAdopted, AsTask, AsWorkload, Containers, OwnJob, RunsAs

KUBERNETES_GRACE_SECONDS = 30


@dataclass(frozen=True, slots=True)
class PodSet:
    size: Resources
    """Of each Pod, with its scaling group's overhead."""
    count: int = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Work:
    job_id: str
    team: str
    pod_sets: tuple[PodSet, ...]
    runs_as: RunsAs
    runtime_minutes: float
    asked: Resources | None = None
    """What each container asked for, where overhead was added to that."""
    max_runtime_minutes: float | None = None
    series: str | None = None
    not_before: Instant | None = None
    after: tuple[str, ...] = ()
    deadline: Instant | None = None
    deadline_minutes: float | None = None
    priority: int = 0
    preemptible: bool = False
    gpu_type: tuple[str, ...] = ()
    retries: int = 0
    migratable: bool = False
    pausable: bool = False
    checkpoint_seconds: int = 30
    scaling_group: str = "default"
    affinity_clusters: tuple[str, ...] = ()
    may_run_locally: bool = True
    home_cluster: str | None = None
    data_gb: float = 0
    namespace: str | None = None
    user: str | None = None
    user_verified: bool = False
    project: str | None = None

    @property
    def demand(self) -> Resources:
        """What is planned, reserved and charged: the sum of its Pods, and for a Workload its part of its queue."""
        sets = self.pod_sets
        if isinstance(self.runs_as, AsWorkload):
            return total_of(sets) + self.runs_as.of_its_queue
        return sets[0].size if len(sets) == 1 and sets[0].count == 1 else total_of(sets)

    @property
    def pods(self) -> int:
        return sum(each.count for each in self.pod_sets)

    @property
    def largest_pod(self) -> Resources:
        return reduce(Resources.at_least, (each.size for each in self.pod_sets))

    @property
    def per_container(self) -> Resources:
        """With overhead. A Pod of a user's own Job counts as one container."""
        return (isinstance(self.runs_as, Containers) and self.runs_as.share) or self.largest_pod

    @property
    def placement(self) -> Placement:
        if isinstance(how := self.runs_as, OwnJob):
            return how.manifest.placement
        return Placement(size=self.largest_pod, selector=how.node_selector, tolerations=how.tolerations)

    @property
    def picks_nodes(self) -> bool:
        """Whether more than its size decides which Nodes can take it."""
        how = self.runs_as
        return isinstance(how, OwnJob) or bool(how.node_selector or how.tolerations)

    @property
    def grace(self) -> timedelta:
        """The time between TERM and KILL when it is stopped in order to run again."""
        if not self.manifest:
            return timedelta(seconds=self.checkpoint_seconds)
        stated = self.manifest.job["spec"]["template"]["spec"].get("terminationGracePeriodSeconds")
        return timedelta(seconds=min(max(0, stated), 2**31) if isinstance(stated, int) else KUBERNETES_GRACE_SECONDS)

    @property
    def checkpoints(self) -> bool:
        """Whether a run that is stopped keeps its progress."""
        return self.migratable or self.pausable

    @property
    def pauses_in_place(self) -> bool:
        """Whether a pause suspends its Job, which stays the same and keeps its room."""
        return isinstance(self.runs_as, OwnJob)

    @property
    def resumes_as_a_new_run(self) -> bool:
        """Whether its checkpoint holds all its progress. A new Job would repeat the completions of the old one."""
        of_job = self.manifest.job["spec"] if self.manifest else {}
        return self.checkpoints and pods_and_waves(of_job.get("parallelism"), of_job.get("completions"))[1] == 1

    @property
    def is_task(self) -> bool:
        """Whether an ensemble places and starts it, and not the planner and the gates."""
        return isinstance(self.runs_as, AsTask)

    @property
    def is_adopted(self) -> bool:
        """Whether it exists already, so that an operator starts it and no dispatcher hears of it."""
        return isinstance(self.runs_as, AsAdopted | AsWorkload)

    @property
    def is_left_to_kueue(self) -> bool:
        """Whether it is a Workload that is not held, or no longer. It is not planned, and no gate opens for it."""
        return isinstance(self.runs_as, AsWorkload) and not self.runs_as.terms.is_held

    @property
    def adopted_on(self) -> str | None:
        """What its operator finds it by: an adopted Job's cluster, or `workloads_of` a Workload's."""
        if isinstance(self.runs_as, AsWorkload):
            return workloads_of(self.runs_as.terms.source)
        return self.home_cluster if self.is_adopted else None

    @property
    def ensemble(self) -> str | None:
        return self.runs_as.of.ensemble if isinstance(self.runs_as, AsTask) else None

    @property
    def manifest(self) -> Manifest | None:
        return self.runs_as.manifest if isinstance(self.runs_as, OwnJob) else None

    def may_use(self, cluster: Cluster) -> bool:
        is_open = self.scaling_group in cluster.groups and (self.may_run_locally or cluster.spec.executor != "local")
        return is_open and (not self.affinity_clusters or cluster.name in self.affinity_clusters)


def workloads_of(source: str) -> str:
    """The name for the Workloads of the cluster with that UID. No cluster can have it, as it holds a slash."""
    return f"kueue/{source}"


@lru_cache(maxsize=4096)
def total_of(pod_sets: tuple[PodSet, ...]) -> Resources:
    """Add up pod sets. Each is multiplied in decimal, so that three Pods of 2.2 CPUs are 6.6 and not a hair more."""
    return Resources.total(
        Resources.of({name: float(Decimal(str(amount)) * each.count) for name, amount in each.size})
        for each in pod_sets
    )
