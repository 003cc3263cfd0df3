"""The database, as the scheduling cycle reads and writes it."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from lowtide.budgets import Budget
from lowtide.carbon import Series
from lowtide.errors import Unavailable
from lowtide.messages.planning import Inflow
from lowtide_hub.actions.adopted_limits import over_their_quotas
from lowtide_hub.actions.budgets import BudgetReader
from lowtide_hub.actions.carbon import CarbonClient
from lowtide_hub.clusters.model import Cluster
from lowtide_hub.context import Context
from lowtide_hub.jobs.lifecycle import Change, planned_event
from lowtide_hub.jobs.model import State
from lowtide_hub.loops.team_states import TeamStates
from lowtide_hub.runtimes.learning import Histories, keys_of, relearned
from lowtide_hub.scheduling.choices import FleetState
from lowtide_hub.scheduling.gates import OpenGate, opened
from lowtide_hub.scheduling.inflows import KEPT_FOR, MOST_JOBS, Arrivals
from lowtide_hub.scheduling.ports import FORECAST_SPAN, Changes, Gates
from lowtide_hub.scheduling.queue import Queue
from lowtide_hub.scheduling.queued_jobs import Line, QueuedJob
from lowtide_hub.scheduling.release import EVERY_HOLD, in_force
from lowtide_hub.scheduling.timing import GateMode
from lowtide_hub.store import catalog, clusters, job_changes, job_writes, jobs, plans, restores, runtimes

PAGE, AUDIT_PAGE = 500, 100
FORECASTS_KEPT_FOR = timedelta(seconds=20)


class Restored(Exception):
    """The database was put back, so all that was read from it is in doubt."""


class CycleStore:
    def __init__(self, hub: Context) -> None:
        self._hub = hub
        self._budgets, self._carbon = BudgetReader(hub), CarbonClient(hub)
        self._teams = TeamStates(hub)
        self._restored_at: int | None = None
        self._taken: Sequence[int] = ()
        self._audited = 0
        self._to_load: Sequence[str] | None = None
        self._to_read_again: set[str] = set()
        self._inflows: tuple[tuple[Inflow, ...], datetime, object] | None = None
        self._arrivals, self._counted = Arrivals({}), 0
        self._forecasts: tuple[dict[str, Series], datetime, Collection[str]] | None = None

    async def changes(self, queue: Queue) -> Changes:
        """The noted changes, and a page of all waiting jobs in turn, which keeps the queue true.

        A new cycle also loads the queue in pages. The most pressing jobs come first, since a long one takes a while.
        """
        hub = self._hub
        async with hub.database.read() as connection:
            restored_at = (await restores.load(connection)).restored_at
            if self._restored_at not in (None, restored_at):
                raise Restored
            taken, noted = await job_changes.first(connection, PAGE)
            to_load = await job_changes.all_waiting(connection) if self._to_load is None else self._to_load
            last, audited = await job_changes.waiting_after(connection, self._audited, AUDIT_PAGE)
            versions = audited | noted
            changed = [key for key, version in versions.items() if version not in (None, queue.version_of(key))]
            wanted = dict.fromkeys((*to_load[:PAGE], *changed, *self._to_read_again, *queue.wanted()))
            found, others = await plans.waiting(connection, list(wanted))
            known, live = await clusters.load_all(connection), await hub.live.all(connection)
            release = (await catalog.RELEASES.load_all(connection)).get(EVERY_HOLD)
            teams = await self._teams.read(connection, live)
        self._restored_at, self._taken, self._to_read_again = restored_at, taken, set()
        self._audited, self._to_load = last or 0, to_load[PAGE:]
        return Changes(
            known,
            live,
            jobs=found,
            gone=[*(key for key, version in noted.items() if version is None), *others],
            is_released=bool(in_force(release, hub.clock())),
            has_more=bool(self._to_load) or len(taken) == PAGE,
            is_loading=bool(self._to_load),
            teams=teams,
        )

    async def budgets(self, teams: Collection[str], *, ask_engine: bool) -> dict[str, Budget]:
        return await self._budgets.lately(teams, ask_engine=ask_engine)

    async def inflows(self, known: Mapping[str, Cluster]) -> tuple[Inflow, ...]:
        now, fleet = self._hub.clock(), [(cluster.spec, cluster.groups) for cluster in known.values()]
        if not self._inflows or now >= self._inflows[1] + KEPT_FOR or fleet != self._inflows[2]:
            if not self._inflows or fleet != self._inflows[2]:  # where each job could run has changed
                self._arrivals, self._counted = Arrivals(known), 0
            async with self._hub.database.read() as connection:
                sample, one_in, self._counted = await jobs.submitted_after(connection, self._counted, MOST_JOBS)
            await asyncio.to_thread(self._arrivals.add, sample, one_in)
            self._inflows = await asyncio.to_thread(self._arrivals.inflows, now), now, fleet
        return self._inflows[0]

    async def forecasts(self, zones: Collection[str], *, ask_engine: bool) -> Mapping[str, Series]:
        now, kept = self._hub.clock(), self._forecasts
        if kept and zones == kept[2] and abs(now - kept[1]) < min(FORECASTS_KEPT_FOR, self._hub.settings.slot):
            return kept[0]
        try:
            found = await self._carbon.read_carbon(zones, now, now + FORECAST_SPAN) if ask_engine else {}
        except Unavailable:
            found = {}
        found = found or await self._carbon.last_forecasts(zones)
        self._forecasts = found, self._hub.clock(), zones
        return found

    async def histories_changed(self, since: datetime) -> Histories:
        async with self._hub.database.read() as connection:
            return await runtimes.changed_since(connection, since)

    async def relearn(self, job_ids: Sequence[str]) -> dict[str, float]:
        async with self._hub.database.read() as connection:
            found = {job.id: job for job in await jobs.find_all(connection, job_ids)}
            keys = (keys_of(job.spec.team, job.expected.series) for job in found.values() if job.expected)
            histories = await runtimes.load(connection, set().union(*keys))
        changes = {key: change for key, job in found.items() if (change := relearned(job, histories))}
        saved = await self._hub.save([each for each in changes.values() if not each.job.waits_for])
        if steps := [each for each in changes.values() if each.job.waits_for]:
            async with self._hub.transaction() as connection:
                in_pipelines = await job_writes.save_runtimes(connection, steps, self._hub.clock())
            self._hub.committed(in_pipelines)
            saved += in_pipelines
        return {x.job.id: x.job.allowed_minutes - found[x.job.id].allowed_minutes for x in saved if x.job.id in changes}

    @asynccontextmanager
    async def gates(self, due: Sequence[Line], mode: GateMode) -> AsyncIterator[Gates]:
        """Carbon is read before the lock is taken, since that may be slow."""
        hub, classes = self._hub, [line.job_class for line in due if line.job_class]
        async with hub.database.read() as connection:
            doubted = await hub.doubt.find(connection)
            limits = await self._budgets.limits(connection, {each.team for each in classes})
        carbon = await self._budgets.carbon(limits, max(each.longest for each in classes), not mode.engine_lost_at)
        forecasts = {}
        if not mode.follows_plan or any(not line.cluster for line in due):
            forecasts = await self._carbon.last_forecasts({each.site.zone for each in (await hub.clusters()).values()})
        adopted = [job for line in due if line.job_class and line.job_class.is_adopted for job in line.jobs.values()]

        def is_doubted(job: QueuedJob) -> bool:
            of_class = job.job_class
            return bool(doubted.unheard) and not of_class.is_adopted and doubted.has(job.submitted_at, of_class.reaches)

        saved = list[Change]()

        async def open_gates(gates: Sequence[OpenGate]) -> None:
            stored = {job.id: job for job in await jobs.find_all(connection, [gate.job.id for gate in gates])}
            current = [(job, g) for g in gates if (job := stored.get(g.job.id)) and job.version == g.job.version]
            changes = [opened(job, gate, known, secrets.token_hex(8), now) for job, gate in current]
            if not (stops := [stop for gate in gates for stop in gate.stops]):
                saved.extend(await job_writes.save(connection, changes))
            elif len(current) == len(gates):  # each may count on room that an earlier one frees
                saved.extend(await job_writes.save_together(connection, [*stops, *changes]))
            self._to_read_again |= stored.keys() - {change.job.id for change in saved}

        async with hub.transaction(alone_in=clusters.FLEET_LOCK) as connection:
            known, live, now = await clusters.load_all(connection), await hub.live.all(connection), hub.clock()
            fleet = FleetState(
                now,
                known,
                live,
                last_intensity={zone: series.mean(now, now) for zone, series in forecasts.items()},
                marginal_zones={zone for zone, series in forecasts.items() if series.kind.is_marginal},
                budgets=await self._budgets.budgets(connection, limits, carbon, now),
                carbon=carbon,
                teams=await self._teams.read(connection, live),
                over_quota=await over_their_quotas(connection, adopted),
                is_doubted=is_doubted,
            )
            yield fleet, open_gates
        hub.committed(saved)
        for place in filter(None, (change.job.place for change in saved if change.job.state is State.RELEASED)):
            hub.metrics.gate_delay.observe((now - place.start).total_seconds())

    async def commit(self, queued: Sequence[QueuedJob]) -> None:
        await self._teams.save_if_due()
        if not queued and not self._taken:
            return
        writes = [
            plans.Write(
                job.id,
                job.version,
                job.unsaved,
                job.spent_g + job.unsaved.counted_g(job.first_estimate_g) if job.unsaved else None,
                job.blocked,
                planned_event(job.name, job.job_class.team, job.unsaved)
                if job.unsaved and not job.is_announced
                else None,
            )
            for job in queued
        ]
        async with self._hub.transaction() as connection:
            events = await job_writes.save_plans(connection, writes)
            await job_changes.remove(connection, self._taken)
        self._taken = ()
        self._hub.metrics.events.labels("planned").inc(events)
