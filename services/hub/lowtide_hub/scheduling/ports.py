"""What the cycle needs of the world. The hub provides it from its database and bus, and a replay from memory."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Protocol

from lowtide.budgets import Budget
from lowtide.carbon import Series
from lowtide.messages.planning import Inflow, PlanUpdated, UpdatePlan
from lowtide.messages.runs import ReadNodeRooms
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.model import Job
from lowtide_hub.runtimes.learning import Histories
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.gates import OpenGate
from lowtide_hub.scheduling.nodes import NodeAnswers, NodeQuestion
from lowtide_hub.scheduling.queue import Queue
from lowtide_hub.scheduling.queued_jobs import Line, QueuedJob
from lowtide_hub.scheduling.timing import GateMode
from lowtide_hub.teams.shares import TeamState

FORECAST_SPAN = timedelta(days=8)

Gates = tuple[FleetState, Callable[[Sequence[OpenGate]], Awaitable[None]]]
"""The fleet as it is under the lock, and the way to open gates before that is let go."""
AskNodes = Callable[[Mapping[NodeQuestion, ReadNodeRooms], Mapping[str, Cluster]], Awaitable[NodeAnswers]]
"""Puts questions to the clusters' dispatchers. Those that are left out of the answer are asked again later."""


@dataclass(frozen=True)
class Changes:
    clusters: Mapping[str, Cluster]
    live: Sequence[Job]
    """All the jobs that are past their gates."""
    jobs: Iterable[Job] = ()
    """Those that wait, and are new or changed."""
    gone: Collection[str] = ()
    is_released: bool = False
    has_more: bool = False
    is_loading: bool = False
    """Some of the jobs that waited before this cycle began are still unread."""
    teams: Mapping[str, TeamState] = field(default_factory=dict)
    """One that is missing has the defaults."""


class Store(Protocol):
    async def changes(self, queue: Queue) -> Changes:
        """What the queue does not know yet, or has asked for again. The next `commit` marks them as taken."""

    async def budgets(self, teams: Collection[str], *, ask_engine: bool) -> dict[str, Budget]:
        """Of those of the teams that have one."""

    async def inflows(self, clusters: Mapping[str, Cluster]) -> tuple[Inflow, ...]: ...

    async def forecasts(self, zones: Collection[str], *, ask_engine: bool) -> Mapping[str, Series]:
        """By zone, for `FORECAST_SPAN` from now, or as much of that as is known."""

    async def histories_changed(self, since: datetime) -> Histories: ...

    async def relearn(self, job_ids: Sequence[str]) -> Mapping[str, float]:
        """Store these jobs as `relearned` has them, and pass their pipelines' deadlines back.

        Returns the minutes added to each changed one's allowance.
        """

    def gates(self, due: Sequence[Line], mode: GateMode) -> AbstractAsyncContextManager[Gates]: ...

    async def commit(self, jobs: Sequence[QueuedJob]) -> None:
        """Store their plans, and why they are blocked. A job that has changed meanwhile is left alone."""


class Engine(Protocol):
    @property
    def is_busy(self) -> bool:
        """Whether an update has been sent, and its reply not yet taken."""

    def send(self, update: UpdatePlan) -> None: ...

    async def reply(self) -> PlanUpdated | None:
        """None if there is none yet. Raises `Unavailable` if none will come."""
