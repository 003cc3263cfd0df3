"""Notices a restore, by the database's seal or by a cluster's counter, and holds the work that came back with it."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import structlog

from lowtide.errors import Unavailable
from lowtide.figures import stamp
from lowtide.messages.counters import Counter
from lowtide.messages.runs import ClusterState, Order
from lowtide.service.loops import STOP_SECONDS, stop_tasks
from lowtide.store.database import Connection
from lowtide_hub.audit.model import HUB, Difference
from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import Change
from lowtide_hub.jobs.model import Job
from lowtide_hub.restores import holds
from lowtide_hub.restores.model import Restore, Stray, counter_at, time_of
from lowtide_hub.runs.orders import CLOCK_SKEW, RENEW_AFTER
from lowtide_hub.store import clusters, ensembles, job_writes, jobs, restores, seal
from lowtide_hub.store.restores import Lineage

log = structlog.get_logger()

SEAL_SECONDS = 5.0


class RestoreDetector:
    def __init__(self, hub: Context) -> None:
        self._hub = hub
        self._counted: dict[str, set[tuple[str, str]]] = {}
        self._holding: asyncio.Task[None] | None = None

    async def aclose(self) -> None:
        await stop_tasks(filter(None, [self._holding]), STOP_SECONDS)

    async def check_seal(self) -> None:
        """Call this before anything else reads a job, every `SEAL_SECONDS`, and on the way out."""
        saved: Sequence[Change] = ()
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            if evidence := await seal.renew_seal(connection):
                saved = await self._hold(connection, evidence, None)
        self._hub.committed(saved)
        if not self._hub.database.is_shared:
            async with self._hub.database.write() as connection:
                await seal.sweep(connection)

    async def compare(self, states: Mapping[str, ClusterState]) -> Lineage:
        """Hold the work if any cluster is ahead of the database. Call this before reading any order.

        Holding a long queue takes more time than a call has, so it goes on if its caller is cancelled.
        """
        while True:
            async with self._hub.database.read() as connection:
                lineage = await restores.load(connection)
            if not _ahead(states, lineage):
                return lineage
            if not self._holding or self._holding.done():
                self._holding = asyncio.create_task(self._hold_if_behind(states))
            await asyncio.shield(self._holding)

    async def _hold_if_behind(self, states: Mapping[str, ClusterState]) -> None:
        saved: Sequence[Change] = ()
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            if ahead := _ahead(states, await restores.load(connection)):
                name = max(ahead, key=ahead.__getitem__)
                evidence = f"the cluster {name} was given orders until {stamp(time_of(ahead[name]))}, which it lacks"
                saved = await self._hold(connection, evidence, time_of(ahead[name]) + CLOCK_SKEW)
                await seal.renew_seal(connection)  # or the same restore would be noticed again
        self._hub.committed(saved)

    async def advance(
        self,
        lineage: Lineage,
        states: Mapping[str, ClusterState],
        orders: Mapping[str, Sequence[Order]],
        recorded: Collection[str],
    ) -> dict[str, Counter]:
        """The counters to hand out with orders that have been read. They advance for each new run or end.

        Only a cluster that has shown its counter gets one, so new work can never carry ours past it unseen. It must
        also have heard of the last restore, and so have listed all its runs.
        """
        now, since = counter_at(self._hub.clock()), self._hub.doubt.since(lineage)
        stale = max(since, counter_at(self._hub.clock() - RENEW_AFTER))
        news = {
            name: {("make", order.run.run_id) for order in orders.get(name, ()) if order.workload}
            | {("remove", run.run_id) for run in state.holding if run.run_id in recorded}
            for name, state in states.items()
            if state.restored_at == lineage.restored_at
        }
        due = [n for n in news if lineage.counters.get(n, 0) <= stale or news[n].difference(self._counted.get(n, ()))]
        values = dict(lineage.counters)
        if due:
            async with self._hub.database.write(alone_in="hub.counters") as connection:
                stored = await restores.load(connection)
                if _ahead(states, stored):
                    raise Unavailable("The database has just been put back.")
                raised = {name: max(stored.highest_for(name), now, since) + 1 for name in due}
                await restores.set_counters(connection, raised)
            values |= raised
            self._counted |= {name: news[name] for name in due}
        return {name: Counter(database=lineage.database, value=values[name]) for name in news}

    async def follow_strays(self, held: Sequence[Stray]) -> None:
        """Give restored jobs the runs that they began after the backup, and note the runs that have no job."""
        if not held:
            return
        async with self._hub.database.read() as connection:
            if not any(await self._sort(connection, held)):
                return
        async with self._hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            followed, unknown = await self._sort(connection, held)
            saved = await job_writes.save(connection, followed)
            if unknown and (restore := await restores.last(connection)):
                await restores.put(connection, restore.model_copy(update={"strays": (*restore.strays, *unknown)}))
        self._hub.committed(saved)

    async def _sort(self, connection: Connection, held: Sequence[Stray]) -> tuple[list[Change], list[Stray]]:
        if not (restore := await restores.last(connection)):
            return [], []
        known = await clusters.load_all(connection)
        held = [stray for stray in held if stray.cluster in known]
        named: dict[str, list[Job]] = defaultdict(list)
        for job in await jobs.named(connection, {stray.run.job_id for stray in held}):
            named[job.name].append(job)
        followed, noted = dict[str, Change](), set(restore.strays)
        for stray in sorted(held, key=lambda each: each.run.attempt):  # a job's last attempt wins
            if owner := holds.owner_of(stray.run, known[stray.cluster], named.get(stray.run.job_id, ())):
                followed[owner.id] = holds.follow(owner, stray, known, self._hub.clock())
        unknown = (each for each in held if not any(holds.is_named_by(job, each.run) for job in named[each.run.job_id]))
        return list(followed.values()), [each for each in unknown if each not in noted]

    async def _hold(self, connection: Connection, evidence: str, cut: datetime | None) -> list[Change]:
        """Without a `cut`, all that the database has came from the backup."""
        now, known = self._hub.clock(), await clusters.load_all(connection)
        highest = max((await restores.load(connection)).counters.values(), default=0)
        counter = max(highest, counter_at(max(now, cut - CLOCK_SKEW if cut else now))) + 1
        await restores.put(connection, Restore(noticed_at=now, evidence=evidence, cut=cut or now, counter=counter))
        noticed = Difference("restore.noticed", "database", {}, {"needs_review": True, "evidence": evidence})
        await self._hub.record(connection, HUB, noticed)
        await restores.end_sessions(connection)
        for ensemble in await restores.unfinished_ensembles(connection):
            if not cut or ensemble.submitted_at <= cut:
                await ensembles.save(connection, *holds.hold_ensemble(ensemble, now), ensemble)
        for cluster in known.values():
            if cluster.dispatcher and cluster.spec.executor == "local":  # its own spool gets the first chance
                await clusters.put(connection, cluster.model_copy(update={"dispatcher_seen_at": now}))
        unfinished = await restores.lock_unfinished_jobs(connection)
        # An adopted Job exists once whatever we remember, and its operator reports on it.
        back = [job for job in unfinished if not job.spec.is_adopted and (not cut or job.submitted_at <= cut)]
        log.warning("the database was restored, and its unfinished work is held", evidence=evidence, jobs=len(back))
        return await job_writes.save(connection, [holds.hold(job, now) for job in back])


def _ahead(states: Mapping[str, ClusterState], lineage: Lineage) -> dict[str, int]:
    shown = {name: state.counters.get(lineage.database, 0) for name, state in states.items()}
    return {name: value for name, value in shown.items() if value > lineage.highest_for(name)}
