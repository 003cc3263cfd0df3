"""An ensemble as the hub keeps it. Its size does not depend on how many tasks it has."""

from datetime import datetime, timedelta
from typing import TypedDict, Unpack

from pydantic import JsonValue

from lowtide.api.ensemble_spec import AlgorithmChoice, EnsembleSpec, GroupSpec, MemberSpec
from lowtide.api.ensembles import Pace, Phase
from lowtide.resources import Resources
from lowtide.values import LARGEST_AMOUNT, Instant, Value
from lowtide_hub.ensembles.runtimes import UNKNOWN_SECONDS, Runtime, pooled
from lowtide_hub.jobs.edits import edited

SIZING = ("scale-up", "scale-down", "terminate")


class Tally(Value):
    succeeded: int = 0
    failed: int = 0
    runtime: Runtime = Runtime()


class GroupState(Value):
    spec: GroupSpec
    added_at: Instant
    count: int
    launched: int = 0
    cancelled: int = 0
    on: dict[str, Tally]
    """By each member that can take it."""
    verified_user: str | None = None
    """Who signed in to add it. Its tasks are theirs, whoever submitted the ensemble."""

    @property
    def waiting(self) -> int:
        return self.count - self.launched

    @property
    def stated_seconds(self) -> float | None:
        return self.spec.runtime_minutes and self.spec.runtime_minutes * 60


class MemberState(Value):
    spec: MemberSpec
    footprint: Resources
    """What a node takes from its cluster, with its scaling group's overhead."""
    size: int = 0
    limit: int = 0
    """The most that it could have had at the last check."""
    pace: Pace = "free"
    pace_reason: str = ""
    co2_g_per_node_hour: float = 0
    turnaround: Runtime = Runtime()
    held_node_seconds: float = 0
    worked_node_seconds: float = 0
    """By tasks that have ended."""
    note: str = ""
    """What keeps it under its maximum."""
    has_ended: bool = False


class MemberEdit(TypedDict, total=False):
    size: int
    limit: int
    pace: Pace
    pace_reason: str
    co2_g_per_node_hour: float
    held_node_seconds: float
    note: str
    has_ended: bool


class Crew(Value):
    """The members that one algorithm rules."""

    algorithm: AlgorithmChoice
    members: tuple[str, ...]
    memory: dict[str, JsonValue] = {}
    check_seconds: float
    check_at: Instant
    verdict: str = ""
    """Why its algorithm has ended it."""
    has_failed: bool = False


class Task(Value):
    """It holds its nodes from its launch until its job has ended, and between attempts."""

    group: str
    member: str
    index: int
    nodes: int
    launched_at: Instant


class EnsembleEdit(TypedDict, total=False):
    """The fields that change after an ensemble is accepted."""

    phase: Phase
    message: str
    restored: bool
    held_in: Phase | None
    groups: dict[str, GroupState]
    members: dict[str, MemberState]
    crews: tuple[Crew, ...]
    out: dict[str, Task]
    refused: Task | None
    is_due: bool
    waited_seconds: float
    stepped_at: datetime
    last_task_ended_at: datetime
    ended_at: datetime


class Ensemble(Value):
    spec: EnsembleSpec
    """Of its `jobs`, only the first is kept here, since `groups` holds them all."""
    key: str = ""
    """Read it as `id`."""
    digest: str = ""
    uid: str
    """Keeps its jobs' ids apart from any other job's, and seeds its draws."""
    team: str
    verified_user: str | None = None
    namespace: str | None = None
    submitted_at: Instant
    deadline: Instant | None = None
    phase: Phase = Phase.RUNNING
    message: str = ""
    restored: bool = False
    """It was unfinished in a backup that was put back, so clusters may have runs of tasks that it has yet to launch."""
    held_in: Phase | None = None
    """Its phase in that backup. It stays paused until the admin confirms it."""
    groups: dict[str, GroupState] = {}
    members: dict[str, MemberState]
    crews: tuple[Crew, ...]
    out: dict[str, Task] = {}
    """By their jobs' keys."""
    refused: Task | None = None
    """The task that admission last refused. Nothing is launched until it would pass."""
    model: dict[str, dict[str, Runtime]] = {}
    """What it was started from, for groups that it does not have yet, by group and member."""
    is_due: bool = False
    """It wants a step before its next check."""
    waited_seconds: float = 0
    """For which its deadline has held any member narrow."""
    stepped_at: Instant
    last_task_ended_at: Instant | None = None
    ended_at: Instant | None = None
    """When it gave up its last node."""

    def amend(self, **fields: Unpack[EnsembleEdit]) -> "Ensemble":
        return edited(self, EnsembleEdit, fields)

    @property
    def id(self) -> str:
        """Its key in the store, which no other team's ensemble has."""
        return self.key or self.spec.name

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def due_at(self) -> datetime | None:
        if self.ended_at:
            return None
        return self.stepped_at if self.is_due else min(crew.check_at for crew in self.crews)

    @property
    def succeeded(self) -> int:
        return sum(tally.succeeded for group in self.groups.values() for tally in group.on.values())

    @property
    def failed(self) -> int:
        return sum(tally.failed for group in self.groups.values() for tally in group.on.values())

    @property
    def learned(self) -> dict[str, dict[str, Runtime]]:
        own = {name: {m: t.runtime for m, t in g.on.items() if t.runtime.samples} for name, g in self.groups.items()}
        return self.model | {name: by_member for name, by_member in own.items() if by_member}

    @property
    def time_left(self) -> timedelta:
        """Roughly, at full width."""
        width, node_seconds, longest = sum(member.spec.largest_size for member in self.members.values()), 0.0, 0.0
        for group in self.groups.values():
            runtime = pooled(tally.runtime for tally in group.on.values())
            seconds = runtime.mean_seconds if runtime.samples else group.stated_seconds or UNKNOWN_SECONDS
            node_seconds += group.waiting * group.spec.nodes * seconds
            longest = max(longest, seconds if group.waiting else 0)
        return timedelta(seconds=min(LARGEST_AMOUNT, node_seconds / width + longest))

    def can_take(self, group: GroupState) -> bool:
        """Whether any member that fits the group still launches tasks."""
        return any(not crew.verdict and not group.on.keys().isdisjoint(crew.members) for crew in self.crews)

    def busy(self, member: str) -> int:
        return sum(task.nodes for task in self.out.values() if task.member == member)

    def job_id(self, group: str, index: int) -> str:
        """A task's key."""
        return f"{self.id}-{self.uid}-{group}-{index}"

    def is_late(self, now: datetime) -> bool:
        is_done = self.ended_at or not (self.out or any(group.waiting for group in self.groups.values()))
        last = self.last_task_ended_at if is_done else now
        return bool(self.deadline and last and last > self.deadline)
