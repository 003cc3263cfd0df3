"""A team, its limits, and what it has used of them."""

from typing import Annotated

from pydantic import AfterValidator, Field

from lowtide.api.names import DnsLabel, GpuName, KeyPattern, KubernetesName, Name
from lowtide.api.webhooks import WebhookRecord
from lowtide.resources import GPU_TYPE, RESOURCE_UNITS, TOLERANCE, Resources
from lowtide.values import Amount, Count, Input, Instant, Positive, Text, Value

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
    domain: Name = Field("default", description="Names a set of teams that a scaling group may be open to")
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


class Share(Value):
    """A share is the largest part that a team takes of any one of the fleet's resources, from 0 to 1."""

    weight: float
    current: float = Field(description="The share that it holds now")
    recent: float = Field(description="The share that it has held lately. An hour counts half as much after six")
    due: float = Field(description="The share that it would get if every team's unfinished work could start now")
    resource: str = Field(description="The one of which it holds most, or else waits for most")
    running: Resources = Field(description="Of its jobs that are past their gates, and its ensembles' nodes")
    waiting: Resources
    waiting_jobs: int
    summary: str = Field(description="The same in words")

    @property
    def has_work(self) -> bool:
        return bool(self.waiting_jobs) or self.running != Resources()


class TeamRecord(TeamSpec):
    usage: Usage
    share: Share
    tokens: tuple[Token, ...]
    webhooks: tuple[WebhookRecord, ...]


class ChangedTeam(TeamRecord):
    made_secrets: dict[str, str] = Field(
        {}, repr=False, description="By id, for new webhooks that were given none. Shown this once"
    )


class TeamWithToken(ChangedTeam):
    token: str = Field(repr=False)
    """Shown this once. Only its hash is kept."""


class TeamList(Value):
    teams: tuple[TeamRecord, ...]
    admin: Share | None = Field(None, description="For the admin: that of its own jobs, if it has any")


class Identity(Value):
    team: str = Field(description="The one that it acts for, or `admin` or `auditor`")
    is_admin: bool
    is_auditor: bool = False
    user: str | None = Field(None, description="Who has signed in. Null for a token")
    teams: tuple[str, ...] = Field((), description="Those that they are in")
    may_audit: bool = Field(False, description="They are an auditor whenever they choose no team")
    may_start_now: bool = Field(False, description="It may start a job that waits for a cleaner time")
