"""What the operator tells the hub of Kueue's Workloads and ClusterQueues."""

from typing import Annotated

from pydantic import Field

from lowtide.pod_runs import PodRuns
from lowtide.resources import QUEUE, RESOURCE_UNITS, Resources
from lowtide.stretches import MOST_STRETCHES, Stretches
from lowtide.values import Amount, Count, Input, Instant, Text

MOST_ADMISSIONS = 16
"""The latest ones are told again in each report, so that a report which was lost costs nothing."""

_Name = Annotated[Text, Field(max_length=253)]


class WorkloadPods(Input):
    size: Resources = Field(description="Of each Pod")
    count: Annotated[Count, Field(ge=1)]


class WorkloadTerms(Input):
    source: _Name = Field(description="The UID of the cluster that it was made on, which under MultiKueue runs nothing")
    namespace: _Name
    name: _Name
    pod_sets: tuple[WorkloadPods, ...] = Field(min_length=1, max_length=100)
    queue: _Name = Field("", description="The ClusterQueue whose quota on its own cluster it needs")
    takes: Resources = Field(Resources(), description="Of that quota")
    is_held: bool = Field(description="Whether it waits for its gate. If not, Kueue alone decides when it starts")


class Admission(Input):
    """One time that Kueue let a Workload run."""

    number: Count
    at: Instant
    cluster: _Name | None = Field(None, description="The MultiKueue worker")
    started_at: Instant | None = None
    ran: Stretches = Field((), max_length=MOST_STRETCHES, description="When its Pods are known to have run")
    pods: PodRuns = Field((), description="Those that started in it")
    evicted_at: Instant | None = None
    reason: _Name = Field("", description="Kueue's, for the eviction")
    message: Annotated[Text, Field(max_length=1000)] = ""


class QueueState(Input):
    quota: dict[str, Amount] = Field(description="What the hub's jobs may use of it, by `cpu`, `mem_gb` and `gpu`")
    wait_seconds: Amount = Field(0, description="How long a released Workload may wait in it")

    def as_room(self, queue: str) -> Resources:
        return in_queue(queue, Resources.of(self.quota))


def in_queue(queue: str, amounts: Resources) -> Resources:
    """The amounts under the names by which a ClusterQueue's quota counts as further room of its cluster."""
    return Resources.of({f"{QUEUE}{queue}/{name}": amounts[name] for name in RESOURCE_UNITS})


def without_queues(vector: Resources) -> Resources:
    kept = {name: amount for name, amount in vector if not name.startswith(QUEUE)}
    return Resources.of(kept) if len(kept) < len(tuple(vector)) else vector
