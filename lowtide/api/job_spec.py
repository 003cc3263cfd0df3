"""What a job asks for, as users and preparers see it. The hub keeps it as a `Work`."""

import re
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from lowtide.api.names import DEFAULT_GROUP, DnsLabel, GpuName, Labels, Name, check_labels
from lowtide.api.teams import ADMIN
from lowtide.graphs import MOST_STEPS
from lowtide.kueue import WorkloadTerms
from lowtide.messages.runs import ClusterMode, ManifestObjects, Needed, SshKeys, Volume
from lowtide.pods import Placement, Toleration
from lowtide.resources import Resources
from lowtide.runtimes import ASSUMED_MINUTES, LONGEST_MINUTES
from lowtide.values import Amount, Count, Input, Instant, Integer, Positive, Text, Value

Network = Literal["none", "loopback", "headless-service"]


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]*", name):
        raise ValueError("is not a variable's name; use letters, digits and '_', and start with no digit")
    return name


def _image_name(name: str) -> str:
    if not re.fullmatch(r"[!-~]{1,512}", name):
        raise ValueError("is not an image's name; write it as in busybox:latest, with no spaces")
    return name


def _not_one_string(command: object) -> object:
    if isinstance(command, str):
        raise ValueError('must be a list, as no shell reads it; write ["sh", "-c", "..."] if you need one')
    return command


def _as_list(names: object) -> object:
    return [names] if isinstance(names, str) else () if names is None else names


GpuTypes = Annotated[
    tuple[GpuName, ...],
    Field(max_length=100),
    BeforeValidator(_as_list, json_schema_input_type=str | list[str] | None),
]
Minutes = Annotated[Positive, Field(le=LONGEST_MINUTES)]
ShortText = Annotated[Text, Field(max_length=253)]
Image = Annotated[str, AfterValidator(_image_name)]
Command = Annotated[tuple[Text, ...], BeforeValidator(_not_one_string)]
Environment = dict[Annotated[str, AfterValidator(_variable_name)], Text]


class JobToleration(Toleration):
    """As in a Pod's spec."""

    model_config = ConfigDict(extra="forbid")

    operator: Literal["Equal", "Exists"] = "Equal"
    effect: Literal["", "NoSchedule", "PreferNoSchedule", "NoExecute"] = ""

    @model_validator(mode="after")
    def _is_one_that_kubernetes_takes(self) -> Self:
        if self.operator == "Exists" and self.value:
            raise ValueError("has a value beside the operator Exists; leave one of them out")
        if self.key or self.operator != "Exists":
            check_labels({self.key: self.value})
        return self


class JobOptions(Value):
    """What admission passes on as the user wrote it."""

    runtime_minutes: Minutes = Field(
        ASSUMED_MINUTES, description="An estimate. Left out, it is learned. A job that overruns is flagged, not stopped"
    )
    max_runtime_minutes: Minutes | None = Field(None, description="Stops an attempt that runs longer")
    series: Annotated[ShortText, Field(min_length=1)] | None = Field(
        None, description="Names the team's runs that are alike, to learn their runtime. By default, image and command"
    )
    not_before: Instant | None = Field(None, description="Its earliest start")
    after: tuple[Name, ...] = Field(
        (), max_length=MOST_STEPS, description="The ids of its team's jobs that must have completed first"
    )
    image: Image | None = Field(None, description="By default, busybox. Naming one rules out local clusters")
    command: Command = Field(
        (), description="The program and its arguments; no shell reads them. Left out, a named image's entrypoint runs"
    )
    env: Environment = {}
    affinity_clusters: tuple[Name, ...] = Field((), description="The clusters it may run on. Empty means all")
    home_cluster: Name | None = Field(None, description="Where it would have run without Lowtide, and its data lies")
    data_gb: Amount = Field(0, description="Its data, which keeps it at home unless a route has a transfer figure")
    priority: Integer = Field(0, description="Who gets room first when there is too little")
    preemptible: bool = Field(False, description="It may be stopped for more urgent work, and then runs again")
    gpu_type: GpuTypes = Field((), description="The type of GPU that it needs, or a list. By default, any whole NVIDIA")
    retries: Annotated[Count, Field(le=100)] = Field(
        0, description="Further attempts after a failure or an eviction, each planned anew"
    )
    migratable: bool = Field(False, description="It saves a checkpoint on SIGTERM, and resumes from it anywhere")
    pausable: bool = Field(
        False, description="It saves a checkpoint on SIGTERM, so it may sit out dirty hours. It is preemptible too"
    )
    checkpoint_seconds: Annotated[Count, Field(ge=1, le=3600)] = Field(
        30, description="The time that it gets for that, or to stop when it is preempted"
    )
    cluster_size: Integer = Field(1, description="How many like containers it has")
    ssh: bool = Field(False, description="Give its containers one key pair, made for this job")
    service_account: DnsLabel | None = Field(None, description="Only one that its team is allowed")
    privileged: bool = Field(False, description="Only if its team is allowed that")
    node_selector: Labels = Field({}, max_length=100, description="The labels that its Nodes must have")
    tolerations: tuple[JobToleration, ...] = Field((), max_length=100, description="The taints that they may have")
    user: ShortText | None = Field(
        None, description="A label for reports; it grants nothing. Whoever has signed in, or by default the team"
    )
    project: ShortText | None = Field(None, description="Another such label")


class Mount(Input):
    path: Annotated[Text, Field(max_length=4096)] = Field(description="Absolute, and with no `..`")
    vfolder: ShortText = Field(description="The name of one of the hub's folders")
    mode: ShortText = Field("ro", json_schema_extra={"enum": ["ro", "rw"]})
    """Checked with the mount's other parts, so that a wrong mode hides no fault in them."""


class PreparedMount(Volume):
    vfolder: str
    mode: Literal["ro", "rw"]


class ClusterConfig(Value):
    roles: tuple[str, ...] = ("main",)
    """By rank."""
    network: Network = "none"
    ssh_public_key: str | None = None


class Manifest(ManifestObjects):
    """A batch/v1 Job with its companions, and what admission read from them."""

    name: str | None
    name_prefix: str | None = None
    namespace: str | None = None
    images: tuple[str, ...]
    placement: Placement
    needs: tuple[Needed, ...] = ()
    """What must be on its cluster already."""
    queue: str | None = None
    """Kueue's."""
    notes: tuple[str, ...] = ()
    """What was assumed or changed."""


class InPlace(Input):
    """A Job or a Workload that exists already. Its operator resumes it and reports on it, and no dispatcher does."""

    uid: ShortText
    created_at: Instant
    deadline: Instant | None = Field(None, description="The one in its annotation, as last heard")
    next_run_at: Instant | None = Field(None, description="When its CronJob is next due. No deadline lies after that")
    refusal: Annotated[Text, Field(max_length=1000)] = Field(
        "", description="Why it was refused before. It runs all the same, so it is now taken in only to be counted"
    )
    workload: WorkloadTerms | None = Field(None, description="Given in place of a manifest, for a Workload of Kueue's")

    def capped(self, deadline: datetime) -> datetime:
        return min(deadline, self.next_run_at or deadline)


class TaskOf(Value):
    ensemble: str
    group: str
    member: str
    node_selector: dict[str, str] = {}


class JobSpec(JobOptions):
    """An admitted job. `cpu`, `mem_gb` and `gpu` are what it asked for each container."""

    job_id: str
    team: str = ADMIN
    user_verified: bool = Field(False, description="Its `user` signed in to submit it, and is not self-declared")
    cpu: float
    mem_gb: float
    gpu: int
    deadline: Instant | None = None
    deadline_minutes: float | None = None
    scaling_group: str = DEFAULT_GROUP
    cluster_mode: ClusterMode = "single-node"
    cluster_config: ClusterConfig = ClusterConfig()
    mounts: tuple[PreparedMount, ...] = ()
    namespace: str | None = None
    may_run_locally: bool = True
    per_container: Resources
    """With the group's overhead."""
    total: Resources
    ssh_keys: SshKeys | None = None
    task: TaskOf | None = None
    manifest: Manifest | None = None
    in_place: InPlace | None = None
