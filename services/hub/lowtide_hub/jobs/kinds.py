"""The ways in which a job runs, as a union that is tagged by `kind`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Literal

from pydantic import Field

from lowtide.api.job_spec import InPlace, JobToleration, Manifest, PreparedMount, TaskOf
from lowtide.kueue import WorkloadTerms, in_queue
from lowtide.messages.runs import ClusterMode, Needed, SshKeys
from lowtide.resources import Resources


@dataclass(frozen=True, slots=True, kw_only=True)
class Containers:
    """Like containers, whose Pods or processes Lowtide makes."""

    image: str | None
    command: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    mounts: tuple[PreparedMount, ...] = ()
    service_account: str | None = None
    privileged: bool = False
    node_selector: dict[str, str] = field(default_factory=dict)
    tolerations: tuple[JobToleration, ...] = ()
    ssh_keys: SshKeys | None = None
    mode: ClusterMode = "single-node"
    per_pod: int = 1
    share: Resources | None = None
    """Each one's part of its Pod, where a Pod has several."""

    @property
    def needs_kubernetes(self) -> bool:
        return bool(self.mounts or self.service_account or self.privileged or self.node_selector or self.tolerations)


@dataclass(frozen=True, slots=True, kw_only=True)
class AsCommand(Containers):
    kind: Literal["command"]

    @property
    def needs(self) -> tuple[Needed, ...]:
        """What must be on its cluster already."""
        return needs_named([each.claim for each in self.mounts if each.claim], self.service_account)


@dataclass(frozen=True, slots=True, kw_only=True)
class AsTask(Containers):
    """An ensemble's task, which runs on its member's nodes. The planner and the gates leave it alone."""

    kind: Literal["task"]
    of: TaskOf

    @property
    def needs(self) -> tuple[Needed, ...]:
        """Nothing, since its ensemble's were checked as that came in."""
        return ()


@dataclass(frozen=True, slots=True, kw_only=True)
class OwnJob:
    """A user's own batch/v1 Job."""

    manifest: Manifest

    @property
    def needs(self) -> tuple[Needed, ...]:
        return self.manifest.needs


@dataclass(frozen=True, slots=True, kw_only=True)
class AsManifest(OwnJob):
    """A dispatcher creates the Job."""

    kind: Literal["manifest"]


@dataclass(frozen=True, slots=True, kw_only=True)
class AsAdopted(OwnJob):
    """The Job exists already, and its cluster's operator resumes it."""

    kind: Literal["adopted"]
    in_place: InPlace


@dataclass(frozen=True, slots=True, kw_only=True)
class AsWorkload:
    """A Workload of Kueue's. Its operator holds and releases it, and Kueue then admits it."""

    kind: Literal["workload"]
    in_place: InPlace
    """Without its `workload`, which is `terms`."""
    terms: WorkloadTerms
    image: str | None
    node_selector: dict[str, str]
    """Only the labels that choose a type of GPU."""

    @property
    def needs(self) -> tuple[Needed, ...]:
        return ()

    @property
    def tolerations(self) -> tuple[JobToleration, ...]:
        return ()

    @property
    def of_its_queue(self) -> Resources:
        """What it takes of its ClusterQueue's quota."""
        return in_queue(self.terms.queue, self.terms.takes) if self.terms.queue else Resources()

    def let_go(self) -> "AsWorkload":
        return replace(self, terms=self.terms.model_copy(update={"is_held": False}))


RunsAs = Annotated[AsCommand | AsTask | AsManifest | AsAdopted | AsWorkload, Field(discriminator="kind")]


def as_task(command: RunsAs, of: TaskOf) -> AsTask:
    return AsTask(kind="task", of=of, **{each.name: getattr(command, each.name) for each in fields(Containers)})


def needs_named(claims: Iterable[str], service_account: str | None) -> tuple[Needed, ...]:
    needs = tuple(Needed(kind="PersistentVolumeClaim", name=claim) for claim in sorted(set(claims)))
    return (*needs, Needed(kind="ServiceAccount", name=service_account)) if service_account else needs
