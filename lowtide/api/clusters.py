"""Clusters as the API shows them."""

from typing import Literal

from pydantic import Field

from lowtide.api.cluster_spec import ClusterSpec, Totals
from lowtide.values import Instant, Value

Status = Literal["ready", "unreachable", "unknown"]


class GpuTypeRecord(Value):
    """A type as the API shows it, whether it was declared or found."""

    count: float = Field(description="How many are planned with")
    available: float
    watts: float
    watts_assumed: bool
    price_hour: float | None


class Available(Value):
    """Capacity, less ensembles' nodes and the jobs that are past their gates."""

    cpu_available: float
    mem_available_gb: float
    gpu_available: float


class RecordResources(Available, Totals):
    pass


class StrandedJob(Value):
    job_id: str
    team: str


class ClusterRecord(Available, ClusterSpec):
    resources: RecordResources
    gpu_types: dict[str, GpuTypeRecord] = Field({}, description="Those in `gpus`, and those found on Nodes and pools")
    runs: int = Field(0, description="How many jobs and tasks hold room there. A drained cluster has none")
    stranded: tuple[StrandedJob, ...] = Field(
        (), description="While it is cordoned, the jobs that wait with a checkpoint only there. A team sees its own"
    )
    status: Status
    message: str
    warnings: tuple[str, ...]
    surveyed_at: Instant | None
    uid: str | None = None
    """That of its namespace kube-system, once a dispatcher has read it."""


class ClusterList(Value):
    clusters: tuple[ClusterRecord, ...]
