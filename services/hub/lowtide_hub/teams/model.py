"""A team, its limits, and what it has used of them."""

import hashlib
from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator, Field

from lowtide.errors import Refusal, suggest_one_of
from lowtide.resources import GPU_TYPE, RESOURCE_UNITS, TOLERANCE, Resources
from lowtide.values import Amount, Count, Input, Instant, Positive, Text, Value
from lowtide_hub.names import DnsLabel, GpuName, KeyPattern, KubernetesName, Name

ADMIN = "admin"
"""The team of the admin's own jobs."""


def _not_admin(name: str) -> str:
    if name.lower() == ADMIN:
        raise ValueError("is the name under which the admin's own jobs are kept; choose another")
    return name


class Quota(Input):
    """The most that a team may run at once. The rest waits. A missing value sets no limit."""

    cpu: Amount | None = None
    mem_gb: Amount | None = None
    gpu: Amount | None = Field(None, description="Of all types together")
    gpus: dict[GpuName, Amount] = Field({}, max_length=100, description="By type", examples=[{"a100": 2}])
    jobs: Count | None = Field(None, description="Those that wait count too, and one more is refused")

    def __hash__(self) -> int:
        return hash((self.cpu, self.mem_gb, self.gpu, self.jobs))

    @property
    def at_once(self) -> dict[str, float]:
        """By resource, as in `cpu` or `gpu/a100`."""
        limits = {name: most for name in RESOURCE_UNITS if (most := getattr(self, name)) is not None}
        return limits | {GPU_TYPE + name: most for name, most in self.gpus.items()}

    def left_beside(self, held: Resources) -> dict[str, float]:
        return {name: max(0.0, round(most - held[name], 9)) for name, most in self.at_once.items()}

    def exceeded_by(self, demand: Resources) -> dict[str, float]:
        """The limits that are less than the demand, by resource."""
        return {name: most for name, most in self.at_once.items() if demand[name] > most + TOLERANCE}

    def why_no_more_jobs(self, unfinished: int) -> str:
        if self.jobs is None or unfinished < self.jobs:
            return ""
        return f"the team's quota is {self.jobs} jobs; {unfinished} wait or run, and this adds 1"


class TeamSpec(Input):
    name: Annotated[Name, AfterValidator(_not_admin)]
    domain: Name = "default"
    groups: tuple[Annotated[Text, Field(min_length=1, max_length=1000)], ...] = Field(
        (), max_length=1000, description="The single-sign-on groups that belong to it"
    )
    weight: Annotated[Positive, Field(ge=0.001, le=1_000_000)] = Field(1, description="Its share of contended room")
    quota: Quota = Field(Quota(), json_schema_extra={"default": {}})
    carbon_budget_g: Amount | None = Field(None, description="For each calendar month, in UTC")
    home_cluster: Name | None = Field(None, description="Its jobs' baseline, in place of their own. It pins nothing")
    max_priority: Count = Field(10, description="The highest `priority` that its jobs may have")
    namespace: DnsLabel | None = Field(None, description="Where its Jobs are made. By default, the cluster's")
    service_accounts: tuple[DnsLabel, ...] = Field((), description="Those that its jobs may run as")
    priority_classes: tuple[KubernetesName, ...] = Field((), description="Those that its manifests may name")
    allowed_taints: tuple[KeyPattern, ...] = Field((), description="The keys of those that its jobs may tolerate")
    allowed_node_labels: tuple[KeyPattern, ...] = Field(("*",), description="The keys by which they may select Nodes")
    allow_local: bool = Field(False, description="Local clusters, which amounts to a shell on the dispatcher's host")
    allow_host_paths: bool = Field(False, description="Folders that are paths on a Node")
    allow_privileged: bool = Field(False, description="Privileged containers")
    allow_start_now: bool = Field(False, description="Opening its own jobs' gates")


class Token(Value):
    """All that is kept of a team's token, besides its hash."""

    token_id: str
    team: str
    created_at: Instant
    expires_at: Instant | None = None


def hash_token(secret: str) -> str:
    """A token is 256 random bits, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Usage(Value):
    unfinished: Resources = Resources()
    jobs: int = 0
    receipts_g: float = 0
    """Of jobs that ended this month."""
    estimates_g: float = 0
    """Of jobs that have not ended."""

    def plus(self, demand: Resources, estimate_g: float) -> "Usage":
        return Usage(
            unfinished=self.unfinished + demand,
            jobs=self.jobs + 1,
            receipts_g=self.receipts_g,
            estimates_g=self.estimates_g + estimate_g,
        )


class UseRecord(Value):
    """A team's recent use, as it was last stored."""

    name: str
    hours: Resources
    at: Instant


def unknown_team(name: str, known: Collection[str] = ()) -> Refusal:
    suggestion = suggest_one_of(name, known) if known else "Ask an admin to add it"
    return Refusal.of("known-team", "team", "is not a team", suggestion, value=name)
