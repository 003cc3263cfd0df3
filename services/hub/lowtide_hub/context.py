"""What every part of the hub's shell works with."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import structlog

from lowtide.bus import Bus
from lowtide.cache import Cache
from lowtide.clock import Clock
from lowtide.messages.jobs import JobPlanned, ReceiptSettled
from lowtide.store.database import Connection, Database
from lowtide_hub.audit.model import Difference
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import State
from lowtide_hub.metrics import Metrics
from lowtide_hub.settings import HubSettings
from lowtide_hub.store import audit, clusters, job_writes
from lowtide_hub.store.doubt import Doubt
from lowtide_hub.store.live import LiveJobs

log = structlog.get_logger()


@dataclass(frozen=True)
class Context:
    settings: HubSettings
    database: Database
    bus: Bus
    cache: Cache
    clock: Clock
    metrics: Metrics
    wake_relay: Callable[[], None]
    wake_cycle: Callable[[], None] = lambda: None
    live: LiveJobs = field(default_factory=LiveJobs)
    doubt: Doubt = field(default_factory=Doubt)

    @asynccontextmanager
    async def transaction(self, *, alone_in: str | None = None) -> AsyncIterator[Connection]:
        async with self.database.write(alone_in=alone_in) as connection:
            yield connection
        self.wake_relay()

    async def record(self, connection: Connection, actor: str, *differences: Difference) -> None:
        """Add changes to the audit log, in the transaction that makes them. What changes nothing is left out."""
        await audit.append(connection, actor, self.clock(), differences)

    async def clusters(self) -> dict[str, Cluster]:
        async with self.database.read() as connection:
            return await clusters.load_all(connection)

    async def save(self, changes: Sequence[Change]) -> list[Change]:
        """In a transaction of their own. Returns those whose jobs had not moved on."""
        if not changes:
            return []
        async with self.transaction() as connection:
            saved = await job_writes.save(connection, changes)
        self.committed(saved)
        return saved

    def committed(self, changes: Sequence[Change]) -> None:
        """Count and log what a transaction stored, once it is sure to have."""
        self.metrics.count(changes)
        self.live.note_committed(change.job for change in changes)
        if any(change.job.state in (State.WAITING, State.ENDED) for change in changes):
            self.wake_cycle()
        lines = log.bind()
        for event in (event for change in changes for event in change.events):
            write = lines.debug if isinstance(event, JobPlanned | ReceiptSettled) else lines.info
            write(event.topic, job_id=event.job_id, team=event.team, detail=event.message)
