"""An ensemble as a user writes it."""

from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue

from lowtide.api.cluster_spec import Node
from lowtide.api.job_spec import Command, Environment, Image, Minutes, Mount, ShortText
from lowtide.api.names import DnsLabel, GpuName, Labels, Name
from lowtide.values import Amount, Count, Input, Instant, Integer, Positive, Text, digest_of

DEFAULT_ALGORITHM = "workload-demand"
MOST_MEMBERS, MOST_GROUPS, MOST_NODES = 16, 1000, 10_000
SHORTEST_CHECK_SECONDS, LONGEST_CHECK_SECONDS = 0.05, 86400.0

ShortName = Annotated[Name, Field(max_length=63)]
Size = Annotated[Count, Field(le=MOST_NODES)]


class AlgorithmChoice(Input):
    name: ShortText = DEFAULT_ALGORITHM
    options: dict[Text, JsonValue] = {}


Choice = Annotated[AlgorithmChoice, BeforeValidator(lambda given: {"name": given} if isinstance(given, str) else given)]


class MemberSpec(Input):
    """An elastic pool of like nodes on one cluster."""

    name: ShortName
    cluster: Name
    node: Node
    gpu_type: GpuName | None = Field(None, description="By default, the most plentiful that fits, whole NVIDIA first")
    size: Size | None = Field(None, description="Its nodes at the start. By default, `min_size`")
    min_size: Size = 0
    max_size: Annotated[Size, Field(ge=1)] | None = Field(None, description="By default, `size`, and at least 1")
    price_per_node_hour: Amount = Field(0, description="In any one currency")
    node_selector: Labels = Field({}, description="Given to its tasks' Pods and its placeholders")
    algorithm: Choice | None = Field(None, description="Rules this member in place of the ensemble's")

    @property
    def first_size(self) -> int:
        return self.min_size if self.size is None else self.size

    @property
    def largest_size(self) -> int:
        return self.max_size or max(1, self.first_size)


class GroupSpec(Input):
    """Like tasks, kept as a count."""

    name: ShortName
    count: Annotated[Count, Field(ge=1)] | None = Field(None, description="1; under workload-success, what it takes")
    nodes: Annotated[Size, Field(ge=1)] = Field(1, description="The whole nodes that each task takes")
    priority: Integer = Field(0, description="Higher goes first, under every algorithm")
    members: tuple[ShortName, ...] = Field((), description="Those that it may run on. Empty means all")
    image: Image | None = None
    command: Command = ()
    env: Environment = {}
    mounts: tuple[Mount, ...] = Field((), max_length=100)
    service_account: DnsLabel | None = None
    ssh: bool = False
    runtime_minutes: Minutes | None = Field(None, description="An estimate, used until real runtimes are learned")
    max_runtime_minutes: Minutes | None = Field(
        None, description="Stops a task that runs longer, so the ensemble can safely wait longer"
    )
    retries: Annotated[Count, Field(le=100)] = 0


Groups = Annotated[tuple[GroupSpec, ...], Field(min_length=1, max_length=MOST_GROUPS)]


class EnsembleSpec(Input):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "name": "sweep",
                    "members": [{"name": "small", "cluster": "here", "node": {"cpu": 1, "mem_gb": 1}, "max_size": 4}],
                    "jobs": [{"name": "nap", "command": ["sleep", "2"], "count": 20}],
                }
            ]
        }
    )

    name: ShortName = Field(description="Its team's own. It never runs twice, even once it has ended")
    check_seconds: Annotated[Positive, Field(ge=SHORTEST_CHECK_SECONDS, le=LONGEST_CHECK_SECONDS)] = Field(
        10, description="How often the algorithm may resize or end it. Free nodes are filled at once"
    )
    algorithm: Choice = AlgorithmChoice()
    members: tuple[MemberSpec, ...] = Field(min_length=1, max_length=MOST_MEMBERS)
    jobs: Groups
    deadline_minutes: Minutes | None = Field(None, description="From submission to the last task's end")
    deadline: Instant | None = Field(None, description="When the last task must have ended")
    model_from: ShortName | None = Field(
        None, description="An earlier ensemble, whose runtimes it starts from, by the names of groups and members"
    )
    home_cluster: Name | None = Field(None, description="Where it would have run without Lowtide")
    team: Name | None = Field(None, description="Lets the admin submit on a team's behalf, within its limits")
    scaling_group: Name | None = None
    user: ShortText | None = None
    project: ShortText | None = None

    def digest(self) -> str:
        return digest_of(self, without="name")


class MoreJobs(Input):
    """A group that the ensemble has already needs only its name and a count."""

    jobs: Groups
