"""What an algorithm sees, what it may answer, and the class that it extends. A plugin needs nothing else."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Generic, TypeVar

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from lowtide.api.ensembles import Pace
from lowtide.errors import Fault
from lowtide.values import Input, Value
from lowtide_hub.ensembles.runtimes import Runtime, pooled

M = TypeVar("M", bound=Value)


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    busy: int
    min_size: int
    limit: int
    """The most nodes that it can have now, given its maximum, its cluster's room and its team's quota."""
    pace: Pace = "free"
    price_per_node_hour: float = 0
    co2_g_per_node_hour: float = 0
    """For ranking members: assumed watts are levelled with the others'."""
    is_marginal: bool = False
    """Its carbon rests on marginal values, and must not be compared with that of a member whose carbon does not."""
    barred: frozenset[str] = frozenset()
    """The groups whose tasks would run into its cluster's maintenance."""
    cost_per_node_hour: float | None = None
    """At its cluster's prices, in the fleet's currency. None if that has none, and NaN if they do not tell."""
    is_home: bool = False
    """It is on the cluster where the ensemble would have run without Lowtide."""

    @property
    def ceiling(self) -> int:
        """The most nodes that tasks may use now."""
        return min(self.limit, self.min_size) if self.pace == "narrow" else self.limit

    def can_hold(self, group: "Group") -> bool:
        """Whether it may grow wide enough for a task of the group now."""
        return self.name in group.on and self.ceiling >= group.nodes and group.name not in self.barred


@dataclass(frozen=True)
class Record:
    """How a group has fared on one member."""

    succeeded: int = 0
    failed: int = 0
    running_seconds: tuple[float, ...] = ()
    """So far, for each task that is out."""
    runtime: Runtime = field(default_factory=Runtime)
    """Of the tasks that succeeded, here or in the ensemble that the model came from."""

    @property
    def results(self) -> int:
        return self.runtime.samples + self.failed

    @property
    def tries(self) -> int:
        return self.results + len(self.running_seconds)


@dataclass(frozen=True)
class Group:
    name: str
    waiting: int
    nodes: int
    priority: int
    on: Mapping[str, Record]
    """The members that can take it, of those that this algorithm rules."""
    stated_seconds: float | None = None
    most_seconds: float | None = None
    """The longest that a task can run, over all its attempts, if the group has a `max_runtime_minutes`."""

    @property
    def runtime(self) -> Runtime:
        return pooled(record.runtime for record in self.on.values())


@dataclass(frozen=True)
class Queue:
    """The members that one algorithm rules, and the groups that they can take, in the order that they came in."""

    members: Sequence[Member]
    groups: Sequence[Group]
    succeeded: int = 0
    failed: int = 0
    running: int = 0
    """These three count the tasks of these groups, on any member of the ensemble."""
    check_seconds: float = 10
    """As the ensemble was submitted with."""
    seed: str = ""
    """The ensemble's own, for an algorithm that was given none."""
    carbon_price: float = inf
    """The most that a tonne saved may cost, in the fleet's currency."""

    @property
    def waiting(self) -> int:
        return sum(group.waiting for group in self.groups)

    @property
    def is_idle(self) -> bool:
        return not self.waiting and not any(member.busy for member in self.members)


@dataclass(frozen=True)
class Scale:
    """It is held between the member's minimum and its ceiling, and never takes a node from a running task."""

    member: str
    size: int
    reason: str


@dataclass(frozen=True)
class Submit:
    """Launch one task now. It is dropped if the member has too few free nodes."""

    group: str
    member: str
    reason: str


@dataclass(frozen=True)
class Terminate:
    """Launch nothing more, and give up the nodes as the running tasks end."""

    reason: str
    has_failed: bool = False


@dataclass(frozen=True)
class Recheck:
    every_seconds: float
    reason: str


Action = Scale | Submit | Terminate | Recheck


@dataclass(frozen=True)
class Decision(Generic[M]):
    memory: M
    actions: Sequence[Action] = ()


@dataclass(frozen=True)
class Work:
    """The tasks of a group that an algorithm still expects to launch, and where it would rather."""

    group: Group
    count: int
    members: Sequence[str]


class Algorithm(Input, Generic[M]):
    """Its fields are its options, which users write in camelCase. `M` is its memory, whose defaults are its start.

    Its methods are pure. All that it wants to remember goes into the memory, which is stored with what it decided.
    """

    model_config = ConfigDict(alias_generator=to_camel)

    @abstractmethod
    def check(self, queue: Queue, memory: M) -> Decision[M]:
        """Once in each check interval."""

    @abstractmethod
    def fill(self, queue: Queue, memory: M) -> Decision[M]:
        """Whenever nodes may have come free: as tasks end, and after a check."""

    def work_left(self, queue: Queue) -> list[Work]:
        """What a deadline is planned for."""
        return [Work(group, group.waiting, tuple(group.on)) for group in queue.groups if group.waiting]

    def faults(self, tasks: int) -> Iterable[Fault]:
        """What is wrong with its options, if its members can take this many tasks."""
        return ()

    @property
    def default_count(self) -> int:
        """Of a group that states none."""
        return 1

    @classmethod
    def memory_type(cls) -> type[M]:
        generics = (getattr(base, "__pydantic_generic_metadata__", None) for base in cls.__mro__)
        memory: type[M] = next(generic["args"][0] for generic in generics if generic and generic["args"])
        return memory
