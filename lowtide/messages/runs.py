"""Between the hub and the dispatchers.

A dispatcher remembers nothing. It asks the hub for its orders, compares them with what its clusters hold, acts
on the difference, and reports what it sees until the orders show that the hub has heard.
"""

from typing import Any, Literal

from pydantic import Field

from lowtide.messages import Call, Event
from lowtide.messages.counters import Counter
from lowtide.pod_runs import PodRuns
from lowtide.pods import GpuSelector, Placement, Toleration
from lowtide.resources import Resources
from lowtide.stretches import Stretches
from lowtide.values import Instant, Value

Executor = Literal["kubernetes", "local"]
ClusterMode = Literal["single-node", "multi-node", "multi-container"]
Progress = Literal["ordered", "created", "running", "ended"]
Outcome = Literal["succeeded", "failed", "timed-out", "stopped", "stuck", "no-room", "lost", "evicted"]
"""`stuck` could not start, as on a bad image; `no-room` found no node or quota; `lost` vanished from its cluster;
`evicted` was ended by Kubernetes, as in a drain, whatever its exit code."""

LOG_TAIL_BYTES = 1 << 20
ORDERS_VALID_SECONDS = 10.0
"""No run is created from orders asked for longer ago than this."""
LEASE_SECONDS = 15.0
"""A cluster stays with its dispatcher for this long after that dispatcher last asked for orders."""


class Run(Value):
    """One attempt at a job, as at most one Kubernetes Job or process."""

    run_id: str
    """Random, 16 hex digits, and never used again."""
    job_id: str
    attempt: int
    namespace: str | None = None
    """Its team's or its manifest's own, in place of the cluster's."""
    name: str | None = None
    """Its manifest's, which its Job keeps."""
    team: str | None = None
    """Whose job it is, since two teams may use one id."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        """Without the team, which is not noted on a run that a dispatcher made before it was upgraded."""
        return self.run_id, self.job_id, self.attempt, self.namespace, self.name


class Volume(Value):
    """A claim or a path on the Node, mounted at `path`."""

    path: str
    claim: str | None = None
    host_path: str | None = None
    sub_path: str | None = None
    read_only: bool = True


class SshKeys(Value):
    """In OpenSSH's formats."""

    private: str = Field(repr=False)
    public: str


def roles_for(size: int) -> tuple[str, ...]:
    """By rank."""
    return ("main", *["worker"] * (size - 1))


class ManifestObjects(Value):
    """A user's own objects, which stand in for those that a workload's other fields would make."""

    job: dict[str, Any] = Field(repr=False)
    companions: tuple[dict[str, Any], ...] = Field((), repr=False)
    may_use_token: bool = True
    """False for a team's Pods that name none of its service accounts."""


class Workload(Value):
    demand: Resources
    """Of each container."""
    size: int = 1
    mode: ClusterMode = "single-node"
    volumes: tuple[Volume, ...] = ()
    ssh_keys: SshKeys | None = None
    service_account: str | None = None
    privileged: bool = False
    checkpoint_seconds: int | None = None
    """If set, a stop waits this long between TERM and KILL."""
    image: str | None = None
    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    max_runtime_seconds: float | None = None
    node_selector: dict[str, str] = {}
    tolerations: tuple[Toleration, ...] = ()
    gpu_type: str | None = None
    """The type of GPU to which its Pods are pinned. With none, they keep off the Nodes whose GPUs have a type."""
    gpu_selectors: tuple[GpuSelector, ...] = ()
    """Those of all its cluster's GPU Nodes and pools. Without any, its Pods are not pinned."""
    brought: ManifestObjects | None = None
    startup_seconds: float = 0
    """That its cluster may take to add a Node, for which a Pod with none is not yet stuck."""


class Order(Value):
    run: Run
    progress: Progress
    """How far the hub knows it to have come. A run past `ordered` is never created again."""
    message: str = ""
    """The last message that the hub heard."""
    workload: Workload | None = None
    """Given only while the run is `ordered` and not to be stopped."""
    stop: bool = False
    paused_until: Instant | None = None
    """A user's own Job is suspended until then. It is resumed on time even if no further order comes."""


class Access(Value):
    """How to reach a cluster."""

    cluster: str
    executor: Executor
    context: str
    """The kubeconfig context. `in-cluster` means the dispatcher's own service account."""
    namespace: str | None = None
    """Overrides the dispatcher's setting."""


class Placeholders(Value):
    """The idle nodes of an ensemble's member. Pods that do nothing hold them, so that an autoscaler keeps them."""

    ensemble: str
    member: str
    count: int
    node: Resources
    gpu_type: str | None = None
    gpu_selectors: tuple[GpuSelector, ...] = ()
    """These two pin them as they do a workload."""
    node_selector: dict[str, str] = {}
    namespace: str | None = None
    """Its team's own, in place of the cluster's."""


class Assignment(Value):
    access: Access
    orders: tuple[Order, ...]
    placeholders: tuple[Placeholders, ...] = ()
    """One for each member that has any node there, even if none is idle. Those of other members are to go."""
    counter: Counter | None = None
    """To be written down before a run is made or removed. Without one, the orders ask for neither."""


class Orders(Value):
    assignments: tuple[Assignment, ...]
    """Every cluster that the asker serves, until it next asks."""
    recorded: frozenset[str]
    """The ids, among the runs held, whose end the hub has stored. Only these may be removed."""
    restored_at: int = 0
    """The counter at the last restore. When it changes, the hub may have forgotten ends that it had recorded."""


class ClusterState(Value):
    """What a dispatcher has found on a cluster that it serves, for the hub to compare with its database."""

    counters: dict[str, int]
    """By database."""
    holding: tuple[Run, ...] = ()
    """Its part of `ListOrders.holding`."""
    restored_at: int = 0
    """As in the last orders."""


class HandedBack(Value):
    """A run whose Job was certainly never created, and now will not be."""

    run: Run
    reason: str


class ListOrders(Call[Orders]):
    """A dispatcher's clusters, with their runs and placeholders. It also hands back runs that could not be sent."""

    topic = "hub.list-orders"

    dispatcher: str
    """Names the asker's spool folder, so it outlives a restart. It is also its address for calls."""
    allow_local: bool
    contexts: tuple[str, ...]
    holding: tuple[Run, ...] = ()
    """Runs that its clusters hold, which its last orders did not list, and which it has not yet heard are recorded."""
    clusters: dict[str, ClusterState] = {}
    """By name. No run is made on one that is missing here."""
    handed_back: tuple[HandedBack, ...] = ()
    """Repeated until the orders no longer list them."""


class RunObserved(Event):
    """A run's whole state, as its dispatcher sees it, so that a later report makes up for any that was lost."""

    topic = "run.observed"

    run: Run
    progress: Progress
    message: str = ""
    """Why it has not started, or why it ended as it did."""
    started_at: Instant | None = None
    ended_at: Instant | None = None
    outcome: Outcome | None = None
    exit_code: int | None = None
    paused_at: Instant | None = None
    """Set while a run that has started is suspended, as when Kueue has preempted it, until a Pod runs again."""
    resumed_at: Instant | None = None
    """When a Pod first ran after its latest suspension."""
    ran: Stretches = ()
    """When it is known to have been running. The hub adds up all that it hears, and charges nothing else."""
    pods: PodRuns = ()
    """Those that have started. The hub adds these up too, where it has meters to read."""
    logs: str = ""
    """The last `LOG_TAIL_BYTES` of an ended run's output."""


class Survey(Value):
    """What a dispatcher found on a cluster."""

    problems: tuple[str, ...] = ()
    """What stops runs from starting there, each with a suggestion. Empty means ready."""
    warnings: tuple[str, ...] = ()
    """What will not work although runs start, such as reading logs."""
    capacity: Resources | None = None
    """What the usable Nodes offer, less other people's Pods. None where there are no Nodes."""
    node_shapes: tuple[Resources, ...] = ()
    """The distinct sizes of those Nodes. A Pod must fit one."""
    tainted_capacity: Resources = Resources()
    """What the other Ready Nodes offer, to Pods that tolerate their taints."""
    gpu_selectors: dict[str, tuple[GpuSelector, ...]] = {}
    """How its Nodes, usable or not, offer each type of GPU. Those of no type are under the empty name."""
    uid: str | None = None
    """That of its namespace kube-system, by which an operator on the cluster finds it."""


class ClusterSurveyed(Event):
    """A dispatcher found this capacity and these problems on a cluster."""

    topic = "cluster.surveyed"

    cluster: str
    at: Instant
    survey: Survey


class SurveyCluster(Call[Survey]):
    """Test access to a cluster now. Any dispatcher may answer."""

    topic = "dispatcher.survey-cluster"

    access: Access


class Needed(Value):
    kind: str
    name: str


class Fit(Value):
    lacks: str = ""
    """What is not there, as in `it has no Secret hf-secret in the namespace ml`."""
    unverified: str = ""
    """What the dispatcher may not look for."""
    has_nodes: bool = False
    no_node: str = ""
    """Why none of its present Nodes would take the Pod, if it has any."""
    fits_tainted: bool = False
    """One of those in the survey's `tainted_capacity` would."""
    gpu_types: tuple[str | None, ...] | None = None
    """The types of GPU on the Nodes that would, with None for those of no type. Not given if no Node was seen."""
    size: Resources | None = None
    """Of each Pod, where the cluster makes it another than its manifest says."""
    sized_by: str = ""
    """What does that, as in `the LimitRange defaults`."""


class CheckFit(Call[Fit]):
    """Whether a cluster has what a manifest needs. Addressed to the dispatcher that serves it, if one does."""

    topic = "dispatcher.check-fit"

    access: Access
    namespace: str | None
    placement: Placement
    needs: tuple[Needed, ...]
    is_made: bool = False
    """The Job exists already, so the dispatcher need not be able to make it."""


class NodeRoom(Value):
    """One Node that can take a Pod."""

    free: Resources
    runs: dict[str, Resources] = {}
    """What Lowtide's runs hold there, by their ids."""


class NodeRooms(Value):
    pod: Resources
    """What the Pod takes of a Node, as its cluster would admit it."""
    nodes: tuple[NodeRoom, ...] | None = None
    """Those with runs on them, and enough of the others that have room. None if Nodes or Pods may not be read."""
    placed: dict[str, int] = {}
    """By the run's id, how many of its Pods have a Node, whichever that is."""


class ReadNodeRooms(Call[NodeRooms]):
    """Who holds the Nodes that a job's Pods could use. Asked before a preemption, so that no survey need list them."""

    topic = "dispatcher.read-node-rooms"

    cluster: str
    namespace: str | None
    placement: Placement
    pods: int
    gpus: float = 0
    """Of each Pod, with those that it claims."""
    gpu_type: str | None = None
    """As in `Workload`."""


class Logs(Value):
    text: str


class ReadLogs(Call[Logs]):
    """The last `LOG_TAIL_BYTES` of a live run's output. Addressed to the dispatcher that serves its cluster."""

    topic = "dispatcher.read-logs"

    cluster: str
    run: Run
