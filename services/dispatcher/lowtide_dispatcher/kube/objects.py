"""The parts of Kubernetes objects that the dispatcher reads."""

from datetime import datetime
from functools import cached_property

from pydantic import AliasPath, Field

from lowtide.kube.evictions import EvictablePod
from lowtide.kube.objects import BatchJob, Conditioned, Resource
from lowtide.messages.runs import Run
from lowtide.pods import Amounts, Fragment, Taint
from lowtide_dispatcher.kube.naming import run_of


class OfRun(Conditioned):
    @cached_property
    def run(self) -> Run | None:
        return run_of(self.metadata)


class RunJob(OfRun, BatchJob):
    completed_indexes: str = Field("", validation_alias=AliasPath("status", "completedIndexes"))
    failed_indexes: str = Field("", validation_alias=AliasPath("status", "failedIndexes"))

    @property
    def is_held(self) -> bool:
        """Whether it is suspended, or the Job controller has yet to note that it no longer is."""
        return self.is_suspended or bool(self.condition("Suspended"))

    def let_go_at(self, now: datetime) -> datetime:
        """Since when it may make Pods, which is `now` while it is held."""
        if self.is_held:
            return now
        resumed = self.condition("Suspended", "False")
        return (resumed and resumed.last_transition_time) or self.start_time or self.metadata.creation_timestamp


class Deployment(Conditioned):
    @property
    def complaint(self) -> str:
        """Why its Pods cannot be created, less the Pod's name, which differs with each try."""
        failure = self.condition("ReplicaFailure")
        return (failure.message.partition("is forbidden: ")[2] or failure.message) if failure else ""


def lists_index(indexes: str, index: int) -> bool:
    """Whether `indexes`, written as in `1,3-5`, include the index."""
    spans = (span.split("-") for span in indexes.split(",") if span)
    return any(int(span[0]) <= index <= int(span[-1]) for span in spans)


class Event(Resource):
    about_uid: str = Field("", validation_alias=AliasPath("involvedObject", "uid"))
    message: str = ""


class Node(Conditioned):
    unschedulable: bool = Field(False, validation_alias=AliasPath("spec", "unschedulable"))
    taints: tuple[Taint, ...] = Field((), validation_alias=AliasPath("spec", "taints"))
    allocatable: Amounts = Field({}, validation_alias=AliasPath("status", "allocatable"))

    @property
    def takes_pods(self) -> bool:
        return bool(self.condition("Ready")) and not self.unschedulable


class Named(Fragment):
    name: str


class ResourceSlice(Resource):
    """Devices that a driver offers through dynamic resource allocation."""

    driver: str = Field("", validation_alias=AliasPath("spec", "driver"))
    node_name: str = Field("", validation_alias=AliasPath("spec", "nodeName"))
    pool: str = Field("", validation_alias=AliasPath("spec", "pool", "name"))
    pool_generation: int = Field(0, validation_alias=AliasPath("spec", "pool", "generation"))
    devices: tuple[Named, ...] | None = Field(None, validation_alias=AliasPath("spec", "devices"))


class Pod(OfRun, EvictablePod):
    claims: tuple[Named, ...] = Field((), validation_alias=AliasPath("spec", "resourceClaims"))
